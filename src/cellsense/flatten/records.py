"""The tidy and wide shapes: each block of a table gives records, and the records are stacked."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.arrays import Bools, Ints
from cellsense.arrow import from_numpy
from cellsense.cells import INDEX, VALUE_NAME, TableKind
from cellsense.flatten.flat import IS_TOTAL, Flat, label_array
from cellsense.flatten.naming import Namer, time_name
from cellsense.flatten.pivot import Pivot, pivot, unpivoted
from cellsense.layout import Block, Layout
from cellsense.names import unique_names
from cellsense.ranges import column_letters

_MOST_FIELDS = 150  # more rows than this are records, not the fields of a form
_FIELD, _LABEL, _INDEX, _MEASURE = range(4)


class Key(NamedTuple):
    """Identifies an output column across blocks."""

    part: int  # columns come out in the order of their parts
    name: str


@dataclass
class Records:
    """The records of one block."""

    count: int
    cells: dict[Key, Ints] = field(default_factory=dict)
    set_aside: dict[Key, Bools] = field(default_factory=dict)
    is_total: Bools | None = None
    order: Ints | None = None  # the row of the table that each comes from


def record_shape(layout: Layout, *, tidy: bool) -> Flat:
    """Flatten to records. Unless `tidy`, every column stays where it is."""
    builder = _Builder(layout, tidy)
    blocks = [block for block in layout.blocks if len(block.rows) or len(layout.blocks) == 1]
    forms = [block for block in blocks if tidy and builder.is_form(block)]
    parts = [builder.records(block) for block in blocks if not any(block is form for form in forms)]
    return builder.stack(parts or [Records(int(bool(forms)))], builder.fields(forms))


class _Builder:
    def __init__(self, layout: Layout, tidy: bool) -> None:
        self.layout, self.tidy, self.namer = layout, tidy, Namer(layout)
        self.units: dict[str, str] = {}
        self.label_names: dict[tuple[bool, int, int], str] = {}

    def paths(self, block: Block) -> tuple[Ints, Ints]:
        """Give the header cells of a block's rows, and of its columns."""
        rows, columns = self.layout.row_paths, self.layout.column_paths
        row = block.rows[0] if len(block.rows) else -1
        column = block.columns[0] if len(block.columns) else -1
        labels = rows.cells[rows.ids[block.rows, column]][:, : len(block.stubs)]
        headers = columns.cells[columns.ids[row, block.columns]]
        return labels, headers[:, (headers >= 0).any(0)]

    def is_form(self, block: Block) -> bool:
        """Say whether a block is keys and values, which make one record."""
        labels, headers = self.paths(block)
        if not self.layout.is_regular:
            # A banner over a form is its heading, not the name of a column of records.
            is_banner = (
                headers.shape[1] == 1 and len(block.rows) > 0 and self._spans_keys(block, headers)
            )
            return not headers.shape[1] or is_banner
        is_pairs = len(block.columns) == 1 and not headers.shape[1] and (labels >= 0).any()
        if not is_pairs or len(block.rows) > _MOST_FIELDS:
            return False
        return self.layout.kind != TableKind.VERTICAL or self._names_values(labels)

    def _spans_keys(self, block: Block, headers: Ints) -> bool:
        paths = self.layout.column_paths
        above = paths.at(block.rows[0], block.stubs[-1]) if block.stubs[-1] >= 0 else []
        return above == [headers[0, 0]] and len(set(headers.ravel().tolist())) == 1

    def _names_values(self, labels: Ints) -> bool:
        cells = labels[:, -1][labels[:, -1] >= 0]
        return (
            bool(len(cells))
            and (self.layout.field_roles[self.layout.slots(cells)] == VALUE_NAME).mean() > 0.6
        )

    def fields(self, blocks: list[Block]) -> dict[Key, int]:
        """Name each value of a form by its keys, and by its section too where keys recur."""
        layout = self.layout
        slots = sorted(
            (r, c) for block in blocks for r in block.rows.tolist() for c in block.columns.tolist()
        )
        paths = [layout.labels(layout.row_paths, *slot) for slot in slots]
        sections = {
            cell
            for b in blocks
            for cell in self.paths(b)[0][:, : b.stubs.count(-1)].ravel().tolist()
        }
        short = [
            " ".join(
                layout.values.label(cell).rstrip(":：")
                for cell in layout.row_paths.at(*slot)
                if cell not in sections
            )
            for slot in slots
        ]
        counts = Counter(short)
        names = [
            (name if name and counts[name] == 1 else " ".join(text.rstrip(":：") for text in path))
            or self.namer.word("Value")
            for name, path in zip(short, paths, strict=True)
        ]
        return {
            Key(_FIELD, n): int(layout.grid[slot])
            for n, slot in zip(unique_names(names), slots, strict=True)
        }

    def records(self, block: Block) -> Records:
        """Turn a block into records, by rows, or by columns where its rows are the fields."""
        layout, (labels, headers) = self.layout, self.paths(block)
        if self.tidy and self._is_horizontal(block, labels, headers):
            plan = unpivoted(layout, labels, with_units=True)
            records = self._cross(plan, block, axis=1)
            corner = self._corner(block, block.stubs[-1])
            for level, cells in enumerate(headers.T if len(block.columns) > 1 else ()):
                name = self.namer.for_labels(cells, "Category")
                if corner and level == headers.shape[1] - 1 and name == self.namer.word("Category"):
                    name = corner
                _add(records.cells, Key(_LABEL, name), cells)
            return records
        if self.tidy and len(block.rows):
            sums = {total.line for total in layout.totals if total.axis == 1}
            body = layout.grid[block.rows[:: len(block.rows) // 50 + 1]][:, block.columns]
            plan = pivot(
                layout, headers, body, [column in sums for column in block.columns.tolist()]
            )
        else:
            plan = unpivoted(layout, headers)
        records = self._cross(plan, block, axis=0)
        for level, cells in enumerate(labels.T):
            if (cells >= 0).any() or (not len(cells) and block.stubs[level] >= 0):
                name = self._label_name(block, level, cells)
                _add(records.cells, Key(_LABEL, name), np.repeat(cells, len(plan.groups)))
        members = np.array([group.members for group in plan.groups], np.int32)
        for name, cells in zip(plan.index_names, members.T, strict=True):
            name = name or self.namer.for_labels(cells, "Category")
            _add(records.cells, Key(_INDEX, name), np.tile(cells, len(block.rows)))
        return _without_empty(records, len(plan.groups), layout, plan, block)

    def _is_horizontal(self, block: Block, labels: Ints, headers: Ints) -> bool:
        layout = self.layout
        if (
            not layout.is_regular
            or len(layout.blocks) > 1
            or not 0 < len(block.rows) <= _MOST_FIELDS
        ):
            return False
        if not (labels >= 0).any(1).all() or (
            any(total.axis == 0 for total in layout.totals) and layout.kind != TableKind.HORIZONTAL
        ):
            return False
        if not headers.shape[1]:
            return layout.kind == TableKind.HORIZONTAL or self._names_values(labels)
        leaves = headers[
            np.arange(len(headers)), headers.shape[1] - 1 - (headers[:, ::-1] >= 0).argmax(1)
        ]
        is_index = layout.field_roles[layout.slots(leaves)] == INDEX
        is_index |= [bool(time_name(layout.values, cell)) for cell in leaves.tolist()]
        if labels.shape[1] > 1 and layout.kind != TableKind.HORIZONTAL:
            return False
        return bool((leaves >= 0).all() and is_index.mean() > 0.85 and self._names_values(labels))

    def _cross(self, plan: Pivot, block: Block, axis: int) -> Records:
        """Fill the measures of a record for each line along `axis` and each group across it."""
        layout = self.layout
        lines, across = (block.rows, block.columns) if axis == 0 else (block.columns, block.rows)

        def pick(array: Ints, places: Ints) -> Ints:
            return (array.T if axis else array)[lines[:, None], across[places]]

        records = Records(len(lines) * len(plan.groups))
        records.order = np.repeat(lines, len(plan.groups))
        is_total = np.ones((len(lines), len(plan.groups)), bool)
        stacked = _stacked_sums(layout, plan, across) if axis == 0 else np.zeros(len(across), bool)
        for name in dict.fromkeys(plan.measures):
            places = np.array(
                [group.own.get(name, group.shared.get(name, -1)) for group in plan.groups]
            )
            key = Key(
                _MEASURE,
                self._measure_name(name, across[places.max()], axis, len(set(plan.measures))),
            )
            cells = np.where(places >= 0, pick(layout.grid, places), -1)
            key = _add(
                records.cells, key, np.where(pick(layout.is_data, places), cells, -1).ravel()
            )
            aside = pick(layout.set_aside[axis], places)
            if stacked.any():
                aside = aside | (pick(layout.set_aside[1], places) & stacked[places])
            records.set_aside[key] = aside.ravel()
            is_total &= pick(layout.is_total, places) | [
                name not in group.own for group in plan.groups
            ]
            if unit := plan.units.get(name):
                self.units[key.name] = unit
        records.is_total = is_total.ravel() & bool(plan.measures)
        return records

    def _measure_name(self, name: str, line: int, axis: int, measures: int) -> str:
        if name.startswith("\0") and measures > 1:
            return (
                f"Column {column_letters(self.layout.range.left + int(line))}"
                if axis == 0
                else f"Row {self.layout.range.top + line + 1}"
            )
        return (
            self.namer.word("Value") + name.partition("\0")[0]
            if not name[:1].strip(" \0")
            else name.rstrip(":：") or name
        )

    def _corner(self, block: Block, column: int) -> str:
        paths = self.layout.column_paths
        row = block.rows[0] if len(block.rows) else -1
        return " ".join(self.layout.labels(paths, row, column)) if column >= 0 else ""

    def _label_name(self, block: Block, level: int, cells: Ints) -> str:
        """Name a level of the row paths after the corner cell above it."""
        column = block.stubs[level]
        depth = block.stubs[:level].count(column)
        place = column < 0, sorted(set(block.stubs) - {-1} | {column}).index(column), depth
        if not self.layout.is_regular or place not in self.label_names:
            default = self.namer.for_labels(cells, "Section" if column < 0 else "Item")
            name = self._corner(block, column)
            is_stock = default in map(self.namer.word, ("Section", "Item"))
            self.label_names[place] = (
                self.namer.deeper(name or default, depth) if name or is_stock else default
            )
        return self.label_names[place]

    def stack(self, parts: list[Records], fields: dict[Key, int]) -> Flat:
        """Join the blocks' records in the table's order, with a form's fields repeated on each."""
        layout, count = self.layout, sum(part.count for part in parts)
        order = (
            slice(None)
            if len(parts) == 1 or layout.is_regular
            else np.argsort(np.concatenate([p.order for p in parts]), kind="stable")
        )

        def joined(arrays: list[Ints | None], blank: int | bool) -> Ints:
            filled = [
                np.full(p.count, blank) if a is None else a
                for a, p in zip(arrays, parts, strict=True)
            ]
            return (np.concatenate(filled) if len(filled) > 1 else filled[0])[order]

        keys = sorted(
            dict.fromkeys(key for part in parts for key in part.cells), key=lambda key: key.part
        )
        cells = {key: np.full(count, cell) for key, cell in fields.items()}
        cells |= {key: joined([part.cells.get(key) for part in parts], -1) for key in keys}
        is_total = joined([part.is_total for part in parts], False)
        flag = [IS_TOTAL] if is_total.any() else []
        names = unique_names([*flag, *(key.name for key in cells)])[len(flag) :]
        names = unique_names([*flag, *(layout.column_names.get(name, name) for name in names)])[
            len(flag) :
        ]
        columns, sources, set_aside = [], {}, {}
        for name, (key, column) in zip(names, cells.items(), strict=True):
            sources[name] = column
            if key.part in (_FIELD, _MEASURE):
                set_aside[name] = joined([part.set_aside.get(key) for part in parts], False)
                columns.append(layout.values.to_arrow(column))
            else:
                columns.append(label_array(layout.values, column))
        units = {
            name: unit
            for name, key in zip(names, cells, strict=True)
            if name in set_aside and (unit := self.units.get(key.name, layout.unit))
        }
        schema = pa.schema(
            pa.field(name, column.type, metadata={"unit": units[name]} if name in units else None)
            for name, column in zip(names, columns, strict=True)
        )
        table = pa.Table.from_arrays(columns, schema=schema)
        if flag:
            table = table.append_column(IS_TOTAL, from_numpy(is_total))
        return Flat(table, layout.sheet, sources, tuple(set_aside), set_aside, units)


def _add(columns: dict[Key, Ints], key: Key, cells: Ints) -> Key:
    """Add a column under a key that no other has."""
    name, number = key.name, 1
    while key in columns:
        number += 1
        key = key._replace(name=f"{name} {number}")
    columns[key] = cells
    return key


def _stacked_sums(layout: Layout, plan: Pivot, columns: Ints) -> Bools:
    """Mark the total columns, with their parts, that end up in one measure column."""
    measure_of = dict(zip(columns.tolist(), plan.measures, strict=True))
    lines = [
        line
        for total in layout.totals
        if total.axis == 1
        and len({measure_of.get(line) for line in (total.line, *total.parts.tolist())}) == 1
        for line in (total.line, *total.parts.tolist())
    ]
    return np.isin(columns, lines)


def _without_empty(
    records: Records, groups: int, layout: Layout, plan: Pivot, block: Block
) -> Records:
    """Drop the records that pivoting makes of blank cells. Every row keeps at least one."""
    if groups == 1:
        return records
    filled = layout.grid[block.rows[:, None], block.columns] >= 0
    if filled.all():
        return records
    kept = np.stack([filled[:, list(group.own.values())].any(1) for group in plan.groups], 1)
    kept[~kept.any(1), 0] = True
    rows = kept.ravel()
    assert records.is_total is not None and records.order is not None
    return Records(
        int(rows.sum()),
        {key: cells[rows] for key, cells in records.cells.items()},
        {key: aside[rows] for key, aside in records.set_aside.items()},
        records.is_total[rows],
        records.order[rows],
    )
