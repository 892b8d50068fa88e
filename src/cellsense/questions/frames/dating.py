"""Finds the timelines of a frame: columns of dates, and labels that are periods."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from cellsense.core.sheet import Kind
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field, Frame
from cellsense.questions.frames.timeline import Timeline
from cellsense.text.periods import FIRST_YEAR, LAST_YEAR, Grain, Period, find_periods, parse_periods

_MOST_READ = 3000  # distinct texts of a field
_NUMBERED = {
    Grain.MONTH: (re.compile(r"\b(?:month|mth)\b|^月份?$"), range(1, 13)),
    Grain.QUARTER: (re.compile(r"\b(?:quarters?|qtr)\b|季度$"), range(1, 5)),
    Grain.YEAR: (re.compile(r"year|\b(?:yr|fy)\b|年[份度]?$"), range(FIRST_YEAR, LAST_YEAR + 1)),
}


def find_timelines(frame: Frame) -> list[Timeline]:
    """Find the columns of dates, and the fields whose members are periods."""
    found = [
        Timeline.of_dates(column.name, at, frame.numbers[at], frame.cells[at])
        for at, column in enumerate(frame.columns)
        if column.kind is Kind.DATE
    ]
    years = [
        frame.field_of(at)
        for at, column in enumerate(frame.columns)
        if column.kind is Kind.NUMBER
        and not column.is_stub
        and all(_numbered_periods(column.name, frame.source.texts(frame.cells[at, :3])))
    ]
    for axis in ROWS, COLUMNS:
        spanner = " ".join(frame.header_names[:8]) * axis
        labelled = [
            t for f in (*years, *frame.fields) if f.axis == axis and (t := _timeline(f, spanner))
        ]
        # Fields of one grain are rivals, such as two years; of different grains, parts of one date.
        by_step = {timeline.step: timeline for timeline in reversed(labelled)}
        is_nested = axis == COLUMNS or any(f.is_nested for f in frame.fields)
        parts = labelled if is_nested else list(by_step.values())
        found += [reduce(Timeline.refined, parts)] if parts else []
        found += [timeline for timeline in labelled if timeline not in parts and timeline.columns]
    named = {p.year for _, _, p in find_periods(frame.context) if p.year and not p.fiscal}
    if len(named) == 1 and not any(
        timeline.has_years and not timeline.is_dates for timeline in found
    ):
        found = [t if t.has_years else t.in_year(*named) for t in found]
    return found


def _numbered_periods(name: str, labels: Sequence[str]) -> list[Period | None]:
    """Read bare numbers as the months, quarters or years that their header says they are."""
    for grain, (pattern, numbers) in _NUMBERED.items():
        if pattern.search(name.lower()):
            found = [
                int(text) if text.isdecimal() and int(text) in numbers else 0 for text in labels
            ]
            if grain is Grain.YEAR:
                return [Period(grain, number) if number else None for number in found]
            return [Period.of_part(grain, number) if number else None for number in found]
    return [None] * len(labels)


def _timeline(field: Field, spanner: str) -> Timeline | None:
    """Read a field's members as periods. `spanner` is what heads them, if they are headers."""
    if len(field.labels) > _MOST_READ:
        return None
    periods = _numbered_periods(field.name or spanner, field.labels)
    if any(map(find_periods, field.labels[:12])):
        periods = [
            read or own for read, own in zip(parse_periods(field.labels), periods, strict=True)
        ]
        if field.axis == COLUMNS or field.column < 0:  # "Revenue 2024", or a title
            inside = [m[0].period if len(m) == 1 else None for m in map(find_periods, field.labels)]
            periods = [whole or part for whole, part in zip(periods, inside, strict=True)]
    count = sum(period is not None and period.grain is not Grain.SPAN for period in periods)
    if not count or (field.axis == ROWS and 2 * count < len(periods)):
        return None
    cells = np.append(field.cells, -1)[field.codes]
    timeline = Timeline.of_periods(field.axis, field.name, periods, field.codes, cells)
    return replace(timeline, columns=frozenset([field.column]) - {-1})
