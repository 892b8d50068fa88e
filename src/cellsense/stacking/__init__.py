"""Tables of one layout, from any sheets and files, as one table."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from cellsense.core.arrow import from_numpy
from cellsense.core.frames import as_pandas, as_polars
from cellsense.core.names import unique_names
from cellsense.document import Document, read
from cellsense.errors import CellsenseError
from cellsense.flatten import Shape, flatten
from cellsense.flatten.counting import what_counts
from cellsense.stacking.alike import read_alike
from cellsense.stacking.grouping import by_layout
from cellsense.stacking.inputs import files_in, short_names
from cellsense.stacking.joining import Schema
from cellsense.stacking.members import Member
from cellsense.stacking.origins import name_of
from cellsense.table import Table

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

Item: TypeAlias = str | os.PathLike[str] | Document | Table


class Stack:
    """Tables of one layout. It flattens as one table, with columns for where each row is from."""

    def __init__(self, members: Sequence[Member], name: str) -> None:
        self.name = name
        self.tables = [member.table for member in members]
        self._members = read_alike(members)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """The columns that some tables lack, or that are numbers in only some."""
        return tuple(self._schema.warnings())

    def to_arrow(
        self,
        shape: Shape = "tidy",
        *,
        sources: bool = False,
        periods: bool = False,
        fiscal_start: int | None = None,
    ) -> pa.Table:
        """Flatten it. The keywords are those of `Table.to_arrow`."""
        schema = self._schema
        if shape != "tidy":
            schema = Schema([replace(m, flat=flatten(m.layout, shape)) for m in self._members])
        return schema.join(sources=sources, periods=periods, fiscal_start=fiscal_start)

    def to_pandas(self, shape: Shape = "tidy", **options: Any) -> pd.DataFrame:
        """Flatten it to a pandas frame, as `to_arrow` does. Units are in ``attrs["units"]``."""
        return as_pandas(self.to_arrow(shape, **options))

    def to_polars(self, shape: Shape = "tidy", **options: Any) -> pl.DataFrame:
        """Flatten it to a Polars frame, as `to_arrow` does."""
        return as_polars(self.to_arrow(shape, **options))

    def counted(self, **options: Any) -> tuple[pa.Table, pa.Table]:
        """Give SQL's two relations: the records that do not overlap, and all records."""
        counts = [what_counts(member.layout, member.flat) for member in self._members]
        pairs = zip(self._members, counts, strict=True)
        whole = Schema([replace(member, flat=count.whole) for member, count in pairs]).join(
            **options
        )
        return whole.filter(from_numpy(np.concatenate([c.is_counted for c in counts]))), whole

    @cached_property
    def _schema(self) -> Schema:
        return Schema(self._members)

    def __arrow_c_stream__(self, requested_schema: object = None) -> Any:
        """Hand the tidy shape to any library that reads Arrow."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<Stack {self.name!r} of {len(self.tables)} table{'s' * (len(self.tables) > 1)}>"


def stack(items: Item | Iterable[Item], *, progress: bool = False, **reading: Any) -> list[Stack]:
    """Sort tables into one `Stack` for each layout: that of most tables, then of most rows, first.

    Args:
        items: Files, folders, documents or tables. Every table ends in exactly one stack.
        progress: Show a bar on standard error while files are read.
        **reading: Keywords of `cellsense.read`, for each file.

    Raises:
        CellsenseError: A file cannot be read.
    """
    items = [items] if isinstance(items, str | os.PathLike | Document | Table) else list(items)
    tables = dict.fromkeys(_tables(items, progress, reading))
    groups = by_layout([Member(table, flatten(table.layout)) for table in tables])
    groups.sort(key=lambda group: (-len(group), -sum(m.flat.table.num_rows for m in group)))
    return list(map(Stack, groups, unique_names(map(name_of, groups))))


def read_files(files: Sequence[Path], *, progress: bool, **reading: Any) -> Iterator[Document]:
    """Read files in turn. Each table's `file` tells its file from the others."""
    named = zip(files, short_names(files), strict=True)
    if progress and len(files) > 1:
        from tqdm import tqdm

        named = tqdm(named, total=len(files), unit=" files", leave=False)
    for file, name in named:
        try:
            document = read(file, **reading)
        except CellsenseError as error:
            said = str(error).removeprefix(f"{file.name}: ")
            raise type(error)(f"{name}: {said}") from error
        document.name = name
        for table in document.tables:
            table.file = name
        yield document


def _tables(items: Sequence[Item], progress: bool, reading: dict[str, Any]) -> Iterator[Table]:
    for item in items:
        if not isinstance(item, str | os.PathLike | Document | Table):
            raise TypeError(
                f"cannot stack a {type(item).__name__}: give paths, documents or tables"
            )
    paths = [item for item in items if isinstance(item, str | os.PathLike)]
    files = files_in(paths)
    documents = zip(files, read_files(files, progress=progress, **reading), strict=True)
    by_path = {file.resolve(): document for file, document in documents}
    for item in items:
        if isinstance(item, Table):
            yield item
        elif isinstance(item, Document):
            yield from item.tables
        else:
            yield from (t for file in files_in([item]) for t in by_path[file.resolve()].tables)
