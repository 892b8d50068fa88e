"""Runs a structure model over a window."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, pairwise
from os import PathLike
from pathlib import Path
from typing import Protocol

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.core.cells import FIELD_ROLES, HEADER_TYPES, ROLES, TableKind
from cellsense.core.model_folder import SHIPPED, open_network, opened
from cellsense.structure.network.features import FEATURE_VERSION, describe
from cellsense.structure.network.window import Window
from cellsense.structure.relations.model import RelationModel, load_relations
from cellsense.values import Values

DEFAULT = SHIPPED / "structure-v1"
TASK, ARCHITECTURE = "structure", "grid"
# The network's outputs, side by side in this order. The last two are not exclusive classes.
HEADS = {
    "zones": (*ROLES, "title", "note", "outside"),
    "header_types": HEADER_TYPES,
    "field_roles": FIELD_ROLES,
    "kinds": tuple(TableKind),
    "edges": ("top", "left", "bottom", "right"),
    "totals": ("row", "column"),
}
_STARTS = tuple(accumulate(map(len, HEADS.values()), initial=0))


@dataclass(frozen=True, eq=False)
class Scores:
    """Probabilities [rows, columns, labels] over a window, with the labels of `HEADS`."""

    zones: Floats
    header_types: Floats
    field_roles: Floats
    kinds: Floats  # of the table that the slot is in
    edges: Floats  # that the slot is on that edge of its table
    totals: Floats  # that its row, or its column, sums others

    @cached_property
    def joined(self) -> Floats:
        """All the labels side by side."""
        return np.concatenate([getattr(self, head) for head in HEADS], -1)

    @classmethod
    def split(cls, joined: Floats) -> Scores:
        """Part labels that stand side by side."""
        return cls(*(joined[..., start:stop] for start, stop in pairwise(_STARTS)))


class StructureModel(Protocol):
    """Anything that scores the slots of a window."""

    name: str
    relations: RelationModel

    def predict(self, values: Values, window: Window) -> Scores:
        """Score each slot."""


class GridModel:
    """The shipped architecture, on ONNX Runtime."""

    def __init__(self, folder: Path) -> None:
        self.name = folder.name
        self.relations = load_relations(folder)
        self._network = open_network(folder, FEATURE_VERSION)

    def predict(self, values: Values, window: Window) -> Scores:
        """Score each slot."""
        features = describe(values, window)
        inputs = {
            "slots": features.slots[None],
            "text_ids": features.text_ids[None].astype(np.int64),
            "meanings": features.meanings,
            "bags": features.bags.astype(np.int64),
        }
        return Scores(*(output[0] for output in self._network.run(list(HEADS), inputs)))


def load_model(folder: str | PathLike[str] | None = None) -> StructureModel:
    """Load the model of this architecture in `folder`, or the shipped one."""
    return _shipped() if folder is None else opened(GridModel, Path(folder))


@cache
def _shipped() -> GridModel:
    return GridModel(DEFAULT)
