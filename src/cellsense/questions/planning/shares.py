"""Finds the whole of which a quantity may be asked as a share."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cellsense.questions.frames.frame import COLUMNS
from cellsense.questions.planning.expressions import (
    Conditions,
    Expression,
    Expressions,
)
from cellsense.questions.planning.plans import Aggregate, Combine, Condition, Query, Scope

# The whole is named up to such a word: "What share of 2024 sales | were Seating?"
_ENDS_THE_WHOLE = frozenset(
    "is are was were do does did has have had came come comes went go goes from that which "  # noqa: SIM905
    "belongs belong made make makes 的".split()
)


class Shares:
    """Proposes the wholes of a quantity."""

    def __init__(self, expressions: Expressions) -> None:
        self.frame, self.clauses = expressions.frame, expressions.clauses
        self.conditions, self.says = expressions.conditions, expressions.says
        self.runner = expressions.runner

    def of(self, quantity: Expression) -> Iterator[Expression]:
        """Divide by the same query with fewer conditions."""
        (query,) = quantity.queries
        if not self.says("share", "percent") or query.aggregate is Aggregate.AVERAGE:
            return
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
