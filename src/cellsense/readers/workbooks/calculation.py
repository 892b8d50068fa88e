"""Computes the formulas that have no stored result, with the IronCalc engine."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import accumulate, product
from typing import NamedTuple

import ironcalc
import numpy as np

from cellsense.core.arrays import Floats
from cellsense.core.arrow import string_array
from cellsense.core.ranges import format_ref
from cellsense.core.sheet import Kind
from cellsense.readers import limits
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.draft import DAYS_TO_1904, Cells, Draft
from cellsense.readers.workbooks.references import DefinedTable, without_tables
from cellsense.values.formats import format_kind

NOT_COMPUTED = "#NOT_COMPUTED"
_GAVE_UP = ("#NAME?", "#ERROR!", "#N/IMPL!", "#N/IMPL", "#CIRC!")  # no result of the formula itself
_LONGEST_FORMULA = 8192  # as in Excel
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_FUNCTION = re.compile(r"(?<![\w.])([A-Za-z_][\w.]*+)\(")
_SHOWN_REFS = 5

# One formula can ask for hours or gigabytes, and native code cannot be interrupted. So the engine
# runs in a process of its own, which starts in a few hundredths of a second.
_EVALUATE = f"""
import sys, ironcalc
if sys.platform == "linux":
    import contextlib, resource
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, ({limits.FORMULA_BYTES},) * 2)
model = ironcalc.load_from_bytes(sys.stdin.buffer.read())
model.evaluate()
sys.stdout.buffer.write(model.to_bytes())
"""


class _Result(NamedTuple):
    row: int
    column: int
    holder: int  # the cell whose formula gave it
    value: str | float | bool | None  # None if it could not be computed
    is_error: bool


def calculate(book: Book, draft_of: Callable[[int], Draft], tabs: Sequence[int]) -> list[str]:
    """Fill in the pending cells of some sheets, and describe those that could not be computed."""
    model = _evaluated(_Inputs(book, draft_of).model(tabs))
    warnings = []
    for tab in tabs:
        results = _results(model, tab, draft_of(tab))
        _store(results, draft_of(tab), book.from_1904)
        if failed := [format_ref(each.row, each.column) for each in results if each.value is None]:
            more = f" and {len(failed) - _SHOWN_REFS:,} more" * (len(failed) > _SHOWN_REFS)
            warnings.append(
                f"sheet {book.tabs[tab].name!r}: formulas with no stored result could not be "
                f"computed in {', '.join(failed[:_SHOWN_REFS])}{more}, which read {NOT_COMPUTED}; "
                "open the file in a spreadsheet program and save it"
            )
    return warnings


class _Inputs:
    """Copies a workbook's values and pending formulas into the engine."""

    def __init__(self, book: Book, draft_of: Callable[[int], Draft]) -> None:
        self._book, self._draft_of = book, draft_of
        self._model = ironcalc.create("workbook", "en", "UTC")
        self._names = [name for name in book.defined_names() if not name.name.startswith("_xl")]
        self._looks_elsewhere = bool(self._names)

    def model(self, tabs: Sequence[int]) -> ironcalc.Model:
        model, sheets = self._model, [tab.name for tab in self._book.tabs]
        model.rename_sheet(0, "(unnamed 0)")
        for index, sheet in enumerate(sheets):
            if index:
                model.add_sheet(f"(unnamed {index})")
            with suppress(ironcalc.WorkbookError):  # formulas that use the name are then reported
                model.rename_sheet(index, sheet)
        for name, formula, scope in self._names:
            with suppress(ironcalc.WorkbookError, ValueError):
                if _is_computable(formula):
                    model.new_defined_name(name, sheets.index(scope) if scope else None, formula)
        for tab in tabs:
            self._copy(tab)
        for tab in sorted(set(range(len(sheets))) - set(tabs)) if self._looks_elsewhere else ():
            self._copy(tab)
        return model

    @cached_property
    def _tables(self) -> Sequence[DefinedTable]:
        return self._book.defined_tables()

    def _copy(self, tab: int) -> None:
        model, draft = self._model, self._draft_of(tab)
        cells, texts = draft.cells, draft.strings.array().to_pylist()
        cells = cells.only((cells.rows <= excel.LAST_ROW) & (cells.columns <= excel.LAST_COLUMN))
        for row in draft.row_runs.lines(cells.rows).hidden:  # SUBTOTAL can pass over them
            model.set_row_hidden(tab, min(row, excel.LAST_ROW) + 1, True)
        known = cells.only(~cells.is_pending)
        numbers = known.numbers + _epoch_shifts(known, draft, self._book.from_1904)
        fields = (known.rows + 1, known.columns + 1, known.kinds, numbers, known.string_ids)
        for row, column, kind, number, text in zip(*(f.tolist() for f in fields), strict=True):
            if text < 0 and kind == Kind.BOOLEAN:
                model.update_cell_with_bool(tab, row, column, bool(number))
            elif text < 0:
                model.update_cell_with_number(tab, row, column, number)
            elif kind == Kind.ERROR:
                error = texts[text] if texts[text] in excel.ERRORS.values() else "#VALUE!"
                model.update_cell_with_formula(tab, row, column, f"={error}")
            else:
                model.update_cell_with_text(tab, row, column, texts[text])
        pending = cells.only(cells.is_pending)
        fields_of_pending = np.column_stack((pending.formula_ids, pending.rows, pending.columns))
        for formula, row, column in fields_of_pending.tolist():
            self._copy_formula(tab, draft.formula(formula, row, column), row, column)

    def _copy_formula(self, tab: int, formula: str, row: int, column: int) -> None:
        if "[" in formula and len(formula) <= _LONGEST_FORMULA:
            formula = without_tables(formula, self._tables, self._book.tabs[tab].name, row, column)
        self._looks_elsewhere |= "!" in formula or "INDIRECT" in formula.upper()
        text = f"={formula}" if _is_computable(formula) else "=#NAME?"
        area = self._draft_of(tab).array_formulas.get((row, column))
        with suppress(ironcalc.WorkbookError):  # the cell stays empty, and is then reported
            if area is None:
                self._model.update_cell_with_formula(tab, row + 1, column + 1, text)
            elif area.height * area.width <= excel.LAST_ROW:
                self._model.set_user_array_formula(
                    tab, row + 1, column + 1, area.width, area.height, text
                )


def _is_computable(formula: str) -> bool:
    """Refuse what the parser cannot take, and unknown functions, which IFERROR would hide."""
    if not 0 < len(formula) <= _LONGEST_FORMULA:
        return False
    bare = _QUOTED.sub("", formula)
    if bare.count("(") > limits.NESTING.most:
        depths = accumulate((letter == "(") - (letter == ")") for letter in bare)
        if max(depths) > limits.NESTING.most:
            return False
    return all(map(_is_known, _FUNCTION.findall(bare)))


@cache
def _is_known(function: str) -> bool:
    if function.startswith("_xlpm."):  # a parameter of LET or LAMBDA
        return True
    model = ironcalc.create("probe", "en", "UTC")
    model.update_cell_with_formula(0, 1, 1, f"={function}()")
    model.evaluate()
    return model.get_cell_value(0, 1, 1) != "#NAME?"


def _evaluated(model: ironcalc.Model) -> ironcalc.Model | None:
    try:
        run = subprocess.run(
            [sys.executable, "-P", "-S", "-c", _EVALUATE],
            input=model.to_bytes(),
            capture_output=True,
            check=True,
            timeout=limits.FORMULA_SECONDS,
            env=os.environ | {"PYTHONPATH": os.path.dirname(ironcalc.__path__[0])},  # noqa: PTH120
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return ironcalc.load_from_bytes(run.stdout)


def _results(model: ironcalc.Model | None, tab: int, draft: Draft) -> list[_Result]:
    def result(row: int, column: int, holder: int) -> _Result:
        if model is None or row > excel.LAST_ROW or column > excel.LAST_COLUMN:
            return _Result(row, column, holder, None, True)
        value = model.get_cell_value(tab, row + 1, column + 1)
        is_error = value is None or (
            isinstance(value, str)
            and model.get_cell_type(tab, row + 1, column + 1) == ironcalc.CellType.ErrorValue
        )
        return _Result(
            row, column, holder, None if is_error and value in _GAVE_UP else value, is_error
        )

    cells, results = draft.cells, []
    holders = np.flatnonzero(cells.is_pending)
    places = np.column_stack((cells.rows[holders], cells.columns[holders], holders))
    for row, column, holder in places.tolist():
        results.append(result(row, column, holder))
        area = draft.array_formulas.get((row, column))
        if area and area.height * area.width <= excel.LAST_ROW:
            rest = list(product(range(row, area.bottom), range(column, area.right)))[1:]
            results += [result(*place, holder) for place in rest]
    return results


def _store(results: Sequence[_Result], draft: Draft, from_1904: bool) -> None:
    """Add the results as later cells, which take the place of the pending ones."""
    rows, columns, holders = np.array([result[:3] for result in results]).T
    cells = Cells.blank(rows, columns, draft.cells.style_ids[holders])
    texts = {}
    for index, (*_, value, is_error) in enumerate(results):
        if value is None or isinstance(value, str):
            texts[index] = NOT_COMPUTED if value is None else value
            cells.kinds[index] = Kind.ERROR if is_error else Kind.TEXT
        else:
            cells.numbers[index] = value
            cells.kinds[index] = Kind.BOOLEAN if isinstance(value, bool) else Kind.NUMBER
    cells.numbers[:] -= _epoch_shifts(cells, draft, from_1904)
    cells.string_ids[list(texts)] = draft.strings.add(string_array(texts.values()))
    draft.cells.numbers[holders] = np.nan  # a stored zero must not outlive a result of ""
    draft.add(cells)


def _epoch_shifts(cells: Cells, draft: Draft, from_1904: bool) -> Floats:
    """Give what to add to each number for the engine, which counts days from 1900."""
    is_date = np.array([format_kind(style.number_format) == Kind.DATE for style in draft.styles])
    is_shifted = is_date[cells.style_ids] & (cells.kinds == Kind.NUMBER) & from_1904
    return np.where(is_shifted, float(DAYS_TO_1904), 0.0)
