"""Training, storing and running a cell classifier of either paper."""

import logging
import math
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.core.arrays import Floats, Ints
from cellsense.papers import storage
from cellsense.papers.networks import CODE_WIDTH, CellNetwork, perceptron
from cellsense.papers.pretrained import CellVectors
from cellsense.papers.samples import TASKS, Batch, TableTensors
from cellsense.papers.settings import Settings
from cellsense.training.loop import DEVICE, Schedule, fit, half_precision
from cellsense.training.metrics import macro_f1

log = logging.getLogger(__name__)

_CELLS_PER_AUTOENCODER_STEP = 200
_TABLES_PER_PREDICTION = 8


class Classifier:
    """A network with the text encoder and the graph that feed it."""

    def __init__(self, settings: Settings, vectors: CellVectors, widths: Sequence[int]) -> None:
        """Start from random weights. `widths` are those of the manual features and text vectors."""
        self.settings, self.vectors, self.widths = settings, vectors, widths
        torch.manual_seed(settings.seed)
        self.network = CellNetwork(settings, *widths).to(DEVICE)

    @classmethod
    def load(cls, folder: Path, vectors: CellVectors | None = None) -> "Classifier":
        """Read a folder that `save` wrote."""
        settings, config = storage.read_settings(folder, Settings)
        classifier = cls(settings, vectors or CellVectors(settings), config["widths"])
        storage.load_weights(classifier.network, folder)
        return classifier

    def save(self, folder: Path, **facts: object) -> None:
        """Write a model folder that the product can use."""
        config = {"task": "structure", "architecture": self.settings.paper, "widths": self.widths}
        storage.save(folder, self.network, config | facts | {"settings": asdict(self.settings)})

    def batch(self, samples: Sequence[TableTensors]) -> Batch:
        """Give the samples their text vectors and their graph."""
        vectors = self.vectors([text for sample in samples for text in sample.texts])
        return Batch(samples, vectors, [sample.edges(self.settings.graph) for sample in samples])

    def predict(self, samples: Sequence[TableTensors]) -> dict[str, list[Floats]]:
        """Give, by task, the class probabilities of each table's nodes or lines."""
        found: dict[str, list[Floats]] = {task: [] for task in self.settings.tasks}
        with torch.no_grad(), half_precision():
            for batch in self._batches(samples):
                for task, logits in self.network.eval()(batch).items():
                    tables = logits.float().softmax(-1).cpu().split(batch.counts(task))
                    found[task] += [table.numpy() for table in tables]
        return found

    def label(self, samples: Sequence[TableTensors]) -> dict[str, list[Ints]]:
        """Give, by task, the likeliest class of each table's nodes or lines."""
        found = self.predict(samples).items()
        return {task: [table.argmax(1) for table in tables] for task, tables in found}

    def embed(self, samples: Sequence[TableTensors]) -> Floats:
        """Give the embeddings of all the samples' nodes."""
        with torch.no_grad(), half_precision():
            parts = [self.network.eval().embed(batch) for batch in self._batches(samples)]
        return torch.cat(parts).float().cpu().numpy()

    def score(self, samples: Sequence[TableTensors]) -> float:
        """Give the figure that picks the epoch: the mean F1 of all classes but the commonest."""
        scores = []
        for task, tables in self.label(samples).items():
            gold = np.concatenate([sample.gold(task) for sample in samples])
            predicted = np.concatenate(tables)
            scores.append(macro_f1(gold, predicted, TASKS[task].classes, first=1))
        return float(np.mean(scores))

    def _batches(self, samples: Sequence[TableTensors]) -> Iterator[Batch]:
        self.vectors.prepare(text for sample in samples for text in sample.texts)
        for start in range(0, len(samples), _TABLES_PER_PREDICTION):
            yield self.batch(samples[start : start + _TABLES_PER_PREDICTION])


class _OutOfPatienceError(Exception):
    """Ends the training loop early."""


def train_classifier(
    settings: Settings,
    train: Sequence[TableTensors],
    dev: Sequence[TableTensors],
    vectors: CellVectors,
    folder: Path,
) -> Classifier:
    """Train, keeping in `folder` the epoch that is best on `dev`. A stopped run goes on."""
    train, dev = (
        [sample for sample in samples if sample.labels.keys() & settings.tasks]
        for samples in (train, dev)
    )
    vectors.prepare(text for sample in train for text in sample.texts)
    widths = train[0].features.shape[1], vectors(train[0].texts).shape[1]
    classifier = Classifier(settings, vectors, widths)
    checkpoint = folder / storage.CHECKPOINT
    if settings.autoencoder_epochs and not checkpoint.exists():
        train_autoencoder(classifier.network.coder, train, settings)
    weights = {
        task: class_weights(train, task) for task in settings.tasks if settings.weighted_loss
    }
    size = settings.tables_per_step
    steps_per_epoch = math.ceil(len(train) / size)
    best = storage.read_progress(folder) or {"epoch": 0, "dev_score": -1.0}

    def loss_at(step: int) -> Tensor:
        epoch, place = divmod(step, steps_per_epoch)
        order = _shuffled(len(train), settings.seed, epoch)[place * size : (place + 1) * size]
        batch = classifier.batch([train[position] for position in order])
        with half_precision():
            return joint_loss(classifier.network(batch), batch, weights)

    def after_step(done: int) -> None:
        epoch, place = divmod(done, steps_per_epoch)
        if place:
            return
        score = classifier.score(dev)
        log.info("epoch %d: %.1f on the development set", epoch, score)
        if score > best["dev_score"]:
            best.update(epoch=epoch, dev_score=score)
            classifier.save(folder, progress=best)
        elif settings.patience and epoch - best["epoch"] >= settings.patience:
            raise _OutOfPatienceError

    schedule = Schedule(
        settings.epochs * steps_per_epoch,
        settings.learning_rate,
        warm_up=settings.warm_up,
        decay=settings.warm_up > 0,
        weight_decay=settings.weight_decay,
        clip=None,
        seed=settings.seed,
    )
    with suppress(_OutOfPatienceError):
        fit(classifier.network, loss_at, schedule, checkpoint=checkpoint, after_step=after_step)
    return Classifier.load(folder, vectors)


def joint_loss(logits: dict[str, Tensor], batch: Batch, weights: dict[str, Tensor]) -> Tensor:
    """Add up the cross-entropies of the tasks that the batch has labels for."""
    losses = [
        functional.cross_entropy(scores.float(), labels, weights.get(task), ignore_index=-1)
        for task, scores in logits.items()
        if ((labels := batch.labels(task)) >= 0).any()
    ]
    # A step may draw only tables whose source leaves every line unclear.
    return torch.stack(losses or [0 * scores.sum() for scores in logits.values()]).sum()


def class_weights(samples: Sequence[TableTensors], task: str) -> Tensor:
    """Weigh each class by one less its share, as in IM-TQA's appendix B.1."""
    labels = np.concatenate([sample.gold(task) for sample in samples])
    counts = np.bincount(labels[labels >= 0], minlength=TASKS[task].classes)
    return torch.tensor(1 - counts / counts.sum(), dtype=torch.float32, device=DEVICE)


def train_autoencoder(
    coder: nn.Module, samples: Sequence[TableTensors], settings: Settings
) -> None:
    """Teach `coder` a code from which the manual features can be rebuilt (IM-TQA's B.3)."""
    cells = torch.from_numpy(np.concatenate([sample.features for sample in samples])).to(DEVICE)
    width = cells.shape[1]
    autoencoder = nn.Sequential(coder, perceptron(CODE_WIDTH, width, width, dropout=0.1))

    def loss_at(_: int) -> Tensor:
        drawn = cells[torch.randint(len(cells), (_CELLS_PER_AUTOENCODER_STEP,))]
        return functional.mse_loss(autoencoder(drawn), drawn)

    steps = settings.autoencoder_epochs * math.ceil(len(cells) / _CELLS_PER_AUTOENCODER_STEP)
    schedule = Schedule(
        steps, 5e-4, warm_up=0, decay=False, weight_decay=0, clip=None, seed=settings.seed
    )
    fit(autoencoder, loss_at, schedule)


def _shuffled(count: int, seed: int, epoch: int) -> list[int]:
    return random.Random(f"{seed}/{epoch}").sample(range(count), count)
