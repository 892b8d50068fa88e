"""What the labels of a sheet say about totals and hierarchy, worked out once for each text."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cellsense.core.arrays import Ints, indices
from cellsense.core.arrow import from_numpy, pick_strings, to_numpy
from cellsense.core.sheet import Kind, Sheet
from cellsense.text.cues import Cue, cues_of, leading_spaces, loose_pattern
from cellsense.values import Values

_KEPT = Cue.TOTAL_WORD | Cue.TOTAL_ALONE | Cue.ALL | Cue.OF_WHICH | Cue.BULLET
# A big sheet has few texts with one of those cues or an indent, and only they need a closer look.
_MAY_HAVE_CUES, _MAY_BE_INDENTED = loose_pattern(_KEPT), r"^[^\pL\pN]"
_SAME_DIGITS = str.maketrans("012345678", "9" * 9)  # those cues do not tell digits apart
_FEW = 500


@dataclass(frozen=True, eq=False)
class Wording:
    """Arrays by string id, with a last entry for blanks and numbers."""

    same: Ints  # one id for all the strings that are equal, which a reader may list apart
    cues: Ints  # only those that bear on totals and hierarchy
    spaces: Ints


_known: WeakKeyDictionary[Sheet, Wording] = WeakKeyDictionary()
_by_cell: WeakKeyDictionary[Values, Ints] = WeakKeyDictionary()  # with a last entry for a blank


def string_ids(values: Values, cells: Ints) -> Ints:
    """Give each cell that holds text a string id, the same for the same text; others get -1."""
    if (by_cell := _by_cell.get(values)) is None:
        own = np.where(values.kinds == Kind.TEXT.value, values.sheet.string_ids, -1)
        by_cell = _by_cell[values] = _wording(values).same.take(np.append(own, np.int32(-1)))
    return by_cell[cells]


def typed_texts(values: Values, cells: Ints) -> tuple[list[str], Ints]:
    """List the distinct texts of `cells` as typed, then "", and give each cell's place in the list.

    Blanks and cells that hold no text point at the "".
    """
    ids = string_ids(values, cells)
    used = np.array(sorted(set(ids.ravel().tolist()) - {-1}), np.int32)
    places = np.where(ids >= 0, used.searchsorted(ids), len(used))
    return [*pick_strings(values.sheet.strings, used), ""], places


def label_keys(values: Values, cells: Ints) -> Ints:
    """Give labels numbers that are equal where the labels are; a blank has -1."""
    ids = string_ids(values, cells)
    bits = values.numbers[cells].view(np.int64) ^ 1 << 32  # or a 0 would equal the first string
    return np.where((ids >= 0) | (cells < 0), ids, bits)


def label_cues(values: Values, cells: Ints) -> Ints:
    """Give the cues of labels that bear on totals and hierarchy."""
    return _wording(values).cues[string_ids(values, cells)]


def label_spaces(values: Values, cells: Ints) -> Ints:
    """Measure the indentation typed into labels."""
    return _wording(values).spaces[string_ids(values, cells)]


def _wording(values: Values) -> Wording:
    sheet = values.sheet
    if sheet not in _known:
        is_text = np.zeros(len(sheet.strings) + 1, bool)
        is_text[sheet.string_ids[values.kinds == Kind.TEXT.value]] = True
        ids: Ints = indices(is_text[:-1])
        encoded = sheet.strings.take(from_numpy(ids)).dictionary_encode()
        codes, texts = to_numpy(encoded.indices, np.int32), encoded.dictionary
        same = np.arange(len(is_text), dtype=np.int32)
        kept = np.empty(len(texts), np.int32)
        kept[codes] = ids
        same[ids], same[-1], ids = kept[codes], -1, kept
        cues, spaces = np.zeros((2, len(is_text)), np.int32)
        places, listed = _worth_a_look(pc.utf8_trim_whitespace(texts), _MAY_HAVE_CUES)
        cues[ids[places]] = [cues_of(text.translate(_SAME_DIGITS)) & _KEPT for text in listed]
        places, listed = _worth_a_look(texts, _MAY_BE_INDENTED)
        spaces[ids[places]] = list(map(leading_spaces, listed))
        _known[sheet] = Wording(same, cues, spaces)
    return _known[sheet]


def _worth_a_look(texts: pa.Array, pattern: str) -> tuple[Ints | slice, list[str]]:
    """Pick the texts that match, or all where that is cheaper than compiling the pattern."""
    if len(texts) <= _FEW:
        return slice(None), texts.to_pylist()
    chosen = pc.match_substring_regex(texts, pattern)
    return indices(to_numpy(chosen, bool)), texts.filter(chosen).to_pylist()
