"""A table while it is being worked out: its slots have roles, but no paths or totals yet."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices
from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER, TableKind
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.structure.doubts import Odds

MOST_SLOTS_OF_A_FORM = 6000  # a bigger table is always read by rows and columns


@dataclass(frozen=True, eq=False)
class Draft:
    """Arrays are by slot, as in `Layout`, or by row or column."""

    sheet: Sheet
    range: Range
    kind: TableKind
    grid: Ints
    roles: Ints
    header_types: Ints
    field_roles: Ints
    cell_confidence: Floats
    row_roles: Ints  # COLUMN_HEADER, DATA for a row of the body, or SECTION where a user says so
    is_stub: Bools  # by column
    is_regular: bool  # the roles follow from those of the rows and columns, unlike a form's
    odds: tuple[Odds, ...] = ()

    @classmethod
    def blank(cls, sheet: Sheet, area: Range) -> "Draft":
        """Start a table in which every cell is data."""
        grid = sheet.grid(area)
        return cls(
            sheet=sheet,
            range=area,
            kind=TableKind.VERTICAL,
            grid=grid,
            roles=np.zeros(grid.shape, np.int8),
            header_types=np.zeros(grid.shape, np.int8),
            field_roles=np.zeros(grid.shape, np.int8),
            cell_confidence=np.ones(grid.shape, np.float16),
            row_roles=np.zeros(area.height, np.int8),
            is_stub=np.zeros(area.width, bool),
            is_regular=True,
        )

    @cached_property
    def segments(self) -> list[tuple[Ints, Ints]]:
        """Each run of stub columns with the data columns after it. Most tables have one."""
        columns = np.arange(len(self.is_stub))
        starts = indices(self.is_stub[1:] & ~self.is_stub[:-1]) + 1
        parts = (columns[start:stop] for start, stop in pairwise([0, *starts.tolist(), None]))
        return [(part[self.is_stub[part]], part[~self.is_stub[part]]) for part in parts]

    @cached_property
    def is_plain(self) -> bool:
        """Whether it looks like a plain list: alone on its sheet, under one row of names."""
        is_header = self.row_roles == COLUMN_HEADER
        return bool(
            self.is_regular
            and self.range == self.sheet.bounds
            and is_header[0]
            and not is_header[1:].any()
            and not len(self.sheet.merges)
            and (self.grid[0] >= 0).all()
            and (self.grid >= 0).any(1).all()
            and not any(style.indent for style in self.sheet.styles)
        )


def roles_by_lines(row_roles: Ints, is_stub: Bools) -> Ints:
    """Give each slot the role of its row, or in the body that of its column."""
    is_label = (row_roles == DATA)[:, None] & is_stub
    return np.where(is_label, np.int8(ROW_HEADER), row_roles[:, None])


def merged_alike(sheet: Sheet, area: Range, roles: Ints) -> Ints:
    """Give all the slots of a merged cell the role of its first."""
    for top, left, bottom, right in sheet.merged_slots(area):
        roles[top:bottom, left:right] = roles[top, left]
    return roles
