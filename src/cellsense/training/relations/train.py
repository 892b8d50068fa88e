"""Trains, loads and saves the relation network."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from cellsense.core.model_folder import read_config, write_config
from cellsense.structure.network.features import BAG_SIZE
from cellsense.structure.relations.decisions import QUESTIONS
from cellsense.structure.relations.features import FEATURE_VERSION, LINE_TRAITS, SLOT_TRAITS
from cellsense.structure.relations.kinship import LABEL_KINSHIPS, LINE_KINSHIPS
from cellsense.structure.relations.links import PAIR_TRAITS
from cellsense.structure.relations.model import ARCHITECTURE
from cellsense.text.vocabulary import WIDTH
from cellsense.training.export import export_network, load_weights
from cellsense.training.loop import Schedule
from cellsense.training.relations.network import Ensemble, Size
from cellsense.training.relations.samples import LineSample, batch_loss
from cellsense.training.rounds import fit_in_rounds

_SLOTS_A_BATCH = 1400


def train(
    network: Ensemble,
    draw_round: Callable[[random.Random], Sequence[LineSample]],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    progress: bool = False,
) -> Ensemble:
    """Train each member in turn, in rounds of the samples from `draw_round`."""
    for index, member in enumerate(network.networks):
        own = replace(schedule, seed=schedule.seed * len(network.networks) + index)
        saved = checkpoint and checkpoint.with_stem(f"{checkpoint.stem}-{index}")
        fit_in_rounds(member, batch_loss, draw_round, _SLOTS_A_BATCH, own, saved, progress=progress)
    return network.eval()


def load_network(folder: Path) -> Ensemble:
    """Load a model folder into PyTorch, to train it further."""
    network = Ensemble(Size(**read_config(folder)["size"]))
    load_weights(network, folder)
    return network


def save_network(network: Ensemble, folder: Path, training: Mapping[str, Any]) -> None:
    """Write a model folder; `training` says how its weights came about."""
    by_slot, by_choice = {0: "lines", 1: "levels"}, {0: "lines", 1: "choices"}
    inputs = {
        "slots": (torch.zeros(4, 2, SLOT_TRAITS), by_slot),
        "lines": (torch.zeros(4, LINE_TRAITS), {0: "lines"}),
        "text_ids": (torch.zeros(4, 2, dtype=torch.long), by_slot),
        "corner_ids": (torch.zeros(2, dtype=torch.long), {0: "levels"}),
        "meanings": (torch.zeros(5, WIDTH), {0: "texts"}),
        "bags": (torch.zeros(5, BAG_SIZE, dtype=torch.long), {0: "texts"}),
        "candidates": (torch.zeros(4, 3, dtype=torch.long), by_choice),
        "pairs": (torch.zeros(4, 3, PAIR_TRAITS), by_choice),
        "line_kin": (torch.zeros(4, LINE_KINSHIPS, dtype=torch.long), {0: "lines"}),
        "label_kin": (torch.zeros(4, 2, LABEL_KINSHIPS, dtype=torch.long), by_slot),
    }
    axes = {name: varying for name, (_, varying) in inputs.items()}
    axes |= {"spans": by_slot, "kinds": by_slot, "parents": {0: "lines", 1: "links"}}
    axes |= {"totals": {0: "lines"}, "run_ons": {0: "lines"}}
    tensors = {name: tensor for name, (tensor, _) in inputs.items()}
    export_network(network, tensors, QUESTIONS, axes, folder)
    config = {
        "task": "relations",
        "architecture": ARCHITECTURE,
        "feature_version": FEATURE_VERSION,
        "size": asdict(network.size),
        "training": training,
    }
    write_config(folder, config)
