"""Whether two readings of a sheet give the same tidy tables, whatever their columns are called."""

from collections.abc import Iterable

import numpy as np

from cellsense.core.arrays import indices
from cellsense.flatten import flatten
from cellsense.flatten.pivot import kinds_of
from cellsense.structure.layout import Layout
from cellsense.structure.relations.decisions import IGNORED, UNIT

# The cells of its tidy record, its column headers, and whether it is a total.
Meaning = tuple[frozenset[int], frozenset[int], bool]
RIGHT_FROM = 0.95  # of a table's values: a stray row more or less in a long table is no misreading


def meanings(layouts: Iterable[Layout]) -> dict[int, Meaning]:
    """Say what the tidy tables make of each cell that they hold."""
    found: dict[int, Meaning] = {}
    for layout in layouts:
        sources = list(flatten(layout).sources.values())
        paths = layout.column_paths
        is_named = (paths.cells >= 0) & ~np.isin(kinds_of(layout, paths.cells), (UNIT, IGNORED))
        headers = [
            frozenset(c[named].tolist()) for c, named in zip(paths.cells, is_named, strict=True)
        ]
        for cells in np.array(sources).T if sources else ():
            own = cells[cells >= 0]
            record, slots = frozenset(own.tolist()), layout.slots(own)
            for cell, path, is_total in zip(
                own.tolist(),
                paths.ids[slots].tolist(),
                layout.is_total[slots].tolist(),
                strict=True,
            ):
                found.setdefault(cell, (record, headers[path], is_total))
    return found


def share_alike(
    layouts: Iterable[Layout], own: dict[int, Meaning], other: dict[int, Meaning]
) -> float:
    """Give the share of the tables' values, numbers where there are any, that mean the same."""
    cells: list[int] = []
    for layout in layouts:
        data = np.unique(layout.grid[layout.is_data])
        numbers = data[indices(~np.isnan(layout.values.numbers_at(data)))]
        cells += (numbers if len(numbers) else data).tolist()
    return sum(own.get(cell) == other.get(cell) for cell in cells) / len(cells) if cells else 1.0
