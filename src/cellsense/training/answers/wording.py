"""Draws sentences from the English and Chinese patterns in `wording.ini`."""

from __future__ import annotations

import random
import re
from configparser import ConfigParser, ExtendedInterpolation
from functools import cache
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from cellsense.core.arrays import Floats
from cellsense.core.model_folder import SHIPPED
from cellsense.questions.network import words
from cellsense.text import lexicon
from cellsense.text.vocabulary import PIECES, load_vocabulary
from cellsense.training.sources.imtqa import Language

_CHOICE = re.compile(r"\{([^{}]*)\}")
_WORD = re.compile("▁[a-z]{4,}|[\u4e00-\u9fff]{2}")
_CLOSE = 0.55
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


@cache
def _known_words() -> tuple[list[str], Floats]:
    pieces = SentencePieceProcessor(model_file=str(SHIPPED / "vocabulary-v1" / PIECES))
    ids = [i for i in range(len(pieces)) if _WORD.fullmatch(pieces.id_to_piece(i))]
    return [pieces.id_to_piece(i).lstrip("▁") for i in ids], load_vocabulary().vectors(ids)


@cache
def neighbours(word: str) -> list[str]:
    """Give the words of the same script whose vectors are close to this one's."""
    if not word or word in lexicon.STOP_WORDS:
        return []
    known, vectors = _known_words()
    cosines = vectors @ words.describe([word])[0][0]
    close = np.flatnonzero(cosines > _CLOSE)
    ranked = (known[index] for index in close[np.argsort(-cosines[close])].tolist())
    return [w for w in ranked if w != word and lexicon.is_han(w) == lexicon.is_han(word)][:30]


def write(name: str, language: Language, rng: random.Random, **fillers: str) -> str:
    """Draw one wording of a pattern."""
    return expand(rng.choice(_lines(name, language)), rng, **fillers)


def expand(text: str, rng: random.Random, **fillers: str) -> str:
    """Make the choices of one pattern, and fill it in."""
    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda match: rng.choice(match[1].split("|")), text)
    return " ".join(re.sub(r"<([a-z])>", lambda match: fillers[match[1]], text).split())
