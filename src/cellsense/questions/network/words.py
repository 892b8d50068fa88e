"""How units may match, as the network was trained to see it: by stem, meaning and spelling."""

from __future__ import annotations

import re
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.text import lexicon
from cellsense.text.lexicon import CACHED_UNITS, is_han, is_numeral, split
from cellsense.text.periods import MONTHS
from cellsense.text.vocabulary import WIDTH, load_vocabulary, unit_length

_SPELLING_WIDTH = 128

# Each word of a line matches the first.
_SYNONYMS = """
    1 one first 一; 2 two second 二 两; 3 three third 三; 4 four fourth 四; 5 five fifth 五
    6 six sixth 六; 7 seven seventh 七; 8 eight eighth 八; 9 nine ninth 九; 10 ten tenth 十
    percent % percentage percentages pct proportion proportions; number # numbers count num
    female females woman women girl girls; male males man men boy boys; and &; dollar $ dollars usd
    child children kids; person people persons individuals; total overall; average avg mean
    q quarter quarters qtr quarterly; year yr years annual yearly fy; quantity qty; amount amt
    expense expenses cost costs expenditure expenditures spending spent spend
    revenue revenues sales turnover; employee employees staff headcount workers worker
    point points pts; no not non without; minimum min; maximum max; phone telephone tel; sex gender
    previous prior last preceding; beginning opening start; end ending closing
"""
_CANONICAL = (
    {
        word: group.split()[0]
        for group in re.split(r"[;\n]", _SYNONYMS)
        for word in group.split()  #
    }
    | {month: month[:3] for month in MONTHS}
)


@lru_cache(CACHED_UNITS)
def stem(unit: str) -> str:
    """Give the key that a unit shares with its inflections and synonyms."""
    return lexicon.stem(_CANONICAL.get(unit, unit))


def stems(text: str) -> list[str]:
    """List the stems of a text's units, in order."""
    return list(map(stem, split(text)))


def senses(units: Sequence[str]) -> list[str]:
    """Replace each Chinese character by the two-character word that it belongs to, if any."""
    words, position = list(units), 0
    while position + 1 < len(units):
        first, second = units[position : position + 2]
        if is_han(first) and is_han(second) and _is_word(first + second):
            words[position] = words[position + 1] = first + second
            position += 1
        position += 1
    return words


@lru_cache(CACHED_UNITS)
def _is_word(pair: str) -> bool:
    # The full stop keeps the tokenizer's start-of-word mark away from the characters.
    both, last = load_vocabulary().tokenize([f"。{pair}", f"。{pair[1]}"])
    return len(both) == len(last)


def describe(words: Sequence[str]) -> tuple[Floats, Floats]:
    """Give a vector of each word's meaning and one of its spelling. Numerals have neither."""
    vectors = np.array([_describe("0" if is_numeral(word) else word) for word in words], np.float32)
    vectors = vectors.reshape(len(words), WIDTH + _SPELLING_WIDTH)
    return vectors[:, :WIDTH], vectors[:, WIDTH:]


@lru_cache(CACHED_UNITS)
def _describe(word: str) -> Floats:
    vocabulary = load_vocabulary()
    meaning, spelling = np.zeros(WIDTH, np.float32), np.zeros(_SPELLING_WIDTH, np.float32)
    if is_han(word):
        meaning = vocabulary.vectors(vocabulary.tokenize([f"。{word}"])[0][-1:])[0]
    elif not is_numeral(word):
        meaning = vocabulary.embed([word])[0]
        marked = f"^{word}$"
        for start in range(len(marked) - 1):
            for gram in (marked[start : start + 2], marked[start : start + 3 : 2]):
                code = checksum(gram)
                spelling[code % _SPELLING_WIDTH] += 1 if code & 1 << 20 else -1
    return np.concatenate([meaning, unit_length(spelling)])


def checksum(text: str) -> int:
    """Hash a text to the same number in every process."""
    return zlib.crc32(text.encode("utf-8", "replace"))
