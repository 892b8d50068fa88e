import random

import numpy as np
import pytest
from stated_tables import stated_layout

torch = pytest.importorskip("torch")

from cellsense.questions.network.decoding import Scores
from cellsense.questions.network.features import Match
from cellsense.questions.network.programs import Operation, execute
from cellsense.questions.network.quantities import Quantities
from cellsense.questions.network.question import Question
from cellsense.questions.network.view import View
from cellsense.training.answers import batches, run
from cellsense.training.answers.generation import Background, generate_questions
from cellsense.training.answers.sets import Posed
from cellsense.training.answers.supervision import explain
from cellsense.training.loop import Schedule

ROWS = [
    ["Club", "City", "2023", "2024"],
    ["Rovers", "Leeds", 40, 50],
    ["United", "York", 25, 20],
    ["Athletic", "Leeds", 31, 64],
    ["Wanderers", "Hull", 12, 18],
]


def view_of(rows):
    return View.whole(Quantities(stated_layout(rows)))


@pytest.fixture(scope="module")
def view():
    return view_of(ROWS)


def lessons_on(view, count):
    rng = random.Random(0)
    generated = generate_questions(view, count, Background(["Zebra"], ()), rng)
    return [batches.make_lesson(Question(q.text), view, q.answers, rng) for q in generated]


@pytest.mark.parametrize(
    ("source", "posed", "operation"),
    [
        ("wtq", Posed("how many clubs are from leeds?", ("2",)), "count"),
        ("wtq", Posed("which club had the most in 2024?", ("Athletic",)), "highest"),
        ("wtq", Posed("where are united from?", ("York",)), "lookup"),
        (
            "tatqa",
            Posed("percent change of Rovers?", ("25",), operands=("50", "40")),
            "percent_change",
        ),
        ("hitab", Posed("how much did united fall?", ("5",), cells=((2, 2), (2, 3))), "difference"),
        (
            "hitab",
            Posed(
                "who had less in 2023, rovers or united?",
                ("united",),
                ((2, 0),),
                operation=Operation.LOWEST,
            ),
            "lowest",
        ),
    ],
)
def test_the_program_behind_a_published_answer_is_found(view, source, posed, operation):
    assert explain(source, posed, Question(posed.text), view)[0].operation == operation


def test_generated_questions_are_seeded_varied_and_can_be_carried_out(view):
    first, second = (
        list(generate_questions(view, 150, Background(["Zebra"], ()), random.Random(1)))
        for _ in "12"
    )
    assert [text for text, *_ in first] == [text for text, *_ in second]
    programs = [question.answers[0] for question in first]
    assert len({program.operation for program in programs}) >= 10
    assert all(execute(p, view.quantities) for p in programs if p.operation != Operation.NONE)


def test_padding_changes_no_score(view):
    small = lessons_on(view, 1)[0]
    large = lessons_on(view_of([[*row, "Home ground"] for row in ROWS + ROWS[1:] * 2]), 9)[0]
    network = run.build_network(small, 0).eval()
    alone, padded = (network(**batches.collate(batch)) for batch in ([small], [small, large]))
    scores = (
        batches.log_likelihoods(alone, [small]),
        batches.log_likelihoods(padded, [small, large]),
    )
    assert scores[0].item() == pytest.approx(scores[1][0].item(), abs=1e-3)


def test_training_learns_and_a_resumed_run_equals_an_unbroken_one(view, tmp_path):
    groups = {"wtq": lessons_on(view, 8)}

    def trained(steps, checkpoint=None):
        network = run.build_network(groups["wtq"][0], 0, width=24, blocks=1)
        run.train(network, groups, Schedule(steps, 1e-2, warm_up=0, decay=False), checkpoint)
        return (
            batches.log_likelihoods(network(**batches.collate(groups["wtq"])), groups["wtq"])
            .mean()
            .item()
        )

    assert (
        trained(3, tmp_path / "run.pt")
        < trained(8, tmp_path / "run.pt")
        == pytest.approx(trained(8))
    )


def test_onnx_runtime_agrees_with_pytorch_on_another_shape(view, tmp_path):
    onnxruntime = pytest.importorskip("onnxruntime")
    pytest.importorskip("onnx")
    lesson = lessons_on(view, 1)[0]
    network = run.build_network(lesson, 0, width=24, blocks=1).eval()
    run.export(network, lesson, tmp_path)
    other = view_of([row[:3] for row in ROWS * 2])
    inputs = {k: v[None] for k, v in Match(Question("Rovers?"), other).inputs()._asdict().items()}
    inputs["mask"] = np.ones((1, *other.cells.shape), np.int8)
    outputs = onnxruntime.InferenceSession(tmp_path / "network.onnx").run(Scores._fields, inputs)
    expected = network(**{name: torch.from_numpy(array) for name, array in inputs.items()})
    for output, tensor in zip(outputs, expected, strict=True):
        np.testing.assert_allclose(output, tensor.detach().numpy(), atol=1e-4)
