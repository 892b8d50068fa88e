"""Fits a ranker to the network of a model folder, and writes it there."""

from __future__ import annotations

import gc
import hashlib
import json
from pathlib import Path

import click

from cellsense.core.model_folder import read_config, write_config
from cellsense.questions.model import CellNetwork
from cellsense.training.answers.calibration import fit_ranker, summarise, validate
from cellsense.training.answers.sets import SOURCES
from cellsense.training.answers.trials import collect
from cellsense.training.sources import hash_sources

SURE_ABOVE = 0.9
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.argument("hctqa", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("model", type=_FOLDER)
@click.option(
    "--work",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Where the candidates of each set are kept.",
)
@click.option("--seed", default=0, show_default=True)
def main(data: Path, hctqa: Path, model: Path, work: Path, seed: int) -> None:
    """Fit MODEL's ranker on the sets under DATA, on HCTQA (a suite) and on invented workbooks."""
    work.mkdir(parents=True, exist_ok=True)
    trials = list(collect(CellNetwork(model), data, hctqa, work))
    gc.freeze()  # or each full collection would walk through every candidate
    ranker, judged = fit_ranker(trials, seed)
    ranker.save(model)
    scores = summarise(list(validate(ranker, judged, seed)), SURE_ABOVE)
    record = {
        "seed": seed,
        "data_sha256": hash_sources(data, SOURCES),
        "hctqa_sha256": hashlib.sha256(hctqa.read_bytes()).hexdigest(),
    }
    config = {key: value for key, value in read_config(model).items() if key != "calibration"}
    write_config(model, config | {"sure_above": SURE_ABOVE, "ranker": record, "scores": scores})
    click.echo(json.dumps(scores, indent=2))


if __name__ == "__main__":
    main()
