"""Holds a guess to the words of its question: which does nothing match, and which went unused?"""

from __future__ import annotations

import datetime
from collections.abc import Iterable, Iterator, Sequence

from cellsense.core.cells import Value
from cellsense.questions.frames.frame import Frame
from cellsense.questions.frames.labels import keys_of
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.linking.link import Link, Phrase
from cellsense.questions.linking.parse import Parse
from cellsense.questions.planning.clauses.clauses import Clauses, Dimension
from cellsense.questions.planning.measures import Measures
from cellsense.questions.planning.plans import EXTREMES, Aggregate, Scope, Show
from cellsense.questions.planning.shapes.drafts import Draft
from cellsense.text.concepts import load_concepts
from cellsense.text.lexicon import split
from cellsense.text.measures import Measure
from cellsense.text.periods import find_periods

# These ask for nothing that a guess could fail to do, or are checked by the type of its values.
SOFT_CUES = frozenset(
    (
        *("which", "who", "when", "where", "list", "much", "whether", "any", "all", "respectively"),
        *(
            "count",
            "tally",
            "sum",
            "distinct",
            "rank",
            "same",
            "each",
            "equal",
            "between",
            "and",
            "or",
            "to",
            "from",
            "record",
            "row",
        ),
    )
)
_CHANGES = (
    "difference",
    "change",
    "rise",
    "fall",
    "growth",
    "than",
    "more",
    "less",
    "year_on_year",
    "period_on_period",
    "how",
)
_GRAINS = frozenset((*MONTHS_IN, "day"))
_SPREAD = Aggregate.AVERAGE, Aggregate.MEDIAN, Aggregate.DEVIATION, *EXTREMES
_OF_ANY_MEASURE = ["how", "much"], ["多", "少", "钱"], ["多", "少"]
_HEADLESS = 0.45  # "order" says less than this of "Order Date", and so names the rows
_LONGEST_VERDICT = 4  # units, as in "not approved"
# By operation, as an answer names it: the cues that it carries out.
CUES_OF = {
    "average": ("average",),
    "median": ("median",),
    "standard_deviation": ("standard_deviation",),
    "gap": ("difference", "than"),
    "compound_growth": ("compound",),
    "minimum": ("low",),
    "maximum": ("high",),
    "negate": ("fall", "change"),
    "highest": ("high", "more", "than", "late"),
    "lowest": ("low", "less", "than", "early"),
    "highest_total": ("high",),
    "lowest_total": ("low",),
    "most_common": ("high",),
    "difference": (*_CHANGES, "at_least", "at_most"),
    "percent_change": (*_CHANGES, "percent"),
    "percent_fall": (*_CHANGES, "percent"),
    "share": ("share", "percent", "ratio", "than"),
    "ratio": ("share", "percent", "ratio", "than", "more"),
}


def unused_phrases(
    frame: Frame, clauses: Clauses, draft: Draft, measures: Measures
) -> list[Phrase]:
    """List the phrases that a plan leaves out."""
    done, used = _cues_done(frame, draft), draft.used
    unused = [
        phrase
        for phrase in clauses.phrases
        if phrase not in used
        and phrase.cues.isdisjoint(done)
        and not _goes_without_saying(phrase, clauses, draft)
    ]
    unused += [
        d.phrase
        for d in clauses.dimensions
        if d.phrase not in used and not _may_be_left(frame, clauses, d, draft)
    ]
    unused += _about_another_measure(frame, clauses, draft, measures)
    unused += _sums_left_out(clauses, draft)
    plan = draft.plan
    if (
        plan.shown
        and not any(c.columns is not None for c in plan.queries[0].conditions)
        and not frame.is_numeric[list(plan.shown)].any()
    ):
        starts = {c.start for c in clauses.conditions if c.columns is not None and not c.is_spent}
        unused += [phrase for phrase in clauses.phrases.linked if phrase.start in starts]
    return list(dict.fromkeys([*clauses.unused, *unused, *_unanswered(frame, clauses, draft)]))


def _about_another_measure(
    frame: Frame, clauses: Clauses, draft: Draft, measures: Measures
) -> Iterator[Phrase]:
    """Give an "oldest" or a "how old" that points to a column which the plan does not read."""
    plan, units = draft.plan, clauses.phrases.parse.units
    for phrase in clauses.phrases if frame.is_list else ():
        if phrase.cues.isdisjoint(("high", "low", "much")) or "sum" in phrase.cues:
            continue
        if units[phrase.start : phrase.end] in _OF_ANY_MEASURE or "dates" in draft.tags:
            continue
        if hinted := measures.hinted_by(phrase):
            read = [c.columns for q in plan.queries for c in q.conditions if c.columns is not None]
            if not (any(mask[hinted].any() for mask in read) or set(hinted) & set(plan.shown)):
                yield phrase


def _sums_left_out(clauses: Clauses, draft: Draft) -> Iterator[Phrase]:
    """Give a "combined" whose things stay apart, and the sum of "the minimum and the sum"."""
    phrases, plan = clauses.phrases, draft.plan
    is_apart = plan.rank is None and plan.test is None and plan.show is Show.VALUES
    is_apart &= "by: choices" in draft.tags or len(plan.shown) > 1
    for phrase in phrases:
        if "merge" in phrase.cues and is_apart and not phrases.first("each", "respectively"):
            yield phrase
        joint = phrases.before(phrase, "and") if phrase.cues & {"sum", "count"} else None
        other = joint and phrases.before(joint, "high", "low", "average", "count", "sum")
        if other and other.cues.isdisjoint(phrase.cues):
            yield phrase


def _cues_done(frame: Frame, draft: Draft) -> set[str]:
    plan, query = draft.plan, draft.plan.queries[0]
    names = plan.combine, plan.show, query.aggregate, plan.queries[-1].aggregate
    done = {cue for name in names for cue in CUES_OF.get(name, ())}
    done.update(["than", "share", "sort"] * (plan.rank is not None))  # "accounts for the most"
    done.update(["high", "low", "to"] * (plan.rank is not None and not plan.rank.places))
    if plan.queries[-1].scope is Scope.EARLIER or query.scope is Scope.EARLIER:
        done.update(("previous", "before"))
    done.update(["day"] * ("dates" in draft.tags or any(frame.is_dated[c] for c in plan.shown)))
    for condition in query.conditions if query.aggregate is not Aggregate.COUNT else ():
        if (
            condition.kind == "header"
            and frame.columns[condition.under.argmax()].nature is Measure.RATE
        ):
            done.add("percent")
    return done


def _unanswered(frame: Frame, clauses: Clauses, draft: Draft) -> Iterator[Phrase]:
    """Give a "where" that no place answers, and the verb of a "who" that no column bears out."""
    phrases, plan = clauses.phrases, draft.plan
    where, who = phrases.first("where"), phrases.first("who")
    if where and not where.start and plan.shown:
        places = load_concepts().hints.names_of(("where",))
        if not any(
            f"@{place}" in keys_of(frame.columns[c].name) for c in plan.shown for place in places
        ):
            yield where
    is_dated = any(tag.endswith(("the date", "the dates")) for tag in draft.tags)
    for phrase in (
        phrases.linked if is_dated else ()
    ):  # "when was it shipped" is not when it was ordered
        if phrase.link is Link.VALUE and phrases.parse.units[phrase.end - 1].endswith(
            ("ed", "paid")
        ):
            yield phrase
    is_guessed = (
        any(tag.startswith("target: c") for tag in draft.tags)
        and "target: hinted" not in draft.tags
    )
    if who and is_guessed and "target: a key" not in draft.tags and plan.rank is None:
        after = phrases.parse.units[who.end : who.end + 1]
        yield from [
            Phrase(Link.FILLER, who.end, who.end + 1, 0) for word in after if word.endswith("ed")
        ]


def _goes_without_saying(phrase: Phrase, clauses: Clauses, draft: Draft) -> bool:
    """Say whether a cue asks for nothing more, as "month" does in "the month of May"."""
    grains, aggregate = phrase.cues & _GRAINS, draft.plan.queries[0].aggregate
    if "split" in phrase.cues:
        return bool(draft.plan.by)
    if "close" in phrase.cues:  # a balance "at the end of 2023" stands under 2023
        period = (
            clauses.phrases.before(phrase)
            if clauses.phrases.is_chinese
            else clauses.phrases.after(phrase)
        )
        return any(
            period and c.start == period.start and c.interval and c.cell >= 0
            for c in clauses.conditions
        )
    if not grains:
        return not phrase.cues.isdisjoint(SOFT_CUES)
    timeline, size = clauses.timeline, MONTHS_IN.get(min(grains), 0)
    if (
        "each" not in phrase.cues
        and (cue := clauses.phrases.before(phrase, "high", "low"))
        and cue.end == phrase.start
    ):
        return False  # "the best month"
    if clauses.phrases.before(phrase, "which", "each", "count") and not (
        size and aggregate in _SPREAD
    ):
        return False
    if "average" in phrase.cues and aggregate is not Aggregate.AVERAGE:
        return False
    intervals = [o.interval for c in clauses.conditions for o in c.options or [c] if o.interval]
    lengths = {0 if interval.first == interval.last else interval.months for interval in intervals}
    if timeline is None:
        return (
            size == 12
            and "each" not in phrase.cues
            and bool(clauses.phrases.parse.units[phrase.start] != "annual")
        )
    if aggregate in _SPREAD:  # an average of cells is monthly only if each cell is a month
        return (timeline.step == size and not timeline.is_dates) or (
            "each" not in phrase.cues and (size in lengths or size == 12)
        )
    return size in lengths or (
        "each" not in phrase.cues and (size in (12, timeline.step) or bool(lengths))
    )


def _may_be_left(frame: Frame, clauses: Clauses, dimension: Dimension, draft: Draft) -> bool:
    """Say whether a field's name may only describe the rows, as in "total of all orders"."""
    phrase, role, plan = dimension.phrase, dimension.role, draft.plan
    own, aggregate = (
        [d for d in clauses.dimensions if d.phrase is phrase],
        plan.queries[0].aggregate,
    )
    names_rows = dimension.field.is_key and not (
        dimension.column >= 0 and frame.is_dated[dimension.column]
    )
    if role == "which" and not draft.used and not names_rows:
        return False
    if any(d.is_picked or (d.column in frame.joined_by and not role) for d in own):
        return True
    if role == "count":
        is_counted = aggregate is Aggregate.COUNT or (plan.show is Show.COUNT and plan.by[0].is_key)
        return is_counted and any(
            d.field.is_key or phrase.cover < 0.9 or _is_event(frame, d) for d in own
        )
    if role == "which":
        return any(d.field.is_key for d in own) and plan.show is Show.CELLS
    if role == "each":
        return any(d.field.is_key or _is_event(frame, d) for d in own) and (
            aggregate is Aggregate.AVERAGE or bool(plan.by)
        )
    before = clauses.phrases.before(phrase)
    if (
        before
        and before.link is Link.VALUE
        and before.cover < 0.9
        and before.end == phrase.start
        and phrase.cover > 0.9
        and not dimension.field.is_key
    ):
        return (
            False  # a senior manager is not a Senior Analyst, though there is a column of managers
        )
    # A lookup or a ranking that leaves out a column named may have left out what was asked for.
    is_plain = aggregate is not Aggregate.LIST and plan.rank is None
    if (
        aggregate is Aggregate.COUNT
        and not plan.test
        and phrase.cover > 0.9
        and not dimension.field.is_key
    ):
        is_plain &= clauses.phrases.first("count", "percent", "share") is not None
    is_record = phrase.cover < _HEADLESS or (dimension.field.is_key and not plan.shown)
    return is_plain or is_record or clauses.phrases.before(phrase, "all") is not None


def _is_event(frame: Frame, dimension: Dimension) -> bool:
    """Say whether a word names the rows by a date that all of them have: "registrations"."""
    column, said = dimension.column, dimension.phrase
    is_dated = column >= 0 and frame.is_dated[column] and (frame.cells[column] >= 0).all()
    return bool(
        is_dated and ("@date" not in keys_of(frame.columns[column].name) or said.cover < 0.9)
    )


def is_wrong_type(parse: Parse, cues: frozenset[str], values: Sequence[Value]) -> bool:
    """Say whether values cannot be what the question asks for, as a number for "who"."""
    if parse.units[0] == "when" or (parse.is_chinese and "when" in cues and "much" not in cues):
        return not any(
            isinstance(v, datetime.date | datetime.time) or find_periods(str(v)) for v in values
        )
    if "much" in cues and not any(map(str.isdigit, "".join(map(str, values)))):
        return not (parse.is_chinese or parse.asks_whether)
    if any(isinstance(value, str) for value in values):
        return parse.asks_whether and (
            len(values) > 1 or len(split(str(values[0]))) > _LONGEST_VERDICT
        )
    if parse.asks_whether:
        return not isinstance(values[0], bool)
    return "who" in cues and cues.isdisjoint(
        ("which", "count", "much", "sum", "average", "percent")
    )


def spelled(parse: Parse, places: Iterable[int]) -> tuple[str, ...]:
    """Give the runs of some units as they were typed."""
    runs: list[list[int]] = []
    for at in sorted(set(places)):
        if runs and runs[-1][1] == at and parse.gaps[at] in ("", " ", "-", "/"):
            runs[-1][1] += 1
        else:
            runs.append([at, at + 1])
    return tuple(parse.text(start, end) for start, end in runs)
