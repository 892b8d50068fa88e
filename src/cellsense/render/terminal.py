"""A sheet as lines for a terminal. Letters give the roles as well as colours, for a pipe."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import click

from cellsense.core.ranges import column_letters
from cellsense.core.widths import text_width
from cellsense.render.view import LEGEND, SheetView, Tile

# Backgrounds among the 256 standard colours, near those of the HTML.
_COLORS = {"column_header": 117, "row_header": 223, "section": 175, "total": 158, "title": 253}
_BLACK = 16
_LETTERS = {"column_header": "C", "section": "S", "total": "T", "doubtful": "?", "row_header": "R"}
_NARROWEST, _WIDEST, _PADDING = 4, 28, 2


def legend() -> str:
    """Explain the colours and the letters."""
    return " ".join(
        _paint(f" {_LETTERS[part]} {name} " if part in _LETTERS else f" {name} ", part)
        for part, name in LEGEND.items()
    )


def sheet_lines(view: SheetView, *, rows: int, width: int) -> Iterator[str]:
    """Draw at most `rows` rows of a sheet, and the columns that fit in `width` characters."""
    bounds = view.bounds
    gutter = len(str(bounds.bottom)) + 2
    lines = view.excerpt(bounds, 0, rows)
    columns = view.excerpt(bounds, 1, bounds.width)
    sizes = [min(max(view.widths.get(c, 0), _NARROWEST), _WIDEST) + _PADDING for c in columns]
    fitting = max(sum(gutter + end < width for end in accumulate(sizes)), 1)
    shown = dict(zip(columns[:fitting], sizes, strict=False))
    tiles = view.tiles(lines, list(shown))
    stubs = {tile.area.left for row in tiles for tile in row if tile.part == "row_header"}
    heads = (f"{column_letters(c)}{' R' * (c in stubs)}".center(size) for c, size in shown.items())
    yield click.style((" " * gutter + "".join(heads)).rstrip(), dim=True)
    spanning: list[Tile] = []
    for before, line, row in zip([-1, *lines], lines, tiles, strict=False):
        if line - before > 1:
            yield click.style("⋮".rjust(gutter - 2), dim=True)
        above = [tile for tile in spanning if tile.area.bottom > line]
        spanning = sorted(above + row, key=lambda tile: tile.area.left)
        number = click.style(f"{line + 1:>{gutter - 2}} {_letter(row)}", dim=True)
        yield (number + _row(spanning, above, shown, width - gutter)).rstrip()
    if len(lines) == rows < bounds.height or fitting < len(columns):
        yield click.style(
            f"Showing {len(lines):,} of {bounds.height:,} rows "
            f"and {len(shown):,} of {bounds.width:,} columns",
            dim=True,
        )


def _letter(row: Sequence[Tile]) -> str:
    filled = [tile for tile in row if tile.text and tile.layout]
    if any(tile.is_doubtful for tile in filled):
        return _LETTERS["doubtful"]
    if (data := [tile for tile in filled if tile.part == "data"]) or not filled:
        return _LETTERS["total"] if data and all(tile.is_total for tile in data) else " "
    return _LETTERS[filled[-1].part] if filled[-1].part in ("column_header", "section") else " "


def _row(tiles: Sequence[Tile], above: Sequence[Tile], sizes: dict[int, int], width: int) -> str:
    """Draw one row. Text outside the tables spills over the blank cells to its right."""
    pieces: list[tuple[Tile, str, int]] = []
    for tile in tiles:
        size = sum(n for column, n in sizes.items() if tile.area.left <= column < tile.area.right)
        if pieces and not (tile.text or tile.layout or pieces[-1][0].layout):
            pieces[-1] = (*pieces[-1][:2], pieces[-1][2] + size)
        else:
            text = "" if any(tile is other for other in above) else tile.text
            pieces.append((tile, "  " * tile.style.indent + text, size))
    last, text, size = pieces[-1]
    if not last.layout:
        room = size + width - sum(sizes.values())
        pieces[-1] = last, text, max(size, min(text_width(text) + _PADDING, room))
    return "".join(_cell(*piece) for piece in pieces)


def _cell(tile: Tile, text: str, size: int) -> str:
    room = size - _PADDING
    text = "".join(char if char.isprintable() else " " for char in text[: room + 1])
    if text_width(text) > room:
        while text_width(text) >= room:
            text = text[:-1]
        text += "…"
    spare = room - text_width(text)
    before = {"left": 0, "center": spare // 2, "right": spare}[tile.alignment]
    padded = f" {' ' * before}{text}{' ' * (spare - before)}{'?' if tile.is_doubtful else ' '}"
    part = "total" if tile.is_total and tile.part == "data" else tile.part
    return _paint(padded, "title" if part == "note" else part)


def _paint(text: str, part: str) -> str:
    return click.style(text, fg=_BLACK, bg=_COLORS[part]) if part in _COLORS else text
