"""A page being typeset, which remembers what each word is part of."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.readers.pdf.page import Drawing, Page, Words
from cellsense.readers.pdf.wording import CHINESE
from cellsense.training.pdf.dice import Dice

RAISED = "^"  # before a word, makes it a superscript
_CHINESE = re.compile(f"[{CHINESE}]")
_WIDTHS = dict.fromkeys("iljtfrI.,:;!'()[]-/*", 0.3) | dict.fromkeys("mwMW%—", 0.85)


class Font(NamedTuple):
    """A typeface, known only by how wide it is."""

    size: float
    stretch: float = 1.0
    is_monospaced: bool = False
    bold: bool = False
    italic: bool = False
    leading: float = 1.2  # in ems, as is the space
    space: float = 0.27

    @property
    def step(self) -> float:
        """The distance between lines."""
        return self.size * self.leading

    @property
    def gap(self) -> float:
        """The width of a space."""
        return self.size * (0.6 if self.is_monospaced else self.space)

    def width(self, word: str) -> float:
        """Measure a word."""
        if self.is_monospaced and word.isascii():
            return 0.6 * len(word) * self.size
        return _ems(word) * self.size * self.stretch

    def measure(self, words: list[str]) -> float:
        """Measure a line."""
        return sum(map(self.width, words)) + self.gap * (len(words) - 1)

    def wrap(self, text: str, width: float, indent: float = 0) -> list[list[str]]:
        """Break a paragraph into lines of words. The first line is `indent` shorter."""
        lines: list[list[str]] = [[]]
        room, gap = width - indent + 0.01, self.gap
        for word in text.split():
            needed = self.width(word)
            while needed > room and (cut := self._cut(word, room, is_alone=not lines[-1])):
                lines[-1].append(word[:cut])
                lines.append([])
                word, room = word[cut:], width + 0.01
                needed = self.width(word)
            if needed > room and lines[-1]:
                lines.append([])
                room = width + 0.01
            lines[-1].append(word)
            room -= needed + gap
        return lines if lines[0] else []

    def _cut(self, word: str, room: float, *, is_alone: bool) -> int:
        """Give how much of a word stays on its line: Chinese breaks anywhere, others at hyphens."""
        if not word.isascii() and _CHINESE.search(word):
            return min(max(int(room / self.size / self.stretch), is_alone), len(word) - 1)
        cut = max(word.find("-"), word.find("/")) + 1
        return (
            cut
            if 2 < cut < len(word) - 2 and word[0].isalpha() and self.width(word[:cut]) < room
            else 0
        )


@lru_cache(1 << 17)
def _ems(word: str) -> float:
    return sum(
        _WIDTHS.get(letter, 1.0 if letter > "\u3000" else 0.68 if letter.isupper() else 0.52)
        for letter in word
    )


class Area(NamedTuple):
    """The room that is left for a block."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        """From left to right."""
        return self.right - self.left

    def below(self, top: float) -> Area:
        """Give what lies under a height."""
        return self._replace(top=top)

    def inset(self, left: float, right: float = 0) -> Area:
        """Give the area with margins at its sides."""
        return self._replace(left=self.left + left, right=self.right - right)


class Word(NamedTuple):
    """A word as `Words` has it, with its cell or paragraph."""

    text: str
    start: float
    stop: float
    baseline: float
    size: float
    bold: bool
    italic: bool
    turns: int
    part: int


class Part(NamedTuple):
    """A cell or a paragraph."""

    role: int
    block: int  # for a cell, the first part of its table


class PrintedTable(NamedTuple):
    """Where a table's rows and columns are."""

    block: int
    xs: Floats
    ys: Floats
    parts: Ints  # [rows, columns]
    header_rows: int


@dataclass
class Canvas:
    """The words and graphics of a page so far."""

    dice: Dice
    width: float
    height: float
    words: list[Word] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    tables: list[PrintedTable] = field(default_factory=list)
    patches: list[tuple[float, float, float, float, int]] = field(default_factory=list)
    figures: list[tuple[float, float, float, float]] = field(default_factory=list)

    def begin(self, role: int, block: int | None = None) -> int:
        """Start the part that the next words belong to."""
        self.parts.append(Part(role, len(self.parts) if block is None else block))
        return len(self.parts) - 1

    def line(
        self, words: list[str], x: float, y: float, font: Font, gap: float = 0, turns: int = 0
    ) -> float:
        """Write words from a point on their baseline, and give where they end."""
        if turns:
            x, y = -y, x
        gap, part = gap or font.gap, len(self.parts) - 1
        for word in words:
            stop, baseline, size = x + font.width(word), y, font.size
            if word[0] == RAISED and len(word) > 1:
                word, baseline, size = word[1:], y - 0.35 * size, 0.65 * size
                stop = x + 0.65 * font.width(word)
            self.words.append(
                Word(word, x, stop, baseline, size, font.bold, font.italic, turns, part)
            )
            x = stop + gap
        return x - gap

    def label(
        self, text: str, x: float, y: float, font: Font, role: int, anchor: float = 0
    ) -> None:
        """Write a part of one line. `anchor` is the share of it that lies left of `x`."""
        self.begin(role)
        self.line(text.split(), x - anchor * font.measure(text.split()), y, font)

    def lines(
        self, lines: list[list[str]], area: Area, font: Font, align: str = "left", indent: float = 0
    ) -> float:
        """Write as many lines of a paragraph as fit, and give their bottom."""
        y = area.top
        for number, words in enumerate(lines):
            if y + font.step > area.bottom + 0.01:
                break
            left, gap = area.left + (0 if number else indent), 0.0
            if align != "left":
                room = area.right - left - font.measure(words)
                left += room * {"center": 0.5, "right": 1, "justify": 0}[align]
                if align == "justify" and number < len(lines) - 1 and len(words) > 1:
                    gap = font.gap + max(room, 0) / (len(words) - 1)
            self.line(words, left, y + font.step / 2 + 0.28 * font.size, font, gap)
            y += font.step
        return y

    def paragraph(
        self, text: str, area: Area, font: Font, role: int, align: str = "left", indent: float = 0
    ) -> float:
        """Write a paragraph as a part of its own, and give its bottom."""
        self.begin(role)
        return self.lines(font.wrap(text, area.width, indent), area, font, align, indent)

    def fill(self, left: float, top: float, right: float, bottom: float, shade: int = 0) -> None:
        """Fill a box. One with no width or height is a rule."""
        self.patches.append((left, top, max(right, left + 0.5), max(bottom, top + 0.5), shade))

    def frame(self, left: float, top: float, right: float, bottom: float) -> None:
        """Draw a rule around a box."""
        for x, y in ((left, top), (right, bottom)):
            self.fill(left, y, right, y)
            self.fill(x, top, x, bottom)

    def _detached(self, parts: Ints) -> Bools:
        """Choose how spaces are typed: never, between words, or at the end of each cell too."""
        luck = np.random.default_rng(self.dice.getrandbits(32)).random(len(parts))
        baselines = np.array([word.baseline for word in self.words])
        is_new_line = np.abs(np.diff(baselines, prepend=0)) > 4
        is_new_part = np.diff(parts, prepend=-1) != 0
        kind = self.dice.pick({"never": 3, "between": 4, "after": 2, "kerned": 1})
        is_detached: Bools = is_new_line | (is_new_part & (kind != "after"))
        is_detached |= luck < {"kerned": self.dice.scale(0.01, 0.3)}.get(kind, 0.002)
        return is_detached & (kind != "never")

    def page(self) -> tuple[Page, Ints]:
        """Give the page as the reader would have it, and the part of each word."""
        texts, *fields, parts = zip(*self.words, strict=True)
        patches = np.array(self.patches).reshape(-1, 5)
        figures = np.array(self.figures).reshape(-1, 4)
        drawing = Drawing(patches[:, :4], patches[:, 4].astype(np.intp), figures)
        arrays: list[Any] = [*map(np.array, fields), self._detached(np.array(parts))]
        words = Words(list(texts), *arrays)
        return Page(self.width, self.height, words, drawing), np.array(parts)
