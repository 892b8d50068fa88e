"""Tables of one layout, described once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrow import from_numpy
from cellsense.core.lines import count
from cellsense.flatten.flat import IS_TOTAL
from cellsense.outputs.describe.columns import Column, quoted, type_name
from cellsense.outputs.describe.wording import listed, literal, shortened
from cellsense.outputs.sql.notes import unmet_totals
from cellsense.outputs.sql.relations import Source

if TYPE_CHECKING:
    from cellsense.table import Table


class Detail(NamedTuple):
    """How much a description shows: the most of each thing."""

    values: int  # of a column
    rows: int
    characters: int  # of a text
    remarks: int  # notes, doubts and warnings
    columns: int
    tables: int  # of one layout


_LONGEST_IN_A_ROW = 40
DETAILS = (
    Detail(values=100, rows=3, characters=300, remarks=12, columns=1000, tables=1000),
    Detail(values=40, rows=3, characters=160, remarks=6, columns=1000, tables=1000),
    Detail(values=20, rows=2, characters=120, remarks=4, columns=1000, tables=60),
    Detail(values=12, rows=2, characters=80, remarks=3, columns=1000, tables=40),
    Detail(values=6, rows=1, characters=60, remarks=2, columns=1000, tables=24),
    Detail(values=3, rows=1, characters=60, remarks=2, columns=1000, tables=12),
    Detail(values=2, rows=0, characters=40, remarks=1, columns=1000, tables=12),
    Detail(values=0, rows=0, characters=40, remarks=1, columns=1000, tables=12),
    Detail(values=2, rows=0, characters=40, remarks=1, columns=40, tables=6),
    Detail(values=0, rows=0, characters=40, remarks=1, columns=40, tables=6),
    Detail(values=0, rows=0, characters=30, remarks=1, columns=12, tables=3),
)


def groups_of(members: Iterable[tuple[Source, Table]]) -> list[Group]:
    """Gather the tables whose columns have the same names, types and units."""
    alike = defaultdict(list)
    for source, table in members:
        units = source.counted.whole.units
        schema = _records(source).schema
        types = (type_name(kind).replace("integer", "number") for kind in schema.types)
        key = tuple(zip(schema.names, types, map(units.get, schema.names), strict=True))
        alike[key].append((source, table))
    return list(map(Group, alike.values()))


def _records(source: Source) -> pa.Table:
    """Give `t` without the flag for totals, which says nothing there."""
    flat = source.counted.records
    return flat.table.select([name for name in flat.table.column_names if name in flat.sources])


class Group:
    """Tables of one layout. Ranges and values are those of them all."""

    def __init__(self, members: Sequence[tuple[Source, Table]]) -> None:
        self._members = members
        self._sources = [source for source, _ in members]
        self._tables = [table for _, table in members]

    def described(self, detail: Detail) -> str:
        """Give the tables' places and captions, their columns, their totals and a few rows."""
        lines = [listed(self._headlines(detail), len(self._members), detail.tables, "\n")]
        if len(self._members) > detail.tables:
            lines[0] += f", up to {self._sources[-1].alias}"
        if len(self._members) > 1:
            lines.append(f"These {len(self._members):,} have the same columns; values are of all.")
        remarks = {
            "Unit": (table.unit for table in self._tables if table.unit),
            "Notes": (note for table in self._tables for note in table.notes),
            "Doubts": self._doubts(),
        }
        for name, texts in remarks.items():
            if distinct := list(dict.fromkeys(texts)):
                short = (shortened(text, 2 * detail.characters) for text in distinct)
                lines.append(f"{name}: {listed(short, len(distinct), detail.remarks, ' | ')}")
        columns = (c.described(detail.values, detail.characters) for c in self._columns)
        separator = "\n- " if detail.values else ", "
        lines.append(f"- {listed(columns, len(self._columns), detail.columns, separator)}")
        return "\n".join([*lines, *self._overlaps(detail), *self._samples(detail)])

    def headlines(self, detail: Detail) -> list[str]:
        """Give each table's SQL name, place, size and title."""
        return list(self._headlines(detail))

    def _headlines(self, detail: Detail) -> Iterator[str]:
        for source, table in self._members:
            name = f" ({quoted(source.name)})" * (source.name != table.sheet)
            rows = count(int(source.counted.is_counted.sum()), "row")
            title = f": {shortened(table.title, 2 * detail.characters)}" if table.title else ""
            place = f"{shortened(table.sheet, 60)}!{table.range}"
            yield f"# {source.alias}{name * bool(detail.rows)}, {place}, {rows}{title}"

    def _doubts(self) -> Iterator[str]:
        for source, table in self._members:
            if table.is_doubtful:
                yield f"{source.alias} may be misread ({'; '.join(table.doubts[:2])})"

    @cached_property
    def _columns(self) -> list[Column]:
        table = pa.concat_tables(map(_records, self._sources), promote_options="permissive")
        units = self._sources[0].counted.whole.units
        return [Column(name, table[name], units.get(name)) for name in table.column_names]

    def _overlaps(self, detail: Detail) -> Iterator[str]:
        """Say how totals are held, in the first table that has any."""
        source = next((s for s in self._sources if not s.counted.is_counted.all()), None)
        if source:
            counted = source.counted
            rest = count(int((~counted.is_counted).sum()), "row")
            flag = f", totals marked {IS_TOTAL}" * (IS_TOTAL in counted.whole.table.column_names)
            marks = [
                (name, label)
                for name, labels in source.labels_left_out.items()
                if name not in counted.whole.measures
                for label in labels
            ]
            shown = (f"{quoted(name)} {_test(value, detail.characters)}" for name, value in marks)
            examples = f": {listed(shown, len(marks), detail.values)}" * bool(
                marks and detail.values
            )
            yield f"Only in {source.alias}_all: {rest}{flag}{examples}"
            if counted.unmet and detail.rows:
                yield f"Note: {unmet_totals(source, next(iter(counted.unmet)))}"
        source = next((s for s in self._sources if s.counted.once), None)
        if source:
            names = listed(map(quoted, source.counted.once), len(source.counted.once), 6)
            yield f"An amount for several rows is in the first, and null in the rest: {names}"

    def _samples(self, detail: Detail) -> Iterator[str]:
        source = self._sources[0]
        if not detail.rows or len(self._columns) > detail.columns:
            return
        records = _records(source)
        names = [name for name in source.wide.table.column_names if name in source.wide.sources]
        if names != records.column_names:
            shown = listed(map(quoted, names), len(names), 2 * detail.values)
            yield f"{source.alias}_wide: {shown}"
        if records.num_rows > 1:
            places = np.unique(np.linspace(0, records.num_rows - 1, detail.rows).astype(int))
            # A form's fields come first. They are the same in every row, and often long.
            columns = source.counted.records.sources.values()
            first = next((n for n, cells in enumerate(columns) if cells.min() < cells.max()), 0)
            start = f", from {quoted(records.column_names[first])} on" * (first > 0)
            yield f"Some rows of {source.alias}{start}:"
            longest = min(detail.characters // 2, _LONGEST_IN_A_ROW)
            for row in records.take(from_numpy(places)).to_pylist():
                values = list(row.values())[first:]
                yield f"({', '.join(literal(value, longest) for value in values)})"


def _test(value: Any, characters: int) -> str:
    return "IS NULL" if value is None else f"= {literal(value, characters)}"
