"""What every command shares: exit codes, messages, pipes and completion."""

import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from cellsense.cli import main


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def test_the_version_is_the_package_s():
    assert run("--version").stdout == f"cellsense {version('cellsense')}\n"


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "empty"), (b"PK\x03\x04", "in.xlsx")]
)
def test_a_bad_file_gives_one_line_and_exit_code_1(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "in.xlsx").write_bytes(content)
    result = run("flatten", tmp_path / "in.xlsx")
    assert (result.exit_code, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("Error: ")
    assert cause in line


@pytest.mark.parametrize(
    "arguments",
    [
        ["flaten"],
        ["options"],
        ["flatten", "x", "--encoding=no"],
        ["flatten", "x", "--delimiter=;;"],
    ],
)
def test_a_wrong_command_line_gives_exit_code_2(arguments):
    assert run(*arguments).exit_code == 2


def test_a_bug_shows_its_traceback_only_on_request(monkeypatch):
    monkeypatch.setattr("cellsense.document.read", lambda *_, **__: 1 / 0)
    result = run("flatten", "x")
    assert (result.exit_code, len(result.stderr.splitlines())) == (70, 1)
    with pytest.raises(ZeroDivisionError):
        run("flatten", "x", env={"CELLSENSE_DEBUG": "1"})


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    (tmp_path / "in.csv").write_text("Fruit,Crates\nFigs,3\nPlums,8\n")
    command = [sys.executable, "-m", "cellsense", "sql", tmp_path / "in.csv", "FROM range(99999)"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@pytest.mark.parametrize(("words", "wanted"), [("fl", "flatten"), ("flatten --shape l", "long")])
def test_the_shell_completes_commands_and_choices(words, wanted):
    env = {"COMP_WORDS": f"cellsense {words}", "COMP_CWORD": str(len(words.split()))}
    result = run(env=env | {"_CELLSENSE_COMPLETE": "bash_complete"})
    assert result.stdout == f"plain,{wanted}\n"
