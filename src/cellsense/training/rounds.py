"""Training on grids of many sizes: rounds of samples, dealt into batches that pad little."""

import random
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np
from torch import Tensor

from cellsense.training.loop import Network, Schedule, fit

STEPS_A_ROUND = 1000


class Shaped(Protocol):
    """A sample that is a grid."""

    @property
    def shape(self) -> tuple[int, int]:
        """Its height and width."""


Grid = TypeVar("Grid", bound=Shaped)


def fit_in_rounds(
    network: Network,
    batch_loss: Callable[[Network, Sequence[Grid]], Tensor],
    draw_round: Callable[[random.Random], Sequence[Grid]],
    slots: int,
    schedule: Schedule,
    checkpoint: Path | None = None,
    *,
    progress: bool = False,
) -> Network:
    """Go over the samples of each round as often as need be, in batches of about `slots` slots."""

    @lru_cache(maxsize=1)
    def batches_of(round_: int) -> list[list[Grid]]:
        rng = random.Random(f"{schedule.seed}/{round_}")
        samples, batches = draw_round(rng), list[list[Grid]]()
        while len(batches) < STEPS_A_ROUND:
            batches += plan_batches(samples, slots, rng)
        return batches

    def loss_at(step: int) -> Tensor:
        round_, index = divmod(step, STEPS_A_ROUND)
        return batch_loss(network, batches_of(round_)[index])

    return fit(network, loss_at, schedule, checkpoint=checkpoint, progress=progress)


def plan_batches(samples: Sequence[Grid], slots: int, rng: random.Random) -> list[list[Grid]]:
    """Deal one epoch into batches of about `slots` slots, of like shapes so as to pad little."""

    def place(sample: Grid) -> tuple[int, float]:
        height, width = sample.shape
        return round(4 * np.log(width) + rng.random()), height * rng.uniform(0.9, 1.1)

    batches: list[list[Grid]] = [[]]
    shape = np.zeros(2, int)
    for sample in sorted(samples, key=place):
        shape = np.maximum(shape, sample.shape)
        if batches[-1] and shape.prod() * (len(batches[-1]) + 1) > slots:
            batches.append([])
            shape = np.array(sample.shape)
        batches[-1].append(sample)
    rng.shuffle(batches)
    return batches
