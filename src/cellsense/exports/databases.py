"""Tables written into a new SQLite or DuckDB database."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from cellsense.core.names import identifier
from cellsense.errors import WriteError
from cellsense.exports.plain import as_scalar, is_numeric, rows_of

_SQLITE_TYPES = (
    (pa.types.is_boolean, "BOOLEAN"),
    (pa.types.is_integer, "INTEGER"),
    (is_numeric, "REAL"),
    (pa.types.is_date, "DATE"),
    (pa.types.is_timestamp, "TIMESTAMP"),
)


def write_sqlite(tables: Mapping[str, pa.Table], path: Path) -> None:
    """Write SQLite. Dates are ISO 8601 text, which its date functions read."""
    import sqlite3

    try:
        with closing(sqlite3.connect(path)) as database, database:
            for name, table in tables.items():
                # SQLite keeps the prefix for its own tables.
                quoted = identifier("_" * name.lower().startswith("sqlite_") + name)
                columns = (f"{identifier(f.name)} {_sqlite_type(f.type)}" for f in table.schema)
                database.execute(f"CREATE TABLE {quoted} ({', '.join(columns)})")
                database.executemany(
                    f"INSERT INTO {quoted} VALUES ({', '.join('?' * table.num_columns)})",
                    (tuple(map(as_scalar, row)) for row in rows_of(table)),
                )
    except (sqlite3.Error, OverflowError) as error:
        raise WriteError(f"cannot write {path.name}: {error}") from error


def _sqlite_type(kind: pa.DataType) -> str:
    return next((name for holds, name in _SQLITE_TYPES if holds(kind)), "TEXT")


def write_duckdb(tables: Mapping[str, pa.Table], path: Path) -> None:
    """Write DuckDB."""
    import duckdb

    try:
        with duckdb.connect(path) as database:
            database.execute("SET enable_progress_bar = false")
            database.begin()  # or each table waits for the disk
            for name, table in tables.items():
                database.register("source", table)
                database.execute(f"CREATE TABLE {identifier(name)} AS FROM temp.main.source")
            database.commit()
    except duckdb.Error as error:
        raise WriteError(f"cannot write {path.name}: {error}") from error
