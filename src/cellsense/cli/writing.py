"""Where a command's tables go: into files, down a pipe, or onto the terminal."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cellsense.cli.messages import count, printable, say, say_some
from cellsense.cli.options import together
from cellsense.errors import WriteError

if TYPE_CHECKING:
    import pyarrow as pa

FORMATS = ("table", "csv", "tsv", "parquet", "jsonl", "json", "md", "xlsx", "sqlite", "duckdb")
_SHOWN_ROWS = 100

# Each is a keyword argument of `deliver`.
writing_options = together(
    click.option(
        "-o",
        "--output",
        type=click.Path(allow_dash=True, readable=False),
        default="-",
        metavar="OUT",
        help="Write this file. Its extension picks the format.",
    ),
    click.option(
        "-f",
        "--format",
        type=click.Choice(FORMATS),
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.",
    ),
    click.option("--force", is_flag=True, help="Replace OUT if it exists."),
)


def deliver(
    tables: Mapping[str, pa.Table], *files: str, output: str, format: str | None, force: bool
) -> None:
    """Write the tables that were made from `files`."""
    from cellsense.exports import write_tables

    if output != "-":
        sources = [Path(file) for file in files if file != "-"]
        paths = write_tables(
            tables, Path(output), format=format, overwrite=force, never_replace=sources
        )
        rows = [table.num_rows for table in tables.values()]
        written = zip(paths, rows if len(paths) > 1 else [sum(rows)], strict=True)
        say_some([f"Wrote {count(n, 'row')} to {path}" for path, n in written], "files")
        return
    format = format or ("table" if sys.stdout.isatty() else "csv")
    if len(tables) > 1 and format not in ("table", "md", "csv", "tsv"):
        raise WriteError(
            f"a stream of {format} holds one table, and there are {len(tables)}; "
            "choose one with --table, or write files with -o"
        )
    if len(tables) > 1 and format in ("csv", "tsv"):
        say(f"Note: {len(tables)} tables follow, each under its name; --table chooses one")
    for position, (name, table) in enumerate(tables.items()):
        sys.stdout.buffer.write(b"\n" * (position > 0))
        _print(table, format, name if len(tables) > 1 else None)


def _print(table: pa.Table, format: str, heading: str | None) -> None:
    from cellsense import exports
    from cellsense.exports.streams import write_markdown

    if format == "table":
        _show(table, heading)
    elif format == "md":
        write_markdown(table, sys.stdout.buffer, name=heading)
    elif not (write := exports.FORMATS[format].stream) or (
        format == "parquet" and sys.stdout.isatty()
    ):
        raise WriteError(f"{format} needs a file; name one with -o")
    else:
        if heading:
            # A table of no rows is its header, escaped as the format needs.
            write(table.select([0]).slice(0, 0).rename_columns([f"# {heading}"]), sys.stdout.buffer)
        write(table, sys.stdout.buffer)


def _show(table: pa.Table, heading: str | None) -> None:
    """Print aligned columns. A terminal gets the first rows of a long table."""
    from cellsense.exports.plain import as_shown, rows_of
    from cellsense.exports.streams import aligned

    shown = table.slice(0, _SHOWN_ROWS) if sys.stdout.isatty() else table
    rows = [
        [printable(as_shown(value)) for value in row]
        for row in (table.column_names, *rows_of(shown))
    ]
    header, *body = ("  ".join(row).rstrip() for row in aligned(rows, table.schema))
    if heading:
        click.secho(printable(heading), bold=True, underline=True)
    click.secho(header, bold=True)
    if body:
        click.echo("\n".join(body))
    if left_out := table.num_rows - shown.num_rows:
        say(f"... and {count(left_out, 'more row')}; -o writes them all")
