"""Read the numbers and dates in an array of strings, a shape at a time."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import Floats, Ints, indices
from cellsense.core.arrow import (
    from_numpy,
    pick_strings,
    string_array,
    string_bytes,
    strings_from_bytes,
    to_numpy,
)
from cellsense.values.currencies import TO_SHAPE
from cellsense.values.spellings import CANDIDATE, MAX_LENGTH, NO_NUMBER, TEXT, Form, Spelling, spell
from cellsense.values.storage import UNIX_EPOCH

# What a string says of the conventions: decimal point or month first, against their opposites.
NOTHING, ONLY_FIRST, ONLY_SECOND, FIRST_IS_GREATER, SECOND_IS_GREATER = range(5)

_BATCH = 1 << 16  # strings; bounds the working memory
_FEW_SHAPES = 500  # below this, compiling the filter costs more than it saves
_ZERO, _SLOT = b"0#"
_OTHER_ZEROS = "０٠۰०০๐"  # full-width, Arabic, Persian, Devanagari, Bengali, Thai
_OTHER_DIGITS = {ord(zero) + digit: str(digit) for zero in _OTHER_ZEROS for digit in range(10)}
_TO_ASCII = _OTHER_DIGITS | str.maketrans({"٫": ".", "٬": ","})
_POWER = re.compile(r"(?<=\d) ?[x×*·] ?10([⁻⁺]?[⁰¹²³⁴-⁹]{1,3})$")
_LOWERED = str.maketrans("⁻⁺⁰¹²³⁴⁵⁶⁷⁸⁹", "-+0123456789")
_RESPELLED = f"[{''.join(map(chr, _OTHER_DIGITS))}]|10[⁻⁺⁰¹²³⁴-⁹]"
# How those begin in UTF-8: a scan costs less than compiling a pattern.
_RESPELLED_BYTES = re.compile(rb"\xef\xbc[\x90-\x99]|\xd9|\xdb|\xe0|\xe2\x81|\xc2[\xb2\xb3\xb9]")
_ORDERS = "", "ymd", "mdy", "dmy"  # the other reading of a date is in the next order
_NO_DATE = re.compile(
    r"0+\W0+\W0+\b|1900\W01\W00|(?:0?0\W0?1|0?1\W0?0)\W1900"
)  # day 0, as exported
_CENTURY_PIVOT = 30  # as Excel reads years of two digits


class Readings(NamedTuple):
    """What each string may mean. Arrays end in an entry for "no string", which id -1 picks."""

    forms: Ints
    numbers: Floats  # NaN if no convention fits
    evidence: Ints


def read_strings(strings: pa.Array, *, prefer_second: bool = False) -> Readings:
    """Read trimmed strings by the convention that fits them, or the preferred one if both do."""
    count = len(strings)
    forms, evidence = np.zeros((2, count + 1), np.int8)
    numbers = np.full(count + 1, np.nan)
    for start in range(0, count, _BATCH):
        span = slice(start, min(start + _BATCH, count))
        batch = _Batch(strings[span])
        forms[span] = batch.spread([spelling.form for spelling in batch.spellings], np.int8)
        numbers[span] = batch.read([spelling.template for spelling in batch.spellings], False)
        evidence[span] = batch.spread(list(map(_evidence, batch.spellings)), np.int8)
        doubtful = indices(evidence[span] == FIRST_IS_GREATER)
        if len(doubtful):
            second = batch.read([spelling.other for spelling in batch.spellings], True)[doubtful]
            doubtful += start
            first = numbers[doubtful]
            evidence[doubtful] = _compare(first, second)
            is_taken = np.isnan(first) | (prefer_second & ~np.isnan(second))
            numbers[doubtful] = np.where(is_taken, second, first)
    unreal = indices(np.isnan(numbers) & (forms >= Form.DIGITS.value))  # such as 31 February
    texts = pick_strings(strings, unreal)
    forms[unreal] = [Form.MARK if _NO_DATE.match(text) else Form.TEXT for text in texts]
    return Readings(forms, numbers, evidence)


def _evidence(spelling: Spelling) -> int:
    if spelling.other != NO_NUMBER:
        return FIRST_IS_GREATER  # until both are read
    return {".": ONLY_FIRST, ",": ONLY_SECOND}.get(spelling.point, NOTHING)


def _compare(first: Floats, second: Floats) -> Ints:
    evidence = np.where(np.abs(first) > np.abs(second), FIRST_IS_GREATER, SECOND_IS_GREATER)
    no_first, no_second = np.isnan(first), np.isnan(second)
    evidence[no_second], evidence[no_first] = ONLY_FIRST, ONLY_SECOND
    evidence[(first == second) | (no_first & no_second)] = NOTHING
    return evidence


def _respelled(text: str) -> str:
    """Write the digits of other scripts, and a power of ten, as a program would."""
    text = _POWER.sub(lambda power: f"e{int(power[1].translate(_LOWERED)):+}", text)
    return text.translate(_TO_ASCII)


class _Batch:
    """Some strings, as their spellings and the digits to pour into those spellings' templates."""

    def __init__(self, strings: pa.Array) -> None:
        offsets, data = string_bytes(strings)
        if data.max(initial=0) >= 0xC2 and _RESPELLED_BYTES.search(data.data):
            is_odd = pc.match_substring_regex(strings, _RESPELLED)
            odd = string_array(map(_respelled, strings.filter(is_odd).to_pylist()))
            offsets, data = string_bytes(pc.replace_with_mask(strings, is_odd, odd))
        raw, starts = data.tobytes() + b" ", offsets[:-1]
        shaped = np.frombuffer(bytearray(raw).translate(TO_SHAPE), np.uint8)
        shaped[starts[np.frombuffer(raw, np.uint8).take(starts) == _ZERO]] = _ZERO
        encoded = pc.dictionary_encode(strings_from_bytes(offsets, shaped))
        self.spellings, shape_ids = _spell_shapes(encoded.dictionary)
        self._ids = shape_ids.take(to_numpy(encoded.indices, np.int32))
        self._data = data
        self._digit_places = indices(data - np.uint8(_ZERO) < 10)
        self._starts = starts

    def spread(self, by_spelling: Sequence[int], dtype: type = np.intp) -> Ints:
        """Give each string the entry of its spelling."""
        return np.array(by_spelling, dtype).take(self._ids)

    def read(self, templates: Sequence[str], is_other: bool) -> Floats:
        """Give each string's number, or its days, by the template of its spelling."""
        numbers = self._fill(templates)
        spellings = self.spellings
        if any(s.order and t != NO_NUMBER for s, t in zip(spellings, templates, strict=True)):
            orders = self.spread([_ORDERS.index(s.order) for s in spellings], np.int8)
            dates = indices((orders > 0) & ~np.isnan(numbers))
            numbers[dates] = _to_days(numbers[dates], orders[dates] + is_other)
        if any(spelling.clock != NO_NUMBER for spelling in spellings):
            skipped = [template.count("#") for template in templates]
            clocks = self._fill([spelling.clock for spelling in spellings], skipped)
            timed = indices(~np.isnan(clocks))
            half_days = self.spread([spelling.half_day for spelling in spellings])
            numbers[timed] += _to_times(clocks[timed], half_days[timed])
        return numbers

    def _fill(self, templates: Sequence[str], skipped: Sequence[int] | None = None) -> Floats:
        """Fill each string's template with its digits, past those skipped, and read the result."""
        numbers = np.full(len(self._ids), np.nan)
        chosen = indices(self.spread([template != NO_NUMBER for template in templates], bool))
        if not len(chosen):
            return numbers
        ids = self._ids.take(chosen)
        offsets, data = string_bytes(string_array(templates).take(from_numpy(ids)))
        counts = np.array([template.count("#") for template in templates]).take(ids)
        starts = np.searchsorted(self._digit_places, self._starts.take(chosen))
        if skipped:
            starts += np.take(skipped, ids)
        picks = np.repeat(starts + counts - counts.cumsum(), counts)
        picks += np.arange(len(picks))
        filled = data.copy()
        filled[data == _SLOT] = self._data.take(self._digit_places.take(picks))
        read = to_numpy(strings_from_bytes(offsets, filled).cast(pa.float64()), np.float64)
        numbers[chosen] = np.where(np.isinf(read), np.nan, read)
        return numbers


def _spell_shapes(shapes: pa.Array) -> tuple[list[Spelling], Ints]:
    """List the distinct spellings, and which one each shape has."""
    ids = np.zeros(len(shapes), np.int32)
    candidates: Ints | slice = slice(None)
    if len(shapes) > _FEW_SHAPES:
        candidates = indices(to_numpy(pc.match_substring_regex(shapes, CANDIDATE), bool))
        shapes = shapes.take(from_numpy(candidates))
    index = {TEXT: 0}
    ids[candidates] = [
        index.setdefault(spell(shape), len(index)) if len(shape) <= MAX_LENGTH else 0
        for shape in shapes.to_pylist()
    ]
    return list(index), ids


def _to_days(packed: Floats, orders: Ints) -> Floats:
    """Turn dates of eight digits, in one of `_ORDERS`, into day counts."""
    high, low = np.divmod(packed.astype(np.int32), 10_000)
    is_year_first, is_day_first = orders == _ORDERS.index("ymd"), orders == _ORDERS.index("dmy")
    years, pair = np.where(is_year_first, (high, low), (low, high))
    one, two = np.divmod(pair, 100)
    months, days = np.where(is_day_first, (two, one), (one, two))
    is_short = (years < 100) & ~is_year_first
    years += is_short * np.where(years < _CENTURY_PIVOT, 2000, 1900)
    month_counts = (years - 1970) * 12 + months - 1
    start, stop = (
        (month_counts + step).astype("M8[M]").astype("M8[D]").astype(np.int64) for step in (0, 1)
    )
    is_real = (months >= 1) & (months <= 12) & (days >= 1) & (days <= stop - start)
    is_real &= (years >= 1000) & ((years < 2500) | (years == 9999))  # databases' "no end"
    return np.where(is_real, start + days - 1 + UNIX_EPOCH, np.nan)


def _to_times(packed: Floats, half_days: Ints) -> Floats:
    """Turn HHMMSS into fractions of a day."""
    hours, minutes, seconds = packed // 10_000, packed // 100 % 100, packed % 100
    is_real = (minutes < 60) & (seconds < 60) & ((half_days == 0) | (hours <= 12))
    hours = np.where(half_days, hours % 12 + 12 * (half_days - 1), hours)
    return np.where(is_real, (hours * 3600 + minutes * 60 + seconds) / 86_400, np.nan)
