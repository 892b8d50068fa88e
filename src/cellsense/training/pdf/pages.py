"""Make up whole pages of a report: columns of text with tables and figures among it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cellsense.readers.pdf.page_graph import TEXT, TITLE
from cellsense.training.pdf.canvas import Area, Canvas, Font
from cellsense.training.pdf.contents import make_content, without_header
from cellsense.training.pdf.corpus import Corpus
from cellsense.training.pdf.dice import Dice
from cellsense.training.pdf.figures import draw_figure
from cellsense.training.pdf.prose import Writer
from cellsense.training.pdf.table_style import TableStyle, choose_style, sheet_style
from cellsense.training.pdf.tables import TableSetter

Block = Callable[[Area], float]
_PAPERS = {(595, 842): 5, (612, 792): 5, (842, 595): 1, (792, 612): 0.7, (480, 680): 0.5}
_CHINESE_SHARE, _SHEET_SHARE = 0.17, 0.2


def typeset_page(seed: int, corpora: Sequence[Corpus]) -> Canvas:
    """Make the page that a seed stands for, from the English corpus or the Chinese one."""
    dice = Dice(seed)
    canvas = Canvas(dice, *dice.pick(_PAPERS))
    corpus = corpora[dice.chance(_CHINESE_SHARE)]
    font = Font(
        size=dice.uniform(8, 12.5),
        stretch=1 if corpus.is_chinese else dice.uniform(0.8, 1.12),
        is_monospaced=dice.chance(0.07) and not corpus.is_chinese,
        leading=dice.pick({dice.uniform(1.1, 1.35): 5, dice.uniform(1.35, 2.1): 1.5}),
        space=dice.uniform(0.21, 0.34),
    )
    if dice.chance(_SHEET_SHARE):
        _Page(
            Writer(canvas, corpus, font._replace(size=dice.uniform(5, 12), leading=1.2)),
            sheet_style,
        ).print_sheet()
    else:
        _Page(Writer(canvas, corpus, font), choose_style).fill()
    return canvas


class _Page:
    def __init__(self, writer: Writer, styles: Callable[..., TableStyle]) -> None:
        self._styles = styles
        self._writer, self._canvas, self._dice = writer, writer.canvas, writer.dice
        self._em = writer.font.size
        self._style: TableStyle | None = None
        self._prose: dict[Block, float] = {
            writer.paragraph: 6,
            writer.heading: 1.5,
            writer.items: 1.5,
            writer.boxed: 0.4,
            writer.scraps: 0.7,
            writer.contents: 0.15,
        }
        self._blocks = self._prose | {
            self._table: self._dice.pick({0: 1, 4: 5, 40: 2.5}),
            self._figure: self._dice.pick({0: 3, 2: 3, 12: 1}),
        }

    def fill(self) -> None:
        dice, canvas, writer = self._dice, self._canvas, self._writer
        area = self._within_margins(side=(30, 95), top=(45, 95), bottom=(50, 95))
        if dice.chance(0.55):
            writer.furniture(area, area.top - dice.uniform(10, 30))
        foot = area.bottom + dice.uniform(16, 40)
        if dice.chance(0.15):
            area = area._replace(bottom=area.bottom - 5 * self._em)
            canvas.fill(area.left, area.bottom + 5, area.left + 140, area.bottom + 5)
            writer.notes(
                Area(area.left, area.bottom + 8, area.right, area.bottom + 5 * self._em), TEXT
            )
        elif dice.chance(0.25):
            area = area._replace(bottom=dice.uniform(area.top + 120, area.bottom))
        if dice.chance(0.18):
            area = area.below(self._table(area, is_first=True) + 1.5 * self._em)
        if dice.chance(0.25):
            if dice.chance(0.4):
                area = area.below(dice.choice((self._table, self._figure))(area) + 1.5 * self._em)
            count, gap = dice.pick({2: 5, 3: 1}), dice.uniform(1, 3) * self._em
            step = (area.width + gap) / count
            for column in range(count):
                self._flow(area.inset(column * step, (count - 1 - column) * step))
        else:
            self._flow(area, may_split=True)
        if dice.chance(0.8) or not canvas.words:
            writer.furniture(area, foot)

    def _within_margins(
        self, side: tuple[int, int], top: tuple[int, int], bottom: tuple[int, int]
    ) -> Area:
        """Draw each margin from its range, and give the part of the page that they leave."""
        left, above, below = (self._dice.uniform(*bounds) for bounds in (side, top, bottom))
        return Area(left, above, self._canvas.width - left, self._canvas.height - below)

    def print_sheet(self) -> None:
        """Fill the page as a spreadsheet program does: with tables and little else."""
        dice, canvas, writer = self._dice, self._canvas, self._writer
        area = self._within_margins(side=(18, 60), top=(25, 80), bottom=(40, 75))
        if dice.chance(0.25):
            writer.furniture(area, area.top - dice.uniform(10, 20))
        rest = area.below(writer.heading(area) + self._em) if dice.chance(0.12) else area
        if dice.chance(0.08):
            rest = rest.below(self._twins(rest, dice.uniform(0.6, 4) * self._em) + 2 * self._em)
        for index in range(dice.pick({1: 7, 2: 2, 3: 1})):
            rest = rest.below(self._table(rest, is_first=not index) + dice.uniform(1, 4) * self._em)
        if dice.chance(0.4) or not canvas.words:
            writer.furniture(area, area.bottom + dice.uniform(16, 35))

    def _flow(self, area: Area, *, may_split: bool = False) -> None:
        dice, gap = self._dice, self._em * self._dice.uniform(0.2, 1.3)
        while area.bottom - area.top > 3 * self._em:
            block = self._pair if may_split and dice.chance(0.1) else dice.pick(self._blocks)
            extra = 0 if block in self._prose else dice.scale(0.3, 2) * self._em
            area = area.below(block(area.below(area.top + extra / 2)) + gap + extra)

    def _pair(self, area: Area) -> float:
        """Put a table or a figure beside another, or beside text."""
        dice, gap = self._dice, self._dice.uniform(0.8, 3) * self._em
        middle = area.left + area.width * dice.uniform(0.38, 0.62)
        area = area._replace(bottom=min(area.bottom, area.top + dice.uniform(150, 450)))
        sides = [area._replace(right=middle - gap / 2), area._replace(left=middle + gap / 2)]
        dice.shuffle(sides)
        if dice.chance(0.3):
            return self._twins(area, dice.uniform(0.6, 2.5) * self._em)
        first = dice.pick({self._table: 3, self._figure: 1})
        bottom = first(sides[0])
        if dice.chance(0.5):
            return max(bottom, dice.pick({first: 2, self._figure: 1})(sides[1]))
        beside = sides[1]._replace(bottom=bottom)
        while beside.bottom - beside.top > 2.2 * self._em:
            beside = beside.below(self._writer.paragraph(beside) + self._em / 2)
        return bottom

    def _twins(self, area: Area, gap: float) -> float:
        """Put framed tables side by side, with their rows in line."""
        dice, writer, count = self._dice, self._writer, self._dice.randint(2, 3)
        style = self._styles(dice, writer.font, needs_grid=True)
        style = replace(style, has_sides=True, has_ends=True, rule_shade=0)
        content, bottoms, left = make_content(dice, writer.corpus, 5 - count), [], area.left
        for _ in range(count):
            setter = TableSetter(self._canvas, content, style, (area.width + gap) / count - gap)
            bottoms.append(setter.draw(left, area.top, area.bottom))
            left += setter.width + gap
        return max(bottoms)

    def _figure(self, area: Area) -> float:
        dice, writer = self._dice, self._writer
        if area.bottom - area.top < 140:
            return writer.paragraph(area)
        is_above = dice.chance(0.6)
        top = writer.caption(area, of_table=False) + 4 if is_above else area.top
        margin = area.width * dice.uniform(0, 0.15)
        bottom = min(top + dice.uniform(100, 280), area.bottom)
        if bottom - top > 60:
            draw_figure(
                self._canvas,
                writer.corpus,
                Area(area.left + margin, top, area.right - margin, bottom),
                writer.font,
            )
        if not is_above:
            bottom = writer.caption(area.below(bottom + 4), of_table=False)
        return writer.notes(area.below(bottom + 3), TEXT) if dice.chance(0.4) else bottom

    def _table(self, area: Area, *, is_first: bool = False) -> float:
        """Set a table. The first on a page may have begun on the page before."""
        dice, writer, canvas = self._dice, self._writer, self._canvas
        content = make_content(dice, writer.corpus, max(2, int(area.width / self._em / 3.7)))
        is_continued = is_first and dice.chance(0.55)
        if dice.chance(0.45 if is_continued else 0.03):
            content = without_header(content)
        if self._style is None or content.needs_grid or dice.chance(0.4):
            self._style = self._styles(dice, writer.font, needs_grid=content.needs_grid)
        setter = TableSetter(canvas, content, self._style, area.width)
        if not setter.is_legible or area.bottom - area.top < 9 * self._em:
            return writer.paragraph(area)
        left = area.left + (area.width - setter.width) * dice.choice((0, 0.5))
        own = area._replace(left=left, right=left + setter.width)
        is_framed = dice.chance(0.12) and setter.width > 180
        around = own.inset(3, 3) if is_framed or (dice.chance(0.4) and setter.width > 180) else area
        is_sheet = self._styles is sheet_style
        caption = dice.pick(
            {"above": 7, "below": 0.7, "heading": 0.6 + 4 * is_sheet, None: 2 + 60 * is_continued}
        )
        top, first_part = area.top, len(canvas.parts)
        if caption in ("above", "heading"):
            top = (
                writer.caption(around, of_table=True)
                if caption == "above"
                else writer.heading(around, TITLE)
            )
            top += self._em * dice.scale(0.15, 1.5)
        bottom = end = setter.draw(left, top, area.bottom)
        if bottom == top:
            canvas.parts[first_part:] = [
                part._replace(role=TEXT) for part in canvas.parts[first_part:]
            ]
            return top
        if caption == "below":
            bottom = writer.caption(
                around.below(bottom + self._em * dice.scale(0.3, 1.2)), of_table=True
            )
        if dice.chance(0.25 if is_sheet else 0.55):
            bottom = writer.notes(around.below(bottom + self._em * dice.scale(0.1, 1.2)))
        if is_framed:
            canvas.frame(own.left, area.top - 2, own.right, bottom + 2 * (bottom > end))
        return bottom
