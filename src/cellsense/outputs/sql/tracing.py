"""Runs a query that selects from one table so that each row of the result knows its cells.

The table gets a column of row numbers, and the query a last column that gathers them. A query whose
result that could change, such as one with DISTINCT, is not traced.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Ints
from cellsense.core.arrow import from_numpy, to_numpy
from cellsense.core.names import identifier
from cellsense.flatten import Flat
from cellsense.outputs.sql.relations import Relation
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.words import Token, tokens_of

if TYPE_CHECKING:
    import duckdb

_TABLE, _ROW = "cellsense_table", "cellsense_row"
_CLAUSES = {"where", "group", "having", "qualify", "window", "order", "limit", "offset", ";"}
_UNTRACED = {"union", "except", "intersect", "join", "pivot", "unpivot", "sample"}
_COLUMNS = "columns", "("
_MOST_GATHERED = 20_000  # of a longer table, a group keeps only its first and last row


@dataclass(frozen=True, eq=False)
class Trace:
    """A result, and the rows of one table that each of its rows was read from."""

    result: pa.Table
    flat: Flat
    columns: list[str]  # those that were selected
    records: pa.Array  # a list for each row of the result
    is_whole: bool  # or else each list has only the first record and the last

    def cells(self, row: int) -> Ints:
        """Give the cells behind a row of the result."""
        records = to_numpy(self.records[row : row + 1].flatten().drop_null(), np.int64)
        by_column = {name: self.flat.sources[name][records] for name in self.columns}
        # The numbers are what was asked for, and labels only stand in for them.
        numbers = [name for name in self.columns if _is_figure(self.flat, name)]
        for names in filter(None, (numbers, self.columns)):
            cells = np.concatenate([by_column[name] for name in names])
            if (cells >= 0).any():
                return np.compress(cells >= 0, cells)
        return records[:0]


def traced(
    connection: duckdb.DuckDBPyConnection, query: str, relations: dict[str, Relation], most: int
) -> Trace | None:
    """Run a query for `most` of its rows. Give None if it cannot be traced, or fails."""
    import duckdb

    tokens = tokens_of(query)
    outer = _outermost(tokens)
    names = [token.name for token in outer]
    by_name = {name.casefold(): relation for name, relation in relations.items()}
    starts = (
        n for n, pair in enumerate(pairwise(names)) if pair[0] == "from" and pair[1] in by_name
    )
    if (start := next(starts, None)) is None or not _is_traceable(tokens, names, start):
        return None
    flat = by_name[names[start + 1]].flat
    if not flat.sources:
        return None
    numbers = from_numpy(np.arange(flat.table.num_rows, dtype=np.int64))
    connection.register(_TABLE, flat.table.append_column(_ROW, numbers))

    text, after = query.encode(), outer[start + 2 :]
    head = text[: outer[start].start].decode() if start else "SELECT *"
    tail = text[after[0].start :].decode() if after else ""
    if not after or after[0].name in _CLAUSES:
        tail = f"AS {identifier(names[start + 1])} {tail}"
    selected = {token.name for token in tokens if token.start < outer[start].start}
    columns = [name for name in flat.sources if name.casefold() in selected]

    is_short = flat.table.num_rows <= _MOST_GATHERED
    gathered = f"list({_ROW})" if is_short else f"[min({_ROW}), max({_ROW})]"
    # A row's own number is refused where the query aggregates, unless it can be grouped by.
    for records in [f"[{_ROW}]"] * ("group" not in names) + [gathered]:
        with suppress(duckdb.Error):
            sql = f"{head}\n, {records} AS {_ROW}s FROM {_TABLE} {tail}"
            result = first_rows(connection, sql, most)
            own = [n for n, name in enumerate(result.column_names) if not name.startswith(_ROW)]
            lists = result[result.num_columns - 1].combine_chunks()
            is_whole = is_short or records != gathered
            return Trace(result.select(own), flat, columns or list(flat.sources), lists, is_whole)
    return None


def _is_figure(flat: Flat, name: str) -> bool:
    return name in flat.measures and not pa.types.is_string(flat.table[name].type)


def _outermost(tokens: list[Token]) -> list[Token]:
    """Leave out what is in brackets."""
    depths = accumulate((token.name == "(") - (token.name == ")") for token in tokens)
    return [token for token, depth in zip(tokens, depths, strict=True) if not depth]


def _is_traceable(tokens: list[Token], names: list[str], start: int) -> bool:
    """Say whether more columns change nothing. `names` are the outermost, with FROM at `start`."""
    table, *alias = takewhile(lambda name: name not in _CLAUSES, names[start + 1 :])
    is_one_select = names[0] == "select" if start else "select" not in names
    if not is_one_select or ";" in names[:-1] or _UNTRACED.intersection(names):
        return False
    if alias[:-1] not in ([], ["as"]) or alias[-1:] == [")"] or "distinct" in names[:start]:
        return False
    # Where a query takes all columns, the row numbers must stay last and out of any group.
    has_star = any(b == "*" and a in ("select", ",", ".") for a, b in pairwise(names[:start]))
    if (has_star or not start) and (start > 2 or "group" in names):
        return False
    words = [token.name for token in tokens]
    for before, word, following in zip(words, words[1:], [*words[2:], ""], strict=False):
        is_a_row = word == [table, *alias][-1] and following != "."  # as in SELECT t FROM t
        if (is_a_row and before not in ("from", "as", table)) or (word, following) == _COLUMNS:
            return False
    return True
