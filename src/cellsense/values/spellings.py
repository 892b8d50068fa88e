"""How numbers, dates and missing values are spelled in text.

The rules read a text's *shape*: the text with every digit turned into 9, but for a leading 0. A
million numbers have a few dozen shapes.
"""

from __future__ import annotations

import re
import unicodedata
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from cellsense.core.sheet import Kind
from cellsense.text.periods import MONTH_NUMBERS
from cellsense.values.currencies import CURRENCY, WORD_CODES
from cellsense.values.marks import RAISED


class Form(IntEnum):
    """What a text looks like, before its column has a say. From DIGITS on, it has a number."""

    TEXT = 0
    CODE = 1  # 00417, or too many digits for a number
    DOTTED = 2  # 1.2.3: a version, an address or a numbered heading
    MEASURED = 3  # 33g: text, unless it is a stray among plain numbers of its size
    ERROR = 4
    MARK = 5  # .. or n/a, which can only mean "no value"
    WEAK_MARK = 6  # x or NA, which may be a tick, or Namibia
    DIGITS = 7  # 417: a number, or a code if its column holds codes
    NUMBER = 8
    FLAGGED = 9  # 12.5 p: a flag among plain numbers, else likely a unit
    MONEY = 10  # a number with a currency
    WEAK_MONEY = 11  # TRY 5 or PHP 7: an amount only among others
    CREDIT = 12  # 12.50 Cr: positive where debits are marked too, else perhaps crores
    DEBIT = 13
    DATE = 14
    TIME = 15
    BOOLEAN = 16


KIND_OF_FORM = (
    *[Kind.TEXT] * 4,
    *(Kind.ERROR, Kind.MISSING, Kind.MISSING),
    *[Kind.NUMBER] * 7,
    *(Kind.DATE, Kind.TIME, Kind.BOOLEAN),
)
NO_NUMBER = ""


class Spelling(NamedTuple):
    """A recipe for the number in every text of one shape.

    Each ``#`` of a template takes the next of the text's digits, and the result is a float
    literal. A date comes out as eight digits, and a time of day as HHMMSS.
    """

    form: Form
    template: str = NO_NUMBER
    other: str = NO_NUMBER  # by decimal comma or day first, if the shape allows that as well
    point: str = ""  # the decimal separator, if the shape allows only one
    order: str = ""  # of a date's fields: ymd, mdy or dmy
    clock: str = NO_NUMBER  # the template of a time of day, from the digits that follow
    half_day: int = 0  # 1 for a.m., 2 for p.m.


TEXT = Spelling(Form.TEXT)
MAX_LENGTH = 64

_MARKS = re.compile(
    r"[.·…]{2,6}|[.·…:]|\. \.(?: \.)?|[-_=]{2,}|[-/\\]"
    r"|n[./] ?[acdrs]\.?|nan|null|\((?:[a-z]|n[asr])\)"
    r"|\[[a-z]{1,3}\]|not (?:available|applicable|reported|stated)|no data|unavailable"
    r"|suppressed|confidential|\$ ?-{1,2}|- ?[%€]",
    re.IGNORECASE,
)
_WEAK_MARKS = re.compile(
    r"[xX×FcCsSuUzZDmaw#?_]|[*†‡§¶]{1,3}|\((?:\*+|[-†‡#])\)|\[9{1,2}\]"
    r"|(?i:n[acdpmrs]|nil|none|-?inf|-?infinity|unknown|missing|tb[ad])"
    r"|[xX]{2,3}|无|暂无|不详|缺失|不适用|不適用|暫無|不詳|無"
)
_ERRORS = re.compile(
    r"#(?:NULL!|DIV/9!|VALUE!|REF!|NAME\?|NUM!|N/A|SPILL!|CALC!|GETTING_DATA|#{2,})"
)
_FLAG = r" ?[bcdefprsuEPR]| [bcdepsu]{2}"
# Units that cannot be a scale, as k and m can.
_UNIT = (
    r" ?(?:[kmµμ]?g|lbs?|oz|[kcm]m|m[lL]|ha|hrs?|mins?|days?|pcs|kWh|千?克|公斤|吨|[个件人天岁])"
)
_SIDE = r" ?(?i:cr|dr)\.?"
_NOTE_MARK = r" ?[*†‡§]{1,3}| ?\[(?:[a-z]|9{1,2}|note 9{1,2})\]| ?\([a-zA-Z]{1,2}\)"
_AMOUNT = re.compile(
    rf"(?P<before>(?:[-+(△] ?|{CURRENCY} ?){{0,3}})"
    r"(?P<body>[.,]?[09](?:[09.,' ]*[09])?)(?P<exponent>[eE][-+]?9{1,3}|)"
    rf"(?P<after>(?: ?[%‰)]| ?{CURRENCY}|-){{0,3}})"
    rf"(?:{_NOTE_MARK}|(?P<side>{_SIDE})|(?P<flag>{_FLAG}))?"
)
_BODIES = tuple(
    re.compile(
        rf"(?P<whole>[09]*|9{{1,3}}(?P<gap>[{group}' ])999(?:(?P=gap)999)*|9{{1,2}}(?:,99)+,999)"
        rf"(?:[{point}](?P<fraction>9+))?"
    )
    for point, group in (".,", ",.")
)
_MONTHS = {name: f"{number:02}" for name, number in MONTH_NUMBERS.items()}
_CLOCK = r"(?P<clock>(?P<hour>99?):99(?P<seconds>:99(?:\.9{1,3})?)?)(?: ?(?P<half>[ap])\.?m\.?)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _YEAR = r"(?P<day>99?)(?:st|nd|rd|th)?", r"(?P<year>9999|99)"
_DATES = (
    r"(?P<year>9999)(?P<gap>[-/.])(?P<month>99?)(?P=gap)(?P<day>99?)",
    r"(?P<year>9999) ?[年년] ?(?P<month>99?) ?[月월] ?(?P<day>99?) ?[日号일]",
    # 10-5-12 is as likely a year first, or wins, draws and losses.
    r"(?P<month>99?)(?P<either>[-/])(?P<day>99?)(?P=either)(?P<year>9999|(?<=/)99)",
    r"(?P<day>99?)\. ?(?P<month>99?)\. ?(?P<year>9999|(?<=99\.99\.)99)",
    rf"{_WEEKDAY}{_DAY}(?:[-/. ]| of )?(?P<name>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
    rf"{_WEEKDAY}(?P<name>[a-z]{{3,9}})\.?[- ]{_DAY}(?:,? |[-,])(?P<year>9999)",
)
_UNSEEN = (
    "\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069\ufeff"
)
_TO_ASCII = str.maketrans("‐‑‒–—―−’٪", "-------'%", _UNSEEN)
# In RE2's syntax. All that has a spelling matches this, and most words and IDs do not.
CANDIDATE = (
    rf"^(?:(?:\PL|{CURRENCY}|[eETZ年月日号년월일]|(?i:{'|'.join(_MONTHS)}|{_WEEKDAY}"
    rf"|9(?:st|nd|rd|th)|of|[ap]\.?m))*(?:{_SIDE}|{_FLAG}|{_NOTE_MARK}|{_UNIT})?|[^09]{{1,3}}"
    rf"|(?i:true|false|{_MARKS.pattern})|{_WEAK_MARKS.pattern}|{_ERRORS.pattern})$"
)


@lru_cache(maxsize=16384)
def spell(shape: str) -> Spelling:
    """Find the spelling of a shape."""
    if not shape.strip(RAISED):
        return Spelling(Form.WEAK_MARK)  # a footnote in place of the value
    text = unicodedata.normalize("NFKC", shape).translate(_TO_ASCII).strip()
    digits = _count_digits(shape)
    if text != shape and sum(map(str.isdigit, text)) != digits:
        return TEXT  # such as ½ or ①
    if text.upper() in ("TRUE", "FALSE"):
        return Spelling(Form.BOOLEAN, str(int(text.upper() == "TRUE")))
    for pattern, form in (_ERRORS, Form.ERROR), (_MARKS, Form.MARK), (_WEAK_MARKS, Form.WEAK_MARK):
        if pattern.fullmatch(text):
            return Spelling(form)
    if not digits or re.search("，(?!999)", shape):  # a Chinese comma parts thousands, or a list
        return TEXT
    if re.fullmatch(rf"(?:0|9{{1,6}})(?:\.9+)?{_UNIT}", shape):
        return Spelling(Form.MEASURED)
    spelling = _spell_number(text) or _spell_moment(text.replace("0", "9").lower())
    return spelling or (Spelling(Form.DOTTED) if re.fullmatch(r"[09]+(?:\.9+){2,}", text) else TEXT)


def _count_digits(text: str) -> int:
    return text.count("9") + text.count("0")


def _spell_number(text: str) -> Spelling | None:
    if re.fullmatch(r"09+|9{16,}|\+9{9,}", text):
        return Spelling(Form.CODE)
    match = _AMOUNT.fullmatch(text)
    # Not flat 12b, the 1990s, part 12E4, or ages 65-.
    if not match or re.fullmatch(r"[09]+(?:[a-zA-Z]9*|-)", text):
        return None
    signs = match["before"] + match["after"]
    scale = "e-2" if "%" in signs else "e-3" if "‰" in signs else ""
    exponent = match["exponent"].replace("9", "#")
    if signs.count("(") != signs.count(")") or (scale and exponent):
        return None
    # △ is the minus sign of Japanese accounts.
    sign = "-" if re.search("[-△]", signs) or ("(" in signs and "+" not in signs) else ""
    form = _number_form(match)
    sign = "-" if form == Form.DEBIT else sign
    point, comma = (
        digits and sign + digits + (exponent or scale)
        for digits in (_number_template(pattern, match["body"]) for pattern in _BODIES)
    )
    if point and comma:
        return Spelling(form, point, NO_NUMBER if comma == point else comma)
    return Spelling(form, point or comma, point="." if point else ",") if point or comma else None


def _number_form(match: re.Match[str]) -> Form:
    signs = match["before"] + match["after"]
    if match["side"]:
        return Form.CREDIT if "c" in match["side"].lower() else Form.DEBIT
    if match["flag"] or re.fullmatch(r"9{1,3} ?\([a-z]\)", match[0]):  # or clause 14 (b)
        return Form.FLAGGED
    if signs.strip("-+()△%‰ "):
        is_weak = re.search(WORD_CODES, signs) and not re.search("[., ]99", match["body"])
        return Form.WEAK_MONEY if is_weak else Form.MONEY
    return Form.DIGITS if match[0].isdigit() else Form.NUMBER


def _number_template(pattern: re.Pattern[str], body: str) -> str:
    match = pattern.fullmatch(body)
    if not match or match["whole"].startswith("09"):
        return NO_NUMBER
    whole, fraction = _count_digits(match["whole"]), len(match["fraction"] or "")
    return NO_NUMBER if whole > 15 else "#" * whole + ("." + "#" * fraction).rstrip(".")


def _spell_moment(text: str) -> Spelling | None:
    # 3:45 alone may be hours, minutes or a score.
    if (match := re.fullmatch(_CLOCK, text)) and (match["seconds"] or match["half"]):
        return _with_clock(Spelling(Form.TIME, "0"), match)
    for pattern in _DATES if text.count("9") > 2 and not text.isdigit() else ():
        match = re.fullmatch(rf"{pattern}(?:(?:t|,? ){_CLOCK}z?)?", text)
        if match and (spelling := _spell_date(match)):
            return _with_clock(spelling, match) if match["clock"] else spelling
    return None


def _spell_date(match: re.Match[str]) -> Spelling | None:
    parts = match.groupdict()
    month = _MONTHS.get(parts["name"]) if "name" in parts else _padded(parts["month"], 2)
    if not month:
        return None
    fields = {
        match.start("name" if "name" in parts else "month"): ("m", month),
        match.start("day"): ("d", _padded(parts["day"], 2)),
        match.start("year"): ("y", _padded(parts["year"], 4)),
    }
    order, template = map("".join, zip(*(fields[start] for start in sorted(fields)), strict=True))
    return Spelling(Form.DATE, template, template if "either" in parts else NO_NUMBER, order=order)


def _with_clock(spelling: Spelling, match: re.Match[str]) -> Spelling:
    seconds = match["seconds"][1:].replace("9", "#") if match["seconds"] else "00"
    half_day = " ap".index(match["half"] or " ")
    return spelling._replace(clock=_padded(match["hour"], 2) + "##" + seconds, half_day=half_day)


def _padded(digits: str, width: int) -> str:
    return ("#" * len(digits)).rjust(width, "0")
