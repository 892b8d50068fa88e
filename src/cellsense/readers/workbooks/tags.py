"""Reads large XML parts as arrays of tags, since a Python call for each element is too slow.

A part is cut into pieces of about a megabyte. In a piece, NumPy finds every ``<`` and ``"``, and
each later step moves a cursor through all the tags at once. Tags and attributes go by their local
names. The rarer spellings that XML allows are first rewritten to the usual one.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain, islice
from xml.etree.ElementTree import Element

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.workbooks.package import BLOCK, DOCTYPE, parse_xml
from cellsense.readers.workbooks.spans import Buffer, Spans

_LESS, _QUOTE, _SLASH, _COLON, _EQUALS, _APOSTROPHE, _SPACE = b"<\"/:=' "
_MARGIN = b"\0" * 32  # lets a cursor look past either end of a piece
_MOST_STEPS = 4096  # of letters in a prefix, of spaces between attributes, and of attributes
_NOT_VALID = "the file is damaged: it holds XML that is not valid"

_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_ASIDE = re.compile(rb"<!--.*?(-->|\Z)|<\?.*?(\?>|\Z)|<!\[CDATA\[(.*?)(\]\]>|\Z)", re.DOTALL)
_TAG = re.compile(rb"""<(?:[^<>"']++|"[^"<]*+"|'[^'<]*+')*+>""")
_ROOT = re.compile(rb"<([^\s<>/]+)[\s/>]")
_LAST_TAG = re.compile(rb"(?:</([^\s>]+)\s*|<([^\s/]++)[^>]*/)>[\s\0]*")
_VALUE = re.compile(rb"""(?<!\s)\s*+=\s*+(["'])(.*?)\1""", re.DOTALL)


def _byte_class(pattern: bytes) -> Bools:
    return np.array([re.fullmatch(pattern, bytes([byte])) is not None for byte in range(256)])


_IS_SPACE = _byte_class(rb"\s")
_IS_NAME = _byte_class(rb"[\w.\x80-\xff-]")
_ENDS_TAG = _byte_class(rb"[/>]")


class Tags:
    """The tags of one piece of XML. A tag is its index among them, in document order."""

    def __init__(self, piece: bytes) -> None:
        self.buffer = Buffer(b"".join((_MARGIN, _with_plain_attributes(piece), b"<", _MARGIN)))
        data = self.buffer.bytes
        self._marks = np.flatnonzero((data == _LESS) | (data == _QUOTE))
        self._first_marks = np.flatnonzero(data[self._marks] == _LESS)
        self.starts = self._marks[self._first_marks]  # the last is the end of the piece
        self.is_closing = data[1:][self.starts] == _SLASH
        self._found: dict[str, tuple[Ints, Ints]] = {}
        self._opening = self._names(np.flatnonzero(~self.is_closing), 1)

    def opening(self, name: str, *others: str) -> "Elements":
        """Find the elements that start in this piece and have one of these local names."""
        if name not in self._found:
            self._found[name] = self._matching(self._opening, name)
        tags, name_ends = self._found[name]
        for other in others:
            more_tags, more_ends = self._matching(self._opening, other)
            places = np.searchsorted(tags, more_tags)
            tags, name_ends = (
                np.insert(tags, places, more_tags),
                np.insert(name_ends, places, more_ends),
            )
        return Elements(self, tags, name_ends)

    def closing(self, name: str) -> Ints:
        """Find the end tags with this local name. An element written ``<a/>`` has none."""
        return self._matching(self._closing, name)[0]

    def within(self, name: str, tags: Ints) -> Bools:
        """Say which of `tags` lie inside an element with this local name."""
        return self.depths(name, tags) > 0 if len(self.opening(name)) else np.zeros(len(tags), bool)

    def depths(self, name: str, tags: Ints) -> Ints:
        """Count the elements of this name that open before each tag, less those that close."""
        outer = self.opening(name)
        opened = np.searchsorted(outer.tags[~outer.is_empty], tags)
        return opened - np.searchsorted(self.closing(name), tags)

    def trees(self, elements: "Elements") -> Iterator[Element]:
        """Parse some elements whole, for the few that need it. None may hold one of its name."""
        for start, is_empty in zip(
            self.starts[elements.tags].tolist(), elements.is_empty.tolist(), strict=True
        ):
            data = self.buffer.data
            tag = _TAG.match(data, start)
            if tag is None:
                raise ReadError(_NOT_VALID)
            closing = b"</" + tag[0][1:-1].split(maxsplit=1)[0]
            end = tag if is_empty else re.compile(re.escape(closing) + rb"\s*>").search(data, start)
            yield parse_xml(data[start : (end or tag).end()])

    @cached_property
    def _closing(self) -> tuple[Ints, Ints, Ints]:
        return self._names(np.flatnonzero(self.is_closing), 2)

    def _names(self, tags: Ints, offset: int) -> tuple[Ints, Ints, Ints]:
        """Give the tags, where their local names start, and the first eight bytes from there."""
        starts = self.starts[tags] + offset
        stops = self._skip(starts + 1, _IS_NAME)
        starts = np.where(self.buffer.bytes[stops] == _COLON, stops + 1, starts)
        return tags, starts, self.buffer.words[starts]

    def _matching(self, names: tuple[Ints, Ints, Ints], name: str) -> tuple[Ints, Ints]:
        tags, starts, heads = names
        head = name[:8].encode()
        found = np.flatnonzero(heads & (256 ** len(head) - 1) == int.from_bytes(head, "little"))
        if not len(found):
            return found, found
        tags, starts = tags[found], starts[found]
        is_whole = ~_IS_NAME[self.buffer.bytes[starts + len(name)]]
        is_whole &= self.buffer.holds(starts + 8, name[8:].encode())
        return tags[is_whole], starts[is_whole] + len(name)

    def _skip(self, cursors: Ints, is_passed: Bools) -> Ints:
        """Move each cursor, in place, past the bytes of a class."""
        moving = np.flatnonzero(is_passed.take(self.buffer.bytes[cursors]))
        for _ in range(_MOST_STEPS):
            if not len(moving):
                return cursors
            cursors[moving] = moved = cursors[moving] + 1
            moving = moving[is_passed.take(self.buffer.bytes[moved])]
        raise ReadError(_NOT_VALID)

    def walk(self, tags: Ints, cursors: Ints) -> tuple[Ints, Ints, Ints]:
        """Step through the attributes of `tags`, given where their names end.

        Returns where each tag's ``>`` or ``/>`` starts, and for each attribute the index of its
        owner in `tags` and of its opening quote in the marks.
        """
        data = self.buffer.bytes
        ends = np.empty_like(cursors)
        owners, marks = np.arange(len(tags)), self._first_marks[tags] + 1
        all_owners, all_marks = [owners[:0]], [marks[:0]]
        for _ in range(_MOST_STEPS):
            cursors = self._skip(cursors + (data[cursors] == _SPACE), _IS_SPACE)
            ends[owners] = cursors
            goes_on = ~_ENDS_TAG.take(data[cursors])
            if not goes_on.any():
                return ends, np.concatenate(all_owners), np.concatenate(all_marks)
            owners, marks = owners[goes_on], marks[goes_on]
            all_owners.append(owners)
            all_marks.append(marks)
            quotes = self._marks.take(marks + 1, mode="clip")
            if (data[quotes] != _QUOTE).any():
                break
            cursors, marks = quotes + 1, marks + 2
        raise ReadError(_NOT_VALID)

    def quotes(self, marks: Ints) -> Ints:
        """Give the positions of marks that `walk` returned."""
        return self._marks[marks]


class Elements:
    """Some elements of one name. ``elements["r"]`` is each one's attribute ``r``, or empty."""

    def __init__(self, piece: Tags, tags: Ints, name_ends: Ints) -> None:
        self._piece, self.tags, self._name_ends = piece, tags, name_ends

    def __len__(self) -> int:
        return len(self.tags)

    def only(self, chosen: Ints | Bools) -> "Elements":
        """Keep some of the elements."""
        return Elements(self._piece, self.tags[chosen], self._name_ends[chosen])

    def between(self, start: int, stop: int) -> "Elements":
        """Keep the elements that start among these tags."""
        return self.only(np.arange(*np.searchsorted(self.tags, (start, stop))))

    def owners(self, inner: "Elements") -> Ints:
        """Give, for each of `inner`, the last of these elements that starts before it, or -1."""
        return np.searchsorted(self.tags, inner.tags) - 1

    @cached_property
    def _walk(self) -> tuple[Ints, Ints, Ints]:
        return self._piece.walk(self.tags, self._name_ends)

    @cached_property
    def _name_tails(self) -> tuple[Ints, Ints]:
        """Where each attribute's ``=`` stands, and the eight bytes before it."""
        equals = self._piece.quotes(self._walk[2]) - 1
        return equals, self._piece.buffer.words[equals - 8]

    def __getitem__(self, name: str) -> Spans:
        piece, (_, owners, marks), (equals, tails) = self._piece, self._walk, self._name_tails
        tail = name[-8:].encode()
        found = np.flatnonzero(tails >> (64 - 8 * len(tail)) == int.from_bytes(tail, "little"))
        if not len(found):
            return Spans(piece.buffer, self._name_ends, self._name_ends)
        name_starts = equals[found] - len(name)
        is_whole = ~_IS_NAME.take(piece.buffer.bytes[name_starts - 1])
        found = found[is_whole & piece.buffer.holds(name_starts, name[:-8].encode())]
        starts, stops = self._name_ends.copy(), self._name_ends.copy()
        owners = owners[found]
        starts[owners], stops[owners] = equals[found] + 2, piece.quotes(marks[found] + 1)
        return Spans(piece.buffer, starts, stops)

    @property
    def is_empty(self) -> Bools:
        """Which elements are written ``<a/>``."""
        is_empty: Bools = self._piece.buffer.bytes[self._walk[0]] == _SLASH
        return is_empty

    @property
    def text(self) -> Spans:
        """Each element's text, up to its first child."""
        stops = self._piece.starts[self.tags + 1]
        starts = np.where(self.is_empty, stops, self._walk[0] + 1)
        return Spans(self._piece.buffer, starts, stops)


def scan(blocks: Iterable[bytes], unit: str) -> Iterator[Tags]:
    """Read an XML document in pieces, never cutting through an element whose name is `unit`.

    While the caller works on one piece of a large document, another thread prepares the next.
    """
    pieces = _pieces(blocks, unit)
    first = list(islice(pieces, 2))
    if len(first) == 1:
        yield Tags(first[0])
        return
    scanned = map(Tags, chain(first, pieces))
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, scanned, None)
        while piece := coming.result():
            coming = thread.submit(next, scanned, None)
            yield piece


def _pieces(blocks: Iterable[bytes], unit: str) -> Iterator[bytes]:
    pending: list[bytes] = []
    size = kept = 0
    root = None
    for block in _as_utf8(iter(blocks)):
        pending.append(block)
        size += len(block)
        limits.PART_BYTES.check(size)
        if size < 2 * kept:  # so that a huge unit is searched a few times, not once a block
            continue
        data, unfinished = _without_asides(b"".join(pending))
        root = root or _ROOT.search(data)
        cut = _last_start(data, unit.encode())
        if cut > len(data) // 2 > 1 << 16:
            yield data[:cut]
            data = data[cut:]
        pending = [data, unfinished]
        size = kept = len(data) + len(unfinished)
    data, unfinished = _without_asides(b"".join(pending))
    last = _LAST_TAG.fullmatch(data, max(data.rfind(b"<"), 0))
    if unfinished or not root or not last or root[1] != (last[1] or last[2]):
        raise ReadError("the file is truncated: its XML ends in the middle")
    yield data


def in_blocks(data: bytes) -> Iterator[bytes]:
    """Divide a document that is in memory, for `scan`."""
    return (data[start : start + BLOCK] for start in range(0, len(data), BLOCK))


def _as_utf8(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(blocks, b"")
    declared = _ENCODING.match(first)
    encoding = declared[1].decode().lower() if declared else "utf-8"
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    if encoding == "utf-8":
        return chain([first], blocks)
    return (text.encode() for text in codecs.iterdecode(chain([first], blocks), encoding))


def _last_start(data: bytes, name: bytes) -> int:
    """Find where the last element of this local name starts, or give 0."""
    opening = re.compile(rb"<(?:[^\s<>:/]+:)?%b[\s/>]" % name)
    position = len(data)
    while (position := data.rfind(name, 0, position)) > 0:
        position = max(data.rfind(b"<", 0, position), 0)
        if opening.match(data, position):
            return position
    return 0


def _without_asides(data: bytes) -> tuple[bytes, bytes]:
    """Drop comments and instructions, and escape CDATA. Also give an unfinished one, if any."""
    parts, done, stop = [], 0, len(data)
    # Most parts have only their declaration, and a search for a rare byte is the fastest kind.
    end = len(data) if b"!" in data else data.rfind(b"?") + 2
    for aside in _ASIDE.finditer(data, 0, end):
        if not (aside[1] or aside[2] or aside[4]):
            stop = aside.start()
            break
        text = (aside[3] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;")
        parts += [data[done : aside.start()], text]
        done = aside.end()
    plain = b"".join([*parts, data[done:stop]])
    if b"!" in plain and b"<!DOCTYPE" in plain:
        raise ReadError(DOCTYPE)
    return plain, data[stop:]


def _with_plain_attributes(piece: bytes) -> bytes:
    """Rewrite ``a = 'b'`` as ``a="b"``."""
    data = np.frombuffer(piece, np.uint8)
    before, after = data[:-2], data[2:]
    is_odd = (after == _APOSTROPHE) | (after <= _SPACE) | (before <= _SPACE)
    odd = np.flatnonzero(is_odd & (data[1:-1] == _EQUALS))
    parts, done, searched = [], 0, 0
    for position in odd.tolist():
        start, searched = piece.rfind(b"<", searched, position), position
        if start >= 0 and (tag := _TAG.match(piece, start)):
            plain = _VALUE.sub(lambda value: b'="%b"' % value[2].replace(b'"', b"&quot;"), tag[0])
            parts += [piece[done:start], plain]
            done = tag.end()
    return b"".join([*parts, piece[done:]])
