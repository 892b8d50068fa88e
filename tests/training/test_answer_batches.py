import random

import numpy as np
import pytest
from stated_tables import stated_layout

pytest.importorskip("torch")

from cellsense.questions.network.programs import Operation, Program, execute
from cellsense.questions.network.quantities import Quantities
from cellsense.questions.network.view import View
from cellsense.structure import analyse_table, load_model
from cellsense.training.answers import attributes
from cellsense.training.answers.field_questions import FieldQuestions
from cellsense.training.answers.generation import Generated
from cellsense.training.answers.header_questions import HeaderQuestions
from cellsense.training.answers.invention import invent_tables
from cellsense.training.answers.noisy_structure import DoubtfulModel
from cellsense.training.answers.phrasing import Speaker
from cellsense.training.answers.variations import Variations

ROWS = [
    ["Machine", "Weight", "Price", "Stock"],
    ["Alpha", 11, 12, 13],
    ["Bravo", 21, 22, 23],
    ["Delta", 31, 32, 33],
]


class ExactSpeaker(Speaker):
    def say(self, label):
        return label

    def reworded(self, text):
        return text


def asker(kind):
    view = View.whole(Quantities(stated_layout(ROWS)))
    return kind(view, ExactSpeaker(view.texts.labels, "en", (), random.Random(0)))


def values(questions, answers):
    return execute(answers[0], questions.view.quantities).values


def named_values(text):
    return [
        value
        for row in ROWS[1:]
        for field, value in zip(ROWS[0][1:], row[1:], strict=True)
        if row[0] in text and field in text
    ]


def test_a_varied_question_keeps_its_wording_and_moves_its_answer():
    variations = asker(Variations)
    real = Generated("Tell us the Price of Bravo", [Program(Operation.LOOKUP, np.array([10]))])
    varied = [q for q in variations.of([real], 30) if q.text.count("Tell us") == 1]
    assert len(varied) > 3
    for question in varied:
        assert question.text.startswith("Tell us the ")
        assert values(variations, question.answers) == named_values(question.text)


def test_crossed_headers_ask_for_every_pairing():
    questions = asker(HeaderQuestions)
    asked = [found for _ in range(30) if (found := questions.crossed())]
    spelt_out = [(text, answers) for text, answers in asked if named_values(text)]
    assert spelt_out
    for text, answers in spelt_out:
        assert values(questions, answers) == named_values(text)


def test_a_field_is_asked_for_without_its_name():
    questions = asker(FieldQuestions)
    asked = [found for _ in range(100) if (found := questions.fields())]
    weights = [values(questions, answers) for text, answers in asked if "how heavy" in text]
    assert weights
    assert all({11, 21, 31} & set(found) for found in weights)


@pytest.mark.parametrize(
    ("header", "language", "owner", "name"),
    [
        ("Net weight", "en", "", "weight"),
        ("Engine weight", "en", "engine", "weight"),
        ("Fuel expense", "en", "fuel", "* expense"),
        ("室内机 重量", "zh", "室内机", "重量"),
    ],
)
def test_a_header_is_read_as_an_attribute_of_something(header, language, owner, name):
    found = attributes.readings(header, language)
    assert (owner, name) in [(reading.owner, reading.attribute.names[0]) for reading in found]


def test_the_doubtful_model_misreads_some_tables_and_not_all():
    tables = [table for table, _ in zip(invent_tables("profiles", 0), range(12), strict=False)]
    models = load_model(), DoubtfulModel(load_model(), 0)
    same = [
        np.array_equal(*(analyse_table(table.sheet, table.area, model).roles for model in models))
        for table in tables
    ]
    assert 0 < sum(same) < len(same)
