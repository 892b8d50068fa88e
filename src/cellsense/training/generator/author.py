"""The imagined maker of a sheet: a language, a way of formatting and a source of whims."""

from __future__ import annotations

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import TypeVar

from cellsense.training.generator.lexicon import Lexicon, load_lexicon

T = TypeVar("T")

_LANGUAGES = {"en": 62, "zh": 25, "fr": 5, "de": 2.5, "es": 3, "ja": 2.5}
_PLACEHOLDER = re.compile(r"\{(\w+)\}|[#^§]")
_CHARACTERS = {"#": string.digits, "^": string.digits[1:], "§": string.ascii_uppercase}


@dataclass(frozen=True)
class Author:
    """Makes every choice for one sheet."""

    random: Random
    language: str
    styled: bool  # False in a CSV, and in a workbook that nobody formatted
    merges: bool  # False where a merged cell is left as its top left and blanks
    typed: bool  # False where numbers and dates are stored as text
    traditional: bool = False  # of Chinese characters

    @classmethod
    def from_seed(cls, seed: int) -> Author:
        """Draw a language and a kind of file."""
        random = Random(seed)
        [language] = random.choices(list(_LANGUAGES), list(_LANGUAGES.values()))
        styled = random.random() < 0.66
        merges = random.random() < (0.8 if styled else 0.45)
        typed = random.random() < (0.88 if styled else 0.4)
        return cls(random, language, styled, merges, typed)

    @property
    def words(self) -> Lexicon:
        """The words of the author's language."""
        return load_lexicon(self.language, self.traditional)

    @property
    def ideographic(self) -> bool:
        """Whether the language is written without spaces."""
        return self.language in ("zh", "ja")

    def fork(self, seed: float, language: str | None = None) -> Author:
        """Give the same author with other whims, which are the same for the same seed."""
        return replace(self, random=Random(seed), language=language or self.language)

    def chance(self, probability: float) -> bool:
        """Say yes with a probability."""
        return self.random.random() < probability

    def between(self, low: int, high: int) -> int:
        """Draw a whole number, both ends included."""
        return low + int(self.random.random() * (high - low + 1))

    def size(self, low: int, high: int) -> int:
        """Draw a whole number, small ones more often."""
        return low + int(self.random.random() ** 1.7 * (high - low + 1))

    def pick(self, options: Sequence[T]) -> T:
        """Draw one of the options."""
        return options[int(self.random.random() * len(options))]

    def choose(self, **weights: float) -> str:
        """Draw the name of an argument by its weight."""
        return self.random.choices(list(weights), list(weights.values()))[0]

    def some(self, options: Sequence[T], count: int) -> list[T]:
        """Draw up to `count` of the options, keeping their order."""
        chosen = self.random.sample(range(len(options)), min(count, len(options)))
        return [options[index] for index in sorted(chosen)]

    def say(self, key: str, **given: str) -> str:
        """Draw one of the phrases under a key."""
        return self.fill(self.pick(self.words.phrases[key]), **given)

    def cells(self, key: str, **given: str) -> list[str]:
        """Draw a phrase of several cells."""
        return [text.strip("_") for text in self.say(key, **given).split("~")]

    def fill(self, phrase: str, **given: str) -> str:
        """Fill in the placeholders of a phrase, from `given` or else from the lexicon."""

        def expand(match: re.Match[str]) -> str:
            if match[1] is None:
                return self.pick(_CHARACTERS[match[0]])
            return given[match[1]] if match[1] in given else self.say(match[1], **given)

        return _PLACEHOLDER.sub(expand, phrase).strip()

    def distinct(self, phrases: Sequence[str], count: int) -> list[str]:
        """Draw up to `count` different texts from the phrases."""
        return list(dict.fromkeys(self.fill(self.pick(phrases)) for _ in range(count)))
