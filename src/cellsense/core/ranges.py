"""Rectangles of cells, and the A1 addresses that users see."""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from cellsense.errors import CellsenseError

_REF = re.compile(r"\$?([A-Za-z]{1,4})\$?([1-9][0-9]{0,8})")


@cache
def column_letters(column: int) -> str:
    """Name a zero-based column: 0 is ``A``, 26 is ``AA``."""
    outer, last = divmod(column, 26)
    return (column_letters(outer - 1) if outer else "") + chr(ord("A") + last)


def format_ref(row: int, column: int) -> str:
    """Name a zero-based position: (3, 1) is ``B4``."""
    return f"{column_letters(column)}{row + 1}"


def parse_ref(ref: str) -> tuple[int, int]:
    """Return the zero-based row and column of an address such as ``B4``."""
    match = _REF.fullmatch(ref.strip())
    if not match:
        raise CellsenseError(f"{ref!r} is not a cell address such as 'B4'")
    column = 0
    for letter in match[1].upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(match[2]) - 1, column - 1


class Range(NamedTuple):
    """A rectangle with zero-based, half-open bounds. ``str()`` gives its A1 form."""

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def parse(cls, text: str) -> Range:
        """Read ``A3:F20``, or a single address."""
        first, colon, last = text.partition(":")
        rows, columns = zip(parse_ref(first), parse_ref(last if colon else first), strict=True)
        return cls(min(rows), min(columns), max(rows) + 1, max(columns) + 1)

    @property
    def height(self) -> int:
        """The number of rows."""
        return self.bottom - self.top

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.right - self.left

    def holds(self, row: int, column: int) -> bool:
        """Say whether a position lies inside."""
        return self.top <= row < self.bottom and self.left <= column < self.right

    def encloses(self, other: Range) -> bool:
        """Say whether another rectangle lies wholly inside."""
        return self.holds(*other[:2]) and self.holds(other.bottom - 1, other.right - 1)

    def overlaps(self, other: Range) -> bool:
        """Say whether the two rectangles share a position."""
        rows = self.top < other.bottom and other.top < self.bottom
        return rows and self.left < other.right and other.left < self.right

    def __str__(self) -> str:
        """Give the A1 form, such as ``A3:F20``."""
        return f"{format_ref(self.top, self.left)}:{format_ref(self.bottom - 1, self.right - 1)}"
