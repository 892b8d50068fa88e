"""The one training loop: seeded, checkpointed, resumable, on a GPU if there is one."""

import logging
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn
from tqdm import tqdm

from cellsense.core.atomic import staged
from cellsense.training.muon import Muon

log = logging.getLogger(__name__)
Network = TypeVar("Network", bound=nn.Module)

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_SECONDS_BETWEEN_CHECKPOINTS = 60


@dataclass(frozen=True)
class Schedule:
    """The optimiser's settings: a linear warm-up, then a linear decay or a constant rate."""

    steps: int
    learning_rate: float
    warm_up: float = 0.05  # as a share of the steps
    decay: bool = True
    weight_decay: float = 0.01
    clip: float | None = 1.0
    seed: int = 0
    muon: bool = False  # for the hidden matrices: it learns more from each step than AdamW

    def rate(self, step: int) -> float:
        """Give the learning rate of a step."""
        rising = (step + 1) / max(1.0, self.warm_up * self.steps)
        falling = (1 - step / self.steps) / (1 - self.warm_up) if self.decay else 1.0
        return self.learning_rate * min(rising, falling, 1.0)


def half_precision() -> torch.autocast:
    """Multiply matrices in bfloat16 where the hardware can, which is several times as fast."""
    if DEVICE.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(DEVICE.type, torch.bfloat16, enabled=native)


def fit(
    network: Network,
    loss_at: Callable[[int], Tensor],
    schedule: Schedule,
    *,
    checkpoint: Path | None = None,
    after_step: Callable[[int], None] | None = None,
    progress: bool = False,
) -> Network:
    """Minimise `loss_at(step)`, going on from `checkpoint` if it exists.

    Torch is seeded anew for each step, so a resumed run equals an unbroken one as long as `loss_at`
    draws its batch from the step number. Seed torch before building the network.
    """
    network.to(DEVICE)
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = (
        Muon(trained, schedule.weight_decay)
        if schedule.muon
        else torch.optim.AdamW(trained, weight_decay=schedule.weight_decay, fused=True)
    )
    start = 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
        start = state["step"]
    saved_at, losses = time.monotonic(), []
    for step in tqdm(range(start, schedule.steps), "training", disable=not progress):
        torch.manual_seed(random.Random(f"{schedule.seed}/{step}").getrandbits(63))
        network.train()
        optimizer.param_groups[0]["lr"] = schedule.rate(step)
        optimizer.zero_grad()
        loss = loss_at(step)
        torch.autograd.backward(loss)
        if schedule.clip:
            nn.utils.clip_grad_norm_(trained, schedule.clip)
        optimizer.step()
        losses.append(loss.item())
        if after_step:
            after_step(step + 1)
        if step + 1 == schedule.steps or time.monotonic() - saved_at > _SECONDS_BETWEEN_CHECKPOINTS:
            log.info(
                "step %d of %d: loss %.4f", step + 1, schedule.steps, sum(losses) / len(losses)
            )
            saved_at, losses = time.monotonic(), []
            if checkpoint:
                _save(checkpoint, network, optimizer, step + 1)
    return network.eval()


def _save(path: Path, network: nn.Module, optimizer: torch.optim.Optimizer, step: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    state = {"network": network.state_dict(), "optimizer": optimizer.state_dict(), "step": step}
    with staged(path.parent) as stage:
        torch.save(state, stage / path.name)
