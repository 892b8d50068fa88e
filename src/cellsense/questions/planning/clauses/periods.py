"""Turns the periods of a question, with the words around them, into conditions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools
from cellsense.questions.frames.frame import COLUMNS, ROWS, Frame
from cellsense.questions.frames.timeline import (
    FOREVER,
    MONTHS_IN,
    WHOLE_YEAR,
    YEAR,
    Interval,
    Timeline,
)
from cellsense.questions.linking.link import Link, Phrase
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.plans import Condition
from cellsense.text.lexicon import is_numeral

_OPENINGS = "since", "after", "before", "until"


class Asked(NamedTuple):
    """A period that a question asks about."""

    interval: Interval
    phrase: Phrase
    is_negated: bool = False
    is_guessed: bool = False  # "last month" depends on the day of asking


def take_idle_words(phrases: Phrases) -> None:
    """Use up the "over" of "over the year", which compares nothing."""
    units = phrases.parse.units
    for phrase in phrases:
        if (
            units[phrase.start] == "over"
            and phrase.link is Link.CUE
            and (after := phrases.after(phrase))
        ):
            is_period = after.link is Link.PERIOD and not phrases.first("growth", "rise", "change")
            noun = phrases.after(after) if after.number and units[phrase.end] == "the" else after
            is_counted = noun is not after and not is_numeral(units[after.start])  # "over the five"
            if (
                is_period
                or is_counted
                or (noun and noun.cues & {*MONTHS_IN, "all", "and", "early", "late"})
            ):
                phrases.remove(phrase)


def asked_periods(phrases: Phrases, timeline: Timeline | None, joins_ranges: bool) -> list[Asked]:
    """Take the periods out of some phrases, along with the cues that bound them."""
    own = [phrase for phrase in phrases if phrase.link is Link.PERIOD]
    intervals = _with_years(phrases, own)
    asked: list[Asked] = []
    while own:
        phrase, interval = own.pop(0), intervals.pop(0)
        if own and joins_ranges and _take_range(phrases, phrase, own[0]):
            last = intervals.pop(0)
            ends = (interval, last) if interval <= last or not last.has_year else (last, interval)
            interval = Interval(ends[0].first, ends[1].last)
            phrases.remove(own.pop(0))
        elif timeline and (cue := _as_of(phrases, phrase, timeline)):
            interval = _ending_with(interval, timeline)
            phrases.remove(cue)
        else:
            interval = _bounded(phrases, phrase, interval, not (own or asked) or joins_ranges)
        asked.append(Asked(interval, phrase, phrases.take_negation(phrase)))
        phrases.remove(phrase)
    asked = _with_stretch(phrases, asked, timeline)
    if to_date := phrases.first("to_date"):
        phrases.remove(phrases.first("edge"))
        phrases.remove(to_date)
        asked = _to_date(asked, to_date, timeline)
    for phrase in [p for p in phrases if p.cues & {"this", "previous"}] if timeline else ():
        assert timeline is not None
        asked.append(Asked(_relative(phrases, phrase, timeline, asked), phrase, is_guessed=True))
        phrases.remove(phrase)
    return asked


def _as_of(phrases: Phrases, phrase: Phrase, timeline: Timeline) -> Phrase | None:
    """Find an "as of" that picks one period of a statement. In a ledger, it means "up to"."""
    is_running = phrases.first("to_date") or (phrases.first("sum") and timeline.step < 12)
    is_ledger = timeline.is_dates and timeline.axis == ROWS
    return None if is_running or is_ledger else phrases.before(phrase, "as_of")


def _ending_with(interval: Interval, timeline: Timeline) -> Interval:
    """Widen the last day of a month to the period of a timeline's length that ends with it."""
    if timeline.is_dates or interval.first != interval.last or interval.last % 100 < 28:
        return interval
    month = Interval(interval.last // 100 * 100 + 1, interval.last // 100 * 100 + 31)
    return Interval(month.earlier(timeline.step - 1).first, month.last)


def _with_stretch(phrases: Phrases, asked: list[Asked], timeline: Timeline | None) -> list[Asked]:
    """Read "the first six months of 2024", "the last two quarters" and "the first week of May"."""
    cue = phrases.first("early", "late") or phrases.first("before")
    after = cue and phrases.after(cue)
    number = after.number if after else None
    grain = after and (phrases.after(after) if number else after)
    sizes = [
        MONTHS_IN.get(name, 0)
        for name in (grain.cues if grain else ())
        if name in (*MONTHS_IN, "week")
    ]
    if (
        cue is None
        or not sizes
        or timeline is None
        or len(asked) > 1
        or (not number and sizes[0] and not asked and not _follows_in_the(phrases, cue))
    ):
        return asked
    count, is_late = int(number.digits) if number else 1, "late" in cue.cues
    whole = asked[0].interval if asked else Interval(timeline.earliest, timeline.latest)
    if whole.first <= 0 or whole.last >= FOREVER or (not sizes[0] and (is_late or count > 4)):
        return asked
    end = whole.last // 100 * 100
    if not sizes[0]:
        interval = Interval(whole.first, whole.first + 7 * count - 1)
    elif is_late:
        interval = Interval(
            Interval(end + 1, end + 31).earlier(count * sizes[0] - 1).first, end + 31
        )
    else:
        first = whole.first // 100 * 100
        interval = Interval(
            first + 1, Interval(first + 1, first + 31).earlier(1 - count * sizes[0]).last
        )
    phrases.remove(cue, after, grain)
    return [Asked(interval, cue, is_guessed=is_late and not asked and timeline.is_dates)]


def _follows_in_the(phrases: Phrases, cue: Phrase) -> bool:
    """Tell "sales in the latest year" from "what was the latest year with sales?"."""
    return phrases.parse.units[: cue.start][-2:] in (["in", "the"], ["for", "the"])


def _with_years(phrases: Phrases, own: Sequence[Phrase]) -> list[Interval]:
    """Give a part the year of its neighbour, as in "Q1 and Q2 2024"."""
    intervals = [Interval.of(phrase.period) for phrase in own if phrase.period]
    dated = [at for at, i in enumerate(intervals) if i.has_year and not i.is_years]
    if len(dated) < sum(interval.has_year for interval in intervals):
        return intervals  # a year that stands alone is a condition of its own
    for at, interval in enumerate(intervals):
        if dated and not interval.has_year:
            later = [place for place in dated if place > at]
            source = (
                later[0]
                if later and not (phrases.is_chinese and dated[0] < at)
                else max(p for p in dated if p < at)
            )
            other = intervals[source]
            wraps = (
                source == at + 1
                and interval.first > other.last % YEAR
                and bool(phrases.after(own[at], "to"))
            )
            intervals[at] = interval.in_year(other.last // YEAR - wraps)
    return intervals


def _take_range(phrases: Phrases, first: Phrase, second: Phrase) -> bool:
    if not (first.period and second.period) or (
        (first.period.year is None) != (second.period.year is None)
        and "year" in (first.period.grain, second.period.grain)
    ):
        return False
    opener, closer = phrases.before(first, "between", "from"), phrases.after(second, "between")
    joint = phrases.after(first, "to", "and")
    if joint is None:
        is_range = phrases.after(first) is second and phrases.is_dashed(second)
    else:
        is_between = bool(closer or (opener and "between" in opener.cues))
        is_range = phrases.after(joint) is second and ("to" in joint.cues or is_between)
    if is_range:
        phrases.remove(opener, joint, closer, phrases.before(opener or first, "more"))
    return is_range


def _bounded(phrases: Phrases, phrase: Phrase, interval: Interval, may_open: bool) -> Interval:
    """Apply "since", "before" and the like."""
    edge = phrases.before(phrase, "edge")
    before, after = phrases.before(edge or phrase, *_OPENINGS), phrases.after(phrase, *_OPENINGS)
    # In English, a cue after a period bounds it only at the very end: "2020 onwards".
    is_after = after is not None and (
        phrases.is_chinese or (after.end == len(phrases.parse) and not before)
    )
    cue = after if is_after else before
    if cue is None or not may_open:
        return interval
    if (
        "before" in cue.cues
        and (grain := phrases.before(cue, *MONTHS_IN))
        and not phrases.is_chinese
    ):
        phrases.remove(cue, grain)  # "the quarter before Q3"
        return interval.earlier(interval.months)
    phrases.remove(cue, edge, phrases.before(phrase, "from"), phrases.after(cue, "since"))
    if cue.cues & {"since", "after"}:
        return Interval(interval.first if "since" in cue.cues else _day_after(interval), FOREVER)
    return Interval(0, interval.last if "until" in cue.cues else _day_before(interval))


def _day_after(interval: Interval) -> int:
    return interval.last + 1 if interval.last % 100 < 31 else interval.earlier(-1).last - 30


def _day_before(interval: Interval) -> int:
    return interval.first - 1 if interval.first % 100 > 1 else interval.earlier(1).first + 30


def _to_date(asked: list[Asked], phrase: Phrase, timeline: Timeline | None) -> list[Asked]:
    """Run from the start of the year to the period named, or else to the table's last day."""
    parts = [one for one in asked if not one.interval.is_years]
    if parts:
        last = parts[-1].interval.last
        to_date = parts[-1]._replace(interval=Interval(last // YEAR * YEAR + 101, last))
        return [one for one in asked if one is not parts[-1]] + [to_date]
    if asked or timeline is None or not timeline.has_years:
        return asked
    return [Asked(Interval(101, 1231).in_year(timeline.latest // YEAR), phrase)]


def _relative(phrases: Phrases, phrase: Phrase, timeline: Timeline, asked: list[Asked]) -> Interval:
    """Count "this month" and "last year" from the table's last day."""
    said = phrases.parse.text(phrase.start, phrase.end).lower()
    size = 12 if "year" in said or "年" in said else 3 if "quarter" in said or "季" in said else 1
    year, month = divmod(timeline.latest // 100, 100)
    first = year * YEAR + ((month - 1) // size * size + 1) * 100 + 1
    current = Interval(first, first + (size - 1) * 100 + 30)
    return current.earlier(size) if "previous" in phrase.cues else current


def period_condition(frame: Frame, timeline: Timeline, asked: Asked) -> Condition | None:
    """Pick the lines in a period; None if the table has none, or cannot tell."""
    interval, masks, cell = asked.interval, dict[int, Bools](), -1
    for line, span in _spans(frame, timeline, interval):
        if span.first == 0 == span.last or (inside := line.inside(span)) is None:
            return None
        masks[line.axis] = line.is_set & ~inside if asked.is_negated else inside
        if not line.is_dates or span.first == span.last:
            is_whole = inside & (line.lasts - line.firsts >= span.last - span.first - 3)
            cell = int(line.cells[is_whole.argmax()]) if is_whole.any() else -1
    period = asked.phrase.period
    is_fiscal = cell >= 0 and period is not None and period.fiscal and interval.months == 12
    name = frame.source.texts(np.array([cell]))[0] if is_fiscal else interval
    text = f"{'outside' if asked.is_negated else 'in'} {name}"
    subject, start = timeline.name or "period", asked.phrase.start
    condition = Condition("period", subject, text, start, masks.get(ROWS), masks.get(COLUMNS))
    return replace(condition, cell=cell, timeline=timeline, interval=interval) if masks else None


def _spans(frame: Frame, timeline: Timeline, interval: Interval) -> list[tuple[Timeline, Interval]]:
    """Share a period out between the axes, where one has the years and the other their parts."""
    if (partner := partner_of(frame, timeline)) is None:
        return [(timeline, interval)]
    years, parts = sorted((timeline, partner), key=lambda line: not line.has_years)
    if not interval.has_year or interval.is_years:
        return [(years if interval.has_year else parts, interval)]
    (year, first), (last_year, last) = (divmod(day, YEAR) for day in interval)
    return [(years, Interval(*WHOLE_YEAR).in_year(year)), (parts, Interval(first, last))] * (
        year == last_year
    )


def partner_of(frame: Frame, timeline: Timeline) -> Timeline | None:
    """Find the timeline across this one, where one has the years and the other their parts."""
    for other in frame.timelines:
        years = other if other.has_years else timeline
        if (
            other.axis != timeline.axis
            and other.has_years != timeline.has_years
            and years.step >= 12
        ):
            return other
    return None
