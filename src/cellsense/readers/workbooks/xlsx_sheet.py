"""Reads the XML of an xlsx worksheet, and of the strings that worksheets share."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import Bools, Ints
from cellsense.core.arrow import string_bytes, strings_from_bytes, to_numpy
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind
from cellsense.errors import ReadError
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.draft import (
    Cells,
    Draft,
    Strings,
    columns_in_rows,
    counted_on,
)
from cellsense.readers.workbooks.iso_dates import read_moments
from cellsense.readers.workbooks.references import moved
from cellsense.readers.workbooks.rich import with_run
from cellsense.readers.workbooks.spans import Spans
from cellsense.readers.workbooks.tags import Elements, Tags
from cellsense.values.marks import Runs

_LETTERS = np.zeros(256, np.int64)
_LETTERS[ord("A") : ord("Z") + 1] = _LETTERS[ord("a") : ord("z") + 1] = np.arange(1, 27)


def rich_texts(piece: Tags, holders: Elements) -> tuple[pa.Array, dict[int, Runs], dict[int, int]]:
    """Join the runs of text in each of `holders`, with what `Strings.extend` takes beside them."""
    runs = piece.opening("t")
    every = runs = runs.only(
        ~piece.within("rPh", runs.tags) & (holders.owners(runs) >= 0)
    )  # no furigana
    if len(strikes := piece.opening("strike")):
        runs = _without_struck(runs, strikes, holders)
    parts, owners = runs.text.strings(), holders.owners(runs)
    firsts = np.searchsorted(owners, np.arange(len(holders) + 1))
    offsets, data = string_bytes(parts)
    texts = strings_from_bytes(offsets[firsts], data)
    superscripts: dict[int, Runs] = {}
    if not len(fonts := piece.opening("rPr")):
        return texts, superscripts, {}
    bounds = np.cumsum(np.append(0, to_numpy(pc.utf8_length(parts), np.int32)))
    if len(aligned := piece.opening("vertAlign")):
        raised = np.searchsorted(every.tags, aligned.tags[aligned["val"].equals("superscript")])
        raised = np.flatnonzero(np.isin(runs.tags, every.tags[raised[raised < len(every)]]))
        starts, stops = (bounds[raised + end] - bounds[firsts[owners[raised]]] for end in (0, 1))
        for owner, start, stop in np.column_stack((owners[raised], starts, stops)).tolist():
            superscripts[owner] = with_run(superscripts.get(owner, ()), start, stop)
    rich, first_fonts = np.unique(holders.owners(fonts), return_index=True)
    lengths = bounds[np.searchsorted(runs.tags, fonts.tags[first_fonts])] - bounds[firsts[rich]]
    return texts, superscripts, dict(np.column_stack((rich, lengths))[lengths > 0].tolist())


def _without_struck(runs: Elements, strikes: Elements, holders: Elements) -> Elements:
    """Drop the struck-out runs of the texts that hold more than those."""
    is_on = ~strikes["val"].is_set | strikes["val"].is_true
    is_kept = np.ones(len(runs) + 1, bool)
    is_kept[np.searchsorted(runs.tags, strikes.tags[is_on])] = False
    owners, is_kept = holders.owners(runs), is_kept[:-1]
    has_words = to_numpy(pc.match_substring_regex(runs.text.strings(), r"[\pL\pN]"), bool)
    return runs.only(is_kept | ~np.isin(owners, owners[is_kept & has_words]))


class SheetReader:
    """Fills a draft from the pieces of a worksheet, in order."""

    def __init__(self, draft: Draft, *, zero_is_pending: bool) -> None:
        self._draft, self._zero_is_pending = draft, zero_is_pending
        self._last_row = -1
        self._formulas = _Formulas()
        draft.formula = self._formulas.spell

    def read(self, piece: Tags) -> None:
        """Read one piece, which holds whole rows."""
        if self._last_row < 0:
            self._read_columns(piece.opening("col"))
        self._read_merges(piece.opening("mergeCell"))
        rows = piece.opening("row")
        rows = rows.only(~piece.within("anchor", rows.tags))  # a form control's, not the sheet's
        if len(rows):
            numbers = counted_on(rows["r"].integers(0) - 1, self._last_row + 1)
            self._last_row = numbers[-1]
            sizes = np.where(rows["customHeight"].is_true, rows["ht"].numbers(0), 0)
            levels = rows["outlineLevel"].integers(0)
            self._draft.row_runs.add(numbers, numbers + 1, rows["hidden"].is_true, levels, sizes)
            if any(len(piece.opening(name)) for name in ("v", "is", "f")):
                self._read_cells(piece, piece.opening("c"), rows, numbers)

    def _read_columns(self, columns: Elements) -> None:
        if len(columns):
            self._draft.column_runs.add(
                columns["min"].integers(0) - 1,
                columns["max"].integers(0),
                columns["hidden"].is_true,
                columns["outlineLevel"].integers(0),
                columns["width"].numbers(0) * excel.POINTS_PER_CHARACTER,
            )

    def _read_merges(self, merges: Elements) -> None:
        if len(merges):
            self._draft.merges.append(_areas(merges["ref"]))

    def _read_cells(self, piece: Tags, elements: Elements, rows: Elements, numbers: Ints) -> None:
        values, inline, formulas = (piece.opening(name) for name in ("v", "is", "f"))
        formulas = formulas.only(~piece.within("ext", formulas.tags))  # such as a validation rule
        cell_rows, cell_columns = _addresses(elements["r"])
        if (cell_rows < 0).any() or (cell_columns < 0).any():
            _check_partial(elements["r"].only((cell_rows < 0) | (cell_columns < 0)))
            owners = rows.owners(elements)
            cell_rows = np.where(cell_rows < 0, numbers[owners], cell_rows)
            cell_columns = columns_in_rows(cell_columns, owners)
        cells = Cells.blank(cell_rows, cell_columns, elements["s"].integers(0))
        types, holders = elements["t"], elements.owners(values)
        self._read_values(cells, holders, types.only(holders), values.text)
        if len(inline):
            texts = elements.owners(inline)
            cells.kinds[texts], cells.numbers[texts] = Kind.TEXT, np.nan
            cells.string_ids[texts] = self._draft.strings.add(*rich_texts(piece, inline))
        if len(formulas):
            computed = elements.owners(formulas)
            cells.formula_ids[computed] = self._formulas.add(formulas, cells.only(computed))
            is_pending = np.isnan(cells.numbers) & (cells.string_ids < 0)
            if self._zero_is_pending:
                is_pending |= (cells.numbers == 0) & (cells.kinds == Kind.NUMBER)
            cells.is_pending[computed] = is_pending[computed]
            arrays = formulas["t"].equals("array") & is_pending[computed]
            for top, left, bottom, right in _areas(formulas["ref"].only(arrays)).tolist():
                self._draft.array_formulas[top, left] = Range(top, left, bottom, right)
        self._draft.add(cells)

    def _read_values(self, cells: Cells, holders: Ints, types: Spans, texts: Spans) -> None:
        def set_strings(chosen: Bools, kind: Kind) -> None:
            if chosen.any():
                cells.kinds[holders[chosen]] = kind
                strings = texts.only(chosen).strings()
                cells.string_ids[holders[chosen]] = self._draft.strings.add(strings)

        is_shared, is_boolean = types.equals("s") & texts.is_set, types.equals("b") & texts.is_set
        is_number = ~types.is_set | types.equals("n")
        numbers = np.full(len(holders), np.nan)
        numbers[is_number | is_shared] = texts.only(is_number | is_shared).numbers()
        self._draft.share(cells, holders[is_shared], numbers[is_shared])
        cells.kinds[holders[is_boolean]] = Kind.BOOLEAN
        numbers[is_boolean] = texts.only(is_boolean).is_true
        if (is_moment := types.equals("d")).any():
            cells.kinds[holders[is_moment]], numbers[is_moment] = read_moments(
                texts.only(is_moment)
            )
        is_error = types.equals("e") & texts.is_set
        set_strings(is_error, Kind.ERROR)
        set_strings(np.isnan(numbers) & ~is_error & (texts.is_set | types.equals("str")), Kind.TEXT)
        numbers[is_shared] = np.nan
        cells.numbers[holders] = numbers


class _Formulas:
    """The formulas of a sheet. A shared one is stored once, with the cell it was written for."""

    def __init__(self) -> None:
        self._texts = Strings()
        self._shared: dict[int, int] = {}
        self._origins: dict[int, tuple[int, int]] = {}

    def add(self, formulas: Elements, holders: Cells) -> Ints:
        texts, groups = formulas.text, formulas["si"].integers(-1)
        ids = self._texts.extend(texts.strings(), {})
        fields = np.column_stack((groups, ids, holders.rows, holders.columns))
        for group, formula, row, column in fields[(groups >= 0) & texts.is_set].tolist():
            self._shared[group], self._origins[formula] = formula, (row, column)
        copies = np.flatnonzero((groups >= 0) & ~texts.is_set)
        ids[copies] = [self._shared.get(group, own) for group, own in fields[copies, :2].tolist()]
        return ids

    def spell(self, formula: int, row: int, column: int) -> str:
        text = self._texts[formula].removeprefix("=")
        top, left = self._origins.get(formula, (row, column))
        return text if (top, left) == (row, column) else moved(text, row - top, column - left)


def _addresses(refs: Spans) -> tuple[Ints, Ints]:
    """Read addresses such as ``B4``. A row or column that is left out is -1."""
    data = refs.buffer.bytes
    cursors = refs.starts + (data[refs.starts] == ord("$"))
    columns = np.zeros(len(cursors), np.int64)
    for _ in range(4):
        letters = _LETTERS.take(data[cursors])
        if not (is_letter := letters > 0).any():
            break
        columns = np.where(is_letter, columns * 26 + letters, columns)
        cursors += is_letter
    cursors += data[cursors] == ord("$")
    return Spans(refs.buffer, cursors, refs.stops).integers(0) - 1, columns - 1


def _check_partial(refs: Spans) -> None:
    """Refuse an address that is neither whole, nor a column alone, nor left out."""
    for ref in refs.only(refs.is_set).strings().unique().to_pylist():
        if not ref.isalpha():
            raise ReadError(f"the file is damaged: a cell has {ref!r} for its address")


def _areas(refs: Spans) -> Ints:
    """Read ranges such as ``A3:F20``, or whole rows and columns such as ``3:4`` and ``A:B``."""
    colons = np.append(np.flatnonzero(refs.buffer.bytes == ord(":")), len(refs.buffer.bytes))
    colons = colons[np.searchsorted(colons, refs.starts)]
    refs, colons = refs.only(refs.is_set), colons[refs.is_set]
    first = np.column_stack(_addresses(refs._replace(stops=np.minimum(colons, refs.stops)))).clip(0)
    seconds = np.where(colons < refs.stops, colons + 1, refs.starts)
    last = np.column_stack(_addresses(refs._replace(starts=seconds)))
    last = np.where(last < 0, (excel.LAST_ROW, excel.LAST_COLUMN), last)
    return np.hstack((np.minimum(first, last), np.maximum(first, last) + 1))
