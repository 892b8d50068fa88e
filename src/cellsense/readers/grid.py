"""Make a sheet from rows of Python values."""

from collections.abc import Iterable, Iterator, Mapping

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.errors import ReadError
from cellsense.readers.builder import SheetBuilder


def sheet_from_grid(
    rows: Iterable[Iterable[object]], merges: Iterable[str | Range] = (), *, name: str = "Sheet1"
) -> Sheet:
    """Lay rows out from A1. They may differ in length; None, NaN and "" are blank."""
    builder = SheetBuilder(name)
    for row, cells in enumerate(rows_of_grid(rows)):
        for column, value in enumerate(cells):
            builder.add(row, column, value)
    for area in merges:
        if not isinstance(area, str | Range):
            raise ReadError(f"the merge {area!r:.40} is not a range such as 'B1:C1'")
        builder.merge(Range.parse(area) if isinstance(area, str) else area)
    return builder.build()


def rows_of_grid(rows: Iterable[Iterable[object]]) -> Iterator[list[object]]:
    """Give each row as a list. A text would give its letters, and a dict its keys."""
    for number, cells in enumerate(rows, 1):
        if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
            raise ReadError(f"row {number} of the grid is {cells!r:.40}, not a list of cells")
        yield list(cells)
