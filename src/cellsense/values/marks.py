"""Footnote marks and leader dots: what is printed in a cell but is no part of its value."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.arrow import from_numpy, string_array, string_bytes, to_numpy

BLANKS = (
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
    "\u2008\u2009\u200a\u200b\u200e\u200f\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
)
_LEVEL = "0123456789+-−()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW"
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ"
_RAISE, _LOWER = str.maketrans(_LEVEL, RAISED), str.maketrans(RAISED[::-1], _LEVEL[::-1])

# Runs of raised characters that end a word: those inside one are spelling, as in phonetics.
_RAISED_RUN = re.compile(rf"(?>[{RAISED}]+(?:[, ]+[{RAISED}]+)*)(?![a-zA-Z])")
_UNIT = re.compile(r"(?:(?<![A-Za-z])(?:[kKcdhmµμn]?[mM]|Nm|ft|in|yd|mi|[sRrχx])|米|尺) ?$")
_ORDINAL = re.compile(r"st|nd|rd|th|er|re|ère|ème|nde")
_LEADERS = re.compile(r"^(?:[.·] ?){2,}|^\.(?=[^\W\d_][a-z])|^…+|(?: ?[.·]){2,}$| ?…[… .]*$")
_BRACKETED_MARK = re.compile(r"(?<=\S) ?\[(?:(?:[Nn]ote )?\d{1,2}|[a-z])\]|(?<=\w) ?[†‡]+$")

Runs = Sequence[tuple[int, int]]


def _is_meant(before: str, raised: str) -> bool:
    """Tell an exponent or an ordinal's ending from a footnote mark."""
    if raised in ("2", "3"):
        return bool(_UNIT.search(before)) or _is_power_of_ten(before)
    if re.fullmatch(r"[-−]\d+|\d?[-+]|®|™|TM", raised):
        return True
    if raised.isdigit():
        return _is_power_of_ten(before)
    return before[-1:].isdigit() and bool(_ORDINAL.fullmatch(raised))


def _is_power_of_ten(before: str) -> bool:
    return bool(re.search(r"(?:[×x*·(（] ?|[^\W\d] )10$", before))


def as_shown(text: str, runs: Runs) -> str:
    """Write superscript digits as such, so that 12.5 with note 1 does not read 12.51."""
    for start, stop in runs:
        if any(map(str.isdigit, text[start:stop])):
            text = text[:start] + text[start:stop].translate(_RAISE) + text[stop:]
    return text


def without_marks(text: str, runs: Runs = ()) -> str:
    """Remove superscript footnote marks, unless the text is nothing else. ``m²`` stays."""
    shown = bare = as_shown(text, runs)
    spans = [*runs] + [
        match.span()
        for match in _RAISED_RUN.finditer(text)
        if not any(start < match.end() and match.start() < stop for start, stop in runs)
    ]
    for start, stop in sorted(spans, reverse=True):
        raised = text[start:stop].translate(_LOWER).strip()
        is_prose = len(re.findall(r"[^\W\d]", raised)) > 4 and not raised.startswith("[")
        if raised and not is_prose and not _is_meant(text[:start], raised):
            bare = bare[:start] + bare[stop:]
    return bare.strip(BLANKS) or shown.strip(BLANKS)


def bare_strings(strings: pa.Array, superscripts: Mapping[int, Runs]) -> pa.Array:
    """Trim every string and remove its footnote marks."""
    trimmed = pc.utf8_trim(strings, BLANKS)
    if len(string_bytes(trimmed)[1]) == len(string_bytes(strings)[1]):
        trimmed = strings  # spares a copy
    is_marked = ~to_numpy(pc.string_is_ascii(strings), bool)
    if is_marked.any():
        is_marked = to_numpy(pc.match_substring_regex(strings, f"[{RAISED}]"), bool)
    is_marked[list(superscripts)] = True
    marked = np.flatnonzero(is_marked)
    if not len(marked):
        return trimmed
    texts = zip(marked.tolist(), strings.take(from_numpy(marked)).to_pylist(), strict=True)
    bare = string_array(without_marks(text, superscripts.get(index, ())) for index, text in texts)
    return pc.replace_with_mask(trimmed, from_numpy(is_marked), bare)


@lru_cache(maxsize=4096)
def as_label(bare: str) -> str:
    """Fold white space, and drop leader dots and marks such as ``[1]``."""
    folded = " ".join(bare.split())
    return _LEADERS.sub("", _BRACKETED_MARK.sub("", folded)).strip() or folded
