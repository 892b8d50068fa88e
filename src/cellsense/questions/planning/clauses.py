"""Sorts the phrases of a linking into conditions, dimensions and the cues that are left."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, product, takewhile
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, indices
from cellsense.core.sheet import Kind
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field, Frame
from cellsense.questions.frames.timeline import MONTHS_IN, YEAR, Interval, Timeline
from cellsense.questions.linking.link import Link, Linking, Phrase
from cellsense.questions.linking.parse import FILLER, Parse, load_grammar
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.bounds import Bound, take_bounds
from cellsense.questions.planning.measures import Measures
from cellsense.questions.planning.periods import (
    Asked,
    asked_periods,
    partner_of,
    period_condition,
    take_idle_words,
)
from cellsense.questions.planning.plans import Condition, Test
from cellsense.text.cues import Cue, cues_of
from cellsense.text.measures import Measure

CONTRASTS = "difference", "change", "rise", "fall", "growth", "than", "ratio"
# "Who reports to Ann?" and "Who does Ann manage?" look for Ann among the managers.
_MISPLACED = frozenset(("name before a shared value", "verb after a shared value"))
_MOST_VARIANTS = 4
_NAMES_SHOWN, _NAMES_COMPARED = 4, 300


class Dimension(NamedTuple):
    """A field of texts or dates that the question names."""

    phrase: Phrase
    field: Field
    role: str  # the cue before it, "each", "which" or "count"; empty if it has none
    is_picked: bool  # a condition picks among its members

    @property
    def column(self) -> int:
        """The column that holds it; -1 for the names of sheets, or a level of the headers."""
        return self.field.column


@dataclass(eq=False)
class Clauses:
    """One way to sort the phrases of a linking."""

    phrases: Phrases  # those not used up
    conditions: list[Condition] = field(default_factory=list)
    dimensions: list[Dimension] = field(default_factory=list)
    test: Test | None = None  # of the result, and not of each row
    timeline: Timeline | None = None
    unmatched: list[Phrase] = field(default_factory=list)  # nothing in the table fits them
    unused: list[Phrase] = field(default_factory=list)  # they fit, but not with the rest
    tags: list[str] = field(default_factory=list)
    noun: tuple[Phrase, ...] = ()  # asked for, though no header has it: "which make"

    def copy(self) -> Clauses:
        """Give a copy, to be filled in another way."""
        other = replace(self, phrases=self.phrases.copy())
        vars(other).update(
            {name: list(own) for name, own in vars(self).items() if isinstance(own, list)}
        )
        return other


def read_clauses(
    frame: Frame, parse: Parse, linking: Linking, measures: Measures
) -> Iterator[Clauses]:
    """Give each likely way to sort a linking's phrases."""
    start = Clauses(Phrases(parse, linking.phrases))
    start.unmatched = [p for p in linking.phrases if p.link is Link.NOTHING or not p.is_firm]
    start.noun = _asked_noun(linking.phrases)
    _take_values(frame, start)
    variants = (
        bounded
        for dated in _with_periods(frame, start)
        for bounded in _with_bounds(frame, dated, measures)
    )
    for clauses in islice(variants, _MOST_VARIANTS * 2):
        _take_headers(frame, clauses)
        _join_alternatives(clauses)
        _take_sizes(frame, clauses)
        yield clauses


def _asked_noun(phrases: Sequence[Phrase]) -> tuple[Phrase, ...]:
    for place, phrase in enumerate(phrases[:-1]):
        is_ranked = phrase.number is not None and phrases[place - 1].cues & {"high", "low", "which"}
        if is_ranked or phrase.cues & {"which", "each"}:
            unlinked = takewhile(
                lambda p: p.link in (Link.NOTHING, Link.CONTEXT), phrases[place + 1 :]
            )
            if noun := tuple(islice(unlinked, 2)):
                return noun
    return ()


def _take_values(frame: Frame, clauses: Clauses) -> None:
    phrases, groups = clauses.phrases, list[list[tuple[Phrase, Condition]]]()
    excluded: set[Phrase] = set()
    for phrase in phrases:
        if (own := phrase.field) is None or phrase.link is not Link.VALUE:
            continue
        names = [own.labels[member] for member in phrase.members[:_NAMES_SHOWN]]
        text = " or ".join(names) + " or …" * (len(phrase.members) > _NAMES_SHOWN)
        cell = int(own.cells[phrase.members[0]]) if len(phrase.members) == 1 else -1
        rows = own.holding(phrase.members)
        condition = Condition(
            "value",
            "" if own.name.startswith("(") else own.name,
            f"is {text}",
            phrase.start,
            rows,
            None,
            own,
            cell,
        )
        joint = phrases.before(phrase, "and", "or")
        goes_on = (phrases.before(joint) if joint else phrases.before(phrase)) in excluded
        if phrases.take_negation(phrase) or (goes_on and any(p.field is own for p in excluded)):
            excluded.add(phrase)
            rows = ~rows & ~frame.lines[ROWS].is_general
            clauses.conditions.append(replace(condition, text=f"is not {text}", rows=rows, cell=-1))
            phrases.remove(joint if goes_on else None)
        else:
            _place(groups, phrase, condition, ROWS, clauses)
        phrases.remove(phrase)
        clauses.tags += ["partial value"] * (phrase.cover < 0.9) + ["loose value"] * (
            len(phrase.members) > 1
        )
        clauses.tags += ["value of a key"] * own.is_key + ["joined value"] * (
            own.column >= 0 and frame.columns[own.column].is_joined
        )
    clauses.conditions += [Condition.choice(_options(clauses, group)) for group in groups]


def _place(
    groups: list[list[tuple[Phrase, Condition]]],
    phrase: Phrase,
    condition: Condition,
    axis: int,
    clauses: Clauses,
) -> None:
    """Add a condition to a choice whose options all exclude it, or else start a new one."""
    mask = condition.mask(axis)
    assert mask is not None
    fitting = []
    for group in groups:
        other = group[0][1].field
        is_rival = other is condition.field or bool(
            other and condition.field and other.is_nested and condition.field.is_nested
        )
        shared = [np.count_nonzero(mask[c.mask(axis)]) for _, c in group] if is_rival else [1]
        if is_rival and any(np.array_equal(mask, c.mask(axis)) for _, c in group):  # type: ignore[arg-type]
            return
        if not any(shared):
            fitting.append(group)
    if not fitting:
        groups.append([(phrase, condition)])
        return
    level = condition.field or condition.subject
    group = next((g for g in fitting if (g[0][1].field or g[0][1].subject) == level), fitting[-1])
    last, parse = group[-1][0], clauses.phrases.parse
    between = [*parse.units[last.end : phrase.start], *parse.gaps[last.end : phrase.start + 1]]
    if "".join(between).strip() not in (("", "的", "总") if axis == COLUMNS else ("",)):
        group.append((phrase, condition))
    elif axis == COLUMNS:  # "debit amount" is the debit, though another column is the amount
        is_general = FILLER in load_grammar().names_of(
            tuple(parse.units[phrase.start : phrase.end])
        )
        clauses.unused += [] if is_general else [phrase]
    else:  # "Ann Smith" is neither Ann Lee nor Bob Smith, and the North East is not two regions
        clauses.unmatched += [last, phrase]


def _options(clauses: Clauses, group: list[tuple[Phrase, Condition]]) -> list[Condition]:
    """Leave "Total" out of a choice unless it is listed: "total sales in Doha" is about Doha."""
    phrases, sums = (
        clauses.phrases,
        {(a, b) for a, b, cues in clauses.phrases.parse.cues if "sum" in cues},
    )

    def is_listed(phrase: Phrase) -> bool:
        beside = phrases.before(phrase), phrases.after(phrase)
        joints = [
            other
            for other in beside
            if other and other.cues & {"and", "or", "than", "share", "percent"}
        ]
        return bool(joints) or "," in "".join(phrases.parse.gaps[phrase.end : phrase.end + 1])

    kept = [c for phrase, c in group if (phrase.start, phrase.end) not in sums or is_listed(phrase)]
    clauses.tags += ["total as a word"] * (0 < len(kept) < len(group))
    return kept or [group[0][1]]


def _with_periods(frame: Frame, start: Clauses) -> Iterator[Clauses]:
    """Apply the periods to each likely timeline, as ranges and, for a change, as its two ends."""
    phrases = start.phrases
    count = sum(phrase.link is Link.PERIOD for phrase in phrases)
    named = [p.columns for p in phrases if p.columns is not None]
    timelines = [
        t for t in frame.timelines if any(columns[list(t.columns)].any() for columns in named)
    ]
    start.timeline = next(iter(timelines or frame.timelines), None)
    take_idle_words(phrases)
    if not count and not phrases.first("to_date", "this", "previous", "early", "late"):
        yield start
        return
    rivals = timelines or [
        t for t in frame.timelines if not (partner_of(frame, t) and t.axis == COLUMNS)
    ]
    is_change = count > 1 and phrases.first(*CONTRASTS, "percent") is not None
    for (place, timeline), joins in product(
        enumerate(rivals[:2] or [None]), (False, True)[not is_change :]
    ):
        clauses = start.copy()
        clauses.timeline = timeline
        clauses.tags += ["later timeline"] * place + ["rival timelines"] * (len(rivals) > 1)
        asked = asked_periods(clauses.phrases, timeline, joins)
        if is_change and joins and len(asked) == count:
            continue
        _take_periods(frame, clauses, asked)
        yield clauses


def _take_periods(frame: Frame, clauses: Clauses, asked: list[Asked]) -> None:
    timeline, groups = clauses.timeline, dict[object, dict[Interval, Condition]]()
    for one in asked:
        condition = period_condition(frame, timeline, one) if timeline else None
        if condition is None or one.is_guessed:
            clauses.unmatched.append(one.phrase)
        if condition is None and timeline and one.interval.has_year and not one.interval.is_years:
            part = Interval(one.interval.first % YEAR, one.interval.last % YEAR)
            condition = period_condition(frame, timeline, one._replace(interval=part))
        if timeline and timeline.is_dates and one.phrase.period and one.phrase.period.fiscal:
            clauses.unused.append(one.phrase)  # when the fiscal year starts is not known
        if condition is not None and timeline is not None:
            clauses.unused += [one.phrase] * (
                not one.is_negated and timeline.lacks_part_of(one.interval)
            )
            is_alone = one.is_negated or one.interval.first <= 0 or one.interval.months > 1200
            key = one if is_alone else one.interval.has_year
            groups.setdefault(key, {}).setdefault(one.interval, condition)
    years, parts = groups.get(True, {}), groups.get(False, {})
    if parts and not years and timeline and len(asked) == len(parts):
        inside = next(iter(parts.values())).mask(timeline.axis)
        if inside is not None and np.ptp(timeline.lasts[inside] // YEAR):
            clauses.tags.append("several years")
            clauses.unused += [] if clauses.phrases.first("year", "all") else [asked[0].phrase]
    for group in groups.values():
        clauses.conditions += _without_wider(list(group.values()))


def _without_wider(options: list[Condition]) -> list[Condition]:
    """Make a choice of periods, unless one holds the others, as 2024 does its first quarter."""
    widest = max(options, key=lambda option: option.interval.months if option.interval else 0)
    others = [option for option in options if option is not widest]
    first, last = widest.interval or (0, 0)
    if others and all(
        o.interval and first <= o.interval.first and o.interval.last <= last for o in others
    ):
        return [widest, Condition.choice(others)]
    return [Condition.choice(options)]


def _with_bounds(frame: Frame, start: Clauses, measures: Measures) -> Iterator[Clauses]:
    """Apply each comparison to the rows, and then the last to the result instead."""
    plain = start.copy()
    bounds = list(take_bounds(plain.phrases, takes_headers=False))
    bounds_with_headers = list(take_bounds(start.phrases, takes_headers=True))
    is_compared = len(bounds_with_headers) > len(bounds) and all(
        bound.other is None
        or bound.other.columns is None
        or frame.is_numeric[bound.other.columns].all()
        for bound in bounds_with_headers
    )
    for base, found in [(start, bounds_with_headers)] * is_compared + [(plain, bounds)]:
        if not found:
            yield base
            continue
        if found[-1].other is None:
            tested = base.copy()
            tested.test = found[-1].test
            yield from islice(_bounded(frame, tested, found[:-1], measures), 1)
        yield from islice(_bounded(frame, base, found, measures), 3)


def _bounded(
    frame: Frame, start: Clauses, bounds: Sequence[Bound], measures: Measures
) -> Iterator[Clauses]:
    if not bounds:
        yield start
        return
    bound = bounds[0]
    for anchor, wanted, tags in _anchors(frame, start, bound, measures):
        columns = _narrowed(frame, start, wanted)
        others = None
        if bound.other is not None and bound.other.columns is not None:
            others = _narrowed(frame, start, bound.other.columns)
            if len(others) != 1 or len(columns) != 1:
                continue
        if not 0 < len(columns) <= (1 if frame.is_list else 4):
            continue
        numbers, name = frame.numbers[columns], frame.columns[columns[0]].name
        is_record, text = ~frame.lines[ROWS].is_general, bound.test.text
        if bound.other is not None:
            base = np.nanmean(numbers[0, is_record]) if others is None else frame.numbers[others[0]]
            numbers = (numbers - base).round(9)
            text = text.removesuffix("0") + (
                "its average" if others is None else frame.columns[others[0]].name
            )
        scale = 24 if frame.columns[columns[0]].kind is Kind.TIME else 1
        rows = bound.test.holds(numbers * scale, frame.typical[columns[0]]).all(0) & is_record
        clauses = start.copy()
        passed = np.count_nonzero(rows)
        clauses.tags += [
            *tags,
            "bound: none"
            if not passed
            else "bound: all"
            if passed == is_record.sum()
            else "bound: some",
        ]
        clauses.unmatched += [bound.last] * (
            bound.test.low == bound.test.high and not passed and bound.other is None
        )
        clauses.tags += ["bound: several columns"] * (len(columns) > 1) + ["bound: equal"] * (
            bound.test.low == bound.test.high
        )
        clauses.conditions.append(Condition("bound", name, f"is {text}", bound.first.start, rows))
        if anchor is not None:
            clauses.phrases.remove(anchor)
            spent = Condition(
                "header", "", f"is {name}", anchor.start, columns=wanted, is_spent=True
            )
            clauses.conditions.append(spent)
        yield from _bounded(frame, clauses, bounds[1:], measures)


def _anchors(
    frame: Frame, clauses: Clauses, bound: Bound, measures: Measures
) -> Iterator[tuple[Phrase | None, Bools, list[str]]]:
    """Give the columns that a comparison may be about: named beside it, or else likely."""
    phrases, start = clauses.phrases, bound.first.start
    headers = {
        p: p.columns for p in phrases if p.columns is not None and frame.is_numeric[p.columns].all()
    }
    after, before = phrases.after(bound.last), phrases.before(bound.first)
    sides = [after if after and after.start <= bound.last.end + 1 else None, before]
    sides = sides[::-1] if phrases.is_chinese or (after and after.quality < 0.8) else sides
    beside = [p for p in headers if start < p.start < bound.last.start] + [
        p for p in sides if p in headers
    ]
    distant = sorted(headers, key=lambda p: (p.start > start, abs(p.start - start)))
    anchor = next(iter(beside or distant), None)
    if anchor is not None:
        yield anchor, headers[anchor], ["anchor: beside" if beside else "anchor: far"]
    if not beside:
        taken = [p.columns for p in (anchor, bound.other) if p and p.columns is not None]
        test = bound.test if bound.other is None else None
        for columns, _, tags in measures.likely(frame.is_measure & ~np.any(taken, 0), test):
            yield None, columns, [f"anchor {tag}" for tag in tags]


def _narrowed(frame: Frame, clauses: Clauses, wanted: Bools) -> list[int]:
    """Narrow columns down by every other condition on columns that leaves some of them."""
    masks = [c.columns for c in clauses.conditions if not c.is_spent] + [
        p.columns for p in clauses.phrases
    ]
    wanted = wanted & frame.is_numeric
    for mask in masks:
        if mask is not None and (wanted & mask).any():
            wanted = wanted & mask
    _, is_general, depth = frame.lines[COLUMNS]
    columns = indices(wanted)
    heads = columns[is_general[columns] & (depth[columns] == depth[columns].min(initial=99))]
    return list((heads if len(heads) == 1 else columns).tolist())


def _take_headers(frame: Frame, clauses: Clauses) -> None:
    phrases, groups = clauses.phrases, list[list[tuple[Phrase, Condition]]]()
    for phrase in [phrase for phrase in phrases if phrase.link is Link.HEADER]:
        phrases.remove(phrase)
        columns = [] if phrase.columns is None else indices(phrase.columns).tolist()
        if len(columns) == 1 and _take_blank(frame, clauses, phrase, columns[0]):
            continue
        role = _role(phrases, phrase)
        is_trait = len(columns) == 1 and frame.columns[columns[0]].nature is Measure.TRAIT
        is_grouping = is_trait and role == "each" and not phrases.first("high", "low")
        if is_grouping or all(frame.is_label[column] for column in columns):
            for own in [phrase.field] if phrase.field else map(frame.field_of, columns[:4]):
                picking = [
                    c
                    for c in clauses.conditions
                    if _is_about(c, own) and not (role == "each" and _is_total(c))
                ]
                clauses.dimensions.append(Dimension(phrase, own, role, bool(picking)))
                tags = list(_naming_tags(clauses, phrase, own))
                clauses.tags += tags
                clauses.unused += [phrase] * (not picking and not _MISPLACED.isdisjoint(tags))
        else:
            _place(groups, phrase, _header_condition(frame, phrases, phrase), COLUMNS, clauses)
            clauses.tags += ["partial header"] * (phrase.cover < 0.9)
    choices = [
        Condition.choice([replace(c, subject="") for c in _options(clauses, group)])
        for group in groups
    ]
    spent = [c for c in clauses.conditions if c.is_spent]
    for condition in spent:  # a bound's column is the measure only if the question names no other
        if len(spent) > 1 or any(not (condition.under & c.under).any() for c in choices):
            clauses.conditions.remove(condition)
    clauses.conditions += choices
    _spare_options(clauses)


def _header_condition(frame: Frame, phrases: Phrases, phrase: Phrase) -> Condition:
    """Pick the columns under a header. Its level stands in as the subject, to sort out choices."""
    assert phrase.columns is not None
    name, column = (
        frame.header_names[phrase.members[0]],
        frame.columns[int(phrase.columns.argmax())],
    )
    level = column.path.index(name) if name in column.path else 0
    is_one = len(phrase.members) == 1
    text = name if is_one else phrases.parse.text(phrase.start, phrase.end)
    cell = column.header_cells[level] if is_one else -1
    return Condition(
        "header", str(level), f"is {text}", phrase.start, None, phrase.columns, cell=cell
    )


def _spare_options(clauses: Clauses) -> None:
    """In "Area, and Males in 2020", let the year hold only for the option that has one."""
    across = [c for c in clauses.conditions if c.columns is not None]
    for choice, other in product([c for c in across if c.options], across):
        if other is not choice and other in clauses.conditions and choice.kind == "header":
            spared = [o.under for o in choice.options if not (o.under & other.under).any()]
            if 0 < len(spared) < len(choice.options) and not other.options:
                wider = replace(other, columns=np.any([other.under, *spared], 0))
                clauses.conditions[clauses.conditions.index(other)] = wider
                clauses.tags.append("spared option")


def _is_total(condition: Condition) -> bool:
    return bool(cues_of(condition.label) & Cue.TOTAL_ALONE)


def _is_about(condition: Condition, own: Field) -> bool:
    if condition.timeline is not None:
        return own.column in condition.timeline.columns
    return condition.field is own


def _naming_tags(clauses: Clauses, phrase: Phrase, own: Field) -> Iterator[str]:
    """Say where a column's name stands to a value of it: "reports to Ann", but "Ann's manager"."""
    units = clauses.phrases.parse.units
    for condition in clauses.conditions:
        if condition.kind == "value" and (
            condition.field is own or condition.label in own.labels[:_NAMES_COMPARED]
        ):
            way = "before" if phrase.start < condition.start else "after"
            between = units[min(phrase.end, condition.start) : max(phrase.start, condition.start)]
            form = (
                "noun"
                if {"s", "of", "的"}.intersection(between)
                else "verb"
                if phrase.quality < 0.9 and "to" not in units[phrase.start : phrase.end]
                else "name"
            )
            yield f"{form} {way} {'its' if condition.field is own else 'a shared'} value"


def _role(phrases: Phrases, phrase: Phrase) -> str:
    before = phrases.before(phrase)
    if before and phrases.is_chinese and before.end == phrase.start and "much" in before.cues:
        return "count"  # 多少合同
    while before and (
        before.link in (Link.NUMBER, Link.VALUE) or before.cues & {"distinct", "high", "low"}
    ):
        before = phrases.before(before)
    return next((role for role in ("each", "count", "which") if before and role in before.cues), "")


def _take_blank(frame: Frame, clauses: Clauses, phrase: Phrase, column: int) -> bool:
    """Read "no receipt", "a blank date" and "email is missing"."""
    phrases = clauses.phrases
    cue = phrases.before(phrase, "blank", "not") or phrases.after(phrase, "blank")
    if (cue is None and not phrase.is_negated) or (
        cue and "blank" not in cue.cues and phrase.cover < 0.3
    ):
        return False
    is_blank = frame.cells[column] < 0
    if not is_blank.any() and frame.is_numeric[column] and not (cue and "blank" in cue.cues):
        is_blank = frame.numbers[column] == 0
    if not is_blank.any() and not (cue and "blank" in cue.cues):
        clauses.unused += [phrase] * phrase.is_negated
        return False
    is_negated = cue is not None and "blank" in cue.cues and phrases.take_negation(cue)
    phrases.remove(cue)
    rows = (is_blank != is_negated) & ~frame.lines[ROWS].is_general
    text = "is not blank" if is_negated else "is blank"
    clauses.conditions.append(
        Condition("blank", frame.columns[column].name, text, phrase.start, rows)
    )
    return True


def _take_sizes(frame: Frame, clauses: Clauses) -> None:
    """Use up a number that only says how many there are, as in "all four quarters"."""
    phrases, timeline = clauses.phrases, clauses.timeline
    for phrase in phrases:
        after = phrases.after(phrase)
        if phrase.number is None or phrases.before(phrase, "high", "low", "which"):
            continue
        grains = [grain for grain in (after.cues if after else ()) if grain in MONTHS_IN]
        fields = [d.field for d in clauses.dimensions if d.phrase is after]
        fields += [f for grain in grains if timeline and (f := frame.by_grain(timeline, grain))]
        sizes: set[float] = {len(f.labels) - int(f.is_total.sum()) for f in fields}
        sizes |= {len(c.options) for c in clauses.conditions if c.options}
        sizes |= {
            c.interval.months / MONTHS_IN[g]
            for c in clauses.conditions
            if c.interval
            for g in grains
        }
        if phrase.number.digits in sizes and (
            phrases.before(phrase, "all") or not phrases.first("high", "low")
        ):
            phrases.remove(phrase, after if grains else None)


def _join_alternatives(clauses: Clauses) -> None:
    """Use up each "or": it lies inside a choice, or makes one of the conditions around it."""
    for cue in [phrase for phrase in clauses.phrases if "or" in phrase.cues]:
        clauses.phrases.remove(cue)
        if any(c.options and c.start < cue.start < c.options[-1].start for c in clauses.conditions):
            continue
        ordered = sorted(
            (c for c in clauses.conditions if c.columns is None), key=lambda c: c.start
        )
        before, after = (
            [c for c in ordered if c.start < cue.start],
            [c for c in ordered if c.start > cue.start],
        )
        if before and after:
            either = replace(Condition.choice([before[-1], after[0]]), options=(), field=None)
            clauses.conditions = [
                c for c in clauses.conditions if c not in (before[-1], after[0])
            ] + [either]
