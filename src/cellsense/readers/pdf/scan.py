"""Take one page from PDFium, and turn it upright."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pypdfium2

from cellsense.core.arrays import Floats
from cellsense.readers.pdf.characters import read_text
from cellsense.readers.pdf.graphics import read_drawing
from cellsense.readers.pdf.page import QUARTER_TURNS, Drawing, Page, Words, turned
from cellsense.readers.pdf.pdfium import address


@dataclass(frozen=True, eq=False)
class Frame:
    """How an upright page lies in its file."""

    number: int  # from 1
    width: float
    height: float
    turns: int  # the quarter turns clockwise from the upright page to the one that viewers show

    def shown(self, boxes: Floats) -> Floats:
        """Place boxes on the page as viewers show it."""
        sheet = turned(np.array([[0, 0, self.width, self.height]]), self.turns)
        placed: Floats = turned(boxes, self.turns) - sheet[0, [0, 1, 0, 1]]
        return placed


class Scan(NamedTuple):
    """A page as it was taken from its file."""

    page: Page
    frame: Frame
    slanted: str


def scan_page(number: int, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> Scan:
    """Read a page's words and graphics. Words that lie off the page are left out."""
    words, slanted = read_text(address(text_page), text_page.count_chars())
    rotation = page.get_rotation() // 90
    votes = np.bincount(words.turns, list(map(len, words.texts)), 4)
    turns = int(votes.argmax()) if votes.any() else rotation
    sheet = turned(np.array([page.get_bbox()]) * [1, -1, 1, -1], turns)[0]
    corner, (width, height) = sheet[[0, 1, 0, 1]], (sheet[2:] - sheet[:2]).tolist()
    own_turns = (words.turns - turns) % 4
    shifts = complex(*sheet[:2]) * QUARTER_TURNS[own_turns]
    words = replace(
        words,
        starts=words.starts - shifts.real,
        stops=words.stops - shifts.real,
        baselines=words.baselines - shifts.imag,
        turns=own_turns,
    )
    drawing = read_drawing(address(page))
    drawing = Drawing(
        turned(drawing.patches, turns) - corner,
        drawing.shades,
        turned(drawing.figures, turns) - corner,
    )
    upright = Page(width, height, _on_page(words, width, height), drawing)
    return Scan(upright, Frame(number, width, height, (rotation - turns) % 4), slanted)


def _on_page(words: Words, width: float, height: float) -> Words:
    middles = (words.starts + words.stops) / 2 + 1j * (words.baselines - words.sizes / 4)
    middles /= QUARTER_TURNS[words.turns]
    xs, ys = middles.real, middles.imag
    kept = np.flatnonzero((xs >= 0) & (xs <= width) & (ys >= 0) & (ys <= height))
    if len(kept) == len(xs):
        return words
    texts, *arrays = vars(words).values()
    return Words([texts[index] for index in kept], *(array[kept] for array in arrays))
