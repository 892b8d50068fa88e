"""Puts what a user has stated in the place of what the models decided. Labels are read so too."""

from dataclasses import replace

import numpy as np

from cellsense.core.arrays import Bools, Ints, indices
from cellsense.core.cells import COLUMN_HEADER, DATA, ROLES, ROW_HEADER, SECTION, Role
from cellsense.core.ranges import Range
from cellsense.structure.doubts import Odds, Topic
from cellsense.structure.draft import MOST_SLOTS_OF_A_FORM, Draft, merged_alike, roles_by_lines
from cellsense.structure.hints import Hint
from cellsense.structure.relations.decisions import (
    LABEL_KINDS,
    NEITHER,
    NEXT,
    PLAIN,
    PREVIOUS,
    RUN_ONS,
    SUM,
    SUMMARY,
    Decisions,
)
from cellsense.structure.relations.lines import LabelledLines

_FORM_SHARE, _FORM_CELLS = 0.1, 2  # more headers than this outside whole lines make a form


def with_stated_roles(draft: Draft, hint: Hint) -> Draft:
    """Set the roles. Whole rows or columns keep a table regular, and so do a few single cells."""
    sizes = hint.header_rows, hint.header_columns
    if not hint.roles and not hint.is_complete and sizes == (None, None):
        return draft
    row_roles, is_stub = draft.row_roles.copy(), draft.is_stub.copy()
    settled = set()
    if hint.header_rows is not None or hint.is_complete:
        row_roles[:] = np.where(np.arange(len(row_roles)) < (sizes[0] or 0), COLUMN_HEADER, DATA)
        settled |= {Topic.HEADER_ROWS, Topic.FORM}
    if hint.header_columns is not None or hint.is_complete:
        is_stub = np.arange(len(is_stub)) < (sizes[1] or 0)
        settled |= {Topic.HEADER_COLUMNS, Topic.FORM}
    stated = np.full(draft.grid.shape, -1, np.int8)
    for area, given in hint.roles:
        stated[_slots(area, draft.range)] = ROLES.index(given)

    filled = draft.grid >= 0
    for role in (DATA, ROW_HEADER):
        body = (row_roles == DATA)[:, None] & (stated != COLUMN_HEADER) & (stated != SECTION)
        is_stub[_whole((stated == role).T, filled.T & body.T)] = role == ROW_HEADER
    values = np.where((filled & ~is_stub).any(1, keepdims=True), filled & ~is_stub, filled)
    for role in (DATA, COLUMN_HEADER):
        row_roles[_whole(stated == role, values)] = role
    row_roles[_whole(stated == SECTION, filled & (filled.cumsum(1) == 1))] = SECTION

    by_lines = roles_by_lines(row_roles, is_stub)
    roles = by_lines.copy() if draft.is_regular or settled else draft.roles.copy()
    is_local = (stated >= 0) & ((row_roles == DATA)[:, None] | (roles != by_lines))
    is_local &= (stated != DATA) | ~is_stub | (roles != by_lines)
    roles[is_local] = stated[is_local]
    odd = np.unique(draft.grid[(roles != by_lines) & filled])
    is_form = len(odd) > max(_FORM_CELLS, _FORM_SHARE * np.count_nonzero(filled))
    is_form |= len(odd) > 0 and not (by_lines != DATA).any()
    is_form |= len(odd) > 0 and not draft.is_regular and not settled

    is_firm = stated >= 0
    is_firm[row_roles == COLUMN_HEADER] |= Topic.HEADER_ROWS in settled
    is_firm[:, is_stub] |= Topic.HEADER_COLUMNS in settled
    # A doubt about a line is settled by stating the line, not by one of its cells.
    is_settled = {
        Topic.HEADER_ROWS: _whole(stated >= 0, values),
        Topic.HEADER_COLUMNS: _whole(stated.T >= 0, filled.T & (row_roles == DATA)),
    }
    return replace(
        draft,
        roles=merged_alike(draft.sheet, draft.range, roles),
        row_roles=row_roles,
        is_stub=is_stub,
        is_regular=not is_form or roles.size > MOST_SLOTS_OF_A_FORM,
        cell_confidence=np.where(is_firm, 1, draft.cell_confidence),
        odds=tuple(
            odds
            for odds in draft.odds
            if odds.topic not in settled and not _is_about(odds, is_settled)
        ),
    )


def _is_about(odds: Odds, lines: dict[Topic, Bools]) -> bool:
    line = odds.row if odds.topic == Topic.HEADER_ROWS else odds.column
    return odds.topic in lines and bool(lines[odds.topic][line])


def _whole(is_stated: Bools, counts: Bools) -> Bools:
    """Mark the lines in which all the slots that count are stated or, with none, all the slots."""
    whole: Bools = np.where(counts.any(1), (is_stated | ~counts).all(1), is_stated.all(1))
    return whole


def _slots(area: Range, table: Range) -> tuple[slice, slice]:
    top, left, bottom, right = np.maximum(np.subtract(area, table[:2] * 2), 0).tolist()
    return slice(top, bottom), slice(left, right)


def state_relations(decisions: Decisions, lines: LabelledLines, hint: Hint) -> None:
    """Write the hint's statements about `lines` into `decisions`."""
    for statements, kind in ((hint.totals, SUM), (hint.summaries, SUMMARY)):
        for area, is_so in statements:
            if (area.height > area.width) == lines.axis:
                along = _within(lines, area)[0]
                is_other = (decisions.totals[along] == SUM) & (kind == SUMMARY)
                _state(
                    decisions, "totals", along, kind if is_so else np.where(is_other, SUM, PLAIN)
                )
    for area, is_spanned in hint.spans:
        where = _within(lines, area)
        _state(
            decisions, "spans", where, _spans(lines.is_written[where]) if is_spanned else NEITHER
        )
    for area, label in hint.labels:
        _state(decisions, "kinds", _within(lines, area), LABEL_KINDS.index(label))
    if not lines.axis:
        _state_rows(decisions, lines, hint)


def _state_rows(decisions: Decisions, lines: LabelledLines, hint: Hint) -> None:
    _follow_stated_roles(decisions, lines, hint)
    for area, row in hint.parents:
        rows = _within(lines, area)[0]
        for parent in [-1] if row is None else indices(lines.places + lines.draft.range.top == row):
            _state(decisions, "parents", slice(max(rows.start, parent + 1), rows.stop), parent)
            _state(decisions, "run_ons", slice(max(parent, 0), parent + 1), NEITHER)
    for area, run_on in hint.run_ons:
        rows = _within(lines, area)[0]
        _state(decisions, "run_ons", rows, RUN_ONS.index(run_on) * ~lines.has_values[rows])


def _within(lines: LabelledLines, area: Range) -> tuple[slice, slice]:
    """Give the lines, and the levels, that lie in an area of the sheet."""
    axis, origin = lines.axis, lines.draft.range
    along = (lines.places + origin[axis]).searchsorted(area[axis::2])
    across = (lines.levels + origin[1 - axis]).searchsorted(area[1 - axis :: 2])
    return slice(*along), slice(*across)


def _state(
    decisions: Decisions, question: str, where: slice | tuple[slice, slice], answer: int | Ints
) -> None:
    getattr(decisions, question)[where] = answer
    decisions.chances[question][where] = 1


def _spans(is_written: Bools) -> Ints:
    """Have blanks take the label before them or, up to the first label, the one after."""
    is_early = ~np.logical_or.accumulate(is_written)
    # Blanks chosen on their own continue the label before them.
    lone = PREVIOUS if not is_written.any() else NEITHER
    spans = np.where(is_early, np.where(is_written.any(0), NEXT, lone), PREVIOUS)
    return np.where(is_written, NEITHER, spans)


def _follow_stated_roles(decisions: Decisions, lines: LabelledLines, hint: Hint) -> None:
    """Let a stated section head the rows up to the next, and a row stated as data head none."""
    parents, is_section = decisions.parents, lines.draft.row_roles[lines.places] == SECTION
    for line in indices(is_section).tolist():
        decisions.run_ons[line] = NEITHER
        if line not in parents:
            is_next = is_section | (~lines.has_values & np.isin(np.arange(len(lines)), parents))
            stop = line + 1 + int(np.append(is_next[line + 1 :], True).argmax())
            rows = parents[line + 1 : stop]
            rows[rows < line] = line
    for area, role in hint.roles:
        if role == Role.DATA and area.height == 1 and area.width > 1:
            for line in indices(lines.places + lines.draft.range.top == area.top).tolist():
                if not lines.has_values[line]:
                    parents[parents == line] = parents[line]
                    decisions.run_ons[line] = NEITHER
