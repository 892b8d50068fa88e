"""Join words into phrases: pieces of a line that are sure to lie in one cell or paragraph."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.readers.pdf.borders import Borders, find_borders
from cellsense.readers.pdf.page import Page, Words, turned

Runs = tuple[tuple[int, int], ...]

_ASCENT, _DESCENT = 0.75, 0.2  # in ems, as all that follow
_NO_SPACE, _SPACE, _WIDE_SPACE, _OVERLAP = 0.08, 0.42, 0.7, 0.35
_SAME_LINE = 0.3
_WIDEST_AMOUNT = 12
_CURRENCIES = {"$", "US$", "£", "¥", "￥"}  # a euro sign often follows its amount
_AMOUNT = re.compile(r"[-−(]?\.?\d|[-–—]+$")
_TYPED_RULE = re.compile(r"[-_=─━—]{5,}")
_LEADER = re.compile(r"(?:[.·] ?){4,}$|…{2,}\.*$")


@dataclass(frozen=True, eq=False)
class Phrases:
    """The phrases of a page, in the order in which the file draws them."""

    texts: list[str]
    raised: list[Runs]  # the superscripts in each text
    boxes: Floats
    sizes: Floats
    bold: Bools
    italic: Bools
    is_turned: Bools
    has_leader: Bools  # a row of dots follows it
    is_detached: Bools
    lines: Ints  # numbered from the top; phrases on one baseline share a line
    first_words: Ints

    def __len__(self) -> int:
        return len(self.texts)


def find_phrases(page: Page) -> tuple[Phrases, Borders]:
    """Find a page's phrases and borders. Dot leaders go, and a row of dashes is a border."""
    words = page.words
    baselines, sizes, is_raised = _on_their_lines(words)
    upright = [words.starts, baselines - _ASCENT * sizes, words.stops, baselines + _DESCENT * sizes]
    boxes = turned(np.stack(upright, 1), -words.turns)
    texts, is_rule, has_leader = _without_fillers(words, boxes)
    rules = boxes[is_rule]
    rules[:, 1] = rules[:, 3] = (rules[:, 1] + rules[:, 3]) / 2
    patches = np.concatenate([page.drawing.patches, rules])
    shades = np.append(page.drawing.shades, np.zeros(len(rules), np.intp))
    borders = find_borders(patches, shades, page.width, page.height)

    kept = np.flatnonzero(np.array(list(map(bool, texts)), bool))
    texts = [texts[index] for index in kept.tolist()]
    boxes, sizes, is_raised = boxes[kept], sizes[kept], is_raised[kept]
    gaps = (words.starts[kept][1:] - words.stops[kept][:-1]) / sizes[1:]
    is_joined = (gaps > -_OVERLAP) & (gaps < _widest_spaces(texts))
    is_joined &= ~(words.is_detached[kept][1:] & (gaps > _NO_SPACE))
    is_joined |= _is_one_amount(texts, gaps)
    is_joined &= np.abs(np.diff(baselines[kept])) < _SAME_LINE * sizes[1:]
    is_joined &= (np.diff(words.turns[kept]) == 0) & ~has_leader[kept][:-1]
    is_joined &= ~_is_ruled_off(boxes, is_joined & (gaps > _NO_SPACE), borders)
    firsts = np.flatnonzero(np.append(True, ~is_joined)[: len(kept)])
    lasts = np.append(firsts[1:], len(kept))[: len(firsts)] - 1
    spaces = np.append(False, is_joined & (gaps > _NO_SPACE)).tolist()
    pieces = [" " + text if space else text for text, space in zip(texts, spaces, strict=False)]
    spans = list(zip(firsts.tolist(), (lasts + 1).tolist(), strict=True))
    raised: list[Runs] = [()] * len(spans)
    for word in np.flatnonzero(is_raised).tolist():
        phrase = int(firsts.searchsorted(word, "right")) - 1
        stop = sum(map(len, pieces[spans[phrase][0] : word + 1]))
        raised[phrase] += ((stop - len(texts[word]), stop),)
    boxes = np.hstack(
        [np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)]
    )
    sizes = np.maximum.reduceat(sizes, firsts)
    return Phrases(
        texts=["".join(pieces[start:stop]) for start, stop in spans],
        raised=raised,
        boxes=boxes,
        sizes=sizes,
        bold=np.logical_and.reduceat(words.bold[kept] | is_raised, firsts),
        italic=np.logical_and.reduceat(words.italic[kept] | is_raised, firsts),
        is_turned=words.turns[kept[firsts]] > 0,
        has_leader=has_leader[kept[lasts]],
        is_detached=words.is_detached[kept[firsts]],
        lines=number_lines(boxes, sizes),
        first_words=kept[firsts],
    ), borders


def number_lines(boxes: Floats, sizes: Floats) -> Ints:
    """Number the baselines of some boxes from the top."""
    baselines = boxes[:, 3] - _DESCENT * sizes
    lines, line, start = np.zeros(len(boxes), np.intp), -1, -np.inf
    order = np.argsort(baselines, kind="stable")
    numbers = []
    for baseline, size in zip(baselines[order].tolist(), sizes[order].tolist(), strict=True):
        if baseline - start > _SAME_LINE * size:
            line, start = line + 1, baseline
        numbers.append(line)
    lines[order] = numbers
    return lines


def _on_their_lines(words: Words) -> tuple[Floats, Floats, Bools]:
    """Give superscripts and subscripts the baseline and size of the word that they touch."""
    baselines, sizes = words.baselines.copy(), words.sizes.copy()
    is_raised = np.zeros(len(sizes), bool)
    gaps = words.starts[1:] - words.stops[:-1]
    befores, afters = np.arange(len(gaps)), np.arange(len(gaps)) + 1
    # A mark before its word; then after it, twice, since one mark may follow another.
    for marks, hosts in ((befores, afters), (afters, befores), (afters, befores)):
        rises = (baselines[hosts] - words.baselines[marks]) / sizes[hosts]
        is_mark = (np.abs(gaps) < _SPACE * sizes[hosts]) & (words.sizes[marks] < 0.9 * sizes[hosts])
        is_mark &= (rises > -0.35) & (rises < 0.65) & (np.abs(rises) > 0.08)
        is_raised[marks[is_mark]] = rises[is_mark] > 0
        baselines[marks[is_mark]] = baselines[hosts[is_mark]]
        sizes[marks[is_mark]] = sizes[hosts[is_mark]]
    return baselines, sizes, is_raised


def _without_fillers(words: Words, boxes: Floats) -> tuple[list[str], Bools, Bools]:
    """Blank the typed rules and the dot leaders, and cut the latter off the words' boxes too."""
    texts = list(words.texts)
    is_rule, has_leader = np.zeros((2, len(texts)), bool)
    dots: list[int] = []  # a leader may have a space after each dot
    for index in [index for index, text in enumerate(texts) if text[-1] in ".·…-_=─━—"]:
        text = texts[index]
        if _TYPED_RULE.fullmatch(text):
            texts[index], is_rule[index] = "", True
        elif leader := _LEADER.search(text):
            texts[index] = text[: leader.start()]
            dot = min(0.28 * words.sizes[index], (boxes[index, 2] - boxes[index, 0]) / len(text))
            if (boxes[index, 2] - boxes[index, 0]) / len(text) > 0.55 * words.sizes[index]:
                dot = (boxes[index, 2] - boxes[index, 0]) / len(text)
            boxes[index, 2] -= dot * len(leader[0])
            has_leader[max(index - (not texts[index]), 0)] = True
        elif text in ".·":
            follows = dots and dots[-1] == index - 1
            is_near = follows and abs(boxes[index, 0] - boxes[index - 1, 2]) < words.sizes[index]
            dots = [*dots[-3:], index] if is_near else [index]
            if len(dots) == 4:
                has_leader[max(dots[0] - 1, 0)] = True
                for dot_index in dots:
                    texts[dot_index] = ""
    return texts, is_rule, has_leader


def _widest_spaces(texts: list[str]) -> Floats:
    """Give the widest gap before each word but the first that is surely a space, in ems.

    Justified and typewritten text has wide spaces, but so has a tight table. What follows a
    number is left apart, for the network to decide, unless it is in lower case.
    """
    is_lower = np.array([text[0].islower() for text in texts], bool)
    ends = np.array([text[-1] in "0123456789%)" for text in texts], bool)
    return np.where(is_lower[1:], _WIDE_SPACE, np.where(ends[:-1], _NO_SPACE, _SPACE))


def _is_one_amount(texts: list[str], gaps: Floats) -> Bools:
    """Find the currency signs that statements set at the left of a cell, far from their amount."""
    pairs = [sign in _CURRENCIES and bool(_AMOUNT.match(text)) for sign, text in pairwise(texts)]
    is_amount: Bools = np.array(pairs, bool) & (gaps > 0) & (gaps < _WIDEST_AMOUNT)
    return is_amount


def _is_ruled_off(boxes: Floats, is_asked: Bools, borders: Borders) -> Bools:
    """Say whether a border runs down between each word and the next."""
    pairs, (xs, tops, bottoms) = np.flatnonzero(is_asked), borders.down.T
    middles = (boxes[pairs, 1, None] + boxes[pairs, 3, None]) / 2
    is_between = (xs > boxes[pairs, 2, None] - 1) & (xs < boxes[pairs + 1, 0, None] + 1)
    is_ruled = np.zeros(len(is_asked), bool)
    is_ruled[pairs] = (is_between & (tops < middles) & (bottoms > middles)).any(1)
    return is_ruled
