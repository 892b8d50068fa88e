"""The earlier rows that a row may be the child or the sibling of, and the evidence on each pair."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cellsense.core.arrays import Bools, Floats, Ints, distinct, indices, is_new, rises
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue

CHOICES, PAIR_TRAITS = 16, 54
_NEAREST, _CAPTIONS, _LOOKS = 3, 6, 24
_ALIKE = 0.6  # the cosine from which a total is taken to repeat a caption's words


class Wording(NamedTuple):
    """The labels of each line."""

    meanings: Floats
    numberings: Ints  # the style of numbering, or 0
    codes: NDArray[np.str_]
    capitals: Bools

    def looks(self, plain: Ints) -> Ints:
        """Number the lines that are alike in their `plain` looks, their case and numbering."""
        return distinct((plain * 2 + self.capitals) * 8191 + self.numberings)[1]


def no_links(count: int) -> tuple[Ints, Floats]:
    """Give lines nothing to choose from."""
    return np.full((count, 1), -1), np.zeros((count, 1, PAIR_TRAITS), np.float32)


def describe_links(
    lines: LabelledLines, sums: TotalFinder, chosen: Ints, wording: Wording, formats: Ints
) -> tuple[Ints, Floats]:
    """Give each chosen line's candidates, as places among the chosen, and each pair's traits."""
    count = len(chosen)
    is_caption, cues = ~lines.has_values[chosen], lines.cues[chosen]
    looks = wording.looks(lines.looks[chosen])
    owners, firsts, lasts = _sums(sums, chosen, len(lines))
    apparent = _among(chosen, lines.apparent_parents[:, chosen])
    other = _candidates(looks, is_caption, np.vstack([owners, apparent]))
    own = np.arange(count)[:, None]

    def compared(trait: NDArray[Any]) -> list[Bools]:
        ours, theirs = trait[:, None], trait[other]
        return [ours > theirs, ours < theirs]

    def between(flags: Bools) -> Ints:
        running = flags.cumsum()
        counts: Ints = (running - flags)[own] - running[other]
        return counts

    indents, levels = lines.indents[chosen].max(1), lines.first_level[chosen]
    is_total = (cues & Cue.TOTAL_WORD > 0) | ((firsts >= 0) & (firsts < own[:, 0]))
    gaps = rises(lines.places)[chosen] > 1
    valued = np.append(0, (~is_caption).cumsum())  # the lines with values before each line
    closers = _closers(wording.meanings, is_caption, is_total)
    numberings, codes = wording.numberings, wording.codes
    keys = label_keys(lines.values, lines.leaves[chosen])
    namesakes = count - 1 - _next_alike(keys[::-1])[::-1]  # the last line before with its label
    recurs = (namesakes >= 0) | (_next_alike(keys) < count)
    outer = np.maximum.accumulate(np.arange(len(lines)) * (lines.first_level == 0))[chosen]
    has_codes = (codes != "")[own] & (codes != "")[other]
    # A row's parts are each no larger than it, and run out once they add up to it.
    sizes = sums.sizes[chosen]
    running, wholes = sums.sizes.cumsum(0)[chosen], sizes[other]
    filled = np.log((running[:, None] - running[other] + 1e-9).clip(1e-9) / (wholes + 1e-9))
    is_comparable = (wholes > 0) & (sizes[:, None] > 0)
    shares = np.array([sizes[:, None] <= wholes, np.abs(filled) < 0.01, filled > 0.01])
    traits = [
        *(shares & is_comparable).sum(-1) / np.maximum(is_comparable.sum(-1), 1),
        *compared(wording.capitals),
        (formats[own] == formats[other]) & (formats[own] >= 0),
        (formats[own] % 2 > formats[other] % 2) & (formats[own] >= 0),
        np.tanh(between(lines.first_level[chosen] == 0) / 2),
        own - other == 1,
        np.log(own - other) / 3,
        np.tanh((indents[own] - indents[other]) / 3),
        *compared(indents),
        *compared(levels),
        *compared(lines.last_level[chosen]),
        *compared(lines.outline[chosen]),
        *compared(lines.emphasis[chosen] % 2),
        lines.emphasis[chosen][own] == lines.emphasis[chosen][other],
        looks[own] == looks[other],
        _next_at_most(indents + 1000 * np.maximum(levels, 0))[other] < own,
        _next_alike(looks)[other] < own,
        np.tanh(between(is_caption) / 2),
        np.tanh(between(is_total) / 2),
        np.tanh((between(gaps) + gaps[own]) / 2),
        valued[own] == valued[other + 1],
        np.vecdot(wording.meanings[:, None], wording.meanings[other]),
        closers[other] == own,
        closers[other] < own,
        (closers[other] > own) & (closers[other] < count),
        (firsts[own] >= 0) & (valued[firsts][own] == valued[other + 1]),
        (firsts[own] >= 0) & (firsts[own] <= other),
        (firsts[other] > other) & (lasts[other] >= own),
        (firsts[other] > other) & (lasts[other] < own),
        (owners[own] >= 0) & (owners[own] == owners[other]),
        owners[own] == other,
        *(parents[own] == other for parents in apparent),
        *(parents[own] == parents[other] for parents in apparent),
        *(parents[own] < parents[other] for parents in apparent),
        outer[own] == outer[other],
        (looks[own] == looks[other]) & (keys[own] == keys[other]),
        namesakes[own] > other,  # under `other`, the label would stand twice
        (namesakes[own] >= 0) & (namesakes[own] < other),
        recurs[own] & ~recurs[other],
        (keys[own - 1] == keys[np.maximum(other - 1, 0)]) & (other > 0),
        (numberings[own] != 0) & (numberings[own] == numberings[other]),
        has_codes & np.strings.startswith(codes[own], codes[other]),
        has_codes & (np.strings.str_len(codes)[own] == np.strings.str_len(codes)[other]),
    ]
    pairs = np.array(traits, np.float32) * (other >= 0)
    return other, pairs.transpose(1, 2, 0)


def _sums(sums: TotalFinder, chosen: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    """Give the total that each line is a part of, and the first and last line that it covers."""
    found = np.full((3, count), -1)
    owners, firsts, lasts = found
    for line, parts in sums.parts.items():  # a total is found after its subtotals
        first, last = parts[0], parts[-1]
        owners[parts] = line
        firsts[line] = min(first, firsts[first]) if firsts[first] >= 0 else first
        lasts[line] = max(last, lasts[last])
    places = _among(chosen, found[:, chosen])
    return places[0], places[1], places[2]


def _among(chosen: Ints, lines: Ints) -> Ints:
    """Give some lines as places among the chosen: their own, or that of the last one before."""
    return np.where(lines >= 0, chosen.searchsorted(lines, "right") - 1, -1)


def _candidates(looks: Ints, is_caption: Bools, heads: Ints) -> Ints:
    """List the nearest lines and captions, some likely `heads`, and the last of each look."""
    own = np.arange(len(looks))
    captions = np.append(np.full(_CAPTIONS, -1), indices(is_caption))
    common = np.argsort(-np.bincount(looks), kind="stable")[:_LOOKS]
    latest = np.full((len(own), len(common)), -1)
    latest[1:] = np.maximum.accumulate(np.where(looks[:, None] == common, own[:, None], -1))[:-1]
    found = np.hstack(
        [
            np.maximum(own[:, None] - np.arange(1, _NEAREST + 1), -1),
            captions[(is_caption.cumsum() - is_caption)[:, None] + np.arange(_CAPTIONS)],
            np.where(heads < own, heads, -1).T,
            latest,
            np.minimum(own - 1, 0)[:, None],
        ]
    )
    found.sort(1)
    found[~is_new(found)] = -1
    found.sort(1)
    return found[:, ::-1][:, : min(max((found >= 0).sum(1).max(), 1), CHOICES)]


def _closers(meanings: Floats, is_caption: Bools, is_total: Bools) -> Ints:
    """Give each caption the later total that repeats its words best; past the end if none does."""
    closers = np.full(len(meanings), len(meanings))
    captions, totals = indices(is_caption), indices(is_total)
    if len(captions) and len(totals):
        likeness = (meanings[captions] @ meanings[totals].T) * (captions[:, None] < totals)
        is_best = (likeness > _ALIKE) & (likeness > likeness.max(1, keepdims=True) - 0.02)
        closers[captions] = np.where(is_best.any(1), totals[is_best.argmax(1)], len(meanings))
    return closers


def _next_at_most(indents: Ints) -> Ints:
    """Give each line the next that is set in no further."""
    found, waiting = [len(indents)] * len(indents), list[tuple[int, int]]()
    for line, indent in enumerate(indents.tolist()):
        while waiting and waiting[-1][1] >= indent:
            found[waiting.pop()[0]] = line
        waiting.append((line, indent))
    return np.array(found)


def _next_alike(looks: Ints) -> Ints:
    order, found = looks.argsort(kind="stable"), np.full(len(looks), len(looks))
    follows = looks[order[1:]] == looks[order[:-1]]
    found[order[:-1][follows]] = order[1:][follows]
    return found
