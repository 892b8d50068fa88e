"""The row paths of a regular table, for one run of stub columns."""

from collections.abc import Sequence

import numpy as np

from cellsense.arrays import Bools, Ints
from cellsense.cells import AGGREGATION, COLUMN_HEADER, DATA, ROW_HEADER, SECTION, VALUE_NAME
from cellsense.layout import Total
from cellsense.structure.cues import Cue
from cellsense.structure.draft import Draft
from cellsense.structure.hierarchy import find_parents
from cellsense.structure.outline import Outline, indents_of, read_outline
from cellsense.structure.spans import fill_stubs, is_code, is_per_row
from cellsense.structure.wording import label_keys
from cellsense.values import Values

_SAMPLE = 500


class Stub:
    """The labels of the rows, beside the data columns that they describe."""

    def __init__(self, values: Values, draft: Draft, stubs: Ints, columns: Ints) -> None:
        self.values, self.stubs = values, stubs
        own = slice(*(np.r_[stubs, columns][[0, -1]] + (0, 1)))
        self.rows = np.flatnonzero((draft.row_roles == DATA) & (draft.grid[:, own] >= 0).any(1))
        # Rows start afresh after a section or a header.
        self.groups = np.cumsum(draft.row_roles != DATA)[self.rows]
        self.written = draft.grid[:, stubs][self.rows]
        restarts = np.diff(self.groups, prepend=-1) > 0
        if len(stubs) and len(columns):
            unlabelled = np.flatnonzero((self.written < 0).all(1))
            slots = np.ix_(self.rows[unlabelled], columns)
            self.written[unlabelled, 0] = np.where(
                draft.roles[slots] == ROW_HEADER, draft.grid[slots], -1
            ).max(1)
            # A closing line, such as an invoice's "VAT", continues no group.
            roles = draft.field_roles[self.rows, stubs[0]]
            is_closing = np.isin(roles, (AGGREGATION, VALUE_NAME)) & (self.written[:, 1:] < 0).all(
                1
            )
            restarts |= is_closing & (self.written[:, 0] >= 0)
            restarts[unlabelled] |= self.written[unlabelled, 0] >= 0
        self.cells = fill_stubs(values, self.written, restarts)
        self.level, self._is_lone = self._tree_level()
        self.outline = self._outline(draft, own)

    def _tree_level(self) -> tuple[int, bool]:
        """Choose the stub column that may hold a hierarchy, and say if no other groups the rows."""
        sample = self.written[:_SAMPLE]
        for level in range(len(self.stubs) - 1, 0, -1):
            labels = sample[:, level][sample[:, level] >= 0]
            if len(labels) and np.ptp(indents_of(self.values, labels)) > 1:
                return level, False
        if len(self.stubs) == 2 and all(is_per_row(self.values, labels) for labels in sample.T):
            lengths = [len("".join(self.values.labels(labels[:20]))) for labels in sample.T]
            return int(lengths[1] > lengths[0]), True  # the name, beside a code
        if len(self.stubs) == 2 and is_code(self.values, sample[:, 0]):
            return 1, True
        return 0, len(self.stubs) < 2

    def _outline(self, draft: Draft, own: slice) -> Outline:
        panels = self._named_panels(draft)
        sections = np.append(panels, np.flatnonzero(draft.row_roles == SECTION))
        cells = draft.grid[sections]
        # Side by side tables may have a section each, or share one.
        cells = np.c_[cells[:, own], cells]
        firsts = (cells >= 0).argmax(1)
        is_coded = (firsts < self.level) & (cells[:, self.level] >= 0)
        firsts[is_coded & (cells[:, self.level] != cells[:, 0])] = self.level
        labels = self.cells.max(1, initial=-1)
        offsets = np.zeros(len(labels), int)
        if len(self.stubs):
            labels = np.where(self.cells[:, self.level] >= 0, self.cells[:, self.level], labels)
        # A section typed over the data columns heads a whole panel.
        section_offsets = np.where(firsts >= max(len(self.stubs), 1), -1, firsts * (not self.level))
        if section_offsets.max(initial=0) > 0:
            offsets = (self.written >= 0).argmax(1)
            section_offsets = np.minimum(section_offsets, offsets.max(initial=0))
        section_offsets[: len(panels)] = -2
        rows, labels = (
            np.r_[self.rows, sections],
            np.r_[labels, cells[np.arange(len(cells)), firsts]],
        )
        order = np.argsort(rows, kind="stable")
        order = order[labels[order] >= 0]
        offsets = np.r_[offsets, section_offsets][order]
        return read_outline(
            self.values, rows[order], labels[order], order >= len(self.rows), offsets
        )

    def _named_panels(self, draft: Draft) -> Ints:
        """List the header rows whose corner differs from panel to panel, and so names a section."""
        is_header = draft.row_roles == COLUMN_HEADER
        rows = np.flatnonzero(is_header[:-1] & ~is_header[1:])
        corners = (
            label_keys(self.values, draft.grid[rows, self.stubs[0]])
            if len(self.stubs)
            else rows[:0]
        )
        return rows if len(set(corners.tolist())) > 1 and -1 not in corners else rows[:0]

    def section_totals(self) -> Ints:
        """Give each row the label of its section if that is a bare "Total", and else -1."""
        outline = self.outline
        labels = np.where(outline.cues & Cue.TOTAL_ALONE > 0, outline.labels, -1)[
            outline.is_section
        ]
        if len(labels) < 2:
            return np.full(len(self.rows), -1)
        return np.append(-1, labels).take(outline.rows[outline.is_section].searchsorted(self.rows))

    def parents(self, totals: Sequence[Total]) -> Ints:
        """Give the parent of each row of the outline, as a place in it."""
        outline = self.outline
        parents = find_parents(outline, totals)
        if self._is_lone:
            return parents
        indents = indents_of(self.values, outline.labels[~outline.is_section][:_SAMPLE])
        if len(indents) and np.ptp(indents):
            return parents
        # With a column for each level, a row is the child of sections only.
        return _nearest(parents, outline.is_section)

    def families(self, parents: Ints) -> dict[int, Ints]:
        """List the children of each row of the body, passing over sections. All count in `rows`."""
        outline = self.outline
        nearest = _nearest(parents, ~outline.is_section)
        children = np.flatnonzero((nearest >= 0) & ~outline.is_section)
        if not len(children):
            return {}
        children = children[np.argsort(nearest[children], kind="stable")]
        heads, lines = self.rows.searchsorted(outline.rows[np.array([nearest[children], children])])
        starts = np.flatnonzero(np.diff(heads, prepend=-1))
        return dict(zip(heads[starts].tolist(), np.split(lines, starts[1:]), strict=True))

    def paths(self, parents: Ints, totals: Sequence[Total]) -> tuple[Ints, tuple[int, ...]]:
        """Give each body row's path, and the column that each level comes from; -1 for sections.

        Sections take the outer levels. Then each depth of the hierarchy has a level, so a parent's
        label lines up with the same label in its children's paths.
        """
        outline, cells, stubs = (
            self.outline,
            self._without_false_groups(totals),
            self.stubs.tolist(),
        )
        if not len(stubs):
            heads = np.r_[-1, outline.labels][outline.rows.searchsorted(self.rows)]
            return heads[:, None], (-1,)
        body = np.flatnonzero(~outline.is_section)
        if not (parents[body] >= 0).any():
            return cells, tuple(stubs)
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
        level = self.level
        tree[cells[:, level] < 0] = -1
        levels = (
            [-1] * sections.shape[1]
            + stubs[:level]
            + [stubs[level]] * tree.shape[1]
            + stubs[level + 1 :]
        )
        return np.c_[sections, cells[:, :level], tree, cells[:, level + 1 :]], tuple(levels)

    def _without_false_groups(self, totals: Sequence[Total]) -> Ints:
        """Take inherited labels off a total that sums more than the group before it."""
        cells = self.cells.copy()
        pairs = [(total.line, total.parts[0]) for total in totals if len(total.parts)]
        lines, firsts = self.rows.searchsorted(np.array(pairs, int).reshape(-1, 2)).T
        is_false = (
            (self.written[lines] < 0) & (cells[firsts] != cells[lines]) & (firsts < lines)[:, None]
        )
        cells[lines] = np.where(is_false, -1, cells[lines])
        return cells


def _nearest(parents: Ints, is_wanted: Bools) -> Ints:
    """Give each row's nearest ancestor among the wanted rows, or -1."""
    nearest = parents
    while (passed := (nearest >= 0) & ~is_wanted[nearest]).any():
        nearest = np.where(passed, parents[nearest], nearest)
    return nearest


def _packed(cells: Ints, lines: Ints, count: int) -> Ints:
    """Move each row's cells to the left, and put the rows at `lines` of `count`."""
    filled = cells >= 0
    packed = np.full((count, int(filled.sum(1).max())), -1, np.int32)
    packed[lines[filled.nonzero()[0]], (filled.cumsum(1) - 1)[filled]] = cells[filled]
    return packed
