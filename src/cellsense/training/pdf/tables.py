"""Typeset a table in a style."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Bools, Floats
from cellsense.core.ranges import Range
from cellsense.readers.pdf.page_graph import TABLE
from cellsense.training.pdf.canvas import Area, Canvas, Font, PrintedTable
from cellsense.training.pdf.corpus import Content
from cellsense.training.pdf.table_style import WHITE, TableStyle

_WORDY = re.compile(r"[^\W\d]{4}|[\u4e00-\u9fff]")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_SHORT = re.compile(r"[\u4e00-\u9fff]{2,3}")


class _Text(NamedTuple):
    """The text of a cell, broken into lines."""

    font: Font
    paragraphs: list[list[list[str]]]
    indent: float
    hang: float
    height: float


class TableSetter:
    """Works out a table's columns for the room that it has, and then draws it."""

    def __init__(self, canvas: Canvas, content: Content, style: TableStyle, room: float) -> None:
        self._canvas, self._content, self._style, self._dice = canvas, content, style, canvas.dice
        # Short Chinese labels are often spread out.
        self._spread = self._dice.pick({0: 3, self._dice.uniform(0.5, 2.5): 1})
        short = {
            a: " ".join(t) for a, t in content.cells.items() if self._spread and _SHORT.fullmatch(t)
        }
        self._content, self._spread_cells = (
            replace(content, cells=content.cells | short),
            set(short),
        )
        self._is_wordy = self._wordy_columns()
        # Now and then a column is aligned unlike the others.
        self._sides = {
            column: self._dice.choice(("left", "center", "right"))
            for column in range(1, len(self._is_wordy))
            if self._dice.chance(0.06)
        }
        least, most = self._column_needs()
        if least.sum() > room:
            factor = room / least.sum()
            fonts = {
                name: font._replace(size=font.size * factor)
                for name, font in vars(style).items()
                if isinstance(font, Font)
            }
            self._style = replace(style, **fonts)  # type: ignore[arg-type]
            least, most = least * factor, most * factor
        self._em = self._style.font.size
        if most.sum() > room:
            slack = np.sqrt(most - least) if self._dice.chance(0.5) else most - least
            widths = least + slack / max(slack.sum(), 1e-6) * (room - least.sum())
        else:
            spare = (room - most.sum()) * self._dice.pick({1: 4, self._dice.random(): 3, 0: 1})
            shares = np.ones(len(most))
            shares[0] = self._dice.pick({1: 3, 0: 1, len(most): 1})
            widths = most + spare * shares / shares.sum()
        self._widths = widths
        self.width = float(widths.sum())
        self.is_legible = self._em > 3.5

    def draw(self, left: float, top: float, bottom: float) -> float:
        """Draw the rows that fit, and give where they end."""
        content = self._content
        xs = left + np.append(0, self._widths.cumsum())
        texts, ys = self._rows(xs, top, bottom)
        height = len(ys) - 1
        if height <= max(content.header_rows, 1):
            return top
        texts = {
            area._replace(bottom=min(area.bottom, height)): text
            for area, text in texts.items()
            if area.top < height and (area.bottom <= height or text.height < ys[-1] - ys[area.top])
        }
        self._groups = {
            area.top for area in texts if area.top >= content.header_rows and area.height > 1
        }
        self._groups |= content.sections | {content.header_rows}
        self._groups |= {height - 1} if self._dice.chance(0.5) else set()
        self._widest = np.zeros(len(self._widths))
        for area, text in texts.items():
            if area.top >= content.header_rows and area.width == 1 and text.paragraphs:
                width = text.font.measure(text.paragraphs[0][0])
                self._widest[area.left] = max(self._widest[area.left], width)
        canvas, block, first_word = self._canvas, len(self._canvas.parts), len(self._canvas.words)
        parts = -1 - np.arange(height * len(self._widths)).reshape(height, -1)
        for area, text in texts.items():
            part = canvas.begin(TABLE, block)
            box = Area(xs[area.left], ys[area.top], xs[area.right], ys[area.bottom])
            top, left, bottom, right = self._as_seen(area, text)
            parts[top:bottom, left:right] = part
            self._write(area, text, box)
            self._shade(area, box)
        self._rule(texts, xs, ys)
        self._reorder(first_word, list(texts), block)
        canvas.tables.append(PrintedTable(block, xs, ys, parts, content.header_rows))
        return float(ys[-1])

    def _wordy_columns(self) -> Bools:
        counts = np.zeros((self._content.shape[1], 2))
        for area, text in self._content.cells.items():
            if text and area.top >= self._content.header_rows and area.width == 1:
                counts[area.left, int(bool(_WORDY.search(text)) and not text[0].isdigit())] += 1
        is_wordy: Bools = counts[:, 1] > counts[:, 0]
        return is_wordy

    def _font(self, area: Range) -> Font:
        font = self._style.section_font if area.top in self._content.sections else self._style.font
        font = self._style.header_font if area.top < self._content.header_rows else font
        return font._replace(space=self._spread) if area in self._spread_cells else font

    def _is_turned(self, area: Range) -> bool:
        is_leaf = area.bottom == self._content.header_rows and area.width == 1 and area.left > 0
        return self._style.turns_headers and is_leaf

    def _indent(self, area: Range) -> float:
        if area.left != self._content.stub_columns - 1 or self._style.stubs != "left":
            return 0
        return self._content.indents.get(area.top, 0) * self._style.indent * self._style.font.size

    def _column_needs(self) -> tuple[Floats, Floats]:
        """Give the least width of each column, and that which it would like."""
        style, em = self._style, self._style.font.size
        least, most = np.full((2, len(self._is_wordy)), em)
        header_limit, limit = self._dice.scale(3, 20) * em, self._dice.scale(9, 50) * em
        for area, text in self._content.cells.items():
            if not text or area.width > 1 or self._is_turned(area):
                continue
            font, is_header = self._font(area), area.top < self._content.header_rows
            whole = max(font.measure(line.split()) for line in text.split("\n"))
            word = max(map(font.width, text.split()))
            if _CHINESE.search(text):
                word = min(word, 2.2 * font.size * font.stretch)
            if not (
                is_header or area.left < self._content.stub_columns or self._is_wordy[area.left]
            ):
                word = whole
            extra = self._indent(area) + (style.hang + 1.5 * (text[0] == "•")) * em * (word < whole)
            word = max(word, min(whole / 7, 14 * em))
            least[area.left] = max(least[area.left], word + extra)
            most[area.left] = max(
                most[area.left], min(whole, header_limit if is_header else limit) + extra
            )
        if style.has_even_columns and (is_narrow := most < 10 * em).any():
            most[is_narrow] = np.maximum(most, least)[is_narrow].max()
        return least + 2 * style.pad_x * em, np.maximum(most, least) + 2 * style.pad_x * em

    def _rows(self, xs: Floats, top: float, bottom: float) -> tuple[dict[Range, _Text], Floats]:
        """Wrap each cell, and give the edges of the rows that fit."""
        style, content, em = self._style, self._content, self._em
        texts, ys = {}, [top]
        is_prose = max(map(len, content.cells.values())) > 70 and style.across != "all"
        pad = 2 * em * max(style.pad_y, self._dice.uniform(0.15, 0.6) * is_prose)
        header_pad = pad + em * self._dice.pick({0: 1, self._dice.uniform(0.2, 0.9): 2})
        stray_gaps = self._dice.pick({0: 3, 0.2: 1})
        self._gaps: dict[int, float] = {}
        for area in sorted(content.cells, key=lambda area: area.bottom):
            if area.bottom >= len(ys) and ys[-1] > bottom:
                break
            for row in range(len(ys) - 1, area.bottom):
                is_spaced = row in content.sections or self._dice.chance(stray_gaps)
                is_spaced &= row > content.header_rows and row - 1 not in content.sections
                self._gaps[row] = style.section_gap * em * is_spaced
                ys.append(ys[-1] + style.font.step + pad)
            texts[area] = text = self._wrapped(area, xs)
            needed = text.height + (header_pad if area.top < content.header_rows else pad)
            ys[-1] = max(ys[-1], ys[area.top] + needed + self._gaps[area.top])
        return dict(sorted(texts.items())), np.array([y for y in ys if y <= bottom] or [top])

    def _wrapped(self, area: Range, xs: Floats) -> _Text:
        style, font, text = self._style, self._font(area), self._content.cells[area]
        indent, is_section = self._indent(area), area.top in self._content.sections
        overflows = is_section and not area.left and style.down == "none" and style.pad_x < 0.6
        width = xs[-1 if overflows else area.right] - xs[area.left] - 2 * style.pad_x * self._em
        is_label = area.left < self._content.stub_columns and area.top >= self._content.header_rows
        hang = self._em * (
            1.4 if text[:1] == "•" else style.hang * (is_label and style.stubs == "left")
        )
        if self._is_turned(area):
            words = text.split()[:3]
            return _Text(font, [[words]] if words else [], 0, 0, font.measure(words))
        paragraphs = [
            font.wrap(part, width - indent - hang, -hang)
            for part in text.split("\n")
            if part.strip()
        ]
        if (
            len(paragraphs) > 1
            and style.across == "all"
            and not is_label
            and self._dice.chance(0.25)
        ):
            paragraphs.insert(1, [[]])  # an empty line
        return _Text(font, paragraphs, indent, hang, sum(map(len, paragraphs)) * font.step)

    def _alignment(self, area: Range) -> str:
        style, is_header = self._style, area.top < self._content.header_rows
        if area.width > 1 and (is_header or area.left):
            return style.spanners
        if area.width > 1 and area.top in self._content.sections:
            return "center" if style.headers == "center" and style.tall_level else "left"
        if area.left < self._content.stub_columns:
            is_centred = is_header and style.headers == "center" and style.down == "all"
            is_figure = not (is_header or self._is_wordy[area.left]) and style.pad_x < 0.25
            return "center" if is_centred else style.numbers if is_figure else style.stubs
        if is_header and style.headers != "same":
            return style.headers
        return self._sides.get(
            area.left, style.words if self._is_wordy[area.left] else style.numbers
        )

    def _as_seen(self, area: Range, text: _Text) -> Range:
        """Give the slots that a reader would take a cell to span: some merges do not show."""
        style = self._style
        if area.top < self._content.header_rows:
            return area
        if area.width > 1 and style.down != "all" and self._alignment(area) != "center":
            area = area._replace(right=area.left + 1)
        is_shown = style.across == "all" or (style.tall_level and text.paragraphs)
        if area.height > 1 and not is_shown and text.height < 1.5 * text.font.step:
            area = area._replace(bottom=area.top + 1)
        return area

    def _write(self, area: Range, text: _Text, box: Area) -> None:
        style, canvas, font = self._style, self._canvas, text.font
        if not text.paragraphs:
            return
        is_header, align = area.top < self._content.header_rows, self._alignment(area)
        level = style.tall_level if area.height > 1 else style.body_level
        level = style.header_level if is_header else level
        top = box.top + self._gaps[area.top] + style.pad_y * self._em
        top += (box.bottom - style.pad_y * self._em - top - text.height) * level
        inner = Area(box.left, top, box.right, np.inf).inset(*[style.pad_x * self._em] * 2)
        if self._is_turned(area):
            x = (box.left + box.right) / 2 + 0.3 * font.size
            canvas.line(text.paragraphs[0][0], x, top + text.height, font, turns=1)
            return
        if align == "right" and area.left and area.width == 1 and not is_header:
            inner = inner.inset(
                0, max(inner.width - self._widest[area.left], 0) * style.number_inset
            )
        inner = inner.inset(text.indent + text.hang)
        for lines in text.paragraphs:
            first, *rest = lines[0] or [""]
            if rest and (first == "•" or (first == "$" and align == "right")):
                x = inner.left - text.hang
                canvas.line([first], x, inner.top + font.step / 2 + 0.28 * font.size, font)
                side = "left" if first == "•" else "right"
                inner = inner.below(canvas.lines([rest, *lines[1:]], inner, font, side))
            else:
                inner = inner.below(canvas.lines(lines, inner, font, align, -text.hang))
        last = canvas.words[-1]
        is_label = (
            area.right == self._content.stub_columns and area.top not in self._content.sections
        )
        dots = int((inner.right - last.stop) / font.width("."))
        if style.has_leaders and is_label and not is_header and dots > 4:
            canvas.line(["." * (dots - 1)], last.stop + 1, last.baseline, font)

    def _shade(self, area: Range, box: Area) -> None:
        style, row = self._style, area.top - self._content.header_rows
        shade = style.band_shades[row % 2]
        if row < 0:
            shade = style.header_shade
        elif area.top in self._content.sections and style.section_shade != WHITE:
            shade = style.section_shade
        elif area.left == style.shaded_column and style.column_shade != WHITE:
            shade = style.column_shade
        elif style.down == "all" and style.indent > 1.7 and self._dice.chance(0.15):
            shade = 170  # a highlighted value
        if shade != WHITE:
            self._canvas.fill(*box, shade)

    def _rule(self, texts: dict[Range, _Text], xs: Floats, ys: Floats) -> None:
        style, content, fill = self._style, self._content, self._canvas.fill
        header, trim, shade = content.header_rows, style.trim * self._em, style.rule_shade
        spanners = [area for area in texts if area.top < header and area.width > 1]
        group_edges = {content.stub_columns, *(edge for area in spanners for edge in area[1::2])}
        is_under_sections = self._dice.chance(0.4)
        for area in texts:
            left, top, right, bottom = xs[area.left], ys[area.top], xs[area.right], ys[area.bottom]
            is_group_end = area.bottom in self._groups or (
                is_under_sections and area.top in content.sections
            )
            if area.bottom == len(ys) - 1:
                pass
            elif style.across == "all" and (area.bottom >= header or not trim):
                fill(left, bottom, right, bottom, shade)
            elif area.bottom < header:
                if style.underlines_spanners and (
                    area.width > 1 or style.down == "all" or (texts[area].paragraphs and area.left)
                ):
                    fill(left + trim, bottom, right - trim, bottom, shade)
            elif style.across == "totals":
                if is_group_end and area.left:
                    fill(left + trim, bottom, right - trim, bottom, shade)
            elif (style.across == "groups" and is_group_end) or (
                style.across != "none" and area.bottom == header
            ):
                fill(left, bottom, right, bottom, shade)
            is_ruled = {
                "all": True,
                "groups": area.left in group_edges,
                "stub": area.left == content.stub_columns,
                "header": area.top < header,
            }
            if area.left and is_ruled.get(style.down):
                fill(left, top, left, bottom, shade)
        for y in ys[[0, -1]] if style.has_ends else ():
            fill(xs[0], y, xs[-1], y, shade)
        for x in xs[[0, -1]] if style.has_sides else ():
            fill(x, ys[0], x, ys[-1], shade)

    def _reorder(self, first_word: int, areas: list[Range], block: int) -> None:
        """Put the table's words in the order in which its style draws them."""
        words, order = self._canvas.words, self._style.order
        starts = sorted(self._groups)
        if order == "lines":
            words[first_word:] = sorted(
                words[first_word:],
                key=lambda word: round(
                    word.baseline / self._em * 1.2 + 0.4 * (word.size < 0.7 * self._em)
                ),
            )
        elif order != "cells":
            bands = starts if order == "groups" else [self._content.header_rows]
            keys = [(sum(area.top >= band for band in bands), area.left) for area in areas]
            words[first_word:] = sorted(
                words[first_word:], key=lambda word: keys[word.part - block]
            )
