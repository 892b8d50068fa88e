"""``cellsense sql``."""

from typing import Any

import click

from cellsense.cli.messages import name_doubtful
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

    The tables are t1, t2, ..., or t if there is only one, and go by their own names too. Totals
    that their parts add up to are left out, so that SUM is right; t1_all has them.

    \b
    Examples:
      cellsense sql sales.xlsx "DESCRIBE t"
      cellsense sql sales.xlsx "SELECT Year, SUM(Units) FROM t GROUP BY Year"
      cellsense sql sales.xlsx "FROM t_all WHERE is_total" -o totals.csv
    """
    document = read_document(file, **reading)
    name_doubtful(document.tables)
    deliver({"result": document.sql(query)}, file, output=output, format=format, force=force)
