"""What holds for every format, on seeded tables."""

import contextlib
import io
import json
import random
import zipfile
from datetime import date, timedelta

import pytest
from text_formats import by_column, merges

import cellsense
from benchmarks.writers import WRITERS, Page, zipped
from cellsense.core.ranges import Range, format_ref
from cellsense.errors import CellsenseError
from cellsense.readers import read_workbook

WORDS = ["Köln", "城东仓库", 'a "b", c', "A | B", "R&D", "1 < 2", "NA", "O'Brien; Sons", "5 m²"]
COLUMNS = {
    "Place": lambda rng: rng.choice(WORDS) + rng.choice([" east", " west"]),
    "Units": lambda rng: rng.choice([rng.randint(-500, 10**9)] * 4 + [None]),
    "Price": lambda rng: rng.randint(1, 10**6) / 100,
    "Shipped": lambda rng: date(1990, 1, 1) + timedelta(rng.randrange(20_000)),
    "Store code": lambda rng: f"{rng.randrange(9999):05}",
    "Pallet ID": lambda rng: str(rng.randrange(10**17, 10**18)),
}


def _imtqa(pages):
    (page,) = pages
    width = len(page.rows[0])
    matrix = [list(range(row * width, (row + 1) * width)) for row in range(len(page.rows))]
    for top, left, bottom, right in page.merges:
        for row in range(top, bottom):
            matrix[row][left:right] = [top * width + left] * (right - left)
    texts = ["" if value is None else str(value) for row in page.rows for value in row]
    return json.dumps({"cell_ID_matrix": matrix, "chinese_cell_value_list": texts}).encode()


FORMATS = WRITERS | {"imtqa": _imtqa}
WITHOUT_MERGES = {"csv", "md"}


def records(seed):
    rng = random.Random(seed)
    names = rng.sample(list(COLUMNS), rng.randint(3, len(COLUMNS)))
    rows = [
        [f"Item {n}", *(COLUMNS[name](rng) for name in names)] for n in range(rng.randint(4, 12))
    ]
    return Page("Stock", [["Product", *names], *rows])


def cross_table(seed):
    rng = random.Random(seed)
    years = range(2020, 2020 + rng.randint(2, 4))
    head = [["Region", *(cell for year in years for cell in (year, None))]]
    head.append([None, *("Exports", "Imports") * len(years)])
    regions = rng.sample(["North", "South", "East", "West", "Central", "Islands"], 5)
    body = [[name, *(rng.randint(10, 9999) for _ in head[0][1:])] for name in regions]
    pairs = [Range(0, left, 1, left + 2) for left in range(1, len(head[0]), 2)]
    return Page("Trade", head + body, [Range(0, 0, 2, 1), *pairs], header_rows=2)


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_back_the_values_and_merges_that_were_written(kind):
    for page in [make(seed) for make in (records, cross_table) for seed in range(8)]:
        (sheet,) = read_workbook(FORMATS[kind]([page])).sheets
        values = by_column(sheet, page.header_rows)
        written = {format_ref(row, column): value for row, column, value, _ in page.cells()}
        assert {sheet.ref(cell): values.value(cell) for cell in range(len(sheet))} == written
        assert merges(sheet) == ([] if kind in WITHOUT_MERGES else sorted(map(str, page.merges)))


def facts(write, page):
    # With the headers given, what is compared is the readers, not the model's doubts.
    document = cellsense.read(write([page]), header_rows=page.header_rows, header_columns=1)
    return [
        (fact.ref, fact.value, fact.row_path, fact.column_path, fact.is_total)
        for table in document.tables
        for fact in table.facts()
    ]


@pytest.mark.parametrize("make", [records, cross_table])
@pytest.mark.parametrize("seed", range(4))
def test_every_format_gives_the_same_facts(make, seed):
    found = {kind: facts(write, make(seed)) for kind, write in FORMATS.items()}
    assert found["xlsx"]
    assert found == dict.fromkeys(FORMATS, found["xlsx"])


def untidy_page(seed):
    """Stack a title, two tables and a note, then strew cells over them."""
    rng = random.Random(seed)
    rows = [["Table 1: Stock"], *records(seed).rows, *[[]] * rng.randrange(3)]
    rows += [*cross_table(seed).rows, ["Source: our shops"], []]
    rows = [row + [None] * (12 - len(row)) for row in rows]
    for _ in range(rng.randrange(25)):
        rng.choice(rows)[rng.randrange(12)] = rng.choice([None, 7, "..", "Total", *WORDS])
    return Page("Sheet1", rows)


@pytest.mark.parametrize("seed", range(27))
def test_every_filled_cell_ends_in_exactly_one_place(seed):
    page = untidy_page(seed)
    document = cellsense.read(list(FORMATS.values())[seed % len(FORMATS)]([page]))
    (sheet,) = document.sheets
    places = [text.ref for text in document.loose_text]
    for table in document.tables:
        layout = table.layout
        places += [cell.ref for cell in table.cells if cell.text]
        places += map(sheet.ref, layout.title_cells + layout.unit_cells + layout.note_cells)
    assert sorted(places) == sorted(format_ref(row, column) for row, column, *_ in page.cells())


def damaged(data, rng):
    """Cut, overwrite, drop or repeat some bytes: of the file, or of one part of a zip archive."""
    if data.startswith(b"PK") and rng.random() < 0.8:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        (name,) = rng.choices(list(parts), [len(part) for part in parts.values()])
        return zipped(parts | {name: damaged(parts[name], rng)})
    start = rng.randrange(len(data))
    stop = start + rng.choice([1, 1, 2, 8, 60, len(data)])
    patch = rng.choice(
        [b"", data[start:stop] * 2, rng.randbytes(min(stop - start, 60)), b"9", b"-"]
    )
    return data[:start] + patch + data[stop:]


@pytest.mark.parametrize("kind", FORMATS)
def test_damaged_bytes_give_a_result_or_a_cellsense_error(kind):
    files = [FORMATS[kind]([make(0)]) for make in (records, cross_table)]
    for seed in range(60):
        with contextlib.suppress(CellsenseError):
            for sheet in read_workbook(damaged(files[seed % 2], random.Random(seed))).sheets:
                values, cells = by_column(sheet), range(len(sheet))
                assert all(values.texts(cells))
                assert len(values.to_arrow(cells)) == len(sheet)
