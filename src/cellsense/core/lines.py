"""Texts and counts for one line of a message."""

import re

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


def printable(text: str) -> str:
    """Put a file's text on one line, without the characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def count(number: int, noun: str) -> str:
    """Give ``1 table`` or ``2,000 tables``."""
    return f"{number:,} {noun}{'s' * (number != 1)}"
