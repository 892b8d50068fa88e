from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pytest
from text_formats import column, texts

from cellsense.errors import CellsenseError
from cellsense.readers.grid import sheet_from_grid


def test_rows_may_be_ragged_and_hold_blanks():
    sheet = sheet_from_grid([["a"], [], [None, "", np.nan, np.datetime64("NaT"), 0]])
    assert texts(sheet) == {"A1": "a", "E3": "0"}


def test_the_missing_values_of_pandas_are_blank():
    pandas = pytest.importorskip("pandas")
    assert len(sheet_from_grid([[pandas.NA, pandas.NaT]])) == 0


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (np.int16(3), 3),
        (np.True_, True),
        (Decimal("1.25"), 1.25),
        (340123450000078233, "340123450000078233"),
        (np.datetime64("2024-01-31T00:00", "ns"), date(2024, 1, 31)),
        (datetime(2024, 1, 31, 13, 5, tzinfo=UTC), datetime(2024, 1, 31, 13, 5)),
        (np.array([1, 2]), "[1 2]"),
    ],
)
def test_values_of_other_libraries_become_plain_ones(given, value):
    assert column(given) == [value]


@pytest.mark.parametrize(
    ("rows", "merges"),
    [(["ab", "cd"], ()), ([1], ()), ([{"a": 1}], ()), ([[1]], ["A0"]), ([[1]], [(0, 1)])],
)
def test_a_grid_or_a_merge_of_the_wrong_form_is_refused(rows, merges):
    with pytest.raises(CellsenseError):
        sheet_from_grid(rows, merges)
