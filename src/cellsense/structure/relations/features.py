"""What the relation network is told about some lines, in training and in use."""

from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import (
    Bools,
    Floats,
    Ints,
    distinct,
    indices,
    is_new,
    like_counts,
    next_rises,
    rises,
)
from cellsense.core.sheet import Kind
from cellsense.structure.network.features import LONGEST_READ, STYLE_TRAITS, formatting
from cellsense.structure.relations import links, texts
from cellsense.structure.relations.kinship import label_kin, line_kin
from cellsense.structure.relations.lines import LabelledLines
from cellsense.structure.relations.profiles import MOST_WITNESSES, profiles_of, twin_traits
from cellsense.structure.relations.texts import read_label
from cellsense.structure.totals.finder import TotalFinder
from cellsense.structure.wording import label_cues, label_keys
from cellsense.text.cues import Cue
from cellsense.text.periods import parse_period
from cellsense.text.vocabulary import load_vocabulary, unit_length

FEATURE_VERSION = 1
SLOT_TRAITS, LINE_TRAITS = texts.TRAITS + STYLE_TRAITS + 45, 96
_LABEL_COLUMNS = 3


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
    line_kin: Ints  # [lines, LINE_KINSHIPS]: equal for the lines of a group
    label_kin: Ints  # [lines, levels, LABEL_KINSHIPS]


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
    profiles = profiles_of(lines, chosen)
    own = [
        *_place_traits(lines, chosen),
        *_sum_traits(lines, sums, chosen),
        *profiles.traits,
        *twin_traits(label_keys(lines.values, lines.leaves[chosen]), profiles),
    ]
    traits = np.empty((LINE_TRAITS, len(chosen)), np.float32)
    traits[: len(own)], traits.T[:, len(own) :] = own, _table_traits(lines)
    firsts = text_ids[np.arange(len(chosen)), (cells >= 0).argmax(1)]
    codes = np.array([text.code for text in read])[firsts]
    capitals = np.array([text.is_upper for text in read])[firsts]
    wording = links.Wording(unit_length(vectors.sum(1)), keys[..., -1].max(1), codes, capitals)
    if lines.axis:
        candidates, pairs = links.no_links(len(chosen))
    else:
        candidates, pairs = links.describe_links(lines, sums, chosen, wording, profiles.formats)
    bags = np.array([text.bag for text in read])
    shapes = keys[..., 1]
    kin = (
        line_kin(lines, chosen, wording.looks(lines.looks[chosen]), shapes),
        label_kin(cells, shapes),
    )
    return Features(slots, traits.T, text_ids, corner_ids, meanings, bags, candidates, pairs, *kin)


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
            both * np.vecdot(vectors[at], vectors),
            *(both[..., None] & (keys[at] == keys))[..., :4].transpose(2, 0, 1),
        ]
    labelled = np.maximum(starts.sum(0), 1)
    texts = (keys[..., :4].transpose(2, 0, 1) * depth + level) * 4 + np.arange(4)[:, None, None]
    shares = like_counts(texts, starts[None].repeat(4, 0))
    earlier = np.minimum(before, count - 1), level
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
        np.abs(numbers - numbers[earlier]) == 1,
        np.log1p(indents) / 2,
        *neighbours,
        np.log1p(shares[0]) / 2,
        *shares / labelled,
        np.vecdot(vectors, unit_length(vectors.sum(0))),
        level == 0,
        level == depth - 1,
        starts.sum(0) / count,
        (filled & ~starts).any(0),
        (starts / np.maximum(shares[0], 1)).sum(0) / labelled,
        has_inner,
        filled.cumsum(1) - filled > 0,
        starts.cumsum(1) - starts > 0,
        # Inner labels that recur need an outer one to tell them apart, but not within one span.
        np.log1p(like_counts(inner * depth + level, has_inner)) / 2,
        like_counts((inner * 1021 + spans) * depth + level, has_inner) > 1,
        has_inner & (inner[earlier] == inner),
        has_inner[earlier] & (before < count),
        starts & (before < count) & (after - line == line - before),  # labels at equal distances
        (after < count) & (before < count) & (after - line < line - before),
        (after < count) & (before < count) & (after - line > line - before),
    ]
    stacked = np.empty((len(traits), count, depth), np.float32)
    for layer, trait in zip(stacked, traits, strict=True):
        layer[:] = trait
    return stacked.transpose(1, 2, 0)


def _place_traits(lines: LabelledLines, chosen: Ints) -> list[Floats | Bools]:
    outline, indents = lines.outline[chosen], lines.indents[chosen].max(1)
    looks = lines.looks[chosen]
    return [
        0.6**chosen,
        0.6 ** (len(lines) - 1 - chosen),
        _gaps(rises(lines.places)[chosen]),
        _gaps(next_rises(lines.places)[chosen]),
        rises(np.concatenate([[-1], chosen]))[1:] > 1,
        lines.is_header[chosen],
        lines.has_values[chosen],
        lines.last_level[chosen] < 0,
        outline / 3,
        np.sign(next_rises(outline)),
        np.tanh(next_rises(indents) / 2),
        is_new(looks),
        like_counts(looks, np.ones(len(looks), bool)) / len(looks),
    ]


def _gaps(distances: Ints) -> Floats:
    """Measure the blank lines within distances, up to two."""
    return np.minimum(np.maximum(distances - 1, 0), 2) / 2


def _sum_traits(lines: LabelledLines, sums: TotalFinder, chosen: Ints) -> list[Floats | Bools]:
    found = np.zeros((6, len(lines)), np.float32)
    for line, parts in sums.parts.items():
        found[:4, line] = parts[0] < line, parts[0] > line, len(parts) == 2, np.log(len(parts)) / 3
        found[4, parts] = 1
    for parts in sums.other_breakdowns:
        found[5, parts] = 1
    cues = sums.cues[chosen]
    trees = lines.apparent_parents if not lines.axis else np.full((2, len(lines)), -1)
    as_parent, cover = np.zeros((2, 2, len(chosen)))
    for place in indices((trees >= 0).any(1)).tolist():
        as_parent[place] = sums.bits_as_parents(trees[place])[chosen]
        cover[place] = sums.cover_as_parents(trees[place])[chosen]
    is_parent = np.zeros((2, len(lines) + 1), bool)
    is_parent[[[0], [1]], trees] = True
    is_proven = np.zeros(len(lines), bool)
    is_proven[list(sums.beyond_doubt)] = True
    among_values = label_cues(lines.values, lines.body[chosen, :_LABEL_COLUMNS])
    among_values = np.bitwise_or.reduce(among_values, 1)
    return [
        *found[:, chosen],
        *(trees[:, chosen] >= 0),
        *is_parent[:, chosen],
        *np.tanh(as_parent / 6),
        *np.tanh(as_parent / 30),
        *np.exp(-20 * np.abs(cover - 1)),
        *(cover > 1.05),
        is_proven[chosen],
        among_values & Cue.TOTAL_ALONE > 0,
        among_values & Cue.TOTAL_WORD > 0,
        *np.tanh(sums.bits[:, chosen] / 8),
        *np.tanh(sums.bits[:, chosen] / 40),
        *(cues & cue > 0 for cue in (Cue.TOTAL_WORD, Cue.TOTAL_ALONE, Cue.ALL)),
    ]


def _table_traits(lines: LabelledLines) -> list[float]:
    values, sheet = lines.values, lines.values.sheet
    crossing = lines.crossing[:: len(lines.crossing) // MOST_WITNESSES + 1]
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
        sum(parse_period(text[:LONGEST_READ]) is not None for text in some) / max(len(some), 1),
        np.count_nonzero(lines.has_values) / len(lines),
        bool(lines.indents.any()),
    ]
