"""A sheet as a reader reports it: values, merges and formatting, with no roles guessed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.core.arrow import from_numpy, joined, string_array, take
from cellsense.core.cells import PageBox
from cellsense.core.ranges import Range, column_letters, format_ref

Alignment = Literal["general", "left", "center", "right", "across"]


class Kind(IntEnum):
    """What a cell holds. Dates and times are days since 1899-12-30, whatever the file's epoch."""

    TEXT = 0
    NUMBER = 1
    DATE = 2  # with or without a time of day
    TIME = 3  # a time of day or a duration
    BOOLEAN = 4
    ERROR = 5  # such as #DIV/0!; its text is among the strings
    MISSING = 6  # a mark such as ".." in place of a value; only `Values` gives this


@dataclass(frozen=True, slots=True)
class Style:
    """A cell's formatting. Colours are 0xRRGGBB; None is the default colour, or no border."""

    number_format: str = "General"
    bold: bool = False
    italic: bool = False
    underline: bool = False
    font_size: float = 11.0
    font_color: int | None = None
    fill_color: int | None = None
    top_border: int | None = None
    bottom_border: int | None = None
    left_border: int | None = None
    right_border: int | None = None
    indent: int = 0
    alignment: Alignment = "general"
    struck: bool = False


@dataclass(frozen=True, slots=True)
class LineFormats:
    """What a file says of its rows, or of its columns, by zero-based position."""

    hidden: frozenset[int] = frozenset()
    outline: Mapping[int, int] = field(default_factory=dict)  # grouping level, where above 0
    sizes: Mapping[int, float] = field(default_factory=dict)  # in points, where set


class Places(NamedTuple):
    """Where a sheet that was read from a PDF is printed."""

    pages: Ints  # of each row, from 1
    boxes: Floats  # [rows, columns, 4]: each a `PageBox`

    def at(self, row: int, column: int) -> tuple[int | None, PageBox | None]:
        """Give the page and the box of a position."""
        if row >= len(self.pages) or column >= self.boxes.shape[1]:
            return None, None
        left, top, right, bottom = self.boxes[row, column].tolist()
        return self.pages.item(row), (left, top, right, bottom)


@dataclass(frozen=True, eq=False)
class Sheet:
    """The non-blank cells of a sheet, as parallel arrays in reading order.

    A *cell* is an index into these arrays, and -1 stands for a blank. Text of white space alone
    is blank. A merged cell is stored once, at its top left; merges do not overlap or hide a cell.
    """

    name: str
    rows: Ints
    columns: Ints
    kinds: Ints
    numbers: Floats  # NaN for errors, and for text unless the file states the number behind it
    string_ids: Ints  # into `strings`; -1 unless text or an error
    strings: pa.Array  # as typed, leading spaces included
    style_ids: Ints
    styles: tuple[Style, ...] = (Style(),)
    merges: Ints = field(default_factory=lambda: np.empty((0, 4), np.int32))  # a `Range` a row
    formulas: Mapping[int, str] = field(default_factory=dict)  # by cell, without "="; "" if unknown
    # By string id: the start and end of each run of raised characters.
    superscripts: Mapping[int, tuple[tuple[int, int], ...]] = field(default_factory=dict)
    row_lines: LineFormats = field(default_factory=LineFormats)
    column_lines: LineFormats = field(default_factory=LineFormats)
    defined_tables: tuple[Range, ...] = ()  # by Excel's "Format as Table", with header and totals
    delimiter: str = ""  # of delimited text; it hints at the decimal separator
    places: Places | None = None
    hidden: bool = False
    is_prose: bool = False  # a document's running text, a paragraph a row: it holds no table

    def __len__(self) -> int:
        """Count the non-blank cells."""
        return len(self.rows)

    @cached_property
    def bounds(self) -> Range:
        """The smallest rectangle that holds every non-blank cell."""
        if not len(self):
            return Range(0, 0, 0, 0)
        left, right = int(self.columns.min()), int(self.columns.max()) + 1
        return Range(int(self.rows[0]), left, int(self.rows[-1]) + 1, right)

    def ref(self, cell: int) -> str:
        """Give a cell's A1 address."""
        return format_ref(int(self.rows[cell]), int(self.columns[cell]))

    def refs(self, cells: Ints) -> pa.Array:
        """Give the address of each of many cells; null for a blank."""
        if not len(self) or not len(cells):
            return pa.nulls(len(cells), pa.string())
        columns = np.where(cells >= 0, self.columns[cells], -1)
        letters = string_array(map(column_letters, range(int(columns.max()) + 1)))
        return joined(take(letters, columns), from_numpy(self.rows[cells] + 1).cast(pa.string()))

    def pages_of(self, area: Range) -> tuple[int, ...]:
        """List the pages of a PDF that `area` is printed on."""
        pages = self.places.pages[area.top : area.bottom].tolist() if self.places else ()
        return tuple(dict.fromkeys(pages))

    def cells_in(self, area: Range) -> Ints:
        """List the non-blank cells whose top left lies in `area`, in reading order."""
        start, stop = self.rows.searchsorted(np.array(area[::2], self.rows.dtype)).tolist()
        columns = self.columns[start:stop]
        cells = np.arange(start, stop, dtype=np.int32)
        if area.left <= self.bounds.left and area.right >= self.bounds.right:
            return cells
        return cells.compress((columns >= area.left) & (columns < area.right))

    def merges_in(self, area: Range) -> Ints:
        """List the merges that overlap `area`, cut to it."""
        if not len(self.merges):
            return self.merges
        top, left, bottom, right = self.merges.T
        overlap: Bools = (top < area.bottom) & (bottom > area.top)
        overlap &= (left < area.right) & (right > area.left)
        return np.minimum(np.maximum(self.merges[overlap], area[:2] * 2), area[2:] * 2).astype(
            np.int32
        )

    def merged_slots(self, area: Range) -> list[Range]:
        """List the same merges, counted from the top left of `area`."""
        if not len(self.merges):
            return []
        return list(map(Range._make, (self.merges_in(area) - area[:2] * 2).tolist()))

    def grid(self, area: Range) -> Ints:
        """Give the cell at each position of `area`; a merged cell fills all that it spans."""
        grid = np.full((area.height, area.width), -1, np.int32)
        cells = self.cells_in(area)
        grid[self.rows[cells] - area.top, self.columns[cells] - area.left] = cells
        for top, left, bottom, right in self.merged_slots(area):
            grid[top:bottom, left:right] = grid[top, left]
        return grid


@dataclass(frozen=True)
class Workbook:
    """The sheets read from one file."""

    sheets: tuple[Sheet, ...]
    hidden_sheets: tuple[str, ...] = ()  # the names of those left out
    warnings: tuple[str, ...] = ()  # such as a formula that could not be computed
