"""Builds the lessons of each source, on the structure that the shipped model predicts."""

from __future__ import annotations

import logging
import pickle
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from cellsense.atomic import staged
from cellsense.cells import ROW_HEADER
from cellsense.layout import Layout
from cellsense.questions.programs import Operation
from cellsense.questions.quantities import Quantities
from cellsense.questions.question import Question
from cellsense.questions.view import View
from cellsense.ranges import Range
from cellsense.structure import analyse_table, load_model
from cellsense.training.answers.generation import generate_questions
from cellsense.training.answers.lessons import Lesson, make_lesson, unanswerable
from cellsense.training.answers.sets import Posed, load_questions
from cellsense.training.answers.supervision import explain
from cellsense.training.example import Example
from cellsense.training.generator.author import Author
from cellsense.training.generator.block import Block
from cellsense.training.generator.crosstab import CrossTable
from cellsense.training.generator.forms import draw_ruled_form
from cellsense.training.generator.lists import draw_horizontal, draw_list
from cellsense.training.generator.render import render
from cellsense.training.sources.imtqa import Split

log = logging.getLogger(__name__)

INVENTED = "invented"
_LARGEST = {"wtq": 260, INVENTED: 300}  # in slots; other sources keep tables up to the default
_DEFAULT_LARGEST = 1300
_GENERATED = {"imtqa": 5, "hitab": 5, "wtq": 8, "tatqa": 14, INVENTED: 14}  # questions a table
_INVENTED_TABLES = 1500
_FOREIGN = 0.06  # questions asked of the wrong table, for each real one

Table = tuple[View, list[Posed]]


def tables_of(source: str, data: Path, split: Split, seed: int = 0) -> Iterator[Table]:
    """Give a source's tables whole, each with its questions."""
    for layout, questions in _layouts(source, data, split, seed):
        if layout.grid.size <= _LARGEST.get(source, _DEFAULT_LARGEST) and (layout.grid >= 0).any():
            yield View.whole(Quantities(layout)), questions


def _layouts(
    source: str, data: Path, split: Split, seed: int
) -> Iterator[tuple[Layout, list[Posed]]]:
    model = load_model()
    if source == INVENTED:
        for example in map(_invent, range(seed * _INVENTED_TABLES, (seed + 1) * _INVENTED_TABLES)):
            for area in example.ranges or ():
                if area.height * area.width <= _LARGEST[INVENTED]:
                    yield analyse_table(example.sheet, area, model), []
        return
    for table in load_questions(source, data, split):
        area = Range(0, 0, *table.shape)
        if area.height * area.width <= _LARGEST.get(source, _DEFAULT_LARGEST):
            yield analyse_table(table.sheet, area, model), table.questions


def _invent(seed: int) -> Example:
    """Draw what the public sets lack: ledgers and forms, most of them in Chinese."""
    author = replace(Author.from_seed(seed), language="en" if seed % 5 < 2 else "zh")
    draws: dict[str, Callable[[], Block]] = {
        "list": lambda: draw_list(author, author),
        "horizontal": lambda: draw_horizontal(author, author),
        "form": lambda: draw_ruled_form(author),
        "cross": lambda: CrossTable(author, author).draw(),
    }
    draw = draws[author.choose(list=66, horizontal=4, form=10, cross=20)]
    return render(author, draw(), str(seed))[0]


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
    rng = random.Random(f"{seed}/{source}")
    tables = list(tables_of(source, data, "train", seed))
    strangers = [
        label
        for view, _ in tables
        for label, role in zip(view.texts.labels, view.texts.roles, strict=True)
        if role == ROW_HEADER and 1 < len(label) < 30
    ]
    real, computed, made = (list[Lesson]() for _ in range(3))
    for view, questions in tables:
        for posed in questions:
            question = Question(posed.text)
            if len(question) and (answers := explain(source, posed, question, view)):
                group = real if answers[0].operation == Operation.LOOKUP else computed
                group.append(make_lesson(question, view, answers, rng))
            if rng.random() < _FOREIGN and (text := foreign_question(view, tables, rng)):
                real.append(make_lesson(Question(text), view, unanswerable(), rng))
        for text, titled, answers in generate_questions(view, _GENERATED[source], strangers, rng):
            if len(question := Question(text)):
                made.append(make_lesson(question, titled, answers, rng))
    groups = {source: real, f"{source}, computed": computed, f"{source}, generated": made}
    log.info("%d tables: %s", len(tables), {name: len(group) for name, group in groups.items()})
    return groups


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
