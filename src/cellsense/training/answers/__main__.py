"""Trains, calibrates and exports the answer model. Run it again to go on after an interruption."""

from __future__ import annotations

import gc
import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from cellsense.core.model_folder import read_config, write_config
from cellsense.questions.model import TASK, AnswerModel
from cellsense.questions.network.evidence import Evidence
from cellsense.questions.network.features import FEATURE_VERSION
from cellsense.questions.network.programs import OPERATIONS
from cellsense.training.answers.batches import Lesson
from cellsense.training.answers.calibration import fit_confidence, summarise, try_out
from cellsense.training.answers.corpus import cached_lessons, tables_of
from cellsense.training.answers.invention import INVENTED
from cellsense.training.answers.run import build_network, export, train
from cellsense.training.answers.sets import SOURCES
from cellsense.training.loop import Schedule
from cellsense.training.sources import hash_sources

_SURE_ABOVE = 0.84  # nine sure answers in ten are then right on the hardest development sets
_LEARNING_RATE, _WEIGHT_DECAY = 3e-3, 0.1
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=_FOLDER)
@click.option("--work", type=_FOLDER, required=True, help="Where lessons and checkpoints are kept.")
@click.option("--steps", default=21_000, show_default=True, help="Of 64 questions each.")
@click.option(
    "--short-steps", default=600, show_default=True, help="Of each run that leaves a source out."
)
@click.option("--seed", default=0, show_default=True)
def main(data: Path, output: Path, work: Path, steps: int, short_steps: int, seed: int) -> None:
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
    model = _run(groups, schedule, work / f"run-{seed}-{steps}.pt", output)
    seen, unseen = {}, {}
    for source in SOURCES:
        folder = work / f"without-{source}-{seed}-{short_steps}"
        others = {name: group for name, group in groups.items() if not name.startswith(source)}
        stranger = _run(others, replace(schedule, steps=short_steps), folder / "run.pt", folder)
        tables = list(tables_of(source, data, "dev"))
        seen[source], unseen[source] = (list(try_out(m, tables)) for m in (model, stranger))
    # Short runs show how confidence fares on a new source, and the long one how it fares at all.
    trials = [trial for source in SOURCES for trial in unseen[source] + seen[source]]
    config = read_config(output) | {"calibration": fit_confidence(trials)}
    write_config(output, config)
    model = AnswerModel(output)
    scores = {
        "dev": {source: summarise(seen[source], model) for source in SOURCES},
        "dev_of_short_runs_without_it": {s: summarise(unseen[s], model) for s in SOURCES},
    }
    record = {"short_steps": short_steps, "data_sha256": hash_sources(data, SOURCES)}
    write_config(output, config | {"training": config["training"] | record, "scores": scores})


def _run(
    groups: Mapping[str, Sequence[Lesson]], schedule: Schedule, checkpoint: Path, folder: Path
) -> AnswerModel:
    """Train a network into a folder that is complete but for its calibration."""
    lesson = next(group[0] for group in groups.values() if group)
    network = train(build_network(lesson, schedule.seed), groups, schedule, checkpoint)
    export(network, lesson, folder)
    config: dict[str, Any] = {
        "task": TASK,
        "architecture": "matcher",
        "feature_version": FEATURE_VERSION,
        "sizes": asdict(network.sizes),
        "labels": {"operations": OPERATIONS},
        "sure_above": _SURE_ABOVE,
        "calibration": dict.fromkeys(Evidence._fields, 0.0),
        "training": asdict(schedule) | {"lessons": {name: len(g) for name, g in groups.items()}},
    }
    write_config(folder, config)
    return AnswerModel(folder)


if __name__ == "__main__":
    main()
