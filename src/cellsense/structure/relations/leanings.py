"""Evidence that the network has seen too seldom to weigh in full, as odds on its chances."""

import re
from itertools import compress

import numpy as np

from cellsense.core.arrays import Floats, Ints, indices, is_new
from cellsense.core.sheet import Kind
from cellsense.structure.relations.decisions import (
    MEASURE,
    MEMBER,
    NEITHER,
    NEXT,
    PLAIN,
    PREVIOUS,
    SUM,
)
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.texts import read_label
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_keys
from cellsense.text.cues import Cue
from cellsense.values import Values

SLIGHT, STRONG, DECISIVE = 2.5, 15.0, 200.0
_SOME_BITS, _MANY_BITS = 8, 21  # one witness gives 20 at most
QUESTION = re.compile(r"[Qq][05-9]|[Qq]\d\d")  # beside it, Q1 is no quarter
_REMAINDER = re.compile(r"(?i)\b(?:profit|surplus|ebit(?:da)?|net income)\b|利润|毛利|结余|盈余")
_YEAR = re.compile(r"(?:19|20)\d\d \w{1,4}\.?")  # with "year" in any language
_SAMPLE = 50
_SURE = np.eye(3) + 0.01


def lean_on_levels(kinds: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Take a level's periods for members, and lean so where its labels head the same columns."""
    labels = lines.labels[shown]
    leaves = label_keys(lines.values, labels[:, -1])
    has_groups = 2 * len(set(leaves.tolist()) - {-1}) <= np.count_nonzero(leaves != -1)
    for level, cells in enumerate(labels.T):
        texts = lines.values.labels(cells)
        is_period = np.array([read_label(t).is_period or bool(_YEAR.fullmatch(t)) for t in texts])
        if len(set(compress(texts, is_period))) > 1 and not any(map(QUESTION.fullmatch, texts)):
            kinds[is_period, level, MEMBER] = (kinds[is_period, level, MEMBER] + 0.01) * DECISIVE
        elif has_groups and level < len(lines.levels) - 1 and len(set(texts) - {""}) > 2:
            kinds[cells >= 0, level, MEMBER] *= SLIGHT
    kinds /= kinds.sum(-1, keepdims=True)


def lean_on_fields(kinds: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Take rows for fields where some hold only words and others only numbers."""
    if (
        lines.body.shape[1] > 1
        and lines.has_values.all()
        and is_turned(lines.values, lines.body[shown])
    ):
        kinds[..., MEASURE] = (kinds[..., MEASURE] + 0.01) * DECISIVE**2


def is_turned(values: Values, body: Ints) -> bool:
    """Say whether the kind of a value goes by its row, and differs down every column."""
    cells = body[:, :: body.shape[1] // _SAMPLE + 1]
    kinds = np.where(cells >= 0, values.kinds[cells], Kind.MISSING.value)
    is_text, is_number = kinds == Kind.TEXT.value, kinds == Kind.NUMBER.value
    are_words = is_text.all(1)
    is_clean = (are_words | ~is_text.any(1)).all() and is_number.any(0).all()
    return bool(is_clean and 5 * np.count_nonzero(are_words) >= len(cells))


def lean_on_stacked_words(chances: dict[str, Floats], lines: LabelledLines, shown: Ints) -> None:
    """Keep each name to its column where names are typed a word to a row, up from the bottom."""
    written, keys = lines.is_written[shown], label_keys(lines.values, lines.labels[shown])
    heights = written.sum(1)
    if (
        len(set(heights.tolist()) - {0, 1}) > 1
        and (written[:, 1:] >= written[:, :-1]).all()
        and 2 * np.count_nonzero(heights > 1) > len(heights)
        and len({*map(tuple, keys.tolist())}) == len(keys)
        and not (~is_new(lines.labels[shown].T).T & written).any()
    ):
        chances["spans"][..., NEITHER] = (chances["spans"][..., NEITHER] + 0.01) * DECISIVE
        chances["kinds"][:, :-1, MEASURE] *= STRONG
        chances["totals"][(heights > 2) | (lines.cues[shown] == 0), PLAIN] *= DECISIVE


def lean_on_spans(spans: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Span headers where columns would else be alike, as inner labels or a spacer suggest."""
    labels, has_values = lines.labels[shown], lines.has_values[shown]
    if labels.shape[1] < 2:
        return
    keys = label_keys(lines.values, labels)
    are_distinct = len({*map(tuple, keys[has_values].tolist())}) == np.count_nonzero(has_values)
    spans[..., NEITHER] *= SLIGHT if are_distinct else 1 / SLIGHT
    for level in indices((labels[:, :-1] < 0).any(0)).tolist():
        _follow_groups(spans[:, level], keys[:, level], keys[:, -1])
    for line in indices(~has_values[1:-1]).tolist():
        level, around = lines.last_level[shown[line + 1]], labels[[line, line + 2]]
        if (around[:, level] < 0).all() and (around[:, level + 1 :] >= 0).any(1).all():
            spans[[line, line + 2], level] = _SURE[[NEXT, PREVIOUS]]


def _follow_groups(spans: Floats, labels: Ints, leaves: Ints) -> None:
    """Where the innermost labels recur in equal groups with one label each, those are its span."""
    names = leaves.tolist()
    recurring = (i for i, name in enumerate(names[:20]) if name != -1 and name in names[i + 1 :])
    if (start := next(recurring, None)) is None:
        return
    size, stop = names.index(names[start], start + 1) - start, start
    while names[stop : stop + size] == names[start : start + size]:
        stop += size
    is_written = (labels[start:stop] != -1).reshape(-1, size)
    if len(is_written) > 1 and size > 1 and (is_written.sum(1) == 1).all():
        ways = np.where(is_written.cumsum(1) > 0, PREVIOUS, NEXT)
        spans[start:stop] = _SURE[np.where(is_written, NEITHER, ways).ravel()]
        if stop == len(names) - 1 and names[stop] not in names[:stop]:
            spans[stop] = _SURE[NEITHER]


def lean_on_totals(totals: Floats, lines: LabelledLines, sums: TotalFinder, shown: Ints) -> None:
    """Lean to a line that arithmetic proves a total, and against one with no sign of it."""
    adds_up = np.isin(shown, list(sums.parts)) | (sums.bits[:, shown].max(0) > _SOME_BITS)
    is_called = sums.cues[shown] & (Cue.TOTAL_ALONE if lines.axis else Cue.TOTAL_WORD | Cue.ALL) > 0
    is_set_off = (lines.emphasis[shown] % 2 > 0) | (lines.leaves[shown] < 0)
    if not lines.axis:
        is_set_off |= np.isin(shown, lines.apparent_parents[0])
    totals[:, SUM] /= np.where(is_called | adds_up, 1, np.where(is_set_off, SLIGHT, STRONG))
    many = [line for line, parts in sums.parts.items() if len(parts) > 2]
    is_proven = np.isin(shown, many) & (sums.bits[:, shown].max(0) > _MANY_BITS)
    is_drawn_on = np.isin(shown, _drawn_on(lines, sums)) & ~is_called
    totals[is_proven, SUM] = (totals[is_proven, SUM] + 0.02) * STRONG
    totals[is_drawn_on, SUM] = 0


def _drawn_on(lines: LabelledLines, sums: TotalFinder) -> list[int]:
    """Find lines such as Sales, which equal the costs and the profit below but do not sum them."""
    leading = {n: parts[-1] for n, parts in sums.parts.items() if len(parts) and parts[0] > n}
    named = [n for n, last in leading.items() if min(lines.leaves[[n, last]]) >= 0]
    own = lines.values.texts(lines.leaves[named])
    last = lines.values.texts(lines.leaves[[leading[n] for n in named]])
    return [
        n
        for n, label, rest in zip(named, own, last, strict=True)
        if _REMAINDER.search(rest) and not _REMAINDER.search(label)
    ]
