"""The row paths of a regular table, for one run of stub columns."""

from collections.abc import Sequence

import numpy as np

from cellsense.core.arrays import Bools, Ints, beside, indices, is_new
from cellsense.core.cells import AGGREGATION, COLUMN_HEADER, DATA, ROW_HEADER, SECTION, VALUE_NAME
from cellsense.structure.draft import Draft
from cellsense.structure.headers.hierarchy import find_parents
from cellsense.structure.headers.outline import Outline, indents_of, read_outline
from cellsense.structure.headers.spans import fill_stubs, is_code, is_per_row
from cellsense.structure.layout import Total
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue
from cellsense.values import Values

_SAMPLE = 500


class Stub:
    """The labels of the rows, beside the data columns that they describe."""

    def __init__(self, values: Values, draft: Draft, stubs: Ints, columns: Ints) -> None:
        self.values, self.stubs = values, stubs
        span = np.concatenate([stubs, columns])
        own = slice(span[0], span[-1] + 1)
        self.rows = indices((draft.row_roles == DATA) & (draft.grid[:, own] >= 0).any(1))
        # Rows start afresh after a section or a header.
        self.groups = np.cumsum(draft.row_roles != DATA)[self.rows]
        self.written = draft.grid[:, stubs][self.rows]
        restarts = is_new(self.groups)
        if len(stubs) and len(columns):
            unlabelled = indices((self.written < 0).all(1))
            if len(unlabelled):
                slots = self.rows[unlabelled, None], columns
                labels = np.where(draft.roles[slots] == ROW_HEADER, draft.grid[slots], -1)
                self.written[unlabelled, 0] = labels.max(1)
                restarts[unlabelled] |= self.written[unlabelled, 0] >= 0
            # A closing line, such as an invoice's "VAT", continues no group.
            roles = draft.field_roles[self.rows, stubs[0]]
            is_closing = (roles == AGGREGATION) | (roles == VALUE_NAME)
            restarts |= is_closing & (self.written[:, 0] >= 0) & (self.written[:, 1:] < 0).all(1)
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
        rows, labels = self.rows, self.cells.max(1, initial=-1)
        offsets = np.zeros(len(labels), int)
        if len(self.stubs):
            labels = np.where(self.cells[:, self.level] >= 0, self.cells[:, self.level], labels)
        panels = self._named_panels(draft)
        sections = np.concatenate([panels, indices(draft.row_roles == SECTION)])
        if len(sections):
            headings, section_offsets = self._headings(draft.grid[sections], own)
            if section_offsets.max() > 0:
                offsets = (self.written >= 0).argmax(1)
                section_offsets = np.minimum(section_offsets, offsets.max(initial=0))
            section_offsets[: len(panels)] = -2
            pairs = (rows, sections), (labels, headings), (offsets, section_offsets)
            rows, labels, offsets = map(np.concatenate, pairs)
        order = rows.argsort(kind="stable")
        order = order[labels[order] >= 0]
        is_section = order >= len(self.rows)
        return read_outline(self.values, rows[order], labels[order], is_section, offsets[order])

    def _headings(self, cells: Ints, own: slice) -> tuple[Ints, Ints]:
        """Give the label of each of some section rows, and the columns that it is set in by."""
        # Side by side tables may have a section each, or share one.
        cells = beside(cells[:, own], cells)
        firsts = (cells >= 0).argmax(1)
        is_coded = (firsts < self.level) & (cells[:, self.level] >= 0)
        firsts[is_coded & (cells[:, self.level] != cells[:, 0])] = self.level
        # A section typed over the data columns heads a whole panel.
        offsets = np.where(firsts >= max(len(self.stubs), 1), -1, firsts * (not self.level))
        return cells[np.arange(len(cells)), firsts], offsets

    def _named_panels(self, draft: Draft) -> Ints:
        """List the header rows whose corner differs from panel to panel, and so names a section."""
        is_header = draft.row_roles == COLUMN_HEADER
        rows = indices(is_header[:-1] & ~is_header[1:])
        if len(rows) < 2 or not len(self.stubs):
            return rows[:0]
        corners = set(label_keys(self.values, draft.grid[rows, self.stubs[0]]).tolist())
        return rows if len(corners) > 1 and -1 not in corners else rows[:0]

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
        children = indices((nearest >= 0) & ~outline.is_section)
        if not len(children):
            return {}
        children = children[np.argsort(nearest[children], kind="stable")]
        heads, lines = self.rows.searchsorted(outline.rows[np.array([nearest[children], children])])
        starts = indices(is_new(heads))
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
            heads = np.append(-1, outline.labels)[outline.rows.searchsorted(self.rows)]
            return heads[:, None], (-1,)
        body = indices(~outline.is_section)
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
        return beside(sections, cells[:, :level], tree, cells[:, level + 1 :]), tuple(levels)

    def _without_false_groups(self, totals: Sequence[Total]) -> Ints:
        """Take inherited labels off a total that sums more than the group before it."""
        cells = self.cells.copy()
        if not (pairs := [(total.line, total.parts[0]) for total in totals if len(total.parts)]):
            return cells
        lines, firsts = self.rows.searchsorted(np.array(pairs)).T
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
