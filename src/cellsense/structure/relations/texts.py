"""What the relation network is told about the text of a label."""

import re
import zlib
from functools import lru_cache
from typing import NamedTuple

from cellsense.core.period import Grain
from cellsense.structure.network.features import LONGEST_READ, TEXT_TRAITS, read_text
from cellsense.text.measures import Measure, measure_of
from cellsense.text.periods import find_periods, parse_period

TRAITS = TEXT_TRAITS + len(Grain) + len(Measure) + 7
_HAN = "一二三四五六七八九十"
_MARKER = re.compile(
    rf"[(（]?(?:\d{{1,2}}(?:\.\d{{1,2}})*|[IVX]+|[ivx]+|[A-Za-z]|[{_HAN}]+)[.)）、．](?!\d)"
    r"|\d{1,2}(?:\.\d{1,2})*(?= \D)|[-–—•·*#]+(?!\d)"
)
_MARKER_PARTS = [
    (re.compile(pattern), name)
    for pattern, name in (
        (r"\d+", "9"),
        (r"[IVX]+", "#"),
        (r"[ivx]+", "+"),
        (r"[A-Z]", "^"),
        (r"[a-z]", "_"),
        (rf"[{_HAN}]+", "一"),
    )
]
_CODE = re.compile(r"[A-Z]{0,3}\d[\d.-]*")
_WORD = re.compile(r"[\u4e00-\u9fff]|[^\W\d_\u4e00-\u9fff]+|\d+")
_DIGITS = re.compile(r"\d+")


class LabelText(NamedTuple):
    """One label, read once."""

    traits: list[float]
    tokens: list[int]
    bag: list[int]
    # Hashes of its text, its text without digits, its first and last word, and the style of its
    # numbering, such as "(a)". The last is 0 where there is none.
    keys: tuple[int, ...]
    code: str  # a leading code without its trailing zeros: a parent's begins its children's
    is_period: bool
    is_upper: bool


@lru_cache(maxsize=1 << 14)
def read_label(label: str) -> LabelText:
    """Describe a label; the empty one stands for a blank."""
    label = label[:LONGEST_READ]
    shape, tokens, bag = read_text(label)
    period, measure = parse_period(label), measure_of(label)
    marker, code = _MARKER.match(label), _CODE.match(label)
    style = marker[0] if marker else ""
    for pattern, name in _MARKER_PARTS if marker else ():
        style = pattern.sub(name, style)
    words = _WORD.findall(label.lower()) or [""]
    traits = [
        *shape,
        *(period is not None and period.grain == grain for grain in Grain),
        *(measure == kind for kind in Measure),
        period is None and len(label) < 60 and bool(find_periods(label)),
        marker is not None,
        style.rstrip(".").count(".") / 2,
        label[-1:].isdigit(),
        label.endswith((",", "-", "&", "/", " and", " of", " for", " to", " in", " the")),
        "_" in label or ("." in label[:-1] and " " not in label),
        not any(map(str.isalnum, label)) and bool(label),
    ]
    keys = label, _DIGITS.sub("9", label), words[0], words[-1], style
    hashes = tuple(zlib.crc32(key.encode("utf-8", "replace")) for key in keys)
    stem = code[0].rstrip("0.-") if code else ""
    return LabelText(traits, tokens, bag, hashes, stem, period is not None, label.isupper())
