"""Self-contained HTML pictures, for notebooks and for files. They hold no script."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.ranges import Range, format_ref
from cellsense.core.sheet import Sheet
from cellsense.render.grid import grid_html
from cellsense.render.view import LEGEND, SheetView, Tile, summary
from cellsense.structure.layout import Layout

if TYPE_CHECKING:
    from cellsense.questions import Answer

NOTEBOOK_ROWS, FILE_ROWS, _ANSWER_ROWS = 60, 2000, 20
_COLUMNS = 100
_NOTEBOOK_SHEETS = 10


@cache
def stylesheet() -> str:
    """Give the CSS that every picture of a sheet needs."""
    return files("cellsense.render").joinpath("sheet.css").read_text("utf-8")


def document_html(sheets: Sequence[Sheet], layouts: Sequence[Layout]) -> str:
    """Draw the first sheets for a notebook, a long one by its ends."""
    body = _sheets(sheets[:_NOTEBOOK_SHEETS], layouts, NOTEBOOK_ROWS)
    if len(sheets) > _NOTEBOOK_SHEETS:
        body += f"<p>Showing {_NOTEBOOK_SHEETS} of {len(sheets):,} sheets.</p>"
    return _picture(body)


def standalone_html(
    name: str, sheets: Sequence[Sheet], layouts: Sequence[Layout], warnings: Iterable[str] = ()
) -> str:
    """Draw every sheet as a whole web page that needs no other file."""
    body = "".join(f'<p class="warning">{escape(warning)}</p>' for warning in warnings)
    return (
        '<!doctype html><html><head><meta charset="utf-8">'
        '<meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<title>{escape(name)}</title></head><body style="margin:0">'
        f"{_picture(body + _sheets(sheets, layouts, FILE_ROWS))}</body></html>\n"
    )


def layout_html(layout: Layout) -> str:
    """Draw one table with its title and notes."""
    view = SheetView(layout.sheet, [layout])
    return _picture(_heading(view) + _excerpt(view, _with_captions(layout), NOTEBOOK_ROWS))


def answer_html(answer: Answer) -> str:
    """Draw an answer above its table, with the cells that prove it marked."""
    layout = answer.layout
    text = (
        f'<p>{escape(answer.question)}</p><p class="result">{escape(answer.verdict)}</p>'
        f"<p>{escape(answer.detail())}</p>"
    )
    view, cells = SheetView(layout.sheet, [layout]), positions(layout, answer.slots)
    return _picture(_excerpt(view, _with_captions(layout), _ANSWER_ROWS, cells), before=text)


def positions(layout: Layout, slots: Ints) -> list[tuple[int, int]]:
    """List the row and column in the sheet of the top left of the cell at each slot."""
    cells = layout.grid.ravel()[slots]
    rows, columns = np.divmod(slots, layout.grid.shape[1])
    rows = np.where(cells >= 0, layout.sheet.rows[cells], rows + layout.range.top)
    columns = np.where(cells >= 0, layout.sheet.columns[cells], columns + layout.range.left)
    return list(zip(rows.tolist(), columns.tolist(), strict=True))


def _picture(body: str, *, before: str = "") -> str:
    legend = "".join(
        f'<span><i class="swatch {part}"></i>{name}</span>' for part, name in LEGEND.items()
    )
    switch = '<label><input class="show-roles" type="checkbox" checked>Show roles</label>'
    # The last two classes keep a notebook from typesetting what stands between dollar signs.
    return (
        f'<div class="cellsense picture tex2jax_ignore mathjax_ignore">'
        f'<style>{stylesheet()}</style>{before}<div class="legend">'
        f'<span><i class="swatch table"></i>table</span>{legend}{switch}</div>{body}</div>'
    )


def _sheets(sheets: Sequence[Sheet], layouts: Sequence[Layout], limit: int) -> str:
    views = (SheetView(sheet, layouts) for sheet in sheets)
    return "".join(_heading(view) + _excerpt(view, view.bounds, limit) for view in views)


def _heading(view: SheetView) -> str:
    lines = []
    for layout in view.layouts:
        line, doubts = summary(layout)
        lines += [
            f"<p>{escape(line)}</p>",
            *(f'<p class="doubt">{escape(d)}</p>' for d in doubts),
        ]
    return f"<h2>{escape(view.sheet.name)}</h2>" + ("".join(lines) or "<p>No table</p>")


def _with_captions(layout: Layout) -> Range:
    cells = [*layout.title_cells, *layout.unit_cells, *layout.note_cells]
    top, left, bottom, right = layout.range
    rows = [top, bottom - 1, *layout.sheet.rows[cells].tolist()]
    columns = [left, right - 1, *layout.sheet.columns[cells].tolist()]
    return Range(min(rows), min(columns), max(rows) + 1, max(columns) + 1)


def _excerpt(
    view: SheetView, area: Range, limit: int, answer: Collection[tuple[int, int]] = ()
) -> str:
    if not len(view.sheet):
        return ""
    focus = list(answer)[: limit // 4]
    rows = view.excerpt(area, 0, limit, [row for row, _ in focus])
    columns = view.excerpt(area, 1, _COLUMNS, [column for _, column in focus])
    tooltip = partial(_tooltip, cache(view.values.label))
    grid = grid_html(view, rows, columns, attributes=tooltip, answer=set(answer))
    cut = "".join(
        f"<p>Showing {len(lines):,} of {size:,} {noun}.</p>"
        for lines, size, noun in ((rows, area.height, "rows"), (columns, area.width, "columns"))
        if len(lines) < size
    )
    return f'<div class="scroller" tabindex="0">{grid}</div>{cut}'


def _tooltip(label: Callable[[int], str], tile: Tile) -> dict[str, str]:
    if not tile.text:
        return {}
    lines = [f"{format_ref(*tile.area[:2])}: {tile.description}"]
    lines += [" › ".join(map(label, path)) for path in tile.paths if path]
    return {"title": "\n".join(lines if tile.layout else [*lines, tile.text])}
