"""Cuts a sheet into tables, where the network sees edges and gaps."""

from collections.abc import Iterator

import numpy as np

from cellsense.core.arrays import Floats, Ints, indices
from cellsense.core.cells import ROLES
from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.structure.network.model import Scores
from cellsense.structure.network.window import Window
from cellsense.structure.ranges.bounds import settle_bounds

# A box is a `Range` over the lines that the window's samples list.
_FILLED, _SURE, _FILLED_INSIDE, _INSIDE, _EDGES = range(5)
_WIDEST_GAP = 30  # blank lines; the network sees only the first two of a run


def find_tables(sheet: Sheet, window: Window, scores: Scores) -> list[tuple[Range, float]]:
    """List the tables in reading order, each with the confidence in its bounds. None overlap."""
    rows, columns = window.rows.lines, window.columns.lines
    found = {}
    for box, confidence in _Cutter(window, scores).split(Range(0, 0, len(rows), len(columns)), 1.0):
        last = rows[box.bottom - 1] + 1, columns[box.right - 1] + 1
        found[Range(*map(int, (rows[box.top], columns[box.left], *last)))] = confidence
    settled = ((settle_bounds(sheet, area), sure) for area, sure in found.items())
    return sorted((area, confidence) for area, confidence in settled if area)


class _Cutter:
    def __init__(self, window: Window, scores: Scores) -> None:
        self._lines = window.rows.lines, window.columns.lines
        self._stand_ins = window.rows.stand_ins, window.columns.stand_ins
        filled, inside = window.grid >= 0, scores.zones[..., : len(ROLES)].sum(-1)
        self._evidence = np.dstack(
            [
                filled,
                filled & (inside > 0.5),
                filled * inside,
                inside,
                scores.edges * inside[..., None],
            ]
        )

    def split(self, box: Range, confidence: float) -> Iterator[tuple[Range, float]]:
        """Cut a box between rows, or else between columns, until it holds one table."""
        profiles = [self._profile(box, axis) for axis in (0, 1)]
        used = [indices(profile[:, _SURE] > 0) for profile in profiles]
        if not len(used[0]):
            return
        breaks = [_breaks(profiles[axis], used[axis], axis) for axis in (0, 1)]
        for axis in (0, 1):
            lines = self._lines[axis][box[axis] :][: used[axis][-1] + 1]
            if len(breaks[axis]):
                gaps = np.maximum.reduceat(lines[1:] - lines[:-1], used[axis][:-1])
                breaks[axis][gaps > _WIDEST_GAP] = 1
        axis = int(breaks[1].max(initial=0) > breaks[0].max(initial=0))
        confidence = min(
            confidence, float(np.maximum(breaks[axis], 1 - breaks[axis]).min(initial=1))
        )
        cuts = indices(breaks[axis] > 0.5) + 1
        if not len(cuts):
            yield from self._trim(box, profiles[0], confidence)
            return
        for run in np.split(used[axis], cuts):
            yield from self.split(_narrowed(box, axis, run[0], run[-1] + 1), confidence)

    def _trim(
        self, box: Range, profile: Floats, confidence: float
    ) -> Iterator[tuple[Range, float]]:
        """Drop the border rows whose cells are mostly outside the table."""
        shares = profile[:, _FILLED_INSIDE] / np.maximum(profile[:, _FILLED], 1)
        rows = indices(shares > 0.5)
        if not len(rows):
            return
        start, stop = rows[0], rows[-1] + 1
        doubts = [*shares[:start], *shares[stop:], 1 - shares[start], 1 - shares[stop - 1]]
        box = _narrowed(box, 0, start, stop)
        columns = indices(self._profile(box, 1)[:, _SURE])
        yield (
            _narrowed(box, 1, columns[0], columns[-1] + 1),
            min(confidence, 1 - float(max(doubts))),
        )

    def _profile(self, box: Range, axis: int) -> Floats:
        """Sum the evidence over each row (axis 0) or column of a box."""
        along, across = (self._stand_ins[a][box[a] : box[a + 2]] for a in (axis, 1 - axis))
        weights = np.bincount(across, minlength=self._evidence.shape[1 - axis]).astype(np.float32)
        sums: Floats = weights @ (
            self._evidence if axis == 0 else self._evidence.transpose(1, 0, 2)
        )
        return sums[along]


def _narrowed(box: Range, axis: int, start: int, stop: int) -> Range:
    bounds = list(box)
    bounds[axis], bounds[axis + 2] = box[axis] + int(start), box[axis] + int(stop)
    return Range(*bounds)


def _breaks(profile: Floats, used: Ints, axis: int) -> Floats:
    """Give the chance that a table ends between each line in use and the next."""
    inside = profile[:, _INSIDE]
    before, after = used[:-1], used[1:]
    if not len(before):
        return np.zeros(0)
    ends = profile[before, _EDGES + 2 + axis] / inside[before]
    starts = profile[after, _EDGES + axis] / inside[after]
    least = np.minimum.reduceat(inside[: used[-1]], before)
    gaps = 1 - np.minimum(least / np.minimum(inside[before], inside[after]), 1)
    chances: Floats = np.where(after > before + 1, (ends + starts + gaps) / 3, (ends + starts) / 2)
    return chances
