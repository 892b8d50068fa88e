"""The typed plans that a question becomes, and how each is put into words."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field, Frame
from cellsense.questions.frames.timeline import Interval, Timeline

_NAMES_READ = 6


class Aggregate(StrEnum):
    """What is made of some cells."""

    LIST = "lookup"
    VALUE = "value"  # the one cell, or the stated total, or else the sum
    SUM = "sum"
    AVERAGE = "average"
    MEDIAN = "median"
    DEVIATION = "standard_deviation"  # of a sample
    MINIMUM = "minimum"
    MAXIMUM = "maximum"
    COUNT = "count"
    DISTINCT = "count_distinct"


EXTREMES = Aggregate.MINIMUM, Aggregate.MAXIMUM


class Scope(StrEnum):
    """Which number of a query each group takes."""

    OWN = "own"
    OVERALL = "overall"  # the one number of the query without groups
    MEAN = "mean"  # of all the groups
    EARLIER = "earlier"  # that of the period before


class Combine(StrEnum):
    """What is made of several results. The first is the subject, and the second the base."""

    EACH = "each"
    SUM = "sum"
    DIFFERENCE = "difference"
    GAP = "gap"  # a difference without its sign
    GROWTH = "percent_change"
    COMPOUND = "compound_growth"  # a year, between the periods of two queries
    FALL = "percent_fall"
    SHARE = "share"
    RATIO = "ratio"


FRACTIONS = Combine.GROWTH, Combine.COMPOUND, Combine.FALL, Combine.SHARE


class Show(StrEnum):
    """What is given of the groups that are left."""

    VALUES = "values"
    LABELS = "labels"
    BOTH = "both"
    CELLS = "cells"  # other columns of their rows
    COUNT = "count"
    AVERAGE = "average"
    TOTAL = "sum"
    ANY = "any"  # yes or no: one passes the test
    ALL = "all"


@dataclass(frozen=True, eq=False, slots=True)
class Condition:
    """Picks rows, columns or both. A choice picks what any of its `options` does."""

    kind: str  # "value", "header", "period", "bound" or "blank"
    subject: str
    text: str  # what the subject must be: "is West", "over 500"
    start: int  # among the question's units
    rows: Bools | None = None
    columns: Bools | None = None
    field: Field | None = None
    cell: int = -1  # that names what is picked
    timeline: Timeline | None = None
    interval: Interval | None = None
    options: tuple[Condition, ...] = ()
    is_partial: bool = False  # the question says only a part of its label
    is_spent: bool = False  # a header that a bound has used already

    @classmethod
    def choice(cls, options: Sequence[Condition]) -> Condition:
        """Pick what any of some conditions does."""
        first = options[0]
        if len(options) == 1:
            return first
        rows, columns = (
            None if any(mask is None for mask in masks) else reduce(np.logical_or, masks)
            for masks in zip(*((option.rows, option.columns) for option in options), strict=True)
        )
        texts = [
            o.text.partition(" ")[2] if o.subject == first.subject else str(o) for o in options
        ]
        text = " or ".join([first.text, *texts[1:]])
        return cls(
            first.kind,
            first.subject,
            text,
            first.start,
            rows,
            columns,
            first.field,
            timeline=first.timeline,
            options=tuple(options),
        )

    @property
    def label(self) -> str:
        """What it picks, in a word."""
        return self.text.partition(" ")[2]

    @property
    def under(self) -> Bools:
        """The columns that it picks, where it is known to pick some."""
        assert self.columns is not None
        return self.columns

    def mask(self, axis: int) -> Bools | None:
        """Give the rows or the columns that it picks; None if it leaves them all."""
        return self.columns if axis else self.rows

    def as_field(self) -> Field | None:
        """Make the options of a choice the members of a field, if they differ along one axis."""
        for axis in ROWS, COLUMNS:
            across = [option.mask(1 - axis) for option in self.options]
            whole = self.mask(axis)
            if whole is not None and all(np.array_equal(mask, across[0]) for mask in across):  # type: ignore[arg-type]
                codes = np.full(len(whole), -1, np.int32)
                for number, option in reversed(list(enumerate(self.options))):
                    codes[option.mask(axis)] = number
                labels, cells = [o.label for o in self.options], [o.cell for o in self.options]
                return Field(axis, self.subject, codes, labels, np.array(cells), is_named=True)
        return None

    def __str__(self) -> str:
        return f"{self.subject} {self.text}" if self.subject else self.label.replace(" is ", " ")


class Test(NamedTuple):
    """A closed range of numbers. "5 million" has the bound 5, at a scale of a million."""

    low: float
    high: float
    text: str
    scale: float = 1.0
    is_negated: bool = False

    def in_units(self) -> Test:
        """Multiply a scale such as "million" out, for numbers that are known to have none."""
        if self.scale <= 1:
            return self
        return self._replace(low=self.low * self.scale, high=self.high * self.scale, scale=1.0)

    def holds(self, numbers: Floats, typical: float) -> Bools:
        """Test numbers of a typical size, which says whether they are in millions themselves."""
        if self.scale != 1:
            bound = abs(self.low if math.isfinite(self.low) else self.high) or 1.0
            if self.scale < 1:
                is_scaled = typical < min(bound * 0.1, 1.5) or typical < 0.2
            else:
                is_scaled = typical > bound * math.sqrt(self.scale)
            numbers = np.round(numbers / self.scale, 9) if is_scaled else numbers
        inside: Bools = (numbers >= self.low) & (numbers <= self.high)
        return ~inside & ~np.isnan(numbers) if self.is_negated else inside


class Rank(NamedTuple):
    """Keeps the groups in some places of an order."""

    is_descending: bool
    places: int = 1  # 0 for all
    skipped: int = 0


class Query(NamedTuple):
    """An aggregate of the cells that all the conditions pick."""

    aggregate: Aggregate
    conditions: tuple[Condition, ...]
    over: int = ROWS  # the axis aggregated; along the other, a stated total stands for its parts
    counted: Field | None = None  # whose members `DISTINCT` counts
    scope: Scope = Scope.OWN

    def swapped(self, old: Condition, new: Condition) -> Query:
        """Put one condition in the place of another."""
        return self._replace(conditions=tuple(new if c is old else c for c in self.conditions))

    def without(self, *dropped: Condition) -> Query:
        """Leave some conditions out."""
        return self._replace(conditions=tuple(c for c in self.conditions if c not in dropped))

    def own_period(self, other: Query) -> Interval | None:
        """Give the period that it has and another query lacks, if any."""
        own = [c.interval for c in self.conditions if c.interval and c not in other.conditions]
        return max(own, key=lambda interval: interval.has_year, default=None)


class Plan(NamedTuple):
    """Runs its queries by group, combines them, then tests, ranks and shows the groups."""

    queries: tuple[Query, ...]
    combine: Combine = Combine.EACH
    by: tuple[Field, ...] = ()
    test: Test | None = None
    rank: Rank | None = None
    show: Show = Show.VALUES
    shown: tuple[int, ...] = ()  # the columns that `Show.CELLS` and `Aggregate.LIST` give
    member: Condition | None = None  # of `by`, if the question is whether it is among those kept
    given: Query | None = None  # shown for the groups kept, in place of their own numbers


_SCOPED = {
    Scope.OWN: "{}",
    Scope.OVERALL: "overall {}",
    Scope.MEAN: "the average {}",
    Scope.EARLIER: "{}, a period earlier",
}
_COMBINED = {
    Combine.DIFFERENCE: "{} minus {}",
    Combine.GROWTH: "percent change to {} from {}",
    Combine.GAP: "gap between {} and {}",
    Combine.COMPOUND: "compound annual growth to {} from {}",
    Combine.FALL: "percent fall to {} from {}",
    Combine.SHARE: "{} as a share of {}",
    Combine.RATIO: "{} divided by {}",
}


def reading(plan: Plan, frame: Frame, adds: bool) -> str:
    """Say how a plan reads its question. `adds` is whether a value turned out to be a sum."""
    if plan.given is not None:
        kept = reading(plan._replace(given=None, show=Show.LABELS), frame, adds)
        whole = f"{plan.show} of " * (plan.show is not Show.VALUES)
        return f"{whole}{_query_reading(plan.given, plan, frame, adds)}, for the {kept}"
    parts = [_SCOPED[q.scope].format(_query_reading(q, plan, frame, adds)) for q in plan.queries]
    if len(parts) > 1:
        parts = [f"({part})" for part in parts]
    joint = " plus " if plan.combine is Combine.SUM else " and "
    text = (
        _COMBINED[plan.combine].format(*parts) if plan.combine in _COMBINED else joint.join(parts)
    )
    groups = " and ".join(field.name or ("row", "column")[field.axis] for field in plan.by)
    if plan.show in (Show.ANY, Show.ALL) and plan.test:
        scope = f", for {'every' if plan.show is Show.ALL else 'any'} {groups}" * bool(groups)
        return f"whether {text} is {plan.test.text}{scope}"
    if plan.show is Show.CELLS:
        groups = f"{_names(frame, plan.shown)} of the row"
    if plan.test:
        text = f"{text} {plan.test.text}"
    if plan.member is not None:
        groups = f"whether {plan.member.label} is the {groups}"
    if plan.rank:
        is_descending, count, skipped = plan.rank
        if not count:
            return f"{groups} in {'descending' if is_descending else 'ascending'} order of {text}"
        place = f"{count} " * (count > 1) + f"number {skipped + 1} " * bool(skipped)
        whole = f"{plan.show} for the " * (plan.show in (Show.TOTAL, Show.AVERAGE))
        return f"{whole}{groups} with the {place}{'highest' if is_descending else 'lowest'} {text}"
    if plan.test:
        return f"{'count of ' * (plan.show is Show.COUNT)}{groups} with {text}"
    return "average of " * (plan.show is Show.AVERAGE) + text + f", by {groups}" * bool(groups)


def _query_reading(query: Query, plan: Plan, frame: Frame, adds: bool) -> str:
    headers = [c for c in query.conditions if c.kind == "header"]
    what = ", ".join(c.label for c in headers if c.label) or "value"
    if query.aggregate is Aggregate.LIST:
        texts = [column for column in plan.shown if not frame.is_measure[column]]
        what = ", ".join(
            [_names(frame, texts)] * bool(texts) + [what] * (len(texts) < len(plan.shown))
        )
    elif query.aggregate is Aggregate.COUNT:
        what = f"count of {what if headers else 'rows'}"
    elif query.counted is not None:
        what = f"count of distinct {query.counted.name or 'labels'}"
    elif query.aggregate is not Aggregate.VALUE or adds:
        name = "sum" if query.aggregate is Aggregate.VALUE else query.aggregate.replace("_", " ")
        what = f"{name} of {what}"
    others = [c for c in query.conditions if c.kind != "header"]
    where = ", ".join(str(c) for c in sorted(others, key=lambda condition: condition.start))
    return f"{what} where {where}" if where else what


def _names(frame: Frame, columns: Sequence[int]) -> str:
    names = [frame.columns[column].name or "label" for column in columns[:_NAMES_READ]]
    return ", ".join(names + ["…"] * (len(columns) > _NAMES_READ))
