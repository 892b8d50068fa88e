"""The parents that the looks and wording of rows suggest, as odds on the network's links."""

import re
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices
from cellsense.structure.relations.leanings import DECISIVE, SLIGHT, STRONG
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.totals.finder import TotalFinder
from cellsense.text.cues import Cue

_WORD = re.compile(r"[\u4e00-\u9fff]{1,2}|[^\W\d_\u4e00-\u9fff]+")


class Suggestion(NamedTuple):
    """The place that the looks of a row suggest for it."""

    other: int  # its parent, or -1
    is_beside: bool  # the row is the sibling of `other` instead
    odds: float
    within: int = -1  # a caption whose section is still to be closed by its total


def suggest_parents(
    lines: LabelledLines, sums: TotalFinder, shown: Ints, is_total: Bools
) -> list[Suggestion]:
    """Suggest a place for each row shown, given which of them are totals."""
    parents, odds = _by_looks(lines, sums)
    parents, odds = shown.searchsorted(parents[shown], "right") - 1, odds[shown]
    is_beside = np.zeros(len(shown), bool)
    # A total that repeats the words of a caption ends that section.
    closers = _closers(lines.values.labels(lines.leaves[shown]), ~lines.has_values[shown], is_total)
    within = np.full(len(shown), -1)
    for closer, caption in closers.items():
        within[caption + 1 : closer] = np.maximum(within[caption + 1 : closer], caption)
        if closer + 1 < len(shown) and closer + 1 not in closers:
            parents[closer + 1], odds[closer + 1], is_beside[closer + 1] = caption, DECISIVE, True
        parents[closer], odds[closer], is_beside[closer] = caption, DECISIVE, False
    return list(map(Suggestion, *(array.tolist() for array in (parents, is_beside, odds, within))))


def _closers(labels: list[str], is_caption: Bools, is_total: Bools) -> dict[int, int]:
    """Give the totals that repeat the last words of a caption, each with that caption."""
    if not is_caption.any() or not is_total.any():
        return {}
    totals = {line: _WORD.findall(labels[line].lower()) for line in indices(is_total).tolist()}
    closers: dict[int, int] = {}
    stops: dict[str, int] = {}
    for caption in indices(is_caption)[::-1].tolist():
        words = _WORD.findall(labels[caption].lower())[-2:]
        tail = "".join(words)
        # One word is too little to know a total by, unless the total has no other but "Total".
        found = [
            (len(own), line)
            for line, own in totals.items()
            if caption < line < stops.get(labels[caption], len(labels))
            and tail in "".join(own)
            and (len(words) > 1 or len(own) == 2)
        ]
        if tail and found:
            closers[min(found)[1]] = caption  # of two captions, the earlier is the outer
        stops[labels[caption]] = caption
    return closers


def _by_looks(lines: LabelledLines, sums: TotalFinder) -> tuple[Ints, Floats]:
    by_indent, parents = lines.apparent_parents
    odds = np.where(parents == by_indent, STRONG, SLIGHT)
    odds[(parents < 0) & (np.append(-1, by_indent[:-1]) < 0)] = 1  # no indentation has just ended
    indents = lines.indents.max(1)
    odds[(parents >= 0) & (indents - indents[parents] == 1)] = 1  # as likely a slip
    is_bold = lines.emphasis % 2 > 0
    if is_bold[0] and lines.has_values[0]:  # elsewhere bold rows are mostly results
        closing = [line for line, parts in sums.parts.items() if parts[0] < line]
        odds[
            (parents >= 0)
            & is_bold[parents]
            & lines.has_values[parents]
            & ~np.isin(parents, closing)
        ] = DECISIVE
        # A bold row's indented rows, once they add up to it, are all that it has.
        full = [line for line, parts in sums.parts.items() if (by_indent[parts] == line).all()]
        parents = np.where(np.isin(parents, full), by_indent, parents)
    is_part = (lines.cues & Cue.OF_WHICH > 0) & (by_indent < 0) & lines.has_values
    wholes = np.maximum.accumulate(np.where(is_part, -1, np.arange(len(lines))))
    parents, odds = np.where(is_part, wholes, parents), np.where(is_part, DECISIVE, odds)
    # A label with no values that looks just like the row after it may be an empty line item.
    looks = lines.emphasis * 8191 + indents * 31 + lines.first_level
    is_item = ~lines.has_values & (np.append(looks[1:], -1) == looks) & lines.has_values[0]
    odds[is_item[parents] & (parents >= 0)] = 1 / SLIGHT
    odds[lines.cues & Cue.TOTAL_WORD > 0] = 1  # totals are set in and out as their author likes
    heads = {line: parts for line, parts in sums.parts.items() if parts[0] == line + 1}
    by_sums = parents.copy()
    for line, parts in heads.items() if len(heads) > 1 else ():
        if (parents[parts] == parents[line]).all():  # only the sum shows the hierarchy
            by_sums[parts], odds[parts] = line, STRONG
    return by_sums, odds
