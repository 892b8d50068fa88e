"""The relation network: the cell network's layers over labels, and a pointer to each parent."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.structure.network.features import BAG_BUCKETS
from cellsense.structure.relations.decisions import HEADS, QUESTIONS
from cellsense.structure.relations.features import LINE_TRAITS, SLOT_TRAITS
from cellsense.structure.relations.links import PAIR_TRAITS
from cellsense.text.vocabulary import WIDTH
from cellsense.training.encoders import LineGRU, MixingLayer, line_mean

_BY_SLOT, _BY_LINE = ("spans", "kinds"), ("totals", "run_ons")


@dataclass(frozen=True)
class Size:
    """The dimensions of a network, kept in its folder's config."""

    members: int = 1
    width: int = 96
    layers: int = 2
    recurrent_width: int = 32
    pair_width: int = 48
    bag_width: int = 8
    dropout: float = 0.1


class RelationNetwork(nn.Module):
    """Scores a batch of lines for all of `QUESTIONS` at once."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size, width = size, size.width
        self.bags = nn.Embedding(BAG_BUCKETS, size.bag_width, padding_idx=0)
        nn.init.normal_(self.bags.weight[1:], std=0.02)
        self.from_text = nn.Sequential(
            nn.Dropout(size.dropout),
            nn.Linear(WIDTH + size.bag_width, 2 * width),
            nn.ReLU(),
            nn.Dropout(size.dropout),
            nn.Linear(2 * width, width),
        )
        self.from_corner = nn.Linear(width, width)
        self.from_slots = nn.Linear(SLOT_TRAITS, width)
        self.from_lines = nn.Sequential(
            nn.Linear(LINE_TRAITS, width), nn.ReLU(), nn.Linear(width, width)
        )
        self.dropout = nn.Dropout(size.dropout)
        self.layers = nn.ModuleList(
            MixingLayer(width, size.recurrent_width, (1,) * (depth == size.layers - 1))
            for depth in range(size.layers)
        )
        self.norm = nn.LayerNorm(width)
        self.to_line = nn.Linear(3 * width, width)
        self.along = LineGRU(width, size.recurrent_width, axis=1)
        self.mixed = nn.Linear(width + 2 * size.recurrent_width, width)
        self.slot_heads = nn.Sequential(
            nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, _classes(_BY_SLOT))
        )
        self.line_heads = nn.Linear(width, _classes(_BY_LINE) + 1)
        self.ends = nn.Linear(width, 2 * size.pair_width)
        self.from_pairs = nn.Linear(PAIR_TRAITS, size.pair_width)
        self.links = nn.Linear(size.pair_width, 2)

    def logits(
        self,
        slots: Tensor,
        lines: Tensor,
        text_ids: Tensor,
        corner_ids: Tensor,
        meanings: Tensor,
        bags: Tensor,
        candidates: Tensor,
        pairs: Tensor,
        mask: Tensor | None,
    ) -> dict[str, Tensor]:
        """Score a padded batch; the arguments are those of `Features`."""
        texts = self.from_text(torch.cat([4 * meanings, self.bags(bags).sum(1)], -1))
        own = self.from_lines(lines)[:, :, None]
        corners = self.from_corner(functional.embedding(corner_ids, texts))[:, None]
        state = self.from_slots(slots) + functional.embedding(text_ids, texts) + own + corners
        state, filled = self.dropout(state), slots[..., :1]  # padding is blank too
        for layer in self.layers:
            state = layer(state, mask, filled)
        state = self.norm(state)

        pooled = [line_mean(state, mask, 2), line_mean(state, filled, 2), own]
        line = functional.relu(self.to_line(torch.cat(pooled, -1)))
        line = torch.cat([line, self.along(line, None if mask is None else mask[:, :, :1])], -1)
        line = self.dropout(functional.relu(self.mixed(line)))
        by_slot = self.slot_heads(torch.cat([state, line.expand_as(state)], -1))
        by_line = self.line_heads(line[:, :, 0])

        child, other = self.ends(line[:, :, 0]).chunk(2, -1)
        starts = torch.arange(other.shape[0], device=other.device)[:, None, None] * other.shape[1]
        others = functional.embedding(candidates.clamp(min=0) + starts, other.flatten(0, 1))
        links = self.links(functional.relu(child[:, :, None] + others + self.from_pairs(pairs)))
        links = links.float().masked_fill(candidates[..., None] < 0, -1e4)
        scores = [
            *by_slot.float().split([HEADS[head] for head in _BY_SLOT], -1),
            *by_line[..., 1:].float().split([HEADS[head] for head in _BY_LINE], -1),
            torch.cat([by_line[..., :1].float(), links[..., 0], links[..., 1]], -1),
        ]
        return dict(zip(QUESTIONS, scores, strict=True))


class Ensemble(nn.Module):
    """Networks that are trained apart. Where they disagree, their mean is unsure."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.networks = [RelationNetwork(size) for _ in range(size.members)]
        self.members = nn.ModuleList(self.networks)

    def forward(self, *features: Tensor) -> list[Tensor]:
        """Give the probabilities of one table's lines, as the product asks for them."""
        slots, lines, text_ids, corner_ids, meanings, bags, candidates, pairs = features
        inputs = [tensor[None] for tensor in (slots, lines, text_ids, corner_ids)]
        inputs += meanings, bags, candidates[None], pairs[None]
        logits = [network.logits(*inputs, mask=None).values() for network in self.networks]
        return [torch.cat(scores).softmax(-1).mean(0) for scores in zip(*logits, strict=True)]


def _classes(heads: tuple[str, ...]) -> int:
    return sum(HEADS[head] for head in heads)
