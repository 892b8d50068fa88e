"""Fills in the labels that are written once for several rows or columns, and not merged."""

import numpy as np

from cellsense.arrays import Bools, Ints
from cellsense.structure.cues import Cue, cues_of
from cellsense.values import Values

_MOST_FILLED = 0.7  # a stub column fuller than this names each row, so its blanks are just blank


def without_repeats(cells: Ints) -> Ints:
    """Keep a cell merged over several levels [lines, levels] at its first level only."""
    cells = cells.copy()
    cells[:, 1:][cells[:, 1:] == cells[:, :-1]] = -1
    return cells


def _inherit(cells: Ints, level: int, restarts: Bools, may_inherit: Bools) -> Ints:
    """Give blanks at a level the last label before them; return the line that each label is on."""
    labels, index = cells[:, level], np.arange(len(cells))
    stops = restarts | (labels >= 0)
    stops[1:] |= (cells[1:, :level] != cells[:-1, :level]).any(1)
    sources = np.maximum.accumulate(index * stops)
    return np.where(may_inherit, sources, index)


def _is_merged(labels: Ints) -> bool:
    return bool(((labels[1:] == labels[:-1]) & (labels[1:] >= 0)).any())


def fill_stubs(cells: Ints, restarts: Bools) -> Ints:
    """Carry group labels [rows, stub columns] down to the rows that leave them blank."""
    cells = without_repeats(cells)
    for level in range(cells.shape[1]):
        labels = cells[:, level]
        is_last = level == cells.shape[1] - 1
        has_inner = (cells[:, level + 1 :] >= 0).any(1)
        share = (labels >= 0).mean() if len(labels) else 1
        if not _is_merged(labels) and share < _MOST_FILLED and not (is_last and level):
            cells[:, level] = labels[_inherit(cells, level, restarts, has_inner | is_last)]
    return cells


def fill_headers(values: Values, cells: Ints) -> Ints:
    """Carry the labels of a header [data columns, rows] across the columns that they span."""
    cells = without_repeats(cells)
    restarts = np.zeros(len(cells), bool)
    for level in range(cells.shape[1]):
        labels, inner = cells[:, level], cells[:, level + 1 :]
        has_inner, written = (inner >= 0).any(1), np.flatnonzero(labels >= 0)
        if len(written) in (0, len(cells)) or _is_merged(labels):
            continue
        if not has_inner.any():
            if level and all(cues_of(text) & Cue.UNIT for text in values.labels(labels[written])):
                cells[:, level] = labels[
                    np.maximum.accumulate(np.arange(len(cells)) * (labels >= 0))
                ]
            continue
        sources = _inherit(cells, level, restarts, has_inner)
        sources = np.where(has_inner[sources], sources, np.arange(len(cells)))
        if inner.shape[1]:
            _follow_periods(values, labels, inner, sources)
        cells[:, level] = labels[sources]
    return cells


def _follow_periods(values: Values, labels: Ints, inner: Ints, sources: Ints) -> None:
    """Where the inner labels recur in equal groups, give each group its one label.

    This finds a label typed over the middle of its columns, and keeps a last "Total" column out of
    the group before it.
    """
    names = values.labels(inner[np.arange(len(inner)), (inner >= 0).argmax(1)])
    named = [column for column, name in enumerate(names) if name]
    sequence = [names[column] for column in named]
    start = next((i for i, name in enumerate(sequence) if name in sequence[i + 1 :]), None)
    if start is None:
        return
    period = sequence.index(sequence[start], start + 1) - start
    groups, stop = [], start
    while sequence[stop : stop + period] == sequence[start : start + period]:
        groups.append(np.arange(named[stop], named[stop + period - 1] + 1))
        stop += period
    written = [group[labels[group] >= 0] for group in groups]
    if len(groups) > 1 and all(len(columns) == 1 for columns in written):
        for group, (column,) in zip(groups, written, strict=True):
            sources[group] = column
        rest = np.arange(groups[-1][-1] + 1, len(labels))
        sources[rest] = np.where(sources[rest] < rest[:1], rest, sources[rest])
