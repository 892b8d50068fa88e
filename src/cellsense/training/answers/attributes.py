"""Fields that people ask for in other words, from `attributes.ini`, and tables made of them."""

from __future__ import annotations

import random
import re
from configparser import ConfigParser
from functools import cache
from pathlib import Path
from typing import NamedTuple

from cellsense.core.ranges import Range
from cellsense.text import lexicon
from cellsense.training.answers.wording import expand
from cellsense.training.generator.author import Author

_ANYTHING = "anything"
_KINDS = ConfigParser(interpolation=None, comment_prefixes=("# ",))
_KINDS.read(Path(__file__).with_suffix(".ini"), "utf-8")


class Attribute(NamedTuple):
    """One line of the file."""

    names: tuple[str, ...]
    values: tuple[str, ...]
    asking: str


class Reading(NamedTuple):
    """A header taken as an attribute of something, as "engine weight" is of an engine."""

    attribute: Attribute
    owner: str

    def ask(self, subject: str, rng: random.Random) -> str:
        """Ask for the attribute of a subject."""
        if "<p>" not in self.attribute.asking and self.owner:
            is_han = lexicon.is_han(self.attribute.names[0])
            subject = f"{subject}{self.owner}" if is_han else f"the {self.owner} of {subject}"
        return expand(self.attribute.asking, rng, s=subject, p=self.owner)

    def other_names(self) -> list[str]:
        """List ways to write the same header."""
        gap = "" if lexicon.is_han(self.attribute.names[0]) else " "
        return [
            name.replace("*", self.owner) if "*" in name else f"{self.owner}{gap}{name}".strip()
            for name in self.attribute.names[:3]
        ]


@cache
def _attributes(kind: str, language: str) -> list[Attribute]:
    lines = (line.split(";") for line in _KINDS[kind][language].splitlines()[1:])
    return [
        Attribute(_parted(names), _parted(values), asking.strip())
        for names, values, asking in lines
    ]


def _parted(text: str) -> tuple[str, ...]:
    return tuple(filter(None, text.strip().split("|")))


def noun(language: str, rng: random.Random) -> str:
    """Draw a vague word for what a table is about."""
    return rng.choice(_parted(_KINDS[rng.choice(_KINDS.sections())][language].splitlines()[0]))


def any_reading(language: str, rng: random.Random) -> Reading:
    """Draw an attribute that only some kinds of thing have."""
    attributes = _attributes(rng.choice(_KINDS.sections()[1:]), language)
    return Reading(rng.choice([a for a in attributes if a.values]), "")


@cache
def _patterns(language: str) -> list[tuple[re.Pattern[str], Attribute]]:
    found = []
    for attribute in (a for kind in _KINDS.sections() for a in _attributes(kind, language)):
        for name in map(re.escape, attribute.names):
            if "*" in name:
                forms = [name.replace(r"\*", "(.{2,})")]
            elif language == "zh":
                forms = [f"(.{{2,}}|){name}" if len(name) > 1 else f"(){name}"]
            else:
                forms = [f"(.+ |){name}", f"{name} of (.+)"]
            found += [(re.compile(form), attribute) for form in forms]
    return found


@cache
def readings(header: str, language: str) -> list[Reading]:
    """List the attributes that a header may be: those that name the most of it, or nearly."""
    header = " ".join(lexicon.fold(header).split()).replace(" ", " " * (language == "en"))
    if len(header) > 48:
        return []
    matches = ((pattern.fullmatch(header), attribute) for pattern, attribute in _patterns(language))
    found = [Reading(attribute, match[1].strip()) for match, attribute in matches if match]
    least = min((len(reading.owner) for reading in found), default=0)
    return [r for r in found if len(r.owner) == least or "<p>" in r.attribute.asking]


def draw_profile(author: Author) -> tuple[list[list[str]], list[Range]]:
    """Invent the rows and merges of a data sheet, for one thing or for a few."""
    kinds = author.pick(_KINDS.sections()[1:]), _ANYTHING
    own, general = ([a for a in _attributes(k, author.language) if a.values] for k in kinds)
    chosen = author.some(own, author.between(4, 14)) + author.some(general, author.size(0, 4))
    author.random.shuffle(chosen)
    fields = {author.pick(a.names).capitalize(): a.values for a in chosen}

    def record() -> list[str]:
        return [author.fill(author.pick(values)) for values in fields.values()]

    if author.chance(0.3):
        key = "person" if kinds[0] == "person" else "brand"
        rows = [[author.say(key), *record()[:7]] for _ in range(author.size(2, 7))]
        rows.insert(0, [author.say("stub_name"), *list(fields)[:7]])
        return rows if author.chance(0.7) else list(map(list, zip(*rows, strict=True))), []
    across, rows, merges = author.pick((1, 2, 2, 3)), [], []
    is_stacked = across > 1 and author.chance(0.15)  # keys above their values
    if author.chance(0.3):
        rows.append([author.say("brand")])
    filled, step = list(zip(fields, record(), strict=True)), across * (1 + is_stacked)
    for pairs in (filled[start : start + step] for start in range(0, len(filled), step)):
        lines = zip(*pairs, strict=True) if is_stacked else [sum(pairs, ())]
        rows += map(list, lines)
    for number, row in enumerate(rows):
        if len(row) < 2 * across:
            merges.append(Range(number, len(row) - 1, number + 1, 2 * across))
    return rows, merges
