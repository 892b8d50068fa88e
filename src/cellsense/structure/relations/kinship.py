"""Groups the lines, and the labels, that an author would treat alike.

The network pools what it finds within each group, so that like things are decided alike.
"""

import numpy as np

from cellsense.core.arrays import Ints, distinct, indices, is_new
from cellsense.structure.relations.lines import LabelledLines

LINE_KINSHIPS, LABEL_KINSHIPS = 4, 2
_PRIME = 1_000_003


def line_kin(lines: LabelledLines, chosen: Ints, looks: Ints, shapes: Ints) -> Ints:
    """Group lines by look, by their neighbours' looks too, by innermost label, and by section.

    `shapes` stand for the labels [lines, levels], whatever their digits.
    """
    written = lines.is_written[chosen]
    looks = looks * _PRIME + written @ (1 << np.arange(written.shape[1]) % 16)
    around = np.concatenate([[-1], looks, [-1]])
    leaves = shapes[np.arange(len(chosen)), np.maximum(lines.last_level[chosen], 0)]
    starts = (lines.is_written & is_new(lines.labels.T).T)[:, :-1].any(1) | ~lines.has_values
    situations = (around[:-2] * _PRIME + looks) * _PRIME + around[2:]
    return _numbered([looks, situations, leaves, starts.cumsum()[chosen]])


def label_kin(cells: Ints, shapes: Ints) -> Ints:
    """Group the labels of each level by their shape, and by the labels that they stand over."""
    covered = np.zeros(cells.shape, np.int64)
    for level in range(cells.shape[1] - 1):
        starts = is_new(cells[:, level]) & (cells[:, level] >= 0)
        starts[0] = True
        sums = np.add.reduceat(shapes[:, level + 1 :].sum(1), indices(starts))
        covered[:, level] = sums[starts.cumsum() - 1]
    return _numbered([shapes, covered * 2 + (cells >= 0)])


def _numbered(keys: list[Ints]) -> Ints:
    """Stack keys along a last axis, as small numbers."""
    return np.moveaxis(distinct(np.array(keys))[1], 0, -1)
