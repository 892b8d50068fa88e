"""One training run of the answer network, from lessons to a model folder."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor

from cellsense.questions.network.decoding import Scores
from cellsense.training.answers.batches import Curriculum, Lesson, collate, log_likelihoods
from cellsense.training.answers.matcher import Sizes
from cellsense.training.answers.network import AnswerNetwork
from cellsense.training.export import export_network
from cellsense.training.loop import Schedule, fit, half_precision

# The share of each batch that each group of lessons fills, in percent.
SHARES = {
    "imtqa": 11,
    "hitab": 8.5,
    "wtq": 4.5,
    "tatqa": 1,
    "hitab, computed": 3.5,
    "wtq, computed": 3.5,
    "tatqa, computed": 1,
    "imtqa, varied": 11,
    "hitab, varied": 7,
    "tatqa, varied": 3,
    "imtqa, generated": 9.5,
    "hitab, generated": 6.5,
    "wtq, generated": 6,
    "tatqa, generated": 4,
    "ledgers, generated": 13.5,
    "profiles, generated": 6.5,
}
_AXES = {
    "buckets": {1: "units"},
    "units": {1: "units"},
    "texts": {1: "texts"},
    "pairs": {1: "texts", 2: "units"},
    **{name: {1: "rows", 2: "columns"} for name in ("slots", "links", "mask", "odds")},
}


def build_network(lesson: Lesson, seed: int, **sizes: int) -> AnswerNetwork:
    """Make an untrained network that fits the lesson's features."""
    torch.manual_seed(seed)
    return AnswerNetwork(Sizes(*(array.shape[-1] for array in lesson.inputs[1:5]), **sizes))


def train(
    network: AnswerNetwork,
    groups: Mapping[str, Sequence[Lesson]],
    schedule: Schedule,
    checkpoint: Path | None = None,
    after_step: Callable[[int], None] | None = None,
) -> AnswerNetwork:
    """Maximise the likelihood of the lessons' programs."""
    curriculum = Curriculum(groups, SHARES, schedule.seed)

    def loss_at(step: int) -> Tensor:
        lessons = curriculum.batch(step)
        with half_precision():
            outputs = network(**collate(lessons, is_training=True))
        return -log_likelihoods(outputs, lessons).mean()

    return fit(network, loss_at, schedule, checkpoint=checkpoint, after_step=after_step)


def export(network: AnswerNetwork, lesson: Lesson, folder: Path) -> None:
    """Write the network's weights, traced on a lesson, into a model folder."""
    inputs = {name: tensor.cpu() for name, tensor in collate([lesson]).items()}
    export_network(network, inputs, Scores._fields, _AXES, folder)
