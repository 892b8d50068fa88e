"""Corrections: what a user put right in one file, kept so that it applies to the next."""

from cellsense.corrections.file import Corrections, CorrectionsError, CorrectionsSource
from cellsense.corrections.fit import hints_for
from cellsense.corrections.record import record

__all__ = ["Corrections", "CorrectionsError", "CorrectionsSource", "hints_for", "record"]
