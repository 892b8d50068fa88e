"""Invented tables of any size, the same on every run."""

import datetime as dt
from collections.abc import Callable
from random import Random

from benchmarks.writers import Page, Value
from cellsense.core.ranges import Range

_WORDS = """north south river hill stone mill green old new market church park lake field wood
    bridge harbour valley road garden""".split()  # noqa: SIM905
_FIELDS = ["Order", "Customer", "Region", "Product", "Date", "Units", "Price", "Discount"]
_FIELDS += [f"{amount} {year}" for year in range(2020, 2026) for amount in ("Sales", "Costs")]


def _words(random: Random, count: int) -> str:
    return " ".join(random.choices(_WORDS, k=count)).capitalize()


def _amounts(random: Random, count: int) -> list[Value]:
    return [random.randrange(1_000_000) / 100 for _ in range(count)]


def long(cells: int, seed: int = 0) -> list[Page]:
    """A list of orders: 20 columns of codes, names, dates and amounts."""
    random, first_day = Random(seed), dt.date(2020, 1, 1)
    rows: list[list[Value]] = [list(_FIELDS)]
    for number in range(cells // len(_FIELDS) - 1):
        names = [f"SO-{number:07}", _words(random, 3), _words(random, 1), _words(random, 2)]
        day = first_day + dt.timedelta(random.randrange(2000))
        rows.append([*names, day, random.randrange(1, 500), *_amounts(random, 14)])
    return [Page(f"Orders {seed + 1}", rows)]


def wide(cells: int) -> list[Page]:
    """A column for each of 2,000 days, or fewer in a small table."""
    random, width = Random(0), min(2000, cells // 10)
    days = [dt.date(2020, 1, 1) + dt.timedelta(day) for day in range(width - 1)]
    body = [[f"Station {n}", *_amounts(random, width - 1)] for n in range(cells // width - 1)]
    return [Page("Readings", [["Station", *days], *body])]


def nested(cells: int) -> list[Page]:
    """Three merged levels of headers on each side, with a total under every ten rows."""
    random, stub, width = Random(0), 3, 16
    rows: list[list[Value]] = [
        ["Region", "District", "Site"] + [None if n % 8 else 2024 + n // 8 for n in range(width)],
        [None] * stub + [None if n % 2 else f"Q{n // 2 % 4 + 1}" for n in range(width)],
        [None] * stub + ["Plan", "Actual"] * (width // 2),
    ]
    merges = [Range(0, column, 3, column + 1) for column in range(stub)]
    for level, span in enumerate((8, 2)):
        merges += [Range(level, at, level + 1, at + span) for at in range(stub, stub + width, span)]
    for region in range(max(round(cells / (width + 1) / 55), 1)):
        merges.append(Range(len(rows), 0, len(rows) + 55, 1))
        for district in range(5):
            merges.append(Range(len(rows), 1, len(rows) + 11, 2))
            body = [[random.randrange(1000) for _ in range(width)] for _ in range(10)]
            block: list[list[Value]] = [[None, None, _words(random, 3), *line] for line in body]
            block.append([None, None, "Total", *map(sum, zip(*body, strict=True))])
            block[0][0] = None if district else f"Region {region + 1}"
            block[0][1] = f"District {region + 1}-{district + 1}"
            rows += block
    return [Page("Plan", rows, merges, header_rows=3)]


def subtotals(cells: int) -> list[Page]:
    """Twelve months of accounts, indented in groups of six, with a subtotal under each group."""
    random, months = Random(0), [f"{dt.date(2025, month, 1):%b %Y}" for month in range(1, 13)]
    rows: list[list[Value]] = [["Account", *months]]
    for group in range(cells // (7 * 13)):
        body = [[random.randrange(100_000) for _ in months] for _ in range(6)]
        rows += [[f"    {_words(random, 3)}", *line] for line in body]
        rows.append([f"Total centre {group + 1}", *map(sum, zip(*body, strict=True))])
    return [Page("Accounts", rows)]


def text(cells: int) -> list[Page]:
    """Ten columns of phrases, nearly all different."""
    random = Random(0)
    header = ["Ticket", "Subject", "Customer", "Street", "Town", "Fault", "Cause", "Action"]
    rows: list[list[Value]] = [[*header, "Owner", "Comment"]]
    for number in range(cells // 10 - 1):
        rows.append([f"T-{number:07}", *(_words(random, random.randint(4, 7)) for _ in range(9))])
    return [Page("Tickets", rows)]


def tables(cells: int) -> list[Page]:
    """Titled tables of 100 cells, one under another."""
    random = Random(0)
    rows: list[list[Value]] = []
    for number in range(cells // 100):
        rows += [[f"Table {number + 1}. {_words(random, 3)}"], ["Site", *range(2017, 2026)]]
        rows += [[_words(random, 2), *_amounts(random, 9)] for _ in range(9)] + [[], []]
    return [Page("Tables", rows)]


def sheets(cells: int) -> list[Page]:
    """Lists of 2,000 cells, each on its own sheet."""
    return [page for seed in range(max(cells // 2000, 1)) for page in long(2000, seed)]


SHAPES: dict[str, Callable[[int], list[Page]]] = {
    shape.__name__: shape for shape in (long, wide, nested, subtotals, text, tables, sheets)
}
