"""Show a stored number as its spreadsheet format does (ECMA-376, part 1, 18.8.31)."""

from __future__ import annotations

import calendar
import math
import operator
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache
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


@lru_cache(maxsize=4096)
def show(kind: int, number: float, code: str) -> str:
    """Give the text of a stored value, without the padding that only aligns it."""
    if kind == Kind.BOOLEAN:
        return "TRUE" if number else "FALSE"
    if kind == Kind.NUMBER and code == "General":
        return _general(number)
    if not math.isfinite(number):
        return str(number)
    section, is_signed = _choose(_parse(code), number)
    in_calendar = FIRST_DAY <= number < END_DAY
    if section.kind != Kind.NUMBER:
        return _show_moment(section, number).strip() if in_calendar else _general(number)
    if kind != Kind.NUMBER and in_calendar:
        return str(from_stored(kind, number))
    text = _show_number(section.tokens, abs(number)).strip()
    if not text:  # a filled cell is never shown as a blank
        return _general(number)
    return "-" + text if is_signed and re.search("[1-9]", text) else text


def _choose(sections: tuple[_Section, ...], number: float) -> tuple[_Section, bool]:
    """Pick the section for a number, and say whether a minus sign is still to be written."""
    defaults = [(">=" if len(sections) == 2 else ">", 0.0), ("<", 0.0)]
    for section, default in zip(sections[:-1], defaults, strict=False):
        test, bound = section.condition or default
        if _TESTS[test](number, bound):
            return section, number < 0 and not (test.startswith("<") and bound <= 0)
    is_for_negatives = len(sections) == 2 and not sections[0].condition
    return sections[-1], number < 0 and not is_for_negatives


def _general(number: float) -> str:
    text = f"{number + 0.0:.15g}"
    return f"{Decimal(text):f}" if 1e-9 <= abs(number) < 1e-4 else text.upper()


def _show_number(tokens: tuple[_Token, ...], number: float) -> str:
    codes = [token.code for token in tokens]
    if "general" in codes or not any(code in _PLACES for code in codes):
        return "".join(_general(number) if code == "general" else text for code, text in tokens)
    # Spreadsheets round the 15 digits that they show, half away from zero.
    exact = Decimal(f"{number:.15g}").scaleb(2 * codes.count("%"))
    for index, code in enumerate(codes):
        if code in ("e+", "e-"):
            return _show_scientific(tokens[:index], tokens[index], tokens[index + 1 :], exact)
        if code == "/" and index and codes[index - 1] in _PLACES:
            return _show_fraction(tokens, exact)
    return _show_decimal(tokens, exact)


def _split(tokens: tuple[_Token, ...]) -> tuple[tuple[_Token, ...], tuple[_Token, ...]]:
    point = next((index for index, token in enumerate(tokens) if token.code == "."), len(tokens))
    return tokens[:point], tokens[point:]


def _count_places(tokens: tuple[_Token, ...]) -> int:
    return sum(token.code in _PLACES for token in tokens)


def _round(number: Decimal, places: int) -> Decimal:
    return number.quantize(Decimal(1).scaleb(-places), context=_ROUNDING)


def _show_decimal(tokens: tuple[_Token, ...], number: Decimal) -> str:
    layout = "".join(token.code or " " for token in tokens)
    before, after = _split(tokens)
    rounded = _round(number.scaleb(-3 * _thousands(tokens)), _count_places(after))
    whole, _, fraction = f"{rounded:f}".partition(".")
    text = _fill_whole(before, whole.lstrip("0"), bool(re.search(r"[0#?],+[0#?]", layout)))
    digits = iter(fraction.rstrip("0"))
    for code, literal in after:
        if code in _PLACES:
            text += next(digits, "0" if code == "0" else "")
        elif code != ",":
            text += literal
    return text


def _fill_whole(tokens: tuple[_Token, ...], digits: str, is_grouped: bool = False) -> str:
    """Write digits into their places from the right; the first place takes all that are left."""
    places = [index for index, token in enumerate(tokens) if token.code in _PLACES]
    pieces = ["" if code in (*_PLACES, ",") else text for code, text in tokens]
    if not places:
        return "".join(pieces) + digits
    zeros = [index for index in places if tokens[index].code == "0"]
    digits = digits.zfill(sum(index >= zeros[0] for index in places) if zeros else 0)
    for power, digit in enumerate(reversed(digits)):
        place = places[max(len(places) - 1 - power, 0)]
        comma = "," if is_grouped and power and power % 3 == 0 else ""
        pieces[place] = digit + comma + pieces[place]
    return "".join(pieces)


def _show_scientific(
    mantissa: tuple[_Token, ...], letter: _Token, exponent: tuple[_Token, ...], number: Decimal
) -> str:
    step, decimals = map(_count_places, _split(mantissa))
    step = max(step, 1)
    power = number.adjusted() // step * step if number else 0
    if _round(number.scaleb(-power), decimals) >= 10**step:
        power += step
    sign = "-" if power < 0 else letter.code[1].strip("-")
    digits = _show_decimal(mantissa, number.scaleb(-power))
    return digits + letter.text[0] + sign + _fill_whole(exponent, str(abs(power)))


def _show_fraction(tokens: tuple[_Token, ...], number: Decimal) -> str:
    layout = "".join(token.text for token in tokens)
    match = re.fullmatch(r"(.*?)([0#?,]+ +)?[0#?]+/([1-9]\d*|[0#?]+)(.*)", layout, re.DOTALL)
    if not match:
        return _show_decimal(tokens, number)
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
    has_half_day = any(code in _HALF_DAYS for code in codes)
    hour = (moment.hour % 12 or 12) if has_half_day else moment.hour
    month, weekday = calendar.month_name[moment.month], calendar.day_name[moment.weekday()]
    numbers = {
        "m": moment.month,
        "d": moment.day,
        "h": hour,
        "n": moment.minute,
        "s": moment.second,
    }
    fields = {
        **{letter: str(number) for letter, number in numbers.items()},
        **{letter * 2: f"{number:02}" for letter, number in numbers.items()},
        **{code: names[moment.hour >= 12] for code, names in _HALF_DAYS.items()},
        **dict.fromkeys(("y", "yy"), f"{moment.year % 100:02}"),
        **dict.fromkeys(("yyy", "yyyy", "e", "ee", "bb", "bbbb"), str(moment.year)),
        **dict.fromkeys(("g", "gg", "ggg"), ""),  # an era; its year is given as the common one
        **{"mmm": month[:3], "mmmm": month, "mmmmm": month[0], "ddd": weekday[:3], "dddd": weekday},
        "aaa": "一二三四五六日"[moment.weekday()],
        "aaaa": "星期" + "一二三四五六日"[moment.weekday()],
    }
    thousandths = iter(f"{milliseconds % 1000:03}")
    text = "-" if is_negative else ""
    for code, literal in section.tokens:
        if code.startswith("["):
            text += str(milliseconds // 1000 // _SECONDS[code[1]]).zfill(len(code) - 2)
        else:
            text += next(thousandths, "0") if code == "0" else fields.get(code, literal)
    return text
