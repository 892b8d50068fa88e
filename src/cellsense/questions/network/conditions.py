"""Reads the ranges of numbers and dates that a question names, such as "above 500" or "in May".

The network decides whether a condition is meant and which cells it applies to. Whether a value
meets it is computed here.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats
from cellsense.text.lexicon import NUMERAL
from cellsense.text.periods import MONTHS

_YEAR = 10_000  # a day is the number yyyymmdd, or mmdd where the year is not said
_SCALES = {
    **{"%": 0.01, "percent": 0.01, "k": 1e3, "thousand": 1e3, "million": 1e6, "m": 1e6},
    **{"billion": 1e9, "bn": 1e9, "千": 1e3, "万": 1e4, "亿": 1e8},
}
_HAN_MONTHS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_MONTH_NUMBERS = {name[:3]: n for names in (MONTHS, _HAN_MONTHS) for n, name in enumerate(names, 1)}

_Y = r"(?P<year>(?:19|20)\d\d)(?![\d%]|[.,]\d)"
_M = rf"\b(?P<month>{'|'.join(f'{m[:3]}(?:{m[3:]})?' for m in MONTHS)})\b\.?"
_D = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_QUANTITIES = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?P<year>(?:19|20)\d\d)[-/.](?P<month>[01]?\d)[-/.](?P<day>[0-3]?\d)(?!\d)",
        rf"(?:{_Y}年的?)?(?P<month>1[0-2]|0?[1-9]|十[一二]|[一二三四五六七八九十])月份?"
        r"(?:(?P<day>[0-3]?\d)[日号])?",
        rf"{_D} (?:of )?{_M}(?:,? {_Y})?",
        rf"{_M}(?: {_D})?(?:,? (?:of )?{_Y})?",
        rf"{_Y}(?:年度?)?",
        rf"(?P<sign>(?<![\w%])-)?[$€£¥]?(?P<number>{NUMERAL})"
        r"(?: ?(?P<scale>[%千万亿]|(?:percent|thousand|million|billion|bn|k|m)\b))?",
    )
]
_START = re.compile(rf"[-$€£¥]?[0-9]|[一二三四五六七八九十]+月|{_M}", re.ASCII)

_MORE = "(?:more|greater|higher|larger|bigger|longer|older|later|taller|heavier) than"
_LESS = "(?:less|fewer|lower|smaller|shorter|younger|earlier|cheaper|lighter) than"
# The words before a quantity, or after it, by the relation they state. The first that fits wins.
_BEFORE = {
    ">=": rf"at least|not? {_LESS}|since|or equal to(?<=ter than or equal to)|>=|≥"
    r"|不[低少小早]于|至少|大于或?等于|达到",
    "<=": rf"at most|not? {_MORE}|up to|until|or equal to|<=|≤"
    r"|[不未]超过|不[高多大晚]于|至多|小于或?等于",
    ">": rf"{_MORE}|\bover|above|exceed\w*|in excess of|after|>|[大高多晚]于|超[过出]了?",
    "<": rf"{_LESS}|\bunder|below|before|prior to|<|[小低少早]于|不[足到满]",
}
_AFTER = {
    ">=": r" ?\+| (?:or|and) (?:more|above|over|higher|greater|later|older)|[^\W\d]{0,2}以[上来]",
    "<=": r" (?:or|and) (?:less|fewer|below|under|lower|earlier)|[^\W\d]{0,2}以[下内]",
    ">": r"[之以]后",
    "<": r"[之以]前",
}
_PREFIXES = {key: re.compile(rf"(?:{words}) ?(?:the year )?$") for key, words in _BEFORE.items()}
_SUFFIXES = {key: re.compile(words) for key, words in _AFTER.items()}
_THROUGH = re.compile(r" (?:to|through|until) |[^\W\d]? ?[到至~] ?|[-–]")
_AND = re.compile(r" and |[^\W\d]?[和与]")
_SIGNS = re.compile(r"(?P<below>negative|为负|负[数值])|positive|为正(?![常式])|正[数值]")


class _Quantity(NamedTuple):
    start: int
    end: int
    number: float  # NaN for a date that is not a year or a month alone
    scale: float
    days: tuple[float, float]  # the first and the last; NaN for a plain number


@dataclass(frozen=True)
class Condition:
    """A closed range of numbers, of days, or of both, as "after 2015" is. NaN bounds never hold."""

    start: int  # in the folded question
    end: int
    numbers: tuple[float, float]
    days: tuple[float, float]
    scale: float = 1.0  # "5 million" is 5 in a column of millions, and 5,000,000 in one of units
    is_comparison: bool = True  # false for a date that is only named

    def holds(self, numbers: Floats, days: Floats, typical: Floats) -> Bools:
        """Test values. `typical` is the size of those beside each, which decides the scale."""
        low, high = self.numbers
        if self.scale != 1:
            bound = abs(low if math.isfinite(low) else high) or 1.0
            is_scaled = (typical > bound * math.sqrt(self.scale)) == (self.scale > 1)
            numbers = np.where(is_scaled, np.round(numbers / self.scale, 9), numbers)
        holds: Bools = (numbers >= low) & (numbers <= high)
        first, last = self.days
        if not math.isnan(first + last):
            if (first if math.isfinite(first) else last) < _YEAR:
                days = days - np.floor(days / _YEAR) * _YEAR
            holds |= (days >= first) & (days <= last)
        return holds


def find_conditions(text: str) -> list[Condition]:
    """List the conditions of a folded question, in order."""
    quantities, conditions = _quantities(text), []
    while quantities:
        first = quantities.pop(0)
        if quantities and _is_range(text, first, quantities[0]):
            conditions.append(_between(first, quantities.pop(0)))
        elif condition := _bounded(text, first):
            conditions.append(condition)
    for match in _SIGNS.finditer(text):
        numbers = _half_line("<" if match["below"] else ">", 0, 0)
        conditions.append(Condition(*match.span(), numbers, (math.nan, math.nan)))
    return conditions


def month_number(text: str) -> float:
    """Read a month's name, in English or Chinese; NaN for any other text."""
    name = text.removesuffix("份").removesuffix("月")
    is_month = name != text or name in MONTHS or len(name) == 3
    return _MONTH_NUMBERS.get(name[:3], math.nan) if is_month else math.nan


def _quantities(text: str) -> list[_Quantity]:
    quantities, position = [], 0
    while start := _START.search(text, position):
        matches = (pattern.match(text, start.start()) for pattern in _QUANTITIES)
        match = next(filter(None, matches), None)
        position = match.end() if match else start.start() + 1
        if match:
            quantities.append(_quantity(match))
    return quantities


def _quantity(match: re.Match[str]) -> _Quantity:
    parts = match.groupdict()
    if parts.get("number"):
        number = float(parts["number"].replace(",", "")) * (-1 if parts["sign"] else 1)
        return _Quantity(*match.span(), number, _SCALES.get(parts["scale"], 1), (math.nan,) * 2)
    year, day, name = int(parts.get("year") or 0), int(parts.get("day") or 0), parts.get("month")
    month = _MONTH_NUMBERS.get(name[:3]) or int(name) if name else 0
    first = year * _YEAR + (month or 1) * 100 + (day or 1)
    last = year * _YEAR + (month or 12) * 100 + (day or 31)
    number = math.nan if day or (year and month) else year or month
    return _Quantity(*match.span(), number, 1, (first, last))


def _is_range(text: str, first: _Quantity, second: _Quantity) -> bool:
    link = text[first.end : second.start]
    is_between = text[: first.start].endswith("between ") or "之间" in text[second.end :][:4]
    return bool(_THROUGH.fullmatch(link) or (is_between and _AND.fullmatch(link)))


def _between(first: _Quantity, second: _Quantity) -> Condition:
    start, end = first.days[0], second.days[1]
    if (start < _YEAR) != (end < _YEAR):  # the year is said once
        year = max(start, end) // _YEAR * _YEAR
        start, end = year + start % _YEAR, year + end % _YEAR
    low, high = np.sort([first.number, second.number]).tolist()
    return Condition(first.start, second.end, (low, high), (start, end), second.scale)


def _bounded(text: str, quantity: _Quantity) -> Condition | None:
    start, end, number, scale, days = quantity
    found = [
        (key, words.search(text, max(0, start - 40), start)) for key, words in _PREFIXES.items()
    ]
    found += [(key, words.match(text, end)) for key, words in _SUFFIXES.items()]
    for relation, match in found:
        if match:
            span = min(start, match.start()), max(end, match.end())
            numbers = _half_line(relation, number, number)
            return Condition(*span, numbers, _half_line(relation, *days), scale)
    if math.isnan(days[0]):
        return None
    return Condition(start, end, (math.nan, math.nan), days, is_comparison=False)


def _half_line(relation: str, first: float, last: float) -> tuple[float, float]:
    return {
        ">=": (first, math.inf),
        "<=": (-math.inf, last),
        ">": (math.nextafter(last, math.inf), math.inf),
        "<": (-math.inf, math.nextafter(first, -math.inf)),
    }[relation]
