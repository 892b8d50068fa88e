"""Record corrections with the landmarks by which another file's table is recognised."""

from collections.abc import Iterable

import numpy as np

from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER
from cellsense.corrections.column_band import Strip, header_depth
from cellsense.corrections.file import Corrections, Landmarks, TableCorrection
from cellsense.structure.hints import Hint
from cellsense.structure.layout import Layout

_HEADER_ROWS = 6  # enough to tell one layout from another


def record(corrected: Iterable[tuple[Layout, Hint]]) -> Corrections:
    """Turn hints, each with the table that resulted from it, into corrections to keep."""
    return Corrections(
        tuple(
            TableCorrection(layout.sheet.name, hint, _landmarks(layout, hint))
            for layout, hint in corrected
        )
    )


def _landmarks(layout: Layout, hint: Hint) -> Landmarks:
    table, end = hint.range, layout.sheet.bounds.bottom
    strip = Strip(layout.sheet, layout.values, table)
    header = _header(layout)
    depth = header_depth(header, table)
    header |= dict.fromkeys(strip.flanks(table.top, max(depth, 1)))
    shifts = strip.shifts(header)

    filled = strip.filled_rows
    inside = filled[(filled >= table.top) & (filled < table.bottom)]
    below = filled[filled >= table.bottom]
    rows = set(inside[-1:].tolist())
    for area, _ in (*hint.roles, *hint.totals):
        first, after = np.searchsorted(inside, [area.top, area.bottom])
        rows.update(inside[first:after][[0, -1]].tolist() if after > first else ())
        if area.height > 1:
            rows.update(inside[after : after + 1].tolist())
    body = table.top + depth
    return Landmarks(
        header=header,
        rows={row: strip.mark(row, body, table.bottom) for row in rows if row >= body},
        next_row=strip.mark(int(below[0]), body, end) if len(below) else None,
        gap=int(below[0]) - table.bottom if len(below) else 0,
        blank_rows=int(np.diff(inside, prepend=table.top - 1).max(initial=1)) - 1,
        nth=shifts.index(0) + 1,
        of=len(shifts),
    )


def _header(layout: Layout) -> dict[tuple[int, int], str | None]:
    """Give the column headers at the table's top or, if it has none there, its first keys."""
    grid, roles = layout.grid[:_HEADER_ROWS], layout.roles[:_HEADER_ROWS]
    is_header = (roles == COLUMN_HEADER) & (grid >= 0)
    if is_header.any():
        has_body = ((grid >= 0) & ~is_header).any(axis=1) & ~is_header.any(axis=1)
        has_body[: is_header.any(axis=1).argmax()] = False
        is_header[np.logical_or.accumulate(has_body)] = False
    else:
        is_header[:1] = (roles[:1] == ROW_HEADER) & (grid[:1] >= 0)
    sheet = layout.sheet
    return {
        (int(sheet.rows[cell]), int(sheet.columns[cell])): layout.values.label(cell)
        for cell in np.unique(grid[is_header]).tolist()
    }
