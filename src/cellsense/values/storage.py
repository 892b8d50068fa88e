"""Python values to and from the kind and number that a sheet stores."""

import datetime as dt
import math
from decimal import Decimal
from numbers import Real

import numpy as np

from cellsense.core.cells import Value
from cellsense.core.sheet import Kind

EPOCH = dt.datetime(1899, 12, 30)
UNIX_EPOCH = 25569  # as a day count
FIRST_DAY, END_DAY = -693593, 2958466  # of the years 1 to 9999
DAY_MS = 86_400_000
EXACT_INTEGERS = 2**53
_DAY = dt.timedelta(days=1)
_NUMBER = Kind.NUMBER.value  # an enum's member is slow to look up


def to_stored(value: object) -> tuple[Kind, str | float]:
    """Give a value's kind with its text or number. A blank is the empty text."""
    if isinstance(value, str):
        return Kind.TEXT, value
    if isinstance(value, np.datetime64 | np.timedelta64):
        value = value.astype(f"{value.dtype.kind}8[us]")
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool):
        return Kind.BOOLEAN, float(value)
    # NaN and pandas' NaT differ from themselves.
    if value is None or type(value).__name__ == "NAType" or (value != value) is True:
        return Kind.TEXT, ""
    if isinstance(value, float | Real | Decimal):
        is_long = isinstance(value, int) and abs(value) > EXACT_INTEGERS
        if not is_long and math.isfinite(value):
            return Kind.NUMBER, float(value)
    return _moment_to_stored(value) or (Kind.TEXT, str(value))


def _moment_to_stored(value: object) -> tuple[Kind, float] | None:
    if isinstance(value, dt.datetime):
        return Kind.DATE, (value.replace(tzinfo=None) - EPOCH) / _DAY
    if isinstance(value, dt.date):
        return Kind.DATE, (value - EPOCH.date()) / _DAY
    if isinstance(value, dt.time):
        return Kind.TIME, (dt.datetime.combine(EPOCH, value, None) - EPOCH) / _DAY
    return (Kind.TIME, value / _DAY) if isinstance(value, dt.timedelta) else None


def to_datetime(days: float) -> dt.datetime:
    """Turn a day count into a moment, to the millisecond as spreadsheets keep it."""
    return EPOCH + dt.timedelta(milliseconds=min(round(days * DAY_MS), END_DAY * DAY_MS - 1))


def from_stored(kind: int, number: float) -> Value:
    """Give the Python value of a cell that holds no text."""
    if kind == _NUMBER:
        return int(number) if number.is_integer() and abs(number) <= EXACT_INTEGERS else number
    if kind == Kind.DATE:
        moment = to_datetime(number)
        return moment.date() if moment.time() == dt.time() else moment
    if kind == Kind.TIME:
        duration = to_datetime(number) - EPOCH
        return (EPOCH + duration).time() if duration.days == 0 else duration
    return bool(number) if kind == Kind.BOOLEAN else None
