"""Finds a value or a header in a document, and says how a query reaches it."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from cellsense.core.arrays import Bools, indices
from cellsense.core.arrow import to_numpy
from cellsense.core.sheet import Sheet
from cellsense.document import Document
from cellsense.mcp.pages import field
from cellsense.mcp.ranges import values_of
from cellsense.outputs.describe.columns import quoted
from cellsense.outputs.sql.relations import Source
from cellsense.readers.grid import sheet_from_grid
from cellsense.values import Values

_LONGEST = 120


def hits_in(document: Document, text: str) -> Iterator[str]:
    """Give a line for each cell with every word of a text, or the number or date that it spells.

    A text that recurs in one column has one line.
    """
    typed = Values.guess(sheet_from_grid([[text]], ()))
    sources = defaultdict(list)
    for source in document.database.sources:
        sources[source.layout.sheet].append(source)
    for sheet in document.sheets:
        values = values_of(document, sheet)
        is_hit = _has_words(sheet, text.split())
        if not np.isnan(number := typed.numbers[0]):
            is_equal = np.isclose(values.numbers, number, rtol=1e-9, atol=_rounding(text))
            is_hit |= is_equal & (values.kinds == typed.kinds[0])
        cells = indices(is_hit)
        repeats: dict[tuple[int, str], list[int]] = defaultdict(list)
        for cell, shown in zip(cells.tolist(), values.texts(cells), strict=True):
            repeats[sheet.columns.item(cell), shown.strip()].append(cell)
        for (_, shown), (cell, *more) in repeats.items():
            times = f" (+{len(more):,} more in the column)" * bool(more)
            context = _context(sources[sheet], cell)
            yield f"{sheet.name}!{sheet.ref(cell)} {_excerpt(shown, text)}{times}{context}"


def _has_words(sheet: Sheet, words: list[str]) -> Bools:
    """Mark the cells with every word, in any case. Chinese headers are often spaced out."""
    has_words = np.append(np.ones(len(sheet.strings), bool), False)  # the last is for no text
    for word in words:
        gap = "" if word.isascii() else r"[\s\pZ]*"
        pattern = gap.join(f"\\x{{{ord(letter):x}}}" for letter in word)
        found = pc.match_substring_regex(sheet.strings, pattern, ignore_case=True)
        has_words[:-1] &= to_numpy(found, bool)
    return has_words[sheet.string_ids]


def _rounding(text: str) -> float:
    """Allow for the digits that a sheet stores and does not show, if a text has decimals."""
    decimals = re.search(r"\.(\d+)", text)
    return 0.5 * 10.0 ** -(len(decimals[1]) + 2 * ("%" in text)) if decimals else 0.0


def _excerpt(shown: str, text: str) -> str:
    start = max(shown.lower().find(text.split()[0].lower()) - _LONGEST // 3, 0)
    start *= len(shown) > _LONGEST
    return "…" * (start > 0) + field(shown[start:], _LONGEST)


def _context(sources: list[Source], cell: int) -> str:
    """Name the table and the column that hold a cell and, for a value, its headers."""
    for source in sources:
        layout = source.layout
        if cell in (*layout.title_cells, *layout.unit_cells, *layout.note_cells):
            return f" | a caption of {source.alias}"
        if not layout.range.holds(layout.sheet.rows[cell], layout.sheet.columns[cell]):
            continue
        slot = layout.slot(cell)
        path = (*layout.labels(layout.row_paths, *slot), *layout.labels(layout.column_paths, *slot))
        headers = f" | {field(' > '.join(path), 2 * _LONGEST)}" * bool(
            layout.is_data[slot] and path
        )
        counted = source.counted
        for name, cells in counted.whole.sources.items():
            if len(rows := indices(cells == cell)):
                view = "" if counted.is_counted[rows].any() else "_all"
                return f" | {source.alias}{view}.{quoted(name)}{headers}"
        return f" | a header of {source.alias}"
    return ""
