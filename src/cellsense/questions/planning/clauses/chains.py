"""Follows a value to other rows: "Ann's manager", and "the same department as Ann"."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from cellsense.questions.frames.frame import Field, Frame
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.plans import Condition


def follow_chains(frame: Frame, clauses: Clauses) -> None:
    """Put the rows that a value leads to, through one of its columns, in the place of its own."""
    values = [c for c in clauses.conditions if c.kind == "value" and c.cell >= 0]
    for phrase, value in product(clauses.phrases, values):
        if phrase.columns is None or phrase.columns.sum() != 1 or phrase not in clauses.phrases:
            continue
        column = int(phrase.columns.argmax())
        if not frame.is_label[column] or value not in clauses.conditions:
            continue
        through = frame.field_of(column)
        members = np.unique(through.codes[value.rows])
        if through is value.field or len(members) != 1 or members[0] < 0:
            continue
        link = phrase, value, through, int(members[0])
        if found := _alike(clauses, *link) or _referred(clauses, *link):
            clauses.conditions[clauses.conditions.index(value)] = found
            clauses.phrases.remove(phrase)
            clauses.tags.append("chain")


def _alike(
    clauses: Clauses, phrase: Phrase, value: Condition, through: Field, member: int
) -> Condition | None:
    """Pick the other rows that have the same member."""
    phrases = clauses.phrases
    cue = phrases.before(phrase, "same", "equal")
    if cue is None or phrases.parse.asks_whether or value.rows is None:
        return None
    said = next(p for p in phrases.linked if p.start == value.start)
    phrases.remove(cue, phrases.before(said, "and"))
    text = f"is {through.labels[member]}, as for {value.label}"
    rows = through.holding([member]) & ~value.rows
    return Condition("value", through.name, text, value.start, rows, field=through)


def _referred(
    clauses: Clauses, phrase: Phrase, value: Condition, through: Field, member: int
) -> Condition | None:
    """Pick the row that the member names, if something more is asked of it."""
    phrases, own, label = clauses.phrases, value.field, through.labels[member]
    said = next(p for p in phrases.linked if p.start == value.start)
    units = phrases.parse.units
    is_owned = units[said.end : phrase.start] in (["s"], ["的"])
    is_owned |= units[phrase.end : said.start] == ["of"]
    others = [p for p in phrases if p is not phrase and p.columns is not None]
    asks_more = others or phrases.first("where", "when", "much")
    if (
        not (is_owned and asks_more)
        or phrases.first("and")
        or own is None
        or label not in own.labels
    ):
        return None
    text = f"is {label}, the {through.name} of {value.label}"
    return replace(value, text=text, rows=own.holding([own.labels.index(label)]), cell=-1)
