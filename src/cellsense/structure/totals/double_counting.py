"""Settles which lines overlap others, and which totals their parts do not add up to."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices, or_zero
from cellsense.core.cells import DATA
from cellsense.structure.layout import Total
from cellsense.structure.totals.arithmetic import agree, resolutions
from cellsense.structure.wording import label_cues
from cellsense.text.cues import Cue
from cellsense.text.measures import Measure, is_adjustment, measure_of
from cellsense.values import Values

_MOST_WARNINGS = 5
_FAR_OFF = 0.3
_NEAR = 0.1  # children this close to their parent are all of it, and not a selection
_MOST_HEADERS = 8


class _Sums(NamedTuple):
    """Some lines beside the sums of their parts. Each array is [lines, witnesses]."""

    cells: Ints
    stated: Floats
    shown: Floats
    agrees: Bools
    has_gap: Bools  # a part is a mark such as ".."
    is_largest: Bools  # unlike a rate or an average, which lies among its parts

    def is_within(self, share: float) -> Bools:
        """Say where the sum is off by less than a share of what is stated."""
        return np.abs(self.stated - self.shown) < share * np.abs(self.stated)


class Accounts:
    """The totals of one table, with masks by slot as `Layout` has them."""

    def __init__(self, values: Values, grid: Ints, roles: Ints) -> None:
        self.totals: list[Total] = []
        self.is_total = np.zeros(grid.shape, bool)
        self.set_aside = np.zeros((2, *grid.shape), bool)
        self.unmet: dict[int, float] = {}
        self.warnings: list[str] = []
        self._values, self._grid, self._roles = values, grid, roles

    def enter(
        self,
        axis: int,
        across: Ints,
        totals: Sequence[Total],
        families: Mapping[int, Ints] | None = None,
        other_breakdowns: Sequence[Ints] = (),
    ) -> None:
        """Record the totals among rows (axis 0) or columns (1). Every line is given by its slot.

        Args:
            axis: The direction in which the totals sum.
            across: The lines of the other axis that hold their numbers.
            totals: The lines that sum, or average, others.
            families: The children of each parent, be it a total or not.
            other_breakdowns: Runs of lines that divide up a total again, besides its parts.
        """
        if not totals and not families and not other_breakdowns:
            return
        lines = _Lines(self._values, self._grid, self._roles, axis, across)
        sums = {total.line: total.parts for total in totals if total.is_sum and len(total.parts)}
        flagged = {total.line for total in totals}
        families = families or {}
        divided, inside = lines.settle({h: c for h, c in families.items() if h not in flagged})
        sums |= divided
        if heads := flagged & families.keys():
            children = np.concatenate([families[head] for head in heads])
            of_which = set(children[lines.has_cue(children, Cue.OF_WHICH)].tolist())
            for head in heads if of_which else ():
                rest = set(families[head].tolist()) - _below([head], sums)
                inside += rest if rest & of_which else ()
        repeated = _repeated([*inside, *chain(*other_breakdowns)], sums, families)

        self.totals += totals
        is_total, set_aside = (m.T if axis else m for m in (self.is_total, self.set_aside[axis]))
        is_total[np.ix_(np.array(list(flagged), int), across)] = True
        averages = [total.line for total in totals if not total.is_sum]
        set_aside[np.ix_(np.array([*sums, *averages, *repeated], int), across)] = True
        if not axis:
            bare = lines.cells(np.array(list(flagged - {*sums, *averages}), int))
            self.unmet |= dict.fromkeys(bare[bare >= 0].tolist(), np.nan)
        if repeated:
            is_counted = np.ones(len(is_total), bool)
            is_counted[list(repeated)] = False
            sums = {line: parts[is_counted[parts]] for line, parts in sums.items()}
        if sums := {line: parts for line, parts in sums.items() if len(parts)}:
            self._check(lines, sums, totals)

    def _check(self, lines: "_Lines", sums: Mapping[int, Ints], totals: Sequence[Total]) -> None:
        """Note each sum that is not met, and warn of those that look like slips."""
        heads, found = np.array(list(sums)), lines.add_up(sums)
        is_unmet = ~found.agrees & (found.is_largest | found.has_gap) & ~np.isnan(found.stated)
        if not is_unmet.any():
            return
        is_unmet &= ~lines.is_rate(found.cells, heads, indices(is_unmet.any(0)))
        for index in indices(is_unmet.any(1)).tolist() if lines.axis else ():
            line = int(heads[index])
            is_unmet[index] &= not any(map(lines.names_a_rate, [line, *sums[line].tolist()]))
        self.unmet |= zip(
            found.cells[is_unmet].tolist(), found.shown[is_unmet].tolist(), strict=True
        )

        # Where a total is far off everywhere, it is more likely that its parts were mistaken.
        is_worded = lines.has_cue(heads, Cue.TOTAL_WORD) & np.isin(heads, [t.line for t in totals])
        is_proven = np.isin(heads, [total.line for total in totals if total.adds_up])
        is_claimed = (is_worded | is_proven)[:, None] & found.is_within(_FAR_OFF)
        # Far below its parts, in a measure that adds up nowhere, it counts what they share once.
        is_additive = found.agrees.any(0) | (np.abs(found.stated) > np.abs(found.shown))
        is_claimed |= is_proven[:, None] & is_additive
        is_wrong = is_unmet & is_claimed & ~found.has_gap & (found.shown != 0)
        if lines.axis:  # columns that seldom add up are unlike measures
            is_wrong &= (found.agrees.sum(1) >= is_wrong.sum(1))[:, None]
        sheet = self._values.sheet
        for place in map(tuple, np.argwhere(is_wrong)[:_MOST_WARNINGS]):
            cell = int(found.cells[place])
            if cell not in sheet.formulas and len(self.warnings) < _MOST_WARNINGS:
                self.warnings.append(
                    f"{sheet.name}!{sheet.ref(cell)}: the total is {found.stated[place]:.12g}, "
                    f"but its parts add up to {found.shown[place]:.12g}"
                )


class _Lines:
    """The rows of a table, or its columns, with their numbers in the *witnesses* `across`."""

    def __init__(self, values: Values, grid: Ints, roles: Ints, axis: int, across: Ints) -> None:
        self.axis, self._values, self._across = axis, values, across
        self._grid, self._roles = (grid.T, roles.T) if axis else (grid, roles)

    def cells(self, lines: Ints) -> Ints:
        """Give the data cells of some lines. A merged one is in the first line that it spans."""
        slots = lines[:, None], self._across
        cells = np.where(self._roles[slots] == DATA, self._grid[slots], -1)
        if len(self._values.sheet.merges):
            before = self._grid[lines[:, None] - 1, self._across]
            cells[(before == cells) & (lines > 0)[:, None]] = -1
        return cells

    def has_cue(self, lines: Ints, cue: int) -> Bools:
        """Say which lines have a header with a cue."""
        headers = np.where(self._roles[lines] == DATA, -1, self._grid[lines])
        return np.asarray((label_cues(self._values, headers) & cue).any(1))

    def add_up(self, groups: Mapping[int, Ints]) -> _Sums:
        """Set each line beside the sum of its parts."""
        cells = self.cells(np.array(list(groups)))
        parts = self.cells(np.concatenate(list(groups.values())))
        sizes = np.array(list(map(len, groups.values())))
        starts = sizes.cumsum() - sizes
        stated, numbers = map(self._values.numbers_at, (cells, parts))
        shown = np.add.reduceat(or_zero(numbers), starts)
        steps = np.maximum(resolutions(numbers), resolutions(stated.T)[:, None] * self.axis)
        return _Sums(
            cells,
            stated,
            shown,
            agrees=agree(stated, shown, sizes[:, None], steps),
            has_gap=np.logical_or.reduceat(np.isnan(numbers) & (parts >= 0), starts),
            is_largest=np.abs(stated) > np.maximum.reduceat(np.abs(or_zero(numbers)), starts),
        )

    def settle(self, families: Mapping[int, Ints]) -> tuple[dict[int, Ints], list[int]]:
        """Of parents that are no totals, find those made up of their children.

        Also list the children that are only a part of their parent, as "of which" rows are. A
        parent whose numbers lie among its children's, as a rate's do, is neither. Nor is one
        whose children are taken from it, as in "Less: returns".
        """
        divided: dict[int, Ints] = {}
        inside: list[int] = []
        if not families:
            return divided, inside
        heads, found = np.array(list(families)), self.add_up(families)
        votes = np.abs(found.stated) > 0
        amounts = votes & ~self.is_rate(found.cells, heads, indices(votes.any(0)))
        votes = np.where(amounts.any(1, keepdims=True), amounts, votes)

        def holds(flags: Bools) -> Bools:
            return np.asarray(2 * (flags & votes).sum(1) >= np.maximum(votes.sum(1), 1))

        is_heading = np.count_nonzero(found.cells >= 0, 1) == 0
        is_whole = holds(found.agrees | found.is_largest & (found.has_gap | found.is_within(_NEAR)))
        is_larger = holds(found.agrees | found.is_largest)
        is_cued = self.has_cue(np.array([lines[0] for lines in families.values()]), Cue.OF_WHICH)
        is_cued &= ~np.isnan(found.stated).all(1)
        for index, (head, children) in enumerate(families.items()):
            if is_heading[index] or (is_whole[index] and len(children) > 1 and not is_cued[index]):
                divided[head] = children
            elif is_cued[index] or (
                is_larger[index] and not any(map(is_adjustment, self._headers(int(children[0]))))
            ):
                inside += children.tolist()
        return divided, inside

    def is_rate(self, cells: Ints, lines: Ints, witnesses: Ints) -> Bools:
        """Mark the `cells` of some lines that are percentages, or headed as rates or codes.

        Headers are read only for the `witnesses` given.
        """
        is_rate = self._values.is_percent(cells)
        above = slice(lines.min()), self._across[witnesses]
        headers = np.where(self._roles[above] == DATA, -1, self._grid[above])
        headers = headers[(headers >= 0).any(1)]
        for witness, own in zip(witnesses.tolist(), headers.T.tolist(), strict=True):
            labels = self._values.labels([cell for cell in own if cell >= 0][:_MOST_HEADERS])
            kinds = list(map(measure_of, labels))
            if Measure.RATE in kinds or (kinds[-1:] == [Measure.TRAIT] and not self.axis):
                is_rate[:, witness] = True
        return is_rate

    def names_a_rate(self, line: int) -> bool:
        """Say whether a line is headed as a rate."""
        return Measure.RATE in map(measure_of, self._headers(line))

    def _headers(self, line: int) -> list[str]:
        cells, roles = self._grid[line], self._roles[line]
        return self._values.labels(cells[(roles != DATA) & (cells >= 0)][:_MOST_HEADERS])


def _below(lines: Iterable[int], *trees: Mapping[int, Ints]) -> set[int]:
    """Collect the parts or children of some lines, at any depth."""
    found: set[int] = set()
    while lines:
        lines = {n for tree in trees for line in lines if line in tree for n in tree[line].tolist()}
        lines -= found
        found |= lines
    return found


def _repeated(lines: list[int], sums: Mapping[int, Ints], families: Mapping[int, Ints]) -> set[int]:
    """Add to lines that others count all that lies below them, unless a counted total needs it."""
    repeated = set(map(int, lines))
    if below := _below(repeated, sums, families):
        counted = {line: sums[line] for line in sums.keys() - repeated - below}
        repeated |= below - _below(counted, counted)
    return repeated
