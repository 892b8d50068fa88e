"""Forms: keys beside their values, alone or ruled into one grid with lists."""

from itertools import pairwise

from cellsense.core.cells import DATA, INDEX, ROW_HEADER, VALUE_NAME, TableKind
from cellsense.core.ranges import Range
from cellsense.structure.hints import LabelKind
from cellsense.training.example import ROW_ATTRIBUTE
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import BODY, Canvas, Label, Meaning, Piece
from cellsense.training.generator.fields import Field, Fields
from cellsense.training.generator.figures import BLANK
from cellsense.training.generator.lists import draw_line_items, draw_short_list

_KEY = Label(ROW_HEADER, ROW_ATTRIBUTE, VALUE_NAME)


class Form:
    """One record, written as pairs of key and value."""

    def __init__(self, author: Author) -> None:
        self._author = author
        self._fields = Fields(author, author, 1)
        self._colon = author.say("colon") if author.chance(0.3) else ""
        self._numeric = author.pick((0.05, 0.05, 0.2, 0.5, 1))
        self._unfilled = author.pick((0, 0, 0, 0.1, 0.3))
        self._used: set[str] = set()

    def _next_field(self) -> Field:
        for _ in range(5):
            is_key = self._numeric < 1 and self._author.chance(0.15 if self._used else 0.8)
            field = self._fields.key() if is_key else self._fields.any(self._numeric)
            if field.name not in self._used:
                break
        self._used.add(field.name)
        return field

    def add_pair(
        self, block: Canvas, row: int, edges: tuple[int, int, int], field: Field | None = None
    ) -> None:
        """Write a key from the first edge to the second, and its value from there to the third."""
        left, middle, right = edges
        name, [written], *_ = field or self._next_field()
        if len(self._used) > 2 and self._author.chance(self._unfilled):
            written = BLANK
        key = name + self._colon
        block.paint(Range(row, left, row + 1, middle), Label(ROW_HEADER))
        block.put(row, left, Piece(key, _KEY, "key", width=middle - left, kind=LabelKind.MEASURE))
        # IM-TQA calls the first value of a form its column index.
        label = BODY if row or left else Label(DATA)
        value = Piece(written.content, label, "data", width=right - middle)
        value.number_format = written.number_format
        value.meanings = (Meaning(written.value, (key,), (), None),)
        block.put(row, middle, value)

    def pairs(self, rows: int, columns: list[tuple[int, int, int]]) -> Canvas:
        """Draw rows of pairs; the last row may be short."""
        block = Canvas()
        for row in range(rows):
            short = 0 < row == rows - 1 and self._author.chance(0.3)
            for edges in columns[: 1 if short else None]:
                self.add_pair(block, row, edges)
        return block

    def ruled_pairs(self, rows: int, width: int) -> Canvas:
        """Draw rows of pairs that each fill `width` columns, by merging."""
        author, block = self._author, Canvas()
        edges: list[int] = []
        for row in range(rows):
            if not edges or author.chance(0.4):
                count = author.between(1, min(4, width // 2))
                starts = author.some(range(2, width - 1, 2), count - 1)
                edges = [0, *starts, width]
            for left, right in pairwise(edges):
                middle = left + 1 + (right - left > 3 and author.chance(0.25))
                self.add_pair(block, row, (left, middle, right))
        return block

    def long_answers(self, rows: int, width: int) -> Canvas:
        """Draw keys with a paragraph each."""
        block = Canvas()
        for name in self._author.distinct(self._author.words.phrases["long_key"], rows):
            field = self._fields.phrases(name, ["{paragraph}"])
            self.add_pair(block, block.height, (0, 1, width), field)
        return block


def _add_section(author: Author, block: Canvas, part: Canvas, width: int, merged: bool) -> None:
    text = author.say("topic")
    block.add_section(text, width, merged=merged)
    part.put_under(text)
    block.append(part)


def draw_form(author: Author, *, short: bool = False) -> Canvas:
    """Draw a form with one to three pairs a row, perhaps in sections."""
    form, block = Form(author), Canvas()
    count = author.pick((1, 1, 1, 2, 2, 3))
    key, value, gap = (author.pick((low, low, low, low + 1)) for low in (1, 1, 0))
    lefts = range(0, count * (key + value + gap), key + value + gap)
    columns = [(left, left + key, left + key + value) for left in lefts]
    if short or author.chance(0.72):
        block = form.pairs(author.size(2, 5) if short else author.between(3, 14), columns)
    else:
        merged, spaced = author.chance(0.5), author.chance(0.3)
        for at in range(author.size(2, 4)):
            block.height += spaced and at > 0
            _add_section(
                author, block, form.pairs(author.size(2, 6), columns), columns[-1][2], merged
            )
    return block.as_table(
        TableKind.HORIZONTAL if count == 1 else TableKind.COMPLEX, "form", f"{count} pairs a row"
    )


def _fitted(author: Author, table: Canvas, width: int) -> Canvas:
    """Widen some of a table's columns by merging, so that it fills `width` columns."""
    cuts = author.some(range(1, width), table.width - 1)
    return table.stretched([0, *cuts, width])


def draw_ruled_form(author: Author) -> Canvas:
    """Draw one grid that mixes pairs, lists and paragraphs, as Chinese offices do."""
    form, block, width = Form(author), Canvas(), author.between(4, 9)
    headed = author.choose(none=4, above=3, beside=3 * (width > 4))
    parts = ["pairs", *(author.choose(pairs=3, list=5) for _ in range(author.size(1, 3)))]
    for at, kind in enumerate([*parts, *["long"] * author.chance(0.5)]):
        way = "none" if kind == "long" or (at == 0 and author.chance(0.6)) else headed
        room = width - (way == "beside")
        if kind == "pairs":
            part = form.ruled_pairs(author.size(1 if at else 2, 6), room)
        elif kind == "list":
            table = draw_short_list(author, author.size(1, 6), author.between(min(3, room), room))
            part = _fitted(author, table, room)
        else:
            part = form.long_answers(author.size(1, 3), room)
        if way == "above":
            _add_section(author, block, part, width, merged=True)
        elif way == "beside":
            row, text = block.height, author.say("topic")
            block.paint(Range(row, 0, row + part.height, 1), Label(ROW_HEADER))
            label = Label(ROW_HEADER, ROW_ATTRIBUTE, INDEX)
            block.put(row, 0, Piece(text, label, "key", height=part.height, reach=part.height))
            part.put_under(text)
            block.paste(part, row, 1)
        else:
            block.append(part)
    return block.as_table(TableKind.COMPLEX, "ruled form", irregular=True)


def draw_invoice(author: Author) -> Canvas:
    """Draw a form above a list, which it may touch."""
    items = draw_line_items(author) if author.chance(0.6) else None
    items = items or draw_short_list(author, author.size(2, 12), author.between(4, 8))
    if author.chance(0.25) and items.width > 3:
        block = Form(author).ruled_pairs(author.size(1, 4), items.width)
        block.as_table(TableKind.COMPLEX, "form touching a list", irregular=True)
        block.append(items)
        return block
    block = draw_form(author, short=True)
    block.append(items, gap=author.size(1, 3))
    return block
