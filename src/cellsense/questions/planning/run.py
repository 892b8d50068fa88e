"""Carries out plans on a frame."""

from __future__ import annotations

import datetime
import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices, is_new
from cellsense.core.cells import Value
from cellsense.core.sheet import Kind
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field, Frame
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.planning.arithmetic import combined, ranked, reduced
from cellsense.questions.planning.plans import (
    FRACTIONS,
    Aggregate,
    Combine,
    Condition,
    Plan,
    Query,
    Scope,
    Show,
)

_MOST_GROUPS = 2_000_000
_NONE = np.empty(0, np.int32)
_MERGES: dict[Show, Callable[..., Floats]] = {Show.AVERAGE: np.mean, Show.TOTAL: np.sum}


@dataclass(eq=False)
class Outcome:
    """What a plan gives. Its values and labels are made only if they are wanted."""

    size: int
    make_values: Callable[[], list[Value]]
    make_labels: Callable[[], list[tuple[str, ...]]]
    cells: Ints  # selected, or computed from
    compared: Ints | None = None
    facts: Set[str] = frozenset()  # what befell, for the ranker: "tie", "adds rows"

    @cached_property
    def values(self) -> list[Value]:
        """The answer."""
        return self.make_values()

    @property
    def adds(self) -> bool:
        """Whether a value turned out to be a sum."""
        return not self.facts.isdisjoint(("adds rows", "adds columns"))


class _Groups(NamedTuple):
    """One query's number for each group; NaN for a group with no cells."""

    numbers: Floats
    cells: Ints  # all that were aggregated
    owners: Ints  # the group of each of those
    sources: Ints | None  # by group, where every number is one cell's
    columns: Ints
    facts: frozenset[str]


class Runner:
    """Runs the plans of one question, which share most of their work."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._groups: dict[tuple[Query, tuple[Field, ...]], _Groups | None] = {}
        self._masks: dict[tuple[Condition, ...], Bools] = {}
        self._varies: dict[object, bool] = {}
        self._guessed: dict[bytes, Condition] = {}
        self._fields: dict[Condition, Field | None] = {}

    def mask(self, conditions: Sequence[Condition], axis: int) -> Bools:
        """Mark the rows or the columns that all of some conditions pick."""
        masks = {c: mask for c in conditions if (mask := c.mask(axis)) is not None}
        if axis == COLUMNS or not masks:
            return reduce(
                np.logical_and, masks.values(), np.ones(self.frame.cells.shape[1 - axis], bool)
            )
        if (key := tuple(masks)) not in self._masks:
            self._masks[key] = reduce(np.logical_and, masks.values())
        return self._masks[key]

    def varies(self, field: Field, conditions: Sequence[Condition]) -> bool:
        """Say whether the lines that some conditions pick have two members of a field, or more."""
        key = field, tuple(c for c in conditions if c.mask(field.axis) is not None)
        if key not in self._varies:
            codes = field.codes[self.mask(conditions, field.axis)]
            codes = codes[codes >= 0]
            self._varies[key] = bool((codes != codes[:1]).any())
        return self._varies[key]

    def guessed(self, columns: Bools, name: str) -> Condition:
        """Give a condition for columns that the question does not name, the same each time."""
        made = Condition("header", "", f"is {name}", -1, columns=columns)
        return self._guessed.setdefault(columns.tobytes(), made)

    def column(self, column: int) -> Condition:
        """Give such a condition for one column."""
        columns = self.frame.columns
        return self.guessed(np.arange(len(columns)) == column, columns[column].name)

    def field_of(self, choice: Condition) -> Field | None:
        """Give a choice's options as a field, the same each time."""
        if choice not in self._fields:
            self._fields[choice] = choice.as_field()
        return self._fields[choice]

    def run(self, plan: Plan) -> Outcome | None:
        """Give a plan's outcome; None if it has none, as where no cell is picked."""
        if plan.queries[0].aggregate is Aggregate.LIST:
            return self._listed(plan)
        found = [groups for query in plan.queries if (groups := self._scoped(query, plan.by))]
        if len(found) < len(plan.queries):
            return None
        if plan.combine is Combine.EACH and len(found) > 1:
            return self._several(plan, found)
        numbers = combined(plan, [groups.numbers for groups in found])
        facts = set().union(*(groups.facts for groups in found))
        kept = present = indices(np.isfinite(numbers))
        if plan.test is not None and len(present):
            typical = (
                float(np.median(np.abs(numbers[present[:500]]))) if plan.test.scale != 1 else 0
            )
            is_fraction = plan.combine in FRACTIONS
            kept = present[plan.test.holds(numbers[present], 0 if is_fraction else typical)]
        if plan.rank is not None:
            kept = ranked(numbers, kept, plan.rank, facts)
        if plan.member is not None:
            kept = np.intersect1d(kept, plan.by[0].codes[plan.member.rows])
        if len(present) < 1 + any(field.grain or plan.show is not Show.VALUES for field in plan.by):
            return None
        facts |= {"keeps all"} if plan.by and len(kept) == len(present) else set()
        if plan.given is not None:
            if (given := self._aggregated(plan.given, plan.by)) is None:
                return None
            found, numbers, facts = [given], given.numbers, facts | given.facts
            kept = kept[np.isfinite(numbers[kept])]
        return self._shown(plan, found, numbers, kept, len(present), facts)

    def _scoped(self, query: Query, by: tuple[Field, ...]) -> _Groups | None:
        """Give each group the number that the query's scope says."""
        if query.scope is Scope.OWN:
            return self._aggregated(query, by)
        if not by or (query.scope is Scope.EARLIER and not (len(by) == 1 and by[0].grain)):
            return None
        own = query._replace(scope=Scope.OWN)
        if (groups := self._aggregated(own, () if query.scope is Scope.OVERALL else by)) is None:
            return None
        size, numbers = math.prod(len(field.labels) for field in by), groups.numbers
        if query.scope is Scope.EARLIER:
            earlier, owners = np.append(np.nan, numbers[:-1]), groups.owners + 1
            return groups._replace(numbers=earlier, owners=owners, sources=None)
        known = numbers[np.isfinite(numbers)]
        numbers = np.full(size, known.mean() if len(known) else np.nan)
        return groups._replace(numbers=numbers, owners=np.full_like(groups.owners, size))

    def _shown(
        self,
        plan: Plan,
        found: list[_Groups],
        numbers: Floats,
        kept: Ints,
        present: int,
        facts: set[str],
    ) -> Outcome | None:
        used = found[0].cells if len(found) == 1 else np.concatenate([g.cells for g in found])
        if plan.show in (Show.ANY, Show.ALL, Show.COUNT):
            least = present if plan.show is Show.ALL else 1
            value = len(kept) if plan.show is Show.COUNT else len(kept) >= least
            return Outcome(1, lambda: [value], lambda: [()], used, facts=facts)
        if not len(kept):
            return None
        is_kept = np.zeros(len(numbers) + 1, bool)  # the last is for cells that all groups share
        is_kept[kept], is_kept[-1] = True, plan.queries[-1].scope is not Scope.EARLIER
        behind = np.concatenate([groups.cells[is_kept[groups.owners]] for groups in found])
        if merge := _MERGES.get(plan.show):
            merged = partial(self._typed, merge(numbers[kept], keepdims=True), plan, found)
            return Outcome(1, merged, lambda: [()], behind, facts=facts)
        members = np.unravel_index(kept, [len(f.labels) for f in plan.by]) if plan.by else ()
        if plan.show is Show.CELLS:
            return self._of_cells(members[0], np.array(plan.shown), facts, used, plan.rank is None)
        amounts = partial(self._typed, numbers[kept], plan, found)
        if len(found) == 1 and found[0].sources is not None:
            amounts = partial(self.frame.source.values, found[0].sources[kept])
        labels = partial(_labels, plan.by, members)
        if plan.show is Show.VALUES:
            return Outcome(len(kept), amounts, labels, behind, facts=facts)
        cells = np.stack([f.cells[own] for f, own in zip(plan.by, members, strict=True)], 1)
        are_spans = [field.grain in MONTHS_IN for field in plan.by]
        width = len(plan.by) + (plan.show is Show.BOTH)
        return Outcome(
            len(kept) * width,
            lambda: self._named(
                cells, are_spans, labels(), amounts() if plan.show is Show.BOTH else []
            ),
            lambda: [names for names in labels() for _ in range(width)],
            cells[cells >= 0] if (cells >= 0).any() else behind,
            used,
            facts,
        )

    def _named(
        self,
        cells: Ints,
        are_spans: list[bool],
        labels: list[tuple[str, ...]],
        amounts: list[Value],
    ) -> list[Value]:
        """Give each group's members, typed where a cell names them, and then its amount if any."""
        typed, values = iter(self.frame.source.values(cells.ravel())), list[Value]()
        for place, names in enumerate(labels):
            for name, is_span, value in zip(names, are_spans, typed, strict=False):
                is_day = isinstance(value, datetime.date)  # which a year or a month is not
                values.append(name if value is None or (is_span and is_day) else value)
            values += amounts[place : place + 1]
        return values

    def _several(self, plan: Plan, found: list[_Groups]) -> Outcome | None:
        parts = [self.run(plan._replace(queries=(query,))) for query in plan.queries]
        outcomes = [part for part in parts if part is not None]
        if len(outcomes) < len(parts):
            return None
        shared = set.intersection(*(set(query.conditions) for query in plan.queries))
        names = [
            tuple(c.label for c in query.conditions if c not in shared) or (query.aggregate.value,)
            for query in plan.queries
        ]
        return Outcome(
            sum(outcome.size for outcome in outcomes),
            lambda: [value for outcome in outcomes for value in outcome.values],
            lambda: [
                (*own, *name)
                for outcome, name in zip(outcomes, names, strict=True)
                for own in outcome.make_labels()
            ],
            np.concatenate([outcome.cells for outcome in outcomes]),
            facts=set().union(*(groups.facts for groups in found)),
        )

    def _listed(self, plan: Plan) -> Outcome | None:
        query = plan.queries[0]
        mask = self.mask(query.conditions, ROWS)
        is_shown = np.zeros(len(self.frame.columns), bool)
        is_shown[list(plan.shown)] = True
        is_number = is_shown & self.frame.is_measure
        columns = self._lines(COLUMNS, is_number, query, (), is_stated=True)[0]
        columns = np.sort(np.concatenate([indices(is_shown & ~is_number), columns]))
        if query.over == ROWS:  # the records themselves, and not their total
            is_plain = mask & ~self.frame.lines[ROWS].is_general
            rows = indices(is_plain if is_plain.any() else mask)
        else:
            rows = self._lines(ROWS, mask, query, (), is_stated=True)[0]
        facts = {"lists rows"} if len(rows) > 1 else set()
        facts |= {"lists columns"} if len(columns) > 1 else set()
        return self._of_cells(rows, columns, facts, None, True)

    def _of_cells(
        self, rows: Ints, columns: Ints, facts: set[str], compared: Ints | None, once: bool
    ) -> Outcome | None:
        """Give cells as they are. What repeats down a single column is given `once`."""
        frame = self.frame
        cells = frame.cells[columns][:, rows].T.ravel()
        rows, cells = rows.repeat(len(columns))[cells >= 0], cells[cells >= 0]
        if not len(cells) or not frame.factors.keys().isdisjoint(columns.tolist()):
            return None
        keys = cells
        if once and len(columns) == 1 < len(cells):
            numbers = frame.numbers[columns[0], rows]
            if not frame.is_numeric[columns[0]]:
                keys = (
                    numbers
                    if frame.is_dated[columns[0]]
                    else frame.field_of(int(columns[0])).codes[rows]
                )
            elif len(cells) > 2 and numbers.min() == numbers.max():
                keys, facts = numbers, facts | {"constant"}
        is_distinct = (keys[1:] > keys[:-1]).all()
        shown = cells if is_distinct else cells[np.sort(np.unique(keys, return_index=True)[1])]
        values, labels = partial(frame.source.values, shown), partial(frame.labels_of, shown)
        return Outcome(len(shown), values, labels, cells, compared, facts)

    def _typed(self, numbers: Floats, plan: Plan, found: list[_Groups]) -> list[Value]:
        plain = [float(f"{number:.14g}") for number in numbers.tolist()]
        keeps_unit = plan.combine in (Combine.EACH, Combine.SUM, Combine.DIFFERENCE, Combine.GAP)
        is_measured = keeps_unit and plan.queries[0].aggregate not in (
            Aggregate.COUNT,
            Aggregate.DISTINCT,
        )
        if is_measured and self.frame.columns[found[0].columns[0]].kind is not Kind.NUMBER:
            return [datetime.timedelta(seconds=round(number * 86_400)) for number in plain]
        return [int(number) if number.is_integer() else number for number in plain]

    def _aggregated(self, query: Query, by: tuple[Field, ...]) -> _Groups | None:
        if (query, by) not in self._groups:
            self._groups[query, by] = self._aggregate(query, by)
        return self._groups[query, by]

    def _aggregate(self, query: Query, by: tuple[Field, ...]) -> _Groups | None:
        frame, aggregate = self.frame, query.aggregate
        size = math.prod(len(field.labels) for field in by)
        is_named = any(condition.columns is not None for condition in query.conditions)
        if not 0 < size <= _MOST_GROUPS:
            return None
        if query.counted is not None or (aggregate is Aggregate.COUNT and not is_named):
            return self._counted(query, by, size)
        wanted = self.mask(query.conditions, COLUMNS)
        wanted &= frame.is_numeric if (wanted & frame.is_numeric).any() else frame.is_dated
        is_value = aggregate is Aggregate.VALUE
        columns, across = self._lines(COLUMNS, wanted, query, by, is_value or query.over == ROWS)
        if not len(columns):
            return None
        mask = self.mask(query.conditions, ROWS) & frame.has_number[columns].any(0)
        is_stated = (is_value and not frame.is_ledger) or query.over == COLUMNS
        rows, down = self._lines(ROWS, mask, query, by, is_stated)
        where = np.ix_(columns, rows)
        is_kept = frame.has_number[where]
        if frame.is_repeat is not None and len(rows) > 1:
            is_kept &= ~frame.is_repeat[where]
        numbers, cells = frame.numbers[where][is_kept], frame.cells[where][is_kept]
        owners = (across[:, None] + down)[is_kept]
        counts = np.bincount(owners, minlength=size)
        if not len(cells) and aggregate is not Aggregate.COUNT:
            return None
        totals, sources = reduced(aggregate, numbers, owners, counts, cells)
        if aggregate in (Aggregate.SUM, Aggregate.VALUE):
            decimals = max(frame.decimals(column) for column in columns.tolist())
            totals = totals.round(decimals) if decimals < 9 else totals
        facts = self._facts(aggregate, (rows, down), (columns, across))
        if products := frame.factors.keys() & columns.tolist():
            if len(columns) > 1:
                return None
            prices = frame.cells[frame.factors[products.pop()], rows][is_kept[0]]
            cells, owners = np.append(cells, prices), np.tile(owners, 2)
            sources, facts = None, facts | {"multiplies"}
        return _Groups(totals, cells, owners, sources, columns, facts)

    def _facts(self, aggregate: Aggregate, *axes: tuple[Ints, Ints]) -> frozenset[str]:
        frame, facts = self.frame, set()
        verb = "adds" if aggregate is Aggregate.VALUE else "spans"
        for axis, (lines, codes) in enumerate(axes):
            name = ("rows", "columns")[axis]
            if len(lines) > 1 and np.bincount(codes).max() > 1:
                facts.add(f"{verb} {name}")
            if len(lines) < 50 and frame.lines[axis].is_general[lines].any():
                facts.add(f"total of {name}")
        columns = [frame.columns[column] for column in axes[COLUMNS][0].tolist()]
        if f"{verb} columns" in facts and len({column.measure for column in columns}) > 1:
            facts.add("mixes measures")
        if aggregate in (Aggregate.VALUE, Aggregate.SUM) and facts & {
            f"{verb} rows",
            f"{verb} columns",
        }:
            facts |= {f"sums {column.nature.name.lower()}" for column in columns}
            facts |= {"sums joined"} if columns[0].is_joined else set()
        return frozenset(facts)

    def _counted(self, query: Query, by: tuple[Field, ...], size: int) -> _Groups | None:
        """Count the rows, or the members of a field."""
        frame, counted = self.frame, query.counted
        axis = ROWS if counted is None else counted.axis
        if any(field.axis != axis for field in by):
            return None
        mask = self.mask(query.conditions, axis)
        if counted is not None:
            mask = mask & (counted.codes >= 0) & ~counted.is_total[counted.codes]
        lines, owners = self._lines(axis, mask, query, by, False, keeps_named=False)
        if counted is None:
            cells = frame.each(ROWS).cells[lines]
        else:
            pairs = np.sort(owners.astype(np.int64) * len(counted.labels) + counted.codes[lines])
            pairs = pairs[is_new(pairs)]
            owners, cells = pairs // len(counted.labels), counted.cells[pairs % len(counted.labels)]
        counts = np.bincount(owners, minlength=size).astype(float)
        numbers = (
            np.where(counts > 0, counts, np.nan)
            if by and len(lines) and not by[0].is_named
            else counts
        )
        return _Groups(numbers, cells, owners, None, _NONE, frozenset())

    def _lines(
        self,
        axis: int,
        mask: Bools,
        query: Query,
        by: tuple[Field, ...],
        is_stated: bool,
        keeps_named: bool = True,
    ) -> tuple[Ints, Ints]:
        """Choose lines that do not overlap, and give each its part of its group's number."""
        lines = indices(mask)
        codes, step = np.zeros(len(lines), np.intp), 1
        for field in reversed(by):
            if field.axis == axis:
                own = field.codes[lines]
                is_member = (own >= 0) & ~field.is_total[own]
                if not is_member.all():
                    lines, codes, own = lines[is_member], codes[is_member], own[is_member]
                codes += own * step
            step *= len(field.labels)
        every = self.frame.lines[axis]
        is_counted, is_general = every.is_counted[lines], every.is_general[lines]
        if is_counted.all() and not is_general.any():
            return lines, codes
        keep = np.ones(len(lines), bool)
        if any(field.axis == axis and not field.is_named for field in by) and not is_general.all():
            keep = _any_in_group(~is_general, codes)
        parts = codes
        for choice in query.conditions if keeps_named else ():
            if choice.options and (named := self.field_of(choice)) and named.axis == axis:
                parts = parts * len(named.labels) + named.codes[lines]
                is_stated |= query.aggregate is not Aggregate.SUM and not self.frame.is_ledger
        keep &= _apart(parts, is_counted, is_general, every.depth[lines], is_stated)
        return lines[keep], codes[keep]


def _labels(by: Sequence[Field], members: Sequence[Ints]) -> list[tuple[str, ...]]:
    texts = [field.texts(own) for field, own in zip(by, members, strict=True)]
    return list(zip(*texts, strict=True)) if texts else [()]


def _any_in_group(flags: Bools, groups: Ints) -> Bools:
    found: Bools = np.bincount(groups, flags)[groups] > 0
    return found


def _apart(
    groups: Ints, is_counted: Bools, is_general: Bools, depth: Ints, is_stated: bool
) -> Bools:
    """Keep each group's counted lines or, if it has none or `is_stated`, the one that heads it."""
    has_counted = _any_in_group(is_counted, groups)
    if not is_stated and has_counted.all():
        return is_counted
    least = np.full(groups.max() + 1, 99)
    np.minimum.at(least, groups, depth)
    is_top = depth == least[groups]
    is_head = is_top & is_general & (np.bincount(groups, is_top)[groups] == 1)
    keep = np.where(has_counted, is_counted, is_top)
    return np.where(_any_in_group(is_head, groups), is_head, keep) if is_stated else keep
