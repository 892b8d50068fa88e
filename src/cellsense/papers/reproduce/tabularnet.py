"""The experiments of TabularNet: cell roles (Tables 1 and 3), headers (Table 2) and Figure 7."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from cellsense.core.arrays import Ints
from cellsense.core.cells import FIELD_ROLES
from cellsense.papers.baselines import ESTIMATORS, estimate
from cellsense.papers.classifier import Classifier, train_classifier
from cellsense.papers.pretrained import CellVectors, short_hash
from cellsense.papers.reproduce import published
from cellsense.papers.reproduce.presets import PUBLISHED, Preset, departures
from cellsense.papers.reproduce.report import Comparison, Row, markdown_tables
from cellsense.papers.reproduce.runs import Outcome, Runs
from cellsense.papers.reproduce.tabularnet_data import (
    HEADER_TASKS,
    ROLE_TASKS,
    Case,
    header_lines,
    load_corpus,
)
from cellsense.papers.samples import TASKS, TableTensors
from cellsense.papers.settings import Settings
from cellsense.structure import analyse_table, load_model
from cellsense.training.metrics import class_f1, macro_f1

_LABELS = {
    "svm": "SVM",
    "cart": "CART",
    "cnn": "CNN (FCNN-MT)",
    "bi-lstm": "Bi-LSTM (RNN-PE)",
    "no-gru": "TabularNet without Bi-GRU",
    "no-gcn": "TabularNet without GCN",
    "grid": "TabularNet, Grid graph",
    "tlbr": "TabularNet, TlBr graph",
    "tabularnet": "TabularNet",
    "multi-task": "TabularNet, multi-task",
}
_TITLES = {
    "hitab": "Header detection on HiTab's test split",
    "statsheets": "Header detection on StatSheets, publishers left out of training",
    "labelled": "Cell roles on the model-labelled tables left out of training",
    "tasi": "Cell roles on Tasi",
}
_CAVEAT = (
    "TabularNet's data is private. Our figures are on other data than the published ones in "
    "brackets, so compare the order of the rows, not the figures."
)
_PLOTTED_TABLES, _PLOTTED_CELLS_A_ROLE = 50, 500


def models(preset: Preset) -> dict[str, Settings]:
    """Give each run's settings. The paper runs some baselines and graphs for cell roles alone."""
    full = preset.tabularnet
    plain = replace(full, graph=None)
    variants = {
        "svm": replace(plain, encoder="svm"),
        "cart": replace(plain, encoder="cart"),
        "cnn": replace(plain, encoder="cnn", layers=2),
        "bi-lstm": replace(plain, encoder="bi-lstm"),
        "no-gru": replace(full, recurrent_layers=0),
        "no-gcn": plain,
        "grid": replace(full, graph="grid"),
        "tlbr": replace(full, graph="tlbr"),
        "tabularnet": full,
    }
    return {"multi-task": full} | {
        f"{group}-{name}": replace(settings, tasks=tasks)
        for group, tasks, figures in (
            ("roles", ROLE_TASKS, published.CELL_ROLES),
            ("headers", HEADER_TASKS, published.HEADERS),
        )
        for name, settings in variants.items()
        if name in figures
    }


class Experiments:
    """Trains and scores on public tables, since the paper's own are private."""

    def __init__(
        self, data: Path, preset: Preset, runs: Runs, cache: Path, tasi: Path | None = None
    ) -> None:
        self.preset, self.runs = preset, runs
        runs.check_names(models(preset))
        self.corpus = corpus = load_corpus(data, tasi, preset.tables)
        self.vectors = CellVectors(preset.tabularnet, cache)
        splits = corpus.train, corpus.dev, *corpus.tests.values()
        cases = [(case.name, case.slots.tobytes()) for split in splits for case in split]
        self.data_hash = short_hash(repr((cases, preset.training_shape)))

    def report(self) -> str:
        """Run what is missing, and give the tables."""
        ours, as_published = models(self.preset), models(PUBLISHED)
        rows = {
            name: Row(
                _LABELS[_variant(name)],
                "manual features"
                if settings.encoder in ESTIMATORS
                else departures(settings, as_published[name]),
                self.runs.scores(name, settings, self.data_hash, self._run),
            )
            for name, settings in ours.items()
        }
        tables = markdown_tables(self._table(source, rows) for source in self.corpus.tests)
        sizes = f"Training took {len(self.corpus.train)} tables"
        if shape := self.preset.training_shape:
            sizes += (
                f", those for header detection thinned to {shape[0]} rows and {shape[1]} columns"
            )
        return f"{_CAVEAT} {sizes}.\n\n{tables}"

    def _table(self, source: str, rows: Mapping[str, Row]) -> Comparison:
        cases = self.corpus.tests[source]
        is_roles = cases[0].tasks == ROLE_TASKS
        group, figures = (
            ("roles", published.CELL_ROLES) if is_roles else ("headers", published.HEADERS)
        )
        shown = Row.quotes(figures, _LABELS)
        for name in filter(figures.__contains__, _LABELS):
            row = rows.get(f"{group}-{name}") or rows[name]
            seeds = [
                {key: seed[f"{source}/{key}"] for key in figures["TAPAS"]} for seed in row.seeds
            ]
            shown.append(row._replace(seeds=seeds, published=figures[name]))
        if source != "labelled":  # the shipped model is trained on all of those
            shown.append(Row.shipped(score(cases, _shipped_labels(cases))))
        columns = {key: key.replace("_", " ").capitalize() for key in figures["TAPAS"]}
        return Comparison(f"{_TITLES[source]}: F1, {len(cases)} tables", columns, shown)

    @cached_property
    def _training(self) -> list[list[TableTensors]]:
        shape, splits = self.preset.training_shape, (self.corpus.train, self.corpus.dev)
        return [[case.thinned(shape) for case in split] for split in splits]

    def _run(self, settings: Settings, folder: Path) -> Outcome:
        train, dev = self._training
        classifier = None
        if settings.encoder not in ESTIMATORS:
            classifier = train_classifier(settings, train, dev, self.vectors, folder)
        outcome = Outcome({}, {})
        for source, cases in self.corpus.tests.items():
            tasks = cases[0].tasks
            if tasks[0] not in settings.tasks:
                continue
            samples = [case.sample for case in cases]
            if classifier:
                found = classifier.label(samples)
            else:
                found = {task: estimate(settings, task, train, samples) for task in tasks}
            outcome.scores.update({f"{source}/{k}": f1 for k, f1 in score(cases, found).items()})
            for number, case in enumerate(cases):
                labels = {task: found[task][number].tolist() for task in tasks}
                outcome.predictions[f"{source}/{case.name}"] = labels
        if classifier and "field_role" in settings.tasks:
            samples = [case.sample for case in self.corpus.tests["labelled"][:_PLOTTED_TABLES]]
            plot_embeddings(classifier, samples, folder / "embeddings.png")
        return outcome


def score(cases: Sequence[Case], found: Mapping[str, Sequence[Ints]]) -> dict[str, float]:
    """Give the F1 of header lines, or of each role and their mean, "other" included."""
    scores = {}
    for task in cases[0].tasks:
        gold = np.concatenate([case.sample.labels[task] for case in cases])
        sides = gold, np.concatenate(found[task]), TASKS[task].classes
        by_class = np.nan_to_num(class_f1(*sides)).tolist()
        if task in HEADER_TASKS:
            scores[task] = by_class[1]
        else:
            scores |= dict(zip(FIELD_ROLES, by_class, strict=True), macro=macro_f1(*sides))
    return scores


def plot_embeddings(classifier: Classifier, samples: Sequence[TableTensors], path: Path) -> None:
    """Draw the cells' embeddings by t-SNE, coloured by their true role: the paper's Figure 7."""
    roles = np.concatenate([sample.labels["field_role"] for sample in samples])
    order = np.random.default_rng(0).permutation(len(roles))
    drawn = np.concatenate(
        [order[roles[order] == role][:_PLOTTED_CELLS_A_ROLE] for role in range(len(FIELD_ROLES))]
    )
    projection = TSNE(perplexity=min(30, len(drawn) - 1), random_state=0)
    points = projection.fit_transform(classifier.embed(samples)[drawn])
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.add_subplot(xticks=[], yticks=[])
    for role, name in enumerate(FIELD_ROLES):
        x, y = points[roles[drawn] == role].T
        axes.scatter(x, y, s=6, label=name.replace("_", " "))
    figure.legend(loc="outside lower center", ncols=len(FIELD_ROLES), markerscale=2, frameon=False)
    figure.savefig(path, dpi=110)


def _variant(name: str) -> str:
    return name.removeprefix("roles-").removeprefix("headers-")


def _shipped_labels(cases: Sequence[Case]) -> dict[str, list[Ints]]:
    layouts = [analyse_table(case.sheet, case.area, load_model()) for case in cases]
    lines = [header_lines(layout.roles) for layout in layouts]
    found = {task: [np.maximum(labels[task], 0) for labels in lines] for task in HEADER_TASKS}
    return found | {"field_role": [layout.field_roles.ravel() for layout in layouts]}
