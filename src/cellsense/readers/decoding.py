"""Turn bytes into text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import chardet

from cellsense.errors import ReadError

# Unicode, and the code pages of Windows. Rarer candidates only make short files go wrong.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
_DECLARATION = re.compile(rb"<meta[^>]+charset|<\?xml[^>]+encoding", re.I)  # chardet obeys one


@contextmanager
def open_text(data: bytes, encoding: str | None = None) -> Iterator[TextIO]:
    """Read bytes as text, in `encoding` or else the one detected. Line ends become LF."""
    candidates = None if _DECLARATION.search(data, 0, 4096) else _ENCODINGS
    encoding = (
        encoding
        or chardet.detect(
            data,
            max_bytes=len(data) + 1,
            include_encodings=candidates,
            prefer_superset=True,
            compat_names=False,
        )["encoding"]
    )
    if not encoding:
        raise ReadError("the file is neither text nor a supported kind of workbook or document")
    try:
        stream = io.TextIOWrapper(io.BytesIO(data), encoding)
    except LookupError:
        raise ReadError(f"{encoding!r} is not the name of a text encoding") from None
    try:
        yield stream
    except UnicodeError as error:
        raise ReadError(f"the text is not valid {encoding}: name the file's encoding") from error


def decode(data: bytes, encoding: str | None = None) -> str:
    """Give the whole text, without a byte-order mark."""
    with open_text(data, encoding) as stream:
        return stream.read().lstrip("\ufeff")
