"""Computes the formulas that have no stored result, with the IronCalc engine."""

import os
import subprocess
import sys
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import ironcalc
import numpy as np

from cellsense.core.arrow import string_array
from cellsense.core.ranges import format_ref
from cellsense.core.sheet import Kind
from cellsense.readers import limits
from cellsense.readers.listing import listed
from cellsense.readers.workbooks import excel
from cellsense.readers.workbooks.book import Book
from cellsense.readers.workbooks.dependents import with_dependents
from cellsense.readers.workbooks.draft import Cells, Draft
from cellsense.readers.workbooks.engine_inputs import Inputs, epoch_shifts

NOT_COMPUTED = "#NOT_COMPUTED"
_GAVE_UP = ("#NAME?", "#ERROR!", "#N/IMPL!", "#N/IMPL", "#CIRC!")  # no result of the formula itself

# One formula can ask for hours or gigabytes, and native code cannot be interrupted. So the engine
# runs in a process of its own, which starts in a few hundredths of a second.
_EVALUATE = f"""
import signal, sys, ironcalc
if sys.platform != "win32":  # count processor time, so that a busy machine gives the same result
    signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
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
    inputs = Inputs(book, draft_of, tabs)
    model = _evaluated(inputs.model)
    results = {tab: _results(model, tab, draft_of(tab)) for tab in inputs.copied}
    names = [tab.name.lower() for tab in book.tabs]
    failed = {
        (names[tab], *each[:2]) for tab in results for each in results[tab] if each.value is None
    }
    failed = with_dependents(failed, inputs.formulas) if model else failed
    warnings = []
    for tab in tabs:
        cells = draft_of(tab).cells
        own = [
            each._replace(value=None, is_error=True)
            if failed
            and (names[tab], cells.rows[each.holder], cells.columns[each.holder]) in failed
            else each
            for each in results[tab]
        ]
        _store(own, draft_of(tab), book.from_1904)
        if refs := [format_ref(each.row, each.column) for each in own if each.value is None]:
            warnings.append(
                f"sheet {book.tabs[tab].name!r}: formulas with no stored result could not be "
                f"computed in {listed(refs)}, which read {NOT_COMPUTED}; "
                "open the file in a spreadsheet program and save it"
            )
    return warnings


def _evaluated(model: ironcalc.Model) -> ironcalc.Model | None:
    try:
        run = subprocess.run(
            [sys.executable, "-P", "-S", "-c", _EVALUATE, str(limits.FORMULA_SECONDS)],
            input=model.to_bytes(),
            capture_output=True,
            check=True,
            timeout=limits.FORMULA_SECONDS if sys.platform == "win32" else None,
            env=os.environ | {"PYTHONPATH": os.path.dirname(ironcalc.__path__[0])},  # noqa: PTH120
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return ironcalc.load_from_bytes(run.stdout)


def _results(model: ironcalc.Model | None, tab: int, draft: Draft) -> list[_Result]:
    def result(row: int, column: int, holder: int) -> _Result:
        if model is None or row > excel.LAST_ROW or column > excel.LAST_COLUMN:
            return _Result(row, column, holder, None, True)
        value = model.get_cell_value(tab + 1, row + 1, column + 1)
        is_error = value is None or (
            isinstance(value, str)
            and model.get_cell_type(tab + 1, row + 1, column + 1) == ironcalc.CellType.ErrorValue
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
    cells.numbers[:] -= epoch_shifts(cells, draft, from_1904)
    cells.string_ids[list(texts)] = draft.strings.add(string_array(texts.values()))
    draft.cells.numbers[holders] = np.nan  # a stored zero must not outlive a result of ""
    draft.add(cells)
