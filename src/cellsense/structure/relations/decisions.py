"""Everything that is decided about the lines of one axis, by the network or by a user."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.structure.hints import LabelKind, RunOn
from cellsense.structure.relations.lines import LabelledLines

# In arrays, a label is its position here.
LABEL_KINDS, RUN_ONS = tuple(LabelKind), tuple(RunOn)
MEASURE, MEMBER, DIMENSION, UNIT, COMPOUND, IGNORED = range(len(LABEL_KINDS))
NEITHER, PREVIOUS, NEXT = range(3)  # whose label a blank takes, or whose text a row continues
PLAIN, SUM, SUMMARY = range(3)
# The network's heads, with their number of classes. The first two are by line and level.
HEADS = {"spans": 3, "kinds": len(LABEL_KINDS), "totals": 3, "run_ons": len(RUN_ONS)}
QUESTIONS = (*HEADS, "parents")


@dataclass(frozen=True, eq=False)
class Decisions:
    """Arrays by line, or by line and level. Overrides write into them."""

    spans: Ints
    kinds: Ints
    totals: Ints
    run_ons: Ints
    parents: Ints  # a line, or -1
    chances: dict[str, Floats]  # for each of the above, that it is right; 1 where it is stated

    @classmethod
    def blank(cls, lines: LabelledLines) -> Decisions:
        """Leave a table as it stands: columns are measures, rows members, and none related."""
        shape = lines.labels.shape
        arrays = (
            np.zeros(shape, np.int8),
            np.full(shape, MEASURE if lines.axis else MEMBER, np.int8),
            np.zeros(len(lines), np.int8),
            np.zeros(len(lines), np.int8),
            np.full(len(lines), -1),
        )
        chances: dict[str, Floats] = {
            name: np.ones(array.shape) for name, array in zip(QUESTIONS, arrays, strict=True)
        }
        return cls(*arrays, chances)
