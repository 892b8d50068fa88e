"""Evidence that the network has seen too seldom to weigh in full, as odds on its chances."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from cellsense.core.arrays import Floats, Ints, indices, is_new
from cellsense.core.sheet import Kind
from cellsense.structure.relations.decisions import (
    HEADS,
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
from cellsense.text.periods import find_periods
from cellsense.values import Values

SLIGHT, STRONG, DECISIVE = 2.5, 15.0, 200.0
_SOME_BITS, _MANY_BITS = 8, 21  # one witness gives 20 at most
QUESTION = re.compile(r"[Qq][05-9]|[Qq]\d\d")  # beside it, Q1 is no quarter
_REMAINDER = re.compile(r"(?i)\b(?:profit|surplus|ebit(?:da)?|net income)\b|利润|毛利|结余|盈余")
_FIGURE = re.compile(r"[<>≤≥$€£¥ ]*\d")
_SAMPLE = 50
_SURE = np.eye(3) + 0.01


def lean_on_levels(kinds: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Take a level's periods for members, and lean so where its labels head the same columns."""
    labels = lines.labels[shown]
    leaves = label_keys(lines.values, labels[:, -1])
    has_groups = 2 * len(set(leaves.tolist()) - {-1}) <= np.count_nonzero(leaves != -1)
    for level, cells in enumerate(labels.T):
        texts = lines.values.labels(cells)
        is_period = np.array([read_label(text).is_period for text in texts])
        if len(set(compress(texts, is_period))) > 1 and not any(map(QUESTION.fullmatch, texts)):
            kinds[is_period, level, MEMBER] = (kinds[is_period, level, MEMBER] + 0.01) * DECISIVE
        elif has_groups and level < len(lines.levels) - 1 and len(set(texts) - {""}) > 2:
            kinds[cells >= 0, level, MEMBER] *= SLIGHT
    kinds /= kinds.sum(-1, keepdims=True)


def lean_on_members(kinds: Floats, lines: LabelledLines, sums: TotalFinder, shown: Ints) -> None:
    """Under one header row, doubt members that are mere words, and percentages among amounts."""
    members = indices(kinds[:, 0, MEMBER] > 0.5)
    if len(members) < 2 or len(lines.levels) > 1:
        return
    if not sums.parts and not are_evident(lines.values.labels(lines.leaves[shown[members]])):
        kinds[members, 0, MEASURE] *= STRONG if len(members) < 4 else SLIGHT
    body = lines.body[shown[members], :: lines.body.shape[1] // _SAMPLE + 1]
    shares = lines.values.is_percent(body).sum(1) / np.maximum((body >= 0).sum(1), 1)
    if 2 * np.count_nonzero(shares < 0.2) >= len(members):
        kinds[members[shares > 0.8], 0] = np.eye(HEADS["kinds"])[MEASURE] + 0.02


def are_evident(members: Sequence[str]) -> bool:
    """Say whether most labels are periods, numbers or bands of them."""
    are = [bool(_FIGURE.match(text) or find_periods(text)) for text in members]
    return 2 * sum(are) > len(members)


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
        chances["spans"][..., NEITHER] *= DECISIVE
        chances["kinds"][:, :-1, MEASURE] *= STRONG
        chances["totals"][(heights > 2) | (lines.cues[shown] == 0), PLAIN] *= DECISIVE


def lean_on_spans(spans: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Span headers where columns would else be alike, as the inner labels' groups fall."""
    labels, has_values = lines.labels[shown], lines.has_values[shown]
    if labels.shape[1] < 2:
        return
    keys = label_keys(lines.values, labels)
    are_distinct = len({*map(tuple, keys[has_values].tolist())}) == np.count_nonzero(has_values)
    spans[..., NEITHER] *= SLIGHT if are_distinct else 1 / SLIGHT
    for level in indices((labels[:, :-1] < 0).any(0)).tolist():
        _follow_groups(spans[:, level], keys[:, level], keys[:, -1])
    for line in indices(~has_values[1:-1]).tolist():  # a label typed in a spacer column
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
    """Lean to a line that is called or computed as a total, and against one with no such sign."""
    cues = sums.cues[shown]
    adds_up = np.isin(shown, list(sums.parts)) | (sums.bits[:, shown].max(0) > _SOME_BITS)
    is_called = cues & (Cue.TOTAL_ALONE if lines.axis else Cue.TOTAL_WORD | Cue.ALL) > 0
    is_set_off = (lines.emphasis[shown] % 2 > 0) | (lines.leaves[shown] < 0)
    if not lines.axis:
        is_set_off |= np.isin(shown, lines.apparent_parents[0])
    unsupported = np.where(is_set_off, 1 / SLIGHT, 1 / STRONG)
    totals[:, SUM] *= np.where(is_called, SLIGHT, np.where(adds_up, 1, unsupported))
    proven = [
        n
        for n, parts in sums.parts.items()
        if len(parts) > 2 and sums.bits[:, n].max() > _MANY_BITS
    ]
    is_certain = np.isin(shown, [*sums.beyond_doubt, *proven])
    is_drawn_on = np.isin(shown, _drawn_on(lines, sums)) & ~is_called
    is_certain &= ~is_drawn_on
    totals[is_certain, SUM] = (totals[is_certain, SUM] + 0.02) * DECISIVE
    totals[is_drawn_on, SUM] /= DECISIVE


def _drawn_on(lines: LabelledLines, sums: TotalFinder) -> list[int]:
    """Find lines such as Sales, which equal the costs and the profit below but do not sum them."""
    leading = {n: max(parts) for n, parts in sums.parts.items() if len(parts) and min(parts) > n}
    named = [n for n, last in leading.items() if min(lines.leaves[[n, last]]) >= 0]
    own = lines.values.texts(lines.leaves[named])
    last = lines.values.texts(lines.leaves[[leading[n] for n in named]])
    return [
        n
        for n, label, rest in zip(named, own, last, strict=True)
        if _REMAINDER.search(rest) and not _REMAINDER.search(label)
    ]


def lean_on_filling(spans: Floats, lines: LabelledLines, shown: Ints) -> None:
    """Fill down a sparse outer column of words, whose first label is in the first row."""
    is_word = lines.is_written & (lines.values.kinds[lines.labels] == Kind.TEXT.value)
    is_group = is_word[0] & (2 * lines.is_written.sum(0) < len(lines))
    is_group &= (lines.last_level[0] > np.arange(len(is_group))) & (not lines.draft.is_plain)
    spans[:, is_group, PREVIOUS] *= STRONG
