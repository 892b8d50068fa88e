"""The words of one language, read from ``words/LANGUAGE.ini``.

In those files ``|`` separates alternatives. In a phrase, ``{key}`` stands for another phrase,
``#`` for a digit, ``^`` for a digit other than 0 and ``§`` for a capital letter; ``~`` parts the
cells of a phrase that has several, and ``_`` is a blank. A language takes the phrases and sections
that it lacks from its ``fallback``.
"""

from collections.abc import Mapping
from configparser import ConfigParser
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

Words = tuple[str, ...]


class Entry(NamedTuple):
    """A set of categories, or a field of a record, under the names that it goes by."""

    names: Words
    members: Words


class Branch(NamedTuple):
    """A line ``parent > child|child > name of their total``; the last two parts are optional."""

    parent: str
    children: Words = ()
    totals: Words = ()


class Tree(NamedTuple):
    """A classification in two levels, or a financial statement."""

    names: Words
    branches: tuple[Branch, ...]


@dataclass(frozen=True)
class Lexicon:
    """Everything that can be said in one language."""

    phrases: Mapping[str, Words]
    dimensions: tuple[Entry, ...]  # categories, in their usual order
    keys: tuple[Entry, ...]  # fields that name a record; their members are phrases
    fields: tuple[Entry, ...]  # other fields; a member ``=kind`` is a date or a kind of measure
    trees: tuple[Tree, ...]
    statements: tuple[Tree, ...]  # a parent ``=name`` is worked out from the lines above it
    catalogues: tuple[Tree, ...]  # things that are priced, in sections
    inputs: tuple[Tree, ...]  # assumptions, each as ``name~unit~usual size``


def _split(text: str) -> Words:
    return tuple(word.strip() for word in text.replace("\n", "|").split("|") if word.strip())


def _branch(line: str) -> Branch:
    parent, *rest = line.split(" > ")
    return Branch(parent, *map(_split, rest))


def read_words(name: str, *, traditional: bool = False) -> str:
    """Read a file of words, with its Chinese in traditional characters if asked."""
    text = (files(__package__) / "words" / name).read_text("utf-8")
    if not traditional:
        return text
    pairs = read_words("zh.traditional.txt").split()
    return text.translate({ord(pair[0]): pair[1] for pair in pairs})


def _read(language: str, traditional: bool) -> dict[str, dict[str, str]]:
    parser = ConfigParser(delimiters="=", comment_prefixes=";", interpolation=None)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read_string(read_words(f"{language}.ini", traditional=traditional))
    own = {name: dict(parser[name]) for name in parser.sections()}
    if "fallback" not in own["phrases"]:
        return own
    fallback = _read(own["phrases"].pop("fallback"), traditional)
    return fallback | own | {"phrases": fallback["phrases"] | own["phrases"]}


@cache
def load_lexicon(language: str, traditional: bool = False) -> Lexicon:
    """Read the words of a language, given by its two-letter code."""
    sections = _read(language, traditional)

    def entries(section: str) -> tuple[Entry, ...]:
        return tuple(Entry(_split(key), _split(text)) for key, text in sections[section].items())

    def trees(section: str) -> tuple[Tree, ...]:
        return tuple(
            Tree(_split(key), tuple(map(_branch, text.strip().splitlines())))
            for key, text in sections[section].items()
        )

    return Lexicon(
        phrases={key: _split(text) for key, text in sections["phrases"].items()},
        dimensions=entries("dimensions"),
        keys=entries("keys"),
        fields=entries("fields"),
        trees=trees("trees"),
        statements=trees("statements"),
        catalogues=trees("catalogues"),
        inputs=trees("inputs"),
    )
