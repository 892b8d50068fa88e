"""Tell versions and numbered clauses, where 1.10 is not 1.1, from decimal numbers."""

import re

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import pick_strings, string_bytes
from cellsense.core.sheet import Sheet

_HEADER = re.compile(
    r"(?:^|[\W_])(?:version|ver|release|revision|firmware|section|clause|chapter|paragraph|wbs|code"
    r"|id|ref)(?:[\W_]*(?:no|number))?\W*$|^(?:no|nr|item no|#)\W*$"
    r"|(?:版本号?|编号|编码|序号|条款)$",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"(\d{1,3})(?:\.(0|[1-9]|[1-3]\d))?")
_SAMPLE = 500
_ZERO, _POINT = b"0."


def with_last_zero(strings: pa.Array, ids: Ints) -> Ints:
    """Pick the positions of the numbers, given as strings, that end as ``.10`` does."""
    offsets, data = string_bytes(strings)
    ends = offsets[ids + 1]
    found = np.flatnonzero((data[ends - 1] == _ZERO) & (ends - offsets[ids] > 3))
    ends = ends[found]
    is_tenth: Bools = (data[ends - 3] == _POINT) & (data[ends - 2] != _ZERO)
    return found[is_tenth]


def is_numbering(sheet: Sheet, strings: pa.Array, cells: Ints) -> bool:
    """Say whether a column's header, or its own series, shows that its last zeros count."""
    start = max(cells[0] - 2 * _SAMPLE, 0)
    above = start + np.flatnonzero(sheet.columns[start : cells[0]] == sheet.columns[cells[0]])
    if any(
        _HEADER.search(text or "") for text in pick_strings(strings, sheet.string_ids[above[-1:]])
    ):
        return True
    parts = set()
    for text in pick_strings(strings, sheet.string_ids[cells[:_SAMPLE]]):
        if not (match := _NUMBERING.fullmatch(text or "")):
            return False
        parts.add(match.groups())
    tens = [(major, minor) for major, minor in parts if minor in ("10", "20", "30")]
    return any(parts & {(major, minor[0]), (major, "9")} for major, minor in tens)
