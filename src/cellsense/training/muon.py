"""Muon (Jordan et al., 2024): momentum, orthogonalised, for a network's hidden matrices.

PyTorch's own takes matrices one at a time, and always multiplies in bfloat16. For the structure
network, on a CPU core that lacks bfloat16, its update took 66 ms to this one's 20, which made a
whole training step 48% slower (torch 2.13, the mean of 30 steps).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = 3.4445, -4.775, 2.0315
_ADAM_SIZE = 0.2  # of a typical entry of AdamW's update, so that one learning rate serves both


class Muon(torch.optim.AdamW):
    """AdamW for vectors, embeddings and thin matrices, and Muon for the rest."""

    def __init__(self, parameters: Sequence[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, weight_decay=weight_decay, betas=(0.9, 0.98), fused=True)
        self._by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for parameter in parameters:
            if parameter.ndim == 2 and min(parameter.shape) >= 16 and max(parameter.shape) <= 1024:
                self._by_shape[parameter.shape].append(parameter)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter once."""
        rate, decay = (self.param_groups[0][key] for key in ("lr", "weight_decay"))
        for shape, matrices in self._by_shape.items():
            gradients = torch.stack([m.grad for m in matrices if m.grad is not None])
            # AdamW expects a step count in any state that it loads.
            state = self.state[matrices[0]]
            state.setdefault("step", torch.zeros(()))
            momentum = state.setdefault("momentum", torch.zeros_like(gradients))
            momentum.lerp_(gradients, 1 - _MOMENTUM)
            updates = _orthogonal(gradients.lerp_(momentum, _MOMENTUM))
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - rate * decay).sub_(
                    update, alpha=rate * _ADAM_SIZE * max(shape) ** 0.5
                )
                matrix.grad = None  # so that AdamW passes over it
        return super().step(closure)


def _orthogonal(matrices: Tensor) -> Tensor:
    """Bring every singular value of each matrix near to 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = x.bfloat16() if x.is_cuda else x  # most CPUs only emulate it
    for _ in range(5):
        square = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(square, square, square, beta=b, alpha=c), x, beta=a)
    orthogonal: Tensor = x.float()
    return orthogonal
