"""Open a PDF, and take its pages one at a time."""

import threading
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import pypdfium2
from pypdfium2 import raw

from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.page_numbers import Pages, choose_pages
from cellsense.readers.pdf.scan import Scan, scan_page
from cellsense.readers.workbooks.package import ENCRYPTED

_PDFIUM = threading.Lock()  # it is not safe in two threads, even on different files


def scan_pages(data: bytes, pages: Pages | None) -> Iterator[tuple[int, Scan | None]]:
    """Give the number of each chosen page, with its scan unless it is damaged."""
    with _PDFIUM:
        document = _opened(data)
        count = len(document)
    try:
        numbers, characters = choose_pages(pages, count), 0
        limits.PDF_PAGES.check(len(numbers))
        for number in numbers:
            try:
                with _PDFIUM, closing(document[number - 1]) as page, np.errstate(all="ignore"):
                    text_page = page.get_textpage()
                    characters += text_page.count_chars()
                    limits.PDF_PAGE_CHARACTERS.check(text_page.count_chars())
                    limits.PDF_CHARACTERS.check(characters)
                    scan = scan_page(number, page, text_page)
            except pypdfium2.PdfiumError:
                scan = None
            yield number, scan
    finally:
        with _PDFIUM:
            document.close()


def _opened(data: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise ReadError(ENCRYPTED) from None
        raise ReadError(
            "the PDF is damaged or cut short, and has no page that can be read"
        ) from error
