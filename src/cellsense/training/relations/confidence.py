"""Fits the confidence of tables to whether their tidy tables are right.

Run as ``python -m cellsense.training.relations.confidence DATA FILE [--model FOLDER]``.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import click
import numpy as np

from cellsense.core.arrays import Floats
from cellsense.flatten.checks import signs
from cellsense.structure import StructureModel, analyse, load_model
from cellsense.structure.pipeline import stated_layouts
from cellsense.training.agreement import Reading
from cellsense.training.sources.labelled import StatedSheet, labelled_sheets
from cellsense.training.sources.sketches import sketched_sheets

Outcome = tuple[dict[str, float], bool]
_PRIOR, _PULL = 0.5, 1.0  # each weight is drawn to this, so that a rare sign still counts
_STEPS = 20_000


def outcomes(model: StructureModel, sheets: Iterable[StatedSheet]) -> Iterator[Outcome]:
    """Give the signs of each table that a model finds, and whether it is right."""
    for stated in sheets:
        right = Reading(stated_layouts(stated.sheet, stated.hints))
        for layout in analyse(stated.sheet, model):
            is_right = Reading([layout]).agrees_on(layout, right)
            yield {sign.name: float(sign.strength) for sign in signs(layout)}, is_right


def fit_weights(found: list[Outcome]) -> dict[str, float]:
    """Fit a logistic regression in which no sign can speak for a table."""
    names = sorted({name for strengths, _ in found for name in strengths})
    inputs = np.array([[strengths.get(name, 0) for name in names] for strengths, _ in found])
    labels, means = np.array([is_right for _, is_right in found]), inputs.mean(0)
    weights: Floats = np.full(len(names), _PRIOR)
    bias = 0.0
    for _ in range(_STEPS):
        errors = 1 / (1 + np.exp((inputs - means) @ weights - bias)) - labels
        slopes = _PULL * (weights - _PRIOR) - errors @ (inputs - means)
        weights, bias = np.maximum(weights - slopes / len(found), 0), bias - errors.mean()
    fitted = {"bias": bias + means @ weights, **dict(zip(names, weights, strict=True))}
    return {str(name): round(float(weight), 3) for name, weight in fitted.items()}


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--model", "folder", type=click.Path(path_type=Path))
def main(data: Path, file: Path, folder: Path | None) -> None:
    """Fit on the sheets and sketches kept for calibration, and write the weights to FILE."""
    sheets = chain(labelled_sheets(data, "calibration"), sketched_sheets("calibration"))
    found = list(outcomes(load_model(folder), sheets))
    content = {"tables": len(found), "weights": fit_weights(found)}
    file.write_text(json.dumps(content, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
