"""Make up the headers of a table: up to three levels, with groups of columns."""

from collections.abc import Callable
from itertools import pairwise

from cellsense.core.ranges import Range
from cellsense.training.pdf.corpus import Content, Corpus
from cellsense.training.pdf.dice import Dice

_UNITS = ("(%)", "%", "(n)", "($)", "(in thousands)", "(EUR million)", "(000)", "(years)", "2009")
_SHORT = ("%", "N", "n", "No.", "Total", "Number", "Percent", "Mean", "SE", "(95% CI)", "$")
_CASES: dict[Callable[[str], str], float] = {str: 8, str.title: 2, str.upper: 0.5, str.lower: 1}
_PERIODS = ("{0}", "{0}", "FY {0}", "{0}–{1:02}", "Q{2} {0}", "{2}", "June 30, {0}")


def make_header(dice: Dice, corpus: Corpus, width: int, stubs: int) -> Content:
    """Give a table that has only its header so far."""
    most_levels = 1 if width - stubs < 2 else 2 if width < 5 else 3
    header = _Header(dice, corpus, min(dice.pick({1: 6, 2: 3.5, 3: 1.5}), most_levels))
    for column in range(stubs):
        header.add_leaf(0, column, dice.choice(corpus.headers) if dice.chance(0.7) else "")
    if header.levels > 1:
        header.add_groups(0, stubs, width)
    else:
        for column, text in enumerate(header.names(width - stubs), stubs):
            header.add_leaf(0, column, text)
    return Content(header.cells, header.levels, stubs)


class _Header:
    def __init__(self, dice: Dice, corpus: Corpus, levels: int) -> None:
        self.cells: dict[Range, str] = {}
        self.levels, self._dice, self._corpus = levels, dice, corpus
        self._case = dice.pick(_CASES)
        self._wordiness = dice.pick({0: 3, 0.3: 2, 0.8: 1})
        self._is_tall = dice.chance(0.8)  # a column with no group is merged over the levels

    def names(self, count: int) -> list[str]:
        dice = self._dice
        kind, year = dice.pick({"named": 6, "years": 2, "short": 1.5}), dice.randint(1960, 2020)
        if kind == "years":
            form = dice.choice(_PERIODS)
            return [form.format(year + i, (year + i + 1) % 100, i + 1) for i in range(count)]
        return [dice.choice(_SHORT) if kind == "short" else self._name() for _ in range(count)]

    def add_leaf(self, top: int, column: int, text: str) -> None:
        start = top if self._is_tall else self.levels - 1
        for row in range(top, start):
            self.cells[Range(row, column, row + 1, column + 1)] = ""
        self.cells[Range(start, column, self.levels, column + 1)] = text

    def add_groups(self, top: int, left: int, right: int) -> None:
        dice, edges = self._dice, [left]
        size = dice.choice((2, 2, 3, 3, 4, 5, 6, right - left, max((right - left) // 2, 2)))
        is_even, leaves = dice.chance(0.6), self.names(size)
        while edges[-1] < right:
            is_lone = dice.chance(0.25 if len(edges) == 1 else 0.08) and right - left > 2
            step = 1 if is_lone else size if is_even else dice.randint(1, 4)
            edges.append(min(edges[-1] + step, right))
        for (start, stop), text in zip(pairwise(edges), self.names(len(edges) - 1), strict=True):
            count = stop - start
            if count == 1 and dice.chance(0.75):
                self.add_leaf(top, start, text)
                continue
            self.cells[Range(top, start, top + 1, stop)] = text
            if top + 2 < self.levels and count > 1 and (start == left or dice.chance(0.85)):
                self.add_groups(top + 1, start, stop)
                continue
            for column, leaf in enumerate(leaves if count == size else self.names(count), start):
                self.add_leaf(top + 1, column, leaf)

    def _name(self) -> str:
        dice = self._dice
        text = dice.choice(self._corpus.headers)
        if dice.chance(self._wordiness):
            text = self._corpus.phrase(dice, dice.count(2, 12))
        if dice.chance(0.03):
            text = text[: dice.randint(1, 3)]
        return self._case(text) + ("\n" + dice.choice(_UNITS) if dice.chance(0.12) else "")
