"""Fits the ranges that a user or a file states among those that were found."""

from collections.abc import Iterator, Mapping, Sequence

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet
from cellsense.errors import CellsenseError
from cellsense.structure.hints import Hint
from cellsense.structure.ranges.bounds import around

_CHANCE_OF_A_REST = 0.5


def check_hints(sheet: Sheet, hints: Sequence[Hint]) -> None:
    """Refuse ranges that are empty or overlap."""
    for index, hint in enumerate(hints):
        if not len(sheet.cells_in(hint.range)):
            raise CellsenseError(f"the range {hint.range} of sheet {sheet.name!r} is empty")
        if clash := next((h for h in hints[:index] if h.range.overlaps(hint.range)), None):
            raise CellsenseError(f"the ranges {clash.range} and {hint.range} overlap")


def with_stated_ranges(
    sheet: Sheet, found: Mapping[Range, float], hints: Sequence[Hint]
) -> list[tuple[Range, float]]:
    """List the tables in reading order, each with the chance that its bounds are right.

    A hint's range wins over one that the file defines, and that over those found. What is left of a
    table that they cut into stays a table.
    """
    tables = dict(found)
    for area in sheet.defined_tables:
        cells = sheet.cells_in(area)
        if len(cells) < 2:
            continue
        area = around(sheet, cells)
        others = [other for other in sheet.defined_tables if not other.overlaps(area)]
        # People put a spanning header, a total or a column next to a defined table.
        if not any(own.encloses(area) and not any(map(own.overlaps, others)) for own in tables):
            tables = _without(sheet, tables, area) | {area: 1.0}
    for hint in hints:
        chance = 1.0 if hint.confirms_range else tables.get(hint.range, 1.0)
        tables = _without(sheet, tables, hint.range)
        if hint.is_table:
            tables[hint.range] = chance
    return sorted(tables.items())


def _without(sheet: Sheet, tables: Mapping[Range, float], cut: Range) -> dict[Range, float]:
    kept = {area: chance for area, chance in tables.items() if not area.overlaps(cut)}
    for area in tables.keys() - kept.keys():
        kept |= dict.fromkeys(rests(sheet, area, cut), _CHANCE_OF_A_REST)
    return kept


def rests(sheet: Sheet, area: Range, cut: Range) -> Iterator[Range]:
    """Give the pieces above, below and beside `cut` that have two rows and two columns."""
    top, bottom = max(area.top, cut.top), min(area.bottom, cut.bottom)
    for piece in (
        area._replace(bottom=top),
        area._replace(top=bottom),
        Range(top, area.left, bottom, cut.left),
        Range(top, cut.right, bottom, area.right),
    ):
        if piece.height > 0 and piece.width > 0 and len(cells := sheet.cells_in(piece)):
            rest = around(sheet, cells)
            if min(rest.height, rest.width) > 1 and len(cells) > 3:
                yield rest
