"""Fills in the labels that are written once for several rows or columns, and not merged."""

import numpy as np

from cellsense.core.arrays import Bools, Ints, indices
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue, cues_of
from cellsense.values import Values

_MOST_FILLED = 0.7  # a stub column fuller than this names each row, so its blanks are just blank
_LEAST_CODED = 0.6
_SAMPLE = 500


def without_repeats(cells: Ints) -> Ints:
    """Keep a cell merged over several levels [lines, levels] at its first level only."""
    cells = cells.copy()
    cells[:, 1:][cells[:, 1:] == cells[:, :-1]] = -1
    return cells


def is_per_row(values: Values, labels: Ints) -> bool:
    """Say whether a stub column tells single rows apart, as codes and names do, and not groups."""
    keys = label_keys(values, labels[:_SAMPLE])
    return len(set(keys.tolist()) - {-1}) > _MOST_FILLED * len(keys)


def is_code(values: Values, labels: Ints) -> bool:
    """Say whether a stub column numbers the rows, perhaps passing over totals."""
    labels = labels[:_SAMPLE]
    texts = set(values.labels(labels[labels >= 0]))
    is_full = len(texts) > _LEAST_CODED * len(labels)
    return is_full and all(any(map(str.isdigit, text)) and " " not in text for text in texts)


def _sources(labels: Ints, outer: Ints, restarts: Bools | bool) -> Ints:
    """Give the line of the last label at or before each line, within its outer labels."""
    stops = restarts | (labels >= 0)
    stops[1:] |= (outer[1:] != outer[:-1]).any(1)
    sources: Ints = np.maximum.accumulate(np.arange(len(labels)) * stops)
    return sources


def _is_merged(labels: Ints) -> bool:
    return bool(((labels[1:] == labels[:-1]) & (labels[1:] >= 0)).any())


def fill_stubs(values: Values, cells: Ints, restarts: Bools) -> Ints:
    """Carry group labels [rows, stub columns] down to the rows that leave them blank."""
    cells, groups = without_repeats(cells), list[int]()
    for level, labels in enumerate(cells.T):
        is_last = level == cells.shape[1] - 1
        if not is_last and is_code(values, labels):
            continue
        if (labels >= 0).sum() < _MOST_FILLED * len(labels) and not _is_merged(labels):
            may_inherit = (cells[:, level + 1 :] >= 0).any(1) | (is_last and not groups)
            labels[may_inherit] = labels[_sources(labels, cells[:, groups], restarts)][may_inherit]
        if not is_last and not is_per_row(values, labels):
            groups.append(level)
    return cells


def fill_headers(values: Values, cells: Ints) -> Ints:
    """Carry the labels of a header [data columns, rows] across the columns that they span."""
    cells = without_repeats(cells)
    uses_merges = _is_merged(cells)
    for level, labels in enumerate(cells.T):
        inner, written = cells[:, level + 1 :], indices(labels >= 0)
        if len(written) in (0, len(cells)) or _is_merged(labels):
            continue
        if not level and len(written) == 1 and cues_of(values.label(labels[written[0]])) & Cue.UNIT:
            labels[:] = labels[written[0]]
        elif (inner >= 0).any():
            labels[:] = labels[_spanned(values, labels, cells[:, :level], inner, uses_merges)]
        elif level and all(cues_of(text) & Cue.UNIT for text in values.labels(labels[written])):
            labels[:] = labels[_sources(labels, cells[:, :0], False)]
    return cells


def _spanned(values: Values, labels: Ints, outer: Ints, inner: Ints, uses_merges: bool) -> Ints:
    """Give the column whose label each column falls under."""
    own = np.arange(len(labels))
    names = values.labels(inner[own, (inner >= 0).argmax(1)])
    is_named = np.array(list(map(bool, names)))
    sources = _sources(labels, outer, False)
    sources = np.where(is_named & is_named[sources], sources, own)
    if _follow_periods(labels, names, sources):
        return sources
    # With nothing recurring under it, a label may be just the first line of its column's name.
    if (uses_merges and not is_named.all()) or (labels >= 0).sum() > 0.6 * is_named.sum() + 0.5:
        return own
    for column in indices(sources != own).tolist():
        first, name = names[sources[column]], names[column]
        is_wrapped = (first[:1].islower() or first[:1] == "(") and name[:1].isupper()
        if is_wrapped or (
            cues_of(name) & Cue.SUMMARY and names.count(name) == 1 and column > sources[column] + 1
        ):
            sources[column] = column
    return sources


def _follow_periods(labels: Ints, names: list[str], sources: Ints) -> bool:
    """Where the inner labels recur in equal groups with one label each, make those the spans.

    This finds a label typed over the middle of its columns, and keeps a last "Total" column out of
    the group before it.
    """
    named = [column for column, name in enumerate(names) if name]
    sequence = [names[column] for column in named]
    start = next((i for i, name in enumerate(sequence[:20]) if name in sequence[i + 1 :]), None)
    if start is None:
        return False
    period = sequence.index(sequence[start], start + 1) - start
    groups, stop = [], start
    while sequence[stop : stop + period] == sequence[start : start + period]:
        groups.append(np.arange(named[stop], named[stop + period - 1] + 1))
        stop += period
    written = [group[labels[group] >= 0] for group in groups]
    if len(groups) < 2 or any(len(columns) != 1 for columns in written):
        return False
    for group, (column,) in zip(groups, written, strict=True):
        sources[group] = column
    rest = np.arange(groups[-1][-1] + 1, len(labels))
    sources[rest] = np.where(sources[rest] < rest[:1], rest, sources[rest])
    return True
