"""Chooses the tables worth reading, and the rows and columns of a big table to show the network.

Rows that match a question in the same way form a class. The network sees a few rows of each
class, and what it chooses in them holds for the whole class, so a sum covers rows it never saw.
"""

from __future__ import annotations

import math
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellsense.arrays import Bools, Floats, Ints
from cellsense.cells import COLUMN_HEADER, ROW_HEADER
from cellsense.layout import Layout
from cellsense.questions import words
from cellsense.questions.quantities import Quantities, distinct_labels
from cellsense.questions.question import Question
from cellsense.sheet import Kind

WHOLE = 72, 32  # up to this many rows, and columns, are shown as they are
_SHOWN = 36, 24  # otherwise, about this many
_SAMPLES, _MOST_SAMPLES = 3, 8  # of each class, so that a majority can decide
_HEADER_LINES = 6
_WHOLE_TEXT_BONUS = 1.5


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The lines shown along one axis."""

    lines: Ints
    classes: Ints | None = None  # of every line of the table; None if all are shown

    def spread(self, lines: Ints, across: Ints) -> tuple[Ints, Ints, bool]:
        """Extend a choice of slots to the lines not shown, and say if that left no doubt."""
        if self.classes is None or not lines.size:
            return lines, across, True
        sizes = np.bincount(self.classes)
        shown = np.bincount(self.classes[self.lines], minlength=len(sizes))
        pairs = np.stack([self.classes[lines], across], 1)
        groups, group_ids, votes = np.unique(pairs, axis=0, return_inverse=True, return_counts=True)
        has_more = (sizes > shown)[groups[:, 0]]
        spreads = has_more & (2 * votes > shown[groups[:, 0]])
        # Beside whole classes, a line chosen against the rest of its own is a slip.
        stays = ~(has_more if spreads.any() else spreads)[group_ids]
        found = [(lines[stays], across[stays])]
        for other in np.unique(groups[spreads, 1]):
            is_chosen = np.zeros(len(sizes), bool)
            is_chosen[groups[spreads & (groups[:, 1] == other), 0]] = True
            members = np.flatnonzero(is_chosen[self.classes])
            found.append((members, np.full(len(members), other)))
        is_clear = not (has_more & ~spreads).any() and (shown.all() or len(lines) == 1)
        lines, across = map(np.concatenate, zip(*found, strict=True))
        return lines, across, bool(is_clear)


class Index:
    """The texts of a table, found by their stems."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.quantities = layout, Quantities(layout)

    @cached_property
    def _postings(self) -> tuple[Ints, Ints, dict[str, list[int]]]:
        """Each slot's text (0 for none), each text's count of stems, and each stem's texts."""
        layout, is_text = self.layout, self.quantities.kinds == Kind.TEXT
        labels, ids = distinct_labels(layout, layout.grid[is_text])
        grid = np.zeros(is_text.shape, np.int32, order="F")
        grid[is_text] = ids + 1
        postings, lengths = defaultdict(list), [1]
        for number, label in enumerate(labels, 1):
            stems = set(map(words.stem, words.split(label)))
            lengths.append(max(len(stems), 1))
            for stem in stems:
                postings[stem].append(number)
        return grid, np.array(lengths), dict(postings)

    @cached_property
    def _numbers(self) -> Floats:
        return np.sort(self.quantities.numbers[self.quantities.kinds == Kind.NUMBER])

    @cached_property
    def _frequent(self) -> dict[str, Ints]:
        return {stem: np.array(ids) for stem, ids in self._postings[2].items() if len(ids) > 64}

    @cached_property
    def title_stems(self) -> frozenset[str]:
        """The stems of the title and of the sheet's name."""
        return title_stems(self.layout)

    def _texts_with(self, stem: str) -> Ints:
        if (texts := self._frequent.get(stem)) is not None:
            return texts
        postings = self._postings[2]
        if stem not in postings and len(stem) > 4 and stem.isalpha():
            stem = next((near for near in _misspellings(stem) if near in postings), stem)
        return np.array(postings.get(stem, ()), np.intp)

    def _has_number(self, stem: str) -> bool:
        number = float(stem) if words.is_numeral(stem) else math.nan
        return number in self._numbers[np.searchsorted(self._numbers, number) :][:1]

    def _covers(self, question: Question) -> tuple[dict[str, Ints], Floats]:
        """Find the texts with each stem of a question, and the share of each text that it has."""
        found = {stem: self._texts_with(stem) for stem in question.stems}
        covers = np.zeros(len(self._postings[1]))
        for texts in found.values():
            covers[texts] += 1
        return {stem: found[stem] for stem in question.content_stems}, covers / self._postings[1]

    def relevance(self, question: Question) -> list[float]:
        """Say how well the table holds each content stem of a question, from 0 to 1."""
        found, covers = self._covers(question)
        return [
            1.0
            if stem in self.title_stems or self._has_number(stem)
            else (0.4 + 0.6 * covers[texts].max() if texts.size else 0.0)
            for stem, texts in found.items()
        ]

    def shortlist(self, question: Question, axis: int) -> Shortlist:
        """Choose the rows (axis 0) or columns (axis 1) to show."""
        size = self.layout.grid.shape[axis]
        if size <= WHOLE[axis]:
            return Shortlist(np.arange(size))
        signatures, scores = np.zeros(size, np.int64), np.zeros(size, np.float32)
        salts = np.random.default_rng(0)
        for lines, codes, worth in self._evidence(question, axis):
            signatures[lines] += codes * salts.integers(1 << 62)
            scores[lines] += worth
        distinct = np.unique(signatures)
        classes = np.searchsorted(distinct, signatures)
        return Shortlist(_samples(classes, scores, _SHOWN[axis]), classes)

    def _evidence(
        self, question: Question, axis: int
    ) -> Iterator[tuple[Ints, Ints | int, Floats | float]]:
        """Give the ways in which lines differ: some lines, a code for each, and its worth."""
        layout = self.layout
        roles, totals = np.moveaxis(layout.roles, axis, 0), np.moveaxis(layout.is_total, axis, 0)
        texts = np.moveaxis(self._postings[0], axis, 0)
        numbers = np.moveaxis(self.quantities.numbers, axis, 0)
        is_header = (roles[:_HEADER_LINES] == (COLUMN_HEADER, ROW_HEADER)[axis]).any(1)
        headers = np.flatnonzero(is_header) if is_header.any() else np.arange(1)
        yield headers, headers + 1, np.inf
        yield np.flatnonzero(totals[:, totals.any(0) & ~totals[-2:].all(0)].any(1)), 1, 0.5
        codes, worths = self._text_codes(question)
        for field in (*texts.T, *self._path_texts[axis]):
            lines = np.flatnonzero((codes != 0)[field])
            yield lines, codes[field[lines]], worths[field[lines]]
        is_named = (codes[texts[headers]] != 0).any(0)
        for marks in self._marks(question, axis, numbers, is_named):
            lines = np.flatnonzero(marks)
            yield lines, 1, math.log(len(marks) / max(len(lines), 1))

    @cached_property
    def _path_texts(self) -> list[Ints]:
        """For each axis, the texts [levels, lines] of the sections and parents over each line."""
        layout, found = self.layout, []
        by_cell = np.zeros(len(layout.sheet) + 1, np.int32)
        by_cell[layout.grid] = self._postings[0]
        for axis, paths in enumerate((layout.row_paths, layout.column_paths)):
            found.append(by_cell[paths.cells[paths.ids.take(-1, 1 - axis)][:, :-1].T])
        return found

    def _text_codes(self, question: Question) -> tuple[Ints, Floats]:
        """Give texts equal codes if they match alike. A text said in full claims its stems."""
        found, covers = self._covers(question)
        codes, worths = np.zeros(len(covers), np.int64), np.zeros(len(covers), np.float32)
        for stem, texts in found.items():
            is_whole = covers[texts] == 1
            texts = texts[is_whole] if is_whole.any() else texts
            codes[texts] += words.checksum(stem) + 1
            bonus = _WHOLE_TEXT_BONUS if is_whole.any() else 1
            worths[texts] += bonus * math.log(1 + len(covers) / max(len(texts), 1))
        return codes, worths

    def _marks(
        self, question: Question, axis: int, numbers: Floats, is_named: Bools
    ) -> Iterator[Bools]:
        """Mark the lines that hold a number of the question, meet a condition, or have a blank."""
        for stem in filter(self._has_number, question.content_stems):
            is_equal = numbers == float(stem)
            yield from is_equal.T[is_equal.any(0)]
        kinds = np.moveaxis(self.quantities.kinds, axis, 0)
        yield from (kinds[:, is_named] < 0).T
        conditions = question.comparisons + question.dates
        is_dated = (kinds[:: max(1, len(kinds) // 200)] == Kind.DATE).any(0)
        if not is_named.any() and question.comparisons:
            is_named = np.arange(len(is_named)) < WHOLE[1]
        for field in np.flatnonzero(is_named | is_dated).tolist() if conditions else ():
            where = (slice(None), field) if axis == 0 else (field, slice(None))
            for condition in conditions:
                yield self.quantities.meet(condition, where, numbers[:, field])


def title_stems(layout: Layout) -> frozenset[str]:
    """Give the stems of a table's title and of its sheet's name."""
    return frozenset(map(words.stem, words.split(f"{layout.title or ''} {layout.sheet.name}")))


def _samples(classes: Ints, scores: Floats, budget: int) -> Ints:
    """Take the first and last few lines of the best classes, and more of each if there is room."""
    class_scores = np.zeros(classes.max() + 1, np.float32)
    class_scores[classes] = scores
    sizes = np.bincount(classes)
    ranked = np.argsort(-class_scores, stable=True)
    ranked = ranked[np.minimum(sizes[ranked], _SAMPLES).cumsum() <= 2 * budget]
    each = max(_SAMPLES, min(_MOST_SAMPLES, budget // len(ranked)))
    shown = []
    for chosen in ranked.tolist():
        members = np.flatnonzero(classes == chosen)
        shown += [members[: each - 1], members[-1:]]
    return np.unique(np.concatenate(shown))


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
