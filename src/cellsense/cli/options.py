"""The arguments and options that several commands share.

A command that reads one file looks like this::

    @click.command("name")
    @file_argument
    @reading_options
    def command(file: str, **reading: Any) -> None:
        document = read_document(file, **reading)
"""

from __future__ import annotations

import codecs
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cellsense.cli.messages import say, say_some

if TYPE_CHECKING:
    from cellsense.document import Document

Command = TypeVar("Command", bound=Callable[..., Any])


def together(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """Join options into one decorator."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _encoding(name: str) -> str:
    try:
        codecs.lookup(name)
    except LookupError:
        raise ValueError(f"{name!r} is not a known encoding") from None
    return name


def _delimiter(text: str) -> str:
    delimiter = "\t" if text in ("tab", r"\t") else text
    if len(delimiter) != 1:
        raise ValueError("give one character, or 'tab'")
    return delimiter


def _if_given(_context: click.Context, _option: click.Parameter, values: Any) -> Any:
    return values or None


# The reader says what is wrong with a path, in the same words as the library.
file_argument = click.argument("file", type=click.Path(allow_dash=True, readable=False))

model_option = click.option(
    "--model",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Use the model in this folder, not the shipped one.",
)

# Each is the keyword argument of `cellsense.read` that has the same name.
reading_options = together(
    click.option("--sheet", metavar="NAME", help="Read this sheet only."),
    click.option("--include-hidden", is_flag=True, help="Read hidden sheets too."),
    click.option("--encoding", type=_encoding, metavar="NAME", help="The encoding of a text file."),
    click.option(
        "--delimiter", type=_delimiter, metavar="CHAR", help="The separator of a csv, or 'tab'."
    ),
    click.option("--pages", metavar="1-3,7", help="Read these pages of a PDF only."),
    model_option,
    click.option(
        "--corrections",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="Apply the corrections saved in this file.",
    ),
    click.option("--range", metavar="A3:F20", help="Where the table is, with its headers."),
    click.option(
        "--header-rows", type=click.IntRange(0), metavar="N", help="How many rows are headers."
    ),
    click.option(
        "--header-columns",
        type=click.IntRange(0),
        metavar="N",
        help="How many columns are headers.",
    ),
    click.option(
        "--unpivot",
        multiple=True,
        callback=_if_given,
        metavar="HEADERS",
        help="Turn these headers into one column: a text, Jan:Jun, B3:G3 or B:G. Repeat it.",
    ),
    click.option(
        "--keep-wide",
        multiple=True,
        is_flag=False,
        flag_value="*",
        callback=_if_given,
        metavar="[HEADERS]",
        help="Leave each of these headers its column; with none named, all.",
    ),
)


def limit_options(work: str, *, seconds: int) -> Callable[[Command], Command]:
    """Give the options that limit each piece of work, such as "a file", in time and memory."""
    return together(
        click.option(
            "--timeout",
            type=click.FloatRange(0, min_open=True),
            default=seconds,
            show_default=True,
            metavar="SECONDS",
            help=f"Give up on {work} after this long.",
        ),
        click.option(
            "--max-memory",
            type=click.IntRange(1),
            default=4096,
            show_default=True,
            metavar="MB",
            help=f"Give up on {work} that needs more.",
        ),
    )


def read_document(file: str, **reading: Any) -> Document:
    """Read a file, or standard input for ``-``, and say what was left out or is uncertain."""
    from cellsense.document import read

    document = read(sys.stdin.buffer if file == "-" else file, **reading)
    if document.hidden_sheets:
        names = ", ".join(map(repr, document.hidden_sheets))
        say(f"Note: hidden sheets were left out ({names}); --include-hidden reads them")
    warnings = [f"Warning: {warning}" for warning in document.warnings]
    say_some(warnings, "warnings, which `cellsense inspect --json` lists")
    return document
