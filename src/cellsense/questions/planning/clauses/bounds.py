"""Reads the comparisons of a question: "over 10k", "between 5 and 10", "below its target"."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.link import Link, Phrase
from cellsense.questions.linking.parse import Number
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.plans import Test
from cellsense.text.lexicon import is_numeral

RELATIONS = "more", "less", "at_least", "at_most", "equal"
_WORDS = {
    "more": "over",
    "less": "under",
    "at_least": "at least",
    "at_most": "at most",
    "equal": "exactly",
}
_SUFFIXES = {"or_more": "at_least", "or_less": "at_most"}
MOST_PLACES = 100  # of a ranking


class Bound(NamedTuple):
    """A comparison, and the first and last of its phrases."""

    test: Test
    first: Phrase
    last: Phrase
    other: Phrase | None = None  # the header, or the cue "average", that stands for the number


def make_test(relation: str, number: Number = Number(0), is_negated: bool = False) -> Test:  # noqa: B008
    """Give the range of the numbers that stand in a relation to one."""
    digits = number.digits
    low, high = {
        "more": (math.nextafter(digits, math.inf), math.inf),
        "less": (-math.inf, math.nextafter(digits, -math.inf)),
        "at_least": (digits, math.inf),
        "at_most": (-math.inf, digits),
        "equal": (digits, digits),
    }[relation]
    text = f"{'not ' * is_negated}{_WORDS[relation]} {_spelled(number)}"
    return Test(low, high, text, number.scale, is_negated)


def relation_of(phrase: Phrase) -> str:
    """Give the relation that a cue states."""
    return next(relation for relation in RELATIONS if relation in phrase.cues)


def _spelled(number: Number) -> str:
    return f"{number.digits:g}%" if number.scale < 1 else f"{number.digits * number.scale:,.12g}"


def take_bounds(phrases: Phrases, takes_headers: bool) -> Iterator[Bound]:
    """Take the comparisons out of some phrases; with `takes_headers`, those of two columns too."""
    for phrase in phrases:
        if phrase not in phrases:
            continue
        if phrase.number is not None and not phrase.number.is_ordinal:
            bound = _range(phrases, phrase, phrase.number) or _bound(phrases, phrase, phrase.number)
        elif phrase.cues & {"negative", "positive"}:
            phrases.remove(phrase)
            bound = Bound(
                make_test("less" if "negative" in phrase.cues else "more"), phrase, phrase
            )
        elif takes_headers and (phrase.link is Link.HEADER or "average" in phrase.cues):
            bound = _against(phrases, phrase)
        else:
            continue
        if bound is not None:
            yield bound


def _relation_before(phrases: Phrases, phrase: Phrase) -> list[Phrase]:
    """Find "over", "more than" or "more hours than" before a phrase; the relation comes first."""
    if cue := phrases.before(phrase, *RELATIONS):
        return [cue]
    joint = phrases.before(phrase, "than", "to")
    if joint is None:
        return []
    if phrases.is_chinese and (cue := phrases.after(phrase, "more", "less")):
        return [cue, joint]
    before = phrases.before(joint)
    if before is not None and before.link is Link.HEADER:
        before = phrases.before(before)
    is_relation = before is not None and before in phrases and not before.cues.isdisjoint(RELATIONS)
    return [before, joint] if before is not None and is_relation else []


def _bound(phrases: Phrases, phrase: Phrase, number: Number) -> Bound | None:
    cues, after = _relation_before(phrases, phrase), phrases.after(phrase)
    if after is not None and after.link is Link.HEADER:  # "40 hours or more"
        after = phrases.after(after)
    if after is not None and (suffix := next(iter(after.cues & _SUFFIXES.keys()), None)):
        phrases.remove(after, phrase, *cues)
        return Bound(make_test(_SUFFIXES[suffix], number), phrase, phrase)
    if cues:
        test = make_test(relation_of(cues[0]), number, phrases.take_negation(cues[0]))
        phrases.remove(phrase, *cues, phrases.after(phrase, "year", "month", "day"))
        return Bound(test, min(cues, key=lambda cue: cue.start), phrase)
    is_place = number.scale == 1 and number.digits <= MOST_PLACES and number.digits.is_integer()
    if is_place and phrases.first("high", "low", "late", "early"):
        return None
    is_size = phrases.before(phrase, "all") or phrases.after(phrase, *MONTHS_IN)
    if (
        is_size
        or phrases.is_year_or_code(phrase)
        or not is_numeral(phrases.parse.units[phrase.start])
    ):
        return None
    beside = phrases.before(phrase), phrases.after(phrase)
    if phrases.parse.asks_whether or any(p is not None and p.link is Link.HEADER for p in beside):
        phrases.remove(phrase)
        return Bound(make_test("equal", number), phrase, phrase)
    return None


def _range(phrases: Phrases, phrase: Phrase, number: Number) -> Bound | None:
    opener, joint = phrases.before(phrase, "between", "from"), phrases.after(phrase, "to", "and")
    second = phrases.after(joint or phrase)
    if second is None or second.number is None or not (joint or phrases.is_dashed(second)):
        return None
    closer = phrases.after(second, "between")
    if joint and "to" not in joint.cues and not (opener or closer):
        return None
    phrases.remove(opener, phrase, joint, second, closer)
    scale = second.number.scale
    low = number.digits * (number.scale / scale if number.scale != 1 else 1)
    low = low / scale if number.scale == 1 and scale > 1 and low > second.number.digits else low
    low, high = sorted((low, second.number.digits))
    text = f"between {_spelled(Number(low, scale))} and {_spelled(Number(high, scale))}"
    return Bound(Test(low, high, text, scale), opener or phrase, second)


def _against(phrases: Phrases, phrase: Phrase) -> Bound | None:
    cues = _relation_before(phrases, phrase)
    after = phrases.after(phrase)
    # In "more hours than Luis", the header is what is compared, and not what it is compared with.
    is_adjective = phrases.is_chinese and len(cues) == 1 and cues[0].end - cues[0].start == 1
    if (
        not cues
        or (is_adjective and phrases.parse.units[cues[0].start] != "超")
        or (len(cues) == 1 and after is not None and "than" in after.cues)
    ):
        return None
    test = make_test(relation_of(cues[0]), is_negated=phrases.take_negation(cues[0]))
    phrases.remove(phrase, *cues)
    return Bound(test, min(cues, key=lambda cue: cue.start), phrase, phrase)
