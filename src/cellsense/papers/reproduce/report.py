"""Markdown tables that set our figures beside the published ones."""

import statistics
from collections.abc import Container, Mapping, Sequence
from string import ascii_uppercase
from typing import NamedTuple

_LONGEST_IN_A_CELL = 60


class Row(NamedTuple):
    """One model in a table of results."""

    label: str
    ran: str  # what really ran
    seeds: Sequence[Mapping[str, float]] = ()  # our scores
    published: Mapping[str, float] = {}
    quoted: bool = False  # the paper's figure alone: this project has no such model

    @classmethod
    def quotes(
        cls, figures: Mapping[str, Mapping[str, float]], ours: Container[str]
    ) -> list["Row"]:
        """Give the rows of a paper's table that are not among `ours`."""
        return [
            cls(name, "", published=row, quoted=True)
            for name, row in figures.items()
            if name not in ours
        ]

    @classmethod
    def shipped(cls, scores: Mapping[str, float]) -> "Row":
        """Give the row of the model that the product uses by default."""
        return cls("Shipped model", "trained on more data", [scores])


def markdown_table(title: str, columns: Mapping[str, str], rows: Sequence[Row]) -> str:
    """Tabulate the scores that `columns` names, as ``mean ± deviation (published)``."""
    lines = [["Model", *columns.values(), "Seeds", "What ran"], ["---"] * (len(columns) + 3)]
    notes: dict[str, str] = {}
    for row in rows:
        ran = "quoted" if row.quoted else row.ran if row.seeds else "not run"
        if len(ran) > _LONGEST_IN_A_CELL:
            ran = notes.setdefault(ran, f"settings {ascii_uppercase[len(notes)]}")
        figures = [_figure(row, key) for key in columns]
        lines.append([row.label, *figures, str(len(row.seeds) or ""), ran])
    table = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    legend = [f"In {mark}, these differ from the paper's: {ran}." for ran, mark in notes.items()]
    return "\n\n".join([f"### {title}", table, *legend])


def _figure(row: Row, key: str) -> str:
    scores = [seed[key] for seed in row.seeds if key in seed]
    parts = [f"{statistics.mean(scores):.1f}"] if scores else []
    parts += [f"± {statistics.stdev(scores):.1f}"] if len(scores) > 1 else []
    parts += [f"({row.published[key]:.1f})"] if key in row.published else []
    return " ".join(parts)
