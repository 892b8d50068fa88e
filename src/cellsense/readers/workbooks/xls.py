"""Reads xls files, from Excel 2 to Excel 2003, through xlrd."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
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
from cellsense.readers.workbooks.compound import Compound
from cellsense.readers.workbooks.draft import Cells, Draft, Strings, raised_runs
from cellsense.readers.workbooks.package import ENCRYPTED
from cellsense.readers.workbooks.tokens import FORMULA_RECORDS, XlsFormulas
from cellsense.values.marks import Runs

_BLANKS = (0x0201, 0x00BE)  # records of cells that hold only a format
_SHARED_TEXT = 0x00FD  # the record of a cell that holds one of the workbook's shared strings
_SHARED_TEXTS = re.compile(rb"(?:\xfd\0\x0a\0.{10})++", re.DOTALL)  # a run of them, with headers


@contextmanager
def _xlrd_faults() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # xlrd meets damage with errors of every built-in type
        if "encrypted" in str(error):
            raise ReadError(ENCRYPTED) from error
        reason = f": {error}" if isinstance(error, xlrd.XLRDError) else ""
        raise ReadError(f"the xls file is truncated or damaged{reason}") from error


class XlsBook(Book):
    """An open xls file."""

    def __init__(self, data: bytes, encoding: str | None) -> None:
        if data.startswith(xlrd.compdoc.SIGNATURE):
            # xlrd can open the container too, but refuses some exporters' and hangs on damage.
            container = Compound(data)
            data = container.read("workbook" if "workbook" in container.names else "book")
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

    def _raised(self, text: str, fonts: list[tuple[int, int]]) -> Runs:
        changes = [(at, self._font(font).escapement == excel.SUPERSCRIPT) for at, font in fonts]
        return raised_runs(len(text), changes)

    @cached_property
    def _shared_strings(self) -> Strings:
        # Both are None in files of Excel 2 to 4, which xlrd loads whole and then lets go of.
        strings, texts = Strings(), self._book._sharedstrings or []
        superscripts = {
            index: runs
            for index, fonts in (self._book._rich_text_runlist_map or {}).items()
            if (runs := self._raised(texts[index], fonts))
        }
        strings.extend(string_array(texts), superscripts)
        return strings

    def draft(self, tab: int) -> Draft:
        """Read one sheet."""
        formulas = XlsFormulas(self._book)
        sheet, shared_texts = self._load(tab, formulas)
        draft = Draft(self._styles, self._shared_strings)
        _add_shared_texts(draft, shared_texts)
        cells = self._cells(sheet, draft)
        draft.formula = formulas.spell
        formulas.mark(cells)
        draft.add(cells)
        draft.merges.append(np.array(sheet.merged_cells, np.int64).reshape(-1, 4)[:, [0, 2, 1, 3]])
        heights = [row.height / 20 * row.height_mismatch for row in sheet.rowinfo_map.values()]
        widths = [
            column.width / 256 * excel.POINTS_PER_CHARACTER for column in sheet.colinfo_map.values()
        ]
        for runs, lines, sizes in (
            (draft.row_runs, sheet.rowinfo_map, heights),
            (draft.column_runs, sheet.colinfo_map, widths),
        ):
            starts = np.array(list(lines), np.int64)
            hidden = np.array([line.hidden for line in lines.values()], bool)
            levels = np.array([line.outline_level for line in lines.values()], np.int64)
            runs.add(starts, starts + 1, hidden, levels, np.array(sizes))
        self._book.unload_sheet(tab)
        return draft

    def _load(self, tab: int, formulas: XlsFormulas) -> tuple[Any, bytes]:
        """Load a sheet, keeping the formulas that xlrd drops and dropping the blanks it keeps.

        The records of shared text are given apart, as xlrd would lose which string each holds.
        """
        book, next_record = self._book, self._book.get_record_parts
        shared_texts = bytearray()

        def filtered() -> tuple[int, int, bytes]:
            while True:
                start = book._position
                record: tuple[int, int, bytes] = next_record()
                code, _, content = record
                if code == _SHARED_TEXT and (run := _SHARED_TEXTS.match(book.mem, start)):
                    shared_texts.extend(run[0])
                    book._position = run.end()
                elif code not in _BLANKS:
                    if code in FORMULA_RECORDS:
                        formulas.add(code, content)
                    return record

        book.get_record_parts = filtered
        try:
            with _xlrd_faults():
                return book.sheet_by_index(tab), bytes(shared_texts)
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
            if is_text[cell] and (runs := self._raised(values[cell], fonts)):
                text = string_array([values[cell]])
                cells.string_ids[cell] = draft.strings.extend(text, {0: runs})[0]
        return cells


def _add_shared_texts(draft: Draft, records: bytes) -> None:
    fields = np.frombuffer(records, "<u4,<u2,<u2,<u2,<i4")
    _, rows, columns, style_ids, string_ids = (fields[f"f{n}"].astype(np.int32) for n in range(5))
    cells = Cells.blank(rows, columns, style_ids)
    draft.share(cells, slice(None), string_ids)
    draft.add(cells)
