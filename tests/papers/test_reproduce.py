"""The reproductions from the command line, and their models in the product."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import cellsense
from cellsense.cli import main
from cellsense.core.cells import COLUMN_HEADER, DATA, INDEX, OTHER, ROW_HEADER, SECTION, VALUE_NAME
from cellsense.core.ranges import Range
from cellsense.papers.reproduce import imtqa, presets, tabularnet
from cellsense.papers.reproduce.report import Comparison, Row, markdown_tables
from cellsense.papers.reproduce.tabularnet_data import (
    HEADER_TASKS,
    ROLE_TASKS,
    Case,
    Corpus,
    header_lines,
)
from cellsense.readers.grid import sheet_from_grid

ROWS = [["name", "age", "rank"], ["ann", "31", "2"], ["fay", "45", "1"]]
# Unlike what the shipped model says, so that a result can only come from the trained one.
ODD_ZONES = np.array([[COLUMN_HEADER] * 3, *[[ROW_HEADER, ROW_HEADER, DATA]] * 2])
ODD_ROLES = np.array([[VALUE_NAME, INDEX, VALUE_NAME], *[[OTHER] * 3] * 2])


@pytest.fixture(scope="module")
def reproduce(tiny_preset, imtqa_folder):
    sheet, area = sheet_from_grid(ROWS), Range(0, 0, 3, 3)
    headers = [Case("headers", sheet, area, ODD_ZONES, HEADER_TASKS)]
    roles = [Case("roles", sheet, area, ODD_ROLES, ROLE_TASKS)]
    corpus = Corpus((headers + roles) * 4, headers + roles, {"hitab": headers, "labelled": roles})

    def run(paper, output, *options):
        arguments = ["reproduce", paper, str(imtqa_folder), "-o", str(output), *options]
        return CliRunner().invoke(main, arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(presets.PRESETS, "small", tiny_preset)
        patch.setattr(tabularnet, "load_corpus", lambda *_: corpus)
        yield run


@pytest.fixture(scope="module")
def runs(reproduce, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for paper, name in (("im-tqa", "predicted"), ("tabularnet", "multi-task")):
        result = reproduce(paper, folder, "--only", name)
        assert result.exit_code == 0, result.output
    return folder


def row_of(output, label):
    line = next(line for line in output.splitlines() if line.startswith(f"| {label} |"))
    return [cell.strip() for cell in line.split("|")[2:-1]]


def test_finished_runs_are_printed_beside_the_paper_and_not_run_again(reproduce, runs, monkeypatch):
    monkeypatch.delattr(imtqa, "train_rci")
    output = reproduce("im-tqa", runs, "--only", "predicted").stdout
    assert row_of(output, "RGCN-RCI")[:2] == ["100.0 (53.4)", "100.0 (70.7)"]
    mark = row_of(output, "RGCN-RCI")[-1]
    (legend,) = (line for line in output.splitlines() if line.startswith(f"In {mark},"))
    assert "layers 1, dropout 0.0, epochs 30" in legend
    assert row_of(output, "RCI")[::6] == ["(47.2)", "not run"]
    assert row_of(output, "TAPEX")[::6] == ["(13.1)", "quoted"]
    assert row_of(output, "Shipped model")[0]


def test_a_run_keeps_its_predictions(runs):
    record = json.loads((runs / "im-tqa/small/rgcn/seed-0/run.json").read_text())
    assert record["predictions"]["ann"] == [1, 1, 1, 4, 0, 0, 4, 0, 0]


def test_tabularnet_says_that_its_data_differs_and_plots_its_embeddings(reproduce, runs):
    output = reproduce("tabularnet", runs, "--only", "headers-cart", "--seeds", "2").stdout
    assert "other data" in output
    assert row_of(output, "RNN-PE, its own features")[::6] == ["(70.3)", "quoted"]
    assert row_of(output, "TabularNet, multi-task")[:2] == ["100.0 (94.0)", "100.0 (92.1)"]
    assert row_of(output, "CART")[::2] == ["100.0 ± 0.0 (87.4)", "2"]
    assert (runs / "tabularnet/small/multi-task/seed-0/embeddings.png").stat().st_size


def test_runs_with_other_settings_are_not_mixed_in(reproduce, runs):
    result = reproduce("im-tqa", runs, "--no-train", "--pair-encoder", "other")
    assert result.exit_code == 1
    assert "differs in its settings" in result.stderr


def test_an_unknown_run_is_refused_with_the_known_ones(reproduce, tmp_path):
    assert "forest, mlp" in reproduce("im-tqa", tmp_path, "--only", "rgnc").stderr


@pytest.mark.parametrize(
    ("paper", "run", "label"),
    [("im-tqa", "predicted", "RGCN-RCI"), ("tabularnet", "multi-task", "TabularNet, multi-task")],
)
def test_the_published_preset_trains_models_that_the_product_can_use(
    paper, run, label, reproduce, tiny_bert, tmp_path, monkeypatch, request
):
    if paper == "tabularnet":
        request.getfixturevalue("english")
    full = presets.PUBLISHED
    brief = {name: replace(getattr(full, name), epochs=1) for name in ("rgcn", "tabularnet")}
    monkeypatch.setitem(presets.PRESETS, "published", replace(full, **brief))
    encoders = "--text-encoder", tiny_bert, "--pair-encoder", tiny_bert
    result = reproduce(paper, tmp_path, "--preset", "published", "--only", run, *encoders)
    assert row_of(result.stdout, label)[-2] == "1"
    document = cellsense.from_grid(ROWS, model=tmp_path / paper / "published" / run / "seed-0")
    assert len(document.tables[0].cells) == 9
    assert paper == "tabularnet" or document.ask("ann age").model == "rgcn-rci"


def test_tabularnet_labels_the_tables_of_a_sheet(runs):
    text = "\n".join(["People", "", *map(",".join, ROWS)])
    model = runs / "tabularnet/small/multi-task/seed-0"
    (table,) = cellsense.read(text.encode(), model=model).tables
    cells = {cell.ref: cell for cell in table.cells}
    assert (cells["B3"].field_role, cells["B4"].role) == ("index", "row_header")


def test_rgcn_gives_the_header_types(runs):
    (table,) = cellsense.from_grid(ROWS, model=runs / "im-tqa/small/rgcn/seed-0").tables
    types = [cell.header_type for cell in table.cells]
    assert types == ["column_attribute"] * 3 + ["row_index", "data", "data"] * 2


def test_rgcn_rci_answers_from_a_folder_that_was_moved(runs, tmp_path):
    model = shutil.copytree(runs / "im-tqa/small/predicted/seed-0", tmp_path / "model")
    answer = cellsense.from_grid(ROWS, model=model).ask("ann age")
    assert (answer.values, answer.model, answer.is_sure) == ([31], "rgcn-rci", True)


def test_a_table_gives_the_spread_over_seeds():
    rows = [Row("A", "as published", [{"f1": 80}, {"f1": 82}], {"f1": 90})]
    assert (
        row_of(markdown_tables([Comparison("T", {"f1": "F1"}, rows)]), "A")[0]
        == "81.0 ± 1.4 (90.0)"
    )


def test_a_changed_setting_is_named():
    published = presets.PUBLISHED.rgcn
    assert presets.departures(replace(published, seed=3), published) == "published settings"
    assert presets.departures(replace(published, epochs=2), published) == "epochs 2"


def test_a_thinned_table_keeps_the_features_of_the_whole():
    zones = np.array([[COLUMN_HEADER] * 3, *[[ROW_HEADER, DATA, DATA]] * 8])
    case = Case("long", sheet_from_grid(ROWS * 3), Range(0, 0, 9, 3), zones, HEADER_TASKS)
    thin = case.thinned((4, 4))
    assert thin.labels["top_header"].tolist() == [1, 0, 0, 0]
    assert thin.features[-1].tolist() == case.sample.features[-1].tolist()


def test_a_line_is_scored_only_where_the_source_says_what_it_is():
    zones = np.array([[COLUMN_HEADER] * 3, [SECTION] * 3, [-1] * 3, [ROW_HEADER, -1, DATA]])
    lines = header_lines(zones)
    assert lines["top_header"].tolist() == [1, 0, -1, 0]
    assert lines["left_header"].tolist() == [1, -1, 0]


def test_a_letter_stands_for_the_same_settings_in_every_table():
    first, second = (Row(name, name * 70, [{"f1": 80}]) for name in "xy")
    output = markdown_tables(Comparison("T", {"f1": "F1"}, [r]) for r in (first, second, first))
    marks = [line.split(" | ")[-1] for line in output.splitlines() if "80.0" in line]
    assert marks == ["settings A |", "settings B |", "settings A |"]
    assert output.count("In settings") == 2
