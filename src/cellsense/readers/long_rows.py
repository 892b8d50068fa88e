"""Find the rows of delimited text that a delimiter without quotes has made too long."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints, indices
from cellsense.core.arrow import pick_strings, string_array
from cellsense.core.sheet import Sheet
from cellsense.errors import ReadError
from cellsense.readers.listing import listed

_FIGURES = re.compile(r"\W*\d[\d\W]*")
_SAMPLE, _MOST_MENDED = 50, 10_000


def with_rows_mended(sheet: Sheet, widths: Ints) -> tuple[Sheet, list[str]]:
    """Rejoin the fields of long rows where only one way fits their columns, and report them all.

    Raises:
        ReadError: A row is out of line, and several ways to mend it fit equally.
    """
    width = int(np.bincount(widths, minlength=1).argmax())
    long = _long_rows(widths, width)
    if not len(long):
        return sheet, []
    columns = _Columns([_fields(sheet, row, width) for row in indices(widths == width)[1:_SAMPLE]])
    places, ids, joined = sheet.columns.copy(), sheet.string_ids.copy(), list[str]()
    mended, left = [], []
    for row in long.tolist():
        fields, extra = _fields(sheet, row, widths[row]), int(widths[row]) - width
        start = (
            columns.split_field(fields, sheet.delimiter, row) if len(long) <= _MOST_MENDED else None
        )
        if start is None:
            left += [row] * any(fields[width:])
            continue
        cells = _cells(sheet, row)
        pieces = cells[(places[cells] >= start) & (places[cells] <= start + extra)]
        places[cells[places[cells] > start + extra]] -= extra
        places[pieces], ids[pieces] = start, len(sheet.strings) + len(joined)
        joined.append(sheet.delimiter.join(fields[start : start + extra + 1]))
        mended.append(row)
    outcomes = {"the split field was put back together": mended, "values may be out of line": left}
    warnings = [
        f"{_fault(rows, width, sheet.delimiter)}; {outcome}"
        for outcome, rows in outcomes.items()
        if rows
    ]
    strings = pa.concat_arrays([sheet.strings, string_array(joined)]) if joined else sheet.strings
    return replace(sheet, columns=places, string_ids=ids, strings=strings), warnings


def _long_rows(widths: Ints, width: int) -> Ints:
    """Find the longer rows that stand in a run of rows of the usual width."""
    is_long = widths > width
    if width < 2 or not is_long.any() or (widths == width).sum() < 3:
        return widths[:0]
    before = np.maximum.accumulate(np.where(is_long, 0, np.arange(len(widths))))
    return indices(is_long & (widths[before] == width))


def _fault(rows: Sequence[int], width: int, delimiter: str) -> str:
    places = listed([row + 1 for row in rows])
    name = {",": "comma", ";": "semicolon", "\t": "tab"}.get(delimiter, repr(delimiter))
    subject = f"rows {places} have" if len(rows) > 1 else f"row {places} has"
    return f"{subject} more fields than the usual {width}, as an unquoted {name} in a value gives"


def _cells(sheet: Sheet, row: int) -> Ints:
    return np.arange(*sheet.rows.searchsorted(np.array([row, row + 1], sheet.rows.dtype)))


def _fields(sheet: Sheet, row: int, width: int) -> list[str]:
    cells = _cells(sheet, row)
    texts = dict(
        zip(sheet.columns[cells].tolist(), pick_strings(sheet.strings, cells), strict=True)
    )
    return [texts.get(column, "") for column in range(width)]


class _Columns:
    """What the columns hold in rows of the usual width."""

    def __init__(self, rows: Sequence[Sequence[str]]) -> None:
        self._texts = [set(column) for column in zip(*rows, strict=True)]
        self._kinds = [set(map(_kind, texts)) for texts in self._texts]

    def split_field(self, fields: list[str], delimiter: str, row: int) -> int | None:
        """Find the column whose value was split, if the row fits only once that is undone."""
        width = len(self._texts)
        extra = len(fields) - width
        if self._fit(fields[:width]) >= 0:
            return None
        fits = []
        for start in range(width):
            pieces = fields[start : start + extra + 1]
            fit = self._fit([*fields[:start], delimiter.join(pieces), *fields[start + extra + 1 :]])
            is_phrase = pieces[1].startswith(" ")
            is_amount = pieces[0][-1:].isdigit() and re.fullmatch(r"\d{3}(\.\d+)?", pieces[1])
            fits.append(fit + 2 * bool(is_phrase or is_amount) if fit >= 0 and all(pieces) else -1)
        if max(fits) < 0:
            return None
        if fits.count(max(fits)) > 1:
            raise ReadError(f"{_fault([row], width, delimiter)}: put that value in quotes")
        return fits.index(max(fits))

    def _fit(self, fields: Sequence[str]) -> int:
        """Count the fields that their column already holds; -1 if one is of another kind."""
        if any(
            text and _kind(text) not in kinds
            for text, kinds in zip(fields, self._kinds, strict=True)
        ):
            return -1
        return sum(text in texts for text, texts in zip(fields, self._texts, strict=True))


def _kind(text: str) -> str:
    """Tell blanks, words, dates and other figures apart."""
    if not _FIGURES.fullmatch(text):
        return "words" if text.strip() else ""
    return "date" if re.search(r"\d[-/:]\d", text) else "figure"
