"""``cellsense train``."""

from pathlib import Path

import click

from cellsense.cli.messages import count, say
from cellsense.cli.options import model_option
from cellsense.cli.scores import labelled_files, print_scores
from cellsense.errors import WriteError


@click.command("train")
@labelled_files
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Write the model into this folder, for --model.",
)
@click.option("--force", is_flag=True, help="Write into the folder even if it is not empty.")
@model_option
@click.option(
    "--hold-out",
    "share",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.25,
    show_default=True,
    metavar="SHARE",
    help="The share of the files to score on, and not to train on.",
)
@click.option(
    "--steps",
    type=click.IntRange(1),
    default=300,
    show_default=True,
    metavar="N",
    help="How long to train.",
)
@click.option(
    "--seed",
    type=int,
    default=0,
    show_default=True,
    metavar="N",
    help="Seeds the split and the training.",
)
def command(
    files: tuple[Path, ...],
    corrections: Path | None,
    output: Path,
    force: bool,
    model: Path | None,
    share: float,
    steps: int,
    seed: int,
) -> None:
    """Teach the model with files that you have corrected.

    FILES are files or folders, with the corrections of NAME.xlsx in NAME.corrections.json beside
    it. Some files are held out, and scored before and after. It needs the train extra.

    \b
    Examples:
      cellsense train reports/ -o my-model
      cellsense train *.xlsx --corrections monthly.json -o my-model
    """
    from cellsense.core.extras import needs_extra
    from cellsense.model_choice import choose_structure_model
    from cellsense.training.corrected import find_corrected, load_corrected

    if not force and output.exists() and any(output.iterdir()):
        raise WriteError(f"{output} is not empty; --force writes into it")
    pairs = find_corrected(files, corrections)
    with needs_extra("train"):
        from cellsense.training.teach import hold_out, teach

    examples = load_corrected(pairs, choose_structure_model(model))
    taught, held = hold_out(examples, share, seed)
    say(f"Teaching with {count(len(taught), 'sheet')}, holding out {len(held):,}")
    lesson = teach(taught, held, output, model=model, steps=steps, seed=seed, progress=True)
    say(f"Wrote the model to {output}; use it with --model {output}")
    if not lesson:
        say("Note: no file was held out, so there is no score")
        return
    print_scores({"Before": lesson.before, "After": lesson.after})
    if lesson.after.sheets_right < lesson.before.sheets_right:
        say("Warning: fewer held-out sheets are right than before; correct more files")
