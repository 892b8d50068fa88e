"""What a question's rows may be grouped by, and which of their texts it may ask for."""

from __future__ import annotations

from functools import cached_property

from cellsense.core.arrays import indices
from cellsense.questions.frames.frame import COLUMNS, ROWS, Field
from cellsense.questions.frames.timeline import MONTHS_IN
from cellsense.questions.planning.expressions import Expression, Expressions
from cellsense.questions.planning.measures import standing
from cellsense.questions.planning.plans import Scope
from cellsense.questions.planning.shapes.drafts import Grouping, Targets

GRAINS = *MONTHS_IN, "day", "weekday"
_ALIKE = 0.15  # the mean cosine from which a noun may name some members


class Groupings:
    """The fields that one sorting of a question's phrases names, or may mean."""

    def __init__(self, expressions: Expressions) -> None:
        self._frame, self._clauses = expressions.frame, expressions.clauses
        self._measures, self._runner = expressions.measures, expressions.runner
        self._phrases, self._says = self._clauses.phrases, expressions.says

    @cached_property
    def lists_things(self) -> bool:
        """Whether it may ask for several columns, and not for "the salary of Ann's manager"."""
        return self._says("and", "respectively") or any(
            "," in gap for gap in self._phrases.parse.gaps
        )

    @cached_property
    def targets(self) -> list[Targets]:
        """The columns of texts that the question names and does not pick from, or else hints at."""
        dimensions = self._clauses.dimensions
        free = [d for d in dimensions if d.column >= 0 and (not d.is_picked or d.role == "which")]
        found = [
            Targets(
                (d.column,),
                (f"target: named {d.role}", *["target: picked"] * d.is_picked),
                (d.phrase,),
            )
            for d in free
        ]
        if len({d.phrase for d in free}) == len(free) > 1 and self.lists_things:
            found.append(
                Targets(
                    tuple(d.column for d in free),
                    ("target: several",),
                    tuple(d.phrase for d in free),
                )
            )
        if any(d.role == "which" for d in free) and not self._says("who", "when", "where"):
            return found
        return found + self._guessed_targets({d.column for d in free})

    def _guessed_targets(self, named: set[int]) -> list[Targets]:
        frame, found = self._frame, []
        picked = {c.field.column for c in self._clauses.conditions if c.field and not c.options}
        others = [c for c in indices(frame.is_label).tolist() if c not in picked | named]
        if self._says("when"):
            dated = [c for c in others if any(c in t.columns for t in frame.timelines)]
            tag = "target: the date" if len(dated) == 1 else "target: one of the dates"
            found += [Targets((c,), (tag, f"target: place {at}")) for at, c in enumerate(dated[:2])]
        elif others and (self._says("which", "who", "where") or not self._says("much")):
            judged = sorted(
                ((self._measures.naming(c), c) for c in others if not frame.is_dated[c]),
                key=lambda pair: -pair[0],
            )
            for place, (score, column) in enumerate(judged[:2]):
                lead = score - judged[place == 0][0] if len(judged) > 1 else 1
                tags = (
                    f"target: {standing(lead, 0.25)}",
                    *["target: hinted"] * (self._measures.is_hinted(column)),
                    *["target: a key"] * frame.field_of(column).is_key,
                )
                found += [Targets((column,), tags)] * (lead > -0.9)
        return found

    @cached_property
    def named(self) -> list[Grouping]:
        """Group by each dimension, and each length of period, that the question names."""
        frame, found = self._frame, []
        for phrase in self._phrases:
            role = (
                "each"
                if "each" in phrase.cues or self._phrases.before(phrase, "each")
                else "which"
                if self._phrases.before(phrase, "which")
                else ""
            )
            for grain in sorted(phrase.cues.intersection(GRAINS)):
                timelines = [t for t in (self._clauses.timeline, *frame.timelines) if t is not None]
                fields = (frame.by_grain(timeline, grain) for timeline in timelines)
                if field := next((f for f in fields if f is not None and len(f.labels) > 1), None):
                    found.append(Grouping((field,), (f"by: grain {role}",), (phrase,)))
        for phrase, field, role, is_picked in self._clauses.dimensions:
            is_date = field.column >= 0 and frame.is_dated[field.column]
            # As "orders" is for Order Date, and "registration" for Registered.
            is_loose = min(phrase.cover, phrase.quality) < 0.9 and not self._says("when", "day")
            if not (is_date and (found or is_loose)):
                tags = (
                    f"by: named {role}",
                    *["by: picked"] * is_picked,
                    *["by: a key"] * field.is_key,
                )
                found.append(Grouping((field,), tags, (phrase,)))
        return found

    def of_choices(self, expression: Expression) -> list[Grouping]:
        """Group by the options that the question lists: all its choices, and each alone."""
        shared = [
            c
            for c in expression.queries[0].conditions
            if c.options and c in expression.queries[-1].conditions
        ]
        fields = [field for choice in shared if (field := self._runner.field_of(choice))]
        found = [Grouping(tuple(fields), ("by: choices",))] * bool(fields)
        return found + [
            Grouping((f,), (f"by: one choice of {('rows', 'columns')[f.axis]}",))
            for f in fields
            if len(fields) > 1
        ]

    def of(self, expression: Expression, with_unnamed: bool) -> list[Grouping]:
        """Give the fields whose members may be ranked, tested or listed."""
        query = expression.queries[0]
        found = [g for g in self.named if g.fields[0] is not query.counted]
        is_asked = any(g.tags[0].endswith(("which", "each")) for g in found)
        found += self.of_choices(expression)
        if (base := expression.queries[-1]).scope is Scope.OVERALL:
            peers = [c.field for c in base.conditions if c not in query.conditions and c.field]
            if peers:
                named = [grouping for grouping in found if grouping.fields[0] in peers]
                return named or [Grouping((peers[0],), ("by: its peers",))]
        if not with_unnamed or is_asked:
            return found
        taken = {field for grouping in found for field in grouping.fields}
        unnamed = [
            g
            for g in self._unnamed
            if g.fields[0] not in taken and self._runner.varies(g.fields[0], query.conditions)
        ]
        # Periods are asked for by "when", or by the name of their length.
        timeless = [g for g in unnamed if g.tags[0] != "by: unnamed periods"]
        return found + (unnamed if self._says("when") or not (timeless or found) else timeless)

    @cached_property
    def _unnamed(self) -> list[Grouping]:
        """Group by each field that the question may mean without naming it."""
        frame, noun = self._frame, self._clauses.noun
        tables = [f for f in frame.fields if f.axis == ROWS and f.column < 0][:1]
        if frame.is_ledger:
            fields = [(frame.field_of(t.columns[0]), t.tags) for t in self.targets if not t.used]
            fields += [(frame.each(ROWS), ())] * (frame.key is None and not self.named)
            fields += [(field, ()) for field in tables if noun]
        else:
            own = [
                f
                for f in frame.fields
                if f.axis == COLUMNS
                or f is frame.key
                or (f.column >= 0 and frame.columns[f.column].is_stub)
            ]
            fields = [(field, ()) for field in own + tables]
            fields += [(frame.each(ROWS), ())] * (sum(f.axis == ROWS for f in own) != 1)
        likenesses = [self._measures.likeness(noun, field) if noun else 0 for field, _ in fields]
        parents = [c.field for c in self._clauses.conditions if c.field and c.field.is_nested]
        found = []
        for (field, tags), likeness in zip(fields, likenesses, strict=True):
            kind = "tables" if field in tables and not self._is_dated(field) else self._kind(field)
            tags += ("by: a key",) * field.is_key + ("by: under a parent",) * bool(
                parents and field.axis == ROWS
            )
            is_meant = likeness > _ALIKE and likeness == max(likenesses)
            tags += ("by: like the noun",) * is_meant
            found.append(Grouping((field,), (f"by: unnamed {kind}", *tags), noun * is_meant))
        return found

    def _is_dated(self, field: Field) -> bool:
        return any(t.axis == field.axis and t.covers(field) for t in self._frame.timelines)

    def _kind(self, field: Field) -> str:
        if field.name == "row":
            return "each row"
        return "periods" if self._is_dated(field) else ("rows", "columns")[field.axis]
