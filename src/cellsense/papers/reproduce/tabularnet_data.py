"""Public stand-ins for TabularNet's private data, as labelled tables."""

import json
import random
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.core.cells import COLUMN_HEADER, DATA, FIELD_ROLES, ROW_HEADER, SECTION, FieldRole
from cellsense.core.ranges import Range, parse_ref
from cellsense.core.sheet import Sheet
from cellsense.errors import ReadError
from cellsense.papers.samples import TableTensors
from cellsense.papers.tabularnet_features import tabularnet_sample
from cellsense.readers import read_workbook
from cellsense.training.example import UNKNOWN, Example
from cellsense.training.labels import load_field_roles
from cellsense.training.sources.sheets import statsheets_examples
from cellsense.training.sources.tables import hitab_examples
from cellsense.training.structure.corpus import LOADERS, with_field_roles
from cellsense.values import Values

ROLE_TASKS, HEADER_TASKS = ("field_role",), ("top_header", "left_header")
_MOST_CELLS = 5000  # section 4.1

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Case:
    """A table of a sheet, with the zones or the field roles of its slots."""

    name: str
    sheet: Sheet
    area: Range
    slots: Ints  # [rows, columns] from A1
    tasks: tuple[str, ...]

    @cached_property
    def sample(self) -> TableTensors:
        """The table's features and labels."""
        top, left, bottom, right = self.area
        slots, grid = self.slots[top:bottom, left:right], self.sheet.grid(self.area)
        if self.tasks == ROLE_TASKS:
            labels = {"field_role": np.where(grid >= 0, slots, UNKNOWN).ravel()}
        else:
            labels = header_lines(slots)
        lines = np.arange(top, bottom), np.arange(left, right)
        return tabularnet_sample(Values.guess(self.sheet), grid, *lines, labels)

    def thinned(self, shape: tuple[int, int] | None) -> TableTensors:
        """Keep the first lines of a header table and a few of the rest, which train faster.

        Their features are those of the whole table, so that far lines are still seen as far.
        """
        whole = self.sample
        if shape is None or self.tasks == ROLE_TASKS:
            return whole
        lines = list(map(_spread_lines, whole.nodes.shape, shape))
        kept = whole.nodes[np.ix_(*lines)]
        return TableTensors(
            np.arange(kept.size).reshape(kept.shape),
            [whole.texts[node] for node in kept.ravel().tolist()],
            whole.features[kept.ravel()],
            {task: whole.labels[task][own] for task, own in zip(HEADER_TASKS, lines, strict=True)},
        )


@dataclass(frozen=True)
class Corpus:
    """Tables to train on, to choose the epoch by, and to score by the name of their source."""

    train: list[Case]
    dev: list[Case]
    tests: dict[str, list[Case]]


def header_lines(zones: Ints) -> dict[str, Ints]:
    """Say which rows are top headers and which columns left headers; -1 where zones do not say."""
    is_top = (zones == COLUMN_HEADER).any(1)
    is_body = np.isin(zones, (DATA, ROW_HEADER, SECTION)).any(1)
    stubs, data = (zones == ROW_HEADER).sum(0), (zones == DATA).sum(0)
    return {
        "top_header": np.select([is_top, is_body], [1, 0], UNKNOWN),
        "left_header": np.where(stubs + data > 0, stubs > data, UNKNOWN),
    }


def load_corpus(data: Path, tasi: Path | None, limit: int | None) -> Corpus:
    """Load every source, keeping at most `limit` header tables from each split of each."""
    sources = {source for source, _ in load_field_roles()}
    try:
        examples = {
            name: list(LOADERS[name](data)) for name in sorted(sources | {"statsheets", "hitab"})
        }
        hitab = [examples["hitab"], *(hitab_examples(data, split) for split in ("dev", "test"))]
        train, dev, test = (_drawn(_header_cases(split), limit) for split in hitab)
        other_publishers = _header_cases(statsheets_examples(data, "index-dev.jsonl"))
        tests = {"hitab": test, "statsheets": _drawn(other_publishers, limit)}
    except OSError as error:
        raise ReadError(f"{data} does not hold the data that TabularNet needs: {error}") from error
    sheets = _drawn(examples["statsheets"], None)
    train += _drawn(_header_cases(sheets[len(sheets) // 8 :]), limit)
    dev += _drawn(_header_cases(sheets[: len(sheets) // 8]), limit)

    roles = _drawn(map(_role_case, with_field_roles([*chain(*examples.values())])), None)
    first, second = len(roles) * 7 // 10, len(roles) * 8 // 10  # section 4.4
    seen = {case.name for case in roles[:second]}  # IM-TQA's tables come in two languages
    tests["labelled"] = list({c.name: c for c in roles[second:] if c.name not in seen}.values())
    if tasi:
        tests["tasi"] = list(_tasi_cases(tasi))
    return Corpus(
        train + roles[:first], _drawn(dev, limit and limit // 2) + roles[first:second], tests
    )


def _spread_lines(count: int, most: int) -> Ints:
    first = most // 2
    if count <= most:
        return np.arange(count)
    return np.concatenate(
        [np.arange(first), np.linspace(first, count - 1, most - first, dtype=int)]
    )


def _drawn(items: Iterable[Item], limit: int | None) -> list[Item]:
    """Shuffle alike for every seed, as the paper's one fixed split does."""
    listed = list(items)
    return random.Random(0).sample(listed, len(listed))[:limit]


def _header_cases(examples: Iterable[Example]) -> Iterator[Case]:
    for example in examples:
        for area in example.ranges or ():
            if example.zones is not None and area.height * area.width <= _MOST_CELLS:
                yield Case(
                    f"{example.name}!{area}", example.sheet, area, example.zones, HEADER_TASKS
                )


def _role_case(example: Example) -> Case:
    assert example.field_roles is not None
    return _known_area(example.name, example.sheet, example.field_roles)


def _known_area(name: str, sheet: Sheet, roles: Ints) -> Case:
    known = np.argwhere(roles != UNKNOWN)
    area = Range(*known.min(0).tolist(), *(known.max(0) + 1).tolist())
    return Case(name, sheet, area, roles, ROLE_TASKS)


def _tasi_cases(path: Path) -> Iterator[Case]:
    try:
        for record in map(json.loads, path.read_text("utf-8").splitlines()):
            book = read_workbook(path.parent / record["file"], sheet=record["sheet"])
            yield _known_area(record["file"], book.sheets[0], _role_grid(record["field_roles"]))
    except (KeyError, TypeError, ValueError) as error:
        raise ReadError(f"{path} is not JSON lines of file, sheet and field_roles") from error


def _role_grid(roles: Mapping[str, str]) -> Ints:
    slots = np.array(list(map(parse_ref, roles)))
    grid = np.full(slots.max(0) + 1, UNKNOWN, np.int8)
    grid[*slots.T] = [FIELD_ROLES.index(FieldRole(role)) for role in roles.values()]
    return grid
