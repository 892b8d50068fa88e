"""``cellsense mcp``."""

from pathlib import Path

import click

from cellsense.cli.options import limit_options


@click.command("mcp")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@limit_options("a query", seconds=20)
def command(folder: Path, timeout: float, max_memory: int) -> None:
    """Hand the tables in a folder to a language-model agent, over MCP.

    An MCP client starts this command, and talks to it over standard input and output. It is
    read-only, and reaches nothing outside FOLDER. It needs the mcp extra.

    \b
    Examples:
      cellsense mcp ~/reports
    """
    from cellsense.batch.isolation import Limits
    from cellsense.mcp.server import serve

    serve(folder, Limits(timeout, max_memory))
