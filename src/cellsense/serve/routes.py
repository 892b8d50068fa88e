"""The requests that the page makes about one open file. None of them names a path."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar, cast, get_args
from urllib.parse import quote

from flask import Blueprint, Response, abort, g, request

from cellsense.core.folders import CORRECTIONS_SUFFIX
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections
from cellsense.exports import FORMATS, chunk_table, flattened
from cellsense.flatten import Flat, Shape
from cellsense.render import standalone_html
from cellsense.serve import downloads, panes
from cellsense.serve.editor import Editor
from cellsense.serve.edits import ACTIONS

T = TypeVar("T")
Json = dict[str, Any]

_MOST_CELLS_IN_VIEW = 50_000
_MOST_PINNED = 10

routes = Blueprint("file", __name__, url_prefix="/api/files/<file_id>")


def _editor() -> Editor:
    return cast(Editor, g.editor)


def _pick(items: Sequence[T], index: int) -> T:
    if not 0 <= index < len(items):
        abort(404, "The file has no such sheet, table or cell.")
    return items[index]


def _numbers(text: str, count: int) -> list[int]:
    parts = text.split(",")
    if len(parts) != count or not all(part.isdecimal() and len(part) < 10 for part in parts):
        abort(400, f"{text!r} is not a position.")
    return list(map(int, parts))


def _number(name: str) -> int:
    return _numbers(request.args[name], 1)[0]


def _area() -> Range:
    area = Range._make(_numbers(request.args["area"], 4))
    if min(area.height, area.width) < 0:
        abort(400, "The area ends before it starts.")
    return area


def _area_in_view() -> Range:
    area = _area()
    if (area.height + 1) * (area.width + 1) > _MOST_CELLS_IN_VIEW:
        abort(400, "The area is too big to draw.")
    return area


def _lines_in_view() -> tuple[list[int], list[int]]:
    """Give the rows and the columns to draw: those of the area, and any pinned before them."""
    area, pinned = _area_in_view(), Range(*_numbers(request.args.get("pinned", "0,0,0,0"), 4))
    if max(pinned.height, pinned.width) > _MOST_PINNED:
        abort(400, "Too many lines are pinned.")
    rows, columns = (
        [*range(pinned[axis], min(pinned[axis + 2], area[axis])), *range(*area[axis::2])]
        for axis in (0, 1)
    )
    return rows, columns


def _shape() -> Shape:
    if (shape := request.args.get("shape", "tidy")) not in get_args(Shape):
        abort(400, f"{shape!r} is no shape.")
    return cast(Shape, shape)


def _flat(table: int) -> Flat:
    return _editor().flat(_pick(_editor().document.tables, table).layout, _shape())


@routes.get("")
def describe() -> Json:
    """Describe the file as it now stands."""
    return {"id": g.file_id, **panes.describe_file(_editor())}


@routes.get("/sheets/<int:sheet>/window")
def sheet_window(sheet: int) -> str:
    """Draw the cells of a sheet that are in view."""
    return panes.sheet_window(_pick(_editor().views, sheet), *_lines_in_view())


@routes.get("/tables/<int:table>")
def describe_flat(table: int) -> Json:
    """Describe a flattened table."""
    return panes.describe_flat(_flat(table).table)


@routes.get("/tables/<int:table>/window")
def flat_window(table: int) -> str:
    """Draw the cells of a flattened table that are in view."""
    return panes.flat_window(_flat(table).table, _area_in_view())


@routes.get("/sheets/<int:sheet>/text")
def sheet_text(sheet: int) -> Response:
    """Give some cells of a sheet, to paste."""
    text = downloads.sheet_text(_pick(_editor().views, sheet), _area())
    return Response(text, mimetype="text/plain")


@routes.get("/tables/<int:table>/text")
def flat_text(table: int) -> Response:
    """Give some cells of a flattened table, to paste."""
    return Response(downloads.flat_text(_flat(table).table, _area()), mimetype="text/plain")


@routes.get("/cell")
def describe_cell() -> Json:
    """Describe a cell of a sheet or, with no sheet given, the one behind a flattened value."""
    editor, row, column = _editor(), _number("row"), _number("column")
    if "sheet" in request.args:
        _pick(editor.views, sheet := _number("sheet"))
        return panes.describe_cell(editor, sheet, row, column, _shape())
    flat = _flat(_number("table"))
    row, column = _pick(range(len(flat.table)), row), _pick(range(flat.table.num_columns), column)
    source, record = panes.source_of(flat, row, column)
    if source is None:
        return {"table": None}
    sheet = editor.document.sheets.index(flat.sheet)
    return {**panes.describe_cell(editor, sheet, *source, _shape()), "record": record}


@routes.post("/sheets/<int:sheet>/<action>")
def correct(sheet: int, action: str) -> Json:
    """Correct the selected cells."""
    _pick(_editor().views, sheet)
    if action not in ACTIONS:
        abort(404)
    _editor().edit(sheet, action, _area())
    return describe()


@routes.post("/tables/<int:table>/rename")
def rename(table: int) -> Json:
    """Rename a column."""
    layout = _pick(_editor().document.tables, table).layout
    _editor().rename(layout, _shape(), request.args["old"], request.args["new"])
    return describe()


@routes.post("/<any(undo, redo):step>")
def go(step: str) -> Json:
    """Undo or redo a correction."""
    (_editor().undo if step == "undo" else _editor().redo)()
    return describe()


@routes.post("/corrections")
def load_corrections() -> Json:
    """Apply the corrections file that is the request's body."""
    _editor().load(Corrections.from_json(request.get_data()), is_saved="draft" not in request.args)
    return describe()


@routes.post("/saved")
def mark_saved() -> Json:
    """Note that the corrections were downloaded."""
    _editor().mark_saved()
    return describe()


@routes.post("/ask")
def ask() -> Json:
    """Answer a question."""
    return panes.describe_result(_editor(), _editor().document.ask(request.args["question"]))


def _stem(table: str = "", shape: Shape = "tidy") -> str:
    return downloads.stem(_editor().document.name, table, shape)


def _attachment(content: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(content, headers=headers, mimetype="application/octet-stream")


@routes.get("/export/<format>")
def download_tables(format: str) -> Response:
    """Give one table, or all of them, in any export format."""
    tables = _editor().document.tables
    if "table" in request.args:
        tables = [_pick(tables, _number("table"))]
    if format not in FORMATS:
        abort(404, f"{format!r} is no format.")
    flat = flattened(tables, _shape(), "sources" in request.args)
    name = tables[0].name if "table" in request.args else ""
    return _attachment(*downloads.exported(flat, format, _stem(name, _shape())))


@routes.get("/corrections.json")
def download_corrections() -> Response:
    """Give the corrections file."""
    return _attachment(_editor().corrections().to_json().encode(), _stem() + CORRECTIONS_SUFFIX)


@routes.get("/structure.json")
def download_structure() -> Response:
    """Give what ``inspect --json`` prints."""
    text = json.dumps(_editor().document.to_dict(), ensure_ascii=False)
    return _attachment(text.encode(), f"{_stem()}.structure.json")


@routes.get("/structure.html")
def download_picture() -> Response:
    """Give what ``inspect --html`` writes."""
    document = _editor().document
    layouts = [table.layout for table in document.tables]
    page = standalone_html(document.name, document.sheets, layouts, document.warnings)
    return _attachment(page.encode(), f"{_stem()}.structure.html")


@routes.get("/chunks.jsonl")
def download_chunks() -> Response:
    """Give the pieces for retrieval."""
    document = _editor().document
    chunks = {"chunks": chunk_table(document.chunks(), document.name)}
    return _attachment(*downloads.exported(chunks, "jsonl", f"{_stem()}.chunks"))
