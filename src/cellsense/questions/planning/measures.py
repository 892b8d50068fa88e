"""Guesses which columns a question means where it names none."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from cellsense.core.arrays import Bools, indices
from cellsense.questions.frames.frame import Field, Frame
from cellsense.questions.frames.labels import keys_of
from cellsense.questions.linking.link import Phrase
from cellsense.questions.linking.parse import Parse
from cellsense.questions.planning.plans import Test
from cellsense.text.concepts import MONEY, load_concepts
from cellsense.text.measures import Measure
from cellsense.text.vocabulary import load_vocabulary

_CODE = re.compile(r"\S*\d\S*|..?")
_COUNTS = "quantity", "volume_sold", "days", "hours"
_TRIED, _MOST_WEIGHED = 3, 30


@lru_cache(1 << 10)
def _concepts(name: str) -> frozenset[str]:
    return frozenset(key[1:] for key in keys_of(name) if key[0] == "@")


def is_codes(labels: Sequence[str]) -> bool:
    """Say whether labels are codes or serial numbers, and not names."""
    return all(label.isascii() and _CODE.fullmatch(label) for label in labels)


def is_money(name: str) -> bool:
    """Say whether a header names a sum of money, and nothing that is counted."""
    own = _concepts(name)
    return bool(own & (MONEY - {"total", "balance"})) and own.isdisjoint(_COUNTS)


def standing(lead: float, margin: float) -> str:
    """Put into a word how far a guess leads its best rival."""
    return "clear" if lead > margin else "close" if lead > -margin else "behind"


class Measures:
    """Weighs the columns of a frame by what the words of a question hint at."""

    def __init__(self, frame: Frame, parse: Parse) -> None:
        self._frame, self._parse = frame, parse

    def hint(self, column: int, span: range | None = None) -> float:
        """Say how strongly the question, or a span of it, points to a column."""
        own, under = _concepts(self._frame.columns[column].name), load_concepts().under
        found = [
            names
            for start, _, names in self._parse.hints + self._parse.concepts
            if span is None or start in span
        ]
        return sum(
            1.0
            if names & own
            else 0.6 * any(under.get(name) in own for name in names)
            or 0.5 * ("amount" in names and bool(own & MONEY))
            for names in found
        )

    def is_pointed_at(self, span: range | None = None) -> bool:
        """Say whether the question, or a span of it, hints at any measure."""
        return any(
            self.hint(column, span)
            for column in indices(self._frame.is_measure)[:_MOST_WEIGHED].tolist()
        )

    def hinted_by(self, phrase: Phrase) -> list[int]:
        """List the measures that a word such as "oldest" points to."""
        span, columns = range(phrase.start, phrase.end), indices(self._frame.is_measure)
        return [
            column for column in columns[:_MOST_WEIGHED].tolist() if self.hint(column, span) >= 1
        ]

    def is_hinted(self, column: int) -> bool:
        """Say whether more than a word such as "who" points to a column."""
        asking = {start for start, _, cues in self._parse.cues if cues & {"who", "where"}}
        places = (range(start, end) for start, end, _ in self._parse.hints if start not in asking)
        return any(self.hint(column, span) for span in places)

    def naming(self, column: int) -> float:
        """Say how likely a column of texts is to be the one that names a row."""
        frame = self._frame
        field, own = frame.field_of(column), _concepts(frame.columns[column].name)
        score = min(self.hint(column), 2) * 0.5 + 0.4 * field.is_key + 0.3 * ("name" in own)
        score += 0.2 * frame.columns[column].is_stub + 0.2 * field.is_nested * column
        return (
            score
            - 0.5 * is_codes(field.labels[:5])
            - 0.3 * frame.columns[column].is_joined
            - 0.02 * column
        )

    def likeness(self, noun: Sequence[Phrase], field: Field) -> float:
        """Say how well a noun, as in "which make", suits the members of an unnamed field."""
        if field.is_named or field.grain or (field.name and field.column >= 0):
            return 0
        said = load_vocabulary().embed([self._parse.text(noun[0].start, noun[-1].end)])[0]
        return float(np.mean(field.vectors @ said))

    def likely(
        self, among: Bools, test: Test | None = None
    ) -> Iterator[tuple[Bools, str, list[str]]]:
        """Give the likeliest measures among some columns: their columns, name and tags."""
        frame, groups = self._frame, dict[str, list[int]]()
        for column in indices(among).tolist():
            groups.setdefault(frame.columns[column].measure, []).append(column)
        judged = sorted(
            (self._judged(columns, test) for columns in groups.values()), key=lambda one: -one[0]
        )
        for place, (score, columns, tags) in enumerate(judged[:_TRIED]):
            if score < judged[0][0] - 1.2:
                return
            lead = score - judged[place == 0][0] if len(judged) > 1 else 9
            word = "only" if lead == 9 else standing(lead, 0.45)
            mask = frame.measure_codes == frame.measure_codes[columns[0]]
            yield (
                mask,
                frame.columns[columns[0]].measure,
                [f"guess: {word}", f"guess: place {place}", *tags],
            )

    def _judged(self, columns: list[int], test: Test | None) -> tuple[float, list[int], list[str]]:
        frame, column = self._frame, self._frame.columns[columns[0]]
        hint, is_sum = self.hint(columns[0]), bool(_concepts(column.name) & MONEY)
        is_plain = column.nature not in (Measure.RATE, Measure.TRAIT)
        score = hint + 0.3 * (is_sum and is_plain) + 0.25 * is_plain - 0.4 * column.is_joined
        score -= is_sum and self._parse.asks_how_many and test is None
        tags = ["guess: hinted"] * (hint > 0) + ["guess: money"] * is_sum
        if test is not None:
            passed = test.holds(
                frame.numbers[columns, :: frame.height // 2000 + 1], frame.typical[columns[0]]
            )
            score += 1.5 * bool(
                passed.any()
                and passed.sum() < frame.has_number[columns, :: frame.height // 2000 + 1].sum()
            )
        return score, columns, tags
