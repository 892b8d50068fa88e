"""Hands a workbook's values and pending formulas to the IronCalc engine."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import accumulate, product

import ironcalc
import numpy as np

from cellsense.core.arrays import Floats
from cellsense.core.ranges import format_ref
from cellsense.core.sheet import Kind
from cellsense.readers import limits
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.dependents import Place
from cellsense.readers.workbooks.draft import DAYS_TO_1904, Cells, Draft
from cellsense.readers.workbooks.references import (
    DefinedTable,
    sheet_prefix,
    sheets_and_words,
    with_sheet_names,
    without_names,
    without_tables,
)
from cellsense.readers.workbooks.shortcuts import PENDING, Shortcuts, Stored
from cellsense.values.formats import format_kind

_LONGEST_FORMULA = 8192  # as in Excel
_MOST_NAME_DEPTH = 8  # of names that are defined by other names
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_UNAVAILABLE = re.compile(
    r"INFO\(|CELL\(|INDIRECT\(.*,\s*(?:FALSE|0)\)", re.I
)  # the engine's differ
_HELPERS = "(helpers)"  # a sheet before the workbook's own, so that it is computed first


class Inputs:
    """Copies some sheets into the engine, with the sheets that their formulas refer to."""

    def __init__(self, book: Book, draft_of: Callable[[int], Draft], tabs: Sequence[int]) -> None:
        self._book, self._draft_of = book, draft_of
        self.model = ironcalc.create("workbook", "en", "UTC")
        self.formulas: dict[Place, str] = {}  # with no names left in them
        self.copied = list(tabs)
        self._tabs: dict[str, int] = {}  # those that the engine knows by name
        self._spellings = {name.lower(): name for name, _ in book.tabs}  # the engine minds case
        self._helpers = 0
        self._shortcuts = Shortcuts(self._stored, self._add_helper)
        self.model.rename_sheet(0, _HELPERS)
        for tab, (name, _) in enumerate(book.tabs):
            self.model.add_sheet(f"(unnamed {tab})")
            with suppress(ironcalc.WorkbookError):  # formulas that use the name are then reported
                self.model.rename_sheet(tab + 1, name)
                self._tabs[name.lower()] = tab
        for name, formula, scope in book.defined_names():  # for INDIRECT
            with suppress(ironcalc.WorkbookError, KeyError):
                home = self._tabs[scope.lower()] + 1 if scope else None
                self.model.new_defined_name(name, home, formula)
        for tab in self.copied:  # which grows
            self._copy(tab)

    @cached_property
    def _tables(self) -> Sequence[DefinedTable]:
        return self._book.defined_tables()

    def _names_on(self, sheet: str) -> dict[str, str]:
        """Give the definitions that hold on a sheet. Its own hide those of the workbook."""
        names = {table.name.lower(): f"{table.name}[]" for table in self._tables}
        for scope in (None, sheet):
            defined = (each for each in self._book.defined_names() if each.sheet == scope)
            names |= {each.name.lower(): each.formula.removeprefix("=") for each in defined}
        return names

    def _stored(self, sheet: str) -> Stored:
        draft = self._draft_of(self._tabs[sheet])
        cells, texts = draft.cells, draft.strings.array().to_pylist()
        numbers = cells.numbers + epoch_shifts(cells, draft, self._book.from_1904)
        values = (
            PENDING
            if is_pending or kind == Kind.ERROR
            else texts[text]
            if text >= 0
            else number
            if kind == Kind.NUMBER
            else (kind, number)
            for is_pending, kind, text, number in zip(
                *(
                    field.tolist()
                    for field in (cells.is_pending, cells.kinds, cells.string_ids, numbers)
                ),
                strict=True,
            )
        )
        stored = dict(
            zip(zip(cells.rows.tolist(), cells.columns.tolist(), strict=True), values, strict=True)
        )
        for area in draft.array_formulas.values():
            if area.height * area.width <= excel.LAST_ROW:
                stored |= dict.fromkeys(product(range(*area[::2]), range(*area[1::2])), PENDING)
        return stored

    def _spelled(self, formula: str) -> str:
        return "=" + with_sheet_names(formula, self._spellings)

    def _add_helper(self, formula: str) -> str:
        row, column = divmod(self._helpers, excel.LAST_COLUMN)
        self._helpers += 1
        self.model.update_cell_with_formula(0, row + 1, column + 1, self._spelled(formula))
        return sheet_prefix(_HELPERS) + format_ref(row, column)

    def _copy(self, tab: int) -> None:
        model, draft = self.model, self._draft_of(tab)
        cells, texts = draft.cells, draft.strings.array().to_pylist()
        cells = cells.only((cells.rows <= excel.LAST_ROW) & (cells.columns <= excel.LAST_COLUMN))
        for row in draft.row_runs.lines(cells.rows).hidden:  # SUBTOTAL can pass over them
            model.set_row_hidden(tab + 1, min(row, excel.LAST_ROW) + 1, True)
        known = cells.only(~cells.is_pending)
        numbers = known.numbers + epoch_shifts(known, draft, self._book.from_1904)
        fields = (known.rows + 1, known.columns + 1, known.kinds, numbers, known.string_ids)
        for row, column, kind, number, text in zip(*(f.tolist() for f in fields), strict=True):
            if text < 0 and kind == Kind.BOOLEAN:
                model.update_cell_with_bool(tab + 1, row, column, bool(number))
            elif text < 0:
                model.update_cell_with_number(tab + 1, row, column, number)
            elif kind == Kind.ERROR:
                error = texts[text] if texts[text] in excel.ERRORS.values() else "#VALUE!"
                model.update_cell_with_formula(tab + 1, row, column, f"={error}")
            else:
                model.update_cell_with_text(tab + 1, row, column, texts[text])
        pending = cells.only(cells.is_pending)
        fields_of_pending = np.column_stack((pending.formula_ids, pending.rows, pending.columns))
        names = self._names_on(self._book.tabs[tab].name)
        for formula, row, column in fields_of_pending.tolist():
            self._copy_formula(tab, draft.formula(formula, row, column), names, row, column)

    def _copy_formula(
        self, tab: int, formula: str, names: dict[str, str], row: int, column: int
    ) -> None:
        sheet = self._book.tabs[tab].name
        for _ in range(_MOST_NAME_DEPTH):
            if len(formula) > _LONGEST_FORMULA:
                break
            before = formula
            if "[" in formula:
                formula = without_tables(formula, self._tables, sheet, row, column)
            if not names or (formula := without_names(formula, names)) == before:
                break
        area = self._draft_of(tab).array_formulas.get((row, column))
        if not self._admits(formula):
            formula = "#NAME?"
        self.formulas[sheet.lower(), row, column] = formula
        with suppress(ironcalc.WorkbookError):  # the cell stays empty, and is then reported
            if area is None:
                if sheet.lower() in self._tabs:
                    formula = self._shortcuts.shortened(formula, sheet.lower())
                self.model.update_cell_with_formula(
                    tab + 1, row + 1, column + 1, self._spelled(formula)
                )
            elif area.height * area.width <= excel.LAST_ROW:
                self.model.set_user_array_formula(
                    tab + 1, row + 1, column + 1, area.width, area.height, self._spelled(formula)
                )

    def _admits(self, formula: str) -> bool:
        """Say whether the engine knows every term, as IFERROR would hide one that it does not.

        If so, the sheets that the formula needs are copied in their turn.
        """
        if (
            not 0 < len(formula) <= _LONGEST_FORMULA
            or _is_too_deep(formula)
            or _UNAVAILABLE.search(formula)
        ):
            return False
        sheets, words = sheets_and_words(formula)
        words = {word.upper().removeprefix("_XLFN.") for word in words} - {"TRUE", "FALSE"}
        has_variables = not words.isdisjoint(("LET(", "LAMBDA("))
        is_known = all(
            _is_known(word[:-1]) if word.endswith("(") else has_variables and word[0] not in "'["
            for word in words
            if not word.startswith("_XLPM.")  # a parameter of LET or LAMBDA
        )
        if not is_known or not sheets <= self._tabs.keys():
            return False
        needed = self._tabs if "INDIRECT(" in words else sheets
        self.copied += sorted({self._tabs[sheet] for sheet in needed}.difference(self.copied))
        return True


def _is_too_deep(formula: str) -> bool:
    if formula.count("(") <= limits.NESTING.most:
        return False
    depths = accumulate((letter == "(") - (letter == ")") for letter in _QUOTED.sub("", formula))
    return max(depths, default=0) > limits.NESTING.most


@cache
def _is_known(function: str) -> bool:
    model = ironcalc.create("probe", "en", "UTC")
    model.update_cell_with_formula(0, 1, 1, f"={function.removeprefix('_XLWS.')}()")
    model.evaluate()
    return model.get_cell_value(0, 1, 1) != "#NAME?"


def epoch_shifts(cells: Cells, draft: Draft, from_1904: bool) -> Floats:
    """Give what to add to each number for the engine, which counts days from 1900."""
    is_date = np.array([format_kind(style.number_format) == Kind.DATE for style in draft.styles])
    is_shifted = is_date[cells.style_ids] & (cells.kinds == Kind.NUMBER) & from_1904
    return np.where(is_shifted, float(DAYS_TO_1904), 0.0)
