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

_CELLS_LISTED = 10


@click.command("ask")
@file_argument
@click.argument("question")
@click.option("--json", "as_json", is_flag=True, help="Print the answer and its cells as JSON.")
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
    if answer.is_sure:
        return answer.text
    guess = f"The best guess, at confidence {answer.confidence:.2f}, is {answer.text}."
    return f"{answer.verdict}. {guess}"


def _proof(answer: Answer) -> list[str]:
    lines = [f"  Read as: {answer.reading}"]
    if answer.pages:
        from cellsense.readers.page_numbers import name_pages

        lines.append(f"  On {name_pages(answer.pages)}")
    if answer.cell_count > _CELLS_LISTED:
        ranges = answer.ranges[:_CELLS_LISTED] + ["…"] * (len(answer.ranges) > _CELLS_LISTED)
        return [*lines, f"  From {answer.cell_count:,} cells in {', '.join(ranges)}"]
    return lines + [
        f"  {sheet}!{cell.ref}  {cell.text}  {' > '.join(headers)}".rstrip()
        for sheet, cell, headers in answer.cited(_CELLS_LISTED)
    ]
