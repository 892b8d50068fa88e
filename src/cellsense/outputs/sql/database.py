"""Runs queries over the tables of a document."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import TYPE_CHECKING, TypeVar

import pyarrow as pa

from cellsense.outputs.sql.errors import QueryError, explained, which_tables
from cellsense.outputs.sql.notes import notes_on
from cellsense.outputs.sql.relations import (
    Relation,
    Source,
    listed_tables,
    relation_names,
    sources_of,
)
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.words import Words, words_of
from cellsense.structure.layout import Layout

if TYPE_CHECKING:
    import duckdb

_T = TypeVar("_T")

# A query sees the tables and nothing else: no file, extension, network or Python variable.
_SEAL = {
    "autoinstall_known_extensions": "false",
    "autoload_known_extensions": "false",
    "python_enable_replacements": "false",
    "temp_directory": "",
    "enable_external_access": "false",
}
# A query with one of these words may read tables that it does not name.
_CATALOGUES = {"show", "tables", "information_schema", "pg_catalog", "sqlite_master", "query"}
_CATALOGUES |= {"duckdb_views", "duckdb_columns", "query_table"}
_LEFT_OUT = b"left_out"  # in a result's metadata


class Database:
    """Tables under their SQL names. Each is flattened once, when a query first names it.

    A table goes by its own name and by ``t1``, ``t2``, ...; a lone one by ``t`` too. Those hold the
    records that count. With ``_all`` added a name gives every record, and with ``_wide`` the
    sheet's own columns.
    """

    def __init__(self, layouts: Mapping[str, Layout]) -> None:
        self.sources = sources_of(layouts)
        names = [source.name for source in self.sources]
        self._listed = listed_tables(names)
        self.relations = {
            name: Relation(self.sources[place], view)
            for name, (place, view) in relation_names(names).items()
        }

    def query(self, query: str) -> pa.Table:
        """Run a query. `left_out` gives the notes on its result."""
        words = words_of(query)
        with self.connect(words) as connection:
            table = first_rows(connection, query, None)
        notes = "\n".join(self.notes(words))
        return table.replace_schema_metadata({_LEFT_OUT: notes} if notes else None)

    def source(self, name: str) -> Source:
        """Find a table by any of its names."""
        for known, relation in self.relations.items():
            if known.casefold() in (name.casefold(), name.strip('"').casefold()):
                return relation.source
        raise QueryError(f"there is no table {name!r}; {which_tables(self._listed)}")

    def notes(self, words: Words) -> list[str]:
        """Say what the result of a query with these words might be taken for, and is not."""
        relations = dict.fromkeys(self.named(words).values())
        return [note for relation in relations for note in notes_on(relation, words)]

    def connect(
        self, words: Words, instance: duckdb.DuckDBPyConnection | None = None
    ) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
        """Give a `connected` database with the relations that a query may read."""
        needed = readable(self.relations, words).items()
        tables = {name: relation.flat.table for name, relation in needed}
        return connected(tables, self._listed, words, instance)

    def named(self, words: Words) -> dict[str, Relation]:
        """Give the relations that a query mentions."""
        return _mentioned(self.relations, words)


def readable(named: Mapping[str, _T], words: Words) -> Mapping[str, _T]:
    """Keep what a query may read: what it mentions or, if it looks at the catalogue, all."""
    return named if words.names & _CATALOGUES else _mentioned(named, words)


def _mentioned(named: Mapping[str, _T], words: Words) -> dict[str, _T]:
    mentioned = words.names | words.texts
    return {name: each for name, each in named.items() if name.casefold() in mentioned}


@contextmanager
def connected(
    tables: Mapping[str, pa.Table],
    listed: list[str],
    words: Words,
    instance: duckdb.DuckDBPyConnection | None = None,
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Open a database for one query, so that none can change what the next one sees.

    A query that changes nothing can use a `sealed` instance that is open already. `listed` names
    the tables in the message for one that is not there.
    """
    import duckdb

    try:
        with instance.cursor() if instance else sealed() as connection:
            for name, table in tables.items():
                connection.register(name, table)
            yield connection
    except duckdb.Error as error:
        used = {name: table for name, table in tables.items() if name.casefold() in words.names}
        raise explained(error, listed, used) from error


def sealed() -> duckdb.DuckDBPyConnection:
    """Open a database in memory that reaches nothing outside it."""
    import duckdb

    connection = duckdb.connect(config=dict(_SEAL))
    connection.execute("SET enable_progress_bar = false; SET lock_configuration = true")
    return connection


def left_out(result: pa.Table) -> list[str]:
    """List the notes on a result: totals that its sums miss, and rows or values that `t` lacks."""
    return list((result.schema.metadata or {}).get(_LEFT_OUT, b"").decode().splitlines())
