"""The column paths of a regular table."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cellsense.arrays import Ints
from cellsense.cells import COLUMN_HEADER, DATA
from cellsense.structure.cues import Cue, cues_of
from cellsense.structure.draft import Draft
from cellsense.structure.spans import fill_headers, without_repeats
from cellsense.values import Values


@dataclass(frozen=True, eq=False)
class Panel:
    """The rows under one header. A header that is only repeated starts no new panel."""

    start: int
    stop: int
    cells: Ints  # [columns, levels]; a stub column has its corner cells


def find_panels(values: Values, draft: Draft) -> list[Panel]:
    """Split a table at each header, and fill in the spans of its labels."""
    height, width = draft.grid.shape
    starts, headers, names = [0], [np.empty((width, 0), np.int32)], None
    has_body = False
    for start, stop in _header_runs(draft):
        cells = draft.grid[start:stop].T
        cells = cells[:, (cells >= 0).any(0)]
        labels = values.labels(cells.ravel())
        if labels == names:
            continue
        cells, names = _filled(values, draft, cells), labels
        has_body = has_body or bool((draft.row_roles[:start] == DATA).any())
        if has_body:
            starts.append(start)
            headers.append(_under(values, headers[0], cells, ~draft.is_stub))
        else:
            headers[0] = np.c_[headers[0], cells]
    return list(map(Panel, starts, [*starts[1:], height], headers))


def _header_runs(draft: Draft) -> Iterator[tuple[int, int]]:
    rows = np.flatnonzero((draft.grid >= 0).any(1))
    edges = np.flatnonzero(np.diff(draft.row_roles[rows] == COLUMN_HEADER, prepend=0, append=0))
    return zip(rows[edges[::2]].tolist(), (rows[edges[1::2] - 1] + 1).tolist(), strict=True)


def _filled(values: Values, draft: Draft, cells: Ints) -> Ints:
    filled = without_repeats(cells)
    for _, columns in draft.segments:
        filled[columns] = fill_headers(values, cells[columns])
    return filled


def _under(values: Values, first: Ints, later: Ints, is_data: Ints) -> Ints:
    """Keep the levels of the table's first header that a later, shorter one does not replace."""

    def is_units(cells: Ints) -> bool:
        return all(cues_of(text) & Cue.UNIT for text in values.labels(cells[cells >= 0]))

    if first.shape[1] and is_units(later[is_data]):
        return np.c_[first[:, :-1] if is_units(first[is_data, -1]) else first, later]
    return np.c_[first[:, : max(first.shape[1] - later.shape[1], 0)], later]
