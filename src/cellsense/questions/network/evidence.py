"""What a guess's confidence rests on."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cellsense.core.cells import TableKind
from cellsense.questions.network.cues import COMPUTING, TOTAL
from cellsense.questions.network.decoding import Guess
from cellsense.questions.network.features import Match
from cellsense.questions.network.programs import Operation
from cellsense.questions.network.view import LEVELS
from cellsense.text import lexicon

_NAME = re.compile(r"(?<=[\w,] )[A-Z][^\W\d_]+")  # capitalised within a sentence
_SUBJECT = re.compile(r"\b(?:did|does|for|by) (\w+)")
_BEYOND_CELLS = re.compile(
    r"^(?:what )?if\b|\b(?:suppose|explain|summari[sz]e|trend|forecast|predict)\b"
    r"|如果|假[如设]|解释|总结|趋势|如何影响"
)
_YES_OR_NO = re.compile(r"^(?:is|are|was|were|does|did|has)\b(?!.*\b(?:or|what|how)\b)|是否|是不是")
_WANTS_WORDS = re.compile(r"^(?:who|why)\b|谁|为什么|为啥|用途|用于什么|(?:名称|原因)是|叫什么")
_LONGEST_VERDICT = 4  # units, as in "not approved"
_NAMED = 0.3  # the share of a text that a question must hold to pick its line
_SLOTS_CHECKED = 12


class Evidence(NamedTuple):
    """The terms of the logistic function that gives a confidence."""

    constant: float
    log_probability: float
    log_doubt: float
    log_rival: float  # the probability of the next best answer
    log_answerable: float
    log_unanswerable: float
    matched_share: float  # of the question's content words
    explained_share: float  # the same, by the answer's own row, column and headers
    has_stray_number: float
    is_computed: float
    is_several: float  # more than one value
    log_length: float  # of the longest text given, of which only a part may be wanted
    named_share: float  # of the least named of the answer's innermost headers
    has_unused_name: float  # a header is said in full, and no cell of the answer lies under it
    log_units: float  # the length of the question
    is_irregular: float  # the table is a form
    structure_doubt: float  # that the table was misread
    log_slots: float  # the size of the view
    has_unused_cue: float  # a word such as "average" or "times" is in the question, not the table


class Grounds:
    """How far the words of a question bear out its best guess."""

    def __init__(self, match: Match, guesses: Sequence[Guess]) -> None:
        self.match, self.guesses = match, guesses
        question, view = match.question, match.view
        self._is_given = match.in_title.copy()
        for condition in question.comparisons + question.dates:
            self._is_given |= question.covers(condition.start, condition.end)
        self._is_stray = ~(self._is_given | match.present.any(0)) & question.is_content
        result = guesses[0].result
        used = np.concatenate([result.slots[:_SLOTS_CHECKED], result.compared[:_SLOTS_CHECKED]])
        is_used = (view.slots[..., None] == used).any(-1)
        self._leaves = match.links[is_used][:, 1::LEVELS]
        # The texts along the rows of the cells used, and along their columns.
        self._lines = [
            np.append(
                match.links[is_used][:, 1 + axis * LEVELS :][:, :LEVELS],
                match.links[..., 0].compress(is_used.any(1 - axis), axis),
            )
            for axis in (0, 1)
        ]

    def evidence(self, unanswerable: float) -> Evidence:
        """Gather the evidence, given the network's chance that the table has no answer."""
        match, question, (best, *rivals) = self.match, self.match.question, self.guesses
        is_explained = self._is_given | match.present[np.concatenate(self._lines)].any(0)
        is_name, is_lookup = (
            match.present[match.cover == 1].any(0),
            best.operation == Operation.LOOKUP,
        )
        content = max(question.is_content.sum(), 1)
        texts = [value for value in best.result.values[:_SLOTS_CHECKED] if isinstance(value, str)]
        return Evidence(
            constant=1.0,
            log_probability=_log(best.probability),
            log_doubt=_log(1 - best.probability),
            log_rival=_log(rivals[0].probability if rivals else 0),
            log_answerable=_log(1 - unanswerable),
            log_unanswerable=_log(unanswerable),
            matched_share=float(1 - self._is_stray.sum() / content),
            explained_share=float((is_explained & question.is_content).sum() / content),
            has_stray_number=float((self._is_stray & question.is_numeral).any()),
            is_computed=float(not is_lookup),
            is_several=float(len(best.result.values) > 1),
            log_length=math.log(max(map(len, map(lexicon.split, texts)), default=0) / 8 + 1),
            named_share=float(match.cover[self._leaves[self._leaves > 0]].min(initial=1)),
            has_unused_name=float((is_name & ~is_explained & question.is_content).any()),
            log_units=math.log(len(question)),
            is_irregular=float(not match.view.layout.is_regular),
            structure_doubt=1 - match.view.layout.confidence,
            log_slots=math.log(match.view.cells.size),
            has_unused_cue=float(is_lookup and (question.cues[COMPUTING] & self._is_stray).any()),
        )

    def rule_out_being_sure(self) -> bool:
        """Say whether the guess cannot be what was asked for, however well it scores."""
        values = self.guesses[0].result.values[:_SLOTS_CHECKED]
        texts = [value for value in values if isinstance(value, str)]
        is_verdict = (
            len(texts) == len(values) == 1 and len(lexicon.split(texts[0])) <= _LONGEST_VERDICT
        )
        return (
            self._says(_BEYOND_CELLS)
            or (self._says(_YES_OR_NO) and not is_verdict)
            or (self._says(_WANTS_WORDS) and not texts)
            or self._misses_a_name()
        )

    def _says(self, pattern: re.Pattern[str]) -> bool:
        """Say whether the question has a wording of its own, and not from the table."""
        question, is_matched = self.match.question, self.match.present.max(0)
        spans = (question.covers(*found.span()) for found in pattern.finditer(question.text))
        return any(not is_matched[span].all() for span in spans)

    def _misses_a_name(self) -> bool:
        """Say whether the question names what no row has, and the guess picks no row by name.

        "Toyota's sales" may be the total of a table that is all about Toyota, but one cannot tell.
        """
        match, question = self.match, self.match.question
        layout, texts = match.view.layout, match.view.texts
        picks = (match.cover > _NAMED) & ~(texts.says_total & (texts.lengths <= 2))[match.kept]
        if picks[self._lines[layout.kind == TableKind.HORIZONTAL]].any():
            return False
        is_stray = self._is_stray & ~np.any(question.cues, 0)
        names = {lexicon.fold(name) for name in _NAME.findall(question.original)}
        if layout.title:  # which would name what the whole table is about
            names |= set(_SUBJECT.findall(question.text))
        if any(
            stray and unit in names for stray, unit in zip(is_stray, question.units, strict=True)
        ):
            return True
        # Chinese has no capitals, so any stray word counts, where a total was not asked for.
        is_stray &= [lexicon.is_han(unit) for unit in question.units]
        is_total = layout.is_total.flat[self.guesses[0].result.slots[0]]
        return bool(
            is_total and not question.cues[TOTAL].any() and (is_stray[1:] & is_stray[:-1]).any()
        )


def _log(chance: float) -> float:
    return math.log(max(chance, 0) + 0.002)
