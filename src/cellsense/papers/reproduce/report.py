"""Markdown tables that set our figures beside the published ones."""

import statistics
from collections.abc import Container, Iterable, Mapping, Sequence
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


class Comparison(NamedTuple):
    """One table of results."""

    title: str
    columns: Mapping[str, str]  # the heading of each score that is shown
    rows: Sequence[Row]


def markdown_tables(comparisons: Iterable[Comparison]) -> str:
    """Tabulate scores as ``mean ± deviation (published)``.

    Long settings get one letter for all the tables, and are spelled out below them.
    """
    marks: dict[str, str] = {}
    parts = []
    for title, columns, rows in comparisons:
        lines = [["Model", *columns.values(), "Seeds", "What ran"], ["---"] * (len(columns) + 3)]
        for row in rows:
            ran = "quoted" if row.quoted else row.ran if row.seeds else "not run"
            if len(ran) > _LONGEST_IN_A_CELL:
                ran = marks.setdefault(ran, f"settings {ascii_uppercase[len(marks)]}")
            figures = [_figure(row, key) for key in columns]
            lines.append([row.label, *figures, str(len(row.seeds) or ""), ran])
        parts += [f"### {title}", "\n".join(f"| {' | '.join(line)} |" for line in lines)]
    parts += [f"In {mark}, these differ from the paper's: {ran}." for ran, mark in marks.items()]
    return "\n\n".join(parts)


def _figure(row: Row, key: str) -> str:
    scores = [seed[key] for seed in row.seeds if key in seed]
    parts = [f"{statistics.mean(scores):.1f}"] if scores else []
    parts += [f"± {statistics.stdev(scores):.1f}"] if len(scores) > 1 else []
    parts += [f"({row.published[key]:.1f})"] if key in row.published else []
    return " ".join(parts)
