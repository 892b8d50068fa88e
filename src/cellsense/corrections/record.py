"""Record corrections with the landmarks by which another file's table is recognised."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import takewhile

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.corrections.columns import Header
from cellsense.corrections.file import Corrections, Landmarks, TableCorrection
from cellsense.corrections.names import names_in_use
from cellsense.corrections.strip import Strip
from cellsense.structure.hints import STATEMENTS, Hint
from cellsense.structure.layout import Layout
from cellsense.values import Values

_HEADER_ROWS = 6  # enough to tell one layout from another


def record(corrected: Iterable[tuple[Layout | Sheet, Hint]]) -> Corrections:
    """Turn hints into corrections to keep. Each comes with its table or, if none, its sheet."""
    # Landmarks are looked for before a file is analysed, so they are read without the analysis.
    guess, tables = cache(Values.guess), []
    for result, hint in corrected:
        if isinstance(result, Layout):
            sheet, header = result.sheet, _header_cells(result)
            hint = replace(hint, column_names=names_in_use(result))
        else:
            sheet, header = result, result.cells_in(hint.range)[:1]
        tables.append(TableCorrection(sheet.name, hint, _landmarks(guess(sheet), hint, header)))
    return Corrections(tuple(tables))


def _landmarks(values: Values, hint: Hint, header_cells: Ints) -> Landmarks:
    table, sheet = hint.range, values.sheet
    texts: dict[tuple[int, int], str | None] = {**_texts(values, header_cells)}
    bottom = table.top + max(Header(texts, table).depth, 1)
    for side in (table.left - 1, table.right):
        touching = sheet.cells_in(Range(table.top, side, bottom, side + 1))
        texts |= dict.fromkeys(_texts(values, touching))
    header = Header(texts, table)
    earlier = sum(1 for _ in takewhile(lambda place: place.shift < 0, header.places(values)))

    strip, body = Strip(values, table), table.top + header.depth
    filled = strip.filled_rows
    inside = filled[(filled >= table.top) & (filled < table.bottom)]
    below = filled[filled >= table.bottom]
    rows = (row for row in _rows_to_mark(hint, inside) if row >= body)
    captions = [cell for area, _ in hint.captions for cell in sheet.cells_in(area).tolist()]
    return Landmarks(
        header=texts,
        rows={row: strip.mark(row, body, table.bottom) for row in rows},
        next_row=strip.mark(int(below[0]), body, sheet.bounds.bottom) if len(below) else None,
        gap=int(below[0]) - table.bottom if len(below) else 0,
        blank_rows=int(np.diff(inside, prepend=table.top - 1).max(initial=1)) - 1,
        nth=earlier + 1,
        of=sum(1 for _ in header.places(values)) if earlier else 1,
        captions=_texts(values, np.array(captions, int)),
    )


def _texts(values: Values, cells: Ints) -> dict[tuple[int, int], str]:
    positions = zip(
        values.sheet.rows[cells].tolist(), values.sheet.columns[cells].tolist(), strict=True
    )
    return dict(zip(positions, values.labels(cells), strict=True))


def _rows_to_mark(hint: Hint, filled: Ints) -> set[int]:
    """Choose the last row, the parents, each statement's ends, and the rows around each run."""
    rows = {row for _, row in hint.parents if row is not None and row in filled}
    rows.update(filled[-1:].tolist())
    for name in STATEMENTS:
        for area, _ in getattr(hint, name):
            first, after = np.searchsorted(filled, [area.top, area.bottom]).tolist()
            ends = [first, after - 1] * (after > first)
            ends += [first - 1, after] * (area.height > 1 or name == "parents")
            rows.update(int(filled[end]) for end in ends if 0 <= end < len(filled))
    return rows


def _header_cells(layout: Layout) -> Ints:
    """Give the column headers at the table's top or, if it has none there, its first keys."""
    grid, roles = layout.grid[:_HEADER_ROWS], layout.roles[:_HEADER_ROWS]
    is_header = (roles == COLUMN_HEADER) & (grid >= 0)
    if is_header.any():
        has_body = ((grid >= 0) & ~is_header).any(axis=1) & ~is_header.any(axis=1)
        has_body[: is_header.any(axis=1).argmax()] = False
        is_header[np.logical_or.accumulate(has_body)] = False
    else:
        is_header[:1] = (roles[:1] == ROW_HEADER) & (grid[:1] >= 0)
        if not is_header.any() and len(np.unique(grid[:1][grid[:1] >= 0])) == 1 < grid.shape[1]:
            is_header[:1] = grid[:1] >= 0  # a caption
    return np.append(np.unique(grid[is_header]), np.array(layout.empty_headers, int))
