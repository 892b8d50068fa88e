"""What one item scored, and the figures that many items make together."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, NamedTuple

Item = dict[str, Any]  # one line of a suite


@dataclass
class Result:
    """One item's part in each figure. A figure is its hits over its count, all items pooled."""

    item: str
    counts: dict[str, tuple[float, int]] = field(default_factory=dict)  # hits and count, by figure
    details: list[dict[str, Any]] = field(default_factory=list)  # every answer, and every fault

    def add(self, figure: str, hits: float, count: int = 1, group: str | None = None) -> None:
        """Count towards a figure, and towards the same figure of a group."""
        for name in [figure, f"{figure}[{group}]"] if group else [figure]:
            hits_before, count_before = self.counts.get(name, (0, 0))
            self.counts[name] = hits_before + hits, count_before + count

    def add_f1(self, figure: str, found: Set[object], gold: Set[object]) -> None:
        """Count towards an F1, which is twice the overlap over the sizes of both sides."""
        self.add(figure, 2 * len(found & gold), len(found) + len(gold))

    def note(self, **details: Any) -> None:
        """Record what was found."""
        self.details.append(details)


class Figure(NamedTuple):
    """A percentage, with its denominator unless it is made from other figures."""

    percent: float
    denominator: int | None = None


def figures_of(results: Iterable[Result]) -> dict[str, Figure]:
    """Pool results. Figures named ``task:class`` also give ``task_macro_f1``, their mean."""
    pooled = Result("all")
    for result in results:
        for name, (hits, count) in result.counts.items():
            pooled.add(name, hits, count)
    figures = {
        name: Figure(100 * hits / count, count)
        for name, (hits, count) in pooled.counts.items()
        if count
    }
    by_task = defaultdict(list)
    for name, figure in figures.items():
        if ":" in name:
            by_task[name.partition(":")[0]].append(figure.percent)
    figures |= {f"{task}_macro_f1": Figure(fmean(scores)) for task, scores in by_task.items()}
    for name in [name for name in figures if name.endswith("_recall")]:
        task, recall = name.removesuffix("_recall"), figures[name].percent
        precision = figures.get(f"{task}_precision", Figure(0)).percent
        figures[f"{task}_f1"] = Figure(2 * precision * recall / (precision + recall or 1))
    return {name: f._replace(percent=round(f.percent, 1)) for name, f in sorted(figures.items())}
