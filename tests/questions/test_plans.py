import datetime

import pytest
from stated_tables import document_of, stated_layout

from cellsense.questions.frames.timeline import Interval

HEADER = ["Order", "Date", "Region", "Product", "Qty", "Target", "Revenue", "Note"]
ORDERS = [
    [f"SO-{number}", datetime.date.fromisoformat(day), *rest]
    for number, (day, *rest) in enumerate(
        [
            ("2023-02-10", "North", "Lamp", 4, 5, 400, "rush"),
            ("2023-08-15", "South", "Desk", 2, 1, 1600, None),
            ("2023-11-03", "West", "Lamp", 6, 9, 2000, None),
            ("2024-01-20", "West", "Desk", 9, 3, 12000, "gift"),
            ("2024-02-11", "North", "Chair", 3, 8, 900, None),
            ("2024-03-05", "West", "Chair", 5, 2, 1500, None),
            ("2024-05-25", "South", "Lamp", 7, 6, 700, "late"),
            ("2024-09-14", "North", "Desk", 1, 4, 800, None),
            ("2024-12-02", "South", "Chair", 3, 3, 100, None),
        ],
        101,
    )
]
PRODUCTS = [["Product", "Supplier"], ["Lamp", "Lumen"], ["Desk", "Oakley"], ["Chair", "Oakley"]]


@pytest.fixture(scope="module")
def sales():
    total = ["Total", None, None, None, 40, 41, 20000, None]
    orders = stated_layout([HEADER, *ORDERS, total], name="Orders")
    return document_of(orders, stated_layout(PRODUCTS, name="Products"))


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("total revenue", [20000]),
        ("total revnue in the West", [15500]),
        ("What was our turnover in the North in 2024?", [1700]),
        ("revenue in H1 2024", [15100]),
        ("revenue since March 2024", [3100]),
        ("revenue between August 2023 and January 2024", [15600]),
        ("year to date revenue at the end of March 2024", [14400]),
        ("How many orders have revenue over 10k?", [1]),
        ("How many orders are not in the West?", [6]),
        ("How many orders were in the North or had a qty above 8?", [4]),
        ("How many orders have no note?", [6]),
        ("How many orders have a qty below target?", [4]),
        ("median revenue", [900]),
        ("average qty of Lamp orders in the North or West", [5]),
        ("How many different products are there?", [3]),
        ("top 2 regions by revenue", ["West", "South"]),
        ("Which order had the lowest revenue?", ["SO-109"]),
        ("Which month had the highest revenue?", ["January 2024"]),
        ("percent growth in revenue from 2023 to 2024", [3]),
        ("How much more revenue did the South have than the North?", [300]),
        ("What share of revenue came from the West?", [0.775]),
        ("Did the North have more revenue than the South?", [False]),
        ("Are there any orders with revenue over 5,000?", [True]),
        ("total revenue for supplier Lumen", [3100]),
        ("West的revenue合计是多少？", [15500]),
        ("Does any order in the North have a revenue over 1,000?", [False]),
        ("What is the sum of the top 2 regions by revenue?", [17900]),
        ("Which region ranks second in revenue?", ["South"]),
        ("Rank the regions by revenue, from lowest to highest", ["North", "South", "West"]),
        ("standard deviation of the revenue of Lamp orders in 2023", [pytest.approx(1131.37085)]),
        ("revenue between 5 and 20 January 2024", [12000]),
        ("Which region had the largest gap between qty and target?", ["North"]),
        ("qty and target combined in the West", [34]),
        ("How many orders did the West place?", [3]),
    ],
)
def test_it_plans_over_a_ledger(sales, question, values):
    answer = sales.ask(question)
    assert (answer.values, answer.unmatched, answer.unused) == (values, [], [])


def test_a_group_by_names_each_value(sales):
    answer = sales.ask("revenue by region")
    assert answer.labels == [("North",), ("South",), ("West",)]
    assert answer.text == "North: 2,100; South: 2,400; West: 15,500"


def test_an_answer_says_how_it_read_the_question(sales):
    answer = sales.ask("total revenue for West in Q1 2024")
    assert answer.reading == "sum of Revenue where Region is West, Date in 2024 Q1"
    assert answer.ranges == ["Orders!G5", "Orders!G7"]


def test_numbers_print_as_a_person_writes_them(sales):
    assert sales.ask("What share of revenue came from the West?").text == "77.5%"
    assert sales.ask("average revenue").text == "2,222.22"


@pytest.mark.parametrize(
    "question",
    [
        "revenue in 2021",
        "revenue in the North West",
        "revenue in euros",
        "monthly revenue of SO-101",
        "budgeted revenue in the West",
        "profit by region",
        "revenue last month",
        "How many orders were sent?",
    ],
)
def test_a_near_miss_is_never_sure(sales, question):
    answer = sales.ask(question)
    assert (answer.unmatched or answer.unused) and not answer.is_sure


def test_growth_is_compounded_over_the_years_between_two_periods():
    rows = [["", "2021", "2022", "2023"], ["Revenue", 100, 150, 121], ["Costs", 6, 7, 9]]
    answer = document_of(stated_layout(rows)).ask("CAGR of revenue from 2021 to 2023")
    assert (answer.values, answer.operation) == (pytest.approx([0.1]), "percent_change")


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("What was cash as of December 31, 2022?", 150),
        ("revenue for the year ended December 31, 2021", 6),
        ("What was cash in the latest year?", 120),
    ],
)
def test_a_statement_is_read_at_one_of_its_periods(question, value):
    rows = [["", "2021", "2022", "2023"], ["Cash", 100, 150, 120], ["Revenue", 6, 7, 9]]
    answer = document_of(stated_layout(rows)).ask(question)
    assert (answer.values, answer.unmatched, answer.unused) == ([value], [], [])


def test_the_average_change_is_that_from_each_period_to_the_next():
    rows = [["", "2021", "2022", "2023"], ["Revenue", 100, 150, 120], ["Costs", 6, 7, 9]]
    answer = document_of(stated_layout(rows)).ask("What is the average annual change in revenue?")
    assert answer.values == [10]


def test_two_numbered_headers_are_the_ends_of_a_run():
    rows = [
        ["", "Phase 1", "Phase 2", "Phase 3", "Phase 4"],
        ["Rent", 1, 2, 4, 8],
        ["Fuel", 6, 7, 9, 5],
    ]
    answer = document_of(stated_layout(rows)).ask("total rent from Phase 1 to Phase 3")
    assert answer.values == [7]


def test_a_month_that_is_also_a_name_is_sure_only_as_a_date():
    rows = [
        [row[0], row[1], ("Jan Chen", "Ann Lee")[at % 2], row[6]] for at, row in enumerate(ORDERS)
    ]
    document = document_of(stated_layout([["Order", "Date", "Rep", "Revenue"], *rows]))
    assert not document.ask("How many orders does Jan have?").is_sure
    assert document.ask("total revenue in Jan 2024").values == [12000]


def test_a_word_with_a_prefix_is_no_misspelling():
    rows = [["", "Urban", "Rural"], ["Burglary", 10, 20], ["Arson", 6, 7]]
    assert document_of(stated_layout(rows)).ask("suburban burglary").unmatched == ["suburban"]


def test_sheets_of_one_layout_are_one_table():
    sheets = [
        stated_layout([["Item", "Amount"], ["Rent", rent], ["Fuel", 7], ["Food", 9]], name=month)
        for month, rent in [("January", 100), ("February", 200), ("March", 400), ("April", 800)]
    ]
    answer = document_of(*sheets).ask("total amount for Rent in Q1")
    assert (answer.values, answer.ranges) == ([700], ["January!B2", "February!B2", "March!B2"])


def test_a_period_that_cuts_through_a_column_matches_nothing():
    rows = [["", "Q1 2024", "Q2 2024", "Q3 2024"], ["Revenue", 100, 120, 135], ["Costs", 6, 7, 9]]
    document = document_of(stated_layout(rows))
    assert document.ask("Revenue H1 2024").values == [220]
    assert not document.ask("Revenue from February to June 2024").is_sure


@pytest.mark.parametrize(
    ("first", "last", "name"),
    [
        (20240101, 20240331, "2024 Q1"),
        (20240101, 20241231, "2024"),
        (301, 331, "March"),
        (20240210, 20240431, "10 Feb 2024 to 30 Apr 2024"),
    ],
)
def test_a_period_is_named_briefly(first, last, name):
    assert str(Interval(first, last)) == name
