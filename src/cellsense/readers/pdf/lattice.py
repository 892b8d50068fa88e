"""Cut a table finer than its cells, into columns and lines of text."""

from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.readers.pdf.borders import Borders
from cellsense.readers.pdf.page import centres, hull
from cellsense.readers.pdf.phrases import Phrases, number_lines

_CROSSING_COST = 0.5  # of a phrase that a column's edge cuts, against a gap that it runs through
_EDGE_COST = 0.4  # of any edge, likewise
_MOST_EDGES = 1_000


@dataclass(frozen=True, eq=False)
class Lattice:
    """A table's phrases, each in one slot."""

    phrases: Ints  # of the page, by line and then from the left
    lines: Ints  # of each phrase
    columns: Ints
    xs: Floats  # the edges of the columns
    tops: Floats  # of the lines
    bottoms: Floats

    @property
    def shape(self) -> tuple[int, int]:
        """The number of lines, and of columns."""
        return len(self.tops), len(self.xs) - 1

    @property
    def middles(self) -> Floats:
        """The height of the middle of each line."""
        return (self.tops + self.bottoms) / 2


def cut_lattice(
    phrases: Phrases, borders: Borders, inside: Ints, rights: Ints, joins: Floats
) -> Lattice:
    """Cut the table that the phrases `inside` make.

    `rights` is the right neighbour of each phrase of the page, and `joins` the chance that the two
    share a cell.
    """
    lines = number_lines(phrases.boxes[inside], phrases.sizes[inside])
    order = np.lexsort((phrases.boxes[inside, 0], lines))
    inside, lines = inside[order], lines[order]
    boxes = phrases.boxes[inside]
    firsts = np.flatnonzero(np.diff(lines, prepend=-1))
    bottoms = np.maximum.reduceat(boxes[:, 3], firsts)
    tops = bottoms - 0.95 * np.maximum.reduceat(phrases.sizes[inside], firsts)
    paired = inside[np.isin(rights[inside], inside) & (rights[inside] != inside)]
    gaps = np.stack([phrases.boxes[paired, 2], phrases.boxes[rights[paired], 0]], 1)
    left, _, right, _ = hull(boxes)
    down = borders.down[(borders.down[:, 0] > left) & (borders.down[:, 0] < right)]
    middles = (tops + bottoms) / 2
    crossed = ((down[:, 1:2] < middles) & (down[:, 2:] > middles)).sum(1)
    edges = _column_edges(boxes, gaps, joins[paired], down[crossed > 0, 0], crossed[crossed > 0])
    xs = np.concatenate([[left], edges, [right]])
    return Lattice(inside, lines, edges.searchsorted(centres(boxes)[:, 0]), xs, tops, bottoms)


def _column_edges(
    boxes: Floats, gaps: Floats, joins: Floats, rules: Floats, rule_lengths: Ints
) -> Floats:
    """Choose few edges, so that one runs through each gap between cells and few cut a phrase."""
    # Text that overflows its cell leaves no gap: its neighbour's start stands for one.
    gaps[:, 0] = np.minimum(gaps[:, 0], gaps[:, 1] - 0.5)
    is_gap = joins < 0.5
    wanted = np.vstack([gaps[is_gap], rules[:, None] + [-0.25, 0.25]])
    weights = np.append(1 - joins[is_gap], rule_lengths).astype(float)
    solid = np.vstack([boxes[:, ::2], gaps[~is_gap]])
    ends = np.unique(np.append(wanted, solid).round(2))
    places = (ends[1:] + ends[:-1]) / 2
    crossings = _covering(solid, np.ones(len(solid)), places)
    scores = _covering(wanted, weights, places) - _CROSSING_COST * crossings
    padded = np.concatenate([[0], scores.round(3), [0]])
    is_peak = (padded[1:-1] > 0) & (padded[1:-1] >= padded[:-2]) & (padded[1:-1] > padded[2:])
    peaks = np.flatnonzero(is_peak)
    peaks = np.sort(peaks[np.argsort(-scores[peaks])[:_MOST_EDGES]])
    costs = _EDGE_COST + 0.02 * crossings[peaks] - 1e-4 * np.diff(ends)[peaks]
    is_cut = (wanted[:, :1] < places[peaks]) & (wanted[:, 1:] > places[peaks])
    found = places[peaks[_best_edges(is_cut, weights, costs)]]
    # Of the edges around a column that holds nothing, the first stays.
    used = np.unique(found.searchsorted(centres(boxes)[:, 0]))
    kept: Floats = found[used[:-1]]
    return kept


def _best_edges(is_cut: Bools, weights: Floats, costs: Floats) -> list[int]:
    """Choose the edges that cut the most weight of gaps, less their costs.

    `is_cut` has a row for each gap, and a column for each edge from the left.
    """
    shared = (is_cut.T * weights) @ is_cut
    gains, before = np.zeros(len(costs) + 1), []  # with each edge as the last, after none at all
    for edge, cost in enumerate(costs.tolist()):
        options = gains[: edge + 1] - np.append(0, shared[edge, :edge])
        before.append(int(options.argmax()) - 1)
        gains[edge + 1] = options.max() + shared[edge, edge] - cost
    chosen = [int(gains.argmax()) - 1]
    while chosen[-1] >= 0:
        chosen.append(before[chosen[-1]])
    return chosen[-2::-1]


def _covering(spans: Floats, weights: Floats, places: Floats) -> Floats:
    """Sum the weights of the spans that cover each of some sorted places."""
    starts, stops = (
        np.bincount(places.searchsorted(ends), weights, len(places) + 1) for ends in spans.T
    )
    sums: Floats = (starts - stops).cumsum(dtype=float)[:-1]
    return sums
