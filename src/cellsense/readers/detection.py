"""Tell a file's format from its content."""

import re
from enum import StrEnum

from cellsense.errors import ReadError
from cellsense.readers.workbooks.package import ENCRYPTED, Package


class Format(StrEnum):
    """The formats that can be read."""

    XLSX = "xlsx"
    XLSB = "xlsb"
    XLS = "xls"
    ODS = "ods"
    FLAT_ODS = "fods"
    EXCEL_XML = "Excel 2003 XML"
    DELIMITED = "csv"
    HTML = "HTML"
    MARKDOWN = "Markdown"
    DOCX = "docx"
    PDF = "PDF"
    IMTQA = "IM-TQA JSON"


_UNSUPPORTED = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": "an image",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a compressed archive",
    rb"PAR1[\0\x15]": "a Parquet file",
    rb"ARROW1\0": "an Arrow file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"\{\\rtf": "an RTF document",
    rb"(?i)MIME-Version:.{0,2000}multipart/related": "a web archive (MHTML)",
}
_OLD_XLS = re.compile(rb"\x09[\0\x02\x04\x08][\x04-\x14]\0")  # with no container around it
_PDF = re.compile(rb"%PDF-|.{1,1024}?%PDF-\d\.\d\s*[\r\n]\s*(?:%|\d+ \d+ obj)", re.S)
_MARKUP = re.compile(r"<(?:[?!]|[A-Za-z][\w:.-]*[\s/>])")
_HTML = re.compile(r"<(?:!doctype\s+html|html|head|body|meta|style|table)[\s>]", re.I)
_TABLE_LINE = re.compile(r"^[ \t]*<table[\s>]", re.I | re.M)
_ELEMENT = re.compile(r"<(table|pre)[\s>].*?(?:</\1>|$)", re.I | re.S)
_SNIFFED_BYTES = 1 << 18


def detect_format(data: bytes, *, is_delimited: bool = False) -> Format:
    """Name the format, or raise a `ReadError` that says what the file is instead."""
    if not data:
        raise ReadError("the file is empty")
    for signature, what in _UNSUPPORTED.items():
        if re.match(signature, data, re.DOTALL):
            raise _unsupported(what)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_format(Package(data))
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _compound_format(data)
    if _PDF.match(data):
        return Format.PDF
    if _OLD_XLS.match(data):
        return Format.XLS
    # Every telltale is ASCII, which reads the same in all encodings once zero bytes are dropped.
    head = data[:_SNIFFED_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    return _text_format(head.decode("latin1"), is_delimited)


def _unsupported(what: str) -> ReadError:
    return ReadError(
        f"the file is {what}, which is not supported: use xlsx, xlsb, xls, ods, csv, HTML, "
        "Markdown, docx or PDF"
    )


def _zip_format(package: Package) -> Format:
    if "content.xml" in package:
        if "mimetype" in package and b"spreadsheet" not in package.read("mimetype"):
            raise _unsupported("an OpenDocument text, drawing or presentation")
        manifest = "META-INF/manifest.xml"
        if manifest in package and b"encryption-data" in package.read(manifest):
            raise ReadError(ENCRYPTED)
        return Format.ODS
    if "encrypted-package" in package:
        raise ReadError(ENCRYPTED)
    if "Index/Document.iwa" in package or "Index.zip" in package:
        raise _unsupported("an Apple Numbers, Pages or Keynote document")
    main = package.main_part()
    if main is None:
        raise _unsupported("a zip archive that holds no workbook or document of its own")
    if main.endswith(".bin"):
        return Format.XLSB
    if "presentation" in main:
        raise _unsupported("a PowerPoint presentation")
    return Format.DOCX if main.lstrip("/").startswith(("word", "document")) else Format.XLSX


def _compound_format(data: bytes) -> Format:
    from cellsense.readers.workbooks.compound import Compound

    streams = Compound(data).names
    if "encryptedpackage" in streams:
        raise ReadError(ENCRYPTED)
    if "workbook" in streams or "book" in streams:
        return Format.XLS
    if "worddocument" in streams:
        raise _unsupported("a Word 97-2003 document")
    raise _unsupported("an Office 97-2003 file that holds no workbook")


def _text_format(head: str, is_delimited: bool) -> Format:
    from cellsense.readers import imtqa, markdown

    is_markup = bool(_MARKUP.match(head))
    if is_markup and re.search(r"<(\w+:)?Workbook\s[^>]*office:spreadsheet", head):
        return Format.EXCEL_XML
    if is_markup and re.search(r"<(\w+:)?document\s[^>]*opendocument\.spreadsheet", head):
        return Format.FLAT_ODS
    if is_markup and _HTML.match(head):
        is_page = re.search(r"<(?:!doctype|html|body)[\s>]", head, re.I)
        is_mixed = not is_page and markdown.has_table(_ELEMENT.sub("", head))
        return Format.MARKDOWN if is_mixed else Format.HTML
    if imtqa.is_imtqa(head):
        return Format.IMTQA
    if is_delimited:
        return Format.DELIMITED
    if markdown.has_table(head):
        return Format.MARKDOWN
    if is_markup and _HTML.search(head):
        return Format.HTML
    if _TABLE_LINE.search(head) and '"' not in head[: head.lower().find("<table")]:
        return Format.MARKDOWN
    if head.startswith("<?xml"):
        raise _unsupported("XML that is no workbook")
    if re.match(r'[\[\s]*\{\s*"[^"]*"\s*:|\[\s*\[', head):
        raise _unsupported("JSON that is not in IM-TQA's form")
    return Format.DELIMITED
