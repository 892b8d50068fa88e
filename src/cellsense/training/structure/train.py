"""Trains, loads and saves the structure network."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from cellsense.core.model_folder import read_config, write_config
from cellsense.errors import ModelError
from cellsense.structure.network.features import BAG_SIZE, FEATURE_VERSION, FEATURES
from cellsense.structure.network.model import ARCHITECTURE, HEADS
from cellsense.text.vocabulary import WIDTH
from cellsense.training.export import export_network, load_weights
from cellsense.training.loop import Schedule
from cellsense.training.rounds import fit_in_rounds
from cellsense.training.structure.network import GridNetwork, Size
from cellsense.training.structure.samples import Sample, batch_loss

_SLOTS_A_BATCH = 1600


def train(
    network: GridNetwork,
    draw_round: Callable[[random.Random], Sequence[Sample]],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> GridNetwork:
    """Train in rounds, each going over the samples from `draw_round` as often as need be."""
    return fit_in_rounds(
        network, batch_loss, draw_round, _SLOTS_A_BATCH, schedule, checkpoint, progress=progress
    )


def load_network(folder: Path) -> GridNetwork:
    """Load a model folder into PyTorch, to train it further."""
    config = read_config(folder)
    if (config.get("architecture"), config.get("feature_version")) != (
        ARCHITECTURE,
        FEATURE_VERSION,
    ):
        raise ModelError(f"{folder} holds no structure network of this release to train further")
    network = GridNetwork(Size(**config["size"]))
    load_weights(network, folder)
    return network


def save_network(network: GridNetwork, folder: Path, training: Mapping[str, Any]) -> None:
    """Write a model folder; `training` says how its weights came about."""
    inputs = {
        "slots": torch.zeros(1, 3, 4, FEATURES),
        "text_ids": torch.zeros(1, 3, 4, dtype=torch.long),
        "meanings": torch.zeros(2, WIDTH),
        "bags": torch.zeros(2, BAG_SIZE, dtype=torch.long),
    }
    axes = {name: {1: "rows", 2: "columns"} for name in ("slots", "text_ids", *HEADS)}
    axes |= {name: {0: "texts"} for name in ("meanings", "bags")}
    export_network(network, inputs, list(HEADS), axes, folder)
    config = {
        "task": "structure",
        "architecture": ARCHITECTURE,
        "feature_version": FEATURE_VERSION,
        "size": asdict(network.size),
        "labels": HEADS,
        "training": training,
    }
    write_config(folder, config)
