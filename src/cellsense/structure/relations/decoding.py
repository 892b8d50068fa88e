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
    QUESTIONS,
    SUM,
    UNIT,
    Decisions,
)
from cellsense.structure.relations.leanings import (
    DECISIVE,
    lean_on_fields,
    lean_on_levels,
    lean_on_spans,
    lean_on_stacked_words,
    lean_on_totals,
)
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.suggestions import Suggestion, suggest_parents
from cellsense.structure.relations.trees import parents_by_depth
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue
from cellsense.text.units import is_unit, unit_in

MOST_DEPTH = 12
_BEAM, _BEAM_WIDTH, _NEGLIGIBLE = 4, 4.0, 0.002
_ODDS_TO_IGNORE = 6.0  # a header that is left out of the paths is lost to the tidy table
_FLOOR = 0.01  # the least chance of a parent that the looks suggest
_NONE = Suggestion(-1, False, 1)
_UNDECIDED = 0.15


class _Link(NamedTuple):
    """One way to place a line: as the child, or else the sibling, of an earlier one."""

    chance: float
    other: int
    is_child: bool
    can_head: bool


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
    is_blank, keys = labels < 0, label_keys(lines.values, labels)
    chances["spans"][~is_blank] = 1, 0, 0
    chances["kinds"][is_blank] = np.eye(HEADS["kinds"])[MEASURE]
    chances["run_ons"][lines.has_values[shown] | lines.is_header[shown] | lines.axis > 0] = 1, 0, 0
    chances["totals"][~lines.has_values[shown]] = 1, 0, 0
    if lines.axis:
        _keep_names(chances["kinds"], lines, labels)
        lean_on_levels(chances["kinds"], lines, shown)
        _agree_on_members(chances["kinds"], keys, ~is_blank)
        lean_on_stacked_words(chances, lines, shown)
        lean_on_spans(chances["spans"], lines, shown)
    else:
        chances["kinds"] = _agree_on_rows(chances["kinds"], ~is_blank)
        lean_on_fields(chances["kinds"], lines, shown)
    lean_on_totals(chances["totals"], lines, sums, shown)
    caution = weigh_plain_list(chances, lines, sums, shown)
    chances["kinds"][..., IGNORED] /= _ODDS_TO_IGNORE

    found = {head: chances[head].argmax(-1).astype(np.int8)[stand_ins] for head in HEADS}
    sureness = {head: (chances[head].max(-1) / chances[head].sum(-1))[stand_ins] for head in HEADS}
    if lines.axis:
        sureness["kinds"] = _sureness_of_members(chances["kinds"], keys)[stand_ins]
    parents = np.full(len(shown), -1)
    sure: Floats = np.ones(len(shown))
    if not lines.axis:
        # A bare "Total" says nothing about the rows that it sums.
        is_bare = (lines.cues[shown] & Cue.TOTAL_ALONE > 0) & lines.has_values[shown]
        can_head = (lines.leaves[shown] >= 0) & (found["run_ons"][shown] == NEITHER) & ~is_bare
        suggested = [_NONE] * len(shown)
        if caution < DECISIVE:
            suggested = [
                each if each.other < 0 or can_head[each.other] else _NONE
                for each in suggest_parents(lines, sums, shown, found["totals"][shown] == SUM)
            ]
        options = _options(chances["parents"], candidates, can_head, caution)
        parents, sure = _best_tree(chances["parents"][:, 0], options, suggested)
        if (
            lines.has_values[0]
            and (parents[1:] >= 0).all()
            and not lines.emphasis[0] % 2
            and 0 not in lines.apparent_parents
        ):
            # A first row heads all the others only where its looks set it over them.
            parents[parents == 0] = -1
    if len(shown) < len(lines):
        parents = _spread_tree(parents, shown, stand_ins)
    return Decisions(**found, parents=parents, chances=sureness | {"parents": sure[stand_ins]})


def _keep_names(kinds: Floats, lines: LabelledLines, labels: Ints) -> None:
    """Take "Rainfall (mm)" for a measure: as a unit, it would leave the column's name."""
    for line, level in np.argwhere(kinds.argmax(-1) == UNIT).tolist():
        text = lines.values.label(labels.item(line, level))
        if unit_in(text) and not is_unit(text):
            kinds[line, level, [MEASURE, UNIT]] = kinds[line, level, [UNIT, MEASURE]]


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


def _sureness_of_members(kinds: Floats, keys: Ints) -> Floats:
    """Give the chance that each header is rightly unpivoted or not; a lone one never is."""
    belongs = (kinds[..., MEMBER] + kinds[..., COMPOUND]) / kinds.sum(-1)
    is_lone = ((keys == keys[(keys != -1).argmax(0), range(keys.shape[1])]) | (keys == -1)).all(0)
    return np.where(is_lone, 1, np.maximum(belongs, 1 - belongs))


def _agree_on_rows(kinds: Floats, is_written: Bools) -> Floats:
    """Make all the rows members, or all measures."""
    share = kinds[is_written][:, MEASURE].mean() if is_written.any() else 0
    agreed = np.zeros_like(kinds)
    agreed[..., MEASURE], agreed[..., MEMBER] = share, 1 - share
    return agreed


def _options(links: Floats, candidates: Ints, can_head: Bools, caution: float) -> list[list[_Link]]:
    """List each line's likely links. `links` has the top, then each child, then each sibling."""
    options: list[list[_Link]] = [[] for _ in candidates]
    lines, places = np.nonzero(links[:, 1:] > _NEGLIGIBLE)
    is_child, others = places < candidates.shape[1], candidates[lines, places % candidates.shape[1]]
    chances = links[lines, places + 1] / np.where(is_child, caution, 1)
    columns = (array.tolist() for array in (lines, chances, others, is_child))
    for line, chance, other, as_child in zip(*columns, strict=True):
        options[line].append(_Link(chance, other, as_child, can_head.item(other)))
    return options


def _best_tree(
    at_top: Floats, options: list[list[_Link]], suggested: list[Suggestion]
) -> tuple[Ints, Floats]:
    """Give each line a parent among the lines still open, by a beam search, and its chance."""
    is_flat = not any(link.is_child for own in options for link in own)
    if is_flat and all(each.other < 0 for each in suggested):
        return np.full(len(options), -1), np.ones(len(options))
    beam = [_Reading(0.0, (), (), ())]
    for line in zip(at_top.tolist(), options, suggested, strict=True):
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
        self, at_top: float, options: list[_Link], suggested: Suggestion
    ) -> Iterator["_Reading"]:
        """Place the next line in each way that is open, with odds on the way `suggested`."""
        apparent = self.parents[suggested.other] if suggested.is_beside else suggested.other
        odds = suggested.odds
        open_ = self.path[:MOST_DEPTH]
        top = suggested.within if suggested.within in open_ else -1
        chances, apparent = {top: at_top + 1e-3}, max(apparent, top)
        for chance, other, is_child, can_head in options:
            parent = max(other if is_child and can_head else self.parents[other], top)
            if parent < 0 or parent in open_:
                chances[parent] = chances.get(parent, 0) + chance
        if apparent < 0 or apparent in open_:
            own = min(chances.get(apparent, 0) + _FLOOR * (odds > 1), 1)
            chances[apparent] = own * odds
            chances = {
                parent: chance / (1 + (odds - 1) * own) for parent, chance in chances.items()
            }
        for parent, chance in chances.items():
            if chance == max(chances.values()) or chance > _NEGLIGIBLE:
                above = self.path[: self.path.index(parent) + 1] if parent >= 0 else ()
                yield _Reading(
                    self.score + math.log(chance),
                    (*above, len(self.parents)),
                    (*self.parents, parent),
                    (*self.chances, chance),
                )


def _spread_tree(parents: Ints, shown: Ints, stand_ins: Ints) -> Ints:
    """Put each line left out at the depth of its stand-in, or beside the line before if that is."""
    depths = [0] * len(parents)
    for line, parent in enumerate(parents.tolist()):
        depths[line] = depths[parent] + 1 if parent >= 0 else 0
    own = np.arange(len(stand_ins))
    moves = (np.diff(depths, prepend=-1) != 0)[stand_ins]
    moves[shown] = True
    return parents_by_depth(np.array(depths)[stand_ins][np.maximum.accumulate(own * moves)])
