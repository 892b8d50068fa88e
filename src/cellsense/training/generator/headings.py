"""Trees of headings, which rows and columns have in common."""

from __future__ import annotations

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cellsense.core.cells import AGGREGATION, INDEX, INDEX_NAME, VALUE_NAME
from cellsense.structure.hints import LabelKind
from cellsense.training.generator.author import Author
from cellsense.training.generator.figures import Measure, draw_date, draw_measure


@dataclass(eq=False)
class Heading:
    """A header cell, with the headings under it. A leaf heads a line (row or column) of values."""

    text: str
    role: int = INDEX
    children: list[Heading] = field(default_factory=list)
    measure: Measure | None = None
    has_values: bool = False  # as well as children
    total: int = 0  # 1, or UNKNOWN where readers would disagree
    parts: list[Heading] = field(default_factory=list)  # the lines that its values come from
    factor: float = 1.0  # times the sum of the parts
    less: Heading | None = None  # a line that is taken from that sum
    shift: int = 0  # how many levels further in than its siblings it is set
    owner: Heading | None = None  # the year beside it that it belongs to
    remarks: str = ""  # the key of the phrases that its line holds in place of numbers
    kind: LabelKind | None = None  # as a column header; see `settle_kinds`
    is_summary: bool = False  # an average or the like


Path = tuple[Heading, ...]


class Level(NamedTuple):
    """Sibling headings, and the name of their set."""

    name: str
    headings: list[Heading]
    summable: bool = True


def walk(headings: Sequence[Heading], above: Path = ()) -> Iterator[Path]:
    """Give the path to every heading, parents first."""
    for heading in headings:
        yield (*above, heading)
        yield from walk(heading.children, (*above, heading))


def leaves(headings: Sequence[Heading]) -> list[Path]:
    """Give the path to every heading without children."""
    return [path for path in walk(headings) if not path[-1].children]


def measure_of(path: Path) -> Measure | None:
    """Give the innermost measure along a path."""
    return next((heading.measure for heading in reversed(path) if heading.measure), None)


def settle_kinds(headings: Sequence[Heading]) -> None:
    """Say of each column heading whether it is a member, the name of members, or a measure."""
    for heading in headings:
        settle_kinds(heading.children)
    members = [h for h in headings if h.role == INDEX and h.kind in (None, LabelKind.MEMBER)]
    for heading in members:
        heading.kind = LabelKind.MEMBER if len(headings) > 1 else LabelKind.MEASURE
    for heading in headings:
        below = {child.kind for child in heading.children}
        if heading.role == AGGREGATION and heading.total == 1:
            among = len(members) > 1 or any(p.kind == LabelKind.MEMBER for p in heading.parts)
            heading.kind = LabelKind.MEMBER if among else LabelKind.MEASURE
        elif heading.role == INDEX_NAME and LabelKind.MEMBER in below:
            heading.kind = LabelKind.DIMENSION
        heading.kind = heading.kind or LabelKind.MEASURE


def addends(headings: Sequence[Heading]) -> list[Heading]:
    """List the lines that make up the headings, each counted once."""
    lines = []
    for heading in headings:
        if heading.has_values or (not heading.children and not heading.parts):
            lines.append(heading)
        elif not heading.total:
            lines += addends(heading.children)
    return lines


def _copies(headings: Sequence[Heading]) -> list[Heading]:
    twins = {path[-1]: replace(path[-1]) for path in walk(headings)}
    for twin in twins.values():
        twin.children = [twins[child] for child in twin.children]
        twin.parts = [twins[part] for part in twin.parts]
        twin.less = twin.less and twins[twin.less]
    return [twins[heading] for heading in headings]


def cross(outer: list[Heading], inner: Sequence[Heading]) -> list[Heading]:
    """Repeat `inner` under each of `outer`; under a total, each line sums its namesakes."""
    for heading in outer:
        heading.children = _copies(inner)
    for heading in outer:
        for line, *parts in zip(*(leaves([h]) for h in (heading, *heading.parts)), strict=True):
            if parts:
                line[-1].parts, line[-1].factor = [part[-1] for part in parts], heading.factor
    return outer


def total_of(author: Author, parts: Sequence[Heading], key: str = "total", **given: str) -> Heading:
    """Make a heading that sums others, in the words under `key`."""
    return Heading(author.say(key, **given), AGGREGATION, total=1, parts=addends(parts))


def with_total(author: Author, level: Level, probability: float) -> list[Heading]:
    """Perhaps put a total before or after the headings of a level."""
    if not level.summable or len(level.headings) < 2 or not author.chance(probability):
        return level.headings
    total = total_of(author, level.headings, name=level.name.lower())
    return [total, *level.headings] if author.chance(0.4) else [*level.headings, total]


def _level(name: str, texts: Sequence[str], summable: bool = True) -> Level:
    return Level(name, [Heading(text) for text in texts], summable)


def categories(author: Author, count: int) -> Level:
    """Draw up to `count` members of a classification, or names of things."""
    if author.chance(0.08):
        texts = author.distinct(author.words.phrases["long_label"], count)
        unlike = [Heading(text, kind=LabelKind.MEASURE) for text in texts]
        return Level(author.say("stub_name"), unlike)
    if author.chance(0.7 if count < 12 else 0.3):
        options = [author.pick(author.words.dimensions) for _ in range(1 + count // 4)]
        names, members = max(options, key=lambda entry: min(len(entry.members), count))
        return _level(author.pick(names), author.some(members, count))
    names, phrases = author.pick(author.words.keys)
    return _level(author.pick(names), author.distinct([author.pick(phrases)], count))


def years(author: Author, count: int) -> Level:
    """Draw a run of years, written in one way."""
    step = author.pick((1, 1, 1, 1, 1, -1, -1, 2, 5, 10)) if count < 12 else author.pick((1, 1, -1))
    last = author.between(1995, 2027)
    run = [last - abs(step) * back for back in range(count)][:: -1 if step > 0 else 1]
    pattern = "{y}" if author.chance(0.6) else author.pick(author.words.phrases["year_pattern"])
    texts = [
        pattern.format(y=year, next=year + 1, yy=f"{year % 100:02}", nn=f"{(year + 1) % 100:02}")
        for year in run
    ]
    if author.chance(0.1):
        texts[-1] += author.say("provisional")
    elif author.chance(0.07):
        texts[author.between(0, count - 1)] += " " + author.say("qualifier")
    return _level(author.say("year_name"), texts, summable=author.chance(0.15))


def seasons(author: Author, count: int) -> Level:
    """Draw the first months or quarters of a year."""
    key = "months" if count > 4 or author.chance(0.2) else "quarters"
    is_foreign = key == "months" and author.chance(0.08)
    texts = author.pick(author.words.phrases["foreign_months" if is_foreign else key]).split(",")
    return _level(author.say(f"{key}_name"), texts[:count])


def periods(author: Author, count: int) -> Level:
    """Draw a run of years, seasons, days or numbered periods."""
    kind = author.choose(
        years=55, seasons=13, dated=10, days=9, numbered=5, steps=5, named=12 * (count < 4)
    )
    if kind == "years":
        return years(author, count)
    if kind == "seasons":
        return seasons(author, count)
    if kind == "named":
        return _level(author.say("period_name"), author.say("period_pair").split("~"), False)
    if kind == "numbered":
        pattern = author.pick(author.words.phrases["numbered_period"])
        return _level(author.say("period_name"), [pattern.format(n=n + 1) for n in range(count)])
    if kind == "steps":
        first, stride = (
            author.pick((0, 0, 1, 10, 45, 100)),
            author.pick((1, 1, 5, 10, 100)),
        )
        texts = [f"{first + stride * n:g}" for n in range(count)]
        return _level(author.say("scale_name"), texts, summable=False)
    start = draw_date(author)
    if kind == "days":
        step = datetime.timedelta(author.pick((1, 1, 7, 30, 91)))
        return _level(author.say("date_name"), [str(start + step * n) for n in range(count)])
    names = [heading.text for heading in seasons(author, author.pick((4, 12))).headings]
    pattern = author.pick(author.words.phrases["dated_season"])
    texts = [
        pattern.format(y=start.year + n // len(names), s=names[n % len(names)])
        for n in range(count)
    ]
    return _level(author.say("period_name"), texts, summable=False)


def index_set(author: Author, count: int, time: float = 0.4) -> Level:
    """Draw periods with the probability `time`, and otherwise categories."""
    if not author.chance(time):
        return categories(author, count)
    level = periods(author, count)
    for heading in level.headings:
        heading.kind = LabelKind.MEMBER
    return level


def measure_heading(author: Author, kind: str | None = None, with_unit: bool = False) -> Heading:
    """Name a new measure."""
    measure = draw_measure(author, kind)
    text = author.say("with_unit", name=measure.name, unit=measure.unit)
    return Heading(text if with_unit else measure.name, VALUE_NAME, measure=measure)


def measures(author: Author, count: int) -> Level:
    """Draw up to `count` measures: unrelated ones, or a set that often goes together."""
    if 1 < count < 4 and author.chance(0.55):
        key = author.choose(count_and_share=3, money_set=2, rate_set=2)
        texts = author.say(key).split("~")
        first = draw_measure(author, key.partition("_")[0])
        second = draw_measure(author, "share") if key == "count_and_share" else first
        headings = [
            Heading(text, VALUE_NAME, measure=second if at else first)
            for at, text in enumerate(texts)
        ]
    elif author.language == "en" and author.chance(0.12):
        texts = author.distinct(author.words.phrases["symbol"], count)
        headings = [
            Heading(text, VALUE_NAME, measure=draw_measure(author, "rate")) for text in texts
        ]
    else:
        with_unit = author.chance(0.3)
        drawn = [measure_heading(author, with_unit=with_unit) for _ in range(count)]
        headings = list({heading.text: heading for heading in drawn}.values())
    return Level(author.say("measures_name"), headings, summable=False)
