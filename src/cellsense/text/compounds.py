"""Takes apart headers that hold a member and a measure at once, such as "2023 Sales"."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from cellsense.core.widths import text_width
from cellsense.text.periods import find_periods, parse_period

_EDGES = " _-–—:;,./>|：，"
_NUMBER = re.compile(r"#?\d+(?:st|nd|rd|th)?(?![\d%])")
_BREAKS = re.compile(r"[\s_.:;/|–-]+(?![^(]*\))|(?<=[a-z])(?=[A-Z])|(?<=[\u4e00-\u9fff])(?=.)")
_STATUS = re.compile(r"[(\[]?[^\W\d_]{2,}\.?[)\]]?")
_MOST_BREAKS = 6
_LEAST_DENSITY = 0.6
_LONG_STEM = 20  # characters that all members repeat are a measure's name from this length on


class Split(NamedTuple):
    """The two parts of a header."""

    member: str
    measure: str


def split_compounds(labels: Sequence[str]) -> dict[str, Split]:
    """Split headers so that their parts form the fullest grid; give none if they form none."""
    labels = list(dict.fromkeys(labels))
    best: dict[str, Split] = {}
    most = 0.0
    for cut in _cuts():
        splits = {label: split for label in labels if (split := cut(label)) and all(split)}
        members, measures = ({split[side] for split in splits.values()} for side in (0, 1))
        density = len(splits) / max(len(members) * len(measures), 1)
        is_grid = (
            min(len(members), len(measures)) > 1
            and density >= _LEAST_DENSITY
            and len(splits) > len(measures)
        )
        if is_grid and density * len(splits) > most and len({*splits.values()}) == len(splits):
            best, most = splits, density * len(splits)
    return _with_stem(best) or split_members(labels)


def _with_stem(splits: dict[str, Split]) -> dict[str, Split]:
    """Give the members the word that stands before each of them, as in "Order 1 Quantity"."""
    stems = {label.partition(split.member)[0] for label, split in splits.items()}
    if len(stems) != 1 or not (stem := stems.pop()).strip(_EDGES):
        return splits
    longer = {
        label: _without(label, 0, len(stem) + len(split.member)) for label, split in splits.items()
    }
    is_numbered = all(
        _NUMBER.fullmatch(s.member) and not parse_period(s.member) for s in splits.values()
    )
    return longer if is_numbered and all(map(all, longer.values())) else splits


def split_status(label: str) -> tuple[str, str]:
    """Take off a period the word that says how final its figures are, as in "2009 revised"."""
    period = parse_period(label)
    if not period or not _STATUS.fullmatch(period.flag or ""):
        return label, ""
    return label[: label.rindex(period.flag)].strip(_EDGES), period.flag.strip("()[]")


def numbered_groups(labels: Sequence[str]) -> dict[str, Split]:
    """Find the headers that repeat the same few measures for each of some periods or numbers."""
    for cut in (_at_period, _at_number):
        splits = {label: split for label in labels if (split := cut(label)) and all(split)}
        counts = Counter(split.measure for split in splits.values())
        splits = {label: split for label, split in splits.items() if counts[split.measure] > 1}
        members, measures = ({split[side] for split in splits.values()} for side in (0, 1))
        if min(len(members), len(measures)) > 1 and len(splits) == len(members) * len(measures):
            return splits
    return {}


def split_members(labels: Sequence[str]) -> dict[str, Split]:
    """Take off members the measure that they all repeat, as in "Sales 2023" and "Sales 2024"."""
    labels = list(dict.fromkeys(labels))
    if len(labels) < 2 or parse_period(labels[0]):
        return {}
    splits = {label: split for label in labels if (split := _at_period(label))}
    if len(splits) == len(labels) == len({split.member for split in splits.values()}):
        measures = {split.measure for split in splits.values()}
        # A short rest is part of the period in a language that we do not read, as in "2009 год".
        return splits if len(measures) == 1 and text_width(min(measures)) > 3 else {}
    words = zip(*(label.split(" ")[:-1] for label in labels), strict=False)
    stem = " ".join(same[0] for same in takewhile(lambda each: len(set(each)) == 1, words))
    if len(stem) < _LONG_STEM:
        return {}
    return {label: Split(label[len(stem) :].strip(_EDGES), stem.strip(_EDGES)) for label in labels}


def _cuts() -> Iterator[Callable[[str], Split | None]]:
    yield _at_period
    yield _at_number
    for place in range(_MOST_BREAKS):
        yield partial(_at_break, place)
        yield partial(_at_break, -1 - place)


def _without(label: str, start: int, stop: int) -> Split:
    rest = f"{label[:start].strip(_EDGES)} {label[stop:].strip(_EDGES)}"
    return Split(label[start:stop], re.sub(r"[(（]\s*[)）]", "", rest).strip(_EDGES))


def _at_period(label: str) -> Split | None:
    mentions = find_periods(label)
    return _without(label, mentions[0].start, mentions[-1].end) if mentions else None


def _at_number(label: str) -> Split | None:
    numbers = list(_NUMBER.finditer(label))
    return _without(label, *numbers[-1].span()) if numbers else None


def _at_break(place: int, label: str) -> Split | None:
    breaks = list(_BREAKS.finditer(label))
    return (
        _without(label, 0, breaks[place].start()) if -len(breaks) <= place < len(breaks) else None
    )
