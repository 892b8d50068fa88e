"""What the phrases of a linking are sorted into."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cellsense.questions.frames.frame import Field
from cellsense.questions.frames.timeline import Timeline
from cellsense.questions.linking.link import Phrase
from cellsense.questions.linking.phrases import Phrases
from cellsense.questions.planning.plans import Condition, Test

CONTRASTS = "difference", "change", "rise", "fall", "growth", "than", "ratio"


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
