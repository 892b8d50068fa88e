"""Sets two quantities against each other: differences, growth and ratios."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from cellsense.core.arrays import Bools, indices
from cellsense.questions.frames.frame import COLUMNS
from cellsense.questions.frames.timeline import MONTHS_IN, YEAR, Interval
from cellsense.questions.planning.clauses.bounds import make_test
from cellsense.questions.planning.clauses.clauses import CONTRASTS
from cellsense.questions.planning.clauses.periods import Asked, period_condition
from cellsense.questions.planning.expressions import (
    MOVES,
    SHIFTS,
    Expression,
    Expressions,
)
from cellsense.questions.planning.plans import Aggregate, Combine, Query, Scope, Test

_SIGNS = {
    "more": ("more", "rise"),
    "less": ("less", "fall"),
    **{relation: (relation,) for relation in ("equal", "at_least", "at_most")},
}
_COMPARES = *CONTRASTS, *SHIFTS, "more", "less", "equal", "percent", "share", "at_least", "at_most"


class Pairs:
    """Proposes what the queries of a quantity may be paired with, and how they combine."""

    def __init__(self, expressions: Expressions) -> None:
        self.frame, self.clauses = expressions.frame, expressions.clauses
        self.conditions, self.says = expressions.conditions, expressions.says
        self.measures, self.runner = expressions.measures, expressions.runner
        self._averages_steps = expressions.averages_steps

    def of(self, quantity: Expression) -> Iterator[Expression]:
        """Give a quantity's options side by side, then each comparison that the cues allow."""
        yield from self._zipped(quantity)
        if self.says(*_COMPARES):
            for pair in self._pairs(quantity):
                yield from self._combinations(pair)
            yield from self._against_others(quantity)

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
        if self.says(*MOVES) and not any(c.kind == "period" for c in choices):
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
        is_grouped |= self._averages_steps
        if self.says(*MOVES) and is_grouped and not any(c.options for c in periods):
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
            rest, spans = query.conditions, [known[-1], known[-2 if self.says(*SHIFTS) else 0]]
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
            if self.says(*MOVES) or second.scope is not Scope.OWN
            else int(self._is_inverted(first, second))
        )
        for relation, cues in _SIGNS.items():
            if self.says(*cues):
                yield combined(Combine.DIFFERENCE, subject, make_test(relation))
        if self.says("compound"):
            yield combined(Combine.COMPOUND, later)
        elif self._ranks_gaps:
            yield combined(Combine.GAP, 0)
        elif self.says(*MOVES, "difference", "than", "more", "less"):
            is_settled = self.says("more", "less") or ((is_timed or is_step) and self.says(*MOVES))
            for side in [subject ^ falls] if is_settled else [0, 1]:
                yield combined(Combine.DIFFERENCE, side)
            if self.says("percent", "growth", "rise", *SHIFTS):
                for side in {subject, later} if is_timed or self.says("than") else {0, 1}:
                    yield combined(Combine.FALL if falls else Combine.GROWTH, side)
        if self.says("ratio", "share", "percent") and not (is_timed and self.says(*MOVES)):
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
        return bool(is_ranked) and not self.says(*MOVES, "more", "less", "percent")

    def _is_inverted(self, first: Query, second: Query) -> bool:
        """Say whether the base is named first, as in "how far above target were sales"."""
        phrases = self.clauses.phrases
        cue = phrases.first("more", "less")
        if cue is None or phrases.is_chinese or self.says("than"):
            return False
        return any(c.start == cue.end for c in first.conditions if c not in second.conditions)
