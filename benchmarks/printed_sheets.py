"""Count the real sheets that give the same facts once LibreOffice has printed them to PDF.

    python benchmarks/printed_sheets.py FOLDER OUT    # FOLDER holds xlsx files, in any subfolders

One sheet of each workbook is saved on its own, set to fit the width of a page, and printed with the
borders that it has. The copies are kept in OUT, and used again.
"""

import argparse
import random
import subprocess
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import openpyxl
from openpyxl.worksheet.properties import PageSetupProperties

import cellsense

MOST_ROWS, MOST_COLUMNS, MOST_BYTES = 150, 20, 150_000
MOST_OF_A_FOLDER = 4
Facts = list[tuple[tuple[str, ...], cellsense.Fact]]


def copy_sheets(folder: Path, out: Path, count: int, seed: int) -> None:
    """Save a sheet of each of `count` workbooks, and print them."""
    paths = sorted(path for path in folder.rglob("*.xlsx") if path.stat().st_size < MOST_BYTES)
    random.Random(seed).shuffle(paths)
    out.mkdir(parents=True)
    taken: Counter[Path] = Counter()
    for path in paths:
        if taken.total() < count and taken[path.parent] < MOST_OF_A_FOLDER:
            taken[path.parent] += copy_sheet(path, out / f"{taken.total():03}.xlsx")
    command = ["soffice", "--headless", f"-env:UserInstallation={(out / 'profile').as_uri()}"]
    command += ["--convert-to", "pdf", "--outdir", str(out), *map(str, out.glob("*.xlsx"))]
    subprocess.run(command, check=True, capture_output=True)


def copy_sheet(path: Path, target: Path) -> bool:
    """Save the first sheet that has a table and fits a page's width, if there is one."""
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(path, data_only=True, rich_text=True)
        tables = cellsense.read(path).tables
    except Exception:  # openpyxl's errors share no base
        return False
    for table in tables:
        bounds, sheet = table.layout.sheet.bounds, book[table.sheet]
        if bounds.bottom <= MOST_ROWS and bounds.right <= MOST_COLUMNS and len(table.facts()) > 9:
            for name in set(book.sheetnames) - {table.sheet}:
                del book[name]
            book.active = 0
            sheet.print_area = f"A1:{str(bounds).rpartition(':')[2]}"
            sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
            sheet.page_setup.fitToWidth, sheet.page_setup.fitToHeight = 1, 0
            sheet.page_setup.orientation = "landscape" if bounds.right > 8 else "portrait"
            book.save(target)
            return True
    return False


def facts(path: Path) -> Iterator[tuple[tuple[str, ...], cellsense.Fact]]:
    """Give each fact that is printed, under its headers less their white space."""
    for table in cellsense.read(path).tables:
        hidden = {cell.ref for cell in table.cells if cell.hidden}
        for fact in table.facts():
            if fact.ref not in hidden:
                yield tuple(map(squeezed, (*fact.row_path, "|", *fact.column_path))), fact


def squeezed(text: str) -> str:
    """Leave out white space, which wrapping changes."""
    return "".join(text.split())


def is_same(stored: cellsense.Fact, printed: cellsense.Fact) -> bool:
    """Say whether a printed value is the stored one, to the digits that were printed."""
    if squeezed(stored.text) == squeezed(printed.text) or stored.value == printed.value:
        return True
    if not isinstance(stored.value, float) or not isinstance(printed.value, int | float):
        return False
    return abs(stored.value - printed.value) <= 0.51 / 10 ** len(
        str(printed.value).partition(".")[2]
    )


def overlap(stored: Facts, printed: Facts) -> float:
    """Give the F1 of the facts that a PDF gives, against those of its workbook."""
    unmatched = defaultdict(list)
    for headers, fact in printed:
        unmatched[headers].append(fact)
    for headers, fact in stored:
        if match := next((other for other in unmatched[headers] if is_same(fact, other)), None):
            unmatched[headers].remove(match)
    both = len(printed) - sum(map(len, unmatched.values()))
    return 2 * both / max(len(stored) + len(printed), 1)


def compare(workbook: Path) -> tuple[float, float]:
    """Give the overlap of the facts, and that of their values alone."""
    stored = list(facts(workbook))
    try:
        printed = list(facts(workbook.with_suffix(".pdf")))
    except cellsense.CellsenseError:
        printed = []
    bare = ([((), fact) for _, fact in each] for each in (stored, printed))
    return overlap(stored, printed), overlap(*bare)


def main() -> None:
    """Print the counts."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.out.exists():
        copy_sheets(options.folder, options.out.resolve(), options.count, options.seed)
    results = [compare(path) for path in sorted(options.out.glob("*.xlsx"))]
    for name, scores in zip(("facts", "values"), zip(*results, strict=True), strict=True):
        mean = sum(scores) / len(scores)
        print(f"{scores.count(1)} of {len(scores)} sheets give the same {name}; mean F1 {mean:.2f}")


if __name__ == "__main__":
    main()
