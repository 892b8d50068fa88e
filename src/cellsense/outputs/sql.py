"""SQL over tidy tables, on DuckDB."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import from_numpy, take, to_numpy
from cellsense.core.names import identifier, unique_names
from cellsense.errors import CellsenseError
from cellsense.flatten import Flat, flatten
from cellsense.flatten.flat import IS_TOTAL
from cellsense.structure.layout import Layout

# A query sees the tables and nothing else: no file, extension, network or Python variable.
_SEAL = """
    SET autoinstall_known_extensions = false;
    SET autoload_known_extensions = false;
    SET python_enable_replacements = false;
    SET enable_progress_bar = false;
    SET temp_directory = '';
    SET enable_external_access = false;
    SET lock_configuration = true;
"""
_AMOUNTS = pa.types.is_integer, pa.types.is_floating, pa.types.is_duration
_SUMS = {"sum", "fsum", "kahan_sum", "sumkahan", "list_sum"}
_TOKEN = re.compile(r'"(?:[^"]|"")*"|\w+|\(')
_ODD_SPACE = re.compile(
    "[\xa0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]"
)  # skipped by the parser
_LEFT_OUT = b"left_out"  # in a result's metadata
_NAMES_IN_ERRORS, _CELLS_IN_NOTES = 12, 5


class QueryError(CellsenseError):
    """A query is not valid SQL, or names something that is not there."""


class _View(NamedTuple):
    flat: Flat
    table: pa.Table  # what a query sees under the plain names
    skipped: Mapping[str, Ints]  # by column: the numbers, other than totals, that are null in it


def run_query(layouts: Mapping[str, Layout], query: str) -> pa.Table:
    """Run a query. Each table goes by its name and by ``t1``, ``t2``, ...; a lone one by ``t`` too.

    Under those names a table lacks the totals that its other rows add up to and, in a query that
    calls ``SUM``, the values that another row already counts; `left_out` names the latter. With
    ``_all`` added, the names give the whole tidy table.
    """
    import duckdb

    names, (words, calls) = unique_names(layouts), _words(query)
    views = [_view(flatten(layout), is_summed=bool(calls & _SUMS)) for layout in layouts.values()]
    notes: list[str] = []
    with duckdb.connect() as database:
        database.execute(_SEAL)
        for alias, number, is_whole in _aliases(names):
            view = views[number]
            database.register(alias, view.flat.table if is_whole else view.table)
            if not is_whole and alias.casefold() in words:
                notes += _notes(view, f"t{number + 1}", words)
        try:
            if (result := database.sql(query)) is None:
                raise QueryError("the query gives no rows; write a SELECT")
            table = _plain(result.to_arrow_table())
        except duckdb.PermissionException as error:
            raise QueryError("a query can read the document's tables, and no file") from error
        except duckdb.Error as error:
            message = " ".join(str(error).partition("\n\nLINE ")[0].split())
            if isinstance(error, duckdb.CatalogException) and "Table with name" in message:
                message = f"{message.partition('!')[0]}; {_list_tables(names)}"
            raise QueryError(message) from error
    return table.replace_schema_metadata({_LEFT_OUT: "\n".join(notes)} if notes else None)


def left_out(result: pa.Table) -> list[str]:
    """Say which values, other than totals, were null so that a query's sums would be right."""
    return list((result.schema.metadata or {}).get(_LEFT_OUT, b"").decode().splitlines())


def is_repeat(cells: Ints) -> Bools:
    """Mark each non-blank cell that has come before."""
    repeats: Bools = cells >= 0
    repeats[np.unique(cells, return_index=True)[1]] = False
    return repeats


def _words(query: str) -> tuple[set[str], set[str]]:
    """Give a query's words, and those of them that it calls, unquoted and in lower case."""
    import duckdb

    query = _ODD_SPACE.sub(" ", query)  # which the tokenizer would take for letters
    text = query.encode()
    starts = [start for start, _ in duckdb.tokenize(query)]  # in bytes
    tokens = (_TOKEN.match(text[start:stop].decode()) for start, stop in pairwise([*starts, None]))
    words = [token[0].strip('"').replace('""', '"').casefold() for token in tokens if token]
    return set(words), {word for word, following in pairwise(words) if following == "("}


def _view(flat: Flat, *, is_summed: bool) -> _View:
    """Leave out the totals that other rows count and, for a sum, all that other rows count.

    The rows are the same either way: only a total's row goes, once it has no number left. A number
    that belongs to several rows, as a merged one does, is summed in the first of them.
    """
    table, rows = flat.table, np.arange(flat.table.num_rows)
    is_total, has_aside, has_number = np.zeros((3, len(rows)), bool)
    if IS_TOTAL in table.column_names and IS_TOTAL not in flat.sources:
        is_total = to_numpy(table[IS_TOTAL].combine_chunks(), bool)
    skipped = {}
    for name in flat.measures:
        column, is_aside = table[name].combine_chunks(), flat.set_aside[name]
        has_aside |= is_aside
        is_null = is_aside & is_total
        if any(holds(column.type) for holds in _AMOUNTS):
            is_number, cells = to_numpy(column.is_valid(), bool), flat.sources[name]
            has_number |= is_number & ~is_aside
            if is_summed:
                is_null = is_aside | is_repeat(np.where(is_aside, -1, cells))
                skipped[name] = cells[is_null & is_number & ~is_total]
        if is_null.any():
            position = table.schema.get_field_index(name)
            column = take(column, np.where(is_null, -1, rows))
            table = table.set_column(position, table.field(position), column)
    return _View(flat, table.filter(from_numpy(~(is_total & has_aside) | has_number)), skipped)


def _aliases(names: list[str]) -> Iterable[tuple[str, int, bool]]:
    """Give each name with its table's position, and whether it means the whole table.

    Where two clash, a table's own name wins.
    """
    own, other = [], []
    for number, name in enumerate(names):
        short = ["t1", "t"] if len(names) == 1 else [f"t{number + 1}"]
        own.append((name, number, False))
        other += [(alias, number, False) for alias in short]
        other += [(f"{alias}_all", number, True) for alias in (name, *short)]
    return {entry[0].casefold(): entry for entry in other + own}.values()


def _notes(view: _View, alias: str, words: set[str]) -> Iterator[str]:
    """Name the skipped values of the columns that a query mentions."""
    for name, skipped in view.skipped.items():
        if len(skipped) and name.casefold() in words:
            cells = np.unique(skipped).tolist()
            refs = ", ".join(map(view.flat.sheet.ref, cells[:_CELLS_IN_NOTES]))
            more = len(cells) - _CELLS_IN_NOTES
            yield (
                f"for SUM, {identifier(name)} is null in the rows that another row counts "
                f"({refs}{f' and {more:,} more' * (more > 0)}); to sum those rows, use {alias}_all"
            )


def _list_tables(names: list[str]) -> str:
    listed = [f"t{n} ({identifier(name)})" for n, name in enumerate(names[:_NAMES_IN_ERRORS], 1)]
    more = ", ..." * (len(names) > len(listed))
    return f"the tables are {', '.join(listed)}{more}" if names else "no table was found"


def _plain(table: pa.Table) -> pa.Table:
    """Make a result fit for any format: distinct names, and sums of integers as integers."""
    columns = table.columns
    for position, column in enumerate(columns):
        if pa.types.is_decimal(column.type) and column.type.scale == 0:
            with suppress(pa.ArrowInvalid):  # past 64 bits
                columns[position] = column.cast(pa.int64())
    return pa.table(columns, names=unique_names(table.column_names))
