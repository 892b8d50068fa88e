"""Draws a tree of headings as the row headers of a cross table."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cellsense.core.cells import AGGREGATION, INDEX, INDEX_NAME, ROW_HEADER, SECTION, VALUE_NAME
from cellsense.core.ranges import Range
from cellsense.structure.hints import LabelKind, RunOn
from cellsense.training.example import ROW_ATTRIBUTE, ROW_INDEX, UNKNOWN
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Look, Piece
from cellsense.training.generator.figures import Notation
from cellsense.training.generator.headings import Heading, Path, leaves, measure_of, walk
from cellsense.training.generator.rows import Rows
from cellsense.training.generator.wording import halves, translation

_INDENTING = ("indent", "outline", "spaces", "dots", "dashes", "offset")


class Line(NamedTuple):
    """A row of the body. One with an empty path is blank, or has only part of a label."""

    path: Path = ()
    is_section: bool = False
    part: tuple[Path, str, RunOn] | None = None  # of a label that is typed over two rows

    @property
    def total(self) -> int:
        """Whether the row sums others, by itself or as one of a section of totals."""
        sections = (heading.total for heading in self.path[:-1] if not heading.has_values)
        return self.path[-1].total or max(sections, default=0)

    @property
    def look(self) -> Look:
        """The part of the theme that its label takes."""
        if self.is_section:
            return "section"
        return "parent" if self.path[-1].children else "total" if self.path[-1].total else "stub"


def _nested_codes(headings: list[Heading], prefix: str) -> Iterator[tuple[Heading, str]]:
    """Give each heading a code that starts with its parent's."""
    for number, heading in enumerate(headings, 1):
        code = f"{prefix}{number:02}" if prefix else str(200 + number)
        yield heading, code
        yield from _nested_codes(heading.children, code)


class Stub:
    """The rows of one table, and their labels."""

    def __init__(self, author: Author, notation: Notation, rows: Rows, *, bilingual: bool) -> None:
        self._author, self._notation, self._rows = author, notation, rows
        self._depth = rows.depth
        self.way = self._choose_way()
        self._step = author.between(1, 2) if self.way == "indent" else author.between(1, 4)
        self._space = author.pick("   \u3000" if author.ideographic else "      \xa0")
        self._leaders = not author.ideographic and author.chance(0.04)
        self._centred = self.way == "plain" and author.chance(0.25)
        self._code = author.choose(none=80, serial=9, code=9) if rows.headings[0].text else "none"
        self.beside = (
            "translation"
            if bilingual
            else author.choose(
                none=96, unit=60 * rows.has_measures, line=40 if rows.plan == "statement" else 3
            )
        )
        self._left = int(self._code != "none")
        self._levels = self._depth if rows.in_columns or self.way == "offset" else 1
        self.width = self._left + self._levels + (self.beside != "none")
        self._ragged = self._step > 2 and author.chance(0.25)
        self.lines = self._list_lines()
        if self.way in ("flat", "indent", "spaces") and not self._leaders and author.chance(0.15):
            self.lines = list(
                self._break_labels(author.pick((RunOn.BELOW, RunOn.BELOW, RunOn.ABOVE)))
            )
        self.is_turned = False  # whether the rows are the measures of the tidy table
        self.paths: dict[Heading, tuple[str, ...]] = {}  # filled by `draw`
        if self.way in ("numbered", "capitals"):
            self._mark(rows.headings, "")

    def _choose_way(self) -> str:
        author, rows = self._author, self._rows
        if self._depth == 1:
            return "flat"
        if rows.in_columns:
            return author.choose(merged=45, once=35, repeated=20)
        shallow = self._depth == 2
        sections = not any(path[-1].has_values for path in walk(rows.headings))
        # With nothing to show it, a row after a section would be read as part of it.
        is_closed = rows.plan != "tree" or all(h.children or h.parts for h in rows.headings)
        return author.choose(
            indent=30 * author.styled,
            outline=3 * author.styled,
            bold=14 * (author.styled and shallow),
            spaces=26,
            bare=4 * (not sections),
            dots=2,
            dashes=4,
            offset=9,
            numbered=6,
            capitals=4 * (shallow and not author.ideographic),
            plain=30 * (shallow and sections and is_closed),
        )

    def _list_lines(self) -> list[Line]:
        author, rows = self._author, self._rows
        spaced, apart = author.chance(0.25), author.chance(0.15)
        every = author.pick((1, 5, 5, 5)) if self._depth == 1 and author.chance(0.07) else 0
        lines: list[Line] = []
        previous: Path = ()
        for at, path in enumerate(
            leaves(rows.headings) if rows.in_columns else walk(rows.headings)
        ):
            if previous and path[0] is not previous[0]:
                grouped = spaced and (path[0].children or previous[0].children)
                set_apart = apart and (path[0].total or previous[0].total)
                if grouped or set_apart or (every and at % every == 0):
                    lines.append(Line())
            lines.append(Line(path, bool(path[-1].children) and not path[-1].has_values))
            previous = path
        return lines

    def _break_labels(self, way: RunOn) -> Iterator[Line]:
        """Type the long labels over two rows, of which the one towards `way` has the values."""
        for line in self.lines:
            is_long = (
                line.path
                and line.look == "stub"
                and len(line.path[-1].text) > (9 if self._author.ideographic else 24)
            )
            upper, lower = halves(self._author, line.path[-1].text) if is_long else ("", "")
            if not upper:
                yield line
            elif way == RunOn.BELOW:
                line.path[-1].text = lower
                yield from (Line(part=(line.path, upper, way)), line)
            else:
                line.path[-1].text = upper
                yield from (line, Line(part=(line.path, lower, way)))

    def _mark(self, headings: list[Heading], prefix: str) -> None:
        """Show the hierarchy in the texts themselves."""
        numerals = self._author.words.phrases["numerals"]
        for number, heading in enumerate((h for h in headings if h.role != AGGREGATION), 1):
            mark = f"{prefix}{number}."
            if self.way == "capitals":
                heading.text = heading.text.upper()
                continue
            if self._author.ideographic and not prefix:
                heading.text = numerals[(number - 1) % len(numerals)] + heading.text
            else:
                heading.text = f"{mark} {heading.text}"
            self._mark(heading.children, mark)
        for heading in headings:
            if heading.role == AGGREGATION:
                self._mark(heading.children, prefix)

    def parent(self, line: Line) -> Heading | None:
        """Give the heading whose row is the parent of a line."""
        if self._rows.in_columns or len(line.path) < 2:
            return None
        is_grand_total = len(line.path) == 2 and self._rows.headings == [line.path[0]]
        if is_grand_total and line.path[0].total and self.way not in _INDENTING:
            return None
        return line.path[-2]

    def corner(self) -> list[Heading]:
        """Give the heading of each column of the stub."""
        author, names = self._author, self._rows.names
        way = author.choose(named=54, blank=27, general=10, unit=4, slashed=2, year=2, title=6)
        first = Heading(names[0], INDEX_NAME)
        if way != "named":
            text = "" if way == "blank" else author.say(f"corner_{way}", name=names[0])
            first = Heading(text, VALUE_NAME if way in ("unit", "title") else INDEX_NAME)
        named = names[1:] if way == "named" and self._rows.in_columns else []
        rest = [Heading(name, INDEX_NAME) for name in [*named, *[""] * self._levels]]
        corner = [first, *rest[: self._levels - 1]]
        if self._left:
            name = author.say(f"{self._code}_name") if first.text and author.chance(0.8) else ""
            corner.insert(0, Heading(name, INDEX_NAME))
        if self.beside == "translation":
            corner.append(Heading(first.text and translation(author, first), INDEX_NAME))
        elif self.beside != "none":
            corner.append(Heading(author.say(f"{self.beside}_name"), INDEX_NAME))
        return corner

    def draw(self, width: int) -> Canvas:
        """Draw the labels of a body that is `width` columns wide in all."""
        block = Canvas()
        block.paint(Range(0, 0, len(self.lines), self.width), Label(ROW_HEADER))
        started: dict[Heading, Piece] = {}
        codes = self._codes()
        for row, line in enumerate(self.lines):
            if line.part:
                path, text, way = line.part
                self._put_nested(
                    block, row, Line((*path[:-1], replace(path[-1], text=text))), width
                )
                next(reversed(block.pieces.values())).run_on = way
            if not line.path:
                continue
            last = line.path[-1]
            if line.is_section:
                block.paint(Range(row, 0, row + 1, width), Label(SECTION))
                self._put_nested(block, row, line, width)
                if self.beside == "translation" and not self._centred:
                    self._put_beside(block, row, line, Label(SECTION))
                continue
            label = Label(ROW_HEADER, total_row=line.total)
            block.paint(Range(row, 0, row + 1, self.width), label)
            texts = [heading.text for heading in line.path if heading.text]
            if self._rows.in_columns:
                self._put_in_columns(block, row, line, started)
            else:
                self._put_nested(block, row, line, width)
            if last in codes:
                content = self._notation.label(codes[last]).content
                block.put(row, 0, Piece(content, label._replace(field_role=INDEX), line.look))
                texts.insert(0, codes[last])
            self.paths[last] = (*texts, *self._put_beside(block, row, line, label))
        return block

    def _put_beside(self, block: Canvas, row: int, line: Line, label: Label) -> list[str]:
        """Fill the last column of the stub, and list what was written."""
        last, measure = line.path[-1], measure_of(line.path)
        if self.beside == "unit" and measure:
            text, role = measure.unit, VALUE_NAME
        elif self.beside == "translation" and last.text:
            text, role = translation(self._author, last), last.role
        elif self.beside == "line":
            text, role = str(row + 1), INDEX
        else:
            return []
        content = self._notation.label(text).content
        block.put(row, self.width - 1, Piece(content, label._replace(field_role=role), line.look))
        return [text]

    def _codes(self) -> dict[Heading, str]:
        lines = [line.path[-1] for line in self.lines if line.path and not line.is_section]
        coded = [heading for heading in lines if heading.role != AGGREGATION]
        if self._code == "serial":
            return {heading: str(number) for number, heading in enumerate(coded, 1)}
        if self._depth > 1 and self._step == 2:
            return {
                heading: code
                for heading, code in _nested_codes(self._rows.headings, "")
                if self._left and heading in coded
            }
        if self._depth > 1 and self._author.chance(0.3):
            coded = [heading for heading in coded if self._author.chance(0.7)]
        pattern = self._author.pick(self._author.words.phrases["code"])
        codes = sorted(self._author.fill(pattern) for _ in coded)
        return dict(zip(coded, codes, strict=True)) if self._left else {}

    def _piece(self, heading: Heading, line: Line, text: str) -> Piece:
        header_type = UNKNOWN
        if heading.role == AGGREGATION:
            header_type = ROW_ATTRIBUTE
        elif self.way == "flat" and heading.role == INDEX and not self._left:
            header_type = ROW_INDEX
        label = Label(ROW_HEADER, header_type, heading.role, line.total)
        if line.is_section:
            label = Label(SECTION, UNKNOWN, heading.role)
        written = self._notation.label(text)
        piece = Piece(written.content, label, line.look, number_format=written.number_format)
        piece.heads, piece.under = heading, self.parent(line)
        if self.is_turned and (heading.measure or self._rows.plan == "indicators"):
            piece.kind = LabelKind.MEASURE
        return piece

    def _put_nested(self, block: Canvas, row: int, line: Line, width: int) -> None:
        heading = line.path[-1]
        level = min(len(line.path) - 1 + heading.shift, self._depth - (self.way == "offset"))
        slip = self._ragged and level > 0 and not heading.children and self._author.chance(0.15)
        prefixes = {
            "spaces": self._space * (self._step * level - slip),
            "dots": "." * (self._step + 1) * level,
            "dashes": "  " * (level - 1) + "- " * bool(level),
        }
        text = prefixes.get(self.way, "") + heading.text if heading.text else ""
        if self._leaders and text and not line.is_section:
            text += " " + "." * max(3, 40 - len(text))
        piece = self._piece(heading, line, text)
        piece.indent = self._step * level * (self.way == "indent")
        piece.bold = self.way == "bold" and not level
        column = self._left + level * (self.way == "offset")
        if self.way == "outline" and level:
            block.outline[row] = level
        if line.is_section and self._centred:
            column = self.width if self._step > 2 else 0
            piece.width = width - column
        elif self._left and heading.role == AGGREGATION and self._step > 2 and not level:
            column, piece.width = 0, 2
        block.put(row, column, piece)

    def _put_in_columns(
        self, block: Canvas, row: int, line: Line, started: dict[Heading, Piece]
    ) -> None:
        for level, heading in enumerate(line.path):
            if heading in started and self.way != "repeated":
                started[heading].height += self.way == "merged"
                started[heading].reach += 1
                continue
            piece = self._piece(heading, line, heading.text)
            if heading.children:
                label = piece.label._replace(total_row=heading.total)
                piece = replace(piece, label=label, look="stub")
            elif self.way == "merged":
                piece.width = self._depth - level
            started[heading] = piece
            block.put(row, self._left + level, piece)
