"""What commands say on standard error, and the codes that they exit with."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING

import click

from cellsense.core.lines import count as count
from cellsense.core.lines import printable as printable

if TYPE_CHECKING:
    from cellsense.table import Table

_MOST_ALIKE = 10


class Exit(IntEnum):
    """The exit codes, besides 0 and click's 2 for a wrong command line."""

    ERROR = 1
    PARTIAL = 3  # it ran, but no answer was sure, or some files of a batch failed
    BUG = 70
    INTERRUPTED = 130
    BROKEN_PIPE = 141


def say(message: str) -> None:
    """Print one line on standard error."""
    click.echo(printable(message), err=True)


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
        f"confidence {table.confidence:.2f}. {' '.join(f'{doubt}.' for doubt in table.doubts[:1])} "
        "Check it with `cellsense inspect`"
        for table in tables
        if table.is_doubtful
    ]
    say_some(messages, "doubtful tables")
