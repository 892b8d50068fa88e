"""What is printed on a page, turned so that most of its text is upright.

Lengths are in points from the top left, and a box is left, top, right and bottom. Where points are
turned they are complex numbers, x + iy, so that a quarter turn clockwise is a factor of i.
"""

from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints

QUARTER_TURNS = np.array([1, 1j, -1, -1j])
_WIDEST_RULE = 3.0


@dataclass(frozen=True, eq=False)
class Words:
    """Runs of characters with no gap in them, in the order in which the file draws them.

    A word's position is that which it has once the page is turned to make it upright.
    """

    texts: list[str]
    starts: Floats
    stops: Floats
    baselines: Floats
    sizes: Floats
    bold: Bools
    italic: Bools
    turns: Ints  # the quarter turns clockwise that make it upright
    is_detached: Bools  # no space was typed before it, on a page where spaces are typed


@dataclass(frozen=True, eq=False)
class Drawing:
    """The graphics of a page."""

    patches: Floats  # the boxes of rules and filled rectangles, the lowest first
    shades: Ints  # of the patches, from 0 for black to 255 for white
    figures: Floats  # the boxes of images, curves and slanted lines


@dataclass(frozen=True, eq=False)
class Page:
    """The words and graphics of one page."""

    width: float
    height: float
    words: Words
    drawing: Drawing


def turned(boxes: Floats, turns: Ints | int) -> Floats:
    """Turn boxes clockwise about the origin."""
    corners = (boxes[:, ::2] + 1j * boxes[:, 1::2]) * QUARTER_TURNS[np.asarray(turns) % 4, None]
    xs, ys = np.sort(corners.real), np.sort(corners.imag)
    return np.stack([xs[:, 0], ys[:, 0], xs[:, 1], ys[:, 1]], 1)


def hull(boxes: Floats) -> Floats:
    """Give the box around some boxes."""
    return np.concatenate([boxes[:, :2].min(0), boxes[:, 2:].max(0)])


def centres(boxes: Floats) -> Floats:
    """Give the x and y of the middle of each box."""
    middles: Floats = (boxes[:, :2] + boxes[:, 2:]) / 2
    return middles


def is_thin(boxes: Floats) -> Bools:
    """Say which boxes are rules."""
    thin: Bools = (boxes[:, 2:] - boxes[:, :2]).min(1) <= _WIDEST_RULE
    return thin
