import shutil

import pytest

pytest.importorskip("lightgbm")

from cellsense.questions.model import DEFAULT, CellNetwork
from cellsense.questions.ranker import Ranker
from cellsense.training.answers import calibration
from cellsense.training.answers.trials import try_out
from cellsense.training.answers.workbooks import OFFICE, load_workbooks


def test_a_ranker_learns_from_invented_workbooks_and_is_stored_whole(tmp_path):
    for name in "stores", "feiyong":
        shutil.copy(OFFICE / f"{name}.toml", tmp_path)
    trials = list(try_out("office", load_workbooks(tmp_path), CellNetwork(DEFAULT)))
    ranker, judged = calibration.fit_ranker(trials, seed=0)
    ranker.save(tmp_path)
    outcomes = [(trial, *Ranker.load(tmp_path).best(answers)) for trial, answers in judged]
    assert [outcome[2] for outcome in outcomes] == [ranker.best(found)[1] for _, found in judged]
    figures = calibration.summarise(outcomes, 0.8)["office"]
    assert figures["accuracy"] > 80 and figures["unanswerable_unsure"] == 100
