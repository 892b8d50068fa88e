"""The shipped structure network: TabularNet's Bi-GRUs and pooling with RGCN's neighbours."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.structure.network.features import BAG_BUCKETS, BLANK, FEATURES
from cellsense.structure.network.model import HEADS
from cellsense.text.vocabulary import WIDTH
from cellsense.training.encoders import MixingLayer

EXCLUSIVE_HEADS = ("zones", "header_types", "field_roles", "kinds")


@dataclass(frozen=True)
class Size:
    """The dimensions of a network, kept in its folder's config."""

    width: int = 96
    layers: int = 3
    recurrent_layers: int = 2
    recurrent_width: int = 24
    bag_width: int = 24
    dropout: float = 0.1


class GridNetwork(nn.Module):
    """Scores every slot of a batch of windows for all of `HEADS` at once."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.bags = nn.Embedding(BAG_BUCKETS, size.bag_width, padding_idx=0)
        nn.init.normal_(self.bags.weight[1:], std=0.02)
        self.from_text = nn.Sequential(
            nn.Dropout(size.dropout),
            nn.Linear(WIDTH + size.bag_width, 2 * size.width),
            nn.ReLU(),
            nn.Dropout(size.dropout),
            nn.Linear(2 * size.width, size.width),
        )
        self.from_slots = nn.Linear(FEATURES, size.width)
        self.layers = nn.ModuleList(
            MixingLayer(
                size.width,
                size.recurrent_width,
                (1, 2) * (depth >= size.layers - size.recurrent_layers),
            )
            for depth in range(size.layers)
        )
        self.norm = nn.LayerNorm(size.width)
        self.heads = nn.Linear(size.width, sum(map(len, HEADS.values())))

    def logits(
        self, slots: Tensor, text_ids: Tensor, meanings: Tensor, bags: Tensor, mask: Tensor | None
    ) -> dict[str, Tensor]:
        """Score a padded batch; the arguments are those of `Features`."""
        texts = self.from_text(torch.cat([4 * meanings, self.bags(bags).sum(1)], -1))
        state = self.from_slots(slots) + functional.embedding(text_ids, texts)
        filled = 1 - slots[..., BLANK : BLANK + 1]
        filled = filled if mask is None else mask * filled
        for layer in self.layers:
            state = layer(state, mask, filled)
        scores = self.heads(self.norm(state)).float().split(list(map(len, HEADS.values())), -1)
        return dict(zip(HEADS, scores, strict=True))

    def forward(
        self, slots: Tensor, text_ids: Tensor, meanings: Tensor, bags: Tensor
    ) -> list[Tensor]:
        """Give the probabilities of one window, as the product asks for them."""
        logits = self.logits(slots, text_ids, meanings, bags, None)
        return [
            scores.softmax(-1) if head in EXCLUSIVE_HEADS else scores.sigmoid()
            for head, scores in logits.items()
        ]
