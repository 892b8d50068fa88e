"""What the relation network is told about the values of each line."""

import re
import statistics
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, is_new, like_counts, or_zero, rises
from cellsense.core.sheet import Kind, Sheet
from cellsense.structure.network.window import is_year
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.styling import styling_of
from cellsense.structure.wording import label_keys
from cellsense.text.vocabulary import unit_length

MOST_WITNESSES = 48
_FORMULAS = [
    re.compile(pattern).search
    for pattern in (
        r"SUM\(|SUBTOTAL\(|^[^-*/(]+\+[^-*/(]+$",
        "AVERAGE|MEDIAN|M[AI][XN]|STDEV|COUNT",
    )
]


class Profiles(NamedTuple):
    """What the values of each line are like."""

    traits: list[Floats | Bools]
    sizes: Floats  # the mean logarithm
    shapes: Floats  # how they vary across the line, at unit length
    formats: Ints  # one number for each format; -1 for a line with no numbers


def twin_traits(leaves: Ints, profiles: Profiles) -> list[Floats | Bools]:
    """Set each line beside another with its innermost label: like values mean like quantities."""
    own, order = np.arange(len(leaves)), leaves.argsort(kind="stable")
    follows = (leaves[order[1:]] == leaves[order[:-1]]) & (leaves[order[1:]] != -1)
    earlier, later, twins = order[:-1][follows], order[1:][follows], own.copy()
    twins[earlier] = later
    twins[later] = earlier
    has_twin = twins != own
    restarts = has_twin & (leaves == leaves[has_twin.argmax()])
    return [
        has_twin,
        has_twin / np.maximum(np.abs(twins - own), 1),
        restarts,
        np.append(restarts[1:], False),
        np.tanh(np.abs(profiles.sizes - profiles.sizes[twins])),
        has_twin * (profiles.shapes * profiles.shapes[twins]).sum(1),
        profiles.formats != profiles.formats[twins],
    ]


def profiles_of(lines: LabelledLines, chosen: Ints) -> Profiles:
    """Describe each line's values, and set them beside those of the other lines."""
    values, sheet = lines.values, lines.values.sheet
    body = lines.body[:, :: lines.body.shape[1] // MOST_WITNESSES + 1][chosen]
    body = body if body.shape[1] else np.full((len(chosen), 1), -1)
    filled = body >= 0
    kinds, numbers = np.where(filled, values.kinds[body], -1), values.numbers_at(body)
    is_number, known = numbers == numbers, or_zero(numbers)
    sizes, counts = np.log1p(np.abs(known)), np.maximum(is_number.sum(1), 1)
    styling, styles, is_percent = styling_of(sheet), sheet.style_ids[body], values.is_percent(body)
    totals, widths = known.sum(0), filled.sum(1)
    others = np.maximum(is_number.sum(0) - 1, 1)
    steps = np.zeros((3, *body.shape))  # from the two lines before, and the same cell as before
    steps[0, 1:], steps[1, 2:] = known[1:] - known[:-1], known[2:] - known[:-2]
    steps[2, 1:] = body[1:] == body[:-1]
    differences = np.zeros(body.shape, bool)
    differences[2:] = np.abs(np.abs(steps[0, 1:-1]) - np.abs(known[2:])) < 1e-4 * np.abs(known[2:])
    shares = [
        is_number,
        kinds == Kind.TEXT.value,
        kinds == Kind.DATE.value,
        kinds > Kind.TIME.value,
        is_number & (known == np.floor(known)),
        is_year(numbers),
        known < 0,
        numbers == 0,
        numbers == 100,
        np.abs(numbers) <= 1,
        is_number & (sizes == sizes.max(0)),
        is_number & (known > 0) & (np.abs(known - (totals - known) / others) < 0.01 * known),
        is_number & (np.abs(2 * known - totals) < 0.01 * np.abs(known)),
        is_number & (steps[0] == 0),
        differences,
        steps[2] > 0,
        is_percent,
        styling.is_bold[styles],
        styling.has_top_border[styles],
    ]
    means = (np.array(shares) & filled).sum(2) / np.maximum(widths, 1)
    size = sizes.sum(1) / counts
    offsets = (sizes - size[:, None]) * is_number
    centred = unit_length(offsets)
    firsts = np.arange(len(body)), is_number.argmax(1)
    formats = np.where(is_number.any(1), styling.formats[styles[firsts]], -1)
    keys, percents = label_keys(values, body), is_percent.sum(1) / counts
    traits = [
        *means,
        widths / body.shape[1],
        (is_new(np.sort(keys, 1)).sum(1) - (widths < body.shape[1])) / np.maximum(widths, 1),
        size / 8,
        np.sqrt((offsets**2).sum(1) / counts) / 2,
        np.tanh(size - size.sum() / max(np.count_nonzero(size), 1)) * (size > 0),
        np.tanh(np.abs(rises(size))),
        np.append(0, (centred[1:] * centred[:-1]).sum(1)),
        centred @ centred.sum(0) / len(centred),
        ~is_new(formats),
        np.abs(percents - statistics.median(percents.tolist())),
        like_counts(formats, formats >= 0) / len(formats),
        *_formula_traits(sheet, body[firsts]),
    ]
    return Profiles(
        traits, size, centred, np.where(formats >= 0, 2 * formats + (percents > 0.5), -1)
    )


def _formula_traits(sheet: Sheet, cells: Ints) -> Bools:
    """Say whether each cell has a formula, and whether that adds, summarises or subtracts."""
    traits = np.zeros((len(_FORMULAS) + 2, len(cells)), bool)
    for line, cell in enumerate(cells.tolist() if sheet.formulas else ()):
        if cell in sheet.formulas:
            text = sheet.formulas[cell].upper()
            traits[:, line] = True, *(bool(search(text)) for search in _FORMULAS), "-" in text
    return traits
