"""Turn a document that flows, as HTML and Word do, into sheets.

Each table becomes a sheet, with its title above it and its notes below. All other text goes
to a last sheet, named ``Text``.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import accumulate, islice, takewhile
from typing import NamedTuple, TypeAlias

from cellsense.errors import ReadError
from cellsense.ranges import Range
from cellsense.readers import limits
from cellsense.readers.builder import SheetBuilder
from cellsense.sheet import Alignment, Lines, Sheet, Style, Workbook
from cellsense.values.marks import RAISED, as_shown

ALIGNMENTS: dict[str, Alignment] = {"left": "left", "center": "center", "right": "right"}
_TITLE_LINES, _TITLE_LENGTH = 3, 200
_CAPTION = re.compile(
    r"(?i:tab(?:le|\.)|exhibit|schedule)\s*[\dA-Z][\w.-]*+(?! [a-z])"
    r"|附?表\s*[\d一二三四五六七八九十]"
)
_UNIT = re.compile(r"\s*(?:[(（].*[)）]\s*$|units?\s*[:：]|.{0,12}单位\s*[:：])", re.I)
_NOTE = re.compile(
    r"\s*(?:(?:(?:foot)?notes?|(?:data )?sources?|n\.?b)\b[^:：.]{0,4}[:：.]"
    rf"|[(（]?(?:[备附]?注|说明|(?:资料|数据)?来源)\s*\d*[:：]|[*†‡{RAISED}]|[(\[]\w[)\]])",
    re.I,
)
_SIGN = re.compile(r"\s*(?:[A-Z]{0,2}[$€£¥]\(?|\)%?|%\)?)\s*")
_FIGURE = re.compile(r"[-−(]?\s*[\d.][\d.,\s]*\)?|[-–—]+")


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


@dataclass(slots=True)
class Paragraph:
    """A line or paragraph, as runs of text."""

    runs: list[tuple[str, Look]] = field(default_factory=list)

    @property
    def text(self) -> str:
        """The text as it is shown."""
        text, _, superscripts = _join([self])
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
    """A table as the document has it, which may only serve to lay the page out."""

    rows: list[list[Box]] = field(default_factory=list)
    caption: list[Block] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden: bool = False

    @property
    def contents(self) -> list[Block]:
        """The blocks of its caption and its boxes."""
        return self.caption + [block for row in self.rows for box in row for block in box.blocks]

    @cached_property
    def has_records(self) -> bool:
        """Whether two rows or more have text side by side, and no table inside."""
        plain = (
            row
            for row in self.rows
            if not any(_is_table(block) for box in row for block in box.blocks)
            and sum(bool(_paragraphs(box.blocks)) for box in row) > 1
        )
        return len(list(islice(plain, 2))) == 2

    @cached_property
    def is_table(self) -> bool:
        """Whether it has records, or holds a table that has."""
        return self.has_records or any(map(_is_table, self.contents))


Block: TypeAlias = Paragraph | Grid


class _Placed(NamedTuple):
    area: Range
    lines: list[Paragraph]


def workbook_from_blocks(blocks: Sequence[Block]) -> Workbook:
    """Make a sheet of each table, named ``Table 1`` and so on."""
    grids: list[Grid] = []
    gaps: list[list[Paragraph]] = [[]]  # the text before, between and after the tables
    for block in _unnest(blocks):
        if isinstance(block, Grid):
            grids.append(block)
            gaps.append([])
        elif block.text:
            gaps[-1].append(block)
    if not grids:
        raise ReadError("the document holds no table")
    sheets = []
    captions_follow = _has_caption(gaps[-1][:1]) and not _has_caption(gaps[0][-2:])
    for index, grid in enumerate(grids):
        titles, notes = _paragraphs(grid.caption), []
        if not grid.hidden:
            before, after = gaps[index : index + 2]
            if captions_follow and _has_caption(after[:1]):
                titles.append(after.pop(0))
            titles = titles or _take_titles(before)
            notes = list(takewhile(lambda line: _NOTE.match(line.text), after))
            del after[: len(notes)]
        sheets.append(_lay_out(f"Table {index + 1}", grid, titles, notes))
    if prose := [line for gap in gaps for line in gap]:
        sheets.append(replace(_lay_out("Text", Grid(), prose, []), is_prose=True))
    return Workbook(tuple(sheets))


def _paragraphs(blocks: Sequence[Block]) -> list[Paragraph]:
    """List all the text of some blocks, that of their tables too."""
    found = []
    for block in blocks:
        if isinstance(block, Grid):
            found += _paragraphs(block.contents)
        elif block.runs and (block.runs[0][0].strip() or block.text):
            found.append(block)
    return found


def _is_table(block: Block) -> bool:
    return isinstance(block, Grid) and block.is_table


def _unnest(blocks: Sequence[Block]) -> Iterator[Block]:
    """Dissolve layout tables, and move a table out of another's cell to follow it."""
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
            continue
        boxes = [box for row in block.rows for box in row]
        inner = [child for box in boxes for child in box.blocks if isinstance(child, Grid)]
        tables = [child for child in inner if _is_table(child)]
        if len(boxes) < 2 or (tables and not block.has_records):
            yield from _unnest(block.contents)
        elif any(_paragraphs(box.blocks) for box in boxes):
            for box in boxes if tables else ():
                box.blocks = [child for child in box.blocks if not _is_table(child)]
            yield block
            yield from _unnest(tables)
        else:
            yield from _paragraphs(block.caption)


def _take_titles(before: list[Paragraph]) -> list[Paragraph]:
    """Remove the lines that introduce a table from the text before it."""
    titles: list[Paragraph] = []
    while before and len(titles) < _TITLE_LINES:
        line = before[-1]
        is_named = line.is_heading or _CAPTION.match(line.text)
        is_phrase = len(line.text) < _TITLE_LENGTH and not line.text.endswith((".", "。"))
        is_first = all(_UNIT.match(title.text) for title in titles)
        if not (is_named or (is_phrase and (is_first or _join([line])[1].bold))):
            break
        titles.insert(0, before.pop())
        if is_named:
            return titles
    headings = [index for index, line in enumerate(before) if line.is_heading]
    if headings and all(_UNIT.match(title.text) for title in titles):
        titles.insert(0, before.pop(headings[-1]))
    return titles


def _has_caption(lines: list[Paragraph]) -> bool:
    return any(_CAPTION.match(line.text) for line in lines)


@lru_cache(maxsize=256)
def _style(looks: frozenset[Look], first: Look) -> Style:
    return Style(
        bold=all(look.bold for look in looks),
        italic=all(look.italic for look in looks),
        underline=all(look.underline for look in looks),
        fill_color=first.fill_color,
        indent=min(max(int(first.indent / 9 + 0.5), 0), 250),  # Excel's levels, of about 9 points
        alignment=first.alignment,
    )


def _join(paragraphs: Sequence[Paragraph]) -> tuple[str, Style, list[tuple[int, int]]]:
    """Give the text of some paragraphs, a line each, with its style and its superscript runs."""
    text, looks = "", []
    superscripts: list[tuple[int, int]] = []
    for paragraph in paragraphs:
        text = text.rstrip() + "\n" if text else ""
        for piece, look in paragraph.runs:
            start, text = len(text), text + piece
            if look.raised:
                if superscripts and superscripts[-1][1] == start:
                    start = superscripts.pop()[0]
                superscripts.append((start, len(text)))
            elif piece.strip():
                looks.append(look)
    looks = looks or [Look()]
    return text.rstrip(), _style(frozenset(looks), looks[0]), superscripts


def _place(grid: Grid) -> Iterator[_Placed]:
    """Find each box's area, as browsers do."""
    spans: dict[int, tuple[int, int]] = {}  # by first column: where the last span ends
    for top, row in enumerate(grid.rows):
        left = 0
        for box in row:
            while left in spans and spans[left][0] > top:
                left = spans[left][1]
            bottom, right = min(top + box.row_span, len(grid.rows)), left + box.column_span
            limits.COLUMNS.check(right)
            if bottom > top + 1:
                spans[left] = bottom, right
            yield _Placed(Range(top, left, bottom, right), _paragraphs(box.blocks))
            left = right


def _join_signs(placed: list[_Placed]) -> list[_Placed]:
    """Put ``$ | (3.1 | )`` back together, as financial filings split it to align the digits.

    Only a column that holds nothing but such signs counts, and it goes.
    """
    owners = {index: _owner(placed, index) for index, item in enumerate(placed) if _is_sign(item)}
    owners = {index: owner for index, owner in owners.items() if owner is not None}
    columns = {placed[index].area.left for index in owners}
    for index, (area, lines) in enumerate(placed if columns else ()):
        if lines and index not in owners and columns.issuperset(range(area.left, area.right)):
            columns.remove(area.left)
    if not columns:
        return placed
    width = max(area.right for area, _ in placed)
    edges = list(accumulate((column not in columns for column in range(width)), initial=0))
    kept = []
    for index, (area, lines) in enumerate(placed):
        if area.left in columns and (owner := owners.get(index)) is not None:
            runs = placed[owner].lines[0].runs
            runs.insert(0 if index < owner else len(runs), (lines[0].text, runs[0][1]))
        else:
            kept.append(
                _Placed(area._replace(left=edges[area.left], right=edges[area.right]), lines)
            )
    return kept


def _is_sign(item: _Placed) -> bool:
    return len(item.lines) == 1 and bool(_SIGN.fullmatch(item.lines[0].runs[0][0]))


def _owner(placed: list[_Placed], index: int) -> int | None:
    """Find the figure that a sign belongs to."""
    area, (sign,) = placed[index]
    owner = index - 1 if sign.text[0] in ")%" else index + 1
    if area.width > 1 or not _SIGN.fullmatch(sign.text) or not 0 <= owner < len(placed):
        return None
    beside, lines = placed[owner]
    is_figure = len(lines) == 1 and _FIGURE.fullmatch(lines[0].text)
    return owner if is_figure and beside.top == area.top else None


def _lay_out(name: str, grid: Grid, titles: list[Paragraph], notes: list[Paragraph]) -> Sheet:
    builder = SheetBuilder(name)

    def add(row: int, column: int, paragraphs: Sequence[Paragraph]) -> None:
        text, style, superscripts = _join(paragraphs)
        builder.add(row, column, text, style=style, superscripts=superscripts)

    top = len(titles) + bool(titles)  # an empty row sets the table apart, as on a sheet
    for row, line in (*enumerate(titles), *enumerate(notes, top + len(grid.rows) + 1)):
        add(row, 0, [line])
    for area, paragraphs in _join_signs(list(_place(grid))):
        add(top + area.top, area.left, paragraphs)
        if area.bottom - area.top > 1 or area.right - area.left > 1:
            builder.merge(area._replace(top=top + area.top, bottom=top + area.bottom))
    hidden_rows = Lines(hidden=frozenset(top + row for row in grid.hidden_rows))
    return replace(builder.build(), row_lines=hidden_rows, hidden=grid.hidden)
