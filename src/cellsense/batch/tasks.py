"""The work on one file: read it, and give its facts and its record."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from fsspec.implementations.local import LocalFileSystem

from cellsense.batch.dataset import encode_part
from cellsense.batch.facts import facts_of
from cellsense.batch.inputs import Input, valid_text
from cellsense.batch.records import Record, Status
from cellsense.document import Document, read
from cellsense.errors import CellsenseError, ReadError
from cellsense.table import Table

Outcome: TypeAlias = tuple[Record, bytes]  # the bytes are the file's part of the dataset


@dataclass(frozen=True)
class Task:
    """One file, with all that a process on any machine needs to read it. It writes nothing."""

    input: Input
    stamp: str
    reading: Mapping[str, Any]

    def __call__(self) -> Outcome:
        """Read the file. Whatever goes wrong is recorded."""
        try:
            return self._outcome(self._read())
        except (CellsenseError, OSError) as error:
            cause = error.__cause__ if isinstance(error.__cause__, ReadError) else error
            return self.failure(Status.REFUSED, str(cause))  # without the file's name
        except MemoryError:
            return self.failure(Status.MEMORY, "the machine ran out of memory")
        except Exception as error:
            return self.failure(Status.CRASHED, f"a bug in cellsense: {error!r}")

    def failure(self, status: Status, error: str) -> Outcome:
        """Give the outcome of a file that could not be read."""
        record = Record(self.input.name, self.stamp, status, valid_text(error))
        return record, encode_part(record)

    def _read(self) -> Document:
        if isinstance(self.input.system, LocalFileSystem):
            return read(self.input.path, **self.reading)
        with self.input.system.open(self.input.path) as file:
            return read(file, **self.reading)

    def _outcome(self, document: Document) -> Outcome:
        record = Record(
            self.input.name,
            self.stamp,
            Status.OK,
            tables=list(map(self._describe, document.tables)),
            hidden_sheets=list(document.hidden_sheets),
            loose_text=[text.text for text in document.loose_text],
            warnings=list(document.warnings),
        )
        return record, encode_part(record, (facts_of(t, record.file) for t in document.tables))

    def _describe(self, table: Table) -> dict[str, Any]:
        return {
            "file": self.input.name,
            "sheet": table.sheet,
            "table": table.name,
            "range": str(table.range),
            "kind": table.kind,
            "title": table.title,
            "unit": table.unit,
            "notes": list(table.notes),
            "facts": int(table.layout.is_fact.sum()),
            "confidence": float(table.confidence),
            "is_doubtful": bool(table.is_doubtful),
        }
