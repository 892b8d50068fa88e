"""What it takes to change a plain list: leaving it costs one line, and a wrong change data."""

import re
from itertools import compress

import numpy as np

from cellsense.core.arrays import Floats, Ints
from cellsense.core.sheet import Kind
from cellsense.structure.relations.decisions import COMPOUND, HEADS, MEASURE, MEMBER, PLAIN
from cellsense.structure.relations.leanings import QUESTION
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.totals.finder import TotalFinder
from cellsense.text.compounds import numbered_groups
from cellsense.text.cues import Cue
from cellsense.text.periods import find_periods

# The odds that a change needs: in any plain list, and in a program's export or a full record.
_CAREFUL, _WARY, _NEVER = 6.0, 1e4, 1e9
_STRAY = 0.02  # so few rows with a leading space, or an "of which", are chance
_FIGURE = re.compile(r"[<>≤≥$€£¥ ]*\d")
_IDENTIFIER = re.compile(r"[a-z].*|.+[_.].+")


def weigh_plain_list(
    chances: dict[str, Floats], lines: LabelledLines, sums: TotalFinder, shown: Ints
) -> float:
    """Shift the chances towards leaving a plain list alone; give the odds that a parent needs."""
    if not lines.draft.is_plain or _is_laid_out(lines, sums):
        return 1.0
    names = lines.values.labels(lines.draft.grid[0, :100])
    is_export = not any(" " in name for name in names) and any(map(_IDENTIFIER.fullmatch, names))
    if lines.axis:
        _weigh_columns(chances["kinds"][:, 0], lines, shown, is_export=is_export)
        return 1.0
    odds = _WARY if is_export else _CAREFUL
    chances["kinds"][..., MEMBER] *= odds
    chances["spans"][..., 0] *= odds
    chances["run_ons"][..., 0] *= odds
    # A blank is an empty field in a program's export, and after a record's last label.
    last = np.zeros((len(shown), 1), int) if is_export else lines.last_level[shown, None]
    chances["spans"][(np.arange(lines.labels.shape[1]) > last) & (last >= 0)] = 1, 0, 0
    # A row with words in the fields that describe a record is one, unless it adds up.
    body = lines.body[shown]
    is_described = ((lines.values.kinds[body] == Kind.TEXT.value) & (body >= 0)).any(1)
    is_described |= lines.is_written[shown].sum(1) > 1
    is_record = is_described & ~np.isin(shown, list(sums.parts)) | (not len(lines.levels))
    chances["totals"][:, PLAIN] *= np.where(is_record, _WARY, 1 if sums.parts else 2)
    for head in HEADS:
        chances[head] /= chances[head].sum(-1, keepdims=True)
    is_named = lines.values.kinds[lines.leaves[shown]] == Kind.TEXT.value
    return odds if is_named[~lines.has_values[shown]].all() else _NEVER


def _is_laid_out(lines: LabelledLines, sums: TotalFinder) -> bool:
    """Look for the signs that the rows were arranged for people."""
    if lines.axis:
        return lines.crosses_arranged
    return bool(
        (lines.indents.any(1) | (lines.cues & Cue.OF_WHICH > 0)).mean() > _STRAY
        or lines.outline.any()
        or np.ptp(lines.emphasis % 2)
        or (sums.parts and lines.values.sheet.formulas)
    )


def _weigh_columns(kinds: Floats, lines: LabelledLines, shown: Ints, *, is_export: bool) -> None:
    """Let periods and numbers be members, and groups of fields that are numbered alike."""
    names = lines.values.labels(lines.labels[shown, 0])
    grouped = {} if is_export else numbered_groups(names)
    if 2 * len(grouped) > len(names):
        kinds[[name in grouped for name in names]] = np.eye(HEADS["kinds"])[COMPOUND] + 0.002
        kinds[[name not in grouped for name in names], MEASURE] *= _NEVER
    else:
        is_member = kinds[:, MEMBER] + kinds[:, COMPOUND] > 0.5
        has_key = bool((lines.crossing >= 0).any())
        is_open = has_key and not any(map(QUESTION.fullmatch, names))
        odds = _CAREFUL if is_open and _are_evident(list(compress(names, is_member))) else _NEVER
        # Members come or stay together, so that no table is unpivoted in part.
        kinds[is_member] = kinds[is_member].mean(0) if is_member.any() else 0
        kinds[:, MEASURE] = (kinds[:, MEASURE] + 1e-6) * odds
    kinds /= kinds.sum(-1, keepdims=True)


def _are_evident(members: list[str]) -> bool:
    """Say whether most labels are periods, numbers or bands of them."""
    are = [bool(_FIGURE.match(text) or find_periods(text)) for text in members]
    return 2 * sum(are) > len(members)
