"""Draws sentences from the English and Chinese patterns in `wording.ini`."""

from __future__ import annotations

import random
import re
from configparser import ConfigParser, ExtendedInterpolation
from functools import cache
from pathlib import Path

from cellsense.training.sources.imtqa import Language

_CHOICE = re.compile(r"\{([^{}]*)\}")
_PATTERNS = ConfigParser(interpolation=ExtendedInterpolation())
_PATTERNS.read(Path(__file__).with_suffix(".ini"), "utf-8")


@cache
def _lines(name: str, language: Language) -> list[str]:
    return _PATTERNS[name][language].splitlines()


def paraphrases() -> dict[str, list[str]]:
    """Give the other words that people use for a word."""
    lines = _lines("paraphrases", "en") + _lines("paraphrases", "zh")
    groups = [group.split() for line in lines for group in line.split(";")]
    return {word: [other for other in group if other != word] for group in groups for word in group}


def write(name: str, language: Language, rng: random.Random, **fillers: str) -> str:
    """Draw one wording of a pattern."""
    text = rng.choice(_lines(name, language))
    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), text)
    return " ".join(re.sub(r"<([a-z])>", lambda match: fillers[match[1]], text).split())
