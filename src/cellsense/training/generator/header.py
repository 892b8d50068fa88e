"""Draws a tree of headings as the rows of a column header."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from cellsense.core.cells import COLUMN_HEADER, INDEX, INDEX_NAME, OTHER, VALUE_NAME
from cellsense.core.ranges import Range
from cellsense.structure.hints import LabelKind
from cellsense.training.example import COLUMN_ATTRIBUTE, UNKNOWN
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Piece
from cellsense.training.generator.figures import Notation
from cellsense.training.generator.headings import Heading, Path, leaves, walk


class Header:
    """The header of one table."""

    def __init__(
        self, author: Author, notation: Notation, *, wrapped: bool = False, spanners: str = ""
    ) -> None:
        self._author, self._notation = author, notation
        self._spanners = spanners or author.choose(
            merged=58, first=19, across=6 * author.styled, repeated=6, middle=10
        )
        self._short = author.choose(merged=60, bottom=26, top=12, repeated=2)  # a leaf ending early
        if self._spanners != "merged":
            self._short = author.choose(
                bottom=6, top=4, repeated=8 * (self._spanners == "repeated")
            )
        if wrapped:
            self._short = author.choose(bottom=7, top=3)
        self._sinks = wrapped and self._short == "bottom"
        self._breaks = int(author.chance(0.05))
        self._unmerged = 0.5 * author.chance(0.08)  # the share of spanners that were forgotten
        self._early = author.chance(0.15)  # a spanner starts in the blank column before its own
        self._is_spaced = self._short in ("bottom", "top") and not wrapped and author.chance(0.12)
        self.block = Canvas()
        self.below: dict[int, list[str]] = defaultdict(list)  # under the headings, by column
        self.traits: list[str] = []

    def draw(
        self, corner: Sequence[Heading], headings: Sequence[Heading], places: Mapping[Heading, int]
    ) -> None:
        """Draw `headings` with each leaf at its place, after the headings of the stub."""
        depth = max(map(len, leaves([*corner, *headings])))
        self._is_spaced &= depth > 1
        height = depth + self._is_spaced  # with a blank row over the last level
        self.block.paint(Range(0, 0, height, max(places.values()) + 1), Label(COLUMN_HEADER))
        places = {path[-1]: at for at, path in enumerate(leaves(corner))} | dict(places)
        for path in walk([*corner, *headings]):
            self._put(path, depth, places)
        if depth > 1:
            unmerged = self._spanners == "merged" and not self._author.merges
            self.traits.append(f"{'first' if unmerged else self._spanners} spanners")

    def _put(self, path: Path, depth: int, places: Mapping[Heading, int]) -> None:
        heading, below = path[-1], leaves(path[-1:])
        left, right = places[below[0][-1]], places[below[-1][-1]] + 1
        total = int(any(above.total == 1 for above in (*path, *below[0] * (len(below) == 1))))
        header_type = UNKNOWN if heading.role == INDEX else COLUMN_ATTRIBUTE
        label = Label(COLUMN_HEADER, header_type, heading.role, total_column=total)
        written = self._notation.label(heading.text.replace(" ", "\n", self._breaks))
        piece = Piece(written.content, label, "header", number_format=written.number_format)
        rows, columns = [len(path) - 1], [left]
        if len(below) == 1 and (self._sinks or (self._short == "bottom" and not heading.children)):
            rows = [depth - len(below[0])]
        elif not heading.children and self._short == "merged":
            piece.height = depth - rows[0]
        elif not heading.children and self._short == "repeated":
            rows = list(range(rows[0], depth))
        if self._early and len(below) > 1 and left - 1 not in places.values() and left > 0:
            left -= 1
            columns = [left]
        if self._spanners == "merged":
            piece.width = 1 if self._author.chance(self._unmerged) else right - left
        elif self._spanners == "repeated":
            columns = [places[path[-1]] for path in below]
        elif self._spanners == "middle":
            columns = [(left + right - 1) // 2]
        piece.kind = heading.kind
        if self._spanners != "repeated":
            piece.reach, piece.lead = right - left, columns[0] - left
        piece.across = self._spanners == "across" and right - left > 1
        for row in rows:
            for column in columns:
                self.block.put(row + (self._is_spaced and row == depth - 1), column, piece)

    def _new_row(self) -> int:
        row = self.block.height
        self.block.paint(Range(row, 0, row + 1, self.block.width), Label(COLUMN_HEADER))
        return row

    def add_row(self, texts: Mapping[int, str], role: int, name: str = "") -> None:
        """Add a row that describes each column, as units do; equal neighbours may share a cell."""
        author, row = self._author, self._new_row()
        shared = self._spanners == "merged" and author.merges and not name and author.chance(0.5)
        label = Label(COLUMN_HEADER, COLUMN_ATTRIBUTE, role)
        self.block.put(row, 0, Piece(name, label._replace(field_role=INDEX_NAME), "header"))
        self.traits.append("unit row" if role == VALUE_NAME else "series rows")
        last = None
        for column, text in texts.items():
            self.below[column].append(text)
            if last and shared and texts.get(column - 1) == text:
                last.width += 1
            else:
                written = self._notation.label(text)
                last = Piece(written.content, label, "header", number_format=written.number_format)
                last.kind = LabelKind.UNIT if role == VALUE_NAME else LabelKind.IGNORED
                self.block.put(row, column, last)

    def add_numbers(self, columns: Sequence[int]) -> None:
        """Add a row that numbers the columns, or rules them off."""
        row = self._new_row()
        pattern = self._author.pick(("({})", "({})", "{}", "{}", "[{}]", "--------", "______"))
        self.traits.append("numbered columns" if "{" in pattern else "typed rule")
        for number, column in enumerate(columns, 1):
            content = self._notation.label(pattern.format(number)).content
            label = Label(COLUMN_HEADER, UNKNOWN, OTHER)
            self.block.put(row, column, Piece(content, label, "header", kind=LabelKind.IGNORED))
