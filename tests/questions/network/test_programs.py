import datetime

import numpy as np
import pytest
from stated_tables import stated_layout

from cellsense.core.ranges import parse_ref
from cellsense.questions.network.programs import Operation, Program, execute
from cellsense.questions.network.quantities import Quantities

SALES = [
    ["Item", "2024", "2025"],
    ["Apples", 0.1, 44.1],
    ["Pears", 0.2, 56.7],
    ["Plums", 0, -12],
    ["Total", 0.3, 88.8],
]


def run(rows, operation, refs, others="", merges=(), **options):
    layout = stated_layout(rows, merges)

    def slots(text):
        positions = [parse_ref(ref) for ref in text.split()]
        return np.array([row * len(rows[0]) + column for row, column in positions], np.intp)

    program = Program(Operation(operation), slots(refs), slots(others), **options)
    result = execute(program, Quantities(layout))
    return result and result.values


@pytest.mark.parametrize(
    ("operation", "refs", "others", "expected"),
    [
        ("lookup", "A2 C2", "", ["Apples", 44.1]),
        ("sum", "B2 B3", "", [0.3]),
        ("average", "C2 C3", "", [50.4]),
        ("difference", "C2", "C3", [-12.6]),
        ("range", "C2 C3", "", [12.6]),
        ("ratio", "B2", "B3", [0.5]),
        ("percent_change", "B3", "B2", [1]),
        ("percent_fall", "B2", "B3", [0.5]),
        ("negate", "C4", "", [12]),
        ("minimum", "C2 C3 C4", "", [-12]),
        ("lowest", "C2 C3 C4", "A2 A3 A4", ["Plums"]),
    ],
)
def test_arithmetic_is_exact(operation, refs, others, expected):
    assert run(SALES, operation, refs, others) == expected


@pytest.mark.parametrize(
    ("operation", "expected"),
    [("sum", 88.8), ("average", 29.6), ("maximum", 56.7), ("count", 3), ("highest", "Pears")],
)
def test_a_total_is_not_counted_with_its_parts(operation, expected):
    assert run(SALES, operation, "C2 C3 C4 C5", "A2 A3 A4 A5") == [expected]


def test_a_sum_is_of_the_parts_shown_where_one_is_suppressed():
    rows = [["Area", "Jobs"], ["North", 10], ["South", "x"], ["East", 25], ["Total", 60]]
    assert run(rows, "sum", "B2 B3 B4 B5") == [35]


def test_an_of_which_row_is_not_added_to_its_parent():
    rows = [["Area", "Jobs"], ["Europe", 100], ["  of which France", 30], ["Asia", 50]]
    assert run(rows, "sum", "B2 B3 B4") == [150]
    assert run(rows, "sum", "B3 B4") == [80]


def test_a_merged_value_counts_once():
    rows = [["Item", "Fee"], ["a", 5], ["b", None], ["c", 7]]
    assert run(rows, "sum", "B2 B3 B4", merges=["B2:B3"]) == [12]


def test_a_ranking_gives_the_places_asked_for_and_any_tie():
    rows = [["Team", "Wins"], ["a", 5], ["b", 9], ["c", 5], ["d", 1]]
    assert run(rows, "highest", "B2 B3 B4 B5", "A2 A3 A4 A5", places=(1, 2)) == ["a", "c"]


def test_records_are_grouped_by_their_label():
    rows = [["Seller", "Amount"], ["Ann", 6], ["Bo", 9], ["Ann", 7]]
    assert run(rows, "highest", "B2 B3 B4", "A2 A3 A4") == ["Bo"]
    assert run(rows, "highest_total", "B2 B3 B4", "A2 A3 A4") == ["Ann"]
    assert run(rows, "most_common", "A2 A3 A4") == ["Ann"]
    assert run(rows, "count_distinct", "A2 A3 A4") == [2]


def test_dates_are_ranked_but_not_averaged():
    days = [datetime.date(2024, 3, 1), datetime.date(2023, 5, 9)]
    rows = [["Job", "Due"], ["a", days[0]], ["b", days[1]]]
    assert run(rows, "minimum", "B2 B3") == [days[1]]
    assert run(rows, "average", "B2 B3") is None


def test_amounts_add_up_only_in_one_unit():
    rows = [["Box", "Weight"], ["a", "5 kg"], ["b", "7 kg"], ["c", "300 g"]]
    assert run(rows, "sum", "B2 B3") == [12]
    assert run(rows, "sum", "B2 B4") is None


def test_a_division_by_zero_gives_no_answer():
    assert run(SALES, "ratio", "B2", "B4") is None
