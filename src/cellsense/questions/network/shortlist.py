"""Chooses the rows and columns of a big table to show the network.

Rows that match a question in the same way form a class. The network sees a few rows of each
class, and what it chooses in them holds for the whole class, so a sum covers rows it never saw.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, distinct, indices, spanned
from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER
from cellsense.core.sheet import Kind
from cellsense.questions.network.index import Index
from cellsense.questions.network.question import Question

WHOLE = 72, 32  # up to this many rows, and columns, are shown as they are
_SHOWN = 36, 24  # otherwise, about this many
_SAMPLES, _MOST_SAMPLES = 3, 7  # of each class, so that a majority can decide
_HEADER_LINES = 6
_WHOLE_TEXT_BONUS = 1.5
_MIXER = np.int64(0x5851F42D4C957F2D)

Distinction = tuple[Ints, Ints | int, float]  # some lines, a code for each, and what they are worth


@dataclass(frozen=True, eq=False)
class Shortlist:
    """The lines shown along one axis."""

    lines: Ints
    classes: Ints | None = None  # of every line of the table; None if all are shown
    sizes: Ints | None = None  # of each class

    def spread(self, lines: Ints, across: Ints) -> tuple[Ints, Ints, bool]:
        """Extend a choice of slots to the lines not shown, and say if that left no doubt."""
        if self.classes is None or self.sizes is None or not lines.size:
            return lines, across, True
        shown = np.bincount(self.classes[self.lines], minlength=len(self.sizes))
        sees_enough = bool(shown[self.sizes > 0].all()) or len(lines) == 1
        step = int(across.max()) + 1
        groups, group_ids = distinct(self.classes[lines].astype(np.intp) * step + across)
        classes, others = np.divmod(groups, step)
        has_more = (self.sizes > shown)[classes]
        spreads = has_more & (2 * np.bincount(group_ids) > shown[classes])
        # Beside whole classes, a line chosen against the rest of its own is a slip.
        stays = ~(has_more if spreads.any() else spreads)[group_ids]
        found = [(lines[stays], across[stays])]
        for other in set(others[spreads].tolist()):
            is_chosen = np.zeros(len(self.sizes), bool)
            is_chosen[classes[spreads & (others == other)]] = True
            members = indices(is_chosen.take(self.classes))
            found.append((members, np.full(len(members), other)))
        lines, across = map(np.concatenate, zip(*found, strict=True))
        return lines, across, sees_enough and not (has_more & ~spreads).any()


class Shortlister:
    """The rows (axis 0) or columns (axis 1) of an indexed table. Fields run across them."""

    def __init__(self, index: Index, axis: int) -> None:
        self._index, self._axis, self._count = index, axis, index.layout.grid.shape[axis]
        self._blanks: dict[int, Ints] = {}

    def shortlist(self, question: Question) -> Shortlist:
        """Choose the lines to show for a question."""
        if self._count <= WHOLE[self._axis]:
            return Shortlist(np.arange(self._count))
        signatures, scores = np.zeros(self._count, np.int64), np.zeros(self._count, np.float32)
        for number, (lines, codes, worth) in enumerate(self._evidence(question)):
            np.add.at(signatures, lines, _scrambled(np.add(codes, number << 32, dtype=np.int64)))
            np.add.at(scores, lines, np.float32(worth))
        marked = indices(signatures != 0)
        found, places = distinct(signatures[marked])
        classes = np.zeros(self._count, np.int32)  # class 0 is the lines that match nothing
        classes[marked] = places + 1
        class_scores = np.zeros(len(found) + 1, np.float32)
        class_scores[places + 1] = scores[marked]
        sizes = np.append(self._count - len(marked), np.bincount(places))
        return Shortlist(_samples(classes, sizes, class_scores, _SHOWN[self._axis]), classes, sizes)

    def _by_field(self, by_slot: np.ndarray) -> np.ndarray:
        return by_slot if self._axis else by_slot.T

    @cached_property
    def _headers(self) -> Ints:
        roles = self._by_field(self._index.layout.roles)[:, :_HEADER_LINES]
        is_header = (roles == (COLUMN_HEADER, ROW_HEADER)[self._axis]).any(0)
        return indices(is_header) if is_header.any() else np.arange(1)

    @cached_property
    def _totals(self) -> Ints:
        totals = self._by_field(self._index.layout.is_total)
        return indices(totals[totals.any(1) & ~totals[:, -2:].all(1)].any(0))

    @cached_property
    def _is_dated(self) -> Bools:
        kinds = self._by_field(self._index.quantities.kinds)[:, :: max(1, self._count // 200)]
        is_dated: Bools = (kinds == Kind.DATE).any(1)
        return is_dated

    @cached_property
    def _places(self) -> tuple[Ints, Ints, Ints]:
        """Where each text stands: its span in the other two arrays, of fields and of lines.

        The sections and parents over a line count as further fields.
        """
        layout, texts = self._index.layout, self._index.texts
        by_cell = np.zeros(len(layout.sheet) + 1, np.int32)
        by_cell[layout.grid] = texts
        paths = (layout.row_paths, layout.column_paths)[self._axis]
        parents = by_cell[paths.cells[paths.ids.take(-1, 1 - self._axis)][:, :-1].T]
        texts = np.concatenate([self._by_field(texts), parents]).ravel()
        filled = indices(texts)
        fields, lines = np.divmod(filled[texts[filled].argsort()].astype(np.int32), self._count)
        return np.bincount(texts[filled]).cumsum(), fields, lines

    def _evidence(self, question: Question) -> Iterator[Distinction]:
        """Give the ways in which lines differ. A text that is said in full claims its stems."""
        yield self._headers, self._headers, np.inf
        yield self._totals, 0, 0.5
        found, covers = self._index.covers(question)
        ends, fields, lines = self._places
        is_named = np.zeros(self._index.layout.grid.shape[1 - self._axis], bool)
        header_texts, is_whole = self._by_field(self._index.texts)[:, self._headers], covers == 1
        for stem, holding in found.items():
            if not len(holding):
                continue
            whole = holding[is_whole[holding]]
            texts, bonus = (whole, _WHOLE_TEXT_BONUS) if len(whole) else (holding, 1)
            nearest = texts.take(texts.searchsorted(header_texts), mode="clip")
            is_named |= (nearest == header_texts).any(1)
            if len(whole) > 1 and question.stems.count(stem) == 1:  # "New York" is not York
                in_body = whole[(whole[:, None] != header_texts.ravel()).all(1)]
                texts = self._index.best_said(in_body, question) if len(in_body) else whole
            places = spanned(ends[texts - 1], ends[texts])[1]
            yield lines[places], fields[places], bonus * math.log(1 + len(covers) / len(texts))
        for marked in self._marks(question, is_named):
            yield marked, 0, math.log(self._count / max(len(marked), 1))

    def _marks(self, question: Question, is_named: Bools) -> Iterator[Ints]:
        """List the lines that hold a number of the question, meet a condition, or have a blank."""
        quantities = self._index.quantities
        numbers = self._by_field(quantities.numbers)
        for stem in filter(self._index.has_number, question.content_stems):
            is_equal = numbers == float(stem)
            yield from map(indices, is_equal[is_equal.any(1)])
        for field in indices(is_named).tolist():
            if field not in self._blanks:
                self._blanks[field] = indices(self._by_field(quantities.kinds)[field] < 0)
            yield self._blanks[field]
        conditions = question.comparisons + question.dates
        if not is_named.any() and question.comparisons:
            is_named = np.arange(len(is_named)) < WHOLE[1]
        for field in indices(is_named | self._is_dated).tolist() if conditions else ():
            where = (field, slice(None)) if self._axis else (slice(None), field)
            for condition in conditions:
                yield indices(quantities.meet(condition, where, numbers[field]))


def _scrambled(codes: Ints) -> Ints:
    """Hash small numbers, so that different sets of them have different sums."""
    mixed = np.multiply(codes + 1, _MIXER, dtype=np.int64)
    scrambled: Ints = np.multiply(mixed ^ mixed >> 29, _MIXER)
    return scrambled


def _samples(classes: Ints, sizes: Ints, scores: Floats, budget: int) -> Ints:
    """Take the first and last few lines of the best classes, and more of each if there is room."""
    ranked = (-scores).argsort(stable=True)
    ranked = ranked[sizes[ranked] > 0]
    ranked = ranked[np.minimum(sizes[ranked], _SAMPLES).cumsum() <= 2 * budget]
    most = max(_SAMPLES, min(_MOST_SAMPLES, budget // len(ranked)))
    # Where the question picks some lines out, the others are only the background.
    is_picked = ((scores > 1) & np.isfinite(scores)).any()
    shown = []
    for chosen in ranked.tolist():
        members = indices(classes == chosen)
        shown += [members[: (_SAMPLES if is_picked and not chosen else most) - 1], members[-1:]]
    return distinct(np.concatenate(shown))[0]
