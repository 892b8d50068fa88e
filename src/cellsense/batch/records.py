"""What a batch says of each file and table."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import pyarrow as pa

_TEXTS = pa.list_(pa.string())

FACTS = pa.schema(
    {
        "file": pa.string(),
        "sheet": pa.string(),
        "table": pa.string(),
        "ref": pa.string(),
        "row_path": _TEXTS,
        "column_path": _TEXTS,
        "text": pa.string(),
        "number": pa.float64(),
        "date": pa.timestamp("ms"),
        "is_total": pa.bool_(),
        "is_redundant": pa.bool_(),
        "page": pa.int32(),
    }
)
TABLES = pa.schema(
    {
        "file": pa.string(),
        "sheet": pa.string(),
        "table": pa.string(),
        "range": pa.string(),
        "kind": pa.string(),
        "title": pa.string(),
        "unit": pa.string(),
        "notes": _TEXTS,
        "facts": pa.int64(),
        "confidence": pa.float64(),
        "is_doubtful": pa.bool_(),
    }
)
FILES = pa.schema(
    {
        "file": pa.string(),
        "status": pa.string(),
        "error": pa.string(),
        "tables": pa.int64(),
        "facts": pa.int64(),
        "hidden_sheets": _TEXTS,
        "loose_text": _TEXTS,
        "warnings": _TEXTS,
    }
)


class Status(StrEnum):
    """How the reading of one file ended."""

    OK = "ok"
    REFUSED = "refused"  # unreadable, damaged, encrypted, of another format, or past a limit
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASHED = "crashed"


@dataclass(frozen=True)
class Record:
    """A file's rows of the manifest."""

    file: str
    stamp: str  # changes with the file, the options and the model
    status: Status
    error: str | None = None
    tables: list[dict[str, Any]] = field(default_factory=list)  # rows of `TABLES`
    hidden_sheets: list[str] = field(default_factory=list)
    loose_text: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def facts(self) -> int:
        """The number of facts in the file."""
        return sum(table["facts"] for table in self.tables)
