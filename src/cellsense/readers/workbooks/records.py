"""Divides the binary parts of an xlsb file into records ([MS-XLSB] 2.1.4)."""

from codecs import utf_16_le_decode
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.workbooks.spans import Buffer

_MARGIN = b"\0" * 32  # lets a field be read from every record, even those too short to have it


class Records(NamedTuple):
    """Some records: the code of each, and the bounds of its content in `buffer`."""

    buffer: Buffer
    codes: Ints
    starts: Ints
    stops: Ints

    def each(self, *codes: int) -> Iterator[tuple[int, bytes]]:
        """Give the code and content of the records with these codes."""
        chosen = among(self.codes, codes)
        fields = (field[chosen].tolist() for field in (self.codes, self.starts, self.stops))
        for code, start, stop in zip(*fields, strict=True):
            yield code, self.buffer.data[start:stop]


def among(codes: Ints, wanted: Iterable[int]) -> Bools:
    """Say which codes are among a few. `np.isin` takes longer to start than this takes to end."""
    found = np.zeros(len(codes), bool)
    for code in wanted:
        found |= codes == code
    return found


def scan_records(blocks: Iterable[bytes]) -> Iterator[Records]:
    """Read a part, a block at a time."""
    rest = b""
    for block in blocks:
        data = rest + block + _MARGIN
        size = len(data) - len(_MARGIN)
        heads, stop = _heads(data, size)
        if stop > size:
            limits.PART_BYTES.check(stop - heads[-1])
            stop = heads.pop()
        rest = data[stop:size]
        buffer, bounds = Buffer(data), np.array([*heads, stop])
        first, second = (buffer.bytes[bounds[:-1] + offset].astype(np.int64) for offset in (0, 1))
        starts = bounds[:-1] + 2 + (first >> 7)
        for _ in range(3):
            starts += buffer.bytes[starts - 1] >> 7
        codes = np.where(first < 0x80, first, first & 0x7F | second << 7)
        yield Records(buffer, codes, starts, bounds[1:])
    if rest:
        raise ReadError("the xlsb file is truncated: it ends in the middle of a record")


def _heads(data: bytes, size: int) -> tuple[list[int], int]:
    """Find where the records start, and where the last one ends. Each length gives the next."""
    heads, at = [], 0
    while at < size:
        heads.append(at)
        at += 2 if data[at] < 0x80 else 3
        length = data[at - 1]
        if length >= 0x80:
            length &= 0x7F
            for shift in (7, 14, 21):
                length |= (data[at] & 0x7F) << shift
                at += 1
                if data[at - 1] < 0x80:
                    break
        at += length
    return heads, at


def texts_at(buffer: Buffer, starts: Ints) -> tuple[list[str], Ints]:
    """Read many counted UTF-16 strings, and give where they end."""
    stops = starts + 4 + 2 * buffer.view("<i4")[starts].astype(np.int64).clip(0)
    if stops.max(initial=0) > len(buffer.data):
        raise ReadError("the xlsb file is damaged: a text runs past its record")
    data, bounds = buffer.data, zip((starts + 4).tolist(), stops.tolist(), strict=True)
    return [utf_16_le_decode(data[start:stop], "replace", True)[0] for start, stop in bounds], stops


def text_at(data: bytes, start: int) -> tuple[str, int]:
    """Read one counted UTF-16 string, and give where it ends."""
    [text], [stop] = texts_at(Buffer(data), np.array([start]))
    return text, int(stop)


def unpacked(packed: Ints) -> Floats:
    """Read 30 bits of an integer, or the first 30 of a double, and perhaps divide by 100."""
    doubles = ((packed.astype(np.int64) & ~3) << 32).view(np.float64)
    with np.errstate(invalid="ignore"):
        return np.where(packed & 2, packed >> 2, doubles) / np.where(packed & 1, 100, 1)
