"""Footnote marks and leader dots: what is printed in a cell but is no part of its value."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import indices
from cellsense.core.arrow import from_numpy, string_array, string_bytes, to_numpy

BLANKS = (
    " \t\n\v\f\r\x1a\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007"
    "\u2008\u2009\u200a\u200b\u200e\u200f\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
)
_LEVEL = "0123456789+-−()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRTUVW"
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁⱽᵂ"
_RAISE, _LOWER = str.maketrans(_LEVEL, RAISED), str.maketrans(RAISED[::-1], _LEVEL[::-1])
_COMBINING = "\u0300-\u036f\u1160-\u11ff\u3099\u309a"  # as macOS stores accents, Hangul and kana
# How those and the no-break space begin in UTF-8: a scan costs less than compiling a pattern.
_SUSPECT_BYTES = re.compile(rb"[\xc2\xca-\xcd\xe1]|\xe2[\x81\xb1]|\xe3\x82[\x99\x9a]")

# Runs of raised characters that end a word: those inside one are spelling, as in phonetics.
_RAISED_RUN = re.compile(rf"(?>[{RAISED}]+(?:[, ]+[{RAISED}]+)*)(?![a-zA-Z])")
_UNIT = re.compile(r"(?:(?<![A-Za-z])(?:[kKcdhmµμn]?[mM]|Nm|ft|in|yd|mi|[sRrxα-ω])|米|尺) ?$")
_LETTER = re.compile(r"[^\W\d]")
_ORDINAL = re.compile(r"st|nd|rd|th|er|re|ère|ème|nde")
_LEADERS = re.compile(r"^(?:[.·] ?){2,}|^\.(?=[^\W\d_][a-z])|^…+|(?: ?[.·]){2,}$| ?…[… .]*$")
_BRACKETED_MARK = re.compile(r"(?<=\S) ?\[(?:[Nn]ote \d{1,2}|(\d{1,2}|[a-z]))\]|(?<=\w) ?[†‡]+$")
_NOTE_OPENING = re.compile(r"(?:^|[:.;\n])\s*\[(\d{1,2}|[a-z])\]:?\s*[^\W\d]")
_PRICE = re.compile(r"\s*(\D{0,3}[$€£¥₹])? ?\d[\d,. ]*?([.,])?")
# Line breaks inside Chinese text, and the spaces that stretch a short word to fill its cell.
_HAN = "[\u4e00-\u9fff]"
_CHINESE_PADDING = re.compile(
    rf"(?<={_HAN}) *\n\s*(?={_HAN})|(?<={_HAN})(?<!{_HAN}{{2}})\s+(?={_HAN}(?!{_HAN}))"
)

Runs = Sequence[tuple[int, int]]


def _is_meant(before: str, raised: str, after: str) -> bool:
    """Tell what belongs to the text, such as an exponent, from a mark that points to a note."""
    if len(_LETTER.findall(raised)) > 4 and not raised.startswith("["):
        return True  # words in small print
    if not before.strip():
        return len(_LETTER.findall(after)) > 7  # the note itself
    if re.fullmatch(r"[-−]\d+|\d?[-+]|®|™|TM", raised):
        return True
    if raised in ("2", "3") and _UNIT.search(before):
        return True
    if raised.isdigit() and (ten := re.search(r"([×x*·(（] ?)?(?<![\d.,])10$", before)):
        return bool(ten[1] or _LETTER.search(after))
    return before[-1].isdigit() and bool(_ORDINAL.fullmatch(raised))


def _as_part_of_price(before: str, raised: str, after: str) -> str:
    """Give raised cents, or a raised currency sign, as they would be written on the line."""
    if raised in ("$", "€", "£", "¥"):
        return raised
    price = _PRICE.fullmatch(before)
    if not price or not re.fullmatch(r"[.,]?\d\d", raised) or re.search(r"[.,]\d\d?$", before):
        return ""
    if price[2] or not raised.isdigit():
        return raised
    # Without a separator, only a currency tells the cents from a footnote's number.
    is_price = (price[1] or after.strip() == "€") and before.strip(" $€£¥₹").isdigit()
    return f".{raised}" if is_price else ""


def as_shown(text: str, runs: Runs) -> str:
    """Write superscript marks as such, so that 12.5 with note 1 does not read 12.51."""
    for start, stop in runs:
        raised = text[start:stop].strip()
        is_small_print = raised == text.strip() and not raised.endswith(")")
        if not is_small_print and not re.search(r"[^\W\d]{2}", raised):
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
        if price_part := _as_part_of_price(text[:start], raised, text[stop:]):
            bare = bare[:start] + price_part + bare[stop:]
        elif raised and not _is_meant(text[:start], raised, text[stop:]):
            bare = bare[:start] + bare[stop:]
    return bare.strip(BLANKS) or shown.strip(BLANKS)


def bare_strings(strings: pa.Array, superscripts: Mapping[int, Runs]) -> pa.Array:
    """Trim every string, remove its footnote marks, and even out what differs unseen."""
    bare, data = pc.utf8_trim(strings, BLANKS), string_bytes(strings)[1]
    if len(string_bytes(bare)[1]) == len(data):
        bare = strings  # spares a copy
    has_suspects = data.max(initial=0) >= 0xC2 and _SUSPECT_BYTES.search(data.data)
    if superscripts or has_suspects:
        is_marked = to_numpy(pc.match_substring_regex(strings, f"[{RAISED}{_COMBINING}]"), bool)
        is_marked[list(superscripts)] = True
        marked = indices(is_marked)
        runs = [superscripts.get(index, ()) for index in marked.tolist()]
        texts = strings.take(from_numpy(marked)).to_pylist()
        cleaned = list(map(without_marks, texts, runs))
        cleaned = _with_powers(cleaned, list(map(as_shown, texts, runs)), bare)
        composed = string_array(unicodedata.normalize("NFC", text) for text in cleaned)
        bare = pc.replace_with_mask(bare, from_numpy(is_marked), composed)
    return pc.replace_substring(bare, "\xa0", " ") if has_suspects else bare


def _with_powers(cleaned: list[str], shown: list[str], strings: pa.Array) -> list[str]:
    """Keep "Age²" whole on a sheet that also has "Age", and no first footnote."""
    pairs = list(zip(cleaned, (text.strip(BLANKS) for text in shown), strict=True))
    stems = [
        bare for bare, text in pairs if text in (f"{bare}²", f"{bare}³") and bare[-1].isalpha()
    ]
    if not stems or any(re.search("(?<![⁻⁺⁰¹²³⁴-⁹])¹(?![⁰¹²³⁴-⁹])", text) for text in shown):
        return cleaned
    twins = set(strings.filter(pc.is_in(strings, string_array(stems))).to_pylist())
    return [text if bare in twins and text[:-1] == bare else bare for bare, text in pairs]


def noted_marks(strings: pa.Array) -> frozenset[str]:
    """Find the marks in square brackets that open a note. Others are an index, or a unit."""
    if not (string_bytes(strings)[1] == ord("[")).any():
        return frozenset()
    texts = strings.filter(pc.match_substring(strings, "[")).to_pylist()
    return frozenset(mark for text in texts for mark in _NOTE_OPENING.findall(text))


@lru_cache(maxsize=4096)
def as_label(bare: str, noted: frozenset[str]) -> str:
    """Fold white space, and drop leader dots and the marks that point to a note."""
    folded = " ".join(_CHINESE_PADDING.sub("", bare).split())
    words = _BRACKETED_MARK.sub(
        lambda mark: mark[0] if mark[1] and mark[1] not in noted else "", folded
    )
    return _LEADERS.sub("", words).strip() or folded
