"""Train the PDF reader's networks: ``python -m cellsense.training.pdf DATA OUT``."""

from collections import defaultdict
from pathlib import Path

import click
import torch
from tqdm import trange

from cellsense.core.model_folder import write_config
from cellsense.readers.pdf.graph import FEATURE_VERSION
from cellsense.readers.pdf.page_graph import ROLES
from cellsense.training.export import load_weights
from cellsense.training.pdf.corpus import SOURCES, load_corpora
from cellsense.training.pdf.examples import Example, examples_of
from cellsense.training.pdf.fitting import fit, measure, save
from cellsense.training.pdf.network import GraphNetwork
from cellsense.training.pdf.pages import typeset_page
from cellsense.training.sources import hash_sources

# The number of classes of each network, and the reach of each of its layers.
DESIGNS = {"page": (len(ROLES), (0, 0, 1, 2, 3, 0)), "table": (2, (0, 0, 1, 0, 0))}
_HELD_OUT = 0.03
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.argument("out", type=_FOLDER)
@click.option("--pages", default=12_000, show_default=True, help="How many pages to typeset.")
@click.option("--steps", default=3_500, show_default=True, help="For each network.")
@click.option("--rate", default=5e-3, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--start", type=_FOLDER, help="A model to go on from.")
def main(
    data: Path, out: Path, pages: int, steps: int, rate: float, seed: int, start: Path | None
) -> None:
    """Typeset pages with the tables and sentences in DATA, and write a model to OUT."""
    corpora = load_corpora(data)
    examples: dict[str, list[Example]] = defaultdict(list)
    for page in trange(pages, disable=None):
        for name, example in examples_of(typeset_page(seed * 10**7 + page, corpora)):
            examples[name].append(example)
    run = {"pages": pages, "steps": steps, "rate": rate, "seed": seed, "is_continued": bool(start)}
    run["data_sha256"] = hash_sources(data, SOURCES)  # type: ignore[assignment]
    for name, (classes, reaches) in DESIGNS.items():
        torch.manual_seed(seed)
        cut = 1 + int(_HELD_OUT * len(examples[name]))
        held_out, training = examples[name][:cut], examples[name][cut:]
        network = GraphNetwork(held_out[0].graph.features.shape[1], classes, reaches)
        if start:
            load_weights(network, start / name)
        fit(network, training, steps, rate, seed)
        scores = measure(network, held_out)
        save(network, held_out[0], out / name)
        config = {
            "task": f"pdf-{name}",
            "architecture": "graph",
            "feature_version": FEATURE_VERSION,
        }
        write_config(out / name, {**config, "training": run, "held_out": scores})
        click.echo(f"{name}: {scores}")


if __name__ == "__main__":
    main()
