"""The command line. The command NAME is the attribute `command` of the module NAME.

``--help`` imports every command, so a command imports the library inside its function.
"""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from functools import partial
from typing import Any, NoReturn

import click

from cellsense.cli.messages import Exit, say
from cellsense.errors import CellsenseError


class _Commands(click.Group):
    """Loads a command when it is asked for, and turns its failures into one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in _modules() if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _modules():
            return None
        return getattr(importlib.import_module(f"{__name__}.{cmd_name}"), "command", None)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # On Windows a pipe has a legacy code page, which cannot hold every cell's text.
            sys.stdout.reconfigure(
                encoding=None if sys.stdout.isatty() else "utf-8", errors="replace"
            )
        _tune_process(ctx)
        try:
            super().invoke(ctx)
            sys.stdout.flush()
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except BrokenPipeError:
            _abandon_output()
            ctx.exit(Exit.BROKEN_PIPE)
        except KeyboardInterrupt:
            ctx.exit(Exit.INTERRUPTED)
        except Exception as error:
            if os.environ.get("CELLSENSE_DEBUG"):
                raise
            _fail(ctx, error)


def _tune_process(ctx: click.Context) -> None:
    """Spare the work that Python and libraries do by default, and a command gains nothing by."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its matrices are small
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # reuses what NumPy has freed
    # Little of what a command makes is cyclic garbage, and at exit none needs to be found.
    ctx.call_on_close(partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _modules() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(__path__)]


def _abandon_output() -> None:
    """Python flushes standard output once more as it exits, which would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(ctx: click.Context, error: Exception) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:  # such as a full disk
        _abandon_output()
    if isinstance(error, CellsenseError | OSError | MemoryError):
        say(f"Error: {str(error) or 'out of memory'}")
        ctx.exit(Exit.ERROR)
    say(f"Error: a bug in cellsense: {error!r}. Set CELLSENSE_DEBUG=1 to see where.")
    ctx.exit(Exit.BUG)


@click.group("cellsense", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="cellsense", message="%(package)s %(version)s")
def main() -> None:
    """Flatten, query and chunk tables made for people: offline, on a CPU.

    \b
    Examples:
      cellsense flatten report.xlsx -o tidy.parquet
      cellsense ask report.xlsx "How many units were sold in 2024?"
      cellsense batch reports/ -o dataset
    """
