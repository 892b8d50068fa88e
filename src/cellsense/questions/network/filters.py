"""Rules out the records that a question plainly excludes, whatever the network makes of them."""

from __future__ import annotations

import numpy as np

from cellsense.core.arrays import Bools
from cellsense.core.cells import DATA
from cellsense.core.sheet import Kind
from cellsense.questions.network.cues import CHOICE, NOT
from cellsense.questions.network.features import Match


def excluded_rows(match: Match) -> Bools:
    """Mark the rows of a view whose values cannot be among a computed answer's operands."""
    is_plain = not match.question.cues[[NOT, CHOICE]].any()
    is_excluded: Bools = (_outside_dates(match) | _of_other_categories(match)) & is_plain
    return is_excluded


def _outside_dates(match: Match) -> Bools:
    """Mark the dated rows that lie outside every month or day that the question names."""
    view, conditions = match.view, match.question.dates + match.question.comparisons
    days = view.quantities.days[view.where]
    meets = [c.holds(days * np.nan, days, days).any(1) for c in conditions if c.names_a_month]
    is_inside = np.any([np.zeros(len(days), bool), *meets], 0)
    is_outside: Bools = ~is_inside & is_inside.any() & ~np.isnan(days).all(1)
    return is_outside


def _of_other_categories(match: Match) -> Bools:
    """Mark the rows with another value in a column of which the question names a recurring one."""
    view, texts = match.view, match.links[..., 0]
    is_word = (view.quantities.kinds[view.where] == Kind.TEXT) & (view.roles == DATA)
    is_whole = match.cover == 1
    # A text is named only by a unit that no other text, said in full, could account for.
    said = match.present & is_whole[:, None] & match.question.is_content
    is_named = (said & (said.sum(0) == 1)).any(1)
    for text in np.flatnonzero(is_named).tolist():
        is_named[text] = (texts == text).any(0).sum() == 1
    meets = is_named[texts] & is_word
    fields = meets.sum(0) > 1
    is_inside = meets[:, fields].all(1)
    is_outside: Bools = ~is_inside & is_inside.any() & is_word[:, fields].any(1)
    return is_outside
