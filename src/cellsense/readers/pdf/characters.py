"""Take the characters of a page from PDFium, and join them into words."""

import ctypes
import re
from typing import NamedTuple

import numpy as np
from pypdfium2 import raw

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.readers.pdf.page import QUARTER_TURNS, Words, turned
from cellsense.readers.pdf.pdfium import outputs, plain, results

_SPACES = np.array([32, 0xA0, *range(0x2000, 0x200C), 0x202F, 0x3000])
_BLANKS = np.array([0, 9, 10, 13, 0xFEFF, *_SPACES])
_LEAST_TYPED = 0.5  # of a page's spaces
# PDFium's mark of a hyphen at the end of a line, a soft hyphen, and the bullets of symbol fonts.
_SPELLED = {2: "-", 0xFFFE: "-", 0xAD: "-"} | dict.fromkeys((0xF0B7, 0xF0A7, 0xF0D8, 0xF076), "•")
_SPELLED |= {code: "\ufffd" for code in range(32) if code not in _SPELLED}
_HALF = re.compile("[\ud800-\udfff]")
_BOLD = re.compile(rb"bold|black|heavy|demi|[-,]bd|cmbx|sfbx|-medi(?!um)", re.I)
_ITALIC = re.compile(rb"ital|obli|-\w*it$|cmti", re.I)
_WORD_GAP, _OVERLAP = 0.2, 0.6  # in ems
_MOST_SLANT = 0.1  # of a quarter turn


class Text(NamedTuple):
    """The text of a page, placed as in the file but with y downwards."""

    words: Words
    slanted: str  # such as a watermark, which would otherwise end up in the cells below it


def read_text(text_page: int, count: int) -> Text:
    """Read the `count` characters of a text page."""
    codes = _codes(text_page, count)
    places = np.flatnonzero(~np.isin(codes, _BLANKS))
    listed = places.tolist()
    boxes = outputs(raw.FPDFText_GetLooseCharBox, text_page, listed, kind=np.float32, width=4)
    origins = outputs(raw.FPDFText_GetCharOrigin, text_page, listed, kind=np.float64, width=2)
    # A font is looked up once for each run of characters on one baseline.
    is_first = np.diff(places, prepend=-2) > 1
    is_first[1:] |= np.abs(np.diff(origins, axis=0)).min(1) > 0.2
    runs = is_first.cumsum() - 1
    sizes, angles, bold, italic = (
        each[runs] for each in _fonts(text_page, places[is_first].tolist())
    )
    turns = np.rint(angles).astype(np.intp) % 4
    boxes = turned(boxes * [1, -1, 1, -1], turns)
    baselines = ((origins[:, 0] - 1j * origins[:, 1]) * QUARTER_TURNS[turns]).imag
    # A Type 3 font has a scale of its own, so its stated size says nothing.
    heights = boxes[:, 3] - boxes[:, 1]
    sizes = np.maximum(
        np.where((heights > 3 * sizes) | (sizes > 8 * heights + 20), heights, sizes), 1
    )

    is_slanted = np.abs(angles - np.rint(angles)) > _MOST_SLANT
    slanted = ""
    if is_slanted.any():
        shown = np.full(count, 32, np.uint32)
        shown[places[is_slanted]] = codes[places[is_slanted]]
        slanted = " ".join(_spelled(shown).split())
    gaps = (boxes[1:, 0] - boxes[:-1, 2]) / sizes[1:]
    is_ligature = boxes[1:, 0] == boxes[:-1, 0]
    is_first[1:] |= (gaps > _WORD_GAP) | ((gaps < -_OVERLAP) & ~is_ligature)
    firsts = np.flatnonzero(is_first)
    stops = np.maximum.reduceat(boxes[:, 2], firsts) if len(firsts) else np.zeros(0)
    ends = np.append(firsts[1:], len(places))[: len(firsts)]
    kept = ~is_slanted[firsts]
    firsts, ends, stops = firsts[kept], ends[kept], stops[kept]
    letters = _spelled(codes[places])
    texts = [letters[first:end] for first, end in zip(firsts.tolist(), ends.tolist(), strict=True)]
    if _HALF.search(letters):
        texts = list(map(_paired, texts))
    fields = [each[firsts] for each in (baselines, sizes, bold, italic, turns)]
    fields.append(_is_detached(text_page, codes, places[firsts]))
    return Text(Words(texts, boxes[firsts, 0], stops, *fields), _paired(slanted))


def _is_detached(text_page: int, codes: Ints, firsts: Ints) -> Bools:
    """Say which words follow no typed space. TeX types none, and there it means nothing."""
    is_made_up = np.array(results(raw.FPDFText_IsGenerated, text_page, (firsts - 1).tolist())) != 0
    is_spaced = np.isin(codes[firsts - 1], _SPACES)
    is_typed = is_spaced & ~is_made_up
    # A gap before a word in lower case is nearly always a space.
    is_space = is_spaced & (codes[firsts] >= ord("a")) & (codes[firsts] <= ord("z"))
    types_spaces = is_typed.any() and is_typed[is_space].sum() >= _LEAST_TYPED * is_space.sum()
    detached: Bools = ~is_typed & types_spaces
    return detached


def _codes(text_page: int, count: int) -> Ints:
    """Give each character's code. The page's text has them all, unless it leaves some out."""
    units = np.zeros(2 * count + 1, np.uint16)
    if plain(raw.FPDFText_GetText)(text_page, 0, count, units.ctypes.data) == count + 1:
        return units[:count].astype(np.uint32)
    codes = np.array(results(raw.FPDFText_GetUnicode, text_page, range(count)), np.uint32)
    return np.where(codes > 0x10FFFF, 0xFFFD, codes)


def _spelled(codes: Ints) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass").translate(_SPELLED)


def _paired(text: str) -> str:
    """Join the two halves in which PDFium gives a character beyond 16 bits."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _fonts(text_page: int, places: list[int]) -> tuple[Floats, Floats, Bools, Bools]:
    """Give the size, the angle in quarter turns, boldness and slant of some characters."""
    a, b, c, d, *_ = outputs(raw.FPDFText_GetMatrix, text_page, places, kind=np.float32, width=6).T
    stated = np.array(results(raw.FPDFText_GetFontSize, text_page, places))
    sizes = np.abs(stated * (a * d - b * c)) / np.maximum(np.hypot(a, b), 1e-9)
    angles = np.arctan2(b, a) / (np.pi / 2) + 2 * (stated < 0)
    objects = results(raw.FPDFText_GetTextObject, text_page, places)
    fonts = results(raw.FPDFTextObj_GetFont, objects)
    faces = {font: _face(font) for font in set(fonts)}
    bold, italic = np.array([faces[font] for font in fonts], bool).reshape(-1, 2).T
    # A font with no bold face, as most Chinese ones are, is made bold with an outline.
    modes = np.array(results(raw.FPDFTextObj_GetTextRenderMode, objects))
    return sizes, angles, bold | (modes == raw.FPDF_TEXTRENDERMODE_FILL_STROKE), italic


def _face(font: int | None) -> tuple[bool, bool]:
    name = ctypes.create_string_buffer(256)
    plain(raw.FPDFFont_GetBaseFontName)(font, name, len(name))
    return bool(_BOLD.search(name.value)), bool(_ITALIC.search(name.value))
