"""The graphs of a table. Edges are arrays [2, edges] of sources and targets."""

from collections.abc import Callable, Sequence

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.papers.wordnet import load_wordnet


def neighbour_edges(nodes: Ints) -> list[Ints]:
    """Give RGCN's four relations on a grid of node ids: down, right, up and left.

    A merged cell that is one node links once to each cell that it borders.
    """
    forward = []
    for lines in (nodes, nodes.T):
        edges = np.stack([lines[:-1].ravel(), lines[1:].ravel()])
        forward.append(np.unique(edges[:, edges[0] != edges[1]], axis=1))
    return forward + [edges[::-1] for edges in forward]


def grid_edges(nodes: Ints) -> Ints:
    """Give TabularNet's Grid graph: both ways between cells that share a border."""
    return np.concatenate(neighbour_edges(nodes), axis=1)


def tlbr_edges(nodes: Ints) -> Ints:
    """Give TabularNet's TlBr graph: the Grid edges that point down or right."""
    return np.concatenate(neighbour_edges(nodes)[:2], axis=1)


# From a table's grid of nodes and their texts, to the edges of each relation.
GRAPHS: dict[str, Callable[[Ints, Sequence[str]], list[Ints]]] = {
    "neighbours": lambda nodes, _: neighbour_edges(nodes),
    "grid": lambda nodes, _: [grid_edges(nodes)],
    "tlbr": lambda nodes, _: [tlbr_edges(nodes)],
    "wordnet": lambda _, texts: [load_wordnet().edges(texts)],
}
