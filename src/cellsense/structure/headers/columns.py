"""The column paths of a regular table."""

from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Ints, indices, is_new
from cellsense.core.cells import COLUMN_HEADER
from cellsense.structure.draft import Draft
from cellsense.structure.headers.spans import spread_labels
from cellsense.structure.relations.decisions import IGNORED, Decisions
from cellsense.structure.relations.lines import LabelledLines
from cellsense.values import Values


@dataclass(frozen=True, eq=False)
class Panel:
    """The rows under one header. A header that is only repeated starts no new panel."""

    start: int
    stop: int
    header: Ints  # its filled rows


def find_panels(values: Values, draft: Draft) -> list[Panel]:
    """Split a table at each header that differs from the one before."""
    rows = indices((draft.grid >= 0).any(1))
    is_header = draft.row_roles[rows] == COLUMN_HEADER
    runs = np.split(rows, indices(is_new(is_header))[1:])
    starts, headers, names = [0], [rows[:0]], list[str]()
    for run in runs[0 if is_header[:1].any() else 1 :: 2]:
        labels = values.labels(draft.grid[run][:, ~draft.is_stub].ravel())
        if run[0] == rows[0]:
            headers[0] = run
        elif any(labels) and not (names and labels[-len(names) :] == names):
            starts.append(int(run[0]))
            headers.append(run)
        else:  # the same header again, perhaps under a page's title
            continue
        names = labels
    return list(map(Panel, starts, [*starts[1:], len(draft.grid)], headers))


def header_cells(lines: LabelledLines, decisions: Decisions) -> tuple[Ints, Bools]:
    """Give the path of each column, and mark the columns that are more than a place for a label."""
    cells = spread_labels(lines, decisions.spans)
    ignored = lines.labels[(decisions.kinds == IGNORED) & lines.is_written]
    if len(ignored) and (is_ignored := np.isin(cells, ignored)).any():
        is_named = ((cells >= 0) & ~is_ignored).any(1, keepdims=True)
        fewer = np.where(is_ignored & is_named, -1, cells)
        # A row of numbers that alone tells the columns apart names them.
        names = {*map(tuple, lines.values.label_rows(fewer[lines.has_values]))}
        cells = fewer if 2 * len(names) > np.count_nonzero(lines.has_values) else cells
    is_own = (cells >= 0) & is_new(cells.T).T & is_new(cells[::-1].T).T[::-1]
    return cells[:, : len(lines.levels)], lines.has_values | is_own.any(1)


def under(first: Ints, later: Ints, are_units: tuple[bool, bool]) -> Ints:
    """Keep the levels of the table's first header that a later, shorter one does not replace.

    `are_units` says it of the first header's last level, and of the whole later header.
    """
    replaced = int(are_units[0]) if are_units[1] else later.shape[1]
    return np.hstack([first[:, : max(first.shape[1] - replaced, 0)], later])
