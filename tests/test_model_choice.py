import sys

import pytest

from cellsense.core.extras import MissingExtraError
from cellsense.core.model_folder import write_config
from cellsense.errors import ModelError
from cellsense.model_choice import choose_answer_model, choose_structure_model


@pytest.mark.parametrize(
    ("choose", "task"), [(choose_structure_model, "answers"), (choose_answer_model, "structure")]
)
def test_a_folder_for_the_other_task_leaves_the_shipped_model(choose, task, tmp_path):
    write_config(tmp_path, {"task": task})
    assert choose(tmp_path) is choose(None)


def test_a_folder_for_no_task_is_refused(tmp_path):
    write_config(tmp_path, {})
    with pytest.raises(ModelError, match="names no task"):
        choose_structure_model(tmp_path)


def test_a_papers_model_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    write_config(tmp_path, {"task": "structure", "architecture": "tabularnet"})
    monkeypatch.setitem(sys.modules, "cellsense.papers.structuring", None)
    with pytest.raises(MissingExtraError, match="papers"):
        choose_structure_model(tmp_path)
