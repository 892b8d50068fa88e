"""Trees of rows, held as each row's parent, or -1."""

import numpy as np

from cellsense.core.arrays import Bools, Ints, distinct


def parents_by_depth(depths: Ints) -> Ints:
    """Give each row the nearest before it that is less deep."""
    own, parents = np.arange(len(depths)), np.full(len(depths), -1)
    for depth in distinct(depths)[0][1:].tolist():
        nearest = np.maximum.accumulate(np.where(depths < depth, own, -1))
        parents = np.where(depths == depth, nearest, parents)
    return parents


def nearest_ancestors(parents: Ints, is_wanted: Bools) -> Ints:
    """Give each row's nearest ancestor among the wanted rows."""
    nearest = parents
    while (passed := (nearest >= 0) & ~is_wanted[nearest]).any():
        nearest = np.where(passed, parents[nearest], nearest)
    return nearest
