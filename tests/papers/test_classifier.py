import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from cellsense.errors import ModelError
from cellsense.papers import classifier as training
from cellsense.papers.baselines import ESTIMATORS, estimate
from cellsense.papers.classifier import Classifier, class_weights, joint_loss, train_classifier
from cellsense.papers.imtqa_features import imtqa_sample
from cellsense.papers.networks import ENCODERS
from cellsense.papers.pretrained import CellVectors
from cellsense.training import loop

LABELS = {
    "header_type": np.array([1, 1, 4, 0, 4, 0]),
    "field_role": np.array([2, 3, 1, 0, 1, 0]),
    "top_header": np.array([1, 0, 0]),
    "left_header": np.array([1, 0]),
}
SAMPLES = [
    imtqa_sample(np.arange(6).reshape(3, 2), ["name", "age", name, "31", "fay", "4"], LABELS)
    for name in ("ann", "bob")
]


@pytest.fixture(scope="module")
def vectors(tiny_preset):
    return CellVectors(tiny_preset.tabularnet)


def loss_of(classifier, samples=SAMPLES):
    batch = classifier.batch(samples)
    with torch.no_grad():
        return float(joint_loss(classifier.network.eval()(batch), batch, {}))


@pytest.mark.parametrize("encoder", ENCODERS)
def test_training_lowers_the_loss(encoder, tiny_preset, vectors, tmp_path):
    base = tiny_preset.rgcn if encoder == "rgcn" else tiny_preset.tabularnet
    settings = replace(base, encoder=encoder, epochs=10)
    trained = train_classifier(settings, SAMPLES, SAMPLES, vectors, tmp_path)
    assert loss_of(trained) < 0.9 * loss_of(Classifier(settings, vectors, trained.widths))


@pytest.mark.parametrize("encoder", ESTIMATORS)
@pytest.mark.parametrize("task", ["field_role", "left_header"])
def test_estimators_label_cells_and_lines(encoder, task, tiny_preset):
    found = estimate(replace(tiny_preset.rgcn, encoder=encoder), task, SAMPLES, SAMPLES)
    assert [table.tolist() for table in found] == [LABELS[task].tolist()] * 2


def test_the_multi_task_loss_adds_up_the_tasks_that_have_labels(tiny_preset, vectors):
    classifier = Classifier(tiny_preset.tabularnet, vectors, (24, 16))
    parts = [[replace(SAMPLES[0], labels={t: LABELS[t]})] for t in classifier.settings.tasks]
    total = sum(loss_of(classifier, part) for part in parts)
    assert loss_of(classifier, SAMPLES[:1]) == pytest.approx(total)


def test_a_step_without_a_known_label_teaches_nothing(tiny_preset, vectors):
    classifier = Classifier(tiny_preset.tabularnet, vectors, (24, 16))
    batch = classifier.batch([replace(SAMPLES[0], labels={"top_header": np.full(3, -1)})])
    joint_loss(classifier.network(batch), batch, {}).backward()
    assert not any(weight.grad.any() for weight in classifier.network.parameters())


def test_the_autoencoder_is_trained_first_and_then_stays_frozen(tiny_preset, vectors, tmp_path):
    trained = train_classifier(tiny_preset.rgcn, SAMPLES, SAMPLES, vectors, tmp_path).network.coder
    alone = Classifier(tiny_preset.rgcn, vectors, (24, 16)).network.coder
    assert not torch.equal(alone[0].weight, trained[0].weight)
    training.train_autoencoder(alone, SAMPLES, tiny_preset.rgcn)
    torch.testing.assert_close(alone.state_dict(), trained.state_dict())


def test_a_class_weighs_one_less_its_share():
    assert class_weights(SAMPLES, "header_type").tolist() == pytest.approx(
        [2 / 3, 2 / 3, 1, 1, 2 / 3]
    )


def test_a_stopped_run_ends_as_an_unbroken_one(tiny_preset, vectors, tmp_path, monkeypatch):
    settings, steps = tiny_preset.rgcn, []
    whole = train_classifier(settings, SAMPLES, SAMPLES, vectors, tmp_path / "whole")

    def stopping(*arguments):
        steps.append(None)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return joint_loss(*arguments)

    monkeypatch.setattr(loop, "_SECONDS_BETWEEN_CHECKPOINTS", -1)
    monkeypatch.setattr(training, "joint_loss", stopping)
    with pytest.raises(KeyboardInterrupt):
        train_classifier(settings, SAMPLES, SAMPLES, vectors, tmp_path)
    resumed = train_classifier(settings, SAMPLES, SAMPLES, vectors, tmp_path)
    assert len(steps) == 1 + settings.epochs * len(SAMPLES)
    assert loss_of(resumed) == loss_of(whole)


def test_training_stops_when_patience_runs_out(tiny_preset, vectors, tmp_path, monkeypatch):
    scores = iter([10, 30, 20, 30, 99])
    monkeypatch.setattr(Classifier, "score", lambda *_: next(scores))
    train_classifier(replace(tiny_preset.rgcn, patience=2), SAMPLES, SAMPLES, vectors, tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["progress"]["epoch"] == 2


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        (
            "config.json",
            b'"feature_version": 1',
            b'"feature_version": 0',
            "version of the features",
        ),
        ("config.json", b'"width"', b'"breadth"', "settings"),
        ("weights.safetensors", b"heads", b"tails", "damaged"),
    ],
)
def test_a_faulty_folder_is_refused(name, old, new, message, tiny_preset, vectors, tmp_path):
    Classifier(tiny_preset.rgcn, vectors, (24, 16)).save(tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes().replace(old, new))
    with pytest.raises(ModelError, match=message):
        Classifier.load(tmp_path)


def test_cell_vectors_are_computed_once(tiny_preset, tmp_path, monkeypatch):
    first = CellVectors(tiny_preset.rgcn, tmp_path)(["ann", "", "age 4", "ann"])
    monkeypatch.delattr(CellVectors, "_encode")
    assert torch.equal(CellVectors(tiny_preset.rgcn, tmp_path)(["age 4", "ann"]), first[2:])
    assert not torch.equal(first[0], first[2])


def test_tabularnet_gives_zeros_to_a_cell_without_text(vectors):
    assert vectors(["", "ann"]).any(1).tolist() == [False, True]


def test_a_missing_encoder_is_named(tiny_preset, tmp_path):
    with pytest.raises(ModelError, match="cannot load the pretrained model"):
        CellVectors(replace(tiny_preset.rgcn, text_encoder=str(tmp_path)))(["ann"])
