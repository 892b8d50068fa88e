"""Turn the cells that a reader found, in any order, into a well-formed `Sheet`."""

from __future__ import annotations

import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import Bools, Ints, is_new, spanned
from cellsense.core.arrow import from_numpy, string_array, to_numpy
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, Sheet, Style
from cellsense.errors import LimitError
from cellsense.values.marks import BLANKS
from cellsense.values.storage import to_stored

_T = TypeVar("_T")
_PLAIN = Style()
_FIELDS = 6
_MAX_MERGED_ROWS = 30_000_000


class SheetBuilder:
    """Collects cells one at a time. Readers of large files fill arrays and call `finish_sheet`."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._cells = array("d")  # `_FIELDS` numbers a cell
        self._style, self._style_id = _PLAIN, 0
        self._strings: dict[tuple[str, tuple[tuple[int, int], ...]], int] = {}
        self._styles = {_PLAIN: 0}
        self._merges: list[Range] = []
        self._formulas: dict[int, str] = {}

    def add(
        self,
        row: int,
        column: int,
        value: object,
        *,
        style: Style = _PLAIN,
        formula: str | None = None,
        superscripts: Sequence[tuple[int, int]] = (),
    ) -> None:
        """Add a Python value. `superscripts` are half-open runs of its characters."""
        kind, stored = to_stored(value)
        if isinstance(stored, str):
            if not stored:
                return
            key = stored, tuple(superscripts)
            number, string_id = math.nan, self._strings.setdefault(key, len(self._strings))
        else:
            number, string_id = stored, -1
        if formula is not None:
            self._formulas[len(self._cells) // _FIELDS] = formula
        if style is not self._style:  # hashing a style costs as much as all the rest
            self._style, self._style_id = style, self._styles.setdefault(style, len(self._styles))
        self._cells.extend((row, column, kind, number, string_id, self._style_id))

    def merge(self, area: Range) -> None:
        """Merge an area."""
        self._merges.append(area)

    def build(self) -> Sheet:
        """Give the sheet of all that was added."""
        rows, columns, kinds, numbers, string_ids, style_ids = (
            np.array(self._cells, np.float64).reshape(-1, _FIELDS).T
        )
        sheet = Sheet(
            name=self._name,
            rows=rows.astype(np.int32),
            columns=columns.astype(np.int32),
            kinds=kinds.astype(np.int8),
            numbers=numbers.copy(),
            string_ids=string_ids.astype(np.int32),
            strings=string_array(text for text, _ in self._strings),
            style_ids=style_ids.astype(np.int32),
            styles=tuple(self._styles),
            merges=np.array(self._merges, np.int32).reshape(-1, 4),
            formulas=self._formulas,
            superscripts={index: runs for (_, runs), index in self._strings.items() if runs},
        )
        return finish_sheet(sheet)


def text_sheet(name: str, rows: Ints, columns: Ints, strings: pa.Array) -> Sheet:
    """Make an unfinished sheet in which each cell is a string of its own."""
    count = len(strings)
    return Sheet(
        name=name,
        rows=rows,
        columns=columns,
        kinds=np.full(count, Kind.TEXT, np.int8),
        numbers=np.broadcast_to(np.nan, count),
        string_ids=np.arange(count, dtype=np.int32),
        strings=strings,
        style_ids=np.zeros(count, np.int32),
    )


def finish_sheet(raw: Sheet, on_covered: Callable[[list[str]], None] | None = None) -> Sheet:
    """Establish what `Sheet` promises, given arrays in any order.

    Blank cells go, and of two cells at one position the later stays. Of two merges that overlap
    the earlier stays. A cell under a merge goes if it repeats the merge's value; if it holds
    anything else, the merge goes. Strings that no cell uses go too.

    Given `on_covered`, a merge with a value hides the cells under it, as in a spreadsheet, and the
    function gets their addresses.
    """
    raw = _drop_unused_strings(raw)
    lengths = to_numpy(pc.binary_length(pc.utf8_trim(raw.strings, BLANKS)), np.int32)
    is_text = np.append(lengths > 0, False)[raw.string_ids]
    has_string = (raw.kinds == Kind.TEXT.value) | (raw.kinds == Kind.ERROR.value)
    sheet = _keep(raw, np.where(has_string, is_text, ~np.isnan(raw.numbers)))
    keys = _keys(sheet.rows, sheet.columns)
    if (keys[1:] <= keys[:-1]).any():
        order = np.argsort(keys, kind="stable")
        sheet = _select(sheet, order[np.append(np.diff(keys[order]) > 0, True)])
    if len(sheet.merges):
        sheet = _settle_merges(sheet, on_covered)
    return _drop_unused_strings(sheet)


def _keys(rows: Ints, columns: Ints) -> Ints:
    """Number positions in reading order."""
    keys = rows.astype(np.int64)
    keys <<= 32
    keys += columns
    return keys


def _keep(sheet: Sheet, kept: Bools) -> Sheet:
    return sheet if kept.all() else _select(sheet, np.flatnonzero(kept))


def _select(sheet: Sheet, cells: Ints) -> Sheet:
    return replace(
        sheet,
        rows=sheet.rows[cells],
        columns=sheet.columns[cells],
        kinds=sheet.kinds[cells],
        numbers=sheet.numbers[cells],
        string_ids=sheet.string_ids[cells],
        style_ids=sheet.style_ids[cells],
        formulas=_renumber(sheet.formulas, cells, len(sheet)),
    )


def _renumber(by_index: Mapping[int, _T], kept: Ints, count: int) -> dict[int, _T]:
    """Key a mapping by position in `kept`, which picks from `count` indices."""
    if not by_index:
        return {}
    positions = np.full(count, -1)
    positions[kept] = np.arange(len(kept))
    moved = zip(positions[list(by_index)].tolist(), by_index.values(), strict=True)
    return {position: item for position, item in moved if position >= 0}


def _drop_unused_strings(sheet: Sheet) -> Sheet:
    """Cut a workbook's shared strings down to this sheet's, so that cost follows its cells."""
    used = np.zeros(len(sheet.strings) + 1, bool)
    used[sheet.string_ids] = True
    if used[:-1].all():
        return sheet
    new_ids = np.cumsum(used, dtype=np.int32) - 1
    new_ids[-1] = -1
    kept = np.flatnonzero(used[:-1])
    return replace(
        sheet,
        string_ids=new_ids[sheet.string_ids],
        strings=sheet.strings.take(from_numpy(kept)),
        superscripts=_renumber(sheet.superscripts, kept, len(sheet.strings)),
    )


def _strips(merges: Ints, rows: Ints) -> tuple[Ints, Ints, Ints]:
    """Cut merges along the given rows alone: each strip's merge, first key and end key."""
    starts, stops = np.searchsorted(rows, merges[:, 0]), np.searchsorted(rows, merges[:, 2])
    if (stops - starts).sum() > _MAX_MERGED_ROWS:
        raise LimitError(f"merged cells span more than {_MAX_MERGED_ROWS:,} filled rows in all")
    owners, lines = spanned(starts, stops)
    return owners, _keys(rows[lines], merges[owners, 1]), _keys(rows[lines], merges[owners, 3])


def _distinct(ascending: Ints) -> Ints:
    return ascending[is_new(ascending)]


def _without_overlaps(merges: Ints) -> Ints:
    # Two rectangles that overlap do so on the top row of one of them.
    owners, starts, stops = _strips(merges, _distinct(np.sort(merges[:, 0])))
    order = np.argsort(starts, kind="stable")
    owners, starts, stops = owners[order], starts[order], stops[order]
    clashes = starts[1:] < np.maximum.accumulate(stops)[:-1]
    if not clashes.any():
        return merges
    firsts = np.sort(np.unique(merges, axis=0, return_index=True)[1])
    if len(firsts) < len(merges):  # some writers list every merge twice
        return _without_overlaps(merges[firsts])
    kept = np.ones(len(merges), bool)
    kept[owners[1:][clashes]] = kept[owners[:-1][clashes]] = False
    suspects = np.flatnonzero(~kept)
    top, left, bottom, right = merges[suspects].T.copy()
    free = np.ones(len(suspects), bool)
    for index, suspect in enumerate(suspects):
        if free[index]:
            kept[suspect] = True
            apart = (top >= bottom[index]) | (bottom <= top[index])
            free &= apart | (left >= right[index]) | (right <= left[index])
    return merges[kept]


def _settle_merges(sheet: Sheet, on_covered: Callable[[list[str]], None] | None) -> Sheet:
    sizes = sheet.merges[:, 2:] - sheet.merges[:, :2]
    merges = _without_overlaps(sheet.merges[(sizes.min(axis=1) > 0) & (sizes.max(axis=1) > 1)])
    keys = _keys(sheet.rows, sheet.columns)
    owners, starts, stops = _strips(merges, _distinct(sheet.rows))
    strips, cells = spanned(np.searchsorted(keys, starts), np.searchsorted(keys, stops))
    owners = owners[strips]
    corners = _keys(merges[owners, 0], merges[owners, 1])
    is_covered = keys[cells] != corners
    cells, owners, corners = cells[is_covered], owners[is_covered], corners[is_covered]
    if not len(cells):
        return replace(sheet, merges=merges)
    anchors = np.searchsorted(keys, corners)
    has_value, repeats = keys[anchors] == corners, _same_value(sheet, cells, anchors)
    if on_covered and (has_value & ~repeats).any():
        on_covered(list(map(sheet.ref, np.sort(cells[has_value & ~repeats]).tolist())))
    stands = np.ones(len(merges), bool)
    stands[owners[~has_value | (~repeats & (on_covered is None))]] = False
    kept = np.ones(len(sheet), bool)
    kept[cells[stands[owners]]] = False
    return replace(_keep(sheet, kept), merges=merges[stands])


def _same_value(sheet: Sheet, cells: Ints, others: Ints) -> Bools:
    same: Bools = sheet.numbers[cells] == sheet.numbers[others]
    ids, other_ids = sheet.string_ids[cells], sheet.string_ids[others]
    both = (ids >= 0) & (other_ids >= 0)
    texts = (sheet.strings.take(from_numpy(side[both])) for side in (ids, other_ids))
    same[both] = to_numpy(pc.equal(*texts), bool)
    return same
