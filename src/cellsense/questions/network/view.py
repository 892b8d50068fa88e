"""The part of a table that the network sees, with the features that no question changes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, distinct, or_zero
from cellsense.core.cells import DATA, ROLES
from cellsense.core.sheet import Kind
from cellsense.questions.network import words
from cellsense.questions.network.cues import CUES, PERCENT, TOTAL, find_cues
from cellsense.questions.network.index import title_stems
from cellsense.questions.network.programs import slots_of
from cellsense.questions.network.quantities import Quantities
from cellsense.structure.layout import Paths
from cellsense.text import lexicon
from cellsense.text.vocabulary import unit_length

LEVELS = 4  # of a header path, counted from the innermost
_UNITS_A_TEXT = 160
_KINDS = -1, *map(int, (Kind.TEXT, Kind.NUMBER, Kind.DATE, Kind.MISSING))
_CUED_LENGTH = 80  # cues are sought in the start of each text that is not a plain number


class Texts:
    """The distinct texts of a view, as one run of tokens. Text 0 is the blank one.

    A text counts once for each role that it has. A token is one unit of one text.
    """

    def __init__(self, labels: list[str], roles: Ints) -> None:
        self.labels, self.roles = labels, roles
        split, stems, senses, is_core, cues, self.initials = zip(*map(_read, labels), strict=True)
        self.lengths = np.array([len(units) for units in split])
        self.starts = self.lengths.cumsum() - self.lengths
        self.owners = np.arange(len(split)).repeat(self.lengths)
        units = list(chain.from_iterable(split))
        self.form_ids, self.forms = _number(units)
        self.stem_ids, self.stems = _number(chain.from_iterable(stems))
        sense_ids, self.senses = _number(chain.from_iterable(senses))
        self.meanings, self.spellings = words.describe(list(sense_ids))
        self.is_numeral: Bools = self.senses == sense_ids.get("0", -1)
        self.is_content = np.array([unit not in lexicon.STOP_WORDS for unit in units])
        self.is_core = np.fromiter(chain.from_iterable(is_core), bool)
        self.cues: Bools = np.array(cues)[:, None] >> np.arange(CUES) & 1 > 0
        self.says_total, self.says_percent = self.cues[:, TOTAL], self.cues[:, PERCENT]
        self._by_start = defaultdict(list)
        for stem in self.stem_ids:
            self._by_start[stem[:3]].append(stem)
        self.first_letters = np.array([unit[0] for unit in units])
        pairs = distinct(self.stems * len(split) + self.owners)[0]
        self.rarity: Floats = np.bincount(pairs // len(split))[self.stems] ** -0.5
        self.vectors = unit_length(self.total(self.meanings[self.senses]))

    def __len__(self) -> int:
        return len(self.lengths)

    def spelling_out(self, acronym: str) -> list[int]:
        """List the tokens that, within one text, spell out an acronym of three letters or more."""
        found: list[int] = []
        content = np.flatnonzero(self.is_content)
        letters = "".join(self.first_letters[content].tolist())
        for match in re.finditer(re.escape(acronym), letters) if len(acronym) > 2 else ():
            tokens = content[slice(*match.span())]
            if self.owners[tokens[0]] == self.owners[tokens[-1]]:
                found += tokens.tolist()
        return found

    def stems_like(self, stem: str) -> list[int]:
        """List the stems that begin with this one, or that it begins with."""
        others = self._by_start.get(stem[:3], ())
        return [
            self.stem_ids[s] for s in others if s[:6].startswith(stem[:6]) or stem.startswith(s)
        ]

    def total(self, by_token: np.ndarray) -> Floats:
        """Add up over the tokens of each text."""
        return np.add.reduceat(by_token.astype(np.float32, copy=False), self.starts)


class _Reading(NamedTuple):
    """One text, unit by unit."""

    units: list[str]
    stems: list[str]
    senses: list[str]
    is_core: list[bool]
    cues: int  # a bit for each group
    initials: str


@lru_cache(1 << 13)
def _read(label: str) -> _Reading:
    folded = lexicon.fold(label)
    units = lexicon.UNIT.findall(folded)[:_UNITS_A_TEXT] or ["?"]
    senses = ["0" if lexicon.is_numeral(sense) else sense for sense in words.senses(units)]
    cues = find_cues(folded[:_CUED_LENGTH]) if set(senses) != {"0"} else []
    bits = sum({1 << group for group, _, _ in cues})
    stems = list(map(words.stem, units))
    return _Reading(units, stems, senses, _core(folded, units), bits, _initials(units))


def _number(keys: Iterable[str]) -> tuple[dict[str, int], Ints]:
    ids: dict[str, int] = {}
    return ids, np.array([ids.setdefault(key, len(ids)) for key in keys])


def _core(text: str, units: list[str]) -> list[bool]:
    """Mark the units outside brackets and numbering, which people leave out when they ask."""
    asides = [match.span() for match in lexicon.ASIDE.finditer(text)]
    starts = [match.start() for match in lexicon.UNIT.finditer(text)] if asides else []
    core = [not any(a <= start < b for a, b in asides) for start in starts[: len(units)]]
    return core if any(core) else [True] * len(units)


def _initials(units: list[str]) -> str:
    letters = [unit[0] for unit in units if unit not in lexicon.STOP_WORDS and unit.isalpha()]
    return "".join(letters) if 2 <= len(letters) <= 6 else ""


class View:
    """Some rows and columns of a table. Arrays have one entry for each slot shown."""

    def __init__(self, quantities: Quantities, rows: Ints, columns: Ints) -> None:
        self.quantities, self.layout = quantities, quantities.layout
        self.rows, self.columns = rows, columns
        self.where: tuple[Ints, Ints] = rows[:, None], columns[None, :]
        layout = self.layout
        self.cells = layout.grid[self.where]
        self.slots: Ints = self.where[0] * layout.grid.shape[1] + self.where[1]
        self.roles = layout.roles[self.where]
        self.amounts = quantities.amounts(self.where)
        self.order = quantities.order(self.where, self.amounts)
        paths = [self._innermost(paths) for paths in (layout.row_paths, layout.column_paths)]
        # [rows, columns, 1 + 2 * LEVELS]: the slot's own cell, its row path and its column path
        self.linked_cells: Ints = np.concatenate([self.cells[..., None], *paths], -1)
        self.links, self.texts = self._link(self.linked_cells)  # the same, as texts
        # A merged cell is one choice, known by its first slot. Each blank is a choice of its own.
        positions = np.arange(self.cells.size)
        keys = np.where(self.cells.ravel() >= 0, self.cells.ravel(), -1 - positions)
        _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
        self.anchors: Ints = firsts[groups]
        self.title_stems = title_stems(layout)
        features = [*self._content(), *self._place(0), *self._place(1)]
        self.features = np.empty((*self.cells.shape, len(features)), np.float32)
        for place, feature in enumerate(features):
            self.features[..., place] = feature

    @classmethod
    def whole(cls, quantities: Quantities) -> View:
        """Show all of a table."""
        return cls(quantities, *map(np.arange, quantities.layout.grid.shape))

    def _innermost(self, paths: Paths) -> Ints:
        used, places = distinct(paths.ids[self.where])
        inner = [[cell for cell in path[::-1] if cell >= 0] for path in paths.cells[used].tolist()]
        return np.array([(path + [-1] * LEVELS)[:LEVELS] for path in inner], np.int32)[places]

    def _link(self, linked: Ints) -> tuple[Ints, Texts]:
        layout = self.layout
        cells, positions = distinct(linked)
        shown = cells[cells >= 0]
        roles = layout.roles.flat[slots_of(layout, shown)].tolist()
        keys = zip(layout.values.labels(shown), roles, strict=True)
        ids = {("", -1): 0}
        text_ids = [0] * (len(cells) - len(shown)) + [ids.setdefault(key, len(ids)) for key in keys]
        texts = Texts([label for label, _ in ids], np.array([role for _, role in ids]))
        return np.array(text_ids, np.int16)[positions], texts

    def _content(self) -> list[np.ndarray]:
        layout, where, text = self.layout, self.where, self.links[..., 0]
        kinds, amounts = self.quantities.kinds[where], or_zero(self.amounts)
        is_whole = ~np.isnan(self.amounts) & (amounts == np.round(amounts))
        return [
            *(self.roles == role for role in range(len(ROLES))),
            layout.header_types[where] > 2,  # an index: a header that is a datum too
            *(kinds == kind for kind in _KINDS),
            ~np.isnan(self.amounts),
            is_whole,
            is_whole & (amounts >= 1800) & (amounts <= 2100),
            amounts < 0,
            self.amounts == 0,
            self.amounts == 100,
            np.abs(self.amounts) <= 100,
            np.log10(1 + np.abs(amounts)).clip(0, 8) / 8,
            self.texts.says_percent[text],
            self.texts.says_percent[self.links].max(-1),
            np.log(self.texts.lengths[text]) / np.log(_UNITS_A_TEXT),
            layout.is_total[where],
            *(is_counted[where] for is_counted in layout.set_aside),
        ]

    def _place(self, axis: int) -> list[np.ndarray]:
        """Describe each slot among those of its column (axis 0) or row (axis 1)."""
        line, size = self.where[axis], self.layout.grid.shape[axis]
        is_data = (self.roles == DATA) & (self.cells >= 0)
        counted = is_data & ~self.layout.is_total[self.where]
        place, text = counted.cumsum(axis), self.links[..., 0]
        count = counted.sum(axis, keepdims=True)
        # A value is ranked among values, and a header, such as a year, among headers.
        ranked = [np.where(mask, self.order, np.nan) for mask in (counted, self.roles != DATA)]
        own, others = (np.s_[:, :, None], np.s_[:, None]) if axis else (np.s_[:, None], np.s_[None])
        rivals = np.where(is_data[own], *(ranks[others] for ranks in ranked))
        above = (rivals > self.order[own]).sum(axis + 1)
        below = (rivals < self.order[own]).sum(axis + 1)
        sizes = or_zero(np.abs(self.order) * is_data)
        twins, spans = ((ids[others] == ids[own]).sum(axis + 1) for ids in (text, self.cells))
        depth = (self.links[..., 1 + axis * LEVELS :][..., :LEVELS] > 0).sum(-1)
        return [
            line == 0,
            line == size - 1,
            line / size,
            counted / np.maximum(place, 1),
            counted / (count - place + 1),
            (below > 0) / (1 + above),
            (above > 0) / (1 + below),
            (text > 0) / twins,
            sizes / (sizes.sum(axis, keepdims=True) + 1e-9),
            (spans > 1) & (self.cells >= 0),
            depth / LEVELS,
            1 / np.maximum(count, 1),
        ]
