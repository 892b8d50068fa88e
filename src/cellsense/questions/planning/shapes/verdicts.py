"""Plans that answer yes or no."""

from __future__ import annotations

from collections.abc import Iterator

from cellsense.questions.planning.clauses.bounds import make_test
from cellsense.questions.planning.expressions import Expression
from cellsense.questions.planning.plans import (
    EXTREMES,
    Aggregate,
    Combine,
    Show,
)
from cellsense.questions.planning.shapes.drafts import Draft, Grouping, make_draft
from cellsense.questions.planning.shapes.request import Request


def verdicts(request: Request, expression: Expression) -> Iterator[Draft]:
    """Test an expression, or ask whether there are such rows, or whether a member comes first."""
    stated, query = request.clauses.test, expression.queries[0]
    test = stated or expression.sign
    if expression.is_several:
        return
    if test is None:
        if query.aggregate is Aggregate.COUNT and len(expression.queries) == 1:
            yield from _existence(request, expression)
        yield from _is_best(request, expression)
    elif expression.sign is None or stated is None:
        if not _is_about_one_row(request, expression):
            yield make_draft(expression, Grouping(), test=test, show=Show.ANY)
        is_any, is_all = request.says("any"), request.says("all")
        shows = [Show.ANY] * (is_any or not is_all) + [Show.ALL] * (is_all or not is_any)
        for grouping in request.groupings.of(expression, is_any or is_all or request.says("each")):
            for show in shows:
                yield make_draft(expression, grouping, test=test, show=show)


def _is_about_one_row(request: Request, expression: Expression) -> bool:
    """Say whether it asks "is any order over 500?", which no sum of the orders answers."""
    cue, query = request.phrases.first("any"), expression.queries[0]
    if cue is None or request.says("sum") or query.aggregate is not Aggregate.VALUE:
        return False
    named = [c.start for c in query.conditions if c.kind == "header" and c.start >= 0]
    return request.frame.is_ledger and all(cue.start < start for start in named)


def _existence(request: Request, expression: Expression) -> Iterator[Draft]:
    (query,) = expression.queries
    ordered = sorted(query.conditions, key=lambda condition: condition.start)
    if request.says("all") and ordered:
        whole = query._replace(conditions=tuple(ordered[:-1]))
        missing = Expression((whole, query), Combine.DIFFERENCE, ("every row",))
        yield make_draft(missing, Grouping(), test=make_test("equal"), show=Show.ANY)
    # "Has the address changed?" does not ask whether there is a row of that name.
    is_label = len(ordered) == 1 and (own := ordered[0].field) is not None and own.is_key
    tags = ("exists", *["only a label"] * (is_label and not request.says("any")))
    yield make_draft(expression, Grouping((), tags), test=make_test("more"), show=Show.ANY)


def _is_best(request: Request, expression: Expression) -> Iterator[Draft]:
    """Read "Did North sell the most?" as whether a member is first among its field's."""
    query = expression.queries[0]
    if len(expression.queries) > 1 or query.aggregate in EXTREMES:
        return
    members = [
        (c, c.field) for c in query.conditions if c.field and c.rows is not None and not c.options
    ]
    for rank, used in request.orders:
        for place, (member, field) in enumerate(members):
            rivals = expression._replace(queries=(query.without(member),))
            grouping = Grouping((field,), (f"is best: {min(place, 1)}",))
            yield make_draft(rivals, grouping, (), used, rank=rank, show=Show.ANY, member=member)
