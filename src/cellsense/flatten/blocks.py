"""Turns a block of rows and data columns into records."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import INDEX, VALUE_NAME, TableKind
from cellsense.core.ranges import column_letters
from cellsense.flatten.naming import MOST_NAME_LEVELS, Namer, as_name, joined_name, time_name
from cellsense.flatten.pivot import Pivot, is_placeholder, pivot, unpivoted
from cellsense.flatten.records import Part, Records
from cellsense.structure.layout import MOST_FIELDS, Block, Layout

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
    roles = layout.field_roles[layout.slots(cells[cells >= 0])]
    return bool((roles == VALUE_NAME).sum() > 0.6 * len(roles))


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
        sums = {total.line for total in layout.totals if total.axis == 1}
        body = layout.grid[block.rows[:: len(block.rows) // _SAMPLE + 1]][:, block.columns]
        plan = pivot(layout, headers, body, [column in sums for column in block.columns.tolist()])
        corner = self._corner(block, block.stubs[-1] if block.stubs else -1)
        # Where each header row has a label in the corner, those above the last name index sets.
        taken = [level for level in plan.levels if corner[level] and any(corner[level + 1 :])]
        members = np.array([group.members for group in plan.groups], np.int32)
        times = list(map(self._namer.for_labels, members.T))
        taken += [
            level for level, time in zip(plan.levels, times, strict=True) if time == corner[level]
        ]
        records = self._by_rows(block, labels, plan, taken)
        index_sets = zip(plan.levels, plan.index_names, times, members.T, strict=True)
        for level, name, time, cells in index_sets:
            name = name or time or corner[level] * (level in taken)
            records.add(
                Part.INDEX, name or self._namer.word("Category"), np.tile(cells, len(labels))
            )
        return self._without_blanks(records, block, plan)

    def wide(self, block: Block) -> Records:
        """Keep each column where it is."""
        labels, headers = block_paths(self._layout, block)
        return self._by_rows(block, labels, unpivoted(self._layout, headers), [])

    def _is_horizontal(self, block: Block, labels: Ints, headers: Ints) -> bool:
        layout = self._layout
        if not layout.is_regular or len(layout.blocks) > 1 or len(block.rows) > MOST_FIELDS:
            return False
        is_called_so = layout.kind == TableKind.HORIZONTAL
        is_nested = (labels >= 0).any(0).sum() > 1 or any(t.axis == 0 for t in layout.totals)
        if not (labels >= 0).any(1).all() or (is_nested and not is_called_so):
            return False
        leaves = headers.max(1, initial=-1)
        if not (leaves >= 0).any():
            return is_called_so or names_values(layout, labels)
        if not names_values(layout, labels):
            return False
        is_index = layout.field_roles[layout.slots(leaves)] == INDEX
        is_index |= [
            bool(time_name(layout.values, cell)) for cell in leaves[:MOST_FIELDS].tolist()
        ] + [True] * (len(leaves) - MOST_FIELDS)
        is_index |= layout.is_total[block.rows][:, block.columns].all(0)
        return bool(is_index.mean() > 0.85)

    def _upright(self, block: Block, labels: Ints, headers: Ints) -> Records:
        records = self._measures(block, unpivoted(self._layout, labels, with_units=True), axis=1)
        corner = self._corner(block, block.stubs[-1])
        for cells, name in zip(headers.T, corner, strict=True):
            if (cells >= 0).any():
                name = self._namer.for_labels(cells) or name or self._namer.word("Category")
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
        """Drop the records that pivoting makes of blank cells. Every row keeps at least one."""
        if len(plan.groups) == 1:
            return records
        filled = self._layout.is_data[block.rows][:, block.columns]
        if filled.all():
            return records
        kept = np.stack([filled[:, list(group.own.values())].any(1) for group in plan.groups], 1)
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
