"""DuckDB's errors as one line that says how to mend the query."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches

import pyarrow as pa

from cellsense.core.names import identifier
from cellsense.errors import CellsenseError

_MOST_TABLES, _MOST_COLUMNS = 12, 30
_NO_COLUMN = re.compile(
    r'(?:Referenced column|does not have a column named) "(.*?)"(?: not found|$| )'
)


class QueryError(CellsenseError):
    """A query is not valid SQL, or names something that is not there."""


def explained(error: Exception, tables: list[str], used: Mapping[str, pa.Table]) -> QueryError:
    """Reword an error. `tables` lists the document's, and `used` has those that the query names."""
    import duckdb

    message = " ".join(str(error).partition("\n\nLINE ")[0].split())
    if isinstance(error, duckdb.PermissionException):
        message = "a query can read the document's tables, and no file"
    elif isinstance(error, duckdb.CatalogException) and "Table with name" in message:
        message = f"{message.partition('!')[0]}; {which_tables(tables)}"
    elif (missing := _NO_COLUMN.search(message)) and used:
        message = _no_column(missing[1], used)
    elif isinstance(error, duckdb.ParserException):
        message += '. Put a name with spaces or signs in double quotes: "Share %"'
    return QueryError(message)


def which_tables(tables: list[str]) -> str:
    """List the first of a document's tables."""
    return f"the tables are {_some(tables, _MOST_TABLES)}" if tables else "no table was found"


def _no_column(name: str, used: Mapping[str, pa.Table]) -> str:
    columns = {
        column.casefold(): column for table in used.values() for column in table.column_names
    }
    near = [column for column in columns if name.casefold() in column]
    near = get_close_matches(name.casefold(), columns, 1, 0.6) or near
    advice = f"; did you mean {identifier(columns[near[0]])}?" if near else "."
    if name.casefold() in columns:
        advice = " at that point of the query."
    lists = (
        f"{alias} has {_some(map(identifier, table.column_names), _MOST_COLUMNS)}"
        for alias, table in list(used.items())[:3]
    )
    return (
        f"there is no column {identifier(name)}{advice} {'; '.join(lists)}. "
        "Text goes in single quotes"
    )


def _some(texts: Iterable[str], most: int) -> str:
    listed = list(texts)
    return ", ".join(listed[:most]) + ", ..." * (len(listed) > most)
