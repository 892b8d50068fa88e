"""The columns of a sheet that a table stands in, searched for rows by their labels."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind
from cellsense.corrections.file import Mark
from cellsense.text.periods import MONTH
from cellsense.values import Values

# What changes from one edition of a report to the next: numbers and the names of months.
_CHANGING = re.compile(rf"\d[\d.,]*|[一二三四五六七八九十]+(?=月|季)|(?<![a-z]){MONTH}(?![a-z])")
CHANGES = "\0"  # stands for those
_CELLS_IN_A_LABEL = 3
_BETWEEN = " | "


def timeless(text: str) -> str:
    """Reduce a label to what stays the same from month to month."""
    return _CHANGING.sub(CHANGES, text.casefold())


class Strip:
    """All rows of a sheet, in the columns of one table."""

    def __init__(self, values: Values, table: Range) -> None:
        self.sheet, self.values, self.table = values.sheet, values, table
        self._cells = self.sheet.cells_in(table._replace(top=0, bottom=self.sheet.bounds.bottom))
        self.filled_rows: Ints = np.unique(self.sheet.rows[self._cells])

    def is_caption(self, row: int) -> bool:
        """Say whether a row is one lone text across several columns, as a note or a section is."""
        return self.table.width > 2 and self.values.kinds[self._row(row)].tolist() == [Kind.TEXT]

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
        return {row: _BETWEEN.join(texts) for row, texts in parts.items()}

    def rows_labelled(self, label: str, top: int, bottom: int) -> list[int]:
        """List the rows from `top` to `bottom` that have exactly this label."""
        return [row for row in self._rows_by_label.get(label, ()) if top <= row < bottom]

    def mark(self, row: int, top: int, bottom: int) -> Mark:
        """Describe a filled row so that it can be told from the others from `top` to `bottom`."""
        alike = self.rows_labelled(self.labels[row], top, bottom)
        return Mark(self.labels[row], alike.index(row) + 1, len(alike))

    def find(self, mark: Mark, top: int, bottom: int) -> int | None:
        """Find the row that a mark describes, if there is no doubt which it is."""
        rows = next(filter(None, self._candidates(mark.label, top, bottom)), [])
        return rows[mark.nth - 1] if mark.nth <= len(rows) == mark.of else None

    def _candidates(self, label: str, top: int, bottom: int) -> Iterator[list[int]]:
        """List the rows with this label, then those that match it more and more loosely."""
        yield self.rows_labelled(label, top, bottom)
        inside = {row: text for row, text in self.labels.items() if top <= row < bottom}
        # Whether "F" or "x" is a word or stands for a missing value depends on its column.
        first, *others = label.split(_BETWEEN)
        yield [
            row
            for row, text in inside.items()
            if text.partition(_BETWEEN)[0] == first
            and {*others} <= {*self.values.labels(self._row(row))}
        ]
        label = timeless(label)
        yield [row for row, text in inside.items() if timeless(text) == label]

    @cached_property
    def _rows_by_label(self) -> dict[str, list[int]]:
        rows = defaultdict(list)
        for row, label in self.labels.items():
            rows[label].append(row)
        return rows

    def _row(self, row: int) -> Ints:
        return self.sheet.cells_in(self.table._replace(top=row, bottom=row + 1))
