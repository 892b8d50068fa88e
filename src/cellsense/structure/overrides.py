"""Applies the roles that a user has set."""

from dataclasses import replace

import numpy as np

from cellsense.core.cells import COLUMN_HEADER, DATA, ROLES, ROW_HEADER
from cellsense.structure.draft import MOST_SLOTS_OF_A_FORM, Draft
from cellsense.structure.hints import Hint


def with_roles_of(hint: Hint, draft: Draft) -> Draft:
    """Set the roles. Whole rows or columns keep a table regular; single cells make it a form."""
    if not hint.roles and hint.header_rows is hint.header_columns is None:
        return draft
    roles, row_roles, is_stub = draft.roles, draft.row_roles, draft.is_stub
    is_regular = draft.is_regular
    for area, role in hint.roles:
        top, left, bottom, right = np.maximum(np.subtract(area, draft.range[:2] * 2), 0).tolist()
        rows, columns, code = slice(top, bottom), slice(left, right), ROLES.index(role)
        filled, chosen = draft.grid >= 0, np.zeros(draft.grid.shape, bool)
        chosen[rows, columns] = True
        whole_rows = not (filled & ~chosen)[rows][:, ~is_stub | (code != COLUMN_HEADER)].any()
        whole_columns = not (filled & ~chosen)[row_roles == DATA, columns].any()
        if draft.is_regular and whole_columns and code in (ROW_HEADER, DATA) and not whole_rows:
            is_stub[columns] = code == ROW_HEADER
            rows = np.s_[row_roles == DATA]
            roles[rows, columns] = code
        elif draft.is_regular and whole_rows:
            row_roles[rows] = DATA if code == ROW_HEADER else code
            roles[rows] = (
                np.where(is_stub, ROW_HEADER, DATA) if code in (DATA, ROW_HEADER) else code
            )
        else:
            is_regular &= (
                bool((roles[rows, columns] == code).all()) or roles.size > MOST_SLOTS_OF_A_FORM
            )
            roles[rows, columns] = code
        draft.cell_confidence[rows, columns] = 1
    if hint.header_rows is not None:
        draft.cell_confidence[row_roles == COLUMN_HEADER] = 1
    if hint.header_columns is not None:
        draft.cell_confidence[:, is_stub] = 1
    return replace(draft, is_regular=is_regular, confidence=1.0)
