"""What ``train`` and ``evaluate`` share: their labelled files, and the table of scores."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cellsense.cli.options import together

if TYPE_CHECKING:
    from cellsense.training.evaluate import Score

_MEASURES = {
    "sheets_right": "Sheets wholly right",
    "range_f1": "Table ranges, F1",
    "role_f1": "Cell roles, macro F1",
    "total_f1": "Totals, F1",
}

labelled_files = together(
    click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)),
    click.option(
        "--corrections",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The corrections of each file that has no NAME.corrections.json beside it.",
    ),
)


def print_scores(scores: Mapping[str, Score]) -> None:
    """Print scores side by side, under their names."""
    click.echo(" " * 22 + "".join(f"{name:>8}" for name in scores))
    for measure, label in _MEASURES.items():
        figures = (getattr(score, measure) for score in scores.values())
        texts = ("-" if figure is None else f"{figure:.1f}" for figure in figures)
        click.echo(f"{label:22}" + "".join(f"{text:>8}" for text in texts))
