"""Applies the comparisons of a question to each column that they may be about."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from cellsense.core.arrays import Bools, indices
from cellsense.core.sheet import Kind
from cellsense.questions.frames.frame import COLUMNS, ROWS, Frame
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.bounds import Bound, take_bounds
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.measures import Measures
from cellsense.questions.planning.plans import Condition

_SCALE = re.compile(r"thousand|[mb]illion|(?<!\d)000|\b(?:k|m|mn|bn)\b|[千万亿]", re.IGNORECASE)


def with_bounds(frame: Frame, start: Clauses, measures: Measures) -> Iterator[Clauses]:
    """Apply each comparison to the rows, and then the last to the result instead."""
    plain = start.copy()
    bounds = list(take_bounds(plain.phrases, takes_headers=False))
    bounds_with_headers = list(take_bounds(start.phrases, takes_headers=True))
    is_compared = len(bounds_with_headers) > len(bounds) and all(
        bound.other is None
        or bound.other.columns is None
        or frame.is_numeric[bound.other.columns].all()
        for bound in bounds_with_headers
    )
    for base, found in [(start, bounds_with_headers)] * is_compared + [(plain, bounds)]:
        if not found:
            yield base
            continue
        if frame.is_ledger and not _SCALE.search(" ".join([frame.context, *frame.header_names])):
            found[:] = [bound._replace(test=bound.test.in_units()) for bound in found]
        if found[-1].other is None:
            tested = base.copy()
            tested.test = found[-1].test
            yield from islice(_bounded(frame, tested, found[:-1], measures), 1)
        yield from islice(_bounded(frame, base, found, measures), 3)


def _bounded(
    frame: Frame, start: Clauses, bounds: Sequence[Bound], measures: Measures
) -> Iterator[Clauses]:
    if not bounds:
        yield start
        return
    bound = bounds[0]
    for anchor, wanted, tags in _anchors(frame, start, bound, measures):
        columns = _narrowed(frame, start, wanted)
        others = None
        if bound.other is not None and bound.other.columns is not None:
            others = _narrowed(frame, start, bound.other.columns)
            if len(others) != 1 or len(columns) != 1:
                continue
        if not 0 < len(columns) <= (1 if frame.is_list else 4):
            continue
        numbers, name = frame.numbers[columns], frame.columns[columns[0]].name
        is_record, text = ~frame.lines[ROWS].is_general, bound.test.text
        if bound.other is not None:
            base = np.nanmean(numbers[0, is_record]) if others is None else frame.numbers[others[0]]
            numbers = (numbers - base).round(9)
            text = text.removesuffix("0") + (
                "its average" if others is None else frame.columns[others[0]].name
            )
        scale = 24 if frame.columns[columns[0]].kind is Kind.TIME else 1
        rows = bound.test.holds(numbers * scale, frame.typical[columns[0]]).all(0) & is_record
        clauses = start.copy()
        passed = np.count_nonzero(rows)
        clauses.tags += [
            *tags,
            "bound: none"
            if not passed
            else "bound: all"
            if passed == is_record.sum()
            else "bound: some",
        ]
        clauses.unmatched += [bound.last] * (
            bound.test.low == bound.test.high and not passed and bound.other is None
        )
        clauses.tags += ["bound: several columns"] * (len(columns) > 1) + ["bound: equal"] * (
            bound.test.low == bound.test.high
        )
        clauses.conditions.append(Condition("bound", name, f"is {text}", bound.first.start, rows))
        if anchor is not None:
            clauses.phrases.remove(anchor)
            spent = Condition(
                "header", "", f"is {name}", anchor.start, columns=wanted, is_spent=True
            )
            clauses.conditions.append(spent)
        yield from _bounded(frame, clauses, bounds[1:], measures)


def _anchors(
    frame: Frame, clauses: Clauses, bound: Bound, measures: Measures
) -> Iterator[tuple[Phrase | None, Bools, list[str]]]:
    """Give the columns that a comparison may be about: named beside it, or else likely."""
    phrases, start = clauses.phrases, bound.first.start
    headers = {
        p: p.columns for p in phrases if p.columns is not None and frame.is_numeric[p.columns].all()
    }
    after, before = phrases.after(bound.last), phrases.before(bound.first)
    sides = [after if after and after.start <= bound.last.end + 1 else None, before]
    sides = sides[::-1] if phrases.is_chinese or (after and after.quality < 0.8) else sides
    beside = [p for p in headers if start < p.start < bound.last.start] + [
        p for p in sides if p in headers
    ]
    distant = sorted(headers, key=lambda p: (p.start > start, abs(p.start - start)))
    anchor = next(iter(beside or distant), None)
    if anchor is not None:
        yield anchor, headers[anchor], ["anchor: beside" if beside else "anchor: far"]
    if not beside:
        taken = [p.columns for p in (anchor, bound.other) if p and p.columns is not None]
        test = bound.test if bound.other is None else None
        for columns, _, tags in measures.likely(frame.is_measure & ~np.any(taken, 0), test):
            yield None, columns, [f"anchor {tag}" for tag in tags]


def _narrowed(frame: Frame, clauses: Clauses, wanted: Bools) -> list[int]:
    """Narrow columns down by every other condition on columns that leaves some of them."""
    masks = [c.columns for c in clauses.conditions if not c.is_spent] + [
        p.columns for p in clauses.phrases
    ]
    wanted = wanted & frame.is_numeric
    for mask in masks:
        if mask is not None and (wanted & mask).any():
            wanted = wanted & mask
    _, is_general, depth = frame.lines[COLUMNS]
    columns = indices(wanted)
    heads = columns[is_general[columns] & (depth[columns] == depth[columns].min(initial=99))]
    return list((heads if len(heads) == 1 else columns).tolist())
