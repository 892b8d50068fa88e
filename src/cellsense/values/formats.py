"""Show a stored number as its spreadsheet format does (ECMA-376, part 1, 18.8.31)."""

from __future__ import annotations

import calendar
import math
import operator
import re
from collections.abc import Callable
from datetime import datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from cellsense.core.sheet import Kind
from cellsense.values.storage import DAY_MS, END_DAY, FIRST_DAY, from_stored, to_datetime

_TOKEN = re.compile(
    r'"(?P<quoted>[^"]*)"?|[\\!](?P<escaped>.)|(?P<padding>[_*].)|\[\$(?P<currency>[^-\]]*)[^\]]*\]'
    r"|\[(?P<test>[<>=]{1,2}) ?(?P<bound>-?\d+(?:\.\d+)?)\]"
    r"|(?P<code>general|g/通用格式|am/pm|a/p|上午/下午|\[(?:h+|m+|s+)\]|e[-+]|y+|m+|d+|h+|s+|a{3,4}|e+|g{1,3}|b{2,4}"
    r"|[0#?.,%/@;])|\[[^\]]*\]|(?P<other>.)",
    re.IGNORECASE | re.DOTALL,
)
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACES = ("0", "#", "?")
_HALF_DAYS = {"am/pm": ("AM", "PM"), "a/p": ("A", "P"), "上午/下午": ("上午", "下午")}
_NUMBERED = {"m": "month", "d": "day", "h": "hour", "n": "minute", "s": "second"}
_FIELDS: dict[str, Callable[[datetime], str]] = {
    **{letter: f"{{0.{name}}}".format for letter, name in _NUMBERED.items()},
    **{letter * 2: f"{{0.{name}:02}}".format for letter, name in _NUMBERED.items()},
    **dict.fromkeys(("y", "yy"), lambda moment: f"{moment.year % 100:02}"),
    **dict.fromkeys(("yyy", "yyyy", "e", "ee", "bb", "bbbb"), lambda moment: str(moment.year)),
    **dict.fromkeys(("g", "gg", "ggg"), lambda _: ""),  # an era; its year is the common one
    "mmm": lambda moment: calendar.month_name[moment.month][:3],
    "mmmm": lambda moment: calendar.month_name[moment.month],
    "mmmmm": lambda moment: calendar.month_name[moment.month][0],
    "ddd": lambda moment: calendar.day_name[moment.weekday()][:3],
    "dddd": lambda moment: calendar.day_name[moment.weekday()],
    "aaa": lambda moment: "一二三四五六日"[moment.weekday()],
    "aaaa": lambda moment: "星期" + "一二三四五六日"[moment.weekday()],
}
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)
_MAX_LENGTH = 255  # Excel's own limit


class _Token(NamedTuple):
    code: str  # in lower case, with "n" for minutes; empty for literal text
    text: str


class _Section(NamedTuple):
    tokens: tuple[_Token, ...]
    condition: tuple[str, float] | None
    kind: Kind


@lru_cache(maxsize=1024)
def _parse(code: str) -> tuple[_Section, ...]:
    sections = []
    tokens: list[_Token] = []
    condition = None
    for match in (*_TOKEN.finditer(code[:_MAX_LENGTH] or "General"), None):
        if match is None or match["code"] == ";":
            sections.append(_section(tokens, condition))
            tokens, condition = [], None
        elif match["test"] in _TESTS:
            condition = match["test"], float(match["bound"])
        elif match["code"]:
            name = match["code"].lower()
            tokens.append(_Token("general" if name in ("@", "g/通用格式") else name, match["code"]))
        elif text := match["quoted"] or match["escaped"] or match["currency"] or match["other"]:
            tokens.append(_Token("", text))
    if len(sections) > 1 and any(token.text == "@" for token in sections[-1].tokens):
        sections.pop()
    return tuple(sections[:3])


def _section(tokens: list[_Token], condition: tuple[str, float] | None) -> _Section:
    # Beside digit places, other than those of a second's fraction, letters are only a unit.
    if re.search(r"(?<!s\.)(?<!s]\.)(?<!0)[0#?]", "".join(token.code for token in tokens)):
        return _Section(tuple(tokens), condition, Kind.NUMBER)
    fields = [
        (index, token.code.lstrip("[")[0])
        for index, token in enumerate(tokens)
        if re.fullmatch(r"\[?[ymdhs]+\]?|a{3,4}|g{1,3}", token.code)
    ]
    letters = ["", *(letter for _, letter in fields), ""]
    for position, (index, _) in enumerate(fields):
        code = tokens[index].code
        if code in ("m", "mm") and (letters[position] == "h" or letters[position + 2] == "s"):
            tokens[index] = _Token("n" * len(code), code)
    is_date = any(tokens[index].code[0] in "ymdag" for index, _ in fields)
    kind = Kind.DATE if is_date else Kind.TIME if fields else Kind.NUMBER
    return _Section(tuple(tokens), condition, kind)


def format_kind(code: str) -> Kind:
    """Say whether a format shows a number, a date or a time."""
    return _parse(code)[0].kind


@lru_cache(maxsize=1024)
def shown_scale(code: str) -> int:
    """Give what a format divides a positive number by: 1,000 for ``#,##0,``."""
    return int(1000 ** _thousands(_parse(code)[0].tokens))


def _thousands(tokens: tuple[_Token, ...]) -> int:
    layout = "".join(token.code or " " for token in tokens)
    return sum(map(len, re.findall(r"(?<=[0#?]),+(?![0#?,])", layout)))


def literal_text(code: str) -> str:
    """Give what a format writes around a positive number, such as a currency."""
    return "".join(text for name, text in _parse(code)[0].tokens if not name)


@lru_cache(maxsize=1024)
def is_code_format(code: str) -> bool:
    """Say whether a format pads or punctuates digits as an identifier: ``00000``, ``000-0000``."""
    layout = "".join(token.text for token in _parse(code)[-1].tokens)
    return ";" not in re.sub(r"^\[<=9+\][^;]*;|;@$", "", code) and bool(
        re.fullmatch(r"[A-Z]*-?0{3,}|00|\(?[0#]+\)? ?[0#]*(?:-[0#]+)+", layout)
    )


def show(kind: int, number: float, code: str) -> str:
    """Give the text of a stored value, without the padding that only aligns it."""
    return writer(kind, code)(number)


@lru_cache(maxsize=1024)
def writer(kind: int, code: str) -> Callable[[float], str]:
    """Prepare `show` for the values of one kind and format."""
    if kind == Kind.BOOLEAN:
        return lambda number: "TRUE" if number else "FALSE"
    if kind == Kind.NUMBER and code == "General":
        return _general
    sections = _parse(code)
    writers = [_section_writer(kind, section) for section in sections]
    if len(sections) == 1:
        return writers[0]

    def write(number: float) -> str:
        chosen, is_signed = _choose(sections, number)
        return writers[chosen](number, is_signed)

    return write


def _section_writer(kind: int, section: _Section) -> Callable[..., str]:
    write_size = _number_writer(section.tokens)
    is_number = kind == section.kind == Kind.NUMBER

    def write(number: float, is_signed: bool = True) -> str:
        if not math.isfinite(number):
            return str(number)
        if not is_number:
            in_calendar = FIRST_DAY <= number < END_DAY
            if section.kind != Kind.NUMBER:
                return _show_moment(section, number).strip() if in_calendar else _general(number)
            if in_calendar:
                return str(from_stored(kind, number))
        text = write_size(abs(number)).strip()
        if not text:  # a filled cell is never shown as a blank
            return _general(number)
        return "-" + text if number < 0 and is_signed and re.search("[1-9]", text) else text

    return write


def _choose(sections: tuple[_Section, ...], number: float) -> tuple[int, bool]:
    """Pick the section for a number, and say whether it leaves a minus sign still to be written."""
    defaults = (">=" if len(sections) == 2 else ">", 0.0), ("<", 0.0)
    for place in range(len(sections) - 1):
        test, bound = sections[place].condition or defaults[place]
        if _TESTS[test](number, bound):
            return place, not (test[0] == "<" and bound <= 0)
    is_for_negatives = len(sections) == 2 and not sections[0].condition
    return -1, not is_for_negatives


def _general(number: float) -> str:
    text = f"{number + 0.0:.15g}"
    return f"{Decimal(text):f}" if 1e-9 <= abs(number) < 1e-4 else text.upper()


def _number_writer(tokens: tuple[_Token, ...]) -> Callable[[float], str]:
    codes = [token.code for token in tokens]
    if "general" in codes or not any(code in _PLACES for code in codes):
        return lambda number: "".join(
            _general(number) if code == "general" else text for code, text in tokens
        )
    write = _decimal_writer(tokens)
    for index, code in enumerate(codes):
        if code in ("e+", "e-"):
            write = partial(_show_scientific, tokens[:index], tokens[index], tokens[index + 1 :])
            break
        if code == "/" and index and codes[index - 1] in _PLACES:
            write = partial(_show_fraction, tokens)
            break
    scale = Decimal(1).scaleb(2 * codes.count("%"))
    # Spreadsheets round the 15 digits that they show, half away from zero.
    return lambda number: write(Decimal(f"{number:.15g}") * scale)


def _split(tokens: tuple[_Token, ...]) -> tuple[tuple[_Token, ...], tuple[_Token, ...]]:
    point = next((index for index, token in enumerate(tokens) if token.code == "."), len(tokens))
    return tokens[:point], tokens[point:]


def _count_places(tokens: tuple[_Token, ...]) -> int:
    return sum(token.code in _PLACES for token in tokens)


def _round(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)


@lru_cache(maxsize=1024)
def _decimal_writer(tokens: tuple[_Token, ...]) -> Callable[[Decimal], str]:
    before, after = _split(tokens)
    is_grouped = re.search(r"[0#?],+[0#?]", "".join(token.code or " " for token in tokens))
    write_whole = _whole_writer(before, is_grouped=bool(is_grouped))
    scale, step = (Decimal(1).scaleb(-n) for n in (3 * _thousands(tokens), _count_places(after)))
    # After the point: literal text, then what a run of places shows for each count of digits.
    runs: list[tuple[str, int, int, list[str]]] = []
    literal, start = "", 0
    for is_places, run in groupby(after, lambda token: token.code in _PLACES):
        if is_places:
            codes = "".join(token.code for token in run)
            pads = ["0" * codes.count("0", filled) for filled in range(len(codes) + 1)]
            runs.append((literal, start, start + len(codes), pads))
            literal, start = "", start + len(codes)
        else:
            literal = "".join(text for code, text in run if code != ",")

    def write(number: Decimal) -> str:
        whole, _, fraction = f"{_ROUNDING.quantize(number * scale, step):f}".partition(".")
        text, fraction = write_whole(whole.lstrip("0")), fraction.rstrip("0")
        for lead, first, stop, pads in runs:
            digits = fraction[first:stop]
            text += lead + digits + pads[len(digits)]
        return text + literal

    return write


def _whole_writer(tokens: tuple[_Token, ...], *, is_grouped: bool = False) -> Callable[[str], str]:
    """Write digits into their places from the right; the first place takes all that are left."""
    places = "".join(token.code for token in tokens if token.code in _PLACES)
    least = len(places.lstrip("#?"))
    literals = [""]  # before each place, and after the last
    for code, text in tokens:
        if code in _PLACES:
            literals.append("")
        elif code != ",":
            literals[-1] += text
    first, last = literals[0], literals[-1] * bool(places)
    # Each literal between places, with the characters that stand to the right of it.
    inner = [
        (text, count + (count - 1) // 3 * is_grouped)
        for count, text in zip(range(len(places) - 1, 0, -1), literals[1:], strict=False)
        if text
    ]

    def write(digits: str) -> str:
        digits = digits.zfill(least)
        if is_grouped and places and len(digits) > 3:
            digits = f"{int(digits):0{len(digits) + (len(digits) - 1) // 3},}"
        text = first
        for literal, count in inner:
            text, digits = text + digits[:-count] + literal, digits[-count:]
        return text + digits + last

    return write


def _show_scientific(
    mantissa: tuple[_Token, ...], letter: _Token, exponent: tuple[_Token, ...], number: Decimal
) -> str:
    step, decimals = map(_count_places, _split(mantissa))
    step = max(step, 1)
    power = number.adjusted() // step * step if number else 0
    if _round(number.scaleb(-power), decimals) >= 10**step:
        power += step
    sign = "-" if power < 0 else letter.code[1].strip("-")
    digits = _decimal_writer(mantissa)(number.scaleb(-power))
    return digits + letter.text[0] + sign + _whole_writer(exponent)(str(abs(power)))


def _show_fraction(tokens: tuple[_Token, ...], number: Decimal) -> str:
    layout = "".join(token.text for token in tokens)
    match = re.fullmatch(r"(.*?)([0#?,]+ +)?[0#?]+/([1-9]\d*|[0#?]+)(.*)", layout, re.DOTALL)
    if not match:
        return _decimal_writer(tokens)(number)
    prefix, has_whole, below, suffix = match.groups()
    if below[0] in _PLACES:
        nearest = Fraction(number).limit_denominator(10 ** len(below) - 1)
        numerator, denominator = nearest.as_integer_ratio()
    else:
        numerator, denominator = int(_round(number * int(below), 0)), int(below)
    whole, rest = divmod(numerator, denominator) if has_whole else (0, numerator)
    text = f"{whole or ''} {rest}/{denominator}".lstrip() if rest or not has_whole else str(whole)
    return prefix + text + suffix


def _show_moment(section: _Section, days: float) -> str:
    codes = [token.code for token in section.tokens]
    places = min(codes.count("0"), 3)
    step = 10 ** (3 - places)
    is_negative = days < 0 and section.kind == Kind.TIME
    milliseconds = (round((-days if is_negative else days) * DAY_MS) + step // 2) // step * step
    moment = to_datetime(milliseconds / DAY_MS)
    has_half_day = not _HALF_DAYS.keys().isdisjoint(codes)
    clock = moment.replace(hour=moment.hour % 12 or 12) if has_half_day else moment
    thousandths = iter(f"{milliseconds % 1000:03}")
    text = "-" if is_negative else ""
    for code, literal in section.tokens:
        if code.startswith("["):
            text += str(milliseconds // 1000 // _SECONDS[code[1]]).zfill(len(code) - 2)
        elif code == "0":
            text += next(thousandths, "0")
        elif code in _HALF_DAYS:
            text += _HALF_DAYS[code][moment.hour >= 12]
        else:
            text += _FIELDS[code](clock) if code in _FIELDS else literal
    return text
