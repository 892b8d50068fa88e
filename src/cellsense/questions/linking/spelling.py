"""Mends the mistyped words of a question."""

import string
from collections.abc import Iterable, Iterator, Set

from cellsense.questions.linking.parse import Parse, load_grammar
from cellsense.text.concepts import load_concepts
from cellsense.text.lexicon import singular
from cellsense.text.periods import MONTHS
from cellsense.text.vocabulary import load_vocabulary

_SHORTEST = 4
# With one wrong letter, a shorter word may as well be another name: Marta and Maria.
_SAFE_FROM = {"swap": 4, "gap": 5, "wrong": 7}


def respell(question: str, table_words: Iterable[Set[str]]) -> tuple[Parse, frozenset[int]]:
    """Parse a question with its slips mended, and give the places of those too close to call."""
    parse, concepts = Parse(question), load_concepts()
    books = load_grammar().units, concepts.same.units, frozenset(MONTHS), *table_words

    def known(words: set[str]) -> set[str]:
        return {word for book in books for word in book & words}

    mended, unsafe = {}, set()
    for at, unit in enumerate(parse.units):
        if len(unit) < _SHORTEST or not (unit.isascii() and unit.isalpha()):
            continue
        if known({unit, singular(unit)}) or unit in concepts.hints.units or _is_a_word(unit):
            continue
        slips = [(slip, word) for slip, word in _neighbours(unit) if len(word) > 3]
        singulars = {word: singular(word) for _, word in slips if word[-1] == "s"}
        found = known({*(word for _, word in slips), *singulars.values()})
        for slip, word in slips if found else ():
            if word in found or singulars.get(word) in found:
                mended[at] = word
                unsafe |= {at} if max(len(unit), len(word)) < _SAFE_FROM[slip] else set()
                break
    return Parse(question, mended) if mended else parse, frozenset(unsafe)


def _is_a_word(unit: str) -> bool:
    """Say whether the tokenizer knows a word whole, or with only an ending added."""
    stems = {unit, singular(unit), unit.removesuffix("ed"), unit.removesuffix("ing")}
    return any(len(tokens) == 1 for tokens in load_vocabulary().tokenize(list(stems)))


def _neighbours(word: str) -> Iterator[tuple[str, str]]:
    """Give the words one slip away, likelier slips first. The first letter is taken as right."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    yield from (("swap", a + b[1] + b[0] + b[2:]) for a, b in cuts if len(b) > 1)
    yield from (("gap", a + c + b) for a, b in cuts for c in string.ascii_lowercase)
    yield from (("gap", a + b[1:]) for a, b in cuts if len(b) > 1 or a[-1:] == b)
    yield from (("wrong", a + c + b[1:]) for a, b in cuts if b for c in string.ascii_lowercase)
