"""When a value or a label counts as the gold one.

None of this uses the product's own parsers, so that their mistakes cannot hide in both sides.
"""

import datetime
import decimal
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeGuard

_NUMBER = re.compile(r"(\(?)[$€£¥]?(\(?)([-+]?\d[\d,]*\.?\d*)\)?(%?)[\u4e00-\u9fff]{0,3}")
_WORD = re.compile(r"[\u3040-\u9fff<>≤≥%]|\d+|[^\W\d_\u3040-\u9fff]+")
_LIST_MARK = re.compile(r"[、，；;]|,\s")


def is_number(value: object) -> TypeGuard[int | float | decimal.Decimal]:
    """Say whether a value is typed as a number."""
    return isinstance(value, int | float | decimal.Decimal) and not isinstance(value, bool)


def spelled(value: object) -> str:
    """Write any value as text of one case and one width."""
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return unicodedata.normalize("NFKC", str(value)).casefold()


def letters(value: object) -> str:
    """Keep letters, digits and comparison signs; of a text with none of them, its punctuation."""
    text = _unspaced(value)
    return re.sub(r"[^\w<>≤≥≦≧]|_", "", text) or text


def in_order(wanted: Iterable[str], path: Iterable[str]) -> bool:
    """Say whether a header path holds these texts in this order, perhaps with others between."""
    remaining = map(letters, path)
    return all(letters(text) in remaining for text in wanted)


def readings(value: object) -> list[float]:
    """List the numbers that a value may stand for: 18.5% is 18.5 or 0.185."""
    if is_number(value):
        return [float(value)]
    match = _NUMBER.fullmatch(_unspaced(value))
    if not match:
        return []
    number = float(match[3].replace(",", "")) * (-1 if match[1] or match[2] else 1)
    return [number, number / 100] if match[4] else [number]


def same_answer(found: object, gold: object) -> bool:
    """Compare two values. A gold one written with decimals may have been rounded to them."""
    if not (readings(found) and readings(gold)):
        return letters(found) == letters(gold)
    decimals = re.search(r"\.(\d+)", gold) if isinstance(gold, str) else None
    slack = 0.5001 * 10 ** -len(decimals[1]) if decimals else 0
    return any(
        ours == theirs
        if ours.is_integer() and theirs.is_integer()
        else math.isclose(ours, theirs, rel_tol=1e-4, abs_tol=max(1e-6, slack / scale))
        for ours in readings(found)
        for theirs, scale in zip(readings(gold), (1, 100), strict=False)
    )


def same_answers(found: Sequence[object], gold: Sequence[object]) -> bool:
    """Compare two lists of values in any order. One gold text may list several values."""
    parts = [
        part
        for value in gold
        for part in (_LIST_MARK.split(value) if isinstance(value, str) else [value])
    ]
    return _pair_off(found, gold) or _pair_off(found, parts)


def mentions(value: object, label: object) -> bool:
    """Say whether a value holds a label from a word's start; a short or numeric one, to its end."""
    if set(readings(value)) & set(readings(label)):
        return True
    if is_number(value):  # only the year of a month written as 1940.01
        return spelled(value).partition(".")[0] == label and len(str(label)) == 4
    words, wanted = _WORD.findall(spelled(value)), "".join(_WORD.findall(spelled(label)))
    must_be_whole = len(wanted) < 3 or wanted[-1].isdigit()
    for start in range(len(words)):
        run = ""
        for word in words[start:]:
            run += word
            if len(run) >= len(wanted):
                break
        if run == wanted or (run.startswith(wanted) and not must_be_whole):
            return True
    return False


def _unspaced(value: object) -> str:
    return re.sub(r"\s+", "", spelled(value))


def _pair_off(found: Sequence[object], gold: Sequence[object]) -> bool:
    left = list(found)
    for wanted in gold:
        hit = next((at for at, value in enumerate(left) if same_answer(value, wanted)), None)
        if hit is None:
            return False
        del left[hit]
    return not left
