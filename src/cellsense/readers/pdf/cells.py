"""Merge the slots of a table's lattice into rows and cells."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.ranges import Range
from cellsense.readers.pdf.graph import DOWN, RIGHT
from cellsense.readers.pdf.lattice import Lattice
from cellsense.readers.pdf.model import Chances
from cellsense.readers.pdf.passages import Joiner, Passage
from cellsense.readers.pdf.slot_graph import HEADER, SAME_CELL, SAME_ROW

_FILLED_WEIGHT = 4  # of a slot with text in a vote, against a blank one
_SURE_LINK = 0.9


@dataclass(eq=False)
class PageTable:
    """A table, or as much of it as one page holds."""

    cells: dict[Range, Passage]  # the filled ones, in reading order
    xs: Floats  # the edges of its columns
    ys: Floats
    header_rows: int
    titles: list[Passage] = field(default_factory=list)
    notes: list[Passage] = field(default_factory=list)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows, and of columns."""
        return len(self.ys) - 1, len(self.xs) - 1


def merge_slots(lattice: Lattice, chances: Chances, joiner: Joiner) -> PageTable:
    """Make a table, going by what the network says of each slot and its neighbours."""
    links = chances.links.reshape(*lattice.shape, 4, 2)
    is_filled = np.zeros(lattice.shape, bool)
    is_filled[lattice.lines, lattice.columns] = True
    weights = 1 + (_FILLED_WEIGHT - 1) * (is_filled[:-1] | is_filled[1:])
    is_first = np.append(True, ((links[:-1, :, DOWN, SAME_ROW] - 0.5) * weights).sum(1) < 0)
    firsts, rows = np.flatnonzero(is_first), is_first.cumsum() - 1
    weights = 1 + (_FILLED_WEIGHT - 1) * (is_filled[:, :-1] | is_filled[:, 1:])
    rightward = np.add.reduceat(links[:, :-1, RIGHT, SAME_CELL] * weights, firsts)
    rightward /= np.add.reduceat(weights, firsts)
    downward = links[firsts[1:] - 1, :, DOWN, SAME_CELL]
    is_filled = np.logical_or.reduceat(is_filled, firsts)
    areas, owners = _areas(_runs(rightward, is_filled), downward, is_filled)
    contents = defaultdict(list)
    homes = owners[rows[lattice.lines], lattice.columns]
    for phrase, home in zip(lattice.phrases.tolist(), homes.tolist(), strict=True):
        contents[home].append(phrase)
    filled = np.array([areas[home] for home in contents])
    kept_rows, kept_columns = _needed(filled[:, ::2]), _needed(filled[:, 1::2])
    filled[:, ::2] = kept_rows.searchsorted(filled[:, ::2])
    filled[:, 1::2] = kept_columns.searchsorted(filled[:, 1::2])
    cells = zip(map(Range._make, filled.tolist()), map(joiner.join, contents.values()), strict=True)
    starts = firsts[kept_rows[1:]]
    inner = (lattice.bottoms[starts - 1] + lattice.tops[starts]) / 2
    votes = (chances.classes[:, HEADER] - 0.5).reshape(lattice.shape).sum(1)
    is_header = np.add.reduceat(votes, firsts) > 0
    return PageTable(
        dict(sorted(cells)),
        lattice.xs[[0, *kept_columns[1:], -1]],
        np.concatenate([[lattice.tops.min()], inner, [lattice.bottoms.max()]]),
        int(np.append(is_header[kept_rows], False).argmin()),
    )


def _runs(rightward: Floats, is_filled: Bools) -> Bools:
    """Say which slots join the next. Two texts stay apart unless each link between them is sure."""
    is_joined = rightward > 0.5
    for row in np.flatnonzero(is_joined.any(1)):
        for left, right in pairwise(np.flatnonzero(is_filled[row])):
            weakest = left + rightward[row, left:right].argmin()
            is_joined[row, weakest] = rightward[row, weakest] > _SURE_LINK
    return is_joined


def _areas(rightward: Bools, downward: Floats, is_filled: Bools) -> tuple[list[list[int]], Ints]:
    """Join slots into runs along each row, and runs into rectangles. Give each slot's area too."""
    height, width = is_filled.shape
    is_start = np.hstack([np.ones((height, 1), bool), ~rightward])
    owners = is_start.cumsum().reshape(height, width) - 1
    tops, lefts = np.nonzero(is_start)
    rights = lefts + np.bincount(owners.ravel())
    areas: list[list[int]] = np.stack([tops, lefts, tops + 1, rights], 1).tolist()
    has_text = np.bincount(owners.ravel(), is_filled.ravel()) > 0
    for row, column in np.argwhere(downward > 0.5).tolist():
        upper, lower = owners[row : row + 2, column].tolist()
        # Blanks take the width of the cell that reaches into them.
        keeper = upper if has_text[upper] or not has_text[lower] else lower
        top, left, _, right = areas[keeper]
        top = areas[upper][0]
        block = owners[top : row + 2, left:right]
        others = set(block.ravel().tolist()) - {keeper}
        is_inside = all(
            areas[other][0] >= top and areas[other][1] >= left and areas[other][3] <= right
            for other in others
        )
        texts = {other for other in others if has_text[other]}
        if others and is_inside and texts <= {lower} and downward[row, left:right].mean() > 0.5:
            block[:] = keeper
            areas[keeper] = [top, left, row + 2, right]
    return areas, owners


def _needed(spans: Ints) -> Ints:
    """List the fewest rows or columns that leave each cell one, the last that it spans."""
    kept = [-1]
    for stop, start in sorted(
        set(zip(spans[:, 1].tolist(), spans[:, 0].tolist(), strict=True)),
        key=lambda s: (s[0], -s[1]),
    ):
        if kept[-1] < start:
            kept.append(stop - 1)
    return np.array(kept[1:])
