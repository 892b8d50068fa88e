"""The phrases of a linking that are still to be used, and what stands beside each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Protocol

from cellsense.questions.linking.link import PASSED, Link, Phrase
from cellsense.questions.linking.parse import Parse

_JOINTS = frozenset(("and", "or", "than", "to", "difference", "share", "ratio", "respectively"))


class Placed(Protocol):
    """Anything that starts at some unit of a question."""

    @property
    def start(self) -> int:
        """That unit."""


class Phrases:
    """Filler is left out, so two phrases are neighbours if only filler stands between them."""

    def __init__(self, parse: Parse, phrases: Iterable[Phrase]) -> None:
        self.parse, self.is_chinese = parse, parse.is_chinese
        phrases = list(phrases)
        self.names_the_topic = any(phrase.link is Link.CONTEXT for phrase in phrases)
        self._all = [phrase for phrase in phrases if phrase.link not in PASSED]
        self._places = {phrase: place for place, phrase in enumerate(self._all)}
        self._left = dict.fromkeys(self._all)

    def __iter__(self) -> Iterator[Phrase]:
        return iter(list(self._left))

    @property
    def linked(self) -> list[Phrase]:
        """All the phrases, used or not."""
        return self._all

    def __contains__(self, phrase: Phrase) -> bool:
        return phrase in self._left

    def copy(self) -> Phrases:
        """Give a copy, to be used up in another way."""
        other = Phrases(self.parse, ())
        other._all, other._places, other._left = self._all, self._places, dict(self._left)
        other.names_the_topic = self.names_the_topic
        return other

    def remove(self, *phrases: Phrase | None) -> None:
        """Mark phrases as used."""
        for phrase in phrases:
            if phrase is not None:
                self._left.pop(phrase, None)

    def first(self, *cues: str) -> Phrase | None:
        """Give the first unused phrase with one of some cues."""
        return next((phrase for phrase in self._left if not phrase.cues.isdisjoint(cues)), None)

    def before(self, phrase: Phrase, *cues: str) -> Phrase | None:
        """Give the phrase before another; if cues are given, only an unused one that has one."""
        return self._at(self._places[phrase] - 1, cues)

    def after(self, phrase: Phrase, *cues: str) -> Phrase | None:
        """Give the phrase after another, likewise."""
        return self._at(self._places[phrase] + 1, cues)

    def _at(self, place: int, cues: tuple[str, ...]) -> Phrase | None:
        if not 0 <= place < len(self._all):
            return None
        found = self._all[place]
        return (
            found if not cues or (found in self._left and not found.cues.isdisjoint(cues)) else None
        )

    def joins(self, first: Placed, second: Placed) -> bool:
        """Say whether a word such as "and", or a comma, stands between two things."""
        start, end = sorted((first.start, second.start))
        return any(
            start < phrase.start < end and phrase.cues & _JOINTS for phrase in self._all
        ) or any(mark in gap for gap in self.parse.gaps[start + 1 : end + 1] for mark in ",、/;")

    def follows_than(self, start: int) -> bool:
        """Say whether the phrase that starts at a unit is what something is compared with."""
        phrase = next((phrase for phrase in self._all if phrase.start == start), None)
        before = phrase and self.before(phrase)
        before = self.before(before) if before and before.link is Link.HEADER else before
        return before is not None and not before.cues.isdisjoint(("than", "more", "less"))

    @property
    def counts_rows(self) -> bool:
        """Whether it asks "how many rows", or counts with a classifier that only rows take."""
        named = {p.end for p in self._all if p.link in (Link.HEADER, Link.VALUE)}
        return any("tally" in cues and end not in named for _, end, cues in self.parse.cues)

    def is_dashed(self, phrase: Phrase) -> bool:
        """Say whether a dash stands right before a phrase."""
        return self.parse.gaps[phrase.start].strip() in ("-", "–", "—", "~")

    def is_year_or_code(self, phrase: Phrase) -> bool:
        """Say whether a number is written as a year is, or as part of a code such as SO-1042."""
        parse, at = self.parse, phrase.start
        is_attached = (
            at > 0
            and parse.gaps[at] in ("", "-")
            and parse.units[at - 1].isascii()
            and parse.units[at - 1].isalpha()
        )
        return is_attached or any(start <= at < end for start, end, _ in parse.periods)

    def take_negation(self, phrase: Phrase) -> bool:
        """Use up a "not" before a phrase, which a header, "from" or "by" may stand after."""
        before = self.before(phrase)
        for _ in range(3):
            if before is None or "not" in before.cues:
                break
            is_passed = before.link is Link.HEADER or before.cues & {
                "from",
                "each",
                "to",
                "record",
                "equal",
            }
            before = self.before(before) if is_passed else None
        is_negated = before is not None and before in self._left and "not" in before.cues
        self.remove(before if is_negated else None)
        return is_negated != phrase.is_negated
