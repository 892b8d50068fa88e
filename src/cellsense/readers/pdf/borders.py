"""Find the borders that a reader sees: rules, and the edges of shaded areas.

Programs draw one table in many ways: a rule as a line, as a thin box or as a gap between fills; a
shaded cell as one box or as one for each line of text. Painting the page makes them all alike.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Floats, Ints
from cellsense.readers.pdf.page import is_thin

_MOST_PIXELS = 1_500  # along the page; below that, a pixel is a point
_LEAST_CONTRAST = 4
_WIDEST_BREAK, _SHORTEST = 3, 5  # in pixels
_MOST_BORDERS = 800  # each way; the longest are kept


@dataclass(frozen=True, eq=False)
class Borders:
    """The borders of a page, each as its position, its start and its end."""

    across: Floats
    down: Floats
    pixels: NDArray[np.uint8]
    scale: float

    def darkness(self, xs: Floats, ys: Floats) -> Floats:
        """Give the shade of the background at some points, from 0 for white to 1."""
        height, width = self.pixels.shape
        rows = np.clip(ys * self.scale, 0, height - 1).astype(np.intp)
        columns = np.clip(xs * self.scale, 0, width - 1).astype(np.intp)
        darkness: Floats = 1 - self.pixels[rows, columns] / 255
        return darkness


def find_borders(patches: Floats, shades: Ints, width: float, height: float) -> Borders:
    """Paint patches on a white page, and trace where the shade changes."""
    if not len(patches):
        return Borders(np.zeros((0, 3)), np.zeros((0, 3)), np.full((1, 1), 255, np.uint8), 1)
    scale = min(1, _MOST_PIXELS / max(width, height))
    size = np.array([width * scale + 2, height * scale + 2], np.intp)
    thin = is_thin(patches)
    boxes = np.clip(np.nan_to_num(patches * scale).round(), 0, np.tile(size, 2) - 1).astype(np.intp)
    boxes[:, 2:] = np.maximum(boxes[:, 2:], boxes[:, :2] + 1)
    pixels = np.full(size[::-1], 255, np.uint8)
    # Rules go on top, since a fill that only touches one would hide it once both are rounded.
    order = np.argsort(thin, kind="stable")
    for left, top, right, bottom, shade in np.column_stack([boxes, shades])[order].tolist():
        pixels[top:bottom, left:right] = shade
    across = _traced(pixels, boxes[:, 1::2])
    down = _traced(pixels.T, boxes[:, ::2])
    return Borders(across / scale, down / scale, pixels, scale)


def _traced(pixels: NDArray[np.uint8], sides: NDArray[np.intp]) -> Floats:
    """Trace the borders along the rows of pixels at which a patch starts or ends."""
    rows = np.unique(sides.clip(1, len(pixels) - 1))
    changes = np.abs(pixels[rows].astype(np.int16) - pixels[rows - 1]) >= _LEAST_CONTRAST
    # The two sides of a rule are one border.
    seen = changes.copy()
    for step in (1, 2):
        is_near = rows[step:] - rows[:-step] <= _WIDEST_BREAK
        changes[step:][is_near] &= ~seen[:-step][is_near]
    lines, places = np.nonzero(np.diff(changes, axis=1, prepend=False, append=False))
    lines, starts, stops = rows[lines[::2]], places[::2], places[1::2]
    if not len(lines):
        return np.zeros((0, 3))
    is_first = np.append(True, (np.diff(lines) > 0) | (starts[1:] - stops[:-1] > _WIDEST_BREAK))
    found = np.stack([lines[is_first] + 0.5, starts[is_first], stops[np.roll(is_first, -1)]], 1)
    lengths = found[:, 2] - found[:, 1]
    longest = np.argsort(-lengths, kind="stable")[:_MOST_BORDERS]
    borders: Floats = found[longest[lengths[longest] >= _SHORTEST]]
    return borders
