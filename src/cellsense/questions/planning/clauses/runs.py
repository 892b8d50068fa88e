"""Reads two numbered labels as the ends of a run: "weeks 1 to 5", "from Year 1 to Year 3"."""

from __future__ import annotations

from dataclasses import replace

from cellsense.questions.frames.frame import COLUMNS, Field, Frame
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.clauses import CONTRASTS, Clauses
from cellsense.questions.planning.plans import Condition


def fill_runs(frame: Frame, clauses: Clauses) -> None:
    """Let a choice of two such labels pick those between them too, unless they are compared."""
    if clauses.phrases.first(*CONTRASTS, "percent"):
        return
    for place, choice in enumerate(clauses.conditions):
        if len(choice.options) != 2 or not (joint := _joint(clauses, choice)):
            continue
        if (field := _numbered_field(frame, choice)) is not None:
            first, last = sorted(field.labels.index(option.label) for option in choice.options)
            lines = {("rows", "columns")[field.axis]: field.holding(range(first, last + 1))}
            text = f"is {field.labels[first]} to {field.labels[last]}"
            clauses.conditions[place] = replace(choice, text=text, options=(), **lines)  # type: ignore[arg-type]
            clauses.phrases.remove(joint)


def _joint(clauses: Clauses, choice: Condition) -> Phrase | None:
    """Find the "to" between two options, or the "and" that goes with a "between"."""
    cues = {"to", "and"} if clauses.phrases.first("between") else {"to"}
    first, second = choice.options
    return next(
        (p for p in clauses.phrases if first.start < p.start < second.start and p.cues & cues), None
    )


def _numbered_field(frame: Frame, choice: Condition) -> Field | None:
    labels = [option.label for option in choice.options]
    if choice.kind == "period" or not all(any(map(str.isdigit, label)) for label in labels):
        return None
    fields = [choice.field] if choice.field else [f for f in frame.fields if f.axis == COLUMNS]
    return next((f for f in fields if all(label in f.labels for label in labels)), None)
