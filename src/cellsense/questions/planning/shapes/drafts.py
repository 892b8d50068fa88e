"""A plan in the making, and the parts that it is made of."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from cellsense.questions.frames.frame import Field
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.expressions import Expression
from cellsense.questions.planning.plans import Plan


class Draft(NamedTuple):
    """A plan, the choices that made it, and the phrases that it used beyond the conditions."""

    plan: Plan
    tags: tuple[str, ...]
    used: tuple[Phrase, ...]


class Grouping(NamedTuple):
    """Fields to group by."""

    fields: tuple[Field, ...] = ()
    tags: tuple[str, ...] = ()
    used: tuple[Phrase, ...] = ()


class Targets(NamedTuple):
    """Columns of texts or dates to show."""

    columns: tuple[int, ...] = ()
    tags: tuple[str, ...] = ()
    used: tuple[Phrase, ...] = ()


def make_draft(
    expression: Expression,
    grouping: Grouping,
    tags: Sequence[str] = (),
    used: Sequence[Phrase] = (),
    **steps: Any,
) -> Draft:
    """Run an expression by a grouping. `steps` are the other fields of the plan."""
    return Draft(
        Plan(expression.queries, expression.combine, grouping.fields, **steps),
        (*expression.tags, *grouping.tags, *tags),
        (*expression.used, *grouping.used, *used),
    )
