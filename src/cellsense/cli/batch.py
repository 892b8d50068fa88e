"""``cellsense batch``."""

import logging
import sys
from pathlib import Path
from typing import Any

import click

from cellsense.cli.messages import Exit, count, say, say_some
from cellsense.cli.options import limit_options, reading_options


@click.command("batch")
@click.argument("source", type=click.Path(readable=False))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(path_type=Path),
    metavar="OUT",
    help="The dataset's folder.",
)
@click.option(
    "-j",
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="How many files to read at once.  [default: one for each core]",
)
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@limit_options("a file", seconds=300)
@click.option(
    "--progress/--no-progress", default=None, help="Show a progress bar.  [default: on a terminal]"
)
@reading_options
def command(source: str, output: Path, progress: bool | None, **options: Any) -> None:
    """Read many files into one Parquet dataset of facts.

    SOURCE is a folder, a quoted glob or an fsspec URL. A file that fails is recorded in the
    manifest, and the rest go on. Run again, it reads only what is new, has changed or failed.

    \b
    Examples:
      cellsense batch reports/ -o dataset
      cellsense batch "reports/**/*.xlsx" -o dataset --workers 4
      cellsense batch s3://bucket/reports -o dataset --scheduler tcp://scheduler:8786
    """
    from cellsense.batch import run_batch

    if options["scheduler"]:
        logging.disable()  # Dask logs a traceback for each failure that is also raised
    progress = sys.stderr.isatty() if progress is None else progress
    report = run_batch(source, output, progress=progress, **options)
    failures = [f"Failed: {file}: {error}" for file, error in report.failures.items()]
    say_some(failures, "failures, which files.parquet lists")
    say(
        f"{output} holds {count(report.facts, 'fact')} from {count(report.tables, 'table')} "
        f"({report.doubtful:,} doubtful) in {count(report.files, 'file')} "
        f"({report.unchanged:,} unchanged, {len(report.failures):,} failed)"
    )
    if report.failures:
        sys.exit(Exit.PARTIAL)
