"""Place the cells of a document's table on a sheet."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import string_array
from cellsense.core.sheet import LineFormats, Sheet, Style
from cellsense.readers import limits
from cellsense.readers.blocks import Box, Grid, Look, Merge, Paragraph, join, paragraphs
from cellsense.readers.builder import finish_sheet, text_sheet
from cellsense.readers.signs import join_sign_columns

_POINTS_A_LEVEL, _MAX_LEVEL = 9, 250  # of indentation, as in Excel


def lay_out(name: str, grid: Grid, titles: list[Paragraph], notes: list[Paragraph]) -> Sheet:
    """Make a sheet of a table. An empty row sets it apart from its titles, and from its notes."""
    grid, body = _between(titles, grid, notes), slice(len(titles), len(titles) + len(grid.boxes))
    boxes = {box: index for index, box in enumerate(dict.fromkeys(grid.boxes))}
    box_ids = np.fromiter(map(boxes.__getitem__, grid.boxes), np.intp, len(grid.boxes))
    looks = {Look(): 0}
    fields = [
        (looks.setdefault(box.look, len(looks)), bool(box.blocks), box.row_span, box.column_span)
        for box in boxes
    ]
    by_box = np.array(fields, np.int32).reshape(-1, 4).T
    style_ids, has_blocks, heights, widths = by_box.take(box_ids, axis=1)
    texts, superscripts = list(map(str.rstrip, grid.texts)), {}
    for cell in has_blocks.nonzero()[0].tolist():
        texts[cell], look, runs = join(paragraphs(grid.boxes[cell].blocks))
        style_ids[cell] = looks.setdefault(look, len(looks))
        if runs:
            superscripts[cell] = runs
    areas = _areas(grid, heights, widths)
    for axis in (1, 0):
        if any(parts := [box.merges[axis] for box in boxes]):
            _join_merged(areas, np.array(parts)[box_ids], texts, axis)
    join_sign_columns(areas, texts, body, superscripts)
    sheet = replace(
        text_sheet(name, areas[:, 0].copy(), areas[:, 1].copy(), string_array(texts)),
        numbers=np.array([box.number for box in boxes])[box_ids],
        style_ids=style_ids.copy(),
        styles=tuple(map(_style, looks)),
        merges=areas[(areas[:, 2] - areas[:, 0] > 1) | (areas[:, 3] - areas[:, 1] > 1)],
        superscripts=superscripts,
        row_lines=LineFormats(hidden=frozenset(grid.hidden_rows)),
        hidden=grid.hidden,
    )
    return finish_sheet(sheet)


def _between(titles: list[Paragraph], grid: Grid, notes: list[Paragraph]) -> Grid:
    """Give the grid with a row for each title above it, and for each note below."""
    above = [1] * len(titles) + [0] * bool(titles)
    return Grid(
        boxes=[*(Box([line]) for line in titles), *grid.boxes, *(Box([line]) for line in notes)],
        texts=[*[""] * len(titles), *grid.texts, *[""] * len(notes)],
        row_lengths=[*above, *grid.row_lengths, 0, *[1] * len(notes)],
        group_ends=[len(above) + row for row in grid.group_ends],
        hidden_rows={len(above) + row for row in grid.hidden_rows},
        hidden=grid.hidden,
    )


@lru_cache(maxsize=1024)
def _style(look: Look) -> Style:
    return Style(
        bold=look.bold,
        italic=look.italic,
        underline=look.underline,
        fill_color=look.fill_color,
        indent=min(max(int(look.indent / _POINTS_A_LEVEL + 0.5), 0), _MAX_LEVEL),
        alignment=look.alignment,
    )


def _areas(grid: Grid, heights: Ints, widths: Ints) -> Ints:
    """Find each cell's area, as browsers do: four numbers a cell, as in a `Range`."""
    lengths = np.array(grid.row_lengths, np.intp)
    rows = np.arange(len(lengths)).repeat(lengths)
    steps = widths
    if (heights > 1).any():
        group_ends = np.array([*grid.group_ends, len(lengths)])
        heights = np.minimum(heights, group_ends[np.searchsorted(group_ends, rows, "right")] - rows)
        steps = _steps(grid.row_lengths, rows, heights, widths)
    ends = steps.cumsum(dtype=np.int64)
    rights = ends - (ends - steps)[(lengths.cumsum() - lengths)[rows]]
    limits.COLUMNS.check(rights.max(initial=0))
    return np.array((rows, rights - widths, rows + heights, rights), np.int32).T


def _steps(row_lengths: list[int], rows: Ints, heights: Ints, widths: Ints) -> Ints:
    """Add to each cell's width the columns before it that spans from above cover."""
    tall = np.flatnonzero(heights > 1)
    last_tall = dict(zip(rows[tall].tolist(), tall.tolist(), strict=True))
    steps, stop = widths.astype(np.int64), 0
    spans: dict[int, tuple[int, int]] = {}  # by first column: the row and column where one ends
    for top, length in enumerate(row_lengths):
        start, stop = stop, stop + length
        if not length or not (spans or top in last_tall):
            continue
        spans = {left: end for left, end in spans.items() if end[0] > top}
        last_span, last_cell, right = max(spans, default=-1), last_tall.get(top, -1), 0
        for cell in range(start, stop):
            if right > last_span and cell > last_cell:
                break
            left = right
            while left in spans:
                left = spans[left][1]
            steps[cell] = step = left - right + widths.item(cell)
            right += step
            if (height := heights.item(cell)) > 1:
                spans[left] = top + height, right
    return steps


def _join_merged(areas: Ints, parts: Ints, texts: list[str], axis: int) -> None:
    """Stretch the first cell of each merge along an axis, over the later ones that are blank."""
    cells = np.flatnonzero(parts != Merge.NONE)
    cells = cells[np.lexsort((areas[cells, axis], areas[cells, 1 - axis]))]
    (starts, stops), sides = areas[cells, axis::2].T, areas[cells, 1 - axis :: 2]
    is_later: Bools = parts[cells] == Merge.LATER
    is_later &= np.array([not texts[cell] for cell in cells.tolist()])
    is_later &= (starts == np.roll(stops, 1)) & (sides == np.roll(sides, 1, axis=0)).all(axis=1)
    is_later[0] = False
    firsts = np.flatnonzero(~is_later)
    areas[cells[firsts], axis + 2] = np.maximum.reduceat(stops, firsts)
    areas[cells[is_later], 2:] = areas[cells[is_later], :2]
