"""The cell classifiers: features, then an encoder, then a head for each task."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn

from cellsense.papers import baselines
from cellsense.papers.samples import TASKS, Batch, along, by_node
from cellsense.papers.settings import Settings
from cellsense.training.encoders import (
    GINLayer,
    LineGRU,
    RelationalLayer,
    graph_neighbours,
    line_mean,
)

CODE_WIDTH = 32
_GIN_LAYERS = 2


def perceptron(*widths: int, dropout: float = 0.0) -> nn.Sequential:
    """Join linear layers of the given widths by ReLUs."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers[:-2])


def pool_lines(nodes: Tensor, lines: Tensor) -> Tensor:
    """Average the nodes of each line: TabularNet's equations 1 and 7."""
    return line_mean(*along(nodes, lines), axis=2)[0, :, 0]


class MiningLayer(nn.Module):
    """TabularNet's structure information mining layer (section 3.2)."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        """Build the Bi-GRUs, the pooling and the GIN, less what an ablation leaves out."""
        super().__init__()
        width, depth = settings.width, settings.recurrent_layers
        axes = range(2 if depth else 0)
        self.grus = nn.ModuleList(LineGRU(inputs, width, axis=2, layers=depth) for _ in axes)
        self.gru_outputs = nn.ModuleList(nn.Linear(2 * width, width) for _ in axes)
        self.pooled = perceptron(inputs, width, width)
        self.embedded = perceptron(inputs, width, width) if settings.graph else None
        self.gins = nn.ModuleList(
            GINLayer(perceptron(width, width, width))
            for _ in range(_GIN_LAYERS if settings.graph else 0)
        )
        self.outputs = width * (len(axes) + 2 + bool(settings.graph))

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        """Join the spatial (equation 2) and relational (3 and 4) embeddings, as in equation 6."""
        parts = [
            output(by_node(gru(*along(nodes, lines)), lines)).relu()
            for gru, output, lines in zip(self.grus, self.gru_outputs, batch.lines, strict=False)
        ]
        pooled = self.pooled(nodes)
        for lines in batch.lines:
            parts.append(
                by_node(pool_lines(pooled, lines)[:, None].expand(*lines.shape, -1), lines)
            )
        if self.embedded:
            related, (adjacency,) = self.embedded(nodes), batch.sums
            for gin in self.gins:
                related = gin(related, adjacency)
            parts.append(related)
        return torch.cat(parts, -1)


class RGCNLayer(nn.Module):
    """ReLU of a map of the cell plus a map of its neighbours' mean in each of four directions."""

    def __init__(self, inputs: int, settings: Settings) -> None:
        """Give each relation a full matrix, as the authors' basis decomposition does."""
        super().__init__()
        self.outputs = settings.width
        self.relational = RelationalLayer(inputs, self.outputs)

    def forward(self, nodes: Tensor, batch: Batch) -> Tensor:
        """Update every node."""
        neighbours = [graph_neighbours(nodes, matrix) for matrix in batch.means]
        return torch.relu(self.relational(nodes, neighbours))


# A layer maps nodes and their batch to nodes, and states its width as `outputs`.
ENCODERS: dict[str, Callable[[int, Settings], nn.Module]] = {
    "tabularnet": MiningLayer,
    "rgcn": RGCNLayer,
    "mlp": baselines.DenseLayer,
    "cnn": partial(baselines.ConvolutionLayer, kernel=(3, 3)),
    "row-cnn": partial(baselines.ConvolutionLayer, kernel=(1, 3)),
    "bi-lstm": baselines.LSTMLayer,
    "rat": baselines.RelationAwareLayer,
}


class CellNetwork(nn.Module):
    """Stacked layers of one encoder, under a decoder for each task."""

    def __init__(self, settings: Settings, features: int, vector_width: int) -> None:
        """Build the network for `features` manual features and text vectors of a given width."""
        super().__init__()
        self.coder: nn.Module = nn.Identity()
        if settings.autoencoder_epochs:
            self.coder = perceptron(features, CODE_WIDTH, CODE_WIDTH, dropout=0.1)
        width = vector_width + (CODE_WIDTH if settings.autoencoder_epochs else features)
        self.layers = nn.ModuleList()
        for _ in range(settings.layers):
            self.layers.append(layer := ENCODERS[settings.encoder](width, settings))
            width = vars(layer)["outputs"]
        self.dropout = nn.Dropout(settings.dropout)
        hidden = [settings.width] * (settings.decoder_layers - 1)
        self.heads = nn.ModuleDict(
            {
                task: perceptron(width, *hidden, TASKS[task].classes, dropout=settings.dropout)
                for task in settings.tasks
            }
        )
        if settings.paper == "tabularnet":  # appendix B
            for parameter in self.parameters():
                if parameter.dim() > 1:
                    nn.init.xavier_normal_(parameter)

    def embed(self, batch: Batch) -> Tensor:
        """Give each node's embedding, as the decoders see it."""
        with torch.no_grad():  # the autoencoder is trained beforehand, and stays frozen
            nodes = torch.cat([batch.vectors, self.coder.eval()(batch.features)], -1)
        for layer in self.layers:
            nodes = self.dropout(layer(nodes, batch))
        return nodes

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Give each task's logits, for every node or line."""
        nodes, logits = self.embed(batch), {}
        for task, head in self.heads.items():
            axis = TASKS[task].axis
            logits[task] = head(nodes if axis is None else pool_lines(nodes, batch.lines[axis]))
        return logits
