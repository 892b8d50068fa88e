"""Typeset charts and diagrams, whose labels line up as a table's cells do."""

import math

import numpy as np

from cellsense.readers.pdf.page_graph import TEXT
from cellsense.training.pdf.canvas import Area, Canvas, Font
from cellsense.training.pdf.corpus import Corpus


def draw_figure(canvas: Canvas, corpus: Corpus, area: Area, font: Font) -> None:
    """Fill an area with a figure."""
    dice = canvas.dice
    font = font._replace(
        size=font.size * dice.uniform(0.55, 1), bold=dice.chance(0.25), leading=1.2
    )
    if dice.chance(0.2):
        canvas.fill(*area, dice.randint(190, 245))
    if dice.chance(0.5):
        canvas.frame(*area)
    area = Area(area.left + 5, area.top + 5, area.right - 5, area.bottom - 5)
    if dice.chance(0.35):
        title = corpus.phrase(dice, dice.count(2, 10))
        area = area.below(
            canvas.paragraph(title, area, font._replace(bold=True), TEXT, "center") + 4
        )
    kind = dice.pick({_chart: 7, _pie: 1.2, _diagram: 1.5, _picture: 1})
    kind(canvas, corpus, area, font)


def _names(canvas: Canvas, corpus: Corpus, count: int, longest: int) -> list[str]:
    dice = canvas.dice
    if dice.chance(0.45):
        year, form = (
            dice.randint(1960, 2010),
            dice.choice(("{0}", "{0}", "Q1 {0}", "{1}", "{1}-{2}")),
        )
        return [form.format(year + i, 5 * i, 5 * i + 4) for i in range(count)]
    return [dice.choice(corpus.labels)[:longest] for _ in range(count)]


def _legend(canvas: Canvas, corpus: Corpus, area: Area, font: Font, count: int) -> Area:
    """Put a legend beside, under or inside a plot, and give the room that is left."""
    dice, em = canvas.dice, font.size
    place, longest = (
        dice.pick({"right": 3, "below": 4, "inside": 1, None: 2}),
        8 if corpus.is_chinese else 18,
    )
    if place is None or area.width < 30 * em:
        return area
    columns = min(dice.randint(2, 5), int(area.width / em / 12)) if place == "below" else 1
    height = math.ceil(count / columns) * 1.5 * em
    left = area.left + 2 * em if place == "below" else area.right - 12 * em
    top = area.bottom - height if place == "below" else area.top + dice.uniform(0, 3 * em)
    for index, name in enumerate(_names(canvas, corpus, count, longest)):
        x, y = left + index % columns * 11.5 * em, top + (index // columns + 0.7) * 1.5 * em
        canvas.fill(x, y - 0.6 * em, x + 0.7 * em, y - 0.6 * em * (count % 2), dice.randint(0, 220))
        canvas.label(name, x + 1.2 * em, y, font, TEXT)
    if dice.chance(0.4):
        canvas.frame(left - 3, top - 2, left + columns * 11.5 * em, top + height + 2)
    if place == "below":
        return area._replace(bottom=top - em)
    return area._replace(right=left - em) if place == "right" else area


def _chart(canvas: Canvas, corpus: Corpus, area: Area, font: Font) -> None:
    dice, em = canvas.dice, font.size
    series, is_sideways = dice.count(1, 5), dice.chance(0.3)
    area = _legend(canvas, corpus, area, font, series + dice.count(1, 3) - 1)
    has_right_axis = not is_sideways and dice.chance(0.2)
    margin = min((12 if is_sideways else 5) * em, area.width / 2)
    plot = Area(
        area.left + margin,
        area.top + em,
        area.right - (3 * has_right_axis + 1) * em,
        area.bottom - 4 * em,
    )
    if plot.bottom - plot.top < 4 * em or plot.width < 6 * em:
        return
    if dice.chance(0.25):
        canvas.fill(*plot, dice.randint(180, 240))
    if dice.chance(0.5):
        canvas.frame(*plot)
    canvas.fill(plot.left, plot.bottom, plot.right, plot.bottom)
    _value_axis(canvas, plot, font, is_sideways=is_sideways, is_doubled=has_right_axis)
    length = plot.bottom - plot.top if is_sideways else plot.width
    count = max(2, min(dice.count(3, 24), int(length / em / (1.3 if is_sideways else 2.6))))
    step, is_turned, is_gridded = length / count, dice.chance(0.2), dice.chance(0.2)
    longest = (int(margin / em) if is_sideways else max(int(step / em), 3)) * (
        1 if corpus.is_chinese else 2
    )
    for index, name in enumerate(_names(canvas, corpus, count, longest - 2)):
        x = plot.left + (index + 0.5) * step
        if is_sideways:
            canvas.label(
                name, plot.left - em / 2, plot.top + (index + 0.5) * step + em / 3, font, TEXT, 1
            )
        elif is_turned:
            canvas.begin(TEXT)
            words = name[:6].split()
            canvas.line(words, x, plot.bottom + em / 2 + font.measure(words), font, turns=1)
        else:
            room = Area(x - step / 2, plot.bottom + em / 2, x + step / 2, area.bottom)
            canvas.paragraph(name + f" {name}" * (series == 2), room, font, TEXT, "center")
        if is_gridded and not is_sideways:
            canvas.fill(x - step / 2, plot.top, x - step / 2, plot.bottom)
    if dice.chance(0.5):
        canvas.begin(TEXT)
        canvas.line(
            dice.choice(corpus.headers).split()[:3],
            area.left + em,
            plot.bottom - 2 * em,
            font,
            turns=1,
        )
    if dice.chance(0.3):
        canvas.label(
            dice.choice(corpus.headers)[:30],
            plot.left + plot.width / 2,
            area.bottom,
            font,
            TEXT,
            0.5,
        )
    _marks(canvas, plot, font, count, series, is_sideways=is_sideways)


def _value_axis(
    canvas: Canvas, plot: Area, font: Font, *, is_sideways: bool, is_doubled: bool
) -> None:
    dice, em = canvas.dice, font.size
    length = plot.width / 2.5 if is_sideways else plot.bottom - plot.top
    count, unit = (
        max(2, min(dice.randint(4, 11), int(length / em / 1.3))),
        dice.choice((0.5, 1, 2, 5, 10, 20, 500)),
    )
    form, has_grid = dice.choice(("{:g}", "{:g}", "{:g}%", "{:,.1f}", "${:,g}")), dice.chance(0.6)
    for is_right in range(1 + is_doubled):
        for index in range(count + 1):
            text = form.format(index * unit * (1 + is_right))
            x = plot.left + plot.width * index / count
            y = plot.bottom - (plot.bottom - plot.top) * index / count
            if is_sideways:
                canvas.label(text, x, plot.bottom + 1.4 * em, font, TEXT, 0.5)
                canvas.fill(x, plot.top if has_grid else plot.bottom - 3, x, plot.bottom)
            else:
                x = plot.right + em / 2 if is_right else plot.left - em / 2
                canvas.label(text, x, y + em / 3, font, TEXT, 1 - is_right)
                canvas.fill(plot.left, y, plot.right if has_grid else plot.left + 3, y)


def _marks(
    canvas: Canvas, plot: Area, font: Font, count: int, series: int, *, is_sideways: bool
) -> None:
    """Draw bars or lines, perhaps with their values."""
    dice, em = canvas.dice, font.size
    kind = dice.pick({"bars": 3, "stacks": 2, "lines": 0 if is_sideways else 4})
    height = plot.bottom - plot.top
    length, reach = (height, plot.width) if is_sideways else (plot.width, height)
    step, form = length / count, dice.choice(("{:.0f}", "{:.1f}", "{:.0f}%", "{:.1f}%"))
    thickness = step * dice.uniform(0.5, 0.85) / (series if kind == "bars" else 1)
    has_values = dice.chance(0.5) and thickness > (0.9 if is_sideways else 1.6) * em
    spread = dice.scale(0.05, 1)
    values = np.array([[1 - spread * dice.random() for _ in range(count)] for _ in range(series)])
    if kind == "stacks":
        values /= values.sum(0) if dice.chance(0.5) else series
    elif kind == "lines":
        values *= np.arange(1, series + 1)[:, None] / series
    for number, line in enumerate(0.95 * reach * values):
        shade = dice.randint(30, 230)
        if kind == "lines":
            canvas.figures.append(
                (
                    plot.left + step / 2,
                    plot.bottom - line.max(),
                    plot.right,
                    plot.bottom - line.min(),
                )
            )
        for index, value in enumerate(line):
            start = (index + 0.1) * step + number * thickness * (kind == "bars")
            base = 0.95 * reach * values[:number, index].sum() * (kind == "stacks")
            tip = base + value / 2 - em / 2 if kind == "stacks" else value + em / 2
            if is_sideways:
                bar = (
                    plot.left + base,
                    plot.top + start,
                    plot.left + base + value,
                    plot.top + start + thickness,
                )
                spot = plot.left + tip + em, bar[1] + thickness / 2 + em / 3
            else:
                bar = (
                    plot.left + start,
                    plot.bottom - base - value,
                    plot.left + start + thickness,
                    plot.bottom - base,
                )
                spot = bar[0] + thickness / 2, plot.bottom - tip
            if kind != "lines":
                canvas.fill(*bar, shade)
            if has_values:
                canvas.label(form.format(100 * value / reach), *spot, font, TEXT, 0.5)


def _pie(canvas: Canvas, corpus: Corpus, area: Area, font: Font) -> None:
    dice, count = canvas.dice, canvas.dice.randint(2, 9)
    area = _legend(canvas, corpus, area, font, count)
    x, y = (area.left + area.right) / 2, (area.top + area.bottom) / 2
    radius = min(area.width, area.bottom - area.top) / 2.8
    canvas.figures.append((x - radius, y - radius, x + radius, y + radius))
    reach, is_named = radius * dice.choice((0.6, 1.25)), dice.chance(0.5)
    for index in range(count):
        angle = 2 * math.pi * (index + dice.random() / 2) / count
        spot = x + reach * math.cos(angle), y + reach * math.sin(angle)
        canvas.label(f"{dice.randint(1, 60)}%", *spot, font, TEXT, 0.5)
        if is_named:
            canvas.label(
                dice.choice(corpus.labels)[:14], spot[0], spot[1] - font.step, font, TEXT, 0.5
            )


def _diagram(canvas: Canvas, corpus: Corpus, area: Area, font: Font) -> None:
    """Draw boxes of text with arrows between them."""
    dice = canvas.dice
    columns = max(1, min(dice.randint(2, 5), int(area.width / font.size / 9)))
    rows = max(1, min(dice.randint(2, 6), int((area.bottom - area.top) / font.size / 4)))
    width, height = area.width / columns, (area.bottom - area.top) / rows
    is_round, share = dice.chance(0.3), dice.uniform(0.6, 0.85)
    for index in range(rows * columns):
        left, top = area.left + index % columns * width, area.top + index // columns * height
        if dice.chance(0.25):
            continue
        box = Area(left, top, left + share * width, top + share * height)
        if is_round:
            canvas.figures.append(box)
        else:
            canvas.frame(*box)
        canvas.paragraph(
            corpus.phrase(dice, dice.count(1, 9)),
            box.inset(3, 3).below(top + 2),
            font,
            TEXT,
            "center",
        )
        y = (box.top + box.bottom) / 2
        canvas.fill(box.right, y, left + width, y)
        if dice.chance(0.7):
            canvas.figures.append((left + width - 5, y - 3, left + width, y + 3))


def _picture(canvas: Canvas, corpus: Corpus, area: Area, font: Font) -> None:
    """Place an image, perhaps a map with names on it."""
    dice = canvas.dice
    canvas.figures.append(area)
    for _ in range(dice.count(1, 25) - 1):
        spot = dice.uniform(area.left, area.right - 30), dice.uniform(area.top + 8, area.bottom)
        canvas.label(dice.choice(corpus.labels)[:12], *spot, font, TEXT)
