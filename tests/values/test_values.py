from datetime import date, datetime, time, timedelta

import pyarrow as pa
import pytest
from text_formats import by_column

from cellsense.core.sheet import Style
from cellsense.readers.builder import SheetBuilder
from cellsense.readers.grid import sheet_from_grid


def formatted(value, number_format):
    builder = SheetBuilder("Sheet1")
    builder.add(0, 0, value, style=Style(number_format))
    return by_column(builder.build())


def arrow(*cells):
    return by_column(sheet_from_grid([[cell] for cell in cells])).to_arrow([*range(len(cells)), -1])


def test_the_text_is_rounded_as_shown_and_the_value_is_not():
    values = formatted(0.18512, "0.0%")
    assert (values.text(0), values.texts([0]), values.value(0)) == ("18.5%", ["18.5%"], 0.18512)


def test_a_number_padded_by_its_format_is_a_code():
    values = formatted(96, "00000")
    assert (values.value(0), values.to_arrow([0]).to_pylist()) == ("00096", ["00096"])


@pytest.mark.parametrize("number_format", ["General", "#,##0", "0.00", r"#\ ##0"])
def test_a_year_labels_as_its_four_digits(number_format):
    assert formatted(2024.0, number_format).labels([0]) == ["2024"]


@pytest.mark.parametrize(
    ("cells", "arrow_type"),
    [
        ((1, 2), pa.int64()),
        ((1, 2.5), pa.float64()),
        ((1e20,), pa.float64()),
        ((True, False), pa.bool_()),
        (("a", "b"), pa.string()),
        ((date(1850, 1, 2), date(2024, 1, 31)), pa.date32()),
        ((datetime(2024, 1, 31, 13, 5, 9),), pa.timestamp("us")),
        ((time(13, 5),), pa.time64("us")),
        ((timedelta(hours=36),), pa.duration("us")),
    ],
)
def test_a_column_of_one_kind_has_a_real_type(cells, arrow_type):
    assert (arrow(*cells).type, arrow(*cells).to_pylist()) == (arrow_type, [*cells, None])


def test_marks_and_errors_are_nulls_that_leave_the_type_alone():
    assert arrow("1,200", "..", "#N/A").to_pylist() == [1200, None, None, None]


def test_a_mixed_column_keeps_its_texts_and_spells_stored_values_in_full():
    assert arrow("1,200", 0.12345, "<0.1").to_pylist() == ["1,200", "0.12345", "<0.1", None]


@pytest.mark.parametrize("rows", [[], [["a"]], [[1]]])
def test_a_blank_has_no_value_and_no_text(rows):
    values = by_column(sheet_from_grid(rows))
    assert (values.value(-1), values.text(-1), values.label(-1)) == (None, "", "")
    assert values.texts([-1]) == values.labels([-1]) == [""]
    assert values.to_arrow([-1]).to_pylist() == [None]
