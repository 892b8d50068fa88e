"""docs/cli.md is made from the commands' own help. Run this file to write it again."""

import inspect
from pathlib import Path

import click
import pytest

from cellsense.cli import main

PAGE = Path(__file__).parents[1] / "docs" / "cli.md"
MARK = "<!-- The rest is generated: python tests/test_cli_reference.py -->\n"


def contexts(command, name, parent=None):
    context = click.Context(
        command, parent, name, terminal_width=96, max_content_width=96, **command.context_settings
    )
    yield context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from contexts(command.get_command(context, child), child, context)


def current_page():
    sections = (
        f"\n## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
        for context in contexts(main, "cellsense")
    )
    return PAGE.read_text("utf-8").partition(MARK)[0] + MARK + "".join(sections)


# Made now, since click keeps the help option of a command's first call, and other tests make some.
CURRENT = current_page()


def test_the_reference_is_current():
    assert PAGE.read_text("utf-8") == CURRENT, "run: python tests/test_cli_reference.py"


@pytest.mark.parametrize("context", list(contexts(main, "cellsense")), ids=lambda c: c.command_path)
def test_a_command_gives_examples_and_explains_each_option(context):
    assert "Example" in inspect.cleandoc(context.command.help)
    options = [p for p in context.command.params if isinstance(p, click.Option)]
    assert [option.name for option in options if not option.help] == []


if __name__ == "__main__":
    PAGE.write_text(CURRENT, "utf-8")
