import datetime
from pathlib import Path

import pytest
from stated_tables import document_of, stated_layout

import cellsense
from cellsense.outputs.describe.wording import literal

FRUIT = [["Fruit", "Crates"], ["Figs", 17], ["Plums", 21], ["Limes", 34], ["Total", 72]]


def test_a_description_has_captions_columns_totals_and_rows():
    text = cellsense.read(Path(__file__).parents[2] / "examples/budget.xlsx").describe()
    for part in (
        "# t, Spending!A4:E20",
        "Harbourside Council",
        "Thousands of dollars",
        "Source: invented data.",
        "\"Section\" text: 'Transport', 'Culture', 'Environment'",
        "= 'Total spending'",
        "('Transport', 'Roads', ",
    ):
        assert part in text


def test_a_long_ledger_gets_ranges_and_its_commonest_values_first():
    day = datetime.date(2025, 1, 1)
    rows = [
        [f"A-{n}", day + datetime.timedelta(n % 90), "West" if n % 5 else "East", n + 0.5]
        for n in range(4000)
    ]
    text = document_of(stated_layout([["Order", "Day", "Region", "Paid"], *rows])).describe()
    assert len(text) < 900
    assert "4,000 rows" in text and "+3,995 more" in text and "'West', 'East'" in text
    assert "date: '2025-01-01' to '2025-03-31'" in text and "number: 0.5 to 3999.5" in text


def test_tables_of_one_layout_are_described_once_with_the_values_of_all():
    other = [FRUIT[0], ["Pears", 1.5], ["Dates", 90]]
    document = document_of(stated_layout(FRUIT, name="May"), stated_layout(other, name="June"))
    text = document.describe()
    assert text.count('"Crates"') == 1 and "1.5 to 90" in text and "'Pears'" in text
    assert "# t1, May!A1:B5, 3 rows\n# t2, June!A1:B3, 2 rows" in text
    assert "Figs" not in document.describe(table="june")
    with pytest.raises(cellsense.CellsenseError, match=r'the tables are t1 \("May"\)'):
        document.describe(table="July")


def test_a_description_keeps_to_its_budget_and_says_what_it_cut():
    names = [[f"Measure {n} of table {t}" for n in range(20)] for t in range(15)]
    layouts = [stated_layout([row, [*"abcdefghijklmnopqrst"]], name=row[0]) for row in names]
    document = document_of(*layouts)
    for budget in (200, 300, 700, 2000, 4000, 8000, 12000):
        text = document.describe(budget)
        assert len(text) <= budget
        assert "more" in text or all(name in text for row in names for name in row)
    assert all(f"# t{number}," in document.describe() for number in range(1, 16))
    with pytest.raises(cellsense.CellsenseError, match="at least 200"):
        document.describe(50)


@pytest.mark.parametrize("label", ["O'Hara", "two\nlines \\ it's", '果 "a"'])
def test_a_value_is_written_as_a_query_needs_it(label):
    document = document_of(stated_layout([["Id", "Name"], ["a", label], ["b", "c"]]))
    written = literal(label, 100)
    assert written in document.describe() and "\n" not in written
    assert document.sql(f"FROM t WHERE Name = {written}").num_rows == 1


def test_text_outside_the_tables_is_in_the_description():
    layout = stated_layout([*FRUIT, [], [None, "Closed in May"]], range=stated_layout(FRUIT).range)
    assert "Closed in May" in document_of(layout).describe()
