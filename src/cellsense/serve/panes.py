"""What the page is told about an open file: JSON, and HTML for the cells in view."""

from html import escape
from typing import Any

import numpy as np
import pyarrow as pa

from cellsense.core.ranges import Range, format_ref
from cellsense.core.widths import text_width
from cellsense.exports import FORMATS
from cellsense.exports.plain import as_shown, is_numeric, rows_of
from cellsense.flatten import Flat, Shape
from cellsense.questions import Answer
from cellsense.render.grid import column_widths, fitted_width, grid_html, table_html
from cellsense.render.html import answer_positions, describe_answer
from cellsense.render.view import SheetView
from cellsense.serve.editor import Editor
from cellsense.table import Table

_LEAST_ROWS, _LEAST_COLUMNS = 50, 16  # so that a small sheet still fills its pane
_ROWS_MEASURED = 200
_MOST_MARKED = 2000


def describe_file(editor: Editor) -> dict[str, Any]:
    """List a file's sheets and tables."""
    document = editor.document
    warnings = list(document.warnings)
    if document.hidden_sheets:
        warnings.append(f"Hidden sheets were left out: {', '.join(document.hidden_sheets)}")
    return {
        "name": document.name,
        "sheets": list(map(_describe_sheet, editor.views)),
        "tables": [_describe_table(editor, table) for table in document.tables],
        "warnings": warnings,
        "can_undo": bool(editor.past),
        "can_redo": bool(editor.future),
        "table_formats": list(FORMATS),
        "workbook_formats": [name for name, format in FORMATS.items() if format.container],
    }


def _describe_sheet(view: SheetView) -> dict[str, Any]:
    _, _, bottom, right = view.bounds
    return {
        "name": view.sheet.name,
        "rows": max(bottom + 2, _LEAST_ROWS),
        "widths": column_widths(view, range(max(right + 2, _LEAST_COLUMNS))),
        "last": [bottom - 1, right - 1],
    }


def _describe_table(editor: Editor, table: Table) -> dict[str, Any]:
    return {
        "label": f"{table.name} · {table.range}",
        "sheet": editor.document.sheets.index(table.layout.sheet),
        "corner": table.range[:2],
        "status": f"{'doubtful' if table.is_doubtful else 'confidence'} {table.confidence:.0%}",
        "is_doubtful": table.is_doubtful,
    }


def sheet_window(view: SheetView, area: Range) -> str:
    """Draw an area of a sheet."""
    return grid_html(
        view,
        range(area.top, area.bottom),
        range(area.left, area.right),
        attributes=lambda tile: {"data-area": ",".join(map(str, tile.area))},
    )


def describe_flat(table: pa.Table) -> dict[str, Any]:
    """Give the size and the columns of a flattened table."""
    return {
        "rows": table.num_rows,
        "columns": table.column_names,
        "widths": _flat_widths(table),
        "last": [table.num_rows - 1, table.num_columns - 1],
    }


def _flat_widths(table: pa.Table) -> list[int]:
    ends = table.slice(0, _ROWS_MEASURED), table.slice(max(table.num_rows - _ROWS_MEASURED, 0))
    rows = [[f"{name} " for name in table.column_names], *rows_of(pa.concat_tables(ends))]
    return [
        fitted_width(max(text_width(_shown(value)[:200]) for value in column))
        for column in zip(*rows, strict=True)
    ]


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return " › ".join(map(str, value))
    return "null" if value is None else " ".join(as_shown(value).splitlines())


def flat_window(table: pa.Table, area: Range) -> str:
    """Draw an area of a flattened table."""
    columns = range(area.left, min(area.right, table.num_columns))
    table = table.select(list(columns))
    sides = [" to-right" * is_numeric(kind) for kind in table.schema.types]
    heads = (
        f'<th scope="col" class="name{side}" title="{escape(str(field.type))}. Click to rename.">'
        f"{escape(field.name)}</th>"
        for field, side in zip(table.schema, sides, strict=True)
    )
    rows = (
        f'<th scope="row">{row + 1}</th>'
        + "".join(
            f'<td class="tidy{side}{" null" * (value is None)}" '
            f'data-area="{row},{column},{row + 1},{column + 1}">{escape(_shown(value))}</td>'
            for column, value, side in zip(columns, values, sides, strict=True)
        )
        for row, values in enumerate(rows_of(table.slice(area.top, area.height)), area.top)
    )
    return table_html(_flat_widths(table), heads, rows)


def describe_cell(
    editor: Editor, sheet: int, row: int, column: int, shape: Shape
) -> dict[str, Any]:
    """Say what a cell of a sheet is, which headers it has, and where it stands once flattened."""
    view = editor.views[sheet]
    ((tile,),) = view.tiles([row], [column])
    row_path, column_path = tile.paths
    headers = row_path + column_path
    layouts = [table.layout for table in editor.document.tables]
    cell = view.cell_at(*tile.area[:2])
    return {
        "sheet": sheet,
        "position": tile.area[:2],
        "ref": format_ref(*tile.area[:2]),
        "text": tile.text,
        "description": tile.description,
        "row_path": view.values.labels(row_path),
        "column_path": view.values.labels(column_path),
        "headers": np.c_[view.sheet.rows[headers], view.sheet.columns[headers]].tolist(),
        "table": layouts.index(tile.layout) if tile.layout else None,
        "in_tidy": _places(editor.flat(tile.layout, shape), cell) if tile.layout else [],
    }


def _places(flat: Flat, cell: int) -> list[tuple[int, int]]:
    return [
        (row, column)
        for column, name in enumerate(flat.table.column_names)
        if cell >= 0 and name in flat.sources
        for row in np.flatnonzero(flat.sources[name] == cell)[:_MOST_MARKED].tolist()
    ]


def source_of(flat: Flat, row: int, column: int) -> tuple[int, int] | None:
    """Give the position in the sheet that a flattened value came from, if there is one."""
    sources = flat.sources.get(flat.table.column_names[column])
    if sources is None or sources[row] < 0:
        return None
    return int(flat.sheet.rows[sources[row]]), int(flat.sheet.columns[sources[row]])


def describe_result(editor: Editor, answer: Answer) -> dict[str, Any]:
    """Give an answer in words, and its cells by sheet."""
    headline, detail = describe_answer(answer)
    cells = answer_positions(answer)
    return {
        "headline": headline,
        "detail": detail,
        "is_sure": answer.is_sure,
        "cells": [cells if view.sheet is answer.layout.sheet else [] for view in editor.views],
    }
