"""A table's facts in the one schema that every file of a batch shares."""

import numpy as np
import pyarrow as pa

from cellsense.batch.records import FACTS
from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import from_numpy, string_array, take
from cellsense.core.sheet import Kind
from cellsense.flatten.counting import is_repeat, what_counts
from cellsense.structure.layout import Layout, Paths
from cellsense.table import Table
from cellsense.values import Values


def facts_of(table: Table, file: str) -> pa.Table:
    """Give a row for each fact, in reading order."""
    layout = table.layout
    values, is_fact = layout.values, layout.is_fact
    cells = layout.grid[is_fact]
    kinds, places = values.kinds[cells], layout.sheet.places
    dates = values.to_arrow(np.where(kinds == Kind.DATE, cells, -1))
    constants = string_array([file, table.sheet, table.name])
    columns = [
        *(take(constants, np.full(len(cells), position)) for position in range(len(constants))),
        layout.sheet.refs(cells),
        _path_lists(values, layout.row_paths, layout.row_paths.ids[is_fact]),
        _path_lists(values, layout.column_paths, layout.column_paths.ids[is_fact]),
        string_array(values.texts(cells)),
        from_numpy(values.numbers[cells], kinds == Kind.NUMBER),
        dates if dates.null_count < len(dates) else pa.nulls(len(cells)),
        from_numpy(layout.is_total[is_fact]),
        from_numpy(_is_redundant(layout, cells)),
        from_numpy(places.pages[layout.sheet.rows[cells]]) if places else pa.nulls(len(cells)),
    ]
    return pa.Table.from_arrays(columns, FACTS.names).cast(FACTS)


def _is_redundant(layout: Layout, cells: Ints) -> Bools:
    """Mark the facts that are not in SQL's `t`, and the totals that are a column of it."""
    is_aside: Bools = np.logical_or(*layout.set_aside)[layout.is_fact]
    if not (layout.totals or is_aside.any() or is_repeat(cells).any()):
        return is_aside
    counted = what_counts(layout)
    is_counted = np.zeros(len(layout.sheet) + 1, bool)  # the last entry is for a blank
    for sources in counted.whole.sources.values():
        is_counted[sources[counted.is_counted]] = True
    for amounts in counted.once.values():
        is_aside |= is_repeat(np.where(np.isin(cells, amounts) & ~is_aside, cells, -1))
    return is_aside | ~is_counted[cells]


def _path_lists(values: Values, paths: Paths, ids: Ints) -> pa.Array:
    is_used = paths.cells >= 0
    offsets = np.append(0, is_used.sum(1).cumsum()).astype(np.int32)
    labels = string_array(values.labels(paths.cells[is_used]))
    return take(pa.ListArray.from_arrays(from_numpy(offsets), labels), ids)
