"""A query's result in the types that every format, and Python, can hold."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.names import unique_names
from cellsense.outputs.sql.errors import QueryError

if TYPE_CHECKING:
    import duckdb

_MOST_DAYS = 100_000_000  # microseconds, in 64 bits, reach a little further


def first_rows(connection: duckdb.DuckDBPyConnection, query: str, most: int | None) -> pa.Table:
    """Run a query, and give `most` of its rows, or all.

    Names are made distinct, sums of integers are integers, and intervals are durations.
    What no format holds, such as an interval of months or an infinite date, becomes text.
    """
    if (result := connection.sql(query)) is None:
        raise QueryError("the query gives no rows; write a SELECT")
    table = (result if most is None else result.limit(most)).to_arrow_table()
    columns = [_plain_column(column, connection) for column in table.columns]
    return pa.table(columns, names=unique_names(table.column_names))


def _plain_column(
    column: pa.ChunkedArray, connection: duckdb.DuckDBPyConnection
) -> pa.ChunkedArray:
    def computed(expression: str) -> pa.ChunkedArray:
        return (
            connection.from_arrow(pa.table({"v": column})).project(expression).to_arrow_table()[0]
        )

    kind = column.type
    if pa.types.is_decimal(kind) and kind.scale == 0:
        with suppress(pa.ArrowInvalid):  # past 64 bits
            return column.cast(pa.int64())
    if pa.types.is_interval(kind):
        is_vague = f"year(v) <> 0 OR month(v) <> 0 OR abs(day(v)) > {_MOST_DAYS}"
        if not pc.any(computed(is_vague)).as_py():
            return computed("epoch_us(v)").cast(pa.duration("us"))
    if _is_exotic(kind) or not _fits_the_calendar(column):
        return computed("v::VARCHAR")
    return column


def _is_exotic(kind: pa.DataType) -> bool:
    inner = (kind.field(position).type for position in range(kind.num_fields))
    return pa.types.is_interval(kind) or pa.types.is_union(kind) or any(map(_is_exotic, inner))


def _fits_the_calendar(column: pa.ChunkedArray) -> bool:
    """Say whether a column has no date outside the years 1 to 9999."""
    if pa.types.is_date(column.type) or pa.types.is_timestamp(column.type):
        try:
            pc.min_max(column).as_py()
        except OverflowError:
            return False
    return True
