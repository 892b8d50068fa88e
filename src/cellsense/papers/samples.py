"""Tables as the papers' classifiers take them, alone and in batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from cellsense.core.arrays import Floats, Ints
from cellsense.core.cells import FIELD_ROLES, HEADER_TYPES
from cellsense.papers.graphs import GRAPHS
from cellsense.training.loop import DEVICE

ROWS, COLUMNS = 0, 1


class Task(NamedTuple):
    """What a head predicts: a class for each node, or for each line of one axis."""

    classes: int
    axis: int | None = None


TASKS = {
    "header_type": Task(len(HEADER_TYPES)),
    "field_role": Task(len(FIELD_ROLES)),
    "top_header": Task(2, ROWS),
    "left_header": Task(2, COLUMNS),
}


@dataclass(frozen=True, eq=False)
class TableTensors:
    """One table. A node is a whole cell for IM-TQA, and one slot of a cell for TabularNet."""

    nodes: Ints  # [rows, columns]: the node at each slot
    texts: Sequence[str]  # by node
    features: Floats  # [nodes, features]: the manual ones
    labels: Mapping[str, Ints] = field(default_factory=dict)  # by task; -1 where unknown
    _graphs: dict[str, list[Ints]] = field(default_factory=dict, init=False)

    def lines(self, axis: int) -> Ints:
        """Give the nodes of each row or of each column."""
        return self.nodes.T if axis == COLUMNS else self.nodes

    def edges(self, graph: str | None) -> list[Ints]:
        """Give the edges of each relation of one of `GRAPHS`, built once."""
        if graph and graph not in self._graphs:
            self._graphs[graph] = GRAPHS[graph](self.nodes, self.texts)
        return self._graphs[graph] if graph else []

    def count(self, task: str) -> int:
        """Count the items that a task labels."""
        axis = TASKS[task].axis
        return len(self.texts) if axis is None else self.nodes.shape[axis]

    def gold(self, task: str) -> Ints:
        """Give a task's labels, all -1 if the table has none."""
        return self.labels.get(task, np.full(self.count(task), -1))


class Batch:
    """Tables joined into one graph, their nodes numbered in turn."""

    def __init__(
        self, samples: Sequence[TableTensors], vectors: Tensor, edges: Sequence[Sequence[Ints]]
    ) -> None:
        """Join samples, given a text vector for each node and each table's edges by relation."""
        self.samples = samples
        self.vectors = vectors.to(DEVICE, torch.float32)
        self.features = _joined([sample.features for sample in samples]).float()
        self.sizes = [len(sample.texts) for sample in samples]
        self._starts = np.cumsum([0, *self.sizes[:-1]]).tolist()
        self._edges = edges

    def labels(self, task: str) -> Tensor:
        """Give a task's labels in all the tables."""
        return _joined([sample.gold(task) for sample in self.samples]).long()

    def counts(self, task: str) -> list[int]:
        """Count the items that a task labels in each table."""
        return [sample.count(task) for sample in self.samples]

    @cached_property
    def grids(self) -> list[Tensor]:
        """The node at each slot of each table."""
        return [
            torch.tensor(sample.nodes + start, dtype=torch.long, device=DEVICE)
            for sample, start in zip(self.samples, self._starts, strict=True)
        ]

    @cached_property
    def lines(self) -> tuple[Tensor, ...]:
        """The nodes of all rows, and of all columns: [lines, slots], padded with -1."""
        return tuple(
            pad_sequence([line for grid in grids for line in grid], True, -1)
            for grids in (self.grids, [grid.T for grid in self.grids])
        )

    @cached_property
    def sums(self) -> list[Tensor]:
        """For each relation, the sparse matrix that sums the sources of each target."""
        return self._adjacency(mean=False)

    @cached_property
    def means(self) -> list[Tensor]:
        """For each relation, the sparse matrix that averages the sources of each target."""
        return self._adjacency(mean=True)

    def _adjacency(self, *, mean: bool) -> list[Tensor]:
        matrices, size = [], sum(self.sizes)
        for relation in zip(*self._edges, strict=True):
            shifted = [edges.T + start for edges, start in zip(relation, self._starts, strict=True)]
            sources, targets = _joined(shifted).long().T
            weights = 1 / targets.bincount()[targets] if mean else torch.ones_like(targets).float()
            positions = torch.stack([targets, sources])
            matrix = torch.sparse_coo_tensor(
                positions, weights, (size, size), check_invariants=True
            )
            matrices.append(matrix.coalesce())
        return matrices


def first_slots(nodes: Ints) -> tuple[Ints, ...]:
    """Give the row and the column of each node's top left."""
    return np.unravel_index(np.unique(nodes, return_index=True)[1], nodes.shape)


def along(nodes: Tensor, lines: Tensor) -> tuple[Tensor, Tensor]:
    """Lay nodes out along lines, as the one grid and its mask that the shared encoders take."""
    laid_out = torch.nn.functional.embedding(lines.clamp(min=0), nodes)
    return laid_out[None], (lines >= 0)[None, ..., None].to(nodes.dtype)


def by_node(states: Tensor, slots: Tensor) -> Tensor:
    """Undo `along`: give each node the mean of the states of its slots."""
    states, ids = states.reshape(slots.numel(), -1), slots.flatten() + 1  # padding goes to row 0
    counts = ids.bincount()
    sums = states.new_zeros(len(counts), states.shape[1]).index_add(0, ids, states)
    return sums[1:] / counts[1:, None]


def _joined(arrays: Sequence[Ints | Floats]) -> Tensor:
    return torch.from_numpy(np.concatenate(arrays)).to(DEVICE)
