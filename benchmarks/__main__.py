"""Runs the benchmarks and prints their tables as Markdown.

Each measurement is a process of its own. This one imports nothing heavy, because a child's peak
memory starts from its parent's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
SMALL_FILE = ROOT / "examples" / "car-sales.xlsx"
SHAPES = ("long", "wide", "nested", "subtotals", "text", "tables", "sheets")
FORMATS = ("xlsx", "xlsb", "xls", "ods", "csv", "html", "md", "docx")
ENGINES = ("calamine", "openpyxl")
_LOAD = "import sys, pandas; pandas.read_excel(sys.argv[1], sheet_name=None, engine=sys.argv[2])"
_THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LONG_RUN = 4  # seconds; a run that takes longer is not repeated


class Cost(NamedTuple):
    """What a whole process used."""

    seconds: float  # by the clock
    cpu_seconds: float  # user and system
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} of CPU), {self.megabytes:,.0f} MB"


class Bench:
    """The sections of the report."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._environment = dict(os.environ)
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has bytecode
        options.cache.mkdir(parents=True, exist_ok=True)

    def _python(self, *arguments: object) -> str:
        command = [sys.executable, *map(str, arguments)]
        environment = self._environment | _THREADS
        return subprocess.check_output(command, cwd=ROOT, env=environment, text=True).strip()

    def _inputs(self, *names: str) -> list[Path]:
        paths = [self._options.cache.resolve() / name for name in names]
        if missing := [path for path in paths if not path.exists()]:
            self._python("-m", "benchmarks.inputs", *missing)
        return paths

    def _cost(self, command: Sequence[object], repeats: int) -> Cost | None:
        """Give the cheapest of some runs, or None if the command fails."""
        costs: list[Cost] = []
        while len(costs) < repeats and not (costs and costs[0].seconds > _LONG_RUN):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            start = time.perf_counter()
            with subprocess.Popen(list(map(str, command)), env=self._environment, **quiet) as run:
                messages = run.stderr.read().strip()
                _, run.returncode, usage = os.wait4(run.pid, 0)
            if run.returncode:
                print(f"{command[0]}: {messages.rpartition(os.linesep)[2]}", file=sys.stderr)
                return None
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            cpu_seconds = usage.ru_utime + usage.ru_stime
            costs.append(Cost(time.perf_counter() - start, cpu_seconds, peak / 1e6))
        return min(costs)

    def _flatten(self, path: Path) -> Cost | None:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "cellsense", "flatten", "--force", path]
            output = Path(folder, "flat.parquet")
            return self._cost([*command, "-o", output], self._options.repeats)

    def workbooks(self) -> Iterator[str]:
        """Flatten every table of real workbooks to Arrow, beside pandas' load of their sheets."""
        if not self._options.workbooks:
            yield "Left out: name folders of workbooks with --workbooks."
            return
        yield from _table_head(
            "Folder", "Files", "Tables", "Cells", "cellsense", "openpyxl and xlrd", "calamine"
        )
        for folder in self._options.workbooks:
            yield self._python(
                "-m", "benchmarks.warm", "workbooks", folder.resolve(), self._options.every
            )

    def processes(self) -> Iterator[str]:
        """Flatten a styled xlsx to Parquet, beside what pandas takes only to load it."""
        paths = [SMALL_FILE, *self._inputs("long-1000000.xlsx", "subtotals-1000000.xlsx")]
        yield from _table_head("Tool", "A small file", "A million cells", "With subtotals")
        yield _row("cellsense `flatten`", *map(self._flatten, paths))
        for engine in self._options.engines:
            commands = ([sys.executable, "-c", _LOAD, path, engine] for path in paths)
            costs = (self._cost(command, self._options.repeats) for command in commands)
            yield _row(f"pandas with {engine}", *costs)
        help_cost = self._cost([sys.executable, "-m", "cellsense", "--help"], self._options.repeats)
        yield f"\n`cellsense --help`: {help_cost}."

    def growth(self) -> Iterator[str]:
        """Flatten ten times as many cells."""
        yield from _table_head("Format", "1,000,000 cells", "10,000,000 cells", "CPU", "Memory")
        for kind in ("xlsx", "csv"):
            paths = self._inputs(f"long-1000000.{kind}", f"long-10000000.{kind}")
            small, large = map(self._flatten, paths)
            ratios = [f"{b / a:.1f}x" for a, b in zip(small or (), large or (), strict=False)][1:]
            yield _row(kind, small, large, *ratios)

    def shapes(self) -> Iterator[str]:
        """Flatten each shape in each format, and give the cost over that of the long xlsx."""
        cells, formats = self._options.cells, self._options.formats

        def warm(path: Path) -> float:
            [small] = self._inputs(f"long-200{path.suffix}")
            return float(self._python("-m", "benchmarks.warm", "flattening", small, path))

        [plain] = self._inputs(f"long-{cells}.xlsx")
        unit = min(warm(plain) for _ in range(self._options.repeats))
        yield f"{cells:,} cells, after 200 in the same format and process. 1.0 is {unit:.2f} s.\n"
        yield from _table_head("Shape", *formats)
        for shape in self._options.shapes:
            fitting = [kind for kind in formats if (shape, kind) != ("wide", "xls")]  # 256 columns
            paths = self._inputs(*(f"{shape}-{cells}.{kind}" for kind in fitting))
            seconds = [unit if path == plain else warm(path) for path in paths]
            ratios = {kind: f"{s / unit:.1f}" for kind, s in zip(fitting, seconds, strict=True)}
            yield _row(shape, *(ratios.get(kind, "-") for kind in formats))

    def outputs(self) -> Iterator[str]:
        """Make each other output of a file, and give the cost over that of flattening it."""
        names = (f"{shape}-{self._options.cells}.xlsx" for shape in self._options.shapes)
        yield self._python("-m", "benchmarks.warm", "outputs", SMALL_FILE, *self._inputs(*names))

    def questions(self) -> Iterator[str]:
        """Ask about 100,000 rows."""
        yield self._python(
            "-m", "benchmarks.warm", "large_question", *self._inputs("long-2000020.csv")
        )

    def small(self) -> Iterator[str]:
        """Analyse and ask about the small tables of IM-TQA's test split."""
        if self._options.imtqa:
            yield self._python(
                "-m", "benchmarks.warm", "small_tables", self._options.imtqa.resolve()
            )
        else:
            yield "Left out: give IM-TQA's data folder with --imtqa."


def _row(*cells: object) -> str:
    return "| " + " | ".join("failed" if cell is None else str(cell) for cell in cells) + " |"


def _table_head(*names: str) -> list[str]:
    return [_row(*names), "|---" * len(names) + "|"]


def main() -> None:
    """Run the sections that the command line names."""
    sections = ("workbooks", "processes", "growth", "shapes", "outputs", "questions", "small")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time cellsense.")
    add = parser.add_argument
    add("--only", nargs="+", choices=sections, default=sections)
    add("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    add("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    add("--cells", type=int, default=200_000, help="the size of each shape")
    add("--repeats", type=int, default=3, help="runs of which the fastest counts")
    add("--cache", type=Path, default=ROOT / "build" / "benchmarks", help="where inputs are kept")
    add("--imtqa", type=Path, help="IM-TQA's data folder")
    add("--workbooks", nargs="+", type=Path, default=[], help="folders of real xlsx and xls files")
    add("--every", type=int, default=1, metavar="N", help="take every Nth workbook of a folder")
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES, help="of pandas, in processes")
    options = parser.parse_args()
    bench = Bench(options)
    for name in options.only:
        section = getattr(bench, name)
        print(f"## {section.__doc__}\n")
        for line in section():
            print(line, flush=True)
        print()


if __name__ == "__main__":
    main()
