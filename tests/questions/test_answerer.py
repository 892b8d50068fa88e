import datetime
import json
import random
import shutil
from pathlib import Path

import pytest
from stated_tables import document_of, stated_layout

import cellsense
from cellsense.questions.model import DEFAULT

EXAMPLES = Path(__file__).parents[2] / "examples"
REGIONS = ["North", "South", "East", "West"]
PRODUCTS = ["Lamp", "Desk", "Chair", "Shelf", "Sofa"]


@pytest.fixture(scope="module")
def cars():
    return cellsense.read(EXAMPLES / "car-sales.xlsx")


@pytest.fixture(scope="module")
def orders():
    rng, start = random.Random(0), datetime.date(2024, 1, 1)
    return [
        [
            f"ORD-{10_000 + number}",
            start + datetime.timedelta(rng.randrange(366)),
            rng.choice(REGIONS),
            rng.choice(PRODUCTS),
            rng.randrange(1, 90_000) / 100,
        ]
        for number in range(3000)
    ]


@pytest.fixture(scope="module")
def ledger(orders):
    return document_of(stated_layout([["Order", "Date", "Region", "Product", "Amount"], *orders]))


@pytest.mark.parametrize(
    ("question", "operation", "values"),
    [
        ("How many units did Corvane sell in 2024?", "lookup", [24615]),
        ("What was Delmar's share in 2025?", "lookup", [13]),
        ("Units of Arden and Elmont in 2025", "lookup", [48210, 12640]),
        ("units of Borealsi in 2024", "lookup", [38940]),
        ("Which make had the most units in 2025?", "highest", ["Arden"]),
        ("Which make had the lowest share in 2024?", "lowest", ["Elmont"]),
        ("What is the sum of the units of Delmar and Elmont in 2025?", "sum", [31585]),
        ("What was the average of units across all makes in 2025?", "average", [29220]),
        ("What was the change in Arden's units from 2024 to 2025?", "difference", [3090]),
        ("By how much did Borealis units fall from 2024 to 2025?", "difference", [2465]),
        (
            "What was the percent change in Elmont units from 2024 to 2025?",
            "percent_change",
            [2785 / 9855],
        ),
        ("How many makes are listed?", "count", [5]),
    ],
)
def test_it_answers_from_a_cross_table(cars, question, operation, values):
    answer = cars.ask(question)
    assert answer.values == pytest.approx(values)
    assert answer.operation.startswith(operation)


def test_it_answers_in_chinese():
    answer = cellsense.read(EXAMPLES / "harvest-zh.xlsx").ask("南溪县2025年小麦的产量是多少？")
    assert (answer.values, answer.is_sure) == ([10865], True)


def test_an_answer_names_its_cell_and_headers(cars):
    answer = cars.ask("How many units did Corvane sell in 2024?")
    assert answer.is_sure
    assert json.loads(json.dumps(answer.to_dict()))["cells"] == [
        {"ref": "D8", "text": "24,615", "headers": ["Corvane", "2024", "Units"]}
    ]


@pytest.mark.parametrize(
    "question",
    [
        "Who won the 1998 World Cup?",
        "How many units did Toyota sell in 2024?",
        "how many units did toyota sell in 2024?",
        "If Arden doubled its units in 2025, what would they be?",
        "Arden's units in 2011",
        "What is the price of a Delmar?",
        "Why did Arden sell so many units in 2025?",
        "公司的注册地址在哪？",
    ],
)
def test_a_question_that_the_table_cannot_answer_is_unsure(cars, question):
    answer = cars.ask(question)
    assert not answer.is_sure
    assert answer.cells


@pytest.mark.parametrize(
    ("question", "unmatched"),
    [
        ("How many units did Borealis sell in 2023?", ["2023"]),
        ("How many units did Borealis sell in Portugal in 2024?", ["Portugal"]),
        ("How many units did Arden sell in March?", ["March"]),
        ("What was the revenue of Arden in 2025?", ["revenue"]),
        ("How many units did Borealis sell in 2024?", []),
    ],
)
def test_the_words_that_nothing_matches_are_listed_and_leave_it_unsure(cars, question, unmatched):
    answer = cars.ask(question)
    assert (answer.unmatched, answer.is_sure) == (unmatched, not unmatched)


def test_the_name_of_the_file_accounts_for_a_word(tmp_path):
    path = tmp_path / "Portugal.csv"
    path.write_text("Make,Units\nArden,5\nBorealis,7\nCorvane,9\n")
    document = cellsense.read(path)
    for asked in document, document.tables[0]:
        assert asked.ask("Units of Borealis in Portugal").unmatched == []
        assert asked.ask("Units of Borealis in Spain").unmatched == ["Spain"]


def test_a_large_answer_cites_ranges(ledger):
    stored = ledger.ask("What is the total amount?").to_dict()
    assert (stored["ranges"], stored["cell_count"]) == (["Sheet1!E2:E3001"], 3000)
    assert len(json.dumps(ledger.ask("Total amount in the North").to_dict())) < 20_000


def test_a_folder_with_no_ranker_of_its_own_takes_the_shipped_one(tmp_path):
    folder = shutil.copytree(DEFAULT, tmp_path / "old", ignore=shutil.ignore_patterns("*.npz"))
    answer = cellsense.read(EXAMPLES / "car-sales.xlsx", model=folder).ask("Units of Arden in 2025")
    assert (answer.values, answer.model, answer.is_sure) == ([48210], "old", True)


def test_no_trap_gets_a_sure_wrong_answer():
    for line in (EXAMPLES.parent / "suites" / "traps.jsonl").read_text("utf-8").splitlines():
        item = json.loads(line)
        is_file = "file" in item
        document = (
            cellsense.read(EXAMPLES.parent / "suites" / item["file"])
            if is_file
            else cellsense.from_grid(item["rows"], item["merges"])
        )
        for question in item["questions"]:
            answer, golds = (
                document.ask(question["text"]),
                [question["values"], *question.get("also", ())],
            )
            assert not answer.is_sure or any(
                answer.values == pytest.approx(gold) for gold in golds
            ), question["text"]


def test_one_row_is_found_among_thousands(ledger, orders):
    assert ledger.ask("What is the amount of order ORD-11777?").values == [orders[1777][4]]


@pytest.mark.parametrize(
    ("question", "keeps"),
    [
        ("What is the total amount?", lambda order: True),
        ("What is the total amount for the North region?", lambda order: order[2] == "North"),
        ("Total amount of Desk in the West", lambda order: order[2:4] == ["West", "Desk"]),
        ("What is the total amount in March 2024?", lambda order: order[1].month == 3),
    ],
)
def test_a_sum_covers_every_matching_row(ledger, orders, question, keeps):
    amounts = [order[4] for order in orders if keeps(order)]
    answer = ledger.ask(question)
    assert answer.values == [round(sum(amounts), 2)]
    assert len(answer.slots) == len(amounts)


def test_a_count_and_a_ranking_cover_every_row(ledger, orders):
    above = sum(order[4] > 500 for order in orders)
    assert ledger.ask("How many orders have an amount above 500?").values == [above]
    largest = max(orders, key=lambda order: order[4])
    assert ledger.ask("Which order has the highest amount?").values == [largest[0]]


def test_a_lookup_leads_to_another_row():
    staff = [
        ["Name", "Manager", "Office", "Salary"],
        ["Sven Aker", "Board", "Oslo", 900],
        ["Kai Dunne", "Sven Aker", "Bergen", 700],
        ["Mira Holt", "Sven Aker", "Tromso", 650],
        ["Nora Quist", "Kai Dunne", "Oslo", 400],
        ["Omar Vale", "Kai Dunne", "Oslo", 420],
        ["Pia Roth", "Mira Holt", "Bergen", 380],
    ]
    answer = document_of(stated_layout(staff)).ask("What is the salary of Pia Roth's manager?")
    assert answer.values == [650]


def test_a_big_csv_is_summed_like_a_grid(orders):
    lines = [f"{order[0]},{order[2]},{order[4]}" for order in orders]
    document = cellsense.read("\n".join(["Order,Region,Amount", *lines]).encode())
    total = sum(order[4] for order in orders if order[2] == "East")
    assert document.ask("What is the total amount for the East region?").values == [round(total, 2)]


def branches(names):
    rows = (
        [["Product", "Price", "Stock"], ["Lamp", n, n + 100], ["Desk", n + 200, n + 300]]
        for n in range(99)
    )
    return document_of(*(stated_layout(next(rows), name=name) for name in names))


def test_the_table_is_picked_by_the_name_of_its_sheet():
    answer = branches(["Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi"]).ask(
        "What is the stock of Desk in Quito?"
    )
    assert (answer.sheet, answer.values, answer.is_sure) == ("Quito", [304], True)


def test_tables_that_answer_differently_leave_it_unsure():
    assert not branches(["Oslo", "Lima"]).ask("What is the stock of Desk?").is_sure


@pytest.mark.parametrize(("question", "cause"), [(" ?", "no words"), ("units " * 200, "too long")])
def test_a_question_that_cannot_be_read_is_refused(cars, question, cause):
    with pytest.raises(cellsense.CellsenseError, match=cause):
        cars.ask(question)


def test_a_document_with_no_table_says_so():
    with pytest.raises(cellsense.CellsenseError, match="no table"):
        cellsense.from_grid([[]]).ask("What is the total?")


def test_a_model_of_other_features_is_refused(tmp_path):
    folder = shutil.copytree(DEFAULT, tmp_path / "old")
    config = json.loads((folder / "config.json").read_bytes())
    (folder / "config.json").write_text(json.dumps(config | {"feature_version": 0}))
    with pytest.raises(cellsense.CellsenseError, match="feature version"):
        cellsense.read(EXAMPLES / "car-sales.xlsx", model=folder).ask("Units of Arden in 2024")
