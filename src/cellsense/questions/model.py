"""An answer model's folder: the cell network, and the ranker that weighs its guesses and plans."""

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
from cellsense.questions.network.features import FEATURE_VERSION, Match
from cellsense.questions.network.shortlist import Shortlist
from cellsense.questions.ranker import RANKER, Ranker

DEFAULT = SHIPPED / "answers-v1"
TASK = "answers"
RCI_ARCHITECTURE = "rgcn-rci"  # the paper's model


class CellPicker(Protocol):
    """Anything that picks the cells that answer a question."""

    name: str
    sure_above: float
    ranker: Ranker | None  # with none, no plans are made, and a guess's chance is its confidence

    def guesses(
        self, match: Match, shortlists: Sequence[Shortlist] = ()
    ) -> tuple[list[Guess], float]:
        """Give the likeliest answers, and the chance that the table has none."""


class CellNetwork:
    """The network of a model folder, on ONNX Runtime."""

    sure_above = 1.0
    ranker: Ranker | None = None

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self._network = open_network(folder, FEATURE_VERSION)

    def guesses(
        self, match: Match, shortlists: Sequence[Shortlist] = ()
    ) -> tuple[list[Guess], float]:
        """Give the likeliest answers, and the chance that the table has none."""
        inputs = {name: array[None] for name, array in match.inputs()._asdict().items()}
        inputs["mask"] = np.ones((1, *match.view.cells.shape), np.int8)
        scores = Scores(*(output[0] for output in self._network.run(Scores._fields, inputs)))
        return Decoder(match, scores, shortlists).guesses(), math.exp(scores.operations[0])


class AnswerModel(CellNetwork):
    """A network and its ranker. A folder with no ranker of its own takes the shipped one."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        folder = folder if (folder / RANKER).exists() else DEFAULT
        self.sure_above, self.ranker = read_config(folder)["sure_above"], Ranker.load(folder)


def load_answer_model(folder: str | PathLike[str] | None = None) -> AnswerModel:
    """Load the model of this architecture in `folder`, or the shipped one."""
    return _shipped() if folder is None else opened(AnswerModel, Path(folder))


@cache
def _shipped() -> AnswerModel:
    return AnswerModel(DEFAULT)
