"""What commands say on standard error, and the codes that they exit with."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from cellsense.table import Table

_MOST_ALIKE = 10
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")


class Exit(IntEnum):
    """The exit codes, besides 0 and click's 2 for a wrong command line."""

    ERROR = 1
    PARTIAL = 3  # it ran, but no answer was sure, or some files of a batch failed
    BUG = 70
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def printable(text: str) -> str:
    """Put a file's text on one line, without the characters that a terminal would obey."""
    return _CONTROLS.sub(" ", text)


def say(message: str) -> None:
    """Print one line on standard error."""
    click.echo(printable(message), err=True)


def count(number: int, noun: str) -> str:
    """Give ``1 table`` or ``2,000 tables``."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def say_some(messages: Sequence[str], rest: str) -> None:
    """Print the first of many like messages, then how many `rest` there are."""
    shown = messages if len(messages) <= _MOST_ALIKE + 1 else messages[:_MOST_ALIKE]
    for message in shown:
        say(message)
    if len(shown) < len(messages):
        say(f"... and {len(messages) - len(shown):,} more {rest}")


def name_doubtful(tables: Iterable[Table]) -> None:
    """Name the tables whose structure may be wrong."""
    messages = [
        f"Warning: the structure of {table.name!r} ({table.range}) is doubtful, at "
        f"confidence {table.confidence:.2f}; check it with `cellsense inspect`"
        for table in tables
        if table.is_doubtful
    ]
    say_some(messages, "doubtful tables")
