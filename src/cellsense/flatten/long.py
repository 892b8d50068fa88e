"""The long shape: one row a fact."""

import numpy as np
import pyarrow as pa

from cellsense.core.arrow import from_numpy, string_array, take
from cellsense.core.sheet import Kind
from cellsense.flatten.flat import IS_TOTAL, Flat, label_array
from cellsense.structure.layout import Layout


def long_shape(layout: Layout) -> Flat:
    """List each fact's headers by level, its value and its address.

    Where a table mixes numbers with other values, `value` keeps the numbers and `text` the rest,
    missing-value marks included.
    """
    values, is_fact = layout.values, layout.is_fact
    cells = layout.grid[is_fact]
    columns, sources = {}, {"value": cells}
    for side, paths in (("row", layout.row_paths), ("column", layout.column_paths)):
        levels = [level for level in paths.cells[paths.ids[is_fact]].T if (level >= 0).any()]
        for depth, level in enumerate(levels, 1):
            sources[f"{side}_{depth}"] = level
            columns[f"{side}_{depth}"] = label_array(values, level, typed=False)
    kinds = values.kinds[cells]
    is_number = kinds == Kind.NUMBER.value
    is_other = ~is_number if is_number.any() else kinds >= Kind.ERROR.value
    columns["value"] = values.to_arrow(np.where(is_other, -1, cells))
    if is_other.any():
        texts = string_array(text.strip() for text in values.texts(cells[is_other]))
        columns["text"] = take(texts, np.where(is_other, is_other.cumsum() - 1, -1))
    if layout.is_total[is_fact].any():
        columns[IS_TOTAL] = from_numpy(layout.is_total[is_fact])
    columns["ref"] = layout.sheet.refs(cells)
    set_aside = {"value": layout.set_aside[0][is_fact] | layout.set_aside[1][is_fact]}
    table = pa.Table.from_arrays(list(columns.values()), list(columns))
    return Flat(table, layout.sheet, sources, ("value",), set_aside)
