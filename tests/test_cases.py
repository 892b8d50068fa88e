"""Each file in cases/ is a kind of fault that users meet, and stands beside its right result."""

import datetime as dt
import json
from functools import cache
from pathlib import Path

import pytest

import cellsense

FOLDER = Path(__file__).parent / "cases"
CASES = {
    path.relative_to(FOLDER).as_posix(): json.loads(
        path.with_suffix(".expect.json").read_text("utf-8")
    )
    for path in sorted(FOLDER.rglob("*.*"))
    if path.suffix != ".json"
}


def cases_with(key):
    return pytest.mark.parametrize("name", [name for name in CASES if key in CASES[name]])


def plain(value):
    """Give a value as JSON would hold it."""
    if isinstance(value, dt.date):
        return value.isoformat()
    return round(value, 9) if isinstance(value, float) else value


@cache
def tables_of(name):
    return cellsense.read(FOLDER / name).tables


def facts_of(name):
    return [fact for table in tables_of(name) for fact in table.facts()]


def describes(labels, fact):
    """A fact may have a root or a further key column besides the labels, which keep their order."""
    path = [*fact.column_path, *fact.row_path]
    return [text for text in path if text in labels] == labels and len(path) <= len(labels) + 2


@cases_with("error")
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(name):
    with pytest.raises(cellsense.CellsenseError, match="|".join(CASES[name]["error"])):
        cellsense.read((FOLDER / name).read_bytes())


@cases_with("tables")
def test_the_tables_are_found(name):
    assert len(tables_of(name)) == CASES[name]["tables"]


@cases_with("facts")
def test_values_come_with_their_headers(name):
    facts = facts_of(name)
    for wanted in CASES[name]["facts"]:
        found = [fact for fact in facts if plain(fact.value) == wanted["value"]]
        assert any(describes(wanted["labels"], fact) for fact in found), (wanted, found)
    assert not {str(fact.value) for fact in facts} & set(CASES[name]["not_data"])


@cases_with("totals")
def test_the_totals_and_nothing_else_are_flagged(name):
    flagged = [fact.value for fact in facts_of(name) if fact.is_total]
    numbers = {plain(value) for value in flagged if isinstance(value, int | float)}
    assert numbers == set(CASES[name]["totals"])


@cases_with("sql")
def test_queries_give_the_right_numbers(name):
    document = cellsense.read(FOLDER / name)
    for query, wanted in CASES[name]["sql"].items():
        assert list(map(plain, document.sql(query).to_pylist()[0].values())) == wanted


@cases_with("tidy")
def test_the_tidy_shape_has_a_row_for_each_record(name):
    wanted = CASES[name]["tidy"]
    table = tables_of(name)[0].to_arrow()
    rows = [row for row in table.to_pylist() if not row.get("is_total")]
    assert len(rows) == wanted["rows_without_totals"]
    assert any(
        wanted["named"].items() <= {column: plain(value) for column, value in row.items()}.items()
        and set(map(str, wanted["unnamed"]))
        <= {str(plain(value)).removesuffix(".0") for value in row.values()}
        for row in rows
    )
