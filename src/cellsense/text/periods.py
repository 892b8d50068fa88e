"""The one reader of periods: "2023 Q1", "Jan-24", "FY2024", "2024年第三季度", "2009 revised".

A text is scanned for pieces (a year, a month, a quarter, a date). Neighbours are then joined: a
part with its year, and the two ends of a range.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from cellsense.core.period import Grain, Period

__all__ = [
    "FIRST_YEAR",
    "LAST_YEAR",
    "MONTH",
    "MONTHS",
    "MONTH_NUMBERS",
    "YEAR",
    "Grain",
    "Mention",
    "Period",
    "find_periods",
    "fiscal_start_in",
    "full_year",
    "parse_period",
    "parse_periods",
]

FIRST_YEAR, LAST_YEAR = 1800, 2100  # both inclusive
YEAR = r"(?:1[89]\d\d|20\d\d|2100)"
CENTURY_PIVOT = 50  # 49 is 2049, and 50 is 1950
MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
MONTH_NUMBERS = {
    name[:length]: number
    for number, name in enumerate(MONTHS, 1)
    for length in (None, 4 if number == 9 else 3, 3)
}
MONTH = f"(?:{'|'.join(MONTH_NUMBERS)})"  # in English and in lower case, whole or cut short

_FOREIGN_MONTHS = {
    name: number
    for names in (
        "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        "januar februar märz april mai juni juli august september oktober november dezember",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    )
    for number, name in enumerate(names.split(), 1)
    if name not in MONTH_NUMBERS
}
_NUMBERS = {
    **MONTH_NUMBERS,
    **_FOREIGN_MONTHS,
    **{"上": 1, "下": 2, "元": 1, "last": 0, "final": 0},
    **{
        word: number
        for words in (
            "first second third fourth",
            "i ii iii iv",
            "one two three four five six seven eight nine ten eleven twelve",
        )
        for number, word in enumerate(words.split(), 1)
    },
}
_HAN_DIGITS = str.maketrans("〇零○一二三四五六七八九", "000123456789")
# One character for one, so that spans hold in the text as it was typed.
_FOLD = {
    **{code: code + 32 for code in (*range(0x41, 0x5B), *range(0xC0, 0xD7), *range(0xD8, 0xDF))},
    **{code: ord(chr(code - 0xFEE0).lower()) for code in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "‐‑‒–—―−"), ord("-")),
    **dict.fromkeys(map(ord, "\t\r\n\xa0\u2002\u2003\u2009\u202f\u3000"), ord(" ")),
    **dict.fromkeys(map(ord, "‘’"), ord("'")),
}

_END = r"(?![\d%]|[.,]\d)"
_WORD_END = r"(?![a-zà-ÿ])"
_Y = rf"(?P<year>{YEAR})"
_YY = rf"(?P<year>\d\d){_END}{_WORD_END}"
_NAME = rf"(?P<month>{MONTH}|{'|'.join(_FOREIGN_MONTHS)}){_WORD_END}"
_MM = r"(?P<month>1[0-2]|0?[1-9])"
_DD = r"(?P<day>3[01]|[12]\d|0?[1-9])"
_NTH = r"(?:st|nd|rd|th)?"
_HAN_MONTH = r"1[0-2]|0?[1-9]|十[一二]?|[元一二三四五六七八九]"
_HAN_DAY = r"(?: ?(?P<day>[0-3]?\d|[二三]?十?[一二三四五六七八九十]) ?[日号])?"
_FISCAL = r"(?:s?fy|fye|(?:fiscal|financial|tax|school|academic)(?: year)?)"
_ORDINAL = r"(?P<number>first|second|third|fourth|last|final|[1-4](?=st|nd|rd|th))" + _NTH

_ANY_MONTH = re.compile(f"(?:{MONTH}|{'|'.join(_FOREIGN_MONTHS)}){_WORD_END}")
_WORTH_READING = re.compile(rf"\d|[月年季]|quarter|half|qtr|{_ANY_MONTH.pattern}")
_STARTS = re.compile(
    r"(?<![\d$€£¥#])(?<!\d[.,])\d|(?<![a-zà-ÿ])[a-z]|[第前上下元〇一二三四五六七八九十]"
)
_PART_AND_YEAR = re.compile(r"[ ,.:/_-]{0,3}|,? (?:of|in|de) (?:the )?(?:year )?| ?的")
_THROUGH = re.compile(r"\.? ?[-~至到] ?|\.? (?:to|through|thru|until|till) ")
_LEADS_TO_A_MONTH = re.compile(
    r"\b(?:in|for|of|on|since|during|from|to|until|through|by|before|after|between|and|or|than"
    r"|versus|vs\.?|with|last|this|was|did)\s+$"
)
_FLAG_WORDS = (
    r"prov(?:isional)?|prel(?:im(?:inary)?)?|rev(?:ised)?|est(?:imated?)?|proj(?:ected|ection)?"
    r"|forecast|final|restated|(?:un)?audited|预计|预测|初步(?:核算)?数?|修订|[末底]"
)
_FLAG = re.compile(
    rf"(?:[ ,]*(?:[(\[](?:{_FLAG_WORDS}|[a-z]|(?:note )?\d\d?)\.?[)\]]|(?:{_FLAG_WORDS})\.?"
    r"|(?<![a-z])[a-z]\b|\d[/)]|[*†‡#¹²³⁴⁵⁶⁷⁸⁹ᵖʳᵉ]))*[ .:,]*"
)
_LEAD = re.compile(r" *(?:year|cy|as (?:at|of)|at|截至|截止) ?")
_LONGEST_LABEL = 64


class Mention(NamedTuple):
    """A period that a text names, in ``text[start:end]``."""

    start: int
    end: int
    period: Period


def full_year(year: int) -> int:
    """Give its century to a year of two digits."""
    return year if year >= 100 else year + (2000 if year < CENTURY_PIVOT else 1900)


def parse_period(label: str) -> Period | None:
    """Read a label that is one period and nothing else, but for a flag such as "(p)".

    >>> parse_period("2023 Q1 (p)").end
    datetime.date(2023, 3, 31)
    """
    readings = _readings(label) if len(label) <= _LONGEST_LABEL else {}
    return next(iter(readings.values()), None)


def parse_periods(labels: Sequence[str]) -> list[Period | None]:
    """Read labels that stand together, so that the clear ones settle the others.

    "2011-12" is a month beside "2011-11", and a fiscal year beside "2012-13".
    """
    readings = {label: _readings(label) for label in labels if len(label) <= _LONGEST_LABEL}
    votes = Counter(form for forms in readings.values() if len(forms) == 1 for form in forms)
    chosen = {
        label: forms[max(forms, key=votes.__getitem__)]
        for label, forms in readings.items()
        if forms
    }
    return [chosen.get(label) for label in labels]


@lru_cache(maxsize=1 << 12)
def find_periods(text: str, *, ranges: bool = True) -> tuple[Mention, ...]:
    """Find the periods in a title, a header or a question, in order.

    Args:
        text: Any text, in any case.
        ranges: Whether "2019 to 2021" is one period. If not, it is two.
    """
    folded = text.translate(_FOLD)
    if not _WORTH_READING.search(folded):
        return ()
    pieces = [Mention(*span, next(iter(forms.values()))) for span, forms in _pieces(folded, False)]
    mentions = _joined(folded, pieces, ranges)
    return tuple(mention for mention in mentions if not _is_another_word(text, folded, mention))


def fiscal_start_in(text: str) -> int | None:
    """Give the month in which fiscal years start, if a title or a note says so.

    It may read "Years ended 30 June", "Fiscal year begins in October" or "Years (April to March)".
    """
    folded = text.translate(_FOLD)
    if not re.search(r"year|\bfy|[财年]", folded):
        return None
    for start, _, period in find_periods(text):
        if period.grain is Grain.YEAR and period.month > 1 and period.first % 100 == 1:
            return period.month
        if period.first % 100 == 1 and re.search(
            rf"(?:{_FISCAL}|years?)s?,? (?:which )?(?:begin|start|commenc)\w* (?:[io]n )?$",
            folded[:start],
        ):
            return period.month
    return None


@lru_cache(maxsize=1 << 14)
def _readings(label: str) -> dict[str, Period]:
    """Give each way to read a whole label, by the name of its form, the likeliest first."""
    folded = label.translate(_FOLD)
    if not _WORTH_READING.search(folded):
        return {}
    if not (_LEAD.match(folded) or _piece_at(folded.lstrip(), 0, True)[1]):
        return {}
    pieces = list(_pieces(folded, True))
    mentions = [Mention(*span, next(iter(forms.values()))) for span, forms in pieces]
    mentions = _joined(folded, mentions, True)
    if len(mentions) != 1:
        return {}
    start, end, period = mentions[0]
    has_words_before = folded[:start].strip() and not _LEAD.fullmatch(folded, 0, start)
    if has_words_before or not _FLAG.fullmatch(folded, end):
        return {}
    forms = pieces[0][1] if len(pieces) == 1 else {"joined": period}
    flag = label[end:].strip().strip(" .:,")
    return {form: replace(period, flag=flag) if flag else period for form, period in forms.items()}


def _pieces(text: str, is_label: bool) -> Iterator[tuple[tuple[int, int], dict[str, Period]]]:
    """Scan for the longest form at each place. Forms of equal length are rival readings."""
    position = 0
    while start := _STARTS.search(text, position):
        end, forms = _piece_at(text, start.start(), is_label)
        if forms:
            yield (start.start(), end), forms
        position = max(end, start.end())


def _piece_at(text: str, start: int, is_label: bool) -> tuple[int, dict[str, Period]]:
    end = start
    forms: dict[str, Period] = {}
    at_digit, names_month = text[start : start + 1].isdigit(), bool(_ANY_MONTH.search(text, start))
    for name, pattern, build in _forms(is_label, at_digit, names_month):
        match = pattern.match(text, start)
        if match and match.end() >= end and (period := build(match)):
            if match.end() > end:
                end, forms = match.end(), {}
            forms.setdefault(name, period)
    return end, forms


def _joined(text: str, pieces: list[Mention], ranges: bool) -> list[Mention]:
    mentions = _merged(text, pieces, _PART_AND_YEAR, _with_year)
    return _merged(text, mentions, _THROUGH, _range) if ranges else mentions


def _merged(
    text: str,
    mentions: list[Mention],
    gap: re.Pattern[str],
    join: Callable[[Period, Period], Period | None],
) -> list[Mention]:
    merged = mentions[:1]
    for mention in mentions[1:]:
        start, end, before = merged[-1]
        if gap.fullmatch(text, end, mention.start) and (period := join(before, mention.period)):
            merged[-1] = Mention(start, mention.end, period)
        else:
            merged.append(mention)
    return merged


def _with_year(one: Period, other: Period) -> Period | None:
    for part, year in (one, other), (other, one):
        if part.year is None and year.year is not None and year.grain is Grain.YEAR:
            return part.within(year)
    return None


def _range(one: Period, other: Period) -> Period | None:
    return one.through(other) if one.grain is other.grain else None


def _is_another_word(text: str, folded: str, mention: Mention) -> bool:
    """Tell the month from "may I" and "Mars", where no day or year stands beside it."""
    word = folded[mention.start : mention.end]
    if word == text.strip().lower():
        return False
    if word != "may":
        return word in _FOREIGN_MONTHS
    if re.match(r" (?:i|we|you|be|not|have)\b", folded[mention.end :]):
        return True
    return text[mention.start] == "m" and not _LEADS_TO_A_MONTH.search(folded[: mention.start])


def _number(match: re.Match[str], group: str) -> int | None:
    word = match[group] if group in match.re.groupindex else None
    if word is None or word in _NUMBERS:
        return _NUMBERS.get(word or "")
    tens, ten, units = word.translate(_HAN_DIGITS).partition("十")
    return int(tens or 1) * 10 + int(units or 0) if ten else int(tens)


def _year_of(match: re.Match[str]) -> int | None:
    year = _number(match, "year")
    return None if year is None else full_year(year)


def _year(match: re.Match[str]) -> Period | None:
    year = _year_of(match) or 0
    return Period(Grain.YEAR, year) if FIRST_YEAR <= year <= LAST_YEAR else None


def _fiscal_year(match: re.Match[str]) -> Period:
    return Period(Grain.YEAR, _year_of(match), fiscal=True)


def _two_years(match: re.Match[str]) -> Period | None:
    """Read "2023/24" as a fiscal year, and "2010-15" as six years."""
    first, last = _year_of(match) or 0, int(match["last"])
    last = last if last > 99 else first + (last - first) % 100
    if last == first + 1:
        return Period(Grain.YEAR, last, fiscal=True)
    is_clear = len(match["last"]) == 4 or (int(match["last"]) > 12 and last - first <= 30)
    if is_clear and first < last and match["gap"] == "-":
        return Period(Grain.SPAN, last, more_years=last - first)
    return None


def _date(match: re.Match[str]) -> Period | None:
    """Read a month or a day, with or without its year."""
    year, month, day = _year_of(match), _number(match, "month") or 0, _number(match, "day")
    if day is None:
        return Period.of_months(month, 1, year)
    try:
        return replace(Period.of_days(date(year or 2000, month, day)), year=year)
    except ValueError:
        return None


def _either_date(match: re.Match[str]) -> Period | None:
    is_unclear = int(match["month"]) != int(match["day"])
    return Period(Grain.DAY, _year_of(match), 0, 0) if is_unclear else None


def _months(match: re.Match[str]) -> Period:
    first, last = _number(match, "month") or 0, _number(match, "last") or 0
    return Period.of_months(first, (last - first) % 12 + 1)


def _quarter(match: re.Match[str]) -> Period:
    return Period.of_part(Grain.QUARTER, _number(match, "number") or 4, _year_of(match))


def _half(match: re.Match[str]) -> Period | None:
    number = _number(match, "number") or 2
    return Period.of_part(Grain.HALF, number, _year_of(match)) if number <= 2 else None


def _first_quarters(match: re.Match[str]) -> Period:
    return replace(Period.of_months(1, 3 * (_number(match, "number") or 0)), counted=True)


def _week(match: re.Match[str]) -> Period | None:
    try:
        monday = date.fromisocalendar(int(match["year"]), int(match["number"]), 1)
    except ValueError:
        return None
    return Period.of_days(monday, monday + timedelta(6))


def _ended(match: re.Match[str]) -> Period | None:
    """Read "year ended 31 March 2024", "six months to June" and "June quarter"."""
    last = _date(match)
    if last is None:
        return None
    count = {"y": 12, "h": 6, "q": 3}.get(match["length"][0]) or _number(match, "number") or 1
    period = Period.of_months(last.month - count + 1, count, last.year)
    day = last.last % 100
    if day >= (28 if last.month == 2 else 30):
        return period
    return replace(period, first=(last.month - count - 1) % 12 * 100 + 101 + day, last=last.last)


def _week_around(match: re.Match[str]) -> Period | None:
    named = _date(match)
    if named is None or (day := named.start) is None:
        return None
    first = day - timedelta(6) if match["side"][0] == "e" else day
    return Period.of_days(first, first + timedelta(6))


_Form = tuple[str, re.Pattern[str], Callable[[re.Match[str]], Period | None]]


@cache
def _forms(is_label: bool, at_digit: bool, names_month: bool) -> list[_Form]:
    """List the forms that start with a digit, or the rest. Of rivals, the likelier is first.

    Those with a month's name, which are the slowest to compile, are left out where there is none.
    """
    ended = (
        rf"(?:{_FISCAL} )?(?:(?P<number>\d\d?|three|six|nine|twelve)[- ](?=month))?"
        r"(?P<length>year|half[- ]year|quarter|month)s? (?:end(?:ed|ing|s)?|(?<!month )to)"
        r"(?: [io]n)? "
    )
    week = r"(?:week |w/)(?P<side>e(?:nd(?:ed|ing))?|c(?:ommencing)?|beginning|starting|of) "
    day_first = rf"{_DD}{_NTH}(?:[-/ ]|\. ?| of | de )?{_NAME}"
    month_first = rf"{_NAME}\.? ?{_DD}{_NTH}(?![\d%]|\.\d|,\d{{3}}\b){_WORD_END}"
    then_year = rf"(?:\.?,? ?{_Y}{_END})"
    short_month = ("month", rf"{_NAME}\.? ?{_YY}", _date)
    last_year = rf"(?P=gap)(?P<year>{YEAR}|(?<=/)\d\d){_END}"
    two_years = rf"{_Y} ?(?P<gap>[-/]) ?(?P<last>{YEAR}|\d\d)(?![-/]\d){_END}"
    short_year = rf"(?: ?'|[ /-]){_YY}"
    either = [
        ("split", rf"(?:{_FISCAL} ?)?{two_years}(?: ?[财学]?年度?)?", _two_years),
        ("span", rf"{ended}{day_first}{then_year}?", _ended),
        ("span", rf"{ended}{month_first}{then_year}?", _ended),
        ("span", rf"{ended}{_NAME}{then_year}?", _ended),
        (
            "year",
            r"(?P<year>\d{4}|[一二][〇零○一二三四五六七八九]{3}) ?年(?:度|全年)?(?!代)",
            _year,
        ),
        ("month", rf"(?P<month>{_HAN_MONTH}) ?月份?{_HAN_DAY}", _date),
        ("span", rf"(?P<month>{_HAN_MONTH}) ?[-~至到] ?(?P<last>{_HAN_MONTH}) ?月份?", _months),
        ("quarter", r"第? ?(?P<number>[1-4一二三四]) ?季度?", _quarter),
    ]
    digits = [
        ("year", rf"{_Y}{_END}(?![a-z]{{2}}|s)", _year),
        ("fiscal", rf"{_Y} ?(?:fy{_WORD_END}|财年|财政年度)", _fiscal_year),
        ("month", rf"{_Y}(?:[-/_]| ?m){_MM}{_END}(?![-/_]\d| ?[月季q])", _date),
        ("month", rf"{_Y}\.(?P<month>1[0-2]|0[1-9]){_END}", _date),
        ("month", rf"{_Y}(?P<month>{MONTH}){_WORD_END}", _date),
        ("month", rf"{_MM}[-/]{_Y}{_END}", _date),
        ("month", rf"(?P<year>\d\d)年(?P<month>{_HAN_MONTH})月份?{_HAN_DAY}", _date),
        ("day", rf"{_Y}(?P<gap>[-/._]){_MM}(?P=gap){_DD}(?!\d)(?:[ t]00:00(?::00)?)?", _date),
        ("unclear", rf"{_MM}(?P<gap>[-/])(?P<day>1[0-2]|0?[1-9]){last_year}", _either_date),
        ("day first", rf"{_DD}(?P<gap>[-/.]){_MM}{last_year}", _date),
        ("month first", rf"{_MM}(?P<gap>[-/]){_DD}{last_year}", _date),
        ("day", rf"{day_first}{then_year}?", _date),
        ("day", rf"{day_first}[-/]?(?P<year>{YEAR}|\d\d){_END}", _date),
        ("week", rf"{_Y}[- ]?(?:w|wk ?|week )(?P<number>\d\d?){_END}", _week),
        ("week", rf"{_Y}年第?(?P<number>\d\d?)周", _week),
        ("quarter", rf"(?P<number>[1-4])q(?:tr)?(?:[ '-]?{_YY}|{_WORD_END})", _quarter),
        ("quarter", rf"{_Y}[-: ]?[qt](?P<number>[1-4]){_END}", _quarter),
        ("quarter", rf"{_Y}[-:. ](?P<number>iv|i{{1,3}})$", _quarter),
        ("half", rf"(?P<number>[12])h(?:'?{_YY}|(?= ?(?:fy|{YEAR})))", _half),
        ("half", rf"{_Y}[- ]?[hs](?P<number>[12]){_END}", _half),
    ]
    ordinals = [
        ("quarter", rf"(?!last|final){_ORDINAL}[- ](?:quarter|qtr){_WORD_END}", _quarter),
        ("quarter", rf"{_ORDINAL} quarter(?= (?:of )?{YEAR})", _quarter),
        ("half", rf"{_ORDINAL}[- ]half(?:[- ]year)?{_WORD_END}", _half),
    ]
    letters = [
        ("fiscal", rf"{_FISCAL}[ '-]?(?P<year>{YEAR}|\d\d){_END}", _fiscal_year),
        ("split", rf"{_FISCAL} ?(?P<year>\d\d)(?P<gap>[-/])(?P<last>\d\d){_END}", _two_years),
        ("year", rf"cy ?(?P<year>{YEAR}|\d\d){_END}", _year),
        ("month", _NAME, _date),
        ("month", rf"{_NAME}\.?(?:[-/]| ?'){_YY}", _date),
        # "Jan 24" heads a month in a table, and names a day in a sentence.
        *([short_month] if is_label else []),
        ("day", rf"{month_first}{then_year}?", _date),
        short_month,
        ("month", rf"m(?P<month>0[1-9]|1[0-2]){_END}{_WORD_END}", _date),
        ("span", rf"{_NAME}\.? (?P<length>quarter|qtr){_WORD_END}", _ended),
        ("week", rf"{week}{day_first}{then_year}", _week_around),
        ("week", rf"{week}{month_first}{then_year}", _week_around),
        ("week", rf"(?:w|wk ?|week )(?P<number>\d\d?)(?:,? | of |[-/]){_Y}{_END}", _week),
        ("quarter", rf"(?:q|qtr\.? ?|quarter )(?P<number>[1-4])(?:{short_year}|(?!\d))", _quarter),
        ("quarter", rf"[qt](?P<number>[1-4])[ /-]?{_Y}{_END}(?![-/]\d)", _quarter),
        ("half", rf"h(?P<number>[12])(?:{short_year}|(?!\d){_WORD_END})", _half),
        ("half", rf"[hs](?P<number>[12])[ /-]?{_Y}{_END}(?![-/]\d)", _half),
        ("half", r"(?P<number>[上下])半年", _half),
        ("span", r"前(?P<number>[23二三])个?季度", _first_quarters),
    ]
    forms = [*either, *ordinals, *(digits if at_digit else letters)]
    return [
        (name, re.compile(pattern), build)
        for name, pattern, build in forms
        if names_month or MONTH not in pattern
    ]
