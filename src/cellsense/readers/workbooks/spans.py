"""Many slices of one buffer, turned into numbers or strings all at once."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.arrow import (
    from_numpy,
    string_array,
    string_bytes,
    strings_from_bytes,
    to_numpy,
)

_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
_ESCAPE = re.compile(r"&(amp|lt|gt|quot|apos);|&#0*(\d{1,7});|&#x0*([0-9a-fA-F]{1,6});|\r\n?")
_OFFICE_ESCAPE = re.compile(r"_x([0-9a-fA-F]{4})_")
_ZEROS, _PAST_NINE, _HIGH_BITS = np.array([0x30, 0x76, 0x80], np.uint64) * 0x0101010101010101
_FOLDS = (10, 8, 0x00FF00FF00FF00FF), (100, 16, 0x0000FFFF0000FFFF), (10_000, 32, 0xFFFFFFFF)
_FEW = 40  # numbers are read one by one sooner than Arrow sets up its calls


class Buffer:
    """Bytes, with views that read a number at any offset."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.bytes = np.frombuffer(data, np.uint8)
        self.words = self.view("<u8")

    def view(self, dtype: str) -> Ints:
        """Give an array whose element ``i`` is the number that starts at byte ``i``."""
        length = max(len(self.data) - np.dtype(dtype).itemsize + 1, 0)
        return np.ndarray((length,), dtype, self.data, strides=(1,))

    def holds(self, starts: Ints, literal: bytes) -> Bools:
        """Say at which of `starts` these bytes stand."""
        same = np.ones(len(starts), bool)
        for offset in range(0, len(literal), 8):
            word = literal[offset : offset + 8]
            found = self.words[starts + offset] & (256 ** len(word) - 1)
            same &= found == int.from_bytes(word, "little")
        return same


class Spans(NamedTuple):
    """Half-open slices of a buffer, in ascending order."""

    buffer: Buffer
    starts: Ints
    stops: Ints

    def only(self, chosen: Ints | Bools) -> "Spans":
        """Keep some of the slices."""
        return Spans(self.buffer, self.starts[chosen], self.stops[chosen])

    @property
    def is_set(self) -> Bools:
        """Which slices hold anything."""
        return self.stops > self.starts

    @property
    def is_true(self) -> Bools:
        """Which slices spell XML's true."""
        return self.equals("1") | self.equals("true")

    def equals(self, text: str) -> Bools:
        """Say which slices are this ASCII text."""
        same: Bools = self.stops - self.starts == len(text)
        if same.any():
            same[same] = self.buffer.holds(self.starts[same], text.encode())
        return same

    def raw(self) -> pa.Array:
        """Give the slices as they stand, unchecked."""
        offsets = np.zeros(2 * len(self.starts) + 1, np.int32)
        offsets[1::2], offsets[2::2] = self.starts, self.stops
        with_gaps = strings_from_bytes(offsets, self.buffer.data)
        return with_gaps.take(from_numpy(np.arange(1, len(with_gaps), 2)))

    def numbers(self, default: float = math.nan) -> Floats:
        """Read numbers. A slice that is empty, or no finite number, gives `default`."""
        numbers = np.full(len(self.starts), default, np.float64)
        [filled] = self.is_set.nonzero()
        if not len(filled):
            return numbers
        spans, read = self.only(filled), None
        if len(filled) > _FEW:
            with suppress(pa.ArrowInvalid):
                read = to_numpy(spans.raw().cast(pa.float64()), np.float64)
        if read is None:
            bounds = map(slice, spans.starts.tolist(), spans.stops.tolist())
            read = np.array([_number(self.buffer.data[each]) for each in bounds])
        numbers[filled] = read
        numbers[~np.isfinite(numbers)] = default
        return numbers

    def integers(self, default: int) -> Ints:
        """Read counts or indices, cut to what 32 bits hold."""
        lengths = self.stops - self.starts
        if not 0 < (longest := lengths.max(initial=0)) <= 8:
            return self._any_integers(default) if longest else np.full(len(lengths), default)
        # Up to eight digits are read from one word: as pairs, then fours, then all eight.
        digits = (self.buffer.words[self.starts] ^ _ZEROS) << (64 - 8 * lengths).astype(np.uint64)
        if ((digits + _PAST_NINE | digits) & _HIGH_BITS).any():
            return self._any_integers(default)
        for scale, shift, mask in _FOLDS:
            digits = (digits * scale + (digits >> shift)) & mask
        return np.where(lengths > 0, digits.view(np.int64), default)

    def _any_integers(self, default: int) -> Ints:
        return self.numbers(default).clip(-1, 2**31 - 1).astype(np.int64)

    def looked_up(self, look_up: Callable[[str], float]) -> NDArray[Any]:
        """Turn names into numbers, asking once about each name."""
        if not self.is_set.any():
            return np.full(len(self.starts), look_up(""))
        encoded = self.raw().dictionary_encode()
        found: NDArray[Any] = np.array(
            [look_up(unescaped(name)) for name in encoded.dictionary.to_pylist()]
        )
        return found.take(to_numpy(encoded.indices, np.int32))

    def strings(self, *, office_escapes: bool = True) -> pa.Array:
        """Read XML text, and with `office_escapes` also OOXML's ``_x000D_``."""
        strings = self.raw()
        strings.validate(full=True)
        data = string_bytes(strings)[1].tobytes()
        if b"&" not in data and b"\r" not in data and b"_x" not in data:
            return strings
        texts = (unescaped(text) for text in strings.to_pylist())
        return string_array(map(_office_unescaped, texts) if office_escapes else texts)


def unescaped(text: str) -> str:
    """Resolve XML's references to characters, and its line ends."""
    return _ESCAPE.sub(_character, text) if "&" in text or "\r" in text else text


def _character(escape: re.Match[str]) -> str:
    name, decimal, hexadecimal = escape.groups()
    if decimal or hexadecimal:
        return chr(min(int(decimal) if decimal else int(hexadecimal, 16), 0x10FFFF))
    return _ENTITIES.get(name, "\n")


def _office_unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    # The escapes are UTF-16 units, so an emoji takes two of them.
    units = _OFFICE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _number(text: bytes) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
