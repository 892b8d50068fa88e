"""Tables written as the sheets of an xlsx workbook."""

import datetime
import io
import re
import tempfile
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from cellsense.core.arrow import units_of
from cellsense.core.names import unique_names
from cellsense.core.ranges import format_ref
from cellsense.errors import WriteError
from cellsense.exports.plain import as_scalar, rows_of

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_INTEGERS = 10**15  # Excel keeps 15 digits
_FIRST_TRUE_DAY = datetime.date(1900, 3, 1).toordinal()  # Excel takes 1900 for a leap year
_NAME_CHARACTERS = 26  # of 31, so that a repeat can be numbered
_MOST_STREAMED = 100  # a streamed sheet holds a file open, and macOS allows a process 256
_NUMBER_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_xlsx(tables: Mapping[str, pa.Table], path: Path) -> None:
    """Write a sheet for each table. Text is stored as text, so none of it is a formula."""
    from xlsxwriter.exceptions import FileCreateError

    for name, table in tables.items():
        if table.num_rows >= _MAX_ROWS or table.num_columns > _MAX_COLUMNS:
            raise WriteError(
                f"{name!r} has {table.num_rows:,} rows and {table.num_columns:,} columns, "
                "too many for an xlsx sheet; write Parquet or csv"
            )
    # XlsxWriter leaves its archive open if the disk is full. In memory, it can still be closed.
    archive = io.BytesIO()
    try:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            _write_book(tables, archive, scratch)
    except FileCreateError as error:  # it wraps the system's error
        traceback.clear_frames(error.args[0].__traceback__)  # which hold the archive
        raise error.args[0] from None
    path.write_bytes(archive.getbuffer())


def _write_book(tables: Mapping[str, pa.Table], file: BinaryIO, scratch: str) -> None:
    import xlsxwriter

    streams = len(tables) <= _MOST_STREAMED
    options = {"constant_memory": streams, "remove_timezone": True, "use_zip64": True}
    with xlsxwriter.Workbook(file, options | {"tmpdir": scratch}) as book:
        bold = book.add_format({"bold": True})
        styles = {k: book.add_format({"num_format": code}) for k, code in _NUMBER_FORMATS.items()}
        for name, table in zip(_sheet_names(tables), tables.values(), strict=True):
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            units = units_of(table)
            for column, header in enumerate(table.column_names):
                sheet.set_column(column, column, _column_width(table, column))
                _write_text(sheet, 0, column, header, bold)
                if header in units:
                    sheet.write_comment(0, column, f"Unit: {units[header]}")
            for row, values in enumerate(rows_of(table), 1):
                for column, value in enumerate(values):
                    _write_cell(sheet, row, column, value, styles)


def _sheet_names(names: Iterable[str]) -> list[str]:
    legal = [_cut(re.sub(r"[\[\]:*?/\\\x00-\x1f]", " ", name), 31) for name in names]
    if unique_names(legal) == legal:
        return legal
    return unique_names(_cut(name, _NAME_CHARACTERS) for name in legal)


def _cut(name: str, length: int) -> str:
    """Shorten a sheet's name. Excel counts in UTF-16, where an emoji is two characters."""
    return (
        name.encode("utf-16-le")[: 2 * length].decode("utf-16-le", "ignore").strip("' ") or "Table"
    )


def _column_width(table: pa.Table, column: int) -> int:
    sample = [table.column_names[column], *table.column(column)[:100].to_pylist()]
    return min(max(10, *(len(str(value)) + 2 for value in sample)), 50)


def _write_cell(sheet: Any, row: int, column: int, value: Any, styles: Mapping[type, Any]) -> None:
    too_early = isinstance(value, datetime.date) and value.toordinal() < _FIRST_TRUE_DAY
    if type(value) in styles and not too_early:
        sheet.write_datetime(row, column, value, styles[type(value)])
        return
    match as_scalar(value):
        case bool():
            sheet.write_boolean(row, column, value)
        case int() if abs(value) >= _EXACT_INTEGERS:
            _write_text(sheet, row, column, str(value))
        case int() | float() as number:
            sheet.write_number(row, column, number)
        case str(text):
            _write_text(sheet, row, column, text)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if len(text) > _MAX_CHARACTERS:
        raise WriteError(
            f"the text for {sheet.name}!{format_ref(row, column)} has {len(text):,} characters, "
            "too many for an xlsx cell; write Parquet or csv"
        )
    sheet.write_string(row, column, text, style)
