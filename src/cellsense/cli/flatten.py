"""``cellsense flatten``."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from cellsense.cli.messages import name_doubtful
from cellsense.cli.options import file_argument, read_document, reading_options
from cellsense.cli.writing import deliver, writing_options
from cellsense.errors import CellsenseError

if TYPE_CHECKING:
    from cellsense.flatten import Shape
    from cellsense.table import Table

_MOST_LISTED = 30


@click.command("flatten")
@file_argument
@writing_options
@click.option(
    "--shape",
    type=click.Choice(["tidy", "long", "wide"]),
    default="tidy",
    show_default=True,
    help="A row for each record, a row for each value, or the sheet's own layout.",
)
@click.option("--sources", is_flag=True, help="Add the address that each value came from.")
@click.option("--table", metavar="NAME", help="Keep one table, by its name or its number from 1.")
@reading_options
def command(
    file: str,
    output: str,
    format: str | None,
    force: bool,
    shape: Shape,
    sources: bool,
    table: str | None,
    **reading: Any,
) -> None:
    """Turn the tables in a file into database tables.

    FILE is a workbook, a csv, an HTML, Markdown or Word file, or - for standard input. In a format
    that holds one table, several become OUT-NAME.csv, a file each. Without OUT, a terminal gets
    aligned columns and a pipe gets csv.

    \b
    Examples:
      cellsense flatten report.xlsx
      cellsense flatten report.xlsx -o tidy.sqlite
      cat sales.csv | cellsense flatten - --shape long --format jsonl
    """
    from cellsense.exports import flattened

    document = read_document(file, **reading)
    if not document.tables:
        raise CellsenseError(f"found no table in {file}; if there is one, give its --range")
    tables = [_chosen(document.tables, table)] if table else document.tables
    name_doubtful(tables)
    deliver(flattened(tables, shape, sources), file, output=output, format=format, force=force)


def _chosen(tables: Sequence[Table], wanted: str) -> Table:
    numbered = {str(number): table for number, table in enumerate(tables, 1)}
    if (found := (numbered | {table.name: table for table in tables}).get(wanted)) is not None:
        return found
    listed = ", ".join(f"{n} {table.name!r}" for n, table in enumerate(tables[:_MOST_LISTED], 1))
    listed += f", ... up to {len(tables)}" * (len(tables) > _MOST_LISTED)
    raise CellsenseError(f"there is no table {wanted!r}; the tables are {listed}")
