"""The tables of a PDF, by ICDAR 2013's adjacency relations, finding them included.

A relation is a cell's text, that of its nearest filled neighbour, and whether that lies to the
right or below. As in the competition, precision and recall are averaged over documents. Unlike
there, a document's relations are pooled without pairing its tables, which is a little more lenient.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise, product
from typing import Any

from cellsense.core.ranges import Range, parse_ref
from cellsense.evaluation.matching import spelled
from cellsense.evaluation.results import Item, Result
from cellsense.table import Table

Relations = Counter[tuple[str, str, int]]
_RELATIONS_NOTED = 4


def score_tables(result: Result, item: Item, tables: Sequence[Table]) -> None:
    """Score one document. Where the gold has two readings, the one that fits better counts."""
    by_table = [_relations(_found_cells(table)) for table in tables]
    found = _pooled(by_table)

    def fit(reading: list[Relations]) -> float:
        gold = _pooled(reading)
        return (found & gold).total() / (found.total() + gold.total())

    readings = [item[key] for key in ("tables", "other_tables") if key in item]
    wanted = max(([_relations(_gold_cells(t)) for t in reading] for reading in readings), key=fit)
    gold = _pooled(wanted)
    hits = (found & gold).total()
    if found:
        result.add("adjacency_precision", hits / found.total())
    result.add("adjacency_recall", hits / gold.total())
    result.add("tables_exact", sum(table in by_table for table in wanted), len(wanted))
    if found != gold:
        extra, lacking = (list(side)[:_RELATIONS_NOTED] for side in (found - gold, gold - found))
        result.note(found=len(tables), gold=len(wanted), extra=extra, lacking=lacking)


def _found_cells(table: Table) -> Iterator[tuple[str, Range]]:
    for cell in table.cells:
        row, column = parse_ref(cell.ref)
        yield cell.text, Range(row, column, row + cell.row_span, column + cell.column_span)


def _gold_cells(table: Mapping[str, Any]) -> Iterator[tuple[str, Range]]:
    merges = {(area.top, area.left): area for area in map(Range.parse, table["merges"])}
    for row, texts in enumerate(table["rows"]):
        for column, text in enumerate(texts):
            yield text, merges.get((row, column), Range(row, column, row + 1, column + 1))


def _relations(cells: Iterable[tuple[str, Range]]) -> Relations:
    """Count a table's relations, on letters and digits alone. A dash still fills its cell."""
    texts: list[str] = []
    owners: dict[tuple[int, int], int] = {}
    for text, area in cells:
        if text.strip():
            slots = product(range(area.top, area.bottom), range(area.left, area.right))
            owners |= dict.fromkeys(slots, len(texts))
            texts.append("".join(filter(str.isalnum, spelled(text))) or "_")
    neighbours = {
        (owners[one], owners[other], axis)
        for axis in (0, 1)
        for one, other in pairwise(sorted(owners, key=lambda slot: (slot[axis], slot[1 - axis])))
        if one[axis] == other[axis] and owners[one] != owners[other]
    }
    return Counter((texts[one], texts[other], axis) for one, other, axis in sorted(neighbours))


def _pooled(tables: Iterable[Relations]) -> Relations:
    return sum(tables, Counter())
