"""Gathers conditions that exclude one another into choices: "in East or West"."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from cellsense.questions.frames.frame import COLUMNS
from cellsense.questions.linking.link import Phrase
from cellsense.questions.linking.parse import FILLER, load_grammar
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.plans import Condition


def place_option(
    groups: list[list[tuple[Phrase, Condition]]],
    phrase: Phrase,
    condition: Condition,
    axis: int,
    clauses: Clauses,
) -> None:
    """Add a condition to a choice whose options all exclude it, or else start a new one."""
    mask = condition.mask(axis)
    assert mask is not None
    fitting = []
    for group in groups:
        other = group[0][1].field
        is_rival = other is condition.field or bool(
            other and condition.field and other.is_nested and condition.field.is_nested
        )
        shared = [np.count_nonzero(mask[c.mask(axis)]) for _, c in group] if is_rival else [1]
        if is_rival and any(np.array_equal(mask, c.mask(axis)) for _, c in group):  # type: ignore[arg-type]
            return
        if not any(shared):
            fitting.append(group)
    if not fitting:
        groups.append([(phrase, condition)])
        return
    level = condition.field or condition.subject
    group = next((g for g in fitting if (g[0][1].field or g[0][1].subject) == level), fitting[-1])
    last, parse = group[-1][0], clauses.phrases.parse
    between = [*parse.units[last.end : phrase.start], *parse.gaps[last.end : phrase.start + 1]]
    if "".join(between).strip() not in (("", "的", "总") if axis == COLUMNS else ("",)):
        group.append((phrase, condition))
    elif axis == COLUMNS:  # "debit amount" is the debit, though another column is the amount
        is_general = FILLER in load_grammar().names_of(
            tuple(parse.units[phrase.start : phrase.end])
        )
        clauses.unused += [] if is_general else [phrase]
    else:  # "Ann Smith" is neither Ann Lee nor Bob Smith, and the North East is not two regions
        clauses.unmatched += [last, phrase]


def options_of(clauses: Clauses, group: list[tuple[Phrase, Condition]]) -> list[Condition]:
    """Leave "Total" out of a choice unless it is listed: "total sales in Doha" is about Doha."""
    phrases, sums = (
        clauses.phrases,
        {(a, b) for a, b, cues in clauses.phrases.parse.cues if "sum" in cues},
    )

    def is_listed(phrase: Phrase) -> bool:
        beside = phrases.before(phrase), phrases.after(phrase)
        joints = [
            other
            for other in beside
            if other and other.cues & {"and", "or", "than", "share", "percent"}
        ]
        return bool(joints) or "," in "".join(phrases.parse.gaps[phrase.end : phrase.end + 1])

    kept = [c for phrase, c in group if (phrase.start, phrase.end) not in sums or is_listed(phrase)]
    clauses.tags += ["total as a word"] * (0 < len(kept) < len(group))
    # A word that is part of another label, and that nothing joins to the rest, offers no option.
    stray = [
        option
        for option in kept
        if option.is_partial
        and not all(other.is_partial for other in kept)
        and not any(phrases.joins(option, other) for other in kept if other is not option)
        and not phrases.first("high", "low")
    ]
    clauses.unused += [phrase for phrase, option in group if option in stray]
    return [option for option in kept if option not in stray] or [group[0][1]]


def spare_options(clauses: Clauses) -> None:
    """In "Area, and Males in 2020", let the year hold only for the option that has one."""
    across = [c for c in clauses.conditions if c.columns is not None]
    for choice, other in product([c for c in across if c.options], across):
        if other is not choice and other in clauses.conditions and choice.kind == "header":
            spared = [o.under for o in choice.options if not (o.under & other.under).any()]
            if 0 < len(spared) < len(choice.options) and not other.options:
                wider = replace(other, columns=np.any([other.under, *spared], 0))
                clauses.conditions[clauses.conditions.index(other)] = wider
                clauses.tags.append("spared option")


def join_alternatives(clauses: Clauses) -> None:
    """Use up each "or": it lies inside a choice, or makes one of the conditions around it."""
    for cue in [phrase for phrase in clauses.phrases if "or" in phrase.cues]:
        clauses.phrases.remove(cue)
        if any(c.options and c.start < cue.start < c.options[-1].start for c in clauses.conditions):
            continue
        ordered = sorted(
            (c for c in clauses.conditions if c.columns is None), key=lambda c: c.start
        )
        before, after = (
            [c for c in ordered if c.start < cue.start],
            [c for c in ordered if c.start > cue.start],
        )
        if before and after:
            either = replace(Condition.choice([before[-1], after[0]]), options=(), field=None)
            clauses.conditions = [
                c for c in clauses.conditions if c not in (before[-1], after[0])
            ] + [either]
