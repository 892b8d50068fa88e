"""One sheet's formatting, from none to heavy."""

from dataclasses import replace
from functools import lru_cache
from typing import get_args

from cellsense.core.sheet import Style
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Look, Piece

_PALE = (0xD9D9D9, 0xC0C0C0, 0xF2F2F2, 0xDDEBF7, 0xFFFF99, 0xE2EFDA, 0xFCE4D6, 0xCCFFFF, 0x99CCFF)
_DARK = (0x1F4E78, 0x000080, 0x404040, 0x4472C4, 0x375623, 0x800000)
_WHITE, _BLACK = 0xFFFFFF, 0x000000


def _draw_styles(author: Author) -> dict[Look, Style]:
    chance = author.chance
    text = Style(font_size=author.pick((8, 9, 10, 10, 10, 11, 11, 11, 12)))
    if chance(0.1):
        text = replace(text, fill_color=_WHITE)
    rules = author.choose(none=30, grid=35, lines=28, columns=7)
    level = _BLACK if rules == "grid" else None
    upright = _BLACK if rules in ("grid", "columns") else None
    line = None if rules == "none" else _BLACK
    cell = replace(
        text, top_border=level, bottom_border=level, left_border=upright, right_border=upright
    )
    if chance(0.2):
        cell = replace(cell, alignment="center")
    header = replace(cell, bold=chance(0.65), top_border=line if chance(0.7) else level)
    header = replace(
        header, bottom_border=line, alignment=author.pick(("center", "center", "right", "general"))
    )
    if chance(0.25):
        header = replace(header, fill_color=author.pick(_PALE))
    elif chance(0.17):
        header = replace(header, fill_color=author.pick(_DARK), font_color=_WHITE)
    stub = replace(
        cell, bold=chance(0.08), fill_color=author.pick(_PALE) if chance(0.08) else cell.fill_color
    )
    section = replace(cell, bold=chance(0.7), italic=chance(0.12), underline=chance(0.08))
    total = replace(cell, bold=chance(0.6), top_border=line if chance(0.5) else level)
    if chance(0.25):
        section = replace(section, fill_color=author.pick(_PALE))
    if chance(0.18):
        total = replace(total, fill_color=author.pick(_PALE))
    size = text.font_size
    title = replace(text, bold=chance(0.8), font_size=size + author.pick((0, 0, 1, 2, 4, 6, 9)))
    title = replace(title, font_color=author.pick(_DARK) if chance(0.15) else None)
    return {
        "title": replace(title, alignment=author.pick(("general", "left", "center"))),
        "subtitle": replace(text, bold=chance(0.3), italic=chance(0.2)),
        "note": replace(text, italic=chance(0.2), font_size=size - author.pick((0, 0, 1, 2))),
        "header": header,
        "stub": stub,
        "key": header if chance(0.45) else replace(stub, bold=chance(0.5)),
        "section": section,
        "parent": replace(cell, bold=chance(0.5)),
        "total": total,
        "data": replace(cell, alignment="right") if chance(0.25) else cell,
    }


@lru_cache(maxsize=256)
def _vary(style: Style, number_format: str, indent: int, bold: bool, across: bool) -> Style:
    alignment = "across" if across else "left" if indent else style.alignment
    return replace(
        style,
        number_format=number_format,
        indent=indent,
        bold=style.bold or bold,
        alignment=alignment,
    )


class Theme:
    """Gives each cell its style."""

    def __init__(self, author: Author) -> None:
        plain = dict.fromkeys(get_args(Look), Style())
        self._styles = _draw_styles(author) if author.styled and author.chance(0.93) else plain
        self._band = author.pick(_PALE) if author.styled and author.chance(0.07) else None

    def style(self, piece: Piece, row: int) -> Style:
        """Style a cell in a row of the sheet."""
        style = self._styles[piece.look]
        if self._band and row % 2 and piece.look in ("stub", "data"):
            style = replace(style, fill_color=self._band)
        return _vary(style, piece.number_format, piece.indent, piece.bold, piece.across)
