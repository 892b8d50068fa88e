"""Opens a workbook with the reader for its format."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

from cellsense.errors import ReadError
from cellsense.readers.detection import Format
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.package import Package


@contextmanager
def opened(kind: Format, data: bytes, encoding: str | None) -> Iterator[Book]:
    """Open a workbook. While it is open, a read past its data is reported as damage."""
    try:
        yield _open(kind, data, encoding)
    except (LookupError, UnicodeError, struct.error, pa.ArrowInvalid) as error:
        raise ReadError(f"the {kind} file is damaged: its content is not valid") from error


def _open(kind: Format, data: bytes, encoding: str | None) -> Book:
    if kind == Format.XLS:
        from cellsense.readers.workbooks.xls import open_xls

        return open_xls(data, encoding)
    if kind == Format.XLSB:
        from cellsense.readers.workbooks.xlsb import XlsbBook

        return XlsbBook(Package(data))
    if kind in (Format.ODS, Format.FLAT_ODS):
        from cellsense.readers.workbooks.ods import OdsBook

        return OdsBook.packaged(Package(data)) if kind == Format.ODS else OdsBook.flat(data)
    if kind == Format.EXCEL_XML:
        from cellsense.readers.workbooks.excel_xml import ExcelXmlBook

        return ExcelXmlBook(data)
    from cellsense.readers.workbooks.xlsx import XlsxBook

    return XlsxBook(Package(data))
