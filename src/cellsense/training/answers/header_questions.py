"""Generates questions that name values by their headers: lookups, and sums over a few of them."""

from __future__ import annotations

import numpy as np

from cellsense.questions.network.programs import PLACES, Operation, Program
from cellsense.questions.network.view import LEVELS
from cellsense.training.answers.facts import Asked, Facts
from cellsense.training.answers.phrasing import TIME, Speaker, elide, trimmed

_LONGEST_SAID = 70  # characters
_NUMBERS = {"en": ("two", "three", "4", "five"), "zh": ("两", "三", "4", "五")}
_ORDINALS = {"en": ("second", "third"), "zh": ("二", "三")}


def ranking(
    speaker: Speaker, rivals: int, **fillers: str
) -> tuple[str, Operation, tuple[int, int]]:
    """Ask which of some rivals is highest or lowest, or holds another place."""
    rng, language = speaker.rng, speaker.language
    operation = rng.choice((Operation.HIGHEST, Operation.HIGHEST, Operation.LOWEST))
    most = speaker.write(operation)
    places = rng.choice(PLACES) if rng.random() < 0.2 else PLACES[0]
    if places[1] >= rivals or (places[0] and operation == Operation.LOWEST):
        places = PLACES[0]
    if places[0]:
        most = speaker.write("place", n=_ORDINALS[language][places[0] - 1], m=most)
    elif places[1] > 1:
        return (
            speaker.write("top", n=_NUMBERS[language][places[1] - 2], m=most, **fillers),
            operation,
            places,
        )
    return speaker.write("rank", m=most, **fillers), operation, places


class HeaderQuestions(Facts):
    """Each public method draws one question, or None if the table does not lend itself to it."""

    def lookup(self) -> Asked:
        """Ask for one value."""
        if (slot := self._draw()) is None:
            return None
        needed, is_percent = self._needed(slot), self.view.texts.says_percent
        named = [
            text for text in needed if not is_percent[text] or self.view.texts.lengths[text] > 2
        ]
        asks_share = (
            is_percent[self._paths[slot]].any() and len(named) > 1 and self.rng.random() < 0.6
        )
        parts = self._say(named if asks_share else needed)
        slots = self._under([text for text in self._paths[slot].tolist() if text])
        if len(slots) > 4:
            return None
        if asks_share or (len(parts) > 1 and self._is_number[slot] and self.rng.random() < 0.15):
            text = self.speaker.write(
                "lookup percent" if asks_share else "lookup verb",
                a=parts[0],
                b=self.speaker.phrase(parts[1:]),
            )
        elif self._is_number[slot]:
            phrase = self.speaker.phrase([self.speaker.measured(parts[0]), *parts[1:]])
            text = self.speaker.write("lookup", x=phrase)
        else:
            text = self.speaker.write("lookup text", x=self.speaker.phrase(parts))
        return text, [Program(Operation.LOOKUP, slots)]

    def two_lookups(self) -> Asked:
        """Ask two things at once."""
        first, second = self.lookup(), self.lookup()
        if not first or not second:
            return None
        slots = np.union1d(first[1][0].slots, second[1][0].slots)
        return self.speaker.write("two", a=first[0], b=second[0]), [
            Program(Operation.LOOKUP, slots)
        ]

    def several(self) -> Asked:
        """Ask for a few values that share all headers but one, or for their sum or average."""
        operation = self.rng.choice(
            (Operation.LOOKUP,) * 4 + (Operation.SUM, Operation.SUM, Operation.AVERAGE)
        )
        if not (rivals := self._rivals(number=operation != Operation.LOOKUP)):
            return None
        slots, texts, _ = rivals
        labels = [self.view.texts.labels[text] for text in texts]
        picks = sorted(
            self.rng.sample(range(len(slots)), min(len(slots), self.rng.choice((2, 2, 2, 3, 4))))
        )
        listed = self.speaker.listing([self.speaker.key(labels[pick]) for pick in picks])
        if (
            all(map(TIME.search, labels))
            and operation != Operation.LOOKUP
            and self.rng.random() < 0.6
        ):
            a, b = sorted((labels[picks[0]], labels[picks[-1]]))
            listed, picks = (
                self.speaker.write("span", a=a, b=b),
                list(range(picks[0], picks[-1] + 1)),
            )
        rest = self._say(self._needed(slots[picks[0]], [texts[picks[0]]]))
        if operation == Operation.LOOKUP and len(picks) == 2 and self.rng.random() < 0.2:
            a, b = (self.speaker.key(labels[pick]) for pick in picks)
            first = self.speaker.write("lookup", x=self.speaker.phrase([*rest, a]))
            return self.speaker.write("follow", q=first, x=b), [Program(operation, slots[picks])]
        parts = [listed, *rest] if self.rng.random() < 0.5 else [*rest, listed]
        pattern = "several" if operation == Operation.LOOKUP else operation
        return self.speaker.write(pattern, x=self.speaker.phrase(parts)), [
            Program(operation, slots[picks])
        ]

    def elided(self) -> Asked:
        """Ask for headers that begin or end alike, saying what they share only once."""
        if not (rivals := self._rivals(number=False)):
            return None
        slots, texts, _ = rivals
        labels = [trimmed(self.view.texts.labels[text]) for text in texts]
        first = self.rng.randrange(len(labels))
        alike = [
            at
            for at, label in enumerate(labels)
            if at != first and elide([label, labels[first]]) != [label, labels[first]]
        ]
        count = min(len(alike), self.rng.choice((1, 1, 2, 2, 3)))
        picks = sorted([first, *self.rng.sample(alike, count)])
        said = elide([labels[pick] for pick in picks])
        if len(set(said)) < max(2, len(picks)) or max(map(len, said)) > _LONGEST_SAID:
            return None
        parts = [self.speaker.joined(said), *self._say(self._needed(slots[first], [texts[first]]))]
        self.rng.shuffle(parts)
        text = self.speaker.write("several", x=self.speaker.phrase(parts))
        return text, [Program(Operation.LOOKUP, slots[picks])]

    def crossed(self) -> Asked:
        """Ask for every pairing of a few headers of one kind with a few of another."""
        if not (rivals := self._rivals(number=False)):
            return None
        slots, texts, level = rivals
        picks = sorted(self.rng.sample(range(len(slots)), min(len(slots), self.rng.randint(2, 3))))
        levels = [at for at in np.flatnonzero(self._paths[slots[0]]).tolist() if at != level]
        if not levels:
            return None
        second = self.rng.choice(levels)
        options = self._paths[self._differing(slots[0], second), second].tolist()
        others = list(filter(None, dict.fromkeys(options)))
        others = others[self.rng.randrange(len(others)) :][: self.rng.choice((2, 2, 3))]
        chosen = np.concatenate([self._differing(slot, second) for slot in slots[picks]])
        chosen = np.unique(self.view.anchors[chosen[np.isin(self._paths[chosen, second], others)]])
        if len(others) < 2 or len(chosen) != len(picks) * len(others):
            return None
        said = [texts[0], self._paths[slots[0], second]]
        parts = [
            self.speaker.listing([self.speaker.key(self.view.texts.labels[t]) for t in listed])
            for listed in (texts[picks], others)
        ]
        if len(slots) < 7 and self.rng.random() < 0.15 and len(picks) == len(slots):
            parts[0] = self.speaker.write("every", k=self._kind(slots, level))
        parts += self._say(self._needed(slots[0], said))
        self.rng.shuffle(parts)
        text = self.speaker.write("several", x=self.speaker.phrase(parts))
        return text, [Program(Operation.LOOKUP, chosen)]

    def whole_line(self) -> Asked:
        """Ask for every value of a line, or for its sum, average, largest or smallest."""
        operation = self.rng.choice(
            (
                Operation.LOOKUP,
                Operation.SUM,
                Operation.AVERAGE,
                Operation.MAXIMUM,
                Operation.MINIMUM,
            )
        )
        if not (rivals := self._rivals(number=operation != Operation.LOOKUP)):
            return None
        slots, texts, level = rivals
        rest, kind = self._phrase(self._needed(slots[0], [texts[0]])), self._kind(slots, level)
        if not rest:
            return None
        is_total = self.view.layout.is_total.ravel()[slots]
        parts = slots if is_total.all() else slots[~is_total]
        if operation == Operation.LOOKUP and self.rng.random() < 0.2:
            text = self.speaker.write("list with values", k=kind, x=rest)
            return text, [Program(operation, np.union1d(parts, self._labels(parts, level)))]
        if operation == Operation.LOOKUP:
            text = self.speaker.write("several", x=self.speaker.write("each", x=rest, k=kind))
            return text, [Program(operation, parts), Program(operation, slots)]
        text = self.speaker.write(operation, x=self.speaker.write("all", x=rest, k=kind))
        if operation == Operation.SUM and is_total.sum() == 1:
            return text, [Program(Operation.LOOKUP, slots[is_total])]
        if operation == Operation.SUM:
            parts = slots[~self.view.layout.set_aside[level // LEVELS].ravel()[slots]]
        return text, [Program(operation, parts)]

    def rank(self) -> Asked:
        """Ask which header has the highest or lowest value, of all or of two."""
        if not (rivals := self._rivals(number=True)):
            return None
        slots, texts, level = rivals
        rest, kind = self._phrase(self._needed(slots[0], [texts[0]])), self._kind(slots, level)
        if self.rng.random() < 0.4:
            picks = self.rng.sample(range(len(slots)), 2)
            operation, places, slots = (
                self.rng.choice((Operation.HIGHEST, Operation.LOWEST)),
                PLACES[0],
                slots[picks],
            )
            a, b = self._say(texts[picks].tolist())
            more = self.speaker.write("higher" if operation == Operation.HIGHEST else "lower")
            text = self.speaker.write("either", a=a, b=b, x=rest, m=more, k=kind)
        else:
            is_part = ~self.view.layout.is_total.ravel()[slots]
            slots = slots[is_part] if is_part.sum() > 1 else slots
            text, operation, places = ranking(self.speaker, len(slots), x=rest, k=kind)
        return text, [Program(operation, slots, self._labels(slots, level), places)]

    def compare(self) -> Asked:
        """Ask for the difference, ratio or change between two values."""
        if not (rivals := self._rivals(number=True)):
            return None
        picks = self.rng.sample(range(len(rivals[0])), 2)
        labels, values = self.view.texts.labels, self.view.amounts.ravel()
        is_time = all(TIME.search(labels[text]) for text in rivals[1][picks])
        picks.sort(key=lambda pick: labels[rivals[1][pick]] if is_time else "", reverse=True)
        slots, texts = rivals[0][picks], rivals[1][picks]
        has_fallen = values[slots[0]] < values[slots[1]]
        patterns = ["gap", "more", "less", "ratio", "ratio", "change", "percent change"]
        if is_time:
            patterns += ["change", "percent change"] * 3 + ["fall", "percent fall"] * (
                3 * int(has_fallen)
            )
        pattern = self.rng.choice(patterns)
        if pattern == "fall" or (pattern in ("more", "less") and has_fallen):
            slots, texts = slots[::-1], texts[::-1]
        a, b = (self.speaker.key(labels[text]) for text in texts)
        text = self.speaker.write(
            pattern, a=a, b=b, x=self._phrase(self._needed(slots[0], [texts[0]]))
        )
        if pattern == "gap":
            return text, [Program(Operation.RANGE, np.sort(slots))]
        is_difference = pattern in ("more", "less", "change", "fall")
        operation = Operation.DIFFERENCE if is_difference else Operation(pattern.replace(" ", "_"))
        return text, [Program(operation, slots[:1], slots[1:])]

    def share(self) -> Asked:
        """Ask what share of a line's total one value is."""
        if not (rivals := self._rivals(number=True)):
            return None
        slots, texts, _ = rivals
        is_total = self.view.layout.is_total.ravel()[slots] | self.view.texts.says_total[texts]
        pick = self.rng.randrange(len(slots))
        is_share = (
            self.view.texts.says_percent[self._paths[slots]].any()
            or np.abs(self.view.amounts.ravel()[slots]).max() <= 100
        )
        if is_total[pick] or is_share or (rivals[2] >= LEVELS and not is_total.any()):
            return None
        if is_total.sum() > 1:
            is_total &= self.view.amounts.ravel()[slots] == self.view.amounts.ravel()[slots].max()
        rest = self._phrase(self._needed(slots[pick], [texts[pick]]))
        text = self.speaker.write("share", a=self._phrase([texts[pick]]), x=rest)
        return text, [
            Program(Operation.RATIO, slots[[pick]], slots[is_total] if is_total.any() else slots)
        ]

    def fall(self) -> Asked:
        """Ask how much something fell, where the table shows a negative change."""
        slots = np.flatnonzero(self._is_number & (self.view.amounts.ravel() < 0)).tolist()
        if not slots:
            return None
        slot = self.rng.choice(slots)
        return self.speaker.write("negate", x=self._phrase(self._needed(slot))), [
            Program(Operation.NEGATE, np.array([slot]))
        ]

    def header_of_value(self) -> Asked:
        """Ask under which header a value stands."""
        if not (rivals := self._rivals(number=False)):
            return None
        slots, texts, level = rivals
        own = self.view.links[..., 0].ravel()[slots]
        pick = self.rng.randrange(len(slots))
        rest, value = (
            self._phrase(self._needed(slots[pick], [texts[pick]])),
            self._phrase([own[pick]]),
        )
        text = self.speaker.write("which is", k=self._kind(slots, level), x=rest, v=value)
        return text, [Program(Operation.LOOKUP, self._labels(slots[own == own[pick]], level))]

    def parts(self) -> Asked:
        """Ask which headers, or how many, stand under another."""
        if not (rivals := self._rivals(number=False)):
            return None
        slots, _, level = rivals
        is_part = ~self.view.layout.is_total.ravel()[slots]
        slots = slots[is_part] if is_part.any() else slots
        parent = self._paths[slots[0], level + 1] if (level + 1) % LEVELS else 0
        is_count, kind = self.rng.random() < 0.4, self._kind(slots, level)
        if parent:
            text = self.speaker.write(
                "count parts" if is_count else "parts", x=self._phrase([parent]), k=kind
            )
        else:
            text = self.speaker.write("count all" if is_count else "list", k=kind)
        return text, [
            Program(Operation.COUNT if is_count else Operation.LOOKUP, self._labels(slots, level))
        ]
