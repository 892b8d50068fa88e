"""The answer network: scores every slot of a table, and the operation, for one question.

Matching is learned on texts x question units, which is small. Slots then gather those matches
through their header paths, and exchange state through their rows and columns, so that no step is
quadratic in cells.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.questions.network import programs
from cellsense.questions.network.cues import CUES
from cellsense.questions.network.features import LEVELS_OF_ONE
from cellsense.questions.network.question import WORD_BUCKETS
from cellsense.questions.network.view import LEVELS
from cellsense.text.vocabulary import WIDTH
from cellsense.training.answers.matcher import OUT_OF_REACH, Matcher, Sizes
from cellsense.training.encoders import LineGRU, grid_neighbours, line_maximum

_MAPS = 8  # the ways in which a slot can account for a unit; see `Coverage`
_DRAFTS = 2  # the tentative choices of slots that each block shows to the question
_FARTHEST = 16  # units or slots farther apart than this count as equally far


def _by_distance(weights: Tensor, count: int) -> Tensor:
    """Spread weights for the offsets from -_FARTHEST to _FARTHEST over a square matrix."""
    positions = torch.arange(count, device=weights.device)
    return weights[(positions[:, None] - positions).clamp(-_FARTHEST, _FARTHEST) + _FARTHEST]


def _saturated(amounts: Tensor) -> Tensor:
    """Bring amounts of zero or more under 1: a unit that is matched twice is still one unit."""
    return torch.sigmoid(2 * amounts) * 2 - 1


class Coverage(nn.Module):
    """Says which units of the question each slot accounts for, in each of several ways."""

    def __init__(self, width: int) -> None:
        super().__init__()
        offsets = torch.arange(-_FARTHEST, _FARTHEST + 1.0)
        self.clauses = nn.Linear(width, 32)
        self.nearness = nn.Parameter(-offsets.abs() / 4)
        self.reach = nn.Parameter(torch.where(offsets > 0, 2 - offsets, -8).repeat(2, 1))

    def forward(
        self, relations: Tensor, gates: Tensor, units: Tensor, is_unit: Tensor, mask: Tensor
    ) -> Tensor:
        """Give [batch, slots, maps, units] from `relations` [batch, slots, relations, texts]."""
        shape = *mask.shape[:3], units.shape[1]
        own = (relations[:, :, 0] @ gates[..., 1]).reshape(shape)
        by_row, by_column = ((relations[:, :, i] @ gates[..., 0]).reshape(shape) for i in (1, 2))
        paths = by_row + by_column
        in_row, in_column = line_maximum(own, 2)[:, :, None], line_maximum(own, 1)[:, None]
        # The cells above and to the left stand in for headers where the structure was misread.
        with torch.autocast(own.device.type, enabled=False):
            up, back = (
                _by_distance(r, n).sigmoid() for r, n in zip(self.reach, shape[1:3], strict=True)
            )
            before = (up @ own.float().flatten(2)).reshape(shape)
            before = (before + (own.float().transpose(-1, -2) @ back.t()).transpose(-1, -2)).to(
                own.dtype
            )
        # In "x of A and y of B", a row and a column go together if they are named in one clause.
        query, key = self.clauses(units).chunk(2, -1)
        clause = torch.sigmoid(
            query @ key.transpose(-1, -2) / 4 + _by_distance(self.nearness, shape[3])
        )
        clause = clause.to(own.dtype) * is_unit[:, None]
        near = (_saturated(by_row + in_row).flatten(1, 2) @ clause).reshape(shape)
        maps = [own, by_row, by_column, paths, paths + in_row, paths + in_column, paths + before]
        covers = _saturated(torch.stack([*maps, near * by_column], 3)) * mask[..., None]
        return covers.flatten(1, 2)


class Attention(nn.Module):
    """A transformer layer."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.depth = heads, width // heads
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.keys, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, padding: Tensor) -> Tensor:
        """Let each token read the others; `padding` [batch, tokens] is added to their scores."""
        batch, count = tokens.shape[:2]
        keys = self.keys(self.norms[0](tokens)).reshape(batch, count, 3, self.heads, self.depth)
        query, key, value = keys.float().permute(2, 0, 3, 1, 4).unbind(0)
        with torch.autocast(tokens.device.type, enabled=False):  # on a CPU, the faster way
            read = functional.scaled_dot_product_attention(
                query, key, value, padding[:, None, None].float()
            )
        tokens = tokens + self.merge(read.transpose(1, 2).flatten(2))
        fed: Tensor = tokens + self.feed(self.norms[1](tokens))
        return fed


class PoolingLayer(nn.Module):
    """Pools slots into rows and columns, which read the question and hand the result back.

    The question's units also learn which of them the likeliest slots account for, and weigh the
    slots anew. That is how the part of a question that is still open finds its own cells.
    """

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width = sizes.width
        self.shared = 16  # the channels that a slot shows its neighbours
        self.norm, self.token_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.drafts = nn.Linear(width, _DRAFTS)
        self.explained = nn.Linear(_DRAFTS * _MAPS, width, bias=False)
        self.gather = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.attention = Attention(width, sizes.heads)
        self.readings = nn.Linear(width, sizes.readings)
        self.scatter = nn.ModuleList(
            nn.Linear(3 * width + 2 * self.shared, width) for _ in range(2)
        )
        self.inner = nn.Linear(width + 4 * self.shared + _MAPS * sizes.readings, width)
        self.outer = nn.Linear(width, width)
        nn.init.constant_(self.drafts.bias, -3.0)

    def forward(
        self, slots: Tensor, mask: Tensor, covers: Tensor, tokens: Tensor, padding: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Update the slots, and the tokens: rows, then columns, then the question's units."""
        batch, height, width = slots.shape[:3]
        state = self.norm(slots) * mask
        pools = [torch.relu(line_maximum(state, axis)) for axis in (2, 1)]
        explained = self.drafts(state).sigmoid().flatten(1, 2).transpose(-1, -2) @ covers.flatten(2)
        explained = _saturated(explained).reshape(batch, _DRAFTS * _MAPS, -1).transpose(-1, -2)
        news = [gather(pool) for gather, pool in zip(self.gather, pools, strict=True)]
        tokens = self.attention(tokens + torch.cat([*news, self.explained(explained)], 1), padding)
        normed, best = self.token_norm(tokens), pools[1].amax(1, keepdim=True)
        lines = normed[:, :height], normed[:, height : height + width]
        messages = []
        for scatter, pool, line in zip(self.scatter, pools, lines, strict=True):
            padded = functional.pad(pool[..., : self.shared], (0, 0, 1, 1))
            messages.append(
                scatter(torch.cat([line, pool, best - pool, padded[:, :-2], padded[:, 2:]], -1))
            )
        read = covers.flatten(1, 2) @ self.readings(normed[:, height + width :])
        seen = state, *grid_neighbours(state[..., : self.shared]), read.reshape(*mask.shape[:3], -1)
        hidden = self.inner(torch.cat(seen, -1)) + messages[0][:, :, None] + messages[1][:, None]
        return slots + self.outer(torch.relu(hidden)), tokens


class AnswerNetwork(nn.Module):
    """Maps a padded batch of `Inputs` to `Scores`. Padding is zero in `buckets` and `mask`."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes, width = sizes, sizes.width
        self.words = nn.Embedding(WORD_BUCKETS, width // 2)
        self.units = nn.Linear(sizes.unit_features + width // 2, width)
        self.reader = LineGRU(width, width // 2, axis=2)
        self.texts = nn.Linear(sizes.text_features, width)
        self.matcher = Matcher(sizes)
        self.coverage = Coverage(width)
        self.linked = nn.Linear(width, 4 * width, bias=False)
        self.readings = nn.Linear(width, sizes.readings)
        self.slots = nn.Linear(sizes.slot_features + _MAPS * sizes.readings, width)
        self.cued = nn.Linear(CUES, width, bias=False)
        self.blocks = nn.ModuleList(PoolingLayer(sizes) for _ in range(sizes.blocks))
        self.norm, self.question_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.uses = nn.Linear(width, len(programs.USES))
        self.choices = [len(programs.OPERATIONS), programs.SIZES, len(programs.PLACES)]
        self.head = nn.Sequential(
            nn.Linear(3 * width + CUES, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, sum(self.choices)),
        )
        nn.init.normal_(self.words.weight, std=0.1)
        nn.init.constant_(self.uses.bias, -4.0)

    def forward(
        self,
        buckets: Tensor,
        units: Tensor,
        texts: Tensor,
        pairs: Tensor,
        slots: Tensor,
        links: Tensor,
        mask: Tensor,
    ) -> tuple[Tensor, ...]:
        """Score a batch; `mask` [batch, rows, columns] marks the real slots."""
        kind = torch.bfloat16 if torch.is_autocast_enabled(units.device.type) else torch.float32
        units, texts, pairs, slots = (
            x.to(kind) / LEVELS_OF_ONE for x in (units, texts, pairs, slots)
        )
        mask, is_unit = mask.to(kind)[..., None], (buckets > 0).to(kind)
        cues = units[..., :CUES].amax(1)
        units = self._read(buckets, units, is_unit)
        meanings = self._blurred(texts[..., -WIDTH:])
        is_text = texts[..., :4].sum(-1)  # each text has a role, but for the blank one
        texts = self.texts(torch.cat([texts[..., :-WIDTH], meanings], -1))
        gates, texts, units = self.matcher(pairs, units, texts, meanings, is_unit, is_text)
        relations = self._relations(links.long(), texts)
        covers = self.coverage(relations, gates, units, is_unit, mask)
        read = (covers.flatten(1, 2) @ self.readings(units)).reshape(*mask.shape[:3], -1)
        slots = self.slots(torch.cat([slots, read], -1))
        linked = torch.cat(self.linked(texts).chunk(4, -1), 1)
        slots = slots + (relations.flatten(2) @ linked).reshape(slots.shape)
        slots = slots + self.cued(cues)[:, None, None]

        is_line = torch.cat([mask[:, :, 0, 0], mask[:, 0, :, 0]], 1)
        tokens = torch.cat([is_line[..., None] * units.new_zeros(self.sizes.width), units], 1)
        padding = (1 - torch.cat([is_line, is_unit], 1)) * OUT_OF_REACH
        for block in self.blocks:
            slots, tokens = block(slots, mask, covers, tokens, padding)
        slots = self.norm(slots)
        tokens = self.question_norm(tokens) + padding[..., None]
        lines, asked = tokens[:, : is_line.shape[1]], tokens[:, is_line.shape[1] :]
        odds = self.uses(slots)
        # The operation depends on the cell that a lookup would give: is it a share already?
        focus = (odds[..., programs.SELECTED] + (1 - mask[..., 0]) * OUT_OF_REACH).flatten(1)
        likeliest = (focus.detach().softmax(1).to(slots.dtype)[:, None] @ slots.flatten(1, 2))[:, 0]
        whole = torch.cat([asked.amax(1), lines.amax(1), likeliest, cues], -1)
        choices = self.head(whole).float().split(self.choices, -1)
        return odds.float(), *(choice.log_softmax(-1) for choice in choices)

    def _blurred(self, meanings: Tensor) -> Tensor:
        """Drop the same few dimensions throughout one lesson, so that none is learnt by heart."""
        kept = functional.dropout(
            torch.ones_like(meanings[:, :1]), self.sizes.dropout, self.training
        )
        return meanings * kept

    def _read(self, buckets: Tensor, units: Tensor, is_unit: Tensor) -> Tensor:
        words, meanings = self.words(buckets.long()).to(units.dtype), units[..., -WIDTH:]
        if self.training:  # whole words are hidden, so that matches must carry the answer
            chance = torch.rand_like(words[..., :1])
            words = words * (chance > 1.5 * self.sizes.dropout)
            meanings = self._blurred(meanings) * (chance > self.sizes.dropout / 2)
        state = self.units(torch.cat([units[..., :-WIDTH], meanings, words], -1))
        with torch.autocast(units.device.type, enabled=False):
            line = state[:, None].float(), is_unit[:, None, :, None].float()
            state = state + self.reader(*line)[:, 0]
        read: Tensor = state.to(is_unit.dtype) * is_unit[..., None]
        return read

    @staticmethod
    def _relations(links: Tensor, texts: Tensor) -> Tensor:
        """Link each slot to its text, its two paths and their ends: [batch, slots, 4, texts]."""
        links, count = links.flatten(1, 2), texts.shape[1]
        relation = links.new_tensor([0] + [1] * LEVELS + [2] * LEVELS + [3, 3])
        links = torch.cat([links, links[..., 1::LEVELS]], -1) + relation * count
        blank = texts.new_zeros(links.shape[0], links.shape[1], 4 * count)
        return blank.scatter(2, links, 1.0).reshape(links.shape[0], links.shape[1], 4, count)
