"""Read lengths as CSS spells them, and OpenDocument after it."""

import re

_LENGTH = re.compile(r"(-?[0-9]{0,6}\.?[0-9]{1,32})([a-z]+)")
_POINTS = {"pt": 1, "px": 0.75, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
_POINTS |= {"em": 12, "rem": 12}  # at a browser's default size


def points(length: str) -> float:
    """Give a length such as ``1.5cm`` in points, or 0 for what is no length."""
    match = _LENGTH.fullmatch(length)
    return float(match[1]) * _POINTS.get(match[2], 0) if match else 0.0
