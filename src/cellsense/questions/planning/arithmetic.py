"""The arithmetic of plans: a number for each group, two results combined, and their order."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from cellsense.core.arrays import Floats, Ints, indices
from cellsense.questions.frames.timeline import YEAR
from cellsense.questions.planning.plans import EXTREMES, Aggregate, Combine, Plan, Rank


def reduced(
    aggregate: Aggregate, numbers: Floats, owners: Ints, counts: Ints, cells: Ints
) -> tuple[Floats, Ints | None]:
    """Give each group's number and, if all are the numbers of single cells, those cells."""
    is_filled, size = counts > 0, len(counts)
    if aggregate is Aggregate.COUNT:
        return counts.astype(float), None
    totals, sources = np.full(size, np.nan), np.full(size, -1, np.int32)
    if counts.max() == 1 and aggregate is not Aggregate.DEVIATION:
        totals[owners], sources[owners] = numbers, cells
        return totals, sources
    if aggregate in EXTREMES:
        (np.fmin if aggregate is Aggregate.MINIMUM else np.fmax).at(totals, owners, numbers)
        picked = indices(numbers == totals[owners])[::-1]
        sources[owners[picked]] = cells[picked]
        return totals, sources
    if aggregate is Aggregate.MEDIAN:
        ordered = np.sort(numbers) if size == 1 else numbers[np.lexsort((numbers, owners))]
        starts, sizes = (counts.cumsum() - counts)[is_filled], counts[is_filled]
        totals[is_filled] = (ordered[starts + (sizes - 1) // 2] + ordered[starts + sizes // 2]) / 2
        return totals, None
    sums = numbers.sum(keepdims=True) if size == 1 else np.bincount(owners, numbers, size)
    if aggregate is Aggregate.DEVIATION:
        squares = np.bincount(owners, (numbers - sums[owners] / counts[owners]) ** 2, size)
        return np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan)), None
    divisors = counts[is_filled] if aggregate is Aggregate.AVERAGE else 1
    totals[is_filled] = sums[is_filled] / divisors
    return totals, None


def ranked(numbers: Floats, kept: Ints, rank: Rank, facts: set[str]) -> Ints:
    """Keep the places asked for. A single place is shared by all that tie for it."""
    keys = -numbers[kept] if rank.is_descending else numbers[kept]
    stop = rank.skipped + (rank.places or len(kept))
    if len(kept) < max(stop, 2):
        return kept[:0]
    near = indices(keys <= np.partition(keys, stop - 1)[stop - 1])
    order = near[np.argsort(keys[near], stable=True)]
    chosen = order[rank.skipped : stop]
    tied = order[keys[order] == keys[chosen[-1]]]
    if len(order) > stop or (rank.places == 1 and len(tied) > 1):
        facts.add("tie")
    return kept[tied if rank.places == 1 else chosen]


def combined(plan: Plan, results: Sequence[Floats]) -> Floats:
    """Make one number for each group of those that the plan's queries give it."""
    combine, (first, *others) = plan.combine, results
    if not others:
        return first
    if combine in (Combine.SUM, Combine.DIFFERENCE, Combine.GAP):
        total: Floats = first + sum(others) if combine is Combine.SUM else first - others[0]
        scale = max(np.abs(np.nan_to_num(first)).max(), np.abs(np.nan_to_num(others[0])).max(), 1)
        total = total.round(13 - int(math.log10(scale)))
        return np.abs(total) if combine is Combine.GAP else total
    base = np.where(others[0] == 0, np.nan, others[0])
    if combine in (Combine.SHARE, Combine.RATIO):
        return first / base
    if combine is Combine.COMPOUND:
        years = _years_apart(plan)
        ratios = np.where((first > 0) & (base > 0) & (years > 0), first / base, np.nan)
        return np.expm1(np.log(ratios) / (years or 1))
    return (first - base) / np.abs(base) * (-1 if combine is Combine.FALL else 1)


def _years_apart(plan: Plan) -> float:
    later, earlier = plan.queries
    end, start = later.own_period(earlier), earlier.own_period(later)
    if end is None or start is None:
        return 0
    years, months = (
        (end.last // YEAR - start.last // YEAR),
        end.last // 100 % 100 - start.last // 100 % 100,
    )
    return years + months / 12
