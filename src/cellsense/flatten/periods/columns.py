"""Reads the columns of a flat table that hold periods, and joins them record by record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Ints, distinct
from cellsense.core.arrow import to_numpy
from cellsense.core.cells import SECTION
from cellsense.core.sheet import Kind
from cellsense.flatten.flat import Flat
from cellsense.flatten.periods.surroundings import FISCAL, is_plain_year, narrowed, sole_period
from cellsense.structure.layout import Layout
from cellsense.text.periods import (
    FIRST_YEAR,
    LAST_YEAR,
    Grain,
    Period,
    parse_period,
    parse_periods,
)

_GRAIN_NAMES = {
    Grain.MONTH: re.compile(
        r"(?i)\W*(?:month|mon|mth|mois|monat|mes|月份?|年月)(?: no| number)?\W*"
    ),
    Grain.QUARTER: re.compile(r"(?i)\W*(?:fiscal )?(?:quarter|qtr|q|trimestre|quartal|季度?)\W*"),
    Grain.HALF: re.compile(r"(?i)\W*(?:half(?:.year)?|semester|半年)\W*"),
    Grain.DAY: re.compile(r"(?i)\W*(?:day|日)\W*"),
    Grain.YEAR: re.compile(r"(?i)(?:.*[\W_])?(?:year|yr|fy|année|jahr|año)\W*|.*(?:年[份度]?)"),
}
_WEEK_NAME = re.compile(r"(?i)week[ _](?:(end)|start|begin|commenc|of)|w/(?:(e)|c)\b")
_END_NAME = re.compile(
    r"(?i)(?:period[ _])?(?:end|to|until)(?:[ _]date)?|(?:结束|截止)(?:日期|时间)"
)
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')  # of a number format
_MONTHS_IN = {Grain.MONTH: 1, Grain.QUARTER: 3, Grain.HALF: 6, Grain.YEAR: 12}
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4"}
_MOST = 0.6  # of a column's labels must be periods
_SAMPLE = 24


class Coded(NamedTuple):
    """A period, or None, for each record."""

    codes: Ints
    periods: Sequence[Period | None]


def own_periods(layout: Layout, flat: Flat) -> Coded | None:
    """Give each record the period that its own cells name; None if no column holds periods."""
    columns = [(name, coded) for name in flat.sources if (coded := _read(layout, flat, name))]
    columns.sort(key=lambda column: _is_day_number(*column))
    if columns and _is_day_number(*columns[0]):
        return None
    return _combine(columns) if columns else None


def _combine(columns: Sequence[tuple[str, Coded]]) -> Coded:
    """Join the columns of periods, such as a year and a month, record by record."""
    codes, periods = columns[0][1]
    lacks_year = np.zeros(len(codes), bool)
    for _, column in columns:
        lacks_year |= np.array([bool(p and not p.year) for p in column.periods])[column.codes]
    for place, (name, column) in enumerate(columns):
        if all(period is None or period.year for period in column.periods):
            column = _filled_down(column, lacks_year)
        if not place:
            codes, periods = column
            continue
        pairs, codes = distinct(codes.astype(np.int64) * len(column.periods) + column.codes)
        narrow = _on_day if _is_day_number(name, column) else narrowed
        join = _until if _END_NAME.fullmatch(name) else narrow
        places = (divmod(pair, len(column.periods)) for pair in pairs.tolist())
        periods = [join(periods[one], column.periods[other]) for one, other in places]
    return Coded(codes, periods)


def _is_day_number(name: str, column: Coded) -> bool:
    is_named = _GRAIN_NAMES[Grain.DAY].fullmatch(name)
    return bool(is_named) and all(p is None or p.first < 100 for p in column.periods)


def _on_day(month: Period | None, day: Period | None) -> Period | None:
    if month is None or day is None or month.grain is not Grain.MONTH:
        return month
    place = month.month * 100 + day.first
    period = replace(month, grain=Grain.DAY, first=place, last=place)
    return None if period.start and period.start.day != day.first else period


def _until(first: Period | None, last: Period | None) -> Period | None:
    return (first and last and first.through(last)) or first


def _filled_down(column: Coded, lacks_year: Bools) -> Coded:
    """Give a blank the year above it, which was typed once for all its months."""
    is_filled = column.codes < len(column.periods) - 1
    sources = np.maximum.accumulate(np.where(is_filled, np.arange(len(is_filled)), 0))
    return Coded(np.where(lacks_year, column.codes[sources], column.codes), column.periods)


def _read(layout: Layout, flat: Flat, name: str) -> Coded | None:
    """Read a column of the flat table as periods, if it is one. The last period is for blanks."""
    column, cells = flat.table[name].combine_chunks(), flat.sources[name]
    if column.null_count == len(column) or column.type in (pa.bool_(), pa.float64()):
        return None
    if pa.types.is_timestamp(column.type):
        column = column.cast(pa.date32(), safe=False)
    filled = cells[cells >= 0]
    sample = filled[:: len(filled) // _SAMPLE + 1]
    grain = next((g for g, names in _GRAIN_NAMES.items() if names.fullmatch(name)), None)
    is_heading = _are_headings(layout, sample)
    if not (grain or is_heading or pa.types.is_date(column.type)):
        is_count = pa.types.is_integer(column.type) and name in flat.measures
        if is_count or 4 * sum(map(bool, parse_periods(layout.values.labels(sample)))) < len(
            sample
        ):
            return None
    encoded = column.dictionary_encode()
    labels = encoded.dictionary.to_pylist()
    if not grain and _has_other_numbers(labels):
        return None
    codes = np.where(
        to_numpy(encoded.is_valid(), bool), to_numpy(encoded.indices, np.int32), len(labels)
    )
    if pa.types.is_date(column.type):
        periods = _of_dates(labels, name, grain or _shown_grain(layout, sample))
    else:
        periods = _of_labels(layout, labels, cells[np.unique(codes, return_index=True)[1]], grain)
        if is_heading and _is_mostly(layout.values.kinds[sample] == Kind.TEXT.value):
            pairs = zip(periods, labels, strict=True)
            periods = [period or sole_period([str(label)]) for period, label in pairs]
    if FISCAL.search(name):
        periods = [replace(p, fiscal=True) if p and is_plain_year(p) else p for p in periods]
    is_period = np.array([period is not None for period in periods])
    is_clear = grain or (is_heading and is_period.any()) or _is_mostly(is_period)
    if not is_period.any() or not is_clear:
        return None
    return _carried(Coded(codes, [*periods, None]), cells)


def _is_mostly(flags: Bools) -> bool:
    return bool(flags.sum() >= _MOST * len(flags))


def _has_other_numbers(labels: Sequence[object]) -> bool:
    """Say whether some whole numbers are no years, as in a column of IDs."""
    return any(isinstance(n, int) and not FIRST_YEAR <= n <= LAST_YEAR for n in labels)


def _are_headings(layout: Layout, cells: Ints) -> bool:
    is_section = layout.roles[layout.slots(cells)] == SECTION
    return bool((is_section | np.isin(cells, layout.column_paths.cells)).all())


def _of_labels(
    layout: Layout, labels: Sequence[object], cells: Ints, grain: Grain | None
) -> list[Period | None]:
    """Read the distinct labels of a column, each with the first cell that holds it."""
    texts = list(map(str, labels))
    periods = parse_periods(texts)
    if grain:
        periods = [p or _numbered(text, grain) for p, text in zip(periods, texts, strict=True)]
    # Among words, a stored date is spelled as a day, whatever its format shows.
    for place, cell in enumerate(cells[: len(labels)].tolist()):
        day = periods[place]
        if day and day.start and cell >= 0 and layout.values.kinds.item(cell) == Kind.DATE:
            shown = grain or _shown_grain(layout, cells[place : place + 1])
            periods[place] = _of_dates([day.start], "", shown)[0] if day.grain is Grain.DAY else day
    return periods


def _numbered(text: str, grain: Grain) -> Period | None:
    """Read a bare number in a column that is named "Month", "Quarter" or the like."""
    text = _ROMAN.get(text, text)
    if not re.fullmatch(r"\d\d?|\d{6}", text) or not (number := int(text)):
        return None
    if grain is Grain.DAY:  # a day of no month, until `_on_day` gives it one
        return Period(grain, None, number, number) if number <= 31 else None
    if grain is Grain.MONTH and len(text) == 6:
        return parse_period(f"{text[:4]}M{text[4:]}")
    is_part = grain is not Grain.YEAR and number * _MONTHS_IN[grain] <= 12
    return Period.of_part(grain, number) if is_part else None


def _shown_grain(layout: Layout, cells: Ints) -> Grain | None:
    """Say what stored dates stand for, where their format shows no day: ``mmm-yy``, ``yyyy``."""
    sheet = layout.sheet
    cells = cells[sheet.kinds[cells] == Kind.DATE.value]
    codes = {sheet.styles[style].number_format for style in sheet.style_ids[cells].tolist()}
    letters = set(_LITERALS.sub("", "".join(codes)).lower())
    if "d" in letters or not letters & {"m", "y"}:
        return None
    return Grain.MONTH if "m" in letters else Grain.YEAR


def _of_dates(days: Sequence[date], name: str, grain: Grain | None) -> list[Period | None]:
    """Read dates as days, or as the weeks, months, quarters or years that their column names."""
    if week := _WEEK_NAME.search(name):
        before = timedelta(6 if any(week.groups()) else 0)
        return [Period.of_days(day - before, day - before + timedelta(6)) for day in days]
    count = _MONTHS_IN.get(grain or Grain.DAY)
    if count is None:
        return [Period.of_days(day) for day in days]
    return [Period.of_months((day.month - 1) // count * count + 1, count, day.year) for day in days]


def _carried(column: Coded, cells: Ints) -> Coded:
    """Carry a year on to the labels that lack it: "2023 Nov", "Dec", "Jan"."""
    if len({period.year is None for period in column.periods if period}) < 2:
        return column
    _, firsts, codes = np.unique(cells, return_index=True, return_inverse=True)
    periods = [column.periods[code] for code in column.codes[firsts].tolist()]
    for step in 1, -1:  # then backwards, for the labels before the first year
        known = None
        for place in range(len(periods))[::step]:
            period = periods[place]
            if period and period.year is None and known and known.year:
                turns = known.grain is period.grain and step * (period.first - known.first) < 0
                if step > 0 or known.grain is period.grain:
                    year = known.year + step * turns
                    periods[place] = period = replace(period, year=year, fiscal=known.fiscal)
            known = period or known
    return Coded(codes, [*periods, None])
