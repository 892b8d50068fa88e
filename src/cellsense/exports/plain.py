"""Arrow values in the plain forms that text formats and SQLite hold."""

import datetime
import decimal
import json
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from cellsense.core.arrow import from_numpy, is_number, string_array, to_numpy

BATCH_ROWS = 8192


def rows_of(table: pa.Table) -> Iterator[tuple[Any, ...]]:
    """Give each row as Python values, without holding them all at once."""
    for batch in table.to_batches(BATCH_ROWS):
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def spelled(column: pa.Array, spell: Callable[[Any], str]) -> pa.Array:
    """Write each value of a column as text, each distinct one once. A null stays null."""
    if pa.types.is_nested(column.type) or pa.types.is_null(column.type):
        places = from_numpy(np.arange(len(column)), to_numpy(column.is_valid(), bool))
    else:
        encoded = column.dictionary_encode()
        column, places = encoded.dictionary, encoded.indices
    texts = ("" if value is None else spell(value) for value in column.to_pylist())
    return string_array(texts).take(places)


def as_scalar(value: Any) -> str | int | float | None:
    """Keep a number or a null, and give anything else as text. What is not finite is null."""
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    return value if value is None or isinstance(value, int | str) else as_text(value)


def as_text(value: Any) -> str:
    """Write a value so that a program can read it back: dates in ISO 8601, a null as nothing."""
    match value:
        case str():
            return value
        case None:
            return ""
        case float():
            return repr(value).removesuffix(".0")
        case datetime.timedelta():
            hours, rest = divmod(abs(value), datetime.timedelta(hours=1))
            return f"{'-' * (value.days < 0)}{hours:02}{str(rest)[1:]}"
        case bool() | list() | dict():
            return json.dumps(value, ensure_ascii=False, default=as_scalar)
    return str(value)


def as_shown(value: Any) -> str:
    """Write a value for a person: a float to the 15 digits that a spreadsheet shows."""
    return f"{value:.15g}" if isinstance(value, float) else as_text(value)


def is_numeric(kind: pa.DataType) -> bool:
    """Say whether a column holds numbers, which a query may give as decimals."""
    return is_number(kind) or bool(pa.types.is_decimal(kind))
