"""The command that trains the shipped structure model."""

import logging
import random
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import click
import torch

from cellsense.training.loop import Schedule
from cellsense.training.sources import hash_sources
from cellsense.training.structure.corpus import FIRST_SHARES, LAST_SHARES, SOURCES, Corpus
from cellsense.training.structure.network import GridNetwork, Size
from cellsense.training.structure.samples import Sample
from cellsense.training.structure.train import save_network, train

_SAMPLES_A_ROUND = 3200


def _draw(corpus: Corpus, rng: random.Random) -> list[Sample]:
    return [corpus.draw(rng) for _ in range(_SAMPLES_A_ROUND)]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", type=(int, int), default=(16_000, 16_000), help="For each of two stages.")
@click.option("--learning-rate", default=3e-3, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(data: Path, folder: Path, steps: tuple[int, int], learning_rate: float, seed: int) -> None:
    """Train on the sources under DATA into FOLDER. Run it again to resume.

    The first stage learns from public labels and generated sheets. The second adds the
    model-labelled sheets, so that new labels need only that one to be run again.
    """
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(seed)
    network = GridNetwork(Size())
    last = Schedule(steps[1], learning_rate, 0.02, weight_decay=0.05, seed=2 * seed + 1, muon=True)
    first = replace(last, steps=steps[0], decay=False, seed=2 * seed)
    corpus = Corpus.load(data)
    train(network, partial(_draw, corpus), first, checkpoint=folder / "first.pt")
    train(network, partial(_draw, corpus.completed(data)), last, checkpoint=folder / "last.pt")
    training = {"schedules": [asdict(first), asdict(last)], "shares": [FIRST_SHARES, LAST_SHARES]}
    save_network(network, folder, training | {"data_sha256": hash_sources(data, SOURCES)})


if __name__ == "__main__":
    main()
