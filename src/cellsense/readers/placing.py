"""Place the cells of a document's table on a sheet."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace

import numpy as np

from cellsense.arrays import Ints
from cellsense.arrow import string_array
from cellsense.readers import limits
from cellsense.readers.blocks import Box, Grid, Look, Paragraph, join, paragraphs
from cellsense.readers.builder import finish_sheet, text_sheet
from cellsense.sheet import Lines, Sheet, Style

_SIGNS = {"$", "US$", "€", "£", "¥", "$(", ")", "%", ")%", "%)"}
_FIGURE = re.compile(r"[-−(]?\s*[\d.][\d.,\s]*\)?|[-–—]+")
_POINTS_A_LEVEL, _MAX_LEVEL = 9, 250  # of indentation, as in Excel


@dataclass
class _Cells:
    """Placed cells, as parallel lists."""

    areas: list[int] = field(default_factory=list)  # four numbers a cell, as in a `Range`
    texts: list[str] = field(default_factory=list)
    looks: list[Look] = field(default_factory=list)
    superscripts: dict[int, tuple[tuple[int, int], ...]] = field(default_factory=dict)

    def add(self, area: tuple[int, int, int, int], lines: list[Paragraph]) -> None:
        text, look, superscripts = join(lines)
        if superscripts:
            self.superscripts[len(self.texts)] = superscripts
        self.areas += area
        self.texts.append(text)
        self.looks.append(look)


def lay_out(name: str, grid: Grid, titles: list[Paragraph], notes: list[Paragraph]) -> Sheet:
    """Make a sheet of a table. An empty row sets it apart from its titles, and from its notes."""
    cells, top = _Cells(), len(titles) + bool(titles)
    _place(grid, top, cells)
    areas = _join_signs(cells)
    cells.areas.clear()
    for row, line in (*enumerate(titles), *enumerate(notes, top + len(grid.rows) + 1)):
        cells.add((row, 0, row + 1, 1), [line])
    areas = np.concatenate([areas, np.array(cells.areas, np.int32).reshape(-1, 4)])
    looks = {look: index for index, look in enumerate(dict.fromkeys([Look(), *cells.looks]))}
    sheet = replace(
        text_sheet(name, areas[:, 0].copy(), areas[:, 1].copy(), string_array(cells.texts)),
        style_ids=np.fromiter(map(looks.__getitem__, cells.looks), np.int32, len(areas)),
        styles=tuple(map(_style, looks)),
        merges=areas[(areas[:, 2] - areas[:, 0] > 1) | (areas[:, 3] - areas[:, 1] > 1)],
        superscripts=cells.superscripts,
        row_lines=Lines(hidden=frozenset(top + row for row in grid.hidden_rows)),
        hidden=grid.hidden,
    )
    return finish_sheet(sheet)


def _style(look: Look) -> Style:
    return Style(
        bold=look.bold,
        italic=look.italic,
        underline=look.underline,
        fill_color=look.fill_color,
        indent=min(max(int(look.indent / _POINTS_A_LEVEL + 0.5), 0), _MAX_LEVEL),
        alignment=look.alignment,
    )


def _place(grid: Grid, first_row: int, cells: _Cells) -> None:
    """Find each cell's area, as browsers do."""
    spans: dict[int, tuple[int, int]] = {}  # by first column: where the last span ends
    for top, row in enumerate(grid.rows, first_row):
        left = 0
        for cell in row:
            while left in spans and spans[left][0] > top:
                left = spans[left][1]
            if isinstance(cell, Box):
                bottom, right = top + cell.row_span, left + cell.column_span
                limits.COLUMNS.check(right)
                cells.add((top, left, bottom, right), paragraphs(cell.blocks))
                spans[left], left = (bottom, right), right
            else:
                cells.areas += top, left, top + 1, left + 1
                cells.texts.append(cell[0])
                cells.looks.append(cell[1])
                left += 1
        limits.COLUMNS.check(left)


def _join_signs(cells: _Cells) -> Ints:
    """Put ``$ | (3.1 | )`` back together, as financial filings split it to align the digits.

    Only a column that holds nothing but such signs counts, and it goes. Gives the areas.
    """
    areas, texts = np.array(cells.areas, np.int32).reshape(-1, 4), cells.texts
    signs = (index for index, text in enumerate(texts) if text.strip() in _SIGNS)
    found = ((sign, _owner(areas, texts, sign)) for sign in signs)
    owners = {
        s: owner for s, owner in found if owner is not None and owner not in cells.superscripts
    }
    if not owners:
        return areas
    columns = {int(areas[sign, 1]) for sign in owners}
    for index, (left, right) in enumerate(areas[:, 1::2].tolist()):
        if texts[index].strip() and index not in owners and columns.issuperset(range(left, right)):
            columns.remove(left)
    for sign, owner in owners.items():
        if areas[sign, 1] in columns:
            first, second = sorted((sign, owner))
            texts[owner], texts[sign] = texts[first].strip() + texts[second].strip(), ""
    areas[:, 1::2] -= np.searchsorted(sorted(columns), areas[:, 1::2]).astype(np.int32)
    return areas


def _owner(areas: Ints, texts: list[str], sign: int) -> int | None:
    """Find the figure that a sign belongs to."""
    top, left, _, right = areas[sign]
    owner = sign - 1 if texts[sign].strip()[0] in ")%" else sign + 1
    is_beside = right - left == 1 and 0 <= owner < len(texts) and areas[owner, 0] == top
    return owner if is_beside and _FIGURE.fullmatch(texts[owner].strip()) else None
