"""What the page is told about an open file: JSON, and HTML for the cells in view."""

import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import numpy as np
import pyarrow as pa

from cellsense.core.cells import COLUMN_HEADER, ROW_HEADER
from cellsense.core.ranges import Range, format_ref, parse_ref
from cellsense.core.widths import text_width
from cellsense.exports import FORMATS
from cellsense.exports.plain import as_shown, is_numeric, rows_of
from cellsense.flatten import Flat, Shape
from cellsense.questions import Answer
from cellsense.render.grid import column_widths, fitted_width, grid_html, table_html
from cellsense.render.html import positions
from cellsense.render.view import SheetView
from cellsense.serve.editor import Editor
from cellsense.structure.layout import Layout
from cellsense.table import Table

Position = tuple[int, int]

_LEAST_ROWS, _LEAST_COLUMNS = 50, 16  # so that a small sheet still fills its pane
_ROWS_AFTER = 15  # so that a last table can be scrolled up
_ROWS_MEASURED = 200
_MOST_MARKED = 2000
_MOST_WARNINGS = 500
_ADDRESS = re.compile(r"[A-Z]{1,3}[1-9][0-9]{0,8}\b")


def describe_file(editor: Editor) -> dict[str, Any]:
    """List a file's sheets and tables, and what is to be said about each."""
    document, draft = editor.document, editor.draft()
    warnings = list(document.warnings[:_MOST_WARNINGS])
    if (more := len(document.warnings) - _MOST_WARNINGS) > 0:
        warnings.append(f"{more:,} more warnings are in the structure, under Download")
    if document.hidden_sheets:
        warnings.append(f"Hidden sheets were left out: {', '.join(document.hidden_sheets)}")
    return {
        "name": document.name,
        "digest": editor.digest,
        "draft": draft and draft.to_json(),
        "sheets": list(map(_describe_sheet, editor.views)),
        "tables": [_describe_table(editor, table) for table in document.tables],
        "warnings": [_describe_warning(editor, warning) for warning in warnings],
        "can_undo": bool(editor.past),
        "can_redo": bool(editor.future),
        "formats": list(FORMATS),
    }


def _describe_warning(editor: Editor, text: str) -> dict[str, Any]:
    """Give a warning the sheet, the cell and the table that it starts by naming."""
    document = editor.document
    for index, sheet in enumerate(document.sheets):
        rest = text.removeprefix(f"{sheet.name}!")
        if rest != text and (position := _position_in(rest)):
            owners = (
                number
                for number, table in enumerate(document.tables)
                if table.layout.sheet is sheet and table.range.holds(*position)
            )
            return {"text": rest, "sheet": index, "position": position, "table": next(owners, None)}
    return {"text": text, "sheet": None, "position": None, "table": None}


def _position_in(text: str) -> tuple[int, int] | None:
    match = _ADDRESS.match(text)
    return match and parse_ref(match[0])


def _describe_sheet(view: SheetView) -> dict[str, Any]:
    _, _, bottom, right = view.bounds
    return {
        "name": view.sheet.name,
        "rows": max(bottom + _ROWS_AFTER, _LEAST_ROWS),
        "widths": column_widths(view, range(max(right + 2, _LEAST_COLUMNS))),
        "last": [bottom - 1, right - 1],
    }


def _describe_table(editor: Editor, table: Table) -> dict[str, Any]:
    corner = table.range[:2]
    return {
        "name": table.name,
        "title": table.title or table.name,
        "address": str(table.range),
        "sheet": editor.document.sheets.index(table.layout.sheet),
        "area": table.range,
        "headers": _headers(table.layout),
        "status": f"{'doubtful' if table.is_doubtful else 'confidence'} {table.confidence:.0%}",
        "is_doubtful": table.is_doubtful,
        "doubts": [
            {"text": text, "position": _position_in(text) or corner} for text in table.doubts
        ],
    }


def _headers(layout: Layout) -> Range:
    """Give the first rows of column headers, by the first columns of row headers."""
    roles, (top, left) = layout.roles[:_ROWS_MEASURED], layout.range[:2]
    lines = (roles == COLUMN_HEADER).any(1), (roles == ROW_HEADER).any(0)
    rows, columns = (int(np.logical_and.accumulate(own).sum()) * layout.is_regular for own in lines)
    return Range(top, left, top + rows, left + columns)


def sheet_window(view: SheetView, rows: Sequence[int], columns: Sequence[int]) -> str:
    """Draw some rows and columns of a sheet."""
    return grid_html(
        view, rows, columns, attributes=lambda tile: {"data-area": ",".join(map(str, tile.area))}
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
    cell = view.cell_at(*tile.area[:2])
    table = None if tile.layout is None else _table_number(editor, tile.layout)
    flat = None if table is None else editor.flat(editor.document.tables[table].layout, shape)
    pages = "".join(f", page {page}" for page in view.sheet.pages_of(tile.area)[:1])
    return {
        "sheet": sheet,
        "position": tile.area[:2],
        "area": tile.area,
        "ref": format_ref(*tile.area[:2]),
        "text": tile.text,
        "description": tile.description + pages,
        "row_path": view.values.labels(row_path),
        "column_path": view.values.labels(column_path),
        "headers": np.c_[view.sheet.rows[headers], view.sheet.columns[headers]].tolist(),
        "table": table,
        "in_tidy": _places(flat, cell) if flat else [],
    }


def _places(flat: Flat, cell: int) -> list[tuple[int, int]]:
    return [
        (row, column)
        for column, name in enumerate(flat.table.column_names)
        if cell >= 0 and name in flat.sources
        for row in np.flatnonzero(flat.sources[name] == cell)[:_MOST_MARKED].tolist()
    ]


def source_of(flat: Flat, row: int, column: int) -> tuple[Position | None, Position | None]:
    """Give the positions in the sheet of a flattened value, and of its record's first value.

    The record stands in for a value that is in no cell, such as a null or `is_total`.
    """

    def first(names: Iterable[str]) -> Position | None:
        cells = (flat.sources[name][row] for name in names if name in flat.sources)
        found = ((int(flat.sheet.rows[c]), int(flat.sheet.columns[c])) for c in cells if c >= 0)
        return next(found, None)

    name = flat.table.column_names[column]
    record = first([name] * (name in flat.measures) + [*flat.measures, *flat.sources])
    return first([name]) or record, record


def describe_result(editor: Editor, answer: Answer) -> dict[str, Any]:
    """Give an answer in words, its table, and its cells by sheet."""
    cells: list[list[Position]] = [[] for _ in editor.views]
    for proof in answer.finding.proofs:
        sheet = editor.document.sheets.index(proof.layout.sheet)
        cells[sheet] += positions(proof.layout, proof.slots[:_MOST_MARKED])
    return {
        "headline": answer.verdict,
        "guess": "" if answer.is_sure else answer.text,
        "reading": answer.reading,
        "source": " · ".join([*answer.ranges[:3], f"confidence {answer.confidence:.0%}"]),
        "is_sure": answer.is_sure,
        "table": _table_number(editor, answer.layout),
        "cells": cells,
    }


def _table_number(editor: Editor, layout: Layout) -> int:
    places = [(table.layout.sheet, table.layout.range) for table in editor.document.tables]
    return places.index((layout.sheet, layout.range))
