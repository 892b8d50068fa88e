"""Links the words that a table's title, name or topic accounts for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain

from cellsense.questions.frames.labels import keys_of, stem_key
from cellsense.questions.frames.timeline import Interval
from cellsense.questions.linking.link import (
    Link,
    Phrase,
)
from cellsense.questions.linking.parse import Parse
from cellsense.text.concepts import CURRENCIES, UNITS, load_concepts
from cellsense.text.lexicon import STOP_WORDS, fold, is_han, is_numeral, singular, split
from cellsense.text.periods import find_periods

_QUALIFIERS = frozenset(
    f"@{name}" for name in ("amount", "total", "budget", "actual", "target", "change", "percent")
)


class Context:
    """What a table is about, and the words that go without saying there."""

    def __init__(self, text: str, measures: Sequence[str], others: Sequence[str]) -> None:
        """`text` is its titles and names; the rest are its headers, of numbers and otherwise."""
        labels = [*measures, *others]
        # "Sales" in a title names the numbers only if no header does.
        named = {key for name in measures for key in keys_of(name) if key[0] == "@"}
        self._may_name_a_measure = named <= _QUALIFIERS
        self._characters = frozenset(filter(is_han, "".join(labels)))
        self._text, self.keys = fold(text).replace(" ", ""), keys_of(text)
        self._periods = [Interval.of(period) for _, _, period in find_periods(text)]
        concepts = load_concepts()
        units = [singular(unit) for label in (text, *labels) for unit in (*split(label), ".")]
        found = chain(concepts.same.find(units), concepts.topic.find(units))
        self.topics = {name for _, _, names in found for name in names}
        self.has_places = not self.topics.isdisjoint(concepts.hints.names_of(("where",)))

    @staticmethod
    def _stands_alone(parse: Parse, at: int) -> bool:
        """Say whether a character is a verb of its own, by the particle that follows it."""
        return parse.units[at + 1 : at + 2] in (["了"], ["的"], ["过"])

    def phrases(self, parse: Parse) -> Iterator[Phrase]:
        """Give the spans that it accounts for."""
        for at, unit in enumerate(parse.singulars):
            if is_han(unit):
                end = at + 1
                if unit in self._characters and self._stands_alone(parse, at):
                    yield Phrase(Link.CONTEXT, at, end, 0.3)  # 签 is short for 签订日期
                while end < len(parse) and "".join(parse.units[at : end + 1]) in self._text:
                    end += 1
                    yield Phrase(Link.CONTEXT, at, end, 0.64)
            elif unit not in STOP_WORDS and not self.keys.isdisjoint(
                (unit, stem_key(unit), f"^{unit}")
            ):
                yield Phrase(Link.CONTEXT, at, at + 1, 0.3 if is_numeral(unit) else 0.64)
        under = load_concepts().under
        for start, end, names in parse.concepts:
            said = [name for name in names if f"@{name}" in self.keys]
            if (
                any(self._may_name_a_measure or under.get(name) != "amount" for name in said)
                or (self.topics & names & {"person", "order", "product"})
                or (self.topics & names & UNITS and start and _counts(parse.units[start - 1]))
                or (
                    names & CURRENCIES
                    and (names & self.topics or (start and is_numeral(parse.units[start - 1])))
                )
            ):
                yield Phrase(Link.CONTEXT, start, end, 0.6)
        asking = {
            (start, end)
            for start, end, cues in parse.cues
            if cues & {"who", "where", "much", "count"}
        }
        for start, end, names in parse.hints:
            if names & self.topics and (start, end) not in asking:
                yield Phrase(Link.CONTEXT, start, end, 0.6)
        for start, end, period in parse.periods:
            asked = Interval.of(period)
            if any(_suits(asked, stated) for stated in self._periods):
                yield Phrase(Link.CONTEXT, start, end, 0.85)


def _counts(unit: str) -> bool:
    """Say whether a unit of measure may follow a word: "20", or the "many" of "how many"."""
    return is_numeral(unit) or unit in ("many", "少")


def _suits(asked: Interval, stated: Interval) -> bool:
    """Say whether a period is the one that a title states, or the year of it."""
    if not (asked.has_year and stated.has_year):
        return asked.in_year(1) == stated.in_year(1) and not asked.has_year
    return asked == stated or (
        asked.is_years and asked.first <= stated.last <= asked.last and stated.months <= 12
    )
