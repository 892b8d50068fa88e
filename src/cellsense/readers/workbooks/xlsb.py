"""Reads xlsb files. Record codes and layouts are those of [MS-XLSB] 2.4."""

import struct
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import string_array
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Style
from cellsense.readers.workbooks import excel, tokens
from cellsense.readers.workbooks.draft import Cells, Draft, Strings, counted_on
from cellsense.readers.workbooks.package import Package
from cellsense.readers.workbooks.records import (
    Records,
    among,
    scan_records,
    text_at,
    texts_at,
    unpacked,
)
from cellsense.readers.workbooks.rich import Stroke
from cellsense.readers.workbooks.spans import Buffer
from cellsense.readers.workbooks.xlsx import OfficeBook

_SHEET, _PROPERTIES, _SHEET_LINKS, _THIS_FILE, _OTHER_FILES = 156, 153, 362, 357, (355, 358, 667)
_FONT, _FORMAT, _FILL, _BORDER, _CELL_FORMAT, _CELL_FORMATS = 43, 44, 45, 46, 47, 617
_SHARED_STRING, _ROW, _COLUMNS, _MERGE, _ARRAY, _SHARED_FORMULA = 19, 0, 60, 176, 426, 427
_TABLE = 343
# Cells by what they hold: plain, in the short form that leaves out the column, and computed.
_PACKED, _REAL, _TEXT, _SHARED = (2, 13), (5, 16, 9), (6, 17, 8), (7, 18)
_BOOLEAN, _ERROR, _RICH_TEXT = (4, 15, 10), (3, 14, 11), 62
_FIRST_SHORT, _LAST_SHORT, _FORMULAS = 12, 18, (8, 9, 10, 11)


class XlsbBook(OfficeBook):
    """An open xlsb file."""

    def __init__(self, package: Package) -> None:
        super().__init__(package)
        names, is_this_file, links = [], [], b""
        codes = (_SHEET, _PROPERTIES, _SHEET_LINKS, _THIS_FILE, *_OTHER_FILES)
        for code, record in self._records(self._main, *codes):
            if code == _SHEET:
                link_id, stop = text_at(record, 8)
                names.append(text_at(record, stop)[0])
                self._list_sheet(names[-1], record[0] != 0, link_id)
            elif code == _PROPERTIES:
                self.from_1904 = bool(record[0] & 1)
            elif code == _SHEET_LINKS:
                links = record[4:]
            else:
                is_this_file.append(code == _THIS_FILE)
        sheets = {
            index: names[first]
            for index, (file, first, last) in enumerate(struct.iter_unpack("<III", links))
            if first == last < len(names) and any(is_this_file[file : file + 1])
        }
        self._dialect = tokens.Dialect(True, sheets.__getitem__)
        self._strokes: dict[int, Stroke] = {}  # by font
        self._styles = self._read_styles() or [Style()]

    def _records(self, part: str | None, *codes: int) -> Iterator[tuple[int, bytes]]:
        for records in scan_records(self._package.blocks(part)) if part else ():
            yield from records.each(*codes)

    def _read_styles(self) -> list[Style]:
        theme = dict(enumerate(self._theme()))
        formats = dict(excel.NUMBER_FORMATS)
        parts: dict[int, list[dict[str, Any]]] = {_FONT: [], _FILL: [], _BORDER: []}
        styles: list[Style] = []
        codes = (*parts, _FORMAT, _CELL_FORMAT, _CELL_FORMATS)
        for code, record in self._records(self._part("styles"), *codes):
            if code == _FORMAT:
                formats[struct.unpack_from("<H", record)[0]] = text_at(record, 2)[0]
            elif code == _CELL_FORMATS:
                styles.clear()  # those so far were the named styles'
            elif code == _CELL_FORMAT:
                number_format, *ids, indent, flags = struct.unpack_from("<2x4HxBB", record)
                fields = {"number_format": formats.get(number_format, "General"), "indent": indent}
                for index, choices in zip(ids, parts.values(), strict=True):
                    fields |= choices[index] if index < len(choices) else {}
                styles.append(Style(alignment=excel.ALIGNMENTS.get(flags & 7, "general"), **fields))
            else:
                if code == _FONT:
                    stroke = Stroke(record[6] == excel.SUPERSCRIPT, bool(record[2] & 8))
                    self._strokes[len(parts[_FONT])] = stroke
                parts[code].append(_style_fields(code, record, theme))
        return styles

    @cached_property
    def _shared_strings(self) -> Strings:
        strings = Strings()
        part = self._part("sharedStrings")
        for records in scan_records(self._package.blocks(part)) if part else ():
            starts = records.starts[records.codes == _SHARED_STRING]
            self._add_rich_texts(strings, records.buffer, starts)
        return strings

    def _add_rich_texts(self, strings: Strings, buffer: Buffer, starts: Ints) -> Ints:
        (texts, stops), changes = texts_at(buffer, starts + 1), {}
        for index in np.flatnonzero(buffer.bytes[starts] & 1).tolist():
            length, stop = len(texts[index]), int(stops[index])
            count = min(struct.unpack_from("<I", buffer.data, stop)[0], length)
            fonts = struct.iter_unpack("<HH", buffer.data[stop + 4 : stop + 4 + 4 * count])
            changes[index] = [(at, self._strokes.get(font, Stroke())) for at, font in fonts]
        return strings.extend_with_fonts(texts, changes)

    def draft(self, tab: int) -> Draft:
        """Read one sheet."""
        draft = Draft(self._styles, self._shared_strings)
        formulas = _Formulas(self._dialect)
        draft.formula = formulas.spell
        last = -1, -1
        for records in scan_records(self._package.blocks(self._parts[tab])):
            last = self._read_cells(records, draft, formulas, *last)
            _read_layout(records, draft)
        for part in self._table_parts(tab):
            for _, record in self._records(part, _TABLE):
                top, bottom, left, right = struct.unpack_from("<4I", record)
                draft.defined_tables.append(Range(top, left, bottom + 1, right + 1))
        return draft

    def _read_cells(
        self, records: Records, draft: Draft, formulas: "_Formulas", row: int, column: int
    ) -> tuple[int, int]:
        """Add the cells of some records, given the last position before them. Give the new one."""
        buffer, integers = records.buffer, records.buffer.view("<i4")
        placed = np.flatnonzero((records.codes <= _LAST_SHORT) | (records.codes == _RICH_TEXT))
        codes, starts = records.codes[placed], records.starts[placed]
        is_row, is_short = codes == _ROW, (codes >= _FIRST_SHORT) & (codes <= _LAST_SHORT)
        rows = np.append(row, integers[starts[is_row]])[np.cumsum(is_row)]
        # Counted from 1, so that a row's own record can stand at 0.
        stated = np.where(is_short, -1, (integers[starts] + 1) * ~is_row)
        columns = counted_on(stated, column + 2) - 1
        values = starts + np.where(is_short, 4, 8)
        cells = Cells.blank(rows, columns, integers[values - 4] & 0xFFFFFF)

        def holding(kind: Kind, *wanted: int) -> Bools:
            chosen = among(codes, wanted)
            cells.kinds[chosen] = kind
            return chosen

        chosen = holding(Kind.NUMBER, *_PACKED)
        cells.numbers[chosen] = unpacked(integers[values[chosen]])
        chosen = holding(Kind.NUMBER, *_REAL)
        cells.numbers[chosen] = buffer.view("<f8")[values[chosen]]
        chosen = holding(Kind.BOOLEAN, *_BOOLEAN)
        cells.numbers[chosen] = buffer.bytes[values[chosen]] != 0
        chosen = holding(Kind.TEXT, *_SHARED)
        draft.share(cells, chosen, integers[values[chosen]])
        chosen = holding(Kind.TEXT, *_TEXT)
        texts = texts_at(buffer, values[chosen])[0]
        cells.string_ids[chosen] = draft.strings.add(string_array(texts))
        chosen = holding(Kind.TEXT, _RICH_TEXT)
        cells.string_ids[chosen] = self._add_rich_texts(draft.strings, buffer, values[chosen])
        chosen = holding(Kind.ERROR, *_ERROR)
        errors = (excel.ERRORS.get(code, "#N/A") for code in buffer.bytes[values[chosen]].tolist())
        cells.string_ids[chosen] = draft.strings.add(string_array(errors))
        cells.formula_ids[among(codes, _FORMULAS)] = formulas.add(records)
        draft.add(cells)
        return (rows[-1], columns[-1]) if len(rows) else (row, column)


def _read_layout(records: Records, draft: Draft) -> None:
    def fields(code: int, dtype: str, *offsets: int) -> list[Ints]:
        starts = records.starts[records.codes == code]
        return [records.buffer.view(dtype)[starts + offset].astype(np.int64) for offset in offsets]

    [rows], [heights, flags] = fields(_ROW, "<u4", 0), fields(_ROW, "<u2", 8, 10)
    sizes = heights / 20 * (flags >> 13 & 1)
    draft.row_runs.add(rows, rows + 1, flags >> 12 & 1 > 0, flags >> 8 & 7, sizes)
    firsts, lasts, widths, flags = fields(_COLUMNS, "<u4", 0, 4, 8, 16)
    sizes = widths / 256 * excel.POINTS_PER_CHARACTER
    draft.column_runs.add(firsts, lasts + 1, flags & 1 > 0, flags >> 8 & 7, sizes)
    top, bottom, left, right = fields(_MERGE, "<u4", 0, 4, 8, 12)
    draft.merges.append(np.column_stack((top, left, bottom + 1, right + 1)))


def _style_fields(code: int, record: bytes, theme: dict[int, int | None]) -> dict[str, Any]:
    def color(start: int) -> int | None:
        kind, index, tint, parts = struct.unpack_from("<BBh3s", record, start)
        indexed = excel.PALETTE[index] if index < len(excel.PALETTE) else None
        base = {1: indexed, 2: int.from_bytes(parts), 3: theme.get(index)}.get(kind >> 1)
        return excel.tinted(base, tint / 0x7FFF)

    if code == _FILL:
        return {"fill_color": color(4) if record[0] else None}
    if code == _BORDER:
        sides = zip(("top", "bottom", "left", "right"), (1, 11, 21, 31), strict=True)
        return {f"{side}_border": color(start + 2) or 0 for side, start in sides if record[start]}
    height, flags, weight, underline = struct.unpack_from("<HHH2xB", record)
    return {
        "bold": weight >= excel.BOLD_WEIGHT,
        "italic": bool(flags & 2),
        "underline": bool(underline),
        "struck": bool(flags & 8),
        "font_size": height / 20 or Style().font_size,
        "font_color": color(12) or None,
    }


class _Formulas:
    """The formula records of one sheet."""

    def __init__(self, dialect: tokens.Dialect) -> None:
        self._dialect = dialect
        self._records: list[tuple[int, bytes]] = []
        self._shared: dict[int, list[tuple[int, int, bytes]]] = {}  # by the first row

    def add(self, records: Records) -> Ints:
        first = len(self._records)
        self._records += records.each(*_FORMULAS)
        for code, record in records.each(_ARRAY, _SHARED_FORMULA):
            top, _, left, right = struct.unpack_from("<4I", record)
            shared = tokens.counted(record, 16 + (code == _ARRAY), 4)
            self._shared.setdefault(top, []).append((left, right, shared))
        return np.arange(first, len(self._records))

    def spell(self, formula: int, row: int, column: int) -> str:
        code, record = self._records[formula]
        size = 8 if code in _REAL else 1
        if code in _TEXT:
            size = 4 + 2 * int.from_bytes(record[8:12], "little")
        own = tokens.counted(record, 8 + size + 2, 4)
        if tokens.is_shared(own):
            choices = self._shared.get(int.from_bytes(own[1:5], "little"), [])
            own = next((each for left, right, each in choices if left <= column <= right), b"")
        return tokens.spell(own, row, column, self._dialect)
