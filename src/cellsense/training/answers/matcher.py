"""The first half of the answer network: which texts each unit of a question refers to."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.text.vocabulary import WIDTH
from cellsense.training.encoders import line_maximum

OUT_OF_REACH = -1e3  # added to padding before a maximum or a softmax
_LIKENESSES, _DEPTH = 2, 48


@dataclass(frozen=True)
class Sizes:
    """The widths of the inputs, and of the network."""

    unit_features: int
    text_features: int
    pair_features: int
    slot_features: int
    width: int = 96
    pair_width: int = 24
    blocks: int = 3
    heads: int = 3
    readings: int = 6  # the ways in which a question weighs its own units, in each block
    dropout: float = 0.2


class Matcher(nn.Module):
    """Decides how far each text is what each unit of the question refers to."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width, pair = sizes.width, sizes.pair_width
        # Learned likeness holds what spelling cannot: that "how heavy" asks for a weight.
        self.meaning = nn.Sequential(
            nn.Linear(WIDTH, 2 * width), nn.ReLU(), nn.Linear(2 * width, _DEPTH)
        )
        self.plain_meaning = nn.Linear(WIDTH, _DEPTH, bias=False)
        self.asking = nn.Linear(width, _LIKENESSES * _DEPTH, bias=False)
        self.from_pairs = nn.Linear(sizes.pair_features + _LIKENESSES, pair)
        self.from_units = nn.Linear(width, pair, bias=False)
        self.from_texts = nn.Linear(width, pair, bias=False)
        self.again = nn.Linear(pair, pair)
        self.from_rivals = nn.Linear(pair, pair, bias=False)
        self.from_text = nn.Linear(pair, pair, bias=False)
        self.gates = nn.Linear(pair, 2)
        self.summary = nn.Linear(pair + width, width)
        self.context = nn.Linear(width, width, bias=False)
        self.found = nn.Linear(pair + width, width, bias=False)
        nn.init.constant_(self.gates.bias, -2.0)

    def forward(
        self,
        pairs: Tensor,
        units: Tensor,
        texts: Tensor,
        meanings: Tensor,
        is_unit: Tensor,
        is_text: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Give two strengths of match [batch, texts, units, 2], the texts and the units."""
        asked = self.asking(units).unflatten(2, (_LIKENESSES, _DEPTH)).flatten(1, 2)
        likeness = (self.meaning(meanings) + self.plain_meaning(meanings)) @ asked.transpose(1, 2)
        likeness = likeness.reshape(*pairs.shape[:3], _LIKENESSES)
        state = self.from_pairs(torch.cat([pairs, likeness / 4], -1))
        # Padding is pushed far below zero, so that it comes out of the ReLU as zero.
        by_unit = self.from_units(units) + (1 - is_unit[..., None]) * OUT_OF_REACH
        by_text = self.from_texts(texts) + (1 - is_text[..., None]) * OUT_OF_REACH
        state = torch.relu(state + by_unit[:, None] + by_text[:, :, None])
        own, rivals = line_maximum(state, 2), line_maximum(state, 1)
        state = torch.relu(
            self.again(state) + self.from_rivals(rivals)[:, None] + self.from_text(own)[:, :, None]
        )
        is_pair = is_text[:, :, None] * is_unit[:, None]
        gates = functional.softplus(self.gates(state)) * is_pair[..., None]
        strength = gates[..., 0]
        context = (strength / (1 + strength.sum(2, keepdim=True))) @ units
        texts = torch.relu(self.summary(torch.cat([own, texts], -1)) + self.context(context))
        texts = texts * is_text[..., None]
        named = (strength / (1 + strength.sum(1, keepdim=True))).transpose(1, 2) @ texts
        return gates, texts, units + self.found(torch.cat([rivals, named], -1))
