"""``cellsense reproduce``: run a paper's experiments."""

import logging
from pathlib import Path

import click

from cellsense.core.extras import needs_extra


@click.command("reproduce")
@click.argument("paper", type=click.Choice(["tabularnet", "im-tqa"]))
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="runs",
    show_default=True,
    help="Keep models, predictions and scores in this folder.",
)
@click.option(
    "--preset",
    type=click.Choice(["small", "published"]),
    default="small",
    show_default=True,
    help="Train for minutes a run on a CPU, or as the paper did.",
)
@click.option(
    "--seeds", type=click.IntRange(1), default=1, metavar="N", help="Train each model N times."
)
@click.option("--only", multiple=True, metavar="RUN", help="Train only this run; may be repeated.")
@click.option("--no-train", is_flag=True, help="Only print the runs that are finished.")
@click.option("--text-encoder", metavar="NAME", help="The pretrained model that embeds cells.")
@click.option("--pair-encoder", metavar="NAME", help="The pretrained model that RCI starts from.")
@click.option(
    "--tasi",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Score TabularNet's cell roles on the labels in this file too.",
)
def command(
    paper: str,
    data: Path,
    output: Path,
    preset: str,
    seeds: int,
    only: tuple[str, ...],
    no_train: bool,
    text_encoder: str | None,
    pair_encoder: str | None,
    tasi: Path | None,
) -> None:
    """Train a paper's models on the data in DATA, and print its tables.

    The published figures stand in brackets beside ours. A stopped command goes on where it was.

    \b
    Examples:
      cellsense reproduce im-tqa data --only rgcn --only predicted
      cellsense reproduce tabularnet data --preset published --seeds 10
    """
    with needs_extra("papers"):
        from cellsense.papers.reproduce import imtqa, tabularnet
        from cellsense.papers.reproduce.presets import PRESETS
        from cellsense.papers.reproduce.runs import Runs

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    logging.getLogger("cellsense").setLevel(logging.INFO)
    settings = PRESETS[preset].with_encoders(text_encoder, pair_encoder)
    runs = Runs(output / paper / preset, seeds, () if no_train else only or None)
    if paper == "im-tqa":
        click.echo(imtqa.Experiments(data, settings, runs, output / "vectors").report())
    else:
        click.echo(tabularnet.Experiments(data, settings, runs, output / "vectors", tasi).report())
