"""What the wording of a label suggests. Cues are evidence for the network and the decoder."""

import re
from enum import IntFlag, auto
from functools import lru_cache

import numpy as np

from cellsense.arrays import Ints
from cellsense.arrow import from_numpy
from cellsense.sheet import Kind
from cellsense.values import Values


class Cue(IntFlag):
    """A kind of wording."""

    TOTAL_WORD = auto()  # "Total Care" too
    TOTAL_ALONE = auto()
    ALL = auto()
    OF_WHICH = auto()
    SUMMARY = auto()  # an average or a change: derived, but not a sum
    UNIT = auto()
    CAPTION = auto()
    NOTE = auto()
    YEAR = auto()
    MONTH = auto()
    QUARTER = auto()
    NUMBERED = auto()
    BULLET = auto()


_TOTAL = (
    r"\b(?:sub-? ?|sous-|grand )?(?:totals?|totale?s?|totaal|totalt|totaux|sum|summe|insgesamt|"
    r"gesamt|zusammen|ensemble|итого|всего)\b|[合总小共總] *[计計]|总 *[数额和]|総 *[数計額]|汇总|^[计計]$"
)
_MEASURE = (
    r"%|[$€£¥]|per ?cent(?:age)?s?|numbers?|thousands?|millions?|billions?|dollars?|euros?|yuan|"
    r"usd|eur|gbp|rmb|cny|tonnes?|tons?|kg|km|mw|gwh|persons|hours|'?000s?|1,000|mn|bn|"
    r"[百千万亿]*(?:元|美元|吨|人|户|公顷|千瓦时|平方米)"
)
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_PATTERNS = {
    Cue.TOTAL_WORD: _TOTAL,
    Cue.TOTAL_ALONE: rf"^\W*(?:{_TOTAL})(?: g[eé]n[eé]ral| due)?\W*(?:\(.*\)|（.*）|\d)?\W*$",
    Cue.ALL: r"^(?:all|both|overall|alle|tous|toutes|todos)\b|^全[部国省市县区体]",
    Cue.OF_WHICH: r"^\W*(?:of which|o/w|including|incl\.|thereof|dont|darunter)\b|^\W*其 *中|^#\D",
    Cue.SUMMARY: r"\b(?:average|avg|mean|median|change|difference|variance)\b|平均|均值|增[长减]|差[额异]",
    Cue.UNIT: (
        rf"^\W*(?:units?|unité|einheit|(?:金额|计量|货币)?[单單単] *位) *[:：]"
        rf"|^[(\[（]?(?:(?:amounts|figures|dollars|values) )?(?:in |en )?"
        rf"(?:(?:{_MEASURE})(?: of| in)? ?){{1,3}}(?:, except.*)?[)\]）]?\.?$"
    ),
    Cue.CAPTION: r"^(?:table|tableau|tabelle|tabla|figure|chart|exhibit|annex|附?表)\W*[a-z]?\W?\d",
    Cue.NOTE: r"^\W*(?:notes?|sources?|quelle|fuente|footnotes?|备? *注|说明|资料来源|数据来源)\W|^[*†]",
    Cue.YEAR: r"^(?:[fc]y ?)?(?:1[89]|20)\d\d(?:[-–/](?:\d\d){1,2})?(?:年度?| ?\(?[a-z*]\)?)?$",
    Cue.MONTH: rf"^(?:{_MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\W*\d*$|^\w{{1,2}}月份?$",
    Cue.QUARTER: r"^(?:\d{4}\W?)?(?:q[1-4]|[1-4]q)(?:\W?\d{2,4})?$|^第?[一二三四1-4]季度$",
    Cue.NUMBERED: r"^(?:[(（]?(?:\d{1,2}|[a-z]|[ivx]+|[一二三四五六七八九十]+)[.)）、])",
    Cue.BULLET: r"^[-–—•·*] ?[^\d\s]",
}
_SEARCHES = [(int(cue), re.compile(pattern).search) for cue, pattern in _PATTERNS.items()]
_LONGEST_READ = 80
_TOTAL_CUES = Cue.TOTAL_WORD | Cue.TOTAL_ALONE | Cue.ALL | Cue.OF_WHICH | Cue.BULLET
# A quick first test, since a long table has few labels with any cue that bears on its hierarchy.
_MAY_BEAR_ON_TOTALS = re.compile(
    r"tota|sum|gesamt|zusam|ensem|ого|его|[计計总総]|^(?:\W|all|both|over|to[ud]|全|of |o/|incl|the|d[oa]|其)"
).search


@lru_cache(maxsize=1 << 14)
def cues_of(text: str) -> int:
    """Give the `Cue` bits of a text."""
    text = " ".join(text[: 2 * _LONGEST_READ].lower().split())[:_LONGEST_READ]
    return sum(cue for cue, search in _SEARCHES if search(text))


def typed_texts(values: Values, cells: Ints) -> tuple[list[str], Ints]:
    """List the distinct texts of `cells` as typed, then "", and give each cell's place in the list.

    Blanks and cells that hold no text point at the "".
    """
    is_text = (cells >= 0) & (values.kinds[cells] == Kind.TEXT)
    ids = np.where(is_text, values.sheet.string_ids[cells], -1)
    distinct = np.unique(ids[ids >= 0])
    places = np.where(ids >= 0, np.searchsorted(distinct, ids), len(distinct))
    return [*values.sheet.strings.take(from_numpy(distinct)).to_pylist(), ""], places


def total_cues(texts: list[str]) -> Ints:
    """Give only the cues that bear on totals and hierarchy, quickly, for very many labels."""
    cues = (cues_of(text) if _MAY_BEAR_ON_TOTALS(text.lower()) else 0 for text in texts)
    return np.fromiter(cues, np.int32, len(texts)) & int(_TOTAL_CUES)


def leading_spaces(text: str) -> int:
    """Measure the indentation typed into a text: spaces of any width, or leading dots."""
    body = text.lstrip(" \xa0\t\u3000\u2002\u2003.…")
    lead = text[: len(text) - len(body)]
    return len(lead) + lead.count("\u3000") + 3 * lead.count("\t") if body else 0
