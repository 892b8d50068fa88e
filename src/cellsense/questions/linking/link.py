"""What a phrase may be linked to, and the search for the linkings that cover a question best."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from cellsense.core.arrays import Bools
from cellsense.questions.frames.frame import Field
from cellsense.questions.linking.parse import FILLER, Number, Parse
from cellsense.text.concepts import load_concepts
from cellsense.text.lexicon import STOP_WORDS, is_han, is_numeral
from cellsense.text.periods import Period

_BEAM, _MARGIN = 5, 0.42  # the linkings kept, and how far below the best they may score
_PER_PHRASE = 0.04  # favours one long phrase over several short ones


class Link(StrEnum):
    """What a phrase is linked to."""

    HEADER = "header"
    VALUE = "value"
    PERIOD = "period"
    NUMBER = "number"
    CUE = "cue"
    CONTEXT = "context"  # the title or the file's name has it, or it suits the table's topic
    FILLER = "filler"
    NOTHING = "nothing"


PASSED = Link.FILLER, Link.CONTEXT, Link.NOTHING


@dataclass(frozen=True, eq=False, slots=True)
class Phrase:
    """A span of a question, and what it is linked to."""

    link: Link
    start: int
    end: int
    quality: float
    cues: frozenset[str] = frozenset()
    number: Number | None = None
    period: Period | None = None
    columns: Bools | None = None  # under a header
    field: Field | None = None  # of a value
    members: tuple[int, ...] = ()  # of that field, or the headers meant
    cover: float = 1.0  # the share of the label that it says
    is_firm: bool = True
    is_negated: bool = False  # "unpaid"


class Linking(NamedTuple):
    """Phrases that cover a question from end to end."""

    phrases: tuple[Phrase, ...]
    score: float


def plain_phrases(parse: Parse) -> Iterator[Phrase]:
    """Give the phrases that need no table: cues, filler and numbers."""
    for start, end, names in parse.cues:
        if cues := names - {FILLER}:
            yield Phrase(Link.CUE, start, end, 0.7 if cues <= {"record", "row"} else 0.9, cues)
        if FILLER in names:
            yield Phrase(Link.FILLER, start, end, 0.6)
    for start, end, number in parse.numbers:
        is_bare_word = not is_numeral(parse.units[start]) and end - start == 1
        is_one = is_bare_word and number.digits == 1
        yield Phrase(
            Link.NUMBER,
            start,
            end,
            0.3 if is_one else 0.8 + 0.15 * (end - start > 1),
            number=number,
        )


def best_linkings(parse: Parse, phrases: Iterable[Phrase]) -> list[Linking]:
    """Search for the runs of phrases that account best for a question."""
    weights = [0.3 if unit in STOP_WORDS else 0.6 if is_han(unit) else 1 for unit in parse.units]
    starting = [[Phrase(Link.NOTHING, at, at + 1, 0)] for at in range(len(parse))]
    # No filler may take a part of a known term: 销售额 is not 销售 and 额.
    inside = {
        at
        for start, end, names in parse.concepts
        for at in range(start + 1, end)
        if parse.is_chinese and not names.isdisjoint(load_concepts().under)
    }
    for phrase in phrases:
        if phrase.link not in PASSED or not (
            phrase.start in inside and phrase.end - phrase.start == 1 and phrase.end not in inside
        ):
            starting[phrase.start].append(phrase)
    for found in starting:  # a cue is a cue, and cannot be passed over as unknown
        if any(p.link is Link.CUE and p.end == p.start + 1 for p in found):
            del found[0]
    # Linkings that differ only in the words that they pass over are one.
    beams: list[dict[tuple[Phrase, ...], Linking]] = [{} for _ in range(len(parse) + 1)]
    beams[0][()] = Linking((), 0.0)
    for at, found in enumerate(starting):
        for key, (before, score) in _best(beams[at]):
            for phrase in found:
                total = score + sum(weights[at : phrase.end]) * phrase.quality - _PER_PHRASE
                longer = key if phrase.link in PASSED else (*key, phrase)
                if (rival := beams[phrase.end].get(longer)) is None or rival.score < total:
                    beams[phrase.end][longer] = Linking((*before, phrase), total)
    return [linking for _, linking in _best(beams[-1])]


def _best(beam: dict[tuple[Phrase, ...], Linking]) -> list[tuple[tuple[Phrase, ...], Linking]]:
    ranked = sorted(beam.items(), key=lambda item: -item[1].score)[:_BEAM]
    return [item for item in ranked if item[1].score >= ranked[0][1].score - _MARGIN]
