"""A query's result as a page of rows, with the cells that they come from."""

from typing import Any

import pyarrow as pa

from cellsense.exports.plain import as_shown, rows_of
from cellsense.mcp.addresses import addresses
from cellsense.mcp.pages import LONGEST_TEXT, PAGE_CHARACTERS, field, page_of
from cellsense.outputs.describe.wording import count
from cellsense.outputs.sql import Database
from cellsense.outputs.sql.results import first_rows
from cellsense.outputs.sql.tracing import traced
from cellsense.outputs.sql.words import words_of

_MOST_ROWS = 100  # of a page
_MOST_COUNTED = 10_000  # beyond the page's first row
_ADDRESS_CHARACTERS = 12  # set aside for each row
_MOST_NOTES = 4


def query_page(database: Database, query: str, offset: int) -> str:
    """Run a query, and give its rows from `offset`."""
    words = words_of(query)
    with database.connect(words) as connection:
        result = first_rows(connection, query, offset + _MOST_COUNTED + 1)
        rows = result.slice(offset, _MOST_ROWS)
        longest = max(PAGE_CHARACTERS // max(rows.num_rows * rows.num_columns, 1), LONGEST_TEXT)
        header = page_of([" | ".join(map(field, rows.column_names))], PAGE_CHARACTERS // 2)[0]
        lines = _lines(rows, longest, PAGE_CHARACTERS - len(header) // 2)
        rows = rows.slice(0, len(lines))
        trace = traced(connection, query, database.named(words), rows, offset + len(lines))
    if trace:
        header += f" | cells of {field(trace.sheet.name)}"
        pairs = zip(lines, trace.cells, strict=True)
        lines = [f"{line} | {addresses(trace.sheet, cells)}" for line, cells in pairs]
    remarks = [_extent(offset, len(lines), result.num_rows)]
    if any("…" in line for line in [header, *lines]):
        remarks.append("… marks a cut; select fewer rows or columns to see it whole.")
    layouts = dict.fromkeys(each.source.layout for each in database.named(words).values())
    if layouts and lines and not trace:
        places = (f"{layout.sheet.name}!{layout.range}" for layout in layouts)
        remarks += page_of([f"From {', '.join(places)}."], LONGEST_TEXT)
    remarks += [f"Note: {field(note, 500)}" for note in database.notes(words)[:_MOST_NOTES]]
    return "\n".join([header, *lines, *filter(None, remarks)])


def _lines(rows: pa.Table, longest: int, characters: int) -> list[str]:
    def shown(value: Any) -> str:
        return "NULL" if value is None else field(as_shown(value), longest)

    lines = (" | ".join(map(shown, row)) for row in rows_of(rows))
    return page_of(lines, characters - _ADDRESS_CHARACTERS * rows.num_rows)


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
