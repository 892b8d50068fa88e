"""The structure worked out for one table, as arrays: what flattening, chunks and answers read."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, distinct
from cellsense.core.cells import DATA, FIELD_ROLES, HEADER_TYPES, ROLES, Cell, Fact, TableKind
from cellsense.core.ranges import Range, format_ref
from cellsense.core.sheet import Sheet
from cellsense.structure.doubts import Odds, Topic
from cellsense.structure.relations.decisions import Decisions
from cellsense.structure.relations.lines import LabelledLines
from cellsense.values import Values

MOST_FIELDS = 200  # more rows than this are records, whatever they look like


@dataclass(frozen=True, eq=False)
class Paths:
    """The header paths of a table along one direction."""

    ids: Ints  # [height, width]: the row of `cells` that describes each slot
    cells: Ints  # [paths, levels]: cells of the sheet, outermost first; -1 at an unused level

    def at(self, row: int, column: int) -> list[int]:
        """List the header cells of one slot."""
        return [cell for cell in self.cells[self.ids[row, column]].tolist() if cell >= 0]


@dataclass(frozen=True, eq=False)
class Total:
    """A row (axis 0) or column (axis 1) that sums others. Lines count from the table's edge."""

    axis: int
    line: int
    parts: Ints  # the lines that it sums; empty if they are not shown
    adds_up: bool  # within rounding
    is_sum: bool = True  # not so for an average, a median, a minimum or a maximum


class Block(NamedTuple):
    """Rows and data columns that cross to give records: each has one path throughout."""

    rows: Ints
    columns: Ints
    stubs: tuple[int, ...]  # the column that each level of the row paths is in; -1 for a section


@dataclass(frozen=True, eq=False)
class Layout:
    """One table of a sheet.

    A *slot* is a position counted from the table's top left. Arrays have one entry a slot, and a
    merged cell fills every slot that it spans.
    """

    sheet: Sheet
    values: Values
    range: Range
    kind: TableKind
    grid: Ints  # the cell of the sheet, or -1
    roles: Ints
    header_types: Ints
    field_roles: Ints
    label_kinds: Ints  # of headers, as positions in `LabelKind`
    cell_confidence: Floats
    is_regular: bool  # its roles run in whole rows and columns, unlike a form's
    is_plain: bool  # alone on its sheet, under one row of names
    row_paths: Paths
    column_paths: Paths
    blocks: tuple[Block, ...]  # the parts of the body that give records
    totals: tuple[Total, ...]
    is_total: Bools  # the slots in those rows and columns
    # For a sum down the rows, and one across the columns: the values that others count. These are
    # the totals whose parts are shown, averages, "of which" rows, and all but one of the breakdowns
    # of a total.
    set_aside: tuple[Bools, ...]
    # The cells of totals that differ from their shown parts, with the sum of those parts. It is NaN
    # for a total row whose parts were not found.
    unmet: Mapping[int, float]
    warnings: tuple[str, ...]  # the stated totals that their parts do not add up to
    is_stated: bool  # a complete hint left nothing to the models
    odds: tuple[Odds, ...]
    decided: tuple[tuple[LabelledLines, Decisions], ...]  # what the paths and totals were made from
    title_cells: tuple[int, ...] = ()
    unit_cells: tuple[int, ...] = ()  # lines such as "Unit: tonnes", above or inside the table
    note_cells: tuple[int, ...] = ()
    column_names: Mapping[str, str] = field(default_factory=dict)  # the user's renamings
    empty_headers: tuple[int, ...] = ()  # of a big table's last columns, left out of `range`

    @property
    def role_confidence(self) -> float:
        """The chance that its bounds and header rows are right."""
        topics = Topic.BOUNDS, Topic.HEADER_ROWS, Topic.FORM
        return math.prod(odds.chance for odds in self.odds if odds.topic in topics)

    @property
    def stated_range(self) -> Range:
        """Its range as a user sees and states it, with any empty last columns."""
        last = self.empty_headers[-1:]
        return self.range._replace(right=self.sheet.columns.item(*last) + 1) if last else self.range

    @property
    def title(self) -> str | None:
        """The lines of the title, joined by a space."""
        return " ".join(map(self.values.label, self.title_cells)) or None

    @property
    def unit(self) -> str | None:
        """The unit lines, joined by a space."""
        return " ".join(map(self.values.label, self.unit_cells)) or None

    @cached_property
    def is_fact(self) -> Bools:
        """The non-blank data slots. A merged value counts in each row, and under each header."""
        is_fact = self.is_data.copy()
        rows, columns = np.nonzero(is_fact[:, 1:] & (self.grid[:, 1:] == self.grid[:, :-1]))
        if not len(rows):
            return is_fact
        left, right = (
            self.column_paths.cells[self.column_paths.ids[rows, columns + i]] for i in (0, 1)
        )
        is_fact[rows, columns + 1] = (left != right).any(1) & (right >= 0).any(1)
        return is_fact

    @cached_property
    def is_data(self) -> Bools:
        """The slots that a data cell covers."""
        is_data: Bools = (self.roles == DATA) & (self.grid >= 0)
        return is_data

    def slot(self, cell: int) -> tuple[int, int]:
        """Give the row and column of one of the table's own cells."""
        top, left = self.range[:2]
        return self.sheet.rows.item(cell) - top, self.sheet.columns.item(cell) - left

    def slots(self, cells: Ints) -> tuple[Ints, Ints]:
        """Give the rows and columns of the table's own cells; a blank gives the first slot."""
        rows, columns = self.sheet.rows[cells], self.sheet.columns[cells]
        return (rows - self.range.top) * (cells >= 0), (columns - self.range.left) * (cells >= 0)

    @cached_property
    def merges(self) -> dict[tuple[int, int], Range]:
        """The merged areas, in slots, under each slot that they cover."""
        areas = self.sheet.merged_slots(self.range)
        return {
            (row, column): area
            for area in areas
            for row in range(area.top, area.bottom)
            for column in range(area.left, area.right)
        }

    def labels(self, paths: Paths, row: int, column: int) -> tuple[str, ...]:
        """Give one slot's path as texts."""
        return tuple(map(self.values.label, paths.at(row, column)))

    def cell(self, row: int, column: int) -> Cell:
        """Describe the cell that covers a slot."""
        area = self.merges.get((row, column))
        slot = area[:2] if area else (row, column)
        cell = self.grid.item(slot)
        row, column = slot[0] + self.range.top, slot[1] + self.range.left
        return Cell(
            format_ref(row, column),
            self.values.text(cell),
            self.values.value(cell),
            ROLES[self.roles.item(slot)],
            HEADER_TYPES[self.header_types.item(slot)],
            FIELD_ROLES[self.field_roles.item(slot)],
            round(self.cell_confidence.item(slot), 3),
            *((area.height, area.width) if area else (1, 1)),
            row in self.sheet.row_lines.hidden or column in self.sheet.column_lines.hidden,
            *(self.sheet.places.at(row, column) if self.sheet.places else (None, None)),
        )

    def cells(self) -> Iterator[Cell]:
        """Describe every cell in reading order, blank ones too."""
        merges, (height, width) = self.merges, self.grid.shape
        for slot in product(range(height), range(width)):
            if merges.get(slot, slot)[:2] == slot:
                yield self.cell(*slot)

    def facts(self, rows: Ints, columns: Ints) -> list[Fact]:
        """Give the values at some non-blank slots, with their headers."""
        cells = self.grid[rows, columns]
        return list(
            map(
                Fact,
                self.sheet.refs(cells).to_pylist(),
                self.values.values(cells),
                self._path_texts(self.row_paths, rows, columns),
                self._path_texts(self.column_paths, rows, columns),
                self.is_total[rows, columns].tolist(),
                self.values.texts(cells),
            )
        )

    def _path_texts(self, paths: Paths, rows: Ints, columns: Ints) -> Iterator[tuple[str, ...]]:
        used, places = distinct(paths.ids[rows, columns])
        texts = [tuple(filter(None, path)) for path in self.values.label_rows(paths.cells[used])]
        return map(texts.__getitem__, places.tolist())
