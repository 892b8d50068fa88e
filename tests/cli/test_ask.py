import json
from pathlib import Path

from click.testing import CliRunner

from cellsense.cli.ask import command

CARS = str(Path(__file__).parents[2] / "examples" / "car-sales.xlsx")


def ask(*arguments):
    return CliRunner().invoke(command, [CARS, *arguments])


def test_a_sure_answer_prints_its_value_address_and_headers():
    result = ask("How many units did Corvane sell in 2024?")
    assert result.exit_code == 0
    value, reading, cell = result.stdout.splitlines()
    assert (value, cell) == ("24,615", "  Sales!D8  24,615  Corvane > 2024 > Units")
    assert reading == "  Read as: Corvane > 2024 > Units"


def test_an_unsure_answer_names_the_word_that_nothing_matches_and_fails():
    result = ask("How many units did Borealis sell in 2023?")
    assert result.exit_code == 3
    assert result.stdout.startswith("No confident answer: nothing here matches '2023'.")
    assert "  Sales!" in result.stdout


def test_json_holds_the_cells_that_a_value_is_computed_from():
    answer = json.loads(
        ask("What is the sum of the units of Delmar and Elmont in 2025?", "--json").stdout
    )
    assert (answer["operation"], answer["values"]) == ("sum", [31585])
    assert [cell["ref"] for cell in answer["cells"]] == ["B9", "B10"]
