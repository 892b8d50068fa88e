"""Finds the formulas that rest on one that failed, since IFERROR and its like hide the failure."""

from collections.abc import Mapping

import numpy as np

from cellsense.readers.workbooks.references import areas_in

Place = tuple[str, int, int]  # a sheet's name in lower case, a row and a column
_MOST_ROUNDS = 200  # past this many steps from a failure, every formula with a reference is taken


def with_dependents(failed: set[Place], formulas: Mapping[Place, str]) -> set[Place]:
    """Add each formula that refers to a failed cell, however indirectly."""
    links = [
        (place, area)
        for place, formula in formulas.items()
        if failed and place not in failed
        for area in areas_in(formula, place[0])
    ]
    if not links:
        return failed
    sheets = np.array([area.sheet for _, area in links])
    top, left, bottom, right = np.array([area.range for _, area in links]).T
    failed, newest = set(failed), failed
    for _ in range(_MOST_ROUNDS):
        columns: dict[tuple[str, int], list[int]] = {}
        for sheet, row, column in sorted(newest):
            columns.setdefault((sheet, column), []).append(row)
        is_hit = np.zeros(len(links), bool)
        for (sheet, column), rows in columns.items():
            has_row = np.searchsorted(rows, top) < np.searchsorted(rows, bottom)
            is_hit |= has_row & (left <= column) & (column < right) & (sheets == sheet)
        if not (newest := {links[link][0] for link in np.flatnonzero(is_hit).tolist()} - failed):
            return failed
        failed |= newest
    return failed | {place for place, _ in links}
