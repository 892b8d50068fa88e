"""Teach the shipped model ten sheets of a publisher that it never saw, and score the others.

Run ``python -m benchmarks.teaching DATA``, where DATA holds StatSheets as for training. The taught
weights are thrown away.
"""

import json
import random
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import click

from cellsense.cli.scores import print_scores
from cellsense.training.sources.sheets import statsheets_examples
from cellsense.training.teach import teach

INDEX = "index-dev.jsonl"
SHEETS_TAUGHT = 10


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0, show_default=True, help="Draws the ten sheets.")
def main(data: Path, seed: int) -> None:
    """Print each publisher's scores before and after teaching."""
    records = map(json.loads, (data / "statsheets" / INDEX).read_text("utf-8").splitlines())
    publishers = defaultdict(list)
    for record, example in zip(records, statsheets_examples(data, INDEX), strict=True):
        publishers[record["source"]].append(example)
    for publisher, examples in publishers.items():
        random.Random(seed).shuffle(examples)
        taught, others = examples[:SHEETS_TAUGHT], examples[SHEETS_TAUGHT:]
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            lesson = teach(taught, others, Path(folder), seed=seed)
        print(f"{publisher}: {len(others)} sheets, {time.process_time() - start:.0f} CPU seconds")
        print_scores({"Before": lesson.before, "After": lesson.after})


if __name__ == "__main__":
    main()
