"""The row paths of a regular table, for one run of stub columns."""

from collections.abc import Sequence

import numpy as np

from cellsense.arrays import Bools, Ints
from cellsense.cells import DATA, ROW_HEADER, SECTION
from cellsense.layout import Total
from cellsense.structure.draft import Draft
from cellsense.structure.hierarchy import Outline, find_parents, read_outline
from cellsense.structure.spans import fill_stubs
from cellsense.values import Values


class Stub:
    """The labels of the rows, beside the data columns that they describe."""

    def __init__(self, values: Values, draft: Draft, stubs: Ints, columns: Ints) -> None:
        self.values, self.stubs = values, stubs
        own = draft.grid[:, np.r_[stubs, columns]]
        self.rows = np.flatnonzero((draft.row_roles == DATA) & (own >= 0).any(1))
        self.written = draft.grid[:, stubs][self.rows]
        # Rows start afresh after a section or a header.
        self.groups = np.cumsum(draft.row_roles != DATA)[self.rows]
        is_label = draft.roles[:, columns][self.rows] == ROW_HEADER
        strays = np.flatnonzero(is_label.any(1) & (self.written < 0).all(1))
        if len(stubs):
            self.written[strays, 0] = draft.grid[
                self.rows[strays], columns[is_label[strays].argmax(1)]
            ]
        self.cells = fill_stubs(self.written, np.diff(self.groups, prepend=-1) > 0)
        self._sections = np.flatnonzero(draft.row_roles == SECTION)
        lines = np.c_[own[self._sections], draft.grid[self._sections]]
        self._section_cells = lines[:, : own.shape[1]] if len(draft.segments) > 1 else lines
        self.level = self._tree_level()
        self.outline = self._outline()

    def _tree_level(self) -> int:
        """Choose the stub column that may hold a hierarchy: the indented one, or the only one."""
        for level in range(len(self.stubs) - 1, 0, -1):
            labels = self.written[:500, level]
            labels = labels[labels >= 0]
            plain = np.zeros(len(labels), int)
            if (
                np.ptp(np.r_[read_outline(self.values, plain, labels, plain > 0, plain).indents, 0])
                > 1
            ):
                first = read_outline(self.values, plain, labels, plain > 0, plain).indents
                if np.ptp(first) > 1:
                    return level
        return 0

    def _outline(self) -> Outline:
        cells = self._section_cells
        firsts = (cells >= 0).argmax(1)
        # Of a code and a name, the name labels the section.
        in_tree = (firsts < self.level) & (cells[:, self.level] >= 0)
        firsts[in_tree] = self.level
        heads = cells[np.arange(len(cells)), firsts]
        labels = self.cells[:, self.level] if len(self.stubs) else np.full(len(self.rows), -1)
        if len(self.stubs):
            labels = np.where(labels >= 0, labels, self.cells.max(1))
        # A section typed over the data columns heads a whole panel.
        offsets = np.where(firsts >= max(len(self.stubs), 1), -1, np.where(self.level, 0, firsts))
        rows = np.r_[self.rows, self._sections]
        order = np.argsort(rows)
        labels = np.r_[labels, heads][order]
        is_section = order >= len(self.rows)
        offsets = np.r_[np.zeros(len(self.rows), int), np.minimum(offsets, 0)][order]
        kept = labels >= 0
        return read_outline(
            self.values, rows[order][kept], labels[kept], is_section[kept], offsets[kept]
        )

    def parents(self, totals: Sequence[Total]) -> Ints:
        """Give the parent of each row of the outline, as a place in it."""
        outline = self.outline
        parents = find_parents(outline, totals)
        if len(self.stubs) > 1 and not np.ptp(outline.indents[~outline.is_section]):
            # With a column for each level, a row is the child of sections only.
            while (is_plain := (parents >= 0) & ~outline.is_section[parents]).any():
                parents = np.where(is_plain, parents[parents], parents)
        return parents

    def in_body(self, parents: Ints) -> Ints:
        """Restate parents between the rows of the body, passing over sections; -1 for none."""
        outline = self.outline
        nearest = parents.copy()
        while (is_section := (nearest >= 0) & outline.is_section[nearest]).any():
            nearest = np.where(is_section, parents[nearest], nearest)
        has = (nearest >= 0) & ~outline.is_section
        lines = np.full(len(self.rows), -1)
        lines[self.rows.searchsorted(outline.rows[has])] = self.rows.searchsorted(
            outline.rows[nearest[has]]
        )
        return lines

    def paths(self, parents: Ints, totals: Sequence[Total]) -> tuple[Ints, tuple[int, ...]]:
        """Give each body row's path, and the column that each level comes from; -1 for sections.

        Sections take the outer levels. Then each depth of the hierarchy has a level, so a parent's
        label lines up with the same label in its children's paths.
        """
        outline, cells = self.outline, self._without_false_groups(totals)
        if not (parents >= 0).any():
            return cells, tuple(self.stubs.tolist())
        body = np.flatnonzero(~outline.is_section)
        chain = [body]
        while (chain[-1] >= 0).any():
            chain.append(np.where(chain[-1] >= 0, parents[chain[-1]], -1))
        ancestry = np.array(chain[-2::-1]).T
        is_outer: Bools = np.logical_and.accumulate(
            (ancestry < 0) | outline.is_section[ancestry], 1
        )
        labels = np.where(ancestry >= 0, outline.labels[ancestry], -1)
        lines = self.rows.searchsorted(outline.rows[body])
        sections, tree = (
            _packed(np.where(chosen, labels, -1), lines, len(cells))
            for chosen in (is_outer, ~is_outer)
        )
        # A row with no label of its own stays in the section of the row before it.
        is_labelled = np.zeros(len(cells), bool)
        is_labelled[lines] = True
        sections = sections[np.maximum.accumulate(np.arange(len(cells)) * is_labelled)]
        if not len(self.stubs) or tree.shape[1] < 2:
            return np.c_[sections, cells], (-1,) * sections.shape[1] + tuple(self.stubs.tolist())
        tree[(cells[:, self.level] < 0)] = -1
        before, after = self.stubs[: self.level].tolist(), self.stubs[self.level + 1 :].tolist()
        levels = (
            [-1] * sections.shape[1]
            + before
            + [int(self.stubs[self.level])] * tree.shape[1]
            + after
        )
        return np.c_[sections, cells[:, : self.level], tree, cells[:, self.level + 1 :]], tuple(
            levels
        )

    def _without_false_groups(self, totals: Sequence[Total]) -> Ints:
        """Take inherited labels off a total that sums more than the group before it."""
        cells = self.cells.copy()
        for total in totals:
            line = int(self.rows.searchsorted(total.line))
            inherited = (self.written[line] < 0) & (cells[line] >= 0)
            if len(total.parts) and inherited.any():
                first = self.rows.searchsorted(total.parts[0])
                cells[line, inherited & (self.cells[first] != cells[line])] = -1
        return cells


def _packed(cells: Ints, lines: Ints, count: int) -> Ints:
    """Move each row's cells to the left, and put the rows at `lines` of `count`."""
    filled = cells >= 0
    packed = np.full((count, int(filled.sum(1).max())), -1, np.int32)
    packed[lines[filled.nonzero()[0]], (filled.cumsum(1) - 1)[filled]] = cells[filled]
    return packed
