"""A question, split into units, with all that can be said of it without a table."""

from __future__ import annotations

import re
from itertools import compress

import numpy as np

from cellsense.questions.network import words
from cellsense.questions.network.conditions import find_conditions
from cellsense.questions.network.cues import CUES, find_cues
from cellsense.text import lexicon

MAX_UNITS = 96
WORD_BUCKETS = 4096
COMPARISONS = 2  # the network is told of this many, and of any number of dates

_ACRONYM = re.compile(r"\b[A-Z]{3,6}s?\b")
_PAUSES = [re.compile(marks) for marks in ("[,;:]", "[、/]", "[?.。!]", "[\"“”'()《》]", "-")]


class Question:
    """The units of a question, as parallel lists and arrays."""

    def __init__(self, text: str) -> None:
        self.original, self.text = text, lexicon.fold(text)
        matches = list(lexicon.UNIT.finditer(self.text))[:MAX_UNITS]
        self.units = [match[0] for match in matches]
        self.stems = [words.stem(unit) for unit in self.units]
        self.meanings, self.spellings = words.describe(words.senses(self.units))
        self.is_numeral = np.array([lexicon.is_numeral(unit) for unit in self.units], bool)
        self.is_content = np.array([unit not in lexicon.STOP_WORDS for unit in self.units], bool)
        content = compress(self.stems, self.is_content)
        self.content_stems = list(dict.fromkeys(content))
        self._starts = np.array([match.start() for match in matches])
        self._gaps = [
            self.text[match.end() : end]
            for match, end in zip(matches, [*self._starts[1:], None], strict=False)
        ]
        capitals = {lexicon.fold(word) for word in _ACRONYM.findall(text)}
        self.acronyms = [number for number, unit in enumerate(self.units) if unit in capitals]
        self.cues = np.zeros((CUES, len(self)), bool)
        for group, start, end in find_cues(self.text):
            self.cues[group] |= self.covers(start, end)
        conditions = find_conditions(self.text)
        self.comparisons = [condition for condition in conditions if condition.is_comparison]
        self.dates = [condition for condition in conditions if not condition.is_comparison]

    def __len__(self) -> int:
        return len(self.units)

    def covers(self, start: int, end: int) -> np.ndarray:
        """Mark the units that start within a span of the text."""
        return (self._starts >= start) & (self._starts < end)

    def buckets(self) -> np.ndarray:
        """Hash each unit for the network's own word vectors. Numerals share one."""
        keys = ["0" if lexicon.is_numeral(unit) else unit for unit in self.units]
        return np.array([1 + words.checksum(key) % (WORD_BUCKETS - 1) for key in keys], np.int16)

    def features(self) -> list[np.ndarray]:
        """Describe each unit by its form, its place and the punctuation after it."""
        spans = np.zeros((COMPARISONS + 1, len(self)), bool)
        for span, condition in zip(spans[:COMPARISONS], self.comparisons, strict=False):
            span |= self.covers(condition.start, condition.end)
        for condition in self.dates:
            spans[-1] |= self.covers(condition.start, condition.end)
        return [
            *self.cues,
            self.is_numeral,
            self.is_content,
            np.array([lexicon.is_han(unit) for unit in self.units]),
            np.arange(len(self)) / len(self),
            *spans,
            *(np.array([bool(marks.search(gap)) for gap in self._gaps]) for marks in _PAUSES),
        ]
