"""Units of measure, as titles and headers give them: "(£m)", "in thousand tonnes", "单位：万元"."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from cellsense.text.periods import YEAR

_SCALES = {  # the largest first, since 万亿 starts as 万 does
    1e12: r"trillions?|tn|万亿",
    1e9: r"billions?|bn|bln|milliards?|mrd|十亿",
    1e8: r"100 million|亿",
    1e7: r"crores?|千万",
    1e6: r"millions?|mn|mln|mio|mill?|百万",
    1e4: r"10[, ]?000|万",
    1e3: r"thousands?|ths?d?|'?000'?s?|1[, ]?000s?|milliers?|tsd|千(?![克米瓦])",
    1e2: r"hundreds?|百",
}
_LETTER_SCALES = {"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9}  # beside a currency, or in a format
_MONEY = (
    r"(?:us|a|c|hk|nz|s|r)?\$|[€£¥₹₩₽]|usd|eur|gbp|jpy|cny|rmb|chf|cad|aud|nzd|hkd|sgd|inr|sek|nok"
    r"|dkk|pln|brl|zar|krw|mxn|dollars?|euros?|pounds?|yuan|yen|rupees?|francs?|cents?|pence"
    r"|人民币|[美欧日港]?元|港币|英镑"
)
_PERCENT = r"[%‰]|per ?cent(?:age)?s?(?: points?)?|pct|百分比|个?百分点"
_PHYSICAL = (
    r"tonnes?|tons?|[kmµμ]g|lbs?|oz|(?:kilo|milli)?grams?|[kcm]m[23]?|m[23]|ha|hectares?|acres?"
    r"|(?:kilo|centi)?met(?:re|er)s?|ft|lit(?:re|er)s?|ml|gallons?|barrels?"
    r"|bushels?|[kmgt]wh?|[mgtp]j|[km]?toe|kt|mt|btu|kcal|°[cf]|mph|ppm|[kmg]b"
    r"|吨(?:标准煤|公里)?|公斤|千?克|公里|[千厘毫]?米|[平立]方(?:米|公里|千米)|公顷|亩|毫?升|千瓦时?"
)
# These are units only where a unit is expected: "Weight (g)", but not a column "Hours".
_WEAK = (
    r"numbers?|no|counts?|units?|persons?|people|head|pieces?|households?|fte|years?|months?|weeks?"
    r"|days?|hours?|hrs?|minutes?|mins?|seconds?|ms|miles?|feet|inches|[gtml]"
    r"|[人户个件项家台辆套只头所张次箱份艘天年岁]|小时|分钟"
)
_FILLERS = (
    r"of|in|de|d'|u\.?s\.?|canadian|australian|sterling|metric|short|cubic|square|sq|current"
    rf"|constant|chained|real|nominal|{YEAR}|prices|co2e?|equivalent|oil"
)
_KINDS = {
    **{f"scale{place}": words for place, words in enumerate(_SCALES.values())},
    **{"money": _MONEY, "percent": _PERCENT, "physical": _PHYSICAL, "weak": _WEAK},
    **{"letter": "k|b", "filler": _FILLERS},
}
_WORD_END = r"(?:(?<![a-z])|(?![a-z]))(?:(?<!\d)|(?!\d))"
_ANY_WORD = "|".join(f"(?P<{kind}>{words})" for kind, words in _KINDS.items())
_WORD = re.compile(rf"[ .,]*(?:{_ANY_WORD}){_WORD_END}")
_TAIL = re.compile(r" ?/ ?\w{1,12}| per [\w,]+(?: \w+)?|,? (?:except|unless)\b[^)\]]*")
_STATED = re.compile(
    r"(?:^\W*|[(\[;,.] ?)(?:units?(?: of measure(?:ment)?)?|unité|einheit) ?: ?([^;]+)"
    r"|(?<![制报告设工])(?<!填表)[单單単] *位 *: *([^\s;]+)",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"[(\[【]([^()\[\]【】]+)[)\]】]")
_LEAD = re.compile(
    r"(?:all )?(?:(?:amounts|figures|values|numbers|data|estimates) )?(?:are )?"
    r"(?:(?:shown|expressed|stated|given) )?(?:in|en) "
)
_OPENINGS = re.compile(r"\b(?:in|en) |[,;:/] ?| [-–—] | (?=[$€£¥%]|'000)")
_CLOSING = re.compile(r"\.? *(?:$|[.,;:()\[\]]|(?:and|at|by|for|[-–—]) )")
_A_WORD = re.compile(r"[^\W\d]{2}|[\u4e00-\u9fff]")
_LONGEST_READ, _LONGEST_UNIT = 400, 60


class Unit(NamedTuple):
    """A unit, in the sheet's own words."""

    text: str
    scale: float = 1.0  # 1,000 for "thousand tonnes"
    kinds: frozenset[str] = frozenset()  # of "money", "percent", "physical" and "weak"

    @property
    def key(self) -> tuple[float, frozenset[str]]:
        """What two spellings of one unit share, as "$ million" and "millions of $" do."""
        words = _words(_folded(self.text).lower(), 0)
        named = {w[w.lastgroup or 0].rstrip("s") for w in words if w.lastgroup in self.kinds}
        rest = self.text[words[-1].end() :] if words else self.text
        return self.scale, frozenset({*named, rest.strip().lower()})


def as_unit(text: str) -> Unit | None:
    """Read a text that stands where a unit does. Unknown words pass, but no mark such as "(p)"."""
    bare = _folded(text).strip("()[]【】 ")
    return unit_in(text) or _whole(bare) or (Unit(bare) if _A_WORD.search(bare) else None)


@lru_cache(maxsize=1 << 12)
def unit_in(text: str) -> Unit | None:
    """Find the unit that a title or a header states.

    >>> unit_in("Table 2. Harvest by region (thousand tonnes), 2024")[:2]
    ('thousand tonnes', 1000.0)
    """
    text = _folded(text[:_LONGEST_READ])
    if stated := _STATED.search(text):
        words = (stated[1] or stated[2]).strip(" .")
        words = words.rstrip(")]") if words.count("(") < words.count(")") else words
        if unit := _phrase(words, 0):
            return unit
        # 单位 also means an organisation, whose name is longer than a unit's.
        return (
            Unit(words)
            if len(words) <= (_LONGEST_UNIT if stated[1] else 8 * ("、" in words) or 3)
            else None
        )
    for inside in reversed(_BRACKETED.findall(text)):
        if unit := _whole(inside.strip()):
            return unit
    for start in (0, *(opening.end() for opening in _OPENINGS.finditer(text.lower()))):
        if (unit := _phrase(text, start)) and (unit.scale > 1 or unit.kinds - {"weak"}):
            return unit
    return next(filter(None, map(unit_in, _BRACKETED.findall(text))), None)


def is_unit(text: str) -> bool:
    """Say whether a text gives a unit and little else, as "Bushels per acre" does."""
    unit = unit_in(text) or _whole(_folded(text).strip("()[]【】 "))
    return unit is not None and 2 * len(unit.text) > len(text.strip())


@lru_cache(maxsize=1 << 10)
def unit_around_number(affix: str) -> Unit | None:
    """Read what is written around a number, by its format or by hand: "$", "kg", "€ m"."""
    affix = _folded(affix).strip(" ()+-")
    if affix.lower() in _LETTER_SCALES and affix not in ("m", "mm"):
        return Unit(affix, _LETTER_SCALES[affix.lower()])
    return _whole(affix)


def _folded(text: str) -> str:
    """Even out spaces and wide characters. The result keeps its length in lower case."""
    text = text.replace("’", "'").replace("‘", "'").replace("İ", "I")
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _words(lower: str, position: int) -> list[re.Match[str]]:
    words = []
    while word := _WORD.match(lower, position):
        words.append(word)
        position = word.end()
    while words and words[-1].lastgroup == "filler" and not words[-1][0].endswith(("ces", "ent")):
        words.pop()
    return words


def _whole(text: str) -> Unit | None:
    unit = _phrase(text, 0)
    return unit if unit and text.rstrip(" .").endswith(unit.text) else None


def _phrase(text: str, start: int) -> Unit | None:
    """Read the words of a unit from `start`, if a clause ends with them."""
    lower = text.lower()
    if lead := _LEAD.match(lower, start):
        start = lead.end()
    words = _words(lower, start)
    while words and words[0]["filler"] and words[0]["filler"].isdigit():
        if not lower.startswith(" ", words[0].end()):
            return None  # 2014年 is a year, and 年 no unit
        start = words.pop(0).end()
    if not words:
        return None
    end = words[-1].end()
    if tail := _TAIL.match(lower, end):
        end = tail.end()
    is_inside_number = lower[:start].rstrip(",")[-1:].isdigit() and lower[start].isdigit()
    if is_inside_number or not _CLOSING.match(lower, end):
        return None
    kinds = {word.lastgroup or "" for word in words}
    scales = [list(_SCALES)[int(kind[5:])] for kind in kinds if kind.startswith("scale")]
    letter = words[-1][0].strip(" ,.")
    if "money" in kinds and not scales and letter in _LETTER_SCALES:
        scales, kinds = [_LETTER_SCALES[letter]], {"money"}
    kinds &= {"money", "percent", "physical", "weak"}
    is_bare_number = lower[start:end].replace(",", "").replace(" ", "").lstrip("0").isdigit()
    if is_bare_number or not (kinds or scales):
        return None
    return Unit(text[start:end].strip(" ,."), math.prod(scales, start=1.0), frozenset(kinds))
