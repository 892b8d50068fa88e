"""Builds the lessons of each source, on the structure that the shipped model predicts."""

from __future__ import annotations

import logging
import pickle
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from pathlib import Path

from cellsense.core.atomic import staged
from cellsense.core.cells import DATA, ROW_HEADER
from cellsense.questions.network import words
from cellsense.questions.network.programs import Operation
from cellsense.questions.network.quantities import Quantities
from cellsense.questions.network.question import Question
from cellsense.questions.network.view import View
from cellsense.structure import StructureModel, analyse_table, load_model
from cellsense.text import lexicon
from cellsense.training.answers.batches import Lesson, make_lesson, unanswerable
from cellsense.training.answers.generation import (
    Background,
    Generated,
    generate_questions,
    language_of,
)
from cellsense.training.answers.invention import INVENTED, invent_tables
from cellsense.training.answers.noisy_structure import DoubtfulModel
from cellsense.training.answers.phrasing import Speaker
from cellsense.training.answers.sets import Posed, PosedTable, load_questions
from cellsense.training.answers.supervision import explain
from cellsense.training.answers.variations import Variations
from cellsense.training.sources.imtqa import Split

log = logging.getLogger(__name__)

_LARGEST = {"wtq": 260, "ledgers": 300}  # in slots; other sources keep tables up to the default
_DEFAULT_LARGEST = 1300
# How many questions to generate for each table, and how many variations of each real question.
_GENERATED = {"imtqa": 8, "hitab": 9, "wtq": 13, "tatqa": 30, "ledgers": 15, "profiles": 11}
_VARIED = {"imtqa": 2, "hitab": 3, "tatqa": 6}
_FOREIGN = 0.06  # questions asked of the wrong table, for each real one
_MISREAD = 0.3  # the share of lessons that show a table with mistakes in its structure

Table = tuple[View, list[Posed]]


def tables_of(source: str, data: Path, split: Split, seed: int = 0) -> Iterator[Table]:
    """Give a source's tables whole, each with its questions."""
    model = load_model()
    is_invented = source in INVENTED
    for table in (
        invent_tables(source, seed) if is_invented else load_questions(source, data, split)
    ):
        is_small = table.area.height * table.area.width <= _LARGEST.get(source, _DEFAULT_LARGEST)
        if is_small and len(table.sheet.cells_in(table.area)):
            yield _view(table, model), table.questions


def _view(table: PosedTable, model: StructureModel) -> View:
    return View.whole(Quantities(analyse_table(table.sheet, table.area, model)))


def foreign_question(view: View, tables: Sequence[Table], rng: random.Random) -> str | None:
    """Draw another table's question, unless the two are so alike that this one may answer it."""
    other, questions = rng.choice(tables)
    own, its = (
        {t for t, role in zip(v.texts.labels, v.texts.roles, strict=True) if role > 0}
        for v in (view, other)
    )
    is_alike = 4 * len(own & its) >= min(len(own), len(its))
    return rng.choice(questions).text if questions and not is_alike else None


def build_lessons(source: str, data: Path, seed: int) -> dict[str, list[Lesson]]:
    """Give a source's own questions, and those made for its tables, in groups."""
    rng, doubtful = random.Random(f"{seed}/{source}"), DoubtfulModel(load_model(), seed)
    tables = list(tables_of(source, data, "train", seed))
    background = _background(tables)
    groups = defaultdict(list)
    for table in tables:
        view = table[0]
        misread = _view(PosedTable(view.layout.sheet, view.layout.range, []), doubtful)
        for group, (text, answers, title) in _questions(source, table, tables, background, rng):
            shown = misread if rng.random() < _MISREAD else view
            if title:
                shown = copy(shown)
                shown.title_stems = frozenset(words.stems(title))
            if len(question := Question(text)):
                groups[group].append(make_lesson(question, shown, answers, rng))
    log.info("%d tables: %s", len(tables), {name: len(group) for name, group in groups.items()})
    return dict(groups)


def _background(tables: Sequence[Table]) -> Background:
    labels = [
        pair for view, _ in tables for pair in zip(view.texts.labels, view.texts.roles, strict=True)
    ]
    texts = {label for label, role in labels if role != DATA}
    texts.update(posed.text for _, questions in tables for posed in questions)
    return Background(
        [label for label, role in labels if role == ROW_HEADER and 1 < len(label) < 30],
        {word for text in texts for word in words.senses(lexicon.split(text))},
    )


def _questions(
    source: str, table: Table, tables: Sequence[Table], background: Background, rng: random.Random
) -> Iterator[tuple[str, Generated]]:
    """Give every question for one table, each with the name of its group."""
    view, real = table[0], []
    for posed in table[1]:
        question = Question(posed.text)
        if len(question) and (answers := explain(source, posed, question, view)):
            real.append(Generated(posed.text, answers))
            is_lookup = answers[0].operation == Operation.LOOKUP
            yield source if is_lookup else f"{source}, computed", real[-1]
        if rng.random() < _FOREIGN and (text := foreign_question(view, tables, rng)):
            yield source, Generated(text, unanswerable())
    speaker = Speaker(view.texts.labels, language_of(view), background.words, rng)
    for varied in Variations(view, speaker).of(real, _VARIED.get(source, 0)):
        yield f"{source}, varied", varied
    for generated in generate_questions(view, _GENERATED[source], background, rng):
        yield f"{source}, generated", generated


def cached_lessons(source: str, data: Path, seed: int, work: Path) -> dict[str, list[Lesson]]:
    """Build a source's lessons, or read them back from an earlier run in the same folder."""
    path = work / f"lessons-{source}-{seed}.pickle"
    if path.exists():
        with path.open("rb") as file:
            groups: dict[str, list[Lesson]] = pickle.load(file)
        return groups
    groups = build_lessons(source, data, seed)
    with staged(work) as stage, (stage / path.name).open("wb") as file:
        pickle.dump(groups, file)
    return groups
