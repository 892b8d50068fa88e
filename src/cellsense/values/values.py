"""The typed values of a sheet's cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Floats, Ints, indices, is_new
from cellsense.core.arrow import from_numpy, pick_strings, string_array, take, to_numpy
from cellsense.core.cells import Value
from cellsense.core.sheet import Kind, Sheet
from cellsense.values.currencies import currencies_of
from cellsense.values.formats import format_kind, is_code_format, show, writer
from cellsense.values.judging import Guess, judge
from cellsense.values.marks import as_label, as_shown, bare_strings, noted_marks
from cellsense.values.parsing import NOTHING, read_strings
from cellsense.values.spellings import KIND_OF_FORM, Form
from cellsense.values.storage import (
    DAY_MS,
    END_DAY,
    EXACT_INTEGERS,
    FIRST_DAY,
    UNIX_EPOCH,
    from_stored,
)

_MAX_WARNINGS = 20
_DATES = "day and month are ambiguous in dates such as {text!r}, so they were kept as text"
_POINTS = "the point in {text!r} may mark decimals or thousands, and it was read as {value}"
_CURRENCIES = "{text!r} is in another currency than the amounts before it, so do not add them up"
_MISSING = np.int8(Kind.MISSING)
_WHOLE = re.compile("[1-9][0-9]{0,14}")
_PADDED_YEAR = re.compile(r"(1)[, ]?(9[0-9]{2})(?:\.0+)?|(2)[, ]?(0[0-9]{2})(?:\.0+)?")


@dataclass(frozen=True, eq=False)
class Values:
    """The cells of one sheet after typing. Cell -1, a blank, has no value and no text."""

    sheet: Sheet
    kinds: Ints
    numbers: Floats  # NaN where a cell has none
    _guess: Guess
    warnings: tuple[str, ...] = ()
    # The labels asked for so far, by cell. Every stage reads the same few headers.
    _labels: dict[int, str] = field(default_factory=lambda: {-1: ""})

    @classmethod
    def guess(cls, sheet: Sheet) -> Values:
        """Read every cell on its own: "1,234" is a number, ".." missing, "00417" text."""
        guess = _guess(sheet)
        return cls(sheet, guess.kinds, guess.numbers, guess)

    def judged(self, groups: Ints) -> Values:
        """Read each cell as its group suggests: a column or row of data, numbered from 0.

        Cells of group -1, such as headers, keep their guess, but are never missing.
        """
        kinds, numbers, dates, points = judge(self.sheet, self._guess, groups)
        judged = replace(self, kinds=kinds, numbers=numbers)

        doubts = {_DATES: dates, _POINTS: points, _CURRENCIES: judged._in_other_currency(groups)}
        warnings = [
            f"{self.sheet.name}!{self.sheet.ref(cell)}: "
            + doubt.format(text=self.text(cell).strip(), value=judged.value(cell))
            for doubt, cells in doubts.items()
            if len(cells)
            for firsts in [np.unique(groups[cells], return_index=True)[1]]
            for cell in np.sort(cells[firsts])[:_MAX_WARNINGS].tolist()
        ]
        return replace(judged, warnings=tuple(warnings))

    def with_texts(self, texts: Mapping[int, str]) -> Values:
        """Give some cells another label and value. What the sheet shows in them stays."""
        if not texts:
            return self
        cells, guess = list(texts), self._guess
        ids, kinds, numbers = guess.string_ids.copy(), self.kinds.copy(), self.numbers.copy()
        ids[cells] = len(guess.strings) + np.arange(len(cells))
        numbers[cells] = [int(t) if _WHOLE.fullmatch(t) else np.nan for t in texts.values()]
        kinds[cells] = np.where(np.isnan(numbers[cells]), Kind.TEXT, Kind.NUMBER)
        added = string_array(texts.values()).cast(guess.strings.type)
        guess = guess._replace(strings=pa.concat_arrays([guess.strings, added]), string_ids=ids)
        return replace(self, kinds=kinds, numbers=numbers, _guess=guess, _labels={-1: ""})

    def _in_other_currency(self, groups: Ints) -> Ints:
        """Find the amounts whose currency is not that of the first in their group."""
        if self._guess.currencies is None:
            return groups[:0]
        ids = self._guess.currencies.ids
        cells = indices((ids[:-1] >= 0) & (groups >= 0) & (self.kinds == Kind.NUMBER.value))
        _, firsts, places = np.unique(groups[cells], return_index=True, return_inverse=True)
        differs: Bools = ids[cells] != ids[cells[firsts]][places]
        return cells[differs]

    def value(self, cell: int) -> Value:
        """Give a cell's typed value: None for a missing-value mark or an error."""
        if cell < 0:
            return None
        kind = self.kinds.item(cell)
        if kind == Kind.TEXT:
            return self._bare_text(cell)
        return from_stored(kind, self.numbers.item(cell))

    def text(self, cell: int) -> str:
        """Give a cell as the sheet shows it."""
        if cell < 0:
            return ""
        sheet = self.sheet
        string_id = sheet.string_ids.item(cell)
        if string_id >= 0:
            return as_shown(sheet.strings[string_id].as_py(), sheet.superscripts.get(string_id, ()))
        code = sheet.styles[sheet.style_ids.item(cell)].number_format
        return show(sheet.kinds.item(cell), sheet.numbers.item(cell), code)

    def label(self, cell: int) -> str:
        """Give a cell as a header: trimmed, spaces folded, with no footnote mark or leader dots."""
        if (label := self._labels.get(cell)) is None:
            label = self._labels[cell] = self._as_label(cell, self._bare_text(cell))
        return label

    def _as_label(self, cell: int, bare: str) -> str:
        is_written = self._guess.string_ids.item(cell) >= 0
        return as_label(bare, self._noted_marks) if is_written else _number_label(bare)

    def texts(self, cells: Ints | Sequence[int]) -> list[str]:
        """Give `text` for many cells."""
        sheet, cells = self.sheet, np.asarray(cells, np.intp)
        ids = np.where(cells >= 0, sheet.string_ids[cells], -1) if len(sheet) else cells
        texts: list[str] = pick_strings(sheet.strings, ids)
        if sheet.superscripts:
            for position, string_id in enumerate(ids.tolist()):
                if string_id in sheet.superscripts:
                    texts[position] = as_shown(texts[position], sheet.superscripts[string_id])
        if None not in texts:
            return texts
        shown = np.array(texts, object)
        shown[cells < 0] = ""
        stored = indices((ids < 0) & (cells >= 0))
        cells = cells[stored]
        for look, own in _by_key(sheet.style_ids[cells] * len(Kind) + sheet.kinds[cells]):
            style, kind = divmod(look, len(Kind))
            write = writer(kind, sheet.styles[style].number_format)
            shown[stored[own]] = _for_distinct(write, sheet.numbers[cells[own]])
        return list(shown)

    def values(self, cells: Ints) -> list[Value]:
        """Give `value` for many cells, none of them blank."""
        values = np.empty(len(cells), object)
        for kind, own in _by_key(self.kinds[cells]):
            if kind == Kind.TEXT:
                values[own] = self._bare_texts(cells[own])
            else:
                values[own] = _for_distinct(partial(from_stored, kind), self.numbers[cells[own]])
        return list(values)

    def labels(self, cells: Ints | Sequence[int]) -> list[str]:
        """Give `label` for many cells."""
        known = self._labels
        listed = cells.tolist() if isinstance(cells, np.ndarray) else cells
        if new := list({cell for cell in listed if cell not in known}):
            texts = self._bare_texts(np.array(new))
            known.update(zip(new, map(self._as_label, new, texts), strict=True))
        return [known[cell] for cell in listed]

    def label_rows(self, cells: Ints) -> list[list[str]]:
        """Give `label` for each cell of a matrix, row by row."""
        labels, width = self.labels(cells.ravel()), cells.shape[1]
        return [labels[row * width : (row + 1) * width] for row in range(len(cells))]

    def numbers_at(self, cells: Ints) -> Floats:
        """Give the number in each cell; NaN for a blank, a date or anything else."""
        is_number = (cells >= 0) & (self.kinds[cells] == Kind.NUMBER.value)
        return np.where(is_number, self.numbers[cells], np.nan)

    def to_arrow(self, cells: Ints | Sequence[int]) -> pa.Array:
        """Give the values of many cells in the one type that holds them all, or else as strings."""
        cells = np.asarray(cells, np.intp)
        kinds = np.where(cells >= 0, self.kinds[cells], _MISSING) if len(self.sheet) else cells[:0]
        valid = kinds < Kind.ERROR.value
        present = indices(np.bincount(kinds)[: Kind.ERROR.value]).tolist()
        if not present:
            return _nulls(len(cells))
        if len(present) > 1 or present == [Kind.TEXT]:
            return self.to_strings(cells)
        array, arrow_type = _typed(present[0], np.where(valid, self.numbers[cells], 0))
        return from_numpy(array, valid, arrow_type)

    def to_strings(self, cells: Ints) -> pa.Array:
        """Give text as it is written, and stored values in full, which a format may round."""
        kinds = np.where(cells >= 0, self.kinds[cells], Kind.ERROR.value)
        ids = np.where(kinds != Kind.ERROR.value, self._guess.string_ids[cells], -1)
        strings, is_stored = take(self._guess.strings, ids), (kinds < Kind.ERROR.value) & (ids < 0)
        if not is_stored.any():
            return strings
        spelled = string_array(map(str, self.values(cells[is_stored])))
        return pc.replace_with_mask(strings, from_numpy(is_stored), spelled)

    def is_percent(self, cells: Ints) -> Bools:
        """Mark the numbers that are written, or formatted, as percentages."""
        is_percent: Bools = self._percentages[cells] & (cells >= 0)
        return is_percent

    @cached_property
    def _percentages(self) -> Bools:
        is_shown_so = np.array(["%" in style.number_format for style in self.sheet.styles])
        has_sign = to_numpy(pc.match_substring(self.sheet.strings, "%"), bool)
        is_so: Bools = (
            is_shown_so[self.sheet.style_ids] | np.append(has_sign, False)[self.sheet.string_ids]
        )
        is_so &= self.kinds == Kind.NUMBER.value
        return is_so

    def is_flagged(self, cells: Ints) -> Bools:
        """Mark the numbers that are written with letters, such as ``12.5 p`` and ``33g``."""
        forms = self._guess.forms[cells]
        has_unit = (forms == Form.MEASURED.value) & (self.kinds[cells] == Kind.NUMBER.value)
        is_flagged: Bools = ((forms == Form.FLAGGED.value) | has_unit) & (cells >= 0)
        return is_flagged

    def differing_currencies(self, cells: Ints) -> pa.Array | None:
        """Give the currency of each cell, if they have more than one."""
        if self._guess.currencies is None:
            return None
        names, ids = self._guess.currencies.names, self._guess.currencies.ids[cells]
        return take(names, ids) if ((ids >= 0) & (ids != ids.max(initial=-1))).any() else None

    @cached_property
    def _noted_marks(self) -> frozenset[str]:
        return noted_marks(self._guess.strings)

    def _bare_text(self, cell: int) -> str:
        string_id = self._guess.string_ids.item(cell)
        return str(self._guess.strings[string_id].as_py()) if string_id >= 0 else self.text(cell)

    def _bare_texts(self, cells: Ints) -> list[str]:
        texts = pick_strings(self._guess.strings, self._guess.string_ids[cells])
        pairs = zip(cells.tolist(), texts, strict=True)
        return [self.text(cell) if text is None else text for cell, text in pairs]


def _by_key(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Give each distinct key with the places that have it."""
    order = keys.argsort(kind="stable")
    starts = indices(is_new(keys[order])).tolist()
    for start, stop in pairwise([*starts, len(keys)]):
        yield keys.item(order[start]), order[start:stop]


def _for_distinct(convert: Callable[[float], object], numbers: Floats) -> NDArray[Any]:
    """Convert numbers to objects, each distinct one once."""
    found, places = np.unique(numbers, return_inverse=True)
    return np.fromiter(map(convert, found.tolist()), object, len(found))[places]


@lru_cache(maxsize=1)
def _nulls(count: int) -> pa.Array:
    """Give one array for all the empty columns of a table."""
    return pa.nulls(count, pa.float64())


def _number_label(shown: str) -> str:
    """Undo what the format of the figures below does to a year: 2,024 or 2024.00."""
    match = _PADDED_YEAR.fullmatch(shown)
    return "".join(match.groups("")) if match else shown


def _guess(sheet: Sheet) -> Guess:
    strings = bare_strings(sheet.strings, sheet.superscripts)
    readings, ids = read_strings(strings), sheet.string_ids
    forms, numbers, evidence = readings.forms[ids], readings.numbers[ids], readings.evidence[ids]
    is_stored = sheet.kinds != Kind.TEXT.value
    kinds = np.where(is_stored, sheet.kinds, np.array(KIND_OF_FORM, np.int8)[forms])
    np.copyto(numbers, sheet.numbers, where=is_stored)
    is_stated = ~is_stored & ~np.isnan(sheet.numbers)
    if is_stated.any():  # a web page saved by a spreadsheet keeps the number beside its text
        is_near = np.abs(numbers - sheet.numbers) < 366  # else the file counts days from 1904
        is_stated &= (kinds == Kind.NUMBER.value) | ((kinds == Kind.DATE.value) & is_near)
        numbers[is_stated], evidence[is_stated] = sheet.numbers[is_stated], NOTHING
    is_moment = (kinds == Kind.DATE.value) | (kinds == Kind.TIME.value)
    if is_moment.any():
        kinds[is_moment & ((numbers < FIRST_DAY) | (numbers >= END_DAY))] = Kind.NUMBER
    is_code_style = [is_code_format(style.number_format) for style in sheet.styles]
    if any(is_code_style):
        is_code = np.array(is_code_style)[sheet.style_ids] & (sheet.kinds == Kind.NUMBER.value)
        is_code &= (numbers >= 0) & (numbers == np.floor(numbers))
        kinds[is_code], numbers[is_code] = Kind.TEXT, np.nan
    is_date_style = [format_kind(style.number_format) == Kind.DATE for style in sheet.styles]
    if any(is_date_style):  # a formula that looks up a blank date gives 0
        is_void = np.array(is_date_style)[sheet.style_ids] & (sheet.kinds == Kind.NUMBER.value)
        is_void &= numbers == 0
        kinds[is_void], numbers[is_void] = Kind.MISSING, np.nan
    amounts = indices((forms == Form.MONEY.value) | (forms == Form.WEAK_MONEY.value))
    currencies = currencies_of(sheet, strings, amounts)
    return Guess(strings, ids, kinds, numbers, forms, evidence, currencies)


def _typed(kind: int, numbers: Floats) -> tuple[Ints | Floats, pa.DataType | None]:
    """Convert stored numbers of one kind to what an Arrow type holds."""
    if kind == Kind.BOOLEAN:
        return numbers.astype(bool), None
    if kind == Kind.NUMBER:
        is_whole = ((numbers == np.floor(numbers)) & (np.abs(numbers) <= EXACT_INTEGERS)).all()
        return numbers.astype(np.int64) if is_whole else numbers, None
    milliseconds = np.rint(numbers * DAY_MS).astype(np.int64)
    if kind == Kind.TIME:
        in_a_day = ((milliseconds >= 0) & (milliseconds < DAY_MS)).all()
        return milliseconds * 1000, pa.time64("us") if in_a_day else pa.duration("us")
    milliseconds -= UNIX_EPOCH * DAY_MS
    if (milliseconds % DAY_MS).any():
        return milliseconds * 1000, pa.timestamp("us")
    return (milliseconds // DAY_MS).astype(np.int32), pa.date32()
