"""A table that is written a row at a time, for drawers that work out their own values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cellsense.core.cells import (
    AGGREGATION,
    COLUMN_HEADER,
    DATA,
    INDEX,
    INDEX_NAME,
    OTHER,
    ROW_HEADER,
    SECTION,
    VALUE_NAME,
)
from cellsense.core.ranges import Range
from cellsense.structure.hints import LabelKind, RunOn
from cellsense.training.example import UNKNOWN
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Look, Meaning, Piece
from cellsense.training.generator.figures import Notation, Written
from cellsense.training.generator.header import Header
from cellsense.training.generator.headings import Heading, Path, leaves, settle_kinds

Cells = Mapping[int, Written | str]


def field_headings(names: Sequence[str]) -> list[Heading]:
    """Make a heading for each name of a field or a measure."""
    return [Heading(name, VALUE_NAME) for name in names]


class Grid:
    """One table, whose first `keys` columns are row headers. Rows are known by their numbers."""

    def __init__(self, author: Author, keys: int, notation: Notation | None = None) -> None:
        self._author, self.keys = author, keys
        self.notation = notation or Notation(author)
        self.block = Canvas()
        self.has_formulas = author.typed and author.chance(0.55 if author.styled else 0.15)
        self._header = Canvas()
        self._columns: dict[int, Path] = {}
        self._paths: dict[int | None, tuple[str, ...]] = {None: ()}
        self._captions: list[int] = []
        self._traits: list[str] = []

    def add_header(
        self,
        corner: Sequence[str | Heading],
        headings: Sequence[Heading],
        places: Sequence[int] = (),
        units: Mapping[int, str] | None = None,
        spanners: str = "",
    ) -> None:
        """Draw the header. The leaves take `places`, or else the columns after the keys."""
        paths = leaves(headings)
        self._columns = dict(
            zip(places or range(self.keys, self.keys + len(paths)), paths, strict=True)
        )
        settle_kinds(headings)
        header = Header(self._author, self.notation, spanners=spanners)
        header.draw(
            [Heading(h.strip("_"), INDEX_NAME) if isinstance(h, str) else h for h in corner],
            headings,
            {path[-1]: place for place, path in self._columns.items()},
        )
        if units:
            header.add_row(units, VALUE_NAME)
        self._header, self._traits = header.block, header.traits
        self.repeat_header()

    def add_names(self, names: Sequence[str]) -> None:
        """Draw a header of one row, which names the keys and then the fields."""
        self.add_header(names[: self.keys], field_headings(names[self.keys :]))

    def repeat_header(self, lines: Sequence[Mapping[int, str]] = ()) -> None:
        """Draw the header again, under the lines that start each printed page."""
        label = Label(COLUMN_HEADER, UNKNOWN, OTHER)
        for line in lines:
            row = self.block.height
            self.block.paint(Range(row, 0, row + 1, self.block.width), label)
            for column, text in line.items():
                self.block.put(row, column, Piece(text, label, "subtitle", kind=LabelKind.IGNORED))
        self.block.append(self._header)

    def skip(self, rows: int = 1) -> None:
        """Leave rows blank."""
        self.block.height += rows

    def add(
        self,
        cells: Cells,
        parent: int | None = None,
        look: Look = "data",
        *,
        total: bool = False,
        summary: bool = False,
        run_on: RunOn = RunOn.NONE,
        indent: int = 0,
        bold: bool = False,
        kind: LabelKind | None = None,
    ) -> int:
        """Write a row, and give its number. The look "section" makes it a caption."""
        row, is_caption = self.block.height, look == "section"
        self.block.paint(Range(row, 0, row + 1, self.keys), Label(ROW_HEADER, total_row=total))
        written = {
            column: self.notation.label(cell) if isinstance(cell, str) else cell
            for column, cell in sorted(cells.items())
        }
        labels = [
            at for at, cell in written.items() if cell.content and (is_caption or at < self.keys)
        ]
        self._paths[row] = (
            *self._paths[parent],
            *(str(written[at].content).strip() for at in labels),
        )
        self._captions += [row] * is_caption
        role = AGGREGATION if total or summary else VALUE_NAME if kind else INDEX
        for column, cell in written.items():
            piece = Piece(cell.content, Label(ROW_HEADER, UNKNOWN, role, total), look, bold=bold)
            piece.number_format, piece.run_on = cell.number_format, run_on
            piece.heads, piece.under = row, parent
            if is_caption:
                piece.label = Label(SECTION, UNKNOWN, INDEX)
            elif column >= self.keys:
                self._make_value(piece, row, column, cell)
                piece.summary_row = summary
            elif look == "data":
                piece.look = "stub"
            if column in labels:
                piece.indent, piece.kind = indent * (column == labels[-1]), kind
            self.block.put(row, column, piece)
        return row

    def _make_value(self, piece: Piece, row: int, column: int, cell: Written) -> None:
        path = self._columns.get(column, ())
        is_total = any(heading.total == 1 for heading in path)
        piece.label = Label(DATA, DATA, OTHER, piece.label.total_row, is_total)
        piece.summary_column = any(heading.is_summary for heading in path)
        texts = tuple(heading.text for heading in path if heading.text)
        piece.meanings = (Meaning(cell.value, self._paths[row], texts, None),)

    def compute(
        self, row: int, column: int, cells: Sequence[tuple[int, int]], formula: str = ""
    ) -> None:
        """Give a value a formula over other cells, if this table has formulas; by default a sum."""
        piece = self.block.pieces.get((row, column))
        if self.has_formulas and piece and not isinstance(piece.written, str):
            piece.operands = tuple((down - row, along - column) for down, along in cells)
            piece.formula = formula

    def extend(self, row: int, column: int, *, merged: bool = False) -> None:
        """Let a row header hold for all the rows written since."""
        piece = self.block.pieces[row, column]
        piece.label = piece.label._replace(zone=ROW_HEADER)
        piece.reach = self.block.height - row
        piece.height = piece.reach if merged else 1

    def merge_across(self, row: int, column: int, width: int) -> None:
        """Merge a cell over the blanks to its right."""
        if piece := self.block.pieces.get((row, column)):
            self.block.put(row, column, replace(piece, width=width))

    def finish(self, subject: str | None, *traits: str) -> Canvas:
        """Give the table. `subject` is its title, or None for any."""
        for row in self._captions:
            self.block.paint(Range(row, 0, row + 1, self.block.width), Label(SECTION))
        self.block.subject = subject
        return self.block.as_table(None, *traits, *self._traits)
