"""Reads the texts of an xls file, which may run on into further records ([MS-XLS] 2.5.293)."""

import struct
from codecs import utf_16_le_decode
from collections.abc import Sequence

from cellsense.readers.workbooks.records import Records

_CONTINUATION = 0x3C
_IS_WIDE, _HAS_PHONETICS, _HAS_FONTS = 1, 4, 8

FontChanges = list[tuple[int, int]]  # where in a text each font starts, and its number


def continued(records: Records, at: int) -> list[bytes]:
    """Give the content of a record, and of those that continue it."""
    stop = at + 1
    while stop < len(records.codes) and records.codes.item(stop) == _CONTINUATION:
        stop += 1
    data, starts, stops = records.buffer.data, records.starts, records.stops
    return [data[starts.item(index) : stops.item(index)] for index in range(at, stop)]


def text_at(parts: Sequence[bytes], start: int, *, length_size: int = 2) -> tuple[str, int]:
    """Read one counted text, and give where it ends in its last part."""
    cursor = _Cursor(parts, start)
    return cursor.text(length_size)[0], cursor.at


def shared_texts(parts: Sequence[bytes]) -> tuple[list[str], dict[int, FontChanges]]:
    """Read the table of texts to its end, as some writers state a wrong count."""
    cursor, texts, fonts = _Cursor(parts, 8), list[str](), dict[int, FontChanges]()
    stated = int.from_bytes(parts[0][4:8], "little")
    try:
        while cursor.read_plain(texts):
            text, changes = cursor.text()
            if changes:
                fonts[len(texts)] = changes
            texts.append(text)
    except (IndexError, struct.error):
        if len(texts) < stated:  # else it is only padding
            raise
    return texts, fonts


class _Cursor:
    """A place in a record and its continuations."""

    def __init__(self, parts: Sequence[bytes], at: int) -> None:
        self._parts, self._index, self.at = parts, 0, at

    def read_plain(self, texts: list[str]) -> bool:
        """Add the texts with no fonts that lie whole in this part. Say whether another follows."""
        data, at = self._parts[self._index], self.at
        size = len(data)
        while at + 3 <= size and (flags := data[at + 2]) <= _IS_WIDE:
            end = at + 3 + ((data[at] | data[at + 1] << 8) << flags)
            if end > size:
                break
            raw = data[at + 3 : end]
            texts.append(
                utf_16_le_decode(raw, "replace", True)[0] if flags else raw.decode("latin1")
            )
            at = end
        self.at = at
        return at < size or any(self._parts[self._index + 1 :])

    def text(self, length_size: int = 2) -> tuple[str, FontChanges]:
        """Read any one text."""
        length = self._number(length_size)
        flags = self._number(1) if length or self.at < len(self._parts[self._index]) else 0
        font_count = self._number(2) if flags & _HAS_FONTS else 0
        phonetic_size = self._number(4) if flags & _HAS_PHONETICS else 0
        wide = b""
        while len(wide) < 2 * length:
            if self.at >= len(self._parts[self._index]):
                flags = self._number(1)  # each part says again how wide its characters are
            size = length - len(wide) // 2 << (flags & _IS_WIDE)
            raw = self._parts[self._index][self.at : self.at + size]
            self.at += len(raw)
            wide += raw if flags & _IS_WIDE else raw.decode("latin1").encode("utf-16le")
        changes = list(struct.iter_unpack("<HH", self._bytes(4 * font_count)))
        self._bytes(phonetic_size)
        return wide.decode("utf-16le", "replace"), changes

    def _number(self, size: int) -> int:
        return int.from_bytes(self._bytes(size), "little")

    def _bytes(self, count: int) -> bytes:
        found = self._parts[self._index][self.at : self.at + count]
        self.at += len(found)
        while len(found) < count:
            self._index += 1
            more = self._parts[self._index][: count - len(found)]
            found, self.at = found + more, len(more)
        return found
