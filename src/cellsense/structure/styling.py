"""What the styles of a sheet say about its structure, worked out once for each style."""

import math
from collections.abc import Hashable, Iterable
from weakref import WeakKeyDictionary

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.sheet import Sheet, Style

TRAITS = 18
_WHITE = 0xFFFFFF


class Styling:
    """Arrays by style id."""

    def __init__(self, styles: tuple[Style, ...]) -> None:
        self._styles = styles
        self._traits: dict[int, Floats] = {}
        self.is_bold: Bools = np.array([style.bold for style in styles], bool)
        self.has_top_border: Bools = np.array([style.top_border is not None for style in styles])
        self.indents: Ints = np.array([style.indent for style in styles])
        self.formats = _numbered(style.number_format for style in styles)
        # Equal for styles that stand out alike, and odd for bold ones.
        looks = _numbered((style.italic, style.font_size, style.fill_color) for style in styles)
        self.emphasis: Ints = self.is_bold + 2 * looks

    def traits(self, usual: int) -> Floats:
        """Describe each style, partly against the `usual` one: what stands out matters most."""
        if usual not in self._traits:
            described = [_traits(style, self._styles[usual]) for style in self._styles]
            self._traits[usual] = np.array(described, np.float32)
        return self._traits[usual]


_known: WeakKeyDictionary[Sheet, Styling] = WeakKeyDictionary()


def styling_of(sheet: Sheet) -> Styling:
    """Give the styling of a sheet."""
    if (known := _known.get(sheet)) is None:
        known = _known[sheet] = Styling(sheet.styles)
    return known


def _numbered(keys: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _traits(style: Style, usual: Style) -> list[float]:
    return [
        style.bold,
        style.italic,
        style.underline,
        math.tanh((style.font_size - usual.font_size) / 3),
        style.font_color != usual.font_color,
        style.fill_color not in (None, _WHITE),
        style.fill_color != usual.fill_color,
        style.top_border is not None,
        style.bottom_border is not None,
        style.left_border is not None,
        style.right_border is not None,
        math.log1p(max(style.indent, 0)),
        style.alignment == "left",
        style.alignment in ("center", "across"),
        style.alignment == "right",
        style.number_format == "General",
        style.number_format == usual.number_format,
        "%" in style.number_format,
    ]
