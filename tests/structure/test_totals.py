import numpy as np
from grids import stated, total_refs

HEAD = ["Crop", "Sold", "Kept"]
PARTS = [["Figs", 4127, 655], ["Plums", 12703, 1893], ["Pears", 861, 472]]
SUMS = [17691, 3020]


def test_arithmetic_finds_a_total_with_no_word():
    assert total_refs(stated([HEAD, *PARTS, ["Orchard", *SUMS]])) == ["B5", "C5"]
    assert total_refs(stated([HEAD, ["Orchard", *SUMS], *PARTS])) == ["B2", "C2"]


def test_sales_are_no_total_of_the_costs_and_the_profit_below_them():
    costs = [["Materials", 41230, 38900], ["Wages", 10450, 9980], ["Rent", 9870, 8420]]
    rows = [["Item", 2023, 2024], ["Sales", 86850, 79130], *costs, ["Profit", 25300, 21830]]
    assert not {"B2", "C2"} & set(total_refs(stated(rows)))


def test_rounded_parts_still_add_up():
    rows = [HEAD, ["A", 33.3, 10.4], ["B", 33.3, 20.4], ["C", 33.3, 30.4], ["Total", 100, 61.3]]
    table = stated(rows)
    assert table.layout.totals[0].adds_up
    assert not table.warnings


def test_a_product_with_total_in_its_name_is_no_total():
    assert not total_refs(stated([HEAD, *PARTS[:2], ["Total Care feed", 86, 47], PARTS[2]]))


def test_small_round_numbers_that_happen_to_add_up_are_no_total():
    rows = [HEAD, ["Figs", 10, 100], ["Plums", 20, 200], ["Pears", 30, 300], ["Limes", 40, 400]]
    assert not total_refs(stated(rows))


def test_a_difference_does_not_make_its_first_term_a_total():
    rows = [["Shop", "Takings", "Costs", "Result"]]
    rows += [[name, sold, kept, sold - kept] for name, sold, kept in PARTS]
    assert not total_refs(stated(rows))


def test_a_sum_formula_makes_a_total_of_a_plain_small_row():
    rows = [["Crop", "Sold"], ["Figs", 1], ["Plums", 2], ["Fruit", 3], ["Oats", 9]]
    assert total_refs(stated(rows, formulas={"B4": "SUM(B2:B3)"})) == ["B4"]


def test_a_total_column_is_found_among_scattered_parts():
    numbers = np.random.default_rng(0).integers(100, 900, (20, 5)).tolist()
    rows = [[f"Site {i}", *n, n[0] + n[2] + n[3]] for i, n in enumerate(numbers)]
    (total,) = stated([["Site", *"abcde", "Output"], *rows]).layout.totals
    assert (total.axis, total.line, total.parts.tolist()) == (1, 6, [1, 3, 4])


def test_a_total_that_does_not_add_up_is_reported():
    table = stated([HEAD, *PARTS, ["Total", 17691, 3200]])
    assert table.warnings == ("Sheet!C5: the total is 3200, but its parts add up to 3020",)


def test_a_total_with_a_suppressed_part_is_unmet_but_no_slip():
    layout = stated([HEAD, *PARTS[:2], ["Pears", 861, ".."], ["Total", *SUMS]]).layout
    assert {layout.sheet.ref(cell): parts for cell, parts in layout.unmet.items()} == {"C5": 2548}
    assert not layout.warnings


def test_an_of_which_row_is_set_aside_and_its_parent_is_no_total():
    table = stated([HEAD, PARTS[1], ["  of which: red", 4000, 900], PARTS[0]])
    assert not total_refs(table)
    assert table.layout.set_aside[0][:, 1].tolist() == [False, False, True, False]


def test_the_user_has_the_last_word():
    rows = [HEAD, *PARTS, ["Total", *SUMS]]
    assert total_refs(stated(rows, totals=[("A5:C5", False), ("A2:C2", True)])) == ["B2", "C2"]


def test_of_two_breakdowns_the_finer_counts_in_a_sum():
    layout = stated(
        [HEAD, ["Total", *SUMS], ["Home", 9000, 1020], ["Export", 8691, 2000], *PARTS]
    ).layout
    assert layout.set_aside[0][1:, 1].tolist() == [True] * 3 + [False] * 3


def test_an_of_which_row_with_a_no_break_space_is_found_among_many_labels():
    rows = [[f"Crop {number}", 50 + number % 7, 20] for number in range(600)]
    rows.insert(300, ["of\xa0which red", 11, 3])
    assert stated([HEAD, *rows]).layout.set_aside[0][301, 1]


def cube(first):
    """List sales by region, year and channel, with the region `first` as the sum of the others."""
    sales = np.random.default_rng(0).integers(1000, 9000, (4, 3, 2))
    sales[0] = sales[1:].sum(0)
    return [["Region", "Year", "Channel", "Sales"]] + [
        [region, 2021 + year, channel, int(sales[r, year, c])]
        for r, region in enumerate([first, "Ardor", "Belmar", "Cavan"])
        for year in range(3)
        for c, channel in enumerate(["Shop", "Web"])
    ]


def test_a_member_that_sums_the_others_is_a_total_wherever_it_stands():
    table = stated(cube("Mainland"), header_columns=3)
    assert total_refs(table) == [f"D{row}" for row in range(2, 8)]
    assert table.layout.totals[0].parts.tolist() == [7, 13, 19]


def test_a_member_that_is_merely_as_large_as_the_others_is_no_total():
    rows = cube("Mainland")
    for row, change in zip(rows[1:7], [310, -420, 150, -90, 270, -230], strict=True):
        row[3] += change
    assert not total_refs(stated(rows, header_columns=3))
