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


class Form(IntEnum):
    """What a text looks like, before its column has a say."""

    TEXT = 0
    DIGITS = 1  # 417: a number, or a code if its column holds codes
    CODE = 2  # 00417, or too many digits for a number
    NUMBER = 3
    FLAGGED = 4  # 12.5 p: a flag among plain numbers, else likely a unit
    DATE = 5
    TIME = 6
    BOOLEAN = 7
    ERROR = 8
    MARK = 9  # .. or n/a: means "no value" wherever it stands
    WEAK_MARK = 10  # x or NA: may be a tick, or Namibia


class Spelling(NamedTuple):
    """A recipe for the number in every text of one shape.

    Each ``#`` of a template takes the next of the text's digits, and the result is a float
    literal. The two templates are the two conventions: decimal point or comma, and month or day
    first. Dates come out as their three fields in a row, and times as HHMMSS.
    """

    form: Form
    templates: tuple[str, str] = ("nan", "nan")
    digits: tuple[int, int] = (0, 0)  # the span of the shape that holds the templates' digits
    year_first: bool = False
    clock: str = "0"  # the template of a time of day, from the digits that follow
    half_day: int = 0  # 1 for a.m., 2 for p.m.


TEXT = Spelling(Form.TEXT)
# Whatever has a spelling matches this, which spares the rules most of a sheet's words and IDs.
CANDIDATE = (
    r"^(?:\PL*\pL{0,3}\PL*\pL?\PL*(?:\pL{1,4}\PL*)?|.{1,5}|#.*"
    r"|(?i:(?:no|un|supp|conf|miss|n\W).{1,14})"
    r"|(?:\pL+\W+)?(?:[09]+\pL{0,2}\W*(?:of )?)?\pL+\W*[09]+\pL{0,2}\PL*(?i:[ap]\.?m\.?)?"
    r"|[09]{4}年.*)$"
)
MAX_LENGTH = 64

_MARKS = re.compile(
    r"[.·…]{2,6}|[.·…:]|\. \.(?: \.)?|-{1,4}|[/\\]|n[./] ?[acdrs]\.?|nan|null|\((?:[a-z]|n[asr])\)"
    r"|\[[a-z]{1,3}\]|not (?:available|applicable|reported|stated)|no data|unavailable"
    r"|suppressed|confidential|\$ ?-{1,2}|- ?[%€]",
    re.IGNORECASE,
)
_WEAK_MARKS = re.compile(
    r"[xX×FcCsSuUzZDmMaw#?_]|[*†‡]{1,3}|\(\*+\)|\(-\)|(?i:n[adpmr]|nil|none|unknown|missing|tb[ad])"
    r"|[xX]{2,3}|无|暂无|不详|缺失|不适用"
)
_ERRORS = re.compile(
    r"#(?:NULL!|DIV/9!|VALUE!|REF!|NAME\?|NUM!|N/A|SPILL!|CALC!|GETTING_DATA|#{2,})"
)
_CURRENCY = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫₱฿₦₴元円]|USD|EUR|GBP|CHF|JPY|CNY|RMB|CAD|AUD|INR|kr\.?|zł|Kč|Rs\.?)"
_AMOUNT = re.compile(
    rf"(?P<before>(?:[-+(△▲] ?|{_CURRENCY} ?){{0,3}})"
    r"(?P<body>[.,]?[09](?:[09.,' ]*[09])?)(?P<exponent>[eE][-+][09]{1,3}|(?<=\.9)[eE]9|)"
    rf"(?P<after>(?: ?[%‰)]| ?{_CURRENCY}|-){{0,3}})"
    r"(?: ?[*†‡§]{1,3}| ?\[(?:[a-z]|9{1,2}|note 9{1,2})\]| ?\([a-zA-Z]{1,2}\)"
    r"|(?P<flag> ?[bcdefprsuEPR]| [bcdepsu]{2}))?"
)
_BODIES = tuple(
    re.compile(
        rf"(?P<whole>[09]*|9{{1,3}}(?P<gap>[{group}' ])999(?:(?P=gap)999)*|9{{1,2}}(?:,99)+,999)"
        rf"(?:[{point}](?P<fraction>9+))?"
    )
    for point, group in (".,", ",.")
)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: f"{number:02}"
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4 if number == 9 else 3, None)
}
_CLOCK = (
    r"(?P<clock>(?P<hour>99?):99(?P<seconds>:99(?P<fraction>\.9{1,9})?)?)"
    r"(?: ?(?P<half>[ap])\.?m\.?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY, _YEAR = r"(?P<day>99?)(?:st|nd|rd|th)?", r"(?P<year>9999|99)"
_DATES = (
    r"(?P<year>9999)(?P<gap>[-/.])(?P<month>99?)(?P=gap)(?P<day>99?)",
    r"(?P<year>9999) ?[年년] ?(?P<month>99?) ?[月월] ?(?P<day>99?) ?[日号일]",
    rf"(?P<month>99?)(?P<either>[-/])(?P<day>99?)(?P=either){_YEAR}",
    r"(?P<day>99?)\. ?(?P<month>99?)\. ?(?P<year>9999|(?<=99\.99\.)99)",
    rf"{_WEEKDAY}{_DAY}(?:[-/. ]| of )?(?P<name>[a-z]{{3,9}})\.?,?[-/ ]?{_YEAR}",
    rf"{_WEEKDAY}(?P<name>[a-z]{{3,9}})\.?[- ]{_DAY}(?:,? |[-,])(?P<year>9999)",
)
_DASHES = str.maketrans("‐‑‒–—―−’", "-------'")


@lru_cache(maxsize=16384)
def spell(shape: str) -> Spelling:
    """Find the spelling of a shape. Its spans count digits, not characters."""
    text = unicodedata.normalize("NFKC", shape).translate(_DASHES)
    if _count_digits(text) != _count_digits(shape) or re.search("[1-8]", text):
        return TEXT  # such as ½ or ①
    if text.upper() in ("TRUE", "FALSE"):
        return Spelling(Form.BOOLEAN, (str(int(text.upper() == "TRUE")),) * 2)
    for pattern, form in (_ERRORS, Form.ERROR), (_MARKS, Form.MARK), (_WEAK_MARKS, Form.WEAK_MARK):
        if pattern.fullmatch(text):
            return Spelling(form)
    if not _count_digits(text):
        return TEXT
    return _spell_number(text) or _spell_moment(text.replace("0", "9").lower()) or TEXT


def _count_digits(text: str) -> int:
    return text.count("9") + text.count("0")


def _spell_number(text: str) -> Spelling | None:
    if re.fullmatch(r"09+|9{16,}|\+9{9,}", text):
        return Spelling(Form.CODE)
    match = _AMOUNT.fullmatch(text)
    if not match:
        return None
    body, signs = match["body"], match["before"] + match["after"]
    scale = "e-2" if "%" in signs else "e-3" if "‰" in signs else ""
    exponent = match["exponent"].replace("9", "#")
    minuses = len(re.findall("[-(△▲]", signs))
    is_label = match["flag"] and re.fullmatch(r"[09]+[a-zA-Z]", text)  # flat 12b, the 1990s
    is_open = text.endswith("-") and body.isdigit()  # 1990-, 65-
    if signs.count("(") != signs.count(")") or (scale and exponent) or is_label or is_open:
        return None
    point, comma = (
        f"{'-' if minuses else ''}{template}{exponent or scale}" if template else "nan"
        for template in (_number_template(pattern, body) for pattern in _BODIES)
    )
    if point == comma == "nan":
        return None
    form = Form.FLAGGED if match["flag"] else Form.DIGITS if text.isdigit() else Form.NUMBER
    return Spelling(form, (point, comma), (0, _count_digits(body + match["exponent"])))


def _number_template(pattern: re.Pattern[str], body: str) -> str | None:
    match = pattern.fullmatch(body)
    if not match or match["whole"].startswith("09"):
        return None
    whole, fraction = _count_digits(match["whole"]), len(match["fraction"] or "")
    return None if whole > 15 else "0" + "#" * whole + "." + "#" * fraction


def _spell_moment(text: str) -> Spelling | None:
    match = re.fullmatch(_CLOCK, text)
    # 3:45 alone may be hours, minutes or a score.
    if match and (match["seconds"] or match["half"]):
        return _with_clock(Spelling(Form.TIME, ("0", "0")), match)
    for pattern in _DATES:
        match = re.fullmatch(rf"(?P<date>{pattern})(?:(?:t|,? ){_CLOCK}z?)?", text)
        if match and (spelling := _spell_date(match)):
            return _with_clock(spelling, match) if match["clock"] else spelling
    return None


def _spell_date(match: re.Match[str]) -> Spelling | None:
    parts = match.groupdict()
    month = _MONTHS.get(parts["name"]) if "name" in parts else _padded(parts["month"], 2)
    if not month:
        return None
    day, year = _padded(parts["day"], 2), _padded(parts["year"], 4)
    digits = 0, _count_digits(parts["date"])
    if match.start("year") == 0:
        return Spelling(Form.DATE, (year + month + day,) * 2, digits, year_first=True)
    is_day_first = match.start("day") < match.start("name" if "name" in parts else "month")
    template = (day + month if is_day_first else month + day) + year
    if "either" in parts:
        return Spelling(Form.DATE, (template, template), digits)
    return Spelling(Form.DATE, ("nan", template) if is_day_first else (template, "nan"), digits)


def _with_clock(spelling: Spelling, match: re.Match[str]) -> Spelling:
    seconds = match["seconds"][1:].replace("9", "#") if match["seconds"] else "00"
    half_day = " ap".index(match["half"] or " ")
    return spelling._replace(clock=_padded(match["hour"], 2) + "##" + seconds, half_day=half_day)


def _padded(digits: str, width: int) -> str:
    return ("#" * len(digits)).rjust(width, "0")
