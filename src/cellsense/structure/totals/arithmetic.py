"""Finds the lines of a matrix that are the sum of a run of their neighbours.

Lines are the rows of the matrix, and each column is a *witness*. An agreement counts for as many
bits as it would take to hit on it by chance, so that 3 = 1 + 2 proves little and one match of
seven digits a lot. A witness that holds rates or averages cannot agree, and is not held against
a sum as long as enough others do.
"""

from collections.abc import Iterator
from itertools import starmap
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices, or_zero

_PIVOTS = 3
_RUNS_TRIED = np.arange(1, 41)
_CUED_AT_ONCE = 256  # so that their arrays stay in the CPU's cache
_LEAST_ROUNDING, _MOST_ROUNDING = 1.5e-4, 0.03  # as shares of the total
_BITS_FOR_A_WHOLE_RUN = 9.0


def resolutions(matrix: Floats) -> Floats:
    """Give the step that each column seems rounded to: 0.1, 1, 5, 1000 and so on."""
    sample = np.fmax(np.abs(matrix[:: len(matrix) // 200 + 1]), 0)
    millionths = np.rint(np.fmod(sample, 1e9) * 1e6).astype(np.int64)
    steps: Floats = np.maximum(np.gcd.reduce(millionths, 0), 1) / 1e6
    return steps


def agree(totals: Floats, sums: Floats, parts: Ints, steps: Floats) -> Bools:
    """Say where totals equal the sums of `parts` rounded numbers, within their rounding."""
    slack = np.minimum(steps * (0.5 + 0.6 * np.sqrt(parts)), _MOST_ROUNDING * np.abs(totals))
    within: Bools = (
        np.abs(totals - sums) <= np.maximum(slack, _LEAST_ROUNDING * np.abs(totals)) + 1e-9
    )
    return within


def evidence(totals: Floats, sums: Floats, counts: Ints, steps: Floats) -> Floats:
    """Weigh candidate sums [candidates, witnesses] in bits; `counts` are their non-zero parts."""
    comparable = (np.abs(totals) > 0) & (counts > 0)
    hits = agree(totals, sums, counts, steps) & comparable
    is_exact = np.abs(totals - sums) < 0.01 * steps + 1e-12 * np.abs(totals)
    width = np.where(
        is_exact,
        steps,
        np.maximum((2 + np.sqrt(counts)) * steps, 2 * _LEAST_ROUNDING * np.abs(totals)),
    )
    bits = np.log2(np.fmax(np.abs(totals) / width, 1)) * np.where(counts > 1, 1, 0.25)
    misses = comparable & ~hits
    against = misses & (np.abs(totals) > 0.75 * np.abs(sums))
    chance = np.log2(1 + misses.sum(1, keepdims=True))
    weight = (np.minimum(bits, 20) - chance).sum(1, where=hits) - 2 * against.sum(1)
    is_enough = (3 * hits.sum(1) >= misses.sum(1)) & (hits.sum(1) >= against.sum(1)) & hits.any(1)
    return np.where(is_enough, weight, -np.inf)


class Run(NamedTuple):
    """A line, and the neighbours from `start` to `stop` that add up to it."""

    line: int
    start: int
    stop: int


def find_runs(
    matrix: Floats, steps: Floats, needed: Floats, is_cued: Bools
) -> tuple[list[Run], Floats]:
    """Find sums of neighbouring lines that do not overlap, each with the bits that it `needed`.

    Cued lines, which look like totals, are also tried against runs with negative numbers, and
    may have a single part. Also give the best bits of each line, for a run before and after it.
    """
    count = len(matrix)
    known = or_zero(matrix)
    running = np.zeros((count + 1, matrix.shape[1]))
    known.cumsum(0, out=running[1:])
    lines, starts, stops = found = _candidates(known, running, steps, is_cued)
    best = np.zeros((2, count))
    if not len(lines):
        return [], best
    nonzero = np.zeros(running.shape, np.int32)
    np.cumsum(known != 0, 0, out=nonzero[1:])
    counts = nonzero[stops] - nonzero[starts]
    bits = evidence(matrix[lines], running[stops] - running[starts], counts, steps)
    np.maximum.at(best, (1 * (starts > lines), lines), bits)
    lengths = stops - starts
    is_whole = (lengths == count - 1) & (lengths > 2) & np.isfinite(needed[lines])
    enough = bits >= np.where(
        is_whole, np.minimum(needed[lines], _BITS_FOR_A_WHOLE_RUN), needed[lines]
    )
    enough &= (counts.max(1) > 1) | (is_cued[lines] & ~is_cued[starts] & (lengths == 1))
    if not enough.any():
        return [], best
    # Between two groups that both add up to it, a total goes the way of the table's others.
    is_unusual = (starts > lines) != is_cued[0]
    is_ragged = ~known[np.where(starts > lines, stops - 1, starts)].any(1)
    order = np.lexsort((-lengths * is_ragged, -bits, is_unusual, ~is_cued[lines]))
    taken, runs = bytearray(count), []
    for line, start, stop in zip(*found.take(order[enough[order]], 1).tolist(), strict=True):
        first, end = (line, stop) if line < start else (start, line + 1)
        if taken.find(1, first, end) < 0:
            taken[first:end] = b"\1" * (end - first)
            runs.append(Run(line, start, stop))
    return runs, best


def _candidates(known: Floats, running: Floats, steps: Floats, is_cued: Bools) -> Ints:
    """List the lines, starts and stops of the runs that agree in one of a few big witnesses."""
    count, cued = len(known), indices(is_cued)
    by_size = (-np.log1p(np.abs(known[:: count // 200 + 1])).sum(0)).argsort(kind="stable")
    pivots = list({*by_size[: _PIVOTS - 1].tolist(), int(by_size[len(by_size) // 2])})
    totals, sums, steps = known.T[pivots], running.T.take(pivots, 0), steps[pivots]
    offsets = np.arange(0, sums.size, count + 1)[:, None]

    def agreeing(lines: Ints, ends: Ints) -> Ints:
        """Try runs from beside `lines` to `ends`, which are by pivot or the same for all."""
        is_after = ends > lines
        nears = lines + is_after
        runs = sums.take(ends + offsets) - sums.take(nears + offsets)
        runs *= 2 * is_after - 1
        stated = totals.take(lines, 1)
        is_near = np.abs(runs - stated) < 2 * _MOST_ROUNDING * np.abs(stated) + 1e-8
        which, tries = np.nonzero(is_near & (ends != nears))
        stated, runs, lines = stated[which, tries], runs[which, tries], lines[tries]
        ends = ends[which % len(ends), tries]
        starts, stops = np.where(ends > lines, lines + 1, ends), np.maximum(ends, lines)
        is_kept = (stops - starts > 1 - is_cued[lines]) & (stated != 0)
        is_kept &= agree(stated, runs, stops - starts, steps[which])
        return np.array([which, lines, starts, stops]).compress(is_kept, 1)

    # Among positive numbers, a running sum shows where the one run that could fit has to end.
    sizes = np.abs(totals)
    after = sizes.cumsum(1)
    aims = np.concatenate([after - 2 * sizes, after + sizes], 1)
    ends = np.array(list(map(np.ndarray.searchsorted, after - sizes / 2, aims)))
    found = [agreeing(np.arange(2 * count) % count, ends)]
    if len(cued):
        found += starmap(agreeing, _cued_tries(cued, count))
    joined: Ints = np.concatenate(found, 1)
    which, lines, starts, stops = joined
    if len(which) < 2:
        return joined[1:]
    order = which.argsort(kind="stable")
    keys = lines * (count + 1) + np.where(starts > lines, stops, starts)
    firsts = order[np.sort(np.unique(keys[order], return_index=True)[1])]
    kept: Ints = joined[1:].take(firsts, 1)
    return kept


def _cued_tries(cued: Ints, count: int) -> Iterator[tuple[Ints, Ints]]:
    """Pair cued lines with the far ends of short runs, and of all up to a cued line or the edge."""
    reach, bounds = _RUNS_TRIED[: count - 1], np.concatenate([[-1], cued, [count]])
    far = np.array([bounds[:-2] + 1, bounds[2:], 0 * cued, 0 * cued + count]).T
    for start in range(0, len(cued), _CUED_AT_ONCE):
        lines = cued[start : start + _CUED_AT_ONCE, None]
        before, behind = np.maximum(lines - reach, 0), np.minimum(lines + 1 + reach, count)
        tried = np.concatenate([before, behind, far[start : start + len(lines)]], 1)
        yield lines.repeat(tried.shape[1]), tried.reshape(1, -1)


def find_scattered_parts(total: Floats, others: Floats, steps: Floats) -> tuple[Ints, float]:
    """Find which of `others` add up to `total`, wherever they lie, and give the bits of evidence.

    Least squares weighs each of them, which takes more witnesses than there are others.
    """
    weights = np.linalg.lstsq(others.T, or_zero(total), rcond=1e-9)[0]
    parts = indices(weights > 0.5)
    if len(parts) < 2:
        return parts, -np.inf
    chosen = others[parts]
    counts = (chosen != 0).sum(0, keepdims=True)
    return parts, float(evidence(total[None], chosen.sum(0, keepdims=True), counts, steps)[0])
