"""The requests that the page makes about one open file. None of them names a path."""

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

from flask import Blueprint, Response, abort, g, request

from cellsense.core.cells import Role
from cellsense.core.ranges import Range
from cellsense.corrections import Corrections
from cellsense.exports import FORMATS, Tables, chunk_table, flattened, write_tables
from cellsense.flatten import Flat, Shape
from cellsense.render import standalone_html
from cellsense.serve import panes
from cellsense.serve.editor import Editor

T = TypeVar("T")
Json = dict[str, Any]

_MOST_CELLS_IN_VIEW = 50_000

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
    return panes.sheet_window(_pick(_editor().views, sheet), _area_in_view())


@routes.get("/tables/<int:table>")
def describe_flat(table: int) -> Json:
    """Describe a flattened table."""
    return panes.describe_flat(_flat(table).table)


@routes.get("/tables/<int:table>/window")
def flat_window(table: int) -> str:
    """Draw the cells of a flattened table that are in view."""
    return panes.flat_window(_flat(table).table, _area_in_view())


@routes.get("/cell")
def describe_cell() -> Json:
    """Describe a cell of a sheet or, with no sheet given, the one behind a flattened value."""
    editor, row, column = _editor(), _number("row"), _number("column")
    if "sheet" in request.args:
        _pick(editor.views, sheet := _number("sheet"))
        return panes.describe_cell(editor, sheet, row, column, _shape())
    flat = _flat(_number("table"))
    row, column = _pick(range(len(flat.table)), row), _pick(range(flat.table.num_columns), column)
    if source := panes.source_of(flat, row, column):
        sheet = editor.document.sheets.index(flat.sheet)
        return panes.describe_cell(editor, sheet, *source, _shape())
    return {"table": None}


@routes.post("/sheets/<int:sheet>/<action>")
def correct(sheet: int, action: str) -> Json:
    """Correct the selected cells."""
    editor, area = _editor(), _area()
    cells = _pick(editor.views, sheet).sheet
    if action in tuple(Role):
        editor.set_role(sheet, area, Role(action))
    elif action in ("total_row", "total_column"):
        editor.toggle_total(sheet, area, axis=int(action == "total_column"))
    elif action == "table":
        editor.set_range(sheet, area)
    else:
        abort(404)
    layouts = [table.layout for table in editor.document.tables]
    edited = (i for i, t in enumerate(layouts) if t.sheet is cells and t.range.overlaps(area))
    return {**describe(), "edited_table": next(edited, None)}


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
    _editor().load(Corrections.from_json(request.get_data()))
    return describe()


@routes.post("/ask")
def ask() -> Json:
    """Answer a question."""
    return panes.describe_result(_editor(), _editor().document.ask(request.args["question"]))


def _attachment(content: str | bytes) -> Response:
    headers = {"Content-Disposition": "attachment"}
    return Response(content, headers=headers, mimetype="application/octet-stream")


def _exported(tables: Tables, format: str) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        (path,) = write_tables(tables, Path(folder, "tables"), format=format)
        return _attachment(path.read_bytes())


@routes.get("/export/<format>")
def download_tables(format: str) -> Response:
    """Give one table, or all of them, in any export format."""
    tables = _editor().document.tables
    if "table" in request.args:
        tables = [_pick(tables, _number("table"))]
    if format not in FORMATS or not (len(tables) == 1 or FORMATS[format].container):
        abort(404, f"These tables cannot be exported as {format!r}.")
    return _exported(flattened(tables, _shape(), "sources" in request.args), format)


@routes.get("/corrections.json")
def download_corrections() -> Response:
    """Give the corrections file."""
    return _attachment(_editor().corrections().to_json())


@routes.get("/structure.json")
def download_structure() -> Response:
    """Give what ``inspect --json`` prints."""
    return _attachment(json.dumps(_editor().document.to_dict(), ensure_ascii=False))


@routes.get("/structure.html")
def download_picture() -> Response:
    """Give what ``inspect --html`` writes."""
    document = _editor().document
    layouts = [table.layout for table in document.tables]
    return _attachment(standalone_html(document.name, document.sheets, layouts, document.warnings))


@routes.get("/chunks.jsonl")
def download_chunks() -> Response:
    """Give the pieces for retrieval."""
    document = _editor().document
    return _exported({"chunks": chunk_table(document.chunks(), document.name)}, "jsonl")
