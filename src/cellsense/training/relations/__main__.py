"""The command that trains the shipped relation model."""

import logging
import pickle
import random
from dataclasses import asdict
from pathlib import Path
from typing import cast

import click
import torch

from cellsense.core.atomic import staged
from cellsense.training.loop import Schedule
from cellsense.training.relations.corpus import SHARES, SOURCES, load_group
from cellsense.training.relations.network import Ensemble, Size
from cellsense.training.relations.samples import LineSample
from cellsense.training.relations.train import save_network, train
from cellsense.training.sources import hash_sources

_SAMPLES_A_ROUND = 30_000


def _cached_group(data: Path, folder: Path, group: str, seed: int) -> list[LineSample]:
    """Keep a group's samples beside the checkpoint, since they take minutes to compute."""
    path = folder / f"{group}-{seed}.samples"
    if not path.exists():
        samples = load_group(data, group, seed)
        folder.mkdir(parents=True, exist_ok=True)
        with staged(folder) as stage:
            (stage / path.name).write_bytes(pickle.dumps(samples))
    return cast("list[LineSample]", pickle.loads(path.read_bytes()))


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--steps", default=13_000, show_default=True, help="For each member.")
@click.option("--learning-rate", default=3e-3, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--members", default=Size.members, show_default=True)
def main(
    data: Path, folder: Path, steps: int, learning_rate: float, seed: int, members: int
) -> None:
    """Train on the sources under DATA into FOLDER. Run it again to resume."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    groups = {group: _cached_group(data, folder, group, seed) for group in SHARES}
    torch.manual_seed(seed)
    network = Ensemble(Size(members))

    def draw(rng: random.Random) -> list[LineSample]:
        drawn = rng.choices(list(SHARES), list(SHARES.values()), k=_SAMPLES_A_ROUND)
        return [rng.choice(groups[group]) for group in drawn]

    schedule = Schedule(steps, learning_rate, warm_up=0.03, weight_decay=0.2, seed=seed, muon=True)
    train(network, draw, schedule, checkpoint=folder / "checkpoint.pt")
    training = {"schedule": asdict(schedule), "shares": SHARES}
    save_network(network, folder, training | {"data_sha256": hash_sources(data, SOURCES)})


if __name__ == "__main__":
    main()
