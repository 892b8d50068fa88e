"""Fits an answer model's confidence to how often its guesses are right on held-out questions."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellsense.questions.model import AnswerModel
from cellsense.questions.network.decoding import Guess
from cellsense.questions.network.evidence import Evidence
from cellsense.questions.network.features import Match
from cellsense.questions.network.question import Question
from cellsense.questions.network.view import View
from cellsense.training.answers.corpus import Table, foreign_question
from cellsense.training.answers.search import are_answers
from cellsense.training.answers.sets import Posed

_FOREIGN = 0.15  # questions asked of the wrong table, for each real one
_RIDGE = 1.0
_NEWTON_STEPS = 25


class Trial(NamedTuple):
    """How one guess turned out."""

    evidence: Evidence
    is_right: bool
    is_answerable: bool
    is_doubted: bool = False  # whatever the evidence


def try_out(model: AnswerModel, tables: Sequence[Table]) -> Iterator[Trial]:
    """Ask each table its own questions, and some that belong to other tables."""
    rng = random.Random(0)
    for view, questions in tables:
        for posed in questions:
            grounds, evidence = model.guess(Match(Question(posed.text), view))
            is_right = _is_right(grounds.guesses[0], posed, view)
            yield Trial(evidence, is_right, True, grounds.rule_out_being_sure())
            if rng.random() < _FOREIGN and (text := foreign_question(view, tables, rng)):
                grounds, evidence = model.guess(Match(Question(text), view))
                yield Trial(evidence, False, False, grounds.rule_out_being_sure())


def _is_right(guess: Guess, posed: Posed, view: View) -> bool:
    if posed.answers:
        shown = view.layout.values.texts(view.cells.ravel()[guess.result.slots])
        return any(are_answers(values, posed.answers) for values in (guess.result.values, shown))
    wanted = [row * len(view.columns) + column for row, column in posed.cells]
    return set(view.anchors[wanted].tolist()) == set(view.anchors[guess.result.slots].tolist())


def fit_confidence(trials: Sequence[Trial]) -> dict[str, float]:
    """Fit the weights of a logistic regression on the evidence, by Newton's method."""
    evidence = np.array([trial.evidence for trial in trials])
    is_right = np.array([trial.is_right for trial in trials])
    weights, ridge = np.zeros(evidence.shape[1]), _RIDGE * np.eye(evidence.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-evidence @ weights))
        curvature = (evidence.T * chances * (1 - chances)) @ evidence + ridge
        weights += np.linalg.solve(curvature, evidence.T @ (is_right - chances) - ridge @ weights)
    return dict(zip(Evidence._fields, weights.round(4).tolist(), strict=True))


def summarise(trials: Sequence[Trial], model: AnswerModel) -> dict[str, float]:
    """Give the accuracy of some trials, and what `is_sure` makes of them, in percent."""
    _, right, answerable, _ = zip(*trials, strict=True)
    is_right, is_answerable = np.array(right), np.array(answerable)
    is_sure = (
        np.array([model.confidence(t.evidence, t.is_doubted) for t in trials]) >= model.sure_above
    )
    shares = {
        "accuracy": is_right[is_answerable],
        "sure_share": is_sure[is_answerable],
        "accuracy_when_sure": is_right[is_answerable & is_sure],
        "unanswerable_unsure": ~is_sure[~is_answerable],
    }
    figures = {
        name: round(100 * float(hits.mean()), 1) for name, hits in shares.items() if hits.size
    }
    return {"questions": int(is_answerable.sum()), **figures}
