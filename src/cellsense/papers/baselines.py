"""The papers' baselines, on the same features, heads and training as their own models."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from cellsense.core.arrays import Floats, Ints
from cellsense.papers.samples import TASKS, Batch, TableTensors, along, by_node, first_slots
from cellsense.papers.settings import Settings

ESTIMATORS: dict[str, Callable[[int], Any]] = {
    "svm": lambda seed: make_pipeline(StandardScaler(), LinearSVC(random_state=seed)),
    "cart": lambda seed: DecisionTreeClassifier(random_state=seed),
    "forest": lambda seed: RandomForestClassifier(random_state=seed),
}

_HEADS = 8
_REACH = 2  # offsets of this many rows or columns, and more, are one relation


def estimate(
    settings: Settings, task: str, train: Sequence[TableTensors], test: Sequence[TableTensors]
) -> list[Ints]:
    """Fit a scikit-learn classifier to the manual features, and label each table of `test`."""
    axis = TASKS[task].axis

    def inputs(sample: TableTensors) -> Floats:
        return sample.features if axis is None else sample.features[sample.lines(axis)].mean(1)

    train = [sample for sample in train if task in sample.labels]
    labels = np.concatenate([sample.labels[task] for sample in train])
    estimator = ESTIMATORS[settings.encoder](settings.seed)
    estimator.fit(np.concatenate(list(map(inputs, train)))[labels >= 0], labels[labels >= 0])
    predicted = estimator.predict(np.concatenate(list(map(inputs, test))))
    return np.split(predicted, np.cumsum([sample.count(task) for sample in test])[:-1])


class DenseLayer(nn.Module):
    """The MLP's hidden layer, which sees each cell alone."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        super().__init__()
        self.outputs = settings.width
        self.linear = nn.Linear(inputs, self.outputs)

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        """Update every node."""
        return torch.relu(self.linear(nodes))


class ConvolutionLayer(nn.Module):
    """A convolution over each table's grid."""

    def __init__(self, inputs: int, settings: Settings, kernel: tuple[int, int]) -> None:
        super().__init__()
        self.outputs = settings.width
        self.kernel = kernel
        # A linear map of unfolded windows: tables all differ in shape, and a convolution
        # proper is compiled anew for each shape.
        self.linear = nn.Linear(inputs * kernel[0] * kernel[1], self.outputs)

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        """Update every node."""
        height, width = self.kernel
        margins = (width // 2, width // 2, height // 2, height // 2)
        padded = [nn.functional.pad(grid, margins, value=-1) for grid in batch.grids]
        windows = [grid.unfold(0, height, 1).unfold(1, width, 1) for grid in padded]
        cells, mask = along(
            nodes, torch.cat([part.reshape(-1, height * width) for part in windows])
        )
        slots = torch.cat([grid.flatten() for grid in batch.grids])
        return by_node(self.linear((cells * mask).flatten(2)).relu(), slots)


class LSTMLayer(nn.Module):
    """One Bi-LSTM along the rows and another along the columns."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        super().__init__()
        self.outputs = 4 * settings.width
        self.lstms = nn.ModuleList(
            nn.LSTM(inputs, settings.width, bidirectional=True) for _ in range(2)
        )

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        """Update every node."""
        parts = []
        for lstm, lines in zip(self.lstms, batch.lines, strict=True):
            lengths = (lines >= 0).sum(1).cpu()
            packed = pack_padded_sequence(along(nodes.float(), lines)[0][0], lengths, True, False)
            # Autocast may run cuDNN's LSTM in float16, where unscaled gradients underflow.
            with torch.autocast("cuda", enabled=False):
                states = lstm(packed)[0]
            parts.append(by_node(pad_packed_sequence(states, True)[0], lines))
        return torch.cat(parts, -1)


class RelationAwareLayer(nn.Module):
    """Self-attention whose keys and values know how two cells lie (Shaw et al., 2018)."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        super().__init__()
        self.outputs = width = settings.width
        self.entry = nn.Identity() if inputs == width else nn.Linear(inputs, width)
        self.projections = nn.Linear(width, 3 * width)
        self.relations = nn.Embedding((2 * _REACH + 1) ** 2, 2 * width // _HEADS)
        self.output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        """Update every node from all the nodes of its table."""
        nodes = self.entry(nodes)
        tables = self.projections(self.norms[0](nodes)).split(batch.sizes)
        attended = [self.attend(*pair) for pair in zip(tables, batch.samples, strict=True)]
        nodes = nodes + self.output(torch.cat(attended))
        updated: Tensor = nodes + self.feed_forward(self.norms[1](nodes))
        return updated

    def attend(self, projected: Tensor, sample: TableTensors) -> Tensor:
        """Apply Shaw's equations 3 and 4 to the queries, keys and values of one table."""
        places = np.array(first_slots(sample.nodes))
        down, right = (places[:, None] - places[..., None]).clip(-_REACH, _REACH) + _REACH
        pairs = torch.tensor(down * (2 * _REACH + 1) + right, device=projected.device)
        pairs = pairs.expand(_HEADS, -1, -1)
        queries, keys, values = projected.view(len(projected), 3, _HEADS, -1).permute(1, 2, 0, 3)
        relation_keys, relation_values = self.relations.weight.chunk(2, 1)
        scores = queries @ keys.mT + (queries @ relation_keys.T).gather(2, pairs)
        weights = (scores / queries.shape[-1] ** 0.5).softmax(-1)
        by_relation = weights.new_zeros(*pairs.shape[:2], len(relation_values))
        mixed: Tensor = (
            weights @ values + by_relation.scatter_add(2, pairs, weights) @ relation_values
        )
        return mixed.transpose(0, 1).flatten(1)
