"""Words a generated question as people do: loosely, with slips and with words to spare."""

from __future__ import annotations

import random
import re
from collections.abc import Container, Sequence
from functools import reduce
from itertools import takewhile

from cellsense.questions.network import words
from cellsense.text import lexicon
from cellsense.text.periods import MONTHS
from cellsense.training.answers.attributes import readings
from cellsense.training.answers.wording import neighbours, paraphrases, write
from cellsense.training.sources.imtqa import Language

_OTHER_WORDS = paraphrases()
_PARAPHRASED = re.compile("|".join(w if lexicon.is_han(w) else rf"\b{w}\b" for w in _OTHER_WORDS))
_TRIMMINGS = re.compile(
    r"[(（][^()（）]*[)）]|^[0-9一二三四五六七八九十]{1,2}[、.](?![0-9])|^(其中|加|减)[:：]|[:：*]+$"
)
TIME = re.compile(rf"(19|20)\d\d|\d月|季度|\bq[1-4]\b|\b({'|'.join(MONTHS)})\b", re.IGNORECASE)
_LONG = {"en": 7, "zh": 12}  # units, past which a text is seldom said in full


class Speaker:
    """Writes the questions on one table, in one language."""

    def __init__(
        self, labels: Sequence[str], language: Language, known: Container[str], rng: random.Random
    ) -> None:
        """Of the words that are close in meaning to a label's, only those `known` are used."""
        self.language, self.rng, self._known = language, rng, known
        self._stems = [_stems(label) for label in labels]
        self.stranger: str | None = None  # said in place of the next key, which leaves no answer

    def write(self, pattern: str, **fillers: str) -> str:
        """Draw a wording of a pattern."""
        return write(pattern, self.language, self.rng, **fillers)

    def key(self, label: str) -> str:
        """Say a text that the answer depends on."""
        if self.stranger is None:
            return self.say(label)
        stranger, self.stranger = self.stranger, None
        if numerals := re.findall(r"\d+", label):  # a year or a code that is near, but not there
            near = label.replace(
                numerals[-1], str(int(numerals[-1]) + self.rng.choice((7, 11, 23)))
            )
            if not self.is_shown(near):
                return near
        return stranger

    def is_shown(self, text: str) -> bool:
        """Say whether one of the table's texts has every word of this one."""
        stems = _stems(text)
        return any(stems <= label for label in self._stems)

    def shares_a_word(self, text: str) -> bool:
        """Say whether any of the table's texts has a word of this one."""
        stems = _stems(text)
        return not stems or any(stems & label for label in self._stems)

    def say(self, label: str) -> str:
        """Say a text in some way that still tells it from the table's others."""
        rng = self.rng
        text = trimmed(label) if rng.random() < 0.75 else label
        if rng.random() < 0.15:
            text = self._renamed(text)
        elif rng.random() < 0.3:
            text = self.reworded(text)
        is_han = any(map(lexicon.is_han, text))
        units = lexicon.split(text) if is_han else text.split()
        if len(units) > _LONG["zh" if is_han else "en"] or rng.random() < 0.25:
            text = ("" if is_han else " ").join(self._loosen(units, is_han))
        said, meant = _stems(text), _stems(label)
        kept = said & meant
        is_vague = any(
            kept <= other and not meant <= other and len(other) <= len(meant)
            for other in self._stems
        )
        return label[:80] if not said or (kept and kept != meant and is_vague) else text

    def _renamed(self, label: str) -> str:
        """Give a field another of its names."""
        names = (name for found in readings(label, self.language) for name in found.other_names())
        return self.rng.choice([name for name in names if not self.is_shown(name)] or [label])

    def reworded(self, text: str) -> str:
        """Swap one word for another that is close in meaning, and is not in the table."""
        known = _PARAPHRASED.findall(text.lower())
        if known and self.rng.random() < 0.6:
            word = self.rng.choice(known)
            return self._swapped(text, word, _OTHER_WORDS[word])
        senses = [
            sense
            for sense in words.senses(lexicon.split(text))
            if sense.isalpha() and len(sense) > 1
        ]
        word = self.rng.choice(senses or [""])
        return self._swapped(text, word, [w for w in neighbours(word) if w in self._known][:5])

    def _swapped(self, text: str, word: str, others: list[str]) -> str:
        others = [other for other in others if not self.is_shown(other)]
        return text.lower().replace(word, self.rng.choice(others), 1) if others else text

    def _loosen(self, units: list[str], is_han: bool) -> list[str]:
        rng, long = self.rng, _LONG["zh" if is_han else "en"]
        if len(units) > long:
            start = rng.choice((0, 0, rng.randrange(len(units) - long + 1)))
            return units[start : start + rng.randint(long // 2 + 1, long + 2)]
        at, slip = rng.randrange(len(units)), rng.random()
        if slip < 0.1 and is_han and len(units) > 4 and not any(map(lexicon.is_numeral, units)):
            return [*units[at:], *units[:at]] if at % 2 == 0 else units[-4:]
        if slip < 0.4 and len(units) > 2 + is_han:
            return [
                u
                for i, u in enumerate(units)
                if not at <= i <= at + is_han or lexicon.is_numeral(u)
            ]
        if slip < 0.6 and at > 0 and not lexicon.is_numeral(units[at - 1]):
            if is_han:
                return [*units[:at], "的", *units[at:]]
            return [*units[at:], rng.choice(("of", "for")), *units[:at]]
        word = units[at]
        if slip < 0.66 and len(units) > 2 and all(unit.isalpha() for unit in units) and not is_han:
            return ["".join(unit[0] for unit in units if unit not in lexicon.STOP_WORDS) or word]
        if len(word) > 4 and word.isalpha():
            cut = rng.randrange(1, len(word) - 1)
            head, letter, tail = word[:cut], word[cut], word[cut + 1 :]
            units[at] = rng.choice(
                (head + tail, head + tail[0] + letter + tail[1:], word + "s", word.rstrip("s"))
            )
        return units

    def phrase(self, parts: Sequence[str]) -> str:
        """Join the headers of a value, innermost first, with any time last."""
        parts = sorted(filter(None, parts), key=lambda part: bool(TIME.search(part)))
        return reduce(
            lambda a, b: self.write("when" if TIME.search(b) else "pair", a=a, b=b), parts or [""]
        )

    def listing(self, parts: Sequence[str]) -> str:
        """List texts, most often with what they share said once."""
        return self.joined(elide(parts) if self.rng.random() < 0.7 else parts)

    def joined(self, parts: Sequence[str]) -> str:
        """Join texts as "a, b and c", or with commas alone."""
        if len(parts) > 1 and self.rng.random() < 0.75:
            return self.write("and", a=self._with_commas(parts[:-1]), b=parts[-1])
        return self._with_commas(parts)

    def _with_commas(self, parts: Sequence[str]) -> str:
        return reduce(lambda a, b: self.write("comma", a=a, b=b), parts)

    def subject(self) -> str | None:
        """Name what the records are, by a word that the table does not have."""
        noun = self.write("subject")
        return None if self.shares_a_word(noun) else noun

    def measured(self, name: str) -> str:
        """Add a needless word such as "amount", which may well be the name of another field."""
        return self.write("measured", x=name) if self.rng.random() < 0.2 else name

    def finish(self, question: str, title: str) -> str:
        """Add words that match no cell, such as the table's title, and the question mark."""
        rng = self.rng
        if title and rng.random() < 0.6:
            question = self.write("context", q=question, c=title)
        elif rng.random() < 0.2:
            question = self.write("context", q=question, c=self.write("company"))
        if rng.random() < 0.3:
            question = self.write("opening", q=question)
        return question + rng.choice(("", "?", "?", "?", "."))


def trimmed(label: str) -> str:
    """Leave out a label's units, numbering and colon."""
    return _TRIMMINGS.sub("", label).strip() or label


def elide(parts: Sequence[str]) -> list[str]:
    """Say a shared start or end once, as in "selling and research expenses"."""
    gap = "" if any(map(lexicon.is_han, parts[0])) else " "
    least = 1 if gap else 2  # a Chinese word has two characters
    split = [part.split() if gap else list(part) for part in parts]
    room = max(min(map(len, split)) - least, 0)
    start = _shared([units[:room] for units in split])
    start *= start >= least
    end = _shared([units[start + least :][::-1] for units in split])
    end *= end >= least
    if any(map(str.isdigit, "".join(split[0][:start] + split[0][len(split[0]) - end :]))):
        return list(parts)
    last = len(split) - 1
    return [
        gap.join(units[start * (i > 0) : len(units) - end * (i < last)]) if start or end else part
        for i, (units, part) in enumerate(zip(split, parts, strict=True))
    ]


def _shared(lists: Sequence[Sequence[str]]) -> int:
    """Count the units that all lists begin with."""
    return len(list(takewhile(lambda units: len(set(units)) == 1, zip(*lists, strict=False))))


def _stems(text: str) -> frozenset[str]:
    return frozenset(words.stems(text))
