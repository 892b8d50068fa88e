"""Turns labelled sheets into padded batches of features and targets, and scores a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cellsense.core.arrays import Ints
from cellsense.core.cells import (
    COLUMN_HEADER,
    DATA,
    NOTE,
    OTHER,
    OUTSIDE,
    ROLES,
    ROW_HEADER,
    SECTION,
    TITLE,
    TableKind,
)
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind
from cellsense.structure.network.features import FORMATTING, Features, describe
from cellsense.structure.network.window import Window, open_window
from cellsense.training import example as labels
from cellsense.training.example import UNKNOWN, Example
from cellsense.training.loop import DEVICE, half_precision
from cellsense.training.structure.network import GridNetwork
from cellsense.values import Values

_ZONE_SETS = {
    **{zone: (zone,) for zone in range(OUTSIDE + 1)},
    labels.ANY_HEADER: (COLUMN_HEADER, ROW_HEADER, SECTION),
    labels.STUB_OR_DATA: (ROW_HEADER, DATA),
    labels.STUB_OR_SECTION: (ROW_HEADER, SECTION),
    labels.NOT_TITLE: (NOTE, OUTSIDE),
    UNKNOWN: tuple(range(OUTSIDE + 1)),
}
# The zones that each label allows, as bits; UNKNOWN is last, where index -1 finds it.
_ALLOWED = np.array([sum(1 << zone for zone in zones) for zones in _ZONE_SETS.values()], np.int8)
_INSIDE = (1 << len(ROLES)) - 1
_AROUND = sum(1 << zone for zone in (TITLE, NOTE, OUTSIDE))
_ZONES, _HEADER_TYPES, _FIELD_ROLES, _KINDS, _EDGES, _TOTALS = 0, 1, 2, 3, slice(4, 8), slice(8, 10)
_DROP_FORMATTING, _DROP_TEXT = 0.3, 0.12


@dataclass(frozen=True, eq=False)
class Sample:
    """One window, ready to train on."""

    features: Features
    targets: Ints  # [rows, columns, 10]: allowed zones, three classes, edges, totals

    @property
    def shape(self) -> tuple[int, int]:
        """Its rows and columns."""
        rows, columns, _ = self.targets.shape
        return rows, columns


def make_sample(example: Example, area: Range | None = None) -> Sample:
    """Show the network a whole sheet, or the one table that fills `area`."""
    values = Values.guess(example.sheet)
    window = open_window(values, area)
    features = describe(values, window)
    compact = replace(
        features,
        slots=features.slots.astype(np.float16),
        text_ids=features.text_ids.astype(np.int32),
        meanings=features.meanings.astype(np.float16),
        bags=features.bags.astype(np.int16),
    )
    return Sample(compact, _targets(example, values, window))


def _targets(example: Example, values: Values, window: Window) -> Ints:
    rows, columns = window.rows.shown, window.columns.shown
    targets = np.full((*window.grid.shape, 10), UNKNOWN, np.int8)
    channels = (_ZONES, _HEADER_TYPES, _FIELD_ROLES, _TOTALS.start, _TOTALS.start + 1)
    for channel, name in zip(channels, labels.LABELS, strict=True):
        if (array := getattr(example, name)) is not None:
            targets[..., channel] = array[np.ix_(rows, columns)]
    is_number = (window.grid >= 0) & (values.kinds[window.grid] == Kind.NUMBER)
    fields = targets[..., _FIELD_ROLES]
    fields[is_number & (targets[..., _ZONES] == DATA) & (fields == UNKNOWN)] = OTHER
    targets[..., _ZONES] = _ALLOWED[targets[..., _ZONES]]
    if example.ranges is None:
        return targets
    possible = np.full(window.grid.shape, _AROUND, np.int8)
    targets[..., _EDGES] = 0
    for area in example.ranges:
        within = (rows >= area.top) & (rows < area.bottom)
        filled = (window.grid >= 0) & np.outer(
            within, (columns >= area.left) & (columns < area.right)
        )
        if filled.any():
            down, across = np.nonzero(filled)
            box = slice(down.min(), down.max() + 1), slice(across.min(), across.max() + 1)
            possible[box], edges = _INSIDE, targets[box][..., _EDGES]
            edges[0, :, 0] = edges[:, 0, 1] = edges[-1, :, 2] = edges[:, -1, 3] = 1
            targets[box][..., _KINDS] = (
                tuple(TableKind).index(example.kind) if example.kind else UNKNOWN
            )
    allowed = targets[..., _ZONES] & possible
    targets[..., _ZONES] = np.where(allowed, allowed, possible)
    targets[possible == _AROUND, _HEADER_TYPES : _KINDS + 1] = UNKNOWN
    return targets


def _collate(batch: Sequence[Sample], *, noisy: bool) -> tuple[list[Tensor], Tensor]:
    shape = (len(batch), *np.max([sample.targets.shape[:2] for sample in batch], 0))
    slots = np.zeros((*shape, batch[0].features.slots.shape[-1]), np.float16)
    text_ids, mask = np.zeros(shape, np.int64), np.zeros((*shape, 1), np.float32)
    targets, texts = np.full((*shape, 10), UNKNOWN, np.int64), 0
    for index, sample in enumerate(batch):
        box = index, slice(sample.targets.shape[0]), slice(sample.targets.shape[1])
        slots[box], targets[box], mask[box] = sample.features.slots, sample.targets, 1
        text_ids[box] = sample.features.text_ids + texts
        texts += len(sample.features.bags)
    inputs = [
        torch.from_numpy(slots).float(),
        torch.from_numpy(text_ids),
        torch.from_numpy(np.concatenate([sample.features.meanings for sample in batch])).float(),
        torch.from_numpy(np.concatenate([sample.features.bags for sample in batch])).long(),
        torch.from_numpy(mask),
    ]
    if noisy:
        inputs[0][..., FORMATTING] *= torch.rand(len(batch), 1, 1, 1) > _DROP_FORMATTING
        kept = torch.rand(texts, 1) > _DROP_TEXT
        inputs[2] *= kept
        inputs[3] *= kept & (torch.rand(inputs[3].shape) > _DROP_TEXT)
    return [tensor.to(DEVICE) for tensor in inputs], torch.from_numpy(targets).to(DEVICE)


def batch_loss(network: GridNetwork, batch: Sequence[Sample]) -> Tensor:
    """Sum the losses of all tasks, each over the slots that have its label."""
    inputs, targets = _collate(batch, noisy=network.training)
    with half_precision():
        logits = network.logits(*inputs)
    mask, zones = inputs[-1][..., 0], targets[..., _ZONES]
    # The body of a big table is easy, and must not drown its headers out.
    is_plain = (
        (zones == 1 << DATA) | (zones == _INSIDE) | (zones == _AROUND) | (zones == 1 << OUTSIDE)
    ) * mask
    weights = mask - is_plain * (1 - (40 / is_plain.sum((1, 2), keepdim=True)).clamp(max=1))
    allowed = zones[..., None] >> torch.arange(OUTSIDE + 1, device=DEVICE) & 1
    chances = logits["zones"].log_softmax(-1)
    loss = -chances.masked_fill(allowed == 0, -1e4).logsumexp(-1)
    for head, channel, weight in (
        ("header_types", _HEADER_TYPES, 2.0),
        ("field_roles", _FIELD_ROLES, 1.0),
        ("kinds", _KINDS, 0.2),
    ):
        loss = loss + weight * functional.cross_entropy(
            logits[head].flatten(0, 2),
            targets[..., channel].flatten(),
            ignore_index=UNKNOWN,
            reduction="none",
        ).view_as(loss)
    marks = targets[..., _EDGES.start :]
    mark_losses = functional.binary_cross_entropy_with_logits(
        torch.cat([logits["edges"], logits["totals"]], -1), marks.float(), reduction="none"
    )
    mark_weights = (marks >= 0) * torch.maximum(weights[..., None], 0.6 * mask[..., None])
    total: Tensor = (loss * weights).sum() + 0.5 * (mark_losses * mark_weights).sum()
    return total / 1000
