"""What the commands that read several files share."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cellsense.cli.messages import count, say_some
from cellsense.cli.options import read_document, together
from cellsense.errors import CellsenseError

if TYPE_CHECKING:
    from cellsense.stacking import Stack
    from cellsense.table import Table

files_argument = click.argument(
    "paths",
    metavar="FILE...",
    nargs=-1,
    required=True,
    type=click.Path(allow_dash=True, readable=False),
)

# Each is the keyword argument of `to_arrow` that has the same name.
period_options = together(
    click.option("--periods", is_flag=True, help="Add period_start and period_end, as dates."),
    click.option(
        "--fiscal-start",
        type=click.IntRange(1, 12),
        metavar="MONTH",
        help="Date fiscal years as starting in this month. Implies --periods.",
    ),
)


def is_one_file(paths: Sequence[str]) -> bool:
    """Say whether the arguments name a single file, or standard input."""
    return len(paths) == 1 and not Path(paths[0]).is_dir()


def read_tables(paths: Sequence[str], **reading: Any) -> tuple[list[Table], list[str]]:
    """Read files and folders, and say what is uncertain. Give the tables and the files."""
    from cellsense.stacking import read_files
    from cellsense.stacking.inputs import files_in

    if is_one_file(paths):
        return read_document(paths[0], **reading).tables, list(paths)
    if "-" in paths:
        raise CellsenseError("standard input cannot be read together with other files")
    files = files_in(paths)
    documents = list(read_files(files, progress=sys.stderr.isatty(), **reading))
    hidden = [
        f"Note: hidden sheets of {each.name} were left out "
        f"({', '.join(map(repr, each.hidden_sheets))}); --include-hidden reads them"
        for each in documents
        if each.hidden_sheets
    ]
    say_some(hidden, "files with hidden sheets")
    empty = [f"Warning: found no table in {each.name}" for each in documents if not each.tables]
    say_some(empty, "files with no table")
    warnings = [f"Warning: {each.name}: {text}" for each in documents for text in each.warnings]
    say_some(warnings, "warnings, which `cellsense inspect --json` lists")
    return [table for each in documents for table in each.tables], list(map(str, files))


def describe_stacks(stacks: Sequence[Stack]) -> None:
    """Say how many tables each stack has, and what some of them lack."""
    sizes = [f"Stack {each.name!r} has {count(len(each.tables), 'table')}" for each in stacks]
    say_some(sizes, "stacks")
    warnings = [f"Warning: in {each.name!r}, {text}" for each in stacks for text in each.warnings]
    say_some(warnings, "warnings about columns")
