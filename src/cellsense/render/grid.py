"""Tiles as an HTML table. All text from a file is escaped here."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache
from html import escape

from cellsense.core.ranges import column_letters
from cellsense.core.sheet import LineFormats, Style
from cellsense.render.view import SheetView, Tile, font_pixels

GUTTER = 52  # pixels, for the row numbers
_PIXELS_A_CHARACTER, _PADDING, _NARROWEST, _WIDEST = 7.6, 22, 56, 300
_FAR = 900  # how far text can spill past the last column shown


def fitted_width(characters: int) -> int:
    """Give the pixels of a column that holds so many characters."""
    return min(max(round(characters * _PIXELS_A_CHARACTER + _PADDING), _NARROWEST), _WIDEST)


def column_widths(view: SheetView, columns: Iterable[int]) -> list[int]:
    """Give columns' widths in pixels: as in the file, or wider if their text needs it."""
    points = view.sheet.column_lines.sizes
    return [
        max(
            fitted_width(view.widths.get(column, 0)),
            min(round(points.get(column, 0) * 4 / 3), _WIDEST),
        )
        for column in columns
    ]


def table_html(widths: Sequence[int], heads: Iterable[str], rows: Iterable[str]) -> str:
    """Frame the markup of column heads and of rows, each of which starts with its number."""
    columns = "".join(f'<col style="width:{width}px">' for width in (GUTTER, *widths))
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return (
        f'<table class="cells" style="width:{GUTTER + sum(widths)}px">'
        f"<colgroup>{columns}</colgroup>"
        f"<thead><tr><th></th>{''.join(heads)}</tr></thead><tbody>{body}</tbody></table>"
    )


def grid_html(
    view: SheetView,
    rows: Sequence[int],
    columns: Sequence[int],
    *,
    attributes: Callable[[Tile], dict[str, str]],
    answer: Collection[tuple[int, int]] = (),
) -> str:
    """Draw some rows and columns of a sheet. `attributes` gives each cell's further attributes."""
    widths = column_widths(view, columns)
    width_of = dict(zip(columns, widths, strict=True))
    numbers = _heads(rows, view.sheet.row_lines, "row", lambda row: str(row + 1))
    lines = []
    for number, tiles in zip(numbers, view.tiles(rows, columns), strict=True):
        cells, room, reached = [], _FAR, None
        for tile in reversed(tiles):  # from the right, to know how far each text may spill
            if reached is not None and tile.area.right != reached:
                room = 0
            room += width_of.get(tile.area.left, 0)
            is_answer = tile.area[:2] in answer
            cells.append(_cell_html(tile, room, is_answer, attributes(tile)))
            room, reached = 0 if tile.text or tile.layout else room, tile.area.left
        lines.append(number + "".join(reversed(cells)))
    return table_html(
        widths, _heads(columns, view.sheet.column_lines, "col", column_letters), lines
    )


def _heads(
    lines: Sequence[int], facts: LineFormats, scope: str, name: Callable[[int], str]
) -> list[str]:
    heads = []
    for before, line in zip([None, *lines], lines, strict=False):
        flags = {"skip": before not in (None, line - 1), "hidden": line in facts.hidden}
        tip = ' title="Hidden in the file"' if flags["hidden"] else ""
        heads.append(f'<th scope="{scope}" class="{_classes(flags)}"{tip}>{name(line)}</th>')
    return heads


def _classes(flags: dict[str, bool]) -> str:
    return " ".join(name for name, is_set in flags.items() if is_set and name)


def _cell_html(tile: Tile, room: int, is_answer: bool, attributes: dict[str, str]) -> str:
    area, edges = tile.area, (False,) * 4
    if tile.layout:
        top, left, bottom, right = tile.layout.range
        edges = area.top <= top, area.bottom >= bottom, area.left <= left, area.right >= right
    text, alignment = escape(tile.text), tile.alignment
    spills = bool(text) and alignment == "left" and area.width == 1
    spills = spills and (not tile.layout or tile.part in ("section", "title"))
    if spills:
        text = f'<span style="max-width:{room - _PADDING}px">{text}</span>'
    marks = tile.is_total, tile.is_doubtful, is_answer
    spans = tile.row_span, tile.column_span
    look = _look(tile.style, tile.part, alignment, marks, edges, spills, spans)
    return f"<td{look}{_written(attributes)}>{text}</td>"


@lru_cache(maxsize=1024)
def _look(
    style: Style,
    part: str,
    alignment: str,
    marks: tuple[bool, ...],
    edges: tuple[bool, ...],
    spills: bool,
    spans: tuple[int, int],
) -> str:
    """Write the attributes that many cells have in common."""
    flags = {
        part: True,
        **dict(zip(("total", "doubtful", "answer"), marks, strict=True)),
        f"to-{alignment}": alignment != "left",
        "bold": style.bold,
        "italic": style.italic,
        "underline": style.underline,
        **dict(zip(("edge-t", "edge-b", "edge-l", "edge-r"), edges, strict=True)),
        "spills": spills,
    }
    rows, columns = (str(span) * (span > 1) for span in spans)
    return _written(
        {
            "class": _classes(flags),
            "style": _inline_style(style),
            "rowspan": rows,
            "colspan": columns,
        }
    )


def _written(attributes: dict[str, str]) -> str:
    return "".join([f' {name}="{escape(value)}"' for name, value in attributes.items() if value])


def _inline_style(style: Style) -> str:
    colors = {
        "--fill:": style.fill_color,
        "--ink:": style.font_color,
        "border-top:1px solid ": style.top_border,
        "border-left:1px solid ": style.left_border,
        "border-bottom-color:": style.bottom_border,
        "border-right-color:": style.right_border,
    }
    rules = [f"{rule}#{color:06x}" for rule, color in colors.items() if color is not None]
    if style.indent:
        rules.append(f"text-indent:{style.indent}em")
    if style.font_size != 11:
        rules.append(f"font-size:{font_pixels(style):.0f}px")
    return ";".join(rules)
