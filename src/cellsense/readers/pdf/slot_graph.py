"""Describe the slots of a table's lattice for the network that merges them into cells."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Ints
from cellsense.readers.pdf.borders import Borders
from cellsense.readers.pdf.graph import LEFT, RIGHT, Graph, stacked
from cellsense.readers.pdf.lattice import Lattice
from cellsense.readers.pdf.phrases import Phrases
from cellsense.readers.pdf.wording import ENDING, text_features

# What the network says of a slot,
BODY, HEADER = range(2)
# and of it and each neighbour: whether they share a cell, and a row.
SAME_CELL, SAME_ROW = range(2)


def slot_graph(lattice: Lattice, phrases: Phrases, borders: Borders) -> Graph:
    """Describe each slot, in reading order: its text, its margins and the borders around it."""
    slots = _Slots(lattice, phrases, borders)
    slots.describe_looks()
    slots.describe_margins()
    slots.describe_neighbours()
    slots.describe_wrapping()
    slots.describe_spans()
    em = np.median(phrases.sizes[lattice.phrases])
    features = np.hstack([slots.wording, stacked(slots.flags, np.array(slots.lengths) / em)])
    return Graph(features, slots.neighbours, np.stack([slots.line, slots.column], 1))


class _Slots:
    """Arrays with an entry for each slot. Those about its text mean nothing where it is blank."""

    def __init__(self, lattice: Lattice, phrases: Phrases, borders: Borders) -> None:
        self.flags: list[NDArray[Any]] = []
        self.lengths: list[NDArray[Any]] = []  # in points
        self._lattice, self._phrases, self._borders = lattice, phrases, borders
        (height, width), xs, inside = lattice.shape, lattice.xs, lattice.phrases
        self._em = np.median(phrases.sizes[inside])
        self._own = np.arange(height * width)
        self._grid = self._own.reshape(height, width)
        line, column = self.line, self.column = np.divmod(self._own, width)
        steps = [
            -1 * (column > 0),
            column < width - 1,
            -width * (line > 0),
            width * (line < height - 1),
        ]
        self.neighbours = self._own[:, None] + np.stack(steps, 1)

        first, last, self._is_home = _occupants(lattice, phrases)
        self._is_filled = first >= 0
        texts = [phrases.texts[phrase] for phrase in inside.tolist()]
        wording = text_features(texts)
        self.wording = np.hstack([wording[first], wording[last, ENDING]]) * self._is_filled[:, None]
        self._first, self._last = inside[first], inside[last]
        self._left, self._right = phrases.boxes[self._first, 0], phrases.boxes[self._last, 2]
        self._middle = (self._left + self._right) / 2
        shares = np.array([len(text.partition(" ")[0]) / len(text) for text in texts])
        self._first_word = shares[first] * (phrases.boxes[self._first, 2] - self._left)

        self._x, self._y = (xs[column] + xs[column + 1]) / 2, lattice.middles[line]
        self._darkness = borders.darkness(self._x, self._y)
        # How far the text of each column reaches, not counting what spills over its edges.
        fits = self._is_home & (self._left >= xs[column] - 1) & (self._right <= xs[column + 1] + 1)
        self._least = np.where(fits, self._left, xs[column + 1])[self._grid].min(0)[column]
        self._most = np.where(fits, self._right, xs[column])[self._grid].max(0)[column]

    def describe_looks(self) -> None:
        """Add the font, the shade, the borders and the place in the table."""
        phrases, first, last, xs = self._phrases, self._first, self._last, self._lattice.xs
        of_text = [phrases.bold[first], phrases.italic[first], phrases.is_turned[first]]
        of_text += [self._is_home, phrases.has_leader[last], phrases.is_detached[first]]
        of_text += [first != last, self._left < xs[self.column], self._right > xs[self.column + 1]]
        sizes = 4 * np.log(phrases.sizes[first] / self._em).clip(-0.5, 0.5)
        self.flags += [self._is_filled, *(flag * self._is_filled for flag in (*of_text, sizes))]
        self.flags += [self._darkness, self._darkness > 0.01]
        across, unbroken, down = self._ruled()
        sides = across[:-1], across[1:], down[:, :-1], down[:, 1:]
        corners = unbroken[:-1, :-1], unbroken[:-1, 1:], unbroken[1:, :-1], unbroken[1:, 1:]
        self.flags += [each.ravel() for each in sides + corners]
        self.flags += [np.full(len(first), each.mean()) for each in (across, down, self._is_filled)]
        for place, count in zip((self.line, self.column), self._grid.shape, strict=True):
            self.flags += [1 / (1 + place), 1 / (count - place)]

    def describe_margins(self) -> None:
        """Add where the text lies in its column and its table, and how the lines are spaced."""
        left, middle, right, xs = self._left, self._middle, self._right, self._lattice.xs
        margins = [right - left, left - self._least, self._most - right, middle - self._x]
        margins += [left - xs[self.column], xs[self.column + 1] - right]
        margins += [middle - (xs[0] + xs[-1]) / 2, middle - (xs[1] + xs[-1]) / 2]
        margins += [middle - (self._least + self._most) / 2]
        self.lengths += [margin * self._is_filled for margin in margins]
        self.lengths += [np.diff(xs)[self.column]]
        middles = self._lattice.middles
        steps = np.diff(middles, prepend=middles[0], append=middles[-1])
        usual = np.median(steps[1:-1]) if len(middles) > 1 else 0
        for step in (steps[self.line], steps[self.line + 1]):
            self.lengths += [step - self._em, 3 * (step - usual)]

    def describe_neighbours(self) -> None:
        """Add a change of shade, the order in which the file draws the two, and their gap."""
        for side, other in enumerate(self.neighbours.T):
            both, (earlier, later) = self._both_filled(other), np.sort([self._own, other], axis=0)
            self.flags += [
                other != self._own,
                np.abs(self._darkness[other] - self._darkness) > 0.01,
            ]
            self.flags += [both & (self._first[later] == self._last[earlier] + 1)]
            if side in (LEFT, RIGHT):
                self.lengths += [both * (self._left[later] - self._right[earlier])]

    def describe_wrapping(self) -> None:
        """Compare the text with the nearest above it and below it."""
        for other in map(np.ravel, _nearest_filled(self._grid, self._is_filled)):
            both, (upper, lower) = self._both_filled(other), np.sort([self._own, other], axis=0)
            self.flags += [both, both & (self._first[lower] == self._last[upper] + 1)]
            offsets = [side[other] - side for side in (self._left, self._right, self._middle)]
            # A line wraps only where the next word would not fit.
            room = self._most - self._least - (self._right - self._left)[upper]
            offsets += [room - self._first_word[lower], self._y[lower] - self._y[upper] - self._em]
            self.lengths += [both * offset for offset in offsets]

    def describe_spans(self) -> None:
        """Add how well the nearest text on each side would be centred, if its cell ended here."""
        xs, columns = self._lattice.xs, self._grid[0]
        before, after = (each.T.ravel() for each in _nearest_filled(self._grid.T, self._is_filled))
        for other, text_end, text_starts, edge in (
            (before, self._most, self._least[columns], xs[self.column + 1]),
            (after, self._least, self._most[columns], xs[self.column]),
        ):
            is_seen, middle = self._is_filled[other] & (other != self._own), self._middle[other]
            self.flags += [is_seen]
            self.lengths += [is_seen * np.abs(middle - self._x)]
            for end, starts in ((text_end, text_starts), (edge, xs)):
                self.lengths += [is_seen * np.abs((2 * middle - end)[:, None] - starts).min(1)]

    def _both_filled(self, other: Ints) -> Bools:
        both: Bools = self._is_filled & self._is_filled[other] & (other != self._own)
        return both

    def _ruled(self) -> tuple[Bools, Bools, Bools]:
        """Say where borders run: over and under slots, on past their corners, and beside them."""
        lattice, borders = self._lattice, self._borders
        (height, width), middles = lattice.shape, lattice.middles
        probes = (self._least[:width] + self._most[:width]) / 2
        reach = 2 * (lattice.bottoms[0] - lattice.tops[0])
        ys, starts, stops = borders.across.T[..., None]
        is_near = (ys > lattice.tops[0] - reach) & (ys < lattice.bottoms[-1] + reach)
        found, columns = np.nonzero(is_near & (starts < probes) & (stops > probes))
        rows, goes_on = middles.searchsorted(ys[found, 0]), np.diff(found) == 0
        across, unbroken = (
            np.zeros((height + 1, width), bool),
            np.zeros((height + 1, width + 1), bool),
        )
        across[rows, columns] = unbroken[rows[1:][goes_on], columns[1:][goes_on]] = True
        xs, starts, stops = borders.down.T[..., None]
        is_near = (xs > lattice.xs[0] - 4 * reach) & (xs < lattice.xs[-1] + 4 * reach)
        found, lines = np.nonzero(is_near & (starts < middles) & (stops > middles))
        down = np.zeros((height, width + 1), bool)
        down[lines, np.sort(probes).searchsorted(xs[found, 0])] = True
        return across, unbroken, down


def _occupants(lattice: Lattice, phrases: Phrases) -> tuple[Ints, Ints, Bools]:
    """Give each slot's first and last phrase, or -1. An empty slot shows one that reaches in."""
    (height, width), boxes = lattice.shape, phrases.boxes[lattice.phrases]
    first, last = np.full((2, height * width), -1)
    slots, order = lattice.lines * width + lattice.columns, np.arange(len(boxes))
    first[slots[::-1]], last[slots] = order[::-1], order
    is_home = first >= 0
    starts = lattice.xs[1:-1].searchsorted(boxes[:, 0] + 1)
    stops = lattice.xs[1:-1].searchsorted(boxes[:, 2] - 1) + 1
    for phrase in np.flatnonzero(stops - starts > 1).tolist():
        reached = lattice.lines[phrase] * width + np.arange(starts[phrase], stops[phrase])
        reached = reached[~is_home[reached]]
        first[reached] = last[reached] = phrase
    return first, last, is_home


def _nearest_filled(slots: Ints, is_filled: Bools) -> tuple[Ints, Ints]:
    """Give the nearest filled slot each way along the first axis, or else the one at the end."""
    before = np.maximum.accumulate(np.where(is_filled[slots], slots, slots[0]))
    after = np.minimum.accumulate(np.where(is_filled[slots], slots, slots[-1])[::-1])[::-1]
    return np.vstack([slots[0], before[:-1]]), np.vstack([after[1:], slots[-1]])
