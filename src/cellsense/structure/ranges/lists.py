"""Knows a plain list by its outline, so that no doubt of the network's can cost it a row."""

import numpy as np

from cellsense.core.arrays import is_new
from cellsense.core.sheet import Kind
from cellsense.structure.styling import styling_of
from cellsense.structure.wording import label_keys, label_spaces
from cellsense.values import Values

_LONGEST_ENTRY = 60  # characters, on average: a single column of longer texts is prose
_SAMPLE = 200


def is_bare_list(values: Values) -> bool:
    """Say whether a sheet is a full row of distinct names over records, with no formatting.

    Each column that holds mostly numbers has to do so from its second row on, to its end.
    """
    sheet, area = values.sheet, values.sheet.bounds
    if (
        area[:2] != (0, 0)
        or area.height == 2
        or len(sheet.merges)
        or len(sheet) < max(area.width, 2)
    ):
        return False
    names = np.arange(area.width)
    if sheet.rows[names[-1]] or (values.kinds[names] != Kind.TEXT.value).any():
        return False
    styling = styling_of(sheet)
    is_marked = styling.is_bold | (styling.indents != 0)
    if (
        np.count_nonzero(is_new(sheet.rows)) < area.height
        or is_marked[sheet.style_ids[area.width :]].any()
    ):
        return False
    if area.width == 1:
        texts = values.labels(np.arange(min(len(sheet), _SAMPLE)))
        return sum(map(len, texts)) < _LONGEST_ENTRY * len(texts)
    is_distinct = len(set(label_keys(values, names).tolist())) == area.width
    if area.height == 1:  # a list with no records yet, unless it is a key and its value
        return is_distinct and not values.label(0).endswith((":", "："))
    return is_distinct and not label_spaces(values, names).any() and _is_uniform(values)


def _is_uniform(values: Values) -> bool:
    """Say whether there are columns of numbers, and no row has words in all of those it fills."""
    sheet, width = values.sheet, values.sheet.bounds.width
    rows, columns, kinds = sheet.rows[width:], sheet.columns[width:], values.kinds[width:]
    is_text = kinds == Kind.TEXT.value
    is_numeric = np.bincount(columns, kinds <= Kind.TIME.value, width) > 2 * np.bincount(
        columns, is_text, width
    )
    is_counted = is_numeric[columns]
    words, numbers = (np.bincount(rows, flags & is_counted) for flags in (is_text, ~is_text))
    return bool(is_numeric.any() and not ((words > 0) & (numbers == 0)).any())
