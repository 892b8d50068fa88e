from datetime import date, datetime, time, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellsense.core.sheet import Kind
from cellsense.readers.grid import sheet_from_grid
from cellsense.values import Values

NUMBERS = {
    **{"12": 12, "0": 0, "-7": -7, "+7": 7, "−7.5": -7.5, "–7.5": -7.5, ".5": 0.5, "0.125": 0.125},
    **{"1,234": 1234, "1,234.5": 1234.5, "1.234,5": 1234.5, "1.234.567": 1234567, "0,125": 0.125},
    **{"4 027 947": 4027947, "1\u202f234,5": 1234.5, "1'234.50": 1234.5, "12,34,567": 1234567},
    **{"(3.1)": -3.1, "(-3.1)": -3.1, "(+3.1)": 3.1, "87.25-": -87.25, "△ 4": -4, "１２．５": 12.5},
    **{"$5,813": 5813, "($2,378.75)": -2378.75, "$(12)": -12, "-€3": -3, "12,50 €": 12.5},
    **{"US$ 7": 7, "CHF 1'200": 1200, "￥88": 88, "88元": 88},
    **{"18.5%": 0.185, "7 %": 0.07, "(2.9)%": -0.029, "6.3％": 0.063, "4.1‰": 0.0041},
    **{"1e-05": 1e-5, "1.5E+10": 15_000_000_000, "0.12345678901234568": 0.12345678901234568},
    **{"12.5*": 12.5, "12.5 (e)": 12.5, "1,204[3]": 1204, "12.5¹": 12.5, "45ᴱ": 45, "9.1 p": 9.1},
}
MOMENTS = {
    **dict.fromkeys(
        (
            *("2024-01-31", "2024/1/31", "2024.01.31", "31/01/2024", "1/31/24", "31.01.2024"),
            *("31 Jan 2024", "31-JAN-24", "31JAN2024", "January 31, 2024", "Jan. 31st 2024"),
            *("Wednesday, 31 January 2024", "31st of January 2024", "2024年1月31日"),
            "2024-01-31 00:00:00",
        ),
        date(2024, 1, 31),
    ),
    "01.02.2024": date(2024, 2, 1),
    "31/12/99": date(1999, 12, 31),
    "9999-12-31": date(9999, 12, 31),
    "2024-01-31T13:05:09.250Z": datetime(2024, 1, 31, 13, 5, 9, 250_000),
    "31/1/2024 12:05 AM": datetime(2024, 1, 31, 0, 5),
    "1:05 p.m.": time(13, 5),
    "09:30:15": time(9, 30, 15),
    "36:00:00": timedelta(hours=36),
}
MARKS = ["..", "...", "…", "x", "-", "—", "——", "/", ":", "n/a", "N.A.", "NA", "(NA)", "(D)", "†"]
MARKS += ["[c]", "F", "$ -", "NaN", "NULL", "not available", "不详", "－"]
TEXTS = [
    *("00417", "340123450000078233", "+4930123456789", "12E4", "1990s", "12b", "65-", "5+", "<5"),
    *(
        "2019-20",
        "1,2,3",
        "1，2",
        "12 34",
        "1.2.3",
        "(3",
        "5 m",
        "1.2B",
        "½",
        "①",
        "3:45",
        "1e+999",
    ),
    *("2024-01", "Jan 2024", "2024年1月", "2023-02-29", "13/13/2024", "10-5-12", "1:75:00"),
    *("2024-01-31T13:05:09+02:00", "2024-01-31 13:05:09.123456", "31 Foo 2024", "10⁻³"),
]


def guess(*texts):
    return Values.guess(sheet_from_grid([texts]))


@pytest.mark.parametrize(("text", "value"), [*NUMBERS.items(), *MOMENTS.items(), ("True", True)])
def test_text_is_read_as_the_value_that_it_spells(text, value):
    values = guess(text)
    assert (values.value(0), type(values.value(0)), values.text(0)) == (value, type(value), text)


@pytest.mark.parametrize("text", MARKS)
def test_a_mark_has_no_value_and_keeps_its_text(text):
    values = guess(text)
    assert (values.kinds[0], values.value(0), values.text(0)) == (Kind.MISSING, None, text)


@pytest.mark.parametrize("text", TEXTS)
def test_what_only_resembles_a_value_stays_text(text):
    assert guess(text).value(0) == text


def test_an_error_typed_as_text_is_an_error():
    assert guess("#DIV/0!", "#N/A").kinds.tolist() == [Kind.ERROR] * 2


def test_a_sheet_of_many_shapes_is_read_as_a_small_one():
    texts = [*NUMBERS, *MOMENTS, *MARKS, *TEXTS, "TRUE", "#DIV/0!"]
    crowd = guess(*texts, *("ab" * length for length in range(1, 600)))
    assert [crowd.value(cell) for cell in range(len(texts))] == [guess(t).value(0) for t in texts]


def test_numbers_are_right_across_batches():
    numbers = list(range(0, 700_000, 10))
    assert guess(*(f"{number:,}" for number in numbers)).numbers.tolist() == numbers


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text("019.,:/-+() e%$ap年¹１Z", max_size=12), max_size=20))
def test_any_text_gets_a_value_that_matches_its_kind(texts):
    values = guess(*texts)
    for cell, kind in enumerate(values.kinds):
        assert (values.value(cell) is None) == (kind >= Kind.ERROR)
        assert isinstance(values.value(cell), str) == (kind == Kind.TEXT)
