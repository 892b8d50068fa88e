"""Values and lists in few characters, each on one line."""

import datetime
from collections.abc import Iterable
from itertools import islice
from typing import Any

from cellsense.core.lines import printable

_EXACT_DIGITS = 12


def shortened(text: str, most: int) -> str:
    """Put a text on one line, and end it with "…" if it is cut."""
    text = printable(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def literal(value: Any, most: int) -> str:
    r"""Write a value as SQL does. A text with a line break is an escape string: ``e'a\nb'``."""
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).lower()
        case float():
            is_short = f"{value:.15g}" == f"{value:.{_EXACT_DIGITS}g}" or abs(value) >= 1e6
            return f"{value:.15g}" if is_short else f"{value:.6g}…"
        case str() if "\n" in value or "\t" in value:
            escaped = value.replace("\\", r"\\").replace("\n", r"\n").replace("\t", r"\t")
            return "e" + literal(escaped.replace("\r", r"\r"), most)
        case str():
            return "'" + shortened(value, most).replace("'", "''") + "'"
        case datetime.date() | datetime.time() | datetime.timedelta():
            return f"'{value}'"
    return shortened(str(value), most)


def listed(texts: Iterable[str], total: int, most: int, separator: str = ", ") -> str:
    """Join the first of `total` texts, and say how many more there are."""
    shown = list(islice(texts, most))
    if total > len(shown):
        shown.append(f"+{total - len(shown):,} more")
    return separator.join(shown)
