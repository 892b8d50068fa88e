"""Turns a block of rows and data columns into records."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Ints
from cellsense.core.ranges import column_letters
from cellsense.core.sheet import Kind
from cellsense.flatten.naming import MOST_NAME_LEVELS, Namer, as_name, joined_name
from cellsense.flatten.pivot import Pivot, is_placeholder, kinds_of, pivot, unpivoted
from cellsense.flatten.records import Part, Records
from cellsense.structure.layout import MOST_FIELDS, Block, Layout
from cellsense.structure.relations.decisions import MEASURE
from cellsense.structure.relations.leanings import is_turned
from cellsense.text.compounds import split_status

_SAMPLE = 50


def block_paths(layout: Layout, block: Block) -> tuple[Ints, Ints]:
    """Give the header cells of a block's rows, and of its columns, by level."""
    rows, columns = layout.row_paths, layout.column_paths
    row, column = (lines[0] if len(lines) else -1 for lines in block[:2])
    labels = rows.cells[rows.ids[block.rows, column], : len(block.stubs)]
    return labels, columns.cells[columns.ids[row, block.columns]]


def names_values(layout: Layout, labels: Ints) -> bool:
    """Say whether the innermost row labels name measures, and not the members of an index."""
    cells = labels.max(1, initial=-1)
    kinds = kinds_of(layout, cells[cells >= 0])
    return bool((kinds == MEASURE).sum() > 0.6 * len(kinds))


def _without_sole_root(labels: Ints, block: Block) -> tuple[Ints, Block]:
    """Give a root that heads every row, such as "All regions", no column of its own."""
    for level, (column, after) in enumerate(pairwise(block.stubs)):
        if column == after >= 0:
            if len(labels) < 2 or np.ptp(labels[:, level]):
                break
            roots, labels = labels[:, level], np.delete(labels, level, 1)
            labels[:, level] = np.where(labels[:, level] >= 0, labels[:, level], roots)
            return labels, block._replace(stubs=block.stubs[:level] + block.stubs[level + 1 :])
    return labels, block


class BlockReader:
    """Reads the blocks of one table, naming like columns alike."""

    def __init__(self, layout: Layout, namer: Namer) -> None:
        self._layout, self._namer = layout, namer
        self._label_names: dict[tuple[int, int], str] = {}

    def tidy(self, block: Block) -> Records:
        """Move index sets from the header into columns, or turn a horizontal table upright."""
        layout, (labels, headers) = self._layout, block_paths(self._layout, block)
        if not len(block.rows):
            return self.wide(block)
        if self._is_horizontal(block, labels, headers):
            return self._upright(block, labels, headers)
        plan = pivot(layout, headers)
        corners = [self._corner(block, column) for column in sorted({-1, *block.stubs})]
        corner = next(filter(any, reversed(corners)), corners[0])
        # Where each header row has a label in the corner, those above the last name index sets.
        taken = [level for level in plan.levels if corner[level] and any(corner[level + 1 :])]
        members = np.array([group.members for group in plan.groups], np.int32)
        times = [self._namer.for_labels(cells, plan.texts) for cells in members.T]
        taken += [
            level for level, time in zip(plan.levels, times, strict=True) if time == corner[level]
        ]
        records = self._by_rows(block, labels, plan, taken)
        index_sets = zip(plan.levels, plan.index_names, times, members.T, strict=True)
        for level, name, time, cells in index_sets:
            name = name or time or corner[level] * (level in taken)
            name = name or self._namer.for_members(cells, plan.texts)
            self._add_index(records, name, cells, plan.texts)
        return self._without_blanks(records, block, plan)

    def _add_index(
        self, records: Records, name: str, cells: Ints, texts: Mapping[int, str]
    ) -> None:
        """Add a column of members, and beside it one for words such as "revised" after periods."""
        shown = dict(zip(cells.tolist(), self._layout.values.labels(cells), strict=True))
        parts = {cell: split_status(texts.get(cell, label)) for cell, label in shown.items()}
        rows = len(records.lines) // len(cells)
        key = records.add(Part.INDEX, name, np.tile(cells, rows))
        records.texts[key] = {
            cell: text for cell, (text, _) in parts.items() if text != shown[cell]
        }
        if statuses := {cell: status for cell, (_, status) in parts.items() if status}:
            marked = np.where(np.isin(cells, list(statuses)), cells, -1)
            key = records.add(Part.INDEX, self._namer.word("Status"), np.tile(marked, rows))
            records.texts[key] = statuses

    def wide(self, block: Block) -> Records:
        """Keep each column where it is."""
        labels, headers = block_paths(self._layout, block)
        return self._by_rows(block, labels, unpivoted(self._layout, headers), [])

    def _is_horizontal(self, block: Block, labels: Ints, headers: Ints) -> bool:
        """Say whether the rows are measures, and every column can be a record of them."""
        layout = self._layout
        if not layout.is_regular or len(layout.blocks) > 1 or len(block.rows) > MOST_FIELDS:
            return False
        if not (labels >= 0).any(1).all() or not names_values(layout, labels):
            return False
        # A column of units or remarks beside the numbers would turn every measure into text.
        cells = layout.grid[block.rows][:, block.columns[:: len(block.columns) // _SAMPLE + 1]]
        kinds = np.where(cells >= 0, layout.values.kinds[cells], Kind.MISSING.value)
        is_text, is_number = kinds == Kind.TEXT.value, kinds == Kind.NUMBER.value
        is_remark = is_text.any(0) & ~is_number.any(0) & is_number.any()
        is_field = (kinds_of(layout, headers.max(1, initial=-1)) == MEASURE).mean() > 0.3
        return not is_remark.any() and (not is_field or is_turned(layout.values, cells))

    def _upright(self, block: Block, labels: Ints, headers: Ints) -> Records:
        records = self._measures(block, unpivoted(self._layout, labels, with_units=True), axis=1)
        corner = self._corner(block, block.stubs[-1])
        for cells, name in zip(headers.T, corner, strict=True):
            if (cells >= 0).any():
                name = self._namer.for_labels(cells) or name or self._namer.for_members(cells)
                records.add(Part.LABEL, name, cells)
        return records

    def _by_rows(self, block: Block, labels: Ints, plan: Pivot, taken: list[int]) -> Records:
        records = self._measures(block, plan, axis=0)
        labels, block = _without_sole_root(labels, block)
        corners = {column: self._corner(block, column) for column in set(block.stubs)}
        for level, (column, cells) in enumerate(zip(block.stubs, labels.T, strict=False)):
            corner = [text for i, text in enumerate(corners[column]) if i not in taken]
            if sum(map(bool, corner)) > MOST_NAME_LEVELS:
                corner = []  # they label the header's rows, not this column
            widens = level and corners[block.stubs[level - 1]] == corners[column]
            if (cells >= 0).any() or (any(corner) and not widens):
                name = self._label_name(block, level, cells, joined_name(corner))
                records.add(Part.LABEL, name, np.repeat(cells, len(plan.groups)))
        return records

    def _measures(self, block: Block, plan: Pivot, axis: int) -> Records:
        """Start a record for each line along `axis` and each group across it, with its measures."""
        layout, groups = self._layout, plan.groups
        lines, across = (block.rows, block.columns) if axis == 0 else (block.columns, block.rows)
        names = list(dict.fromkeys(plan.measures))
        places = np.array([[g.own.get(n, g.shared.get(n, -1)) for g in groups] for n in names], int)
        places = places.reshape(len(names), len(groups))
        is_own = np.array([[name in g.own for g in groups] for name in names], bool).reshape(
            places.shape
        )

        def pick(array: NDArray[Any]) -> NDArray[Any]:
            """Give [measures, lines, groups] of an array by slot."""
            by_line = array if axis else array.T
            picked: NDArray[Any] = by_line.take(across[places], 0).take(lines, 2)
            return picked.swapaxes(1, 2)

        cells = np.where(pick(layout.is_data) & (places >= 0)[:, None], pick(layout.grid), -1)
        aside = pick(layout.set_aside[axis])
        if len(groups) > 1:
            aside |= pick(layout.set_aside[1]) & self._stacked_sums(plan, across)[places][:, None]
        is_total = (pick(layout.is_total) | ~is_own[:, None]).all(0) & (len(across) > 0)
        records = Records(np.repeat(lines, len(groups)), is_total.ravel())
        for index, name in enumerate(names):
            line = layout.range[1 - axis] + int(across[places[index].max()])
            if is_placeholder(name) and len(names) > 1:
                title = f"Row {line + 1}" if axis else f"Column {column_letters(line)}"
            else:
                title = self._namer.measure(name)
            key = records.add(Part.MEASURE, title, cells[index].ravel())
            records.set_aside[key] = aside[index].ravel()
            if name in plan.units:
                records.units[key] = plan.units[name]
        return records

    def _stacked_sums(self, plan: Pivot, columns: Ints) -> Bools:
        """Mark the total columns, with their parts, that end up in one measure column."""
        measure_of = dict(zip(columns.tolist(), plan.measures, strict=True))
        sums = ([t.line, *t.parts.tolist()] for t in self._layout.totals if t.axis == 1)
        stacked = {
            line for lines in sums if len(set(map(measure_of.get, lines))) == 1 for line in lines
        }
        return np.array([column in stacked for column in measure_of])

    def _without_blanks(self, records: Records, block: Block, plan: Pivot) -> Records:
        """Drop the records that pivoting makes of blank cells. Every row keeps at least one.

        In a plain table that is mostly full, a blank is a missing value, and keeps its record.
        """
        if len(plan.groups) == 1:
            return records
        filled = self._layout.is_data[block.rows][:, block.columns]
        if filled.all() or (self._layout.is_plain and filled.mean() > 0.5):
            return records
        kept = np.stack([filled[:, list(group.own.values())].any(1) for group in plan.groups], 1)
        holders = defaultdict(list)
        for index, group in enumerate(plan.groups):
            for place in group.shared.values():
                holders[place].append(index)
        for place, groups in holders.items():  # a shared value needs one of its records
            kept[:, groups[0]] |= filled[:, place] & ~kept[:, groups].any(1)
        kept[~kept.any(1), 0] = True
        return records.select(kept.ravel())

    def _corner(self, block: Block, column: int) -> list[str]:
        """Give the header of a stub column, by level."""
        paths = self._layout.column_paths
        slot = block.rows[0] if len(block.rows) else -1, column
        sections = self._layout.row_paths.at(
            slot[0], block.columns[0] if len(block.columns) else -1
        )
        cells = paths.cells[paths.ids[slot]]
        return [
            as_name(self._layout.values.label(c if column >= 0 and c not in sections else -1))
            for c in cells.tolist()
        ]

    def _label_name(self, block: Block, level: int, cells: Ints, corner: str) -> str:
        """Name a level of the row paths as the first block that had it did."""
        column = block.stubs[level]
        depth = block.stubs[:level].count(column)
        place = sorted({-1, *block.stubs}).index(column), depth
        if place not in self._label_names or not self._layout.is_regular:
            time = (depth or not corner) and self._namer.for_labels(cells)
            stock = self._namer.word("Section" if column < 0 else "Item")
            self._label_names[place] = time or self._namer.deeper(corner or stock, depth)
        return self._label_names[place]
