"""The numbers that a question may be about, and the aggregates among them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from cellsense.core.arrays import Ints, indices
from cellsense.questions.frames.frame import COLUMNS, ROWS, Frame
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.measures import Measures
from cellsense.questions.planning.plans import Aggregate, Combine, Condition, Query, Test
from cellsense.questions.planning.run import Runner
from cellsense.text.measures import Measure

SHIFTS = "year_on_year", "period_on_period"
MOVES = "change", "rise", "fall", "growth", *SHIFTS
_STATISTICS = Aggregate.AVERAGE, Aggregate.MEDIAN, Aggregate.DEVIATION

Conditions = tuple[Condition, ...]


class Expression(NamedTuple):
    """Queries and how they combine, with what the ranker should know of the choices made."""

    queries: tuple[Query, ...]
    combine: Combine = Combine.EACH
    tags: tuple[str, ...] = ()
    used: tuple[Phrase, ...] = ()
    sign: Test | None = None  # that the question may ask of a difference: "did it rise?"

    @property
    def is_several(self) -> bool:
        """Whether it gives the numbers of several queries side by side."""
        return len(self.queries) > 1 and self.combine is Combine.EACH


class Expressions:
    """Proposes the expressions of one sorting of a question's phrases."""

    def __init__(self, frame: Frame, clauses: Clauses, measures: Measures, runner: Runner) -> None:
        self.frame, self.clauses, self.measures, self.runner = frame, clauses, measures, runner
        self.conditions: Conditions = tuple(clauses.conditions)
        self.cues = frozenset(cue for phrase in clauses.phrases for cue in phrase.cues)
        self.cues |= {d.role for d in clauses.dimensions if d.role == "count"}
        self.cues |= {"tally"} if clauses.phrases.counts_rows else set()
        self.names_a_measure = any(c.kind == "header" and not c.is_spent for c in self.conditions)

    def says(self, *cues: str) -> bool:
        """Say whether one of some cues is still to be used."""
        return not self.cues.isdisjoint(cues)

    @cached_property
    def averages_steps(self) -> bool:
        """Whether it asks for the average change from each period to the next."""
        phrases = self.clauses.phrases
        average, move = phrases.first("average"), phrases.first(*MOVES)
        return bool(average and move and 0 <= move.start - average.end <= 1)

    @cached_property
    def selections(self) -> list[tuple[Conditions, tuple[str, ...]]]:
        """The conditions, completed in each likely way to pick one measure."""
        frame, conditions, mask = self.frame, self.conditions, self.runner.mask
        headers = [c for c in conditions if c.kind == "header"]
        picked = mask(conditions, COLUMNS) & (frame.is_numeric if headers else frame.is_measure)
        first = picked & mask([c.options[0] for c in conditions if c.options], COLUMNS)
        is_one = len(set(frame.measure_codes[first].tolist())) == 1
        found: list[tuple[Conditions, tuple[str, ...]]] = []
        if headers and picked.any():
            found.append(
                (conditions, ("measure named" if self.names_a_measure else "measure of a bound",))
            )
        if headers and not self.names_a_measure:
            conditions = tuple(c for c in conditions if not c.is_spent)
            picked, is_one = mask(conditions, COLUMNS) & frame.is_measure & ~picked, False
        if not (headers and is_one):
            guesses = list(self.measures.likely(picked))
            found += [
                ((*conditions, self.runner.guessed(own, name)), tuple(tags))
                for own, name, tags in guesses
            ]
            if len(guesses) > 1 and not headers and not frame.is_ledger:
                found.append(
                    ((*conditions, self.runner.guessed(frame.is_measure, "")), ("every measure",))
                )
        return found

    def quantities(self) -> Iterator[Expression]:
        """Give each aggregate of one selection that the cues allow."""
        frame = self.frame
        aggregates = [a for a in _STATISTICS if self.says(a.value)]
        if not aggregates or self.says("each") or self.averages_steps:
            aggregates += [Aggregate.VALUE] + [Aggregate.SUM] * (
                self.says("sum") and not frame.is_ledger
            )
        for conditions, tags in (
            () if self.says("tally") and not self._names_a_measure_in_full else self.selections
        ):
            columns = indices(self.runner.mask(conditions, COLUMNS) & frame.is_numeric)
            is_rate = frame.columns[columns[0]].nature in (Measure.RATE, Measure.TRAIT)
            if is_rate and frame.is_ledger and "guess: behind" in tags:
                continue
            may_average = (
                is_rate
                and frame.is_list
                and Aggregate.AVERAGE not in aggregates
                and self.says("each", "high", "low")
            )
            for aggregate in aggregates + [Aggregate.AVERAGE] * may_average:
                for over in self._axes(aggregate, columns):
                    yield Expression((Query(aggregate, conditions, over),), tags=tags)
        if self.says(*_STATISTICS) and not self.says("count", "each"):
            return
        rows = tuple(c for c in self.conditions if not c.is_spent)
        if frame.is_list and self.says("count") and self.names_a_measure:
            yield from self._records_named_by_a_header(rows)
        is_countable = all(
            c.columns is None or (frame.is_list and self.says("count") and c.under.sum() == 1)
            for c in rows
        )
        if (
            is_countable
            and self._may_count
            and (
                frame.is_ledger
                or self.says("count", "any", "percent", "share", "high")
                or self.clauses.phrases.parse.asks_whether
            )
        ):
            yield Expression((Query(Aggregate.COUNT, rows),))
        if self.says("count", "distinct", "high", "low"):
            yield from self._distinct(rows)

    @cached_property
    def _names_a_measure_in_full(self) -> bool:
        return any(c.kind == "header" and not (c.is_spent or c.is_partial) for c in self.conditions)

    def _records_named_by_a_header(self, conditions: Conditions) -> Iterator[Expression]:
        """Count rows for "how many invoices", though a column is the "Invoice amount"."""
        if not self._names_a_measure_in_full:
            rows = tuple(c for c in conditions if c.kind != "header")
            yield Expression((Query(Aggregate.COUNT, rows),), tags=("header names the rows",))

    @cached_property
    def _may_count(self) -> bool:
        """Whether rows may be counted: not for "how much", nor for a bare "spend"."""
        if self.says("count"):
            return True
        parse = self.clauses.phrases.parse
        names_rows = self.says("record") or self.clauses.dimensions or not self.selections
        if self.says("sum") and not (names_rows or self.clauses.phrases.names_the_topic):
            return False  # a total of nothing in particular is an amount
        asks_much = self.says("much") and not parse.is_chinese
        named = (range(start, end) for start, end, _ in parse.concepts)
        linked = {p.start for p in self.clauses.phrases.linked}
        return not asks_much and not any(
            self.measures.is_pointed_at(span) for span in named if span.start not in linked
        )

    def _axes(self, aggregate: Aggregate, columns: Ints) -> tuple[int, ...]:
        """Give the axes that an aggregate may run over, where it matters."""
        is_plain = aggregate is Aggregate.VALUE or len(columns) < 2 or self.frame.is_ledger
        has_totals = any(lines.is_general.any() for lines in self.frame.lines)
        return (ROWS,) if is_plain or not has_totals else (ROWS, COLUMNS)

    def _distinct(self, conditions: Conditions) -> Iterator[Expression]:
        if self.names_a_measure or self.says("tally"):
            return
        for phrase, counted, role, is_picked in self.clauses.dimensions:
            if is_picked or (
                role != "count" and any(d.role == "count" for d in self.clauses.dimensions)
            ):
                continue
            is_dated = counted.column >= 0 and self.frame.is_dated[counted.column]
            if is_dated and not self._names_days(phrase):
                continue  # "how many registered?" does not count the dates under "Registered"
            if role == "count" or (
                not role
                and (
                    self.says("distinct")
                    or self.clauses.phrases.before(phrase, "high", "low")
                    or self.clauses.phrases.after(phrase, "count")
                )
            ):
                query = Query(Aggregate.DISTINCT, conditions, counted=counted)
                yield Expression((query,), tags=(f"distinct: {role}",), used=(phrase,))
        timeline = self.clauses.timeline
        for phrase in self.clauses.phrases if timeline else ():
            for grain in (
                phrase.cues & {*MONTHS_IN, "day"}
                if self.clauses.phrases.before(phrase, "count", "distinct")
                else ()
            ):
                if timeline and (periods := self.frame.by_grain(timeline, grain)):
                    yield Expression(
                        (Query(Aggregate.DISTINCT, conditions, counted=periods),), used=(phrase,)
                    )

    def _names_days(self, phrase: Phrase) -> bool:
        cues = self.clauses.phrases.parse.cues
        return any("day" in names and end == phrase.end for _, end, names in cues)

    def extremes(self) -> Iterator[Expression]:
        """Give the largest or smallest cell, both, or the gap between them."""
        wanted = [
            a
            for a, cue in ((Aggregate.MINIMUM, "low"), (Aggregate.MAXIMUM, "high"))
            if self.says(cue)
        ]
        for conditions, tags in self.selections if wanted or self.says("spread") else ():
            columns = indices(self.runner.mask(conditions, COLUMNS) & self.frame.is_numeric)
            for over in self._axes(Aggregate.MAXIMUM, columns):
                low, high = (
                    Query(a, conditions, over) for a in (Aggregate.MINIMUM, Aggregate.MAXIMUM)
                )
                if self.says("difference") and len(wanted) != 1:
                    yield Expression((high, low), Combine.DIFFERENCE, (*tags, "spread"))
                elif len(wanted) == 2:
                    yield Expression((low, high), tags=(*tags, "both ends"))
                    yield from self._own_ends(low, high, tags)
                for aggregate in wanted:
                    yield Expression((Query(aggregate, conditions, over),), tags=tags)

    def _own_ends(self, low: Query, high: Query, tags: tuple[str, ...]) -> Iterator[Expression]:
        """Read "the most departures and the fewest arrivals", where each end has its own option."""
        cues = [self.clauses.phrases.first(name) for name in ("low", "high")]
        ends = sorted(
            zip((cue.start for cue in cues if cue), (low, high), strict=True),
            key=lambda end: end[0],
        )
        for choice in self.conditions:
            if len(choice.options) == 2 and choice.start < ends[1][0] < choice.options[1].start:
                pairs = zip(ends, choice.options, strict=True)
                yield Expression(
                    tuple(query.swapped(choice, option) for (_, query), option in pairs),
                    tags=(*tags, "own ends"),
                )

    def dates(self) -> Iterator[Expression]:
        """Give the dates of the rows, to be ranked."""
        named = [
            d for d in self.clauses.dimensions if d.column >= 0 and self.frame.is_dated[d.column]
        ]
        rows = tuple(c for c in self.conditions if c.columns is None)
        for place, column in enumerate(
            [d.column for d in named] or indices(self.frame.is_dated)[:2].tolist()
        ):
            query = Query(Aggregate.VALUE, (*rows, self.runner.column(column)))
            yield Expression(
                (query,),
                tags=("dates", *["later timeline"] * bool(place)),
                used=tuple(d.phrase for d in named),
            )
