"""The arguments unpivot and keep_wide."""

import pytest
from click.testing import CliRunner

import cellsense
from cellsense.cli import main
from cellsense.corrections import CorrectionsError

CLINICS = b"Clinic,Visits,Staff,Beds\nNorth,510,12,31\nSouth,720,24,45\nEast,430,9,28\n"
YEARS = b"Clinic,2023,2024,2025\nNorth,510,512,531\nSouth,720,724,745\nEast,430,409,428\n"


def tidy(content, **options):
    return cellsense.read(content, header_rows=1, header_columns=1, **options).tables[0].to_arrow()


@pytest.mark.parametrize(
    "headers", [["staff", "Beds"], "Staff:Beds", "Staff, Beds", "C1:D1", "C:D", "C2:D4"]
)
def test_headers_are_named_by_text_or_by_range(headers):
    table = tidy(CLINICS, unpivot=headers, keep_wide="Visits")
    assert table.column(1).to_pylist()[:2] == ["Staff", "Beds"]
    assert table["Value"].to_pylist()[:2] == [12, 31]
    assert "Visits" in table.column_names


@pytest.mark.parametrize("headers", [True, "*", [2023, 2024, 2025], "B:D"])
def test_years_can_be_kept_wide(headers):
    assert tidy(YEARS, keep_wide=headers).column_names == ["Clinic", "2023", "2024", "2025"]


def test_a_named_header_wins_over_all():
    table = tidy(YEARS, keep_wide=True, unpivot="2024:2025")
    assert set(table.column_names) == {"Clinic", "Year", "2023", "Value"}


@pytest.mark.parametrize(
    ("headers", "cause"), [("Bedz", "no table has a column header"), ("Beds", "two or more")]
)
def test_a_choice_that_does_nothing_is_refused(headers, cause):
    with pytest.raises(CorrectionsError, match=cause):
        tidy(CLINICS, unpivot=headers, keep_wide="Visits:Staff")


def test_the_commands_take_both():
    def header(content, *options):
        done = CliRunner().invoke(main, ["flatten", "-", "--format=csv", *options], content)
        return done.stdout.splitlines()[0]

    assert header(YEARS, "--keep-wide") == "Clinic,2023,2024,2025"
    assert "Beds" not in header(CLINICS, "--unpivot", "Staff", "--unpivot", "Beds")
