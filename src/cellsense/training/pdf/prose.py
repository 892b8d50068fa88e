"""Typeset running text, and the kinds of it that look most like tables."""

from dataclasses import dataclass

from cellsense.readers.pdf.page_graph import FURNITURE, NOTE, TEXT, TITLE
from cellsense.training.pdf.canvas import RAISED, Area, Canvas, Font
from cellsense.training.pdf.corpus import Corpus


@dataclass
class Writer:
    """Writes the text of one page. Each block is given its room, and gives its bottom."""

    canvas: Canvas
    corpus: Corpus
    font: Font

    def __post_init__(self) -> None:
        dice = self.dice = self.canvas.dice
        self._align = dice.pick({"left": 1, "justify": 1})
        self._indent = self.font.size * dice.pick({0: 2, dice.uniform(1, 3.5): 1})

    def paragraph(self, area: Area) -> float:
        """Write a paragraph."""
        text = self.corpus.prose(self.dice, self.dice.count(1, 7))
        if self.dice.chance(0.08) and not self.corpus.is_chinese:
            text = f"Table {self.dice.randint(1, 9)} shows {text[0].lower()}{text[1:]}"
        return self.canvas.paragraph(text, area, self.font, TEXT, self._align, self._indent)

    def heading(self, area: Area, role: int = TEXT) -> float:
        """Write a heading, perhaps numbered, underlined or on a band."""
        dice, canvas = self.dice, self.canvas
        font = self.font._replace(
            size=self.font.size * dice.scale(1, 1.7), bold=dice.chance(0.8), leading=1.2
        )
        text, inner = self.corpus.phrase(dice, dice.count(1, 10)), area
        if dice.chance(0.4):
            number = ".".join(str(dice.randint(1, 9)) for _ in range(dice.randint(1, 3)))
            bottom = self._item(number, text, area, font, dice.uniform(2.8, 4) * font.size, role)
        else:
            align = dice.pick({"left": 4, "center": 1})
            bottom = canvas.paragraph(
                text.upper() if dice.chance(0.2) else text, inner, font, role, align
            )
        if dice.chance(0.1):
            canvas.fill(area.left - 2, area.top - 2, area.right, bottom + 2, dice.randint(40, 230))
        elif dice.chance(0.15):
            canvas.fill(area.left, bottom + 1, area.right, bottom + 1)
        return bottom

    def items(self, area: Area) -> float:
        """Write a list with bullets, numbers or the keys of references."""
        dice, font = self.dice, self.font
        form = dice.pick(
            {
                "•": 5,
                "–": 1,
                "o": 0.5,
                "\uf0a8": 0.5,
                "{0}.": 2,
                "({1})": 1,
                "{1})": 0.5,
                "[{0}]": 0.7,
                "{0}": 0.7,
                "2.{0}": 0.7,
            }
        )
        area = area.inset(font.size * dice.pick({0: 1, dice.uniform(0.5, 4): 2}))
        hang = font.width(form.format(10, "m")) + font.size * dice.scale(0.4, 2.5)
        most, gap, top = (
            dice.count(3, 40),
            font.size * dice.pick({0: 1, dice.random(): 2}),
            area.top,
        )
        for index in range(dice.count(2, 12)):
            text = (
                self.corpus.phrase(dice, dice.count(2, most))
                if most < 25
                else self.corpus.prose(dice, dice.count(1, 3))
            )
            mark = form.format(index + 1, chr(97 + index))
            top = self._item(mark, text, area.below(top), font, hang, TEXT) + gap
        return top

    def contents(self, area: Area) -> float:
        """Write a table of contents, which is no table."""
        dice, canvas, font, top = self.dice, self.canvas, self.font, area.top
        page, has_dots, is_numbered = dice.randint(1, 40), dice.chance(0.8), dice.chance(0.6)
        for index in range(dice.count(5, 30)):
            if top + font.step > area.bottom or area.width < 22 * font.size:
                break
            top, page = top + font.step * 1.2, page + dice.randint(0, 5)
            canvas.begin(TEXT)
            if is_numbered:
                canvas.line([f"{index // 4 + 1}.{index % 4 + 1}"], area.left, top, font)
            words = font.wrap(
                self.corpus.phrase(dice, dice.count(2, 9)), area.width - 8 * font.size
            )[0]
            end = canvas.line(words, area.left + 2.5 * font.size * is_numbered, top, font)
            if has_dots or not is_numbered:
                canvas.line(
                    ["." * max(int((area.right - end - 2 * font.size) / font.width(".")), 4)],
                    end + 1,
                    top,
                    font,
                )
            canvas.line([str(page)], area.right - font.width(str(page)), top, font)
        return top + font.size

    def boxed(self, area: Area) -> float:
        """Write text in a frame or on a tint."""
        dice, canvas = self.dice, self.canvas
        inner = area.inset(6, 6).below(area.top + 5)
        top = self.heading(inner) + 4 if dice.chance(0.6) else inner.top
        rule = top - 2
        for _ in range(dice.count(1, 3)):
            top = (self.items if dice.chance(0.3) else self.paragraph)(inner.below(top)) + 5
        if dice.chance(0.5):
            canvas.fill(*area._replace(bottom=top), dice.randint(190, 245))
        if dice.chance(0.7):
            canvas.frame(*area._replace(bottom=top))
            if dice.chance(0.3):
                canvas.fill(area.left, rule, area.right, rule)
        return top

    def scraps(self, area: Area) -> float:
        """Write short lines: an address, an equation, signatures, a line with two ends."""
        dice, canvas, font = self.dice, self.canvas, self.font
        kind, top = (
            dice.pick({"lines": 2, "equation": 1, "ends": 1.5, "key": 1}),
            area.top + font.step,
        )
        if top + 3 * font.step > area.bottom:
            return area.top
        if kind == "lines":
            align, top = dice.choice(("left", "center", "right")), area.top
            for _ in range(dice.randint(2, 7)):
                top = canvas.paragraph(
                    self.corpus.phrase(dice, dice.count(1, 6)), area.below(top), font, TEXT, align
                )
        elif kind == "equation":
            x = area.left + area.width / 5
            canvas.begin(TEXT)
            for _ in range(dice.randint(3, 10)):
                symbol = dice.choice(("x", "=", "+", "∑", "(1", "n)", "β", "WC", "0.5", "i", "×"))
                y = top + font.size * dice.choice((0, 0, 0.7, -0.7))
                x = canvas.line([symbol], x, y, font) + font.size * dice.random()
            canvas.line([f"({dice.randint(1, 20)})"], area.right - 2 * font.size, top, font)
        elif kind == "ends":
            font = font._replace(bold=dice.chance(0.5))
            canvas.label(self.corpus.phrase(dice, 3)[:20], area.left, top, font, TEXT)
            canvas.label(dice.choice(self.corpus.headers)[:10], area.right, top, font, TEXT, 1)
        else:
            top, area = area.top, area.inset(font.size * dice.uniform(0, 4))
            for index in range(dice.randint(2, 5)):
                text = dice.choice(("", "= ")) + self.corpus.phrase(dice, dice.count(1, 9))
                top = self._item(str(index), text, area.below(top), font, 2 * font.size, TEXT)
        return top + font.size / 2

    def caption(self, area: Area, *, of_table: bool) -> float:
        """Write the caption of a table or a figure."""
        dice, canvas, role = self.dice, self.canvas, TITLE if of_table else TEXT
        font = self.font._replace(
            size=self.font.size * dice.uniform(0.85, 1.15),
            leading=1.2,
            bold=dice.chance(0.65),
            italic=dice.chance(0.15),
        )
        names = (
            ("Table", "Table", "Table", "TABLE", "Exhibit")
            if of_table
            else ("Figure", "Chart", "Fig.", "Exhibit", "FIGURE")
        )
        name = ("表" if of_table else "图") if self.corpus.is_chinese else dice.choice(names)
        number = dice.choice(("{}", "{}.{}", "A-{}", "{}-{}")).format(
            dice.randint(1, 12), dice.randint(1, 9)
        )
        name += f" {number}{dice.choice(('.', ':', '', ' –'))}"
        text, align = (
            self.corpus.phrase(dice, dice.count(3, 28)),
            dice.pick({"left": 3, "center": 2}),
        )
        form = dice.pick(
            {"inline": 5, "hanging": 2 * (area.width > 20 * font.size), "stacked": 1, "bare": 2}
        )
        if form == "hanging":
            top = self._item(
                name,
                text,
                area,
                font,
                font.measure(name.split()) + font.size * dice.uniform(0.5, 3),
                role,
            )
        else:
            top = canvas.paragraph(name, area, font, role, align) if form == "stacked" else area.top
            font = font._replace(bold=font.bold or form == "bare")
            top = canvas.paragraph(
                f"{name} {text}" if form == "inline" else text, area.below(top), font, role, align
            )
        if dice.chance(0.25):
            units = (
                ("单位：万元", "单位：元 币种：人民币", "（%）")
                if self.corpus.is_chinese
                else (
                    "(in thousands of dollars)",
                    "[Percent]",
                    "(%)",
                    "Unit: tonnes",
                    "EUR million",
                    f"({self.corpus.phrase(dice, 8)})",
                )
            )
            font = font._replace(bold=False, size=0.9 * font.size)
            top = canvas.paragraph(
                dice.choice(units),
                area.below(top),
                font,
                role,
                dice.choice((align, align, "right")),
            )
        return top

    def notes(self, area: Area, role: int = NOTE) -> float:
        """Write the notes under a table, a figure or a page."""
        dice, top = self.dice, area.top
        font = self.font._replace(
            size=self.font.size * dice.uniform(0.65, 0.95), leading=1.15, italic=dice.chance(0.2)
        )
        names = (
            ("注：", "资料来源：", "数据来源：", "说明：")
            if self.corpus.is_chinese
            else ("Source:", "Note:", "Notes:", "SOURCE:", "NOTE:", "Sources:", "Abbreviations:")
        )
        hang = (
            font.size * dice.uniform(1.5, 5)
            if dice.chance(0.25) and area.width > 20 * font.size
            else 0
        )
        for index in range(dice.count(1, 6)):
            marks = {
                dice.choice(names): 4,
                f"{RAISED}{index + 1}": 2,
                f"{RAISED}{chr(97 + index)}": 1,
                dice.choice(("*", "**", "†", "—", "#", "(:)", "n.a.")): 2,
                f"({index + 1})": 0.6,
                f"{index + 1}": 0.5,
                "": 0.6,
            }
            mark = dice.pick(marks)
            text = (
                self.corpus.prose(dice, dice.count(1, 2))
                if dice.chance(0.4)
                else self.corpus.phrase(dice, dice.count(2, 12)) + "."
            )
            if dice.chance(0.06):
                statistics = dice.random(), dice.randint(9, 999), dice.random()
                mark, text = "", "χ ^2 = {:.2f}, n = {}, p = {:.3f}".format(*statistics)
            if hang and mark:
                top = self._item(
                    mark, text, area.below(top), font, max(hang, font.width(mark) + 3), role
                )
            else:
                top = self.canvas.paragraph(f"{mark} {text}", area.below(top), font, role)
        return top

    def furniture(self, area: Area, y: float) -> None:
        """Write a running head or foot on the baseline `y`."""
        dice, canvas = self.dice, self.canvas
        font = self.font._replace(
            size=dice.uniform(7, 11), bold=dice.chance(0.2), italic=dice.chance(0.2)
        )
        anchors = dice.sample((0, 0.5, 1), dice.count(1, 3))
        for index, anchor in enumerate(anchors):
            number = dice.choice(
                ("{}", "{}", "Page {}", "- {} -", "A-{}", "Page {} of 90", "第 {} 页")
            ).format(dice.randint(1, 200))
            is_number = index == 0 and dice.chance(0.8 if y > area.top else 0.25)
            text = (
                number if is_number else self.corpus.phrase(dice, dice.count(1, 9 // len(anchors)))
            )
            for line in range(1 + (not is_number and dice.chance(0.15))):
                canvas.label(
                    text,
                    area.left + anchor * area.width,
                    y - line * font.size * 1.2,
                    font,
                    FURNITURE,
                    anchor,
                )
        rule = y + 4 if y < area.top else y - 1.2 * font.size
        if dice.chance(0.3):
            canvas.fill(area.left, rule, area.right, rule)
        elif dice.chance(0.1):
            canvas.fill(area.left - 9, y - 14, area.right + 9, y + 5, dice.randint(30, 220))

    def _item(self, mark: str, text: str, area: Area, font: Font, hang: float, role: int) -> float:
        """Write a paragraph that hangs from a mark."""
        inner = area.inset(hang)
        if area.top + font.step > area.bottom or inner.width < 4 * font.size:
            return area.top
        self.canvas.begin(role)
        self.canvas.lines([mark.split()], area, font)
        return self.canvas.lines(font.wrap(text, inner.width), inner, font, self._align)
