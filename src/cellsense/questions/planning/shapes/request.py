"""What the wording of a question asks for: a name or a number, and in which order."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from cellsense.questions.frames.frame import ROWS
from cellsense.questions.linking.link import Phrase
from cellsense.questions.planning.clauses.bounds import MOST_PLACES
from cellsense.questions.planning.clauses.clauses import CONTRASTS
from cellsense.questions.planning.expressions import Expressions
from cellsense.questions.planning.measures import is_codes
from cellsense.questions.planning.plans import (
    Aggregate,
    Rank,
    Show,
)
from cellsense.questions.planning.shapes.drafts import Draft, Grouping, Targets
from cellsense.questions.planning.shapes.groupings import GRAINS, Groupings

_WAYS = {True: {"high", "more"}, False: {"low", "less"}}  # cues, by whether they rank downwards


class Order(NamedTuple):
    """A ranking, and the phrases that ask for it."""

    rank: Rank
    used: tuple[Phrase, ...]


class Request:
    """One sorting of a question's phrases, with all that is needed to shape its plans."""

    def __init__(self, expressions: Expressions) -> None:
        self.expressions, self.groupings = expressions, Groupings(expressions)
        self.frame, self.clauses = expressions.frame, expressions.clauses
        self.phrases, self.says = self.clauses.phrases, expressions.says

    def by_row(self, targets: Targets) -> Grouping:
        """Make each row a group, so that some of its cells can be shown."""
        return Grouping((self.frame.each(ROWS),), targets.tags, targets.used)

    def is_met_by(self, draft: Draft) -> bool:
        """Say whether a plan gives what the question word asks for: a name, or a number."""
        plan, says = draft.plan, self.says
        is_labels = plan.show in (Show.LABELS, Show.BOTH)
        names = is_labels or any(self.frame.is_label[column] for column in plan.shown)
        is_timed = "by: unnamed periods" in draft.tags or any(field.grain for field in plan.by)
        if plan.show is not Show.VALUES and is_timed and says("who") and not says("when"):
            return False
        if is_labels and says("who") and self._is_by_code(draft):
            return False
        if plan.show in (Show.TOTAL, Show.AVERAGE) and plan.rank and plan.given is None:
            return True
        if plan.given is not None:
            return not self._asks_for_a_name or self.phrases.parse.units[0] != "which"
        if plan.rank is not None and self._ranks_records:
            return names and plan.queries[0].aggregate is Aggregate.COUNT
        if plan.rank is not None and self._ranks_rows and not plan.by[0].is_key:
            return False
        if plan.rank is not None and self._ranked_noun:
            return names == (self._ranked_noun == "name")
        if self._asks_for_a_name:
            return names or bool(plan.by and plan.rank is None and plan.test is None)
        return (
            not names
            or not (says("much", "tally") or (says("count") and plan.rank is None))
            or says("which", "who", "list")
            or self.phrases.is_chinese
            or bool(plan.shown and plan.rank is None)
        )

    def _is_by_code(self, draft: Draft) -> bool:
        """Say whether groups are named by a code, such as an order's, though names are at hand."""
        first = np.arange(min(len(draft.plan.by[0].labels), 5))
        return self.frame.is_ledger and is_codes(draft.plan.by[0].texts(first))

    @cached_property
    def counts_periods(self) -> bool:
        """Whether it asks "in how many years", or 有几年."""
        parse = self.phrases.parse
        asking = {"count", "much"} if parse.is_chinese else {"count"}
        ends = {end for _, end, cues in parse.cues if cues & asking}
        is_counted = any(
            start in ends and cues.intersection(GRAINS) for start, _, cues in parse.cues
        )
        return is_counted and not self.says("which", "who")

    @cached_property
    def _ranks_records(self) -> bool:
        """Whether it asks who has the most or fewest records, in Chinese: 记录最多."""
        cue, units = self.phrases.first("high", "low"), self.phrases.parse.units
        noun = cue and units[cue.end - 1] in "多少" and self.phrases.before(cue, "record")
        return bool(cue and noun and noun.end == cue.start)

    @cached_property
    def _ranks_rows(self) -> bool:
        """Whether single rows are ranked, and not groups: "the largest transaction"."""
        cue = self.phrases.first("high", "low")
        return bool(cue and self.phrases.after(cue, "row"))

    @cached_property
    def _ranked_noun(self) -> str:
        """What "the best month" and "the longest trip distance" ask for: a name, or a number."""
        phrases, cue = self.phrases, self.phrases.first("high", "low")
        if cue is None or phrases.is_chinese or self.says("who") or self._asks_for_a_name:
            return ""
        if (noun := phrases.after(cue)) is None or noun.start != cue.end:
            return ""
        last = phrases.after(noun)
        is_step = last is not None and last.start == noun.end and last.cues.intersection(CONTRASTS)
        if (
            ("each" in noun.cues or is_step)
            and noun.cues.intersection(GRAINS)
            and not self.says("when")
        ):
            return "number"  # "the lowest quarterly sales", "the largest annual increase"
        if last is None or last.start > noun.end or last.columns is None:
            return "name" if noun.cues.intersection(GRAINS) else ""
        is_described = any(d.phrase is noun for d in self.clauses.dimensions)
        return "number" if is_described and self.frame.is_measure[last.columns].all() else ""

    @cached_property
    def _asks_for_a_name(self) -> bool:
        parse = self.phrases.parse
        if parse.asks_whether or (parse.is_chinese and self.says("much")):
            return False
        if parse.units[-3:] == ["是", "什", "么"] and self.orders:
            return True
        first = self.phrases.first("which", "who", "count", "much", "sum", "average")
        word = parse.units[first.start] if first and "when" not in first.cues else ""
        return word in ("which", "who", "哪", "谁") or (word == "什" and bool(self.orders))

    @cached_property
    def orders(self) -> list[Order]:
        """Each order that the question asks for."""
        units = self.phrases.parse.units
        ends = [p for p in self.phrases if p.cues & {"high", "low"}]
        cues = ends or self._comparatives()
        # "Top 3 lowest" is about the lowest.
        cues = [p for p in cues if units[p.start] not in ("top", "前")] or cues
        places, skipped, used = self.places
        if not used and (word := self.phrases.first("sort")):
            is_descending = not cues or bool(cues[0].cues & _WAYS[True])
            return [Order(Rank(is_descending, 0), (*ends, word))]
        if not cues and used and (word := self.phrases.first("rank")):  # "ranks third"
            return [Order(Rank(True, places, skipped), (word, *used))]
        ways = [way for way in (False, True) if any(p.cues & _WAYS[way] for p in cues)]
        return [
            Order(
                Rank(way, places, skipped),
                (*(p for p in ends if len(ways) == 1 or p.cues & _WAYS[way]), cues[0], *used),
            )
            for way in ways
        ]

    def _comparatives(self) -> list[Phrase]:
        """Find the "higher" of "which is higher?". Between two options, it would be a test."""
        spans = [range(c.start, c.options[-1].start) for c in self.clauses.conditions if c.options]
        is_open = self.says("which", "who") or self.phrases.parse.offers_a_choice
        if self.says("than") or not is_open or (self.frame.is_ledger and not spans):
            return []
        cues = [p for p in self.phrases if p.cues & {"more", "less"}]
        # With no options, only an adjective ranks: "who beat the target" is a test.
        words = self.phrases.parse.units
        cues = [p for p in cues if spans or words[p.start].endswith(("er", "more", "less", "更"))]
        cues = [p for p in cues if words[p.start] not in ("over", "under")]
        return [cue for cue in cues if not any(cue.start in span for span in spans)]

    @cached_property
    def places(self) -> tuple[int, int, tuple[Phrase, ...]]:
        """How many places a ranking keeps and skips, and the number that says so."""
        for phrase in self.phrases:
            number = phrase.number
            if number and number.scale == 1 and number.digits in range(1, MOST_PLACES + 1):
                count = int(number.digits)
                return (1, count - 1, (phrase,)) if number.is_ordinal else (count, 0, (phrase,))
        return 1, 0, ()
