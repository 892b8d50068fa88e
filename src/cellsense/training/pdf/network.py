"""The design that both networks share: each node listens to its neighbours, line and column."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

WIDTH, _MESSAGE, _HIDDEN = 64, 32, 96


class GraphNetwork(nn.Module):
    """Gives the logits of each node's class, and of two answers about each of its neighbours.

    There is a layer for each of `reaches`. With a reach of n, it hears the neighbours that are
    2**n steps away.
    """

    def __init__(self, features: int, classes: int, reaches: Sequence[int]) -> None:
        super().__init__()
        self.reaches = reaches
        self.stem = nn.Sequential(
            nn.Linear(features, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, WIDTH)
        )
        self.layers = nn.ModuleList(_Layer() for _ in reaches)
        self.norm = nn.LayerNorm(WIDTH)
        self.classes = nn.Linear(WIDTH, classes)
        self.near = nn.Linear(WIDTH, 4 * _MESSAGE)
        self.far = nn.Linear(WIDTH, 4 * _MESSAGE)
        self.links = nn.Linear(4 * _MESSAGE, 4 * 2)

    def forward(
        self, features: Tensor, neighbours: Tensor, groups: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Take the arrays of a `Graph`, or of several laid end to end."""
        steps = [neighbours]
        for _ in range(max(self.reaches)):
            steps.append(steps[-1].gather(0, steps[-1]))
        ones = torch.ones_like(groups, dtype=features.dtype)
        sizes = torch.zeros_like(ones).scatter_add(0, groups, ones).gather(0, groups)
        states = self.stem(features)
        for layer, reach in zip(self.layers, self.reaches, strict=True):
            states = states + layer(states, steps[reach], groups, sizes)
        states = self.norm(states)
        sides = (4 * neighbours + torch.arange(4)).flatten()
        far = self.far(states).view(-1, _MESSAGE).index_select(0, sides).view(-1, 4 * _MESSAGE)
        return self.classes(states), self.links((self.near(states) + far).relu()).view(-1, 4, 2)


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        self.message = nn.Linear(WIDTH, _MESSAGE)
        self.own = nn.Linear(WIDTH, _HIDDEN)
        self.heard = nn.Linear(4 * _MESSAGE, _HIDDEN, bias=False)
        self.pooled = nn.Linear(2 * _MESSAGE, _HIDDEN, bias=False)
        self.out = nn.Linear(_HIDDEN, WIDTH)

    def forward(self, states: Tensor, neighbours: Tensor, groups: Tensor, sizes: Tensor) -> Tensor:
        states = self.norm(states)
        messages = self.message(states)
        heard = messages.index_select(0, neighbours.flatten()).view(-1, 4 * _MESSAGE)
        means = []
        for axis in (0, 1):
            group = groups[:, axis]
            sums = torch.zeros_like(messages).scatter_add(
                0, group[:, None].expand_as(messages), messages
            )
            means.append(sums.index_select(0, group) / sizes[:, axis, None])
        hidden = self.own(states) + self.heard(heard) + self.pooled(torch.cat(means, 1))
        update: Tensor = self.out(hidden.relu())
        return update
