"""The three relations that a table gives, and the names that they go by."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrow import from_numpy
from cellsense.core.names import unique_names
from cellsense.flatten import Flat, flatten
from cellsense.flatten.counting import Counted, what_counts
from cellsense.structure.layout import Layout


class View(StrEnum):
    """A relation of a table, as the ending of its name."""

    COUNTED = ""
    ALL = "_all"
    WIDE = "_wide"


class Source:
    """A table that queries can read. It is flattened when one first does."""

    def __init__(self, layout: Layout, name: str, alias: str) -> None:
        self.layout, self.name, self.alias = layout, name, alias

    @cached_property
    def counted(self) -> Counted:
        """The tidy table, and which of its records count."""
        return what_counts(self.layout)

    @cached_property
    def labels_left_out(self) -> dict[str, list[Any]]:
        """By column: the labels that only the records which do not count have. None is one too."""
        counted, labels = self.counted, {}
        if counted.is_counted.all():
            return {}
        is_left_out, whole = from_numpy(~counted.is_counted), counted.whole
        for name in whole.sources:
            if name not in whole.measures or pa.types.is_string(whole.table.field(name).type):
                own = whole.table[name].filter(is_left_out).unique()
                is_kept = pc.is_in(own, counted.records.table[name].unique())
                labels[name] = own.filter(pc.invert(is_kept)).to_pylist()
        return labels

    @cached_property
    def wide(self) -> Flat:
        """The table with the sheet's own columns."""
        return flatten(self.layout, "wide")


class Relation(NamedTuple):
    """What a name in a query stands for."""

    source: Source
    view: View

    @property
    def flat(self) -> Flat:
        """Its rows, with their source cells."""
        if self.view is View.WIDE:
            return self.source.wide
        counted = self.source.counted
        return counted.whole if self.view is View.ALL else counted.records


def sources_of(layouts: Mapping[str, Layout]) -> list[Source]:
    """Number tables ``t1``, ``t2``, ...; a lone one is ``t``."""
    named = enumerate(zip(unique_names(layouts), layouts.values(), strict=True), 1)
    return [
        Source(layout, name, f"t{number}" if len(layouts) > 1 else "t")
        for number, (name, layout) in named
    ]


def relations_of(sources: list[Source]) -> dict[str, Relation]:
    """Give each relation under all its names. Where two clash, a table's own name wins."""
    named = [
        (alias + view, Relation(source, view))
        for number, source in enumerate(sources, 1)
        for alias in (source.name, f"t{number}", source.alias)
        for view in View
    ]
    named += [(source.name, Relation(source, View.COUNTED)) for source in sources]
    return dict({name.casefold(): (name, relation) for name, relation in named}.values())
