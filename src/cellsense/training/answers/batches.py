"""Questions as the network trains on them: cached inputs, padded batches and their loss."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, ROLES, SECTION
from cellsense.questions.network import programs
from cellsense.questions.network.decoding import SIZE_WEIGHT, set_weight
from cellsense.questions.network.features import Inputs, Match
from cellsense.questions.network.programs import Operation, Program
from cellsense.questions.network.question import Question
from cellsense.questions.network.view import View
from cellsense.training.loop import DEVICE

BATCH = 64
_SLOTS = 240  # a bigger table is cropped to about this many, to save time
_POOL = 512  # batches are cut from this many at once, sorted by size
_BLIND = 0.03  # the share of lessons that lose their header paths, as if the structure were wrong
# Sizes are rounded up, since the CPU's matrix routines are compiled anew for each new shape.
_MULTIPLES = {
    "buckets": (6,),
    "units": (6,),
    "texts": (8,),
    "pairs": (8, 6),
    "slots": (2, 1),
    "links": (2, 1),
}


class Target(NamedTuple):
    """One program that gives the right answer, as the network's outputs."""

    operation: int
    choices: Ints  # position in the view * uses + use
    size: int  # -1 where it does not apply, as for `places`
    places: int


class Lesson(NamedTuple):
    """A question on a view. The network is right if it gives any of the targets."""

    inputs: Inputs
    anchors: Ints
    targets: list[Target]


def make_lesson(
    question: Question, whole: View, answers: Sequence[Program], rng: random.Random
) -> Lesson:
    """Compute a question's inputs, on a part of the table that holds its answers."""
    view = _crop(question, whole, answers, rng)
    shown = view.slots.ravel()
    targets = []
    for program in answers:
        chosen = [
            np.unique(view.anchors[np.searchsorted(shown, slots)]) * len(programs.USES) + use
            for use, slots in zip(
                programs.uses(program.operation), (program.slots, program.others), strict=False
            )
        ]
        is_selection = program.operation in programs.SELECTIONS
        targets.append(
            Target(
                programs.OPERATIONS.index(program.operation),
                np.concatenate([np.empty(0, np.intp), *chosen]),
                min(len(chosen[0]), programs.SIZES) - 1 if is_selection else -1,
                programs.PLACES.index(program.places)
                if program.operation in programs.RANKED
                else -1,
            )
        )
    return Lesson(Match(question, view).inputs(), view.anchors.astype(np.int16), targets)


def _crop(question: Question, whole: View, answers: Sequence[Program], rng: random.Random) -> View:
    """Keep the headers, the answers' rows, and the rows most like the question."""
    height, width = whole.cells.shape
    budget = max(12, _SLOTS // width)
    if height <= budget + 3:
        return whole
    match = Match(question, whole)
    scores = match.cover[match.links[..., :3]].max(1).sum(1) + [
        rng.random() / 2 for _ in range(height)
    ]
    scores += 0.4 * (whole.roles == SECTION).any(1) + 0.4 * whole.layout.is_total.all(1)
    is_needed = (whole.roles == COLUMN_HEADER).any(1) & (np.arange(height) < 6)
    for program in answers:
        is_needed[np.concatenate([program.slots, program.others]) // width] = True
    count = max(budget, is_needed.sum() + 4)
    rows = np.sort(np.argsort(-(scores + 100 * is_needed))[:count])
    return View(whole.quantities, rows, whole.columns)


def unanswerable() -> list[Program]:
    """Give the target of a question that its table cannot answer."""
    return [Program(Operation.NONE, np.empty(0, np.intp))]


class Curriculum:
    """Draws batches of like-sized lessons from weighted groups, as a function of the step."""

    def __init__(
        self, groups: Mapping[str, Sequence[Lesson]], shares: Mapping[str, float], seed: int
    ) -> None:
        self.groups, self.seed = {name: group for name, group in groups.items() if group}, seed
        total = sum(shares[name] for name in self.groups)
        self._counts = {
            name: math.ceil(shares[name] / total * _POOL * BATCH) for name in self.groups
        }
        self._pool: tuple[int, list[list[Lesson]]] = -1, []

    def batch(self, step: int) -> list[Lesson]:
        """Give the lessons of one step."""
        number, position = divmod(step, _POOL)
        if self._pool[0] != number:
            self._pool = number, self._draw(number)
        return self._pool[1][position]

    def _draw(self, number: int) -> list[list[Lesson]]:
        lessons = []
        for name, group in self.groups.items():
            # Each group is gone through in a fresh order, epoch after epoch.
            epochs, places = np.divmod(
                number * self._counts[name] + np.arange(self._counts[name]), len(group)
            )
            for epoch in np.unique(epochs).tolist():
                order = np.random.default_rng([self.seed, epoch]).permutation(len(group))
                lessons += [group[index] for index in order[places[epochs == epoch]].tolist()]
        rng = random.Random(f"{self.seed}/{number}")
        rng.shuffle(lessons)
        batches = _alike(lessons[: _POOL * BATCH])
        rng.shuffle(batches)
        return batches


def _alike(lessons: list[Lesson]) -> list[list[Lesson]]:
    """Halve the lessons, again and again, along the size that would waste the most padding."""
    if len(lessons) <= BATCH:
        return [lessons]
    sizes = np.array(
        [(*lesson.inputs.slots.shape[:2], *lesson.inputs.pairs.shape[:2]) for lesson in lessons]
    )
    waste = (np.quantile(sizes, 0.97, axis=0) / sizes.mean(0) - 1) * (1, 1, 0.5, 0.7)
    lessons = [lessons[index] for index in np.argsort(sizes[:, waste.argmax()], stable=True)]
    return _alike(lessons[: len(lessons) // 2]) + _alike(lessons[len(lessons) // 2 :])


def _pad(arrays: Sequence[np.ndarray], multiples: Sequence[int]) -> Tensor:
    shape = np.max([array.shape for array in arrays], 0)
    shape[: len(multiples)] += -shape[: len(multiples)] % multiples
    padded = np.zeros((len(arrays), *shape), arrays[0].dtype)
    for row, array in zip(padded, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(padded).to(DEVICE)


def collate(lessons: Sequence[Lesson], *, is_training: bool = False) -> dict[str, Tensor]:
    """Pad lessons into the network's arguments."""
    batch = {
        name: _pad([getattr(lesson.inputs, name) for lesson in lessons], multiples)
        for name, multiples in _MULTIPLES.items()
    }
    masks = [np.ones(lesson.inputs.slots.shape[:2], np.int8) for lesson in lessons]
    batch["mask"] = _pad(masks, _MULTIPLES["slots"])
    if is_training:
        is_blind = torch.rand(len(lessons), device=DEVICE) < _BLIND
        batch["links"][is_blind, :, :, 1:] = 0
        batch["slots"][is_blind, :, :, DATA : len(ROLES) + 1] = 0
    return batch


def log_likelihoods(outputs: Sequence[Tensor], lessons: Sequence[Lesson]) -> Tensor:
    """Give, for each lesson, the log probability that the network writes one of its programs."""
    slots, operations, sizes, places = outputs
    count, height, width, uses = slots.shape
    # Every slot scores for its cell; padding scores for a spare position that is then cut off.
    cells = np.full((count, height, width), height * width)
    owners, picks = [], []
    rows: list[tuple[int, ...]] = []
    for number, lesson in enumerate(lessons):
        shape = lesson.inputs.slots.shape[:2]
        cells[number, : shape[0], : shape[1]] = lesson.anchors.reshape(shape)
        for place, target in enumerate(lesson.targets):
            owners.append(np.full(len(target.choices), len(rows)))
            picks.append(target.choices + number * height * width * uses)
            rows.append((number, place, target.operation, target.size, target.places))
    index, owner, pick = (
        torch.from_numpy(array).to(DEVICE)
        for array in (cells.reshape(count, -1, 1), np.concatenate(owners), np.concatenate(picks))
    )
    odds = slots.new_full((count, height * width + 1, uses), -60.0)
    odds = odds.scatter_reduce(1, index.expand(-1, -1, uses), slots.flatten(1, 2), "amax")[:, :-1]
    every = functional.softplus(odds).sum(1)
    normalisers = every + torch.log(-torch.expm1(-every))  # at least one cell is chosen
    lesson_of, place_of, operation, size, ranks = torch.tensor(rows, device=DEVICE).T
    is_used = slots.new_tensor(
        [[use in programs.uses(o) for use in programs.USES] for o in programs.OPERATIONS]
    )
    scores = slots.new_zeros(len(rows)).index_add(0, owner, odds.flatten()[pick])
    scores = scores - (normalisers[lesson_of] * is_used[operation]).sum(1)
    scores = scores / scores.new_tensor([set_weight(len(chosen)) for chosen in picks])
    scores = scores + operations[lesson_of, operation]
    scores = scores + SIZE_WEIGHT * sizes[lesson_of, size] * (size >= 0)
    scores = scores + places[lesson_of, ranks] * (ranks >= 0)
    table = slots.new_full((count, int(place_of.max()) + 1), -torch.inf)
    return table.index_put((lesson_of, place_of), scores).logsumexp(1)
