"""``cellsense serve``."""

from pathlib import Path

import click

from cellsense.cli.messages import say
from cellsense.cli.options import model_option


@click.command("serve")
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    metavar="N",
    help="The port to listen on; 0 takes a free one.",
)
@click.option(
    "--max-upload",
    type=click.IntRange(1),
    default=200,
    show_default=True,
    metavar="MB",
    help="Refuse a bigger file.",
)
@click.option("--open", "open_browser", is_flag=True, help="Open the page in a browser.")
@model_option
def command(
    file: Path | None, port: int, max_upload: int, open_browser: bool, model: Path | None
) -> None:
    """Serve a page on which to see, correct, question and export tables.

    Only this computer can reach the page. Drop a file on it, or name one as FILE. It needs the
    serve extra.

    \b
    Examples:
      cellsense serve
      cellsense serve report.xlsx --port 8080 --open
    """
    from cellsense.core.extras import needs_extra

    with needs_extra("serve"):
        from cellsense.serve import listen, unsaved_files

    server, address = listen(file, port=port, model=model, max_upload=max_upload * 1_000_000)
    say(f"Serving {address} (Ctrl+C stops it)")
    if open_browser:
        click.launch(address)
    server.serve_forever()
    for name in unsaved_files(server):
        say(
            f"Warning: the corrections to {name} were not saved. Your browser keeps them: "
            f"serve on port {server.port} again, and open the file"
        )
