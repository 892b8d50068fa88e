"""Tables written as the sheets of an xlsx workbook.

XlsxWriter makes the workbook with its header rows. The records are then written into its sheets a
column at a time, since a call for each cell would take ten times as long as reading the file did.
"""

import datetime
import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrow import from_numpy, joined, string_bytes, units_of
from cellsense.core.names import unique_names
from cellsense.core.ranges import column_letters
from cellsense.errors import WriteError
from cellsense.exports.plain import BATCH_ROWS, as_scalar, spelled
from cellsense.values.storage import to_stored

_MAX_ROWS, _MAX_COLUMNS, _MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_EXACT_INTEGERS = 10**15  # Excel keeps 15 digits
_FIRST_TRUE_DAY = datetime.date(1900, 3, 1).toordinal()  # Excel takes 1900 for a leap year
_NAME_CHARACTERS = 26  # of 31, so that a repeat can be numbered
_MOST_BYTES_A_CELL = 100  # of XML, besides its text, which escapes make up to 7 times as long
_SHEET_PART = "xl/worksheets/sheet{}.xml"
# What XML cannot hold, or would change, and what would be read as the escape for it.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_NUMBER_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def write_xlsx(tables: Mapping[str, pa.Table], path: Path) -> None:
    """Write a sheet for each table. Text is stored as text, so none of it is a formula."""
    for name, table in tables.items():
        if table.num_rows >= _MAX_ROWS or table.num_columns > _MAX_COLUMNS:
            raise WriteError(
                f"{name!r} has {table.num_rows:,} rows and {table.num_columns:,} columns, "
                "too many for an xlsx sheet; write Parquet or csv"
            )
    frame = io.BytesIO()
    styles = _write_frame(tables, frame)
    sheets = {_SHEET_PART.format(n): named for n, named in enumerate(tables.items(), 1)}
    with (
        zipfile.ZipFile(frame) as parts,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for part in parts.namelist():
            if part not in sheets:
                archive.writestr(part, parts.read(part))
                continue
            name, table = sheets[part]
            is_huge = _MOST_BYTES_A_CELL * math.prod(table.shape) + 7 * table.nbytes > 2**31
            with archive.open(part, "w", force_zip64=is_huge) as file:
                file.writelines(_with_records(parts.read(part), name, table, styles))


def _write_frame(tables: Mapping[str, pa.Table], file: BinaryIO) -> dict[type, int]:
    """Write all but the cells, and give the style of headers (`str`) and of each kind of time."""
    import xlsxwriter

    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        styles = {k: book.add_format({"num_format": code}) for k, code in _NUMBER_FORMATS.items()}
        styles[str] = book.add_format({"bold": True})
        for name, table in zip(_sheet_names(tables), tables.values(), strict=True):
            sheet = book.add_worksheet(name)
            sheet.freeze_panes(1, 0)
            units = units_of(table)
            for column, header in enumerate(table.column_names):
                sheet.set_column(column, column, _column_width(table, column))
                if header in units:
                    sheet.write_comment(0, column, f"Unit: {units[header]}")
            for column, style in enumerate(styles.values()):  # only a style in use is saved
                sheet.write_blank(0, column, None, style)
    return {kind: style.xf_index for kind, style in styles.items()}


def _with_records(
    frame: bytes, name: str, table: pa.Table, styles: Mapping[type, int]
) -> Iterator[Any]:
    """Give a sheet's XML, in pieces, with a table's cells in place of those that it has."""
    letters = list(map(column_letters, range(table.num_columns)))
    before, after = re.split(rb"(?<=<sheetData>).*(?=</sheetData>)", frame, flags=re.DOTALL)
    area = f'<dimension ref="A1:{letters[-1]}{table.num_rows + 1}"/>'
    yield re.sub(rb"<dimension [^>]*>", area.encode(), before)
    headers = (
        f'<c r="{letter}1" s="{styles[str]}"{_text(header, name, header)}</c>'
        for letter, header in zip(letters, table.column_names, strict=True)
    )
    yield f'<row r="1">{"".join(headers)}</row>'.encode()
    first = 2
    for batch in table.to_batches(BATCH_ROWS):
        rows = from_numpy(np.arange(first, first + batch.num_rows)).cast(pa.string())
        cells = [
            joined(f'<c r="{letter}', rows, '"', _contents(column, styles, name, header), "</c>")
            for letter, header, column in zip(
                letters, table.column_names, batch.columns, strict=True
            )
        ]
        lines = joined('<row r="', rows, '">', *cells, "</row>", skip_nulls=True)
        yield string_bytes(lines)[1].data
        first += batch.num_rows
    yield after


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


def _contents(column: pa.Array, styles: Mapping[type, int], table: str, header: str) -> pa.Array:
    """Give the rest of each cell's opening tag, and its value; a null where there is no cell."""
    if pa.types.is_floating(column.type):
        numbers = column.cast(pa.float64()).cast(pa.string())
        numbers = pc.if_else(pc.is_finite(column), numbers, pa.nulls(len(column), pa.string()))
        return joined("><v>", numbers, "</v>")
    return spelled(column, partial(_content, styles=styles, table=table, header=header))


def _content(value: Any, styles: Mapping[type, int], table: str, header: str) -> str:
    too_early = isinstance(value, datetime.date) and value.toordinal() < _FIRST_TRUE_DAY
    if type(value) in _NUMBER_FORMATS and not too_early:
        return f' s="{styles[type(value)]}"><v>{to_stored(value)[1]!r}</v>'
    match as_scalar(value):
        case str(text):
            return _text(text, table, header)
        case bool():
            return f' t="b"><v>{value:d}</v>'
        case int() if abs(value) >= _EXACT_INTEGERS:
            return _text(str(value), table, header)
        case number:
            return ">" if number is None else f"><v>{number!r}</v>"


def _text(text: str, table: str, header: str) -> str:
    if len(text) > _MAX_CHARACTERS:
        raise WriteError(
            f"a text in column {header[:_NAME_CHARACTERS]!r} of {table!r} has {len(text):,} "
            "characters, too many for an xlsx cell; write Parquet or csv"
        )
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text, quote=False))
    space = ' xml:space="preserve"' * (text != text.strip())
    return f' t="inlineStr"><is><t{space}>{text}</t></is>'
