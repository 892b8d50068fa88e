"""A range of a sheet, as the sheet shows it."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.ranges import Range, column_letters
from cellsense.core.sheet import Sheet
from cellsense.document import Document
from cellsense.errors import CellsenseError
from cellsense.mcp.addresses import area_name
from cellsense.mcp.pages import LONGEST_TEXT, PAGE_CHARACTERS, field, page_of
from cellsense.outputs.describe.wording import listed
from cellsense.values import Values

_MOST_COLUMNS, _MOST_CELLS, _MOST_SHEETS = 50, 3000, 30


def range_page(document: Document, place: str, sheet_name: str | None) -> str:
    """List the non-blank cells of a range, row by row. Without one, of the whole sheet."""
    named, _, ref = place.rpartition("!")
    sheet = _sheet(document, sheet_name or named)
    asked = Range.parse(ref) if ref else sheet.bounds
    cells = sheet.cells_in(asked)
    # A merged cell shows in a range that holds any part of it.
    merges = {m[:2]: m for m in map(Range._make, _merges_over(sheet, asked).tolist())}
    for corner in [corner for corner in merges if not asked.holds(*corner)][:_MOST_COLUMNS]:
        cells = np.union1d(cells, sheet.cells_in(Range(*corner, corner[0] + 1, corner[1] + 1)))
    if not len(cells):
        used = f"the sheet's cells are in {sheet.bounds}" if len(sheet) else "so is the sheet"
        return f"{sheet.name}!{ref or 'A1'} is blank; {used}."
    columns = np.unique(sheet.columns[cells[:_MOST_CELLS]])
    right = int(columns[_MOST_COLUMNS]) if len(columns) > _MOST_COLUMNS else asked.right
    cells = cells[sheet.columns[cells] < right]
    rows = np.unique(sheet.rows[cells])
    shown = cells[sheet.rows[cells] <= sheet.rows[cells[:_MOST_CELLS][-1]]]
    lines = page_of(_rows(values_of(document, sheet), shown, merges))
    remarks = []
    if len(lines) < len(rows):
        remarks.append(f"For more rows, read {asked._replace(top=int(rows[len(lines)]))}.")
    if right < asked.right:
        remarks.append(f"For more columns, read {asked._replace(left=right)}.")
    if any("…" in line for line in lines):
        remarks.append("… marks a cut; read fewer cells to see them whole.")
    return "\n".join([f"{sheet.name}!{area_name(asked)}", *lines, *remarks])


def values_of(document: Document, sheet: Sheet) -> Values:
    """Give a sheet's cells as its tables typed them."""
    typed = (table.layout.values for table in document.tables if table.layout.sheet is sheet)
    return next(typed, None) or Values.guess(sheet)


def _merges_over(sheet: Sheet, area: Range) -> Ints:
    top, left, bottom, right = sheet.merges.T
    is_over = (top < area.bottom) & (bottom > area.top) & (left < area.right) & (right > area.left)
    merges: Ints = sheet.merges[is_over][:_MOST_CELLS]
    return merges


def _sheet(document: Document, name: str) -> Sheet:
    sheets = document.sheets
    names = name.casefold(), name.strip("'").replace("''", "'").casefold()
    if found := [
        s for s in sheets if s.name.casefold() in names or (not name and len(sheets) == 1)
    ]:
        return found[0]
    cause = f"there is no sheet {name!r}" if name else "name the sheet, as in Sheet1!A1:D20"
    known = listed((repr(sheet.name) for sheet in sheets), len(sheets), _MOST_SHEETS)
    raise CellsenseError(f"{cause}; the sheets are {known}")


def _rows(values: Values, cells: Ints, merges: dict[tuple[int, int], Range]) -> Iterator[str]:
    sheet = values.sheet
    longest = max((PAGE_CHARACTERS - 100) // len(cells), LONGEST_TEXT)
    for row, own in groupby(cells.tolist(), sheet.rows.item):
        texts = []
        for cell in own:
            column = sheet.columns.item(cell)
            merge = merges.get((row, column))
            indent = "  " * sheet.styles[sheet.style_ids.item(cell)].indent
            name = str(merge) if merge else f"{column_letters(column)}{row + 1}"
            is_hidden = row in sheet.row_lines.hidden or column in sheet.column_lines.hidden
            text = field(indent + values.text(cell).rstrip(), longest)
            texts.append(f"{name}{' (hidden)' * is_hidden} {text}")
        yield " | ".join(texts)
