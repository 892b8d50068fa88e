"""The rows and columns of a sheet that the network sees.

Long runs of blank lines are cut short. On a big sheet, lines that look alike and have like
neighbours are shown only a few times, and one of those stands in for each line left out, so the
network's cost follows the variety of a sheet and not its length.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet
from cellsense.structure.wording import label_cues
from cellsense.text.periods import FIRST_YEAR, LAST_YEAR
from cellsense.values import Values

BUDGET = (96, 40)  # the rows and columns that a window aims to stay within
_LONGEST_GAP = 2
_MIXER = np.int64(1_000_003)


@dataclass(frozen=True, eq=False)
class ShownLines:
    """The lines of one axis, by their place on the sheet."""

    lines: Ints  # all filled lines, and the first few of each blank run
    shown: Ints
    stand_ins: Ints  # for each of `lines`, its place among `shown` or that of its stand-in

    def places(self, lines: Ints) -> Ints:
        """Give the place in the window that speaks for each of some lines of the sheet."""
        return self.stand_ins[np.searchsorted(self.lines, lines, "right") - 1]


@dataclass(frozen=True, eq=False)
class Window:
    """A small grid that represents an area of a sheet."""

    rows: ShownLines
    columns: ShownLines
    grid: Ints  # as `Sheet.grid`, over the lines shown
    is_table: bool  # the area is known to be exactly one table


def open_window(values: Values, area: Range | None) -> Window:
    """Represent the table that fills `area`, or with None a whole sheet, which is not empty."""
    sheet = values.sheet
    bounds = area or sheet.bounds
    cells = sheet.cells_in(bounds)
    positions = sheet.rows[cells], sheet.columns[cells]
    rows, columns = (
        _sample(values, cells, positions[axis], positions[1 - axis], bounds[axis::2], BUDGET[axis])
        for axis in (0, 1)
    )
    return Window(rows, columns, _grid(sheet, bounds, rows.shown, columns.shown), area is not None)


def is_year(numbers: Floats) -> Bools:
    """Say which numbers could be years."""
    could_be: Bools = (numbers >= FIRST_YEAR) & (numbers <= LAST_YEAR)
    could_be[could_be] = numbers[could_be] % 1 == 0
    return could_be


def _sample(
    values: Values, cells: Ints, along: Ints, across: Ints, ends: tuple[int, ...], budget: int
) -> ShownLines:
    start, stop = ends
    filled = np.bincount(along - start, minlength=stop - start) > 0
    kept = filled.copy()
    for gap in range(1, _LONGEST_GAP + 1):
        kept[gap:] |= filled[:-gap]
    kept[0] = True
    lines = indices(kept) + start
    if len(lines) <= budget:
        return ShownLines(lines, lines, np.arange(len(lines)))

    line_of = (np.cumsum(kept, dtype=np.int32) - 1)[along - start]
    needed = np.zeros(len(lines), bool)
    needed[: budget // 4] = needed[-budget // 8 :] = True
    # A line that crosses these is not to look blank just because its few cells were left out.
    first_filled = _first_of_each(across, int(across.max(initial=0)) + 1)
    needed[np.unique(line_of[first_filled[first_filled >= 0]])[: budget // 2]] = True
    signatures = _signatures(values, cells, line_of, across, len(lines))
    shown, stand_ins = thin_out(signatures, needed, budget)
    return ShownLines(lines, lines[shown], stand_ins)


def thin_out(signatures: Ints, needed: Bools, budget: int) -> tuple[Ints, Ints]:
    """Choose about `budget` lines, the `needed` among them, and give each line's stand-in."""
    for reach, repeats in ((2, 16), (2, 4), (2, 1), (1, 1)):
        shown, stand_ins = _choose(signatures, needed, reach, repeats)
        if len(shown) <= (budget if repeats > 1 else 2 * budget):
            break
    return shown, stand_ins


def _first_of_each(groups: Ints, count: int) -> Ints:
    """Give the place of each group's first member, or -1."""
    first = np.full(count, len(groups), np.int32)
    np.minimum.at(first, groups, np.arange(len(groups), dtype=np.int32))
    return np.where(first < len(groups), first, -1)


def _signatures(values: Values, cells: Ints, line_of: Ints, across: Ints, count: int) -> Ints:
    """Hash how each line looks, coarsely enough that the records of a list come out alike."""
    if not len(cells):
        return np.zeros(count, np.int64)
    sheet, kinds = values.sheet, values.kinds[cells]
    filled, texts, years = (
        np.bincount(line_of[chosen], minlength=count)
        for chosen in (slice(None), kinds == Kind.TEXT.value, is_year(values.numbers[cells]))
    )
    first = _first_of_each(line_of, count)
    emphasis = np.array([style.bold + 2 * style.italic for style in sheet.styles])
    traits = (
        np.minimum(filled, 3),
        (texts > 0) + 2 * (texts == filled),
        2 * years > filled,
        np.minimum(across[first] - across.min(), 4),
        kinds[first] == Kind.TEXT.value,
        emphasis[sheet.style_ids[cells[first]]],
        label_cues(values, cells[first]),
    )
    signatures = np.zeros(count, np.int64)
    for trait in traits:
        signatures = signatures * _MIXER + trait
    return signatures * (filled > 0)


def _choose(signatures: Ints, needed: Bools, reach: int, repeats: int) -> tuple[Ints, Ints]:
    """Show the first `repeats` lines of each context, with the neighbours that make the context."""
    count = len(signatures)
    padded, contexts = np.pad(signatures, reach, constant_values=-1), np.zeros(count, np.int64)
    for offset in range(2 * reach + 1):
        contexts = contexts * _MIXER + padded[offset : offset + count]
    order, index = np.argsort(contexts, kind="stable"), np.arange(count)
    is_new = np.r_[True, contexts[order[1:]] != contexts[order[:-1]]]
    chosen = needed.copy()
    chosen[order[index - np.maximum.accumulate(index * is_new) < repeats]] = True
    shown = np.convolve(chosen, np.ones(2 * reach + 1), "same") > 0
    stand_ins = np.empty(count, np.intp)
    stand_ins[order] = order[np.maximum.accumulate(index * chosen[order])]
    return indices(shown), (np.cumsum(shown) - 1)[np.where(shown, index, stand_ins)]


def _grid(sheet: Sheet, area: Range, rows: Ints, columns: Ints) -> Ints:
    if area.height * area.width <= 4 * len(rows) * len(columns):
        return sheet.grid(area)[rows - area.top][:, columns - area.left]
    starts, stops = np.searchsorted(sheet.rows, np.array([rows, rows + 1], sheet.rows.dtype))
    cells = np.concatenate([np.arange(*span) for span in zip(starts, stops, strict=True)])
    cells = cells[np.isin(sheet.columns[cells], columns)]
    grid = np.full((len(rows), len(columns)), -1, np.int32)
    grid[rows.searchsorted(sheet.rows[cells]), columns.searchsorted(sheet.columns[cells])] = cells
    merges = sheet.merges_in(area)
    spans = np.c_[rows.searchsorted(merges[:, ::2]), columns.searchsorted(merges[:, 1::2])]
    seen = (spans[:, 0] < spans[:, 1]) & (spans[:, 2] < spans[:, 3])
    for top, bottom, left, right, row, column in np.c_[spans, merges[:, :2]][seen].tolist():
        for cell in sheet.cells_in(Range(row, column, row + 1, column + 1)):
            grid[top:bottom, left:right] = cell
    return grid
