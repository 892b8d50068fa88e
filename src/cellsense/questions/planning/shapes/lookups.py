"""Plans that give cells as they stand."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cellsense.core.arrays import indices
from cellsense.questions.frames.frame import COLUMNS, ROWS
from cellsense.questions.planning.clauses.bounds import MOST_PLACES
from cellsense.questions.planning.plans import (
    Aggregate,
    Condition,
    Plan,
    Query,
)
from cellsense.questions.planning.shapes.drafts import Draft, Targets
from cellsense.questions.planning.shapes.request import Request


def lookups(request: Request) -> Iterator[Draft]:
    """List the texts, the numbers, or both, of the rows that the conditions pick."""
    frame, expressions, groupings = request.frame, request.expressions, request.groupings
    picks_rows = any(c.rows is not None for c in expressions.conditions)
    on_rows = tuple(c for c in expressions.conditions if c.columns is None)
    for targets in () if _passes_over_a_measure(request) else groupings.targets:
        if not _is_echo(on_rows, targets):
            yield Draft(_listing(on_rows, targets.columns), targets.tags, targets.used)
    for conditions, tags in expressions.selections:
        picked = expressions.runner.mask(conditions, COLUMNS)
        columns = tuple(indices(picked & frame.is_numeric).tolist())
        if picks_rows or frame.height <= MOST_PLACES:
            yield Draft(_listing(conditions, columns, COLUMNS), tags, ())
        is_named = picks_rows and groupings.lists_things and not tags[0].startswith("guess")
        for targets in groupings.targets if is_named else ():
            plan = _listing(conditions, targets.columns + columns)
            yield Draft(plan, (*tags, *targets.tags, "texts and numbers"), targets.used)
    texts = indices(expressions.runner.mask(expressions.conditions, COLUMNS) & ~frame.is_numeric)
    if picks_rows and expressions.names_a_measure and texts.size:
        plan = _listing(expressions.conditions, tuple(texts.tolist()))
        yield Draft(plan, ("texts under a header",), ())


def _listing(conditions: tuple[Condition, ...], shown: tuple[int, ...], over: int = ROWS) -> Plan:
    return Plan((Query(Aggregate.LIST, conditions, over),), shown=shown)


def _is_echo(conditions: Sequence[Condition], targets: Targets) -> bool:
    """Say whether a lookup would only give back the labels that the question says."""
    if len(conditions) != 1 or (own := conditions[0].field) is None:
        return False
    is_said = all(option.cell >= 0 for option in conditions[0].options or conditions)
    return is_said and targets.columns == (own.column,) and not targets.used


def _passes_over_a_measure(request: Request) -> bool:
    """Say whether it ends in an unlinked verb that asks for a number: "what does Ann earn"."""
    parse, linked = request.phrases.parse, request.phrases.linked
    return (
        bool(linked)
        and linked[-1].end < len(parse)
        and parse.units[0] == "what"
        and parse.units[1] in ("do", "does", "did")
        and request.expressions.measures.is_pointed_at(range(len(parse) - 1, len(parse)))
    )
