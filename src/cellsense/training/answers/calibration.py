"""Fits the ranker: weights that order the plans, then trees that give each answer a confidence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy import optimize, sparse
from sklearn.ensemble import GradientBoostingClassifier

from cellsense.core.arrays import Floats
from cellsense.questions.ranker import (
    PLAN_MEASURES,
    Pooled,
    Ranker,
    is_settled,
    plan_measures,
    pool,
)
from cellsense.training.answers.trials import Trial

FOLDS = 4
_WEIGHTS = {"office": 3.0, "imtqa": 2.0}  # of a question, by source; others weigh 1
_LEAST_SEEN = 4  # questions that must have a tag for it to get weights
_LEAST_FEATURED = 25  # answers, likewise, for the trees
_PAIR_RIDGE, _OWN_RIDGE, _STEPS = 5.0, 0.5, 70
_TREES = {
    "n_estimators": 320,
    "learning_rate": 0.05,
    "max_depth": 6,
    "min_samples_leaf": 15,
    "max_features": 0.12,
    "subsample": 0.7,
}

Judged = tuple[Trial, list[Pooled]]


def fit_ranker(trials: Sequence[Trial], seed: int) -> tuple[Ranker, list[Judged]]:
    """Fit both steps. The trees learn from plans ranked by weights that never saw their table."""
    for fold in range(FOLDS):
        ranker = fit_plans([trial for trial in trials if trial.table % FOLDS != fold])
        for trial in trials:
            if trial.table % FOLDS == fold:
                ranker.rank(trial.plans)
    judged = [
        (trial, pool(trial.plans + trial.guesses * (not is_settled(trial.plans))))
        for trial in trials
        if trial.guesses
    ]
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
    owners = np.repeat(np.arange(len(trials)), [len(trial.plans) for trial in trials])
    is_right = np.array([plan in trial.right for trial in trials for plan in trial.plans])
    has_none = np.bincount(owners, is_right) == 0
    weights = np.array([_WEIGHTS.get(trial.source, 1.0) for trial in trials])
    # Every question has the empty tag, so its row holds what a plan's tags are worth on their own.
    ridge = np.full((len(asked_names), len(tag_names)), _PAIR_RIDGE)
    ridge[asked_names.index("")] = _OWN_RIDGE
    scale = np.append(ridge.ravel(), [_OWN_RIDGE / 4] * len(PLAN_MEASURES)) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        pairs, own = np.split(scaled * scale, [ridge.size])
        odds = np.exp(
            (picks @ (asked @ pairs.reshape(ridge.shape)).ravel() + measures @ own).clip(-40, 40)
        )
        every, right = (
            np.bincount(owners, odds) + 1,
            np.bincount(owners, odds * is_right) + has_none,
        )
        slopes = weights[owners] * odds * (1 / every[owners] - is_right / right[owners])
        by_pair = asked.T @ (picks.T @ slopes).reshape(len(readings), -1)
        gradient = np.append(by_pair.ravel(), slopes @ measures) * scale + scaled
        return float(weights @ np.log(every / right) + scaled @ scaled / 2), gradient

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
    boosted = GradientBoostingClassifier(init="zero", random_state=seed, **_TREES).fit(
        ranker.matrix(answers),
        [is_right(trial, answer) for trial, found in judged for answer in found],
        [_WEIGHTS.get(trial.source, 1.0) for trial, found in judged for _ in found],
    )
    trees = [estimator.tree_ for estimator in boosted.estimators_[:, 0]]
    shape = len(trees), max(tree.node_count for tree in trees)
    splits, children = np.zeros(shape, np.int16), np.zeros((*shape, 2), np.int16)
    thresholds, leaves = np.zeros((2, *shape), np.float32)
    for number, tree in enumerate(trees):
        nodes, is_leaf = np.arange(tree.node_count), tree.children_left < 0
        splits[number, nodes], thresholds[number, nodes] = tree.feature.clip(0), tree.threshold
        children[number, nodes] = np.where(
            is_leaf, nodes, [tree.children_left, tree.children_right]
        ).T
        leaves[number, nodes] = tree.value.ravel() * is_leaf * _TREES["learning_rate"]
    return replace(ranker, splits=splits, thresholds=thresholds, children=children, leaves=leaves)


def validate(
    ranker: Ranker, judged: Sequence[Judged], seed: int
) -> list[tuple[Trial, Pooled, float]]:
    """Answer the questions on one fold of the tables, by trees that never saw them."""
    trees = fit_trees(ranker, [one for one in judged if one[0].table % FOLDS], seed)
    return [(trial, *trees.best(found)) for trial, found in judged if not trial.table % FOLDS]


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
