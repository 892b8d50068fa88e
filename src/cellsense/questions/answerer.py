"""Answers a question from whichever of some tables holds the answer."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from cellsense.errors import CellsenseError
from cellsense.questions.answer import Answer
from cellsense.questions.model import CellPicker
from cellsense.questions.network.decoding import Guess
from cellsense.questions.network.features import Match
from cellsense.questions.network.index import Index, rank_tables
from cellsense.questions.network.question import MAX_UNITS, Question
from cellsense.questions.network.shortlist import Shortlister
from cellsense.questions.network.view import View
from cellsense.structure.layout import Layout

_TABLES_READ = 4  # by the network, for one question
_LEAST_WEIGHT = 0.01


class Answerer:
    """Answers questions over some tables, keeping what it learns of each between questions."""

    def __init__(self, layouts: Sequence[Layout], *, model: CellPicker) -> None:
        self._model = model
        self._indexes = [Index(layout) for layout in layouts if (layout.grid >= 0).any()]
        self._lines = {
            index: (Shortlister(index, 0), Shortlister(index, 1)) for index in self._indexes
        }
        self._views: dict[Index, View] = {}

    def ask(self, question: str) -> Answer:
        """Give the best guess, which is sure only if no other table offers a different one."""
        asked = Question(question)
        if not len(asked):
            raise CellsenseError("the question has no words")
        if asked.is_cut:
            raise CellsenseError(
                f"the question is too long: the limit is {MAX_UNITS} words or Chinese characters"
            )
        if not self._indexes:
            raise CellsenseError("there is no table to answer from")
        weights = rank_tables(self._indexes, asked)
        tables = np.argsort(-weights, stable=True)[:_TABLES_READ]
        tables = tables[weights[tables] >= _LEAST_WEIGHT]
        guesses, confidences = zip(
            *(self._guess(asked, self._indexes[t]) for t in tables), strict=True
        )
        support = weights[tables] * confidences
        best = int(support.argmax())
        guess = guesses[best]
        agrees = [other.result.values == guess.result.values for other in guesses]
        confidence = float(confidences[best] * support[agrees].sum() / support.sum())
        return Answer(
            question=question,
            values=guess.result.values,
            operation=guess.public_name,
            confidence=round(confidence, 3),
            is_sure=confidence >= self._model.sure_above,
            model=self._model.name,
            layout=self._indexes[tables[best]].layout,
            slots=guess.result.slots,
            compared_slots=guess.result.compared,
        )

    def _guess(self, question: Question, index: Index) -> tuple[Guess, float]:
        rows, columns = shortlists = [lines.shortlist(question) for lines in self._lines[index]]
        view = self._views.get(index) or View(index.quantities, rows.lines, columns.lines)
        if rows.classes is None and columns.classes is None:
            self._views[index] = view
        return self._model.answer(Match(question, view), shortlists)
