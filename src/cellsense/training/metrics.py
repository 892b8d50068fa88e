"""Scores, as percentages. Labels are integers, and a negative gold label is left out."""

import numpy as np

from cellsense.core.arrays import Floats, Ints


def class_f1(gold: Ints, predicted: Ints, classes: int) -> Floats:
    """Give each class's F1 over all items pooled; NaN for a class that neither side holds."""
    known = gold >= 0
    gold, predicted = gold[known], predicted[known]
    hits = np.bincount(gold[gold == predicted], minlength=classes)
    sizes = np.bincount(gold, minlength=classes) + np.bincount(predicted, minlength=classes)
    scores: Floats = 200 * hits / np.where(sizes, sizes, np.nan)
    return scores


def macro_f1(gold: Ints, predicted: Ints, classes: int, *, first: int = 0) -> float:
    """Average the F1 of the classes from `first` on that either side holds."""
    scores = class_f1(gold, predicted, classes)[first:]
    return 0.0 if np.isnan(scores).all() else float(np.nanmean(scores))
