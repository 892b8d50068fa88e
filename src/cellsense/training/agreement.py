"""Whether two readings of a sheet give the same tidy tables, whatever their columns are called."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import indices
from cellsense.flatten import flatten
from cellsense.flatten.pivot import kinds_of
from cellsense.structure.layout import Layout
from cellsense.structure.relations.decisions import DIMENSION, IGNORED, UNIT
from cellsense.structure.wording import label_keys

RIGHT_FROM = 0.98  # of a table's values: a stray row more or less in a long table is no misreading


class Meaning(NamedTuple):
    """What a tidy table makes of a cell. Texts and numbers are held as their `label_keys`."""

    context: frozenset[int]  # all that its tidy record holds, and its column's headers
    is_total: bool


class Reading:
    """The meanings that some tables of one sheet give to their cells."""

    def __init__(self, layouts: Sequence[Layout]) -> None:
        self.meanings: dict[int, Meaning] = {}
        self._asides: set[int] = set()  # titles, units and the like, which tell no values apart
        for layout in layouts:
            self._enter(layout)

    def _enter(self, layout: Layout) -> None:
        values, paths = layout.values, layout.column_paths
        is_aside = np.isin(kinds_of(layout, paths.cells), (DIMENSION, UNIT, IGNORED))
        asides = [-1, *layout.title_cells, *layout.unit_cells, *paths.cells[is_aside].tolist()]
        self._asides.update(label_keys(values, np.array(asides)).tolist())
        headers = label_keys(values, paths.cells).tolist()
        sources = list(flatten(layout).sources.values())
        for cells in np.array(sources).T if sources else ():
            own = cells[cells >= 0]
            record, slots = frozenset(label_keys(values, own).tolist()), layout.slots(own)
            found = zip(paths.ids[slots].tolist(), layout.is_total[slots].tolist(), strict=True)
            for cell, (path, is_total) in zip(own.tolist(), found, strict=True):
                self.meanings.setdefault(cell, Meaning(record.union(headers[path]), is_total))

    def agrees_on(self, layout: Layout, other: "Reading") -> bool:
        """Say whether a table's values, its numbers if it has any, mean the same to `other`."""
        data = np.unique(layout.grid[layout.is_data])
        numbers = data[indices(~np.isnan(layout.values.numbers_at(data)))]
        cells, asides = (numbers if len(numbers) else data).tolist(), self._asides | other._asides

        def is_alike(cell: int) -> bool:
            own, theirs = self.meanings.get(cell), other.meanings.get(cell)
            if own is None or theirs is None:
                return own is theirs
            return own.is_total == theirs.is_total and own.context ^ theirs.context <= asides

        return sum(map(is_alike, cells)) >= RIGHT_FROM * len(cells)
