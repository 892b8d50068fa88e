"""SQL over tidy tables, on DuckDB."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

import numpy as np
import pyarrow as pa

from cellsense.arrays import Bools, Ints
from cellsense.arrow import from_numpy, take, to_numpy
from cellsense.errors import CellsenseError
from cellsense.flatten import Flat, flatten
from cellsense.layout import Layout
from cellsense.names import identifier, unique_names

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
_NAMES_IN_ERRORS = 12


class QueryError(CellsenseError):
    """A query is not valid SQL, or names something that is not there."""


def run_query(layouts: Mapping[str, Layout], query: str) -> pa.Table:
    """Run a query. Each table goes by its name and by ``t1``, ``t2``, ...; a lone one by ``t`` too.

    Under those names a column sums right. With ``_all`` added, they give the whole tidy table.
    """
    import duckdb

    names = unique_names(layouts)
    with duckdb.connect() as database:
        database.execute(_SEAL)
        for name, table in _views(names, map(flatten, layouts.values())):
            database.register(name, table)
        try:
            if (result := database.sql(query)) is None:
                raise QueryError("the query gives no rows; write a SELECT")
            return _plain(result.to_arrow_table())
        except duckdb.PermissionException as error:
            raise QueryError("a query can read the document's tables, and no file") from error
        except duckdb.Error as error:
            message = " ".join(str(error).partition("\n\nLINE ")[0].split())
            if isinstance(error, duckdb.CatalogException) and "Table with name" in message:
                message = f"{message.partition('!')[0]}; {_list_tables(names)}"
            raise QueryError(message) from error


def summable(flat: Flat) -> pa.Table:
    """Leave out the values that others count, and the rows that have no number besides those.

    A number that belongs to several rows, as a merged one does, stays in the first of them.
    """
    table, rows = flat.table, np.arange(flat.table.num_rows)
    has_aside, has_number = np.zeros((2, len(rows)), bool)
    for name in flat.measures:
        column, is_aside = table[name].combine_chunks(), flat.set_aside[name]
        has_aside |= is_aside
        is_null = is_aside
        if any(holds(column.type) for holds in _AMOUNTS):
            has_number |= to_numpy(column.is_valid(), bool) & ~is_aside
            is_null = is_aside | is_repeat(np.where(is_aside, -1, flat.sources[name]))
        if is_null.any():
            position = table.schema.get_field_index(name)
            column = take(column, np.where(is_null, -1, rows))
            table = table.set_column(position, table.field(position), column)
    return table.filter(from_numpy(has_number | ~has_aside))


def is_repeat(cells: Ints) -> Bools:
    """Mark each non-blank cell that has come before."""
    repeats: Bools = cells >= 0
    repeats[np.unique(cells, return_index=True)[1]] = False
    return repeats


def _views(names: list[str], flats: Iterable[Flat]) -> Iterable[tuple[str, pa.Table]]:
    """Give each table under all its names. Where two clash, a table's own name wins."""
    own, other = [], []
    for number, (name, flat) in enumerate(zip(names, flats, strict=True), 1):
        short = [f"t{number}", "t"] if len(names) == 1 else [f"t{number}"]
        table = summable(flat)
        own.append((name, table))
        other += [(alias, table) for alias in short]
        other += [(f"{alias}_all", flat.table) for alias in (name, *short)]
    return {name.casefold(): (name, table) for name, table in other + own}.values()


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
