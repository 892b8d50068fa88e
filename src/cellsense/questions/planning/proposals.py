"""Gathers the plans of a question on one frame, runs them, and describes each for the ranker."""

from __future__ import annotations

import heapq
import math
from bisect import bisect
from collections.abc import Iterator
from functools import partial
from itertools import count, islice, pairwise
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import Value
from cellsense.questions.accounting import is_wrong_type, spelled, unused_phrases
from cellsense.questions.answer import Finding, Proof
from cellsense.questions.candidates import (
    CELLS_COMPARED,
    FEW,
    Candidate,
    Doubts,
    key_of,
    value_tags,
)
from cellsense.questions.frames.frame import Frame
from cellsense.questions.linking.link import Link, Linking, Phrase
from cellsense.questions.linking.linker import Linker
from cellsense.questions.linking.parse import Parse, load_grammar
from cellsense.questions.network.programs import slots_of
from cellsense.questions.network.shortlist import WHOLE
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.clauses.sorting import read_clauses
from cellsense.questions.planning.expressions import Expressions
from cellsense.questions.planning.measures import Measures, is_money
from cellsense.questions.planning.plans import FRACTIONS, Aggregate, Combine, Plan, Show, reading
from cellsense.questions.planning.run import Outcome, Runner
from cellsense.questions.planning.shapes.drafts import Draft
from cellsense.questions.planning.shapes.groupings import GRAINS
from cellsense.questions.planning.shapes.planner import drafts
from cellsense.questions.planning.verbs import is_plain_deed

_MOST_RUN, _MOST_RUN_IF_LONG, _LONG = 24, 10, 20_000  # plans; rows
_WORTH_RUNNING = 0.8  # how much more a plan may cost than the cheapest that gave an answer
_LINK_WEIGHT = 2.0  # of a linking's score, in a cost that counts the phrases left out
_QUANTITIES = "@quantity", "@volume_sold"
_LINK_GAPS = 0.01, 0.1, 0.25
_SHORT = 20  # rows
_SPELLED_OUT, _LOOSE = 0.95, 0.81  # qualities of a link
_MOST_DRAFTS = 120  # of one sorting of the phrases
# Rare steps, and the common ones that they are named and ranked as.
_KINDRED = {Combine.GAP: Combine.DIFFERENCE, Combine.COMPOUND: Combine.GROWTH}


class _Step(NamedTuple):
    """A plan that waits to be run."""

    linking: Linking
    clauses: Clauses
    asked: tuple[str, ...]
    draft: Draft
    unused: list[Phrase]


def propose(linker: Linker, parse: Parse, shaky: frozenset[int]) -> Iterator[Candidate]:
    """Run the plans that leave out the fewest words. Dearer linkings are opened only if need be."""
    frame, order = linker.frame, count()
    runner, measures = Runner(frame), Measures(frame, parse)
    limit, left = math.inf, _MOST_RUN if frame.height < _LONG else _MOST_RUN_IF_LONG
    linkings = linker.linkings(parse)
    names = _names_said(frame, linkings[0])
    queue: list[tuple[float, int, Linking | _Step]] = [
        (-_LINK_WEIGHT * linking.score, next(order), linking) for linking in linkings
    ]
    while queue and left and queue[0][0] <= limit:
        cost, _, step = heapq.heappop(queue)
        if isinstance(step, Linking):
            for extra, drafted in _steps(frame, parse, step, names, measures, runner):
                heapq.heappush(queue, (cost + extra, next(order), drafted))
        elif (outcome := runner.run(step.draft.plan)) is not None:
            limit, left = min(limit, cost + _WORTH_RUNNING), left - 1

            plan = _candidate(frame, parse, step, outcome, shaky)
            plan.tags += _standing_tags(plan.doubts, linkings[0].score - step.linking.score)
            yield plan


def _names_said(frame: Frame, linking: Linking) -> set[int]:
    """Give the places of the words that spell out a whole value, or a measure's header."""
    named = [
        phrase
        for phrase in linking.phrases
        if phrase.quality > _SPELLED_OUT
        and (
            phrase.link is Link.VALUE
            or (phrase.columns is not None and frame.is_measure[phrase.columns].all())
        )
    ]
    return set(_places(named))


def _steps(
    frame: Frame,
    parse: Parse,
    linking: Linking,
    names: set[int],
    measures: Measures,
    runner: Runner,
) -> Iterator[tuple[float, _Step]]:
    """Draft the plans of a linking, each with a cost for what it leaves out."""
    passed = [p for p in linking.phrases if p.start in names and p.quality < _LOOSE]
    for clauses in read_clauses(frame, parse, linking, measures):
        asked = _question_tags(frame, parse, linking, clauses)
        expressions = Expressions(frame, clauses, measures, runner)
        for draft in islice(drafts(expressions), _MOST_DRAFTS):
            unused = unused_phrases(frame, clauses, draft, measures) + passed
            lost = sum(phrase.link is not Link.NOTHING for phrase in clauses.unmatched)
            cost = 0.5 * lost + len(unused) + 0.3 * ("guess: behind" in draft.tags)
            yield cost, _Step(linking, clauses, asked, draft, unused)


def _candidate(
    frame: Frame, parse: Parse, step: _Step, outcome: Outcome, shaky: frozenset[int]
) -> Candidate:
    linking, clauses, asked, draft, unused = step
    values = outcome.values if outcome.size <= FEW else []
    cues = frozenset(cue for phrase in clauses.phrases for cue in phrase.cues)
    unmatched = [p for p in clauses.unmatched if p.link is not Link.NOTHING or p not in draft.used]
    tags = _plan_tags(draft, outcome, values) + clauses.tags + _unused_tags(clauses, draft, unused)
    tags += ["noun guessed"] * (len(unmatched) < len(clauses.unmatched))
    unmatched = [p for p in unmatched if not is_plain_deed(frame, parse, draft, p)]
    unmatched += [phrase for phrase in unused if phrase.link is Link.NUMBER]
    doubts = Doubts(
        spelled(parse, [*_places(unmatched), *shaky]),
        spelled(parse, _places([phrase for phrase in unused if phrase not in unmatched])),
        bool(values) and is_wrong_type(parse, cues, values),
        _is_open(frame, step, outcome, cues, values),
    )
    linked = [p.quality for p in linking.phrases if p.link in (Link.HEADER, Link.VALUE)]
    measures = {
        "link score": linking.score,
        "link quality": min(linked, default=0.5),
        "structure": frame.layouts[0].role_confidence,
    }
    key = (
        key_of(values) if values else (outcome.size, draft.plan.show, outcome.cells[:99].tobytes())
    )
    find = partial(_finding, frame, draft.plan, outcome)
    read = outcome.cells if outcome.compared is None else outcome.compared
    operation, cells = (
        _operation(draft.plan, outcome.adds),
        frozenset(read[:CELLS_COMPARED].tolist()),
    )
    tags = list(dict.fromkeys(tags))
    return Candidate(key, True, doubts, asked, tuple(tags), measures, operation, cells, find)


def _is_open(
    frame: Frame, step: _Step, outcome: Outcome, cues: frozenset[str], values: list[Value]
) -> bool:
    """Say whether a plan rests on a choice that the question leaves open."""
    plan, tags, parse = step.draft.plan, step.draft.tags, step.clauses.phrases.parse
    people = {(start, end) for start, end, names in parse.concepts if "person" in names}
    is_unhinted = "target: hinted" not in tags and "who" not in cues
    is_average = plan.queries[0].aggregate is Aggregate.AVERAGE
    return (
        (is_average and "average" not in cues)
        or (is_average and len(outcome.cells) == 1 and not frame.is_ledger)
        or "only a label" in tags
        or _counts_an_amount(plan, step.clauses)
        or (parse.asks_how_many and _gives_money(frame, plan))
        or (parse.asks_whether and "any" not in cues and _offers_two(step.clauses))
        or ("sums rate" in outcome.facts and frame.is_ledger and "sum" not in cues)
        or (plan.combine is Combine.SHARE and values == [1])
        or ("target: hinted" not in tags and "target: close" in tags)
        or (
            is_unhinted
            and "target: clear" in tags
            and "target: a key" not in tags
            and bool(plan.by)
        )
        # "Staff" may be a job title, and may be everyone.
        or any(p.link is Link.VALUE and (p.start, p.end) in people for p in step.linking.phrases)
    )


def _gives_money(frame: Frame, plan: Plan) -> bool:
    query = plan.queries[0]
    if (
        not frame.is_ledger
        or plan.show is not Show.VALUES
        or query.aggregate in (Aggregate.COUNT, Aggregate.DISTINCT)
    ):
        return False
    return any(c.kind == "header" and is_money(c.label) for c in query.conditions)


def _counts_an_amount(plan: Plan, clauses: Clauses) -> bool:
    """Say whether it counts the cells of "Days" for "how many days", which asks for their sum."""
    query, cue = plan.queries[0], clauses.phrases.first("count")
    headers = [c for c in query.conditions if c.kind == "header" and not c.is_partial]
    is_counted = query.aggregate is Aggregate.COUNT and not clauses.phrases.is_chinese
    return is_counted and cue is not None and any(c.start == cue.end for c in headers)


def _offers_two(clauses: Clauses) -> bool:
    """Say whether it is worded as "is Ann in Sales or in Finance?", which wants no yes."""
    return any(phrase.cues == {"or"} for phrase in clauses.phrases.linked)


def _finding(frame: Frame, plan: Plan, outcome: Outcome) -> Finding:
    operation, first = _operation(plan, outcome.adds), plan.queries[0]
    shown = frame.source.texts(outcome.cells[:FEW])
    is_as_shown = (
        operation == "lookup"
        and len(outcome.cells) == outcome.size
        and frame.source.values(outcome.cells[:FEW]) == outcome.values[:FEW]
    )
    is_counted = first.aggregate in (Aggregate.COUNT, Aggregate.DISTINCT) or plan.show is Show.COUNT
    keeps_percent = (
        plan.combine is not Combine.RATIO
        and not is_counted
        and any("%" in text for text in shown[:1])
    )
    return Finding(
        outcome.values,
        operation,
        reading(plan, frame, outcome.adds),
        _proofs(frame, outcome.cells) or [Proof(frame.layouts[0], outcome.cells[:0])],
        [] if outcome.compared is None else _proofs(frame, outcome.compared),
        outcome.make_labels,
        shown if is_as_shown else None,
        (plan.combine in FRACTIONS and plan.show is not Show.COUNT) or keeps_percent,
        plan.show is Show.VALUES and outcome.size > 1 and first.aggregate is not Aggregate.LIST,
    )


def _proofs(frame: Frame, cells: Ints) -> list[Proof]:
    if not (cells[1:] > cells[:-1]).all():  # a share's part is in its whole too
        cells = cells[np.sort(np.unique(cells, return_index=True)[1])]
    tables = frame.source.by_table(cells)
    return [Proof(layout, slots_of(layout, own)) for layout, _, own in tables if len(own)]


def _operation(plan: Plan, adds: bool) -> str:
    """Name a plan among the operations of an answer."""
    aggregate = plan.queries[0].aggregate
    if plan.show in (Show.ANY, Show.ALL, Show.COUNT, Show.AVERAGE, Show.TOTAL):
        return "yes_or_no" if plan.show in (Show.ANY, Show.ALL) else plan.show.value
    if plan.given is not None:
        return "sum" if adds else "lookup"
    if plan.rank is not None:
        if plan.show is Show.VALUES:
            return "maximum" if plan.rank.is_descending else "minimum"
        if aggregate is Aggregate.COUNT and plan.rank.is_descending:
            return "most_common"
        return ("highest" if plan.rank.is_descending else "lowest") + "_total" * adds
    if plan.show is not Show.VALUES:
        return "lookup"
    if plan.combine is not Combine.EACH:
        return (
            "ratio"
            if plan.combine is Combine.SHARE
            else _KINDRED.get(plan.combine, plan.combine).value
        )
    return ("sum" if adds else "lookup") if aggregate is Aggregate.VALUE else aggregate.value


def _places(phrases: list[Phrase]) -> Iterator[int]:
    return (at for phrase in phrases for at in range(phrase.start, phrase.end))


def _question_tags(
    frame: Frame, parse: Parse, linking: Linking, clauses: Clauses
) -> tuple[str, ...]:
    tags = ["", "ledger" if frame.is_ledger else "list" if frame.is_list else "cross table"]
    tags += [f"cue {cue}" for phrase in clauses.phrases for cue in phrase.cues]
    tags += ["long"] * (frame.height >= _SHORT) + ["cue tally"] * clauses.phrases.counts_rows
    tags += ["has a quantity"] * any(key in frame.headers[0].keys for key in _QUANTITIES)
    tags += ["very long"] * (frame.is_ledger and frame.height > WHOLE[0])
    tags += ["stacked"] * (len(frame.layouts) > 1)
    tags += ["whether"] * parse.asks_whether + ["chinese"] * parse.is_chinese
    for phrase in linking.phrases:
        if phrase.link in (Link.CUE, Link.FILLER):
            tags.append(" ".join(["word", *parse.units[phrase.start : phrase.end]]))
    if linking.phrases[0].link in (Link.CUE, Link.FILLER):
        tags.append(" ".join(["opens", *(u for u in parse.units[:2] if u in load_grammar().units)]))
    for before, phrase in zip(linking.phrases, linking.phrases[1:], strict=False):
        for cue in before.cues & {"which", "high", "low", "count", "sum", "each", "much"}:
            kind = _kind(frame, clauses, phrase)
            is_plural = parse.units[phrase.end - 1] != parse.singulars[phrase.end - 1]
            tags += [f"{cue} then {kind}", *[f"{cue} then plural"] * is_plural]
    kinds = [_kind(frame, clauses, phrase) for phrase in clauses.phrases.linked]
    tags += [f"{a} before {b}" for a, b in pairwise(kinds) if "measure" in (a, b)]
    for end in (phrase for phrase in clauses.phrases if phrase.cues & {"high", "low"}):
        beside = [p for p in (clauses.phrases.before(end), clauses.phrases.after(end)) if p]
        degree = (
            "most"
            if parse.units[end.end - 1] in ("most", "fewest", "least", "多", "少")
            else "best"
        )
        tags += [f"{degree} beside {_kind(frame, clauses, phrase)}" for phrase in beside]
    choices = sum(bool(condition.options) for condition in clauses.conditions)
    tags += [
        f"choices {min(choices, 2)}",
        *{f"has {c.kind}" for c in clauses.conditions if not c.is_spent},
    ]
    tags += [f"noun {phrase.link}" for phrase in clauses.noun[:1]]
    tags += [f"dimension {d.role}" for d in clauses.dimensions if not d.is_picked]
    return tuple(dict.fromkeys(tags))


def _kind(frame: Frame, clauses: Clauses, phrase: Phrase) -> str:
    if phrase.columns is not None and frame.is_measure[phrase.columns].any():
        return "measure" if phrase.quality > 0.7 else "hint"
    if any(d.phrase is phrase and d.field.is_key for d in clauses.dimensions):
        return "key"
    if "record" in phrase.cues:
        return "key"
    return "grain" if phrase.cues.intersection(GRAINS) else phrase.link


def _plan_tags(draft: Draft, outcome: Outcome, values: list[Value]) -> list[str]:
    plan, aggregate = draft.plan, draft.plan.queries[0].aggregate
    aggregate = Aggregate.MEDIAN if aggregate is Aggregate.DEVIATION else aggregate
    steps = (
        f"{'by ' * bool(plan.by)}{'test ' * bool(plan.test)}{'rank ' * bool(plan.rank)}{plan.show}"
    )
    tags = [
        "",
        f"aggregate {aggregate}",
        f"steps {steps}",
        f"shape {aggregate} {steps}",
        *draft.tags,
        *outcome.facts,
    ]
    tags += [f"combine {_KINDRED.get(plan.combine, plan.combine)}"] * (len(plan.queries) > 1) + [
        f"over {plan.queries[0].over}"
    ]
    tags += value_tags(values)
    is_merged = any(
        c.options and c in plan.queries[-1].conditions for c in plan.queries[0].conditions
    )
    if (
        is_merged
        and aggregate is not Aggregate.LIST
        and not any(field.is_named for field in plan.by)
    ):
        tags.append(f"merges options, {aggregate}")
    if (
        plan.combine is Combine.DIFFERENCE
        and len(values) == 1
        and isinstance(values[0], int | float)
    ):
        tags.append("difference below 0" if values[0] < 0 else "difference above 0")
    if len(plan.queries) == 1 and not plan.by and len(outcome.cells) == 1:
        tags.append(f"one cell, {aggregate}")
    return tags


def _standing_tags(doubts: Doubts, link_gap: float) -> tuple[str, ...]:
    """Grade a plan's doubts, and how far its linking is behind the best."""
    return (
        f"link gap {bisect(_LINK_GAPS, link_gap)}",
        f"unmatched {min(len(doubts.unmatched), 2)}",
        f"unused {min(len(doubts.unused), 2)}",
        "open" if doubts.is_open else "closed",
    )


def _unused_tags(clauses: Clauses, draft: Draft, unused: list[Phrase]) -> list[str]:
    left = [d for d in clauses.dimensions if d.phrase not in draft.used and not d.is_picked]
    tags = [f"unused {cue}" for phrase in unused for cue in sorted(phrase.cues) or [phrase.link]]
    return tags + [f"leaves dimension {d.role}" for d in left]
