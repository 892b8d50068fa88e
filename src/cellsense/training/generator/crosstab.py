"""Cross tables: values at the crossings of row headings and column headings."""

from typing import NamedTuple

from cellsense.core.cells import AGGREGATION, DATA, INDEX, INDEX_NAME, VALUE_NAME, TableKind
from cellsense.structure.hints import LabelKind
from cellsense.training.example import UNKNOWN
from cellsense.training.generator.amounts import draw_amounts
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Meaning, Piece
from cellsense.training.generator.columns import plan_columns
from cellsense.training.generator.figures import (
    ADDITIVE,
    BLANK,
    Measure,
    Notation,
    Written,
    draw_measure,
)
from cellsense.training.generator.header import Header
from cellsense.training.generator.headings import (
    Heading,
    Path,
    leaves,
    measure_of,
    settle_kinds,
    walk,
)
from cellsense.training.generator.rows import plan_rows
from cellsense.training.generator.stub import Line, Stub
from cellsense.training.generator.wording import reword, translate, wrap

_NIL = (None, "-", "–", "—", "－")  # these gaps count as zero; other marks hide a number


class _Column(NamedTuple):
    """What the values of one column have in common."""

    heading: Heading
    place: int
    path: tuple[str, ...]
    keys: tuple[str, ...] | None  # None for a measure that belongs to no index, such as a change
    total: int


def _keys(path: Path) -> Path:
    """Give the headings that tell one tidy record from another."""
    owners = (heading.owner or heading for heading in path)
    return tuple(heading for heading in owners if heading.role not in (VALUE_NAME, INDEX_NAME))


def _total(line: Line, measures: list[Measure]) -> int:
    """Say whether a row is a total; without the word and with nothing to add, nobody can."""
    is_named = any(heading.role == AGGREGATION and heading.text for heading in line.path)
    can_add = any(measure.kind in (*ADDITIVE, "share") for measure in measures)
    return UNKNOWN if line.total and not is_named and not can_add else line.total


class CrossTable:
    """One cross table. `author` decides its layout, and `content` its values."""

    def __init__(self, author: Author, content: Author) -> None:
        self._author, self._content = author, content
        self._notation = Notation(author)
        self._bilingual = author.ideographic and author.chance(0.12)
        self._wrapped = not self._bilingual and author.chance(0.13)
        rows = plan_rows(author.fork(author.random.random()) if author.chance(0.6) else content)
        own = author.fork(author.random.random())
        reword(own, rows.headings)
        self._stub = Stub(own, self._notation, rows, bilingual=self._bilingual)
        self._rows = [line for line in self._stub.lines if line.path and not line.is_section]
        is_free = not rows.has_measures and rows.plan != "statement"
        plan, self._headings = plan_columns(author, with_measures=is_free)
        nested = rows.depth > 1 or any(heading.children for heading in self._headings)
        self._kind: TableKind | None = TableKind.HIERARCHICAL if nested else TableKind.VERTICAL
        if self._wrapped or self._bilingual or (rows.has_measures and not nested):
            self._kind = None
        self._has_totals = any(h.parts for *_, h in walk([*rows.headings, *self._headings]))
        if plan == "index" and not self._has_totals and author.chance(0.2):
            key, plan = author.choose(tick=3, verdict=3, person=1, estimate=2, label=1), "words"
            for *_, heading in leaves(self._headings):
                heading.remarks, heading.kind = key, heading.kind or LabelKind.MEASURE
        # These can be tidied in more than one good way.
        self._has_records = (
            plan not in ("ragged", "versions", "words", "breakdowns", "compound")
            and not rows.has_measures
        )
        self._corner = self._stub.corner()
        settle_kinds(self._headings)
        self._stub.is_turned = rows.are_unlike and plan not in ("versions", "words")
        self._word_header()
        self._columns = leaves(self._headings)
        self._measure = draw_measure(author, "money" if rows.plan == "statement" else None)
        self._places = self._place_columns()
        self._traits = [f"{rows.plan} rows", f"{self._stub.way} stub", f"{plan} columns"]
        self._traits += ["column beside the labels"] * (self._stub.beside != "none")
        self._traits += ["wrapped header"] * self._wrapped + ["bilingual"] * self._bilingual

    def _word_header(self) -> None:
        author, seed = self._author, self._author.random.random()
        for headings in (self._corner, self._headings):
            reword(author.fork(seed), headings)
            if self._wrapped:
                wrap(author, headings)
        if self._bilingual:
            translate(author, self._headings, stacked=author.chance(0.6))

    def _place_columns(self) -> dict[Heading, int]:
        """Give each leaf its column, perhaps with narrow blank columns between the groups."""
        spacers = self._author.choose(none=80, groups=12, all=8)
        column = self._stub.width + self._author.chance(0.04 if spacers == "none" else 0.4)
        places = {}
        for at, path in enumerate(self._columns):
            before = self._columns[at - 1]
            new_group = path[0] is not before[0] and len(path) + len(before) > 2
            column += at > 0 and (spacers == "all" or (spacers == "groups" and new_group))
            places[path[-1]] = column
            column += 1
        return places

    def draw(self) -> Canvas:
        """Draw the header over the body."""
        author, header = self._author, self._draw_header()
        columns = [self._describe(path, header) for path in self._columns]
        table = Canvas()
        if author.chance(0.035):
            self._traits.append("repeated header")
            for part in self._draw_body(columns).split(self._page_breaks()):
                table.append(header.block)
                table.append(part)
        elif self._stub.way in ("flat", "indent", "spaces") and author.chance(0.06):
            self._traits.append("panels")
            table.append(header.block)
            self._add_panels(table, columns)
        else:
            table.append(header.block)
            body, gap = self._draw_body(columns), author.pick((0,) * 20 + (1, 1, 1, 2))
            table.append(body, gap)
            self._traits += ["blank rows under the header"] * (gap > 0)
        if author.merges and not self._has_totals and author.chance(0.08):
            self._traits.append("merged values")
            table.merge_values(self._content)
        return table.as_table(self._kind, *self._traits, *header.traits)

    def _draw_header(self) -> Header:
        author = self._author
        header = Header(author, self._notation, wrapped=self._wrapped or self._bilingual)
        header.draw(self._corner, self._headings, self._places)
        numeric = {self._places[path[-1]]: path for path in self._columns if not path[-1].remarks}
        extra = author.choose(none=85, units=13, series=2)
        if numeric and extra != "none" and not measure_of(self._rows[0].path):
            pattern = author.pick(("{}", "{}", "({})"))
            units = {at: (measure_of(path) or self._measure).unit for at, path in numeric.items()}
            name = author.say("unit_name") if extra == "series" or author.chance(0.1) else ""
            header.add_row(
                {at: pattern.format(unit) for at, unit in units.items()}, VALUE_NAME, name
            )
        if numeric and extra == "series":
            for phrase in author.some(author.words.phrases["series"], author.between(1, 7)):
                name, value = phrase.split("~")
                header.add_row({at: author.fill(value) for at in numeric}, INDEX, name)
        if author.chance(0.05):
            stub = range(self._stub.width) if author.chance(0.5) else ()
            header.add_numbers([*stub, *self._places.values()])
        return header

    def _page_breaks(self) -> list[int]:
        """Choose rows that start a new printed page."""
        lines = self._stub.lines
        starts = [
            row
            for row in range(2, len(lines) - 2)
            if lines[row].path
            and not lines[row - 1].part
            and lines[row].path[:1] != lines[row - 1].path[:1]
        ]
        return self._author.some(starts, self._author.size(1, 2))

    def _add_panels(self, table: Canvas, columns: list[_Column]) -> None:
        """Show the same rows again in other units, each time under a line that names them."""
        author, width = self._author, table.width
        left = author.pick((0, 0, self._stub.width, self._stub.width, width - 1))
        merged = author.chance(0.7)
        for kind in ("count", "share", "rate")[: author.size(2, 3)]:
            self._measure = draw_measure(author, kind)
            text = author.pick((self._measure.unit, self._measure.name))
            body = self._draw_body(columns)
            body.put_under(text)
            table.add_section(text, width, merged=merged, role=VALUE_NAME, left=left)
            table.append(body)

    def _draw_body(self, columns: list[_Column]) -> Canvas:
        author, content = self._author, self._content
        body = self._stub.draw(columns[-1].place + 1)
        of_columns = [measure_of(path) for path in self._columns]
        measures = [
            [measure or measure_of(line.path) or self._measure for measure in of_columns]
            for line in self._rows
        ]
        headings = [line.path[-1] for line in self._rows]
        gaps = self._draw_gaps(columns)
        nil = [[gap is not None and gap.content in _NIL for gap in row] for row in gaps]
        amounts = draw_amounts(content, headings, [c.heading for c in columns], measures, nil)
        formulas = author.typed and author.styled and author.chance(0.35)
        rows = {line.path[-1]: row for row, line in enumerate(self._stub.lines) if line.path}
        for at, line in enumerate(self._rows):
            total = _total(line, measures[at])
            if total != line.total:
                body.doubt_total(rows[line.path[-1]])
            cells = zip(columns, measures[at], amounts[at].tolist(), gaps[at], strict=True)
            for column, measure, amount, gap in cells:
                if remarks := column.heading.remarks:
                    written = self._notation.label(content.say(remarks).strip("_"))
                else:
                    written = gap or self._notation.number(measure, amount)
                piece = self._piece(written, line, column, total)
                if formulas and written.value and not remarks and measure.kind in ADDITIVE:
                    piece.operands = self._offsets(line.path[-1], column.heading, rows)
                body.put(rows[line.path[-1]], column.place, piece)
        return body

    def _draw_gaps(self, columns: list[_Column]) -> list[list[Written | None]]:
        """Choose the values to leave blank or to mark as missing; each row keeps one."""
        gap, share = self._author.pick(
            [(BLANK, 0)] * 18
            + [(BLANK, share) for share in (0.03, 0.1, 0.3, 0.6)]
            + [(self._notation.missing, share) for share in (0.03, 0.03, 0.1, 0.1, 0.3)]
        )
        gaps: list[list[Written | None]] = [[None] * len(columns) for _ in self._rows]
        for line, row in zip(self._rows, gaps, strict=True):
            if share and not line.path[-1].total:
                kept = self._content.pick(columns)
                for at, column in enumerate(columns):
                    if column is not kept and not column.total and self._content.chance(share):
                        row[at] = gap
        if self._stub.way in ("flat", "indent", "spaces") and self._author.chance(0.1):
            for line, row in zip(self._rows[1:], gaps[1:], strict=True):
                if line.look == "stub" and not line.path[-1].parts and self._content.chance(0.15):
                    row[:] = [BLANK] * len(row)  # an item without values, which heads nothing
        return gaps

    def _piece(self, written: Written, line: Line, column: _Column, total: int) -> Piece:
        look = "data" if line.look == "stub" else line.look
        record = None if column.keys is None else (line.path, column.keys)
        return Piece(
            written.content,
            Label(DATA, DATA, total_row=total, total_column=column.total),
            look,
            number_format=written.number_format,
            bold=self._stub.way == "bold" and len(line.path) == 1 and look != "data",
            meanings=(
                Meaning(written.value, self._stub.paths[line.path[-1]], column.path, record),
            ),
            under=self._stub.parent(line),
            summary_row=line.path[-1].is_summary,
            summary_column=column.heading.is_summary,
        )

    def _offsets(
        self, row: Heading, column: Heading, rows: dict[Heading, int]
    ) -> tuple[tuple[int, int], ...]:
        """List where the parts of a total lie, as seen from it."""
        if row.total == 1:
            return tuple((rows[part] - rows[row], 0) for part in row.parts)
        places = self._places
        return tuple((0, places[part] - places[column]) for part in column.parts if column.total)

    def _describe(self, path: Path, header: Header) -> _Column:
        leaf = path[-1]
        texts = [heading.text for heading in path if heading.text]
        place = self._places[leaf]
        keys = tuple(heading.text for heading in _keys(path))
        shared = not self._has_records or (not keys and any(map(_keys, self._columns)))
        total = max(heading.total for heading in path)
        return _Column(leaf, place, (*texts, *header.below[place]), None if shared else keys, total)
