"""What plans and the cell network offer as answers, in one form."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from cellsense.core.cells import Value
from cellsense.questions.answer import Finding

FEW = 40  # the values of a longer answer are not looked at
CELLS_COMPARED = 100


class Doubts(NamedTuple):
    """Why a candidate cannot be sure, however well it scores."""

    unmatched: tuple[str, ...]  # words that nothing in the table accounts for
    unused: tuple[str, ...]  # words that it leaves out
    is_wrong_type: bool  # as a number is, for "who"
    is_open: bool = False  # the question does not say what to do, as with "price by city"

    @property
    def weight(self) -> int:
        """How many doubts there are."""
        return len(self.unmatched) + len(self.unused) + self.is_wrong_type + self.is_open


@dataclass(eq=False)
class Candidate:
    """One answer by one route. Its tags and measures are what the ranker sees of it."""

    key: Hashable  # equal for equal values
    is_plan: bool
    doubts: Doubts
    asked: tuple[str, ...]  # tags of the question, as this route reads it
    tags: tuple[str, ...]
    measures: dict[str, float]
    operation: str
    cells: frozenset[int]  # the first few that it reads, numbered across the tables
    find: Callable[[], Finding] = field(repr=False)
    chance: float = 0.0  # among those of its source


def key_of(values: Sequence[Value]) -> Hashable:
    """Give what answers share if they have the same values, in any order."""
    return tuple(
        sorted(f"{v:.10g}" if isinstance(v, float) or type(v) is int else str(v) for v in values)
    )


def value_tags(values: Sequence[Value]) -> list[str]:
    """Describe an answer by its size and types; a long one is given as empty."""
    tags = {f"size {min(len(values), 3) or 'large'}"}
    for value in values:
        if isinstance(value, str):
            tags.add("gives long text" if len(value) > 40 else "gives text")
        elif isinstance(value, bool | datetime.date):
            tags.add("gives verdict" if isinstance(value, bool) else "gives date")
        else:
            tags.add(
                "gives number" if value else "gives nothing" if value is None else "gives zero"
            )
            tags.update(["gives negative"] * (isinstance(value, int | float) and value < 0))
    return sorted(tags)
