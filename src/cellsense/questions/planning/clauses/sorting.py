"""Every step that sorts the phrases of a linking, in order."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile

from cellsense.questions.frames.frame import Frame
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.link import Link, Linking, Phrase
from cellsense.questions.linking.parse import Parse
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.clauses.chains import follow_chains
from cellsense.questions.planning.clauses.choices import join_alternatives
from cellsense.questions.planning.clauses.clauses import Clauses
from cellsense.questions.planning.clauses.comparing import with_bounds
from cellsense.questions.planning.clauses.headers import take_headers
from cellsense.questions.planning.clauses.runs import fill_runs
from cellsense.questions.planning.clauses.timing import with_periods
from cellsense.questions.planning.clauses.values import take_values
from cellsense.questions.planning.measures import Measures

_MOST_VARIANTS = 8


def read_clauses(
    frame: Frame, parse: Parse, linking: Linking, measures: Measures
) -> Iterator[Clauses]:
    """Give each likely way to sort a linking's phrases."""
    start = Clauses(Phrases(parse, linking.phrases))
    start.unmatched = [p for p in linking.phrases if p.link is Link.NOTHING or not p.is_firm]
    start.noun = _asked_noun(linking.phrases)
    take_values(frame, start)
    follow_chains(frame, start)
    variants = (
        bounded
        for dated in with_periods(frame, start)
        for bounded in with_bounds(frame, dated, measures)
    )
    for clauses in islice(variants, _MOST_VARIANTS):
        take_headers(frame, clauses)
        fill_runs(frame, clauses)
        join_alternatives(clauses)
        _take_sizes(frame, clauses)
        yield clauses


def _asked_noun(phrases: Sequence[Phrase]) -> tuple[Phrase, ...]:
    for place, phrase in enumerate(phrases[:-1]):
        is_ranked = phrase.number is not None and phrases[place - 1].cues & {"high", "low", "which"}
        if is_ranked or phrase.cues & {"which", "each"}:
            unlinked = takewhile(
                lambda p: p.link in (Link.NOTHING, Link.CONTEXT), phrases[place + 1 :]
            )
            if noun := tuple(islice(unlinked, 2)):
                return noun
    return ()


def _take_sizes(frame: Frame, clauses: Clauses) -> None:
    """Use up a number that only says how many there are, as in "all four quarters"."""
    phrases, timeline = clauses.phrases, clauses.timeline
    for phrase in phrases:
        after = phrases.after(phrase)
        if phrase.number is None or phrases.before(phrase, "high", "low", "which"):
            continue
        grains = [grain for grain in (after.cues if after else ()) if grain in MONTHS_IN]
        fields = [d.field for d in clauses.dimensions if d.phrase is after]
        fields += [f for grain in grains if timeline and (f := frame.by_grain(timeline, grain))]
        sizes: set[float] = {len(f.labels) - int(f.is_total.sum()) for f in fields}
        sizes |= {len(c.options) for c in clauses.conditions if c.options}
        sizes |= {
            c.interval.months / MONTHS_IN[g]
            for c in clauses.conditions
            if c.interval
            for g in grains
        }
        if phrase.number.digits in sizes and (
            phrases.before(phrase, "all") or not phrases.first("high", "low")
        ):
            phrases.remove(phrase, after if grains else None)
