"""The shipped model with the decoder, given no hints."""

import numpy as np
import pytest
from grids import sheet_of, total_refs

import cellsense
from cellsense.core.model_folder import write_config
from cellsense.errors import ModelError
from cellsense.readers.builder import SheetBuilder
from cellsense.structure import analyse, load_model
from cellsense.structure.network.window import BUDGET, open_window
from cellsense.table import Table
from cellsense.values import Values

SALES = [["Shop", 2024, 2025], ["Harbour", 4127, 4655], ["Station", 2703, 2893], ["Park", 861, 472]]
STAFF = [["Name", "Role", "Hours"], ["Ada Lind", "Baker", 38], ["Bo Chen", "Driver", 20]]


def ranges_of(rows):
    return [str(layout.range) for layout in analyse(sheet_of(rows), load_model())]


def test_stacked_tables_keep_their_own_titles_and_notes():
    rows = [["Sales by shop"], *SALES, ["Source: till records."], [], ["Staff list"], *STAFF]
    first, second = (Table(layout, "") for layout in analyse(sheet_of(rows), load_model()))
    assert (str(first.range), first.title) == ("A2:C5", "Sales by shop")
    assert first.notes == ("Source: till records.",)
    assert (str(second.range), second.title, second.notes) == ("A9:C11", "Staff list", ())


def test_tables_side_by_side_are_told_apart():
    rows = [[*left, None, *right] for left, right in zip(SALES, [*STAFF, []], strict=True)]
    assert ranges_of(rows) == ["A1:C4", "E1:G3"]


def test_a_spacer_row_or_column_splits_no_table():
    assert ranges_of([SALES[0], [], *SALES[1:], [], ["Total", 7691, 8020]]) == ["A1:C7"]
    assert ranges_of([[*row[:2], None, row[2]] for row in SALES]) == ["A1:D4"]


def test_a_far_cell_joins_no_table():
    builder = SheetBuilder("Sheet")
    for row, column in np.ndindex(4, 3):
        builder.add(row, column, SALES[row][column])
    builder.add(1_048_575, 16_383, 7)
    assert [str(layout.range) for layout in analyse(builder.build(), load_model())] == ["A1:C4"]


def test_a_long_table_is_sampled_and_a_late_subtotal_is_still_found():
    amounts = np.random.default_rng(0).integers(100, 99_999, (45_000, 2))
    rows = [
        ["Order", "Net", "Tax"],
        *([f"Order {i}", *pair] for i, pair in enumerate(amounts.tolist())),
    ]
    rows.insert(39_999, ["March", *amounts[39_900:39_998].sum(0).tolist()])
    sheet = sheet_of(rows)
    assert len(open_window(Values.guess(sheet), None).grid) <= BUDGET[0]
    (layout,) = analyse(sheet, load_model())
    assert total_refs(Table(layout, "")) == ["B40000", "C40000"]


def test_a_form_with_a_table_inside_gives_each_value_its_own_headers():
    rows = [
        ["姓名", "林岚", "性别", "女"],
        ["籍贯", "杭州", "学历", "本科"],
        ["家庭成员", "称谓", "姓名", "工作单位"],
        [None, "父亲", "林海", "市图书馆"],
        [None, "母亲", "周敏", "第三中学"],
    ]
    facts = {f.ref: f for f in cellsense.from_grid(rows, ["A3:A5"]).tables[0].facts()}
    assert (facts["D2"].row_path, facts["D2"].column_path) == (("学历",), ())
    assert facts["D5"].row_path[0] == "家庭成员"
    assert facts["D5"].column_path == ("工作单位",)


def test_a_model_of_other_features_is_refused(tmp_path):
    write_config(tmp_path, {"task": "structure", "architecture": "grid", "feature_version": 0})
    with pytest.raises(ModelError, match="feature version 0"):
        load_model(tmp_path)
