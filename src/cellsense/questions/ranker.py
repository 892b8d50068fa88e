"""Ranks plans among themselves, then gives each distinct answer one calibrated confidence.

The first step is bilinear: a weight for each pair of a question's tag and a plan's. The second is
boosted trees over what the plans and the cell network, together, say for an answer.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.errors import ModelError
from cellsense.questions.candidates import Candidate

RANKER = "ranker.npz"
PLAN_MEASURES = "link gap", "link quality", "unmatched", "unused", "wrong type"
_DOUBTED = 0.49
_PLANS_KEPT, _LEAST_CHANCE = 4, 0.02  # distinct answers
_KINDS: dict[str, Callable[[Candidate], bool]] = {
    "plan": lambda c: c.is_plan,
    "guess": lambda c: not c.is_plan,
    "clear plan": lambda c: c.is_plan and not c.doubts.weight,
    "clear guess": lambda c: not (c.is_plan or c.doubts.weight),
}
# Features that are set against those of the best other answer, and whether more is better.
_COMPARED = {
    "doubts": -1,
    "guess: words left": -1,
    "guess: names left": -1,
    "guess: explained share": 1,
    "guess: least named header": 1,
    "guess: most named header": 1,
}
_BEYOND_DOUBT = 0.97  # a lookup by the network that is this likely needs no plans
_LOOKUP_LEAD = 1.5  # a rival must be this much likelier than the network's lookup to replace it
_PLAUSIBLE = 0.1  # such plans are enough on a ledger of which the network would see only samples
_SETTLED = 0.8  # a plan this likely, on a long ledger or stack, needs no second opinion


class Pooled(NamedTuple):
    """The candidates that give one answer, the likeliest first, and what is known of it."""

    candidates: list[Candidate]
    features: dict[str, float]

    @property
    def clearest(self) -> Candidate:
        """The likeliest of the candidates with the fewest doubts."""
        least = 0.1 * self.candidates[0].chance
        fair = [c for c in self.candidates if c.chance >= least or not c.is_plan]
        return min(fair, key=lambda c: (c.doubts.weight, not c.is_plan))

    @property
    def citing(self) -> Candidate:
        """The candidate whose cells are cited. Among equal cells, the network knows best."""
        clearest = self.clearest
        lookups = (c for c in self.candidates if not c.is_plan and "lookup" in c.tags)
        guess = next(lookups, clearest)
        return (
            guess
            if guess.chance > clearest.chance / 2 and "adds rows" not in clearest.tags
            else clearest
        )

    @property
    def is_the_networks_lookup(self) -> bool:
        """Whether it is the cell network's first choice, and a lookup."""
        features = self.features
        return "guess: lookup" in features and features["guess chance"] > features["guess rival"]

    def capped(self, confidence: float) -> float:
        """Keep an answer that leaves a word unaccounted for from being sure."""
        return min(confidence, _DOUBTED) if self.clearest.doubts.weight else confidence


@dataclass(eq=False)
class Ranker:
    """The weights of both steps. Trees are padded to one size; a leaf is its own child."""

    question_tags: Sequence[str]
    plan_tags: Sequence[str]
    pair_weights: Floats  # [question tags, plan tags]
    measure_weights: Floats
    feature_names: Sequence[str]
    splits: Ints  # [trees, nodes]: the feature tested
    thresholds: Floats
    children: Ints  # [trees, nodes, 2]: for at most the threshold, and for more
    leaves: Floats  # [trees, nodes]: scores

    @classmethod
    def load(cls, folder: Path) -> Ranker:
        """Read the ranker of a model folder."""
        try:
            with np.load(folder / RANKER) as arrays:
                return cls(*(arrays[field.name] for field in fields(cls)))
        except Exception as error:  # of zip files and of NumPy, which share no narrower base
            raise ModelError(f"{folder / RANKER} is missing or damaged") from error

    def save(self, folder: Path) -> None:
        """Write it into a model folder."""
        np.savez_compressed(
            folder / RANKER, **{f.name: getattr(self, f.name) for f in fields(self)}
        )

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        lists = self.question_tags, self.plan_tags, self.feature_names
        return [{str(name): place for place, name in enumerate(names)} for names in lists]

    def rank(self, plans: Sequence[Candidate]) -> None:
        """Set each plan's chance. What they leave is the chance that none is right."""
        asked_places, tag_places, _ = self._places
        rows = {
            asked: self.pair_weights[[asked_places[t] for t in asked if t in asked_places]]
            .sum(0)
            .tolist()
            for asked in {plan.asked for plan in plans}
        }
        scores = plan_measures(plans) @ self.measure_weights
        scores += [
            sum(rows[p.asked][tag_places[t]] for t in p.tags if t in tag_places) for p in plans
        ]
        for plan, chance in zip(plans, _chances(scores).tolist(), strict=True):
            plan.chance = chance

    def matrix(self, answers: Sequence[Pooled]) -> Floats:
        """Give the features of some answers as the trees take them."""
        places = self._places[2]
        matrix = np.zeros((len(answers), len(places)), np.float32)
        for row, answer in zip(matrix, answers, strict=True):
            known = [name for name in answer.features if name in places]
            row[[places[name] for name in known]] = [answer.features[name] for name in known]
        return matrix

    def best(self, answers: Sequence[Pooled]) -> tuple[Pooled, float]:
        """Give the likeliest answer, and the confidence in it."""
        confidences = self.confidences(answers)
        leads = [_LOOKUP_LEAD if answer.is_the_networks_lookup else 1 for answer in answers]
        place = int((confidences * leads).argmax())
        return answers[place], answers[place].capped(float(confidences[place]))

    def confidences(self, answers: Sequence[Pooled]) -> Floats:
        """Estimate the chance that each answer is right."""
        matrix, (count, size) = self.matrix(answers), self.splits.shape
        roots, rows = np.arange(count) * size, np.arange(len(answers))[:, None]
        nodes = np.tile(roots, (len(answers), 1))
        while True:
            is_more = matrix[rows, self.splits.take(nodes)] > self.thresholds.take(nodes)
            following = roots + self.children.take(2 * nodes + is_more)
            if (following == nodes).all():
                return _chances(self.leaves.take(nodes).sum(1))
            nodes = following


def _chances(scores: Floats) -> Floats:
    """Turn rival scores into chances. A score of 0 stands for "none of them"."""
    chances: Floats = np.exp(scores - np.logaddexp.reduce(scores, initial=0))
    return chances


def plan_measures(plans: Sequence[Candidate]) -> Floats:
    """Give [plans, `PLAN_MEASURES`]."""
    best = max((plan.measures["link score"] for plan in plans), default=0)
    rows = [
        (
            min(best - p.measures["link score"], 3),
            p.measures["link quality"],
            min(len(p.doubts.unmatched), 3),
            min(len(p.doubts.unused), 3),
            p.doubts.is_wrong_type,
        )
        for p in plans
    ]
    return np.array(rows, np.float32).reshape(len(plans), len(PLAN_MEASURES))


def is_settled(plans: Sequence[Candidate]) -> bool:
    """Say whether ranked plans leave nothing to ask the cell network."""
    if sum(plan.chance for plan in plans if "very long" in plan.asked) > _PLAUSIBLE:
        return True
    clear = [
        plan
        for plan in plans
        if not plan.doubts.weight
        and "long" in plan.asked
        and ("ledger" in plan.asked or "stacked" in plan.asked)
    ]
    best = max(clear, key=lambda plan: plan.chance, default=None)
    return best is not None and sum(p.chance for p in clear if p.key == best.key) > _SETTLED


def is_beyond_doubt(guesses: Sequence[Candidate]) -> bool:
    """Say whether the cell network's guesses leave nothing to plan, on tables that suit it."""
    best = max(guesses, key=lambda guess: guess.chance)
    return best.operation == "lookup" and best.chance > _BEYOND_DOUBT and not best.doubts.weight


def pool(candidates: Sequence[Candidate]) -> list[Pooled]:
    """Gather ranked candidates by their answer, and keep the answers worth weighing."""
    groups: dict[Hashable, list[Candidate]] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.chance):
        groups.setdefault(candidate.key, []).append(candidate)
    shares = {
        name: {key: sum(c.chance for c in group if belongs(c)) for key, group in groups.items()}
        for name, belongs in _KINDS.items()
    }
    planned = sorted(groups, key=lambda key: -shares["plan"][key])[:_PLANS_KEPT]
    kept = [
        key
        for key in groups
        if shares["guess"][key]
        or key == planned[0]
        or (key in planned and shares["plan"][key] > _LEAST_CHANCE)
    ]
    shared = {f"asked {tag}": 1.0 for tag in groups[planned[0]][0].asked}
    shared |= {f"{name} in all": sum(share.values()) for name, share in shares.items()}
    answers = []
    for key in kept:
        answer = Pooled(groups[key], dict(shared))
        features = answer.features
        for name, share in shares.items():
            features[f"{name} chance"] = share[key]
            features[f"{name} rival"] = max((share[k] for k in share if k != key), default=0)
        for name in "plan", "guess":
            if first := next(filter(_KINDS[name], groups[key]), None):
                features |= _described(first, name)
        features["plan share"] = shares["plan"][key] / (shared["plan in all"] + _LEAST_CHANCE)
        features["mean chance"] = (shares["plan"][key] + shares["guess"][key]) / 2
        features["joint chance"] = math.sqrt(shares["plan"][key] * shares["guess"][key])
        features["doubts"] = answer.clearest.doubts.weight
        features |= _support(groups[key][0], candidates)
        answers.append(answer)
    for name, way in _COMPARED.items():
        rivals = [answer.features for answer in answers if name in answer.features]
        for own in rivals:
            best = max((way * other[name] for other in rivals if other is not own), default=None)
            own[f"{name} lead"] = 0 if best is None else way * own[name] - best
    return answers


def _support(candidate: Candidate, candidates: Sequence[Candidate]) -> dict[str, float]:
    """Say how far the other route reads the same cells, and does the same with them."""
    others = [other for other in candidates if other.is_plan is not candidate.is_plan]
    cells = candidate.cells
    return {
        "cell support": sum(
            other.chance * len(cells & other.cells) / (len(cells | other.cells) or 1)
            for other in others
        ),
        "operation support": sum(o.chance for o in others if o.operation == candidate.operation),
    }


def _described(candidate: Candidate, name: str) -> dict[str, float]:
    doubts = {
        kind: len(said) if isinstance(said, tuple) else said
        for kind, said in candidate.doubts._asdict().items()
    }
    numbers = {**dict.fromkeys(candidate.tags, 1.0), **candidate.measures, **doubts}
    return {f"{name}: {key}": float(number) for key, number in numbers.items()}
