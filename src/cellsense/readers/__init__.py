"""Turn a file into sheets. Its content picks the reader, which is imported only then."""

import io
import os
from pathlib import Path
from typing import IO, TypeAlias

from cellsense.core.sheet import Workbook
from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.detection import Format, detect_format
from cellsense.readers.page_numbers import Pages
from cellsense.readers.tabs import Tab, choose_tabs

__all__ = ["Pages", "Source", "read_workbook"]

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def read_workbook(
    source: Source,
    *,
    sheet: str | int | None = None,
    include_hidden: bool = False,
    encoding: str | None = None,
    delimiter: str | None = None,
    pages: Pages | None = None,
) -> Workbook:
    """Read a path, bytes or a binary file, in any supported format.

    Args:
        source: The file. Its name plays no part in how it is read.
        sheet: The name or zero-based position of the one sheet to read. Delimited text is a
            single sheet without a name, and is read whatever is asked for.
        include_hidden: Read hidden sheets too. One that `sheet` names is always read.
        encoding: Of a text file or an old xls file, in place of the detected one.
        delimiter: Of delimited text, in place of the detected one.
        pages: Of a PDF, counted from 1.

    Raises:
        ReadError: The file is missing, empty, damaged, encrypted, unsupported or past a limit.
    """
    data = _bytes_of(source)
    kind = detect_format(data, is_delimited=delimiter is not None)
    if kind == Format.DELIMITED:
        from cellsense.readers.delimited import read_delimited

        return read_delimited(data, encoding=encoding, delimiter=delimiter)
    if kind in (Format.HTML, Format.MARKDOWN, Format.IMTQA, Format.DOCX, Format.PDF):
        document = _read_document(kind, data, encoding, pages)
        tabs = [Tab(each.name, each.hidden) for each in document.sheets]
        chosen, left_out = choose_tabs(tabs, sheet, include_hidden)
        return Workbook(tuple(document.sheets[tab] for tab in chosen), left_out, document.warnings)
    from cellsense.readers.workbooks.opening import opened
    from cellsense.readers.workbooks.sheets import read_sheets

    with opened(kind, data, encoding) as book:
        return read_sheets(book, sheet, include_hidden)


def _read_document(
    kind: Format, data: bytes, encoding: str | None, pages: Pages | None
) -> Workbook:
    if kind == Format.PDF:
        from cellsense.readers.pdf import read_pdf

        return read_pdf(data, pages)
    if kind == Format.DOCX:
        from cellsense.readers.docx import read_docx

        return read_docx(data)
    if kind == Format.HTML:
        from cellsense.readers.html import read_html as read
    elif kind == Format.MARKDOWN:
        from cellsense.readers.markdown import read_markdown as read
    else:
        from cellsense.readers.imtqa import read_imtqa as read
    return read(data, encoding=encoding)


def _bytes_of(source: Source) -> bytes:
    if isinstance(source, str | os.PathLike):
        try:
            limits.FILE_BYTES.check(Path(source).stat().st_size)
            with Path(source).open("rb") as file:
                return _bytes_of(file)
        except FileNotFoundError:
            raise ReadError("there is no such file") from None
        except IsADirectoryError:
            raise ReadError("this is a folder, not a file") from None
        except (OSError, ValueError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise ReadError(f"the file cannot be opened: {reason}") from error
    if isinstance(source, bytes | bytearray | memoryview):
        limits.FILE_BYTES.check(len(source))
        return bytes(source)
    if isinstance(source, io.TextIOBase):
        raise ReadError("the file is open in text mode: open it with 'rb'")
    if not hasattr(source, "read"):
        raise TypeError(f"expected a path, bytes or a binary file, not {type(source).__name__}")
    data = io.BytesIO()
    while block := source.read(1 << 24):  # a pipe has no size to check beforehand
        data.write(block)
        limits.FILE_BYTES.check(data.tell())
    return data.getvalue()
