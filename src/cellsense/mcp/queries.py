"""A query's result as a page of rows, with the cells that they come from."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache

import duckdb
import pyarrow as pa

from cellsense.core.lines import count
from cellsense.exports.plain import as_shown, rows_of
from cellsense.mcp.addresses import addresses, row_span
from cellsense.mcp.pages import LONGEST_TEXT, PAGE_CHARACTERS, field, page_of
from cellsense.outputs.sql import Database
from cellsense.outputs.sql.database import sealed
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.tracing import Trace, traced
from cellsense.outputs.sql.words import words_of

_MOST_ROWS = 100  # of a page
_MOST_COUNTED = 10_000  # beyond the page's first row
_MOST_NOTES = 4
_kept_instance = cache(sealed)  # opening one takes longer than most queries


def query_page(database: Database, query: str, offset: int) -> str:
    """Run a query, and give its rows from `offset`."""
    words, most = words_of(query), offset + _MOST_COUNTED + 1
    with database.connect(words, _kept_instance() if _only_selects(query) else None) as connection:
        trace = traced(connection, query, database.named(words), most)
        result = trace.result if trace else first_rows(connection, query, most)
    names = list(map(field, result.column_names))
    names += [f"cells of {field(trace.flat.sheet.name)}"] if trace else []
    header = page_of([" | ".join(names)], PAGE_CHARACTERS // 2)[0]
    lines = page_of(_lines(result, offset, trace), PAGE_CHARACTERS - len(header))
    remarks = [_extent(offset, len(lines), result.num_rows)]
    if any("…" in line for line in [header, *lines]):
        remarks.append("… marks a cut; select fewer rows or columns to see it whole.")
    layouts = dict.fromkeys(each.source.layout for each in database.named(words).values())
    if layouts and lines and not trace:
        places = (f"{layout.sheet.name}!{layout.range}" for layout in layouts)
        remarks += page_of([f"From {', '.join(places)}."], LONGEST_TEXT)
    remarks += [f"Note: {field(note, 500)}" for note in database.notes(words)[:_MOST_NOTES]]
    return "\n".join([header, *lines, *filter(None, remarks)])


def _only_selects(query: str) -> bool:
    """Say whether a query leaves its database as it was."""
    with suppress(duckdb.Error):
        statements = _kept_instance().extract_statements(query)
        return all(statement.type == duckdb.StatementType.SELECT for statement in statements)
    return False


def _lines(result: pa.Table, offset: int, trace: Trace | None) -> Iterator[str]:
    rows = result.slice(offset, _MOST_ROWS)
    longest = max((PAGE_CHARACTERS - 500) // max(rows.num_rows * rows.num_columns, 1), LONGEST_TEXT)
    for number, row in enumerate(rows_of(rows), offset):
        texts = ["NULL" if value is None else field(as_shown(value), longest) for value in row]
        if trace:
            name = addresses if trace.is_whole else row_span
            texts.append(name(trace.flat.sheet, trace.cells(number)))
        yield " | ".join(texts)


def _extent(offset: int, shown: int, found: int) -> str:
    if not found:
        return "No rows. Text must match exactly: try ILIKE '%word%', or the search tool."
    if not offset and shown == found:
        return ""
    is_capped = found > offset + _MOST_COUNTED
    total = f"over {count(found - 1, 'row')}" if is_capped else count(found, "row")
    if not shown:
        return f"The result has {total}, and none at offset {offset}."
    advice = f" For more, call again with offset={offset + shown}, or aggregate."
    return f"Rows {offset + 1} to {offset + shown} of {total}.{advice * (offset + shown < found)}"
