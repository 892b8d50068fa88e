"""RCI: classifiers say which rows and columns hold an answer, and their crossings are it."""

import math
import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForSequenceClassification

from cellsense.core.arrays import Floats, Ints
from cellsense.papers import storage
from cellsense.papers.line_texts import FORMS, TypedTable
from cellsense.papers.pretrained import (
    load_tokenizer,
    load_transformer,
    padded_batches,
)
from cellsense.papers.samples import COLUMNS, ROWS
from cellsense.papers.settings import RCISettings
from cellsense.questions.model import RCI_ARCHITECTURE, TASK
from cellsense.training.loop import DEVICE, Schedule, fit, half_precision

CELL_TYPER = "cells"  # the RGCN inside the folder of a model that reads predicted headers


class Query(NamedTuple):
    """A question about a table, with the cells of its answer if they are known."""

    table: TypedTable
    text: str
    answer: tuple[int, ...] = ()


class Pair(NamedTuple):
    """A question beside the text of one line."""

    question: str
    line: str
    holds_answer: bool


class PairClassifier(nn.Module):
    """A transformer that reads a question and a line, and gives the log-odds of an answer there."""

    def __init__(self, settings: RCISettings) -> None:
        super().__init__()
        self.max_tokens = settings.max_tokens
        self.tokenizer = load_tokenizer(settings.pair_encoder)
        self.transformer = load_transformer(
            AutoModelForSequenceClassification,
            settings.pair_encoder,
            hidden_dropout_prob=settings.dropout,
            attention_probs_dropout_prob=settings.dropout,
            **({"num_hidden_layers": settings.layers} if settings.layers else {}),
        )
        self.transformer.get_input_embeddings().requires_grad_(settings.train_embeddings)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        """Score pairs, in groups of like length."""
        odds = torch.empty(len(pairs), device=DEVICE)
        for group, inputs in padded_batches(self.tokenizer, self.tokenize(pairs)):
            with half_precision():
                logits = self.transformer(**inputs).logits.float()
            # A reranker has one logit, a fresh classifier a negative and a positive one.
            odds[group] = logits[:, -1] - logits[:, :-1].sum(1)
        return odds

    def tokenize(self, pairs: Sequence[Pair]) -> Any:
        """Join each question to its line, the question first."""
        return self.tokenizer(
            [pair.question for pair in pairs],
            [pair.line or " " for pair in pairs],  # an empty text would make it no pair
            truncation=True,
            max_length=self.max_tokens,
        )


class RCI(nn.Module):
    """The row classifier and the column classifier."""

    def __init__(self, settings: RCISettings) -> None:
        """Start from the pretrained encoder."""
        super().__init__()
        self.settings = settings
        torch.manual_seed(settings.seed)
        classifiers = [PairClassifier(settings) for _ in range(1 if settings.shared else 2)]
        self.classifiers = cast("Sequence[PairClassifier]", nn.ModuleList(classifiers))
        self.to(DEVICE)

    @classmethod
    def load(cls, folder: Path) -> "RCI":
        """Read a folder that `train_rci` wrote."""
        model = cls(storage.read_settings(folder, RCISettings)[0])
        storage.load_weights(model, folder)
        return model

    def pairs(self, query: Query, axis: int) -> list[Pair]:
        """Pair a question with each line. A merged answer marks every line that it spans."""
        texts = FORMS[self.settings.form].write(query.table, axis)
        holds = [not set(line).isdisjoint(query.answer) for line in query.table.lines(axis)]
        return [Pair(query.text, *line) for line in zip(texts, holds, strict=True)]

    def score(self, queries: Sequence[Query]) -> list[tuple[Floats, Floats]]:
        """Give each question's probabilities for its table's rows and columns."""
        by_axis = []
        for axis, classifier in ((ROWS, self.classifiers[0]), (COLUMNS, self.classifiers[-1])):
            groups = [self.pairs(query, axis) for query in queries]
            with torch.no_grad():
                odds = classifier.eval()([pair for group in groups for pair in group])
            parts = odds.sigmoid().cpu().split(list(map(len, groups)))
            by_axis.append([part.numpy() for part in parts])
        return list(zip(*by_axis, strict=True))


def intersect(cell_ids: Ints, rows: Floats, columns: Floats) -> set[int]:
    """Give the cells where lines more likely than not cross: headers too, and perhaps none."""
    return set(cell_ids[np.ix_(rows > 0.5, columns > 0.5)].ravel().tolist())


def train_rci(settings: RCISettings, queries: Sequence[Query], folder: Path) -> RCI:
    """Train both classifiers and keep their last state in `folder`. A stopped run goes on."""
    model = RCI(settings)
    for position, classifier in enumerate(model.classifiers):
        axes = (ROWS, COLUMNS) if settings.shared else (position,)
        pairs = [pair for query in queries for axis in axes for pair in model.pairs(query, axis)]
        _train(classifier, pairs, settings, folder / f"{position}-{storage.CHECKPOINT}")
    config = {"task": TASK, "architecture": RCI_ARCHITECTURE, "settings": asdict(settings)}
    storage.save(folder, model, config)
    return model


def _batches(pairs: list[Pair], lengths: list[int], settings: RCISettings) -> Iterator[list[Pair]]:
    draw, size = random.Random(settings.seed), settings.pairs_per_step
    for _ in range(settings.epochs):
        kept = [
            i for i, p in enumerate(pairs) if p.holds_answer or draw.random() < settings.negatives
        ]
        draw.shuffle(kept)
        if settings.sort_by_length:
            kept.sort(key=lambda position: lengths[position] + draw.gauss(0, 2))
        starts = range(0, len(kept), size)
        for start in draw.sample(starts, len(starts)):
            yield [pairs[position] for position in kept[start : start + size]]


def _train(
    classifier: PairClassifier, pairs: list[Pair], settings: RCISettings, path: Path
) -> None:
    lengths = list(map(len, classifier.tokenize(pairs)["input_ids"]))
    batches = list(_batches(pairs, lengths, settings))
    # Sampling negatives raises the odds by a known factor. Adding it during training leaves the
    # classifier's own odds right for whole tables, so the threshold stays at one half.
    shift = -math.log(settings.negatives)

    def loss_at(step: int) -> Tensor:
        batch = batches[step]
        targets = torch.tensor([float(pair.holds_answer) for pair in batch], device=DEVICE)
        return functional.binary_cross_entropy_with_logits(classifier(batch) + shift, targets)

    schedule = Schedule(len(batches), settings.learning_rate, warm_up=0.1, seed=settings.seed)
    fit(classifier, loss_at, schedule, checkpoint=path)
