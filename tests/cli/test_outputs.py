"""The commands flatten, sql, chunks and batch."""

import json

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from stated_tables import document_of, stated_layout

import cellsense
from cellsense import exports
from cellsense.cli import main, writing
from cellsense.cli.messages import say_some

CSV = "Fruit,Crates\n无花果,3\nPlums,-80\n"
STATED = ["--range=A1:B3", "--header-rows=1", "--header-columns=1"]


def run(*arguments, input=CSV):
    return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)


@pytest.fixture
def two_tables(monkeypatch):
    rows = [["Fruit", "Crates"], ["Figs\x1b[2J", 3], ["Plums", 8]]
    document = document_of(*(stated_layout(rows, name=name) for name in ("North", "South")))
    monkeypatch.setattr("cellsense.document.read", lambda *_, **__: document)
    return document


def test_flatten_reads_standard_input_and_writes_csv_into_a_pipe():
    assert run("flatten", "-", *STATED).stdout == CSV


def test_a_table_for_people_lines_up_wide_characters_and_numbers():
    lines = run("flatten", "-", "--format=table", *STATED).stdout.splitlines()
    assert lines == ["Fruit   Crates", "无花果       3", "Plums      -80"]


def test_a_cell_cannot_control_the_terminal(two_tables):
    result = CliRunner().invoke(main, ["flatten", "-", "--format=table"], color=True)
    assert "Figs [2J" in result.stdout


def test_flatten_writes_what_the_library_gives(two_tables, tmp_path):
    result = run("flatten", "-", "-o", tmp_path / "out.parquet", "--shape=wide", "--sources")
    assert result.stdout == ""
    written = cellsense.export(two_tables, tmp_path / "lib.parquet", shape="wide", sources=True)
    for table, path in zip(two_tables.tables, written, strict=True):
        expected = table.to_arrow("wide", sources=True)
        assert pq.read_table(tmp_path / f"out-{table.name}.parquet") == expected
        assert pq.read_table(path) == expected


def test_several_tables_in_a_pipe_are_named_or_else_refused(two_tables):
    lines = run("flatten", "-").stdout.splitlines()
    assert [lines[0], *lines[4:7]] == ["# North", "", "# South", "Fruit,Crates"]
    assert "--table" in run("flatten", "-", "--format=jsonl").stderr
    for choice in ("2", "South"):
        assert len(run("flatten", "-", "-f", "jsonl", "--table", choice).stdout.splitlines()) == 2
    assert "1 'North', 2 'South'" in run("flatten", "-", "--table=3").stderr


def test_flatten_names_doubtful_tables_and_warnings(monkeypatch):
    monkeypatch.setattr("cellsense.flatten.checks.DOUBTFUL_BELOW", 2)
    result = run("flatten", "-", *STATED, input="Fruit,Picked\nFigs,01/02/2024\nPlums,03/04/2024")
    assert result.exit_code == 0
    assert "(A1:B3) is doubtful" in result.stderr
    assert "ambiguous" in result.stderr
    assert "Warning" not in result.stdout


def test_many_like_messages_are_folded(capsys):
    say_some([f"Warning {n}" for n in range(300)], "warnings")
    assert capsys.readouterr().err.splitlines()[9:] == ["Warning 9", "... and 290 more warnings"]


def test_flatten_does_not_replace_its_input_even_if_forced(tmp_path):
    (path := tmp_path / "in.csv").write_text(CSV, "utf-8")
    assert "is the input" in run("flatten", path, "-o", path, "--force", *STATED).stderr
    assert path.read_text("utf-8") == CSV


def test_every_format_is_offered():
    assert ("table", *exports.FORMATS) == writing.FORMATS


def test_sql_prints_its_result():
    assert run("sql", "-", "SELECT SUM(Crates) AS n FROM t", *STATED).stdout == "n\n-77\n"


def test_sql_says_where_the_sheet_states_another_total():
    text = "Fruit,Crates\nFigs,17\nPlums,21\nLimes,..\nTotal,72\n"
    result = run("sql", "-", "SELECT SUM(Crates) AS n FROM t", input=text)
    assert result.stdout == "n\n38\n"
    assert "72 in B5" in result.stderr


def test_a_pipe_gets_utf_8_whatever_the_locale():
    result = CliRunner("cp1252").invoke(main, ["inspect", "-", *STATED], CSV.encode())
    assert "无花果" in result.stdout_bytes.decode()


def test_chunks_are_json_lines_with_a_citation():
    chunk = json.loads(run("chunks", "-", *STATED).stdout)
    assert chunk["text"].endswith("| Plums | -80 |")
    assert chunk["range"] == "A2:B3"


def test_a_batch_with_a_failed_file_names_it_and_exits_with_3(tmp_path):
    (tmp_path / "empty.csv").touch()
    result = run("batch", tmp_path, "-o", tmp_path / "out", "--progress")
    assert result.exit_code == 3
    assert "1/1" in result.stderr
    assert "Failed: empty.csv: the file is empty" in result.stderr
