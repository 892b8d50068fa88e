"""The input of both networks: things on a page, each with a neighbour on four sides."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Floats, Ints

FEATURE_VERSION = 1
LEFT, RIGHT, UP, DOWN = range(4)


class Graph(NamedTuple):
    """The phrases of a page, or the slots of a table."""

    features: Floats  # [nodes, features]
    neighbours: Ints  # [nodes, 4]; a node with none on a side stands there itself
    groups: Ints  # [nodes, 2]: its line and its column, each a number below the count of nodes


def squashed(lengths: NDArray[Any]) -> Floats:
    """Bring lengths in ems to about -2 to 2, keeping small differences plain."""
    small: Floats = np.sign(lengths) * np.log1p(4 * np.minimum(np.abs(lengths), 100)) / 2.5
    return small


def stacked(flags: Sequence[NDArray[Any]], lengths: Sequence[NDArray[Any]]) -> Floats:
    """Put features side by side: some as they are, then lengths in ems."""
    return np.vstack([np.array(flags, np.float32), squashed(np.array(lengths, np.float32))]).T


def components(count: int, firsts: Ints, seconds: Ints) -> Ints:
    """Name each node after the lowest one that a chain of the given pairs links it to."""
    labels = np.arange(count)
    while (differ := labels[firsts] != labels[seconds]).any():
        ones, others = labels[firsts[differ]], labels[seconds[differ]]
        np.minimum.at(labels, np.maximum(ones, others), np.minimum(ones, others))
        while (labels[labels] != labels).any():
            labels = labels[labels]
    return labels


def members(labels: Ints) -> list[Ints]:
    """List the places of each label, the lowest label first."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
