"""Reads the relations of a table off the cells that were drawn for it."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from cellsense.core.cells import COLUMN_HEADER, DATA, ROW_HEADER, Role
from cellsense.core.ranges import Range
from cellsense.structure.hints import Hint, RunOn
from cellsense.training.generator.canvas import Canvas, Frame, Piece

Placed = list[tuple[tuple[int, int], Piece]]


def _cell(row: int, column: int) -> Range:
    return Range(row, column, row + 1, column + 1)


def _runs(lines: Iterable[int]) -> Iterator[tuple[int, int]]:
    """Give the bounds of each run of consecutive numbers."""
    for _, run in groupby(enumerate(sorted(lines)), lambda pair: pair[1] - pair[0]):
        numbers = [number for _, number in run]
        yield numbers[0], numbers[-1] + 1


def _whole_lines(
    area: Range, pieces: Placed, zones: NDArray[np.int8]
) -> Iterator[tuple[Range, Role]]:
    """State the headers of a regular table, which fill whole columns and rows."""
    top, left, bottom, right = area
    own = zones[top:bottom, left:right]
    is_header = (own == COLUMN_HEADER).any(axis=1)
    body = own[sorted({row - top for (row, _), _ in pieces if not is_header[row - top]})]
    # A closing line may have its label in a column of values, which stays one.
    keys, data = (body == ROW_HEADER).sum(axis=0), (body == DATA).sum(axis=0)
    is_key = (keys > 0) & (keys >= data)
    is_key[[column - left for (_, column), piece in pieces if piece.label.zone == DATA]] = False
    for start, stop in _runs(np.flatnonzero(is_key).tolist()):
        yield Range(top, left + start, bottom, left + stop), Role.ROW_HEADER
    for start, stop in _runs(np.flatnonzero(is_header).tolist()):
        yield Range(top + start, left, top + stop, right), Role.COLUMN_HEADER


def _single_cells(pieces: Placed) -> Iterator[tuple[Range, Role]]:
    for zone, role in (ROW_HEADER, Role.ROW_HEADER), (COLUMN_HEADER, Role.COLUMN_HEADER):
        yield from ((_cell(*at), role) for at, piece in pieces if piece.label.zone == zone)


def _parents(area: Range, pieces: Placed) -> Iterator[tuple[Range, int]]:
    """Give each head with the rows from its first descendant to its last, outer heads first."""
    heads: dict[Hashable, int] = {}
    parents: dict[int, int] = {}
    for (row, _), piece in pieces:
        if piece.under in heads and heads[piece.under] < row:
            parents[row] = heads[piece.under]
        if piece.heads is not None:
            heads[piece.heads] = row
    extents: dict[int, list[int]] = {}
    for row, head in parents.items():
        above: int | None = head
        while above is not None:
            extents.setdefault(above, []).append(row)
            above = parents.get(above)
    for head, rows in sorted(extents.items()):
        yield area._replace(top=rows[0], bottom=rows[-1] + 1), head


def _spans(area: Range, pieces: Placed, *, merges: bool) -> Iterator[Range]:
    """Give what each label reaches over, unless it is merged over it."""
    for (row, column), piece in pieces:
        if piece.label.zone == COLUMN_HEADER and not (merges and piece.width >= piece.reach):
            left = column - piece.lead
            span = Range(row, max(left, area.left), row + 1, min(left + piece.reach, area.right))
        elif piece.label.zone == ROW_HEADER and not (merges and piece.height >= piece.reach):
            top = row - piece.lead
            span = Range(
                max(top, area.top), column, min(top + piece.reach, area.bottom), column + 1
            )
        else:
            continue
        if span.height * span.width > 1:
            yield span


def _lines(area: Range, rows: set[int], columns: set[int]) -> tuple[tuple[Range, bool], ...]:
    across = [area._replace(top=row, bottom=row + 1) for row in sorted(rows)]
    down = [area._replace(left=at, right=at + 1) for at in sorted(columns) if area.height > 1]
    return tuple((line, True) for line in across + down)


def state_table(
    page: Canvas, frame: Frame, area: Range, zones: NDArray[np.int8], *, merges: bool
) -> Hint:
    """Say everything about the table of a frame, whose cells fill `area`."""
    placed = sorted(page.pieces.items())
    pieces = [item for item in placed if area.holds(*item[0])]
    values = [item for item in pieces if item[1].label.zone == DATA]
    run_ons = {row: piece.run_on for (row, _), piece in pieces if piece.run_on != RunOn.NONE}
    return Hint(
        area,
        roles=tuple(
            _single_cells(pieces) if frame.is_irregular else _whole_lines(area, pieces, zones)
        ),
        totals=_lines(
            area,
            {row for (row, _), piece in values if piece.label.total_row == 1},
            {column for (_, column), piece in values if piece.label.total_column == 1},
        ),
        summaries=_lines(
            area,
            {row for (row, _), piece in values if piece.summary_row},
            {column for (_, column), piece in values if piece.summary_column},
        ),
        parents=tuple(_parents(area, pieces)),
        spans=tuple((span, True) for span in _spans(area, pieces, merges=merges)),
        labels=tuple((_cell(*at), piece.kind) for at, piece in pieces if piece.kind),
        run_ons=tuple(
            (area._replace(top=row, bottom=row + 1), way) for row, way in run_ons.items()
        ),
        captions=tuple(
            (_cell(*at), piece.caption)
            for at, piece in placed
            if piece.caption and piece.owner is frame.identity
        ),
        is_complete=True,
    )
