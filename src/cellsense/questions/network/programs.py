"""What the network can ask for, and the exact arithmetic that carries it out."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.cells import Value
from cellsense.core.sheet import Kind
from cellsense.questions.network.quantities import Quantities, distinct_labels, read_quantity
from cellsense.structure.layout import Layout
from cellsense.structure.wording import label_keys


class Operation(StrEnum):
    """The network's choices, in the order of its outputs."""

    NONE = "none"  # the table cannot answer
    LOOKUP = "lookup"
    NEGATE = "negate"  # a fall, stated as a positive amount
    SUM = "sum"
    AVERAGE = "average"
    COUNT = "count"
    COUNT_DISTINCT = "count_distinct"
    MAXIMUM = "maximum"
    MINIMUM = "minimum"
    RANGE = "range"  # the largest less the smallest, so also the gap between two
    HIGHEST = "highest"  # the label of the largest value
    LOWEST = "lowest"
    HIGHEST_TOTAL = "highest_total"  # the label whose values have the largest sum
    LOWEST_TOTAL = "lowest_total"
    MOST_COMMON = "most_common"
    DIFFERENCE = "difference"
    RATIO = "ratio"
    PERCENT_CHANGE = "percent_change"
    PERCENT_FALL = "percent_fall"


OPERATIONS = tuple(Operation)
SELECTIONS = Operation.LOOKUP, Operation.NEGATE
RANKINGS = Operation.HIGHEST, Operation.LOWEST, Operation.HIGHEST_TOTAL, Operation.LOWEST_TOTAL
BINARY = Operation.DIFFERENCE, Operation.RATIO, Operation.PERCENT_CHANGE, Operation.PERCENT_FALL
RANKED = *RANKINGS, Operation.MAXIMUM, Operation.MINIMUM, Operation.MOST_COMMON
DESCENDING = Operation.HIGHEST, Operation.HIGHEST_TOTAL, Operation.MAXIMUM
# The places that a ranking may return: the first, second or third alone, or the first few.
PLACES = (0, 1), (1, 2), (2, 3), (0, 2), (0, 3), (0, 4), (0, 5)
SIZES = 5  # the network also says whether a lookup has 1, 2, 3, 4 or more cells

# The network scores every slot for each of these uses.
USES = SELECTED, OPERAND, FIRST, SECOND, LABEL = range(5)


def uses(operation: Operation) -> tuple[int, ...]:
    """Say which of the network's scores choose an operation's `slots` and its `others`."""
    if operation in BINARY:
        return FIRST, SECOND
    if operation in RANKINGS:
        return OPERAND, LABEL
    return (
        () if operation == Operation.NONE else (SELECTED if operation in SELECTIONS else OPERAND,)
    )


@dataclass(frozen=True, eq=False)
class Program:
    """An operation on slots, each given as ``row * width + column``."""

    operation: Operation
    slots: Ints
    # What a binary operation subtracts or divides by; for a ranking, the label of each of `slots`.
    others: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    places: tuple[int, int] = PLACES[0]


class Result(NamedTuple):
    """The values of an answer, and the slots that prove them."""

    values: list[Value]
    slots: Ints  # selected, or computed from
    compared: Ints  # the values that a ranking compared


def execute(program: Program, quantities: Quantities) -> Result | None:
    """Carry out a program; None if its cells do not allow it, as in a division by zero."""
    operation, layout, nothing = program.operation, quantities.layout, program.slots[:0]
    if operation == Operation.LOOKUP:
        slots = program.slots[_once(layout, program.slots)]
        return Result(_looked_up(layout, slots), slots, nothing)
    if operation in RANKINGS:
        return _rank(program, quantities)
    if operation in (Operation.COUNT, Operation.COUNT_DISTINCT, Operation.MOST_COMMON):
        return _count(program, quantities)
    if operation in (Operation.MAXIMUM, Operation.MINIMUM):
        slots = program.slots[_comparable(quantities, program.slots)]
        best = _best(quantities.order(_at(layout, slots)), operation, program.places)
        return Result(_looked_up(layout, slots[best][:1]), slots, nothing) if best.size else None
    sides = [program.slots, program.others] if operation in BINARY else [program.slots]
    is_sum = operation in (Operation.SUM, *BINARY)
    sides = [side[(_addable if is_sum else _comparable)(quantities, side)] for side in sides]
    slots = np.concatenate(sides)
    if not all(side.size for side in sides) or not _share_a_unit(quantities, slots):
        return None
    numbers = _calculate(operation, *(quantities.amounts(_at(layout, side)) for side in sides))
    if not numbers or not all(map(math.isfinite, numbers)):
        return None
    return Result([int(n) if n.is_integer() else n for n in numbers], slots, nothing)


def _calculate(operation: Operation, first: Floats, second: Floats | None = None) -> list[float]:
    if operation == Operation.NEGATE:
        return [abs(number) for number in first.tolist()]
    if operation == Operation.RANGE:
        return [_exact_sum(np.array([first.max(), -first.min()]))] if len(first) > 1 else []
    if second is None:
        return [_quotient(_exact_sum(first), len(first) if operation == Operation.AVERAGE else 1)]
    change, base = _exact_sum(np.concatenate([first, -second])), _exact_sum(second)
    if operation == Operation.DIFFERENCE:
        return [change]
    if operation == Operation.RATIO:
        return [_quotient(_exact_sum(first), base)]
    return [_quotient(-change if operation == Operation.PERCENT_FALL else change, abs(base))]


def _exact_sum(numbers: Floats) -> float:
    """Add as on paper: the result has no more decimals than its terms."""
    total = math.fsum(numbers.tolist())
    for decimals in range(10):
        if (np.round(numbers, decimals) == numbers).all():
            return round(total, decimals)
    return total


def _quotient(dividend: float, divisor: float) -> float:
    if divisor == 1:
        return dividend
    return float(f"{dividend / divisor:.15g}") if divisor else math.nan


def slots_of(layout: Layout, cells: Ints) -> Ints:
    """Give the slot at the top left of each cell of a table."""
    slots: Ints = np.ravel_multi_index(layout.slots(cells), layout.grid.shape, mode="clip")
    return slots


def _at(layout: Layout, slots: Ints) -> tuple[Ints, Ints]:
    rows, columns = np.divmod(slots, layout.grid.shape[1])
    return rows, columns


def _once(layout: Layout, slots: Ints) -> Bools:
    """Keep one slot of each merged cell."""
    cells = layout.grid[_at(layout, slots)]
    keep: Bools = (cells < 0) | (np.diff(cells) > 0).all()
    if keep.all():
        return keep
    keep[np.unique(cells, return_index=True)[1]] = True
    return keep


def _looked_up(layout: Layout, slots: Ints) -> list[Value]:
    """Give the cells' values. A text that repeats down a column is given once."""
    rows, columns = _at(layout, slots)
    values: dict[object, Value] = {}
    for position, cell in enumerate(layout.grid[rows, columns].tolist()):
        value = layout.values.value(cell)
        if isinstance(value, str):
            value = layout.values.label(cell) if layout.roles.flat[slots[position]] else value
        values.setdefault((columns[position], value) if isinstance(value, str) else position, value)
    return list(values.values())


def _comparable(quantities: Quantities, slots: Ints) -> Bools:
    """Keep the values that can be ranked or averaged: a total is no rival of its parts."""
    layout = quantities.layout
    keep = _once(layout, slots) & ~np.isnan(quantities.order(_at(layout, slots)))
    parts = keep & ~layout.is_total[_at(layout, slots)]
    return parts if parts.sum() > 1 else keep


def _addable(quantities: Quantities, slots: Ints) -> Bools:
    """Keep the numbers to add, so that nothing counts twice and nothing is lost.

    A total chosen with its parts gives way to them if they add up to it, and replaces them if not.
    """
    layout = quantities.layout
    where = _at(layout, slots)
    chosen = _once(layout, slots) & ~np.isnan(quantities.amounts(where))
    keep, is_counted = chosen.copy(), [mask[where] for mask in layout.set_aside]
    for total in layout.totals if layout.is_total[where].any() else ():
        lines, across = where[total.axis], where[1 - total.axis]
        is_total = chosen & (lines == total.line)
        if is_total.any():
            is_part = chosen & np.isin(lines, _all_parts(layout, total.axis, total.line))
            gives_way = is_total & is_counted[total.axis]
            keep &= ~(gives_way & np.isin(across, across[is_part]))
            keep &= ~(is_part & np.isin(across, across[is_total & ~gives_way]))
    # An "of which" row is inside the row of its parent.
    inside = np.flatnonzero(is_counted[0] & ~layout.is_total[where])
    if not inside.size:
        return keep
    rows, columns = (line[inside, None] for line in where)
    parents = layout.row_paths.cells[layout.row_paths.ids[where][inside]]
    parent_rows = layout.slots(parents)[0]
    is_kept = np.isin(parent_rows * layout.grid.shape[1] + columns, slots[keep])
    keep[inside] &= ~(is_kept & (parents >= 0) & (parent_rows != rows)).any(1)
    return keep


def _all_parts(layout: Layout, axis: int, line: int) -> Ints:
    """List the lines under a total, through any subtotals."""
    parts = {total.line: total.parts for total in layout.totals if total.axis == axis}
    found = [parts.pop(line)]
    for lines in found:
        found += [parts.pop(part) for part in lines[np.isin(lines, list(parts))].tolist()]
    return np.concatenate(found)


def _share_a_unit(quantities: Quantities, slots: Ints) -> bool:
    where = _at(quantities.layout, slots)
    cells = quantities.layout.grid[where][quantities.kinds[where] == Kind.TEXT]
    return (
        len({read_quantity(text)[1] for text in distinct_labels(quantities.layout, cells)[0]}) < 2
    )


def _groups(quantities: Quantities, slots: Ints) -> tuple[Ints, Ints]:
    """Group slots by their value: give the first slot of each group, and the group of each slot."""
    layout, where = quantities.layout, _at(quantities.layout, slots)
    texts = quantities.texts[1][where]
    keys = np.where(texts > 0, texts, label_keys(layout.values, layout.grid[where]))
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    order = firsts.argsort()  # as they first appear
    return slots[firsts[order]], order.argsort()[groups]


def _best(scores: Floats, operation: Operation, places: tuple[int, int]) -> Ints:
    """Find the scores in the places asked for, with any that tie with them."""
    keys = -scores if operation in DESCENDING else scores
    order = np.argsort(keys, stable=True)
    return order[np.isin(keys[order], keys[order[slice(*places)]])]


def _rank(program: Program, quantities: Quantities) -> Result | None:
    layout, is_grouped = quantities.layout, program.operation in RANKINGS[2:]
    keep = _comparable(quantities, program.slots)
    slots, labels = program.slots[keep], program.others[keep]
    scores = quantities.order(_at(layout, slots))
    if is_grouped:
        labels, groups = _groups(quantities, labels)
        scores = np.bincount(groups, scores).astype(float).round(9)
    winners = labels[_best(scores, program.operation, program.places)]
    if len(scores) < 2 or not winners.size:
        return None
    winners = winners[_once(layout, winners)]
    return Result(_looked_up(layout, winners), winners, slots)


def _count(program: Program, quantities: Quantities) -> Result | None:
    layout = quantities.layout
    slots = program.slots[_once(layout, program.slots)]
    is_total = layout.is_total[_at(layout, slots)]
    slots = slots if is_total.all() else slots[~is_total]
    if program.operation == Operation.COUNT:
        return Result([len(slots)], slots, slots[:0])
    slots = slots[layout.grid[_at(layout, slots)] >= 0]
    firsts, groups = _groups(quantities, slots)
    if program.operation == Operation.COUNT_DISTINCT:
        return Result([len(firsts)], slots, slots[:0])
    winners = firsts[_best(np.bincount(groups).astype(float), Operation.HIGHEST, program.places)]
    return Result(_looked_up(layout, winners), winners, slots) if len(firsts) < len(slots) else None
