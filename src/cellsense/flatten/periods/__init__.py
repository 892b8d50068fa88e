"""Dates for each record: from its own labels, or else from what is written around the table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import from_numpy, is_number
from cellsense.core.names import unique_names
from cellsense.errors import CellsenseError
from cellsense.flatten.flat import IS_TOTAL, Flat
from cellsense.flatten.periods.columns import own_periods
from cellsense.flatten.periods.surroundings import Surroundings
from cellsense.structure.layout import Layout

PERIOD_COLUMNS = ("period_start", "period_end")
_EPOCH = date(1970, 1, 1)


def with_periods(
    layout: Layout, flat: Flat, *, fiscal_start: int | None = None, file: str = ""
) -> Flat:
    """Add `period_start` and `period_end` before the measures; null where they cannot be told."""
    start, end = record_dates(layout, flat, fiscal_start=fiscal_start, file=file)
    return replace(flat, table=beside_labels(flat.table, flat.measures, start, end))


def beside_labels(
    table: pa.Table, measures: Sequence[str], start: pa.Array, end: pa.Array
) -> pa.Table:
    """Put the two columns of dates in front of the first column of numbers."""
    names = unique_names([*table.column_names, *PERIOD_COLUMNS])[-2:]
    is_after = [
        field.name == IS_TOTAL or (field.name in measures and is_number(field.type))
        for field in table.schema
    ]
    place = [*is_after, True].index(True)
    return table.add_column(place, names[1], end).add_column(place, names[0], start)


def record_dates(
    layout: Layout, flat: Flat, *, fiscal_start: int | None = None, file: str = ""
) -> tuple[pa.Array, pa.Array]:
    """Give the first and the last day of each record.

    Args:
        layout: The table.
        flat: Its records.
        fiscal_start: The month in which fiscal years start, if not as the sheet says.
        file: The file's name, which may hold a period that the sheet lacks.
    """
    if fiscal_start is not None and fiscal_start not in range(1, 13):
        raise CellsenseError(f"fiscal_start is {fiscal_start!r}, not a month from 1 to 12")
    around = Surroundings(layout, flat, file)
    if own := own_periods(layout, flat):
        codes, periods = own.codes, around.complete(own.codes, own.periods)
    else:
        codes, periods = np.zeros(flat.table.num_rows, np.intp), [around.period]
    month = fiscal_start or around.fiscal_start
    dated = [period and period.in_calendar(month) for period in periods]
    starts = [period.start if period else None for period in dated]
    ends = [period.end if period else None for period in dated]
    return _date_array(starts, codes), _date_array(ends, codes)


def _date_array(days: Sequence[date | None], codes: Ints) -> pa.Array:
    counts = np.array([(day - _EPOCH).days if day else 0 for day in days], np.int32)
    is_known = np.array([day is not None for day in days], bool)
    return from_numpy(counts[codes], is_known[codes], pa.date32())
