"""When the rows or the columns of a table are, and which of them lie in a period."""

from __future__ import annotations

import calendar
import datetime
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.text.periods import Period, find_periods

if TYPE_CHECKING:
    from cellsense.questions.frames.frame import Field

YEAR = 10_000  # a day is the number yyyymmdd, or mmdd where the year is not known
NEVER, FOREVER = -1, 9999 * YEAR
WHOLE_YEAR = 101, 1231
MONTHS_IN = {"month": 1, "quarter": 3, "half": 6, "year": 12}
_EPOCH = np.datetime64("1899-12-30")


class Interval(NamedTuple):
    """The days from `first` to `last`. Without years they recur, and may run over New Year."""

    first: int
    last: int

    @classmethod
    def of(cls, period: Period) -> Interval:
        """Give the days of a period. A fiscal year counts as the year that names it."""
        if period.year is None:
            return cls(period.first, period.last)
        since = period.year - period.more_years - (period.first > period.last)
        return cls(since * YEAR + period.first, period.year * YEAR + period.last)

    @property
    def has_year(self) -> bool:
        """Whether it lies in certain years."""
        return self.first > YEAR or YEAR < self.last < FOREVER

    @property
    def is_years(self) -> bool:
        """Whether it is whole years."""
        ends = (self.first % YEAR, self.last % YEAR)
        return all(day in (0, edge) for day, edge in zip(ends, WHOLE_YEAR, strict=True))

    @property
    def months(self) -> int:
        """How many months it touches."""
        return _month(self.last) - _month(self.first) + 1

    def in_year(self, year: int) -> Interval:
        """Move it, so that it ends in a year."""
        first, last = self.first % YEAR, self.last % YEAR
        return Interval((year - (first > last)) * YEAR + first, year * YEAR + last)

    def earlier(self, months: int) -> Interval:
        """Move it back."""
        first, last = (divmod(_month(day) - months, 12) for day in self)
        return Interval(
            first[0] * YEAR + (first[1] + 1) * 100 + self.first % 100,
            last[0] * YEAR + (last[1] + 1) * 100 + self.last % 100,
        )

    def __str__(self) -> str:
        first, last = self
        if first <= 0 or last >= FOREVER:
            return f"{_day_name(last)} or earlier" if first <= 0 else f"{_day_name(first)} or later"
        year, month = str(last // YEAR or ""), first % YEAR // 100
        if first % 100 == 1 and last % 100 == 31 and first // YEAR == last // YEAR:
            if self.months == 1:
                return f"{calendar.month_name[month]} {year}".strip()
            if self.months in (3, 6, 12) and (month - 1) % self.months == 0:
                part = {3: f"Q{month // 3 + 1}", 6: f"H{month // 6 + 1}", 12: ""}[self.months]
                return f"{year} {part}".strip()
        return " to ".join(dict.fromkeys(map(_day_name, self)))


def _month(day: int) -> int:
    return day // YEAR * 12 + day % YEAR // 100 - 1


def _day_name(day: int) -> str:
    year, month = day // YEAR, min(max(day % YEAR // 100, 1), 12)
    day = min(max(day % 100, 1), calendar.monthrange(year or 2000, month)[1])
    return f"{day} {calendar.month_abbr[month]} {year or ''}".strip()


@dataclass(frozen=True, eq=False)
class Timeline:
    """The first and last day of each line along one axis; `NEVER` for a line with no period."""

    axis: int
    name: str
    firsts: Ints
    lasts: Ints
    cells: Ints  # by line: the cell that states its period, or the finest part of it
    columns: frozenset[int] = frozenset()  # that it is read from
    is_dates: bool = False

    @classmethod
    def of_dates(cls, name: str, column: int, serials: Floats, cells: Ints) -> Timeline:
        """Read a column of dates. Where each starts a month, and not all one, they are months."""
        is_date = ~np.isnan(serials)
        dates = _EPOCH + np.where(is_date, serials, 0).astype("timedelta64[D]")
        months = dates.astype("datetime64[M]")
        year, month = np.divmod(months.astype(np.int32), 12)
        day = (dates - months).astype(np.int32) + 1
        days = np.where(is_date, (year + 1970) * YEAR + (month + 1) * 100 + day, NEVER)
        is_monthly = (day[is_date] == 1).all() and len(np.unique(days[is_date])) > 2
        lasts = np.where(is_date, days + 30, NEVER) if is_monthly else days
        return cls(0, name, days, lasts, cells, frozenset([column]), not is_monthly)

    @classmethod
    def of_periods(
        cls, axis: int, name: str, periods: Sequence[Period | None], codes: Ints, cells: Ints
    ) -> Timeline:
        """Give each line the period of its member. Code -1 is a blank."""
        spans = [Interval.of(p) if p and p.first else (NEVER, NEVER) for p in (*periods, None)]
        firsts, lasts = np.array(spans, np.int32)[codes].T
        return cls(axis, name, firsts, lasts, cells)

    @cached_property
    def is_set(self) -> Bools:
        """The lines that have a period."""
        return self.firsts >= 0

    @cached_property
    def has_years(self) -> bool:
        """Whether any line knows its year."""
        return bool((self.lasts > YEAR).any())

    @cached_property
    def _parts(self) -> tuple[Ints, Ints]:
        return tuple(
            np.where(self.is_set, days % YEAR, NEVER) for days in (self.firsts, self.lasts)
        )  # type: ignore[return-value]

    @cached_property
    def _months(self) -> tuple[Ints, Ints]:
        first, last = (d // YEAR * 12 + d % YEAR // 100 - 1 for d in (self.firsts, self.lasts))
        return first, last

    @cached_property
    def step(self) -> int:
        """The months that its shortest period lasts; 0 for days."""
        if (self.firsts == self.lasts)[self.is_set].any():
            return 0
        return int((self._months[1] - self._months[0])[self.is_set].min(initial=11)) + 1

    @cached_property
    def latest(self) -> int:
        """Its last day."""
        return int(self.lasts.max())

    def refined(self, other: Timeline) -> Timeline:
        """Add what another set of labels says of the same lines: their year, or a part of it."""
        pairs = []
        for own, its in (self.firsts, other.firsts), (self.lasts, other.lasts):
            years = np.where(own > YEAR, own, its.clip(0)) // YEAR
            pairs.append((own, its, years))
        length, other_length = (t._parts[1] - t._parts[0] for t in (self, other))
        is_finer = other.is_set & (~self.is_set | (other_length < length))
        firsts, lasts = (
            np.where(
                self.is_set | other.is_set,
                years * YEAR + np.where(is_finer, its, own) % YEAR,
                NEVER,
            )
            for own, its, years in pairs
        )
        cells = np.where(is_finer, other.cells, self.cells)
        name = self.name if self.name == other.name else ""
        return Timeline(self.axis, name, firsts, lasts, cells, self.columns | other.columns)

    def in_year(self, year: int) -> Timeline:
        """Give every period the year that a title names."""
        firsts, lasts = (np.where(self.is_set, part + year * YEAR, NEVER) for part in self._parts)
        return replace(self, firsts=firsts, lasts=lasts)

    def covers(self, field: Field) -> bool:
        """Say whether a field's members are its periods, or parts of them."""
        if field.column >= 0:
            return field.column in self.columns
        return any(map(find_periods, field.texts(np.arange(min(len(field.labels), 3)))))

    def touches(self, interval: Interval) -> bool:
        """Say whether an interval may bear on it: only a year can lie outside it altogether."""
        if not interval.has_year:
            return self.step < 12
        if not self.has_years:
            return not interval.is_years
        return interval.first <= self.latest and interval.last >= self.earliest

    @cached_property
    def earliest(self) -> int:
        """Its first day."""
        return int(self.firsts.min(initial=FOREVER, where=self.firsts > YEAR * self.has_years))

    def inside(self, interval: Interval) -> Bools | None:
        """Mark the lines in an interval; None if there are none, or it cuts through one."""
        firsts, lasts = (self.firsts, self.lasts) if interval.has_year else self._parts
        first, last = max(interval.first, 0), interval.last
        if first > last:
            return ((firsts >= first) | ((lasts <= last) & self.is_set)) & (firsts <= lasts)
        # A month may be said to end on day 31 whatever its length.
        inside: Bools = (firsts >= first) & (lasts <= last)
        if not inside.any():
            return None
        if (
            self.step
            and (
                inside
                ^ ((firsts <= last) & (lasts >= first))
                & (lasts - firsts <= (lasts - firsts)[inside].max() + 1)
            ).any()
        ):
            return None
        return inside

    def lacks_part_of(self, interval: Interval) -> bool:
        """Say whether its months or quarters fill only some of a period, as July alone does Q3."""
        if not 0 < self.step < interval.months < 12 or interval.first <= 0:
            return False
        inside = self.inside(interval)
        return (
            inside is not None and len(np.unique(self.firsts[inside])) * self.step < interval.months
        )

    def grouped(self, grain: str) -> tuple[Ints, list[Interval | str]] | None:
        """Group the lines by year, half, quarter, month, day or weekday, in the order of time."""
        if grain in MONTHS_IN:
            size = MONTHS_IN[grain]
            first, last = (months // size for months in self._months)
            keys = np.where(self.is_set & (first == last), first, NEVER)
        else:
            keys = np.where(self.firsts == self.lasts, self.firsts, NEVER)
        if (keys < 0).all() or (grain in ("year", "weekday") and not self.has_years):
            return None
        found, codes = np.unique(keys, return_inverse=True)
        codes, found = codes - (found[0] < 0), found[found >= 0]
        if grain == "weekday":
            days = [datetime.date(d // YEAR, d % YEAR // 100, d % 100) for d in found.tolist()]
            return np.array([*(day.weekday() for day in days), -1])[codes], list(calendar.day_name)
        if grain not in MONTHS_IN:
            return codes, [Interval(day, day) for day in found.tolist()]
        starts = [divmod(key * size, 12) for key in found.tolist()]
        periods = (Period.of_months(month + 1, size, year or None) for year, month in starts)
        return codes, list(map(Interval.of, periods))
