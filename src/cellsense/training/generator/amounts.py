"""Draws the numbers of a cross table, so that every total holds exactly or within rounding."""

from collections.abc import Sequence

import numpy as np

from cellsense.core.arrays import Floats
from cellsense.training.generator.author import Author
from cellsense.training.generator.figures import ADDITIVE, Measure
from cellsense.training.generator.headings import Heading


def _weights(lines: Sequence[Heading]) -> Floats:
    """Give the matrix that makes every line from those that have no parts."""
    places = {line: at for at, line in enumerate(lines)}
    weights = np.zeros((len(lines), len(lines)))

    def add(at: int, line: Heading, factor: float) -> None:
        if not line.parts:
            weights[at, places[line]] += factor
        for part in line.parts:
            add(at, part, factor * line.factor)
        if line.less:
            add(at, line.less, -factor)

    for line, at in places.items():
        add(at, line, 1)
    return weights


def draw_amounts(
    author: Author,
    rows: Sequence[Heading],
    columns: Sequence[Heading],
    measures: Sequence[Sequence[Measure]],
    nil: Sequence[Sequence[bool]],
) -> Floats:
    """Give a number for each row and column, or 0 where `nil`. A total of rates is their mean."""
    random = np.random.default_rng(author.random.getrandbits(32))
    shape = len(rows), len(columns)
    scales = np.array([[measure.scale for measure in row] for row in measures])
    steps = 10.0 ** -np.array([[measure.decimals for measure in row] for row in measures])
    kinds = np.array([[measure.kind for measure in row] for row in measures])
    additive, shares = np.isin(kinds, ADDITIVE), kinds == "share"
    spread = random.normal(0, random.uniform(0.05, 1.3), (shape[0], 1))
    noise = random.normal(0, random.uniform(0.03, 0.7), shape)
    amounts = scales * np.exp(np.where(additive | shares, spread + noise, noise / 2))
    amounts = np.where(kinds == "change", scales * random.normal(0.1, 0.5, shape), amounts)
    if author.chance(0.1):
        amounts[additive & (random.random(shape) < random.random())] *= author.pick((0, 0, -1))
    if author.chance(0.8):
        amounts = np.round(amounts / steps) * steps
    amounts[np.array(nil) & (additive | shares)] = 0
    down, along = _weights(rows), _weights(columns)
    across = amounts @ along.T
    sums = down @ across
    wholes = across[down.diagonal() == 1].sum(axis=0)
    counts = np.outer(down.sum(axis=1), along.sum(axis=1))
    means = sums / np.where(counts, counts, 1)
    percentages = 100 * sums / np.where(wholes, wholes, 1)
    results: Floats = np.where(additive, sums, np.where(shares, percentages, means))
    return results
