"""Words that mean the same in an office table, or that point to the same column."""

from __future__ import annotations

import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from cellsense.text.lexicon import singular, split

CURRENCIES = frozenset(("dollar", "euro", "pound"))
UNITS = frozenset(("hectare", "kilogram", "kilometre", "litre", "square_metre", "tonne"))
MONEY = frozenset(("amount", "revenue", "expense", "invoiced", "salary", "balance", "total"))


class Phrasebook:
    """Finds listed phrases in a run of units. A phrase may be listed under several names."""

    def __init__(self, lists: Mapping[str, str], *, plurals: bool = False) -> None:
        """`lists` has the phrases of each name, set apart by commas."""
        names = defaultdict(set)
        for name, phrases in lists.items():
            for units in filter(None, map(split, phrases.split(","))):
                names[tuple(map(singular, units) if plurals else units)].add(name)
        self._names = {phrase: frozenset(found) for phrase, found in names.items()}
        self._longest = {phrase[0]: len(phrase) for phrase in sorted(names, key=len)}
        self.units = frozenset(unit for phrase in names for unit in phrase)

    def names_of(self, phrase: tuple[str, ...]) -> frozenset[str]:
        """Give the names that a phrase is listed under."""
        return self._names.get(phrase, frozenset())

    def find(self, units: Sequence[str]) -> Iterator[tuple[int, int, frozenset[str]]]:
        """Give the start, end and names of every phrase, overlapping ones too."""
        for start, unit in enumerate(units):
            for end in range(start + 1, min(start + self._longest.get(unit, 0), len(units)) + 1):
                if names := self._names.get(tuple(units[start:end])):
                    yield start, end, names


class Concepts(NamedTuple):
    """The lists of ``concepts.toml``. `same` and `topic` are searched with singular units."""

    same: Phrasebook
    hints: Phrasebook
    topic: Phrasebook
    under: Mapping[str, str]


@cache
def load_concepts() -> Concepts:
    """Read the shipped lists, once a process."""
    entries = tomllib.loads(files("cellsense.text").joinpath("concepts.toml").read_text("utf-8"))

    def lists(key: str) -> dict[str, str]:
        return {name: entry[key] for name, entry in entries.items() if key in entry}

    return Concepts(
        Phrasebook(lists("same"), plurals=True),
        Phrasebook(lists("hints")),
        Phrasebook(lists("topic"), plurals=True),
        lists("under"),
    )
