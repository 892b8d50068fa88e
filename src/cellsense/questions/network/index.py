"""Finds the texts and numbers of a question in a table, and the tables that are worth reading."""

from __future__ import annotations

import math
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.sheet import Kind
from cellsense.questions.network import words
from cellsense.questions.network.quantities import Quantities
from cellsense.questions.network.question import Question
from cellsense.structure.layout import Layout
from cellsense.text import lexicon

_FREQUENT = 64  # texts; the list of a commoner stem is turned into an array only once


class Index:
    """The distinct texts of a table, numbered from 1 and found by their stems."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.quantities = layout, Quantities(layout)

    @cached_property
    def _postings(self) -> tuple[Floats, dict[str, Sequence[int] | Ints]]:
        """Each text's count of stems, and each stem's texts."""
        postings, lengths = defaultdict(list), [1]
        for number, label in enumerate(self.quantities.texts[0][1:], 1):
            stems = set(words.stems(label))
            lengths.append(max(len(stems), 1))
            for stem in stems:
                postings[stem].append(number)
        frequent = {stem: np.array(ids) for stem, ids in postings.items() if len(ids) > _FREQUENT}
        return np.array(lengths, np.float32), {**postings, **frequent}

    @property
    def texts(self) -> Ints:
        """The text of each slot, or 0."""
        return self.quantities.texts[1]

    @cached_property
    def _numbers(self) -> Floats:
        return np.sort(self.quantities.numbers[self.quantities.kinds == Kind.NUMBER])

    @cached_property
    def _title_stems(self) -> frozenset[str]:
        return title_stems(self.layout)

    def _texts_with(self, stem: str) -> Ints:
        postings = self._postings[1]
        if stem not in postings and len(stem) > 4 and stem.isalpha():
            stem = next((near for near in _misspellings(stem) if near in postings), stem)
        return np.asarray(postings.get(stem, ()), np.intp)

    def has_number(self, stem: str) -> bool:
        """Say whether a stem is a number that some cell holds."""
        number = float(stem) if lexicon.is_numeral(stem) else math.nan
        return number in self._numbers[self._numbers.searchsorted(number) :][:1]

    def covers(self, question: Question) -> tuple[dict[str, Ints], Floats]:
        """Find the texts with each content stem, and the share of each text that is asked."""
        found = {stem: self._texts_with(stem) for stem in question.stems}
        covers = np.zeros_like(self._postings[0])
        for texts in found.values():
            covers[texts] += 1
        return {stem: found[stem] for stem in question.content_stems}, covers / self._postings[0]

    def best_said(self, texts: Ints, question: Question) -> Ints:
        """Of some texts that a question says in full, keep the longest said word for word."""
        lengths, labels = self._postings[0][texts], self.quantities.texts[0]
        longest: Ints = texts[lengths == lengths.max()]
        said = f" {' '.join(question.stems)} "
        is_in_order = [
            f" {' '.join(words.stems(labels[text]))} " in said for text in longest.tolist()
        ]
        return longest[is_in_order] if any(is_in_order) else texts

    def relevance(self, question: Question) -> list[float]:
        """Say how well the table holds each content stem of a question, from 0 to 1."""
        found, covers = self.covers(question)
        return [
            1.0
            if stem in self._title_stems or self.has_number(stem)
            else (0.4 + 0.6 * float(covers[texts].max()) if texts.size else 0.0)
            for stem, texts in found.items()
        ]


def title_stems(layout: Layout) -> frozenset[str]:
    """Give the stems of a table's title and of its sheet's name."""
    return frozenset(words.stems(f"{layout.title or ''} {layout.sheet.name}"))


def _misspellings(stem: str) -> Iterator[str]:
    for at in range(1, len(stem)):
        head, tail = stem[:at], stem[at:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[0] + tail[2:]
        for letter in string.ascii_lowercase:
            yield head + letter + tail
            yield head + letter + tail[1:]


def rank_tables(indexes: Sequence[Index], question: Question) -> Floats:
    """Weigh each table by the question's words that it holds, rare ones most; the best weighs 1."""
    if len(indexes) == 1 or not question.content_stems:
        return np.ones(len(indexes))
    relevance = np.array([index.relevance(question) for index in indexes])
    scores = relevance @ np.log(1 + len(indexes) / np.maximum((relevance > 0).sum(0), 1))
    weights: Floats = np.exp(2 * (scores - scores.max()))
    return weights
