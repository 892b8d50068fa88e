"""Read the numbers and dates in an array of strings, a shape at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.arrays import Bools, Floats, Ints
from cellsense.arrow import from_numpy, string_array, string_bytes, strings_from_bytes, to_numpy
from cellsense.values.spellings import CANDIDATE, MAX_LENGTH, TEXT, Form, Spelling, spell
from cellsense.values.storage import UNIX_EPOCH

_BATCH = 1 << 17  # strings; bounds the working memory
_FEW_SHAPES = 200  # below this, compiling the filter costs more than it saves
_ZERO, _NINE, _SLOT = b"09#"
_TO_SHAPE = bytes.maketrans(b"012345678", b"9" * 9)
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
_CENTURY_PIVOT = 30  # as Excel reads years of two digits


class Readings(NamedTuple):
    """What each string may mean. Arrays end in an entry for "no string", which id -1 picks."""

    forms: Ints
    numbers: Floats  # by decimal point, or month first; else by the other convention; else NaN
    sides: Ints  # 1 if only the first convention fits, -1 if only the second, else 0
    others: Floats  # by the second convention, where both fit and they differ; else NaN


def read_strings(strings: pa.Array) -> Readings:
    """Read trimmed strings by both conventions."""
    count = len(strings)
    forms, sides = np.zeros((2, count + 1), np.int8)
    numbers, others = np.full((2, count + 1), np.nan)
    for start in range(0, count, _BATCH):
        batch = slice(start, min(start + _BATCH, count))
        forms[batch], first, second, is_telling = _read_batch(strings[batch])
        no_first, no_second = np.isnan(first), np.isnan(second)
        numbers[batch] = np.where(no_first, second, first)
        sides[batch] = (no_second.view(np.int8) - no_first.view(np.int8)) * is_telling
        np.copyto(others[batch], second, where=~no_first & (first != second))
    return Readings(forms, numbers, sides, others)


def _read_batch(strings: pa.Array) -> tuple[Ints, Floats, Floats, Bools]:
    """Give forms, numbers by each convention, and whether a string is evidence for its own."""
    offsets, data = string_bytes(strings)
    raw = data.tobytes()
    shaped = np.frombuffer(bytearray(raw.translate(_TO_SHAPE) + b" "), np.uint8)
    starts = offsets[:-1]
    shaped[starts[np.frombuffer(raw + b" ", np.uint8)[starts] == _ZERO]] = _ZERO
    encoded = pc.dictionary_encode(strings_from_bytes(offsets, shaped))
    spellings, shape_ids = _spell_shapes(encoded.dictionary)
    ids = shape_ids[to_numpy(encoded.indices, np.int32)]
    forms = np.array([spelling.form for spelling in spellings], np.int8)[ids]
    is_telling = np.ones(len(ids), bool)
    if not any(spelling.templates != TEXT.templates for spelling in spellings):
        nothing = np.full(len(ids), np.nan)
        return forms, nothing, nothing, is_telling

    digits = _Digits(offsets, data, ids)
    spans = [spelling.digits for spelling in spellings]
    first, second = (
        digits.fill([spelling.templates[side] for spelling in spellings], spans) for side in (0, 1)
    )
    if any(spelling.form in (Form.DATE, Form.TIME) for spelling in spellings):
        at = np.flatnonzero((forms == Form.DATE) | (forms == Form.TIME))
        clocks = [spelling.clock for spelling in spellings]
        spans = [(s.digits[1], s.digits[1] + s.clock.count("#")) for s in spellings]
        half_days, year_first, is_either = np.array(
            [(s.half_day, s.year_first, s.templates[0] == s.templates[1]) for s in spellings]
        )[ids[at]].T
        times = _to_times(digits.fill(clocks, spans)[at], half_days)
        is_time = forms[at] == Form.TIME
        for side, numbers in enumerate((first, second)):
            numbers[at] = np.where(is_time, 0, _to_days(numbers[at], year_first, side)) + times
        forms[at[np.isnan(first[at]) & np.isnan(second[at])]] = Form.TEXT
        is_telling[at] = is_either  # "3 May 2024" says nothing of 03/05/2024
    return forms, first, second, is_telling


def _spell_shapes(shapes: pa.Array) -> tuple[list[Spelling], Ints]:
    """List the distinct spellings, and which one each shape has."""
    candidates: Ints = np.arange(len(shapes))
    if len(shapes) > _FEW_SHAPES:
        candidates = np.flatnonzero(to_numpy(pc.match_substring_regex(shapes, CANDIDATE), bool))
    index = {TEXT: 0}
    ids = np.zeros(len(shapes), np.int32)
    ids[candidates] = [
        index.setdefault(spell(shape), len(index)) if len(shape) <= MAX_LENGTH else 0
        for shape in shapes.take(from_numpy(candidates)).to_pylist()
    ]
    return list(index), ids


class _Digits:
    """The digits of some strings, to be poured into the templates of their spellings."""

    def __init__(self, offsets: Ints, data: Ints, ids: Ints) -> None:
        is_digit = data - np.uint8(_ZERO) < 10
        self._digits = data[is_digit]
        before = np.zeros(len(data) + 1, np.int32)
        np.cumsum(is_digit, out=before[1:])
        self._starts = before[offsets[:-1]]
        self._ids = ids

    def fill(self, templates: Sequence[str], spans: Sequence[tuple[int, int]]) -> Floats:
        """Fill each string's template from a span of its digits, and read the result."""
        offsets, data = string_bytes(string_array(templates).take(from_numpy(self._ids)))
        counts = np.array([template.count("#") for template in templates], np.int32)[self._ids]
        starts = self._starts + np.array([start for start, _ in spans], np.int32)[self._ids]
        picks = np.repeat(starts + counts - np.cumsum(counts, dtype=np.int32), counts)
        picks += np.arange(len(picks), dtype=np.int32)
        filled = data.copy()
        filled[data == _SLOT] = self._digits[picks]
        literals = strings_from_bytes(offsets, filled)
        numbers = to_numpy(literals.cast(pa.float64()), np.float64)
        return np.where(np.isinf(numbers), np.nan, numbers)


def _to_days(packed: Floats, year_first: Ints, side: int) -> Floats:
    """Turn YYYYMMDD, or MMDDYYYY (side 0) or DDMMYYYY (side 1), into day counts."""
    fields = np.nan_to_num(packed).astype(np.int64)
    pair = fields // 1_000_000, fields // 10_000 % 100
    years = np.where(year_first, fields // 10_000, fields % 10_000)
    months = np.where(year_first, fields // 100 % 100, pair[side])
    days = np.where(year_first, fields % 100, pair[1 - side])
    years += np.where(years < _CENTURY_PIVOT, 2000, np.where(years < 100, 1900, 0))
    month_counts = (years - 1970) * 12 + months - 1
    start, stop = (
        (month_counts + step).astype("M8[M]").astype("M8[D]").astype(np.int64) for step in (0, 1)
    )
    is_real = (months >= 1) & (months <= 12) & (days >= 1) & (days <= stop - start)
    is_real &= (years >= 1000) & (years < 2500)
    return np.where(is_real, start + days - 1 + UNIX_EPOCH, np.nan)


def _to_times(packed: Floats, half_days: Ints) -> Floats:
    """Turn HHMMSS into fractions of a day."""
    hours, minutes, seconds = packed // 10_000, packed // 100 % 100, packed % 100
    is_real = (minutes < 60) & (seconds < 60) & ((half_days == 0) | (hours <= 12))
    hours = np.where(half_days, hours % 12 + 12 * (half_days - 1), hours)
    return np.where(is_real, (hours * 3600 + minutes * 60 + seconds) / 86_400, np.nan)
