"""Decide what each text means by the company that it keeps."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import Bools, Floats, Ints, indices
from cellsense.core.arrow import from_numpy, to_numpy
from cellsense.core.sheet import Kind, Sheet
from cellsense.values.currencies import Currencies
from cellsense.values.numbering import is_numbering, with_last_zero
from cellsense.values.parsing import (
    FIRST_IS_GREATER,
    ONLY_FIRST,
    ONLY_SECOND,
    SECOND_IS_GREATER,
    read_strings,
)
from cellsense.values.spellings import KIND_OF_FORM, Form

_FORM_KINDS = np.array(KIND_OF_FORM, np.int8)


class Guess(NamedTuple):
    """Every cell read on its own."""

    strings: pa.Array  # the sheet's, trimmed and without footnote marks
    string_ids: Ints
    kinds: Ints
    numbers: Floats
    forms: Ints  # TEXT also where the file stores a typed value
    evidence: Ints
    currencies: Currencies | None  # if the sheet has several

    def texts(self, cells: Ints) -> pa.Array:
        """Give the strings of cells that have one."""
        return self.strings.take(from_numpy(self.string_ids[cells]))


class Verdict(NamedTuple):
    """The cells' kinds and numbers, and the cells that may mean something else."""

    kinds: Ints
    numbers: Floats
    ambiguous_dates: Ints  # left as text
    ambiguous_points: Ints  # 1.234 beside 987


class _Groups:
    """The groups of a sheet's cells. Slot 0 gathers the cells of no group."""

    def __init__(self, groups: Ints) -> None:
        self.slots = np.add(groups, 1, dtype=np.int32)
        self.size = int(self.slots.max(initial=0)) + 1

    def tally(self, labels: Ints, count: int) -> Ints:
        """Count the cells of each label in each group: [labels, groups]."""
        keys = np.multiply(self.slots, count, dtype=np.intp)
        keys += labels
        return np.bincount(keys, minlength=self.size * count).reshape(self.size, count).T

    def holding(self, cells: Ints | Bools) -> Bools:
        """Say which groups hold any of the cells."""
        found = np.zeros(self.size, bool)
        found[self.slots[cells]] = True
        found[0] = False
        return found


def judge(sheet: Sheet, guess: Guess, group_ids: Ints) -> Verdict:
    """Revise the guessed kinds and numbers of text cells, a group at a time."""
    groups = _Groups(group_ids)
    is_text = _stays_text(guess, groups)
    is_text[_numberings(sheet, guess, groups)] = True
    kinds, numbers = guess.kinds.copy(), guess.numbers.copy()
    doubtful = indices((guess.evidence >= FIRST_IS_GREATER) & ~is_text)
    undecided = points = doubtful[:0]
    if len(doubtful):
        leanings = _leanings(guess, groups, is_text, doubtful)
        # Commas between fields go with decimal points, and semicolons with decimal commas.
        if sheet.delimiter != ",":
            is_open = (leanings == 0) & _may_be_thousands(guess, groups, doubtful)
            points = doubtful[is_open]
            leanings[is_open] = -(sheet.delimiter == ";")
        turned = doubtful[leanings < 0]
        numbers[turned] = read_strings(guess.texts(turned), prefer_second=True).numbers[:-1]
        undecided = doubtful[(leanings == 0) & (kinds[doubtful] == Kind.DATE.value)]
        is_text[undecided] = True
        # A column is all dates or all text: 01/01/2024 follows 01/02/2024.
        is_text |= groups.holding(undecided)[groups.slots] & (guess.forms == Form.DATE.value)
    kinds[is_text], numbers[is_text] = Kind.TEXT, np.nan
    _read_stray_units(guess, groups, kinds, numbers)
    return Verdict(kinds, numbers, undecided[group_ids[undecided] >= 0], points)


def _read_stray_units(guess: Guess, groups: _Groups, kinds: Ints, numbers: Floats) -> None:
    """Take "33g" for 33 among many plain numbers of its size, where it is the only kind of text."""
    if not len(cells := indices((guess.forms == Form.MEASURED.value) & (groups.slots > 0))):
        return
    by_kind, size = groups.tally(kinds, len(Kind)), groups.size
    counts = np.bincount(groups.slots[cells], minlength=size)
    is_open = (by_kind[Kind.TEXT] == counts) & (by_kind[Kind.NUMBER] >= 2 * counts)
    cells = cells[is_open[groups.slots[cells]]]
    plain = indices((kinds == Kind.NUMBER.value) & groups.holding(cells)[groups.slots])
    least, most = np.full(size, np.inf), np.zeros(size)
    np.minimum.at(least, groups.slots[plain], numbers[plain])
    np.maximum.at(most, groups.slots[plain], numbers[plain])
    texts, slots = guess.texts(cells).to_pylist(), groups.slots[cells]
    units = [text.lstrip("0123456789. ") for text in texts]
    amounts = np.array(
        [float(text.removesuffix(unit)) for text, unit in zip(texts, units, strict=True)]
    )
    kinds_of_unit = Counter(slot for slot, _ in set(zip(slots.tolist(), units, strict=True)))
    is_odd = np.array([kinds_of_unit[slot] > 1 for slot in slots.tolist()], bool)
    is_odd |= (amounts < least[slots] / 2) | (amounts > most[slots] * 2)
    is_taken = ~groups.holding(cells[is_odd])[slots]
    kinds[cells[is_taken]], numbers[cells[is_taken]] = Kind.NUMBER, amounts[is_taken]


def _numberings(sheet: Sheet, guess: Guess, groups: _Groups) -> Ints:
    """Find the figures in columns of versions or clauses."""
    decimals = indices(guess.forms == Form.NUMBER.value)
    found = [decimals[:0]]
    if not len(decimals):
        return decimals
    suspects = groups.holding(decimals[with_last_zero(guess.strings, guess.string_ids[decimals])])
    if suspects.any():
        cells = indices(suspects[groups.slots] & (guess.kinds == Kind.NUMBER.value))
        cells = cells[np.argsort(groups.slots[cells], kind="stable")]
        columns = np.split(cells, indices(np.diff(groups.slots[cells])) + 1)
        found += [column for column in columns if is_numbering(sheet, guess.strings, column)]
    return np.concatenate(found)


def _stays_text(guess: Guess, groups: _Groups) -> Bools:
    """Find the texts that look like a value, but whose group does not agree."""
    by_kind, by_form = groups.tally(guess.kinds, len(Kind)), groups.tally(guess.forms, len(Form))
    plain_numbers = by_kind[Kind.NUMBER] - by_form[Form.FLAGGED]
    has_codes = (by_form[Form.CODE] > 0) & (by_form[Form.NUMBER] + by_form[Form.MONEY] == 0)
    is_outline = 10 * by_form[Form.DOTTED] > plain_numbers
    words = by_kind[Kind.TEXT] + (plain_numbers == 0) * by_form[Form.FLAGGED]
    words += has_codes * by_form[Form.DIGITS]
    typed = by_kind[: Kind.ERROR].sum(axis=0) - words
    agrees = (typed > 0) & (typed >= words) & ~is_outline
    only_marks = typed + words == 0

    accepted = np.repeat(agrees[None], len(Form), axis=0)
    accepted[Form.DIGITS] &= ~has_codes
    accepted[Form.FLAGGED] &= plain_numbers > 0
    accepted[Form.WEAK_MONEY] &= by_form[Form.MONEY] > 0
    accepted[Form.CREDIT] &= (by_form[Form.DEBIT] > 0) | (
        by_form[Form.DEBIT].any() & (plain_numbers == by_form[Form.CREDIT])
    )
    accepted[Form.MARK] |= only_marks
    accepted[Form.WEAK_MARK] &= typed >= 3 * words
    accepted[:, 0] = np.not_equal(_FORM_KINDS, Kind.MISSING.value)
    accepted[[Form.FLAGGED, Form.WEAK_MONEY], 0] = only_marks[0] = False
    accepted[Form.TEXT] = accepted[Form.ERROR] = True
    is_text: Bools = ~accepted[guess.forms, groups.slots]

    if (by_form[Form.FLAGGED] * by_kind[Kind.TEXT]).any():
        # Among whole numbers and 14 a, 14 b is a house and no flagged figure.
        has_fractions = groups.holding(guess.numbers > np.floor(guess.numbers))
        is_text |= (guess.forms == Form.FLAGGED.value) & (
            (by_kind[Kind.TEXT] > 0) & ~has_fractions
        )[groups.slots]
    if (only_marks * by_form[Form.WEAK_MARK]).any():
        # A column of nothing but "x" is suppressed if "x" stands among numbers elsewhere.
        marks = indices(guess.forms == Form.WEAK_MARK.value)
        alone = marks[only_marks[groups.slots[marks]]]
        is_known = pc.is_in(guess.texts(alone), guess.texts(marks[~is_text[marks]]))
        is_text[alone] = groups.holding(alone[~to_numpy(is_known, bool)])[groups.slots[alone]]
    return is_text


def _leanings(guess: Guess, groups: _Groups, is_text: Bools, cells: Ints) -> Ints:
    """Give the convention that each cell's group favours, or else its sheet: 1, -1 or 0."""
    is_date = guess.kinds == Kind.DATE.value
    count = SECOND_IS_GREATER + 1
    votes = groups.tally(guess.evidence * ~is_text + np.int8(count) * is_date, 2 * count)
    first, second = votes[ONLY_FIRST::count], votes[ONLY_SECOND::count]  # [numbers, dates] by group
    # A sheet speaks only with one voice, and so does a column of dates.
    of_sheet = np.sign(first[:, 1:].sum(axis=1)) - np.sign(second[:, 1:].sum(axis=1))
    of_group = np.sign([first[0] - second[0], np.sign(first[1]) - np.sign(second[1])])
    of_group[:, 0] = of_sheet
    of_group = np.where(first + second, of_group, of_sheet[:, None])
    leanings: Ints = of_group[is_date[cells].view(np.int8), groups.slots[cells]]
    return leanings


def _may_be_thousands(guess: Guess, groups: _Groups, cells: Ints) -> Bools:
    """Mark 1.234 beside 987, in a column that may show no decimals at all."""
    is_stored = (guess.forms == Form.TEXT.value) & (guess.kinds == Kind.NUMBER.value)
    is_whole = (guess.forms == Form.DIGITS.value) | is_stored & (guess.numbers % 1 == 0)
    has_hundreds = groups.holding(is_whole & (guess.numbers >= 100))
    has_thousands = groups.holding(is_whole & (guess.numbers >= 1000))
    is_point: Bools = guess.evidence[cells] == SECOND_IS_GREATER
    is_point &= guess.kinds[cells] == Kind.NUMBER.value
    return is_point & (has_hundreds & ~has_thousands)[groups.slots[cells]]
