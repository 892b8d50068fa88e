"""Writes the same pages in every format that cellsense reads. The tests use these writers too.

A page's first `header_rows` rows are bold, fractions have two decimals, and dates are ISO.
"""

import csv
import datetime as dt
import io
import struct
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from html import escape
from typing import NamedTuple

import xlsxwriter
import xlwt

from cellsense.core.ranges import Range

Value = str | int | float | dt.date | None
Span = tuple[int, int]  # rows and columns; (0, 0) for a position under another cell's merge

_PLAIN, _BOLD, _FRACTION, _DATE = range(4)
_NUMBER_FORMATS = ("General", "General", "0.00", "yyyy-mm-dd")
_EPOCH = dt.date(1899, 12, 30)
_OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


class Page(NamedTuple):
    """A sheet to write."""

    name: str
    rows: Sequence[Sequence[Value]]
    merges: Sequence[Range] = ()
    header_rows: int = 1

    def cells(self) -> Iterator[tuple[int, int, Value, int]]:
        """Give the row, column, value and style of each filled cell."""
        for row, values in enumerate(self.rows):
            for column, value in enumerate(values):
                if value is not None:
                    yield row, column, value, self.style(row, value)

    def style(self, row: int, value: Value) -> int:
        """Give a cell's style."""
        plain = _BOLD if row < self.header_rows else _PLAIN
        return {float: _FRACTION, dt.date: _DATE}.get(type(value), plain)

    def spanned(self) -> Iterator[list[tuple[Value, int, Span]]]:
        """Give each row's values, with their styles and spans."""
        spans: dict[tuple[int, int], Span] = {}
        for area in self.merges:
            for row in range(area.top, area.bottom):
                spans |= {(row, column): (0, 0) for column in range(area.left, area.right)}
            spans[area.top, area.left] = area.height, area.width
        for row, values in enumerate(self.rows):
            yield [
                (value, self.style(row, value), spans.get((row, column), (1, 1)))
                for column, value in enumerate(values)
            ]


def zipped(parts: Mapping[str, str | bytes]) -> bytes:
    """Make a zip archive."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def relationships(targets: Iterable[tuple[str, str]]) -> str:
    """List the kinds and targets of an OOXML part's links, whose ids are rId1, rId2 and so on."""
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_OFFICE}/{kind}" Target="{target}"/>'
        for number, (kind, target) in enumerate(targets, 1)
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{links}</Relationships>'


def _text(value: Value) -> str:
    return "" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)


def _xlsx(pages: Sequence[Page]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"strings_to_urls": False}) as book:
        styles = [
            book.add_format({"num_format": code, "bold": style == _BOLD, "border": 1})
            for style, code in enumerate(_NUMBER_FORMATS)
        ]
        for page in pages:
            sheet = book.add_worksheet(page.name)
            for top, left, bottom, right in page.merges:
                sheet.merge_range(top, left, bottom - 1, right - 1, "")
            for row, column, value, style in page.cells():
                sheet.write(row, column, value, styles[style])
    return file.getvalue()


def _xls(pages: Sequence[Page]) -> bytes:
    book, file = xlwt.Workbook(), io.BytesIO()
    styles = [
        xlwt.easyxf(f"font: bold {int(style == _BOLD)}", code)
        for style, code in enumerate(_NUMBER_FORMATS)
    ]
    for page in pages:
        sheet = book.add_sheet(page.name, cell_overwrite_ok=True)
        for top, left, bottom, right in page.merges:
            sheet.merge(top, bottom - 1, left, right - 1)
        for row, column, value, style in page.cells():
            sheet.write(row, column, value, styles[style])
    book.save(file)
    return file.getvalue()


def record(code: int, content: bytes = b"") -> bytes:
    """Make a record of an xlsb part."""
    head = bytearray()
    for number in (code, len(content)):
        while number >= 0x80:
            head.append(number & 0x7F | 0x80)
            number >>= 7
        head.append(number)
    return bytes(head) + content


def wide(text: str) -> bytes:
    """Spell a text as xlsb stores it."""
    data = text.encode("utf-16le")
    return struct.pack("<I", len(data) // 2) + data


def xlsb_package(sheets: Mapping[str, bytes], strings: Sequence[str] = ()) -> bytes:
    """Make an xlsb file from the records of its sheets."""

    def listed(begin: int, records: Sequence[bytes]) -> bytes:
        return (
            record(begin, struct.pack("<I", len(records))) + b"".join(records) + record(begin + 1)
        )

    tabs = b"".join(
        record(156, struct.pack("<II", 0, number) + wide(f"rId{number}") + wide(name))
        for number, name in enumerate(sheets, 1)
    )
    fonts = [
        record(43, struct.pack("<4H13x", 220, 0, weight, is_raised) + wide("Calibri"))
        for weight, is_raised in ((400, False), (700, False), (400, True))
    ]
    formats = [
        record(47, struct.pack("<HHH10x", 0, code, style == _BOLD))
        for style, code in enumerate((0, 0, 2, 14))
    ]
    texts = b"".join(record(19, b"\0" + wide(text)) for text in strings)
    parts = {f"worksheets/sheet{n}.bin": data for n, data in enumerate(sheets.values(), 1)}
    links = [("worksheet", part) for part in parts]
    links += [("styles", "styles.bin"), ("sharedStrings", "sharedStrings.bin")]
    parts |= {
        "workbook.bin": record(131) + tabs + record(144) + record(157, bytes(26)) + record(132),
        "styles.bin": record(278) + listed(611, fonts) + listed(617, formats) + record(279),
        "sharedStrings.bin": record(159, struct.pack("<I", len(strings)) * 2) + texts + record(160),
        "_rels/workbook.bin.rels": relationships(links).encode(),
    }
    root = {"_rels/.rels": relationships([("officeDocument", "xl/workbook.bin")])}
    return zipped(root | {f"xl/{name}": content for name, content in parts.items()})


def _xlsb(pages: Sequence[Page]) -> bytes:
    sheets, strings = {}, {}
    for page in pages:
        size = struct.pack("<4I", 0, len(page.rows) - 1, 0, max(map(len, page.rows)) - 1)
        records, last_row = [record(129), record(148, size), record(145)], -1
        for row, column, value, style in page.cells():
            if row != last_row:
                records.append(record(0, struct.pack("<IIH7x", last_row := row, 0, 300)))
            if isinstance(value, str):
                index = strings.setdefault(value, len(strings))
                records.append(record(7, struct.pack("<III", column, style, index)))
            else:
                number = (value - _EPOCH).days if isinstance(value, dt.date) else value
                records.append(record(5, struct.pack("<IId", column, style, number)))
        records.append(record(146))
        for top, left, bottom, right in page.merges:
            records.append(record(176, struct.pack("<4I", top, bottom - 1, left, right - 1)))
        sheets[page.name] = b"".join(records) + record(130)
    return xlsb_package(sheets, list(strings))


def ods_package(tables: str, styles: str = "") -> bytes:
    """Make an ods file from the XML of its tables and styles."""
    names = {"number": "datastyle", "fo": "xsl-fo-compatible"}
    names |= {name: name for name in ("office", "table", "text", "style")}
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in names.items()
    )
    content = (
        f"<office:document-content {namespaces}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:spreadsheet>{tables}"
        "</office:spreadsheet></office:body></office:document-content>"
    )
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content}
    return zipped(parts | {"META-INF/manifest.xml": "<manifest/>"})


def _ods(pages: Sequence[Page]) -> bytes:
    def cell(value: Value, style: int, span: Span) -> str:
        if value is None and span in ((0, 0), (1, 1)):
            return "<table:table-cell/>" if span[0] else "<table:covered-table-cell/>"
        stored = {
            str: 'office:value-type="string"',
            type(None): "",
            dt.date: f'office:value-type="date" office:date-value="{value}"',
        }.get(type(value), f'office:value-type="float" office:value="{value}"')
        if span != (1, 1):
            stored += ' table:number-rows-spanned="{}" table:number-columns-spanned="{}"'.format(
                *span
            )
        return (
            f'<table:table-cell table:style-name="ce{style}" {stored}>'
            f"<text:p>{escape(_text(value), quote=False)}</text:p></table:table-cell>"
        )

    parts = []
    for page in pages:
        parts.append(f'<table:table table:name="{escape(page.name)}">')
        for row in page.spanned():
            parts.append(
                f"<table:table-row>{''.join(cell(*each) for each in row)}</table:table-row>"
            )
        parts.append("</table:table>")
    styles = (
        '<number:number-style style:name="N2"><number:number number:decimal-places="2" '
        'number:min-integer-digits="1"/></number:number-style>'
        f'<style:style style:name="ce{_FRACTION}" style:family="table-cell" '
        f'style:data-style-name="N2"/><style:style style:name="ce{_BOLD}" '
        'style:family="table-cell"><style:text-properties fo:font-weight="bold"/></style:style>'
    )
    return ods_package("".join(parts), styles)


def _csv(pages: Sequence[Page]) -> bytes:
    file = io.StringIO()
    for index, page in enumerate(pages):
        csv.writer(file).writerows([[]] * 2 * (index > 0))
        csv.writer(file).writerows(map(_text, row) for row in page.rows)
    return file.getvalue().encode()


def _html(pages: Sequence[Page]) -> bytes:
    def cell(value: Value, style: int, span: Span) -> str:
        tag = "th" if style == _BOLD else "td"
        spans = ' rowspan="{}" colspan="{}"'.format(*span) * (span != (1, 1))
        return f"<{tag}{spans}>{escape(_text(value))}</{tag}>" if span[0] else ""

    tables = (
        "".join(f"<tr>{''.join(cell(*each) for each in row)}</tr>\n" for row in page.spanned())
        for page in pages
    )
    return "".join(f"<table>\n{table}</table>\n" for table in tables).encode()


def _markdown(pages: Sequence[Page]) -> bytes:
    lines = []
    for page in pages:
        width = max(map(len, page.rows))
        rows = [[_text(value).replace("|", "\\|") for value in row] for row in page.rows]
        rows.insert(1, ["---"] * width)
        lines += [f"| {' | '.join(row + [''] * (width - len(row)))} |" for row in rows] + [""]
    return "\n".join(lines).encode()


def _docx(pages: Sequence[Page]) -> bytes:
    def cell(value: Value, style: int, width: int, merge: str) -> str:
        properties = f'<w:gridSpan w:val="{width}"/>' * (width > 1)
        properties += f'<w:vMerge w:val="{merge}"/>' * bool(merge)
        run = "<w:rPr><w:b/></w:rPr>" * (style == _BOLD) + f"<w:t>{escape(_text(value))}</w:t>"
        return f"<w:tc><w:tcPr>{properties}</w:tcPr><w:p><w:r>{run}</w:r></w:p></w:tc>"

    parts = []
    for page in pages:
        below = {(r, m.left): m.width for m in page.merges for r in range(m.top + 1, m.bottom)}
        parts.append("<w:tbl>")
        for row, cells in enumerate(page.spanned()):
            parts.append("<w:tr>")
            for column, (value, style, (height, width)) in enumerate(cells):
                if height:
                    parts.append(cell(value, style, width, "restart" * (height > 1)))
                elif (row, column) in below:
                    parts.append(cell(None, _PLAIN, below[row, column], "continue"))
            parts.append("</w:tr>")
        parts.append("</w:tbl><w:p/>")
    namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    body = f'<w:document xmlns:w="{namespace}"><w:body>{"".join(parts)}</w:body></w:document>'
    links = relationships([("officeDocument", "word/document.xml")])
    return zipped({"_rels/.rels": links, "word/document.xml": body})


WRITERS: dict[str, Callable[[Sequence[Page]], bytes]] = {
    "xlsx": _xlsx,
    "xlsb": _xlsb,
    "xls": _xls,
    "ods": _ods,
    "csv": _csv,
    "html": _html,
    "md": _markdown,
    "docx": _docx,
}
