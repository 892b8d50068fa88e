import random

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from cellsense.structure.relations.decisions import QUESTIONS
from cellsense.structure.relations.model import DEFAULT, RelationModel
from cellsense.training.loop import Schedule
from cellsense.training.relations.corpus import generated_sheet, samples_of, varied
from cellsense.training.relations.network import Ensemble, Size
from cellsense.training.relations.samples import batch_loss
from cellsense.training.relations.train import load_network, train
from cellsense.training.sources.labelled import part_of
from cellsense.training.sources.lists import laid_out


@pytest.fixture(scope="module")
def samples():
    rng = random.Random(0)
    return samples_of(varied(generated_sheet(rng), rng) for _ in range(6))


def test_pytorch_and_onnx_runtime_agree(samples):
    network, session = load_network(DEFAULT).eval(), RelationModel(DEFAULT)._network
    for sample in samples:
        inputs = {
            name: array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
            for name, array in sample.features._asdict().items()
        }
        with torch.no_grad():
            expected = network(*map(torch.from_numpy, inputs.values()))
        for found, wanted in zip(session.run(QUESTIONS, inputs), expected, strict=True):
            np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_padding_changes_no_loss(samples):
    network = load_network(DEFAULT).eval().networks[0]
    with torch.no_grad():
        apart = sum(batch_loss(network, [sample]).item() for sample in samples)
        assert batch_loss(network, samples).item() == pytest.approx(apart, rel=0.05)


def test_training_lowers_the_loss(samples):
    torch.manual_seed(0)
    network = Ensemble(Size(members=1, width=16)).eval()
    before = batch_loss(network.networks[0], samples).item()
    train(network, lambda _: samples, Schedule(12, 2e-2))
    assert batch_loss(network.networks[0], samples).item() < 0.7 * before


def test_a_list_is_laid_out_again_in_several_ways():
    rows = [["kind", "site", "length", "weight"]]
    rows += [
        [kind, f"Site {n}", f"{n}.5", str(9 * n)]
        for kind in ("Pike", "Perch", "Carp")
        for n in range(4)
    ]
    sheets = filter(None, (laid_out("fish", rows, random.Random(seed)) for seed in range(30)))
    ways = {tuple(map(bool, (h.labels, h.spans, h.parents))) for s in sheets for h in s.hints}
    assert len(ways) == 4


def test_the_files_of_one_repository_stay_in_one_part():
    assert len({part_of("workbooks", f"owner+repo/{n}.xlsx") for n in range(20)}) == 1
    assert len({part_of("euses", f"financial/{n}.xls") for n in range(40)}) == 3
