"""``cellsense flatten``."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, TypeVar

import click

from cellsense.cli.many import (
    describe_stacks,
    files_argument,
    is_one_file,
    period_options,
    read_tables,
)
from cellsense.cli.messages import name_doubtful
from cellsense.cli.options import reading_options
from cellsense.cli.writing import deliver, writing_options
from cellsense.errors import CellsenseError

if TYPE_CHECKING:
    from cellsense.flatten import Shape
    from cellsense.stacking import Stack
    from cellsense.table import Table

Named = TypeVar("Named", "Table", "Stack")
_MOST_LISTED = 30


@click.command("flatten")
@files_argument
@writing_options
@click.option(
    "--shape",
    type=click.Choice(["tidy", "long", "wide"]),
    default="tidy",
    show_default=True,
    help="A row for each record, a row for each value, or the sheet's own layout.",
)
@click.option("--sources", is_flag=True, help="Add the address that each value came from.")
@click.option("--stack", is_flag=True, help="Join the tables of each layout into one.")
@period_options
@click.option("--table", metavar="NAME", help="Keep one table or stack, by name or number from 1.")
@reading_options
def command(
    paths: tuple[str, ...],
    output: str,
    format: str | None,
    force: bool,
    shape: Shape,
    sources: bool,
    stack: bool,
    periods: bool,
    fiscal_start: int | None,
    table: str | None,
    **reading: Any,
) -> None:
    """Turn the tables in files into database tables.

    FILE is a workbook, a csv, an HTML, Markdown, Word or PDF file, a folder of them, or - for
    standard input. In a format that holds one table, several become OUT-NAME.csv, a file each.
    Without OUT, a terminal gets aligned columns and a pipe gets csv.

    \b
    Examples:
      cellsense flatten report.xlsx
      cellsense flatten report.xlsx -o tidy.sqlite
      cellsense flatten reports/ --stack --periods -o all.parquet
      cat sales.csv | cellsense flatten - --shape long --format jsonl
    """
    from cellsense import stacking
    from cellsense.exports import flattened

    tables, files = read_tables(paths, **reading)
    if not tables:
        raise CellsenseError(
            f"found no table in {', '.join(paths)}; if there is one, give its --range"
        )
    kept: Sequence[Table | Stack]
    if stack:
        stacks = stacking.stack(tables)
        kept = stacks = [_chosen(stacks, table)] if table else stacks
        name_doubtful(member for each in stacks for member in each.tables)
        describe_stacks(stacks)
    else:
        for each in () if is_one_file(paths) else tables:
            stem = PurePath(each.file).stem
            each.name = stem if each.name == stem else f"{stem} {each.name}"
        kept = tables = [_chosen(tables, table)] if table else tables
        name_doubtful(tables)
    flat = flattened(kept, shape, sources, periods=periods, fiscal_start=fiscal_start)
    deliver(flat, *files, output=output, format=format, force=force)


def _chosen(tables: Sequence[Named], wanted: str) -> Named:
    numbered = {str(number): table for number, table in enumerate(tables, 1)}
    if (found := (numbered | {table.name: table for table in tables}).get(wanted)) is not None:
        return found
    listed = ", ".join(f"{n} {table.name!r}" for n, table in enumerate(tables[:_MOST_LISTED], 1))
    listed += f", ... up to {len(tables)}" * (len(tables) > _MOST_LISTED)
    raise CellsenseError(f"there is no table {wanted!r}; the tables are {listed}")
