"""Lists of records: one record a row, or, turned on their side, one a column."""

from dataclasses import replace

from cellsense.core.cells import (
    AGGREGATION,
    COLUMN_HEADER,
    DATA,
    INDEX,
    INDEX_NAME,
    ROW_HEADER,
    VALUE_NAME,
    TableKind,
)
from cellsense.core.ranges import Range
from cellsense.structure.hints import LabelKind
from cellsense.training.example import (
    COLUMN_ATTRIBUTE,
    COLUMN_INDEX,
    ROW_ATTRIBUTE,
    ROW_INDEX,
    UNKNOWN,
)
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import BODY, Canvas, Label, Meaning, Piece
from cellsense.training.generator.fields import Field, Fields
from cellsense.training.generator.figures import ADDITIVE, Written, draw_measure
from cellsense.training.generator.header import Header
from cellsense.training.generator.headings import Heading, categories, leaves
from cellsense.training.generator.wording import reword, wrap


class RecordList:
    """A list whose first fields are its keys."""

    def __init__(
        self, author: Author, fields: Fields, keys: list[Field], rest: list[Field]
    ) -> None:
        self._author, self._notation = author, fields.notation
        self._keys, self._fields = len(keys), [*keys, *rest]
        self._count = len(self._fields[0].values)
        self._paths: list[tuple[str, ...]] = [()] * len(self._fields)
        self._block = Canvas()
        self._identity = object()  # keeps its records apart from another list's in the same table
        self._merges_labels = author.chance(0.33)
        self._spaces_sections = author.chance(0.2)
        self._total_label = author.choose(first=4, key=4, beside=2)
        self.traits = ["list", f"{len(keys)} keys"]

    def add_header(self, *, plain: bool = False) -> TableKind | None:
        """Draw the names of the fields, some of them perhaps grouped or broken over rows."""
        author, kind = self._author, TableKind.VERTICAL
        headings = [
            Heading(field.name, INDEX_NAME if at < self._keys else VALUE_NAME)
            for at, field in enumerate(self._fields)
        ]
        places = {heading: at for at, heading in enumerate(headings)}
        if self._fields[-1].is_total:
            headings[-1].role, headings[-1].total = AGGREGATION, 1
        if self._keys and not plain and author.chance(0.05):
            headings[0].text = ""
        reword(author, headings, technical=True)
        if not plain and len(headings) > self._keys + 2 and author.chance(0.14):
            start, kind = author.between(self._keys, len(headings) - 2), TableKind.HIERARCHICAL
            group = slice(start, start + author.size(2, 4))
            headings[group] = [Heading(author.say("topic"), VALUE_NAME, headings[group])]
        wrapped = not plain and author.chance(0.08)
        if wrapped:
            wrap(author, headings)
        header = Header(author, self._notation, wrapped=wrapped)
        header.draw([], headings, places)
        self._block = header.block
        self._paths = [tuple(h.text for h in path if h.text) for path in leaves(headings)]
        units = {at: field.measure.unit for at, field in enumerate(self._fields) if field.measure}
        if units and not plain and author.chance(0.06):
            header.add_row(units, VALUE_NAME)
            for at, unit in units.items():
                self._paths[at] += (unit,)
        self.traits += header.traits + ["wrapped header"] * wrapped
        self._block.height += not plain and author.chance(0.07)
        return None if wrapped else kind

    def add_records(self, records: range | None = None, section: str = "", runs: str = "") -> None:
        """Draw records. Runs of one outer key may be "merged", named "once" or "spaced"."""
        block, above = self._block, (section,) if section else ()
        if section:
            block.height += self._spaces_sections
            block.add_section(section, len(self._fields), merged=self._merges_labels)
        previous: dict[int, Piece] = {}
        first_rows: dict[int, int] = {}
        for record in records or range(self._count):
            if (
                runs == "spaced"
                and previous
                and previous[0].written != self._fields[0].values[record].content
            ):
                block.height += 1
            row = block.height
            block.paint(Range(row, 0, row + 1, self._keys), Label(ROW_HEADER))
            keys = (field.values[record] for field in self._fields[: self._keys])
            path = (*above, *(str(key.content) for key in keys))
            for column, field in enumerate(self._fields):
                piece = self._piece(field.values[record], column, path, (self._identity, record))
                last = previous.get(column)
                if runs and column < self._keys - 1 and last and last.written == piece.written:
                    last.height += runs == "merged"
                    last.reach = row + 1 - first_rows[column]
                else:
                    previous[column], first_rows[column], piece.under = piece, row, section or None
                    block.put(row, column, piece)

    def _piece(self, written: Written, column: int, path: tuple[str, ...], record: object) -> Piece:
        piece = Piece(written.content, BODY, "data", number_format=written.number_format)
        if column < self._keys:
            header_type = UNKNOWN if column else ROW_INDEX
            piece.label, piece.look = Label(ROW_HEADER, header_type, INDEX), "stub"
        else:
            piece.meanings = (Meaning(written.value, path, self._paths[column], record),)
            piece.label = BODY._replace(total_column=self._fields[column].is_total)
        return piece

    def add_unused(self, count: int) -> None:
        """Draw rows of a template that hold their number and nothing else."""
        for number in range(self._count + 1, self._count + count + 1):
            row, written = self._block.height, self._notation.label(str(number))
            self._block.paint(Range(row, 0, row + 1, self._keys), Label(ROW_HEADER))
            self._block.put(row, 0, self._piece(written, 0, (), None))

    def add_total(self, text: str, records: range | None = None, section: str = "") -> None:
        """Sum the fields that can be summed, if there are any."""
        sums = {
            column: self._notation.number(field.measure, field.sum(records or range(self._count)))
            for column, field in enumerate(self._fields)
            if field.measure and field.measure.kind in ADDITIVE
        }
        if sums and min(sums) > 0:
            columns = {"first": 0, "key": self._keys - 1, "beside": min(sums) - 1}
            self.add_line(text, columns[self._total_label], sums, section=section)

    def add_line(
        self,
        text: str,
        column: int,
        values: dict[int, Written],
        *,
        total: int = 1,
        section: str = "",
    ) -> None:
        """Draw a closing line, with its label in any column."""
        block, row = self._block, self._block.height
        label = Label(ROW_HEADER, ROW_ATTRIBUTE, AGGREGATION if total else VALUE_NAME, total)
        block.paint(Range(row, 0, row + 1, self._keys), Label(ROW_HEADER, total_row=total))
        span = min(values) if column == 0 and self._merges_labels else 1
        block.put(row, column, Piece(text, label, "total", width=span))
        path = tuple(filter(None, (section, text)))
        for at, written in values.items():
            piece = self._piece(written, at, path, (self._identity, "line", row))
            piece.label, piece.look = piece.label._replace(total_row=total), "total"
            piece.under = section or None
            block.put(row, at, piece)

    def finish(self, kind: TableKind | None) -> Canvas:
        """Give the table."""
        return self._block.as_table(kind, *self.traits)


def _draw_keys(author: Author, fields: Fields) -> list[Field]:
    way = author.choose(key=44, serial=16, code=14, date=12, group=10, none=10, crossed=7)
    if way == "crossed":
        return fields.crossed(author.between(2, 4))
    if way == "none":
        return []
    if way == "key":
        return [fields.key()]
    if way == "group":
        serial = [fields.serial()] if author.chance(0.25) else []
        return [*serial, fields.category(grouped=True), fields.key()]
    if way == "date":
        first = fields.dates(author.say("date_name"), ordered=True)
    else:
        first = fields.serial() if way == "serial" else fields.code()
    return [first, fields.key()] if way == "serial" or author.chance(0.45) else [first]


def _draw_rest(author: Author, fields: Fields, keys: list[Field], count: int) -> list[Field]:
    if not keys and author.language == "en" and author.chance(0.65):
        return fields.readings(count)
    numeric = author.pick((0, 0.15, 0.3, 0.5, 0.8)) if keys else 1
    if len(keys) > 1 and keys[-1].is_index:
        numeric, count = 1, min(count, 3)
    drawn = {field.name: field for field in (fields.any(numeric) for _ in range(count))}
    rest = [field for name, field in drawn.items() if name not in (key.name for key in keys)]
    if author.chance(0.5):
        rest.sort(key=lambda field: field.measure is not None)
    sparse = author.pick((0, 0, 0.1, 0.3, 0.6))
    rest[1:] = [fields.thinned(field) if author.chance(sparse) else field for field in rest[1:]]
    if count > 5 and author.chance(0.15):
        rest[count - 5 :] = fields.parts_and_total()
    return rest or [fields.any(1)]


def draw_list(author: Author, content: Author) -> Canvas:
    """Draw a list of records, which may have sections, totals or no header."""
    count = content.size(1, 22) if content.chance(0.92) else content.between(23, 60)
    fields = Fields(author, content, count)
    keys = _draw_keys(author, fields)
    width = author.size(1 if keys else 2, 10) if author.chance(0.95) else author.between(11, 20)
    table = RecordList(author, fields, keys, _draw_rest(author, fields, keys, width))
    headless = count > 3 and author.chance(0.09)
    kind = TableKind.VERTICAL if headless else table.add_header()
    table.traits += ["no header"] * headless
    runs = (
        author.choose(merged=3, once=3, spaced=0.5) if len(keys) < 4 and author.chance(0.6) else ""
    )
    if keys and count > 5 and author.chance(0.14):
        sections = categories(content, min(count // 2, content.size(2, 5))).headings
        cuts = [0, *content.some(range(1, count), len(sections) - 1), count]
        subtotal = author.say("subtotal") if author.chance(0.4) else ""
        for section, start, stop in zip(sections, cuts, cuts[1:], strict=False):
            table.add_records(range(start, stop), section.text, runs)
            if subtotal:
                table.add_total(subtotal, range(start, stop), section.text)
        kind = None
        table.traits.append("sections")
    else:
        table.add_records(runs=runs)
    totalled = keys and count > 1 and author.chance(0.25)
    if keys and keys[0].is_serial and author.chance(0.15):
        table.add_unused(author.between(1, 8))
    if totalled:
        table.add_total(author.say("total", name="") if author.chance(0.9) else "")
    return table.finish(kind)


def draw_short_list(author: Author, count: int, width: int) -> Canvas:
    """Draw a plain list of `count` records with one key and up to `width` fields in all."""
    fields = Fields(author, author, count)
    keys = [fields.key()]
    table = RecordList(author, fields, keys, _draw_rest(author, fields, keys, width - 1))
    table.add_header(plain=True)
    table.add_records()
    if count > 1 and author.chance(0.15):
        table.add_total(author.say("total", name=""))
    return table.finish(TableKind.VERTICAL)


def _turned(label: Label) -> Label:
    zones = {ROW_HEADER: COLUMN_HEADER, COLUMN_HEADER: ROW_HEADER}
    types = {
        ROW_INDEX: COLUMN_INDEX,
        COLUMN_ATTRIBUTE: ROW_ATTRIBUTE,
        ROW_ATTRIBUTE: COLUMN_ATTRIBUTE,
    }
    header_type = types.get(label.header_type, label.header_type)
    return Label(
        zones.get(label.zone, DATA),
        header_type,
        label.field_role,
        label.total_column,
        label.total_row,
    )


def draw_horizontal(author: Author, content: Author) -> Canvas:
    """Draw a list with one record a column."""
    upright, block = draw_short_list(content, author.size(2, 7), author.between(4, 14)), Canvas()
    block.paint(Range(0, 0, upright.width, 1), Label(ROW_HEADER))
    block.paint(Range(0, 0, 1, upright.height), Label(COLUMN_HEADER))
    for (row, column), piece in upright.pieces.items():
        turned = replace(piece, label=_turned(piece.label), height=piece.width, width=piece.height)
        if piece.meanings:
            [(value, row_path, column_path, record)] = piece.meanings
            turned.meanings = (Meaning(value, column_path, row_path, record),)
        elif column:
            turned.look, turned.kind = "key", LabelKind.MEASURE
        else:
            turned.look, turned.label = "header", turned.label._replace(zone=COLUMN_HEADER)
            turned.kind = LabelKind.MEMBER if row else None
        if row or column or author.chance(0.8):
            block.put(column, row, turned)
    return block.as_table(TableKind.HORIZONTAL, "horizontal list")


def draw_line_items(author: Author) -> Canvas:
    """Draw the lines of an invoice, with totals labelled in the column of prices."""
    count = author.size(1, 10)
    fields = Fields(author, author, count)
    money = replace(draw_measure(author, "money"), scale=author.pick((9, 80, 900)), decimals=2)
    names = author.say("line_item_names").split("~")
    keys = [fields.phrases(names[0], ["{product}"])]
    if author.chance(0.5):
        keys.insert(0, fields.serial() if author.chance(0.6) else fields.code())
    quantity = fields.numbers(names[1], replace(draw_measure(author, "count"), scale=12))
    price, write = fields.numbers(names[2], money), fields.notation.number
    lines = [range(record, record + 1) for record in range(count)]
    amounts = [write(money, quantity.sum(line) * price.sum(line)) for line in lines]
    rest = [quantity, price, Field(names[3], amounts, money)]
    if author.chance(0.4):
        rest.insert(author.between(0, 1), fields.phrases(author.say("unit_name"), ["{pack}"]))
    table = RecordList(author, fields, keys, rest)
    table.add_header(plain=True)
    table.add_records()
    last, due = len(keys) + len(rest) - 1, rest[-1].sum(range(count))
    column = last - 1 if author.chance(0.75) else 0
    if author.chance(0.7):
        table.add_line(author.say("subtotal"), column, {last: write(money, due)})
        for text in author.distinct(author.words.phrases["surcharge"], author.size(1, 3)):
            extra = round(due * author.pick((0.05, 0.08, 0.13, 0.2)), 2)
            table.add_line(text, column, {last: write(money, extra)}, total=0)
            due += extra
    table.traits.append("line items")
    table.add_line(author.say("amount_due"), column, {last: write(money, due)})
    return table.finish(TableKind.VERTICAL)
