import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from cellsense.evaluation.__main__ import main
from cellsense.evaluation.suites import load_suite

SUITES = Path(__file__).parents[2] / "suites"
ROWS = [["Fruit", "Colour", "Price"], ["Figs", "Purple", 7], ["Plums", "Red", 4]]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)))


def write_suite(path, *items):
    path.write_text("".join(json.dumps(item) + "\n" for item in items))


def test_it_prints_figures_and_saves_every_item(tmp_path):
    right = {"id": "right", "rows": ROWS, "ranges": ["A1:C3"]}
    write_suite(tmp_path / "mine-dev.jsonl", right, right | {"id": "wrong", "ranges": ["A1:B3"]})
    done = run(tmp_path, tmp_path, "mine", "--out", tmp_path / "out")
    assert done.exit_code == 0
    assert "range_f1   50.0  of 4" in done.stdout
    summary = json.loads((tmp_path / "out/mine-dev/figures.json").read_text())
    assert summary["figures"]["range_f1"] == {"percent": 50, "denominator": 4}
    lines = (tmp_path / "out/mine-dev/items.jsonl").read_text().splitlines()
    assert [(r["item"], r["counts"]["range_f1"], r["details"]) for r in map(json.loads, lines)] == [
        ("right", [2, 2], []),
        ("wrong", [0, 2], [{"found": ["A1:C3"], "gold": ["A1:B3"]}]),
    ]


def test_missing_data_is_named_and_never_scored_as_wrong(tmp_path):
    write_suite(tmp_path / "gone.jsonl", {"id": "a", "file": "a.xlsx", "ranges": ["A1:C3"]})
    write_suite(tmp_path / "here.jsonl", {"id": "b", "rows": ROWS, "ranges": ["A1:C3"]})
    done = run(tmp_path / "no-data", tmp_path)
    assert done.exit_code == 1
    assert [line for line in done.stdout.splitlines() if line[0] != " "] == ["here: 1 items"]
    assert "a.xlsx" in done.stderr
    assert all(f"{name} was not scored" in done.stderr for name in ("gone", "aggrecol", "wtq"))


@pytest.mark.parametrize(("line", "cause"), [("{", "is not JSON"), ("[]", "needs an id")])
def test_a_faulty_suite_is_named_with_its_line(tmp_path, line, cause):
    (tmp_path / "bad.jsonl").write_text(f"\n{line}\n")
    done = run(tmp_path, tmp_path, "bad")
    assert done.exit_code == 1
    assert f"line 2 of {tmp_path / 'bad.jsonl'} {cause}" in done.stderr


def test_an_unknown_name_lists_the_suites():
    done = run("data", SUITES, "trap")
    assert done.exit_code == 2
    assert "traps" in done.stderr


@pytest.mark.parametrize(("name", "questions"), [("everyday", 330), ("traps", 28)])
def test_the_projects_own_suites_are_whole(name, questions):
    items = load_suite(SUITES / f"{name}.jsonl")
    assert sum(len(item["questions"]) for item in items) == questions
