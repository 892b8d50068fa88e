"""What the relation network is told about some lines, in training and in use."""

import re
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints, distinct, is_new, or_zero
from cellsense.core.sheet import Kind
from cellsense.structure.network.features import STYLE_TRAITS, formatting
from cellsense.structure.network.window import is_year
from cellsense.structure.relations import links, texts
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.texts import read_label
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_cues, label_keys
from cellsense.text.cues import Cue
from cellsense.text.vocabulary import load_vocabulary, unit_length

FEATURE_VERSION = 1
SLOT_TRAITS, LINE_TRAITS = texts.TRAITS + STYLE_TRAITS + 45, 96
_MOST_WITNESSES, _LABEL_COLUMNS = 48, 3
_FORMULAS = [
    re.compile(pattern).search
    for pattern in (
        r"SUM\(|SUBTOTAL\(|^[^-*/(]+\+[^-*/(]+$",
        "AVERAGE|MEDIAN|M[AI][XN]|STDEV|COUNT",
    )
]


class Features(NamedTuple):
    """Lines as numbers, under the names of the network's inputs. Texts are listed once."""

    slots: Floats  # [lines, levels, SLOT_TRAITS]; the first says that a label is there
    lines: Floats  # [lines, LINE_TRAITS]
    text_ids: Ints  # [lines, levels]
    corner_ids: Ints  # [levels]
    meanings: Floats  # [texts, vocabulary width]
    bags: Ints  # [texts, BAG_SIZE]
    candidates: Ints  # [lines, choices]: earlier lines that may be parent or sibling, or -1
    pairs: Floats  # [lines, choices, PAIR_TRAITS]


def describe(lines: LabelledLines, sums: TotalFinder, chosen: Ints) -> Features:
    """Compute the features of the `chosen` lines. `sums` has searched all of them."""
    cells = lines.shown[chosen]
    used, ids = distinct(np.concatenate([cells.ravel(), lines.corner]))
    read = list(map(read_label, lines.values.labels(used)))
    text_ids, corner_ids = ids[: cells.size].reshape(cells.shape), ids[cells.size :]
    meanings = load_vocabulary().pool([text.tokens for text in read])
    keys = np.array([text.keys for text in read])[text_ids]
    vectors = meanings[text_ids]
    slots = np.concatenate(
        [
            _label_traits(lines, chosen, keys, vectors),
            np.array([text.traits for text in read], np.float32)[text_ids],
            formatting(lines.values.sheet, cells),
        ],
        -1,
    )
    profiles = _profiles(lines, chosen)
    own = [
        *_place_traits(lines, chosen),
        *_sum_traits(lines, sums, chosen),
        *profiles.traits,
        *_twin_traits(label_keys(lines.values, lines.leaves[chosen]), profiles),
    ]
    traits = np.empty((LINE_TRAITS, len(chosen)), np.float32)
    for row, trait in zip(traits, [*own, *_table_traits(lines)], strict=True):
        row[:] = trait
    if lines.axis:
        candidates, pairs = links.no_links(len(chosen))
    else:
        firsts = text_ids[np.arange(len(chosen)), (cells >= 0).argmax(1)]
        codes = np.array([text.code for text in read])[firsts]
        capitals = np.array([text.is_upper for text in read])[firsts]
        wording = links.Wording(unit_length(vectors.sum(1)), keys[..., -1].max(1), codes, capitals)
        candidates, pairs = links.describe_links(lines, sums, chosen, wording, profiles.formats)
    bags = np.array([text.bag for text in read])
    return Features(slots, traits.T, text_ids, corner_ids, meanings, bags, candidates, pairs)


def _label_traits(lines: LabelledLines, chosen: Ints, keys: Ints, vectors: Floats) -> Floats:
    """Set each label beside the others of its level, and of its line."""
    cells, indents = lines.shown[chosen], lines.indents[chosen]
    (count, depth), filled = cells.shape, cells >= 0
    line, level = np.arange(count)[:, None], np.arange(depth)
    starts = filled & is_new(cells.T).T
    # The line of the nearest label before and after each slot; `count` where there is none.
    before, after = np.full((2, count, depth), count)
    latest = np.maximum.accumulate(np.where(starts, line, -1))
    before[1:] = np.where(latest[:-1] >= 0, latest[:-1], count)
    after[:-1] = np.minimum.accumulate(np.where(starts, line, count)[::-1])[-2::-1]
    neighbours = []
    for other in (before, after):
        exists, at = other < count, (np.minimum(other, count - 1), level)
        both = exists & filled
        neighbours += [
            exists,
            exists / np.maximum(np.abs(other - line), 1),
            both * np.tanh((indents[at] - indents) / 2),
            both * (vectors[at] * vectors).sum(-1),
            *(both[..., None] & (keys[at] == keys))[..., :4].transpose(2, 0, 1),
        ]
    labelled = np.maximum(starts.sum(0), 1)
    shares = [_counts(keys[..., key] * depth + level, starts) for key in range(4)]
    inner = np.zeros((count, depth), np.int64)  # stands for all the labels inside each slot
    for place in range(depth - 2, -1, -1):
        inner[:, place] = inner[:, place + 1] * 8191 + keys[:, place + 1, 0]
    has_inner = inner != 0
    spans = np.where(filled, latest, before)
    numbers = np.where(filled, lines.values.numbers[cells], np.nan)
    traits = [
        filled,
        filled & ~starts,
        filled & ~is_new(cells[::-1].T).T[::-1],
        filled & (lines.stray[chosen, None] >= 0),
        filled & (lines.values.kinds[cells] == Kind.NUMBER.value),
        filled & (lines.values.kinds[cells] == Kind.DATE.value),
        np.abs(numbers - numbers[np.minimum(before, count - 1), level]) == 1,
        np.log1p(indents) / 2,
        *neighbours,
        *(np.log1p(share) / 2 for share in shares[:1]),
        *(share / labelled for share in shares),
        (vectors * unit_length(vectors.sum(0))).sum(-1),
        level == 0,
        level == depth - 1,
        starts.mean(0),
        (filled & ~starts).any(0),
        (starts / np.maximum(shares[0], 1)).sum(0) / labelled,
        has_inner,
        filled.cumsum(1) - filled > 0,
        starts.cumsum(1) - starts > 0,
        # Inner labels that recur need an outer one to tell them apart, but not within one span.
        np.log1p(_counts(inner * depth + level, has_inner)) / 2,
        _counts((inner * 1021 + spans) * depth + level, has_inner) > 1,
        has_inner & (inner[np.minimum(before, count - 1), level] == inner),
        has_inner[np.minimum(before, count - 1), level] & (before < count),
        starts & (before < count) & (after - line == line - before),  # labels at equal distances
        (after < count) & (before < count) & (after - line < line - before),
        (after < count) & (before < count) & (after - line > line - before),
    ]
    stacked = np.empty((len(traits), count, depth), np.float32)
    for layer, trait in zip(stacked, traits, strict=True):
        layer[:] = trait
    return stacked.transpose(1, 2, 0)


def _counts(keys: Ints, is_counted: Bools) -> Ints:
    """Count the slots that share each slot's key."""
    ordered = np.sort(keys[is_counted])
    counts: Ints = (ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)) * is_counted
    return counts


def _place_traits(lines: LabelledLines, chosen: Ints) -> list[Floats | Bools]:
    gaps = np.diff(lines.places, prepend=lines.places[0] - 1, append=lines.places[-1] + 1) - 1
    outline, indents = lines.outline[chosen], lines.indents[chosen].max(1)
    looks = lines.looks[chosen]
    return [
        0.6**chosen,
        0.6 ** (len(lines) - 1 - chosen),
        np.minimum(gaps[chosen], 2) / 2,
        np.minimum(gaps[chosen + 1], 2) / 2,
        np.diff(chosen, prepend=-1) > 1,
        lines.is_header[chosen],
        lines.has_values[chosen],
        lines.last_level[chosen] < 0,
        outline / 3,
        np.sign(np.diff(outline, append=outline[-1])),
        np.tanh(np.diff(indents, append=indents[-1]) / 2),
        is_new(looks),
        _counts(looks, np.ones(len(looks), bool)) / len(looks),
    ]


def _sum_traits(lines: LabelledLines, sums: TotalFinder, chosen: Ints) -> list[Floats | Bools]:
    found = np.zeros((6, len(lines)), np.float32)
    for line, parts in sums.parts.items():
        found[:4, line] = parts[0] < line, parts[0] > line, len(parts) == 2, np.log(len(parts)) / 3
        found[4, parts] = 1
    for parts in sums.other_breakdowns:
        found[5, parts] = 1
    cues = sums.cues[chosen]
    trees = lines.apparent_parents if not lines.axis else np.full((2, len(lines)), -1)
    is_parent = np.zeros((2, len(lines) + 1), bool)
    is_parent[[[0], [1]], trees] = True
    as_parent = np.array([sums.bits_as_parents(parents)[chosen] for parents in trees])
    is_proven = np.zeros(len(lines), bool)
    is_proven[list(sums.beyond_doubt)] = True
    cover = np.array([sums.cover_as_parents(parents)[chosen] for parents in trees])
    among_values = label_cues(lines.values, lines.body[chosen, :_LABEL_COLUMNS])
    return [
        *found[:, chosen],
        *(trees[:, chosen] >= 0),
        *is_parent[:, chosen],
        *np.tanh(as_parent / 6),
        *np.tanh(as_parent / 30),
        *np.exp(-20 * np.abs(cover - 1)),
        *(cover > 1.05),
        is_proven[chosen],
        np.bitwise_or.reduce(among_values, 1) & Cue.TOTAL_ALONE > 0,
        np.bitwise_or.reduce(among_values, 1) & Cue.TOTAL_WORD > 0,
        *np.tanh(sums.bits[:, chosen] / 8),
        *np.tanh(sums.bits[:, chosen] / 40),
        *(cues & cue > 0 for cue in (Cue.TOTAL_WORD, Cue.TOTAL_ALONE, Cue.ALL)),
    ]


class _Profiles(NamedTuple):
    """What the values of each line are like."""

    traits: list[Floats | Bools]
    sizes: Floats  # the mean logarithm
    shapes: Floats  # how they vary across the line, at unit length
    formats: Ints  # one number for each format; -1 for a line with no numbers


def _twin_traits(leaves: Ints, profiles: _Profiles) -> list[Floats | Bools]:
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


def _profiles(lines: LabelledLines, chosen: Ints) -> _Profiles:
    """Describe each line's values, and set them beside those of the other lines."""
    values, sheet = lines.values, lines.values.sheet
    body = lines.body[:, :: lines.body.shape[1] // _MOST_WITNESSES + 1][chosen]
    body = body if body.shape[1] else np.full((len(chosen), 1), -1)
    filled = body >= 0
    kinds, numbers = np.where(filled, values.kinds[body], -1), values.numbers_at(body)
    is_number, known = numbers == numbers, or_zero(numbers)
    sizes, counts = np.log1p(np.abs(known)), np.maximum(is_number.sum(1), 1)
    codes: dict[str, int] = {}
    styles = np.array(
        [
            (
                codes.setdefault(code, len(codes)),
                style.bold,
                style.top_border is not None,
            )
            for style in sheet.styles
            for code in [style.number_format]
        ]
    )[sheet.style_ids[body]]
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
        is_number & (known > 0) & (np.abs(known - (known.sum(0) - known) / others) < 0.01 * known),
        is_number & (np.abs(2 * known - known.sum(0)) < 0.01 * np.abs(known)),
        is_number & (steps[0] == 0),
        differences,
        steps[2] > 0,
        values.is_percent(body),
        *(styles[..., 1:] > 0).transpose(2, 0, 1),
    ]
    means = (np.array(shares) & filled).sum(2) / np.maximum(filled.sum(1), 1)
    size = sizes.sum(1) / counts
    centred = unit_length((sizes - size[:, None]) * is_number)
    firsts = np.arange(len(body)), is_number.argmax(1)
    formats = np.where(is_number.any(1), styles[..., 0][firsts], -1)
    formulas = [sheet.formulas.get(cell) for cell in body[firsts].tolist()]
    keys, percents = label_keys(values, body), values.is_percent(body).sum(1) / counts
    traits = [
        *means,
        filled.mean(1),
        (is_new(np.sort(keys, 1)).sum(1) - ~filled.all(1)) / np.maximum(filled.sum(1), 1),
        size / 8,
        np.sqrt((((sizes - size[:, None]) * is_number) ** 2).sum(1) / counts) / 2,
        np.tanh(size - size.sum() / max(np.count_nonzero(size), 1)) * (size > 0),
        np.tanh(np.abs(np.diff(size, prepend=size[0]))),
        np.append(0, (centred[1:] * centred[:-1]).sum(1)),
        centred @ centred.mean(0),
        ~is_new(formats),
        np.abs(percents - np.median(percents)),
        _counts(formats, formats >= 0) / len(formats),
        *np.array([_formula_traits(formula) for formula in formulas]).T,
    ]
    return _Profiles(
        traits, size, centred, np.where(formats >= 0, 2 * formats + (percents > 0.5), -1)
    )


def _formula_traits(formula: str | None) -> list[bool]:
    text = (formula or "").upper()
    return [
        formula is not None,
        *(bool(text and search(text)) for search in _FORMULAS),
        "-" in text,
    ]


def _table_traits(lines: LabelledLines) -> list[float]:
    values, sheet = lines.values, lines.values.sheet
    crossing = lines.crossing[:: len(lines.crossing) // _MOST_WITNESSES + 1]
    crossing = crossing[crossing >= 0]
    keys, count = label_keys(values, crossing), max(len(crossing), 1)
    some = values.labels(crossing[:: count // 4 + 1])

    return [
        lines.axis,
        np.log(len(lines)) / 4,
        np.log1p(len(lines.across)) / 4,
        np.log1p(len(lines.levels)) / 2,
        lines.draft.is_plain,
        len(sheet.styles) > 1,
        len(sheet.merges) > 0,
        len(sheet.formulas) > 0,
        len(crossing) > 0,
        len(set(keys.tolist())) / count,
        np.count_nonzero(values.kinds[crossing] == Kind.TEXT.value) / count,
        sum(read_label(text).is_period for text in some) / max(len(some), 1),
        lines.has_values.mean(),
        bool(lines.indents.any()),
    ]
