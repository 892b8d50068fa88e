"""Settles which values to leave out of a sum, and which totals do not add up."""

from dataclasses import dataclass, field

import numpy as np

from cellsense.core.arrays import Bools, Ints, or_zero
from cellsense.structure.layout import Total
from cellsense.structure.totals.arithmetic import agree, resolutions
from cellsense.structure.totals.finder import TotalFinder
from cellsense.text.cues import Cue

_MOST_WARNINGS = 5
_FAR_OFF = 0.3
_SLIP = 0.1  # a total this close to complete parts is mistyped, not the total of further parts


@dataclass
class Accounts:
    """The totals of one table, with masks by slot as `Layout` has them."""

    is_total: Bools
    set_aside: Bools  # [axes, height, width]
    totals: list[Total] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def enter(self, finder: TotalFinder, across: Ints, families: dict[int, Ints]) -> None:
        """Record the totals of lines whose witnesses lie at the slots `across`.

        `families` has the children of each parent. Those of no total are "of which" rows.
        """
        if not finder.parts and not families and not finder.other_breakdowns:
            return
        lines = finder.lines
        masks = self.is_total, self.set_aside[lines.axis]
        is_total, set_aside = (mask.T if lines.axis else mask for mask in masks)
        self.totals += finder.totals()
        is_total[lines.places[list(finder.parts), None], across] = True
        for parts in finder.other_breakdowns:
            set_aside[lines.places[parts, None], across] = True
        groups = {line: parts for line, parts in finder.parts.items() if len(parts)}
        groups |= {head: parts for head, parts in families.items() if head not in finder.parts}
        if not groups:
            return
        heads, parts = np.array(list(groups)), np.concatenate(list(groups.values()))
        sizes = np.array(list(map(len, groups.values())))
        starts = sizes.cumsum() - sizes
        stated, numbers = (finder.values.numbers_at(lines.cells[each]) for each in (heads, parts))
        sums = np.add.reduceat(or_zero(numbers), starts)
        steps = np.maximum(resolutions(numbers), resolutions(stated.T)[:, None] * lines.axis)
        agrees = agree(stated, sums, sizes[:, None], steps)
        is_missing = np.logical_or.reduceat(
            (numbers != numbers) & (lines.cells[parts] >= 0), starts
        )
        is_near = np.abs(stated - sums) < _SLIP * np.abs(stated)
        # A rate or an average lies among its parts, and is not meant to be their sum.
        is_amount = np.abs(stated) > np.fmax.reduceat(np.abs(numbers), starts)
        is_flagged = np.array([line in finder.parts for line in groups])[:, None]

        is_short = ~agrees & (np.abs(stated) > np.abs(sums))
        is_short &= is_missing | (is_amount & ~(is_near & is_flagged))
        set_aside[lines.places[heads, None], across] |= is_flagged & ~is_short
        is_counted = is_short | (agrees & ~is_flagged)
        set_aside[lines.places[parts, None], across] |= np.repeat(is_counted, sizes, 0)

        # Where a total is far off everywhere, it is more likely that its parts were mistaken.
        is_claimed = (lines.cues[heads] & Cue.TOTAL_WORD > 0)[:, None] & (
            np.abs(stated - sums) < _FAR_OFF * np.abs(stated)
        )
        is_claimed |= np.array([line in finder.proven for line in groups])[:, None]
        is_wrong = is_flagged & is_claimed & is_amount & ~agrees & ~is_missing
        sheet = finder.values.sheet
        for index, witness in np.argwhere(is_wrong)[:_MOST_WARNINGS]:
            cell = int(lines.cells[heads[index], witness])
            if cell not in sheet.formulas and len(self.warnings) < _MOST_WARNINGS:
                self.warnings.append(
                    f"{sheet.name}!{sheet.ref(cell)}: the total is {stated[index, witness]:.12g}, "
                    f"but its parts add up to {sums[index, witness]:.12g}"
                )
