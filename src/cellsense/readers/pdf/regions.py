"""Divide a page into tables and paragraphs, and give each table its title and notes."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats, Ints
from cellsense.readers.pdf import page_graph as said
from cellsense.readers.pdf.cells import PageTable, merge_slots
from cellsense.readers.pdf.graph import RIGHT, components, members
from cellsense.readers.pdf.lattice import Lattice, cut_lattice
from cellsense.readers.pdf.model import Chances, predict
from cellsense.readers.pdf.page import Page, centres, hull
from cellsense.readers.pdf.passages import Joiner, Passage
from cellsense.readers.pdf.phrases import find_phrases
from cellsense.readers.pdf.slot_graph import slot_graph
from cellsense.text.cues import Cue, cues_of

_SURE_LINK = 0.98
_NEXT_LINE = 2.2  # in heights of a line; a link that reaches farther is never sure
_SURE_TABLE = 0.75  # the least mean chance of a table's phrases
_FARTHEST_CAPTION = 4  # in ems, from its table or from the caption before it
_EDGE = 0.05  # of a page's height
_FARTHEST_HEADING = 2.5


class Paragraph(NamedTuple):
    """Text outside the tables."""

    passage: Passage
    role: int


@dataclass(eq=False)
class Regions:
    """What a page holds, in reading order."""

    tables: list[PageTable]
    paragraphs: list[Paragraph]


def find_regions(page: Page, before: Regions | None = None) -> Regions:
    """Read a page, knowing what the one before it held."""
    phrases, borders = find_phrases(page)
    if not len(phrases):
        return Regions([], [])
    graph, joiner = said.page_graph(page, phrases, borders), Joiner(phrases)
    chances = predict("page", graph)
    if before:
        chances.classes[_is_running(phrases.boxes, before, page.height)] = np.equal(
            said.ROLES, said.FURNITURE
        )
    rights, joins = graph.neighbours[:, RIGHT], chances.links[:, RIGHT, said.SAME_CELL]
    tables, is_free = [], np.ones(len(phrases), bool)
    groups, is_spare = _table_phrases(phrases.boxes, graph.neighbours, chances)
    for inside in groups:
        lattice = cut_lattice(phrases, borders, inside, rights, joins)
        if len(header := _missed_header(lattice, phrases.boxes, is_spare, joins)):
            inside = np.append(inside, header)
            is_spare[header] = False
            lattice = cut_lattice(phrases, borders, inside, rights, joins)
        if min(lattice.shape) > 1:
            table = merge_slots(
                lattice, predict("table", slot_graph(lattice, phrases, borders)), joiner
            )
            if min(table.shape) > 1 and len(table.cells) > 3:
                tables.append(table)
                is_free[inside] = False
    is_linked = (
        (chances.links[..., said.SAME_CELL] > 0.5) & is_free[:, None] & is_free[graph.neighbours]
    )
    labels = components(len(phrases), np.nonzero(is_linked)[0], graph.neighbours[is_linked])
    roles = chances.classes * (np.array(said.ROLES) != said.TABLE)
    paragraphs = [
        _paragraph(joiner.join(group.tolist()), roles[group].sum(0))
        for group in members(labels)
        if is_free[group[0]]
    ]
    tables = sorted(tables, key=lambda one: (sum(t.ys[-1] <= one.ys[0] for t in tables), one.xs[0]))
    return Regions(tables, _attach_captions(tables, paragraphs))


def _is_running(boxes: Floats, before: Regions, height: float) -> Bools:
    """Find the phrases at a page's very edge that lie where the last page had its furniture."""
    ys = centres(boxes)[:, 1]
    is_running = np.zeros(len(boxes), bool)
    for passage, role in before.paragraphs:
        if role == said.FURNITURE and passage.box[3] - passage.box[1] < _EDGE * height:
            is_running |= (ys > passage.box[1]) & (ys < passage.box[3])
    is_running &= np.minimum(ys, height - ys) < _EDGE * height
    return is_running


def _paragraph(passage: Passage, votes: Floats) -> Paragraph:
    """Give a text its role. The network cannot see a table from a note that is not under it."""
    role = int(votes.argmax())
    is_note = role == said.TEXT and cues_of(passage.text[:20]) & Cue.NOTE
    return Paragraph(passage, said.NOTE if is_note else role)


def _table_phrases(boxes: Floats, neighbours: Ints, chances: Chances) -> tuple[list[Ints], Bools]:
    """Group the phrases of each table, and flag the rest. A table takes all in its rectangle."""
    in_table = chances.classes[:, said.TABLE]
    is_cell = in_table > 0.5
    is_pair = (
        is_cell[:, None] & is_cell[neighbours] & (neighbours != np.arange(len(boxes))[:, None])
    )
    ones, others = np.nonzero(is_pair)[0], neighbours[is_pair]
    links = chances.links[..., said.SAME_BLOCK][is_pair]
    rises = np.abs(boxes[ones, 3] - boxes[others, 3]) / (boxes[ones, 3] - boxes[ones, 1])
    is_sure = (links > _SURE_LINK) & (rises < _NEXT_LINE)
    labels = components(len(boxes), ones[is_sure], others[is_sure])
    # The other links vote, so that a single wrong one does not fuse two tables.
    while (is_open := labels[ones] != labels[others]).any():
        ends = np.sort([labels[ones[is_open]], labels[others[is_open]]], axis=0)
        pairs, places = np.unique(ends[0] * len(boxes) + ends[1], return_inverse=True)
        votes = np.bincount(places, links[is_open] - 0.5)
        if votes.max() <= 0:
            break
        first, second = divmod(pairs[votes.argmax()], len(boxes))
        labels[labels == second] = first
    groups = [group for group in members(labels) if is_cell[group[0]] and len(group) > 1]
    middles, is_free = centres(boxes), np.ones(len(boxes), bool)
    found: list[Ints] = []
    for area in _without_overlaps([hull(boxes[group]) for group in groups]):
        inside = np.flatnonzero(is_free & ((middles > area[:2]) & (middles < area[2:])).all(1))
        has_lines = len(inside) > 3 and middles[inside, 1].max() > boxes[inside, 3].min()
        if has_lines and in_table[inside].mean() > _SURE_TABLE:
            is_free[inside] = False
            found.append(inside)
    return found, is_free


def _missed_header(lattice: Lattice, boxes: Floats, is_spare: Bools, joins: Floats) -> Ints:
    """Find a line just above a table that has a text of its own for nearly every column.

    Short names at the left of their columns, over numbers at the right, have no neighbours below.
    """
    top, height = lattice.tops[0], lattice.bottoms[0] - lattice.tops[0]
    is_above = (boxes[:, 3] < top + height / 2) & (boxes[:, 3] > top - height)
    is_above &= (boxes[:, 0] > lattice.xs[0] - 6 * height) & (
        boxes[:, 2] < lattice.xs[-1] + 6 * height
    )
    line = np.flatnonzero(is_spare & is_above)
    return line if (joins[line] < 0.5).sum() >= max(4, 0.8 * lattice.shape[1]) else line[:0]


def _without_overlaps(areas: list[Floats]) -> list[Floats]:
    apart: list[Floats] = []
    while areas:
        area = areas.pop()
        for index, other in enumerate(apart):
            if (np.minimum(area[2:], other[2:]) - np.maximum(area[:2], other[:2]) > 2).all():
                areas.append(hull(np.stack([area, apart.pop(index)])))
                break
        else:
            apart.append(area)
    return apart


def _attach_captions(tables: list[PageTable], paragraphs: list[Paragraph]) -> list[Paragraph]:
    """Give each caption to the nearest table that it adjoins, and return the other paragraphs."""
    captions = [each for each in paragraphs if each.role in (said.TITLE, said.NOTE)]
    reaches = {table: [table.ys[0], table.ys[-1]] for table in tables}
    taken = set()
    while tables and captions:
        distance, is_below, _, caption, table = min(
            (
                (*_distance(caption, table, *reaches[table]), order, caption, table)
                for order, caption in enumerate(captions)
                for table in tables
            ),
            key=lambda option: option[:3],
        )
        if distance > _FARTHEST_CAPTION:
            break
        captions.remove(caption)
        taken.add(caption)
        reaches[table][is_below] = caption.passage.box[3 if is_below else 1]
        (table.titles if caption.role == said.TITLE else table.notes).append(caption.passage)
    for table in tables:
        for passages in (table.titles, table.notes):
            passages.sort(key=lambda passage: (round(passage.box[1] / 3), passage.start))
    return [each for each in paragraphs if each not in taken]


def adopt_heading(table: PageTable, paragraphs: list[Paragraph]) -> None:
    """Make the heading just above a table its title, if it has none, or only a line of units."""
    if any(not cues_of(title.text) & Cue.UNIT for title in table.titles):
        return
    top = min([table.ys[0], *(title.box[1] for title in table.titles)])
    above = [
        each
        for each in paragraphs
        if each.passage.box[3] < top + 1 and each.passage.start < table.xs[-1]
    ]
    if nearest := max(above, key=lambda each: each.passage.box[3], default=None):
        text, size, box = nearest.passage.text, nearest.passage.size, nearest.passage.box
        is_heading = box[3] - box[1] < 1.5 * size and text[-1] not in ".。"
        if is_heading and nearest.role == said.TEXT and top - box[3] < _FARTHEST_HEADING * size:
            paragraphs.remove(nearest)
            table.titles.insert(0, nearest.passage)


def _distance(
    caption: Paragraph, table: PageTable, upper: float, lower: float
) -> tuple[float, bool]:
    """Give how far a caption is from a table and the captions that it has, and if it is below."""
    left, top, right, bottom = caption.passage.box
    is_below = top > table.ys[0]
    if not is_below and caption.role == said.NOTE:
        return np.inf, False
    gap = max(top - lower if is_below else upper - bottom, 0)
    aside = max(table.xs[0] - right, left - table.xs[-1], 0) / 8
    # A title is more often above its table than below it.
    return (gap + aside) / caption.passage.size + 1.5 * (
        is_below and caption.role == said.TITLE
    ), bool(is_below)
