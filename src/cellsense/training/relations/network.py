"""The relation network: the cell network's layers over labels, and a pointer to each parent."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.structure.network.features import BAG_BUCKETS
from cellsense.structure.relations.decisions import HEADS, QUESTIONS
from cellsense.structure.relations.features import LINE_TRAITS, SLOT_TRAITS, Features
from cellsense.structure.relations.kinship import LABEL_KINSHIPS, LINE_KINSHIPS
from cellsense.structure.relations.links import PAIR_TRAITS
from cellsense.text.vocabulary import WIDTH
from cellsense.training.encoders import LineGRU, MixingLayer, line_mean

_BY_SLOT, _BY_LINE = ("spans", "kinds"), ("totals", "run_ons")
# First guesses at each line, which its kin then hear: whether it is a parent, whether it steps in
# or out from the line before, and whether it is a total.
GUESSES = {"is_parent": 2, "step": 3, "total": HEADS["totals"]}


@dataclass(frozen=True)
class Size:
    """The dimensions of a network, kept in its folder's config."""

    members: int = 2
    width: int = 96
    layers: int = 2
    recurrent_width: int = 32
    pair_width: int = 48
    kin_width: int = 24
    bag_width: int = 8
    dropout: float = 0.1


class KinPool(nn.Module):
    """Tells each member of some groups what the other members have found."""

    def __init__(self, inputs: int, width: int, kinships: int) -> None:
        super().__init__()
        self.messages, self.shape = nn.Linear(inputs, kinships * width), (kinships, width)

    def forward(self, state: Tensor, kin: Tensor) -> Tensor:
        """Pool states [batch, lines, inputs] by `kin` [batch, lines, kinships]."""
        own = functional.relu(self.messages(state)).reshape(*kin.shape[:2], *self.shape)
        own, kin = own.transpose(1, 2), kin.transpose(1, 2)
        are_kin = (kin[..., None] == kin[:, :, None]).to(own.dtype)
        others = (are_kin @ own - own) / (are_kin.sum(-1, keepdim=True) - 0.5)
        return others.transpose(1, 2).flatten(2)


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
        guesses = sum(GUESSES.values())
        self.guesses = nn.Linear(width, guesses)
        self.line_kin = KinPool(width + guesses, size.kin_width, LINE_KINSHIPS)
        self.informed = nn.Linear(width + guesses + LINE_KINSHIPS * size.kin_width, width)
        self.again = LineGRU(width, size.recurrent_width, axis=1)
        self.revised = nn.Linear(width + 2 * size.recurrent_width, width)
        self.to_slot = nn.Linear(2 * width, width)
        self.label_kin = KinPool(width, size.kin_width, LABEL_KINSHIPS)
        self.slot_heads = nn.Sequential(
            nn.Linear(width + LABEL_KINSHIPS * size.kin_width, width),
            nn.ReLU(),
            nn.Linear(width, _classes(_BY_SLOT)),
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
        line_kin: Tensor,
        label_kin: Tensor,
        mask: Tensor | None,
    ) -> dict[str, Tensor]:
        """Score a padded batch for `QUESTIONS` and `GUESSES`, from the fields of `Features`."""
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
        mask = None if mask is None else mask[:, :, :1]
        line = functional.relu(self.mixed(torch.cat([line, self.along(line, mask)], -1)))
        guesses = self.guesses(line[:, :, 0])
        found = torch.cat([line[:, :, 0], guesses.sigmoid()], -1)
        heard = self.informed(torch.cat([found, self.line_kin(found, line_kin)], -1))
        heard = functional.relu(heard)[:, :, None]
        line = line + self.revised(torch.cat([heard, self.again(heard, mask)], -1))
        line = self.dropout(functional.relu(line))

        state = functional.relu(self.to_slot(torch.cat([state, line.expand_as(state)], -1)))
        by_level = state.transpose(1, 2)
        heard = self.label_kin(by_level.flatten(0, 1), label_kin.transpose(1, 2).flatten(0, 1))
        heard = heard.reshape(*by_level.shape[:3], -1).transpose(1, 2)
        by_slot = self.slot_heads(torch.cat([state, heard], -1))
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
            *guesses.float().split(list(GUESSES.values()), -1),
        ]
        return dict(zip([*QUESTIONS, *GUESSES], scores, strict=True))


class Ensemble(nn.Module):
    """Networks that are trained apart. Where they disagree, their mean is unsure."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size
        self.networks = [RelationNetwork(size) for _ in range(size.members)]
        self.members = nn.ModuleList(self.networks)

    def forward(self, *features: Tensor) -> list[Tensor]:
        """Give the probabilities of one table's lines, as the product asks for them."""
        named = dict(zip(Features._fields, features, strict=True))
        inputs = {name: x if name in ("meanings", "bags") else x[None] for name, x in named.items()}
        logits = [network.logits(**inputs, mask=None) for network in self.networks]
        return [torch.cat([own[q] for own in logits]).softmax(-1).mean(0) for q in QUESTIONS]


def _classes(heads: tuple[str, ...]) -> int:
    return sum(HEADS[head] for head in heads)
