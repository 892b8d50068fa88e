import pytest
from stated_tables import document_of, stated_layout

from cellsense.outputs.sql import tracing
from cellsense.outputs.sql.words import words_of

ROWS = [["Fruit", "Farm", "Crates"], ["Figs", "East", 17], ["Plums", "West", 21]]
ROWS += [["Limes", "East", 34]]


@pytest.fixture(scope="module")
def database():
    return document_of(stated_layout(ROWS)).database


def refs(database, query):
    """Give the addresses behind each row, and check that tracing left the result as it was."""
    words = words_of(query)
    with database.connect(words) as connection:
        trace = tracing.traced(connection, query, database.named(words), 100)
    if trace is None:
        return None
    assert trace.result == database.query(query)
    rows = map(trace.cells, range(trace.result.num_rows))
    return [" ".join(map(trace.flat.sheet.ref, cells)) for cells in rows]


@pytest.mark.parametrize(
    ("query", "cells"),
    [
        ("SELECT Fruit, Crates * 2 FROM t AS s ORDER BY 2 DESC LIMIT 1;", ["C4"]),
        ("SELECT t.Crates FROM T WHERE Fruit <> '果' AND t.Crates < 20 -- why", ["C2"]),
        ("SELECT Fruit FROM t s WHERE Crates = (SELECT max(Crates) FROM t)", ["A4"]),
        ("SELECT Farm, sum(Crates) FROM t GROUP BY ALL ORDER BY ALL", ["C2 C4", "C3"]),
        ("SELECT sum(Crates) FROM t WHERE Crates > 99", [""]),
        ("SELECT sum(Crates) OVER () FROM t", ["C2", "C3", "C4"]),
    ],
)
def test_each_row_has_the_cells_that_it_was_read_from(database, query, cells):
    assert refs(database, query) == cells


@pytest.mark.parametrize(
    "query",
    [
        "SELECT DISTINCT Farm FROM t",
        "SELECT *, -Crates FROM t ORDER BY 4",
        "FROM t SELECT Farm",
        "FROM t GROUP BY ALL",
        "SELECT t FROM t",
        "SELECT count(COLUMNS(*)) FROM t",
        "SELECT 1 FROM t, t AS other",
        "SELECT a FROM t s(a, b, c)",
        "SELECT Farm FROM t UNION SELECT Fruit FROM t",
        "WITH t AS (SELECT 1) FROM t",
        "SELECT 1 FROM t; SELECT 2",
        "DESCRIBE FROM t",
    ],
)
def test_a_query_that_more_columns_could_change_is_not_traced(database, query):
    assert refs(database, query) is None


def test_a_group_of_a_long_table_keeps_its_first_and_last_row(database, monkeypatch):
    monkeypatch.setattr(tracing, "_MOST_GATHERED", 2)
    assert refs(database, "SELECT sum(Crates) FROM t") == ["C2 C4"]
