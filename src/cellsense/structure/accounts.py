"""Settles which values to leave out of a sum, and which totals do not add up."""

from dataclasses import dataclass, field

import numpy as np

from cellsense.arrays import Bools, Ints
from cellsense.layout import Total
from cellsense.structure.cues import Cue
from cellsense.structure.totals import TotalFinder

_MOST_WARNINGS = 5
_SLIP = 0.1  # a total this close to complete parts is mistyped, not the total of further parts


@dataclass
class Accounts:
    """The totals of one table, with masks by slot as `Layout` has them."""

    is_total: Bools
    is_redundant: Bools
    set_aside: Bools  # [axes, height, width]
    totals: list[Total] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def enter(self, finder: TotalFinder, across: Ints, parents: Ints | None = None) -> None:
        """Record the totals of lines whose witnesses lie at the slots `across`."""
        lines = finder.lines
        is_total, is_redundant, set_aside = (
            mask.T if lines.axis else mask
            for mask in (self.is_total, self.is_redundant, self.set_aside[lines.axis])
        )
        self.totals += finder.totals()
        is_total[np.ix_(lines.places[list(finder.parts)], across)] = True
        groups = {line: parts for line, parts in finder.parts.items() if len(parts)}
        groups |= _partial_groups(finder, parents)
        if not groups:
            return
        heads = np.array(list(groups))
        stated, sums, agrees, is_missing = finder.compare(groups)
        is_flagged = np.array([line in finder.parts for line in groups])[:, None]
        is_near = np.abs(stated - sums) < _SLIP * np.abs(stated)
        is_short = ~agrees & (np.abs(stated) > np.abs(sums)) & (is_missing | ~is_near | ~is_flagged)
        for mask in (is_redundant, set_aside):
            mask[np.ix_(lines.places[heads], across)] |= ~is_short & is_flagged
        is_inside = is_short | (agrees & ~is_flagged)
        for index in np.flatnonzero(is_inside.any(1)).tolist():
            set_aside[np.ix_(lines.places[groups[heads[index]]], across[is_inside[index]])] = True
        is_stated = (lines.cues[heads] & Cue.TOTAL_WORD > 0) | [
            line in finder.proven for line in groups
        ]
        is_wrong = is_flagged & is_stated[:, None] & ~agrees & ~is_missing & (sums != 0)
        is_wrong &= np.abs(stated) > 0.75 * np.abs(sums)  # or else it is a rate or an average
        sheet = finder.values.sheet
        for index, witness in np.argwhere(is_wrong)[: max(_MOST_WARNINGS - len(self.warnings), 0)]:
            self.warnings.append(
                f"{sheet.name}!{sheet.ref(lines.cells[heads[index], witness])}: the total is "
                f"{stated[index, witness]:.12g}, but its parts add up to {sums[index, witness]:.12g}"
            )


def _partial_groups(finder: TotalFinder, parents: Ints | None) -> dict[int, Ints]:
    """Group the children under each parent that is no total: they are "of which" rows."""
    if parents is None:
        return {}
    children = np.flatnonzero((parents >= 0) & ~np.isin(parents, list(finder.parts)))
    children = children[np.argsort(parents[children], kind="stable")]
    heads, starts = np.unique(parents[children], return_index=True)
    return dict(zip(heads.tolist(), np.split(children, starts[1:]), strict=False))
