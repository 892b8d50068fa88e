"""The columns of a sheet that a table stands in, searched for its header and its rows."""

import re
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet
from cellsense.corrections.file import Mark
from cellsense.text.periods import MONTH
from cellsense.values import Values

# What changes from one edition of a report to the next: numbers and the names of months.
_CHANGING = re.compile(rf"\d[\d.,]*|[一二三四五六七八九十]+(?=月|季)|\b{MONTH}\b")
_CELLS_IN_A_LABEL = 3


def timeless(text: str) -> str:
    """Reduce a label to what stays the same from month to month."""
    return _CHANGING.sub("#", text.casefold())


class Strip:
    """All rows of a sheet, in the columns of one table."""

    def __init__(self, sheet: Sheet, values: Values, table: Range) -> None:
        self.sheet, self.values, self.table = sheet, values, table
        self._cells = sheet.cells_in(table._replace(top=0, bottom=sheet.bounds.bottom))
        self.filled_rows: Ints = np.unique(sheet.rows[self._cells])

    def texts(self, rows: Ints, column: int) -> list[str]:
        """Give the labels in one column; a blank is an empty text."""
        cells = np.flatnonzero(self.sheet.columns == column)
        cell_at = dict(zip(self.sheet.rows[cells].tolist(), cells.tolist(), strict=True))
        return self.values.labels(np.array([cell_at.get(row, -1) for row in rows.tolist()], int))

    def shifts(self, header: Mapping[tuple[int, int], str | None]) -> list[int]:
        """List by how many rows the header can be moved down so that the sheet matches it."""
        known = sorted((timeless(text), *at) for at, text in header.items() if text)
        if not known:
            return [0]
        shifts = self.filled_rows - known[-1][1]  # words sort after "#", and rule out the most
        shifts = shifts[shifts >= -self.table.top]
        for text, row, column in reversed(known):
            found = self.texts(shifts + row, column)
            shifts = shifts[np.array([timeless(other) == text for other in found], bool)]
        return [int(shift) for shift in shifts]

    def flanks(self, top: int, depth: int) -> dict[tuple[int, int], str]:
        """Give the filled cells that touch a header on its left and right."""
        sides = [self.table.left - 1, self.table.right]
        return {
            (int(self.sheet.rows[cell]), side): self.values.label(cell)
            for side in sides
            for cell in self.sheet.cells_in(Range(top, side, top + depth, side + 1)).tolist()
        }

    def is_note(self, row: int) -> bool:
        """Say whether a row is one lone text across several columns, as a note is."""
        cells = self.sheet.cells_in(self.table._replace(top=row, bottom=row + 1))
        return self.table.width > 2 and self.values.kinds[cells].tolist() == [Kind.TEXT]

    @cached_property
    def labels(self) -> dict[int, str]:
        """Each filled row's label: its first words, and whatever its first column holds."""
        cells = self._cells
        is_first = self.sheet.columns[cells] == self.table.left
        cells = cells[is_first | (self.values.kinds[cells] == Kind.TEXT)]
        rows = self.sheet.rows[cells]
        cells = cells[np.arange(len(rows)) - np.searchsorted(rows, rows) < _CELLS_IN_A_LABEL]
        parts: dict[int, list[str]] = {row: [] for row in self.filled_rows.tolist()}
        for row, text in zip(
            self.sheet.rows[cells].tolist(), self.values.labels(cells), strict=True
        ):
            parts[row].append(text)
        return {row: " | ".join(texts) for row, texts in parts.items()}

    def rows_labelled(self, label: str, top: int, bottom: int) -> list[int]:
        """List the rows from `top` to `bottom` that have exactly this label."""
        return [row for row, text in self.labels.items() if text == label and top <= row < bottom]

    def mark(self, row: int, top: int, bottom: int) -> Mark:
        """Describe a filled row so that it can be told from the others from `top` to `bottom`."""
        alike = self.rows_labelled(self.labels[row], top, bottom)
        return Mark(self.labels[row], alike.index(row) + 1, len(alike))

    def find(self, mark: Mark, top: int, bottom: int) -> int | None:
        """Find the row that a mark describes, if there is no doubt which it is."""
        rows = self.rows_labelled(mark.label, top, bottom)
        if not rows:
            label = timeless(mark.label)
            inside = (row for row in self.labels if top <= row < bottom)
            rows = [row for row in inside if timeless(self.labels[row]) == label]
        return rows[mark.nth - 1] if mark.nth <= len(rows) == mark.of else None


def header_depth(header: Mapping[tuple[int, int], str | None], table: Range) -> int:
    """Count the top rows of a table that its header landmarks fix in place."""
    return max((row + 1 - table.top for row, _ in header), default=0)
