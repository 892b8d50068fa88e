import io
from datetime import date

import openpyxl
import pytest

import cellsense


def dates(rows, above=(), *, name="Sheet1", date_format=None, stubs=1, heads=1, **options):
    """List the distinct periods of a table's records, in order."""
    book = openpyxl.Workbook()
    book.active.title = name
    for row in (*above, [], *rows):
        book.active.append(row)
    for cell in (cell for row in book.active for cell in row if date_format and cell.is_date):
        cell.number_format = date_format
    book.save(file := io.BytesIO())
    area = f"A{len(above) + 2}:{'ABCDEFGH'[len(rows[0]) - 1]}{len(above) + 1 + len(rows)}"
    document = cellsense.read(file.getvalue(), range=area, header_rows=heads, header_columns=stubs)
    records = document.tables[0].to_arrow(periods=True, **options).to_pylist()
    return list(dict.fromkeys(f"{r['period_start']} {r['period_end']}" for r in records))


def down(name, *labels):
    return [[name, "Visits"], *([label, 7 * n * n + 3] for n, label in enumerate(labels))]


UNDATED = "None None"
DECEMBER, JANUARY = "2023-12-01 2023-12-31", "2024-01-01 2024-01-31"
FEBRUARY = "2024-02-01 2024-02-29"
SHOPS = down("Shop", "Leeds", "York", "Hull")


def test_labels_stay_as_typed_beside_their_dates():
    rows = down("Quarter", "2023 Q4", "2024 Q1 (p)")
    table = cellsense.from_grid(rows).tables[0].to_arrow(periods=True)
    assert table.column_names == ["Quarter", "period_start", "period_end", "Visits"]
    assert list(table.to_pylist()[1].values())[1:3] == [date(2024, 1, 1), date(2024, 3, 31)]


@pytest.mark.parametrize(
    "labels",
    [
        ("Dec-23", "Jan-24", "Feb-24"),
        ("2023 Dec", "2024 Jan", "Feb"),
        ("Dec 2023", "Jan", "Feb"),
        ("Dec", "Jan 2024", "Feb"),
        (202312, 202401, 202402),
        (date(2023, 12, 1), date(2024, 1, 1), date(2024, 2, 1)),
    ],
)
def test_a_column_of_months(labels):
    assert dates(down("Month", *labels)) == [DECEMBER, JANUARY, FEBRUARY]


def test_a_stored_date_is_what_its_format_shows():
    rows = down("When", date(2024, 1, 1), date(2024, 2, 1))
    assert dates(rows, date_format="mmm-yy") == [JANUARY, FEBRUARY]
    assert dates(rows)[0] == "2024-01-01 2024-01-01"


@pytest.mark.parametrize("months", [("Dec", "Jan", "Feb"), (12, 1, 2), ("12月", "1月", "2月")])
def test_year_and_month_in_separate_columns(months):
    body = zip((2023, 2024, None), months, (31, 47, 22), strict=True)
    rows = [["Year", "Month", "Visits"], *map(list, body)]
    assert dates(rows, stubs=2) == dates(rows, stubs=0) == [DECEMBER, JANUARY, FEBRUARY]


def test_a_total_does_not_take_the_last_year():
    rows = [["Year", "Month", "Visits"], [2023, "Dec", 4], [2024, "Jan", 9], ["Total", None, 13]]
    assert dates(rows, stubs=2) == [DECEMBER, JANUARY, UNDATED]


def test_a_year_over_its_months():
    rows = [[None, 2023, 2024, None], ["Shop", "Dec", "Jan", "Feb"], ["Leeds", 4, 9, 2]]
    assert dates([*rows, ["York", 8, 3, 7]], heads=2) == [DECEMBER, JANUARY, FEBRUARY]


def test_months_take_their_year_from_the_title_unless_they_cross_into_another():
    title = [["Table 4. Visits by month, 2024"]]
    assert dates(down("Month", "Jan", "Feb", "Average"), title) == [JANUARY, FEBRUARY, UNDATED]
    assert dates(down("Month", "Nov", "Dec", "Jan"), title) == [UNDATED]


@pytest.mark.parametrize(
    ("above", "name"),
    [
        ([["Table 1. Visits in January 2024 (published 9 March 2024)"]], "Sheet1"),
        ([["Period:", "January 2024"], ["Published:", "9 March 2024"]], "Sheet1"),
        ([["Table 1. Visits, 2024"]], "Jan"),
        ([], "2024年1月"),
    ],
)
def test_a_table_with_no_period_takes_one_from_around_it(above, name):
    assert dates(SHOPS, above, name=name) == [JANUARY]


def test_no_period_is_made_up():
    assert dates(SHOPS) == [UNDATED]
    assert dates([["Shop", "Visits"], ["Leeds", 2010], ["York", 1987]]) == [UNDATED]
    assert dates(down("Name", "April", "Tom", "June", "Ann"), [["Table 1. Staff, 2024"]]) == [
        "2024-01-01 2024-12-31"
    ]


def test_a_fiscal_year_is_dated_only_if_its_start_is_known():
    rows = down("Year", "2022/23", "2023/24")
    assert dates(rows) == [UNDATED]
    assert dates(rows, fiscal_start=4)[1] == "2023-04-01 2024-03-31"
    title = [["Table 1. Visits, years ended 30 June"]]
    assert dates(rows, title)[1] == "2023-07-01 2024-06-30"
    assert dates(down("Year", 2023, 2024), title)[1] == "2023-07-01 2024-06-30"
    assert dates(down("Fiscal year", 2023, 2024)) == [UNDATED]
    with pytest.raises(cellsense.CellsenseError, match="from 1 to 12"):
        dates(rows, fiscal_start=13)
