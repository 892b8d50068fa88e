"""Time reading PDFs into tidy tables, beside pdfplumber's extraction of their tables.

    python benchmarks/pdf.py FOLDER

The two take turns on each file, in one warm process. Times are of the processor.
"""

import argparse
import time
from collections import Counter
from pathlib import Path

import pdfplumber

import cellsense


def with_cellsense(path: Path) -> None:
    """Read a file, work out the structure of its tables, and flatten them."""
    for table in cellsense.read(path).tables:
        table.to_arrow()


def with_pdfplumber(path: Path) -> int:
    """Extract the grids of a file's tables, and count its pages."""
    with pdfplumber.open(path) as pdf:
        return len([page.extract_tables() for page in pdf.pages])


def main() -> None:
    """Print the time of each."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    paths = sorted(parser.parse_args().folder.glob("*.pdf"))
    with_cellsense(paths[0])
    with_pdfplumber(paths[0])
    seconds, pages = Counter(), 0
    for path in paths:
        for name, read in (("cellsense", with_cellsense), ("pdfplumber", with_pdfplumber)):
            start = time.process_time()
            pages += read(path) or 0
            seconds[name] += time.process_time() - start
    for name, total in seconds.items():
        print(f"{name}: {1000 * total / pages:.0f} ms a page")
    print(f"{pages} pages; the ratio is {seconds['cellsense'] / seconds['pdfplumber']:.2f}")


if __name__ == "__main__":
    main()
