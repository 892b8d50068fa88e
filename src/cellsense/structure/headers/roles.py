"""Decides the role of every slot of a table, from the network's votes."""

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, indices, is_new
from cellsense.core.cells import (
    COLUMN_HEADER,
    DATA,
    OTHER,
    ROW_HEADER,
)
from cellsense.core.ranges import Range
from cellsense.core.sheet import Kind
from cellsense.errors import LimitError
from cellsense.structure.draft import MOST_SLOTS_OF_A_FORM, Draft, merged_alike, roles_by_lines
from cellsense.structure.headers.votes import Votes
from cellsense.structure.network.model import Scores
from cellsense.structure.network.window import Window, is_year
from cellsense.structure.wording import label_keys, string_ids
from cellsense.text.cues import Cue, cues_of
from cellsense.text.periods import parse_period
from cellsense.values import Values

MAX_SLOTS = 100_000_000
_MOST_SPARSE_SLOTS, _SPARSE = 20_000_000, 100
_SLIM = 0.01  # the chance from which a row of years is taken for the header
_CLOSING = Cue.TOTAL_WORD | Cue.SUMMARY
_MOST_COMPARED = 8  # of a header's rows and columns, to tell that it is repeated


def decide_roles(
    values: Values, window: Window, scores: Scores, area: Range, *, is_list: bool = False
) -> Draft:
    """Label the table at `area`. A table known to be a list has one header row."""
    slots = area.height * area.width
    if slots > _MOST_SPARSE_SLOTS and slots > _SPARSE * len(values.sheet.cells_in(area)):
        raise LimitError(
            f"the table {area} on sheet {values.sheet.name!r} spans more than "
            f"{_MOST_SPARSE_SLOTS:,} cells, of which under 1 in {_SPARSE} is filled"
        )
    if slots > MAX_SLOTS:
        raise LimitError(
            f"the table {area} on sheet {values.sheet.name!r} spans more than {MAX_SLOTS:,} cells"
        )
    grid = values.sheet.grid(area)
    votes = Votes(window, scores, area)
    row_roles: Ints
    if is_list:
        row_roles = np.where(np.arange(area.height), DATA, COLUMN_HEADER).astype(np.int8)
    else:
        row_roles = votes.row_roles()
        if row_roles[0] == DATA and votes.first_as_header > _SLIM and _has_years(values, grid):
            row_roles[0] = COLUMN_HEADER
        row_roles = _settle_rows(values, grid, row_roles)
    is_stub = _settle_columns(values, grid, row_roles, votes.stub_chances())
    roles = roles_by_lines(row_roles, is_stub)
    _mark_labels_among_values(values, grid, roles, row_roles == DATA, is_stub)
    own = votes.form_roles(roles) if grid.size <= MOST_SLOTS_OF_A_FORM and not is_list else None
    roles = merged_alike(values.sheet, area, roles if own is None else own)
    return Draft(
        sheet=values.sheet,
        range=area,
        kind=votes.kind,
        grid=grid,
        roles=roles,
        header_types=votes.best(votes.scores.header_types),
        field_roles=np.where(grid >= 0, votes.best(votes.scores.field_roles), np.int8(OTHER)),
        cell_confidence=votes.chances_of(roles),
        row_roles=row_roles,
        is_stub=is_stub,
        is_regular=own is None,
        odds=() if is_list else votes.odds(is_regular=own is None),
    )


def _has_years(values: Values, grid: Ints) -> bool:
    """Say whether the first row has a label and years, over numbers that are no years."""
    numbers = values.numbers_at(grid[:50, 1:])
    are_years, below = is_year(numbers), ~np.isnan(numbers[1:])
    is_headed = numbers.size and are_years[0].all() and not are_years[1:].any()
    return bool(is_headed and len(below) > 2 and below.mean() > 0.8)


def _settle_rows(values: Values, grid: Ints, roles: Ints) -> Ints:
    """Keep only the headers that head something."""
    filled = (grid >= 0).any(1)
    roles[~filled] = DATA
    body = indices((roles == DATA) & filled)
    if not len(body):
        roles[1:] = DATA
        return roles
    roles[body[-1] :] = DATA
    heads = indices(roles == COLUMN_HEADER)
    top = heads[heads < body[0]]
    if len(top):
        roles[top[0] : top[-1]] = COLUMN_HEADER
        for row in top[:_MOST_COMPARED]:
            repeats = _repeats_of(values, grid, row)
            roles[repeats[repeats < body[-1]]] = COLUMN_HEADER
    for row in heads[heads > body[0]].tolist():
        is_alone = COLUMN_HEADER not in (roles[row - 1], roles[row + 1])
        if is_alone and len(set(grid[row].tolist()) - {-1}) == 1:
            roles[row] = DATA  # a caption, which may head the rows under it
    return roles


def _repeats_of(values: Values, grid: Ints, row: int) -> Ints:
    """Find the later rows that repeat a header row, whatever stands in their first column."""
    keys, rows = label_keys(values, grid[row]), np.arange(row + 1, len(grid))
    if len(set(keys[1:].tolist()) - {-1}) < 2:
        return rows[:0]
    for column in (indices(is_new(keys[1:]))[:_MOST_COMPARED] + 1).tolist():
        if len(rows):
            rows = rows[label_keys(values, grid[rows, column]) == keys[column]]
    return rows


def _settle_columns(values: Values, grid: Ints, row_roles: Ints, votes: Floats) -> Bools:
    """Take one run of stub columns from the left, and more only where the table starts over."""
    width = len(votes)
    body = grid[indices(row_roles == DATA)[:200]]
    filled = (body >= 0).any(0)
    voted = (votes > 0.5) & filled
    data = indices(filled & ~voted)
    first = int(voted.argmax()) if voted[:3].any() else 0
    end = (
        int(data[data >= first][0])
        if (data >= first).any()
        else int(indices(filled).max(initial=0))
    )
    if end == 1 < width - 2 and _is_serial(values, body[:, 0]) and _is_naming(values, body[:, 1]):
        end = 2
    # Once a column names each record, those after it describe the record and are data.
    if (row_roles == COLUMN_HEADER).any():
        labelled = body[(body[:, :end] >= 0).any(1)]
        end = next((c + 1 for c in range(end - 1) if _is_key(values, labelled[:, c])), end)
    head = grid[indices(row_roles == COLUMN_HEADER)[:6]]
    if (
        1 < end < width
        and len(head)
        and all(map(parse_period, values.labels(head[-1, end - 1 : end + 1])))
    ):
        end -= 1  # the first of a run of periods holds values like the others
    is_stub = np.arange(width) < end
    if end and voted[end:-1].any():
        names = [values.labels(column) for column in head.T]
        for column in range(end + 1, width - 1):
            if voted[column]:
                starts_over = names[column] in names[:end] or names[column + 1] == names[end]
                is_stub[column] = starts_over and _is_naming(values, body[:, column], 0)
    return is_stub


def _is_serial(values: Values, cells: Ints) -> bool:
    """Say whether cells count the rows, or rank them."""
    numbers = values.numbers[cells[cells >= 0]]
    starts_at_one = len(numbers) > 1 and numbers[0] in (0, 1)
    return starts_at_one and bool((np.abs(np.diff(numbers) - 1) <= 1).mean() >= 0.5)


def _is_key(values: Values, cells: Ints) -> bool:
    """Say whether cells are all distinct names: words, and not codes."""
    names = values.labels(cells)
    is_name = [
        any(map(str.isalpha, name)) and not name.isupper() and not name[-1].isdigit()
        for name in names
    ]
    return len(set(names) - {""}) == len(names) > 2 and sum(is_name) > 0.8 * len(names)


def _is_naming(values: Values, cells: Ints, distinct: float = 0.7) -> bool:
    """Say whether cells are mostly text, and at least a share of them distinct."""
    cells = cells[cells >= 0]
    texts = [id_ for id_ in string_ids(values, cells).tolist() if id_ >= 0]
    return len(texts) >= 0.7 * len(cells) and len(set(texts)) > distinct * len(cells)


def _mark_labels_among_values(
    values: Values, grid: Ints, roles: Ints, is_body: Bools, is_stub: Bools
) -> None:
    """Find row labels that stand in a column of numbers, like an invoice's "Subtotal"."""
    rows = indices(is_body & (grid[:, is_stub] < 0).all(1))
    if not is_stub.any() or not len(rows):
        return
    sample = grid[indices(is_body)[:200]]
    is_numeric = ((values.kinds[sample] == Kind.NUMBER.value) & (sample >= 0)).mean(0) > 0.4
    lines = grid[rows]
    columns = (lines >= 0).argmax(1)
    firsts = lines[np.arange(len(rows)), columns]
    is_label = (string_ids(values, firsts) >= 0) & ((lines >= 0) & (lines != firsts[:, None])).any(
        1
    )
    # A label in a column of text with a header of its own can stay where it is.
    is_label &= is_numeric[columns] | (columns > is_stub.argmin() + 1)
    in_text = indices(is_label & ~is_numeric[columns])
    is_label[in_text] = [bool(cues_of(text) & _CLOSING) for text in values.labels(firsts[in_text])]
    roles[rows[is_label], columns[is_label]] = ROW_HEADER
