"""The command inspect, and the terminal's picture."""

import json

from click.testing import CliRunner

import cellsense
from cellsense.cli import main

CSV = "Fruit,Crates\n无花果,3\nPlums\x1b[2J,5\nTotal,8\n"
STATED = ["--range=A1:B4", "--header-rows=1", "--header-columns=1"]


def inspect(*arguments, color=False, input=CSV):
    arguments = ["inspect", *map(str, arguments)]
    return CliRunner().invoke(main, arguments, input, color=color, catch_exceptions=False)


def test_without_colour_letters_give_the_roles_and_wide_characters_line_up():
    lines = inspect("-", *STATED).stdout.replace("?", " ").splitlines()
    assert lines[1].startswith("A1:B4: a ")
    del lines[2 : lines.index("")]  # any doubts
    assert lines[3].split() == ["A", "R", "B"]
    assert lines[4].startswith("1 C Fruit")
    assert [line.rstrip()[3:] for line in lines[5:8]] == [
        " 无花果          3",
        " Plums [2J       5",
        " Total           8",
    ]


def test_roles_are_coloured_and_a_cell_cannot_control_the_terminal():
    shown = inspect("-", *STATED, color=True).stdout
    assert "\x1b[48;5;117m Fruit" in shown
    assert "\x1b[48;5;223m Plums" in shown
    assert "\x1b[2J" not in shown


def test_a_long_sheet_is_cut_in_the_middle():
    text = "Item,Units\n" + "".join(f"item {i},{i}\n" for i in range(100))
    shown = inspect("-", "--rows=6", "--range=A1:B101", input=text).stdout
    assert "item 99" in shown
    assert "item 50" not in shown
    assert "Showing 6 of 101 rows" in shown


def test_json_is_the_documents_structure():
    path = "examples/car-sales.xlsx"
    assert json.loads(inspect(path, "--json").stdout) == cellsense.read(path).to_dict()


def test_html_is_written_once_and_never_over_the_input(tmp_path):
    (source := tmp_path / "fruit.csv").write_text(CSV, "utf-8")
    page = tmp_path / "fruit.html"
    assert inspect(source, "--html", page).exit_code == 0
    assert "无花果" in page.read_text("utf-8")
    assert "--force" in inspect(source, "--html", page).stderr
    assert "it is the input" in inspect(source, "--html", source, "--force").stderr


def test_a_doubtful_table_is_shown_with_its_doubts(monkeypatch):
    monkeypatch.setattr("cellsense.flatten.checks.DOUBTFUL_BELOW", 2)
    doubt = cellsense.read(CSV.encode()).tables[0].doubts[0]
    assert f"(doubtful)\n  ? {doubt}" in inspect("-").stdout
    assert doubt.partition("'")[0] in inspect("-", "--html", "-").stdout
