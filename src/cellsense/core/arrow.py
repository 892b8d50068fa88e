"""Arrow arrays to and from NumPy and lists, by their buffers.

`pyarrow.array` and `pyarrow.scalar` import pandas where it is installed, which takes longer than
reading a small file does.
"""

from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Ints

_arrow_type = cache(pa.from_numpy_dtype)
_FEW = 64  # strings are read from their buffers faster than Arrow sets up a call


def string_array(texts: Iterable[str]) -> pa.Array:
    """Make an array of strings."""
    texts = list(texts)
    joined = "".join(texts)
    offsets = np.fromiter(accumulate(map(len, texts), initial=0), np.int32, len(texts) + 1)
    data = joined.encode(errors="replace")
    if len(data) > len(joined):  # count bytes, not characters
        starts = np.flatnonzero(np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80)
        offsets = starts[offsets].astype(np.int32)
    return strings_from_bytes(offsets, data)


def strings_from_bytes(offsets: Ints, data: bytes | Ints) -> pa.Array:
    """Make an array of strings from their UTF-8 and the 32-bit offsets that divide it."""
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def string_bytes(strings: pa.Array) -> tuple[Ints, Ints]:
    """Give the offsets and the UTF-8 of an array of strings, as `strings_from_bytes` takes them."""
    _, offset_buffer, data = strings.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(strings) + 1, 4 * strings.offset)
    return offsets - offsets[0], np.frombuffer(data, np.uint8)[offsets[0] : offsets[-1]]


def from_numpy(
    array: NDArray[Any], valid: Bools | None = None, arrow_type: pa.DataType | None = None
) -> pa.Array:
    """Wrap numbers or booleans, null where not `valid`."""
    data = np.packbits(array, bitorder="little") if array.dtype == bool else array
    validity = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [validity, pa.py_buffer(np.ascontiguousarray(data))]
    return pa.Array.from_buffers(arrow_type or _arrow_type(array.dtype), len(array), buffers)


def to_numpy(array: pa.Array, dtype: type) -> NDArray[Any]:
    """View numbers or booleans that hold no null. `dtype` is the array's own type."""
    stop = array.offset + len(array)
    if not len(array):
        return np.empty(0, dtype)
    if dtype is bool:
        bits = np.frombuffer(array.buffers()[1], np.uint8)
        return np.unpackbits(bits, count=stop, bitorder="little")[array.offset :].view(bool)
    return np.frombuffer(array.buffers()[1], dtype, stop)[array.offset :]


def pick_strings(strings: pa.Array, positions: Ints) -> list[Any]:
    """List strings by position; a negative position gives None."""
    if len(positions) > _FEW:
        picked: list[Any] = take(strings, positions).to_pylist()
        return picked
    _, offsets, data = strings.buffers()
    starts, text = memoryview(offsets).cast("i")[strings.offset :], memoryview(data)
    return [
        str(text[starts[i] : starts[i + 1]], "utf-8") if i >= 0 else None
        for i in positions.tolist()
    ]


def take(array: pa.Array, positions: Ints) -> pa.Array:
    """Pick elements by position; a negative position gives a null."""
    return array.take(from_numpy(positions, positions >= 0))


def joined(*parts: pa.Array | str, between: str = "", skip_nulls: bool = False) -> pa.Array:
    """Join texts row by row. A null part gives a null, unless it is to count as empty."""
    texts = (string_array([p])[0] if isinstance(p, str) else p for p in (*parts, between))
    return pc.binary_join_element_wise(
        *texts, null_handling="replace" if skip_nulls else "emit_null"
    )


def is_number(arrow_type: pa.DataType) -> bool:
    """Say whether a type holds whole numbers or fractions."""
    return bool(pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type))


def units_of(table: pa.Table) -> dict[str, str]:
    """Give the unit of each column that has one in its metadata."""
    fields = (field for field in table.schema if b"unit" in (field.metadata or ()))
    return {field.name: field.metadata[b"unit"].decode() for field in fields}
