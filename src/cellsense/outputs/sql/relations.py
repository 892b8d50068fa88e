"""The three relations that a table gives, and the names that they go by."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrow import from_numpy
from cellsense.core.names import identifier, unique_names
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
    """Give each table a name of its own, and an alias."""
    names = unique_names(layouts)
    return list(map(Source, layouts.values(), names, aliases_of(names)))


def aliases_of(names: Sequence[str]) -> list[str]:
    """Number tables ``t1``, ``t2``, ...; a lone one is ``t``.

    Sheets are often named "T1", "T2". Where such a name is another table's number, the aliases are
    ``table1``, ``table2``, ..., so that each leads to the table that it is shown with.
    """
    if len(names) == 1:
        return ["t"]
    places = {name.casefold(): place for place, name in enumerate(names)}
    prefixes = ("table" + "_" * (attempt - 1) if attempt else "t" for attempt in count())
    choices = ([f"{prefix}{n + 1}" for n in range(len(names))] for prefix in prefixes)
    return next(
        aliases
        for aliases in choices
        if all(places.get(alias + view, n) == n for n, alias in enumerate(aliases) for view in View)
    )


def relation_names(names: Sequence[str]) -> dict[str, tuple[int, View]]:
    """Give the table and the view behind every name. Where two clash, a table's own name wins."""
    numbered = [f"t{number}" for number in range(1, len(names) + 1)]
    named = [
        (name + view, (place, view))
        for choice in (numbered, aliases_of(names), names)
        for place, name in enumerate(choice)
        for view in View
    ]
    named += [(name, (place, View.COUNTED)) for place, name in enumerate(names)]
    return dict({name.casefold(): (name, meaning) for name, meaning in named}.values())


def listed_tables(names: Sequence[str]) -> list[str]:
    """Give each table's alias and name, for a message."""
    pairs = zip(aliases_of(names), names, strict=True)
    return [f"{alias} ({identifier(name)})" for alias, name in pairs]
