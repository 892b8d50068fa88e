"""The answer network: scores every slot of a table, and the operation, for one question.

Matching is learned on texts x question units, which is small. Slots then gather those matches
through their header paths, and exchange state through their rows and columns, so that no step is
quadratic in cells.
"""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from cellsense.questions import programs
from cellsense.questions.cues import CUES
from cellsense.questions.features import LEVELS_OF_ONE
from cellsense.questions.question import WORD_BUCKETS
from cellsense.questions.view import LEVELS
from cellsense.training.encoders import LineGRU, grid_neighbours
from cellsense.vocabulary import WIDTH

_OUT_OF_REACH = -1e3  # added to padding before a maximum or a softmax
_MAPS = 8


@dataclass(frozen=True)
class Sizes:
    """The widths of the inputs, and of the network."""

    unit_features: int
    text_features: int
    pair_features: int
    slot_features: int
    width: int = 80
    pair_width: int = 24
    blocks: int = 3
    heads: int = 4
    readings: int = 12  # the ways in which a question weighs its own units
    dropout: float = 0.2


def _largest(grid: Tensor, axis: int) -> Tensor:
    """Take the maximum of [batch, a, b, channels] along `a` (axis 1) or `b` (axis 2)."""
    if not grid.requires_grad or torch.jit.is_tracing():  # type: ignore[attr-defined,no-untyped-call]
        return grid.amax(axis)
    # The same, but several times as fast to differentiate.
    window = (grid.shape[1], 1) if axis == 1 else (1, grid.shape[2])
    return functional.max_pool2d(grid.permute(0, 3, 1, 2), window).permute(0, 2, 3, 1).squeeze(axis)


class Matcher(nn.Module):
    """Decides how far each text is what each unit of the question refers to."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width, pair = sizes.width, sizes.pair_width
        self.likeness = nn.Linear(WIDTH, 32, bias=False)
        self.asking = nn.Linear(width, 32, bias=False)
        self.from_pairs = nn.Linear(sizes.pair_features + 1, pair)
        self.from_units = nn.Linear(width, pair, bias=False)
        self.from_texts = nn.Linear(width, pair, bias=False)
        self.again = nn.Linear(pair, pair)
        self.from_rivals = nn.Linear(pair, pair, bias=False)
        self.from_text = nn.Linear(pair, pair, bias=False)
        self.gates = nn.Linear(pair, 2)
        self.summary = nn.Linear(pair + width, width)
        self.context = nn.Linear(width, width, bias=False)
        nn.init.constant_(self.gates.bias, -2.0)

    def forward(
        self,
        pairs: Tensor,
        units: Tensor,
        texts: Tensor,
        meanings: Tensor,
        is_unit: Tensor,
        is_text: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Give two strengths of match [batch, texts, units, 2], and the state of each text."""
        likeness = self.likeness(meanings) @ self.asking(units).transpose(1, 2)
        state = self.from_pairs(torch.cat([pairs, likeness[..., None] / 4], -1))
        # Padding is pushed far below zero, so that it comes out of the ReLU as zero.
        by_unit = self.from_units(units) + (1 - is_unit[..., None]) * _OUT_OF_REACH
        by_text = self.from_texts(texts) + (1 - is_text[..., None]) * _OUT_OF_REACH
        state = torch.relu(state + by_unit[:, None] + by_text[:, :, None])
        own = _largest(state, 2)
        rivals = self.from_rivals(_largest(state, 1))[:, None]
        state = torch.relu(self.again(state) + rivals + self.from_text(own)[:, :, None])
        gates = (
            functional.softplus(self.gates(state))
            * (is_text[:, :, None] * is_unit[:, None])[..., None]
        )
        strength = gates[..., 0]
        context = (strength / (1 + strength.sum(2, keepdim=True))) @ units
        summary = self.summary(torch.cat([own, texts], -1)) + self.context(context)
        return gates, torch.relu(summary) * is_text[..., None]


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


class Block(nn.Module):
    """Pools slots into rows and columns, which read the question and hand the result back."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width = sizes.width
        self.shared = width // 4  # the channels that a slot shows its neighbours
        self.norm, self.line_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.gather = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.attention = Attention(width, sizes.heads)
        self.scatter = nn.ModuleList(
            nn.Linear(3 * width + 2 * self.shared, width) for _ in range(2)
        )
        self.inner, self.outer = nn.Linear(width + 4 * self.shared, width), nn.Linear(width, width)

    def forward(
        self, slots: Tensor, mask: Tensor, tokens: Tensor, padding: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Update the slots, and the tokens: rows, then columns, then the question's units."""
        height, width = slots.shape[1:3]
        state = self.norm(slots) * mask
        pools = [torch.relu(_largest(state, axis)) for axis in (2, 1)]
        gathered = torch.cat(
            [gather(pool) for gather, pool in zip(self.gather, pools, strict=True)], 1
        )
        lines = tokens[:, : height + width] + gathered
        tokens = self.attention(torch.cat([lines, tokens[:, height + width :]], 1), padding)
        lines, best = self.line_norm(tokens[:, : height + width]), pools[1].amax(1, keepdim=True)
        messages = []
        for scatter, pool, line in zip(
            self.scatter, pools, (lines[:, :height], lines[:, height:]), strict=True
        ):
            padded = functional.pad(pool[..., : self.shared], (0, 0, 1, 1))
            messages.append(
                scatter(torch.cat([line, pool, best - pool, padded[:, :-2], padded[:, 2:]], -1))
            )
        hidden = self.inner(torch.cat([state, *grid_neighbours(state[..., : self.shared])], -1))
        hidden = torch.relu(hidden + messages[0][:, :, None] + messages[1][:, None])
        return slots + self.outer(hidden), tokens


class AnswerNetwork(nn.Module):
    """Maps a padded batch of `Inputs` to `Scores`. Padding is zero in `buckets` and `mask`."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.sizes, width = sizes, sizes.width
        self.dropout = nn.Dropout(sizes.dropout)
        self.words = nn.Embedding(WORD_BUCKETS, width)
        self.units = nn.Linear(sizes.unit_features, width)
        self.reader = LineGRU(width, width // 2, axis=2)
        self.texts = nn.Linear(sizes.text_features, width)
        self.matcher = Matcher(sizes)
        self.clauses = nn.Linear(width, 32)
        self.nearness = nn.Embedding(33, 1)
        self.readings = nn.Linear(width, sizes.readings)
        self.linked = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(4))
        self.slots = nn.Linear(sizes.slot_features + _MAPS * sizes.readings, width)
        self.cued = nn.Linear(CUES, width, bias=False)
        self.blocks = nn.ModuleList(Block(sizes) for _ in range(sizes.blocks))
        self.norm, self.question_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.uses = nn.Linear(width, len(programs.USES))
        self.choices = [len(programs.OPERATIONS), programs.SIZES, len(programs.PLACES)]
        self.head = nn.Sequential(
            nn.Linear(3 * width + CUES, 2 * width),
            nn.ReLU(),
            nn.Linear(2 * width, sum(self.choices)),
        )
        nn.init.normal_(self.words.weight, std=0.05)
        nn.init.constant_(self.uses.bias, -4.0)
        self.nearness.weight.data = -torch.arange(-16.0, 17).abs()[:, None] / 4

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
        meanings = self.dropout(texts[..., -WIDTH:])
        is_text = texts[..., :4].sum(-1)  # each text has a role, but for the blank one
        texts = self.texts(torch.cat([texts[..., :-WIDTH], meanings], -1))
        gates, texts = self.matcher(pairs, units, texts, meanings, is_unit, is_text)
        relations = self._relations(links.long(), texts)
        covered = self._cover(relations, gates, units, is_unit, mask)
        linked = torch.cat([project(texts) for project in self.linked], 1)
        slots = self.slots(torch.cat([slots, covered], -1))
        slots = slots + (torch.cat(relations, -1) @ linked).reshape(slots.shape)
        slots = slots + self.cued(cues)[:, None, None]

        is_line = torch.cat([mask[:, :, 0, 0], mask[:, 0, :, 0]], 1)
        tokens = torch.cat([is_line[..., None] * units.new_zeros(self.sizes.width), units], 1)
        padding = (1 - torch.cat([is_line, is_unit], 1)) * _OUT_OF_REACH
        for block in self.blocks:
            slots, tokens = block(slots, mask, tokens, padding)
        slots = self.norm(slots)
        tokens = self.question_norm(tokens) + padding[..., None]
        lines, asked = tokens[:, : is_line.shape[1]], tokens[:, is_line.shape[1] :]
        odds = self.uses(slots)
        # The operation depends on the cell that a lookup would give: is it a share already?
        focus = (
            (odds[..., programs.SELECTED] + (1 - mask[..., 0]) * _OUT_OF_REACH).flatten(1).detach()
        )
        likeliest = (focus.softmax(1).to(slots.dtype)[:, None] @ slots.flatten(1, 2))[:, 0]
        whole = torch.cat([asked.amax(1), lines.amax(1), likeliest, cues], -1)
        choices = self.head(whole).float().split(self.choices, -1)
        return odds.float(), *(choice.log_softmax(-1) for choice in choices)

    def _read(self, buckets: Tensor, units: Tensor, is_unit: Tensor) -> Tensor:
        words = self.words(buckets.long())
        if self.training:  # whole words are hidden, so that matches must carry the answer
            is_shown = torch.rand_like(words[..., :1]) > self.sizes.dropout / 2
            words = words * (torch.rand_like(words[..., :1]) > self.sizes.dropout) * is_shown
            units = torch.cat(
                [units[..., :-WIDTH], self.dropout(units[..., -WIDTH:]) * is_shown], -1
            )
        state = self.units(units) + words
        with torch.autocast(units.device.type, enabled=False):
            state = state + self.reader(state[:, None], is_unit[:, None, :, None].float())[:, 0]
        read: Tensor = state.to(is_unit.dtype) * is_unit[..., None]
        return read

    @staticmethod
    def _relations(links: Tensor, texts: Tensor) -> list[Tensor]:
        """Link [batch, slots, texts] each slot to its text, its two paths, and their ends."""
        links = links.flatten(1, 2)
        blank = texts.new_zeros(links.shape[0], links.shape[1], texts.shape[1])
        parts = (
            links[..., :1],
            links[..., 1 : 1 + LEVELS],
            links[..., 1 + LEVELS :],
            links[..., 1::LEVELS],
        )
        return [blank.scatter(2, part, 1.0) for part in parts]

    def _cover(
        self, relations: list[Tensor], gates: Tensor, units: Tensor, is_unit: Tensor, mask: Tensor
    ) -> Tensor:
        """Say which parts of the question each slot accounts for, through each of its relations."""
        shape = *mask.shape[:3], units.shape[1]
        own = (relations[0] @ gates[..., 1]).reshape(shape)
        by_row, by_column = ((path @ gates[..., 0]).reshape(shape) for path in relations[1:3])
        paths, in_row, in_column = (
            by_row + by_column,
            _largest(own, 2)[:, :, None],
            _largest(own, 1)[:, None],
        )
        above, _, left, _ = grid_neighbours(own)
        # In "x of A and y of B", a row and a column go together if they are named in one clause.
        query, key = self.clauses(units).chunk(2, -1)
        positions = torch.arange(units.shape[1], device=units.device)
        bias = self.nearness((positions[:, None] - positions).clamp(-16, 16) + 16)[..., 0]
        clause = torch.sigmoid(query @ key.transpose(1, 2) / 4 + bias) * is_unit[:, None]
        near = (torch.tanh(by_row + in_row).flatten(1, 2) @ clause).reshape(shape)
        maps = [
            own,
            by_row,
            by_column,
            paths,
            paths + in_row,
            paths + in_column,
            paths + above + left,
        ]
        covers = torch.tanh(torch.stack([*maps, near * by_column], 3))
        read: Tensor = covers.flatten(1, 3) @ (self.readings(units) * is_unit[..., None])
        return read.reshape(*mask.shape[:3], -1)
