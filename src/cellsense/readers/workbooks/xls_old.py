"""Reads the xls files of Excel 2 to Excel 95, through xlrd."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import xlrd

from cellsense.core.arrow import string_array
from cellsense.core.sheet import Kind, Style
from cellsense.errors import ReadError
from cellsense.readers.tabs import Tab
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.draft import Cells, Draft
from cellsense.readers.workbooks.package import ENCRYPTED
from cellsense.readers.workbooks.rich import Stroke
from cellsense.readers.workbooks.tokens import FORMULA_RECORDS, XlsFormulas

_BLANKS = (0x0201, 0x00BE)  # records of cells that hold only a format


@contextmanager
def _xlrd_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # xlrd meets damage with errors of every built-in type
        if "encrypted" in str(error):
            raise ReadError(ENCRYPTED) from error
        reason = f": {error}" if isinstance(error, xlrd.XLRDError) else ""
        raise ReadError(f"the xls file is truncated or damaged{reason}") from error


class OldXlsBook(Book):
    """An open xls file."""

    def __init__(self, data: bytes, encoding: str | None) -> None:
        with _xlrd_faults():
            self._book = xlrd.book.open_workbook_xls(
                file_contents=data,
                logfile=io.StringIO(),
                encoding_override=encoding,
                formatting_info=True,
                on_demand=True,
                ragged_rows=True,
            )
        # xlrd tells whether a sheet is hidden only once it is loaded, save through this list.
        listed = zip(self._book.sheet_names(), self._book._sheet_visibility, strict=True)
        self.tabs = [Tab(name, bool(hidden)) for name, hidden in listed]
        self.from_1904 = bool(self._book.datemode)
        self._styles = [self._style(entry) for entry in self._book.xf_list] or [Style()]

    def _style(self, entry: Any) -> Style:
        def color(index: int) -> int | None:
            parts = self._book.colour_map.get(index) if index < len(excel.PALETTE) else None
            return int.from_bytes(bytes(parts)) if parts else None

        def border(side: str) -> int | None:
            is_drawn = getattr(entry.border, f"{side}_line_style")
            return color(getattr(entry.border, f"{side}_colour_index")) or 0 if is_drawn else None

        font, fill = self._font(entry.font_index), entry.background
        stated = self._book.format_map.get(entry.format_key)
        code = stated.format_str if stated else None
        if code in (None, xlrd.formatting.std_format_strings.get(entry.format_key)):
            code = excel.NUMBER_FORMATS.get(entry.format_key)
        return Style(
            number_format=code or "General",
            bold=font.weight >= excel.BOLD_WEIGHT,
            italic=bool(font.italic),
            underline=bool(font.underline_type),
            struck=bool(font.struck_out),
            font_size=font.height / 20 or Style().font_size,
            font_color=color(font.colour_index) or None,
            fill_color=color(fill.pattern_colour_index) if fill.fill_pattern else None,
            top_border=border("top"),
            bottom_border=border("bottom"),
            left_border=border("left"),
            right_border=border("right"),
            indent=entry.alignment.indent_level,
            alignment=excel.ALIGNMENTS.get(entry.alignment.hor_align, "general"),
        )

    def _font(self, index: int) -> Any:
        fonts = self._book.font_list
        return fonts[index] if index < len(fonts) else xlrd.formatting.Font()

    def _stroke(self, index: int) -> Stroke:
        font = self._font(index)
        return Stroke(font.escapement == excel.SUPERSCRIPT, bool(font.struck_out))

    def draft(self, tab: int) -> Draft:
        """Read one sheet."""
        formulas = XlsFormulas(None)
        sheet, draft = self._load(tab, formulas), Draft(self._styles)
        cells = self._cells(sheet, draft)
        keys, (rows, columns) = (cells.rows << 16) + cells.columns, formulas.places.T
        formulas.mark(cells, np.searchsorted(keys, (rows << 16) + columns))
        draft.add(cells)
        draft.merges.append(np.array(sheet.merged_cells, np.int64).reshape(-1, 4)[:, [0, 2, 1, 3]])
        heights = [
            row.height / 20 * bool(row.height_mismatch) for row in sheet.rowinfo_map.values()
        ]
        widths = [
            column.width / 256 * excel.POINTS_PER_CHARACTER for column in sheet.colinfo_map.values()
        ]
        for runs, lines, sizes in (
            (draft.row_runs, sheet.rowinfo_map, heights),
            (draft.column_runs, sheet.colinfo_map, widths),
        ):
            starts = np.array(list(lines), np.int64)
            hidden = np.array([line.hidden for line in lines.values()], bool)
            levels = np.array([line.outline_level or 0 for line in lines.values()], np.int64)
            runs.add(starts, starts + 1, hidden, levels, np.array(sizes))
        self._book.unload_sheet(tab)
        return draft

    def _load(self, tab: int, formulas: XlsFormulas) -> Any:
        """Load a sheet, keeping the formulas that xlrd drops and dropping the blanks it keeps."""
        book, next_record = self._book, self._book.get_record_parts

        def filtered() -> tuple[int, int, bytes]:
            record: tuple[int, int, bytes] = next_record()
            while record[0] in _BLANKS:
                record = next_record()
            if record[0] in FORMULA_RECORDS:
                formulas.add(record[0], record[2])
            return record

        book.get_record_parts = filtered
        try:
            with _xlrd_faults():
                return book.sheet_by_index(tab)
        finally:
            del book.get_record_parts

    def _cells(self, sheet: Any, draft: Draft) -> Cells:
        lengths = np.array([sheet.row_len(row) for row in range(sheet.nrows)], np.int64)
        rows = np.repeat(np.arange(sheet.nrows), lengths)
        starts = np.cumsum(lengths) - lengths
        types = np.frombuffer(b"".join(map(sheet.row_types, range(sheet.nrows))), np.uint8)
        values = np.fromiter(chain(*map(sheet.row_values, range(sheet.nrows))), object, len(rows))
        # The public accessor takes a call for each cell.
        style_ids = np.frombuffer(b"".join(sheet._cell_xf_indexes), np.int16).copy()
        cells = Cells.blank(rows, np.arange(len(rows)) - starts[rows], style_ids)
        is_number = np.isin(types, (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE, xlrd.XL_CELL_BOOLEAN))
        cells.numbers[is_number] = values[is_number]
        cells.kinds[types == xlrd.XL_CELL_BOOLEAN] = Kind.BOOLEAN
        is_text, is_error = types == xlrd.XL_CELL_TEXT, types == xlrd.XL_CELL_ERROR
        cells.kinds[is_text], cells.kinds[is_error] = Kind.TEXT, Kind.ERROR
        cells.string_ids[is_text] = draft.strings.add(string_array(values[is_text]))
        errors = string_array(excel.ERRORS.get(code, "#N/A") for code in values[is_error])
        cells.string_ids[is_error] = draft.strings.add(errors)
        for (row, column), fonts in sheet.rich_text_runlist_map.items():
            cell = starts[row] + column
            if is_text[cell]:
                changes = {0: [(at, self._stroke(font)) for at, font in fonts]}
                cells.string_ids[cell] = draft.strings.extend_with_fonts([values[cell]], changes)[0]
        return cells
