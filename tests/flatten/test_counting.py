import numpy as np
import pytest
from stated_tables import document_of, stated_layout

from cellsense.batch.facts import facts_of
from cellsense.core.ranges import Range
from cellsense.flatten.counting import what_counts
from cellsense.structure.layout import Total
from cellsense.structure.totals.double_counting import Accounts


def counted(rows, column, merges=(), **options):
    """Give a column of `t`, and check that a batch counts the same cells."""
    layout = stated_layout(rows, merges, **options)
    records = what_counts(layout).records
    cells = records.sources[column]
    facts = facts_of(document_of(layout).tables[0], "file").to_pylist()
    refs = [f["ref"] for f in facts if not f["is_redundant"] and f["column_path"] == [column]]
    assert refs == [layout.sheet.ref(cell) for cell in cells[cells >= 0]]
    return records.table[column].to_pylist()


@pytest.mark.parametrize(
    ("name", "second"),
    [
        *((name, 12) for name in ["Price", "unit_cost", "Tax rate", "Cost per kg", "单价", "税率"]),
        *((name, 12) for name in ["Order no.", "Year", "Discount (%)", "房间号"]),
        *((name, None) for name in ["Freight", "Total price", "Number", "金额", "总价", "Acres"]),
        *((name, None) for name in ["Full year", "Year 1", "Time (min)", "价值"]),
    ],
)
def test_a_merged_price_or_code_holds_for_each_row_and_an_amount_for_one(name, second):
    rows = [["Item", name, "Units"], ["Figs", 12, 3], ["Plums", None, 7], ["Limes", 25, 9]]
    assert counted(rows, name, ["B2:B3"]) == [12, second, 25]


def test_a_merged_number_that_each_row_is_multiplied_by_is_a_price_whatever_its_name():
    rows = [["Item", "Cost", "Boxes", "Owed"], ["Figs", 12, 3, 36], ["Plums", None, 7, 84]]
    assert counted([*rows, ["Limes", 25, 9, 225]], "Cost", ["B2:B3"]) == [12, 12, 25]


def test_a_merged_fraction_holds_for_each_row():
    rows = [["Item", "Discount", "Units"], ["Figs", 0.15, 3], ["Plums", None, 7], ["Limes", 0.2, 9]]
    assert counted(rows, "Discount", ["B2:B3"]) == [0.15, 0.15, 0.2]


def test_an_of_which_row_does_not_count_and_its_parent_does():
    rows = [["Fruit", "Crates"], ["Figs", 17], ["  of which dried", 5], ["Plums", 21]]
    assert counted([*rows, ["Total", 38]], "Crates") == [17, 21]


def test_what_is_taken_from_a_line_is_no_part_of_it():
    rows = [["Line", "Amount"], ["Sales", 900], ["  Less: returns", 70], ["  Discounts", 21]]
    no_total = ((Range.parse("A2:B2"), False),)
    assert counted([*rows, ["Interest", 5]], "Amount", totals=no_total) == [900, 70, 21, 5]


def test_a_table_of_nothing_but_totals_keeps_them():
    rows = [["Fruit", "Crates"], ["Total", 72]]
    assert counted(rows, "Crates", totals=((stated_layout(rows).range._replace(top=1), True),))


@pytest.mark.parametrize(
    ("header", "rows", "warned"),
    [
        (["Net", "Tax", "Total"], [[100, 20, 120], [90, 10, 100], [250, 20, 300]], True),
        (["Net", "VAT %", "Total"], [[100, 20, 120], [90, 10, 100], [250, 20, 300]], False),
        (["Men", "Rank", "Total"], [[1203, 3, 1303], [2207, 1, 2407], [905, 2, 1005]], False),
    ],
)
def test_unlike_measures_side_by_side_are_not_held_to_add_up(header, rows, warned):
    layout = stated_layout([["Line", *header], *(["r", *row] for row in rows)])
    entered = Accounts(layout.values, layout.grid, layout.roles)
    entered.enter(1, np.array([1, 2, 3]), [Total(1, 3, np.array([1, 2]), False)])
    assert bool(entered.warnings) == warned


def accounts(numbers, totals=(), families=None, others=(), header="Crates"):
    layout = stated_layout([["Line", header], *([f"r{i}", n] for i, n in enumerate(numbers, 1))])
    entered = Accounts(layout.values, layout.grid, layout.roles)
    families = {head: np.array(children) for head, children in (families or {}).items()}
    entered.enter(0, np.array([1]), totals, families, list(map(np.array, others)))
    return entered


def lines_left_out(*arguments, **options):
    return np.flatnonzero(accounts(*arguments, **options).set_aside[0][:, 1]).tolist()


def test_an_average_is_left_out_and_is_not_held_to_the_sum():
    entered = accounts([40, 22, 51, 37.7], [Total(0, 4, np.array([1, 2, 3]), True, is_sum=False)])
    assert entered.set_aside[0][4, 1] and entered.is_total[4, 1]
    assert not entered.unmet and not entered.warnings


@pytest.mark.parametrize(
    ("numbers", "left_out"),
    [
        ([72, 17, 21, 34], [1]),  # all of it
        ([72, 17, 21, ".."], [1]),
        ([None, 17, 21, 34], [1]),  # a heading
        ([720, 17, 21, 34], [2, 3, 4]),  # a selection
        ([24, 17, 21, 34], []),  # a rate
    ],
)
def test_of_a_parent_and_its_children_only_one_side_counts(numbers, left_out):
    assert lines_left_out(numbers, families={1: [2, 3, 4]}) == left_out


def test_a_second_breakdown_is_left_out_with_all_that_lies_below_it():
    totals = [Total(0, 1, np.array([2, 3]), True), Total(0, 4, np.array([5, 6]), True)]
    numbers = [100, 48, 52, 70, 30, 40, 30]
    assert lines_left_out(numbers, totals, others=[[4, 7]]) == [1, 4, 5, 6, 7]


def test_two_breakdowns_of_the_same_lines_leave_those_lines_in():
    parts = {1: [2, 3], 2: [6, 7], 3: [8, 9], 4: [6, 8], 5: [7, 9]}
    totals = [Total(0, line, np.array(lines), True) for line, lines in parts.items()]
    numbers = [100, 30, 70, 40, 60, 10, 20, 30, 40]
    assert lines_left_out(numbers, totals, others=[[4, 5]]) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("header", "warns"), [("Crates", True), ("Growth %", False), ("行次", False)]
)
def test_percentages_are_not_held_to_add_up(header, warns):
    entered = accounts([4.1, 3.2, 8.8], [Total(0, 3, np.array([1, 2]), True)], header=header)
    assert bool(entered.warnings) == bool(entered.unmet) == warns
