"""Finds the cells behind each row of a result, where a query selects from one table.

The query is run again with the rows' numbers added. Those count only where the rest of the row
comes out the same, so tracing never changes a result.
"""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import from_numpy, to_numpy
from cellsense.core.sheet import Sheet
from cellsense.outputs.sql.relations import Relation
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.words import Token, tokens_of

if TYPE_CHECKING:
    import duckdb

_ROW = "cellsense_row"
_AFTER_THE_TABLE = {"where", "group", "having", "qualify", "window", "order", "limit", ";"}


class Trace(NamedTuple):
    """The cells that the rows of a result were read from."""

    sheet: Sheet
    cells: list[Ints]


def traced(
    connection: duckdb.DuckDBPyConnection,
    query: str,
    relations: dict[str, Relation],
    rows: pa.Table,
    most_rows: int,
) -> Trace | None:
    """Trace some `rows` among the first `most_rows` of a query's result."""
    import duckdb

    tokens = tokens_of(query)
    names = {name.casefold(): name for name in relations}
    if (place := _sole_table(tokens, names)) is None or not rows.num_rows:
        return None
    name = names[tokens[place + 1].name]
    flat = relations[name].flat
    numbers = from_numpy(np.arange(flat.table.num_rows, dtype=np.int64))
    connection.register(name, flat.table.append_column(_ROW, numbers))
    text = query.encode()
    head, tail = (
        part.decode() for part in (text[: tokens[place].start], text[tokens[place].start :])
    )
    for expression in (f"list({_ROW})", f"[{_ROW}]"):
        with suppress(duckdb.Error):  # the first fits only a query that aggregates
            sql = f"{head}\n{'SELECT *' * (not place)}, {expression} AS {_ROW}s {tail}"
            if (records := _matched(rows, first_rows(connection, sql, most_rows))) is None:
                continue
            selected = {token.name for token in tokens[:place]}
            columns = [column for column in flat.sources if column.casefold() in selected]
            columns = [c for c in columns if c in flat.measures] or columns or list(flat.measures)
            sources = [flat.sources[column] for column in columns or flat.sources]
            cells = (np.concatenate([each[found] for each in sources]) for found in records)
            return Trace(flat.sheet, [each[each >= 0] for each in cells])
    return None


def _sole_table(tokens: list[Token], names: dict[str, str]) -> int | None:
    """Find the FROM of the outer query, if one table and no other follows it."""
    depths = np.cumsum([(token.name == "(") - (token.name == ")") for token in tokens])
    outer = [place for place, depth in enumerate(depths) if not depth]
    for place in outer[:-1]:
        if tokens[place].name == "from" and tokens[place + 1].name in names:
            after = [tokens[later].name for later in outer if later > place + 1]
            stop = next((i for i, name in enumerate(after) if name in _AFTER_THE_TABLE), len(after))
            is_alone = not {",", "join"} & set(after[:stop]) and stop <= 2  # at most an alias
            return place if is_alone and tokens[0].name in ("select", "from") else None
    return None


def _matched(rows: pa.Table, again: pa.Table) -> list[Ints] | None:
    """Give the records behind each row, from the rows of `again` that have the same values."""
    kept = [place for place, name in enumerate(again.column_names) if not name.startswith(_ROW)]
    keys, others = _keys(rows), _keys(again.select(kept))
    if not set(keys) <= set(others):
        return None
    places = defaultdict(list)
    for place, key in enumerate(others):
        places[key].append(place)
    lists = again[again.num_columns - 1].combine_chunks()
    chosen = (
        [[place] for place in range(len(others) - len(keys), len(others))]
        if others[-len(keys) :] == keys
        else [places[key] for key in keys]
    )
    return [to_numpy(lists.take(from_numpy(np.array(at))).flatten(), np.int64) for at in chosen]


def _keys(table: pa.Table) -> list[str]:
    return list(map(repr, zip(*(column.to_pylist() for column in table.columns), strict=True)))
