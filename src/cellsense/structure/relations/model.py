"""Runs a relation model over the lines of one axis."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.model_folder import SHIPPED, open_network, opened
from cellsense.structure.network.window import thin_out
from cellsense.structure.relations.decisions import QUESTIONS, Decisions
from cellsense.structure.relations.decoding import decode
from cellsense.structure.relations.features import FEATURE_VERSION, describe
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.totals.finder import TotalFinder

DEFAULT = SHIPPED / "relations-v1"
SUBFOLDER = "relations"  # of a structure model's folder
ARCHITECTURE = "lines"
BUDGET = (160, 400)  # the rows, and the columns, that the network aims to stay within


class RelationModel:
    """A model folder, on ONNX Runtime."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._network = open_network(folder, FEATURE_VERSION)

    def decide(self, lines: LabelledLines, sums: TotalFinder) -> Decisions:
        """Decide on each of some lines, given what arithmetic has found among them."""
        shown, stand_ins = choose_lines(lines, sums, BUDGET[lines.axis])
        features = describe(lines, sums, shown)
        inputs = {
            name: array.astype(np.float32 if array.dtype.kind == "f" else np.int64, copy=False)
            for name, array in features._asdict().items()
        }
        scores = dict(zip(QUESTIONS, self._network.run(QUESTIONS, inputs), strict=True))
        return decode(lines, sums, scores, features.candidates, shown, stand_ins)


def choose_lines(lines: LabelledLines, sums: TotalFinder, budget: int) -> tuple[Ints, Ints]:
    """Show lines that look alike only a few times; give those shown, and each line's stand-in."""
    own = np.arange(len(lines))
    if len(lines) <= budget:
        return own, own
    signatures = lines.looks * 8191 + lines.cues
    signatures[list(sums.parts)] *= 3
    traits = np.diff(lines.places, prepend=0) > 1, lines.is_header, *lines.is_written.T
    for trait in traits:
        signatures = signatures * 7 + trait
    return thin_out(signatures, (own < budget // 5) | (own >= len(own) - budget // 10), budget)


def load_relations(folder: Path | None = None) -> RelationModel:
    """Load the relation model inside a structure model's folder; the shipped one if it has none."""
    if folder is not None and (folder / SUBFOLDER).is_dir():
        return opened(RelationModel, folder / SUBFOLDER)
    return _shipped()


@cache
def _shipped() -> RelationModel:
    return RelationModel(DEFAULT)
