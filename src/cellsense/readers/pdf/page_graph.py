"""Describe a page's phrases for the network that tells tables from the text around them."""

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.readers.pdf.borders import Borders
from cellsense.readers.pdf.graph import DOWN, LEFT, RIGHT, UP, Graph, components, stacked
from cellsense.readers.pdf.page import Page, centres
from cellsense.readers.pdf.phrases import Phrases
from cellsense.readers.pdf.wording import text_features

# What the network says of a phrase,
TEXT, TABLE, TITLE, NOTE, FURNITURE = ROLES = range(5)
# and of it and each neighbour: whether they share a table or paragraph, and a cell.
SAME_BLOCK, SAME_CELL = range(2)

_FAR = np.float32(1e4)
_BATCH = 128
_SIGHT = 1_500  # phrases above and below, among which neighbours are sought
_MOST_FIGURES = 300


def page_graph(page: Page, phrases: Phrases, borders: Borders) -> Graph:
    """Link each phrase to its neighbours, and measure what lies around it."""
    boxes, sizes = phrases.boxes.astype(np.float32), phrases.sizes
    (left, top, right, bottom), (xs, ys) = boxes.T, centres(boxes).T
    own = np.arange(len(boxes))
    neighbours, channels = _neighbours(boxes)
    usual = np.median(sizes.repeat(list(map(len, phrases.texts))))
    darkness = borders.darkness(xs, ys)
    flags = [phrases.bold, phrases.italic, phrases.is_turned, phrases.has_leader, darkness]
    flags += [darkness > 0.01, 3 * np.log(sizes / usual).clip(-1, 1), left / page.width]
    flags += [right / page.width, ys / page.height, (right - left) / (right.max() - left.min() + 1)]
    flags += [np.array([bool(runs) and runs[0][0] == 0 for runs in phrases.raised])]
    flags += [phrases.is_detached, phrases.is_detached.any().repeat(len(own))]
    walls = [_nearest_borders(borders.down, xs, ys, way) for way in (-1, 1)]
    walls += [_nearest_borders(borders.across, ys, xs, way) for way in (-1, 1)]
    lengths = [right - left, top - top.min(), bottom.max() - bottom, left - left.min()]
    lengths += [right.max() - right, *channels.T, *_figure_distances(page, xs, ys)]
    for side, other in enumerate(neighbours.T):
        is_there = other != own
        gap = (left - right[other], left[other] - right, top - bottom[other], top[other] - bottom)
        gaps = np.where(is_there, gap[side], _FAR)
        is_next = other - own == (1 if side in (RIGHT, DOWN) else -1)
        flags += [is_there, neighbours[other, side ^ 1] == own, is_next]
        flags += [np.abs(darkness[other] - darkness) > 0.01]
        flags += [4 * np.log(sizes[other] / sizes).clip(-0.5, 0.5)]
        if side in (LEFT, RIGHT):
            lengths += [gaps, bottom[other] - bottom]
            edge, start, stop, along, flanks = boxes[:, 2 * side], top, bottom, xs, walls[UP:]
        else:
            lengths += [gaps, left[other] - left, right[other] - right, xs[other] - xs]
            edge, start, stop, along, flanks = boxes[:, 2 * side - 3], left, right, ys, walls[:UP]
        position, begin, end = walls[side]
        is_found, distances = np.abs(position) < _FAR, np.abs(position - edge)
        is_between = is_found & is_there & (distances < gaps + 1)
        flags += [is_found, is_between]
        lengths += [distances, (start - begin) * is_found, (end - stop) * is_found]
        # Two tables that nearly touch each have a border, and none runs from one to the other.
        lengths += [np.abs(walls[side ^ 1][0, other] - position) * is_between]
        flags += [
            (np.abs(at) < _FAR) * np.where((first < along[other]) & (along[other] < last), 1, -1)
            for at, first, last in flanks
        ]
    is_stacked = neighbours[neighbours[:, DOWN], UP] == own
    columns = components(len(own), own[is_stacked], neighbours[is_stacked, DOWN])
    flags += [np.log(np.bincount(each)[each]) / 2 for each in (phrases.lines, columns)]
    features = np.hstack([text_features(phrases.texts), stacked(flags, lengths / sizes)])
    return Graph(features, neighbours, np.stack([phrases.lines, columns], 1))


def _neighbours(boxes: Floats) -> tuple[Ints, Floats]:
    """Look around from each phrase, a batch at a time, among those at about its height."""
    order = np.argsort(boxes[:, 1])
    neighbours, channels = np.empty((len(boxes), 4), np.intp), np.empty((len(boxes), 2), np.float32)
    for start in range(0, len(order), _BATCH):
        own = order[start : start + _BATCH]
        near = np.sort(order[max(start - _SIGHT, 0) : start + _BATCH + _SIGHT])
        found, channels[own] = _look_around(boxes[near], near.searchsorted(own))
        neighbours[own] = near[found]
    return neighbours, channels


def _look_around(boxes: Floats, own: Ints) -> tuple[Ints, Floats]:
    """Find some phrases' neighbours, and how far up and down the gap on their right stays clear."""
    left, top, right, bottom = boxes.T.copy()
    (xs, ys), margins = centres(boxes).T.copy(), (bottom - top) / 8
    neighbours = np.empty((len(own), 4), np.intp)
    across, down = xs - xs[own, None], ys - ys[own, None]
    is_level = (top < (bottom - margins)[own, None]) & (bottom > (top + margins)[own, None])
    is_in_line = (left < right[own, None]) & (right > left[own, None])
    is_above, is_below = down < -4 * margins[own, None], down > 4 * margins[own, None]
    # Of phrases that are about as near, the one that is best in line wins.
    aside, askew = np.abs(down), np.abs(left - left[own, None]) * np.float32(0.01)
    for side, is_seen, costs in (
        (LEFT, is_level & (across < 0), aside - right),
        (RIGHT, is_level & (across > 0), aside + left),
        (UP, is_in_line & is_above, askew - bottom),
        (DOWN, is_in_line & is_below, askew + top),
    ):
        best = np.where(is_seen, costs, np.inf).argmin(1)
        neighbours[:, side] = np.where(is_seen[np.arange(len(own)), best], best, own)
    probes = (right[own] + np.maximum(left[neighbours[:, RIGHT]], right[own] + 1))[:, None] / 2
    distances = np.where((left < probes) & (right > probes), aside, _FAR)
    channels = [distances.min(1, where=where, initial=_FAR) for where in (is_above, is_below)]
    return neighbours, np.stack(channels, 1)


def _nearest_borders(borders: Floats, starts: Floats, middles: Floats, direction: int) -> Floats:
    """Give the first border that is met on going one way from each point, or one far away."""
    borders = np.vstack([borders, [direction * 2 * _FAR, -_FAR, _FAR]]).astype(np.float32)
    borders = borders[np.argsort(direction * borders[:, 0])]
    positions, begins, ends = borders.T
    is_met = (direction * positions > direction * starts[:, None]) & (begins <= middles[:, None])
    nearest: Floats = borders[(is_met & (ends >= middles[:, None])).argmax(1)].T
    return nearest


def _figure_distances(page: Page, xs: Floats, ys: Floats) -> list[Floats]:
    """Give the distance to the nearest curve or image, and its size. Backdrops do not count."""
    figures = page.drawing.figures
    sides = figures[:, 2:] - figures[:, :2]
    areas = sides.prod(1)
    largest = np.argsort(-areas)
    largest = largest[areas[largest] < 0.6 * page.width * page.height][:_MOST_FIGURES]
    if not len(largest):
        return [np.full(len(xs), _FAR), np.zeros(len(xs))]
    left, top, right, bottom = figures[largest].T
    across = np.maximum(left - xs[:, None], xs[:, None] - right).clip(0)
    distances = across + np.maximum(top - ys[:, None], ys[:, None] - bottom).clip(0)
    return [distances.min(1), sides[largest].max(1)[distances.argmin(1)]]
