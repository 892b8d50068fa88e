"""Run the two networks: one for the phrases of a page, one for the slots of a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.core.model_folder import SHIPPED, open_network, opened
from cellsense.readers.pdf.graph import FEATURE_VERSION, Graph

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

FOLDER = SHIPPED / "pdf-v1"


class Chances(NamedTuple):
    """What a network makes of a graph."""

    classes: Floats  # [nodes, classes]
    links: Floats  # [nodes, 4, 2]; 0 where there is no neighbour


def predict(name: Literal["page", "table"], graph: Graph) -> Chances:
    """Run a network. Where two nodes are each other's neighbours, their answers are averaged."""
    neighbours = graph.neighbours
    inputs = {
        "features": np.ascontiguousarray(graph.features, np.float32),
        "neighbours": neighbours.astype(np.int64),
        "groups": graph.groups.astype(np.int64),
    }
    classes, links = opened(_open, FOLDER / name).run(None, inputs)
    own, opposite = np.arange(len(neighbours))[:, None], np.arange(4) ^ 1
    is_mutual = neighbours[neighbours, opposite] == own
    links = np.where(is_mutual[..., None], (links + links[neighbours, opposite]) / 2, links)
    classes = np.exp(classes - classes.max(1, keepdims=True))
    links = (1 + np.tanh(links / 2)) / 2 * (neighbours != own)[..., None]
    return Chances(classes / classes.sum(1, keepdims=True), links)


def _open(folder: Path) -> "InferenceSession":
    return open_network(folder, FEATURE_VERSION)
