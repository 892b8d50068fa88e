import numpy as np
import pytest

from cellsense.questions.network.conditions import find_conditions

NUMBERS = np.array([-5, 0, 100, 500, 501, 20_000.0])
DAYS = np.array([20231231, 20240215, 20240301, 20240331, 20250315.0])


def kept(text, numbers=NUMBERS):
    (condition,) = find_conditions(text)
    typical = np.full(len(numbers), np.median(np.abs(numbers)))
    return numbers[condition.holds(numbers, numbers * np.nan, typical)].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sales above 500", [501, 20_000]),
        ("at least $500", [500, 501, 20_000]),
        ("500 or more", [500, 501, 20_000]),
        ("no more than 100", [-5, 0, 100]),
        ("less than or equal to 100", [-5, 0, 100]),
        ("greater than or equal to 501", [501, 20_000]),
        ("under -1", [-5]),
        ("between 100 and 500", [100, 500]),
        ("over 1,000", [20_000]),
        ("金额超过500的", [501, 20_000]),
        ("不超过100", [-5, 0, 100]),
        ("500元以上", [500, 501, 20_000]),
        ("在100和500之间", [100, 500]),
        ("金额为负数", [-5]),
    ],
)
def test_a_comparison_keeps_the_numbers_it_names(text, expected):
    assert kept(text) == expected


@pytest.mark.parametrize(
    ("text", "numbers", "expected"),
    [
        ("above 5 million", [2, 8, 9], [8, 9]),
        ("above 5 million", [2e6, 8e6, 9e6], [8e6, 9e6]),
        ("大于1万", [8e3, 12e3, 9e3], [12e3]),
        ("at least 7%", [0.05, 0.07, 0.3], [0.07, 0.3]),
        ("at least 7%", [5, 7, 30], [7, 30]),
    ],
)
def test_a_scaled_bound_follows_the_scale_of_its_column(text, numbers, expected):
    assert kept(text, np.array(numbers, float)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in march 2024", [20240301, 20240331]),
        ("in march", [20240301, 20240331, 20250315]),
        ("on 15 february 2024", [20240215]),
        ("on feb 15, 2024", [20240215]),
        ("on 2024-03-01", [20240301]),
        ("after 2024", [20250315]),
        ("before march 2024", [20231231, 20240215]),
        ("2024年3月的", [20240301, 20240331]),
        ("2024年2月15日至3月1日", [20240215, 20240301]),
        ("十二月份", [20231231]),
    ],
)
def test_a_date_keeps_the_days_within_it(text, expected):
    (condition,) = find_conditions(text)
    assert DAYS[condition.holds(DAYS * np.nan, DAYS, DAYS)].tolist() == expected


def test_a_number_that_is_only_named_is_no_condition():
    assert find_conditions("the price of item 500") == []
