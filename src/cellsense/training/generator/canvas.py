"""A rectangle of labelled cells under construction, which can be pasted into a larger one."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple

from cellsense.core.cells import DATA, INDEX, OTHER, SECTION, TableKind, Value
from cellsense.core.ranges import Range
from cellsense.structure.hints import Caption, LabelKind, RunOn
from cellsense.training.example import UNKNOWN
from cellsense.training.generator.author import Author

Look = Literal[
    "title", "subtitle", "note", "header", "stub", "key", "section", "parent", "total", "data"
]


class Label(NamedTuple):
    """What is true of a slot, for each task."""

    zone: int
    header_type: int = UNKNOWN
    field_role: int = OTHER
    total_row: int = 0
    total_column: int = 0


BODY = Label(DATA, DATA)


class Meaning(NamedTuple):
    """What a reader should make of a data cell."""

    value: Value
    row_path: tuple[str, ...]
    column_path: tuple[str, ...]
    record: Hashable  # the same for the values of one tidy record; None if they share it


@dataclass(slots=True)
class Piece:
    """One cell as it is written."""

    written: Value
    label: Label
    look: Look
    height: int = 1
    width: int = 1
    number_format: str = "General"
    indent: int = 0
    bold: bool = False
    across: bool = False  # centred across the blanks to its right
    meanings: tuple[Meaning, ...] = ()  # of a data cell: one for each row that it spans
    operands: tuple[tuple[int, int], ...] = ()  # the offsets of the cells that its formula uses
    formula: str = ""  # with a {} for each operand; without one, they are added
    heads: Hashable = None  # the key by which the rows under this one name it
    under: Hashable = None  # the key of its row's parent: the nearest row above with that key
    kind: LabelKind | None = None  # of a header
    reach: int = 1  # the columns that a column header labels, or the rows that a row header does
    lead: int = 0  # how many of those lie before it
    summary_row: bool = False
    summary_column: bool = False
    run_on: RunOn = RunOn.NONE
    caption: Caption | None = None
    owner: object = None  # the identity of the table that it is a caption of


class Frame(NamedTuple):
    """Where a table lies, and what kind it is."""

    area: Range
    kind: TableKind | None  # None where readers would disagree
    traits: tuple[str, ...]
    identity: object
    is_irregular: bool  # its headers do not fill whole rows and columns


def _moved(area: Range, rows: int, columns: int) -> Range:
    return Range(area.top + rows, area.left + columns, area.bottom + rows, area.right + columns)


@dataclass
class Canvas:
    """Cells by position, over regions that label the blanks among them."""

    pieces: dict[tuple[int, int], Piece] = field(default_factory=dict)
    regions: list[tuple[Range, Label]] = field(default_factory=list)  # later ones win
    tables: list[Frame] = field(default_factory=list)
    outline: dict[int, int] = field(default_factory=dict)  # grouping level, by row
    subject: str | None = None  # what an office would call its table; empty if it has no title
    height: int = 0
    width: int = 0

    def put(self, row: int, column: int, piece: Piece) -> None:
        """Write a cell; an empty one only takes up room."""
        if piece.written is not None and piece.written != "":
            self.pieces[row, column] = piece
        self._grow(row + piece.height, column + piece.width)

    def paint(self, area: Range, label: Label) -> None:
        """Label the blanks of an area."""
        self.regions.append((area, label))
        self._grow(area.bottom, area.right)

    def paste(self, other: Canvas, top: int, left: int = 0) -> None:
        """Copy another block in."""
        self.pieces |= {(row + top, column + left): p for (row, column), p in other.pieces.items()}
        self.regions += [(_moved(area, top, left), label) for area, label in other.regions]
        self.tables += [t._replace(area=_moved(t.area, top, left)) for t in other.tables]
        self.outline |= {row + top: level for row, level in other.outline.items()}
        self._grow(top + other.height, left + other.width)

    def append(self, other: Canvas, gap: int = 0, left: int = 0) -> None:
        """Copy another block in below, after `gap` blank rows."""
        if other.height:
            self.paste(other, self.height + gap, left)

    def add_section(
        self, text: str, width: int, *, merged: bool, role: int = INDEX, left: int = 0
    ) -> None:
        """Add a section's row, `width` columns wide, with its heading at `left`."""
        row, label = self.height, Label(SECTION, UNKNOWN, role)
        self.paint(Range(row, 0, row + 1, width), Label(SECTION))
        span = width - left if merged else 1
        self.put(row, left, Piece(text, label, "section", width=span, heads=text))

    def split(self, rows: Sequence[int]) -> Iterator[Canvas]:
        """Cut the block above each of the rows, which no merged cell may cross."""
        for top, bottom in pairwise([0, *rows, self.height]):
            pieces = {
                (row - top, column): piece
                for (row, column), piece in self.pieces.items()
                if top <= row < bottom
            }
            regions = [
                (Range(max(upper, top) - top, left, min(lower, bottom) - top, right), label)
                for (upper, left, lower, right), label in self.regions
                if upper < bottom and lower > top
            ]
            outline = {row - top: n for row, n in self.outline.items() if top <= row < bottom}
            yield Canvas(pieces, regions, outline=outline, height=bottom - top, width=self.width)

    def stretched(self, edges: Sequence[int]) -> Canvas:
        """Widen each column, by merging, to run from its edge to the next."""
        block = Canvas()
        for (row, column), piece in self.pieces.items():
            width = edges[column + piece.width] - edges[column]
            block.put(row, edges[column], replace(piece, width=width, operands=()))
        for area, label in self.regions:
            block.paint(area._replace(left=edges[area.left], right=edges[area.right]), label)
        return block

    def put_under(self, text: str) -> None:
        """Start the row path of every value with a heading."""
        for piece in self.pieces.values():
            piece.under = piece.under or text
            piece.meanings = tuple(
                meaning._replace(
                    row_path=(text, *meaning.row_path),
                    record=meaning.record and (text, meaning.record),
                )
                for meaning in piece.meanings
            )

    def doubt_total(self, row: int) -> None:
        """Leave it open whether a row is a total."""
        for column in range(self.width):
            if (piece := self.pieces.get((row, column))) and piece.label.total_row:
                piece.label = piece.label._replace(total_row=UNKNOWN)

    def merge_values(self, author: Author) -> None:
        """Let some values hold for the rows below them too."""
        for row, column in sorted(self.pieces):
            piece = self.pieces.get((row, column))
            while piece and piece.meanings and author.chance(0.3):
                below = self.pieces.get((row + piece.height, column))
                if not below or not below.meanings:
                    break
                del self.pieces[row + piece.height, column]
                piece.meanings += (below.meanings[0]._replace(value=piece.meanings[0].value),)
                piece.height += 1

    def as_table(self, kind: TableKind | None, *traits: str, irregular: bool = False) -> Canvas:
        """Declare all of the block one table, with words that describe its layout."""
        self.tables = [
            Frame(Range(0, 0, self.height, self.width), kind, traits, object(), irregular)
        ]
        return self

    def claim_captions(self) -> None:
        """Give captions without a table to the first one, or to the last if they follow it."""
        for (row, _), piece in self.pieces.items():
            if self.tables and piece.caption and piece.owner is None:
                piece.owner = self.tables[-(row >= self.tables[-1].area.bottom)].identity

    def _grow(self, height: int, width: int) -> None:
        if height > self.height:
            self.height = height
        if width > self.width:
            self.width = width
