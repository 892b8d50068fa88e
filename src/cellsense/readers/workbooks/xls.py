"""Reads xls files from Excel 97 on. Record codes and layouts are those of [MS-XLS] 2.4."""

import struct
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Ints, indices, spanned
from cellsense.core.sheet import Kind, Style
from cellsense.errors import ReadError
from cellsense.readers.tabs import Tab
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.draft import Cells, Draft, LazyStyles, Strings
from cellsense.readers.workbooks.package import ENCRYPTED
from cellsense.readers.workbooks.records import Records, among, unpacked
from cellsense.readers.workbooks.rich import Stroke
from cellsense.readers.workbooks.spans import Buffer
from cellsense.readers.workbooks.tokens import FORMULA_RECORDS, Dialect, XlsFormulas
from cellsense.readers.workbooks.xls_texts import FontChanges, continued, shared_texts, text_at

_START, _END, _PASSWORD, _FROM_1904, _SHEET = 0x809, 0x0A, 0x2F, 0x22, 0x85
_FONT, _FORMAT, _CELL_FORMAT, _PALETTE, _SHARED_TEXTS = 0x31, 0x41E, 0xE0, 0x92, 0xFC
_LINKED_FILE, _SHEET_LINKS, _THIS_FILE = 0x1AE, 0x17, b"\x01\x04"
_ROW, _ROW_INDEX, _COLUMNS, _MERGES = 0x208, 0xD7, 0x7D, 0xE5
_REAL, _PACKED, _MANY_PACKED, _SHARED, _TEXT, _RICH_TEXT = 0x203, 0x27E, 0xBD, 0xFD, 0x204, 0xD6
_BOOLEAN_OR_ERROR, _FORMULA, _FORMULA_TEXT = 0x205, 0x06, 0x207
_IS_CELL = np.zeros(1 << 16, bool)
_IS_CELL[
    [_REAL, _PACKED, _MANY_PACKED, _SHARED, _TEXT, _RICH_TEXT, _BOOLEAN_OR_ERROR, _FORMULA]
] = True
_MARGIN = bytes(32)  # lets a field be read from every record, even those too short to have it
_PLAIN_FONT = struct.pack("<5HB", 0, 0, 0x7FFF, 400, 0, 0)


def open_xls(data: bytes, encoding: str | None) -> Book:
    """Open an xls file of any age."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        from cellsense.readers.workbooks.compound import Compound

        container = Compound(data)
        data = container.read("workbook" if "workbook" in container.names else "book")
    if data[:2] == b"\x09\x08" and data[4:8] == b"\0\x06\x05\0":
        return XlsBook(data)
    from cellsense.readers.workbooks.xls_old import OldXlsBook

    return OldXlsBook(data, encoding)


class XlsBook(Book):
    """An open xls file."""

    def __init__(self, stream: bytes) -> None:
        self._buffer, self._size = Buffer(stream + _MARGIN), len(stream)
        self._globals = records = self._substream(0)
        if (records.codes == _PASSWORD).any():
            raise ReadError(ENCRYPTED)
        self.from_1904 = any(flag[:1] == b"\x01" for _, flag in records.each(_FROM_1904))
        self.tabs, self._starts, names = [], [], {}
        for index, (_, record) in enumerate(records.each(_SHEET)):
            start, state, kind = struct.unpack_from("<IBB", record)
            if kind == 0:  # a worksheet
                names[index] = text_at([record], 6, length_size=1)[0]
                self.tabs.append(Tab(names[index], bool(state & 3)))
                self._starts.append(start)
        self._dialect = Dialect(False, self._linked_sheets(names).__getitem__)
        fonts = [record for _, record in records.each(_FONT)]
        self._fonts = dict(enumerate([*fonts[:4], _PLAIN_FONT, *fonts[4:]]))  # there is no font 4
        self._colors = dict(enumerate(excel.PALETTE))
        for _, record in records.each(_PALETTE):
            entries = enumerate(range(2, min(len(record) - 3, 4 * 56), 4), 8)
            self._colors |= {index: int.from_bytes(record[at : at + 3]) for index, at in entries}
        self._formats = excel.NUMBER_FORMATS | {
            struct.unpack_from("<H", record)[0]: text_at([record], 2)[0]
            for _, record in records.each(_FORMAT)
        }
        self._styles = LazyStyles([record for _, record in records.each(_CELL_FORMAT)], self._style)

    def _substream(self, start: int) -> Records:
        """Read the records from a start to its end, but for those of the charts inside."""
        data, heads, depth = self._buffer.data, list[int](), 0
        head, at = struct.Struct("<HH").unpack_from, start
        while at < self._size:
            code, length = head(data, at)
            if code == _START:
                depth += 1
            elif code == _END and (depth := depth - 1) <= 0:
                break
            elif depth == 1:
                heads.append(at)
            at += length + 4
        if at >= self._size or depth:
            raise ReadError("the xls file is truncated or damaged: a sheet has no end")
        starts, words = np.array(heads, np.intp) + 4, self._buffer.view("<u2")
        return Records(self._buffer, words[starts - 4], starts, starts + words[starts - 2])

    def _linked_sheets(self, names: dict[int, str]) -> dict[int, str]:
        """Name the sheets of this file by the numbers that formulas give them."""
        records = self._globals
        own = [
            file
            for file, (_, record) in enumerate(records.each(_LINKED_FILE))
            if record[2:4] == _THIS_FILE
        ]
        links = b"".join(
            b"".join(continued(records, at))[2:] for at in indices(records.codes == _SHEET_LINKS)
        )
        return {
            index: names[first]
            for index, (file, first, last) in enumerate(
                struct.iter_unpack("<3H", links[: len(links) // 6 * 6])
            )
            if file in own and first == last and first in names
        }

    def _style(self, record: bytes) -> Style:
        font, code, alignment, indent, lines, more, fill = struct.unpack(
            "<HH2xBxBxIIH", record.ljust(20, b"\0")[:20]
        )
        height, flags, color, weight, underline = struct.unpack_from("<4H2xB", self._font(font))

        def border(line: int, color: int) -> int | None:
            return self._colors.get(color & 0x7F, 0) if line & 0xF else None

        return Style(
            number_format=self._formats.get(code) or "General",
            bold=weight >= excel.BOLD_WEIGHT,
            italic=bool(flags & 2),
            underline=bool(underline),
            struck=bool(flags & 8),
            font_size=height / 20 or Style().font_size,
            font_color=self._colors.get(color) or None,
            fill_color=self._colors.get(fill & 0x7F) if more >> 26 else None,
            top_border=border(lines >> 8, more),
            bottom_border=border(lines >> 12, more >> 7),
            left_border=border(lines, lines >> 16),
            right_border=border(lines >> 4, lines >> 23),
            indent=indent & 0xF,
            alignment=excel.ALIGNMENTS.get(alignment & 7, "general"),
        )

    def _font(self, index: int) -> bytes:
        return self._fonts.get(index, _PLAIN_FONT).ljust(len(_PLAIN_FONT), b"\0")

    def _add_texts(self, strings: Strings, texts: list[str], fonts: dict[int, FontChanges]) -> Ints:
        changes = {
            index: [(at, self._stroke(font)) for at, font in own] for index, own in fonts.items()
        }
        return strings.extend_with_fonts(texts, changes)

    def _stroke(self, number: int) -> Stroke:
        font = self._font(number)
        return Stroke(font[8] == excel.SUPERSCRIPT, bool(font[2] & 8))

    @cached_property
    def _shared_strings(self) -> Strings:
        strings = Strings()
        for at in indices(self._globals.codes == _SHARED_TEXTS)[:1]:
            self._add_texts(strings, *shared_texts(continued(self._globals, at)))
        return strings

    def draft(self, tab: int) -> Draft:
        """Read one sheet."""
        records, draft = (
            self._substream(self._starts[tab]),
            Draft(self._styles, self._shared_strings),
        )
        self._read_cells(records, draft)
        words = self._buffer.view("<u2")
        if len(starts := records.starts[records.codes == _ROW]):
            rows, flags = words[starts].astype(np.int32), words[starts + 12]
            sizes = (words[starts + 6] & 0x7FFF) / 20 * (flags >> 6 & 1)
            draft.row_runs.add(rows, rows + 1, flags & 0x20 > 0, flags & 7, sizes)
        if len(starts := records.starts[records.codes == _COLUMNS]):
            firsts, lasts, widths, _, flags = words[starts + np.arange(0, 10, 2)[:, None]].astype(
                int
            )
            sizes = widths / 256 * excel.POINTS_PER_CHARACTER
            draft.column_runs.add(firsts, lasts + 1, flags & 1 > 0, flags >> 8 & 7, sizes)
        for _, record in records.each(_MERGES):
            bounds = np.frombuffer(record, "<u2", (len(record) - 2) // 8 * 4, 2).reshape(-1, 4)
            draft.merges.append(bounds[:, [0, 2, 1, 3]] + np.array([0, 0, 1, 1]))
        return draft

    def _read_cells(self, records: Records, draft: Draft) -> None:
        buffer, placed = self._buffer, indices(_IS_CELL[records.codes])
        words, integers = buffer.view("<u2"), buffer.view("<i4")
        sizes = records.stops[placed] - records.starts[placed]
        counts = np.where(records.codes[placed] == _MANY_PACKED, np.maximum(sizes // 6 - 1, 0), 1)
        owners, steps = spanned(np.zeros_like(counts), counts)
        placed = placed[owners]
        codes, starts = records.codes[placed], records.starts[placed]
        values = starts + 6 + 6 * steps
        rows, style_ids = (words[at].astype(np.int32) for at in (starts, values - 2))
        cells = Cells.blank(rows, words[starts + 2] + steps, style_ids)
        chosen = among(codes, (_PACKED, _MANY_PACKED))
        cells.numbers[chosen] = unpacked(integers[values[chosen]])
        chosen, is_formula = codes == _SHARED, codes == _FORMULA
        draft.share(cells, chosen, integers[values[chosen]])
        is_real = (codes == _REAL) | (is_formula & (words[values + 6] != 0xFFFF))
        cells.numbers[is_real] = buffer.view("<f8")[values[is_real]]
        if len(rare := indices(np.isnan(cells.numbers) & ~chosen)):
            self._read_rare(records, draft, cells, rare, placed[rare])
        if is_formula.any():
            formulas = XlsFormulas(self._dialect)
            for code, record in records.each(*FORMULA_RECORDS):
                formulas.add(code, record)
            formulas.mark(cells, indices(is_formula), is_indexed=_ROW_INDEX in records.codes)
            draft.formula = formulas.spell
        draft.add(cells)

    def _read_rare(
        self, records: Records, draft: Draft, cells: Cells, rare: Ints, placed: Ints
    ) -> None:
        """Read the cells that hold a text of their own, a truth value or an error."""
        texts: dict[int, str] = {}
        fonts: dict[int, FontChanges] = {}
        results = indices(records.codes == _FORMULA_TEXT)
        for cell, at in zip(rare.tolist(), placed.tolist(), strict=True):
            code, [record, *_] = records.codes.item(at), (parts := continued(records, at))
            if code in (_TEXT, _RICH_TEXT):
                text, end = text_at(parts, 6)
                if code == _RICH_TEXT:
                    changes = record[end + 2 :]
                    fonts[len(texts)] = list(
                        struct.iter_unpack("<HH", changes[: len(changes) // 4 * 4])
                    )
                cells.kinds[cell], texts[cell] = Kind.TEXT, text
            elif code == _FORMULA and record[6] == 0:
                result = continued(records, results[results.searchsorted(at)])
                cells.kinds[cell], texts[cell] = Kind.TEXT, text_at(result, 0)[0]
            elif code == _BOOLEAN_OR_ERROR or (code == _FORMULA and record[6] in (1, 2)):
                value, is_error = (record[8], record[6] == 2) if code == _FORMULA else record[6:8]
                if is_error:
                    cells.kinds[cell], texts[cell] = Kind.ERROR, excel.ERRORS.get(value, "#N/A")
                else:
                    cells.kinds[cell], cells.numbers[cell] = Kind.BOOLEAN, bool(value)
        if texts:
            cells.string_ids[list(texts)] = self._add_texts(
                draft.strings, list(texts.values()), fonts
            )
