from dataclasses import replace

import numpy as np
import pytest

from cellsense.papers.line_texts import TypedTable
from cellsense.papers.rci import RCI, Query, intersect, train_rci
from cellsense.papers.samples import COLUMNS, ROWS

CELL_IDS = np.array([[0, 1], [2, 3], [4, 3]])
TABLE = TypedTable(CELL_IDS, ["name", "age", "ann", "31", "bob"], np.array([1, 1, 4, 0, 4]))


def test_a_merged_answer_marks_every_line_that_it_spans(tiny_preset):
    model, query = RCI(tiny_preset.rci), Query(TABLE, "age", (3,))
    assert [pair.holds_answer for pair in model.pairs(query, ROWS)] == [False, True, True]
    assert [pair.holds_answer for pair in model.pairs(query, COLUMNS)] == [False, True]


def test_the_intersection_keeps_headers_and_may_be_empty():
    assert intersect(CELL_IDS, np.array([0.6, 0.9, 0.1]), np.array([0.5, 0.7])) == {1, 3}
    assert intersect(CELL_IDS, np.array([0.4, 0.4, 0.1]), np.array([0.9, 0.7])) == set()


@pytest.mark.parametrize(
    "changes",
    [{}, {"shared": True, "negatives": 0.7, "sort_by_length": True, "train_embeddings": False}],
)
def test_a_trained_model_finds_the_answer_and_is_the_same_when_loaded(
    changes, tiny_preset, tmp_path
):
    query = Query(TABLE, "bob name", (4,))
    (trained,) = train_rci(replace(tiny_preset.rci, **changes), [query], tmp_path).score([query])
    (loaded,) = RCI.load(tmp_path).score([query])
    assert intersect(CELL_IDS, *trained) == {4}
    assert np.array_equal(np.concatenate(loaded), np.concatenate(trained))
