"""Finds the totals along one axis of a table, from arithmetic, formulas and the network."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices, or_zero
from cellsense.core.ranges import Range
from cellsense.errors import CellsenseError
from cellsense.structure.layout import Total
from cellsense.structure.totals.arithmetic import (
    evidence,
    find_runs,
    find_scattered_parts,
    resolutions,
)
from cellsense.text.cues import Cue
from cellsense.values import Values

_WITNESSES = 32
_LEAST_WITNESSES, _MOST_SCATTERED = 12, 80
_MOST_LEVELS = 8
_MOST_RECURRING_LABELS = 40
_MOST_FORMULAS = 300
_BITS_FOR_ANOTHER = 7.0
_REACH = 256
_AREA = r"\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?"
_SUM = re.compile(rf"\+?(?:SUM\(|SUBTOTAL\((?:10)?9,|(?={_AREA}\+))({_AREA}(?:[,+]{_AREA})*)\)?")


@dataclass(frozen=True, eq=False)
class SummedLines:
    """The rows of a table's body, or its data columns, with what is known of each."""

    axis: int
    places: Ints  # each line's slot along the axis
    cells: Ints  # [lines, witnesses]: its data cells, or -1
    cues: Ints
    chances: Floats  # the network's, that it is a total
    stands_out: Bools  # bold, or without a label
    groups: Ints  # changes where a section or an outer label does
    leaves: Ints  # equal for lines whose innermost labels are


class TotalFinder:
    """Collects the totals among `lines`. Here a line is an index into them."""

    def __init__(self, values: Values, lines: SummedLines) -> None:
        self.values, self.lines = values, lines
        self.parts: dict[int, Ints] = {}
        self.proven: set[int] = set()
        self.other_breakdowns: list[Ints] = []
        sample = values.numbers_at(lines.cells[:: len(lines.cells) // 50 + 1])
        usable = indices((sample == sample).any(0))
        self._witnesses = usable[:: len(usable) // _WITNESSES + 1]
        self._matrix = values.numbers_at(lines.cells[:, self._witnesses])
        self._steps = resolutions(self._matrix)
        self._is_cued = (lines.cues & (Cue.TOTAL_WORD | Cue.ALL) > 0) | (lines.chances > 0.5)
        self._is_marked = self._is_cued | lines.stands_out
        self._needed = np.where(lines.stands_out, 8, math.log2(len(lines.cells)) + 13)
        self._needed[self._is_cued] = 2
        self._needed[lines.cues & Cue.TOTAL_ALONE > 0] = 0
        # A line leaves the search once it is a part: its total stands for it from then on.
        self._has_numbers = (self._matrix == self._matrix).any(1)
        self._is_free = self._has_numbers & (lines.cues & Cue.OF_WHICH == 0)
        self._is_spent = np.zeros(len(lines.cells), bool)  # a total or a part

    def find(self) -> None:
        """Find totals that are proven, then those that are only stated, then totals of those."""
        for line, parts in self._formulas():
            self._accept(line, parts, proven=True)
        self._search()
        self._search_scattered()
        if self._accept_stated():
            self._search()

    def check_parents(self, families: dict[int, Ints]) -> None:
        """Accept each line that sums its children."""
        if not families:
            return
        heads, children = list(families), np.concatenate(list(families.values()))
        starts = np.cumsum([0, *map(len, families.values())])[:-1]
        parts = or_zero(self._matrix[children])
        sums, counts = (np.add.reduceat(array, starts) for array in (parts, 1 * (parts != 0)))
        adds_up = evidence(self._matrix[heads], sums, counts, self._steps) >= 0
        for (line, group), holds in zip(families.items(), adds_up, strict=True):
            if holds and not (len(group) == 1 and self.lines.cues[group[0]] & Cue.OF_WHICH):
                self._accept(line, group, proven=True)
            elif line in self.parts and line not in self.proven:
                self.parts[line] = group

    def override(self, place: int, is_total: bool) -> None:
        """Take the user's word on the line at a slot."""
        for line in indices(self.lines.places == place).tolist():
            if not is_total:
                self.parts.pop(line, None)
                self.proven.discard(line)
            elif line not in self.parts:
                self._accept(line, self._natural_parts(line), proven=False)

    def totals(self) -> list[Total]:
        """List what was found, by slot."""
        places = self.lines.places
        return [
            Total(self.lines.axis, int(places[line]), places[parts], line in self.proven)
            for line, parts in sorted(self.parts.items())
        ]

    def _accept(self, line: int, parts: Ints, *, proven: bool) -> None:
        self.parts[line] = parts
        self._is_free[parts] = False
        self._is_spent[parts] = self._is_spent[line] = True
        if proven:
            self.proven.add(line)

    def _formulas(self) -> Iterator[tuple[int, Ints]]:
        """Find the lines whose cells are a SUM, or an addition, of cells in line with them."""
        sheet, axis = self.values.sheet, self.lines.axis
        if not sheet.formulas or not len(self._witnesses):
            return
        along, across = (sheet.rows, sheet.columns) if axis == 0 else (sheet.columns, sheet.rows)
        for witness in dict.fromkeys(self._witnesses[[0, len(self._witnesses) // 2]].tolist()):
            cells = self.lines.cells[:, witness]
            filled = indices(cells >= 0)
            positions = along[cells[filled]]
            computed = [line for line, cell in enumerate(cells.tolist()) if cell in sheet.formulas]
            if len(computed) > _MOST_FORMULAS:  # a computed column, whose totals stand out
                computed = [line for line in computed if self._is_marked[line]]
            for line, cell in zip(computed, cells[computed].tolist(), strict=True):
                areas = _summed_areas(sheet.formulas[cell])
                in_line = all(a[1 - axis] == a[3 - axis] - 1 == across[cell] for a in areas)
                if areas and in_line and line not in self.parts:
                    spans = (positions.searchsorted(area[axis::2]) for area in areas)
                    parts = np.concatenate([filled[start:stop] for start, stop in spans])
                    parts = parts[(parts != line) & self._is_free[parts]]
                    if len(parts):
                        yield line, parts

    def _search(self) -> None:
        """Search all free lines, and those under each recurring label, as in Total > Men."""
        for _ in range(_MOST_LEVELS):
            if not self._search_among(indices(self._is_free), again=True):
                break
        if not self._is_cued.any():
            return
        leaves, open_cues = self.lines.leaves, self._is_cued.copy()
        open_cues[list(self.parts)] = False
        for label in list(dict.fromkeys(leaves[open_cues].tolist()))[:_MOST_RECURRING_LABELS]:
            if 2 < (alike := (leaves == label) & self._has_numbers).sum() < len(leaves):
                self._search_among(indices(alike))

    def _search_among(self, lines: Ints, *, again: bool = False) -> bool:
        if len(lines) < 2:
            return False
        needed = self._needed.copy()
        needed[list(self.parts)] = np.inf
        if again:
            needed[[line for line in self.proven if self.parts[line][0] > line]] = _BITS_FOR_ANOTHER
        runs = find_runs(self._matrix[lines], self._steps, needed[lines], self._is_cued[lines])
        # Takings, Costs, Result: a lone, plain line before two that add up to it is a subtraction.
        is_marked = self._is_marked[lines]
        if len(runs) == 1 and runs[0].stop == runs[0].line + 3 and not is_marked[runs[0].line]:
            return False
        for run in runs:
            line, parts = int(lines[run.line]), lines[run.start : run.stop]
            if line not in self.parts:
                self._accept(line, parts, proven=True)
            elif parts[0] > line:  # by sex, then by age: the finest breakdown counts as its parts
                self._is_free[parts], self._is_spent[parts] = False, True
                other, self.parts[line] = sorted((parts, self.parts[line]), key=len)
                self.other_breakdowns.append(other)
        return bool(runs)

    def _search_scattered(self) -> None:
        """Find the lines whose parts are not side by side, the smallest totals first."""
        if len(self._witnesses) < _LEAST_WITNESSES or not 3 < len(self._matrix) < _MOST_SCATTERED:
            return
        known = or_zero(self._matrix)
        is_below = (known[None] <= known[:, None]).mean(2) > 0.9
        np.fill_diagonal(is_below, False)
        for line in np.argsort(known.sum(1)).tolist():
            others = indices(is_below[line] & self._is_free & known.any(1))
            if line in self.parts or not 1 < len(others) < known.shape[1] - 3:
                continue
            parts, bits = find_scattered_parts(self._matrix[line], known[others], self._steps)
            # Two plain lines that a third is the sum of may as well be a subtraction.
            is_last = len(parts) > 1 and others[parts[-1]] < line
            if bits > 40 and len(parts) > 2 - (self._is_marked[line] or is_last):
                self._accept(line, others[parts], proven=True)

    def _accept_stated(self) -> bool:
        """Accept the lines that look like totals, unless their numbers say otherwise."""
        lines, before = self.lines, len(self.parts)
        is_alone = lines.cues & Cue.TOTAL_ALONE > 0
        is_worded = lines.cues & (Cue.TOTAL_WORD | Cue.ALL) > 0
        # A column called "Total" is as often a product, such as an invoice's quantity by price.
        least = np.where(is_alone, 0.5 * lines.axis, np.where(is_worded, 0.5, 0.8))
        for line in indices(lines.chances >= least).tolist():
            if line in self.parts:
                continue
            parts = self._natural_parts(line)
            own = np.abs(self._matrix[line])
            largest = np.fmax.reduce(np.abs(self._matrix[parts]), 0, initial=0)
            dominates = len(parts) > lines.axis and (own >= largest).sum() > (own < largest).sum()
            stands_apart = line in (0, len(least) - 1) or lines.stands_out[line]
            is_clear = (
                stands_apart or lines.chances[line] > 0.3
                if is_alone[line]
                else stands_apart and lines.chances[line] > 0.85
            )
            if dominates or (is_clear and not lines.axis):
                self._accept(line, parts, proven=False)
        return len(self.parts) > before

    def _natural_parts(self, line: int) -> Ints:
        """Take the lines with its label in other groups, or else the free run beside it."""
        cues, groups, leaves = self.lines.cues, self.lines.groups, self.lines.leaves
        near = slice(max(line - 1, 0), line + 2)
        if ((cues[near] & Cue.TOTAL_WORD > 0) & (groups[near] == groups[line])).sum() > 1:
            around = slice(max(line - _REACH, 0), line + _REACH)
            alike = (leaves[around] == leaves[line]) & (cues[around] & Cue.TOTAL_WORD == 0)
            if alike.any():
                return indices(alike) + around.start
        at_edge = line in (0, len(cues) - 1)
        for step in (-1, 1):
            parts = self._free_run(line, step)
            own = parts[groups[parts] == groups[line]]
            starts_group = step < 0 and not at_edge and groups[line + 1] == groups[line]
            if len(own) or (len(parts) and not starts_group):
                return own if len(own) and not at_edge else parts
        free = indices(self._is_free & at_edge)
        return np.compress(free != line, free)

    def _free_run(self, line: int, step: int) -> Ints:
        """List the free lines from `line` back (-1) or on (1), up to another total or its parts."""
        reach = _REACH
        while True:
            lines = (
                np.arange(max(line - reach, 0), line)[::-1]
                if step < 0
                else np.arange(line + 1, min(line + reach, len(self._is_free)))
            )
            is_stop = self._is_spent[lines] | (self.lines.cues[lines] & Cue.TOTAL_ALONE > 0)
            if is_stop.any() or len(lines) < reach - 1:
                lines = lines[: is_stop.argmax()] if is_stop.any() else lines
                return np.compress(self._is_free[lines], lines)[::step]
            reach *= 16


def _summed_areas(formula: str) -> list[Range]:
    match = _SUM.fullmatch(formula.replace(" ", "").upper())
    try:
        return [Range.parse(area) for area in re.split("[,+]", match[1])] if match else []
    except CellsenseError:  # such as row 0
        return []
