"""Turns the values that a question names into conditions on rows."""

from __future__ import annotations

from dataclasses import replace

from cellsense.questions.frames.frame import ROWS, Frame
from cellsense.questions.linking.link import Link, Phrase
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.clauses.choices import (
    options_of,
    place_option,
)
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.plans import Condition

_NAMES_SHOWN = 4


def _heading_word(phrases: Phrases, phrase: Phrase) -> Phrase | None:
    """Find the "under" of "the items under current assets", which compares nothing."""
    cue = phrases.before(phrase, "less")
    return cue if cue and phrases.parse.units[cue.start] == "under" else None


def take_values(frame: Frame, clauses: Clauses) -> None:
    """Make a condition of each value, and a choice of those that exclude one another."""
    phrases, groups = clauses.phrases, list[list[tuple[Phrase, Condition]]]()
    excluded: set[Phrase] = set()
    for phrase in phrases:
        if (own := phrase.field) is None or phrase.link is not Link.VALUE:
            continue
        names = [own.labels[member] for member in phrase.members[:_NAMES_SHOWN]]
        text = " or ".join(names) + " or …" * (len(phrase.members) > _NAMES_SHOWN)
        cell = int(own.cells[phrase.members[0]]) if len(phrase.members) == 1 else -1
        rows = own.holding(phrase.members)
        condition = Condition(
            "value",
            "" if own.name.startswith("(") else own.name,
            f"is {text}",
            phrase.start,
            rows,
            None,
            own,
            cell,
            is_partial=phrase.cover < 0.9,
        )
        joint = phrases.before(phrase, "and", "or")
        goes_on = (phrases.before(joint) if joint else phrases.before(phrase)) in excluded
        if phrases.take_negation(phrase) or (goes_on and any(p.field is own for p in excluded)):
            excluded.add(phrase)
            rows = ~rows & ~frame.lines[ROWS].is_general
            clauses.conditions.append(replace(condition, text=f"is not {text}", rows=rows, cell=-1))
            phrases.remove(joint if goes_on else None)
        else:
            place_option(groups, phrase, condition, ROWS, clauses)
            phrases.remove(
                _heading_word(phrases, phrase) if own.is_nested or not own.is_key else None
            )
        phrases.remove(phrase)
        clauses.tags += ["partial value"] * (phrase.cover < 0.9) + ["loose value"] * (
            len(phrase.members) > 1
        )
        clauses.tags += ["value of a key"] * own.is_key + ["joined value"] * (
            own.column >= 0 and frame.columns[own.column].is_joined
        )
    clauses.conditions += [Condition.choice(options_of(clauses, group)) for group in groups]
