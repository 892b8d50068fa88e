"""Reads the ISO 8601 dates, times and durations that strict OOXML and ods store."""

import datetime as dt
import math
import re

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.arrow import to_numpy
from cellsense.core.sheet import Kind
from cellsense.readers.workbooks.spans import Spans
from cellsense.values.storage import to_stored

_DURATION = re.compile(r"(-?)P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?)?")
_IN_A_DAY = (1, 24, 24 * 60, 24 * 60 * 60)


def read_moments(texts: Spans) -> tuple[Ints, Floats]:
    """Give each text's kind and days. One that is no date or time gives NaN."""
    encoded = texts.strings().dictionary_encode()
    read = np.array([_moment(text.strip()) for text in encoded.dictionary.to_pylist()], np.float64)
    kinds, days = read[to_numpy(encoded.indices, np.int32)].T
    return kinds.astype(np.int8), days


def _moment(text: str) -> tuple[Kind, str | float]:
    if duration := _DURATION.fullmatch(text[:40]):
        amounts = zip(duration.groups("0")[1:], _IN_A_DAY, strict=True)
        days = sum(float(amount) / count for amount, count in amounts)
        return Kind.TIME, -days if duration[1] else days
    is_time = ":" in text[:4]
    try:
        return to_stored((dt.time if is_time else dt.datetime).fromisoformat(text))
    except ValueError:
        return Kind.NUMBER, math.nan
