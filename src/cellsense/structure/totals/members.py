"""Finds the totals of a cube: a member, such as "World", that sums the others wherever it stands.

Its lines lie far from their parts, and need not say "Total". Each proves little alone, but they
are totals together or not at all.
"""

import numpy as np

from cellsense.core.arrays import Bools, Ints, distinct, indices, is_new
from cellsense.structure.headers.spans import spread_labels
from cellsense.structure.relations.decisions import PLAIN, SUM, Decisions
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue

_NEAR_HALF = 0.1  # such a member holds about half of all that there is
_LEAST_BITS, _LEAST_SHARE = 30, 0.6
_SOME = 0.3  # of its lines have to look like totals, if it may as well be what two are taken from
_CHANCE = 0.999


def mark_total_members(sums: TotalFinder, decisions: Decisions) -> None:
    """Make a total of each line with such a member, and of no other whose like are none."""
    lines = sums.lines
    valued = indices(lines.has_values)
    has_sections = (decisions.parents >= 0).any()
    if len(valued) < 6 or lines.labels.shape[1] + has_sections < 2 or not sums.sizes.any():
        return
    cells = spread_labels(lines, decisions.spans)
    if has_sections:
        sections = np.where(decisions.parents >= 0, lines.leaves[decisions.parents], -1)
        cells = np.column_stack([sections, cells])
    members = [distinct(keys)[1] for keys in label_keys(lines.values, cells[valued]).T]
    is_said, is_proven = decisions.totals[valued] != PLAIN, np.zeros(len(valued), bool)
    is_called = sums.cues[valued] & Cue.TOTAL_ALONE > 0
    for level, own in enumerate(members):
        is_head = _half_of_all(own, sums, valued)
        if np.count_nonzero(is_head) > 1:
            groups = _groups(members[:level] + members[level + 1 :])
            least_parts = 2 if (is_said | is_called)[is_head].mean() > _SOME else 3
            is_proven |= is_head & _accepted(sums, valued, is_head, groups, least_parts)
    if is_proven.any():
        is_usual = np.any([_mostly(is_said, own, ~is_proven) for own in members], 0)
        decisions.totals[valued[~is_usual]] = PLAIN
        decisions.totals[valued[is_proven]] = SUM
        decisions.chances["totals"][valued[is_proven]] = _CHANCE


def _half_of_all(members: Ints, sums: TotalFinder, valued: Ints) -> Bools:
    """Mark the lines of the largest member, if it is about as large as the rest together."""
    sizes = np.bincount(members, sums.sizes[valued, 0])
    is_half = len(sizes) > 2 and abs(2 * sizes.max() - sizes.sum()) < _NEAR_HALF * sizes.sum()
    is_head: Bools = (members == sizes.argmax()) & is_half
    return is_head


def _groups(levels: list[Ints]) -> Ints:
    groups = levels[0]
    for members in levels[1:]:
        groups = distinct(groups * (members.max() + 1) + members)[1]
    return groups


def _accepted(
    sums: TotalFinder, valued: Ints, is_head: Bools, groups: Ints, least_parts: int
) -> bool:
    """Give each head the rest of its group as parts, if most heads are their sums."""
    heads = np.full(groups.max() + 1, -1)
    heads[groups[is_head]] = valued[is_head]
    parts = indices(~is_head & (heads[groups] >= 0))
    if np.bincount(groups[is_head]).max() > 1 or len(parts) < least_parts * is_head.sum() * 0.9:
        return False
    parts = parts[groups[parts].argsort(kind="stable")]
    starts = indices(is_new(groups[parts]))
    heads, parts = heads[groups[parts[starts]]], valued[parts]
    bits = sums.weigh(heads, parts, starts)
    if (bits > 0).mean() < _LEAST_SHARE or np.sort(bits[bits > 0])[:-1].sum() < _LEAST_BITS:
        return False
    for head, own in zip(heads.tolist(), np.split(parts, starts[1:]), strict=True):
        if head not in sums.parts:
            sums.accept(head, own)
    return True


def _mostly(flags: Bools, members: Ints, is_counted: Bools) -> Bools:
    """Say for each line whether most counted lines with its member are flagged."""
    votes = np.bincount(members, np.where(flags, 1, -1) * is_counted)
    mostly: Bools = votes[members] > 0
    return mostly
