"""Runs an answer model on a view, and says how far its best guess can be trusted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np

from cellsense.core.model_folder import SHIPPED, open_network, opened, read_config
from cellsense.questions.network.decoding import Decoder, Guess, Scores
from cellsense.questions.network.evidence import Evidence, Grounds
from cellsense.questions.network.features import FEATURE_VERSION, Match
from cellsense.questions.network.shortlist import Shortlist

DEFAULT = SHIPPED / "answers-v1"
TASK = "answers"
RCI_ARCHITECTURE = "rgcn-rci"  # the paper's model


class CellPicker(Protocol):
    """Anything that picks the cells that answer a question."""

    name: str
    sure_above: float

    def answer(self, match: Match, shortlists: Sequence[Shortlist] = ()) -> tuple[Guess, float]:
        """Give the likeliest answer and the confidence in it."""


class AnswerModel:
    """A model folder, on ONNX Runtime."""

    def __init__(self, folder: Path) -> None:
        config = read_config(folder)
        self.name = folder.name
        self.sure_above: float = config["sure_above"]
        self._weights = np.array([config["calibration"].get(name, 0) for name in Evidence._fields])
        self._network = open_network(folder, FEATURE_VERSION)

    def guess(self, match: Match, shortlists: Sequence[Shortlist] = ()) -> tuple[Grounds, Evidence]:
        """Give the likeliest answers, even where the table seems to have none."""
        inputs = {name: array[None] for name, array in match.inputs()._asdict().items()}
        inputs["mask"] = np.ones((1, *match.view.cells.shape), np.int8)
        scores = Scores(*(output[0] for output in self._network.run(Scores._fields, inputs)))
        grounds = Grounds(match, Decoder(match, scores, shortlists).guesses())
        return grounds, grounds.evidence(math.exp(scores.operations[0]))

    def answer(self, match: Match, shortlists: Sequence[Shortlist] = ()) -> tuple[Guess, float]:
        """Give the likeliest answer and the confidence in it."""
        grounds, evidence = self.guess(match, shortlists)
        return grounds.guesses[0], self.confidence(evidence, grounds.rule_out_being_sure())

    def confidence(self, evidence: Evidence, is_doubted: bool) -> float:
        """Estimate the chance that a guess is right."""
        return min(1 / (1 + math.exp(-float(self._weights @ evidence))), 0.5 if is_doubted else 1)


def load_answer_model(folder: str | PathLike[str] | None = None) -> AnswerModel:
    """Load the model of this architecture in `folder`, or the shipped one."""
    return _shipped() if folder is None else opened(AnswerModel, Path(folder))


@cache
def _shipped() -> AnswerModel:
    return AnswerModel(DEFAULT)
