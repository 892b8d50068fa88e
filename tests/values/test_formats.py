import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellsense.core.sheet import Kind
from cellsense.values.formats import format_kind, is_code_format, show

ACCOUNTING = '_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)'
MOMENT = 45322 + (13 * 3600 + 5 * 60 + 9.25) / 86400  # on 31 January 2024


@pytest.mark.parametrize(
    ("number", "code", "text"),
    [
        (2024, "General", "2024"),
        (0.1 + 0.2, "General", "0.3"),
        (-0.00001, "G/通用格式", "-0.00001"),
        (12.5, "@", "12.5"),
        (2024, 'General"年"', "2024年"),
        (2.5, "0", "3"),
        (1.005, "0.00", "1.01"),
        (-0.01, "0.0", "0.0"),
        (0.5, "#.##", ".5"),
        (-1234567.891, "#,##0.00", "-1,234,567.89"),
        (1234567, '0.0,,"M"', "1.2M"),
        (1234567, "#,##0,", "1,235"),
        (1234567, r"#\ ###\ ##0", "1 234 567"),
        (-12, r"#\ ###\ ##0", "-12"),
        (0.185, "0.0%", "18.5%"),
        (-5, "#,##0_);[Red](#,##0)", "(5)"),
        (-5, "0;[Red]0", "5"),
        (1234.5, ACCOUNTING, "$1,234.50"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (7, "#,##0.00 [$€-407]", "7.00 €"),
        (96, "00000", "00096"),
        (123456789, "000-00-0000", "123-45-6789"),
        (5551234, "[<=9999999]###-####;(###) ###-####", "555-1234"),
        (2125551234, "[<=9999999]###-####;(###) ###-####", "(212) 555-1234"),
        (12345, "0.00E+00", "1.23E+04"),
        (0.0009999, "0.0E+00", "1.0E-03"),
        (12345, "##0.0E+0", "12.3E+3"),
        (1.75, "# ?/?", "1 3/4"),
        (0.3, "?/8", "2/8"),
        (1234567, '0!.0,"万"', "123.5万"),
        (MOMENT, "yyyy-mm-dd hh:mm:ss", "2024-01-31 13:05:09"),
        (MOMENT, "m/d/yy h:mm AM/PM", "1/31/24 1:05 PM"),
        (MOMENT, "[$-F800]dddd, mmmm dd, yyyy", "Wednesday, January 31, 2024"),
        (MOMENT, "mmm-yy;@", "Jan-24"),
        (MOMENT, 'yyyy"年"m"月"d"日" aaaa', "2024年1月31日 星期三"),
        (MOMENT, "mm:ss.00", "05:09.25"),
        (1.5, "[h]:mm", "36:00"),
        (1e10, "yyyy-mm-dd", "10000000000"),
    ],
)
def test_a_number_is_shown_as_its_format_shows_it(number, code, text):
    assert show(format_kind(code), float(number), code) == text


def test_a_value_that_its_format_hides_is_still_shown():
    assert show(Kind.NUMBER, 12.5, ";;;") == "12.5"


def test_a_date_without_a_date_format_is_shown_in_iso_form():
    assert show(Kind.DATE, 45322.0, "General") == "2024-01-31"


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        (Kind.NUMBER, ["General", "", "[Red]0", '0 "days"', r"0\m", "0.0E+00", "0.0 m", "0 USD"]),
        (Kind.DATE, ["d-mmm", "mmm", "YYYY", "[$-409]m/d/yy h:mm", "yyyy年m月"]),
        (Kind.TIME, ["h:mm", "mm:ss.0", "[mm]", "h:mm AM/PM"]),
    ],
)
def test_a_format_tells_dates_and_times_from_numbers(kind, codes):
    assert [format_kind(code) for code in codes] == [kind] * len(codes)


def test_only_padded_or_punctuated_digits_are_codes():
    assert all(map(is_code_format, ["00000", r"00000\-0000", '"ID-"0000', "(###) ###-####"]))
    assert not any(map(is_code_format, ["0", "0.00", "#,##0", "000.0", "000;(000)", r"#\ ##0"]))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.floats(allow_nan=False), st.text('0#?.,%/;@"\\[]<=1_*ymdhsE+ ', max_size=12))
def test_no_format_makes_a_value_vanish(number, code):
    assert show(format_kind(code), number, code)
