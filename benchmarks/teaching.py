"""Teach the shipped model ten corrected sheets of an invented house style, and score 30 others.

Run ``python -m benchmarks.teaching``. The sheets that are scored share no shop or team name with
those taught. Generated sheets of all kinds show what is forgotten. The weights are thrown away.
"""

import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from cellsense.core.ranges import Range
from cellsense.core.sheet import Sheet, Style
from cellsense.readers.builder import SheetBuilder
from cellsense.structure import Hint, analyse, load_model
from cellsense.structure.hints import LabelKind
from cellsense.structure.pipeline import stated_layouts
from cellsense.training.corrected import as_example
from cellsense.training.evaluate import evaluate
from cellsense.training.example import Example
from cellsense.training.generator import generate
from cellsense.training.teach import teach

TAUGHT, SCORED, GENERAL = 10, 30, 100
_NAMES = """
    Alder Birch Cedar Dune Ember Fjord Glen Heath Isle Juniper Knoll Larch Marsh Nook Orchard Pine
    Quarry Ridge Spruce Thorn Upland Vale Willow Yew Amber Basalt Coral Delta Elm Flint Garnet
    Hazel Ivory Jade Kestrel Linden Maple Nutmeg Onyx Pebble Quartz Rowan Slate Topaz Umber Violet
"""
NAMES = _NAMES.split()
QUANTITIES = ["Visits", "Orders", "Returns", "Staff", "Hours", "Calls", "Deliveries", "Repairs"]

Family = Callable[[random.Random, list[str]], tuple[Sheet, Hint]]


def _sheet(rng: random.Random, rows: list[list[object]], italic: set[int]) -> Sheet:
    builder = SheetBuilder("Report")
    builder.add(0, 0, f"{rng.choice(QUANTITIES)} report {rng.randrange(2015, 2027)}")
    for row, cells in enumerate(rows, 2):
        for column, value in enumerate(cells):
            builder.add(row, column, value, style=Style(bold=row == 2, italic=row in italic))
    return builder.build()


def _figures(rng: random.Random, count: int) -> list[object]:
    return [rng.randrange(5, 900) for _ in range(count)]


def hubs(rng: random.Random, names: list[str]) -> tuple[Sheet, Hint]:
    """A depot in italics heads the shops after it, with no indent and with figures of its own."""
    header, labels = rng.sample(QUANTITIES, rng.randint(2, 5)), iter(rng.sample(names, 20))
    rows: list[list[object]] = [["Site", *header]]
    parents = []
    for _ in range(rng.randint(2, 4)):
        head, size = len(rows) + 2, rng.randint(2, 4)
        rows += [[next(labels), *_figures(rng, len(header))] for _ in range(size + 1)]
        parents.append((Range(head + 1, 0, head + 1 + size, len(header) + 1), head))
    area = Range(2, 0, len(rows) + 2, len(header) + 1)
    return _sheet(rng, rows, {head for _, head in parents}), Hint(area, parents=tuple(parents))


def teams(rng: random.Random, names: list[str]) -> tuple[Sheet, Hint]:
    """Teams are members, beside a target; "Booked" and "Company" are totals that do not add up."""
    count, labels = rng.randint(3, 6), rng.sample(names, 18)
    shops = [*labels[count : count + rng.randint(4, 11)], "Company"]
    rows: list[list[object]] = [["Shop", "Target", *labels[:count], "Booked"]]
    rows += [[shop, *_figures(rng, count + 2)] for shop in shops]
    area = Range(2, 0, len(rows) + 2, count + 3)
    kinds = (Range(2, 1, 3, 2), LabelKind.MEASURE), (Range(2, 2, 3, count + 3), LabelKind.MEMBER)
    totals = (area._replace(top=area.bottom - 1), True), (area._replace(left=count + 2), True)
    return _sheet(rng, rows, set()), Hint(area, labels=kinds, totals=totals)


def sign_offs(rng: random.Random, names: list[str]) -> tuple[Sheet, Hint]:
    """Two lines of checks touch the end of a list, and are no part of it."""
    header = rng.sample(QUANTITIES, rng.randint(2, 5))
    shops = rng.sample(names, rng.randint(4, 14))
    rows: list[list[object]] = [["Shop", *header]]
    rows += [[label, *_figures(rng, len(header))] for label in (*shops, "Batch", "Ledger")]
    area = Range(2, 0, len(rows), len(header) + 1)
    return _sheet(rng, rows, set()), Hint(area, 1, 1)


FAMILIES: dict[str, Family] = {"hubs": hubs, "teams": teams, "sign-offs": sign_offs}


def corrected(family: Family, rng: random.Random, names: list[str], count: int) -> list[Example]:
    """Make sheets, and label them as `cellsense train` does: the model's reading, corrected."""
    examples = []
    for number in range(count):
        sheet, hint = family(rng, names)
        rest = Range(hint.range.bottom, 0, hint.range.bottom + 2, hint.range.right)
        hints = [replace(hint, header_rows=1, header_columns=1)]
        hints += [Hint(rest, is_table=False)] * bool(len(sheet.cells_in(rest)))
        examples.append(as_example(str(number), sheet, analyse(sheet, load_model(), hints)))
    return examples


@click.command(help=__doc__)
@click.argument("families", nargs=-1, type=click.Choice(list(FAMILIES)))
@click.option("--seed", default=0, show_default=True, help="Draws the sheets, and seeds training.")
def main(families: tuple[str, ...], seed: int) -> None:
    """Print the share of sheets wholly right, before and after teaching."""
    general = [
        as_example(str(number), made.example.sheet, stated_layouts(made.example.sheet, made.hints))
        for number, made in enumerate(map(generate, range(GENERAL)))
    ]
    known = evaluate(load_model(), general).sheets_right
    for name in families or FAMILIES:
        rng = random.Random(seed)
        names = rng.sample(NAMES, len(NAMES))
        taught = corrected(FAMILIES[name], rng, names[::2], TAUGHT)
        others = corrected(FAMILIES[name], rng, names[1::2], SCORED)
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            lesson = teach(taught, others, Path(folder), seed=seed)
            seconds = time.process_time() - start
            kept = evaluate(load_model(folder), general).sheets_right
        print(
            f"{name:10} held out {lesson.before.sheets_right:.0f} -> "
            f"{lesson.after.sheets_right:.0f}, generated {known:.0f} -> {kept:.0f}, "
            f"{seconds:.0f} CPU seconds"
        )


if __name__ == "__main__":
    main()
