"""Turn a document that flows, as HTML and Word do, into sheets.

Each table becomes a sheet, with its title above it and its notes below. All other text goes
to a last sheet, named ``Text``.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import accumulate, takewhile
from typing import NamedTuple, TypeAlias

from cellsense.errors import ReadError
from cellsense.ranges import Range
from cellsense.readers import limits
from cellsense.readers.builder import SheetBuilder
from cellsense.sheet import Alignment, Lines, Sheet, Style, Workbook
from cellsense.values.marks import RAISED, as_shown

_TITLE_LINES, _TITLE_LENGTH = 3, 200
_CAPTION = re.compile(
    r"\s*(?:(?:tab(?:le|\.)|exhibit|schedule)\s*[\dA-Z]|附?表\s*[\d一二三四五六七八九十])", re.I
)
_UNIT = re.compile(r"\s*(?:[(（].*[)）]\s*$|units?\s*[:：]|.{0,12}单位\s*[:：])", re.I)
_NOTE = re.compile(
    r"\s*(?:(?:(?:foot)?notes?|(?:data )?sources?|n\.?b)\b[^:：.]{0,4}[:：.]"
    rf"|[(（]?(?:[备附]?注|说明|(?:资料|数据)?来源)\s*\d*[:：]|[*†‡{RAISED}]|[(\[]\w[)\]])",
    re.I,
)
_PREFIX, _SUFFIX = re.compile(r"[A-Z]{0,2}[$€£¥]\(?"), re.compile(r"\)|%|\)%|%\)")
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


@dataclass(slots=True)
class Grid:
    """A table as the document has it, which may only serve to lay the page out."""

    rows: list[list[Box]] = field(default_factory=list)
    caption: list[Block] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden: bool = False


Block: TypeAlias = Paragraph | Grid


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
    for index, grid in enumerate(grids):
        titles, notes = _paragraphs(grid.caption), []
        if not grid.hidden:
            titles = titles or _take_titles(gaps[index])
            notes = _take_notes(gaps[index + 1], is_last=grid is grids[-1])
        sheets.append(_lay_out(f"Table {index + 1}", grid, titles, notes))
    if prose := [line for gap in gaps for line in gap]:
        sheets.append(replace(_lay_out("Text", Grid(), prose, []), is_prose=True))
    return Workbook(tuple(sheets))


def _paragraphs(blocks: Sequence[Block]) -> list[Paragraph]:
    """List all the text of some blocks, that of their tables too."""
    found = []
    for block in blocks:
        if isinstance(block, Grid):
            found += _paragraphs(_contents(block))
        elif any(text.strip() for text, _ in block.runs):
            found.append(block)
    return found


def _contents(grid: Grid) -> list[Block]:
    return grid.caption + [block for row in grid.rows for box in row for block in box.blocks]


def _is_table(block: Block) -> bool:
    """Say whether a block has text side by side in two rows or more, or holds a table that has."""
    return isinstance(block, Grid) and (
        _has_records(block) or any(map(_is_table, _contents(block)))
    )


def _has_records(grid: Grid) -> bool:
    rows = (row for row in grid.rows if sum(bool(_paragraphs(box.blocks)) for box in row) > 1)
    plain = (r for r in rows if not any(_is_table(block) for box in r for block in box.blocks))
    return next(plain, None) is not None and next(plain, None) is not None


def _unnest(blocks: Sequence[Block]) -> Iterator[Block]:
    """Dissolve layout tables, and move a table out of another's cell to follow it."""
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
            continue
        boxes = [box for row in block.rows for box in row]
        inner = [child for box in boxes for child in box.blocks if isinstance(child, Grid)]
        tables = [child for child in inner if _is_table(child)]
        if len(boxes) < 2 or (tables and not _has_records(block)):
            yield from _unnest(_contents(block))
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


def _take_notes(after: list[Paragraph], is_last: bool) -> list[Paragraph]:
    """Remove a table's notes from the text after it. A caption there is its own if none follows."""
    notes = list(
        takewhile(
            lambda line: _NOTE.match(line.text) or (is_last and _CAPTION.match(line.text)), after
        )
    )
    del after[: len(notes)]
    return notes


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


def _place(grid: Grid) -> Iterator[tuple[Range, list[Paragraph]]]:
    """Find each box's area, as browsers do."""
    covered_to: list[int] = []  # by column: the row at which its last span ends
    for top, row in enumerate(grid.rows):
        left = 0
        for box in row:
            while left < len(covered_to) and covered_to[left] > top:
                left += 1
            bottom, right = min(top + box.row_span, len(grid.rows)), left + box.column_span
            limits.COLUMNS.check(right)
            if bottom > top + 1:
                covered_to += [0] * (right - len(covered_to))
                covered_to[left:right] = [max(bottom, end) for end in covered_to[left:right]]
            yield Range(top, left, bottom, right), _paragraphs(box.blocks)
            left = right


def _join_signs(placed: list[tuple[Range, list[Paragraph]]]) -> list[tuple[Range, list[Paragraph]]]:
    """Put ``$ | (3.1 | )`` back together, as financial filings split it to align the digits.

    Only a column that holds nothing but such signs counts, and it goes.
    """
    texts = [
        "".join(text for line in lines for text, _ in line.runs).strip() for _, lines in placed
    ]
    owners, other_columns = {}, set()
    for index, ((area, _), text) in enumerate(zip(placed, texts, strict=True)):
        owner = (
            index + 1 if _PREFIX.fullmatch(text) else index - 1 if _SUFFIX.fullmatch(text) else -1
        )
        is_beside = 0 <= owner < len(placed) and placed[owner][0].top == area.top
        if is_beside and _FIGURE.fullmatch(texts[owner]) and area.width == 1:
            owners[index] = owner
        elif text and area.width == 1:
            other_columns.add(area.left)
    columns = {placed[index][0].left for index in owners} - other_columns
    if not columns:
        return placed
    for index, owner in owners.items():
        if placed[index][0].left in columns:
            runs = placed[owner][1][0].runs
            runs.insert(0 if index < owner else len(runs), (texts[index], runs[0][1]))
    width = max(area.right for area, _ in placed)
    edges = list(accumulate((column not in columns for column in range(width)), initial=0))
    moved = [(a._replace(left=edges[a.left], right=edges[a.right]), lines) for a, lines in placed]
    joined = {index for index in owners if placed[index][0].left in columns}
    kept = [item for index, item in enumerate(moved) if index not in joined]
    return placed if any(lines and not area.width for area, lines in kept) else kept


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
        if area.height * area.width > 1:
            builder.merge(area._replace(top=top + area.top, bottom=top + area.bottom))
    hidden_rows = Lines(hidden=frozenset(top + row for row in grid.hidden_rows))
    return replace(builder.build(), row_lines=hidden_rows, hidden=grid.hidden)
