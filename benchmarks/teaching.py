"""Teach the shipped model ten sheets of a publisher that it never saw, and score the others.

Run ``python -m benchmarks.teaching DATA``, where DATA holds StatSheets as for training. The taught
weights are thrown away.
"""

import json
import random
import tempfile
import time
from pathlib import Path

import click

from cellsense.cli.scores import print_scores
from cellsense.training.sources.sheets import statsheets_examples
from cellsense.training.teach import teach

INDEX = "index-dev.jsonl"
SHEETS_TAUGHT = 10


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--publisher", default="oecd", show_default=True)
@click.option("--seed", "seeds", multiple=True, default=(0, 1, 2), show_default=True)
def main(data: Path, publisher: str, seeds: tuple[int, ...]) -> None:
    """Print the scores before and after teaching, for each draw of ten sheets."""
    records = map(json.loads, (data / "statsheets" / INDEX).read_text("utf-8").splitlines())
    pairs = zip(records, statsheets_examples(data, INDEX), strict=True)
    examples = [example for record, example in pairs if record["source"].startswith(publisher)]
    for seed in seeds:
        shuffled = random.Random(seed).sample(examples, len(examples))
        taught, others = shuffled[:SHEETS_TAUGHT], shuffled[SHEETS_TAUGHT:]
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            lesson = teach(taught, others, Path(folder), seed=seed)
        print(f"Seed {seed}: {len(others)} sheets, {time.process_time() - start:.0f} CPU seconds")
        print_scores({"Before": lesson.before, "After": lesson.after})


if __name__ == "__main__":
    main()
