"""Fills in the labels that are written once for several rows or columns, and not merged."""

import numpy as np

from cellsense.core.arrays import Ints, is_new
from cellsense.structure.relations.decisions import NEXT, PREVIOUS
from cellsense.structure.relations.lines import LabelledLines


def spread_labels(lines: LabelledLines, spans: Ints) -> Ints:
    """Give the blanks the labels that `spans` point them to, within the label around them."""
    cells = np.where(lines.is_header[:, None], -1, lines.labels)
    own = np.arange(len(cells))
    restarts = np.zeros(len(cells), bool)
    for level, labels in enumerate(cells.T):
        if spans[:, level].any():
            is_blank = labels < 0
            takes = is_blank & (spans[:, level] == PREVIOUS) & ~restarts
            labels[:] = labels[np.maximum.accumulate(own * ~takes)]
            takes = is_blank & (spans[:, level] == NEXT) & ~np.append(restarts[1:], True)
            labels[:] = labels[np.minimum.accumulate(np.where(takes, own[-1], own)[::-1])[::-1]]
        # A code on every line is no group around the label beside it.
        starts = is_new(labels)
        if not starts.all():
            restarts |= starts & (labels >= 0)
    return np.where(lines.is_header[:, None], lines.labels, cells)
