"""``cellsense describe``."""

from typing import Any

import click

from cellsense.cli.options import file_argument, read_document, reading_options


@click.command("describe")
@file_argument
@click.option(
    "--max-characters",
    type=int,
    default=4000,
    show_default=True,
    metavar="N",
    help="The description is no longer than this.",
)
@click.option("--table", metavar="NAME", help="Describe one table, by its SQL name.")
@reading_options
def command(file: str, max_characters: int, table: str | None, **reading: Any) -> None:
    """Describe a file's tables, for a prompt: all that a right SQL query needs.

    \b
    Examples:
      cellsense describe report.xlsx
      cellsense describe report.xlsx --table t3 --max-characters 8000
    """
    click.echo(read_document(file, **reading).describe(max_characters, table=table))
