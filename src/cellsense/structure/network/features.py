"""What the structure network is told about each slot of a window, in training and in use."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.sheet import Kind, Sheet
from cellsense.structure.network.window import Window, is_year
from cellsense.structure.styling import TRAITS, styling_of
from cellsense.structure.wording import typed_texts
from cellsense.text.cues import Cue, cues_of, leading_spaces
from cellsense.text.vocabulary import load_vocabulary
from cellsense.values import Values

FEATURE_VERSION = 1
BAG_SIZE, BAG_BUCKETS = 12, 16_384
_TEXT, _VALUE, _STYLE, _AXIS = 12 + Cue.COUNT, 13, TRAITS, 11
FEATURES = _STYLE + 1 + _TEXT + _VALUE + 2 * _AXIS + 1
FORMATTING = slice(0, _STYLE + 1)  # the features that a CSV lacks
TEXT_TRAITS, STYLE_TRAITS = _TEXT, _STYLE + 1
BLANK = FORMATTING.stop + _TEXT
LONGEST_READ = 100


@dataclass(frozen=True, eq=False)
class Features:
    """A window as numbers. Texts are listed once, the last being the empty one."""

    slots: Floats  # [rows, columns, FEATURES]
    text_ids: Ints  # [rows, columns]
    meanings: Floats  # [texts, vocabulary width]
    bags: Ints  # [texts, BAG_SIZE]: hashed tokens and pairs of tokens, padded with 0


def describe(values: Values, window: Window) -> Features:
    """Compute the features of a window."""
    sheet, grid = values.sheet, window.grid
    slots = np.zeros((*grid.shape, FEATURES), np.float32)
    if not len(sheet):
        return Features(slots, grid + 1, load_vocabulary().pool([[]]), np.zeros((1, BAG_SIZE), int))
    texts, text_ids = typed_texts(values, grid)
    shapes, tokens, bags = zip(*(read_text(text[:LONGEST_READ]) for text in texts), strict=True)
    meanings = load_vocabulary().pool(tokens)
    kinds = np.where(grid >= 0, values.kinds[grid], -1)
    numbers = values.numbers_at(grid)
    words = np.where(text_ids < len(texts) - 1, text_ids, -1)
    blocks = [
        formatting(sheet, grid),
        np.array(shapes, np.float32)[text_ids],
        _value_traits(kinds, numbers),
        _along(grid, words, numbers, meanings),
        _along(grid.T, words.T, numbers.T, meanings).transpose(1, 0, 2),
    ]
    np.concatenate(blocks, axis=-1, out=slots[..., :-1])
    slots[..., -1] = window.is_table
    return Features(slots, text_ids, meanings, np.array(bags))


@lru_cache(maxsize=1 << 14)
def read_text(typed: str) -> tuple[list[float], list[int], list[int]]:
    """Give a text's shape, its tokens and its bag."""
    text = typed.strip()
    size, cues = max(len(text), 1), cues_of(text)
    tokens = load_vocabulary().tokenize([text])[0][:24]
    shape = [
        math.log1p(len(text)) / 3,
        math.log1p(len(tokens)) / 2,
        sum(map(str.isdigit, text)) / size,
        sum(map(str.isalpha, text)) / size,
        math.log1p(leading_spaces(typed)) / 2,
        text.isupper(),
        text[:1].islower(),
        text[:1].isdigit(),
        text.endswith((":", "：")),
        text.endswith((".", "。")),
        text.startswith(("(", "（", "[")),
        ":" in text[:-1] or "：" in text[:-1],
        *(cues >> bit & 1 for bit in range(Cue.COUNT)),
    ]
    ends = tokens if len(tokens) <= 6 else tokens[:4] + tokens[-2:]
    keys = ends + [first * 65_599 + second for first, second in pairwise(ends)]
    bag = [key * 2_654_435_761 % (BAG_BUCKETS - 1) + 1 for key in keys]
    return shape, tokens, bag + [0] * (BAG_SIZE - len(bag))


def formatting(sheet: Sheet, grid: Ints) -> Floats:
    """Describe the style of each cell of a grid, and say whether it has a formula."""
    filled = grid >= 0
    styles = sheet.style_ids[grid[filled]]
    traits = np.zeros((*grid.shape, _STYLE + 1), np.float32)
    if len(styles):
        traits[filled, :-1] = styling_of(sheet).traits(int(np.bincount(styles).argmax()))[styles]
    if sheet.formulas:
        traits[filled, -1] = [cell in sheet.formulas for cell in grid[filled].tolist()]
    return traits


def _value_traits(kinds: Ints, numbers: Floats) -> Floats:
    size = np.abs(numbers)
    traits = [
        kinds < 0,
        kinds == Kind.TEXT.value,
        kinds == Kind.NUMBER.value,
        (kinds == Kind.DATE.value) | (kinds == Kind.TIME.value),
        kinds > Kind.TIME.value,
        is_year(numbers),
        numbers == np.floor(numbers),
        numbers < 0,
        numbers == 0,
        numbers == 1,
        numbers == 100,
        size < 1,
        np.fmin(np.log1p(np.fmax(size, 0)) / 8, 3),
    ]
    return np.array(traits, np.float32).transpose(1, 2, 0)


def _along(grid: Ints, words: Ints, numbers: Floats, meanings: Floats) -> Floats:
    """Relate each slot to its column: call it on transposed arrays for the rows."""
    traits = np.zeros((_AXIS, *grid.shape), np.float32)
    place = np.arange(len(grid))[:, None]
    filled, is_number = grid >= 0, numbers == numbers
    merged = filled[1:] & (grid[1:] == grid[:-1])
    traits[0] = 0.6**place
    traits[1] = traits[0, ::-1]
    traits[2, 1:], traits[3, :-1] = merged, merged
    counts = filled.sum(0)
    traits[4], traits[5] = counts / len(grid), is_number.sum(0) / np.maximum(counts, 1)
    traits[6, 1:] = np.abs(numbers[1:] - numbers[:-1]) == 1
    are_words = (words[1:] >= 0) & (words[:-1] >= 0)
    traits[7, 1:][are_words] = np.vecdot(
        *(meanings[side[are_words]] for side in (words[1:], words[:-1]))
    )
    # How often a text recurs down its column: keys never do, groups and repeated headers do.
    keys = (words + 1) * grid.shape[1] + np.arange(grid.shape[1])
    starts = words >= 0
    starts[1:] &= ~merged
    traits[8] = 1 - 1 / np.maximum(np.bincount(keys[starts], minlength=keys.max() + 1)[keys], 1)
    # A total is the largest of its column, and about half of the column's sum.
    size = np.fmax(np.abs(numbers), 0)
    traits[9] = size / np.maximum(size.max(0), 1e-9)
    traits[10] = np.abs(size / np.maximum(size.sum(0), 1e-9) - 0.5) < 0.002
    return traits.transpose(1, 2, 0)
