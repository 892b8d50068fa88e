"""Verbs that only say what a ledger's rows are, and so need no column of their own."""

from __future__ import annotations

from cellsense.questions.frames.frame import Frame
from cellsense.questions.linking.link import Link, Phrase
from cellsense.questions.linking.parse import Parse
from cellsense.questions.planning.shapes.drafts import Draft

_DEEDS = frozenset(
    """buy bought sell sold send sent produce produced supply supplied place placed
    book booked log logged work worked attend attended
    provide manage managed need needed require required choose chose pick picked select selected
    spend spent earn earned purchase purchased order ordered request requested
    offer offers""".split()  # noqa: SIM905
)
_PASSIVE = frozenset(("is", "are", "was", "were", "be", "been", "not", "t", "never", "no", "yet"))


def is_plain_deed(frame: Frame, parse: Parse, draft: Draft, phrase: Phrase) -> bool:
    """Say whether a word is the "sell" of "how many tickets did we sell?".

    It is not if the plan had to guess a column, which the verb may name, nor if it describes some
    of the rows, as in "paid invoices" and "how many were sent?".
    """
    if not frame.is_ledger or phrase.link is not Link.NOTHING:
        return False
    if parse.units[phrase.start] not in _DEEDS:
        return False
    if any(tag.startswith(("guess", "target: c", "target: b")) for tag in draft.tags):
        return False
    before, after = parse.units[: phrase.start], parse.units[phrase.end : phrase.end + 1]
    is_active = not {"do", "does", "did"}.isdisjoint(before) or after in (["the"], ["a"], ["more"])
    return is_active and _PASSIVE.isdisjoint(before)
