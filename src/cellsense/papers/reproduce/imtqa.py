"""The experiments of IM-TQA: cell types (Tables 3, 10 to 12) and answers (Tables 4 and 5)."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import HEADER_TYPES, TableKind
from cellsense.core.ranges import parse_ref
from cellsense.document import from_grid
from cellsense.papers.baselines import ESTIMATORS, estimate
from cellsense.papers.classifier import Classifier, train_classifier
from cellsense.papers.imtqa_features import imtqa_sample
from cellsense.papers.line_texts import FORMS, TypedTable
from cellsense.papers.pretrained import CellVectors, short_hash
from cellsense.papers.rci import CELL_TYPER, Query, intersect, train_rci
from cellsense.papers.reproduce import published
from cellsense.papers.reproduce.presets import PUBLISHED, Preset, departures
from cellsense.papers.reproduce.report import Comparison, Row, markdown_tables
from cellsense.papers.reproduce.runs import Outcome, Runs
from cellsense.papers.samples import TableTensors, first_slots
from cellsense.papers.settings import RCISettings, Settings
from cellsense.training.metrics import class_f1
from cellsense.training.sources.imtqa import LabelledTable, Split, load_imtqa

_TASK = "header_type"
_SPLITS: tuple[Split, ...] = ("train", "dev", "test")
_KINDS = {kind.value: kind.capitalize() for kind in TableKind}
_CELL_LABELS = {
    "forest": "Random forest",
    "mlp": "MLP",
    "cnn": "CNN-BERT",
    "bi-lstm": "Bi-LSTM",
    "rat": "RAT",
    "rgcn": "RGCN",
}
_ANSWER_LABELS = {
    "original": "RCI",
    "ait": "RCI-AIT",
    "predicted": "RGCN-RCI",
    "oracle": "RGCN-RCI, oracle headers",
}


def cell_models(preset: Preset) -> dict[str, Settings]:
    """Give the settings of each cell classifier."""
    plain = replace(preset.rgcn, graph=None, layers=1)
    return {
        "forest": replace(plain, encoder="forest"),
        "mlp": replace(plain, encoder="mlp"),
        "cnn": replace(plain, encoder="row-cnn", width=128),
        "bi-lstm": replace(plain, encoder="bi-lstm", width=128),
        "rat": preset.rat,
        "rgcn": preset.rgcn,
    }


class Experiments:
    """Trains on IM-TQA's Chinese train split, picks epochs on dev, and scores on test."""

    def __init__(self, data: Path, preset: Preset, runs: Runs, cache: Path) -> None:
        self.preset, self.runs = preset, runs
        runs.check_names([*_CELL_LABELS, *FORMS])
        folder = data / "imtqa" if (data / "imtqa").is_dir() else data
        self.tables = {split: load_imtqa(folder, split) for split in _SPLITS}
        self.test = self.tables["test"]
        self.vectors = CellVectors(preset.rgcn, cache)
        tables = [table for split in self.tables.values() for table in split]
        self.data_hash = short_hash(
            repr([(t.texts, t.header_types.tolist(), t.questions) for t in tables])
        )

    def report(self) -> str:
        """Run what is missing, and give the tables."""
        models, as_published = cell_models(self.preset), cell_models(PUBLISHED)
        cells = [
            Row(
                _CELL_LABELS[name],
                "100 trees" if name == "forest" else departures(settings, as_published[name]),
                self.runs.scores(name, settings, self.data_hash, self._run_cell_types),
                published.CELL_TYPES[name],
            )
            for name, settings in models.items()
        ]
        answers = {
            form: Row(
                _ANSWER_LABELS.get(form, form.replace("no-", "Without ").replace("-", " ")),
                departures(self.preset.rci, PUBLISHED.rci),
                self.runs.scores(
                    form, replace(self.preset.rci, form=form), self.data_hash, self._run_answers
                ),
                published.ANSWERS[form],
            )
            for form in FORMS
        }
        quoted = Row.quotes(published.ANSWERS, FORMS)
        shipped_cells, shipped_answers = self._shipped()
        by_type = {name.value: name.replace("_", " ").capitalize() for name in HEADER_TYPES}
        by_kind = {"all": "All", **_KINDS}
        cells.append(shipped_cells)
        forms = [*quoted, *(answers[form] for form in _ANSWER_LABELS), shipped_answers]
        removals = [row for form, row in answers.items() if form not in _ANSWER_LABELS]
        return markdown_tables(
            [
                Comparison("Cell types: macro F1 by kind of table", by_kind, cells),
                Comparison("Cell types: F1", by_type | {"headers": "Headers, macro"}, cells),
                Comparison("Answers: exact match", by_kind, forms),
                Comparison("Answers with oracle headers removed", by_kind, removals),
            ]
        )

    @cached_property
    def samples(self) -> dict[Split, list[TableTensors]]:
        """The tables of each split, with their manual features."""
        return {
            split: [imtqa_sample(t.cell_ids, t.texts, {_TASK: _types(t)}) for t in tables]
            for split, tables in self.tables.items()
        }

    def _run_cell_types(self, settings: Settings, folder: Path) -> Outcome:
        train, dev, test = self.samples.values()
        if settings.encoder in ESTIMATORS:
            predicted = estimate(settings, _TASK, train, test)
        else:
            classifier = train_classifier(settings, train, dev, self.vectors, folder)
            predicted = classifier.label(test)[_TASK]
        return score_cell_types(self.test, predicted)

    def _run_answers(self, settings: RCISettings, folder: Path) -> Outcome:
        types = {split: list(map(_types, tables)) for split, tables in self.tables.items()}
        if FORMS[settings.form].types == "predicted":
            rgcn = replace(self.preset.rgcn, seed=settings.seed)
            source = self.runs.finish("rgcn", rgcn, self.data_hash, self._run_cell_types)
            shutil.copytree(source, folder / CELL_TYPER, dirs_exist_ok=True)
            typer = Classifier.load(source, self.vectors)
            # As in the authors' code, training tables get predicted types too.
            types = {split: typer.label(samples)[_TASK] for split, samples in self.samples.items()}
        train, _, test = (
            [
                Query(TypedTable(table.cell_ids, table.texts, typed), question.text, question.cells)
                for table, typed in zip(self.tables[split], types[split], strict=True)
                for question in table.questions
            ]
            for split in _SPLITS
        )
        lines = train_rci(settings, train, folder).score(test)
        chosen = [intersect(q.table.cell_ids, *found) for q, found in zip(test, lines, strict=True)]
        return score_answers(self.test, chosen)

    def _shipped(self) -> tuple[Row, Row]:
        types, answers = [], []
        for table in self.test:
            found = from_grid(table.rows, merges=table.merges).tables[0]
            types.append(found.layout.header_types[first_slots(table.cell_ids)])
            for question in table.questions:
                cells = found.ask(question.text).cells
                answers.append({int(table.cell_ids[parse_ref(cell.ref)]) for cell in cells})
        outcomes = score_cell_types(self.test, types), score_answers(self.test, answers)
        cells_row, answers_row = (Row.shipped(outcome.scores) for outcome in outcomes)
        return cells_row, answers_row


def score_cell_types(tables: Sequence[LabelledTable], predicted: Sequence[Ints]) -> Outcome:
    """Pool one prediction a cell. A kind's macro F1 is over the types that its tables hold."""
    gold, found = np.concatenate(list(map(_types, tables))), np.concatenate(predicted)
    kinds = np.repeat([table.kind for table in tables], list(map(len, predicted)))
    by_type = np.nan_to_num(class_f1(gold, found, len(HEADER_TYPES)))
    scores = dict(zip(map(str, HEADER_TYPES), by_type.tolist(), strict=True))
    scores |= {"all": float(by_type.mean()), "headers": float(by_type[1:].mean())}
    for kind in np.unique(kinds).tolist():
        chosen = kinds == kind
        by_type = class_f1(gold[chosen], found[chosen], len(HEADER_TYPES))
        scores[kind] = float(by_type[np.unique(gold[chosen])].mean())
    return Outcome(scores, {t.id: p.tolist() for t, p in zip(tables, predicted, strict=True)})


def score_answers(tables: Sequence[LabelledTable], predicted: Sequence[set[int]]) -> Outcome:
    """Count the questions whose predicted cells are exactly the gold ones."""
    questions = [question for table in tables for question in table.questions]
    kinds = np.array([table.kind for table in tables for _ in table.questions])
    pairs = list(zip(questions, predicted, strict=True))
    right = 100 * np.array([cells == set(question.cells) for question, cells in pairs])
    scores = {kind: float(right[kinds == kind].mean()) for kind in np.unique(kinds).tolist()}
    return Outcome(
        scores | {"all": float(right.mean())}, {q.id: sorted(cells) for q, cells in pairs}
    )


def _types(table: LabelledTable) -> Ints:
    return table.header_types[first_slots(table.cell_ids)]
