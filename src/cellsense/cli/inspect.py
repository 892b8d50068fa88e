"""``cellsense inspect``."""

from __future__ import annotations

import json
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cellsense.cli.messages import printable, say
from cellsense.cli.options import file_argument, read_document, reading_options

if TYPE_CHECKING:
    from cellsense.document import Document

_PIPE_WIDTH = 200


@click.command("inspect")
@file_argument
@click.option("--json", "as_json", is_flag=True, help="Print the whole structure as JSON.")
@click.option(
    "--html",
    type=click.Path(allow_dash=True, readable=False),
    metavar="OUT",
    help="Draw the sheets into one self-contained web page.",
)
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@click.option(
    "--rows",
    type=click.IntRange(1),
    default=40,
    show_default=True,
    metavar="N",
    help="Show at most this many rows of a sheet in the terminal.",
)
@reading_options
def command(
    file: str, as_json: bool, html: str | None, force: bool, rows: int, **reading: Any
) -> None:
    """Show the tables in a file, and the role of every cell.

    \b
    Examples:
      cellsense inspect report.xlsx
      cellsense inspect report.xlsx --html report.html
      cellsense inspect report.xlsx --json
    """
    if as_json and html:
        raise click.UsageError("give --json or --html, not both")
    document = read_document(file, **reading)
    if as_json:
        click.echo(json.dumps(document.to_dict(), ensure_ascii=False))
    elif html:
        _write_picture(document, html, None if file == "-" else Path(file), force)
    else:
        _show(document, rows)


def _write_picture(document: Document, output: str, source: Path | None, force: bool) -> None:
    from cellsense.core.atomic import staged
    from cellsense.exports import check_free
    from cellsense.render import standalone_html

    layouts = [table.layout for table in document.tables]
    page = standalone_html(document.name, document.sheets, layouts, document.warnings).encode()
    if output == "-":
        click.echo(page, nl=False)
        return
    path = Path(output)
    check_free(path, force, [source] if source else [])
    with staged(path.parent) as stage:
        (stage / path.name).write_bytes(page)
    say(f"Wrote {path}")


def _show(document: Document, rows: int) -> None:
    from cellsense.render.terminal import legend, sheet_lines
    from cellsense.render.view import SheetView, summary

    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _PIPE_WIDTH
    for sheet in document.sheets:
        tables = [table for table in document.tables if table.layout.sheet is sheet]
        click.secho(printable(sheet.name), bold=True, underline=True)
        for table in tables:
            line, doubts = summary(table.layout)
            click.echo("\n  ? ".join([line, *map(printable, doubts)]))
        if not tables:
            click.echo("No table")
        if len(sheet):
            view = SheetView(sheet, [table.layout for table in tables])
            click.echo("\n".join(["", *sheet_lines(view, rows=rows, width=width)]))
        click.echo()
    click.echo(legend())
