"""Text whose font changes inside a cell: what is raised is marked, and what is struck out goes."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cellsense.values.marks import Runs


class Stroke(NamedTuple):
    """What a font means for its text."""

    is_raised: bool = False
    is_struck: bool = False


def with_run(runs: Runs, start: int, stop: int) -> Runs:
    """Add a later run of characters, joining it to one that it touches."""
    if runs and runs[-1][1] == start:
        return (*runs[:-1], (runs[-1][0], stop))
    return (*runs, (start, stop)) if stop > start else runs


def joined(pieces: Sequence[tuple[str, Stroke]]) -> tuple[str, Runs]:
    """Give a text and its superscripts. Struck-out pieces stay only if there is nothing else."""
    kept = [piece for piece in pieces if not piece[1].is_struck]
    is_cut = len(kept) < len(pieces) and any(re.search(r"\w", text) for text, _ in kept)
    text = ""
    runs: Runs = ()
    for piece, stroke in kept if is_cut else pieces:
        runs = with_run(runs, len(text), len(text) + len(piece)) if stroke.is_raised else runs
        text += piece
    return text, runs


def without_opening(text: str, runs: Runs, length: int) -> tuple[str, Runs]:
    """Strike out the first characters of a text, unless they are all that it has."""
    if not re.search(r"\w", text[length:]):
        return text, runs
    return text[length:], tuple((max(a - length, 0), b - length) for a, b in runs if b > length)


def with_fonts(text: str, changes: Sequence[tuple[int, Stroke]]) -> tuple[str, Runs]:
    """Like `joined`, given where in a text each font starts."""
    if not any(any(stroke) for _, stroke in changes):
        return text, ()
    bounds = pairwise([(0, Stroke()), *sorted(changes), (len(text), Stroke())])
    return joined([(text[start:stop], stroke) for (start, stroke), (stop, _) in bounds])
