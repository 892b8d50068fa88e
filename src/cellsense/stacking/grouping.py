"""Sorts tables by their layout."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cellsense.core.cells import DATA
from cellsense.core.sheet import Kind
from cellsense.stacking.members import TOTAL_KEY, Member, without_unit
from cellsense.text.headers import folded
from cellsense.text.periods import Grain, find_periods, parse_period

_SAMPLE = 60
_PERIOD = "\0"
_GRAINS = frozenset(_PERIOD + grain for grain in Grain)


@dataclass(frozen=True)
class _Outline:
    """A table's headers, less their periods. It does not depend on how the table is pivoted."""

    labels: frozenset[str]  # of the columns of text that come first
    numbers: frozenset[str]
    others: frozenset[str]
    fields: frozenset[str]  # the names of rows that became columns

    @property
    def headers(self) -> frozenset[str]:
        return self.labels | self.numbers | self.others

    @property
    def is_telling(self) -> bool:
        """Whether it says more than that there are years over some numbers."""
        return any(header.strip(f"{_PERIOD} ") for header in self.headers - _GRAINS)


def by_layout(members: Sequence[Member]) -> list[list[Member]]:
    """Group the tables that have most of their headers in common, each group in the given order."""
    twins: dict[tuple[_Outline, str], list[Member]] = defaultdict(list)
    for member in members:
        outline = _outline(member)
        twins[outline, "" if outline.is_telling else _subject(member)].append(member)
    groups: list[tuple[_Outline, list[Member]]] = []
    for (outline, _), alike in sorted(twins.items(), key=lambda item: -len(item[1])):
        for first, group in groups:
            if _is_variant(outline, alike[0], first, group[0]) and not _run_together(alike, group):
                group += alike
                break
        else:
            groups.append((outline, alike))
    places = {member: place for place, member in enumerate(members)}
    return [sorted(group, key=places.__getitem__) for _, group in groups]


@lru_cache(maxsize=1 << 12)
def timeless(text: str) -> str:
    """Fold a header, with a mark in the place of each period."""
    if period := parse_period(text):
        return _PERIOD + period.grain
    text = without_unit(text)
    for start, end, _ in reversed(find_periods(text)):
        text = text[:start] + _PERIOD + text[end:]
    return folded(text)


def _outline(member: Member) -> _Outline:
    layout, values = member.layout, member.layout.values
    rows = np.flatnonzero((layout.roles[: 2 * _SAMPLE] == DATA).any(1))[:_SAMPLE]
    rows = rows if len(rows) else np.array([-1])
    kinds = np.where(layout.grid[rows] >= 0, values.kinds[layout.grid[rows]], Kind.MISSING.value)
    is_number = (kinds == Kind.NUMBER.value).sum(0) > (kinds == Kind.TEXT.value).sum(0)
    is_number &= (layout.roles[rows] == DATA).any(0)
    paths = layout.column_paths
    labels, numbers, others = set[str](), set[str](), set[str]()
    for path, holds_numbers in zip(paths.cells[paths.ids[rows[0]]], is_number, strict=True):
        # A year over its months may be read as spanning them or not.
        parts = [timeless(label) for label in values.labels(path) if label]
        words = [part for part in parts if part not in _GRAINS]
        if header := " ".join(words or parts[-1:]):
            (numbers if holds_numbers else others if numbers else labels).add(header)
    if not numbers:
        labels, others = set(), labels
    fields = map(timeless, member.flat.measures if member.is_turned else ())
    return _Outline(*map(frozenset, (labels, numbers, others, fields)))


def _subject(member: Member) -> str:
    """Tell tables apart by their titles, and those with no header by their width too."""
    width = "" if member.header_cells else member.table.range.width
    return f"{timeless(member.table.title or '')}{width}"


def _is_variant(one: _Outline, member: Member, other: _Outline, leader: Member) -> bool:
    if one.fields and other.fields:
        return _mostly_shared(one.fields, other.fields)
    if not (one.is_telling or other.is_telling):
        return one.headers == other.headers and _mostly_shared(_rows(member), _rows(leader))
    if one.labels == other.labels and _continues(member, leader):
        return True
    # Figures by region are not figures by product, though both have the same measures.
    if one.labels - other.headers and other.labels - one.headers:
        return False
    if one.numbers and other.numbers and not one.numbers & other.headers:
        return False
    return _mostly_shared(one.headers, other.headers)


def _continues(member: Member, leader: Member) -> bool:
    """Say whether a cross table goes on with other columns, under the same title and rows."""
    return (
        bool(member.dimensions)
        and _subject(member) == _subject(leader)
        and member.keys.keys() - {TOTAL_KEY} == leader.keys.keys() - {TOTAL_KEY}
        and member.has_periods == leader.has_periods
        and _rows(member) == _rows(leader)
    )


def _mostly_shared(one: frozenset[str], other: frozenset[str]) -> bool:
    shared, most = len(one & other), max(len(one), len(other))
    is_part = shared == min(len(one), len(other)) > 1
    return 2 * shared > most or (is_part and 2 * shared == most)


def _rows(member: Member) -> frozenset[str]:
    cells = member.layout.row_paths.cells[:_SAMPLE].ravel()
    return frozenset(map(timeless, member.layout.values.labels(cells[cells >= 0])))


def _run_together(one: Sequence[Member], other: Sequence[Member]) -> bool:
    """Say whether file after file holds both layouts, which makes them two series of tables."""
    return len({member.file for member in one} & {member.file for member in other}) > 1
