"""From the network's scores to the likeliest decisions that agree with one another."""

import math
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, distinct, indices
from cellsense.structure.relations.caution import weigh_plain_list
from cellsense.structure.relations.decisions import (
    COMPOUND,
    HEADS,
    IGNORED,
    MEASURE,
    MEMBER,
    NEITHER,
    NEXT,
    PREVIOUS,
    QUESTIONS,
    SUM,
    Decisions,
)
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.trees import parents_by_depth
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue

MOST_DEPTH = 12
_BEAM, _BEAM_WIDTH, _NEGLIGIBLE = 4, 4.0, 0.002
_ODDS_TO_IGNORE = 6.0  # a header that is left out of the paths is lost to the tidy table
_TRUST_IN_LOOKS = 3.0  # how much likelier a parent is where indentation or bold shows it
_LEANING = 2.5  # the odds that a check adds
_SOME_BITS = 8
_UNDECIDED = 0.15
_SAMPLE = 50


def decode(
    lines: LabelledLines,
    sums: TotalFinder,
    scores: Mapping[str, Floats],
    candidates: Ints,
    shown: Ints,
    stand_ins: Ints,
) -> Decisions:
    """Decide on every line. `scores` are for the lines `shown`, which stand in for the others."""
    chances: dict[str, Floats] = {head: scores[head].astype(np.float64) for head in QUESTIONS}
    labels = lines.labels[shown]
    is_blank = labels < 0
    chances["spans"][~is_blank] = 1, 0, 0
    chances["kinds"][is_blank] = np.eye(HEADS["kinds"])[MEASURE]
    chances["run_ons"][lines.has_values[shown] | lines.is_header[shown] | lines.axis > 0] = 1, 0, 0
    chances["totals"][~lines.has_values[shown]] = 1, 0, 0
    if lines.axis:
        _agree_on_members(chances["kinds"], label_keys(lines.values, labels), ~is_blank)
        _part_unlike_members(chances["kinds"], lines, shown)
        _check_spans(chances["spans"], lines, shown)
    else:
        chances["kinds"] = _agree_on_rows(chances["kinds"], ~is_blank)
        _agree_on_filling(chances["spans"], is_blank & lines.has_values[shown, None])
    _check_totals(chances["totals"], lines, sums, shown)
    caution = weigh_plain_list(chances, lines, sums, shown)
    chances["kinds"][..., IGNORED] /= _ODDS_TO_IGNORE

    found = {head: chances[head].argmax(-1).astype(np.int8)[stand_ins] for head in HEADS}
    sureness = {head: (chances[head].max(-1) / chances[head].sum(-1))[stand_ins] for head in HEADS}
    can_head = (lines.leaves[shown] >= 0) & (found["run_ons"][shown] == 0)
    apparent = shown.searchsorted(
        lines.apparent_parents[1, shown] if not lines.axis else [], "right"
    )
    parents, sure = _best_tree(chances["parents"], candidates, can_head, apparent - 1, caution)
    parents = _with_first_row_as_root(parents, lines.has_values[shown], apparent - 1)
    if len(shown) < len(lines):
        parents = _spread_tree(parents, shown, stand_ins)
    return Decisions(**found, parents=parents, chances=sureness | {"parents": sure[stand_ins]})


def _agree_on_members(kinds: Floats, keys: Ints, is_written: Bools) -> None:
    """Let the headers of a level that have one text agree, and the undecided follow the others."""
    for level in indices(is_written.any(0)).tolist():
        lines = indices(is_written[:, level])
        groups = distinct(keys[lines, level])[1]
        sums = np.zeros((groups.max() + 1, kinds.shape[-1]))
        np.add.at(sums, groups, kinds[lines, level])
        means = sums / sums.sum(1, keepdims=True)
        belongs = means[:, MEMBER] + means[:, COMPOUND]
        siblings = belongs > _UNDECIDED
        if siblings.any():
            undecided = siblings & (belongs < 1 - _UNDECIDED)
            means[undecided] = means[siblings].mean(0)
        kinds[lines, level] = means[groups]


def _part_unlike_members(kinds: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Take a column of percentages among members that are amounts for a measure of its own."""
    leaves = np.arange(len(shown)), lines.last_level[shown]
    members = indices(kinds[leaves][:, MEMBER] > 0.5)
    if len(members) < 3 or len(lines.levels) > 1:
        return
    body = lines.body[shown[members], :: lines.body.shape[1] // _SAMPLE + 1]
    counts = np.maximum((body >= 0).sum(1), 1)
    shares = lines.values.is_percent(body).sum(1) / counts
    if np.median(shares) < 0.2:
        kinds[members[shares > 0.8], 0] = 0.9 * np.eye(HEADS["kinds"])[MEASURE] + 0.02


def _check_spans(spans: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Lean to spans where columns would else be alike, and spread a label off an empty column."""
    labels, has_values = lines.labels[shown], lines.has_values[shown]
    paths = label_keys(lines.values, labels[has_values])
    are_distinct = len({*map(tuple, paths.tolist())}) == len(paths)
    spans[..., NEITHER] *= _LEANING if are_distinct else 1 / _LEANING
    for line in indices(~has_values[1:-1]).tolist():
        level = lines.last_level[shown[line + 1]]
        around = labels[[line, line + 2]]
        if (around[:, level] < 0).all() and (around[:, level + 1 :] >= 0).any(1).all():
            spans[line, level], spans[line + 2, level] = np.eye(3)[[NEXT, PREVIOUS]] + 0.02


def _check_totals(totals: Floats, lines: LabelledLines, sums: TotalFinder, shown: Ints) -> None:
    """Lean to a line that is called a total, and against one that nothing in the sheet supports."""
    cues = sums.cues[shown]
    adds_up = np.isin(shown, list(sums.parts)) | (sums.bits[:, shown].max(0) > _SOME_BITS)
    is_called = cues & (Cue.TOTAL_ALONE if lines.axis else Cue.TOTAL_WORD | Cue.ALL) > 0
    is_set_off = (lines.emphasis[shown] % 2 > 0) | (lines.leaves[shown] < 0)
    if not lines.axis:
        is_set_off |= np.isin(shown, lines.apparent_parents[0])
    totals[:, SUM] *= np.where(is_called, _LEANING, 1)
    totals[:, SUM] /= np.where(is_called | adds_up, 1, np.where(is_set_off, _LEANING, _LEANING**3))


def _agree_on_rows(kinds: Floats, is_written: Bools) -> Floats:
    """Make all the rows members, or all measures."""
    share = kinds[is_written][:, MEASURE].mean() if is_written.any() else 0
    agreed = np.zeros_like(kinds)
    agreed[..., MEASURE], agreed[..., MEMBER] = share, 1 - share
    return agreed


def _agree_on_filling(spans: Floats, is_gap: Bools) -> None:
    """Let a stub column's blanks lean the same way, without silencing a clear exception."""
    for level in indices(is_gap.any(0)).tolist():
        gaps = spans[is_gap[:, level], level]
        leaning = gaps * (gaps.mean(0) + 0.02)
        spans[is_gap[:, level], level] = leaning / leaning.sum(1, keepdims=True)


def _best_tree(
    links: Floats, candidates: Ints, can_head: Bools, apparent: Ints, caution: float
) -> tuple[Ints, Floats]:
    """Give each line a parent among the lines still open, by a beam search, and its chance.

    `links` are the chances of being at the top, then the child of each candidate, then its sibling.
    """
    count, choices = candidates.shape
    options: list[list[tuple[float, int, bool]]] = [[] for _ in range(count)]
    lines, places = np.nonzero(links[:, 1:] > _NEGLIGIBLE)
    if not (places < choices).any():
        return np.full(count, -1), 1 - links[:, 1 : 1 + choices].sum(1)
    others = candidates[lines, places % choices]
    for line, chance, other, is_child in zip(
        *(array.tolist() for array in (lines, links[lines, places + 1], others, places < choices)),
        strict=True,
    ):
        if not is_child or can_head[other]:
            options[line].append((chance / caution if is_child else chance, other, is_child))

    beam = [_Reading(0.0, (), (), ())]
    for line in zip(links[:, 0].tolist(), options, apparent.tolist(), strict=True):
        grown = sorted(chain.from_iterable(each.grown(*line) for each in beam), reverse=True)
        beam = [each for each in grown[:_BEAM] if each.score > grown[0].score - _BEAM_WIDTH]
    return np.array(beam[0].parents), np.minimum(beam[0].chances, 1)


class _Reading(NamedTuple):
    """The parents of the first lines."""

    score: float
    path: tuple[int, ...]  # the last line and its ancestors, outermost first
    parents: tuple[int, ...]
    chances: tuple[float, ...]

    def grown(
        self, at_top: float, options: list[tuple[float, int, bool]], apparent: int
    ) -> Iterator["_Reading"]:
        """Place the next line in each way that is open."""
        chances = {-1: at_top + 1e-3}
        for chance, other, is_child in options:
            parent = other if is_child else self.parents[other]
            if parent < 0 or parent in self.path[:MOST_DEPTH]:
                chances[parent] = chances.get(parent, 0) + chance
        if apparent >= 0 and apparent in chances:
            scale = 1 + (_TRUST_IN_LOOKS - 1) * min(chances[apparent], 1)
            chances[apparent] *= _TRUST_IN_LOOKS
            chances = {parent: chance / scale for parent, chance in chances.items()}
        for parent, chance in chances.items():
            if chance == max(chances.values()) or chance > _NEGLIGIBLE:
                above = self.path[: self.path.index(parent) + 1] if parent >= 0 else ()
                yield _Reading(
                    self.score + math.log(chance),
                    (*above, len(self.parents)),
                    (*self.parents, parent),
                    (*self.chances, chance),
                )


def _with_first_row_as_root(parents: Ints, has_values: Bools, apparent: Ints) -> Ints:
    """Let a first row with values head all the others just where its looks set it over them.

    Nothing else tells the two readings apart, and they make the same tidy table.
    """
    if len(apparent) < 3 or not has_values[0]:
        return parents
    if (apparent[1:] >= 0).all():
        return np.append(-1, np.maximum(parents[1:], 0))
    if (parents[1:] >= 0).all() and not (apparent == 0).any():
        return np.where(parents == 0, -1, parents)
    return parents


def _spread_tree(parents: Ints, shown: Ints, stand_ins: Ints) -> Ints:
    """Put each line left out at the depth of its stand-in, or beside the line before if that is."""
    depths = [0] * len(parents)
    for line, parent in enumerate(parents.tolist()):
        depths[line] = depths[parent] + 1 if parent >= 0 else 0
    own = np.arange(len(stand_ins))
    moves = (np.diff(depths, prepend=-1) != 0)[stand_ins]
    moves[shown] = True
    return parents_by_depth(np.array(depths)[stand_ins][np.maximum.accumulate(own * moves)])
