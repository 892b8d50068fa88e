"""The column paths of a regular table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Ints, beside, indices
from cellsense.core.cells import COLUMN_HEADER, DATA
from cellsense.structure.draft import Draft
from cellsense.structure.headers.spans import fill_headers, without_repeats
from cellsense.text.cues import Cue, cues_of
from cellsense.values import Values

_RULE = re.compile(r"[-_=─—]{3,}")
_COLUMN_NUMBER = re.compile(r"[-(\[（]?(\d{1,2})[)\]）]?(?:=.*)?")


@dataclass(frozen=True, eq=False)
class Panel:
    """The rows under one header. A header that is only repeated starts no new panel."""

    start: int
    stop: int
    cells: Ints  # [columns, levels]; a stub column has its corner cells


def find_panels(values: Values, draft: Draft) -> list[Panel]:
    """Split a table at each header, and fill in the spans of its labels."""
    height, width = draft.grid.shape
    headers: list[Ints] = [np.empty((width, 0), np.int32)]
    starts, names, has_body = [0], None, False
    for start, stop in _header_runs(draft):
        cells = draft.grid[start:stop].T
        cells = _without_rulers(values, cells[:, (cells >= 0).any(0)], ~draft.is_stub)
        labels = values.labels(cells.ravel())
        if labels == names:
            continue
        cells, names = _filled(values, draft, cells), labels
        has_body = has_body or bool((draft.row_roles[:start] == DATA).any())
        if has_body:
            starts.append(start)
            headers.append(_under(values, headers[0], cells, ~draft.is_stub))
        else:
            headers[0] = beside(headers[0], cells)
    return list(map(Panel, starts, [*starts[1:], height], headers))


def _header_runs(draft: Draft) -> Iterator[tuple[int, int]]:
    rows = indices((draft.grid >= 0).any(1))
    is_header = np.zeros(len(rows) + 2, bool)
    is_header[1:-1] = draft.row_roles[rows] == COLUMN_HEADER
    edges = indices(is_header[1:] != is_header[:-1])
    return zip(rows[edges[::2]].tolist(), (rows[edges[1::2] - 1] + 1).tolist(), strict=True)


def _without_rulers(values: Values, cells: Ints, is_data: Bools) -> Ints:
    """Drop a last row that only underlines the columns, or numbers those already named."""
    if cells.shape[1] < 2:
        return cells
    marks = [text for text in values.labels(cells[:, -1]) if text]
    if all(map(_RULE.fullmatch, marks)):
        return _without_rulers(values, cells[:, :-1], is_data)
    numbers = [int(match[1]) for text in marks if (match := _COLUMN_NUMBER.fullmatch(text))]
    steps = np.diff(numbers)
    if len(numbers) < max(2, 0.7 * len(marks)) or numbers[0] > 3 or (steps == 1).mean() < 0.8:
        return cells
    above = cells[is_data & (cells[:, -1] >= 0), :-1]
    is_named = (above >= 0).any(1).all() and len({*map(tuple, above.tolist())}) == len(above)
    return cells[:, :-1] if is_named or marks[-1].endswith(")") else cells


def _filled(values: Values, draft: Draft, cells: Ints) -> Ints:
    filled = without_repeats(cells)
    for _, columns in draft.segments:
        filled[columns] = fill_headers(values, cells[columns])
    return filled


def _under(values: Values, first: Ints, later: Ints, is_data: Bools) -> Ints:
    """Keep the levels of the table's first header that a later, shorter one does not replace."""

    def is_units(cells: Ints) -> bool:
        return all(cues_of(text) & Cue.UNIT for text in values.labels(cells[cells >= 0]))

    if first.shape[1] and is_units(later[is_data]):
        return np.hstack([first[:, :-1] if is_units(first[is_data, -1]) else first, later])
    return np.hstack([first[:, : max(first.shape[1] - later.shape[1], 0)], later])
