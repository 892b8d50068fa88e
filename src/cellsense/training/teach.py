"""Fine-tunes both networks of a structure model on a user's corrected files."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from cellsense.core.atomic import staged
from cellsense.structure import load_model
from cellsense.structure.network.model import DEFAULT
from cellsense.structure.relations.model import SUBFOLDER, load_relations
from cellsense.training.evaluate import Score, evaluate
from cellsense.training.example import Example
from cellsense.training.generator import FIRST_TRAINING_SEED, generate
from cellsense.training.loop import Schedule
from cellsense.training.relations import train as relations
from cellsense.training.relations.corpus import generated_sheet, samples_of
from cellsense.training.relations.samples import LineSample, make_samples
from cellsense.training.structure import augment
from cellsense.training.structure.samples import Sample, make_sample
from cellsense.training.structure.train import load_network, save_network, train

_LEARNING_RATE, _RELATIONS_RATE = 5e-4, 3e-4
_SAMPLES = 200  # variations of the user's sheets, all told
_LIMITS = ((24, 10), (40, 14), (60, 20))  # rows and columns that a sheet is cut down to


@dataclass(frozen=True)
class Lesson:
    """The scores on the sheets that were held out."""

    before: Score
    after: Score


def hold_out(
    examples: Sequence[Example], share: float, seed: int = 0
) -> tuple[list[Example], list[Example]]:
    """Split sheets into those to teach with and those to score on, keeping each file's together.

    Of two files or more, each side gets at least one, unless `share` is 0.
    """
    files = sorted({example.name for example in examples})
    count = min(max(round(share * len(files)), share > 0), len(files) - 1)
    held = set(random.Random(seed).sample(files, count))
    return [e for e in examples if e.name not in held], [e for e in examples if e.name in held]


def teach(
    examples: Sequence[Example],
    held_out: Sequence[Example],
    folder: Path,
    *,
    model: Path | None = None,
    steps: int = 300,
    seed: int = 0,
    progress: bool = False,
) -> Lesson | None:
    """Train `model`, or the shipped model, further on `examples`, and save it in `folder`."""
    start = model or DEFAULT
    network = load_network(start)
    before = evaluate(load_model(model), held_out) if held_out else None
    schedule = Schedule(steps, _LEARNING_RATE, seed=seed)
    train(network, lambda rng: _draw(examples, steps, rng), schedule, progress=progress)
    relating = relations.load_network(load_relations(start).folder)
    if own := [sample for example in examples for sample in make_samples(example.layouts)]:
        schedule = Schedule(steps, _RELATIONS_RATE, seed=seed)
        relations.train(
            relating, lambda rng: _draw_lines(own, steps, rng), schedule, progress=progress
        )
    training = {"start": start.name, "schedule": asdict(schedule), "sheets": len(examples)}
    (folder / SUBFOLDER).mkdir(parents=True, exist_ok=True)
    with staged(folder) as stage:
        save_network(network, stage, training)
    with staged(folder / SUBFOLDER) as stage:
        relations.save_network(relating, stage, training)
    return Lesson(before, evaluate(load_model(folder), held_out)) if before else None


def _draw(examples: Sequence[Example], steps: int, rng: random.Random) -> list[Sample]:
    """Vary each of the user's sheets a few times, and add generated sheets against forgetting.

    The loss is a sum over slots, so the two halves are balanced by slots, not by sheets.
    """
    repeats = -(-min(_SAMPLES, steps) // len(examples))
    samples = [_varied(example, rng) for example in examples for _ in range(repeats)]
    owed = sum(sample.targets.size for sample in samples)
    while owed > 0:
        samples.append(make_sample(generate(rng.randrange(FIRST_TRAINING_SEED, 1 << 40)).example))
        owed -= samples[-1].targets.size
    return samples


def _draw_lines(own: Sequence[LineSample], steps: int, rng: random.Random) -> list[LineSample]:
    """Repeat the lines of the user's tables, and add twice as many generated ones."""
    generated = samples_of(generated_sheet(rng) for _ in range(min(_SAMPLES, steps)))
    return [*own] * max(len(generated) // (2 * len(own)), 1) + generated


def _varied(example: Example, rng: random.Random) -> Sample:
    short = augment.shorten(example, rng.choice(_LIMITS), rng)
    return make_sample(short if len(short.sheet) else example)
