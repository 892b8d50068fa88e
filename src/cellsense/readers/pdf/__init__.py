"""Read the tables of a PDF that has a text layer. docs/pdf.md has the method.

    file -> scan -> phrases -> page network -> regions -> lattice -> table network -> cells
         -> continuation -> sheets

Each table becomes a sheet, as in HTML and Word files, and all other text a last sheet, ``Text``.
"""

import re
from collections import defaultdict

from cellsense.core.sheet import Workbook
from cellsense.errors import ReadError
from cellsense.readers.page_numbers import Pages, name_pages
from cellsense.readers.pdf.continuation import ReadPage, follow_tables, mark_furniture
from cellsense.readers.pdf.opening import scan_pages
from cellsense.readers.pdf.page import Page
from cellsense.readers.pdf.page_graph import FURNITURE
from cellsense.readers.pdf.passages import Passage
from cellsense.readers.pdf.regions import Paragraph, Regions, find_regions
from cellsense.readers.pdf.scan import Scan
from cellsense.readers.pdf.sheets import once, table_sheet, text_sheet

_SCANNED = "scanned or only a picture, with no text layer; run OCR on the file first"
_UNMAPPED = "set in fonts that do not say which characters they show; run OCR on the file first"
_DAMAGED = "damaged"
_MOST_STAMPED = 100  # characters that a scanned page may bear, such as its number
_MEANINGLESS = re.compile("[\ufffd\ue000-\uf8ff]")


def read_pdf(data: bytes, pages: Pages | None = None) -> Workbook:
    """Make a sheet of each table, named ``Table 1`` and so on."""
    read: list[ReadPage] = []
    faults: dict[str, list[int]] = defaultdict(list)
    has_text = False
    for number, scan in scan_pages(data, pages):
        if fault := _fault(scan.page) if scan else _DAMAGED:
            faults[fault].append(number)
        if scan and fault != _UNMAPPED:
            read.append(_read_page(scan, read[-1].regions if read else None))
            has_text |= not fault and bool(scan.page.words.texts or scan.slanted)
    warnings = [f"{name_pages(each)} cannot be read: {fault}" for fault, each in faults.items()]
    mark_furniture(read)
    tables = follow_tables(read)
    sheets = [table_sheet(f"Table {number}", parts) for number, parts in enumerate(tables, 1)]
    if not (has_text or sheets):
        raise ReadError(warnings[0] if warnings else "the pages are blank, or damaged")
    lines = [(each, page.frame) for page in read for each in page.regions.paragraphs]
    prose = [(each.passage, frame) for each, frame in lines if each.role != FURNITURE]
    prose += once((each.passage, frame) for each, frame in lines if each.role == FURNITURE)
    if prose:
        sheets.append(text_sheet(sorted(prose, key=lambda line: line[1].number)))
    return Workbook(tuple(sheets), warnings=tuple(warnings))


def _read_page(scan: Scan, before: Regions | None) -> ReadPage:
    regions = find_regions(scan.page, before)
    if scan.slanted:
        whole = 0, 0, scan.page.width, scan.page.height
        slanted = Passage(scan.slanted, (), whole, start=0, size=1, bold=False, italic=False)
        regions.paragraphs.append(Paragraph(slanted, FURNITURE))
    return ReadPage(scan.frame, regions)


def _fault(page: Page) -> str | None:
    """Say why a page's text cannot be had, if it cannot."""
    text, figures = "".join(page.words.texts), page.drawing.figures
    covered = (figures[:, 2:] - figures[:, :2]).prod(1).sum() / max(page.width * page.height, 1)
    if len(text) < _MOST_STAMPED and covered > (0.4 if text else 0.02):
        return _SCANNED
    return _UNMAPPED if 2 * len(_MEANINGLESS.findall(text)) > len(text) else None
