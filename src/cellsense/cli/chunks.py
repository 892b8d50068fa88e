"""``cellsense chunks``."""

import sys
from typing import Any

import click

from cellsense.cli.messages import name_doubtful, printable
from cellsense.cli.options import file_argument, read_document, reading_options
from cellsense.cli.writing import deliver, writing_options


@click.command("chunks")
@file_argument
@click.option(
    "--max-characters",
    type=int,
    default=1000,
    show_default=True,
    metavar="N",
    help="No chunk is longer than this.",
)
@writing_options
@reading_options
def command(
    file: str, max_characters: int, output: str, format: str | None, force: bool, **reading: Any
) -> None:
    """Cut a file into pieces for retrieval.

    Each piece has its title, unit and full headers, and the file, sheet and range to cite. A
    terminal shows them as text; a pipe gets JSON Lines.

    \b
    Examples:
      cellsense chunks report.xlsx
      cellsense chunks report.xlsx --max-characters 500 -o chunks.jsonl
    """
    from cellsense.exports import chunk_table

    document = read_document(file, **reading)
    name_doubtful(document.tables)
    chunks = document.chunks(max_characters=max_characters)
    if output == "-" and (format == "table" or (not format and sys.stdout.isatty())):
        for chunk in chunks:
            click.secho(printable(f"{chunk.sheet}!{chunk.range}"), bold=True)
            click.echo("".join(f"{printable(line)}\n" for line in chunk.text.splitlines()))
        return
    if output == "-":
        format = format or "jsonl"
    tables = {"chunks": chunk_table(chunks, document.name)}
    deliver(tables, file, output=output, format=format, force=force)
