"""Proposes the plans that a question may mean."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cellsense.core.arrays import indices
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.bounds import make_test
from cellsense.questions.planning.expressions import Expression, Expressions
from cellsense.questions.planning.measures import Measures
from cellsense.questions.planning.plans import Aggregate, Combine, Plan, Query, Rank, Show, Test
from cellsense.questions.planning.run import Runner

GRAINS = *MONTHS_IN, "day", "weekday"
_EXTREMES = Aggregate.MINIMUM, Aggregate.MAXIMUM
_COUNTS = Aggregate.COUNT, Aggregate.DISTINCT
_MOST_PLACES = 100
_ALIKE = 0.15  # the mean cosine from which a noun may name some members


class Draft(NamedTuple):
    """A plan, the choices that made it, and the phrases that it used beyond the conditions."""

    plan: Plan
    tags: tuple[str, ...]
    used: tuple[Phrase, ...]


class Grouping(NamedTuple):
    """Fields to group by."""

    fields: tuple[Field, ...]
    tags: tuple[str, ...] = ()
    used: tuple[Phrase, ...] = ()


class Targets(NamedTuple):
    """Columns of texts or dates to show."""

    columns: tuple[int, ...]
    tags: tuple[str, ...] = ()
    used: tuple[Phrase, ...] = ()


class Planner:
    """Puts each expression in every shape that the cues allow."""

    def __init__(self, expressions: Expressions, measures: Measures, runner: Runner) -> None:
        self._expressions, self._measures, self._runner = expressions, measures, runner
        self._frame, self._clauses, self._says = (
            expressions.frame,
            expressions.clauses,
            expressions.says,
        )
        self._phrases = self._clauses.phrases

    def drafts(self) -> Iterator[Draft]:
        """Give every plan worth weighing."""
        return (draft for draft in self._drafts() if self._suits(draft))

    def _suits(self, draft: Draft) -> bool:
        """Say whether a plan gives what the question's first word asks for: a name, or a number."""
        plan = draft.plan
        names = plan.show in (Show.LABELS, Show.BOTH) or any(
            self._frame.is_label[c] for c in plan.shown
        )
        is_timed = "by: unnamed periods" in draft.tags or any(field.grain for field in plan.by)
        if (
            is_timed
            and plan.show is not Show.VALUES
            and self._says("who")
            and not self._says("when")
        ):
            return False
        if plan.rank is not None and self._ranks_records:
            return names and plan.queries[0].aggregate is Aggregate.COUNT
        if plan.rank is not None and (head := self._ranked_noun):
            return names == (head == "name")
        if self._asks_for_a_name:
            return names or bool(plan.by and plan.rank is None and plan.test is None)
        return (
            not names
            or not self._says("much", "tally", "count")
            or self._says("which", "who", "list")
            or self._phrases.is_chinese
            or bool(plan.shown and plan.rank is None)
        )

    @cached_property
    def _ranks_records(self) -> bool:
        """Whether it asks who has the most or fewest records, in Chinese: 记录最多."""
        cue, units = self._phrases.first("high", "low"), self._phrases.parse.units
        noun = cue and units[cue.end - 1] in "多少" and self._phrases.before(cue, "record")
        return bool(cue and noun and noun.end == cue.start)

    @cached_property
    def _ranked_noun(self) -> str:
        """What "the best month" and "the longest trip distance" ask for: a name, or a number."""
        phrases, cue = self._phrases, self._phrases.first("high", "low")
        noun = (
            phrases.after(cue)
            if cue and not self._says("who") and not self._asks_for_a_name
            else None
        )
        if cue is None or noun is None or noun.start != cue.end or phrases.is_chinese:
            return ""
        last = phrases.after(noun)
        if last is None or last.start > noun.end or last.columns is None:
            return "name" if noun.cues.intersection(GRAINS) and "each" not in noun.cues else ""
        is_described = any(d.phrase is noun for d in self._clauses.dimensions)
        return "number" if is_described and self._frame.is_measure[last.columns].all() else ""

    @cached_property
    def _asks_for_a_name(self) -> bool:
        parse, first = (
            self._phrases.parse,
            self._phrases.first("which", "who", "count", "much", "sum", "average"),
        )
        is_which = (
            first is not None
            and parse.units[first.start] in ("which", "who", "哪", "谁")
            and "when" not in first.cues
        )
        is_which |= first is not None and parse.units[first.start] == "什" and bool(self._ranks)
        return is_which and not parse.asks_whether and not (parse.is_chinese and self._says("much"))

    def _drafts(self) -> Iterator[Draft]:
        if self._phrases.parse.asks_whether:
            for expression in self._expressions.all():
                yield from self._verdicts(expression)
            return
        if self._clauses.test is None:
            yield from self._lookups()
        for expression in self._expressions.all():
            test = self._clauses.test or expression.sign
            if test is None:
                yield from self._plain(expression)
            elif len(expression.queries) == 1 or expression.combine is not Combine.EACH:
                yield from self._filters(expression, test)
            if expression.sign is None and self._ranks and self._may_rank(expression):
                yield from self._rankings(expression)
        if self._says("late", "early"):
            yield from self._by_date()

    def _may_rank(self, expression: Expression) -> bool:
        """Say whether a measure may be what a word such as "oldest" or "heaviest" ranks by."""
        if (cue := self._phrases.first("high", "low")) is None:  # "which is higher?"
            return len(expression.queries) == 1 and not any(
                c.options and c.kind == "header" and self._frame.is_list and self._named_groupings
                for c in self._clauses.conditions
            )
        is_unhinted = (
            any(t.startswith("guess") for t in expression.tags)
            and "guess: hinted" not in expression.tags
        )
        return not (cue.cues & {"early", "late"} and is_unhinted and self._frame.is_dated.any())

    def _draft(
        self,
        expression: Expression,
        grouping: Grouping | Targets,
        tags: Sequence[str] = (),
        used: Sequence[Phrase] = (),
        **parts: Any,
    ) -> Draft:
        fields = grouping.fields if isinstance(grouping, Grouping) else (self._frame.each(ROWS),)
        plan = Plan(expression.queries, expression.combine, fields)._replace(**parts)
        return Draft(
            plan,
            (*expression.tags, *grouping.tags, *tags),
            (*expression.used, *grouping.used, *used),
        )

    def _lookups(self) -> Iterator[Draft]:
        frame, expressions = self._frame, self._expressions
        picks_rows = any(c.rows is not None for c in expressions.conditions)
        for targets in self._targets:
            conditions = tuple(c for c in expressions.conditions if c.columns is None)
            plan = Plan((Query(Aggregate.LIST, conditions),), shown=targets.columns)
            if not self._passes_over_a_measure:
                yield Draft(plan, targets.tags, targets.used)
        for conditions, tags in expressions.selections:
            columns = tuple(
                indices(self._runner.mask(conditions, COLUMNS) & frame.is_numeric).tolist()
            )
            if picks_rows or frame.height <= _MOST_PLACES:
                yield Draft(
                    Plan((Query(Aggregate.LIST, conditions, COLUMNS),), shown=columns), tags, ()
                )
            is_named = picks_rows and self._lists_things and not tags[0].startswith("guess")
            for targets in self._targets if is_named else ():
                plan = Plan((Query(Aggregate.LIST, conditions),), shown=targets.columns + columns)
                yield Draft(plan, (*tags, *targets.tags, "texts and numbers"), targets.used)
        named = self._runner.mask(expressions.conditions, COLUMNS)
        if (
            picks_rows
            and expressions.names_a_measure
            and (texts := indices(named & ~frame.is_numeric)).size
        ):
            plan = Plan(
                (Query(Aggregate.LIST, expressions.conditions),), shown=tuple(texts.tolist())
            )
            yield Draft(plan, ("texts under a header",), ())

    @cached_property
    def _passes_over_a_measure(self) -> bool:
        """Whether it ends in an unlinked verb that asks for a number: "what does her boss earn"."""
        parse, linked = self._phrases.parse, self._phrases.linked
        is_open = (
            bool(linked)
            and linked[-1].end < len(parse)
            and parse.units[0] == "what"
            and parse.units[1] in ("do", "does", "did")
        )
        return is_open and self._measures.is_pointed_at(range(len(parse) - 1, len(parse)))

    @cached_property
    def _lists_things(self) -> bool:
        """Whether it may ask for several columns, and not for "the salary of Ann's manager"."""
        return self._says("and", "respectively") or any(
            "," in gap for gap in self._phrases.parse.gaps
        )

    @cached_property
    def _targets(self) -> list[Targets]:
        """The columns of texts that the question names and does not pick from, or else hints at."""
        frame, dimensions = self._frame, self._clauses.dimensions
        free = [d for d in dimensions if d.column >= 0 and (not d.is_picked or d.role == "which")]
        found = [
            Targets(
                (d.column,),
                (f"target: named {d.role}", *["target: picked"] * d.is_picked),
                (d.phrase,),
            )
            for d in free
        ]
        if len({d.phrase for d in free}) == len(free) > 1 and self._lists_things:
            found.append(
                Targets(
                    tuple(d.column for d in free),
                    ("target: several",),
                    tuple(d.phrase for d in free),
                )
            )
        if any(d.role == "which" for d in free) and not self._says("who", "when", "where"):
            return found
        picked = {c.field.column for c in self._clauses.conditions if c.field and not c.options}
        others = [
            c
            for c in indices(frame.is_label).tolist()
            if c not in picked and all(d.column != c for d in free)
        ]
        if self._says("when"):
            dated = [c for c in others if any(c in t.columns for t in frame.timelines)]
            tag = "target: the date" if len(dated) == 1 else "target: one of the dates"
            found += [Targets((c,), (tag, f"target: place {at}")) for at, c in enumerate(dated[:2])]
        elif others and (self._says("which", "who", "where") or not self._says("much")):
            judged = sorted(
                ((self._measures.naming(c), c) for c in others if not frame.is_dated[c]),
                key=lambda pair: -pair[0],
            )
            for place, (score, column) in enumerate(judged[:2]):
                lead = score - judged[place == 0][0] if len(judged) > 1 else 1
                tags = (
                    "target: clear"
                    if lead > 0.25
                    else "target: close"
                    if lead > -0.25
                    else "target: behind",
                    *["target: hinted"] * (self._measures.is_hinted(column)),
                    *["target: a key"] * frame.field_of(column).is_key,
                )
                found += [Targets((column,), tags)] * (lead > -0.9)
        return found

    @cached_property
    def _named_groupings(self) -> list[Grouping]:
        """Group by each dimension, and each length of period, that the question names."""
        frame, found = self._frame, []
        for phrase in self._phrases:
            role = (
                "each"
                if "each" in phrase.cues or self._phrases.before(phrase, "each")
                else "which"
                if self._phrases.before(phrase, "which")
                else ""
            )
            for grain in sorted(phrase.cues.intersection(GRAINS)):
                timelines = [t for t in (self._clauses.timeline, *frame.timelines) if t is not None]
                fields = (frame.by_grain(timeline, grain) for timeline in timelines)
                if field := next((f for f in fields if f is not None and len(f.labels) > 1), None):
                    found.append(Grouping((field,), (f"by: grain {role}",), (phrase,)))
        for phrase, field, role, is_picked in self._clauses.dimensions:
            if not (found and field.column >= 0 and frame.is_dated[field.column]):
                tags = (
                    f"by: named {role}",
                    *["by: picked"] * is_picked,
                    *["by: a key"] * field.is_key,
                )
                found.append(Grouping((field,), tags, (phrase,)))
        return found

    def _choices(self, expression: Expression) -> list[Grouping]:
        """Group by the options that the question lists: all its choices, and each alone."""
        shared = [
            c
            for c in expression.queries[0].conditions
            if c.options and c in expression.queries[-1].conditions
        ]
        fields = [field for choice in shared if (field := self._runner.field_of(choice))]
        found = [Grouping(tuple(fields), ("by: choices",))] * bool(fields)
        return found + [
            Grouping((f,), (f"by: one choice of {('rows', 'columns')[f.axis]}",))
            for f in fields
            if len(fields) > 1
        ]

    def _groupings(self, expression: Expression, with_unnamed: bool) -> list[Grouping]:
        """Give the fields whose members may be ranked, tested or listed."""
        query = expression.queries[0]
        found = [g for g in self._named_groupings if g.fields[0] is not query.counted]
        is_asked = any(g.tags[0].endswith(("which", "each")) for g in found)
        found += self._choices(expression)
        if not with_unnamed or is_asked:
            return found
        taken = {field for grouping in found for field in grouping.fields}
        unnamed = [
            g
            for g in self._unnamed_groupings
            if g.fields[0] not in taken and self._runner.varies(g.fields[0], query.conditions)
        ]
        # Periods are asked for by "when", or by the name of their length.
        timeless = [g for g in unnamed if g.tags[0] != "by: unnamed periods"]
        return found + (unnamed if self._says("when") or not (timeless or found) else timeless)

    @cached_property
    def _unnamed_groupings(self) -> list[Grouping]:
        """Group by each field that the question may mean without naming it."""
        frame, noun = self._frame, self._clauses.noun
        tables = [f for f in frame.fields if f.axis == ROWS and f.column < 0][:1]
        if frame.is_ledger:
            fields = [(frame.field_of(t.columns[0]), t.tags) for t in self._targets if not t.used]
            fields += [(frame.each(ROWS), ())] * (frame.key is None and not self._named_groupings)
            fields += [(field, ()) for field in tables if noun]
        else:
            own = [
                f
                for f in frame.fields
                if f.axis == COLUMNS
                or f is frame.key
                or (f.column >= 0 and frame.columns[f.column].is_stub)
            ]
            fields = [(field, ()) for field in own + tables]
            fields += [(frame.each(ROWS), ())] * (sum(f.axis == ROWS for f in own) != 1)
        likenesses = [self._measures.likeness(noun, field) if noun else 0 for field, _ in fields]
        parents = [c.field for c in self._clauses.conditions if c.field and c.field.is_nested]
        found = []
        for (field, tags), likeness in zip(fields, likenesses, strict=True):
            is_dated = any(t.axis == field.axis and t.covers(field) for t in frame.timelines)
            kind = (
                "each row"
                if field.name == "row"
                else "periods"
                if is_dated
                else "tables"
                if field in tables
                else ("rows", "columns")[field.axis]
            )
            tags += ("by: a key",) * field.is_key + ("by: under a parent",) * bool(
                parents and field.axis == ROWS
            )
            is_meant = likeness > _ALIKE and likeness == max(likenesses)
            tags += ("by: like the noun",) * is_meant
            found.append(Grouping((field,), (f"by: unnamed {kind}", *tags), noun * is_meant))
        return found

    def _plain(self, expression: Expression) -> Iterator[Draft]:
        aggregate = expression.queries[0].aggregate
        if not (
            aggregate is Aggregate.VALUE and self._says("average") and len(expression.queries) == 1
        ):
            yield self._draft(expression, Grouping(()))
        is_grouped = self._says("each", "respectively")
        groupings = (
            self._groupings(expression, self._says("each"))
            if is_grouped
            else self._choices(expression)
        )
        each = [g for g in self._named_groupings if g.used]
        if len(each) == 2 and self._says("each") and each[0].used != each[1].used:
            groupings.append(
                Grouping(each[0].fields + each[1].fields, ("by: two",), each[0].used + each[1].used)
            )
        for grouping in groupings:
            yield self._draft(expression, grouping)
            if self._says("average") and aggregate is not Aggregate.AVERAGE:
                yield self._draft(expression, grouping, show=Show.AVERAGE)

    def _filters(self, expression: Expression, test: Test) -> Iterator[Draft]:
        if expression.queries[0].aggregate in _EXTREMES or self._ranks:
            return
        if (
            self._frame.is_list
            and self._says("record")
            and not self._named_groupings
            and self._clauses.test
        ):
            return  # "how many rows" tests each row, which a condition does
        shows = [Show.COUNT] if self._says("count") and not self._says("which") else []
        shows += [Show.LABELS] + [Show.BOTH, Show.VALUES] * (not self._frame.is_ledger)
        for grouping in self._groupings(expression, True):
            for show in shows:
                yield self._draft(expression, grouping, test=test, show=show)

    @cached_property
    def _ranks(self) -> list[tuple[Rank, tuple[Phrase, ...]]]:
        """Each order that the question asks for, and the phrases that say so."""
        cues = [p for p in self._phrases if p.cues & {"high", "low"}]
        if (
            not cues
            and not self._says("than")
            and self._says("which", "who")
            and any(c.options for c in self._clauses.conditions)
        ):
            # Between two options, "exceeds" is a test, and not an order.
            spans = [
                range(c.start, c.options[-1].start) for c in self._clauses.conditions if c.options
            ]
            cues = [
                p
                for p in self._phrases
                if p.cues & {"more", "less"} and not any(p.start in span for span in spans)
            ]
        # "Top 3 lowest" is about the lowest.
        cues = [p for p in cues if self._phrases.parse.units[p.start] not in ("top", "前")] or cues
        orders = {
            way
            for p in cues
            for way, names in ((True, {"high", "more"}), (False, {"low", "less"}))
            if p.cues & names
        }
        return [
            (
                Rank(way, *self._places[0]),
                (
                    *[
                        p
                        for p in self._phrases
                        if p.cues & {"high", "low"}
                        and (len(orders) == 1 or p.cues & {"high" if way else "low"})
                    ],
                    *cues[:1],
                    *self._places[1],
                ),
            )
            for way in sorted(orders)
        ]

    @cached_property
    def _places(self) -> tuple[tuple[int, int], tuple[Phrase, ...]]:
        """How many places a ranking keeps and skips, and the number that says so."""
        for phrase in self._phrases:
            number = phrase.number
            if number and number.scale == 1 and number.digits in range(1, _MOST_PLACES + 1):
                places = (
                    (1, int(number.digits) - 1) if number.is_ordinal else (int(number.digits), 0)
                )
                return places, (phrase,)
        return (1, 0), ()

    def _rankings(self, expression: Expression) -> Iterator[Draft]:
        query, frame = expression.queries[0], self._frame
        if query.aggregate in _EXTREMES or (
            len(expression.queries) > 1 and expression.combine is Combine.EACH
        ):
            return
        for rank, used in self._ranks:
            parts = {"rank": rank, "test": self._clauses.test}
            for grouping in self._groupings(expression, True):
                shows = [Show.LABELS, Show.VALUES] + [Show.BOTH] * (
                    not frame.is_ledger or self._says("and", "respectively")
                )
                for show in shows:
                    yield self._draft(expression, grouping, (), used, show=show, **parts)
            if (
                frame.is_list
                and query.aggregate is Aggregate.VALUE
                and len(expression.queries) == 1
            ):
                yield from self._best_rows(expression, rank, used)

    def _best_rows(
        self, expression: Expression, rank: Rank, used: tuple[Phrase, ...]
    ) -> Iterator[Draft]:
        """Rank the rows by one measure, and show texts of theirs or another measure."""
        (query,), frame = expression.queries, self._frame
        choice = next((c for c in query.conditions if c.kind == "header" and c.options), None)
        if choice is None:
            for targets in self._targets:
                yield self._draft(
                    expression, targets, (), used, rank=rank, show=Show.CELLS, shown=targets.columns
                )
        rest = tuple(c for c in query.conditions if c.kind != "header")
        named = (
            list(choice.options)
            if choice
            else [c for c in self._clauses.conditions if c.kind == "header"]
        )
        span = range(used[0].start, used[0].end)
        hinted = [
            c for c in indices(frame.is_measure).tolist() if self._measures.hint(c, span) >= 1
        ]
        orders = [
            self._runner.guessed(np.arange(len(frame.columns)) == c, frame.columns[c].name)
            for c in hinted[:1]
        ]
        if choice:
            is_after = not self._phrases.is_chinese
            orders.append(
                min(
                    named,
                    key=lambda c: ((c.start > span.start) != is_after, abs(c.start - span.start)),
                )
            )
        for order in orders:
            shown = tuple(
                column
                for c in named
                if c is not order
                for column in indices(c.under & ~order.under).tolist()
            )
            ranked = expression._replace(queries=(query._replace(conditions=(*rest, order)),))
            for targets in [Targets(()), *(t for t in self._targets if t.used)] if shown else ():
                yield self._draft(
                    ranked,
                    targets,
                    ("ranked by another",),
                    used,
                    rank=rank,
                    show=Show.CELLS,
                    shown=targets.columns + shown,
                )

    def _by_date(self) -> Iterator[Draft]:
        cue = self._phrases.first("late", "early")
        assert cue is not None
        rank, used = Rank("late" in cue.cues, *self._places[0]), (cue, *self._places[1])
        named = [c.under for c in self._clauses.conditions if c.kind == "header" and not c.is_spent]
        measures = (
            [Targets(tuple(indices(np.all(named, 0)).tolist()), ("ranked by another",))]
            if named
            else []
        )
        for expression in self._expressions.dates():
            extreme = expression.queries[0]._replace(aggregate=_EXTREMES[rank.is_descending])
            if self._says("when", "day") or expression.used:
                yield self._draft(expression._replace(queries=(extreme,)), Grouping(()), (), (cue,))
            for targets in measures or self._targets:
                if targets.columns and not self._frame.is_dated[targets.columns[0]]:
                    yield self._draft(
                        expression,
                        targets,
                        (),
                        used,
                        rank=rank,
                        show=Show.CELLS,
                        shown=targets.columns,
                    )

    def _verdicts(self, expression: Expression) -> Iterator[Draft]:
        test, query = self._clauses.test or expression.sign, expression.queries[0]
        if len(expression.queries) > 1 and expression.combine is Combine.EACH:
            return
        if test is None and query.aggregate is Aggregate.COUNT and len(expression.queries) == 1:
            if self._says("all") and (whole := self._all_but_last(query)):
                missing = Expression((whole, query), Combine.DIFFERENCE, ("every row",))
                yield self._draft(missing, Grouping(()), test=make_test("equal"), show=Show.ANY)
            yield self._draft(
                expression, Grouping((), ("exists",)), test=make_test("more"), show=Show.ANY
            )
        if test is None:
            yield from self._is_best(expression)
            return
        if expression.sign is None or self._clauses.test is None:
            yield self._draft(expression, Grouping(()), test=test, show=Show.ANY)
            for grouping in self._groupings(expression, self._says("any", "all", "each")):
                for show in Show.ANY, Show.ALL:
                    yield self._draft(expression, grouping, test=test, show=show)

    def _all_but_last(self, query: Query) -> Query | None:
        ordered = sorted(query.conditions, key=lambda condition: condition.start)
        return query._replace(conditions=tuple(ordered[:-1])) if ordered else None

    def _is_best(self, expression: Expression) -> Iterator[Draft]:
        """Read "Did North sell the most?" as whether a member is first among its field's."""
        query = expression.queries[0]
        for rank, used in (
            self._ranks if len(expression.queries) == 1 and query.aggregate not in _EXTREMES else ()
        ):
            for place, member in enumerate(
                c for c in query.conditions if c.field and c.rows is not None and not c.options
            ):
                rivals = expression._replace(
                    queries=(
                        query._replace(
                            conditions=tuple(c for c in query.conditions if c is not member)
                        ),
                    )
                )
                grouping = Grouping((member.field,), (f"is best: {min(place, 1)}",))  # type: ignore[arg-type]
                yield self._draft(
                    rivals, grouping, (), used, rank=rank, show=Show.ANY, member=member
                )
