"""Draws a tree of headings as the rows of a column header."""

from collections.abc import Mapping, Sequence

from cellsense.cells import COLUMN_HEADER, INDEX, OTHER, VALUE_NAME
from cellsense.ranges import Range
from cellsense.training.example import UNKNOWN
from cellsense.training.generator.author import Author
from cellsense.training.generator.block import COLUMN_ATTRIBUTE, Block, Label, Piece
from cellsense.training.generator.figures import Notation
from cellsense.training.generator.headings import Heading, leaves, walk


def wrap(author: Author, headings: list[Heading]) -> None:
    """Break the longer headings over two or three rows, as if typed on a typewriter."""
    for at, heading in enumerate(headings):
        if heading.children:
            wrap(author, heading.children)
            continue
        for _ in range(author.size(1, 2)):
            words = headings[at].text.split(" ")
            if len(words) > 1:
                cut = author.between(1, len(words) - 1)
                headings[at].text = " ".join(words[cut:])
                headings[at] = Heading(" ".join(words[:cut]), heading.role, [headings[at]])


class Header:
    """One table's way of drawing its header."""

    def __init__(self, author: Author, notation: Notation, *, wrapped: bool = False) -> None:
        self._author, self._notation = author, notation
        self._spanners = author.choose(
            merged=70, first=14, across=6 * author.styled, repeated=6, middle=3
        )
        self._short = author.choose(merged=60, bottom=28, top=12)  # a leaf that ends early
        if self._spanners != "merged":
            self._short = author.choose(bottom=6, top=4)
        if wrapped:
            self._short = author.choose(bottom=8, top=2)
        self._sinks = wrapped and self._short == "bottom"
        self._case = author.choose(keep=90, upper=6, broken=4)

    def draw(
        self, corner: Sequence[Heading], headings: Sequence[Heading], places: Mapping[Heading, int]
    ) -> Block:
        """Draw `headings` with each leaf at its place, after the headings of the stub."""
        block = Block()
        depth = max(map(len, leaves([*corner, *headings])))
        width = max(places.values()) + 1
        block.paint(Range(0, 0, depth, width), Label(COLUMN_HEADER))
        stub = {path[-1]: at for at, path in enumerate(leaves(corner))}
        for path in walk(corner):
            self._put(block, path, depth, stub)
        for path in walk(headings):
            self._put(block, path, depth, places)
        return block

    def _put(
        self, block: Block, path: Sequence[Heading], depth: int, places: Mapping[Heading, int]
    ) -> None:
        heading, below = path[-1], leaves(path[-1:])
        left, right = places[below[0][-1]], places[below[-1][-1]] + 1
        top, total = len(path) - 1, int(any(h.total == 1 for h in path))
        header_type = UNKNOWN if heading.role == INDEX else COLUMN_ATTRIBUTE
        label = Label(COLUMN_HEADER, header_type, heading.role, total_column=total)
        if self._case == "upper":
            heading.text = heading.text.upper()
        text = heading.text.replace(" ", "\n", self._case == "broken")
        written = self._notation.label(text)
        piece = Piece(written.content, label, "header", number_format=written.number_format)
        if len(below) == 1 and (self._sinks or (self._short == "bottom" and not heading.children)):
            top = depth - len(below[0])
        elif not heading.children and self._short == "merged":
            piece.height = depth - top
        columns = [left]
        if self._spanners == "merged":
            piece.width = right - left
        elif self._spanners == "repeated":
            columns = [places[path[-1]] for path in below]
        elif self._spanners == "middle":
            columns = [(left + right - 1) // 2]
        piece.across = self._spanners == "across" and right - left > 1
        for column in columns:
            block.put(top, column, piece)

    def add_units(self, block: Block, units: Mapping[int, str]) -> None:
        """Add a row with the unit of each column; neighbours may share one cell."""
        row, shared = block.height, self._spanners == "merged" and self._author.chance(0.5)
        block.paint(Range(row, 0, row + 1, block.width), Label(COLUMN_HEADER))
        label = Label(COLUMN_HEADER, COLUMN_ATTRIBUTE, VALUE_NAME)
        last = None
        for column, unit in units.items():
            if last and shared and self._author.merges and units.get(column - 1) == unit:
                last.width += 1
            else:
                last = Piece(unit, label, "header")
                block.put(row, column, last)

    def add_numbers(self, block: Block, columns: Sequence[int]) -> None:
        """Add a row that numbers the columns."""
        row, pattern = block.height, self._author.pick(("({})", "({})", "{}", "{}", "[{}]"))
        block.paint(Range(row, 0, row + 1, block.width), Label(COLUMN_HEADER))
        for number, column in enumerate(columns, 1):
            content = self._notation.label(pattern.format(number)).content
            block.put(row, column, Piece(content, Label(COLUMN_HEADER, UNKNOWN, OTHER), "header"))
