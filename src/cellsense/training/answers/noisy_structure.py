"""A structure model that errs on purpose.

The shipped one has seen the training tables and is nearly always right on them. Answers have to
survive the mistakes that it makes on a user's.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from cellsense.structure import StructureModel
from cellsense.structure.network.model import Scores
from cellsense.structure.network.window import Window
from cellsense.values import Values

_NOISE = 1.7, 1.7, 2.6  # in log odds: for each row, each column and each slot


class DoubtfulModel:
    """Shakes another model's odds, so that it errs where that one was least sure."""

    def __init__(self, model: StructureModel, seed: int) -> None:
        self.name, self._model, self._rng = model.name, model, np.random.default_rng(seed)
        self.relations = model.relations

    def predict(self, values: Values, window: Window) -> Scores:
        """Score each slot."""
        scores = self._model.predict(values, window)
        height, width, labels = scores.zones.shape
        shapes = (height, 1, labels), (1, width, labels), (height, width, labels)
        noise = sum(
            self._rng.normal(0, size, shape) for size, shape in zip(_NOISE, shapes, strict=True)
        )
        zones = (scores.zones + 5e-4) * np.exp(noise)
        return replace(scores, zones=(zones / zones.sum(-1, keepdims=True)).astype(np.float32))
