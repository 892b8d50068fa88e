"""The 24 manual cell features of IM-TQA's Table 9, unscaled."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import rjieba

from cellsense.core.arrays import Ints
from cellsense.papers.graphs import grid_edges
from cellsense.papers.samples import TableTensors, first_slots
from cellsense.text.periods import YEAR
from cellsense.values import Values

TEXT_FEATURES = 15

_NUMERIC = re.compile(r"[-+]?\d[\d,]*(\.\d+)?%?")
_TOTAL = re.compile(r"[合总共小累]计|总[数额和]|\b(sub)?totals?\b|\bsum\b", re.IGNORECASE)
_TABLE = re.compile(r"表[格\d]|表$|\btables?\b", re.IGNORECASE)
_YEAR = re.compile(rf"(?<![\d.,]){YEAR}(?!\d)")


def imtqa_sample(
    cell_ids: Ints, texts: Sequence[str], labels: Mapping[str, Ints] | None = None
) -> TableTensors:
    """Describe a table whose cells, merged or blank, are one node each."""
    features = np.hstack([list(map(_text_features, texts)), _spatial_features(cell_ids)])
    return TableTensors(cell_ids, texts, features.astype(np.float32), labels or {})


def number_cells(values: Values, grid: Ints) -> tuple[Ints, list[str]]:
    """Turn a grid of a sheet's cells into IM-TQA's cell ids and texts; each blank is a cell."""
    keys = np.where(grid >= 0, grid, -1 - np.arange(grid.size).reshape(grid.shape))
    cells, cell_ids = np.unique(keys, return_inverse=True)
    return cell_ids, values.texts(np.maximum(cells, -1))


@lru_cache(maxsize=1 << 16)
def _text_features(raw: str) -> tuple[int, ...]:
    # Departure: the authors take words, total and table words, and the time flag from PaddleNLP's
    # segmenter and tagger. Here they come from jieba and from patterns.
    text = raw.strip()
    if not text:
        return (0,) * TEXT_FEATURES
    classes = [unicodedata.category(character)[0] for character in text]
    return (
        len(raw),
        sum(not word.isspace() for word in rjieba.cut(text)),
        len(raw) - len(raw.lstrip()),
        bool(_NUMERIC.fullmatch(text)),
        text[0].isdigit(),
        not text[0].isalnum(),
        text[0].isupper(),
        text.isupper(),
        text.isalpha(),
        "S" in classes,
        "P" in classes,
        ":" in text or "：" in text,
        bool(_TOTAL.search(text)),
        bool(_TABLE.search(text)),
        bool(_YEAR.search(text)),
    )


def _spatial_features(cell_ids: Ints) -> Ints:
    rows, columns = first_slots(cell_ids)
    merged = np.bincount(cell_ids.ravel()) > 1
    # As in the authors' code, a merged cell is among its own neighbours.
    neighbours = np.bincount(grid_edges(cell_ids)[1], minlength=len(merged)) + merged
    return np.column_stack([rows, columns, neighbours, neighbours[:, None] == np.arange(5), merged])
