"""``cellsense sql``."""

from typing import Any

import click

from cellsense.cli.many import (
    describe_stacks,
    files_argument,
    is_one_file,
    period_options,
    read_tables,
)
from cellsense.cli.messages import name_doubtful, say_some
from cellsense.cli.options import read_document, reading_options
from cellsense.cli.writing import deliver, writing_options


@click.command("sql")
@files_argument
@click.argument("query")
@writing_options
@click.option("--stack", is_flag=True, help="Stack the tables of a single file too.")
@period_options
@reading_options
def command(
    paths: tuple[str, ...],
    query: str,
    output: str,
    format: str | None,
    force: bool,
    stack: bool,
    periods: bool,
    fiscal_start: int | None,
    **reading: Any,
) -> None:
    """Run a DuckDB query over the tidy tables of files.

    The tables are t1, t2, ..., or t if there is only one, and go by their own names too. Their
    rows do not overlap: totals, averages and "of which" rows are left out. t1_all has those too,
    and t1_wide has the sheet's own columns. With several files or a folder, each stack of tables
    that share a layout is one table.

    \b
    Examples:
      cellsense sql sales.xlsx "DESCRIBE t"
      cellsense sql sales.xlsx "SELECT Year, SUM(Units) FROM t GROUP BY Year"
      cellsense sql sales.xlsx "FROM t_all WHERE is_total" -o totals.csv
      cellsense sql reports/ --periods "SELECT period_start, SUM(Units) FROM t GROUP BY 1"
    """
    from cellsense import stacking
    from cellsense.outputs.sql import left_out
    from cellsense.stacking.relations import query_stacks

    is_stacked = stack or not is_one_file(paths)
    if is_stacked or periods or fiscal_start:
        tables, files = read_tables(paths, **reading)
        groups = [tables] if is_stacked else [[table] for table in tables]
        stacks = [each for group in groups for each in stacking.stack(group)]
        name_doubtful(tables)
        describe_stacks(stacks if is_stacked else [])
        result = query_stacks(stacks, query, periods=periods, fiscal_start=fiscal_start)
    else:
        document, files = read_document(paths[0], **reading), list(paths)
        name_doubtful(document.tables)
        result = document.sql(query)
    say_some([f"Note: {note}" for note in left_out(result)], "notes")
    deliver({"result": result}, *files, output=output, format=format, force=force)
