"""The command that trains the shipped structure model."""

import logging
from dataclasses import asdict
from pathlib import Path

import click
import torch

from cellsense.training.loop import Schedule
from cellsense.training.sources import hash_sources
from cellsense.training.structure.corpus import SHARES, SOURCES, Corpus
from cellsense.training.structure.network import GridNetwork, Size
from cellsense.training.structure.train import load_network, save_network, train

_SAMPLES_A_ROUND = 3200


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", default=22_000, show_default=True)
@click.option("--learning-rate", default=3e-3, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--start", type=click.Path(path_type=Path), help="A model folder to go on from.")
def main(
    data: Path, folder: Path, steps: int, learning_rate: float, seed: int, start: Path | None
) -> None:
    """Train on the sources under DATA into FOLDER. Run it again to resume."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    torch.manual_seed(seed)
    network = load_network(start) if start else GridNetwork(Size())
    corpus, checkpoint = Corpus.load(data), folder / "checkpoint.pt"
    schedule = Schedule(steps, learning_rate, warm_up=0.03, weight_decay=0.05, seed=seed, muon=True)
    train(
        network,
        lambda rng: [corpus.draw(rng) for _ in range(_SAMPLES_A_ROUND)],
        schedule,
        checkpoint=checkpoint,
    )
    training = {"schedule": asdict(schedule), "shares": SHARES}
    save_network(network, folder, training | {"data_sha256": hash_sources(data, SOURCES)})


if __name__ == "__main__":
    main()
