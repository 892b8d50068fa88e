import numpy as np
import pytest

from cellsense.core.model_folder import write_config
from cellsense.core.ranges import Range
from cellsense.readers.pdf import model
from cellsense.readers.pdf.graph import FEATURE_VERSION
from cellsense.training.pdf.corpus import Content, Corpus
from cellsense.training.pdf.examples import examples_of
from cellsense.training.pdf.pages import typeset_page

CELLS = {Range(r, c, r + 1, c + 1): "12" for r in range(3) for c in range(2)}
LABELS = ["North", "South coast", "Land under trees", "合计"]
SENTENCE = "The harvest was larger than in any of the five years before it, despite the cold."
CORPORA = [Corpus(False, [Content(CELLS, 1)], LABELS, LABELS, [SENTENCE])] * 2


@pytest.fixture(scope="module")
def examples():
    found = [pair for seed in range(12) for pair in examples_of(typeset_page(seed, CORPORA))]
    return {name: [each for kind, each in found if kind == name] for name in ("page", "table")}


@pytest.mark.parametrize("name", ["page", "table"])
def test_the_shipped_networks_agree_with_the_labels_of_new_pages(name, examples):
    agreed = []
    for graph, classes, links in examples[name]:
        chances = model.predict(name, graph)
        is_real = graph.neighbours != np.arange(len(classes))[:, None]
        agreed += [chances.classes.argmax(1) == classes, ((chances.links > 0.5) == links)[is_real]]
    assert np.concatenate(agreed, axis=None).mean() > 0.97


def test_a_network_learns_and_gives_the_same_in_onnx_runtime(examples, tmp_path, monkeypatch):
    torch = pytest.importorskip("torch")
    from cellsense.training.pdf.fitting import fit, measure, save
    from cellsense.training.pdf.network import GraphNetwork

    torch.manual_seed(0)
    tables = examples["table"]
    network = GraphNetwork(tables[0].graph.features.shape[1], 2, (0, 1))
    before = measure(network, tables)["links"]
    fit(network, tables, steps=10, rate=1e-2, seed=0)
    assert measure(network, tables)["links"] > before
    save(network, tables[0], tmp_path / "table")
    write_config(tmp_path / "table", {"feature_version": FEATURE_VERSION})
    monkeypatch.setattr(model, "FOLDER", tmp_path)
    features, neighbours, groups = map(torch.tensor, tables[1].graph)
    logits, _ = network(features.float(), neighbours.long(), groups.long())
    chances = model.predict("table", tables[1].graph).classes
    assert chances == pytest.approx(logits.softmax(1).detach().numpy(), abs=1e-5)
