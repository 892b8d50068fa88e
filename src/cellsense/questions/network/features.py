"""The network's inputs: how each unit of a question matches each text of a table.

They describe matches, not words, so that what is learned carries over to unfamiliar tables.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, beside, spanned
from cellsense.core.cells import DATA, ROLES
from cellsense.questions.network.question import COMPARISONS, Question
from cellsense.questions.network.view import LEVELS, Texts, View
from cellsense.text.lexicon import STOP_WORDS
from cellsense.text.vocabulary import unit_length

FEATURE_VERSION = 1
LEVELS_OF_ONE = 127  # features lie in [-1, 1] and are stored as bytes
_VECTOR_GAIN = 3  # the entries of a unit vector are small
_SPARE_TEXTS, _MAX_TEXTS = 24, 160
_MISSPELT = 0.7  # the likeness in spelling from which a long word counts as matched


class Inputs(NamedTuple):
    """One question on one view. Text 0 stands for blanks and for data that matches nothing."""

    buckets: Ints  # [units]
    units: Ints  # [units, features]
    texts: Ints  # [texts, features]
    pairs: Ints  # [texts, units, features]
    slots: Ints  # [rows, columns, features]
    links: Ints  # [rows, columns, 1 + 2 * LEVELS]: see `View.links`


class Match:
    """A question laid against the texts of a view that may matter to it."""

    def __init__(self, question: Question, view: View) -> None:
        self.question, self.view = question, view
        texts = view.texts
        stems = np.array([texts.stem_ids.get(stem, -1) for stem in question.stems])
        same = texts.stems[:, None] == stems
        for unit in question.acronyms:
            if stems[unit] < 0:
                same[texts.spelling_out(question.units[unit].removesuffix("s")), unit] = True
                same[texts.spelling_out(question.units[unit]), unit] = True
        cosines = texts.meanings @ question.meanings.T
        self.kept = self._relevant(same, cosines)
        self.lengths = texts.lengths[self.kept]
        self._starts = self.lengths.cumsum() - self.lengths
        firsts = texts.starts[self.kept]
        self._owners, self._tokens = spanned(firsts, firsts + self.lengths)
        senses = texts.senses[self._tokens]
        # These four are [tokens, units].
        self._same = same[self._tokens]
        self._cosines = cosines[senses].clip(0)
        self._spelling = (texts.spellings @ question.spellings.T)[senses].clip(0)
        is_long = np.array([len(unit) > 3 for unit in question.units])
        self._hits = self._same | ((self._spelling > _MISSPELT) & is_long)
        self.present: Bools = self._best(self._hits)  # [texts, units]
        self.in_title = np.array([stem in view.title_stems for stem in question.stems])
        is_core = texts.is_core[self._tokens]
        self._weights = np.where(texts.is_content[self._tokens], 1, 0.2) * np.where(is_core, 1, 0.3)
        self.cover = self._mean(self._hits.any(1), self._weights)  # [texts]
        ids = np.zeros(len(texts), np.int16)
        ids[self.kept] = np.arange(len(self.kept))
        self.links = ids[view.links]

    def _relevant(self, same: Bools, cosines: Floats) -> Ints:
        """Keep every header and every match, and a few texts that are only close in meaning."""
        texts, is_content = self.view.texts, self.question.is_content
        hits = texts.total(same[:, is_content].any(1) * texts.rarity)
        is_header = texts.roles != DATA
        is_header[self.view.links[..., 1:]] = True
        closeness = np.maximum.reduceat((cosines * is_content).max(1)[texts.senses], texts.starts)
        is_needed = is_header | (hits > 0)
        scores = 4 * is_header + 2 * is_needed + hits / np.sqrt(texts.lengths) + closeness
        scores[0] = np.inf
        count = min(max(is_needed.sum() + 4, _SPARE_TEXTS), _MAX_TEXTS, (scores > 0).sum())
        return np.sort(np.argsort(-scores, stable=True)[:count])

    def _best(self, by_token: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(by_token, self._starts)

    def _mean(self, by_token: np.ndarray, weights: Floats) -> Floats:
        return np.add.reduceat(by_token * weights, self._starts) / np.add.reduceat(
            weights, self._starts
        )

    def _runs(self) -> Ints:
        """Measure the longest run of units, shared with each text, through each unit."""
        tokens, units = np.nonzero(self._hits)
        order = np.lexsort((units, tokens - units))
        tokens, units = tokens[order], units[order]
        owners = self._owners[tokens]
        goes_on = (np.diff(tokens) == 1) & (np.diff(units) == 1) & (np.diff(owners) == 0)
        ids = np.concatenate([[0], np.cumsum(~goes_on)])[: len(tokens)].astype(np.intp)
        runs = np.zeros(self.present.shape, np.intp)
        np.maximum.at(runs, (owners, units), np.bincount(ids)[ids])
        return runs

    @cached_property
    def held(self) -> Bools:
        """[texts, units]: as `present`, but "suburban" is no misspelling of "urban"."""
        letters = np.array([unit[0] for unit in self.question.units])
        starts_alike = self.view.texts.first_letters[self._tokens, None] == letters
        return self._best(self._same | (self._hits & starts_alike))

    def inputs(self) -> Inputs:
        """Compute the network's inputs."""
        question, texts, present = self.question, self.view.texts, self.present
        runs, cosines = self._runs(), self._best(self._cosines)
        core = texts.total(texts.is_core)[self.kept]
        is_whole = (runs >= core[:, None]) & (self.cover[:, None] > 0.6)
        soft = np.maximum(self._hits, np.maximum(self._cosines, self._spelling**2))
        aligned = self._best(np.where(soft == soft.max(1, keepdims=True), soft, 0))
        forms = np.array([texts.form_ids.get(unit, -1) for unit in question.units])
        covers = present * self.cover[:, None]
        rarity = np.maximum(present.sum(0), 1) ** -0.5
        acronyms = self.acronyms
        pairs = [
            present,
            self._best(texts.forms[self._tokens, None] == forms),
            self._best(self._spelling) ** 2,
            cosines,
            cosines * np.exp(8 * (cosines - cosines.max(0))),
            aligned,
            texts.vectors[self.kept] @ question.meanings.T,
            runs > 1,
            np.log1p(runs) / 3,
            runs / self.lengths[:, None],
            is_whole,
            present & (runs == runs.max(0)),
            present & (runs < (runs * is_whole).max(0)),
            covers,
            present & (covers == covers.max(0)),
            present * rarity,
            acronyms,
            self._best(self._abbreviations()),
        ]
        roles = texts.roles[self.kept]
        units = [
            *question.features(),
            *((covers * (roles == role)[:, None]).max(0) for role in range(len(ROLES))),
            *(pair.max(0) for pair in (present, is_whole, cosines, runs > 1, acronyms)),
            present.any(0) * rarity,
            self.in_title,
        ]
        slots = np.concatenate([self.view.features, np.stack(self._conditions(), -1)], -1)
        return Inputs(
            question.buckets(),
            _with_vectors(units, question.meanings),
            _with_vectors(
                self._texts(texts, soft.max(1), is_whole.max(1)), texts.vectors[self.kept]
            ),
            _bytes(np.stack(pairs, -1, dtype=np.float32)),
            _bytes(slots),
            self.links,
        )

    def _abbreviations(self) -> Bools:
        """Match tokens and words of which one begins the other, as "pop" and "population"."""
        texts = self.view.texts
        found = np.zeros((len(texts.stem_ids) + 1, len(self.question)), bool)
        for unit, stem in enumerate(self.question.stems):
            if len(stem) > 2 and stem.isalpha() and self.question.is_content[unit]:
                found[texts.stems_like(stem), unit] = True
            elif len(stem) == 4 and stem.isdigit():  # 2019 is FY19; the last row is for no stem
                found[texts.stem_ids.get(stem[2:].lstrip("0"), -1), unit] = True
        return found[texts.stems[self._tokens]]

    @cached_property
    def acronyms(self) -> Bools:
        """Match "ASMs" in the question to "available seat miles" in the table, and the reverse."""
        question, texts = self.question, self.view.texts
        initials = np.array([texts.initials[text] for text in self.kept.tolist()])[:, None]
        short = [unit.removesuffix("s") or unit for unit in question.units]
        found: Bools = (initials == np.array(short)) & question.is_content
        content = np.flatnonzero(question.is_content)
        letters = "".join(question.units[unit][0] for unit in content)
        for size in (2, 3, 4):
            for start in range(len(letters) - size + 1):
                for acronym in (letters[start : start + size], letters[start : start + size] + "s"):
                    if (
                        acronym in texts.form_ids
                        and acronym not in STOP_WORDS
                        and acronym.isalpha()
                    ):
                        is_it = self._best(texts.forms[self._tokens] == texts.form_ids[acronym])
                        found[np.ix_(is_it, content[start : start + size])] = True
        return found

    def _texts(self, texts: Texts, soft: Floats, is_whole: Bools) -> Sequence[np.ndarray]:
        tokens, hits, weights = self._tokens, self._hits.any(1), self._weights
        is_essential = weights == 1
        gist = unit_length(self.question.is_content @ self.question.meanings)
        return [
            *(texts.roles[self.kept] == role for role in range(len(ROLES))),
            self.cover,
            self._mean(hits, weights * texts.rarity[tokens] ** 2),
            self._mean(soft, weights),
            self._mean(soft, weights * texts.rarity[tokens] ** 2),
            1 - self._best((1 - soft) * is_essential),
            self._best(hits * is_essential * texts.rarity[tokens]),
            self._best(~hits * is_essential * texts.rarity[tokens]),
            self._best(~hits & texts.is_numeral[tokens]),
            self._mean(texts.is_numeral[tokens], weights),
            np.log1p(np.add.reduceat(hits * weights, self._starts)) / 3,
            np.log1p(np.add.reduceat(~hits * weights, self._starts)) / 3,
            is_whole,
            *texts.cues[self.kept].T,
            texts.vectors[self.kept] @ gist,
        ]

    def _conditions(self) -> list[np.ndarray]:
        """Say which slots meet each condition, and how near to it their headers are named."""
        question, view = self.question, self.view
        nothing = np.zeros(view.cells.shape)
        features: list[np.ndarray] = [nothing] * (3 * COMPARISONS)
        for number, condition in enumerate(question.comparisons[:COMPARISONS]):
            span = np.flatnonzero(question.covers(condition.start, condition.end))
            if span.size:
                distance = np.abs(np.arange(len(question))[:, None] - span).min(1)
                nearness = (distance > 0) * question.is_content * 2 / (1 + distance)
                named = ((self.present * nearness).max(1) * self.cover)[self.links]
                features[3 * number : 3 * number + 3] = (
                    view.quantities.meet(condition, view.where, view.amounts),
                    named[..., 1 : 1 + LEVELS].max(-1),
                    named[..., 1 + LEVELS :].max(-1),
                )
        dates = (view.quantities.meet(date, view.where, view.amounts) for date in question.dates)
        return [*features, sum(dates, nothing)]


def _with_vectors(features: Sequence[np.ndarray], vectors: Floats) -> Ints:
    return _bytes(beside(np.array(features, np.float32).T, _VECTOR_GAIN * vectors))


def _bytes(features: Floats) -> Ints:
    return np.ascontiguousarray(np.rint(features.clip(-1, 1) * LEVELS_OF_ONE), np.int8)
