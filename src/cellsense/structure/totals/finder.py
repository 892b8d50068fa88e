"""Finds the lines that add up to others, by formulas and arithmetic, and gives totals their parts.

What adds up is evidence for the relation network, which says which lines are totals.
"""

import math
import re
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices, is_new, or_zero
from cellsense.core.ranges import Range
from cellsense.errors import CellsenseError
from cellsense.structure.layout import Total
from cellsense.structure.relations.decisions import PLAIN, SUM, SUMMARY, Decisions
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.trees import nearest_ancestors
from cellsense.structure.totals.arithmetic import (
    evidence,
    find_runs,
    find_scattered_parts,
    resolutions,
)
from cellsense.structure.wording import label_cues, label_keys
from cellsense.text.cues import Cue

_WITNESSES, _LARGEST = 32, 3
_LEAST_WITNESSES, _MOST_SCATTERED = 12, 80
_MOST_LEVELS = 8
_MOST_RECURRING_LABELS = 40
_MOST_FORMULAS = 300
_BITS_FOR_ANOTHER, _BITS_FOR_A_PARENT = 6.0, 5.0
_REACH = 256
_AREA = r"\$?[A-Z]{1,3}\$?\d+(?::\$?[A-Z]{1,3}\$?\d+)?"
_SUM = re.compile(rf"\+?(?:SUM\(|SUBTOTAL\((?:10)?9,|(?={_AREA}\+))({_AREA}(?:[,+]{_AREA})*)\)?")


def find_sums(lines: LabelledLines) -> "TotalFinder":
    """Search some lines for all that adds up."""
    finder = TotalFinder(lines)
    finder.find()
    return finder


class TotalFinder:
    """Collects the sums among `lines`. Here a line is an index into them."""

    def __init__(self, lines: LabelledLines) -> None:
        self.lines, self.cues = lines, _inherited_cues(lines)
        self.parts: dict[int, Ints] = {}
        self.other_breakdowns: list[Ints] = []
        # The best evidence that each line sums a run before it, and one after it.
        self.bits = np.zeros((2, len(lines)))
        self.beyond_doubt: set[int] = set()  # stated by a formula, or proved in many witnesses
        self._unproven: set[int] = set()
        sample = lines.values.numbers_at(lines.body[:: len(lines) // 50 + 1])
        usable = indices((sample == sample).any(0))
        self._cells = lines.body[:, usable[:: len(usable) // _WITNESSES + 1]]
        if len(lines.values.sheet.merges):  # a merged value counts once
            self._cells = np.where(is_new(self._cells) & is_new(self._cells.T).T, self._cells, -1)
        self._matrix = lines.values.numbers_at(self._cells)
        self._steps = resolutions(self._matrix)
        self._is_cued = self.cues & (Cue.TOTAL_WORD | Cue.ALL) > 0
        stands_out = _if_rare(lines.emphasis % 2 > 0, 0.5) | _if_rare(lines.leaves < 0, 0.3)
        self._is_marked = self._is_cued | stands_out
        self._needed = np.where(stands_out, 8, math.log2(len(lines)) + 13)
        self._needed[self._is_cued] = 2
        self._needed[self.cues & Cue.TOTAL_ALONE > 0] = 0
        self._has_numbers: Bools = np.asarray((self._matrix == self._matrix).any(1))
        # A line leaves the search once it is a part: its total stands for it from then on.
        self._is_free = self._has_numbers & (self.cues & Cue.OF_WHICH == 0)

    def find(self) -> None:
        """Find the sums that formulas state, then those of runs, then those of scattered lines."""
        if np.count_nonzero(self._has_numbers) < 2:
            return
        for line, parts in self._formulas():
            self.accept(line, parts)
            self.beyond_doubt |= (
                {line} if len(parts) > 1 and parts[-1] - parts[0] < len(parts) else set()
            )
        self._search()
        self._search_scattered()

    def bits_as_parents(self, parents: Ints) -> Floats:
        """Weigh how well each line is the sum of its children, passing over captions."""
        bits, parents = np.zeros(len(parents)), nearest_ancestors(parents, self._has_numbers)
        children = indices((parents >= 0) & self._has_numbers)
        if len(children):
            children = children[parents[children].argsort(kind="stable")]
            starts = indices(is_new(parents[children]))
            heads = parents[children[starts]]
            bits[heads] = np.maximum(self.weigh(heads, children, starts), -4)
        return bits

    @cached_property
    def sizes(self) -> Floats:
        """The sizes of each line's numbers in the few witnesses that hold the largest."""
        sizes = np.abs(or_zero(self._matrix))
        return sizes[:, (-np.log1p(sizes).sum(0)).argsort(kind="stable")[:_LARGEST]]

    def cover_as_parents(self, parents: Ints) -> Floats:
        """Give the share of each line's size that its children's come to."""
        sizes, parents = self.sizes.sum(1), nearest_ancestors(parents, self._has_numbers)
        covered = np.bincount(parents + 1, sizes, len(parents) + 1)[1:]
        return covered / np.where(sizes > 0, sizes, np.inf)

    def weigh(self, lines: Ints, parts: Ints, starts: Ints) -> Floats:
        """Weigh in bits how well each line sums its run of `parts`, from its start to the next."""
        known = or_zero(self._matrix[parts])
        sums, counts = (np.add.reduceat(array, starts) for array in (known, 1 * (known != 0)))
        return evidence(self._matrix[lines], sums, counts, self._steps)

    def settle(self, decisions: Decisions, scopes: Ints, families: dict[int, Ints]) -> list[Total]:
        """Keep the sums that are decided to be totals, and give the other totals parts.

        `scopes` has the first line of each line's group, and `families` each parent's children.
        """
        kinds = decisions.totals
        for line in [line for line in self.parts if kinds[line] != SUM]:
            self._is_free[self.parts.pop(line)] = True
        if not self.parts:
            self.other_breakdowns = []
        self._is_free &= kinds != SUMMARY
        self._check_parents(families, (kinds == PLAIN) & (decisions.chances["totals"] == 1), kinds)
        is_open = kinds == SUM
        is_open[list(self.parts)] = False
        if is_open.any():
            self._is_cued = self._is_marked = is_open
            self._needed = np.where(is_open, 0, np.inf)
            self._search()
        for line in indices(is_open).tolist():
            if line not in self.parts:
                parts = families.get(line)
                self.accept(
                    line, self._likely_parts(line, scopes, kinds) if parts is None else parts
                )
                self._unproven.add(line)
        self._unproven -= self._adding_up({n: self.parts[n] for n in self._unproven}, 0)
        places, axis = self.lines.places, self.lines.axis
        totals = [
            Total(axis, int(places[line]), places[parts], line not in self._unproven)
            for line, parts in self.parts.items()
        ]
        totals += [
            Total(axis, place, places[:0], adds_up=False, is_sum=False)
            for place in places[kinds == SUMMARY].tolist()
        ]
        return sorted(totals, key=lambda total: total.line)

    def _check_parents(self, families: dict[int, Ints], is_denied: Bools, kinds: Ints) -> None:
        """Accept each line that sums its children."""
        open_ = {
            line: children
            for line, children in families.items()
            if line not in self.parts and not is_denied[line] and kinds[line] != SUMMARY
        }
        for line in self._adding_up(open_, _BITS_FOR_A_PARENT):
            if len(open_[line]) > 1 or not self.cues[open_[line][0]] & Cue.OF_WHICH:
                self.accept(line, open_[line])

    def _adding_up(self, groups: dict[int, Ints], least: float) -> set[int]:
        """Pick the lines that are the sum of their group, on at least so many bits."""
        if not (groups := {line: parts for line, parts in groups.items() if len(parts)}):
            return set()
        lines, starts = np.array(list(groups)), np.cumsum([0, *map(len, groups.values())])[:-1]
        bits = self.weigh(lines, np.concatenate(list(groups.values())), starts)
        return set(lines[bits >= least].tolist())

    def accept(self, line: int, parts: Ints) -> None:
        """Take a line for the sum of some others."""
        self.parts[line] = parts
        self._is_free[parts] = False

    def _formulas(self) -> Iterator[tuple[int, Ints]]:
        """Find the lines whose cells are a SUM, or an addition, of cells in line with them."""
        sheet, axis = self.lines.values.sheet, self.lines.axis
        if not sheet.formulas:
            return
        along, across = (sheet.rows, sheet.columns) if axis == 0 else (sheet.columns, sheet.rows)
        for witness in dict.fromkeys([0, self._cells.shape[1] // 2]):
            cells = self._cells[:, witness]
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
                    parts = np.unique(np.concatenate([filled[start:stop] for start, stop in spans]))
                    parts = parts[(parts != line) & self._is_free[parts]]
                    if len(parts):
                        yield line, parts

    def _search(self) -> None:
        """Search all free lines, and those under each recurring label, as in Total > Men."""
        for _ in range(_MOST_LEVELS):
            if not self._search_among(indices(self._is_free), again=True):
                break
        is_open = self._is_marked | (self.lines.emphasis % 2 > 0)
        is_open[list(self.parts)] = False
        if not is_open.any():
            return
        leaves = label_keys(self.lines.values, self.lines.leaves)
        for label in list(dict.fromkeys(leaves[is_open].tolist()))[:_MOST_RECURRING_LABELS]:
            alike = (leaves == label) & self._has_numbers
            if label != -1 and 2 < alike.sum() < len(leaves) and self._search_among(indices(alike)):
                while self._search_among(indices(alike & self._is_free)):
                    pass

    def _search_among(self, lines: Ints, *, again: bool = False) -> bool:
        if len(lines) < 2:
            return False
        needed = self._needed.copy()
        needed[list(self.parts)] = np.inf
        if again:
            needed[[line for line, parts in self.parts.items() if parts[0] > line]] = (
                _BITS_FOR_ANOTHER
            )
        runs, bits = find_runs(
            self._matrix[lines], self._steps, needed[lines], self._is_cued[lines]
        )
        self.bits[:, lines] = np.maximum(self.bits[:, lines], bits)
        # Takings, Costs, Result: a lone, plain line before two that add up to it is a subtraction.
        is_marked = self._is_marked[lines]
        if len(runs) == 1 and runs[0].stop == runs[0].line + 3 and not is_marked[runs[0].line]:
            return False
        for run in runs:
            line, parts = int(lines[run.line]), lines[run.start : run.stop]
            if line not in self.parts:
                self.accept(line, parts)
            elif parts[0] > line:  # by sex, then by age: the finest breakdown counts as its parts
                self._is_free[parts] = False
                other, self.parts[line] = sorted((parts, self.parts[line]), key=len)
                self.other_breakdowns.append(other)
        return bool(runs)

    def _search_scattered(self) -> None:
        """Find the lines whose parts are not side by side, the smallest totals first."""
        if self._matrix.shape[1] < _LEAST_WITNESSES or not 3 < len(self._matrix) < _MOST_SCATTERED:
            return
        known = or_zero(self._matrix)
        is_below = (known[None] <= known[:, None]).mean(2) > 0.9
        np.fill_diagonal(is_below, False)
        is_below &= known.any(1)
        for line in np.argsort(known.sum(1)).tolist():
            others = indices(is_below[line] & self._is_free)
            if line in self.parts or not 1 < len(others) < known.shape[1] - 3:
                continue
            parts, bits = find_scattered_parts(self._matrix[line], known[others], self._steps)
            # Two plain lines that a third is the sum of may as well be a subtraction.
            is_last = len(parts) > 1 and others[parts[-1]] < line
            if bits > 40 and len(parts) > 2 - (self._is_marked[line] or is_last):
                self.accept(line, others[parts])
                self.beyond_doubt |= {line} if len(parts) > 2 else set()

    def _likely_parts(self, line: int, scopes: Ints, kinds: Ints) -> Ints:
        """Take the lines with its label in other groups, or else the free lines beside it."""
        start = int(scopes[line])
        near = np.arange(max(line - 1, 0), min(line + 2, len(kinds)))
        if np.count_nonzero((kinds[near] == SUM) & (scopes[near] == start)) > 1:
            around = np.arange(max(line - _REACH, 0), min(line + _REACH, len(kinds)))
            leaves = label_keys(self.lines.values, self.lines.leaves[np.append(line, around)])
            if (alike := (leaves[1:] == leaves[0]) & (kinds[around] == PLAIN)).any():
                return np.compress(alike & self._is_free[around], around)
        before = start + indices(self._is_free[start:line])
        if len(before):
            ends = before[(kinds[before] == SUM) & (scopes[before] == start)]
            return before[before > ends[-1]] if len(ends) and ends[-1] < before[-1] else before
        after = line + 1 + indices(self._is_free[line + 1 :])
        is_past = (scopes[after] < start) | ((kinds[after] == SUM) & (line > 0))
        return after[~np.logical_or.accumulate(is_past)]


def _inherited_cues(lines: LabelledLines) -> Ints:
    """Give each line its own cues, and those of a bare "Total" that may head its group."""
    cues, own = lines.cues, np.arange(len(lines))
    heads = [
        (lines.labels[:, level], lines.last_level > level) for level in range(len(lines.levels) - 1)
    ]
    if np.count_nonzero(~lines.has_values) > 1:
        heads.append((np.where(lines.has_values, -1, lines.leaves), lines.has_values))
    for labels, is_under in heads:
        sources = np.maximum.accumulate(own * (labels >= 0))
        theirs = label_cues(lines.values, labels[sources])
        is_group = (theirs & Cue.TOTAL_ALONE > 0) & (is_under | ~lines.has_values)[sources]
        cues = cues | np.where(is_group & is_under, theirs, 0)
    return cues


def _if_rare(flags: Bools, share: float) -> Bools:
    return flags & (np.count_nonzero(flags) < share * len(flags))


def _summed_areas(formula: str) -> list[Range]:
    match = _SUM.fullmatch(formula.replace(" ", "").upper())
    try:
        return [Range.parse(area) for area in re.split("[,+]", match[1])] if match else []
    except CellsenseError:  # such as row 0
        return []
