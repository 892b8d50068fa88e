"""One column in a line: its type, its unit, and its range or its commonest values."""

from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.names import identifier
from cellsense.outputs.describe.wording import listed, literal, shortened

_TYPES = (
    (pa.types.is_integer, "integer"),
    (pa.types.is_floating, "number"),
    (pa.types.is_boolean, "boolean"),
    (pa.types.is_date, "date"),
    (pa.types.is_timestamp, "timestamp"),
    (pa.types.is_time, "time"),
    (pa.types.is_duration, "interval"),
)
_FEW_NUMBERS = 4  # are listed, where more give a range
_EXAMPLES = 5  # of a column with more values than could ever be listed
_MOST_VALUES = 100
_LONGEST_NAME = 200


def type_name(kind: pa.DataType) -> str:
    """Name a column's type in SQL's words."""
    return next((name for holds, name in _TYPES if holds(kind)), "text")


def quoted(name: str) -> str:
    """Write a name as a query must, on one line."""
    return identifier(shortened(name, _LONGEST_NAME))


class Column:
    """A column, whose values are counted when a description first has room for them."""

    def __init__(self, name: str, values: pa.ChunkedArray, unit: str | None) -> None:
        self.name, self._values, self._unit = name, values, unit

    def described(self, most_values: int, characters: int) -> str:
        """Give its name, type and unit and, unless `most_values` is 0, what it holds."""
        text = f"{quoted(self.name)} {type_name(self._values.type)}"
        if self._unit:
            text += f" [{shortened(self._unit, 40)}]"
        nulls = self._values.null_count
        if not most_values or not len(self._values):
            return text
        if nulls == len(self._values):
            return f"{text}: all null"
        return f"{text}: {self._held(most_values, characters)}{f'; {nulls:,} null' * (nulls > 0)}"

    def _held(self, most: int, characters: int) -> str:
        if type_name(self._values.type) not in ("text", "boolean"):
            first = self._values[:_MOST_VALUES].drop_null().unique()
            if len(first) > _FEW_NUMBERS or self._commonest[1] > min(most, _FEW_NUMBERS):
                least, greatest = (literal(end, characters) for end in self._range)
                return f"{least} to {greatest}"
        values, total = self._commonest
        most = most if total <= _MOST_VALUES else min(most, _EXAMPLES)
        return listed((literal(value, characters) for value in values), total, most)

    @cached_property
    def _range(self) -> list[Any]:
        values = self._values
        if not pa.types.is_duration(values.type):
            return list(pc.min_max(values).as_py().values())
        return [end.cast(values.type).as_py() for end in pc.min_max(values.cast("int64")).values()]

    @cached_property
    def _commonest(self) -> tuple[list[Any], int]:
        """The commonest values, those as common in the sheet's order, and how many there are."""
        counts = self._values.drop_null().value_counts()
        order = pc.array_sort_indices(counts.field("counts"), order="descending")
        return counts.field("values").take(order[:_MOST_VALUES]).to_pylist(), len(counts)
