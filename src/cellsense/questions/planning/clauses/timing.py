"""Applies the periods of a question to each timeline that they may be about."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

import numpy as np

from cellsense.questions.frames.frame import COLUMNS, Frame
from cellsense.questions.frames.timeline import YEAR, Interval
from cellsense.questions.linking.link import Link
from cellsense.questions.planning.clauses.clauses import CONTRASTS, Clauses
from cellsense.questions.planning.clauses.periods import (
    Asked,
    asked_periods,
    partner_of,
    period_condition,
    take_idle_words,
)
from cellsense.questions.planning.plans import Condition


def with_periods(frame: Frame, start: Clauses) -> Iterator[Clauses]:
    """Apply the periods to each likely timeline, as ranges and, for a change, as its two ends."""
    phrases = start.phrases
    count = sum(phrase.link is Link.PERIOD for phrase in phrases)
    named = [p.columns for p in phrases if p.columns is not None]
    timelines = [
        t for t in frame.timelines if any(columns[list(t.columns)].any() for columns in named)
    ]
    start.timeline = next(iter(timelines or frame.timelines), None)
    take_idle_words(phrases)
    stretch = (cue := phrases.first("before")) and (after := phrases.after(cue)) and after.number
    if not (count or stretch or phrases.first("to_date", "this", "previous", "early", "late")):
        yield start
        return
    rivals = timelines or [
        t for t in frame.timelines if not (partner_of(frame, t) and t.axis == COLUMNS)
    ]
    is_change = count > 1 and phrases.first(*CONTRASTS, "percent") is not None
    for (place, timeline), joins in product(
        enumerate(rivals[:2] or [None]), (False, True)[not is_change :]
    ):
        clauses = start.copy()
        clauses.timeline = timeline
        clauses.tags += ["later timeline"] * place + ["rival timelines"] * (len(rivals) > 1)
        asked = asked_periods(clauses.phrases, timeline, joins)
        if is_change and joins and len(asked) == count:
            continue
        _take_periods(frame, clauses, asked)
        yield clauses


def _take_periods(frame: Frame, clauses: Clauses, asked: list[Asked]) -> None:
    timeline, groups = clauses.timeline, dict[object, dict[Interval, Condition]]()
    for one in asked:
        condition = period_condition(frame, timeline, one) if timeline else None
        if condition is None or one.is_guessed:
            clauses.unmatched.append(one.phrase)
        if condition is None and timeline and one.interval.has_year and not one.interval.is_years:
            part = Interval(one.interval.first % YEAR, one.interval.last % YEAR)
            condition = period_condition(frame, timeline, one._replace(interval=part))
        if timeline and timeline.is_dates and one.phrase.period and one.phrase.period.fiscal:
            clauses.unused.append(one.phrase)  # when the fiscal year starts is not known
        if condition is not None and timeline is not None:
            clauses.unused += [one.phrase] * (
                not one.is_negated and timeline.lacks_part_of(one.interval)
            )
            is_alone = one.is_negated or one.interval.first <= 0 or one.interval.months > 1200
            key = one if is_alone else one.interval.has_year
            groups.setdefault(key, {}).setdefault(one.interval, condition)
    years, parts = groups.get(True, {}), groups.get(False, {})
    if parts and not years and timeline and len(asked) == len(parts):
        inside = next(iter(parts.values())).mask(timeline.axis)
        if inside is not None and np.ptp(timeline.lasts[inside] // YEAR):
            clauses.tags.append("several years")
            clauses.unused += [] if clauses.phrases.first("year", "all") else [asked[0].phrase]
    for group in groups.values():
        clauses.conditions += _without_wider(list(group.values()))


def _without_wider(options: list[Condition]) -> list[Condition]:
    """Make a choice of periods, unless one holds the others, as 2024 does its first quarter."""
    widest = max(options, key=lambda option: option.interval.months if option.interval else 0)
    others = [option for option in options if option is not widest]
    first, last = widest.interval or (0, 0)
    if others and all(
        o.interval and first <= o.interval.first and o.interval.last <= last for o in others
    ):
        return [widest, Condition.choice(others)]
    return [Condition.choice(options)]
