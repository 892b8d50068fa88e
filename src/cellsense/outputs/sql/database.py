"""Runs queries over the tables of a document."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

import pyarrow as pa

from cellsense.core.names import identifier
from cellsense.outputs.sql.errors import QueryError, explained, which_tables
from cellsense.outputs.sql.notes import notes_on
from cellsense.outputs.sql.relations import Relation, Source, relations_of, sources_of
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.words import Words, words_of
from cellsense.structure.layout import Layout

if TYPE_CHECKING:
    import duckdb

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
    sheet's own columns. `extra` relations are taken as they are, and their names win.
    """

    def __init__(
        self, layouts: Mapping[str, Layout], extra: Mapping[str, pa.Table] | None = None
    ) -> None:
        self.sources = sources_of(layouts)
        self._extra = dict(extra or {})
        taken = {name.casefold() for name in self._extra}
        named = relations_of(self.sources).items()
        self.relations = {name: each for name, each in named if name.casefold() not in taken}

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

    @contextmanager
    def connect(
        self, words: Words, instance: duckdb.DuckDBPyConnection | None = None
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        """Open a database for one query, so that none can change what the next one sees.

        A query that changes nothing can use a `sealed` instance that is open already.
        """
        import duckdb

        relations = self.relations if words.names & _CATALOGUES else self.named(words)
        tables = {name: relation.flat.table for name, relation in relations.items()} | self._extra
        try:
            with instance.cursor() if instance else sealed() as connection:
                for name, table in tables.items():
                    connection.register(name, table)
                yield connection
        except duckdb.Error as error:
            used = {name: table for name, table in tables.items() if name.casefold() in words.names}
            raise explained(error, self._listed, used) from error

    @property
    def _listed(self) -> list[str]:
        numbered = enumerate(self.sources, 1)
        return [*self._extra, *(f"t{n} ({identifier(source.name)})" for n, source in numbered)]

    def named(self, words: Words) -> dict[str, Relation]:
        """Give the relations that a query mentions."""
        mentioned = words.names | words.texts
        return {name: each for name, each in self.relations.items() if name.casefold() in mentioned}


def sealed() -> duckdb.DuckDBPyConnection:
    """Open a database in memory that reaches nothing outside it."""
    import duckdb

    connection = duckdb.connect(config=dict(_SEAL))
    connection.execute("SET enable_progress_bar = false; SET lock_configuration = true")
    return connection


def left_out(result: pa.Table) -> list[str]:
    """List the notes on a result: totals that its sums miss, and rows or values that `t` lacks."""
    return list((result.schema.metadata or {}).get(_LEFT_OUT, b"").decode().splitlines())
