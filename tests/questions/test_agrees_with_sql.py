"""`ask` and `sql` give one account of what a sum counts."""

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from stated_tables import document_of, stated_layout

REGIONS, PRODUCTS = ["North", "South", "West"], ["Lamp", "Desk", "Chair", "Shelf"]
QUERIES = {
    "sum of Revenue": "SELECT sum(Revenue) FROM t",
    "average Revenue": "SELECT avg(Revenue) FROM t",
    "median Revenue": "SELECT median(Revenue) FROM t",
    "sum of Revenue for Desk": "SELECT sum(Revenue) FROM t WHERE Product = 'Desk'",
    "sum of Revenue in the South": "SELECT sum(Revenue) FROM t WHERE Region = 'South'",
    "sum of Revenue by Product": "SELECT sum(Revenue) FROM t GROUP BY Product",
    "How many rows have Revenue over 500?": "SELECT count(*) FROM t WHERE Revenue > 500",
}
cents = st.lists(st.integers(100, 99_999), min_size=12, max_size=12, unique=True)


@settings(max_examples=15, deadline=None, derandomize=True, database=None, phases=[Phase.generate])
@given(cents=cents, has_subtotals=st.booleans(), slip=st.sampled_from([None, 0, 3]))
def test_both_count_the_same_rows(cents, has_subtotals, slip):
    rows, amounts = [["Region", "Product", "Revenue"]], iter(cents)
    for region in REGIONS:
        own = [[region, product, next(amounts) / 100] for product in PRODUCTS]
        subtotal = [region, "Total", round(sum(row[2] for row in own), 2)]
        rows += own + [subtotal] * has_subtotals
    if slip is not None:  # a grand total, which may be mistyped
        rows.append(["Total", None, sum(cents) / 100 + slip])
    document = document_of(stated_layout(rows, header_columns=2))
    for question, query in QUERIES.items():
        expected = sorted(document.sql(query).column(0).to_pylist())
        assert sorted(document.ask(question).values) == pytest.approx(expected), question
