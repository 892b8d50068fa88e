"""A stretch of the calendar, which may lack its year. `cellsense.text.periods` reads them."""

from __future__ import annotations

import calendar
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum


class Grain(StrEnum):
    """How long a period is."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    QUARTER = "quarter"
    HALF = "half"
    YEAR = "year"
    SPAN = "span"  # any other length: 2010-2015, January to May


_GRAIN_OF_MONTHS = {1: Grain.MONTH, 3: Grain.QUARTER, 6: Grain.HALF, 12: Grain.YEAR}


@dataclass(frozen=True, slots=True)
class Period:
    """A period, with both ends inclusive. A partial one, such as "Q3", has no `start` or `end`."""

    grain: Grain
    year: int | None = None  # in which it ends: 2024 for "2023/24" and for "Nov 2023 - Jan 2024"
    first: int = 101  # month * 100 + day; 0 if it cannot be told, as in 03/04/2024
    last: int = 1231  # likewise; day 31 is the last of any month
    more_years: int = 0  # whole years before that: 5 for "2010-2015"
    fiscal: bool = False  # `year` is a fiscal one, and has no dates until `in_calendar`
    counted: bool = False  # "Q1" is counted from the start of its year; "January" is not
    flag: str = ""  # as typed: "(p)", "revised"

    @classmethod
    def of_months(cls, first: int, count: int = 1, year: int | None = None) -> Period:
        """Give `count` months, starting with month `first` and ending in `year`."""
        first, last = (first - 1) % 12 + 1, (first + count - 2) % 12 + 1
        grain = _GRAIN_OF_MONTHS.get(count, Grain.SPAN)
        return cls(grain, year, first * 100 + 1, last * 100 + 31, (count - 1) // 12)

    @classmethod
    def of_part(cls, grain: Grain, number: int, year: int | None = None) -> Period:
        """Give a month, quarter or half by its number in the year."""
        count = {Grain.MONTH: 1, Grain.QUARTER: 3, Grain.HALF: 6}[grain]
        return replace(cls.of_months((number - 1) * count + 1, count, year), counted=count > 1)

    @classmethod
    def of_days(cls, start: date, end: date | None = None) -> Period:
        """Give one day, or the days from `start` to `end`."""
        end = end or start
        grain = {0: Grain.DAY, 6: Grain.WEEK}.get((end - start).days, Grain.SPAN)
        first, last = start.month * 100 + start.day, end.month * 100 + end.day
        return cls(grain, end.year, first, last, end.year - start.year - (first > last))

    @property
    def month(self) -> int:
        """The month in which it starts."""
        return self.first // 100

    @property
    def is_dated(self) -> bool:
        """Whether it has a `start` and an `end`."""
        return self.year is not None and not self.fiscal and self.first > 0

    @property
    def start(self) -> date | None:
        """The first day."""
        if self.year is None or not self.is_dated:
            return None
        return _day(self.year - self.more_years - (self.first > self.last), self.first)

    @property
    def end(self) -> date | None:
        """The last day."""
        return _day(self.year, self.last) if self.year is not None and self.is_dated else None

    def within(self, outer: Period) -> Period:
        """Take a missing year from another period: "Q3" within "2023" is 2023 Q3."""
        if self.year is not None or outer.year is None or outer.more_years:
            return self
        period = replace(self, year=outer.year, fiscal=self.fiscal or outer.fiscal)
        if outer.first <= outer.last:
            return period
        if self.counted and outer.grain is Grain.YEAR:
            return replace(period, fiscal=True).in_calendar(outer.month)
        return replace(period, year=outer.year - (self.last >= outer.first))

    def in_calendar(self, fiscal_start: int | None) -> Period:
        """Date a fiscal period, given the month in which its year starts.

        "FY2024" is the fiscal year that ends in 2024.
        """
        if not self.fiscal or fiscal_start is None or self.year is None:
            return self
        first, last = self.first, self.last
        if self.counted or (first, last) == (101, 1231):
            first, last = (
                (day - 100 + (fiscal_start - 1) * 100) % 1200 + 100 for day in (first, last)
            )
        year = self.year - (fiscal_start > 1 and last // 100 >= fiscal_start)
        return replace(self, year=year, first=first, last=last, fiscal=False, counted=False)

    def through(self, other: Period) -> Period | None:
        """Give the range from this period to a later one; None if they make no range."""
        if self.fiscal != other.fiscal or not (self.first and other.first):
            return None
        wraps = self.first > other.last
        year, more_years = other.year, 0
        if self.year is not None:
            since = self.year - self.more_years - (self.first > self.last)
            year = since + wraps if year is None else year
            more_years = year - since - wraps
        if more_years < 0:
            return None
        grain = Grain.SPAN
        if self.first % 100 == 1 and other.last % 100 >= _shortest(other.last // 100):
            months = (other.last // 100 - self.month) % 12 + 1 + 12 * more_years
            grain = _GRAIN_OF_MONTHS.get(months, grain)
        return Period(grain, year, self.first, other.last, more_years, self.fiscal, self.counted)

    def contains(self, other: Period) -> bool:
        """Whether another period lies inside. A partial period holds its days of every year."""
        start, end, inner_start, inner_end = self.start, self.end, other.start, other.end
        if start and end and inner_start and inner_end:
            return start <= inner_start and inner_end <= end
        if self.year is not None and (self.year, self.fiscal) != (other.year, other.fiscal):
            return False
        first, last, limit = (
            (day - self.first) % 1200 for day in (other.first, other.last, self.last)
        )
        return bool(other.first) and not other.more_years and first <= last <= limit


def _day(year: int, month_and_day: int) -> date:
    month, day = divmod(month_and_day, 100)
    return date(year, month, min(day, calendar.monthrange(year, month)[1]))


def _shortest(month: int) -> int:
    """Count a month's days outside a leap year."""
    return calendar.monthrange(2001, month)[1]
