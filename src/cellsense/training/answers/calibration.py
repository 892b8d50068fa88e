"""Fits the ranker: weights that order the plans, then trees that give each answer a confidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import lightgbm
import numpy as np
from scipy import optimize, sparse

from cellsense.core.arrays import Floats
from cellsense.questions.ranker import (
    PLAN_MEASURES,
    Pooled,
    Ranker,
    plan_measures,
    pool,
)
from cellsense.training.answers.trials import Trial

FOLDS = 4
# Of a question, by source; others weigh 1.
_WEIGHTS = {"office": 2.5, "imtqa": 2.5, "hitab": 2.5, "hctqa": 0.7}
_LEAST_SEEN = 4  # questions that must have a tag for it to get weights
_LEAST_FEATURED = 25  # answers, likewise, for the trees
_PAIR_RIDGE, _OWN_RIDGE, _STEPS = 12.0, 0.5, 90
_ROUNDS, _LEAVES = 300, 20
_TREES = {
    "learning_rate": 0.05,
    "num_leaves": _LEAVES,
    "max_depth": 6,
    "min_data_in_leaf": 25,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
# By how a feature's name ends: it may only raise a confidence, or only lower it. Trees that are
# free to do either learn the quirks of their few tables, and do worse on others.
_RAISING = "chance", "share", "quality", "lead", "support", "named header"
_LOWERING = "rival", "doubts", "left", "unmatched", "unused", "is_wrong_type", "is_open"

Judged = tuple[Trial, list[Pooled]]


class _Contests:
    """The rivals of each question, end to end. One more rival, "none of them", scores 0."""

    def __init__(self, trials: Sequence[Trial], verdicts: Sequence[Sequence[bool]]) -> None:
        self._owners = np.repeat(np.arange(len(trials)), list(map(len, verdicts)))
        self._is_right = np.concatenate(verdicts)
        self._has_none = np.bincount(self._owners, self._is_right) == 0
        self._weights = np.array([_WEIGHTS.get(trial.source, 1.0) for trial in trials])

    def loss(self, scores: Floats) -> tuple[float, Floats, Floats]:
        """Give the negative log chance of the right rivals, and its slope and bend by score."""
        owners, odds = self._owners, np.exp(scores.clip(-40, 40))
        every = np.bincount(owners, odds) + 1
        right = np.bincount(owners, odds * self._is_right) + self._has_none
        chances, weights = odds / every[owners], self._weights[owners]
        slopes = weights * (chances - odds * self._is_right / right[owners])
        bends = weights * np.maximum(chances * (1 - chances), 1e-4)
        return float(self._weights @ np.log(every / right)), slopes, bends


def fit_ranker(trials: Sequence[Trial], seed: int) -> tuple[Ranker, list[Judged]]:
    """Fit both steps. The trees learn from plans ranked by weights that never saw their table."""
    for fold in range(FOLDS):
        ranker = fit_plans([trial for trial in trials if trial.table % FOLDS != fold])
        for trial in trials:
            if trial.table % FOLDS == fold:
                ranker.rank(trial.plans)
    judged = [(trial, pool(trial.candidates())) for trial in trials if trial.guesses]
    return fit_trees(fit_plans(trials), judged, seed), judged


def _common(lists: Iterable[Iterable[str]], least: int) -> list[str]:
    counts = Counter(name for names in lists for name in set(names))
    return sorted(name for name, count in counts.items() if count >= least)


def _indicators(lists: Sequence[Iterable[str]], names: Sequence[str]) -> sparse.csr_array:
    places = {name: place for place, name in enumerate(names)}
    rows = [[places[name] for name in own if name in places] for own in lists]
    columns, ends = np.concatenate(rows).astype(np.int32), np.cumsum([0, *map(len, rows)])
    return sparse.csr_array((np.ones(len(columns)), columns, ends), (len(rows), len(names)))


def fit_plans(trials: Sequence[Trial]) -> Ranker:
    """Maximise the chance of each question's right plans or, if it has none, of no plan."""
    trials = [trial for trial in trials if trial.plans]
    plans = [plan for trial in trials for plan in trial.plans]
    asked_names = _common(
        ((t for p in trial.plans for t in p.asked) for trial in trials), _LEAST_SEEN
    )
    tag_names = _common(((t for p in trial.plans for t in p.tags) for trial in trials), _LEAST_SEEN)
    readings = {asked: row for row, asked in enumerate(dict.fromkeys(plan.asked for plan in plans))}
    asked, tags = (
        _indicators(list(readings), asked_names),
        _indicators([p.tags for p in plans], tag_names),
    )
    # Each plan picks the entries of its tags from its own row of `asked @ weights`.
    offsets = np.repeat(
        [readings[plan.asked] * len(tag_names) for plan in plans], np.diff(tags.indptr)
    )
    picks = sparse.csr_array(
        (tags.data, tags.indices + offsets, tags.indptr),
        (len(plans), len(readings) * len(tag_names)),
    )
    measures = np.concatenate([plan_measures(trial.plans) for trial in trials])
    contests = _Contests(trials, [[p in trial.right for p in trial.plans] for trial in trials])
    # Every question has the empty tag, so its row holds what a plan's tags are worth on their own.
    ridge = np.full((len(asked_names), len(tag_names)), _PAIR_RIDGE)
    ridge[asked_names.index("")] = _OWN_RIDGE
    scale = np.append(ridge.ravel(), [_OWN_RIDGE / 4] * len(PLAN_MEASURES)) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        pairs, own = np.split(scaled * scale, [ridge.size])
        scores = picks @ (asked @ pairs.reshape(ridge.shape)).ravel() + measures @ own
        total, slopes, _ = contests.loss(scores)
        by_pair = asked.T @ (picks.T @ slopes).reshape(len(readings), -1)
        gradient = np.append(by_pair.ravel(), slopes @ measures) * scale + scaled
        return total + float(scaled @ scaled) / 2, gradient

    fitted = optimize.minimize(
        loss, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}
    )
    pairs, own = np.split((fitted.x * scale).round(3).astype(np.float32), [ridge.size])
    nothing = np.zeros((0, 0), np.int16)
    return Ranker(
        asked_names,
        tag_names,
        pairs.reshape(ridge.shape),
        own,
        [],
        nothing,
        own[:0],
        nothing,
        own[:0],
    )


def is_right(trial: Trial, answer: Pooled) -> bool:
    """Judge an answer by the candidate whose cells it would cite."""
    return answer.citing in trial.right


def fit_trees(ranker: Ranker, judged: Sequence[Judged], seed: int) -> Ranker:
    """Give a ranker the trees that predict which answers are right."""
    answers = [answer for _, found in judged for answer in found]
    ranker = replace(ranker, feature_names=_common((a.features for a in answers), _LEAST_FEATURED))
    ways = [name.endswith(_RAISING) - name.endswith(_LOWERING) for name in ranker.feature_names]
    contests = _Contests(
        [trial for trial, _ in judged],
        [[is_right(trial, answer) for answer in found] for trial, found in judged],
    )

    def objective(scores: Floats, _: lightgbm.Dataset) -> tuple[Floats, Floats]:
        return contests.loss(scores)[1:]

    examples = lightgbm.Dataset(ranker.matrix(answers))
    settings = _TREES | {"objective": objective, "seed": seed, "monotone_constraints": ways}
    trees = lightgbm.train(settings, examples, _ROUNDS).dump_model()["tree_info"]
    return _with_trees(ranker, [tree["tree_structure"] for tree in trees])


def _with_trees(ranker: Ranker, roots: Sequence[dict[str, Any]]) -> Ranker:
    """Lay LightGBM's nested nodes out in arrays, breadth first."""
    shape = len(roots), 2 * _LEAVES - 1
    splits, children = np.zeros(shape, np.int16), np.zeros((*shape, 2), np.int16)
    thresholds, leaves = np.zeros((2, *shape), np.float32)
    for tree, root in enumerate(roots):
        nodes = [root]
        for at, node in enumerate(nodes):
            if "leaf_value" in node:
                leaves[tree, at], children[tree, at] = node["leaf_value"], at
            else:
                splits[tree, at], thresholds[tree, at] = node["split_feature"], node["threshold"]
                children[tree, at] = len(nodes), len(nodes) + 1
                nodes += node["left_child"], node["right_child"]
    return replace(ranker, splits=splits, thresholds=thresholds, children=children, leaves=leaves)


def validate(
    ranker: Ranker, judged: Sequence[Judged], seed: int
) -> Iterator[tuple[Trial, Pooled, float]]:
    """Answer each question by trees that never saw its table."""
    for fold in range(FOLDS):
        trees = fit_trees(ranker, [one for one in judged if one[0].table % FOLDS != fold], seed)
        for trial, found in judged:
            if trial.table % FOLDS == fold:
                yield trial, *trees.best(found)


def summarise(
    outcomes: Sequence[tuple[Trial, Pooled, float]], sure_above: float
) -> dict[str, dict[str, float]]:
    """Give each source's accuracy, and what `is_sure` makes of it, in percent."""
    figures = {}
    for source in dict.fromkeys(trial.source for trial, _, _ in outcomes):
        rows = [
            (is_right(trial, answer), confidence >= sure_above, trial.gold.has_answer)
            for trial, answer, confidence in outcomes
            if trial.source == source
        ]
        right, sure, answerable = np.array(rows).T
        shares = {
            "accuracy": right[answerable],
            "sure_share": sure[answerable],
            "accuracy_when_sure": right[sure],
            "unanswerable_unsure": ~sure[~answerable],
        }
        percents = {
            name: round(100 * float(hits.mean()), 1) for name, hits in shares.items() if hits.size
        }
        figures[source] = {"questions": len(rows), **percents}
    return figures
