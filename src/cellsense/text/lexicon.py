"""Splits text into units (words, numbers and Chinese characters), and gives each its stem."""

import re
import unicodedata
from functools import lru_cache

_HAN = "\u3400-\u9fff"
NUMERAL = r"[0-9]+(?:,[0-9]{3}(?![0-9]))*(?:\.[0-9]+)?"
UNIT = re.compile(rf"[{_HAN}]|{NUMERAL}|[^\W0-9_{_HAN}]+|[%$€£¥<>≤≥#&]")
CACHED_UNITS = 1 << 16

_STOP_WORDS = """
    a an the of in on at to for by with from as is are was were be been do does did has have had
    what which who whom whose when where how many much s and or that this these those it its there
    their they me i you please tell show give list can could would about than among between during
    的 了 是 吗 呢 呀 啊 么 什 哪 多 少 请 问 有 在 和 与 及 为 我 你 该 这 那 些 个 下 告 诉 谁 几
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())
# What people leave out when they name a label: brackets, numbering, "of which".
ASIDE = re.compile(
    r"\([^()]*\)|\[[^\[\]]*\]|^\(?[0-9一二三四五六七八九十]{1,2}[、.)](?![0-9])|^其中:|^[加减]:"
)
_SUFFIX = re.compile(
    r"(?<=...)(?:ations?|ments?|ings?|ions?|(?<=.....)ers?|ies|ied|ly|ed|es|(?<!s)s|e|y)$"
)
_PLURAL = re.compile(r"(?<=..)(?:(ies)|(?<=ss|sh|ch|.x|us)es|(?<![su])s)$")


def fold(text: str) -> str:
    """Remove the differences of case and width."""
    return unicodedata.normalize("NFKC", text).lower()


def split(text: str) -> list[str]:
    """List the units of a text. Punctuation is dropped."""
    return UNIT.findall(fold(text))


def is_numeral(unit: str) -> bool:
    """Say whether a unit is written in digits."""
    return "0" <= unit[0] <= "9"


def is_han(unit: str) -> bool:
    """Say whether a unit is a Chinese character."""
    return "\u3400" <= unit[0] <= "\u9fff"


@lru_cache(CACHED_UNITS)
def singular(unit: str) -> str:
    """Give the key that a unit shares with its plural and its spellings, as 1,200.50 and 1200.5."""
    if is_numeral(unit):
        whole, _, decimals = unit.replace(",", "").partition(".")
        return f"{whole.lstrip('0') or '0'}.{decimals}".rstrip("0").rstrip(".")
    if unit in STOP_WORDS:
        return unit
    return _PLURAL.sub(lambda match: "y" * bool(match[1]), _without_accents(unit))


@lru_cache(CACHED_UNITS)
def stem(unit: str) -> str:
    """Give the key that a unit shares with all its inflections."""
    return singular(unit) if is_numeral(unit) else _SUFFIX.sub("", _without_accents(unit))


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFKD", word)
    return "".join(letter for letter in letters if not unicodedata.combining(letter)) or word
