"""A table while it is being worked out: its slots have roles, but no paths or totals yet."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices
from cellsense.core.cells import TableKind
from cellsense.core.ranges import Range

MOST_SLOTS_OF_A_FORM = 6000  # a bigger table is always read by rows and columns


@dataclass(frozen=True, eq=False)
class Draft:
    """Arrays are by slot, as in `Layout`, or by row or column."""

    range: Range
    kind: TableKind
    grid: Ints
    roles: Ints
    header_types: Ints
    field_roles: Ints
    cell_confidence: Floats
    row_roles: Ints  # COLUMN_HEADER, SECTION, or DATA for a row of the body
    is_stub: Bools  # by column
    is_regular: bool  # the roles follow from those of the rows and columns, unlike a form's
    total_chances: tuple[Floats, Floats]  # by row, and by column
    confidence: float

    @cached_property
    def segments(self) -> list[tuple[Ints, Ints]]:
        """Each run of stub columns with the data columns after it. Most tables have one."""
        columns = np.arange(len(self.is_stub))
        starts = indices(self.is_stub[1:] & ~self.is_stub[:-1]) + 1
        parts = (columns[start:stop] for start, stop in pairwise([0, *starts.tolist(), None]))
        return [(part[self.is_stub[part]], part[~self.is_stub[part]]) for part in parts]
