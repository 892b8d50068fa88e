import random

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from cellsense.structure.network.features import describe
from cellsense.structure.network.model import DEFAULT, load_model
from cellsense.structure.network.window import open_window
from cellsense.training.encoders import LineGRU
from cellsense.training.generator import generate
from cellsense.training.loop import Schedule
from cellsense.training.structure import augment
from cellsense.training.structure.network import GridNetwork, Size
from cellsense.training.structure.samples import batch_loss, make_sample
from cellsense.training.structure.train import load_network, train
from cellsense.values import Values

TINY = Size(width=16, layers=1, recurrent_layers=1, recurrent_width=4, bag_width=4)


def test_pytorch_and_onnx_runtime_agree():
    values = Values.guess(generate(3).example.sheet)
    window = open_window(values, None)
    features = describe(values, window)
    inputs = features.slots[None], features.text_ids[None], features.meanings, features.bags
    with torch.no_grad():
        expected = load_network(DEFAULT).eval()(*map(torch.tensor, inputs))
    for got, wanted in zip(
        vars(load_model().predict(values, window)).values(), expected, strict=True
    ):
        np.testing.assert_allclose(got, wanted[0], atol=1e-4)


def test_the_written_out_gru_has_the_gradients_of_pytorchs_and_ignores_padding():
    gru, grid = LineGRU(3, 4, axis=1), torch.randn(2, 5, 3, 3, requires_grad=True)
    mask = torch.ones(2, 5, 3, 1)
    mask[:, 4:] = 0
    padded, plain = gru.train()(grid, mask)[:, :4], gru.eval()(grid[:, :4], mask[:, :4])
    torch.testing.assert_close(padded, plain)
    slopes = [
        torch.autograd.grad(out.sin().sum(), [grid, *gru.parameters()]) for out in (padded, plain)
    ]
    torch.testing.assert_close(*slopes)


def test_training_lowers_the_loss_and_resumes_to_the_same_weights(tmp_path):
    samples = [make_sample(generate(seed).example) for seed in range(3)]
    schedule = Schedule(12, 1e-2, decay=False, warm_up=0, muon=True)

    def run(*schedules, checkpoint=None):
        for each in schedules:
            torch.manual_seed(0)
            network = train(GridNetwork(TINY), lambda _: samples, each, checkpoint=checkpoint)
        return network

    whole = run(schedule)
    half = Schedule(6, 1e-2, decay=False, warm_up=0, muon=True)
    torch.testing.assert_close(
        run(half, schedule, checkpoint=tmp_path / "c.pt").state_dict(), whole.state_dict()
    )
    assert batch_loss(whole, samples) < 0.8 * batch_loss(GridNetwork(TINY).eval(), samples)


def test_labels_move_with_their_cells():
    def labelled(example):
        sheet = example.sheet
        texts = Values.guess(sheet).texts(range(len(sheet)))
        return set(zip(texts, example.zones[sheet.rows, sheet.columns].tolist(), strict=True))

    rng = random.Random(0)
    first, second = (generate(seed).example for seed in (1, 2))
    varied = augment.respace(augment.shorten(first, (8, 4), rng), rng)
    assert labelled(varied) <= labelled(first)
    assert labelled(augment.join([varied, second], 1, [0, 2])) == labelled(varied) | labelled(
        second
    )
