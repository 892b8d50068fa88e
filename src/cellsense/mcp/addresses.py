"""Many cells in few characters."""

import numpy as np

from cellsense.core.arrays import Ints, distinct
from cellsense.core.ranges import Range, format_ref
from cellsense.core.sheet import Sheet

_MOST_AREAS = 6


def addresses(sheet: Sheet, cells: Ints) -> str:
    """Give cells as a few rectangles, such as ``B4:C9 B12``, or as a count and their bounds."""
    if not len(cells):
        return ""
    cells = distinct(cells)[0]
    rows, columns = sheet.rows[cells], sheet.columns[cells]
    if areas := _areas(rows, columns):
        return " ".join(map(area_name, areas))
    bounds = Range(int(rows.min()), int(columns.min()), int(rows.max()) + 1, int(columns.max()) + 1)
    return f"{len(cells):,} in {bounds}"


def row_span(sheet: Sheet, cells: Ints) -> str:
    """Name the rows from the first of some cells to the last."""
    rows = sheet.rows[cells] + 1
    return f"in rows {rows.min()} to {rows.max()}" if len(rows) else ""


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
