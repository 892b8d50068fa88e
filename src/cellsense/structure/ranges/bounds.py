"""Settles a table's exact bounds, where the layout of its cells says more than the network."""

from cellsense.core.arrays import Ints
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet
from cellsense.text.units import is_unit

_MOST_TITLE_LINES = 4
_BIG = 500_000  # slots


def settle_bounds(sheet: Sheet, area: Range) -> Range | None:
    """Fit a range to its cells, or give None if they are no table."""
    cells = sheet.cells_in(area)
    for _ in range(_MOST_TITLE_LINES):
        if len(cells) < 5 or not _is_title(sheet, cells):
            break
        cells = cells[1:]
    if len(cells) < 2:
        return None
    area = around(sheet, cells)
    is_caption = area.width == 1 and len(cells) < 3 and len(sheet) > len(cells)
    return None if is_caption else area


def without_empty_columns(sheet: Sheet, area: Range) -> Range:
    """Cut a big table's last columns off if they hold only a name, so that they cost nothing."""
    if area.height * area.width < _BIG:
        return area
    body = sheet.cells_in(area._replace(top=area.top + 1))
    right = int(sheet.columns[body].max(initial=area.left)) + 1
    return area._replace(right=right) if 2 * (right - area.left) < area.width else area


def around(sheet: Sheet, cells: Ints) -> Range:
    """Give the smallest range that holds some cells, which are in reading order."""
    columns = sheet.columns[cells]
    bounds = sheet.rows[cells[0]], columns.min(), sheet.rows[cells[-1]] + 1, columns.max() + 1
    return Range(*map(int, bounds))


def _is_title(sheet: Sheet, cells: Ints) -> bool:
    """Say whether the first cell has a row to itself, and heads the table and not some columns."""
    row, column = int(sheet.rows[cells[0]]), int(sheet.columns[cells[0]])
    rest = around(sheet, cells[1:])
    if rest.top == row or rest.width == 1:
        return False
    merged = sheet.merges_in(Range(row, column, row + 2, rest.right))
    own = merged[(merged[:, 0] == row) & (merged[:, 1] == column)].tolist()
    _, _, bottom, right = own[0] if own else (row, column, row + 1, column + 1)
    if bottom > row + 1:
        return False
    if column > rest.left:
        text = (
            sheet.strings[sheet.string_ids[cells[0]]].as_py()
            if sheet.kinds[cells[0]] == Kind.TEXT
            else ""
        )
        is_unit_line = not text.strip().isalpha() and is_unit(text)  # "Percent" may head columns
        return right == column + 1 and (rest.top > row + 1 or is_unit_line)
    corner_is_blank = sheet.columns[cells[1]] > column
    return bool(right > column + 1 or rest.top > row + 1 or (corner_is_blank and not len(merged)))
