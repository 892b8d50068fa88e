import json

import pytest

from cellsense.core.ranges import Range
from cellsense.errors import ReadError
from cellsense.training.sources.imtqa import load_imtqa

TABLE = {
    "table_id": "t",
    "table_type": "complex",
    "cell_ID_matrix": [[0, 0], [1, 2], [3, 2]],
    "english_cell_value_list": ["Sales", "North", "7", ""],
    "column_attribute": [0],
    "row_attribute": [0, 145147149],
    "column_index": [],
    "row_index": [1],
}
QUESTION = {
    "table_id": "t",
    "question_id": "t_1",
    "english_question": "How much?",
    "answer_cell_list": [2],
    "question_type": "single_cell",
}


def test_a_table_keeps_its_merges_its_first_listed_types_and_its_answers(tmp_path):
    (tmp_path / "dev_tables.json").write_text(json.dumps([TABLE]))
    (tmp_path / "dev_questions.json").write_text(json.dumps([QUESTION]))
    (table,) = load_imtqa(tmp_path, "dev", "en")
    assert table.rows == [["Sales", ""], ["North", "7"], ["", ""]]
    assert table.merges == (Range(0, 0, 1, 2), Range(1, 1, 3, 2))
    assert table.header_types.tolist() == [[1, 1], [4, 0], [0, 0]]
    assert [(q.text, q.cells, q.slots) for q in table.questions] == [("How much?", (2,), ((1, 1),))]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ReadError, match="train_tables"):
        load_imtqa(tmp_path, "train")
