"""``cellsense evaluate``."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from cellsense.cli.messages import count, say
from cellsense.cli.options import model_option
from cellsense.cli.scores import labelled_files, print_scores


@click.command("evaluate")
@labelled_files
@model_option
@click.option(
    "--corrected-with",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The model that you made the corrections on, if not the shipped one.",
)
@click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")
def command(
    files: tuple[Path, ...],
    corrections: Path | None,
    model: Path | None,
    corrected_with: Path | None,
    as_json: bool,
) -> None:
    """Score a model on files that you have checked.

    FILES are files or folders. The right answer for a file is its structure with its corrections
    applied; the model that is scored gets no corrections.

    \b
    Examples:
      cellsense evaluate reports/
      cellsense evaluate reports/ --model my-model --json
    """
    from cellsense.model_choice import choose_structure_model
    from cellsense.training.corrected import find_corrected, load_corrected
    from cellsense.training.evaluate import evaluate

    scored = choose_structure_model(model)
    pairs = find_corrected(files, corrections)
    examples = load_corrected(pairs, choose_structure_model(corrected_with))
    score = evaluate(scored, examples)
    if as_json:
        click.echo(json.dumps(asdict(score), ensure_ascii=False, indent=2))
        return
    for sheet in score.wrong:
        say(f"Not right: {sheet}")
    say(f"Scored {scored.name} on {count(score.sheets, 'sheet')}")
    print_scores({"Score": score})
