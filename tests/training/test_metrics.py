import numpy as np
import pytest

from cellsense.training.metrics import class_f1, macro_f1

GOLD, PREDICTED = np.array([0, 0, 0, 1, -1]), np.array([0, 0, 2, 1, 1])


def test_f1_leaves_out_unknown_labels_and_absent_classes():
    assert class_f1(GOLD, PREDICTED, 4).tolist() == pytest.approx([80, 100, 0, np.nan], nan_ok=True)
    assert macro_f1(GOLD, PREDICTED, 4) == 60


def test_macro_f1_can_leave_out_the_first_classes():
    assert macro_f1(GOLD, PREDICTED, 4, first=1) == 50
    assert macro_f1(GOLD, PREDICTED, 4, first=3) == 0
