"""Decide what each text means by the company that it keeps."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cellsense.arrays import Bools, Floats, Ints
from cellsense.sheet import Kind, Sheet
from cellsense.values.parsing import Readings
from cellsense.values.spellings import Form

_KINDS = {
    Form.DIGITS: Kind.NUMBER,
    Form.NUMBER: Kind.NUMBER,
    Form.FLAGGED: Kind.NUMBER,
    Form.DATE: Kind.DATE,
    Form.TIME: Kind.TIME,
    Form.BOOLEAN: Kind.BOOLEAN,
    Form.ERROR: Kind.ERROR,
    Form.MARK: Kind.MISSING,
    Form.WEAK_MARK: Kind.MISSING,
}
KIND_OF_FORM = np.array([_KINDS.get(form, Kind.TEXT) for form in Form], np.int8)


class Verdict(NamedTuple):
    """The cells' kinds and numbers, and the dates left as text for want of evidence."""

    kinds: Ints
    numbers: Floats
    ambiguous_dates: Ints


def judge(sheet: Sheet, readings: Readings, kinds: Ints, numbers: Floats, groups: Ints) -> Verdict:
    """Revise the guessed kinds and numbers of text cells, a group at a time."""
    forms = readings.forms[sheet.string_ids]
    slots = groups + 1  # slot 0 gathers the cells of no group
    size = int(slots.max(initial=0)) + 1
    is_text = ~_accepted_forms(slots, size, kinds, forms)[slots, forms]
    is_text &= forms != Form.TEXT
    kinds, numbers = kinds.copy(), numbers.copy()

    doubtful = np.flatnonzero(~np.isnan(readings.others)[sheet.string_ids] & ~is_text)
    undecided = doubtful[:0]
    if len(doubtful):
        sides = readings.sides[sheet.string_ids] * ~is_text
        leanings = _leanings(slots, size, kinds == Kind.DATE, sides, doubtful)
        turned = doubtful[leanings < 0]
        numbers[turned] = readings.others[sheet.string_ids[turned]]
        undecided = doubtful[(leanings == 0) & (kinds[doubtful] == Kind.DATE)]
        # A column is all dates or all text: 01/01/2024 follows 01/02/2024.
        is_stuck = np.zeros(size, bool)
        is_stuck[slots[undecided]] = True
        is_stuck[0] = False
        is_text |= is_stuck[slots] & (forms == Form.DATE)
        is_text[undecided] = True
    kinds[is_text], numbers[is_text] = Kind.TEXT, np.nan
    return Verdict(kinds, numbers, undecided[slots[undecided] > 0])


def _tally(slots: Ints, size: int, labels: Ints, count: int) -> Ints:
    """Count each label in each group: [labels, groups]."""
    return np.bincount(slots * count + labels, minlength=size * count).reshape(size, count).T


def _accepted_forms(slots: Ints, size: int, kinds: Ints, forms: Ints) -> Bools:
    """Say for each group and form whether such a text is taken for what it looks like."""
    by_kind, by_form = _tally(slots, size, kinds, len(Kind)), _tally(slots, size, forms, len(Form))
    plain_numbers = by_kind[Kind.NUMBER] - by_form[Form.FLAGGED]
    has_codes = (by_form[Form.CODE] > 0) & (by_form[Form.NUMBER] == 0)
    words = by_kind[Kind.TEXT] + np.where(plain_numbers, 0, by_form[Form.FLAGGED])
    words += np.where(has_codes, by_form[Form.DIGITS], 0)
    typed = by_kind[Kind.TEXT : Kind.ERROR].sum(axis=0) - words
    agrees = (typed > 0) & (typed >= words)
    only_marks = typed + words == 0

    accepted = np.tile(agrees, (len(Form), 1))
    accepted[Form.DIGITS] &= ~has_codes
    accepted[Form.FLAGGED] &= plain_numbers > 0
    accepted[Form.MARK] |= only_marks
    # A column of nothing but "x" is suppressed if "x" stands among numbers elsewhere.
    accepted[Form.WEAK_MARK] |= only_marks & (agrees * by_form[Form.WEAK_MARK])[1:].any()
    accepted[:, 0] = KIND_OF_FORM != Kind.MISSING
    accepted[Form.FLAGGED, 0] = False
    accepted[Form.ERROR] = True
    return accepted.T


def _leanings(slots: Ints, size: int, is_date: Bools, sides: Ints, cells: Ints) -> Ints:
    """Give the convention that each cell's group favours, or failing that its sheet: 1, -1 or 0."""
    telling = np.flatnonzero(sides)
    votes = _tally(slots[telling], size, 2 * is_date[telling] + (sides[telling] < 0), 4)
    first, second = votes[0::2], votes[1::2]  # each [numbers and dates, groups]
    # The sheet speaks only with one voice, and so does a column of dates.
    of_sheet = np.sign(first.sum(axis=1)) - np.sign(second.sum(axis=1))
    of_group = np.sign([first[0] - second[0], np.sign(first[1]) - np.sign(second[1])])
    of_group = np.where(first + second, of_group, of_sheet[:, None])
    leanings: Ints = of_group[is_date[cells].view(np.int8), slots[cells]]
    return leanings
