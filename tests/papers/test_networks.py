"""Each layer against its equation, worked out slot by slot."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn
from torch.testing import assert_close

from cellsense.papers.baselines import ConvolutionLayer, LSTMLayer, RelationAwareLayer
from cellsense.papers.networks import ENCODERS, CellNetwork, MiningLayer, RGCNLayer
from cellsense.papers.samples import Batch, TableTensors
from cellsense.papers.settings import RGCN, TABULARNET

WIDTH = 8
SMALL = replace(TABULARNET, width=WIDTH, graph="grid")
PLAIN = np.arange(6).reshape(2, 3)
MERGED = np.array([[0, 0], [1, 2]])


def batch_of(graph, *grids):
    sizes = [grid.max() + 1 for grid in grids]
    samples = [
        TableTensors(g, [""] * n, np.ones((n, 2))) for g, n in zip(grids, sizes, strict=True)
    ]
    torch.manual_seed(0)
    return Batch(samples, torch.randn(sum(sizes), WIDTH), [s.edges(graph) for s in samples])


def with_biases(line_gru):
    """Give torch's own stacked Bi-GRU with the same weights."""
    gru = nn.GRU(WIDTH, WIDTH, len(line_gru.layers), bidirectional=True).requires_grad_(False)
    for depth, layer in enumerate(line_gru.layers):
        for side in ("", "_reverse"):
            inputs = getattr(layer, f"weight_ih_l0{side}")
            getattr(gru, f"weight_ih_l{depth}{side}").copy_(inputs[:, :-1])
            getattr(gru, f"bias_ih_l{depth}{side}").copy_(inputs[:, -1])
            getattr(gru, f"weight_hh_l{depth}{side}").copy_(getattr(layer, f"weight_hh_l0{side}"))
            getattr(gru, f"bias_hh_l{depth}{side}").zero_()
    return gru


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


def test_the_spatial_embedding_is_equations_1_and_2():
    batch, layer = batch_of("grid", PLAIN), MiningLayer(WIDTH, SMALL)
    x, found = batch.vectors.view(2, 3, -1), layer(batch.vectors, batch).view(2, 3, -1)
    along_row, along_column = map(with_biases, layer.grus)
    for i, j in np.ndindex(2, 3):
        expected = [
            layer.gru_outputs[0](along_row(x[i])[0][j]).relu(),
            layer.gru_outputs[1](along_column(x[:, j])[0][i]).relu(),
            layer.pooled(x[i]).mean(0),
            layer.pooled(x[:, j]).mean(0),
        ]
        assert_close(found[i, j, : 4 * WIDTH], torch.cat(expected))


@pytest.mark.parametrize(
    ("graph", "neighbours"),
    [
        ("grid", [[1, 3], [0, 2, 4], [1, 5], [0, 4], [1, 3, 5], [2, 4]]),
        ("tlbr", [[], [0], [1], [0], [1, 3], [2, 4]]),
    ],
)
def test_the_relational_embedding_is_equations_3_and_4(graph, neighbours):
    batch, layer = batch_of(graph, PLAIN), MiningLayer(WIDTH, SMALL)
    h = layer.embedded(batch.vectors)
    assert len(layer.gins) == 2
    for gin in layer.gins:
        gin.epsilon.fill_(0.25)
        h = gin.perceptron(1.25 * h + torch.stack([h[others].sum(0) for others in neighbours]))
    assert_close(layer(batch.vectors, batch)[:, -WIDTH:], h)


def test_line_heads_read_the_mean_of_their_cells_as_in_equation_7():
    batch, network = batch_of("grid", PLAIN), CellNetwork(SMALL, 2, WIDTH).eval()
    h, logits = network.embed(batch).view(2, 3, -1), network(batch)
    assert_close(logits["top_header"], network.heads["top_header"](h.mean(1)))
    assert_close(logits["left_header"], network.heads["left_header"](h.mean(0)))


def test_rgcn_averages_each_relation_and_links_a_merged_cell_to_all_it_borders():
    batch, layer = batch_of("neighbours", MERGED), RGCNLayer(WIDTH, SMALL)
    x, linear = batch.vectors, layer.relational.linear
    own, down, right, up, left = linear.weight.split(WIDTH, 1)
    expected = [
        own @ x[0] + up @ (x[1] + x[2]) / 2,
        own @ x[1] + down @ x[0] + left @ x[2],
        own @ x[2] + down @ x[0] + right @ x[1],
    ]
    assert_close(layer(x, batch), (torch.stack(expected) + linear.bias).relu())


def test_the_cnn_is_a_convolution():
    batch, layer = batch_of(None, PLAIN), ConvolutionLayer(WIDTH, SMALL, (3, 3))
    kernel = layer.linear.weight.view(WIDTH, 3, 3, WIDTH).permute(0, 3, 1, 2)
    image = batch.vectors.T.reshape(WIDTH, 2, 3)
    expected = nn.functional.conv2d(image, kernel, layer.linear.bias, padding=1).relu()
    assert_close(layer(batch.vectors, batch), expected.flatten(1).T)


def test_the_bi_lstm_reads_a_cells_row_and_its_column():
    batch, layer = batch_of(None, PLAIN), LSTMLayer(WIDTH, SMALL)
    x, found = batch.vectors.view(2, 3, -1), layer(batch.vectors, batch).view(2, 3, -1)
    along_row, along_column = layer.lstms
    for i, j in np.ndindex(2, 3):
        assert_close(found[i, j], torch.cat([along_row(x[i])[0][j], along_column(x[:, j])[0][i]]))


def test_a_stacked_mining_layer_reads_the_whole_embedding_of_the_one_below():
    batch = batch_of("grid", PLAIN)
    network = CellNetwork(replace(SMALL, layers=2), 2, WIDTH).eval()
    first, second = network.layers
    below = first(torch.cat([batch.vectors, batch.features], 1), batch)
    assert below.shape == (6, 5 * WIDTH)  # equation 6: two Bi-GRUs, two pools and the GIN
    assert_close(network.embed(batch), second(below, batch))


def test_relation_aware_attention_adds_the_relation_to_keys_and_values():
    batch, layer = batch_of(None, PLAIN), RelationAwareLayer(WIDTH, replace(SMALL, width=16))
    projected = torch.randn(6, 48)
    found = layer.attend(projected, batch.samples[0])
    queries, keys, values = projected.view(6, 3, 8, 2)[:, :, 0].unbind(1)  # the first head
    for i in range(6):
        relations = [(j // 3 - i // 3 + 2) * 5 + j % 3 - i % 3 + 2 for j in range(6)]
        to_keys, to_values = layer.relations.weight[relations].chunk(2, 1)
        weights = ((keys + to_keys) @ queries[i] / 2**0.5).softmax(0)
        assert_close(found[i, :2], weights @ (values + to_values))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_a_table_is_labelled_alike_whatever_shares_its_batch(encoder):
    graph = "neighbours" if encoder == "rgcn" else "grid"
    network = CellNetwork(replace(SMALL, encoder=encoder, layers=2), 2, WIDTH).eval()
    alone, together = batch_of(graph, MERGED), batch_of(graph, PLAIN, MERGED, PLAIN.T)
    together.vectors[6:9] = alone.vectors
    assert_close(network(together)["field_role"][6:9], network(alone)["field_role"])
    assert_close(network(together)["left_header"][3:5], network(alone)["left_header"])


def test_the_published_rgcn_has_four_layers_of_800_over_800_inputs():
    with torch.device("meta"):
        network = CellNetwork(RGCN, 24, 768)
    shapes = [layer.relational.linear.weight.shape for layer in network.layers]
    assert shapes == [(800, 5 * 800)] * 4
