"""A bias-free Bi-GRU for training on a CPU, where PyTorch's own spends its time in autograd.

Both directions advance together and the backward pass is written out, which takes a step from
about eighty small operations to a dozen. With PyTorch's, the structure network's forward and
backward pass took 95 ms in place of 77, which made a whole training step 19% slower (one core,
torch 2.13, the mean of 30 steps).
"""

from typing import Any

import torch
from torch import Tensor, nn


def run_bidirectional(gru: nn.GRU, inputs: Tensor) -> Tensor:
    """Compute `gru(inputs)[0]` for one bidirectional layer without biases."""
    from_input, from_state, back_from_input, back_from_state = gru.parameters()
    gates = torch.stack([inputs @ from_input.T, (inputs @ back_from_input.T).flip(0)], 1)
    with torch.autocast(inputs.device.type, enabled=False):
        weights = torch.stack([from_state, back_from_state])
        forth, back = _Recurrence.apply(gates.float(), weights).unbind(1)  # type: ignore[no-untyped-call]
    return torch.cat([forth, back.flip(0)], -1)


class _Recurrence(torch.autograd.Function):
    """Gates are [steps, directions, lines, 3 * hidden], ordered reset, update, new."""

    @staticmethod
    def forward(context: Any, gates: Tensor, weights: Tensor) -> Tensor:
        hidden = weights.shape[-1]
        states = gates.new_zeros(len(gates) + 1, *gates.shape[1:-1], hidden)
        carried = torch.empty_like(gates)
        valves, new = gates[..., : 2 * hidden].clone(), gates[..., 2 * hidden :].clone()
        transposed = weights.transpose(1, 2).contiguous()
        for before, after, carry, valve, candidate in zip(
            states, states[1:], carried, valves, new, strict=False
        ):
            torch.bmm(before, transposed, out=carry)
            valve.add_(carry[..., : 2 * hidden]).sigmoid_()
            candidate.addcmul_(valve[..., :hidden], carry[..., 2 * hidden :]).tanh_()
            torch.lerp(candidate, before, valve[..., hidden:], out=after)
        context.save_for_backward(states, carried[..., 2 * hidden :], valves, new, weights)
        return states[1:]

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, Tensor]:
        states, carried, valves, new, weights = context.saved_tensors
        (reset, update), before = valves.chunk(2, -1), states[:-1]
        by_new = (1 - update) * (1 - new * new)
        by_carried = by_new * reset
        by_reset = by_carried * carried * (1 - reset)
        inner = torch.stack([by_reset, (before - new) * update * (1 - update), by_carried], -2)
        slopes = outer[0].contiguous().clone()
        for step in range(len(slopes) - 1, -1, -1):
            through = inner[step].mul_(slopes[step].unsqueeze(-2)).flatten(-2)
            if step:
                slopes[step - 1].addcmul_(slopes[step], update[step]).baddbmm_(through, weights)
        of_weights = torch.einsum("sdlg,sdlh->dgh", inner.flatten(-2), before)
        inner[..., 2, :] = by_new * slopes
        return inner.flatten(-2), of_weights
