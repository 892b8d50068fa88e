"""Fit one network to its examples, and write it to a model folder."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import trange

from cellsense.readers.pdf.graph import Graph
from cellsense.training.export import export_network
from cellsense.training.muon import Muon
from cellsense.training.pdf.examples import Example
from cellsense.training.pdf.network import GraphNetwork

_BATCH_NODES = 2_500
_WARM_UP, _COOL_DOWN = 0.03, 0.6  # shares of the steps


class Batch(NamedTuple):
    """Several examples as one graph."""

    inputs: tuple[Tensor, Tensor, Tensor]
    classes: Tensor
    links: Tensor
    weights: Tensor  # a node of a large graph counts for less


def fit(
    network: GraphNetwork, examples: Sequence[Example], steps: int, rate: float, seed: int
) -> None:
    """Train a network."""
    optimizer = Muon(list(network.parameters()), weight_decay=0.02)
    batches = _batches(examples, np.random.default_rng(seed))
    network.train()
    for step in trange(steps, disable=None):
        done = (step + 1) / steps
        optimizer.param_groups[0]["lr"] = rate * min(done / _WARM_UP, 1, (1.01 - done) / _COOL_DOWN)
        batch = next(batches)
        classes, links = network(*batch.inputs)
        losses = functional.cross_entropy(classes, batch.classes, reduction="none")
        wrong = functional.binary_cross_entropy_with_logits(links, batch.links, reduction="none")
        losses = losses + (wrong.sum(2) * _is_real(batch)).sum(1) / 2
        optimizer.zero_grad()
        torch.autograd.backward((losses * batch.weights).sum() / batch.weights.sum())
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()


@torch.no_grad()
def measure(network: GraphNetwork, examples: Sequence[Example]) -> dict[str, float]:
    """Give the shares of classes and of links that a network gets right."""
    batch = _joined(examples)
    classes, links = network.eval()(*batch.inputs)
    right = ((links > 0) == batch.links)[_is_real(batch)].float().mean()
    shares = {"classes": (classes.argmax(1) == batch.classes).float().mean(), "links": right}
    return {name: round(share.item(), 4) for name, share in shares.items()}


def save(network: GraphNetwork, example: Example, folder: Path) -> None:
    """Write a network as ONNX."""
    inputs = dict(zip(Graph._fields, _joined([example]).inputs, strict=True))
    outputs = ["classes", "links"]
    export_network(
        network, inputs, outputs, {name: {0: "nodes"} for name in (*inputs, *outputs)}, folder
    )


def _is_real(batch: Batch) -> Tensor:
    neighbours = batch.inputs[1]
    return neighbours != torch.arange(len(neighbours))[:, None]


def _batches(examples: Sequence[Example], random: np.random.Generator) -> Iterator[Batch]:
    chosen, nodes = [], 0
    while True:
        for index in random.permutation(len(examples)):
            chosen.append(examples[index])
            nodes += len(examples[index].classes)
            if nodes >= _BATCH_NODES:
                yield _joined(chosen)
                chosen, nodes = [], 0


def _joined(examples: Sequence[Example]) -> Batch:
    sizes = np.array([len(example.classes) for example in examples])
    offsets = (sizes.cumsum() - sizes).repeat(sizes)[:, None]
    features, neighbours, groups, classes, links = (
        np.concatenate(arrays)
        for arrays in zip(
            *((*each.graph, each.classes, each.links) for each in examples), strict=True
        )
    )
    return Batch(
        (
            torch.tensor(features).float(),
            torch.tensor(neighbours + offsets),
            torch.tensor(groups + offsets),
        ),
        torch.tensor(classes).long(),
        torch.tensor(links).float(),
        torch.tensor((sizes + 20.0).repeat(sizes) ** -0.5).float(),
    )
