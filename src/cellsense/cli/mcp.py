"""``cellsense mcp``."""

from pathlib import Path

import click


@click.command("mcp")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=20,
    show_default=True,
    metavar="SECONDS",
    help="Stop a query that takes longer.",
)
@click.option(
    "--max-memory",
    type=click.IntRange(1),
    default=4096,
    show_default=True,
    metavar="MB",
    help="Stop a call that takes more, with the files already read.",
)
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
