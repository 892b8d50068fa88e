"""The paragraphs and tables of a document that flows, as HTML and Word do."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

from cellsense.core.sheet import Alignment
from cellsense.readers.symbols import in_unicode
from cellsense.values.marks import as_shown

ALIGNMENTS: dict[str, Alignment] = {"left": "left", "center": "center", "right": "right"}


class Look(NamedTuple):
    """The formatting that a piece of text has, or inherits."""

    bold: bool = False
    italic: bool = False
    underline: bool = False
    raised: bool = False
    indent: float = 0.0  # in points
    alignment: Alignment = "general"
    fill_color: int | None = None
    heading: bool = False  # or caption
    hidden: bool = False
    yields: bool = False  # struck out, or an icon's name: it counts only where no other text does
    symbol_font: str = ""
    display: str = ""  # as in CSS, and not inherited


Run: TypeAlias = tuple[str, Look]


@dataclass(slots=True)
class Paragraph:
    """A line or paragraph, as runs of text."""

    runs: list[Run] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The text as it is shown."""
        text, _, superscripts = join([self])
        return as_shown(text, superscripts).strip()

    @property
    def is_heading(self) -> bool:
        """Whether the document marks it as a heading or a caption."""
        return any(look.heading for _, look in self.runs)


class Merge(IntEnum):
    """A cell's part in a merge that lists every cell it covers, as Word's do."""

    NONE = 0
    FIRST = 1
    LATER = 2


@dataclass(slots=True, eq=False)
class Box:
    """A table's cell. It takes the next position of its row that no span from above covers.

    Most cells are one text with one look. Their texts are kept apart, so that they can share
    a box, which then has no blocks.
    """

    blocks: list[Block] = field(default_factory=list)
    look: Look = field(default_factory=Look)
    row_span: int = 1
    column_span: int = 1
    merges: tuple[Merge, Merge] = Merge.NONE, Merge.NONE  # down, and across
    number: float = math.nan  # in full, where the document states what its text rounds
    is_drawn: bool = True  # else a browser gives it no column


@dataclass
class Grid:
    """A table as the document has it, which may only serve to lay the page out."""

    boxes: list[Box] = field(default_factory=list)  # of all the cells, in reading order
    texts: list[str] = field(default_factory=list)  # of the same cells; void if a box has blocks
    row_lengths: list[int] = field(default_factory=list)
    group_ends: list[int] = field(default_factory=list)  # the rows at which spans are cut off
    caption: list[Block] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden: bool = False

    def add_row(self, boxes: Sequence[Box], texts: Iterable[str]) -> None:
        """Add a row, given a box and a text for each cell."""
        self.boxes += boxes
        self.texts += texts
        self.row_lengths.append(len(boxes))

    def add_like_last(self, texts: Sequence[str]) -> None:
        """Add as many rows as these texts fill, each with the boxes of the last row."""
        length = self.row_lengths[-1]
        self.boxes += self.boxes[-length:] * (len(texts) // length)
        self.texts += texts
        self.row_lengths += [length] * (len(texts) // length)

    def rows(self) -> Iterator[list[tuple[Box, str]]]:
        """Give the box and the text of each cell, row by row."""
        cells = zip(self.boxes, self.texts, strict=True)
        return (list(islice(cells, length)) for length in self.row_lengths)

    def drop_undrawn(self) -> None:
        """Drop the cells that a browser leaves out, unless they make whole columns."""
        if all(box.is_drawn for box in set(self.boxes)):
            return
        rows = list(self.rows())
        gaps = {
            tuple(place for place, (box, _) in enumerate(row) if not box.is_drawn)
            for row in rows
            if len(row) > 1
        }
        if len(gaps) > 1:
            self.boxes, self.texts, self.row_lengths = [], [], []
            for row in rows:
                drawn = [cell for cell in row if cell[0].is_drawn]
                self.add_row([box for box, _ in drawn], [text for _, text in drawn])

    def extend(self, below: Grid) -> None:
        """Add the rows of another table."""
        top = len(self.row_lengths)
        self.boxes += below.boxes
        self.texts += below.texts
        self.row_lengths += below.row_lengths
        self.group_ends += [top + row for row in below.group_ends]
        self.hidden_rows |= {top + row for row in below.hidden_rows}

    def cells(self) -> Iterator[list[Block]]:
        """Give what each cell holds."""
        for box, text in zip(self.boxes, self.texts, strict=True):
            yield box.blocks or [Paragraph([(text, box.look)])]

    @property
    def contents(self) -> list[Block]:
        """The blocks of its caption and its cells."""
        return self.caption + [block for blocks in self.cells() for block in blocks]

    @cached_property
    def has_records(self) -> bool:
        """Whether two rows or more have text side by side, and no table inside."""
        cells = self.cells()
        rows = (list(islice(cells, length)) for length in self.row_lengths)
        plain = (
            row
            for row in rows
            if not any(is_table(block) for blocks in row for block in blocks)
            and sum(bool(paragraphs(blocks)) for blocks in row) > 1
        )
        return len(list(islice(plain, 2))) == 2

    @cached_property
    def is_table(self) -> bool:
        """Whether it has records, or holds a table that has."""
        return self.has_records or any(map(is_table, self.contents))


Block: TypeAlias = Paragraph | Grid


def folded(text: str) -> str:
    """Fold white space as a browser does. One pattern for it all would try every lone space."""
    text = text.replace("\n", " ").replace("\t", " ").replace("\r", " ").replace("\f", " ")
    return re.sub("  +", " ", text) if "  " in text else text


def is_table(block: Block) -> bool:
    """Say whether a block is more than text, or a frame around text."""
    return isinstance(block, Grid) and block.is_table


def paragraphs(blocks: Iterable[Block]) -> list[Paragraph]:
    """List all the text of some blocks, that of their tables too."""
    found = []
    for block in blocks:
        if isinstance(block, Grid):
            found += paragraphs(block.contents)
        elif any(text.strip() for text, _ in block.runs):
            found.append(block)
    return found


def _without_yielding(lines: Sequence[Paragraph]) -> Sequence[Paragraph]:
    if not any(look.yields for line in lines for _, look in line.runs):
        return lines
    kept = [Paragraph([run for run in line.runs if not run[1].yields]) for line in lines]
    if not any(re.search(r"\w", text) for line in kept for text, _ in line.runs):
        return lines
    for line in paragraphs(kept):
        line.runs[0] = line.runs[0][0].lstrip(" "), line.runs[0][1]
    return paragraphs(kept)


def join(lines: Sequence[Paragraph]) -> tuple[str, Look, tuple[tuple[int, int], ...]]:
    """Give the text of paragraphs, a line each, the look they share, and their superscripts."""
    text, looks = "", []
    superscripts: list[tuple[int, int]] = []
    for line in _without_yielding(lines):
        text = text.rstrip() + "\n" if text else ""
        for piece, look in line.runs:
            start, text = len(text), text + in_unicode(piece, look.symbol_font)
            if look.raised:
                if superscripts and superscripts[-1][1] == start:
                    start = superscripts.pop()[0]
                superscripts.append((start, len(text)))
            elif piece.strip():
                looks.append(look)
    shared = looks[0] if looks else Look()
    if len(looks) > 1:
        bold, italic, underline = map(all, zip(*(look[:3] for look in looks), strict=True))
        shared = shared._replace(bold=bold, italic=italic, underline=underline)
    return text.rstrip(), shared, tuple(superscripts)
