"""The values of a table by their header paths, for the generators of questions to draw from."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import DATA
from cellsense.core.sheet import Kind
from cellsense.questions.network.programs import Program, slots_of
from cellsense.questions.network.view import LEVELS, View
from cellsense.training.answers.phrasing import TIME, Speaker

Asked = tuple[str, list[Program]] | None  # a question, and the programs that answer it

_GENERIC = {"en": ("item", "category", "group", "one", "type"), "zh": ("项目", "类别", "项")}
_TIMES = {"en": ("year", "year", "period"), "zh": ("年份", "年", "月份", "时期")}


class Facts:
    """A whole view. A level is a place in a slot's row path and column path, laid end to end."""

    def __init__(self, view: View, speaker: Speaker) -> None:
        self.view, self.speaker, self.rng = view, speaker, speaker.rng
        self._paths = view.links[..., 1:].reshape(-1, 2 * LEVELS)
        is_fact = (view.roles == DATA).ravel() & self._paths.any(1)
        is_fact &= ~np.isin(view.quantities.kinds.ravel(), (-1, Kind.MISSING))
        is_fact &= self._is_first(is_fact)
        self._facts = np.flatnonzero(is_fact)
        self._is_number = is_fact & ~np.isnan(view.quantities.numbers).ravel()

    def _is_first(self, is_fact: Bools) -> Bools:
        """Mark one slot of a merged value for each path that it has."""
        keys = np.column_stack([self.view.anchors, self._paths, is_fact])
        firsts = np.unique(keys, axis=0, return_index=True)[1]
        return np.isin(np.arange(len(keys)), firsts)

    def _draw(self, *, number: bool = False) -> int | None:
        slots = np.flatnonzero(self._is_number) if number else self._facts
        return int(self.rng.choice(slots)) if slots.size else None

    def _under(self, texts: Sequence[int]) -> Ints:
        """Find the values that have all of these headers."""
        slots = self._facts
        for text in texts:
            slots = slots[(self._paths[slots] == text).any(1)]
        return np.unique(self.view.anchors[slots])

    def _needed(self, slot: int, given: Sequence[int] = ()) -> list[int]:
        """Choose the headers to say of a value, besides those `given`. Totals go without saying."""
        texts = [t for t in dict.fromkeys(self._paths[slot].tolist()) if t and t not in given]
        meant = len(self._under([*texts, *given]))
        for text in texts[::-1]:
            rest = [other for other in texts if other != text]
            is_total = self.view.texts.says_total[text] and self.view.texts.lengths[text] <= 2
            is_spare = is_total or len(self._under([*rest, *given])) == meant
            is_leaf = text in self._paths[slot, ::LEVELS]
            if (rest or given) and is_spare and self.rng.random() < (0.3 if is_leaf else 0.65):
                texts = rest
        return texts

    def _say(self, texts: Sequence[int]) -> list[str]:
        leaves_first = sorted(texts, key=lambda _: self.rng.random())
        say = self.speaker.key
        return [say(self.view.texts.labels[text]) for text in leaves_first]

    def _phrase(self, texts: Sequence[int]) -> str:
        return self.speaker.phrase(self._say(texts))

    def _differing(self, slot: int, level: int) -> Ints:
        """Find the values that have a slot's headers at every level but one."""
        is_same = self._paths[self._facts] == self._paths[slot]
        slots: Ints = self._facts[(is_same | (np.arange(2 * LEVELS) == level)).all(1)]
        return slots

    def _rivals(self, *, number: bool) -> tuple[Ints, Ints, int] | None:
        """Draw values in one line that differ in one header: their slots, it, and its level."""
        if (slot := self._draw(number=number)) is None:
            return None
        levels = np.flatnonzero(self._paths[slot]).tolist()
        level = self.rng.choices(levels, [1 if level % LEVELS else 4 for level in levels])[0]
        slots = self._differing(slot, level)
        slots = slots[self._is_number[slots]] if number else slots
        texts = self._paths[slots, level]
        is_clear = len(set(texts.tolist())) == len(slots) > 1 and texts.all()
        return (slots, texts, level) if is_clear else None

    def _labels(self, slots: Ints, level: int) -> Ints:
        cells = self.view.linked_cells.reshape(-1, 1 + 2 * LEVELS)[slots, 1 + level]
        return slots_of(self.view.layout, cells)

    def _kind(self, slots: Ints, level: int) -> str:
        """Name what some headers are: by the header over them, or by a general word."""
        view, label = self.view, int(self._labels(slots, level)[0])
        row, column = divmod(label, len(view.columns))
        over = view.links[0, column, 0] if level < LEVELS else view.links[row, 0, 0]
        if over and over not in self._paths[slots] and self.rng.random() < 0.8:
            return self.speaker.say(view.texts.labels[over])
        is_time = TIME.search(view.texts.labels[self._paths[slots[0], level]])
        return self.rng.choice((_TIMES if is_time else _GENERIC)[self.speaker.language])
