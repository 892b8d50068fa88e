"""What the text around a table says of its time."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from pathlib import PurePath

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.flatten.context import PERIOD_KEY, stated_fields
from cellsense.flatten.flat import Flat
from cellsense.structure.layout import Layout
from cellsense.text.periods import (
    Grain,
    Period,
    find_periods,
    fiscal_start_in,
)

FISCAL = re.compile(r"(?i)\b(?:fiscal|financial)[ _]years?\b|\bfy\b|财年|财政年度")
# A date that a title gives for another reason than to say what the figures cover.
_ASIDE_BEFORE = re.compile(
    r"(?i)(?:publi[sc]|releas|updat|revis|print|extract|creat|generat|export|prepar|base|chained"
    r"|constant|发布|更新|[制填]表|打印|导出)[^\d,;]{0,14}$|\btable $|\bact,? (?:of )?$"
)
_ASIDE_AFTER = re.compile(r"(?i) ?= ?1| (?:prices|dollars|edition)|年?(?:不变价|价格|版)")


class Surroundings:
    """What titles, headers, lines, notes and names say of a table's time."""

    def __init__(self, layout: Layout, flat: Flat, file: str) -> None:
        values, fields = layout.values, stated_fields(layout)
        titles = values.labels([*layout.title_cells, *layout.unit_cells])
        keyed = [f"{key} {value}" for key, value in fields.items() if PERIOD_KEY.fullmatch(key)]
        header_cells = np.setdiff1d(layout.column_paths.cells, [-1])
        for cells in flat.sources.values():
            if len(cells) and np.isin(cells.max(), header_cells):
                header_cells = np.setdiff1d(header_cells, cells)  # members, which records hold
        headers = values.labels(header_cells)
        notes = values.labels(layout.note_cells)
        said = next(filter(None, map(fiscal_start_in, (*keyed, *titles, *headers))), None)
        self.fiscal_start = said or next(filter(None, map(fiscal_start_in, notes)), None)
        self._is_fiscal = bool(said) or any(map(FISCAL.search, (*titles, *headers)))
        self._in_headers = {_bare(period) for text in headers for period in _named_in(text)}

        found = [*(sole_period([text]) for text in keyed), sole_period(titles)]
        found += [sole_period(headers), sole_period([layout.sheet.name])]
        self._outer = reduce(narrowed, found)
        if self._outer is None or self._outer.year is None:
            self._outer = narrowed(self._outer, sole_period([PurePath(file).stem]))

    @property
    def period(self) -> Period | None:
        """The period of a table whose records have none. Measures of several periods have none."""
        if len({period for period in self._in_headers if period.year}) > 1:
            return None
        return self._outer and self._as_fiscal(self._outer)

    def complete(self, codes: Ints, periods: Sequence[Period | None]) -> list[Period | None]:
        """Give the records' periods what they lack: "March" its year, or "2024" its last day."""
        in_order = np.sort(np.unique(codes, return_index=True)[1])
        months = [p.month for code in codes[in_order] if (p := periods[code]) and not p.year]
        outer = self.period
        crosses_new_year = (12, 1) in pairwise(months) and months[0] != 1
        if outer and crosses_new_year and not outer.fiscal and outer.first <= outer.last:
            outer = None  # either year may be the one that is named
        # "Three months ended 30 June" over 2023 and 2024
        parts = [period for period in self._in_headers if period.year is None]
        part = parts[0] if len(parts) == 1 else None
        completed = []
        for period in periods:
            if period and period.year is None and outer:
                period = period.within(outer)
            elif period and part and is_plain_year(period):
                period = part.within(period)
            completed.append(period and self._as_fiscal(period))
        return completed

    def _as_fiscal(self, period: Period) -> Period:
        is_of_its_year = is_plain_year(period) or period.counted
        return replace(period, fiscal=True) if self._is_fiscal and is_of_its_year else period


def is_plain_year(period: Period) -> bool:
    """Say whether a period is a year that is named by its number alone."""
    return period.grain is Grain.YEAR and period.first == 101


def _bare(period: Period) -> Period:
    return replace(period, flag="")


def _named_in(text: str) -> list[Period]:
    return [
        period
        for start, end, period in find_periods(text)
        if not (_ASIDE_BEFORE.search(text[:start]) or _ASIDE_AFTER.match(text, end))
        and not _may_be_years(text[start:end], text)
    ]


def _may_be_years(words: str, text: str) -> bool:
    """Say whether a month may as well be a range of years, as "2009-11" in a title is."""
    short = re.fullmatch(r"20(0\d|10)[-–](0\d|1[0-2])", words)
    return bool(short and words != text and int(short[1]) + 1 < int(short[2]))


def sole_period(texts: Iterable[str]) -> Period | None:
    """Give the one period that some texts name together, as "2024 accounts: March" does."""
    named = [period for text in texts for period in _named_in(text)]
    sole = reduce(narrowed, named, None)
    if sole and all(period == sole or period.contains(sole) for period in named):
        return sole
    return None


def narrowed(one: Period | None, other: Period | None) -> Period | None:
    """Join two accounts of one record's time. Where they conflict, the first holds."""
    if one is None or other is None:
        return one or other
    if one.year is None and other.year is not None:
        return one.within(other)
    inner = other.within(one)
    is_part_of_fiscal = one.fiscal and one.grain is Grain.YEAR and inner.year is not None
    if is_part_of_fiscal and (inner.fiscal or inner.grain is not Grain.YEAR):
        return inner if not inner.fiscal or inner.year == one.year else one
    return inner if one.contains(inner) else one
