"""A sheet while it is being read: cells arrive a piece at a time, and end as one `Sheet`."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import MappingProxyType
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from cellsense.core.arrays import Bools, Floats, Ints, indices
from cellsense.core.arrow import string_array, to_numpy
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind, LineFormats, Sheet, Style
from cellsense.errors import ReadError
from cellsense.readers import limits
from cellsense.readers.builder import finish_sheet
from cellsense.readers.signs import with_signs_joined
from cellsense.readers.workbooks.rich import Stroke, with_fonts, without_opening
from cellsense.values.formats import format_kind
from cellsense.values.marks import Runs

_Entry = TypeVar("_Entry")
DAYS_TO_1904 = 1462
_LAST_DAY = 2_958_466  # the end of the year 9999
_LONGEST_CLOCK = 10_000  # days; more, shown as a time of day, is a timestamp and no duration
_ELAPSED = re.compile(r"\[[hms]+\]", re.I)
_NONE: Mapping[int, Any] = MappingProxyType({})
_DTYPES = (np.int32, np.int32, np.int8, np.float64, np.int32, np.int32, np.int32, np.bool_)


def counted_on(stated: Ints, first: int, lengths: Ints | int = 1) -> Ints:
    """Place each item whose position is left out, as -1, right after the one before it."""
    if stated.min(initial=0) >= 0:
        return stated
    stated = np.append(first, stated)
    steps = np.append(0, np.broadcast_to(lengths, len(stated) - 1))
    before = np.cumsum(steps) - steps
    anchors = np.maximum.accumulate(np.where(stated >= 0, np.arange(len(stated)), 0))
    positions: Ints = stated[anchors] + before - before[anchors]
    return positions[1:]


def columns_in_rows(stated: Ints, rows: Ints, widths: Ints | int = 1) -> Ints:
    """Like `counted_on`, but the count starts again in each row."""
    is_first = np.diff(rows, prepend=-2) != 0
    return counted_on(np.where(is_first, stated.clip(0), stated), 0, widths)


class Cells(NamedTuple):
    """Cells in the file's order. A number is as stored: its format may yet make it a date."""

    rows: Ints
    columns: Ints
    kinds: Ints
    numbers: Floats
    string_ids: Ints
    style_ids: Ints
    formula_ids: Ints  # for `Draft.formula`; -1 for none
    is_pending: Bools  # a formula with no stored result

    @classmethod
    def blank(cls, rows: Ints, columns: Ints, style_ids: Ints) -> "Cells":
        """Make cells that hold nothing yet."""
        count = len(rows)
        kinds, numbers = np.full(count, Kind.NUMBER, np.int8), np.full(count, np.nan)
        string_ids, formula_ids = np.full((2, count), -1, np.int32)
        is_pending = np.zeros(count, bool)
        return cls(rows, columns, kinds, numbers, string_ids, style_ids, formula_ids, is_pending)

    @property
    def is_filled(self) -> Bools:
        """Which cells hold a value, or will once it is computed."""
        is_filled: Bools = ~np.isnan(self.numbers) | (self.string_ids >= 0) | self.is_pending
        return is_filled

    def only(self, chosen: Ints | Bools) -> "Cells":
        """Keep some of the cells."""
        return Cells._make(field[chosen] for field in self)


class Strings:
    """A growing table of strings, with the superscript runs of those that have some."""

    def __init__(self) -> None:
        self._parts = [string_array(())]
        self._bytes = self._count = 0
        self.superscripts: dict[int, Runs] = {}
        # Of texts in several fonts: how many first characters take the font of their cell.
        self.openings: dict[int, int] = {}

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> str:
        text: str = self.array()[index].as_py()
        return text

    def extend(
        self, texts: pa.Array, superscripts: Mapping[int, Runs], openings: Mapping[int, int] = _NONE
    ) -> Ints:
        """Append strings, and give their ids. The mappings go by position in `texts`."""
        first = self._count
        self._parts.append(texts)
        self._count += len(texts)
        self._bytes += texts.nbytes
        limits.TEXT_BYTES.check(self._bytes)
        self.superscripts.update({first + index: runs for index, runs in superscripts.items()})
        self.openings.update({first + index: length for index, length in openings.items()})
        return np.arange(first, self._count, dtype=np.int32)

    def extend_with_fonts(
        self, texts: list[str], changes: Mapping[int, Sequence[tuple[int, Stroke]]]
    ) -> Ints:
        """Like `extend`, given where each font starts in the texts that have several."""
        superscripts, openings = {}, {}
        for index, own in changes.items():
            texts[index], runs = with_fonts(texts[index], own)
            if runs:
                superscripts[index] = runs
            if own and (length := min(own)[0]):
                openings[index] = length
        return self.extend(string_array(texts), superscripts, openings)

    def add(
        self,
        texts: pa.Array,
        superscripts: Mapping[int, Runs] = _NONE,
        openings: Mapping[int, int] = _NONE,
    ) -> Ints:
        """Like `extend`, but equal strings may share an id, which saves all later stages work."""
        if superscripts or openings or not len(texts):
            return self.extend(texts, superscripts, openings)
        encoded = texts.dictionary_encode()
        return self.extend(encoded.dictionary, {}).take(to_numpy(encoded.indices, np.int32))

    def array(self) -> pa.Array:
        """Give all the strings."""
        if len(self._parts) > 1:
            filled = [part for part in self._parts if len(part)] or self._parts[:1]
            self._parts = [pa.concat_arrays(filled)] if len(filled) > 1 else filled
        return self._parts[0]


class LazyStyles(Sequence[Style], Generic[_Entry]):
    """A workbook's styles, each made when a cell first uses it. Most never are."""

    def __init__(self, entries: Sequence[_Entry], make: Callable[[_Entry], Style]) -> None:
        self._count = max(len(entries), 1)
        self._style = cache(lambda index: make(entries[index]) if entries else Style())

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._style(range(self._count)[index])


class LineRuns:
    """What a file says of runs of rows, or of columns."""

    def __init__(self) -> None:
        self._runs = [np.empty((0, 5))]

    def add(self, starts: Ints, stops: Ints, hidden: Bools, levels: Ints, sizes: Floats) -> None:
        """Note half-open runs. A size is in points, or 0 where it is not set."""
        says_something = hidden | (levels > 0) | (sizes > 0)
        if says_something.any():
            fields = (starts, stops, hidden, levels, sizes)
            self._runs.append(np.column_stack([field[says_something] for field in fields]))

    def lines(self, filled: Ints) -> LineFormats:
        """Give what is said of the lines that hold a cell, or lie within three of one."""
        runs = np.concatenate(self._runs)
        if not len(runs) or not len(filled):
            return LineFormats()
        runs = runs[np.argsort(runs[:, 0], kind="stable")]
        is_filled = np.bincount(filled) > 0
        positions = np.flatnonzero(np.convolve(is_filled, np.ones(7, bool))[3:])
        found = np.searchsorted(runs[:, 0], positions, side="right") - 1
        inside = (found >= 0) & (positions < runs[found, 1])
        positions, (_, _, hidden, levels, sizes) = positions[inside], runs[found[inside]].T

        def where_set(amounts: Floats | Ints) -> dict[int, Any]:
            is_set = amounts > 0
            return dict(zip(positions[is_set].tolist(), amounts[is_set].tolist(), strict=True))

        return LineFormats(
            frozenset(where_set(hidden)), where_set(levels.astype(int)), where_set(sizes)
        )


class Draft:
    """All that a reader has found of one sheet."""

    def __init__(self, styles: Sequence[Style], shared: Strings | None = None) -> None:
        self.styles = styles
        self.strings = Strings()
        if shared is not None:
            self.strings.extend(shared.array(), shared.superscripts, shared.openings)
        self._shared_count = len(self.strings)
        self.merges: list[Ints] = [np.empty((0, 4), np.int32)]
        self.covered: list[str] = []  # once finished: the cells left out, as merges hide them
        self.defined_tables: list[Range] = []
        self.row_runs, self.column_runs = LineRuns(), LineRuns()
        # Spells a formula, given its id and the row and column of the cell that holds it.
        self.formula: Callable[[int, int, int], str] = lambda *_: ""
        # The area that an array formula with no stored result fills, by its top left.
        self.array_formulas: dict[tuple[int, int], Range] = {}
        self._fields: list[list[Any]] = [[np.empty(0, dtype)] for dtype in _DTYPES]
        self.count = 0

    def share(self, cells: Cells, chosen: Ints | Bools | slice, ids: Ints | Floats) -> None:
        """Give some cells their texts from among the workbook's shared strings."""
        if not ((ids >= 0) & (ids < self._shared_count)).all():
            raise ReadError("the file is damaged: a cell refers to text that is missing")
        cells.kinds[chosen], cells.string_ids[chosen] = Kind.TEXT, ids

    def add(self, cells: Cells) -> None:
        """Add cells. Those that hold nothing are dropped at once."""
        is_filled = cells.is_filled
        cells = cells if is_filled.all() else cells.only(is_filled)
        self.count += len(cells.rows)
        limits.CELLS.check(self.count)
        limits.ROWS.check(cells.rows.max(initial=0) + 1)
        limits.COLUMNS.check(cells.columns.max(initial=0) + 1)
        if cells.rows.min(initial=0) < 0 or cells.columns.min(initial=0) < 0:
            raise ReadError("the file is damaged: a cell has no valid address")
        cells.style_ids[(cells.style_ids < 0) | (cells.style_ids >= len(self.styles))] = 0
        for parts, field, dtype in zip(self._fields, cells, _DTYPES, strict=True):
            parts.append(field.astype(dtype, copy=False))

    @property
    def cells(self) -> Cells:
        """All the cells. Writing to these arrays changes the draft."""
        for parts in self._fields:
            if len(parts) > 1:
                parts[:] = [np.concatenate(parts)]
        return Cells._make(parts[0] for parts in self._fields)

    def finish(self, name: str, *, hidden: bool, from_1904: bool) -> Sheet:
        """Give the sheet."""
        cells = self.cells
        merges = np.concatenate(self.merges)
        limits.SPAN.check((merges[:, 2:] - merges[:, :2]).max(initial=0))
        merges = merges[(merges.min(axis=1) >= 0) & (merges.max(axis=1) < 2**31)]
        is_used = np.bincount(cells.style_ids, minlength=1) > 0
        styles = tuple(map(self.styles.__getitem__, indices(is_used).tolist())) or (Style(),)
        style_ids = (np.cumsum(is_used, dtype=np.int32) - 1)[cells.style_ids]
        kinds, numbers = _with_dates(cells, styles, style_ids, from_1904)
        if self.strings.openings and any(is_struck := [style.struck for style in styles]):
            self._strike_openings(cells.string_ids, np.array(is_struck)[style_ids])
        raw = Sheet(
            name=name,
            rows=cells.rows,
            columns=cells.columns,
            kinds=kinds,
            numbers=numbers,
            string_ids=cells.string_ids,
            strings=self.strings.array(),
            style_ids=style_ids,
            styles=styles,
            merges=merges.astype(np.int32),
            superscripts={index: tuple(runs) for index, runs in self.strings.superscripts.items()},
            defined_tables=tuple(sorted(self.defined_tables)),
            hidden=hidden,
        )
        sheet = with_signs_joined(finish_sheet(raw, self.covered.extend))
        return replace(
            sheet,
            formulas=_Formulas(sheet, cells.only(cells.formula_ids >= 0), self.formula),
            row_lines=self.row_runs.lines(sheet.rows),
            column_lines=self.column_runs.lines(sheet.columns),
        )

    def _strike_openings(self, ids: Ints, is_struck: Bools) -> None:
        """Give the cells whose own font is struck out their texts without the part in that font."""
        strings = self.strings
        cells = indices(is_struck & np.isin(ids, list(strings.openings)))
        rests = [
            without_opening(strings[id_], strings.superscripts.get(id_, ()), strings.openings[id_])
            for id_ in ids[cells].tolist()
        ]
        superscripts = {index: runs for index, (_, runs) in enumerate(rests) if runs}
        ids[cells] = strings.extend(string_array(text for text, _ in rests), superscripts)


def _with_dates(
    cells: Cells, styles: Sequence[Style], style_ids: Ints, from_1904: bool
) -> tuple[Ints, Floats]:
    """Turn the numbers that are shown as dates or times into those, counted from one epoch."""
    shown_as = np.array([format_kind(style.number_format) for style in styles], np.int8)
    moments = np.flatnonzero((shown_as != Kind.NUMBER)[style_ids] & (cells.kinds == Kind.NUMBER))
    if not len(moments):
        return cells.kinds, cells.numbers
    kinds, numbers = cells.kinds.copy(), cells.numbers.copy()
    kind, days = shown_as[style_ids[moments]], numbers[moments]
    is_clock = np.array([not _ELAPSED.search(style.number_format) for style in styles])
    kind[is_clock[style_ids[moments]] & (days > _LONGEST_CLOCK)] = Kind.DATE
    # Excel counts a 29 February 1900, so the days before it are one short.
    dates = days + (DAYS_TO_1904 if from_1904 else days < 60)
    is_date = (kind == Kind.DATE) & (days >= (0 if from_1904 else 1)) & (dates < _LAST_DAY)
    is_time = np.where(kind == Kind.TIME, abs(days) < _LAST_DAY, (days > 0) & (days < 1))
    kinds[moments] = np.select([is_date, is_time], [Kind.DATE, Kind.TIME], Kind.NUMBER)
    numbers[moments] = np.where(is_date, dates, days)
    return kinds, numbers


class _Formulas(Mapping[int, str]):
    """A sheet's formulas by cell, each spelled only when it is asked for."""

    def __init__(self, sheet: Sheet, holders: Cells, spell: Callable[[int, int, int], str]) -> None:
        self._rows, self._columns, self._spell = sheet.rows, sheet.columns, spell
        self._ids = np.empty(0, np.int32)
        if len(holders.rows) and len(sheet):
            keys = (sheet.rows.astype(np.int64) << 32) + sheet.columns
            wanted = (holders.rows.astype(np.int64) << 32) + holders.columns
            cells = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
            is_kept = keys[cells] == wanted
            self._ids = np.full(len(sheet), -1, np.int32)
            self._ids[cells[is_kept]] = holders.formula_ids[is_kept]
        self._cells = np.flatnonzero(self._ids >= 0)

    def __len__(self) -> int:
        return len(self._cells)

    def __iter__(self) -> Iterator[int]:
        return iter(self._cells.tolist())

    def __contains__(self, cell: Any) -> bool:
        return bool(0 <= cell < len(self._ids) and self._ids.item(cell) >= 0)

    def __getitem__(self, cell: int) -> str:
        if cell not in self:
            raise KeyError(cell)
        return self._spell(self._ids.item(cell), self._rows.item(cell), self._columns.item(cell))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)
