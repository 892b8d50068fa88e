"""``cellsense sql``."""

from typing import Any

import click

from cellsense.cli.messages import name_doubtful, say_some
from cellsense.cli.options import file_argument, read_document, reading_options
from cellsense.cli.writing import deliver, writing_options


@click.command("sql")
@file_argument
@click.argument("query")
@writing_options
@reading_options
def command(
    file: str, query: str, output: str, format: str | None, force: bool, **reading: Any
) -> None:
    """Run a DuckDB query over a file's tidy tables.

    The tables are t1, t2, ..., or t if there is only one, and go by their own names too. Their
    rows do not overlap: totals, averages and "of which" rows are left out. t1_all has those too,
    and t1_wide has the sheet's own columns.

    \b
    Examples:
      cellsense sql sales.xlsx "DESCRIBE t"
      cellsense sql sales.xlsx "SELECT Year, SUM(Units) FROM t GROUP BY Year"
      cellsense sql sales.xlsx "FROM t_all WHERE is_total" -o totals.csv
    """
    from cellsense.outputs.sql import left_out

    document = read_document(file, **reading)
    name_doubtful(document.tables)
    result = document.sql(query)
    say_some([f"Note: {note}" for note in left_out(result)], "notes")
    deliver({"result": result}, file, output=output, format=format, force=force)
