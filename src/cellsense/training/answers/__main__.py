"""Trains and exports the cell network. Run it again to go on after an interruption."""

from __future__ import annotations

import gc
import logging
import os
from dataclasses import asdict
from pathlib import Path

import click

from cellsense.core.model_folder import write_config
from cellsense.questions.model import TASK
from cellsense.questions.network.features import FEATURE_VERSION
from cellsense.questions.network.programs import OPERATIONS
from cellsense.training.answers.batches import Lesson
from cellsense.training.answers.corpus import cached_lessons
from cellsense.training.answers.invention import INVENTED
from cellsense.training.answers.run import build_network, export, train
from cellsense.training.answers.sets import SOURCES
from cellsense.training.loop import Schedule
from cellsense.training.sources import hash_sources

_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.1
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=_FOLDER)
@click.option("--work", type=_FOLDER, required=True, help="Where lessons and checkpoints are kept.")
@click.option("--steps", default=21_000, show_default=True, help="Of 64 questions each.")
@click.option("--seed", default=0, show_default=True)
def main(data: Path, output: Path, work: Path, steps: int, seed: int) -> None:
    """Train on the imtqa, hitab, wtq and tatqa folders under DATA, and write a model to OUTPUT."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    # Batches come in many shapes, and compiling the CPU's routines for each anew doubles the time.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "20000")
    work.mkdir(parents=True, exist_ok=True)
    groups: dict[str, list[Lesson]] = {}
    for source in (*SOURCES, *INVENTED):
        groups |= cached_lessons(source, data, seed, work)
    gc.freeze()  # or each full collection would walk through every lesson
    schedule = Schedule(
        steps, _LEARNING_RATE, warm_up=0.02, weight_decay=_WEIGHT_DECAY, seed=seed, muon=True
    )
    lesson = next(group[0] for group in groups.values() if group)
    network = train(build_network(lesson, seed), groups, schedule, work / f"run-{seed}-{steps}.pt")
    export(network, lesson, output)
    record = {
        "lessons": {name: len(group) for name, group in groups.items()},
        "data_sha256": hash_sources(data, SOURCES),
    }
    config = {
        "task": TASK,
        "architecture": "matcher",
        "feature_version": FEATURE_VERSION,
        "sizes": asdict(network.sizes),
        "labels": {"operations": OPERATIONS},
        "training": asdict(schedule) | record,
    }
    write_config(output, config)


if __name__ == "__main__":
    main()
