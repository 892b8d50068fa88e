"""Runs an answer model on a view, and says how far its best guess can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cellsense.model_folder import SHIPPED, open_network, read_config
from cellsense.questions.decoding import Decoder, Guess, Scores
from cellsense.questions.features import FEATURE_VERSION, Match
from cellsense.questions.programs import Operation
from cellsense.questions.shortlist import Shortlist

DEFAULT = SHIPPED / "answers-v1"
TASK = "answers"
RCI_ARCHITECTURE = "rgcn-rci"  # the paper's model, which has `name`, `sure_above` and `answer`


class Evidence(NamedTuple):
    """What a guess's confidence is a logistic function of."""

    constant: float
    log_probability: float
    log_doubt: float
    log_rival: float  # the probability of the next best answer
    log_answerable: float
    log_unanswerable: float
    matched_share: float  # of the question's content words
    has_stray_number: float
    is_computed: float
    is_several: float  # more than one value


class AnswerModel:
    """A model folder, on ONNX Runtime."""

    def __init__(self, folder: Path) -> None:
        config = read_config(folder)
        self.name = folder.name
        self.sure_above: float = config["sure_above"]
        self._weights = np.array([config["calibration"][name] for name in Evidence._fields])
        self._network = open_network(folder, FEATURE_VERSION)

    def guess(self, match: Match, shortlists: Sequence[Shortlist] = ()) -> tuple[Guess, Evidence]:
        """Give the likeliest answer, even where the table seems to have none."""
        inputs = {name: array[None] for name, array in match.inputs()._asdict().items()}
        inputs["mask"] = np.ones((1, *match.view.cells.shape), np.int8)
        scores = Scores(*(output[0] for output in self._network.run(Scores._fields, inputs)))
        best, *rivals = Decoder(match.view, scores, shortlists).guesses()
        question, unanswerable = match.question, math.exp(scores.operations[0])
        is_matched = match.present.any(0) | match.in_title
        for condition in question.comparisons + question.dates:
            is_matched |= question.covers(condition.start, condition.end)
        rival = rivals[0].probability if rivals else 0
        return best, Evidence(
            constant=1.0,
            log_probability=_log(best.probability),
            log_doubt=_log(1 - best.probability),
            log_rival=_log(rival),
            log_answerable=_log(1 - unanswerable),
            log_unanswerable=_log(unanswerable),
            matched_share=float(
                is_matched[question.is_content].sum() / max(question.is_content.sum(), 1)
            ),
            has_stray_number=float((~is_matched & question.is_numeral).any()),
            is_computed=float(best.operation != Operation.LOOKUP),
            is_several=float(len(best.result.values) > 1),
        )

    def answer(self, match: Match, shortlists: Sequence[Shortlist] = ()) -> tuple[Guess, float]:
        """Give the likeliest answer and the confidence in it."""
        guess, evidence = self.guess(match, shortlists)
        return guess, self.confidence(evidence)

    def confidence(self, evidence: Evidence) -> float:
        """Estimate the chance that a guess is right."""
        return 1 / (1 + math.exp(-float(self._weights @ evidence)))


def _log(chance: float) -> float:
    return math.log(max(chance, 0) + 0.002)


def load_answer_model(folder: str | PathLike[str] | None = None) -> AnswerModel:
    """Load the model in `folder`; the shipped one if that is None, or is for another task."""
    if folder is None or (config := read_config(Path(folder))).get("task") != TASK:
        return _shipped()
    if config.get("architecture") != RCI_ARCHITECTURE:
        return AnswerModel(Path(folder))
    model: AnswerModel = import_module("cellsense.papers").load_rci(Path(folder))
    return model


@cache
def _shipped() -> AnswerModel:
    return AnswerModel(DEFAULT)
