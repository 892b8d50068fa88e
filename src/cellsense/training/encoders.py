"""The encoders of TabularNet and RGCN, shared by the papers' models and the shipped one.

A batch of grids is a tensor [batch, rows, columns, width], padded at the bottom and right, with a
mask [batch, rows, columns, 1] that is 1 on real slots. Where no slot is padding, the mask may be
None, which spares an exported network a pass over the grid at each use.
"""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.training.recurrence import run_bidirectional


class LineGRU(nn.Module):
    """A Bi-GRU along each column (axis 1) or each row (axis 2) of a batch of grids.

    The mask stands in for the GRU's bias, so the state stays at zero through padding and a padded
    grid gives the same result as an unpadded one, without the cost of packed sequences.
    """

    def __init__(self, width: int, hidden: int, *, axis: int, layers: int = 1) -> None:
        """Map `width` channels to `2 * hidden`."""
        super().__init__()
        self.axis = axis
        self.layers = nn.ModuleList(
            nn.GRU(inputs + 1, hidden, bias=False, bidirectional=True)
            for inputs in [width] + [2 * hidden] * (layers - 1)
        )

    def forward(self, grid: Tensor, mask: Tensor | None) -> Tensor:
        """Encode each slot with the slots before and after it on its line."""
        order, back = ((1, 0, 2, 3),) * 2 if self.axis == 1 else ((2, 0, 1, 3), (1, 2, 0, 3))
        state = grid.permute(order)
        steps, batch, lines = state.shape[:3]
        state = state.flatten(1, 2)
        mask = None if mask is None else mask.permute(order).flatten(1, 2)
        for layer in self.layers:
            if mask is None:
                state = functional.pad(state, (0, 1), value=1)
            else:
                state = torch.cat([state * mask, mask], -1)
            if self.training and not state.is_cuda:
                state = run_bidirectional(cast(nn.GRU, layer), state)
            else:
                with torch.autocast("cuda", enabled=False):  # small gradients would underflow
                    state = layer(state.float() if state.is_cuda else state)[0]
        return state.reshape(steps, batch, lines, -1).permute(back)


def line_mean(grid: Tensor, mask: Tensor | None, axis: int) -> Tensor:
    """Pool each column (axis 1) or row (axis 2) over its real slots, keeping the axis."""
    if mask is None:
        return grid.mean(axis, keepdim=True)
    return (grid * mask).sum(axis, keepdim=True) / mask.sum(axis, keepdim=True).clamp(min=1)


def line_maximum(grid: Tensor, axis: int) -> Tensor:
    """Take the maximum of each column (axis 1) or row (axis 2), dropping the axis."""
    if not grid.requires_grad or torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
        return grid.amax(axis)
    # The same, but several times as fast to differentiate.
    window = (grid.shape[1], 1) if axis == 1 else (1, grid.shape[2])
    return functional.max_pool2d(grid.permute(0, 3, 1, 2), window).permute(0, 2, 3, 1).squeeze(axis)


def grid_neighbours(grid: Tensor) -> list[Tensor]:
    """Give each slot's neighbour above, below, left and right; zero past the edge."""
    padded = functional.pad(grid, (0, 0, 1, 1, 1, 1))
    return [padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]]


class RelationalLayer(nn.Module):
    """RGCN before its activation: a map of the node, plus one of its neighbours per relation."""

    def __init__(self, width: int, outputs: int) -> None:
        """Hold the node's matrix and those of the four directions side by side."""
        super().__init__()
        self.linear = nn.Linear(5 * width, outputs)

    def forward(self, nodes: Tensor, neighbours: list[Tensor]) -> Tensor:
        """Combine nodes with the mean of their neighbours under each relation."""
        combined: Tensor = self.linear(torch.cat([nodes, *neighbours], -1))
        return combined

    def on_grid(self, grid: Tensor) -> Tensor:
        """Do the same with `grid_neighbours`, as two convolutions that need no copies of them."""
        own, above, below, left, right = self.linear.weight.chunk(5, 1)
        down = torch.stack([above, own, below], -1)[..., None]
        across = torch.stack([left, right], -1)[:, :, None]
        planes = grid.permute(0, 3, 1, 2)
        combined = functional.conv2d(planes, down, self.linear.bias, padding=(1, 0))
        combined = combined + functional.conv2d(planes, across, padding=(0, 1), dilation=(1, 2))
        return combined.permute(0, 2, 3, 1)


class MixingLayer(nn.Module):
    """Mixes each slot with its neighbours, its row and its column."""

    def __init__(self, width: int, hidden: int, axes: tuple[int, ...]) -> None:
        """Run a Bi-GRU of `hidden` channels each way along each of `axes`."""
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.neighbours = RelationalLayer(width, width)
        self.pools = nn.ModuleList(nn.Linear(2 * width, width) for _ in range(2))
        self.lines = nn.ModuleList(LineGRU(width, hidden, axis=axis) for axis in axes)
        self.from_lines = nn.ModuleList(nn.Linear(2 * hidden, width) for _ in axes)
        self.output = nn.Linear(width, width)

    def forward(self, state: Tensor, mask: Tensor | None, filled: Tensor) -> Tensor:
        """Add this layer's findings to the state."""
        grid = self.norm(state) if mask is None else self.norm(state) * mask
        mixed = self.neighbours.on_grid(grid)
        maps = cast("Sequence[nn.Linear]", self.from_lines)
        if self.lines:
            seen = torch.cat([encode(grid, mask) for encode in self.lines], -1)
            mixed = mixed + functional.linear(seen, torch.cat([m.weight for m in maps], 1))
        biases = [sum(m.bias for m in maps), 0]
        known = grid * filled
        for axis, (pool, bias) in enumerate(zip(self.pools, biases, strict=True), 1):
            line = known.sum(axis, keepdim=True) / filled.sum(axis, keepdim=True).clamp(min=1)
            whole = line_mean(
                line, None if mask is None else mask.amax(axis, keepdim=True), 3 - axis
            )
            mixed = mixed + (pool(torch.cat([line, whole.expand_as(line)], -1)) + bias)
        updated: Tensor = state + self.output(functional.relu(mixed))
        return updated


def graph_neighbours(nodes: Tensor, adjacency: Tensor) -> Tensor:
    """Sum each node's neighbours, weighted by its row of a sparse [nodes, nodes] matrix."""
    with torch.autocast(nodes.device.type, enabled=False):  # sparse products need full precision
        summed: Tensor = torch.sparse.mm(adjacency, nodes.float())
    return summed.to(nodes.dtype)


class GINLayer(nn.Module):
    """A graph isomorphism layer: TabularNet's equation 3."""

    def __init__(self, perceptron: nn.Module) -> None:
        """Apply `perceptron` to a node, scaled by a learnt 1 + epsilon, plus its neighbours."""
        super().__init__()
        self.perceptron = perceptron
        self.epsilon = nn.Parameter(torch.zeros(()))

    def forward(self, nodes: Tensor, adjacency: Tensor) -> Tensor:
        """Update each node from itself and the sum of its neighbours."""
        summed = (1 + self.epsilon) * nodes + graph_neighbours(nodes, adjacency)
        updated: Tensor = self.perceptron(summed)
        return updated
