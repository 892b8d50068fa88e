"""The row paths of a regular table, for one run of stub columns."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cellsense.core.arrays import Bools, Ints, beside, distinct, indices, is_new
from cellsense.core.cells import SECTION
from cellsense.core.sheet import Kind
from cellsense.structure.headers.spans import spread_labels
from cellsense.structure.layout import Total
from cellsense.structure.relations.decisions import NEITHER, PREVIOUS, Decisions
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.trees import nearest_ancestors, parents_by_depth
from cellsense.text.cues import Cue

_OWNED = 0.7  # a stub column whose labels are sections this often is the sections' column


class RowTree:
    """The rows once it is decided how they relate. Here a row is an index into `lines`."""

    def __init__(self, lines: LabelledLines, decisions: Decisions, *, is_stated: bool) -> None:
        """`is_stated` says that a user has set some parents."""
        self.lines, self._run_ons = lines, decisions.run_ons
        self.cells = spread_labels(lines, decisions.spans)
        parents = (
            _grouped_upward(lines)
            if not is_stated and _is_grouped_upward(lines)
            else decisions.parents
        )
        self.parents = nearest_ancestors(
            parents, (lines.leaves >= 0) & (decisions.run_ons == NEITHER)
        )
        is_parent = np.zeros(len(lines) + 1, bool)
        is_parent[self.parents] = True
        self._is_parent = is_parent[:-1]
        # The label that the next row has too, by a merge or a span.
        self._is_shared = np.zeros(self.cells.shape, bool)
        self._is_shared[:-1] = (self.cells[:-1] == self.cells[1:]) & (self.cells[1:] >= 0)
        lends = (self._is_shared | ~lines.is_written).all(1) & (lines.first_level >= 0)
        self.is_section: Bools = ~lines.has_values & (self._is_parent | lends) & ~lines.is_header
        self.is_section |= lines.draft.row_roles[lines.places] == SECTION
        self.is_record: Bools = ~self.is_section & ~lines.is_header & (self._run_ons == NEITHER)

    @cached_property
    def _naming_levels(self) -> Ints:
        """The level of the label by which each parent names its children: words before codes."""
        lines, levels = self.lines, np.maximum(self.lines.last_level, 0)
        for row in indices(self._is_parent & (lines.is_written.sum(1) > 1)).tolist():
            letters = [sum(map(str.isalpha, t)) for t in lines.values.labels(lines.labels[row])]
            is_own = lines.is_written[row] & ~self._is_shared[row]
            if self.is_record[row] and not lines.indents[:, levels[row]].any():
                is_own = lines.is_written[row]
            if (weights := np.array(letters) * is_own).any():
                levels[row] = weights.argmax()
        # The last row of a group, such as an area's years, stands for it over the groups after it.
        is_other = heads_by_group(lines, self.cells, self.parents)
        levels[self.parents[is_other]] = lines.first_level[is_other]
        return levels

    @cached_property
    def _names(self) -> Ints:
        at = np.arange(len(self.lines)), self._naming_levels
        return np.where(self.lines.shown[at] >= 0, self.lines.shown[at], self.cells[at])

    def scopes(self) -> Ints:
        """Give each row the first of the rows that share its parent and its outer labels."""
        own = np.arange(len(self.lines))
        starts = np.where(self.parents < own, self.parents + 1, 0)
        for level, labels in enumerate(self.cells.T[:-1]):
            firsts = np.maximum.accumulate(own * is_new(labels))
            is_grouped = (firsts < own) | self._is_shared[:, level]
            starts = np.where(is_grouped & (labels >= 0), np.maximum(starts, firsts), starts)
        return starts

    def families(self) -> dict[int, Ints]:
        """List the children of each record, passing over sections."""
        at = np.arange(len(self.lines)), self._naming_levels
        is_single = ~self._is_shared[at] & is_new(self.cells.T).T[at] | (self.cells[at] < 0)
        nearest = nearest_ancestors(self.parents, self.is_record)
        children = indices((nearest >= 0) & is_single[nearest] & self.is_record)
        children = children[np.argsort(nearest[children], kind="stable")]
        starts = indices(is_new(nearest[children]))
        heads = nearest[children[starts]].tolist()
        return dict(zip(heads, np.split(children, starts[1:]), strict=False))

    def joins(self) -> dict[int, list[int]]:
        """Give the runs of cells that are one text, each under the cell that stands for it."""
        lines, joins = self.lines, {}
        for row in indices(self.is_section & (lines.is_written.sum(1) > 1)).tolist():
            own = lines.labels[row][lines.is_written[row] & ~self._is_shared[row]].tolist()
            if self._names[row] in own and len(own) > 1:
                joins[int(self._names[row])] = own
        stays = indices(self._run_ons == NEITHER)
        for row in indices(self._run_ons != NEITHER).tolist():
            at = stays.searchsorted(row) - (self._run_ons[row] == PREVIOUS)
            other = stays[np.clip(at, 0, len(stays) - 1)]
            own, theirs = (np.append(lines.labels[r], lines.body[r]) for r in (row, other))
            is_text = (theirs >= 0) & (lines.values.kinds[theirs] == Kind.TEXT.value)
            for place in indices((own >= 0) & is_new(own) & (own != theirs)).tolist():
                target = int(theirs[place] if is_text[place] else lines.leaves[other])
                joins.setdefault(target, [target]).append(int(own[place]))
        return {cell: cells for cell, cells in joins.items() if cell >= 0}

    def paths(self, totals: Sequence[Total]) -> tuple[Ints, tuple[int, ...]]:
        """Give each record's path, and the column that each level comes from; -1 for sections.

        Sections take the outer levels, unless they have a column to themselves. In a column, each
        depth has a level, so a parent's label lines up with the same label in its children's paths.
        """
        lines, records = self.lines, indices(self.is_record)
        stubs = lines.levels.tolist()
        cells = self._without_false_groups(totals)[records]
        if not (self.parents[records] >= 0).any():
            return cells[:, : len(stubs)], tuple(stubs)
        chain = [self.parents[records]]
        while (chain[-1] >= 0).any():
            chain.append(np.where(chain[-1] >= 0, self.parents[chain[-1]], -1))
        ancestry = np.array(chain[-2::-1]).T
        names = np.where(ancestry >= 0, self._names[ancestry], -1)
        levels = self._naming_levels[ancestry]
        is_inside = self._is_shared.cumsum(1) - self._is_shared > 0  # of a label further out
        is_caption = (
            ~self.is_record[ancestry] & ~self._is_owned()[levels] & ~is_inside[ancestry, levels]
        )
        is_outer = np.logical_and.accumulate((ancestry < 0) | is_caption | (not stubs), 1)
        parts = [_packed(np.where(is_outer, names, -1))]
        for level, own in enumerate(cells.T[: len(stubs)]):
            own = np.where((names == own[:, None]).any(1), -1, own)
            parts.append(
                _packed(beside(np.where(~is_outer & (levels == level), names, -1), own), 1)
            )
        widths = [part.shape[1] for part in parts]
        return beside(*parts), tuple(np.repeat([-1, *stubs], widths).tolist())

    def _is_owned(self) -> Bools:
        """Mark the outer levels that hold little but sections."""
        starts = self.lines.is_written & is_new(self.lines.labels.T).T
        starts &= (self.lines.cues & Cue.TOTAL_WORD == 0)[:, None] & ~self.lines.is_header[:, None]
        is_owned: Bools = starts[self.is_section].sum(0) > _OWNED * starts.sum(0)
        is_owned[-1] = False
        return is_owned

    def _without_false_groups(self, totals: Sequence[Total]) -> Ints:
        """Take inherited labels off a total that sums more than the group before it."""
        cells = self.cells.copy()
        pairs = [(total.line, total.parts[0]) for total in totals if total.adds_up]
        if pairs:
            rows, firsts = self.lines.places.searchsorted(np.array(pairs)).T
            is_false = ~self.lines.is_written[rows] & (cells[firsts] != cells[rows])
            cells[rows] = np.where(is_false & (firsts < rows)[:, None], -1, cells[rows])
        return cells


def heads_by_group(lines: LabelledLines, cells: Ints, parents: Ints) -> Bools:
    """Mark the rows that start a group under a row of another, both labelled in one column."""
    level = lines.first_level
    is_repeat = ~is_new(cells.T).T
    is_grouped = (is_repeat | np.roll(is_repeat, -1, 0)) & (cells >= 0)
    is_outer = (parents >= 0) & (level >= 0) & (level < lines.last_level[parents])
    heads: Bools = is_outer & is_grouped[parents, level] & lines.has_values[parents]
    return heads


def _is_grouped_upward(lines: LabelledLines) -> bool:
    """Say whether the sheet's own outline puts parents after their children, and nothing else."""
    outline = lines.outline
    return bool(
        outline[0] > outline[-1]
        and lines.has_values.all()
        and not lines.indents.any()
        and not (lines.cues[:-1] & Cue.TOTAL_WORD).any()
    )


def _grouped_upward(lines: LabelledLines) -> Ints:
    parents = parents_by_depth(distinct(lines.outline[::-1])[1])[::-1]
    return np.where(parents >= 0, len(parents) - 1 - parents, -1)


def _packed(cells: Ints, least: int = 0) -> Ints:
    """Move each row's cells to the left, and keep the columns in use, or `least` of them."""
    filled = cells >= 0
    packed = np.full((len(cells), filled.sum(1).max(initial=least)), -1, np.int32)
    packed[filled.nonzero()[0], (filled.cumsum(1) - 1)[filled]] = cells[filled]
    return packed
