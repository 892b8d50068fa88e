"""Turn a document that flows, as HTML and Word do, into sheets.

Each table becomes a sheet, with its title above it and its notes below. All other text goes
to a last sheet, named ``Text``.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile

from cellsense.core.sheet import Workbook
from cellsense.errors import ReadError
from cellsense.readers.blocks import Block, Grid, Paragraph, is_table, join, paragraphs
from cellsense.readers.placing import lay_out
from cellsense.values.marks import RAISED

_TITLE_LINES, _TITLE_LENGTH = 3, 200
_HEADER_ROWS = 3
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


def workbook_from_blocks(blocks: Sequence[Block]) -> Workbook:
    """Make a sheet of each table, named ``Table 1`` and so on."""
    grids: list[Grid] = []
    gaps: list[list[Paragraph]] = [[]]  # the text before, between and after the tables
    for block in _unnest(blocks):
        if isinstance(block, Grid) and grids and not gaps[-1] and _heads(grids[-1], block):
            grids[-1].extend(block)
        elif isinstance(block, Grid):
            grids.append(block)
            gaps.append([])
        elif block.text:
            gaps[-1].append(block)
    if not grids:
        raise ReadError("the document holds no table")
    sheets = []
    captions_follow = _has_caption(gaps[-1][:1]) and not _has_caption(gaps[0][-2:])
    for index, grid in enumerate(grids):
        titles, notes = paragraphs(grid.caption), []
        if not grid.hidden:
            before, after = gaps[index : index + 2]
            if captions_follow and _has_caption(after[:1]):
                titles.append(after.pop(0))
            titles = titles or _take_titles(before)
            notes = list(takewhile(lambda line: _NOTE.match(line.text), after))
            del after[: len(notes)]
        sheets.append(lay_out(f"Table {index + 1}", grid, titles, notes))
    if prose := [line for gap in gaps for line in gap]:
        sheets.append(replace(lay_out("Text", Grid(), prose, []), is_prose=True))
    return Workbook(tuple(sheets))


def _unnest(blocks: Sequence[Block]) -> Iterator[Block]:
    """Dissolve layout tables, and move a table out of another's cell to follow it."""
    for block in blocks:
        if isinstance(block, Paragraph):
            yield block
            continue
        boxes = [box for box in block.boxes if box.blocks]
        tables = [child for box in boxes for child in box.blocks if is_table(child)]
        if len(block.boxes) < 2 or (tables and not block.has_records):
            yield from _unnest(block.contents)
        elif any(map(paragraphs, block.cells())):
            for box in boxes if tables else ():
                box.blocks = [Paragraph() if is_table(child) else child for child in box.blocks]
            yield block
            yield from _unnest(tables)
        else:
            yield from paragraphs(block.caption)


def _heads(header: Grid, body: Grid) -> bool:
    """Say whether a table is only the header of the next, as a grid that scrolls keeps it."""
    if len(header.row_lengths) > _HEADER_ROWS or header.hidden or body.hidden or body.caption:
        return False
    names, values = (
        [join(paragraphs(cell)) for cell in islice(grid.cells(), count)]
        for grid, count in ((header, None), (body, body.row_lengths[0]))
    )
    widths = [sum(box.column_span for box, _ in next(grid.rows())) for grid in (header, body)]
    spare = widths[0] - widths[1]  # a last, empty cell may stand above the scroll bar
    is_bold = [all(look.bold for text, look, _ in cells if text) for cells in (names, values)]
    is_words = len(header.row_lengths) == 1 and not any(text[:1].isdigit() for text, *_ in names)
    has_figures = any(text[:1].isdigit() for text, *_ in values)
    is_aligned = spare == 0 or (spare == 1 and not names[-1][0])
    return is_aligned and not is_bold[1] and (is_bold[0] or (is_words and has_figures))


def _take_titles(before: list[Paragraph]) -> list[Paragraph]:
    """Remove the lines that introduce a table from the text before it."""
    titles: list[Paragraph] = []
    while before and len(titles) < _TITLE_LINES:
        line = before[-1]
        is_named = line.is_heading or _CAPTION.match(line.text)
        is_phrase = len(line.text) < _TITLE_LENGTH and not line.text.endswith((".", "。"))
        is_first = all(_UNIT.match(title.text) for title in titles)
        if not (is_named or (is_phrase and (is_first or join([line])[1].bold))):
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
