import numpy as np
import pytest
from stated_tables import stated_layout

from cellsense.questions.network.index import Index
from cellsense.questions.network.question import Question
from cellsense.questions.network.shortlist import Shortlister

TOWNS = ["Leeds", "York", "Hull", "New York"]
ROWS = [[f"Shop {n + 1000}", TOWNS[n % 4], TOWNS[n // 4 % 4], n] for n in range(400)]


@pytest.fixture(scope="module")
def rows():
    return Shortlister(Index(stated_layout([["Shop", "From", "To", "Crates"], *ROWS])), 0)


def spread(shortlist, is_wanted):
    chosen = np.array([line for line in shortlist.lines[1:] if is_wanted(ROWS[line - 1])])
    lines, _, is_clear = shortlist.spread(chosen, np.full(len(chosen), 3))
    return sorted(lines.tolist()), is_clear


@pytest.mark.parametrize(
    ("question", "is_wanted"),
    [
        ("crates of shop 1234", lambda row: row[0] == "Shop 1234"),
        ("crates from York", lambda row: row[1] == "York"),
        ("crates from Hull to Leeds", lambda row: row[1:3] == ["Hull", "Leeds"]),
        ("crates from New York", lambda row: row[1] == "New York"),
        ("crates above 250", lambda row: row[3] > 250),
        ("all crates", lambda row: True),
    ],
)
def test_a_choice_among_the_rows_shown_holds_for_all_their_like(rows, question, is_wanted):
    shortlist = rows.shortlist(Question(question))
    assert shortlist.lines[0] == 0
    assert len(shortlist.lines) < 50
    wanted = [line for line, row in enumerate(ROWS, 1) if is_wanted(row)]
    assert spread(shortlist, is_wanted) == (wanted, True)


def test_a_choice_that_the_question_does_not_explain_is_not_clear(rows):
    shortlist = rows.shortlist(Question("all crates"))
    assert spread(shortlist, lambda row: row[3] == 0) == ([1], False)
