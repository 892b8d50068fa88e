"""Turns stated tables into padded batches of features and targets, and scores a batch."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from cellsense.core.arrays import Bools, Ints, indices, rises
from cellsense.structure.headers.rows import heads_by_group
from cellsense.structure.headers.spans import spread_labels
from cellsense.structure.layout import Layout
from cellsense.structure.relations.decisions import HEADS, NEITHER, QUESTIONS, SUM, Decisions
from cellsense.structure.relations.features import Features, describe
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.model import choose_lines
from cellsense.structure.totals.finder import find_sums
from cellsense.training.example import UNKNOWN
from cellsense.training.loop import DEVICE, half_precision
from cellsense.training.relations.network import GUESSES, RelationNetwork

_BUDGET = 100, 60  # lines; less than in use, so that thinning is trained on too
# There are few real tables, and the network would know each by heart from any of its details.
_DROP_LANGUAGE, _DROP_TEXT, _DROP_TOKEN, _DROP_TRAIT, _JITTER = 0.06, 0.1, 0.4, 0.06, 0.06
_FULL_WEIGHT_LINES, _GUESS_WEIGHT = 30, 0.25


@dataclass(frozen=True, eq=False)
class LineSample:
    """The lines of one axis of one table, ready to train on."""

    features: Features
    targets: dict[str, Ints]  # a class, or UNKNOWN, for each head and guess
    links: Bools  # [lines, 1 + 2 * choices]: each way of naming the right parent

    @property
    def shape(self) -> tuple[int, int]:
        """Its lines and levels."""
        lines, levels = self.features.text_ids.shape
        return lines, levels


def make_samples(
    layouts: Iterable[Layout], known: Collection[str] = QUESTIONS
) -> Iterator[LineSample]:
    """Take what was decided about some tables as right, as far as it is `known`."""
    for layout in layouts:
        for lines, decisions in layout.decided:
            if layout.is_regular and len(lines) > 1 and (not lines.axis or len(known) > 1):
                yield _sample(lines, decisions, known)


def _sample(lines: LabelledLines, decisions: Decisions, known: Collection[str]) -> LineSample:
    sums = find_sums(lines)
    shown = choose_lines(lines, sums, _BUDGET[lines.axis])[0]
    features = describe(lines, sums, shown)
    cells = spread_labels(lines, decisions.spans)
    parents, is_implied = _with_spanning_captions(lines, cells, decisions.parents)
    parents = _under_last_of_group(lines, cells, _under_bold_total(lines, decisions, parents))
    is_body = ~lines.is_header
    asked = {
        "spans": ~lines.is_written & ~is_implied & (lines.has_values | bool(lines.axis))[:, None],
        "kinds": lines.is_written & is_body[:, None],
        "totals": lines.has_values,
        "run_ons": ~lines.has_values & is_body & (not lines.axis),
    }
    answers = {head: getattr(decisions, head) for head in HEADS}
    answers["spans"] = np.where(cells >= 0, decisions.spans, NEITHER)
    targets: dict[str, Ints] = {
        head: np.where(asked[head] & (head in known), answers[head], UNKNOWN)[shown].astype(np.int8)
        for head in HEADS
    }
    own, others = parents[shown, None], shown[features.candidates]
    links = np.hstack([own < 0, others == own, parents[others] == own])
    links[:, 1:] &= np.tile(features.candidates >= 0, 2)
    has_tree = not lines.axis and "parents" in known
    links &= has_tree
    guesses = np.where(has_tree, _tree_guesses(parents, shown), UNKNOWN).astype(np.int8)
    targets |= dict(zip(GUESSES, [*guesses, targets["totals"]], strict=True))
    small: list[Any] = [
        array.astype(np.float16 if array.dtype.kind == "f" else np.int16) for array in features
    ]
    return LineSample(Features(*small), targets, links)


def _tree_guesses(parents: Ints, shown: Ints) -> Ints:
    """Say of each line shown whether it is a parent, and whether it steps out (0) or in (2)."""
    return np.array([np.isin(shown, parents), np.sign(rises(parents[shown])) + 1])


def _with_spanning_captions(lines: LabelledLines, cells: Ints, parents: Ints) -> tuple[Ints, Bools]:
    """Make a caption that is filled down a parent, and mark the blanks that a parent stands for.

    A caption in one column over items in the next can be stated either way, to the same effect.
    """
    own, parents = np.arange(len(lines)), parents.copy()
    is_implied = np.zeros(cells.shape, bool)
    for level in range(0 if lines.axis else cells.shape[1] - 1):
        sources = np.maximum.accumulate(own * lines.is_written[:, level])
        is_under = (
            (sources < own) & (lines.last_level[sources] == level) & (lines.last_level > level)
        )
        is_filled = is_under & (cells[:, level] >= 0) & ~lines.has_values[sources]
        parents = np.where(is_filled & (parents < sources), sources, parents)
        is_implied[:, level] = is_under & (parents >= sources)
    return parents, is_implied


def _under_bold_total(lines: LabelledLines, decisions: Decisions, parents: Ints) -> Ints:
    """Put the plain rows after a bold first total under it, however the labels have it."""
    if lines.axis or decisions.totals[0] != SUM or not lines.emphasis[0] % 2:
        return parents
    is_under = np.logical_and.accumulate(lines.apparent_parents[1, 1:] >= 0)
    return np.where(np.append(False, is_under) & (parents < 0), 0, parents)


def _under_last_of_group(lines: LabelledLines, cells: Ints, parents: Ints) -> Ints:
    """Let a group's last row stand for it as a parent, since only that row is still open."""
    moved = parents.copy()
    for row in indices(heads_by_group(lines, cells, parents)).tolist():
        labels = cells[:, lines.first_level[row]]
        last = indices(labels[:row] == labels[parents[row]])[-1]
        moved[last + 1 :][parents[last + 1 :] == parents[row]] = last
    return moved


def _padded(arrays: Sequence[NDArray[Any]], blank: int, dtype: type) -> Tensor:
    shape = np.max([array.shape for array in arrays], 0)
    padded: NDArray[Any] = np.full((len(arrays), *shape), blank, arrays[0].dtype)
    for index, array in enumerate(arrays):
        padded[index][tuple(slice(size) for size in array.shape)] = array
    return torch.from_numpy(padded).to(DEVICE, torch.float32 if dtype is float else torch.int64)


def _collate(batch: Sequence[LineSample], *, noisy: bool) -> list[Tensor]:
    slots, lines, text_ids, corner_ids, meanings, bags, candidates, pairs, *kin = zip(
        *(sample.features for sample in batch), strict=True
    )
    starts = torch.tensor([0, *map(len, bags)], device=DEVICE).cumsum(0)[:-1, None]
    vectors = torch.from_numpy(np.concatenate(meanings)).to(DEVICE, torch.float32)
    tokens = torch.from_numpy(np.concatenate(bags)).to(DEVICE, torch.int64)
    traits = [_padded(each, 0, float) for each in (slots, lines, pairs)]
    if noisy:
        _blur_texts(vectors, tokens, torch.tensor(list(map(len, bags)), device=DEVICE))
        traits = list(map(_blurred, traits))
    return [
        *traits[:2],
        _padded(text_ids, 0, int) + starts[..., None],
        _padded(corner_ids, 0, int) + starts,
        vectors,
        tokens,
        _padded(candidates, -1, int),
        traits[2],
        *(_padded(each, -1, int) for each in kin),
        _padded([np.ones((*sample.shape, 1), np.int8) for sample in batch], 0, float),
    ]


def _blur_texts(vectors: Tensor, tokens: Tensor, counts: Tensor) -> None:
    """Drop some tokens and some texts, and all the words of some tables, as if foreign."""
    is_known = torch.rand(len(counts), device=DEVICE) > _DROP_LANGUAGE
    kept = is_known.repeat_interleave(counts)[:, None]
    kept &= torch.rand(len(tokens), 1, device=DEVICE) > _DROP_TEXT
    shifts = torch.randn(len(counts), vectors.shape[1], device=DEVICE) * _JITTER / 3
    vectors += shifts.repeat_interleave(counts, 0) * vectors.any(1, keepdim=True)
    vectors *= kept
    tokens *= kept & (torch.rand(tokens.shape, device=DEVICE) > _DROP_TOKEN)


def _blurred(traits: Tensor) -> Tensor:
    """Drop some traits throughout each table, and scale the rest a little. The first stays."""
    shape = len(traits), *[1] * (traits.ndim - 2), traits.shape[-1]
    scales = 1 + 2 * _JITTER * torch.randn(shape, device=DEVICE)
    scales *= (torch.rand(shape, device=DEVICE) > _DROP_TRAIT) / (1 - _DROP_TRAIT)
    scales[..., 0] = 1
    return traits * scales


def batch_loss(network: RelationNetwork, batch: Sequence[LineSample]) -> Tensor:
    """Sum the losses of all questions, each over the lines that have its label."""
    with half_precision():
        logits = network.logits(*_collate(batch, noisy=network.training))
    links = [sample.links for sample in batch]
    at_top = _padded([each[:, :1] for each in links], 0, int)
    others = _padded([each[:, 1:].reshape(len(each), 2, -1) for each in links], 0, int)
    is_right = torch.cat([at_top, others.flatten(2)], -1) > 0
    chances = logits["parents"].log_softmax(-1).masked_fill(~is_right, -1e4).logsumexp(-1)
    losses = -(chances * is_right.any(-1)).sum(1)
    for head in (*HEADS, *GUESSES):
        targets = _padded([sample.targets[head] for sample in batch], UNKNOWN, int)
        own = functional.cross_entropy(
            logits[head].flatten(0, -2), targets.flatten(), ignore_index=UNKNOWN, reduction="none"
        ).view(len(batch), -1)
        # The kinds of a level's labels are nearly one decision.
        count = (targets != UNKNOWN).flatten(1).sum(1).clamp(min=1)
        weight = (6 / count).clamp(max=1).sqrt() if head == "kinds" else 1
        losses = losses + own.sum(1) * (_GUESS_WEIGHT if head in GUESSES else weight)
    sizes = torch.tensor([sample.shape[0] for sample in batch], device=DEVICE)
    return (losses * (_FULL_WEIGHT_LINES / sizes).clamp(max=1).sqrt()).sum() / 100
