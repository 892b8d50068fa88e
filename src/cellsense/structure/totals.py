"""Finds the totals along one axis of a table, from arithmetic, formulas and the network."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from cellsense.arrays import Bools, Floats, Ints
from cellsense.errors import CellsenseError
from cellsense.layout import Total
from cellsense.ranges import Range
from cellsense.sheet import Kind
from cellsense.structure.arithmetic import agree, evidence, find_runs, resolutions
from cellsense.structure.cues import Cue
from cellsense.values import Values

_WITNESSES = 24
_MOST_LEVELS = 8
_MOST_RECURRING_LABELS = 12
_AREA = r"\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?"
_SUM = re.compile(rf"\+?(?:SUM\(|SUBTOTAL\((?:10)?9,|(?={_AREA}\+))({_AREA}(?:[,+]{_AREA})*)\)?")


@dataclass(frozen=True, eq=False)
class Lines:
    """The rows of a table's body, or its data columns, with what is known of each."""

    axis: int
    places: Ints  # each line's slot along the axis
    cells: Ints  # [lines, witnesses]: its data cells, or -1
    cues: Ints
    chances: Floats  # the network's, that it is a total
    stands_out: Bools  # bold, or without a label
    groups: Ints  # changes where a section or an outer label does
    leaves: Ints  # equal for lines whose innermost labels are


def numbers_of(values: Values, cells: Ints) -> Floats:
    """Give the number in each cell, and NaN where there is none."""
    return np.where(
        (cells >= 0) & (values.kinds[cells] == Kind.NUMBER), values.numbers[cells], np.nan
    )


class TotalFinder:
    """Collects the totals among `lines`. Here a line is an index into them."""

    def __init__(self, values: Values, lines: Lines) -> None:
        self.values, self.lines = values, lines
        self.parts: dict[int, Ints] = {}
        self.proven: set[int] = set()
        sample = numbers_of(values, lines.cells[:: len(lines.cells) // 50 + 1])
        usable = np.flatnonzero((sample == sample).any(0))
        self._witnesses = usable[:: len(usable) // _WITNESSES + 1]
        self._matrix = numbers_of(values, lines.cells[:, self._witnesses])
        self._steps = resolutions(self._matrix)
        self._is_cued = (lines.cues & (Cue.TOTAL_WORD | Cue.ALL) > 0) | (lines.chances > 0.5)
        by_chance = np.log2(len(lines.cells)) + 13
        self._needed = np.select([self._is_cued, lines.stands_out], [2.0, 8.0], by_chance)
        self._needed[lines.cues & Cue.TOTAL_ALONE > 0] = 0
        # A line leaves the search once it is a part: its total stands for it from then on.
        self._is_free = (self._matrix == self._matrix).any(1) & (lines.cues & Cue.OF_WHICH == 0)

    def find(self) -> None:
        """Find totals that are proven, then those that are only stated, then totals of those."""
        for line, parts in self._formulas():
            self._accept(line, parts, proven=True)
        self._search()
        if self._accept_stated():
            self._search()

    def check_parents(self, parents: Ints) -> None:
        """Accept each line that sums its children; `parents` has each line's parent, or -1."""
        children = np.flatnonzero(parents >= 0)
        if not len(children):
            return
        children = children[np.argsort(parents[children], kind="stable")]
        heads, starts = np.unique(parents[children], return_index=True)
        parts = np.nan_to_num(self._matrix[children])
        sums, counts = (np.add.reduceat(array, starts) for array in (parts, 1 * (parts != 0)))
        adds_up = evidence(self._matrix[heads], sums, counts, self._steps) >= 0
        is_of_which = np.logical_or.reduceat(self.lines.cues[children] & Cue.OF_WHICH > 0, starts)
        for line, group, holds, partial in zip(
            heads.tolist(), np.split(children, starts[1:]), adds_up, is_of_which, strict=True
        ):
            if holds and not (partial and len(group) == 1):
                self._accept(line, group, proven=True)
            elif line in self.parts and line not in self.proven:
                self.parts[line] = group

    def override(self, place: int, is_total: bool) -> None:
        """Take the user's word on the line at a slot."""
        for line in np.flatnonzero(self.lines.places == place).tolist():
            if not is_total:
                self.parts.pop(line, None)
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
            filled = np.flatnonzero(cells >= 0)
            positions = along[cells[filled]]
            for line, cell in enumerate(cells.tolist()):
                areas = _summed_areas(sheet.formulas[cell]) if cell in sheet.formulas else []
                in_line = all(a[1 - axis] == a[3 - axis] - 1 == across[cell] for a in areas)
                if areas and in_line and line not in self.parts:
                    spans = (positions.searchsorted(area[axis::2]) for area in areas)
                    parts = np.concatenate([filled[start:stop] for start, stop in spans])
                    parts = parts[(parts != line) & self._is_free[parts]]
                    if len(parts):
                        yield line, parts

    def _search(self) -> None:
        """Search all free lines, and those under each recurring label, as in Total > Men."""
        labels, counts = np.unique(self.lines.leaves, return_counts=True)
        recurring = labels[counts > 2] if 1 < len(labels) <= _MOST_RECURRING_LABELS else labels[:0]
        for _ in range(_MOST_LEVELS):
            before = len(self.parts)
            self._search_among(np.flatnonzero(self._is_free))
            if len(self.parts) == before:
                break
        for label in recurring:
            is_alike = (self.lines.leaves == label) & (self._matrix == self._matrix).any(1)
            self._search_among(np.flatnonzero(is_alike))

    def _search_among(self, lines: Ints) -> None:
        if len(lines) < 2:
            return
        needed = self._needed.copy()
        needed[list(self.parts)] = np.inf
        for run in find_runs(self._matrix[lines], self._steps, needed[lines], self._is_cued[lines]):
            self._accept(int(lines[run.line]), lines[run.start : run.stop], proven=True)

    def _accept_stated(self) -> bool:
        """Accept the lines that say they are totals, unless their numbers say otherwise."""
        lines, before = self.lines, len(self.parts)
        is_alone = lines.cues & Cue.TOTAL_ALONE > 0
        is_worded = (lines.cues & Cue.TOTAL_WORD > 0) & (lines.chances > 0.5)
        is_worded |= (lines.cues & Cue.ALL > 0) & (lines.chances > 0.8)
        for line in np.flatnonzero(is_alone | is_worded).tolist():
            if line in self.parts:
                continue
            parts = self._natural_parts(line)
            own, others = np.abs(self._matrix[line]), np.abs(self._matrix[parts])
            largest = np.fmax.reduce(others, 0, initial=0)
            dominates = len(parts) > 0 and (own >= largest).sum() > (own < largest).sum()
            at_edge = line in (0, len(is_alone) - 1)
            if dominates or (is_alone[line] and (at_edge or lines.chances[line] > 0.3)):
                self._accept(line, parts, proven=False)
        return len(self.parts) > before

    def _natural_parts(self, line: int) -> Ints:
        """Take the lines back to the last total, or else on to the next, or else those totals."""
        cues, groups, count = self.lines.cues, self.lines.groups, len(self._is_free)
        for lines in (range(line - 1, -1, -1), range(line + 1, count)):
            parts = []
            for other in lines:
                if other in self.parts or cues[other] & Cue.TOTAL_ALONE:
                    break
                if self._is_free[other]:
                    parts.append(other)
                elif self._matrix[other].any(where=self._matrix[other] == self._matrix[other]):
                    if not cues[other] & Cue.OF_WHICH:
                        break
            near = [other for other in parts if groups[other] == groups[line]]
            if parts and (near or line in (0, count - 1) or groups[line - 1] != groups[line]):
                return np.array(sorted(near or parts))
        free = np.flatnonzero(self._is_free)
        return free[free != line] if line in (0, count - 1) else free[:0]

    def compare(self, groups: dict[int, Ints]) -> tuple[Floats, Floats, Bools, Bools]:
        """Set lines against their parts in every witness.

        Returns their numbers, the sums, where the two agree, and where a part is missing.
        """
        cells, sizes = self.lines.cells, np.array([len(parts) for parts in groups.values()])
        part_cells = cells[np.fromiter(chain.from_iterable(groups.values()), np.intp)]
        parts, stated = (
            numbers_of(self.values, part_cells),
            numbers_of(self.values, cells[list(groups)]),
        )
        starts = sizes.cumsum() - sizes
        sums = np.add.reduceat(np.nan_to_num(parts), starts)
        steps = np.maximum(resolutions(parts), resolutions(stated.T)[:, None] * self.lines.axis)
        is_missing = np.logical_or.reduceat((parts != parts) & (part_cells >= 0), starts)
        return stated, sums, agree(stated, sums, sizes[:, None], steps), is_missing


def _summed_areas(formula: str) -> list[Range]:
    match = _SUM.fullmatch(formula.replace(" ", "").upper())
    try:
        return [Range.parse(area) for area in re.split("[,+]", match[1])] if match else []
    except CellsenseError:  # such as row 0
        return []
