"""Proposes the plans that one sorting of a question's phrases may mean."""

from __future__ import annotations

from collections.abc import Iterator

from cellsense.questions.planning.expressions import Expression, Expressions
from cellsense.questions.planning.pairs import Pairs
from cellsense.questions.planning.plans import (
    EXTREMES,
    Aggregate,
    Scope,
    Show,
    Test,
)
from cellsense.questions.planning.shapes.drafts import Draft, Grouping, make_draft
from cellsense.questions.planning.shapes.lookups import lookups
from cellsense.questions.planning.shapes.rankings import by_date, of_another, rankings
from cellsense.questions.planning.shapes.request import Request
from cellsense.questions.planning.shapes.verdicts import verdicts
from cellsense.questions.planning.shares import Shares


def drafts(expressions: Expressions) -> Iterator[Draft]:
    """Give every plan worth weighing."""
    request = Request(expressions)
    return filter(request.is_met_by, _drafts(request))


def _drafts(request: Request) -> Iterator[Draft]:
    if request.phrases.parse.asks_whether:
        for expression in _numbers(request.expressions):
            yield from verdicts(request, expression)
        return
    if request.clauses.test is None:
        yield from lookups(request)
    for expression in _numbers(request.expressions):
        if (test := request.clauses.test or expression.sign) is None:
            yield from _plain(request, expression)
        elif not expression.is_several:
            yield from _filters(request, expression, test)
        if expression.sign is None and request.orders:
            yield from rankings(request, expression)
    if cue := request.phrases.first("late", "early"):
        yield from by_date(request, cue)


def _numbers(expressions: Expressions) -> Iterator[Expression]:
    """Give the plain quantities, then what is made of two."""
    quantities = list(expressions.quantities())
    yield from quantities
    yield from expressions.extremes()
    pairs, shares = Pairs(expressions), Shares(expressions)
    for quantity in quantities:
        yield from pairs.of(quantity)
        yield from shares.of(quantity)


def _plain(request: Request, expression: Expression) -> Iterator[Draft]:
    """Give an expression as it is, and for each member of what it may be grouped by."""
    aggregate, says = expression.queries[0].aggregate, request.says
    is_single = len(expression.queries) == 1
    lacks_the_average = aggregate is Aggregate.VALUE and says("average") and is_single
    if not lacks_the_average:
        yield make_draft(expression, Grouping())
    is_stepwise = expression.queries[-1].scope is Scope.EARLIER
    if says("each", "respectively") or is_stepwise:
        groupings = request.groupings.of(expression, says("each") or is_stepwise)
    else:
        groupings = request.groupings.of_choices(expression)
    each = [grouping for grouping in request.groupings.named if grouping.used]
    if len(each) == 2 and says("each") and each[0].used != each[1].used:
        first, second = each
        groupings += [
            Grouping(first.fields + second.fields, ("by: two",), first.used + second.used)
        ]
    for grouping in groupings:
        if not lacks_the_average or grouping.tags[0].startswith(("by: choices", "by: one")):
            yield make_draft(expression, grouping)
        if says("average") and aggregate is not Aggregate.AVERAGE:
            yield make_draft(expression, grouping, show=Show.AVERAGE)


def _filters(request: Request, expression: Expression, test: Test) -> Iterator[Draft]:
    """Name or count the groups that pass a test."""
    frame, says = request.frame, request.says
    is_ranked = request.orders and request.phrases.first("high", "low")
    if expression.queries[0].aggregate in EXTREMES or is_ranked:
        return
    if expression.sign and says("much") and not says("which", "who", "count"):
        return  # "how much more" asks for the difference
    if frame.is_list and says("record") and not request.groupings.named and request.clauses.test:
        return  # "how many rows" tests each row, which a condition does
    shows = [Show.COUNT] if says("count") and not says("which") else []
    shows += [Show.LABELS] + [Show.BOTH, Show.VALUES] * (not frame.is_ledger)
    shows = [Show.COUNT] if request.counts_periods else shows
    for grouping in request.groupings.of(expression, True):
        for show in shows:
            yield make_draft(expression, grouping, test=test, show=show)
    if request.clauses.test and not frame.is_list:
        yield from of_another(request, expression, (), test=test)
