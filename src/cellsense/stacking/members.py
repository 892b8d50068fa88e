"""A table as one member of a stack: its records, and what identifies each of its columns."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np

from cellsense.core.cells import SECTION
from cellsense.flatten import Flat
from cellsense.flatten.flat import IS_TOTAL
from cellsense.structure.layout import Layout
from cellsense.table import Table
from cellsense.text.headers import folded
from cellsense.text.periods import parse_period
from cellsense.text.units import unit_in

NAMED, MEMBER, SECTIONS, LABEL, VALUE = "named", "member", "section", "label", "value"


class Key(NamedTuple):
    """Identifies a column across tables: by its header, or by its place if it has none."""

    kind: str
    name: str  # its folded header
    number: int = 0  # among columns that are otherwise alike


TOTAL_KEY = Key(IS_TOTAL, "")


def without_unit(header: str) -> str:
    """Drop a unit from a header: the tables of a stack may differ in theirs."""
    unit = unit_in(header)
    words = re.sub(r"[(\[] ?(?:in )?[)\]]", "", header.replace(unit.text, "")) if unit else header
    return words if folded(words) else header


@dataclass(frozen=True, eq=False)
class Member:
    """A table, and one flattening of it."""

    table: Table
    flat: Flat
    given_keys: Mapping[str, Key] = field(default_factory=dict)  # of columns made like another's

    @property
    def file(self) -> str:
        """The name of its file."""
        return self.table.file

    @property
    def layout(self) -> Layout:
        """Its structure."""
        return self.table.layout

    @cached_property
    def first_cells(self) -> dict[str, int]:
        """The first cell behind each column that has any."""
        sources = ((name, cells) for name, cells in self.flat.sources.items() if len(cells))
        firsts = {name: cells.item((cells >= 0).argmax()) for name, cells in sources}
        return {name: cell for name, cell in firsts.items() if cell >= 0}

    @cached_property
    def header_cells(self) -> set[int]:
        """The cells that head its columns."""
        return set(np.unique(self.layout.column_paths.cells).tolist()) - {-1}

    @cached_property
    def dimensions(self) -> list[str]:
        """The columns that hold what the sheet has in its header, such as years."""
        return [
            name
            for name, cell in self.first_cells.items()
            if cell in self.header_cells
            and name not in self.flat.measures
            and self.layout.roles[self.layout.slot(cell)] != SECTION
        ]

    @property
    def has_periods(self) -> bool:
        """Whether one of those dimensions is time."""
        labels = self.layout.values.labels([self.first_cells[name] for name in self.dimensions])
        return any(map(parse_period, labels))

    @cached_property
    def is_turned(self) -> bool:
        """Whether its rows became columns, as those of a form do."""
        measures = [self.flat.sources[name][:1] for name in self.flat.measures]
        cells = np.concatenate([[-1], *measures])
        return len(set(self.layout.sheet.rows[cells[cells >= 0]].tolist())) > 1

    def path(self, cell: int) -> list[int]:
        """List the column headers over a cell."""
        return self.layout.column_paths.at(*self.layout.slot(cell))

    @cached_property
    def keys(self) -> dict[Key, str]:
        """The name of each column, under its key.

        Names that were made up, such as "Month" or "Value", may differ between like tables.
        """
        keys: dict[Key, str] = {}
        for name in self.flat.table.column_names:
            kind, stem = self._identify(name, keys)
            free = (Key(kind, stem, number) for number in count())
            keys[next(key for key in free if key not in keys)] = name
        return keys

    def _identify(self, name: str, before: dict[Key, str]) -> tuple[str, str]:
        if name in self.given_keys:
            return self.given_keys[name][:2]
        if name not in self.flat.sources:
            return (IS_TOTAL, "") if name == IS_TOTAL else (NAMED, name)
        if name in self.dimensions:
            return MEMBER, ""
        if self._is_typed(name):
            return NAMED, folded(name if name in self.flat.measures else without_unit(name))
        for key, other in before.items():
            if name.startswith(f"{other} ") and not name[len(other) + 1 :].isdigit():
                return key.kind, f"{key.number}{name.removeprefix(other)}"  # "Value note"
        return self._kind(name), ""

    def _is_typed(self, name: str) -> bool:
        layout, cell = self.layout, self.first_cells.get(name)
        if name in layout.column_names.values() or self.is_turned:
            return True
        cells = list(self.header_cells) if cell is None else self.path(cell)
        if cell is not None and not cells and name in self.flat.measures:
            cells = layout.row_paths.at(*layout.slot(cell))  # a form on one row
        own = folded(name)
        labels = [label for label in map(folded, layout.values.labels(cells)) if label]
        return own in labels or any(
            re.search(rf"(?<![a-z]){re.escape(label)}(?![a-z])", own)
            for label in labels
            if label in own
        )

    def _kind(self, name: str) -> str:
        if name in self.flat.measures:
            return VALUE
        cell = self.first_cells.get(name, -1)
        is_section = cell >= 0 and self.layout.roles[self.layout.slot(cell)] == SECTION
        return SECTIONS if is_section else LABEL
