"""A flattened table, and how its columns are made from cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import Bools, Ints, indices
from cellsense.core.arrow import string_array, take, to_numpy
from cellsense.core.names import unique_names
from cellsense.core.sheet import Kind, Sheet
from cellsense.structure.wording import label_cues
from cellsense.text.cues import Cue
from cellsense.text.periods import FIRST_YEAR
from cellsense.values import Values

IS_TOTAL = "is_total"
_FEW = 100  # labels are tidied one by one sooner than a pattern is compiled
_MAY_NEED_TIDYING = "[.…·\\[†‡\t\n\r\xa0\u3000]|  |[\u4e00-\u9fff] "


@dataclass(frozen=True, eq=False)
class Flat:
    """An Arrow table that remembers where its values came from."""

    table: pa.Table
    sheet: Sheet
    sources: Mapping[str, Ints]  # by column: the cell behind each value, or -1
    measures: tuple[str, ...]
    # By measure: the values that another value already counts, such as a total of shown parts.
    set_aside: Mapping[str, Bools]
    units: Mapping[str, str] = field(default_factory=dict)

    def with_sources(self) -> pa.Table:
        """Add a column of A1 addresses after each measure."""
        table = self.table
        if "ref" in table.column_names and self.measures == ("value",):
            return table
        names = unique_names([*table.column_names, *(f"{name}_ref" for name in self.measures)])
        for measure, name in zip(self.measures, names[table.num_columns :], strict=True):
            position = table.schema.get_field_index(measure) + 1
            table = table.add_column(position, name, self.sheet.refs(self.sources[measure]))
        return table


def label_array(values: Values, cells: Ints, *, typed: bool = True) -> pa.Array:
    """Give header cells as a column: numbers or dates if all are, else labels.

    A bare "Total" among years or dates becomes a null, so that the column keeps its type.
    """
    if not len(values.sheet):
        return pa.nulls(len(cells), pa.string())
    first = int(cells.min(initial=len(values.sheet), where=cells >= 0))
    offsets = np.maximum(cells - first, -1)
    is_used = np.zeros(offsets.max(initial=-1) + 2, bool)
    is_used[offsets] = True
    distinct = indices(is_used[:-1]) + first
    is_text = values.kinds[distinct] == Kind.TEXT.value
    words = distinct[is_text]
    if (
        typed
        and len(words) < len(distinct) - 1
        and (label_cues(values, words) & Cue.TOTAL_ALONE).all()
    ):
        distinct = distinct[~is_text]
    places = np.full(len(is_used), -1, np.int32)
    places[distinct - first] = np.arange(len(distinct))
    if len(words) == len(distinct) <= _FEW:
        return take(string_array(values.labels(distinct)), places[offsets])
    array = values.to_arrow(distinct)
    if (values.numbers[distinct[values.is_flagged(distinct)]] < FIRST_YEAR).any():
        typed = False  # 2019 p is a provisional year, but 14 b is a name
    if not pa.types.is_string(array.type) and not (typed and array.null_count < len(array)):
        array = string_array(values.labels(distinct))
    elif pa.types.is_string(array.type):
        # Only few labels have leader dots or odd spaces; the rest need not pass through Python.
        is_odd = pc.or_kleene(pc.match_substring_regex(array, _MAY_NEED_TIDYING), array.is_null())
        odd = string_array(values.labels(distinct[to_numpy(is_odd, bool)]))
        array = pc.replace_with_mask(array, is_odd, odd)
    return take(array, places[offsets])
