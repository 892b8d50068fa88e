"""Plans that put groups or rows in order, and keep some places."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from cellsense.core.arrays import indices
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.expressions import Expression
from cellsense.questions.planning.plans import (
    EXTREMES,
    Aggregate,
    Condition,
    Rank,
    Show,
)
from cellsense.questions.planning.shapes.drafts import Draft, Grouping, Targets, make_draft
from cellsense.questions.planning.shapes.request import Order, Request


def rankings(request: Request, expression: Expression) -> Iterator[Draft]:
    """Rank groups by an expression, and show their labels, their numbers or another measure."""
    query, frame = expression.queries[0], request.frame
    if not _may_rank(request, expression) or query.aggregate in EXTREMES or expression.is_several:
        return
    shows = [Show.LABELS, Show.VALUES]
    shows += [Show.BOTH] * (not frame.is_ledger or request.says("and", "respectively"))
    for rank, used in request.orders:
        steps = {"rank": rank, "test": request.clauses.test}
        merged = _merging(request, used[0]) if rank.places > 1 else None
        for grouping in request.groupings.of(expression, True):
            for show in [merged] if merged else shows:
                yield make_draft(expression, grouping, (), used, show=show, **steps)
        if merged:
            continue
        if frame.is_list and query.aggregate is Aggregate.VALUE and len(expression.queries) == 1:
            yield from _best_rows(request, expression, Order(rank, used))
        yield from of_another(request, expression, used, **steps)


def _merging(request: Request, cue: Phrase) -> Show | None:
    """Read "the sum of the top three", and "the average of the five lowest"."""
    phrases = request.phrases
    before = phrases.before(cue)
    before = phrases.before(before) if before and before.number else before
    if before and phrases.parse.units[before.end] == "of" and before.cues & {"sum", "average"}:
        return Show.TOTAL if "sum" in before.cues else Show.AVERAGE
    return Show.TOTAL if request.says("merge") and not request.says("which", "who") else None


def _may_rank(request: Request, expression: Expression) -> bool:
    """Say whether a measure may be what a word such as "oldest" or "heaviest" ranks by."""
    if (cue := request.phrases.first("high", "low", "sort")) is None:  # "which is higher?"
        return len(expression.queries) == 1 and not any(
            c.options and c.kind == "header" and request.frame.is_list and request.groupings.named
            for c in request.clauses.conditions
        )
    tags = expression.tags
    is_unhinted = any(tag.startswith("guess") for tag in tags) and "guess: hinted" not in tags
    return not (cue.cues & {"early", "late"} and is_unhinted and request.frame.is_dated.any())


def of_another(
    request: Request, expression: Expression, used: tuple[Phrase, ...], **steps: Any
) -> Iterator[Draft]:
    """Read "the profit in the year of the highest sales": one option picks, and one is given."""
    query, phrases = expression.queries[0], request.phrases
    if len(expression.queries) > 1 or query.aggregate is Aggregate.COUNT:
        return
    for choice in [c for c in query.conditions if len(c.options) == 2]:
        is_listed = any(
            choice.start < p.start < choice.options[-1].start and "and" in p.cues for p in phrases
        )
        if is_listed or choice.kind == "period":
            continue
        picking = _nearest(request, choice.options, used[0].start if used else len(phrases.parse))
        other = next(option for option in choice.options if option is not picking)
        picked = query.swapped(choice, picking)._replace(aggregate=Aggregate.VALUE)
        ranked, given = expression._replace(queries=(picked,)), query.swapped(choice, other)
        is_several = steps.get("rank") is None or steps["rank"].places != 1
        shows = [Show.VALUES] + [Show.TOTAL] * (is_several and request.says("sum"))
        shows = [Show.AVERAGE] if is_several and request.says("average") else shows
        for grouping in request.groupings.of(ranked, True):
            for show in shows:
                yield make_draft(
                    ranked, grouping, ("of another",), used, given=given, show=show, **steps
                )


def _nearest(request: Request, options: Sequence[Condition], at: int) -> Condition:
    """Find what a word such as "highest" is about: it follows in English, and leads in Chinese."""
    follows = not request.phrases.is_chinese
    return min(options, key=lambda option: ((option.start > at) != follows, abs(option.start - at)))


def _best_rows(request: Request, expression: Expression, order: Order) -> Iterator[Draft]:
    """Rank the rows by one measure, and show texts of theirs or another measure."""
    (query,), used = expression.queries, order.used
    measures, runner = request.expressions.measures, request.expressions.runner
    choice = next((c for c in query.conditions if c.kind == "header" and c.options), None)
    for targets in request.groupings.targets if choice is None else ():
        yield _cells_of(request, expression, targets, order)
    if (asking := request.phrases.first("much")) and choice is None:  # "how old is the richest?"
        for column in measures.hinted_by(asking):
            yield _cells_of(request, expression, Targets((column,), ("hinted measure",)), order)
    headers = [c for c in request.clauses.conditions if c.kind == "header"]
    named = choice.options if choice else headers
    keys = [runner.column(column) for column in measures.hinted_by(used[0])[:1]]
    keys += [_nearest(request, named, used[0].start)] if choice else []
    rest = tuple(c for c in query.conditions if c.kind != "header")
    for key in keys:
        others = (indices(c.under & ~key.under).tolist() for c in named if c is not key)
        shown = tuple(column for columns in others for column in columns)
        ranked = expression._replace(queries=(query._replace(conditions=(*rest, key)),))
        for own in [Targets(), *(t for t in request.groupings.targets if t.used)] if shown else ():
            targets = Targets(own.columns + shown, (*own.tags, "ranked by another"), own.used)
            yield _cells_of(request, ranked, targets, order)


def _cells_of(request: Request, expression: Expression, targets: Targets, order: Order) -> Draft:
    steps = {"rank": order.rank, "show": Show.CELLS, "shown": targets.columns}
    return make_draft(expression, request.by_row(targets), (), order.used, **steps)


def by_date(request: Request, cue: Phrase) -> Iterator[Draft]:
    """Give the first or the last date, or cells of the row that has it."""
    places, skipped, used = request.places
    order = Order(Rank("late" in cue.cues, places, skipped), (cue, *used))
    named = [c.under for c in request.clauses.conditions if c.kind == "header" and not c.is_spent]
    shown = request.groupings.targets
    if named:
        shown = [Targets(tuple(indices(np.all(named, 0)).tolist()), ("ranked by another",))]
    for expression in request.expressions.dates():
        extreme = expression.queries[0]._replace(aggregate=EXTREMES[order.rank.is_descending])
        if request.says("when", "day") or expression.used:
            yield make_draft(expression._replace(queries=(extreme,)), Grouping(), (), (cue,))
        for targets in shown:
            if targets.columns and not request.frame.is_dated[targets.columns[0]]:
                yield _cells_of(request, expression, targets, order)
