"""The paragraphs and tables of a document that flows, as HTML and Word do."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

from cellsense.sheet import Alignment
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


@dataclass(slots=True)
class Box:
    """A table's cell. It takes the next position of its row that no span from above covers."""

    blocks: list[Block] = field(default_factory=list)
    row_span: int = 1
    column_span: int = 1


@dataclass
class Grid:
    """A table as the document has it, which may only serve to lay the page out.

    A cell of one run and no span, as most are, is just that run.
    """

    rows: list[list[Box | Run]] = field(default_factory=list)
    caption: list[Block] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden: bool = False

    @property
    def contents(self) -> list[Block]:
        """The blocks of its caption and its cells."""
        return self.caption + [b for row in self.rows for cell in row for b in blocks_of(cell)]

    @cached_property
    def has_records(self) -> bool:
        """Whether two rows or more have text side by side, and no table inside."""
        rows = (list(map(blocks_of, row)) for row in self.rows)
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


def blocks_of(cell: Box | Run) -> list[Block]:
    """List what a cell holds."""
    return cell.blocks if isinstance(cell, Box) else [Paragraph([cell])]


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


def join(lines: Sequence[Paragraph]) -> tuple[str, Look, tuple[tuple[int, int], ...]]:
    """Give the text of paragraphs, a line each, the look they share, and their superscripts."""
    text, looks = "", []
    superscripts: list[tuple[int, int]] = []
    for line in lines:
        text = text.rstrip() + "\n" if text else ""
        for piece, look in line.runs:
            start, text = len(text), text + piece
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
