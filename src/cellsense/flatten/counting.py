"""Decides what a sum counts. SQL's `t`, answers and a batch's `is_redundant` all come from here."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Ints, indices
from cellsense.core.arrow import from_numpy, take, to_numpy
from cellsense.flatten import flatten
from cellsense.flatten.flat import IS_TOTAL, Flat
from cellsense.structure.layout import Layout
from cellsense.text.measures import Measure, measure_of

_QUANTITIES = pa.types.is_integer, pa.types.is_floating, pa.types.is_duration
_MOST_FACTORS, _SAMPLE = 12, 50


@dataclass(frozen=True, eq=False)
class Counted:
    """A tidy table, and which of its records count."""

    whole: Flat  # SQL's `t_all`: every record, with each amount in one of them
    is_counted: Bools  # by record of `whole`
    once: Mapping[str, Ints]  # by measure: the amounts that span several records, as cells
    # By measure: the cell of each total that its shown parts miss, with their sum; NaN for none.
    unmet: Mapping[str, Mapping[int, float]]

    @cached_property
    def records(self) -> Flat:
        """SQL's `t`: the records that do not overlap."""
        whole, kept = self.whole, self.is_counted
        if kept.all():
            return whole
        return replace(
            whole,
            table=whole.table.filter(from_numpy(kept)),
            sources={name: cells[kept] for name, cells in whole.sources.items()},
            set_aside={name: aside[kept] for name, aside in whole.set_aside.items()},
        )


def what_counts(layout: Layout, flat: Flat | None = None) -> Counted:
    """Choose the records of the tidy table that can be added, averaged, counted and ranked.

    Totals, averages, "of which" rows and second breakdowns do not count. A number that spans
    several records, as a merged one does, holds for each if it is a price, a rate or a code. An
    amount stands in the first that counts, and is null, with no source, in the rest. `flat` is
    the tidy table, if it is at hand.
    """
    flat = flat or flatten(layout)
    repeats = {name: is_repeat(flat.sources[name]) for name in _quantities(flat)}
    is_counted = ~_overlaps(flat)
    table, sources, once = flat.table, dict(flat.sources), {}
    order = np.argsort(~is_counted, kind="stable")
    for name, repeated in repeats.items():
        if repeated.any() and _is_amount(layout, flat, name, indices(repeated)):
            once[name] = np.unique(sources[name][repeated])
            repeated[order] = is_repeat(sources[name][order])
            sources[name] = np.where(repeated, -1, sources[name])
            position, rows = table.schema.get_field_index(name), np.arange(len(order))
            column = take(table[name].combine_chunks(), np.where(repeated, -1, rows))
            table = table.set_column(position, table.field(position), column)
    unmet = {}
    for name in repeats if layout.unmet else ():
        cells = sources[name][~is_counted]
        cells = cells[~np.isnan(layout.values.numbers_at(cells))].tolist()
        if found := {cell: layout.unmet[cell] for cell in cells if cell in layout.unmet}:
            unmet[name] = found
    return Counted(replace(flat, table=table, sources=sources), is_counted, once, unmet)


def is_repeat(cells: Ints) -> Bools:
    """Mark each non-blank cell that has come before."""
    repeats: Bools = cells >= 0
    filled = cells[repeats]
    if (filled[1:] > filled[:-1]).all():
        return np.zeros(len(cells), bool)
    repeats[np.unique(cells, return_index=True)[1]] = False
    return repeats


def _quantities(flat: Flat) -> list[str]:
    types = {name: flat.table.field(name).type for name in flat.measures}
    return [name for name, kind in types.items() if any(holds(kind) for holds in _QUANTITIES)]


def _overlaps(flat: Flat) -> Bools:
    """Mark the records that are totals, or that hold a value which another record counts."""
    is_aside, is_marked, is_filled = np.zeros((3, flat.table.num_rows), bool)
    for name in flat.measures:
        has_value = flat.sources[name] >= 0
        is_aside |= flat.set_aside[name] & has_value
        is_marked |= flat.set_aside[name]
        is_filled |= has_value
    is_aside |= is_marked & ~is_filled
    if IS_TOTAL in flat.table.column_names and IS_TOTAL not in flat.sources:
        is_total = to_numpy(flat.table[IS_TOTAL].combine_chunks(), bool)
        # Where a table holds nothing but totals, they are its records.
        if not (is_total | is_aside).all():
            is_aside |= is_total
    return np.asarray(is_aside)


def _is_amount(layout: Layout, flat: Flat, name: str, repeats: Ints) -> bool:
    """Say whether a measure that repeats cells in some records is shared out among them."""
    cells = flat.sources[name]
    cell = int(cells[repeats[0]])
    kind = measure_of(f"{name} {flat.units.get(name, '')}")
    if kind is Measure.UNKNOWN:
        kind = measure_of(name)
    if kind in (Measure.RATE, Measure.TRAIT) or "%" in layout.values.text(cell):
        return False
    sizes = np.abs(layout.values.numbers_at(cells[repeats]))
    if kind is Measure.UNKNOWN and ((sizes > 0) & (sizes < 1)).all():
        return False  # shares, or scores
    if _is_factor(layout, flat, name, repeats[:_SAMPLE]):
        return False
    # A form's field, repeated on each line of its table, is more often a reference than an amount.
    return kind is Measure.AMOUNT or layout.is_regular or bool((cells != cell).any())


def _is_factor(layout: Layout, flat: Flat, name: str, rows: Ints) -> bool:
    """Say whether a measure times a second gives a third, as a price does."""
    names = [other for other in _quantities(flat) if other != name][:_MOST_FACTORS]
    own, *others = (layout.values.numbers_at(flat.sources[n][rows]) for n in (name, *names))
    return any(
        (own * factor > 1).any() and np.allclose(own * factor, product, rtol=1e-4, atol=0.005)
        for factor, product in permutations(others, 2)
        if (factor != 1).any()
    )
