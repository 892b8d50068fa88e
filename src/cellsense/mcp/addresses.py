"""Many cells in few characters."""

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.ranges import Range, format_ref
from cellsense.core.sheet import Sheet

_MOST_AREAS, _MOST_CELLS = 6, 20_000


def addresses(sheet: Sheet, cells: Ints) -> str:
    """Give cells as a few rectangles, such as ``B4:C9 B12``, or as a count and their bounds."""
    if not len(cells):
        return ""
    if len(cells) <= _MOST_CELLS:
        cells = np.unique(cells)
    rows, columns = sheet.rows[cells], sheet.columns[cells]
    if len(cells) <= _MOST_CELLS and (areas := _areas(rows, columns)):
        return " ".join(map(area_name, areas))
    bounds = Range(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)
    return f"{len(cells):,} in {bounds}"


def area_name(area: Range) -> str:
    """Name a rectangle; one of a single cell, by its address."""
    return str(area) if area.height * area.width > 1 else format_ref(area.top, area.left)


def _areas(rows: Ints, columns: Ints) -> list[Range]:
    """Cover cells with rectangles, unless that takes too many."""
    order = np.lexsort((rows, columns))
    rows, columns = rows[order], columns[order]
    starts = np.flatnonzero(np.append(True, (np.diff(rows) != 1) | (np.diff(columns) != 0)))
    lasts = np.append(starts[1:], len(rows)) - 1
    lefts: dict[tuple[int, int, int], int] = {}  # by top, bottom and right
    runs = rows[starts].tolist(), (rows[lasts] + 1).tolist(), columns[starts].tolist()
    for top, bottom, column in zip(*runs, strict=True):
        lefts[top, bottom, column + 1] = lefts.pop((top, bottom, column), column)
        if len(lefts) > _MOST_AREAS:
            return []
    return sorted(Range(top, left, bottom, right) for (top, bottom, right), left in lefts.items())
