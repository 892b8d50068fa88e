import random
from itertools import islice

import pytest

from cellsense.structure.pipeline import stated_layouts
from cellsense.training.sources.sketches import Sketch, sketched_sheets
from cellsense.values import Values


def drawn(*lines):
    sheet = Sketch(lines).draw(random.Random(0))
    values = Values.guess(sheet)
    return sheet, {sheet.ref(cell): values.value(cell) for cell in range(len(sheet))}


def test_series_run_along_columns_or_else_down_rows():
    _, cells = drawn("1|B-D:{2021..}", "2-4|{Nov..}|{p;q}")
    assert [cells[ref] for ref in ("B1", "C1", "D1")] == [2021, 2022, 2023]
    assert [cells[ref].strip() for ref in ("A2", "A3", "A4", "B4")] == ["Nov", "Dec", "Jan", "p"]


def test_formulas_are_worked_out_from_the_numbers_drawn():
    _, cells = drawn("1|All|B-D:=down 2", "2-3|x|B-C:#500|=B-C")
    assert cells["B1"] == cells["B2"] + cells["B3"] > 0
    assert cells["D1"] == cells["B1"] - cells["C1"]


def test_marks_give_styles_and_a_plus_merges():
    sheet, _ = drawn("1*|B-E/2+:{North;South}", "2|A+A3:~Pike")
    assert sheet.merges.tolist() == [[0, 1, 1, 3], [0, 3, 1, 5], [1, 0, 3, 1]]
    styles = [sheet.styles[id_] for id_ in sheet.style_ids]
    assert [(style.bold, style.italic) for style in styles] == [(1, 0), (1, 0), (0, 1)]


def test_a_line_must_name_its_rows():
    with pytest.raises(ValueError, match="names no rows"):
        drawn("first|Total")


def test_the_kept_sketches_give_the_tables_that_they_state():
    for stated in islice(sketched_sheets("calibration"), 0, None, 20):
        layouts = stated_layouts(stated.sheet, stated.hints)
        assert [layout.range for layout in layouts] == [hint.range for hint in stated.hints]
