"""Turns the headers that a question names into conditions on columns, and dimensions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cellsense.core.arrays import indices
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field, Frame
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.link import Link, Phrase
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.clauses.choices import (
    options_of,
    place_option,
    spare_options,
)
from cellsense.questions.planning.clauses.clauses import Clauses, Dimension
from cellsense.questions.planning.plans import Condition
from cellsense.text.cues import Cue, cues_of
from cellsense.text.measures import Measure

# "Who reports to Ann?" and "Who does Ann manage?" look for Ann among the managers.
_MISPLACED = frozenset(("name before a shared value", "verb after a shared value"))
_NAMES_COMPARED, _FEW = 300, 12


def take_headers(frame: Frame, clauses: Clauses) -> None:
    """Make a dimension of each header over texts, and a condition of each other one."""
    phrases, groups = clauses.phrases, list[list[tuple[Phrase, Condition]]]()
    for phrase in [phrase for phrase in phrases if phrase.link is Link.HEADER]:
        phrases.remove(phrase)
        columns = [] if phrase.columns is None else indices(phrase.columns).tolist()
        if len(columns) == 1 and _take_blank(frame, clauses, phrase, columns[0]):
            continue
        role = _role(phrases, phrase)
        is_trait = len(columns) == 1 and frame.columns[columns[0]].nature is Measure.TRAIT
        if len(columns) == 1 and _groups_by_a_number(frame, phrases, phrase, columns[0]):
            is_trait, role = True, "each"
        is_grouping = is_trait and role == "each" and not phrases.first("high", "low")
        if is_grouping or all(frame.is_label[column] for column in columns):
            for own in [phrase.field] if phrase.field else map(frame.field_of, columns[:4]):
                picking = [
                    c
                    for c in clauses.conditions
                    if _is_about(c, own) and not (role == "each" and _is_total(c))
                ]
                clauses.dimensions.append(Dimension(phrase, own, role, bool(picking)))
                tags = list(_naming_tags(clauses, phrase, own))
                clauses.tags += tags
                clauses.unused += [phrase] * (not picking and not _MISPLACED.isdisjoint(tags))
        else:
            place_option(
                groups, phrase, _header_condition(frame, phrases, phrase), COLUMNS, clauses
            )
            clauses.tags += ["partial header"] * (phrase.cover < 0.9)
    choices = [
        Condition.choice([replace(c, subject="") for c in options_of(clauses, group)])
        for group in groups
    ]
    spent = [c for c in clauses.conditions if c.is_spent]
    for condition in spent:  # a bound's column is the measure only if the question names no other
        if len(spent) > 1 or any(not (condition.under & c.under).any() for c in choices):
            clauses.conditions.remove(condition)
    clauses.conditions += choices
    spare_options(clauses)


def _groups_by_a_number(frame: Frame, phrases: Phrases, phrase: Phrase, column: int) -> bool:
    """Say whether it asks for "rent by number of bedrooms", of which there are few."""
    cue = phrases.before(phrase)
    cue = phrases.before(cue) if cue and "count" in cue.cues else cue
    if (
        cue is None
        or "each" not in cue.cues
        or "ratio" in cue.cues
        or phrases.first("sort", "high", "low")
    ):
        return False
    if not (frame.is_ledger and frame.is_measure[column]) or cue.cues & {*MONTHS_IN, "day"}:
        return False
    return len(np.unique(frame.numbers[column, :_NAMES_COMPARED])) <= min(_FEW, frame.height // 3)


def _header_condition(frame: Frame, phrases: Phrases, phrase: Phrase) -> Condition:
    """Pick the columns under a header. Its level stands in as the subject, to sort out choices."""
    assert phrase.columns is not None
    name, column = (
        frame.header_names[phrase.members[0]],
        frame.columns[int(phrase.columns.argmax())],
    )
    level = column.path.index(name) if name in column.path else 0
    is_one = len(phrase.members) == 1
    text = name if is_one else phrases.parse.text(phrase.start, phrase.end)
    cell = column.header_cells[level] if is_one else -1
    return Condition(
        "header",
        str(level),
        f"is {text}",
        phrase.start,
        None,
        phrase.columns,
        cell=cell,
        is_partial=phrase.cover < 0.9,
    )


def _is_total(condition: Condition) -> bool:
    return bool(cues_of(condition.label) & Cue.TOTAL_ALONE)


def _is_about(condition: Condition, own: Field) -> bool:
    if condition.timeline is not None:
        return own.column in condition.timeline.columns
    return condition.field is own


def _naming_tags(clauses: Clauses, phrase: Phrase, own: Field) -> Iterator[str]:
    """Say where a column's name stands to a value of it: "reports to Ann", but "Ann's manager"."""
    units = clauses.phrases.parse.units
    for condition in clauses.conditions:
        if condition.kind == "value" and (
            condition.field is own or condition.label in own.labels[:_NAMES_COMPARED]
        ):
            way = "before" if phrase.start < condition.start else "after"
            between = units[min(phrase.end, condition.start) : max(phrase.start, condition.start)]
            form = (
                "noun"
                if {"s", "of", "的"}.intersection(between)
                else "verb"
                if phrase.quality < 0.9 and "to" not in units[phrase.start : phrase.end]
                else "name"
            )
            yield f"{form} {way} {'its' if condition.field is own else 'a shared'} value"


def _role(phrases: Phrases, phrase: Phrase) -> str:
    before = phrases.before(phrase)
    if before and phrases.is_chinese and before.end == phrase.start and "much" in before.cues:
        return "count"  # 多少合同
    while before and (
        before.link in (Link.NUMBER, Link.VALUE) or before.cues & {"distinct", "high", "low"}
    ):
        before = phrases.before(before)
    return next((role for role in ("each", "count", "which") if before and role in before.cues), "")


def _take_blank(frame: Frame, clauses: Clauses, phrase: Phrase, column: int) -> bool:
    """Read "no receipt", "a blank date" and "email is missing"."""
    phrases = clauses.phrases
    cue = phrases.before(phrase, "blank", "not") or phrases.after(phrase, "blank")
    if (cue is None and not phrase.is_negated) or (
        cue and "blank" not in cue.cues and phrase.cover < 0.3
    ):
        return False
    is_blank = frame.cells[column] < 0
    if not is_blank.any() and frame.is_numeric[column] and not (cue and "blank" in cue.cues):
        is_blank = frame.numbers[column] == 0
    if not is_blank.any() and not (cue and "blank" in cue.cues):
        clauses.unused += [phrase] * phrase.is_negated
        return False
    is_negated = cue is not None and "blank" in cue.cues and phrases.take_negation(cue)
    phrases.remove(cue)
    rows = (is_blank != is_negated) & ~frame.lines[ROWS].is_general
    text = "is not blank" if is_negated else "is blank"
    clauses.conditions.append(
        Condition("blank", frame.columns[column].name, text, phrase.start, rows)
    )
    return True
