"""Runs the benchmarks and prints their tables as Markdown.

Each measurement is a process of its own. This one imports nothing heavy, because a child's peak
memory starts from its parent's.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
SMALL_FILE = ROOT / "examples" / "car-sales.xlsx"
SHAPES = ("long", "wide", "nested", "text", "tables", "sheets")
FORMATS = ("xlsx", "xlsb", "xls", "ods", "csv", "html", "md", "docx")
PEERS = {
    "pandas `read_excel`": "import pandas; pandas.read_excel(path, sheet_name=None)",
    "python-calamine, values only": "import python_calamine as c; "
    "c.load_workbook(path).get_sheet_by_index(0).to_python()",
    "exstruct, light mode": "import exstruct; exstruct.extract(path, mode='light')",
    "docling": "from docling.document_converter import DocumentConverter as D; D().convert(path)",
}
_THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LONG_RUN = 4  # seconds; a run that takes longer is not repeated


class Cost(NamedTuple):
    """What a whole process used."""

    seconds: float  # of CPU, user and system
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


class Bench:
    """The sections of the report."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._environment = os.environ | _THREADS
        self._environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has bytecode
        options.cache.mkdir(parents=True, exist_ok=True)

    def _python(self, *arguments: object) -> str:
        command = [sys.executable, *map(str, arguments)]
        return subprocess.check_output(command, cwd=ROOT, env=self._environment, text=True).strip()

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
            with subprocess.Popen(list(map(str, command)), env=self._environment, **quiet) as run:
                messages = run.stderr.read().strip()
                _, run.returncode, usage = os.wait4(run.pid, 0)
            if run.returncode:
                print(f"{command[0]}: {messages.rpartition(os.linesep)[2]}", file=sys.stderr)
                return None
            peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
            costs.append(Cost(usage.ru_utime + usage.ru_stime, peak / 1e6))
        return min(costs)

    def _flatten(self, path: Path) -> Cost | None:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "cellsense", "flatten", "--force", path]
            output = Path(folder, "flat.parquet")
            return self._cost([*command, "-o", output], self._options.repeats)

    def peers(self) -> Iterator[str]:
        """Flatten a styled xlsx to Parquet, beside what other tools take only to read it."""
        paths = [SMALL_FILE, *self._inputs("long-100000.xlsx", "long-1000000.xlsx")]
        yield from _table_head("Tool", "A small file", "100,000 cells", "1,000,000 cells")
        yield _row("cellsense `flatten`", *map(self._flatten, paths))
        for name, code in PEERS.items():
            script = f"import sys; path = sys.argv[1]; {code}"
            for python in (sys.executable, *self._options.peer_python):
                if self._cost([python, "-c", script, SMALL_FILE], 1):
                    commands = ([python, "-c", script, path] for path in paths)
                    yield _row(
                        name, *(self._cost(each, self._options.repeats) for each in commands)
                    )
                    break
        help_cost = self._cost([sys.executable, "-m", "cellsense", "--help"], self._options.repeats)
        yield f"\n`cellsense --help`: {help_cost}."

    def growth(self) -> Iterator[str]:
        """Flatten ten times as many cells."""
        yield from _table_head("Format", "1,000,000 cells", "10,000,000 cells", "Time", "Memory")
        for kind in ("xlsx", "csv"):
            paths = self._inputs(f"long-1000000.{kind}", f"long-10000000.{kind}")
            small, large = map(self._flatten, paths)
            ratios = [f"{b / a:.1f}x" for a, b in zip(small or (), large or (), strict=False)]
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
    sections = ("peers", "growth", "shapes", "questions", "small")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Time cellsense.")
    add = parser.add_argument
    add("--only", nargs="+", choices=sections, default=sections)
    add("--shapes", nargs="+", choices=SHAPES, default=SHAPES)
    add("--formats", nargs="+", choices=FORMATS, default=FORMATS)
    add("--cells", type=int, default=200_000, help="the size of each shape")
    add("--repeats", type=int, default=3, help="runs of which the fastest counts")
    add("--cache", type=Path, default=ROOT / "build" / "benchmarks", help="where inputs are kept")
    add("--imtqa", type=Path, help="IM-TQA's data folder")
    add("--peer-python", action="append", default=[], help="another Python that has peers")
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
