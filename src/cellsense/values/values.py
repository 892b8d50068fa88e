"""The typed values of a sheet's cells."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.arrays import Floats, Ints
from cellsense.arrow import from_numpy, string_array, take
from cellsense.cells import Value
from cellsense.sheet import Kind, Sheet
from cellsense.values.formats import is_code_format, show
from cellsense.values.judging import KIND_OF_FORM, judge
from cellsense.values.marks import as_label, as_shown, bare_strings
from cellsense.values.parsing import Readings, read_strings
from cellsense.values.storage import (
    DAY_MS,
    END_DAY,
    EXACT_INTEGERS,
    FIRST_DAY,
    UNIX_EPOCH,
    from_stored,
)


@dataclass(frozen=True, eq=False)
class Values:
    """The cells of one sheet after typing. Cell -1, a blank, has no value and no text."""

    sheet: Sheet
    kinds: Ints
    numbers: Floats  # NaN where a cell has none
    _bare: pa.Array  # the sheet's strings, trimmed and without footnote marks
    _readings: Readings
    warnings: tuple[str, ...] = ()

    @classmethod
    def guess(cls, sheet: Sheet) -> Values:
        """Read every cell on its own: "1,234" is a number, ".." missing, "00417" text."""
        bare = bare_strings(sheet.strings, sheet.superscripts)
        readings = read_strings(bare)
        return cls(sheet, *_guess(sheet, readings), bare, readings)

    def judged(self, groups: Ints) -> Values:
        """Read each cell as its group suggests: a column or row of data, numbered from 0.

        Cells of group -1, such as headers, keep their guess, but are never missing.
        """
        sheet, readings = self.sheet, self._readings
        kinds, numbers, ambiguous = judge(sheet, readings, *_guess(sheet, readings), groups)
        firsts = (
            ambiguous[np.unique(groups[ambiguous], return_index=True)[1]]
            if len(ambiguous)
            else ambiguous
        )
        warnings = tuple(
            f"{sheet.name}!{sheet.ref(cell)}: day and month are ambiguous in dates such as "
            f"{self.label(cell)!r}, so they were kept as text"
            for cell in firsts.tolist()
        )
        return replace(self, kinds=kinds, numbers=numbers, warnings=warnings)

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
        return as_label(self._bare_text(cell)) if cell >= 0 else ""

    def texts(self, cells: Ints | Sequence[int]) -> list[str]:
        """Give `text` for many cells."""
        sheet, cells = self.sheet, np.asarray(cells, np.intp)
        texts: list[str] = self._strings(sheet.strings, cells).to_pylist()
        if sheet.superscripts:
            is_raised = np.isin(sheet.string_ids[cells], list(sheet.superscripts))
            for position in np.flatnonzero(is_raised).tolist():
                texts[position] = self.text(cells[position])
        return [text or "" for text in texts]

    def labels(self, cells: Ints | Sequence[int]) -> list[str]:
        """Give `label` for many cells."""
        texts = self._strings(self._bare, np.asarray(cells, np.intp)).to_pylist()
        labels = {text: as_label(text or "") for text in set(texts)}
        return [labels[text] for text in texts]

    def to_arrow(self, cells: Ints | Sequence[int]) -> pa.Array:
        """Give the values of many cells in the one type that holds them all, or else as strings."""
        cells = np.asarray(cells, np.intp)
        if not len(self.kinds):
            return pa.nulls(len(cells), pa.float64())
        kinds = np.where(cells >= 0, self.kinds[cells], Kind.MISSING)
        valid = kinds < Kind.ERROR
        present = np.flatnonzero(np.bincount(kinds, minlength=Kind.ERROR)[: Kind.ERROR]).tolist()
        if len(present) > 1 or present == [Kind.TEXT]:
            return self._strings(self._bare, np.where(valid, cells, -1))
        if not present:
            return pa.nulls(len(cells), pa.float64())
        numbers = np.where(valid, self.numbers[cells], 0)
        array, arrow_type = _typed(present[0], numbers)
        return from_numpy(array, valid, arrow_type)

    def _bare_text(self, cell: int) -> str:
        string_id = self.sheet.string_ids.item(cell)
        return self._bare[string_id].as_py() if string_id >= 0 else self.text(cell)  # type: ignore[no-any-return]

    def _strings(self, strings: pa.Array, cells: Ints) -> pa.Array:
        """Pick each cell's string, or else show its number; a blank gives a null."""
        sheet = self.sheet
        if not len(sheet):
            return pa.nulls(len(cells), pa.string())
        ids = np.where(cells >= 0, sheet.string_ids[cells], -1)
        picked = take(strings, ids)
        is_stored = (ids < 0) & (cells >= 0)
        stored = cells[is_stored]
        if not len(stored):
            return picked
        codes = [sheet.styles[style].number_format for style in sheet.style_ids[stored].tolist()]
        shown = map(show, sheet.kinds[stored].tolist(), sheet.numbers[stored].tolist(), codes)
        return pc.replace_with_mask(picked, from_numpy(is_stored), string_array(shown))


def _guess(sheet: Sheet, readings: Readings) -> tuple[Ints, Floats]:
    is_text = sheet.kinds == Kind.TEXT.value
    kinds = np.where(is_text, KIND_OF_FORM[readings.forms][sheet.string_ids], sheet.kinds)
    numbers = readings.numbers[sheet.string_ids]
    np.copyto(numbers, sheet.numbers, where=~is_text)
    is_moment = (kinds == Kind.DATE.value) | (kinds == Kind.TIME.value)
    if is_moment.any():
        kinds[is_moment & ((numbers < FIRST_DAY) | (numbers >= END_DAY))] = Kind.NUMBER
    is_code_style = [is_code_format(style.number_format) for style in sheet.styles]
    if any(is_code_style):
        is_code = np.array(is_code_style)[sheet.style_ids] & (sheet.kinds == Kind.NUMBER)
        is_code &= (numbers >= 0) & (numbers == np.floor(numbers))
        kinds[is_code], numbers[is_code] = Kind.TEXT, np.nan
    return kinds, numbers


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
