"""Finds the spans of a question that name some labels, in whole or in part."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from cellsense.text.concepts import load_concepts
from cellsense.text.lexicon import ASIDE, STOP_WORDS, UNIT, fold, is_han, singular, stem

_MANY = 2000  # past this many labels, they are found by their own words alone
_WEIGHED = 60  # more labels than this that share some words are not told apart by the rest
_LONGEST = 48  # units of a label
_MINOR = 0.05  # the weight of a stop word, or of one in brackets
_WHOLE, _LEAST_BY_SYNONYM = 0.9, 0.32  # shares of a label
_UNIT_OR_END = re.compile(rf"{UNIT.pattern}|\0")
_CAMEL = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]|ID\b)")
_MINOR_WORDS = STOP_WORDS | frozenset("#&$€£¥")


class Term(NamedTuple):
    """One way to match the question from some unit on."""

    end: int
    key: str  # a singular, "~" and a stem, "@" and a concept, or "^" and initials
    quality: float
    is_firm: bool = True  # false for a likeness that no answer may be sure of


class Hit(NamedTuple):
    """A span, and the labels that it fits best."""

    start: int
    end: int
    labels: tuple[int, ...]
    quality: float  # of the terms, on average
    cover: float  # the share of each label that the span says
    is_firm: bool
    keys: tuple[str, ...]


class _Word(NamedTuple):
    keys: frozenset[str]
    weight: float


def stem_key(unit: str) -> str:
    """Give the key that "shipped", "shipping" and "ship" share."""
    root = stem(unit)
    return "~" + (root[:-1] if len(root) > 3 and root[-1] == root[-2] and root.isalpha() else root)


@lru_cache(1 << 13)
def _words(label: str) -> tuple[_Word, ...]:
    text = fold(_CAMEL.sub(" ", label))
    matches = list(UNIT.finditer(text))[:_LONGEST]
    units = [match[0] for match in matches]
    singulars = list(map(singular, units))
    keys = [
        {one, stem_key(one)} if one[-1] > "9" and not is_han(one) else {one} for one in singulars
    ]
    concepts = list(load_concepts().same.find(singulars))
    for start, end, names in concepts:
        if any(a <= start and end <= b and b - a > end - start and end < b for a, b, _ in concepts):
            continue  # a sales rep is no kind of sales
        if (
            end - start > 1
            or len(units[start]) > 1
            or len(units) == 1
            or not (units[start].isascii() and units[start].isalpha())
        ):
            for found in keys[start:end]:
                found.update(f"@{name}" for name in names)
    asides = [match.span() for match in ASIDE.finditer(text)]
    is_minor = [
        any(a <= match.start() < b for a, b in asides)
        or (unit in _MINOR_WORDS and not is_han(unit) and (unit, at) != ("a", len(units) - 1))
        for at, (unit, match) in enumerate(zip(units, matches, strict=True))
    ]
    initials = "".join(unit[0] for unit, minor in zip(units, is_minor, strict=True) if not minor)
    if 2 <= len(initials) <= 5 and initials.isascii() and initials.isalpha():
        keys = [found | {f"^{initials}"} for found in keys]
    return tuple(
        _Word(frozenset(found), _MINOR if minor and not all(is_minor) else 1)
        for found, minor in zip(keys, is_minor, strict=True)
    )


@lru_cache(1 << 12)
def keys_of(text: str) -> frozenset[str]:
    """Give the keys of all the words of a text, however long."""
    parts = re.findall(r"[^\n,;.]{1,48}(?:\b|$)|[^\n,;.]{1,48}", text)
    return frozenset(key for part in parts for word in _words(part) for key in word.keys)


def _by_key(labels: Sequence[str]) -> dict[str, list[int]]:
    postings = defaultdict(list)
    for number, label in enumerate(labels):
        for word in _words(label):
            for key in word.keys:
                postings[key].append(number)
    return postings


def _by_word(labels: Sequence[str]) -> dict[str, list[int]]:
    """List many labels by their own words, in one pass over them all."""
    postings, number = defaultdict(list), 0
    for unit in _UNIT_OR_END.findall(fold("\0".join(label.replace("\0", " ") for label in labels))):
        if unit == "\0":
            number += 1
        else:
            postings[unit if unit.isdecimal() and unit[0] != "0" else singular(unit)].append(number)
    return postings


class LabelIndex:
    """Some labels, numbered from 0 and found by the keys of their words."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels, self._lengths = labels, list(map(len, labels))
        self._postings = _by_word(labels) if len(labels) > _MANY else _by_key(labels)
        self._sets: dict[str, set[int]] = {}
        self.keys = self._postings.keys()

    def holding(self, key: str) -> set[int]:
        """Give the labels that have a key."""
        if key not in self._sets and key in self._postings:
            self._sets[key] = set(self._postings[key])
        return self._sets.get(key, set())

    def narrowed(self, hit: Hit, label: int) -> Hit:
        """Keep one of the labels of a hit."""
        return hit._replace(labels=(label,), cover=self._cover(label, hit.keys))

    def hits(self, units: Sequence[str], terms: Sequence[Sequence[Term]]) -> Iterator[Hit]:
        """Give each span whose words all stand in one label. `terms` are listed by their start."""
        own = [[term for term in found if term.key in self._postings] for found in terms]
        for start in (at for at, found in enumerate(own) if found):
            paths: list[tuple[set[int] | None, tuple[Term, ...]]] = [(None, ())]
            while paths:
                labels, taken = paths.pop()
                for term, inside in self._steps(units, own, start, labels, taken):
                    paths.append((inside, (*taken, term)))
                    if hit := self._hit(units, start, inside, (*taken, term)):
                        yield hit

    def _steps(
        self,
        units: Sequence[str],
        terms: Sequence[Sequence[Term]],
        start: int,
        labels: set[int] | None,
        taken: tuple[Term, ...],
    ) -> Iterator[tuple[Term, set[int]]]:
        """Go on to each label by its closest term, past any stop words that the labels lack."""
        at = taken[-1].end if taken else start
        for place in range(at, min(at + 3, len(units))):
            reached: dict[int, set[int]] = {}
            for term in terms[place]:
                inside = self.holding(term.key)
                inside = inside if labels is None else labels & inside
                if (earlier := reached.get(term.end)) is not None:
                    inside = inside - earlier
                is_repeat = any(term.key == other.key for other in taken)
                if inside and not (is_repeat and self._once(term, inside, taken)):
                    reached[term.end] = inside if earlier is None else inside | earlier
                    yield term, inside
            if reached or units[place] not in _BRIDGES:
                return

    def _once(self, term: Term, labels: set[int], taken: tuple[Term, ...]) -> bool:
        """Say whether the labels hold a key no more often than the span has used it."""
        used = sum(term.key == other.key for other in taken)
        return len(labels) > _WEIGHED or all(
            sum(term.key in word.keys for word in _words(self._labels[label])) <= used
            for label in labels
        )

    def _hit(
        self, units: Sequence[str], start: int, labels: set[int], terms: tuple[Term, ...]
    ) -> Hit | None:
        keys, end = tuple(term.key for term in terms), terms[-1].end
        if len(labels) > _MANY:
            return None
        # Of many, only the shortest can be said in full.
        weighed = sorted(labels, key=self._lengths.__getitem__)[:_WEIGHED]
        covers = {label: self._cover(label, keys) for label in weighed}
        cover, is_letter = max(covers.values()), end - start == 1 and len(units[start]) == 1
        if cover >= _WHOLE:
            labels = self._in_order({label for label in covers if covers[label] == cover}, keys)
        elif (
            _is_loose_end(units[start])
            or _is_loose_end(units[end - 1])
            or (is_letter and units[start] != "%" and (is_han(units[start]) or len(labels) > 1))
            or (cover < _LEAST_BY_SYNONYM and all(key[0] == "@" for key in keys))
        ):
            return None
        quality, is_firm = sum(t.quality for t in terms) / len(terms), all(t.is_firm for t in terms)
        return Hit(start, end, tuple(sorted(labels)), quality, cover, is_firm, keys)

    def _cover(self, label: int, keys: Sequence[str]) -> float:
        """Give the share of a label that is said; less if its last word, its head, is not."""
        said = total = 0.0
        has_head = True
        for word in _words(self._labels[label]):
            is_said = not word.keys.isdisjoint(keys)
            said, total = said + word.weight * is_said, total + word.weight
            has_head = is_said if word.weight == 1 else has_head
        return round(said / (total or 1) * (1 if has_head else 0.6), 3)

    def _in_order(self, labels: set[int], keys: Sequence[str]) -> set[int]:
        """Prefer the labels that have the words in the question's order: 1-2 is not 2-1."""

        def is_ordered(label: int) -> bool:
            words = iter(_words(self._labels[label]))
            return all(any(key in word.keys for word in words) for key in keys)

        return (set(filter(is_ordered, labels)) or labels) if len(labels) > 1 else labels


_BRIDGES = frozenset(("of", "the", "s", "per", "in", "的"))


def _is_loose_end(unit: str) -> bool:
    return unit in ("的", "和", "与", "及", "是", "在") if is_han(unit) else unit in _MINOR_WORDS
