"""Records as columns of cells, and how they are stacked and named into a table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import from_numpy
from cellsense.core.names import unique_names
from cellsense.flatten.flat import IS_TOTAL, Flat, label_array
from cellsense.flatten.remarks import NOTE, is_unchanged, typed_columns
from cellsense.structure.layout import Layout


class Part(IntEnum):
    """The kinds of column, in the order that they come out."""

    FIELD = 0  # of a form, repeated on each record of a table inside it
    LABEL = 1
    INDEX = 2
    MEASURE = 3


class Key(NamedTuple):
    """Identifies a column across the blocks of a table."""

    part: Part
    name: str


@dataclass
class Records:
    """The records of one block."""

    lines: Ints  # the line of the table that each comes from
    is_total: Bools
    cells: dict[Key, Ints] = field(default_factory=dict)
    set_aside: dict[Key, Bools] = field(default_factory=dict)
    units: dict[Key, str] = field(default_factory=dict)
    texts: dict[Key, Mapping[int, str]] = field(default_factory=dict)  # in place of some labels

    def add(self, part: Part, name: str, cells: Ints) -> Key:
        """Add a column, numbering its name if that is taken."""
        key, number = Key(part, name), 1
        while key in self.cells:
            number += 1
            key = Key(part, f"{name} {number}")
        self.cells[key] = cells
        return key

    def select(self, kept: Bools) -> Records:
        """Keep some of the records."""
        return Records(
            self.lines[kept],
            self.is_total[kept],
            {key: cells[kept] for key, cells in self.cells.items()},
            {key: aside[kept] for key, aside in self.set_aside.items()},
            self.units,
            self.texts,
        )


def stack(layout: Layout, parts: Sequence[Records], fields: dict[str, int]) -> Flat:
    """Join records by their columns' names, with a form's fields repeated on each."""
    parts = parts or [Records(*np.zeros((2, int(bool(fields))), bool))]
    lines = np.concatenate([part.lines for part in parts])
    order = slice(None) if layout.is_regular else np.argsort(lines, kind="stable")

    def joined(arrays: list[NDArray[Any] | None], blank: int | bool) -> NDArray[Any]:
        pairs = zip(arrays, parts, strict=True)
        filled = [np.full(len(part.lines), blank) if a is None else a for a, part in pairs]
        return (np.concatenate(filled) if len(filled) > 1 else filled[0])[order]

    keys = sorted(dict.fromkeys(key for p in parts for key in p.cells), key=lambda key: key.part)
    cells = {Key(Part.FIELD, name): np.full(len(lines), cell) for name, cell in fields.items()}
    cells |= {key: joined([part.cells.get(key) for part in parts], -1) for key in keys}
    is_total = joined([part.is_total for part in parts], False)
    flag = [IS_TOTAL] * bool(is_total.any())
    names = unique_names([*flag, *(key.name for key in cells)])[len(flag) :]
    names = unique_names([*flag, *(layout.column_names.get(n, n) for n in names)])[len(flag) :]

    own_units = {key: unit for part in parts for key, unit in part.units.items()}
    is_plain = is_unchanged(layout, len(lines))
    columns, sources, set_aside, units = {}, {}, {}, {}
    for name, (key, column) in zip(names, cells.items(), strict=True):
        is_label = key.part in (Part.LABEL, Part.INDEX)
        if is_label and not is_plain:
            texts = {c: text for part in parts for c, text in part.texts.get(key, {}).items()}
            values = layout.values.with_texts(texts)
            sources[name], columns[name] = column, label_array(values, column)
            continue
        own, *beside = typed_columns(layout.values, column, is_plain=is_plain)
        sources[name], columns[name] = own.cells, own.array
        if not is_label:
            set_aside[name] = joined([part.set_aside.get(key) for part in parts], False)
            if key in own_units:
                units[name] = own_units[key]
        for extra in beside:
            title = extra.name(name)
            title = unique_names([*names, *columns, layout.column_names.get(title, title)])[-1]
            sources[title], columns[title] = extra.cells, extra.array
            if extra.holds == NOTE:
                set_aside[title] = np.zeros(len(lines), bool)
    if layout.empty_headers:
        blank = np.broadcast_to(np.int32(-1), len(lines))
        empty = [layout.column_names.get(n, n) for n in layout.values.labels(layout.empty_headers)]
        empty = unique_names([*flag, *columns, *empty])[-len(empty) :]
        columns |= dict.fromkeys(empty, layout.values.to_arrow(blank))
        sources |= dict.fromkeys(empty, blank)
    columns |= dict.fromkeys(flag, from_numpy(is_total))
    table = pa.Table.from_arrays(list(columns.values()), list(columns))
    return Flat(table, layout.sheet, sources, tuple(set_aside), set_aside, units)
