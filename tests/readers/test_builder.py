from dataclasses import replace
from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from text_formats import merges, texts

from cellsense.core.ranges import Range
from cellsense.readers.builder import SheetBuilder, finish_sheet
from cellsense.readers.grid import sheet_from_grid


def test_cells_are_sorted_and_keep_their_formulas_and_superscripts():
    builder = SheetBuilder("Sheet1")
    builder.add(0, 0, " \xa0\u3000")
    builder.add(2, 0, 3, formula="1+2")
    builder.add(1, 1, "old")
    builder.add(1, 1, "Net1", superscripts=[(3, 4)])
    builder.add(1, 0, "Net1")
    sheet = builder.build()
    assert list(texts(sheet).items()) == [("A2", "Net1"), ("B2", "Net¹"), ("A3", "3")]
    assert sheet.formulas == {2: "1+2"}
    assert len(sheet.strings) == 2


def test_a_merge_swallows_repeats_of_its_value():
    sheet = sheet_from_grid([["a", "a", 1], [None, "a", 1]], ["A1:B2", "C1:C2"])
    assert (texts(sheet), merges(sheet)) == ({"A1": "a", "C1": "1"}, ["A1:B2", "C1:C2"])


def test_a_merge_that_would_hide_a_cell_goes():
    sheet = sheet_from_grid([["a", "b"], [None, "c"]], ["A1:B1", "A2:B2"])
    assert (texts(sheet), merges(sheet)) == ({"A1": "a", "B1": "b", "B2": "c"}, [])


def test_of_overlapping_merges_the_earlier_stays():
    sheet = sheet_from_grid([["a"]], ["A1:C2", "C2:D3", "D3:D4", "A1:C2", "F1"])
    assert merges(sheet) == ["A1:C2", "D3:D4"]


def test_merges_of_whole_rows_and_columns_are_not_expanded():
    whole_rows = [(row, 1, row + 1, 16_384) for row in range(40_000)]
    areas = np.array([(0, 0, 1_048_576, 1), *whole_rows], np.int32)
    sheet = finish_sheet(replace(sheet_from_grid([["a", "b"]]), merges=np.tile(areas, (2, 1))))
    assert np.array_equal(sheet.merges, areas)


corner, size = st.integers(0, 5), st.integers(1, 4)
areas = st.builds(lambda y, x, h, w: Range(y, x, y + h, x + w), corner, corner, size, size)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(st.lists(st.sampled_from(["", "", "", "a", "b"]))), st.lists(areas, max_size=8))
def test_merges_never_overlap_and_never_change_what_a_position_holds(rows, areas):
    sheet = sheet_from_grid(rows, areas)
    assert not any(a.overlaps(b) for a, b in combinations(map(Range._make, sheet.merges), 2))
    grid = sheet.grid(Range(0, 0, len(rows) + 9, max(map(len, rows), default=0) + 9))
    shown = [*texts(sheet).values(), ""]
    for row, cells in enumerate(rows):
        assert all(shown[grid[row, column]] == text for column, text in enumerate(cells) if text)
