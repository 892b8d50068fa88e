"""The numbers that a question may be about: aggregates, and pairs of them combined."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Ints, indices
from cellsense.questions.frames.frame import COLUMNS, ROWS, Frame
from cellsense.questions.frames.timeline import MONTHS_IN, YEAR, Interval
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.bounds import make_test
from cellsense.questions.planning.clauses.clauses import CONTRASTS, Clauses
from cellsense.questions.planning.clauses.periods import Asked, period_condition
from cellsense.questions.planning.measures import Measures
from cellsense.questions.planning.plans import Aggregate, Combine, Condition, Query, Scope, Test
from cellsense.questions.planning.run import Runner
from cellsense.text.measures import Measure

_SHIFTS = "year_on_year", "period_on_period"
_MOVES = "change", "rise", "fall", "growth", *_SHIFTS
_STATISTICS = Aggregate.AVERAGE, Aggregate.MEDIAN, Aggregate.DEVIATION
_SIGNS = {
    "more": ("more", "rise"),
    "less": ("less", "fall"),
    **{relation: (relation,) for relation in ("equal", "at_least", "at_most")},
}
# The whole is named up to such a word: "What share of 2024 sales | were Seating?"
_ENDS_THE_WHOLE = frozenset(
    "is are was were do does did has have had came come comes went go goes from that which "  # noqa: SIM905
    "belongs belong made make makes 的".split()
)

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
        average, move = phrases.first("average"), phrases.first(*_MOVES)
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

    def all(self) -> Iterator[Expression]:
        """Give the plain quantities, then what is made of two."""
        quantities = list(self._quantities())
        yield from quantities
        yield from self._extremes()
        for quantity in quantities:
            yield from self._zipped(quantity)
            if self.says(
                *CONTRASTS,
                *_SHIFTS,
                "more",
                "less",
                "equal",
                "percent",
                "share",
                "at_least",
                "at_most",
            ):
                for pair in self._pairs(quantity):
                    yield from self._combinations(pair)
                yield from self._against_others(quantity)
            if (
                self.says("share", "percent")
                and quantity.queries[0].aggregate is not Aggregate.AVERAGE
            ):
                yield from self._shares(quantity)

    def _quantities(self) -> Iterator[Expression]:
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

    def _extremes(self) -> Iterator[Expression]:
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

    def _sides(self, query: Query) -> list[Query]:
        """Pair off the options of choices that alternate: "Q4 in Lyon, and Q1 in Porto"."""
        choices = [c for c in query.conditions if c.options]
        for size in {len(choice.options) for choice in choices}:
            alike = [choice for choice in choices if len(choice.options) == size]
            terms = list(zip(*(choice.options for choice in alike), strict=True))
            alternates = all(
                max(o.start for o in a) < min(o.start for o in b) for a, b in pairwise(terms)
            )
            if (len(alike) > 1 and alternates) or (
                len(alike) == 1 and self.runner.field_of(alike[0]) is None
            ):
                rest = tuple(c for c in query.conditions if c not in alike)
                return [query._replace(conditions=(*rest, *term)) for term in terms]
        return []

    def _zipped(self, quantity: Expression) -> Iterator[Expression]:
        if sides := self._sides(quantity.queries[0]):
            zipped = quantity._replace(queries=tuple(sides), tags=(*quantity.tags, "zipped"))
            yield zipped
            if sides[0].aggregate is not Aggregate.AVERAGE:
                yield zipped._replace(combine=Combine.SUM)

    def _pairs(self, quantity: Expression) -> Iterator[Expression]:
        """Give two queries to compare, in the order that the question names them."""
        (query,), tags = quantity.queries, quantity.tags
        if len(sides := self._sides(query)) == 2:
            yield quantity._replace(queries=tuple(sides), tags=(*tags, "zipped"))
        choices = [c for c in query.conditions if len(c.options) == 2]
        for choice in choices:
            pair = tuple(query.swapped(choice, option) for option in choice.options)
            between = self.clauses.phrases.parse.units[
                choice.options[0].start : choice.options[1].start
            ]
            joint = next(
                (w for w in ("than", "vs", "versus", "to", "from", "and", "比") if w in between), ""
            )
            yield quantity._replace(
                queries=pair,
                tags=(
                    *tags,
                    f"pair: {choice.kind}",
                    f"joint: {joint}",
                    *["other choices"] * (len(choices) > 1),
                ),
            )
        if self.says(*_MOVES) and not any(c.kind == "period" for c in choices):
            yield from self._with_earlier(quantity)
        if not any(c.kind == "header" for c in choices) and self.says(
            "more", "less", "difference", "at_most", "at_least"
        ):
            yield from self._with_partner(quantity)

    def _against_others(self, quantity: Expression) -> Iterator[Expression]:
        """Set each group against a member named, the average group, or the period before it."""
        (query,), phrases = quantity.queries, self.clauses.phrases
        pairs, used = list[tuple[Query, Query, str]](), quantity.used
        if self.says("which", "who", "count", "list") and self.says("more", "less"):
            base = next((c for c in query.conditions if phrases.follows_than(c.start)), None)
            if base is not None and base.kind != "header" and not base.options:
                overall = query._replace(scope=Scope.OVERALL)
                pairs.append((query.without(base), overall, "a member"))
            average = phrases.first("average")
            if average and phrases.before(average, "more", "less", "than"):
                own = query._replace(aggregate=Aggregate.VALUE)
                pairs.append((own, own._replace(scope=Scope.MEAN), "the average"))
                used += (average,)
        periods = [c for c in query.conditions if c.kind == "period"]
        is_grouped = self.says("each", "high", "low", "which", "count", "when")
        is_grouped |= self.averages_steps
        if self.says(*_MOVES) and is_grouped and not any(c.options for c in periods):
            earlier = query.without(*periods)._replace(scope=Scope.EARLIER)
            pairs.append((query, earlier, "each period"))
        for first, second, name in pairs:
            tags = (*quantity.tags, f"against {name}")
            for made in self._combinations(Expression((first, second), tags=tags, used=used)):
                is_fall = made.combine is Combine.DIFFERENCE and name == "each period"
                if made.queries[0] is first or (is_fall and self.says("fall")):
                    yield made

    def _with_earlier(self, quantity: Expression) -> Iterator[Expression]:
        """Set a period against the one before it, or else the table's last against its first."""
        (query,), timeline = quantity.queries, self.clauses.timeline
        periods = [c for c in query.conditions if c.interval is not None]
        if timeline is None:
            return
        anchor = next(iter(self.clauses.phrases))
        if periods:
            own = min(periods, key=lambda c: c.interval.months if c.interval else 0)
            assert own.interval is not None
            interval, years = (
                own.interval,
                [c.interval for c in periods if c is not own and c.interval],
            )
            if years and not interval.has_year:
                interval = interval.in_year(years[0].last // YEAR)
            if interval.first <= 0 or interval.months > 1200:
                return
            rest = tuple(c for c in query.conditions if c not in periods)
            shifted = interval.earlier(12 if self.says("year_on_year") else interval.months)
            spans, tag = [interval, shifted], "pair: the period before"
            if shifted.first < 0:
                return
        else:
            grain = next((g for g, size in MONTHS_IN.items() if size == timeline.step), "year")
            grouped = timeline.grouped("year" if self.says("year_on_year") else grain)
            known = [span for span in (grouped[1] if grouped else ()) if isinstance(span, Interval)]
            if len(known) < 2:
                return
            rest, spans = query.conditions, [known[-1], known[-2 if self.says(*_SHIFTS) else 0]]
            tag = "pair: the only two" if len(known) == 2 else "pair: the ends"
        ends = [period_condition(self.frame, timeline, Asked(span, anchor)) for span in spans]
        if ends[0] and ends[1]:
            pair = tuple(query._replace(conditions=(*rest, end)) for end in ends if end)
            yield quantity._replace(queries=pair, tags=(*quantity.tags, tag))

    def _with_partner(self, quantity: Expression) -> Iterator[Expression]:
        """Set a likely measure against the one named, as in "over budget"."""
        (query,) = quantity.queries
        for named in [c for c in self.conditions if c.kind == "header" and not c.is_spent][-1:]:
            others = self.runner.mask([c for c in query.conditions if c is not named], COLUMNS)
            for mask, name, tags in self.measures.likely(
                others & ~named.under & self.frame.is_measure
            ):
                partner = self.runner.guessed(
                    mask & ~named.under, self._name(mask & others & ~named.under, name)
                )
                pair = query.swapped(named, partner), query
                yield quantity._replace(queries=pair, tags=("pair: a partner", *tags))

    def _name(self, columns: Bools, measure: str) -> str:
        """Name some columns by the innermost header that they share, or else by their measure."""
        leaves = {self.frame.columns[column].path[-1] for column in indices(columns).tolist()}
        return (leaves.pop() if len(leaves) == 1 else "") or measure

    def _combinations(self, pair: Expression) -> Iterator[Expression]:
        first, second = pair.queries
        ends = first.own_period(second) or (), second.own_period(first) or ()
        is_timed, is_step = all(ends), second.scope is Scope.EARLIER
        later = int(is_timed and ends[0] < ends[1])
        falls = self.says("fall", "less") and not self.says("rise", "more", "change")

        def combined(combine: Combine, subject: int, sign: Test | None = None) -> Expression:
            tags = [("order: as said", "order: reversed")[subject]]
            tags += [("order: earlier first", "order: later first")[subject == later]] * is_timed
            queries = (second, first) if subject else (first, second)
            return Expression(queries, combine, (*pair.tags, *tags), pair.used, sign)

        # What changes is measured from the earlier period; what is compared, from the second named.
        subject = (
            later
            if self.says(*_MOVES) or second.scope is not Scope.OWN
            else int(self._is_inverted(first, second))
        )
        for relation, cues in _SIGNS.items():
            if self.says(*cues):
                yield combined(Combine.DIFFERENCE, subject, make_test(relation))
        if self.says("compound"):
            yield combined(Combine.COMPOUND, later)
        elif self._ranks_gaps:
            yield combined(Combine.GAP, 0)
        elif self.says(*_MOVES, "difference", "than", "more", "less"):
            is_settled = self.says("more", "less") or ((is_timed or is_step) and self.says(*_MOVES))
            for side in [subject ^ falls] if is_settled else [0, 1]:
                yield combined(Combine.DIFFERENCE, side)
            if self.says("percent", "growth", "rise", *_SHIFTS):
                for side in {subject, later} if is_timed or self.says("than") else {0, 1}:
                    yield combined(Combine.FALL if falls else Combine.GROWTH, side)
        if self.says("ratio", "share", "percent") and not (is_timed and self.says(*_MOVES)):
            for side in 0, 1:
                yield combined(
                    Combine.SHARE if self.says("share", "percent") else Combine.RATIO, side
                )

    @cached_property
    def _ranks_gaps(self) -> bool:
        """Whether it asks for "the widest gap", in which it does not matter who is ahead."""
        phrases = self.clauses.phrases
        gap = phrases.first("difference")
        is_ranked = gap and (
            phrases.before(gap, "high", "low") or phrases.after(gap, "high", "low")
        )
        return bool(is_ranked) and not self.says(*_MOVES, "more", "less", "percent")

    def _is_inverted(self, first: Query, second: Query) -> bool:
        """Say whether the base is named first, as in "how far above target were sales"."""
        phrases = self.clauses.phrases
        cue = phrases.first("more", "less")
        if cue is None or phrases.is_chinese or self.says("than"):
            return False
        return any(c.start == cue.end for c in first.conditions if c not in second.conditions)

    def _shares(self, quantity: Expression) -> Iterator[Expression]:
        """Divide by the same query with fewer conditions."""
        (query,) = quantity.queries
        if self.says("each"):
            queries = query, query._replace(scope=Scope.OVERALL)
            yield Expression(
                queries, Combine.SHARE, (*quantity.tags, "of all groups"), quantity.used
            )
        own = [c for c in self.conditions if c in query.conditions and not c.is_spent]
        droppable = [c for c in own if c.kind != "header" or not self.frame.is_list]
        outside = [c for c in droppable if c.start not in self._whole]
        parts = (
            [c for c in outside if c.kind != "period"]
            or outside
            or [c for c in droppable if c.kind != "period"][-1:]
        )
        # In "what share of A were B", A is the whole beyond doubt.
        is_worded = self._whole.stop < len(self.clauses.phrases.parse) and any(
            c.kind != "period" for c in outside
        )
        singles = ((c,) for c in (outside if is_worded else droppable)[:4])
        for dropped in dict.fromkeys([tuple(parts), *singles]):
            kept = tuple(c for c in query.conditions if c not in dropped)
            if (
                dropped
                and not any(c.kind == "header" for c in kept)
                and query.aggregate is not Aggregate.COUNT
            ):
                kept += (self._whole_measure(query, kept),)
            tags = [
                "whole: as worded" if dropped == tuple(parts) else "whole: other",
                *(f"part: {c.kind}" for c in dropped),
            ]
            if dropped:
                yield quantity._replace(
                    queries=(query, query._replace(conditions=kept)),
                    combine=Combine.SHARE,
                    tags=(*quantity.tags, *tags),
                )

    def _whole_measure(self, part: Query, kept: Conditions) -> Condition:
        """Pick the columns of a part's measure or, if that adds none to the part, every measure."""
        frame, own = self.frame, self.runner.mask(part.conditions, COLUMNS)
        measure = frame.columns[int(own.argmax())].measure
        columns = np.array([column.measure == measure for column in frame.columns])
        is_headed = any(c.kind == "header" for c in self.conditions if c not in kept)
        if is_headed and not (columns & self.runner.mask(kept, COLUMNS) & ~own).any():
            return self.runner.guessed(frame.is_measure, "")
        return self.runner.guessed(columns, measure)

    @cached_property
    def _whole(self) -> range:
        """The units that name the whole of which a share is asked."""
        cue, units = (
            self.clauses.phrases.first("share", "percent"),
            self.clauses.phrases.parse.units,
        )
        start = cue.end if cue else len(units)
        return range(
            start,
            next(
                (at for at in range(start, len(units)) if units[at] in _ENDS_THE_WHOLE), len(units)
            ),
        )
