"""Invents what the public question sets lack: ledgers, forms and data sheets, most in Chinese."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from cellsense.core.ranges import Range
from cellsense.readers.grid import sheet_from_grid
from cellsense.training.answers.attributes import draw_profile
from cellsense.training.answers.sets import PosedTable
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas
from cellsense.training.generator.crosstab import CrossTable
from cellsense.training.generator.forms import draw_form, draw_ruled_form
from cellsense.training.generator.lists import draw_horizontal, draw_list
from cellsense.training.generator.render import render

INVENTED = {"ledgers": 3200, "profiles": 2000}  # how many tables of each


def invent_tables(source: str, seed: int) -> Iterator[PosedTable]:
    """Draw the tables of an invented source, which come without questions."""
    for number in range(seed * INVENTED[source], (seed + 1) * INVENTED[source]):
        author = replace(Author.from_seed(number), language="en" if number % 9 < 4 else "zh")
        if source == "profiles":
            rows, merges = draw_profile(author)
            width = max([*map(len, rows), *(merge.right for merge in merges)])
            yield PosedTable(sheet_from_grid(rows, merges), Range(0, 0, len(rows), width), [])
        else:
            example = render(author, _draw(author), str(number))[0]
            yield from (PosedTable(example.sheet, area, []) for area in example.ranges or ())


def _draw(author: Author) -> Canvas:
    draws: dict[str, Callable[[], Canvas]] = {
        "list": lambda: draw_list(author, author),
        "horizontal": lambda: draw_horizontal(author, author),
        "form": lambda: draw_form(author),
        "ruled": lambda: draw_ruled_form(author),
        "cross": lambda: CrossTable(author, author).draw(),
    }
    return draws[author.choose(list=55, horizontal=4, form=3, ruled=16, cross=22)]()
