"""What the wording of a label suggests. Cues are evidence for the network and the decoder."""

import re
from functools import lru_cache

from cellsense.text.periods import MONTH, YEAR


class Cue:
    """The kinds of wording, as bits. Plain integers, since flags of an enum are slow to test."""

    TOTAL_WORD = 1 << 0  # "Total Care" too
    TOTAL_ALONE = 1 << 1
    ALL = 1 << 2
    OF_WHICH = 1 << 3
    SUMMARY = 1 << 4  # an average or a change: derived, but not a sum
    UNIT = 1 << 5
    CAPTION = 1 << 6
    NOTE = 1 << 7
    YEAR = 1 << 8
    MONTH = 1 << 9
    QUARTER = 1 << 10
    NUMBERED = 1 << 11
    BULLET = 1 << 12
    COUNT = 13


_TOTAL = (
    r"\b(?:sub-? ?|sous-|grand )?(?:totals?|totale?s?|totaal|totalt|totaux|sum|summe|insgesamt|"
    r"gesamt(?:summe)?|zusammen|ensemble|i alt|yhteensä|altogether|итого|всего)\b|"
    r"[合总小共總] *[计計]|总 *[数额和]|総 *[数計額]|汇总|^[计計]$"
)
_MEASURE = (
    r"%|[$€£¥]|per ?cent(?:age)?s?|numbers?|thousands?|millions?|billions?|dollars?|euros?|yuan|"
    r"usd|eur|gbp|rmb|cny|tonnes?|tons?|kg|km|mw|gwh|persons|hours|'?000s?|1,000|mn|bn|"
    r"[百千万亿]*(?:元|美元|吨|人|户|公顷|千瓦时|平方米)"
)
_PATTERNS = {
    Cue.TOTAL_WORD: _TOTAL,
    Cue.TOTAL_ALONE: (
        rf"^\W*(?:{_TOTAL}|all|alle|tous|tot|全 *[部体])"
        r"(?: g[eé]n[eé]ral| due)?\W*(?:\(.*\)|（.*）|\d)?\W*$"
    ),
    Cue.ALL: r"^(?:all|both|overall|alle|tous|toutes|todos)\b|^全[部国省市县区体]",
    Cue.OF_WHICH: r"^\W*(?:of which|o/w|including|incl\.|thereof|dont|darunter)\b|^\W*其 *中|^#\D",
    Cue.SUMMARY: (
        r"\b(?:average|avg|mean|median|change|difference|variance)\b|平均|均值|增[长减]|差[额异]"
    ),
    Cue.UNIT: (
        rf"^\W*(?:units?|unité|einheit|(?:金额|计量|货币)?[单單単] *位) *[:：]"
        rf"|^[(\[（]?(?:(?:amounts|figures|dollars|values) )?(?:in |en )?"
        rf"(?:(?:{_MEASURE})(?: of| in)? ?){{1,3}}(?:, except.*)?[)\]）]?\.?$"
    ),
    Cue.CAPTION: r"^(?:table|tableau|tabelle|tabla|figure|chart|exhibit|annex|附?表)\W*[a-z]?\W?\d",
    Cue.NOTE: (
        r"^\W*(?:notes?|sources?|quelle|fuente|footnotes?|备? *注|说明|资料来源|数据来源)\W|^[*†]"
    ),
    Cue.YEAR: rf"^(?:[fc]y ?)?{YEAR}(?:[-–/](?:\d\d){{1,2}})?(?: ?年度?| ?\(?[a-z*]\)?)?$",
    Cue.MONTH: (
        rf"^{MONTH}\b\W*\d*$"
        r"|^[\d一二三四五六七八九十]{1,2} ?月份?$"
    ),
    Cue.QUARTER: r"^(?:\d{4}\W?)?(?:q[1-4]|[1-4]q)(?:\W?\d{2,4})?$|^第?[一二三四1-4]季度$",
    Cue.NUMBERED: r"^(?:[(（]?(?:\d{1,2}|[a-z]|[ivx]+|[一二三四五六七八九十]+)[.)）、])",
    Cue.BULLET: r"^[-–—•·*] ?[^\d\s]",
}
_SEARCHES = [(cue, re.compile(pattern).search) for cue, pattern in _PATTERNS.items()]
_LONGEST_READ = 80


@lru_cache(maxsize=1 << 14)
def cues_of(text: str) -> int:
    """Give the `Cue` bits of a text."""
    text = " ".join(text[: 2 * _LONGEST_READ].lower().split())[:_LONGEST_READ]
    return sum(cue for cue, search in _SEARCHES if search(text))


def loose_pattern(cues: int) -> str:
    """Give a pattern for RE2 that finds at least the texts, as typed, with one of some cues.

    RE2 knows word boundaries in ASCII only, so those are left out.
    """
    patterns = "|".join(pattern for cue, pattern in _PATTERNS.items() if cue & cues)
    loose = patterns.replace(r"\b", "").replace("$", " *$").replace(" ", r"(?:[\s\pZ]+)")
    return f"(?i:{loose})"


def leading_spaces(text: str) -> int:
    """Measure the indentation typed into a text: spaces of any width, or leading dots."""
    body = text.lstrip(" \xa0\t\u3000\u2002\u2003.…")
    lead = text[: len(text) - len(body)]
    return len(lead) + lead.count("\u3000") + 3 * lead.count("\t") if body else 0
