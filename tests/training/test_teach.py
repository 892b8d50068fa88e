"""Teaching and scoring on corrected files, through their commands."""

import json

import pytest
from click.testing import CliRunner

import cellsense
from cellsense.cli import main
from cellsense.structure import load_model

SHOPS = ["North", "South", "East", "West", "Harbour", "Airport", "Station", "Market"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def correct(path, *tables):
    content = {"format": "cellsense-corrections", "version": 1, "tables": tables}
    path.with_suffix(".corrections.json").write_text(json.dumps(content))


@pytest.fixture
def reports(tmp_path):
    """Files whose owner wants the shops as data, not row headers, which no model would guess."""
    for month in range(4):
        rows = [f"{shop},{7 * month + i},{3 * i + 40},{i + 2}" for i, shop in enumerate(SHOPS)]
        rows = ["Shop,Sales,Costs,Staff", *rows[: 4 + month]]
        (path := tmp_path / f"month-{month}.csv").write_text("\n".join(rows))
        table = {"range": f"A1:D{len(rows)}", "header_rows": 1, "header_columns": 0}
        correct(path, {"sheet": "Sheet1", **table})
    return tmp_path


def test_the_lock_file_of_an_open_workbook_is_not_scored(reports):
    (reports / "~$month-0.xlsx").touch()
    result = run("evaluate", reports, "--corrections", reports / "month-0.corrections.json")
    assert "on 4 sheets" in result.stderr


def test_a_file_that_needs_no_correction_scores_full_marks(reports):
    correct(path := reports / "month-0.csv")
    score = json.loads(run("evaluate", path, "--json").stdout)
    assert (score["sheets_right"], score["range_f1"], score["role_f1"]) == (100, 100, 100)


def test_evaluate_names_the_sheets_that_the_model_gets_wrong(reports):
    (reports / "unchecked.csv").write_text("a,b\n1,2\n")
    result = run("evaluate", reports)
    assert result.stderr.count("Not right") == 4
    assert "on 4 sheets" in result.stderr
    assert [line.split()[-1] for line in result.stdout.splitlines()[1:3]] == ["0.0", "100.0"]


def test_a_file_without_corrections_or_a_used_folder_is_refused(reports):
    (path := reports / "unchecked.csv").write_text("a,b\n1,2\n")
    assert "unchecked.corrections.json is missing" in run("evaluate", path).stderr
    assert "is not empty" in run("train", reports, "-o", reports).stderr


def test_a_taught_model_gets_a_held_out_file_right_with_no_corrections(reports):
    pytest.importorskip("torch")
    result = run("train", reports, "-o", folder := reports / "model", "--steps=80")
    assert "3 sheets, holding out 1" in result.stderr
    assert result.stdout.splitlines()[1].split()[-2:] == ["0.0", "100.0"]
    assert {path.name for path in folder.iterdir()} == {"config.json", "network.onnx", "relations"}
    assert load_model(folder).relations.folder == folder / "relations"
    (table,) = cellsense.read(reports / "month-3.csv", model=folder).tables
    assert {cell.role for cell in table.cells[4:]} == {"data"}
