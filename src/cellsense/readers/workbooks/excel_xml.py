"""Reads Excel 2003's XML, which many web applications export under the name xls."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from xml.etree.ElementTree import Element

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.arrow import string_array
from cellsense.core.ranges import column_letters
from cellsense.core.sheet import Alignment, Kind, Style
from cellsense.readers.tabs import Tab
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.draft import (
    Cells,
    Draft,
    LineRuns,
    Strings,
    columns_in_rows,
    counted_on,
)
from cellsense.readers.workbooks.iso_dates import read_moments
from cellsense.readers.workbooks.rich import Stroke, joined
from cellsense.readers.workbooks.tags import Elements, Tags, in_blocks, scan
from cellsense.readers.workbooks.xlsx_styles import number, rgb

_NAMED_FORMATS = {
    "General Number": 0,
    "Fixed": 2,
    "Standard": 4,
    "Currency": 7,
    "Euro Currency": 7,
    "Percent": 10,
    "Scientific": 11,
    "Short Date": 14,
    "Long Date": 14,
    "Medium Date": 15,
    "Medium Time": 18,
    "Long Time": 19,
    "Short Time": 20,
    "General Date": 22,
}
_ALIGNMENTS: dict[str, Alignment] = {"Left": "left", "Center": "center", "Right": "right"}
_ALIGNMENTS["CenterAcrossSelection"] = "across"
_COORDINATE = r"(\[-?\d{1,7}\]|\d{0,7})"
_REFERENCE = re.compile(rf""""[^"]*"|'[^']*'|\bR{_COORDINATE}C{_COORDINATE}(?![\w(\[])""")


class ExcelXmlBook(Book):
    """An XML workbook. All its sheets are read in one pass."""

    def __init__(self, data: bytes) -> None:
        self.tabs: list[Tab] = []
        self._sheets: list[_SheetReader] = []
        styles = {"Default": Style()}
        for piece in scan(in_blocks(data), "Row"):
            self.from_1904 |= bool(len(piece.opening("Date1904")))
            for entry in piece.trees(piece.opening("Style")):
                parent = styles.get(entry.get("Parent", ""), styles["Default"])
                styles[entry.get("ID", "")] = _style(entry, parent)
            sheets = piece.opening("Worksheet")
            names = sheets["Name"].strings().to_pylist()
            bounds = [0, *sheets.tags.tolist(), len(piece.starts)]
            for index in range(len(sheets) + 1):
                if index:
                    self.tabs.append(Tab(names[index - 1], False))
                    self._sheets.append(_SheetReader(styles))
                if self._sheets:
                    start, stop = bounds[index : index + 2]
                    self._sheets[-1].read(piece, start, stop)
                    state = piece.opening("Visible").between(start, stop).text
                    if (state.equals("SheetHidden") | state.equals("SheetVeryHidden")).any():
                        self.tabs[-1] = self.tabs[-1]._replace(hidden=True)

    def draft(self, tab: int) -> Draft:
        """Give one sheet."""
        return self._sheets[tab].draft


class _SheetReader:
    def __init__(self, styles: dict[str, Style]) -> None:
        self.draft = Draft(tuple(styles.values()))
        self._style_ids = {name: index for index, name in enumerate(styles)} | {"": -1}
        self._next_row = 0
        self._column_stops: Ints = np.empty(0, np.int64)
        self._column_styles = np.array([0])
        formulas = self._formulas = Strings()
        self.draft.formula = lambda formula, *at: _in_a1(formulas[formula], *at)

    def read(self, piece: Tags, start: int, stop: int) -> None:
        columns, rows, cells, data = (
            piece.opening(name).between(start, stop) for name in ("Column", "Row", "Cell", "Data")
        )
        if len(columns):
            lefts, rights = _read_lines(columns, "Width", self.draft.column_runs, 0)
            self._column_stops = np.column_stack((lefts, rights)).ravel()
            styled = np.column_stack((np.zeros(len(lefts), int), self._styles_of(columns)))
            self._column_styles = np.append(styled, 0)
        if len(rows):
            tops, bottoms = _read_lines(rows, "Height", self.draft.row_runs, self._next_row)
            self._next_row = bottoms[-1]
            if len(cells):
                data = data.only(~piece.within("Comment", data.tags))
                self._read_cells(piece, cells, data, rows, tops)

    def _styles_of(self, elements: Elements) -> Ints:
        return elements["StyleID"].looked_up(lambda name: self._style_ids.get(name, 0))

    def _read_cells(
        self, piece: Tags, elements: Elements, data: Elements, rows: Elements, tops: Ints
    ) -> None:
        owners = rows.owners(elements)
        heights, widths = (elements[f"Merge{way}"].integers(0) + 1 for way in ("Down", "Across"))
        stated = elements["Index"].integers(0) - 1
        lefts = columns_in_rows(stated, owners, widths)
        areas = np.column_stack((tops[owners], lefts, tops[owners] + heights, lefts + widths))
        self.draft.merges.append(areas[(heights > 1) | (widths > 1)])
        style_ids = self._styles_of(elements)
        by_column = self._column_styles[np.searchsorted(self._column_stops, lefts, side="right")]
        for inherited in (self._styles_of(rows)[owners], by_column):
            style_ids = np.where(style_ids < 0, inherited, style_ids)
        cells = Cells.blank(tops[owners], lefts, style_ids)
        self._read_values(piece, data, cells, elements.owners(data))
        formulas = elements["Formula"]
        strings = formulas.only(formulas.is_set).strings(office_escapes=False)
        cells.formula_ids[formulas.is_set] = self._formulas.extend(strings, {})
        cells.is_pending[:] = formulas.is_set & ~cells.is_filled
        self.draft.add(cells)

    def _read_values(self, piece: Tags, data: Elements, cells: Cells, holders: Ints) -> None:
        types, texts = data["Type"], data.text
        chosen = types.equals("Number") | types.equals("Boolean")
        cells.numbers[holders[chosen]] = texts.only(chosen).numbers()
        cells.kinds[holders[types.equals("Boolean")]] = Kind.BOOLEAN
        if (chosen := types.equals("DateTime")).any():
            kinds, days = read_moments(texts.only(chosen))
            is_time = (days >= 1) & (days < 2)  # a time of day is stored on 31 December 1899
            cells.kinds[holders[chosen]] = np.where(is_time, Kind.TIME, kinds)
            cells.numbers[holders[chosen]] = days - is_time
        is_text = np.isnan(cells.numbers[holders])
        cells.kinds[holders[is_text]] = Kind.TEXT
        cells.kinds[holders[types.equals("Error")]] = Kind.ERROR
        is_rich = is_text & ~data.is_empty & ~piece.is_closing[data.tags + 1]
        chosen = is_text & ~is_rich & (texts.is_set | types.equals("String"))
        strings = texts.only(chosen).strings(office_escapes=False)
        cells.string_ids[holders[chosen]] = self.draft.strings.add(strings)
        rich = [joined(list(_pieces(tree, Stroke()))) for tree in piece.trees(data.only(is_rich))]
        cells.string_ids[holders[is_rich]] = self.draft.strings.add(
            string_array(text for text, _ in rich),
            {index: runs for index, (_, runs) in enumerate(rich) if runs},
        )


def _read_lines(lines: Elements, size: str, runs: LineRuns, first: int) -> tuple[Ints, Ints]:
    stated, counts = lines["Index"].integers(0) - 1, lines["Span"].integers(0) + 1
    starts = counted_on(stated, first, counts)
    runs.add(starts, starts + counts, lines["Hidden"].is_true, 0 * starts, lines[size].numbers(0))
    return starts, starts + counts


def _pieces(element: Element, outer: Stroke) -> Iterator[tuple[str, Stroke]]:
    stroke = Stroke(outer.is_raised or element.tag == "Sup", outer.is_struck or element.tag == "S")
    yield element.text or "", stroke
    for child in element:
        yield from _pieces(child, stroke)
        yield child.tail or "", stroke


def _style(entry: Element, parent: Style) -> Style:
    fields = asdict(parent)
    for part in entry:
        if part.tag == "Font":
            fields |= {flag.lower(): part.get(flag) == "1" for flag in ("Bold", "Italic")}
            fields["underline"] = part.get("Underline", "None") != "None"
            fields["font_size"] = number(part, "Size") or 10.0
            fields["font_color"] = rgb(part.get("Color")) or None
        elif part.tag == "Interior":
            fields["fill_color"] = rgb(part.get("Color"))
        elif part.tag == "Alignment":
            fields["indent"] = int(number(part, "Indent"))
            fields["alignment"] = _ALIGNMENTS.get(part.get("Horizontal", ""), "general")
        elif part.tag == "NumberFormat":
            code = part.get("Format", "General")
            fields["number_format"] = excel.NUMBER_FORMATS.get(_NAMED_FORMATS.get(code, -1), code)
    for border in entry.iterfind("Borders/Border"):
        side = f"{border.get('Position', '').lower()}_border"
        if side in fields and border.get("LineStyle") != "None":
            fields[side] = rgb(border.get("Color")) or 0
    return Style(**fields)


def _in_a1(formula: str, row: int, column: int) -> str:
    """Spell ``=SUM(R[-2]C:R[-1]C)`` with A1 addresses."""

    def place(written: str, own: int) -> tuple[str, int]:
        if written.isdigit():
            return "$", max(int(written) - 1, 0)
        return "", max(own + int(written.strip("[]") or 0), 0)

    def address(reference: re.Match[str]) -> str:
        if reference[1] is None:
            return reference[0]
        (row_mark, top), (column_mark, left) = place(reference[1], row), place(reference[2], column)
        return f"{column_mark}{column_letters(left)}{row_mark}{top + 1}"

    return _REFERENCE.sub(address, re.sub(r"^(\w+:)?=", "", formula))
