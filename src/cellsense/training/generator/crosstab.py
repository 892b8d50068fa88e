"""Cross tables: values at the crossings of row headings and column headings."""

from collections.abc import Sequence

import numpy as np

from cellsense.arrays import Floats
from cellsense.cells import DATA, INDEX_NAME, SECTION, VALUE_NAME, TableKind
from cellsense.ranges import Range
from cellsense.training.example import UNKNOWN
from cellsense.training.generator.author import Author
from cellsense.training.generator.block import Block, Label, Meaning, Piece
from cellsense.training.generator.columns import plan_columns
from cellsense.training.generator.figures import ADDITIVE, Measure, Notation, Written, draw_measure
from cellsense.training.generator.header import Header, wrap
from cellsense.training.generator.headings import Heading, Path, leaves
from cellsense.training.generator.rows import plan_rows
from cellsense.training.generator.stub import Stub


def _measure_of(path: Path) -> Measure | None:
    return next((heading.measure for heading in reversed(path) if heading.measure), None)


def _keys(path: Path) -> Path:
    """Give the headings that tell one tidy record from another."""
    owners = (heading.owner or heading for heading in path)
    return tuple(heading for heading in owners if heading.role not in (VALUE_NAME, INDEX_NAME))


def _weights(lines: Sequence[Heading]) -> Floats:
    """Give the matrix that makes every line from those that have no parts."""
    places = {line: at for at, line in enumerate(lines)}
    weights = np.eye(len(lines))

    def resolve(line: Heading) -> Floats:
        if not line.parts:
            return weights[places[line]]  # type: ignore[no-any-return]
        return line.factor * np.sum([resolve(part) for part in line.parts], axis=0)  # type: ignore[no-any-return]

    return np.array([resolve(line) for line in lines])


class CrossTable:
    """One cross table. `author` decides its layout, and `content` its values."""

    def __init__(self, author: Author, content: Author) -> None:
        self._author, self._content = author, content
        self._notation = Notation(author)
        rows = plan_rows(author.fork(author.random.random()) if author.chance(0.6) else content)
        self._stub = Stub(author.fork(author.random.random()), self._notation, rows)
        self._rows = [line for line in self._stub.lines if line.path and not line.is_section]
        plan, self._headings = plan_columns(author, with_measures=not rows.has_measures)
        self._wrapped = not author.ideographic and author.chance(0.13)
        if self._wrapped:
            wrap(author, self._headings)
        self._columns = leaves(self._headings)
        self._measure = draw_measure(author, "money" if rows.plan == "statement" else None)
        self._places = self._place_columns()
        self._units: dict[int, str] = {}
        nested = rows.depth > 1 or max(map(len, self._columns)) > 1
        self._kind: TableKind | None = TableKind.HIERARCHICAL if nested else TableKind.VERTICAL
        if self._wrapped or (rows.has_measures and not nested):
            self._kind = None
        self.plan = f"{rows.plan} rows ({self._stub.way}), {plan} columns"

    def _place_columns(self) -> dict[Heading, int]:
        """Give each leaf its column, perhaps with narrow blank columns between the groups."""
        spacers = self._author.choose(none=86, groups=10, all=3)
        column = self._stub.width + self._author.chance(0.04 if spacers == "none" else 0.4)
        places = {}
        for at, path in enumerate(self._columns):
            before = self._columns[at - 1]
            new_group = path[0] is not before[0] and len(path) + len(before) > 2
            column += at > 0 and (spacers == "all" or (spacers == "groups" and new_group))
            places[path[-1]] = column
            column += 1
        return places

    def draw(self) -> Block:
        """Draw the header over the body."""
        author, header = self._author, self._draw_header()
        body = self._stub.draw(header.width)
        self._draw_values(body)
        table = Block()
        table.append(header)
        gap = author.chance(0.12)
        table.paste(body, header.height + gap)
        if author.chance(0.035):
            table = self._with_header_repeated(header, body)
        elif not self._units and self._stub.way == "flat" and author.chance(0.06):
            table = self._in_panels(header, body)
        return table.as_table(self._kind)

    def _draw_header(self) -> Block:
        author = self._author
        header = Header(author, self._notation, wrapped=self._wrapped)
        corner = self._stub.corner(self._measure.unit)
        if self._wrapped:
            wrap(author, corner)
        block = header.draw(corner, self._headings, self._places)
        if author.chance(0.13) and not _measure_of(self._rows[0].path):
            pattern = author.pick(("{}", "{}", "({})"))
            self._units = {
                self._places[path[-1]]: pattern.format((_measure_of(path) or self._measure).unit)
                for path in self._columns
                if not path[-1].remarks
            }
            header.add_units(block, self._units)
        if author.chance(0.04):
            stub = range(self._stub.width) if author.chance(0.5) else ()
            header.add_numbers(block, [*stub, *self._places.values()])
        return block

    def _with_header_repeated(self, header: Block, body: Block) -> Block:
        """Repeat the header part of the way down, as at the top of a printed page."""
        lines = self._stub.lines
        starts = [
            row
            for row in range(2, len(lines) - 2)
            if lines[row].path and lines[row].path[:1] != lines[row - 1].path[:1]
        ]
        table = Block()
        for part in body.split(self._author.some(starts, self._author.size(1, 2))):
            table.append(header)
            table.append(part)
        return table

    def _in_panels(self, header: Block, body: Block) -> Block:
        """Show the same rows again in other units, each time under a line that names them."""
        table = Block()
        table.append(header)
        left = self._author.pick((0, self._stub.width, self._stub.width))
        for at, kind in enumerate(("count", "share", "rate")[: self._author.size(2, 3)]):
            self._measure = draw_measure(self._author, kind)
            text = self._measure.unit if left else self._measure.name
            if at:
                body = self._stub.draw(header.width)
                self._draw_values(body)
            body.put_under(text)
            row = table.height
            table.paint(Range(row, 0, row + 1, header.width), Label(SECTION))
            label = Label(SECTION, UNKNOWN, VALUE_NAME)
            table.put(row, left, Piece(text, label, "section", width=header.width - left))
            table.append(body)
        return table

    def _amounts(self, measures: list[list[Measure]]) -> Floats:
        """Draw values in which every total holds, exactly or within rounding."""
        random = np.random.default_rng(self._content.random.getrandbits(32))
        shape = len(self._rows), len(self._columns)
        scales, decimals = np.array([[(m.scale, m.decimals) for m in row] for row in measures]).T
        kinds = np.array([[measure.kind for measure in row] for row in measures])
        additive, shares = np.isin(kinds, ADDITIVE), kinds == "share"
        spread = random.normal(0, random.uniform(0.05, 1.3), (shape[0], 1))
        noise = random.normal(0, random.uniform(0.03, 0.7), shape)
        amounts = scales.T * np.exp(np.where(additive | shares, spread + noise, noise / 2))
        amounts = np.where(kinds == "change", scales.T * random.normal(0.1, 0.5, shape), amounts)
        if self._author.chance(0.08):
            amounts[additive & (random.random(shape) < 0.25)] *= self._author.pick((0, 0, -1))
        if self._author.chance(0.8):
            amounts = np.round(amounts * 10**decimals.T) / 10**decimals.T
        down = _weights([line.path[-1] for line in self._rows])
        along = _weights([path[-1] for path in self._columns])
        sums = down @ amounts @ along.T
        counts = np.outer(down.sum(axis=1), along.sum(axis=1))
        whole = (amounts @ along.T)[down.diagonal() == 1].sum(axis=0)
        return np.select(
            [additive, shares], [sums, 100 * sums / np.where(whole, whole, 1)], sums / counts
        )

    def _draw_values(self, body: Block) -> None:
        author, content = self._author, self._content
        of_columns = [_measure_of(path) for path in self._columns]
        measures = [
            [measure or _measure_of(line.path) or self._measure for measure in of_columns]
            for line in self._rows
        ]
        amounts = self._amounts(measures).tolist()
        blanks = author.pick((0,) * 14 + (0.03, 0.1, 0.3, 0.6))
        marks = author.pick((0,) * 9 + (0.03, 0.1, 0.3))
        formulas = author.typed and author.styled and author.chance(0.35)
        rows = {line.path[-1]: row for row, line in enumerate(self._stub.lines) if line.path}
        columns = [self._describe(path) for path in self._columns]
        for line, row_measures, row_amounts in zip(self._rows, measures, amounts, strict=True):
            heading, row, total = line.path[-1], rows[line.path[-1]], line.total
            if total and heading.children and row_measures[0].kind in ("rate", "change"):
                total = UNKNOWN
            look = "data" if line.look == "stub" else line.look
            keys, kept = _keys(line.path), content.between(0, len(columns) - 1)
            for at, (leaf, column_path, column_keys, column_total) in enumerate(columns):
                column = self._places[leaf]
                if leaf.remarks:
                    remark = content.say(leaf.remarks) if content.chance(0.4) else None
                    written = Written(remark, remark)
                elif blanks and at != kept and not total and content.chance(blanks):
                    continue
                elif marks and not total and content.chance(marks):
                    written = self._notation.missing
                else:
                    written = self._notation.number(row_measures[at], row_amounts[at])
                record = None if column_keys is None else (keys, column_keys)
                piece = Piece(
                    written.content,
                    Label(DATA, DATA, total_row=total, total_column=column_total),
                    look,
                    number_format=written.number_format,
                    bold=self._stub.way == "bold" and len(line.path) == 1 and look != "data",
                    meaning=Meaning(written.value, self._stub.paths[heading], column_path, record),
                )
                if formulas and written.value and row_measures[at].kind in ADDITIVE:
                    piece.sums = self._offsets(heading, leaf, rows)
                body.put(row, column, piece)

    def _offsets(
        self, row: Heading, column: Heading, rows: dict[Heading, int]
    ) -> tuple[tuple[int, int], ...]:
        """List where the parts of a total lie, as seen from it."""
        if row.total == 1:
            return tuple((rows[part] - rows[row], 0) for part in row.parts)
        places = self._places
        return tuple((0, places[part] - places[column]) for part in column.parts if column.total)

    def _describe(self, path: Path) -> tuple[Heading, tuple[str, ...], tuple[str, ...] | None, int]:
        """Give a column's leaf, its path, its share of a record's key and whether it is a total."""
        leaf = path[-1]
        texts = [heading.text for heading in path]
        if owner := leaf.owner:
            texts.insert(-1, owner.text)
        if unit := self._units.get(self._places[leaf]):
            texts.append(unit)
        keys = tuple(heading.text for heading in _keys(path))
        shared = not keys and any(map(_keys, self._columns))
        return leaf, tuple(texts), None if shared else keys, max(h.total for h in path)
