"""Turn a typeset page into the inputs and labels of both networks."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.readers.pdf.graph import RIGHT, Graph
from cellsense.readers.pdf.lattice import Lattice, cut_lattice
from cellsense.readers.pdf.page_graph import page_graph
from cellsense.readers.pdf.phrases import find_phrases
from cellsense.readers.pdf.slot_graph import slot_graph
from cellsense.training.pdf.canvas import Canvas, PrintedTable


class Example(NamedTuple):
    """A graph with its labels."""

    graph: Graph
    classes: Ints  # [nodes]: a phrase's role, or whether a slot is in the header
    links: Ints  # [nodes, 4, 2]: the two answers for each neighbour


def examples_of(canvas: Canvas) -> Iterator[tuple[str, Example]]:
    """Give the example of the page, and that of each table, under the name of its network."""
    _roughen(canvas)
    page, parts = canvas.page()
    phrases, borders = find_phrases(page)
    if not len(phrases):
        return
    graph, parts = page_graph(page, phrases, borders), parts[phrases.first_words]
    roles, blocks = np.array(canvas.parts)[parts].T
    links = np.stack([ids[graph.neighbours] == ids[:, None] for ids in (blocks, parts)], 2)
    yield "page", _example(graph, roles, links)
    # The page's network will be wrong about some gaps.
    is_wrong = np.random.default_rng(len(parts)).random(len(parts)) < canvas.dice.pick(
        {0: 4, 0.02: 1}
    )
    joins = (links[:, RIGHT, 1] ^ is_wrong).astype(float)
    for table in canvas.tables:
        inside = np.flatnonzero(blocks == table.block)
        if len(inside) > 2:
            lattice = cut_lattice(phrases, borders, inside, graph.neighbours[:, RIGHT], joins)
            slots = slot_graph(lattice, phrases, borders)
            cells, rows, is_header = _slot_labels(lattice, table, parts[lattice.phrases])
            same = [ids[slots.neighbours] == ids[:, None] for ids in (cells, rows)]
            yield "table", _example(slots, is_header, np.stack(same, 2))


def _example(graph: Graph, classes: Ints, links: Ints) -> Example:
    features = np.ascontiguousarray(graph.features, np.float16)
    graph = Graph(features, graph.neighbours.astype(np.int32), graph.groups.astype(np.int32))
    return Example(graph, classes.astype(np.int8), links.astype(np.int8))


def _roughen(canvas: Canvas) -> None:
    """Do as some programs do: name no bold font, place words unevenly, draw blocks out of order."""
    dice, words = canvas.dice, canvas.words
    if dice.chance(0.15):
        words[:] = [word._replace(bold=False, italic=False) for word in words]
    if dice.chance(0.3):
        shifts = [(dice.gauss(0, 0.3), dice.gauss(0, 0.35)) for _ in canvas.parts]
        for index, word in enumerate(words):
            x, y = shifts[word.part]
            words[index] = word._replace(
                start=word.start + x, stop=word.stop + x, baseline=word.baseline + y
            )
    if dice.chance(0.3):
        _decorate(canvas)
    if dice.chance(0.2):
        places = [dice.random() for _ in canvas.parts]
        words.sort(key=lambda word: places[canvas.parts[word.part].block])


def _decorate(canvas: Canvas) -> None:
    """Add images and curves that say nothing: a backdrop in strips, a watermark, logos, icons."""
    dice, width, height = canvas.dice, canvas.width, canvas.height
    kind = dice.pick({"strips": 1, "patches": 2, "icons": 1, "panels": 1})
    if kind == "strips":
        edges = np.linspace(0, height, dice.randint(3, 12)).tolist()
        canvas.figures += [(0, top, width, bottom) for top, bottom in pairwise(edges)]
    elif kind == "panels":
        canvas.figures += [
            (t.xs[0], t.ys[0], t.xs[-1], dice.choice(t.ys[1:])) for t in canvas.tables
        ]
    else:
        for _ in range(dice.count(1, 30 if kind == "icons" else 4)):
            x, y = dice.uniform(0, width), dice.uniform(0, height)
            reach = dice.uniform(2, 8) if kind == "icons" else dice.uniform(20, 220)
            canvas.figures.append((x - reach, y - reach, x + reach, y + reach))


def _slot_labels(lattice: Lattice, table: PrintedTable, parts: Ints) -> tuple[Ints, Ints, Ints]:
    """Give each slot's cell and row, and whether it is in the header."""
    (height, width), owners = lattice.shape, table.parts
    spots = {part: np.nonzero(owners == part) for part in set(parts.tolist())}
    top, left, bottom, right = np.array(
        [
            (rows[0], columns[0], rows[-1], columns[-1])
            for rows, columns in map(spots.__getitem__, parts.tolist())
        ]
    ).T
    rows = table.ys[1:-1].searchsorted(lattice.middles)
    columns = table.xs[1:-1].searchsorted((lattice.xs[:-1] + lattice.xs[1:]) / 2)
    for column in range(width):
        if (is_own := (lattice.columns == column) & (left == right)).any():
            columns[column] = np.bincount(left[is_own]).argmax()
    # A line with only the text of tall cells, between two rows, is a row of its own.
    stated = np.full(height, -1)
    stated[lattice.lines[top == bottom]] = top[top == bottom]
    before = np.maximum.accumulate(stated)
    after = np.minimum.accumulate(np.where(stated < 0, len(owners), stated)[::-1])[::-1]
    is_between = (stated < 0) & (before != after) & (before >= 0) & (after < len(owners))
    rows = np.where(is_between, rows, np.where(before >= 0, before, after)).clip(0, len(owners) - 1)
    cells = owners[np.ix_(rows, columns)]
    for line in np.flatnonzero(is_between):
        is_spanned = owners[before[line], columns] == owners[after[line], columns]
        is_spanned |= after[line] - before[line] > 1
        cells[line] = np.where(
            is_spanned, cells[line], -owners.size - 1 - before[line] * width - np.arange(width)
        )
    cells[lattice.lines, lattice.columns] = parts
    groups = np.where(is_between, -1 - before, rows)
    return (
        cells.ravel(),
        groups.repeat(width),
        (rows < table.header_rows).repeat(width).astype(np.intp),
    )
