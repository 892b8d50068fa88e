"""How the labelled rows of a table look: what their hierarchy is read from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cellsense.core.arrays import Bools, Ints
from cellsense.structure.wording import label_cues, label_spaces, typed_texts
from cellsense.text.cues import Cue, cues_of
from cellsense.values import Values

_SPACES_AN_INDENT = 2
_SPACES_A_COLUMN = 100
_MOST_NUMBERED_ROWS = 2000
_DOTTED = re.compile(r"\s*(?:[A-Z]{1,3}\.)?\d{1,2}((?:\.\d{1,2})*)\.?\s+\D")
_CHINESE = re.compile(
    r"\s*(?:([一二三四五六七八九十]+、)|([(（][一二三四五六七八九十]+[)）])|(\d+[.、．]\D))"
)


@dataclass(frozen=True, eq=False)
class Outline:
    """The labelled rows of a table, sections among them, in order."""

    rows: Ints
    labels: Ints  # cells
    is_section: Bools
    indents: Ints  # only their order has meaning
    is_bold: Bools
    cues: Ints
    is_upward: bool  # parents come after their children, as a spreadsheet groups rows by default


def indents_of(values: Values, labels: Ints) -> Ints:
    """Measure how far labels are set in, by their format and by typed spaces."""
    sheet = values.sheet
    steps = np.array([style.indent for style in sheet.styles])[sheet.style_ids[labels]]
    indents: Ints = steps * _SPACES_AN_INDENT + label_spaces(values, labels)
    if (indents == 1).sum() == 1:
        indents[indents == 1] = 0  # a lone stray space is a slip
    return indents


def read_outline(
    values: Values, rows: Ints, labels: Ints, is_section: Bools, offsets: Ints
) -> Outline:
    """Measure the labels of `rows`. `offsets` count the columns that each is set in by."""
    sheet = values.sheet
    indents, cues = indents_of(values, labels), label_cues(values, labels)
    is_upward = False
    if not indents.any() and (levels := sheet.row_lines.outline):
        indents = np.array([levels.get(row, 0) for row in sheet.rows[labels].tolist()], int)
        is_upward = len(indents) > 0 and indents[0] > indents[-1] and not is_section.any()
    if not indents.any() and len(labels) <= _MOST_NUMBERED_ROWS:
        texts, places = typed_texts(values, labels)
        indents = _numbering_levels(texts)[places]
    indents = 2 * (indents + _SPACES_A_COLUMN * offsets) + (cues & (Cue.BULLET | Cue.OF_WHICH) > 0)
    looks = np.array([(s.bold, s.alignment in ("center", "across")) for s in sheet.styles])
    is_bold, is_centred = looks[sheet.style_ids[labels]].T
    # A centred section heads a whole panel, whatever the indentation under it.
    if is_section.any() and not is_centred[~is_section].all():
        indents[is_section & is_centred] = indents.min(initial=0) - 1
    return Outline(rows, labels, is_section, indents, is_bold, cues, is_upward)


def _numbering_levels(texts: Sequence[str]) -> Ints:
    """Read depths off numbering such as 1, 1.1, 1.1.1 or 一、（一）1., where it is in use."""
    chinese = [(match.lastindex or 0) if (match := _CHINESE.match(t)) else 0 for t in texts]
    if chinese.count(1) > 1:
        unnumbered = (1 if cues_of(text) & Cue.TOTAL_WORD else 4 for text in texts)
        return np.array([own or other for own, other in zip(chinese, unnumbered, strict=True)])
    dotted = [match[1].count(".") if (match := _DOTTED.match(text)) else -1 for text in texts]
    return np.maximum(dotted, 0) if 0 in dotted and 1 in dotted else np.zeros(len(texts), int)
