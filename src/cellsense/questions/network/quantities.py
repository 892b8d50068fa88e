"""A table's cells as numbers and days, for comparing and for arithmetic."""

from __future__ import annotations

import re
import warnings
from functools import cached_property, lru_cache

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.cells import DATA, TableKind
from cellsense.core.sheet import Kind
from cellsense.questions.network.conditions import Condition, month_number
from cellsense.structure.layout import Layout
from cellsense.structure.wording import label_keys
from cellsense.text import lexicon

_WITH_UNIT = re.compile(rf"([^0-9]{{0,3}}?)(-?{lexicon.NUMERAL}) ?([^0-9]{{0,8}})")
_EPOCH = np.datetime64("1899-12-30")


@lru_cache(1 << 12)
def read_quantity(text: str) -> tuple[float, str]:
    """Read "65 kg", "3月" or "March" as a number and its unit; the number is NaN for other text."""
    text = lexicon.fold(text).strip()
    if match := _WITH_UNIT.fullmatch(text):
        return float(match[2].replace(",", "")), match[1] + match[3]
    return month_number(text), text


def distinct_labels(layout: Layout, cells: Ints) -> tuple[list[str], Ints]:
    """Read each stored value among some cells once: give the labels, and each cell's among them."""
    keys = label_keys(layout.values, cells)
    _, firsts, positions = np.unique(keys, return_index=True, return_inverse=True)
    ids: dict[str, int] = {}
    numbers = [ids.setdefault(label, len(ids)) for label in layout.values.labels(cells[firsts])]
    return list(ids), np.array(numbers, np.intp)[positions]


class Quantities:
    """Arrays with one entry for each slot of a table."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        grid = np.asfortranarray(layout.grid)  # conditions read whole columns
        self.kinds: Ints = np.where(grid >= 0, layout.values.kinds[grid], -1)
        self._raw = layout.values.numbers[grid]
        self.numbers: Floats = np.where(self.kinds == Kind.NUMBER, self._raw, np.nan)

    @cached_property
    def texts(self) -> tuple[list[str], Ints]:
        """The distinct labels after an empty one, and each slot's among them if it holds text."""
        is_text = self.kinds == Kind.TEXT
        labels, ids = distinct_labels(self.layout, self.layout.grid[is_text])
        grid = np.zeros_like(is_text, np.int32)
        grid[is_text] = ids + 1
        return ["", *labels], grid

    @cached_property
    def days(self) -> Floats:
        """Each date as the number yyyymmdd, and NaN elsewhere."""
        is_date = self.kinds == Kind.DATE
        dates = _EPOCH + self._raw[is_date].astype("timedelta64[D]")
        months = dates.astype("datetime64[M]")
        year, month = np.divmod(months.astype(int), 12)
        days = np.full_like(self._raw, np.nan)
        days[is_date] = (
            (year + 1970) * 10_000 + (month + 1) * 100 + (dates - months).astype(int) + 1
        )
        return days

    @cached_property
    def typical(self) -> Floats:
        """The median size of the numbers in each slot's field."""
        axis = int(self.layout.kind == TableKind.HORIZONTAL)
        sizes = np.where(self.layout.roles == DATA, np.abs(self.numbers), np.nan)
        with warnings.catch_warnings(action="ignore"):  # a field may hold no number
            return np.broadcast_to(np.nanmedian(sizes, axis, keepdims=True), sizes.shape)

    def amounts(self, where: tuple[Ints, Ints]) -> Floats:
        """Give the numbers at some slots, reading those that carry a unit from their text."""
        amounts, is_text = self.numbers[where], self.kinds[where] == Kind.TEXT
        if not is_text.any():
            return amounts
        texts, ids = distinct_labels(self.layout, self.layout.grid[where][is_text])
        read = [read_quantity(text)[0] if len(text) < 24 else np.nan for text in texts]
        amounts[is_text] = np.array(read)[ids]
        return amounts

    def order(self, where: tuple[Ints, Ints], amounts: Floats | None = None) -> Floats:
        """Give what the slots sort by: their date or time, or else their `amounts`."""
        kinds = self.kinds[where]
        is_time = (kinds == Kind.DATE.value) | (kinds == Kind.TIME.value)
        return np.where(
            is_time, self._raw[where], self.amounts(where) if amounts is None else amounts
        )

    def meet(
        self, condition: Condition, where: tuple[Ints | slice | int, ...], amounts: Floats
    ) -> Bools:
        """Test the slots, whose `amounts` the caller has at hand, against a condition."""
        typical = self.typical[where] if condition.scale != 1 else amounts
        return condition.holds(amounts, self.days[where], typical)
