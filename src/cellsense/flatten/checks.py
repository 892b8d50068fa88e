"""Checks a tidy table for the signs of a misreading, and says how far it can be trusted.

The confidence is a logistic function of those signs and of the models' least sure decisions. Its
weights were fitted to whether the tidy table is right, on sources left out of training.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import indices, is_new
from cellsense.core.arrow import is_number
from cellsense.core.cells import COLUMN_HEADER
from cellsense.core.model_folder import SHIPPED
from cellsense.core.ranges import format_ref
from cellsense.flatten import flatten
from cellsense.flatten.flat import Flat
from cellsense.structure.doubts import Topic
from cellsense.structure.layout import Layout
from cellsense.structure.wording import label_keys
from cellsense.text.periods import parse_period

CALIBRATION = SHIPPED / "relations-v1" / "confidence.json"
DOUBTFUL_BELOW = 0.7
_SAMPLE = 2000  # records
_MOST_DOUBTS, _WORTH_SAYING = 4, 0.25  # the latter in log odds
_UNSURE = {
    Topic.BOUNDS: "The table may start or end elsewhere than {range}",
    Topic.HEADER_ROWS: "{ref}: it is unclear whether this row is a header",
    Topic.HEADER_COLUMNS: "{ref}: it is unclear whether this column labels the rows",
    Topic.FORM: "{range} is read as a form, whose keys and values may be paired wrongly",
    Topic.COLUMN_SPANS: "{ref}: it is unclear which header covers this column",
    Topic.ROW_SPANS: "{ref}: it is unclear whether this blank repeats a neighbour's label",
    Topic.COLUMN_KINDS: "{ref}: it is unclear whether this header is a member or a measure",
    Topic.ROW_KINDS: "{ref}: it is unclear whether the rows are records or fields",
    Topic.COLUMN_TOTALS: "{ref}: it is unclear whether this column is a total",
    Topic.ROW_TOTALS: "{ref}: it is unclear whether this row is a total",
    Topic.RUN_ONS: "{ref}: it is unclear whether this row continues another",
    Topic.PARENTS: "{ref}: it is unclear which section or row this row is under",
}


class Sign(NamedTuple):
    """One piece of evidence against a reading."""

    name: str
    strength: float
    sentence: str = ""


@dataclass(frozen=True)
class Assessment:
    """How likely a tidy table is to be right, and what speaks against it, the weightiest first."""

    confidence: float
    doubts: tuple[str, ...]

    @property
    def is_doubtful(self) -> bool:
        """Whether the table deserves a look."""
        return self.confidence < DOUBTFUL_BELOW


def assess(layout: Layout, flat: Flat | None = None) -> Assessment:
    """Weigh the signs. `flat` is the tidy table, if it is at hand."""
    if layout.is_stated:
        return Assessment(1.0, ())
    weights = _weights()
    weighed = [(weights.get(sign.name, 0) * sign.strength, sign) for sign in signs(layout, flat)]
    odds = weights["bias"] - sum(weight for weight, _ in weighed)
    said = sorted((-weight, sign.sentence) for weight, sign in weighed if sign.sentence)
    doubts = [text for weight, text in said if -weight > _WORTH_SAYING] or [t for _, t in said[:1]]
    confidence = round(1 / (1 + math.exp(min(-odds, 50))), 3)
    return Assessment(confidence, tuple(dict.fromkeys(doubts))[:_MOST_DOUBTS])


@cache
def _weights() -> Mapping[str, float]:
    weights: dict[str, float] = json.loads(CALIBRATION.read_bytes())["weights"]
    return weights


def signs(layout: Layout, flat: Flat | None = None) -> list[Sign]:
    """List the evidence against a table's reading."""
    flat = flat or flatten(layout)
    return [
        *_unsure(layout),
        *_of_keys(layout, flat),
        *_of_measures(layout, flat),
        *_of_size(layout),
    ]


def _unsure(layout: Layout) -> Iterator[Sign]:
    """Give the least sure decision of each kind, and the least sure of all."""
    least = {odds.topic: odds for odds in sorted(layout.odds, key=lambda odds: -odds.chance)}
    for topic, odds in least.items():
        ref = format_ref(odds.row + layout.range.top, odds.column + layout.range.left)
        sentence = _UNSURE[topic].format(ref=ref, range=layout.range)
        yield Sign(topic, math.sqrt(max(1 - odds.chance, 0)), sentence)
    doubt = 1 - math.prod(odds.chance for odds in least.values())
    yield Sign("unsure", math.log(max(doubt, 0.001) / 0.001) / 7)


def _of_keys(layout: Layout, flat: Flat) -> Iterator[Sign]:
    keys = [cells[:_SAMPLE] for name, cells in flat.sources.items() if name not in flat.measures]
    if layout.is_plain or layout.empty_headers or not keys or len(keys[0]) < 2:
        return
    # Text beside the labels tells records apart too.
    keys += [flat.sources[n][:_SAMPLE] for n in flat.measures if not is_number(flat.table[n].type)]
    cells = np.array(keys)
    labels = label_keys(layout.values, cells)
    order = np.lexsort(labels)
    repeats = order[~is_new(labels[:, order]).any(0) & (cells[:, order] >= 0).any(0)]
    if len(repeats):
        ref = layout.sheet.ref(cells[:, repeats.min()].max())
        yield Sign("repeated keys", 1, f"{ref}: these labels recur, so a header may be missing")


def _of_measures(layout: Layout, flat: Flat) -> Iterator[Sign]:
    sheet, found = layout.sheet, dict[str, str]()
    for name in flat.measures[:_SAMPLE]:
        cells = flat.sources[name][:_SAMPLE]
        if not len(cells := cells[cells >= 0]):
            found.setdefault("empty measure", f"The column {name!r} has no values")
            continue
        if not layout.column_paths.at(*layout.slot(cells[0])) and len(flat.measures) > 1:
            found.setdefault("unnamed measure", f"{sheet.ref(cells[0])}: this column has no header")
        shares = layout.values.is_percent(cells)
        odd = indices((shares != shares[0]) & (sheet.rows[cells] == sheet.rows[cells[0]]))
        if len(odd):
            refs = f"{sheet.ref(cells[0])} and {sheet.ref(cells[odd[0]])}"
            found.setdefault("unlike formats", f"{refs}: a percentage and an amount share a column")
    periods = [name for name in flat.measures[:_SAMPLE] if parse_period(name)]
    if periods and len(flat.measures) > 1:
        found["periods left wide"] = f"The period {periods[0]!r} was left as a column of its own"
    if layout.warnings:
        found["unmet total"] = layout.warnings[0].partition("!")[2].capitalize()
    yield from (Sign(name, 1, sentence) for name, sentence in found.items())


def _of_size(layout: Layout) -> Iterator[Sign]:
    """Describe how much there is to get wrong."""
    is_header = (layout.roles[:, -1] == COLUMN_HEADER) & (layout.grid >= 0).any(1)
    yield Sign("header levels", math.log1p(np.count_nonzero(is_header)))
    yield Sign("no header", not is_header.any())
    yield Sign("row levels", math.log1p(layout.row_paths.cells.shape[1]))
    yield Sign("blocks", math.log(max(len(layout.blocks), 1)))
    yield Sign("not plain", not layout.is_plain)
    yield Sign(
        "rest of the sheet", 1 - len(layout.sheet.cells_in(layout.range)) / len(layout.sheet)
    )
