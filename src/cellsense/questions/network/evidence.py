"""How far the words of a question bear out the network's guesses."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, TableKind
from cellsense.questions.frames.labels import keys_of, stem_key
from cellsense.questions.linking.parse import Parse
from cellsense.questions.network.features import Match
from cellsense.questions.network.programs import Result
from cellsense.questions.network.view import LEVELS

_SLOTS_CHECKED = 12
_LARGEST_FORM = 150  # slots


class Grounds(NamedTuple):
    """By unit of the question: what the table, and the lines of one guess, hold of it."""

    is_present: Bools
    is_explained: Bools
    is_one_record: bool  # the table is a form, so whatever it names is what it is all about
    measures: dict[str, float]


def grounds(
    match: Match, parse: Parse, results: Sequence[Result], second_stub: int | None
) -> Iterator[Grounds]:
    """Lay a question against the rows, columns and headers of each result.

    From `second_stub` on, the columns are another table, to which the row headers do not apply.
    """
    question, view = match.question, match.view
    is_given = np.zeros(len(question), bool)
    for condition in question.comparisons:
        is_given |= question.covers(condition.start, condition.end)
    is_turned = view.layout.kind == TableKind.HORIZONTAL or not view.layout.is_regular
    is_one_record = (
        is_turned
        and not (view.layout.is_regular and view.cells.shape[1] > 2)
        and view.cells.size <= _LARGEST_FORM
    )
    alike = match.held | match.acronyms
    is_name = match.present[match.cover == 1].any(0) & question.is_content
    for result in results:
        used = np.concatenate([result.slots[:_SLOTS_CHECKED], result.compared[:_SLOTS_CHECKED]])
        is_used = (view.slots[..., None] == used).any(-1)
        is_in_line = (
            is_used.any(1, keepdims=True)
            | ((is_used & (view.roles == DATA)).any(0) & is_turned)
            | (is_used.any(0) & (view.roles == COLUMN_HEADER))
        )
        headers = match.links[is_used]
        if second_stub is not None and (view.columns[is_used.any(0)] >= second_stub).all():
            is_in_line &= view.columns >= second_stub
            is_left = view.layout.slots(view.linked_cells[is_used])[1] < second_stub
            headers[is_left] = 0
        is_explained = is_given | alike[np.append(headers, match.links[..., 0][is_in_line])].any(0)
        is_explained |= _in_other_words(parse, match, np.unique(match.kept[headers]))
        for date in question.dates:
            if (view.quantities.meet(date, view.where, view.amounts) & is_in_line).any():
                is_explained |= question.covers(date.start, date.end)
        leaves = headers[:, 1::LEVELS]
        covers = match.cover[leaves[leaves > 0]]
        measures = {
            "explained share": float(is_explained[question.is_content].mean())
            if question.is_content.any()
            else 0,
            "least named header": float(covers.min(initial=1)),
            "most named header": float(covers.max(initial=0)),
            "names left": float((is_name & ~is_explained).sum()),
            "total": float(view.layout.is_total[view.where][is_used].any()),
            "blank": float((view.cells[is_used] < 0).any()),
            "slots": math.log(view.cells.size),
        }
        yield Grounds(is_explained | alike.any(0), is_explained, is_one_record, measures)


def _in_other_words(parse: Parse, match: Match, texts: Ints) -> Bools:
    """Mark the units that some texts hold as a synonym, or under another ending."""
    keys = set().union(*(keys_of(match.view.texts.labels[text]) for text in texts.tolist()))
    is_held = np.array([stem_key(unit) in keys for unit in parse.singulars])
    for start, end, names in parse.concepts + parse.hints:
        is_held[start:end] |= any(f"@{name}" in keys for name in names)
    return is_held
