"""Says whether an answer is the gold one."""

from __future__ import annotations

import datetime
import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from cellsense.core.cells import Value
from cellsense.text.lexicon import fold

_NUMBER = re.compile(r"(\(?)[$€£¥]?(\(?)([-+]?\d[\d,]*(?:\.(\d*))?)\)?(%?)")


class Gold(NamedTuple):
    """A question with its values or the addresses of its cells; with neither, it has no answer."""

    text: str
    values: tuple[Value, ...] = ()
    refs: frozenset[str] = frozenset()

    @property
    def has_answer(self) -> bool:
        """Whether the table answers it."""
        return bool(self.values or self.refs)


def are_same(found: Sequence[Value], gold: Sequence[Value]) -> bool:
    """Compare values in any order. A gold number written as text may have been rounded."""
    if len(found) != len(gold):
        return False
    left = list(found)
    for wanted in gold:
        place = next((at for at, value in enumerate(left) if _is_same(value, wanted)), None)
        if place is None:
            return False
        del left[place]
    return True


def _is_same(found: Value, gold: Value) -> bool:
    ours, theirs = _readings(found), _readings(gold)
    if not (ours and theirs):
        return _letters(found) == _letters(gold)
    return any(
        math.isclose(a, b, rel_tol=1e-7 if a.is_integer() else 1e-4, abs_tol=slack)
        for a, _ in ours
        for b, slack in theirs
    )


def _readings(value: Value) -> list[tuple[float, float]]:
    """List the numbers that a value may stand for, each with its rounding: 18.5% is also 0.185."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return [(float(value), 1e-6)]
    match = _NUMBER.fullmatch(value.replace(" ", "")) if isinstance(value, str) else None
    if match is None:
        return []
    number = float(match[3].replace(",", "")) * (-1 if match[1] or match[2] else 1)
    slack = 0.5001 * 10.0 ** -len(match[4]) if match[4] else 1e-6
    return [(number, slack), (number / 100, slack / 100)][: 1 + bool(match[5])]


def _letters(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = value.isoformat()[:10] if isinstance(value, datetime.date) else fold(str(value))
    return re.sub(r"[\W_]", "", text) or text
