"""Reads a question without a table: its units, cues, numbers, periods and known concepts."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

from cellsense.text.concepts import CURRENCIES, Phrasebook, load_concepts
from cellsense.text.lexicon import UNIT, is_han, is_numeral, singular
from cellsense.text.periods import Grain, Period, find_periods

FILLER = "filler"
_SCALES = {
    **dict.fromkeys(("%", "percent"), 0.01),
    **dict.fromkeys(("k", "thousand", "grand", "千"), 1e3),
    **dict.fromkeys(("m", "mn", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "billion"), 1e9),
    **{"hundred": 100.0, "百": 100.0, "万": 1e4, "w": 1e4, "亿": 1e8},
}
_COUNTING = {
    word: number
    for words in (
        "zero one two three four five six seven eight nine ten eleven twelve",
        "零 一 二 三 四 五 六 七 八 九 十",
    )
    for number, word in enumerate(words.split())
} | {"两": 2, "twenty": 20, "fifty": 50}
_ORDINALS = {"second": 2, "third": 3, "fourth": 4, "fifth": 5}
_AUXILIARIES = frozenset(
    ("is", "are", "was", "were", "do", "does", "did", "has", "have", "had", "will", "any")
)
_ASKING = frozenset(("which", "who", "when", "where", "much"))
_MINUS = re.compile(r"(?:^|[\s(:于过为到])[-−][$€£¥]?$")
_POLITE = re.compile("(?:告诉|告知|查|介绍|提供|说)(?!.*(?:是否|是不是|有没有))")
_COUNTED = re.compile("(?:多少|几)[台件个]")
_CLAUSE_BREAK = re.compile(r"[,:;.!?]")


class Number(NamedTuple):
    """A number as it is said: "5 million" is 5, at a scale of a million."""

    digits: float
    scale: float = 1.0
    is_ordinal: bool = False


@cache
def load_grammar() -> Phrasebook:
    """Read the shipped cue words, once a process."""
    text = files("cellsense.questions.linking").joinpath("grammar.toml").read_text("utf-8")
    return Phrasebook(tomllib.loads(text))


class Parse:
    """A question as units. A span is a start and an end among them."""

    def __init__(self, question: str, respelled: dict[int, str] | None = None) -> None:
        """`respelled` has, by position, the words that mistyped ones stand for."""
        self.typed = unicodedata.normalize("NFKC", question)
        folded = "".join(letter.lower()[0] for letter in self.typed)
        matches = list(UNIT.finditer(folded))
        self.units = [(respelled or {}).get(at, match[0]) for at, match in enumerate(matches)]
        self.is_chinese = any(map(is_han, self.units))
        self.singulars = list(map(singular, self.units))
        self._spans = [match.span() for match in matches]
        ends = [0, *(end for _, end in self._spans)]
        self.gaps = [folded[end:start] for end, (start, _) in zip(ends, self._spans, strict=False)]
        self.mended, self._mended_starts = "", []
        for gap, unit, (start, end) in zip(self.gaps, self.units, self._spans, strict=True):
            typed = self.typed[start:end]
            self._mended_starts.append(len(self.mended) + len(gap))
            # Periods are found in the singular: "the first and second quarters of 2024".
            self.mended += gap + (
                "quarter" if unit == "quarters" else typed if typed.lower() == unit else unit
            )
        self.mended += self.typed[ends[-1] :]
        concepts = load_concepts()
        self.cues = self._cues()
        self.concepts = list(concepts.same.find(self.singulars))
        self.hints = list(concepts.hints.find(self.units))
        self.numbers = list(self._numbers())
        self.periods = list(self._periods())

    def __len__(self) -> int:
        return len(self.units)

    def text(self, start: int, end: int) -> str:
        """Give a span as it was typed."""
        return self.typed[self._spans[start][0] : self._spans[end - 1][1]]

    @cached_property
    def asks_whether(self) -> bool:
        """Whether it is worded as a question of yes or no."""
        said = {name for _, _, names in self.cues for name in names}
        if self.offers_a_choice:
            return False
        if "whether" in said:
            is_polite = self.units[-1] == "吗" and _POLITE.search(self.typed)
            return not (self.is_chinese and (said & _ASKING or is_polite))
        starts = [at for at, gap in enumerate(self.gaps) if not at or _CLAUSE_BREAK.search(gap)]
        asking = {start for start, _, names in self.cues if names & _ASKING}
        opens = any(
            self.units[at] in _AUXILIARIES and self.units[at + 1 : at + 2] != ["you"]
            for at in starts
        )
        return opens and asking.isdisjoint(starts)

    @cached_property
    def offers_a_choice(self) -> bool:
        """Whether it is worded as "was it higher in May or in June?"."""
        said = {name for _, _, names in self.cues for name in names}
        compares = bool(said & {"more", "less"}) and "than" not in said
        has_bound = len(self.numbers) > len(self.periods)
        return "or" in said and compares and not has_bound

    @cached_property
    def asks_how_many(self) -> bool:
        """Whether it asks for a number of things, which no sum of money is."""
        counted = [end for start, end, _ in self.cues if self.units[start:end] == ["how", "many"]]
        money = {start for start, _, names in self.concepts if names & CURRENCIES}
        return any(money.isdisjoint(range(end, end + 3)) for end in counted) or bool(
            _COUNTED.search(self.typed)
        )

    def _cues(self) -> list[tuple[int, int, frozenset[str]]]:
        """Find the cues, but for a Chinese character inside a longer one: 多少 is not 多 and 少."""
        found = list(load_grammar().find(self.units))
        inside = {
            at
            for start, end, names in found
            if end > start + 1 and "much" in names
            for at in range(start, end)
        }
        return [
            cue
            for cue in found
            if cue[1] > cue[0] + 1
            or cue[0] not in inside
            or cue[2] == {FILLER}
            or not is_han(self.units[cue[0]])
        ]

    def _numbers(self) -> Iterator[tuple[int, int, Number]]:
        for at, unit in enumerate(self.units):
            before, after = self.units[at - 1] if at else "", [*self.units[at + 1 : at + 3], ""]
            if unit in _ORDINALS:
                yield at, at + 1, Number(_ORDINALS[unit], is_ordinal=True)
            if not (is_numeral(unit) or unit in _COUNTING):
                continue
            digits = float(_COUNTING.get(unit, unit.replace(",", "")))
            digits *= -1 if _MINUS.search(self.typed[: self._spans[at][0]]) else 1
            if before == "第":
                yield at - 1, at + 1, Number(digits, is_ordinal=True)
            elif after[0] in ("st", "nd", "rd", "th"):
                yield at, at + 2, Number(digits, is_ordinal=True)
            elif after[0] in _SCALES:
                more = _SCALES.get(after[1], 1) if is_han(after[0]) else 1
                yield at, at + 2 + (more != 1), Number(digits, _SCALES[after[0]] * more)
            yield at, at + 1, Number(digits)

    def _periods(self) -> Iterator[tuple[int, int, Period]]:
        for start, end, period in find_periods(self.mended, ranges=False):
            if inside := [
                at for at, place in enumerate(self._mended_starts) if start <= place < end
            ]:
                yield inside[0], inside[-1] + 1, period
                if period.grain is Grain.QUARTER:
                    yield from self._listed_quarters(inside[0], inside[-1] + 1)
                elif period.grain is Grain.DAY:
                    yield from self._earlier_day(inside[0], period)

    def _earlier_day(self, start: int, period: Period) -> Iterator[tuple[int, int, Period]]:
        """Read the bare number of "between 1 and 15 September"."""
        opener, day, joint, last = ["", "", "", *self.units][start : start + 4]
        is_range = (opener, joint) in (("between", "and"), ("from", "to"))
        if is_range and day.isdecimal() and last.isdecimal() and 0 < int(day) < int(last):
            first = period.first // 100 * 100 + int(day)
            yield start - 2, start - 1, replace(period, first=first, last=first)

    def _listed_quarters(self, start: int, end: int) -> Iterator[tuple[int, int, Period]]:
        """Read the bare numbers of "the first and second quarters" and "quarters 1 and 2"."""
        numbers = [
            (at, at + 1, Number(1, is_ordinal=True))
            for at, unit in enumerate(self.units)
            if unit == "first"
        ]
        for first, last, number in numbers + self.numbers:
            between = (
                self.units[last:start]
                if number.is_ordinal and last < start
                else self.units[end:first]
            )
            is_beside = between == ["and"] and (
                number.is_ordinal or self.units[start] == "quarters"
            )
            if is_beside and number.digits in (1, 2, 3, 4):
                yield first, last, Period.of_part(Grain.QUARTER, int(number.digits))
