"""``cellsense ask``."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from cellsense.cli.messages import Exit, printable
from cellsense.cli.options import file_argument, read_document, reading_options

if TYPE_CHECKING:
    from cellsense.questions import Answer

_CELLS_LISTED = 20


@click.command("ask")
@file_argument
@click.argument("question")
@click.option("--json", "as_json", is_flag=True, help="Print the answer and all its cells as JSON.")
@reading_options
def command(file: str, question: str, as_json: bool, **reading: Any) -> None:
    """Answer a question, in English or Chinese, with the cells that prove it.

    With no confident answer it says so, shows the nearest cells, and exits with 3.

    \b
    Examples:
      cellsense ask sales.xlsx "How many units did Ford sell in 2024?"
      cellsense ask ledger.xlsx "三月的运费合计是多少？" --json
    """
    answer = read_document(file, **reading).ask(question)
    if as_json:
        click.echo(json.dumps(answer.to_dict(), ensure_ascii=False, indent=2))
    else:
        for line in [_headline(answer), *_proof(answer)]:
            click.echo(printable(line))
    if not answer.is_sure:
        sys.exit(Exit.PARTIAL)


def _headline(answer: Answer) -> str:
    guess = f"{answer.text}  ({answer.method})" if answer.method else answer.text
    if answer.is_sure:
        return guess
    hint = f" The best guess, at confidence {answer.confidence:.2f}, is {guess}."
    return f"No confident answer.{hint * (answer.confidence > 0.5)} The nearest cells are:"


def _proof(answer: Answer) -> list[str]:
    lines = [
        f"  {answer.sheet}!{cell.ref}  {cell.text}  {' > '.join(headers)}".rstrip()
        + (f"  (page {cell.page})" if cell.page else "")
        for cell, headers in zip(answer.cells, answer.headers(_CELLS_LISTED), strict=False)
    ]
    more = len(answer.slots) - len(lines)
    return lines + [f"  and {more:,} more; --json lists them all"] * (more > 0)
