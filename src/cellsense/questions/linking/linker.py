"""Finds every header, value and period of a frame that a span of a question may name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, permutations, product

import numpy as np

from cellsense.core.arrays import Bools, Floats
from cellsense.questions.frames.frame import ROWS, Field, Frame
from cellsense.questions.frames.labels import Hit, Term, keys_of, stem_key
from cellsense.questions.frames.timeline import Interval
from cellsense.questions.linking.context import Context
from cellsense.questions.linking.link import (
    Link,
    Linking,
    Phrase,
    best_linkings,
    plain_phrases,
)
from cellsense.questions.linking.parse import FILLER, Parse, load_grammar
from cellsense.text.concepts import load_concepts
from cellsense.text.lexicon import STOP_WORDS, fold, is_han, is_numeral
from cellsense.text.vocabulary import load_vocabulary

_TRUE = frozenset(("yes", "y", "true", "x", "✓", "是", "有"))
_FALSE = frozenset(("no", "n", "false", "否", "无"))
_TIMES = frozenset(("times", "x", "×", "*", "multipliedby", "乘", "乘以"))
_BEFORE_A_MONTH = frozenset(("in", "during", "since", "until", "before", "after", "between"))
_NEAR = 0.45  # the cosine from which a word may stand for another
_SMALL = 300  # a field of up to this many members is searched for likenesses too


class Linker:
    """Links questions to one frame."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._fields = [field for field in frame.fields if field.axis == ROWS]
        stubs = [f for f in self._fields if len(f.labels) <= _SMALL and f.column >= 0]
        labels = [label for field in stubs[:2] for label in field.labels[:40]]
        labels += frame.source.texts(
            frame.cells[frame.is_measure, 0][:_SMALL]
        )  # for their currency
        measures = {c.measure for c in compress(frame.columns, frame.is_measure)}
        self.context = Context(frame.context, sorted(measures), frame.header_names + labels)

    @cached_property
    def words(self) -> list[Set[str]]:
        """The keys of the headers, of the context, and of each field's values."""
        values = (field.index.keys for field in self._fields)
        return [self.frame.headers[0].keys, self.context.keys, *values]

    def knows(self, key: str) -> bool:
        """Say whether a header, a value or the context has a key."""
        return any(key in words for words in self.words)

    def relevance(self, parse: Parse) -> float:
        """Count the words of a question that the frame holds."""
        words = {unit for unit in parse.singulars if unit not in STOP_WORDS}
        concepts = {f"@{name}" for _, _, names in parse.concepts for name in names}
        return sum(map(self.knows, words)) + 0.5 * sum(map(self.knows, concepts))

    def linkings(self, parse: Parse) -> list[Linking]:
        """Give the best few ways to link a question, the best first."""
        terms = self._terms(parse)
        phrases = [
            *plain_phrases(parse),
            *self.context.phrases(parse),
            *self._periods(parse),
            *self._headers(parse, terms),
            *self._values(parse, terms),
        ]
        # In "how much time", the word says which measure is wanted, and cannot be passed over.
        asked = {end for _, end, cues in parse.cues if cues == {"much"} and not parse.is_chinese}
        asked &= {
            p.start
            for p in phrases
            if p.columns is not None and self.frame.is_measure[p.columns].all()
        }
        phrases = [p for p in phrases if p.link is not Link.CONTEXT or p.start not in asked]
        phrases = self._with_namesakes(parse, phrases)
        dated = [p for p in phrases if p.link is Link.PERIOD and p.quality == 1]
        phrases = [
            phrase
            for phrase in phrases
            if phrase.link not in (Link.HEADER, Link.VALUE, Link.CONTEXT)
            or not any(p.start <= phrase.start and phrase.end <= p.end for p in dated)
            or (phrase.link is Link.VALUE and phrase.cover > 0.9 and not self._is_dated(phrase))
        ]
        return best_linkings(parse, phrases)

    def _with_namesakes(self, parse: Parse, phrases: list[Phrase]) -> list[Phrase]:
        """Leave in doubt a month that is also somebody's name, unless it is worded as a date."""
        names = {
            p.start
            for p in phrases
            if p.link is Link.VALUE
            and p.end == p.start + 1
            and p.field is not None
            and len(p.members) == 1
            and p.field.labels[p.members[0]].istitle()
            and not any(map(str.isdigit, p.field.labels[p.members[0]]))
            and not self._is_dated(p)
            and not (p.start and parse.units[p.start - 1] in _BEFORE_A_MONTH)
        }
        months = {
            (p.start, p.end)
            for p in phrases
            if p.period and p.quality == 1 and p.end - 1 == p.start in names
        }
        return [
            replace(p, quality=0.7 if p.period else p.quality, is_firm=False)
            if (p.start, p.end) in months and p.link in (Link.PERIOD, Link.VALUE)
            else p
            for p in phrases
        ]

    def _is_dated(self, phrase: Phrase) -> bool:
        field = phrase.field
        return (
            field is None
            or field.column < 0
            or any(field.column in t.columns for t in self.frame.timelines)
        )

    @cached_property
    def _small_keys(self) -> dict[str, list[str]]:
        """The words of the headers and of the smaller fields, by their first letters."""
        indexes = [
            self.frame.headers[0],
            *(f.index for f in self._fields if len(f.labels) <= _SMALL),
        ]
        by_start = defaultdict(list)
        for key in sorted({key for index in indexes for key in index.keys if key.isalpha()}):
            by_start[key[:3]].append(key)
        return by_start

    def _terms(self, parse: Parse) -> list[list[Term]]:
        """List the ways in which each unit may match a label's word, the closest first."""
        terms = [[Term(at + 1, unit, 1.0)] for at, unit in enumerate(parse.singulars)]
        for at, unit in enumerate(parse.singulars):
            if unit.isalpha() and not is_han(unit) and unit not in STOP_WORDS:
                terms[at] += self._likenesses(parse, at)
        for start, end, names in parse.concepts:
            if end - start > 1 or len(parse.units[start]) > 1 or not parse.units[start].isascii():
                terms[start] += [Term(end, f"@{name}", 0.86) for name in sorted(names)]
        return [sorted(found, key=lambda term: -term.quality) for found in terms]

    def _likenesses(self, parse: Parse, at: int) -> Iterator[Term]:
        """Match a word by its stem, as an acronym, or as an abbreviation."""
        unit = parse.singulars[at]
        yield Term(at + 1, stem_key(unit), 0.88)
        is_plain = unit in load_grammar().units or parse.units[at] in load_grammar().units
        if (len(unit) > 1 and parse.text(at, at + 1).rstrip("s").isupper()) or (
            len(unit) > 2 and not is_plain
        ):
            yield Term(at + 1, f"^{unit}", 0.8)
        initials = ""
        for place in range(at, min(at + 5, len(parse))):
            if parse.units[place] not in STOP_WORDS:
                initials += parse.units[place][0]
                if len(initials) > 2 and initials in self._small_keys.get(initials[:3], ()):
                    yield Term(place + 1, initials, 0.7, initials not in load_grammar().units)
        if parse.units[at + 1 : at + 2] == ["&"] and parse.gaps[at + 1 : at + 3] == ["", ""]:
            yield Term(at + 3, f"^{parse.units[at]}{parse.units[at + 2]}", 0.8)  # SG&A
        if is_plain or self.knows(unit) or self.knows(stem_key(unit)):
            return
        for key in self._small_keys.get(unit[:3], ()) if len(unit) > 2 else ():
            if key.startswith(unit) or (unit.startswith(key) and key not in STOP_WORDS):
                # Headers are cut short, as "Dept" is; the "Air" among values is no airport.
                is_cut_short = len(unit) < len(key) - 1 or (
                    len(key) <= 5 < len(unit) - 1 and key in self.frame.headers[0].keys
                )
                yield Term(
                    at + 1, key, 0.72, is_cut_short and unit not in load_concepts().same.units
                )
            elif len(unit) > 5 and unit[:5] == key[:5]:
                yield Term(at + 1, key, 0.6, False)

    def _periods(self, parse: Parse) -> Iterator[Phrase]:
        for start, end, period in parse.periods:
            interval = Interval.of(period)
            fits = any(timeline.touches(interval) for timeline in self.frame.timelines)
            yield Phrase(Link.PERIOD, start, end, 1.0 if fits else 0.76, period=period)

    def _headers(self, parse: Parse, terms: Sequence[list[Term]]) -> Iterator[Phrase]:
        frame, (index, under) = self.frame, self.frame.headers
        terms = [list(found) for found in terms]
        for start, term in chain(self._pointers(parse), self._near_meanings(parse, terms)):
            terms[start].append(term)
        hits = list(index.hits(parse.units, terms))
        for hit in hits:
            columns = np.asarray(under[list(hit.labels)].any(0))
            phrase = _phrase(Link.HEADER, hit, columns=columns)
            if parse.units[hit.start : hit.start + 2] == ["number", "of"] and (
                frame.is_label[columns].all()
            ):
                continue  # the number of orders is not an order number
            # A word that several unlike columns share means one of them, or else all.
            is_shared = 1 < len(hit.labels) <= 4 and columns.sum() == len(hit.labels)
            if is_shared and len({frame.columns[c].measure for c in np.flatnonzero(columns)}) > 1:
                # The word that heads the key, as in "Contract no.", names the rows, and no amount.
                names_rows = frame.key is not None and columns[frame.key.column]
                for place, label in enumerate(hit.labels):
                    one = _phrase(Link.HEADER, index.narrowed(hit, label), columns=under[label])
                    if not (
                        names_rows and one.cover < 0.9 and frame.is_measure[under[label]].all()
                    ):
                        is_name = "@name" in keys_of(frame.header_names[label])
                        yield replace(one, quality=one.quality - 0.01 * place + 0.03 * is_name)
                if frame.is_measure[columns].all():
                    yield replace(phrase, quality=phrase.quality - 0.03)
            else:
                yield from [phrase, *self._flags(phrase)]
        yield from self._products(parse, hits) if frame.factors else ()
        for at, unit in enumerate(parse.singulars):
            for label in self._header_with(unit[2:]) if unit.startswith("un") and unit[2:] else ():
                negated = Phrase(
                    Link.HEADER,
                    at,
                    at + 1,
                    0.7,
                    columns=under[label],
                    members=(label,),
                    is_negated=True,
                )
                yield from [negated, *self._flags(negated)]

    def _products(self, parse: Parse, hits: Sequence[Hit]) -> Iterator[Phrase]:
        """Link "quantity times price" to the column that is their product."""
        frame, under = self.frame, self.frame.headers[1]
        for column, (first, second) in product(frame.factors, permutations(hits, 2)):
            between = (
                parse.gaps[first.end : second.start + 1] + parse.units[first.end : second.start]
            )
            are_numbers = frame.is_measure[under[[*first.labels, *second.labels]].any(0)].all()
            if are_numbers and "".join(between).strip() in _TIMES:
                label = int(under[:, column].argmax())
                yield Phrase(
                    Link.HEADER, first.start, second.end, 1, columns=under[label], members=(label,)
                )

    def _header_with(self, word: str) -> set[int]:
        concepts = load_concepts().hints.names_of((word,))
        keys = stem_key(word), *(f"@{name}" for name in sorted(concepts))
        return next(filter(None, map(self.frame.headers[0].holding, keys)), set())

    def _pointers(self, parse: Parse) -> Iterator[tuple[int, Term]]:
        """Match "earn" to a salary, and "revenue" to a column that only says "Amount"."""
        keys, topics = self.frame.headers[0].keys, self.context.topics
        general = {name: f"@{under}" for name, under in load_concepts().under.items()}
        if "@amount" not in keys and self.frame.is_list:
            general = {name: key.replace("@amount", "@total") for name, key in general.items()}
        cues = {(start, end) for start, end, names in parse.cues if names != {FILLER}}
        for start, end, names in parse.concepts:
            is_headed = any(f"@{name}" in keys for name in names)
            for name in sorted(names & general.keys()):
                quality = 0.7 if is_headed else 0.8 if name in topics else 0.6
                yield start, Term(end, general[name], quality, name in topics)
        priced = {(start - 1, start) for start, _, _ in parse.numbers}  # the $ of $400
        cues |= {(at, end) for at, end in priced if at >= 0 and parse.units[at] in "$€£¥"}
        for start, end, names in parse.hints:
            for name in sorted(names) if (start, end) not in cues else ():
                yield start, Term(end, f"@{name}", 0.68)
                if name in general and name in topics:
                    yield start, Term(end, general[name], 0.66)

    def _near_meanings(
        self, parse: Parse, terms: Sequence[list[Term]]
    ) -> Iterator[tuple[int, Term]]:
        """Guess at the header that an unknown word stands for. No answer is sure of it."""
        plain = {at for start, end, _ in parse.cues for at in range(start, end)}
        for at, unit in enumerate(parse.singulars):
            if (
                len(unit) > 3
                and at not in plain
                and unit.isalpha()
                and not any(self.knows(t.key) for t in terms[at])
            ):
                words, vectors = self._header_words
                cosines = vectors @ load_vocabulary().embed([unit])[0]
                if cosines.max(initial=0) > _NEAR:
                    yield at, Term(at + 1, words[cosines.argmax()], 0.4, False)

    @cached_property
    def _header_words(self) -> tuple[list[str], Floats]:
        words = sorted(key for key in self.frame.headers[0].keys if key.isalpha() and len(key) > 2)
        return words, load_vocabulary().embed(words)

    def _flags(self, header: Phrase) -> Iterator[Phrase]:
        """Take the name of a column of yes and no for its rows that say yes."""
        for field in self._fields:
            if (
                len(field.labels) <= 3
                and header.columns is not None
                and field.column >= 0
                and header.columns[field.column]
            ):
                said = [fold(label) for label in field.labels]
                if set(said) <= _TRUE | _FALSE and (
                    true := [m for m, text in enumerate(said) if text in _TRUE]
                ):
                    yield replace(
                        header,
                        link=Link.VALUE,
                        quality=header.quality + 0.01,
                        columns=None,
                        field=field,
                        members=tuple(true),
                    )

    def _namesake(self, field: Field) -> Field:
        """Take the names of stacked sheets for their titles."""
        return next(f for f in self._fields if f.column < 0) if field.column < 0 else field

    def _values(self, parse: Parse, terms: Sequence[list[Term]]) -> Iterator[Phrase]:
        plain = {at for start, end, _ in parse.cues for at in range(start, end)}
        dated = {
            at for start, end, _ in parse.periods if end > start + 1 for at in range(start, end)
        }
        people = {(start, end) for start, end, names in parse.concepts if "person" in names}
        for place, field in enumerate(self._fields):
            for hit in field.index.hits(parse.units, terms):
                span, phrase = range(hit.start, hit.end), _phrase(Link.VALUE, hit, field=field)
                quality = phrase.quality - 0.005 * min(place, 4)
                if (
                    hit.cover < 0.9
                    and 1 < len(hit.labels) >= len(field.labels) - field.is_total.sum()
                ):
                    # A word that every member has, as "branch" or "部", names the field.
                    yield replace(
                        phrase,
                        link=Link.HEADER,
                        field=self._namesake(field),
                        quality=0.7 * hit.quality,
                    )
                    continue
                is_total = self.frame.is_ledger and field.is_total[hit.labels[0]]
                if is_total or (
                    hit.cover < 0.9
                    and dated.issuperset(span)
                    and field.is_key
                    and not field.is_nested
                ):
                    continue  # a ledger's total is summed, and 2021 is not order 2021
                if (
                    hit.cover < 1
                    and len(said := "".join(parse.units[hit.start : hit.end])) < 3
                    and said.isdigit()
                ):
                    continue  # nor is the 4 of "top 4" project 04
                if plain.issuperset(span):
                    if hit.cover < 0.9:
                        continue
                    typed = parse.text(hit.start, hit.end)  # "IT" and "No", but not "it" and "no"
                    is_short = (
                        len(typed) < 4
                        and not (typed[0].isupper() and hit.start)
                        and typed.isascii()
                    )
                    quality = 0.3 if is_short or len(typed) == 1 == is_han(typed) else quality
                elif (hit.start, hit.end) in people:
                    quality = 0.62  # "staff" may be a job title, and more often is everyone
                elif hit.cover < 0.9 and all(key[0] == "@" for key in hit.keys):
                    quality = 0.4  # "spend" is not the row "Interest expense"
                elif hit.cover < 0.9 and (
                    hit.quality < 0.87 or all(map(is_numeral, parse.units[hit.start : hit.end]))
                ):
                    quality -= 0.12
                elif hit.cover < 0.9 and all(map(self.frame.headers[0].holding, hit.keys)):
                    quality -= 0.15 * self.frame.is_ledger  # "parts" is no "Waiting for parts"
                yield replace(phrase, quality=quality)
            yield from _negated_values(parse, field)


def _negated_values(parse: Parse, field: Field) -> Iterator[Phrase]:
    """Link "unpaid" to the rows that are not "Paid"."""
    for at, unit in enumerate(parse.singulars):
        if unit.startswith("un") and (members := tuple(field.index.holding(unit[2:]))):
            yield Phrase(Link.VALUE, at, at + 1, 0.8, field=field, members=members, is_negated=True)


def _phrase(
    link: Link, hit: Hit, columns: Bools | None = None, field: Field | None = None
) -> Phrase:
    quality = hit.quality * (0.64 + 0.36 * hit.cover)
    return Phrase(
        link,
        hit.start,
        hit.end,
        quality,
        columns=columns,
        field=field,
        members=hit.labels,
        cover=hit.cover,
        is_firm=hit.is_firm,
    )
