"""Measures, and the ways that people write their numbers and dates."""

import datetime
import re
from dataclasses import dataclass
from typing import NamedTuple

from cellsense.core.cells import Value
from cellsense.training.generator.author import Author

ADDITIVE = ("count", "money", "quantity")
_NUMBER = re.compile(r"(0|[1-9][0-9]{0,10})(\.[0-9]*[1-9])?")
_DAY = re.compile(r"[12][0-9]{3}-(0[1-9]|1[0-2])-[0-3][0-9]")


class Written(NamedTuple):
    """A value, and the cell that stands for it."""

    value: Value
    content: Value
    number_format: str = "General"


BLANK = Written(None, None)


@dataclass(frozen=True)
class Measure:
    """Something counted or measured, and how its numbers look."""

    kind: str  # one of ADDITIVE, or "share", "rate" or "change"
    name: str
    unit: str
    scale: float
    decimals: int
    percent: bool  # stored as a fraction, and shown with a sign
    currency: str


def draw_measure(author: Author, kind: str | None = None) -> Measure:
    """Invent a measure, of any kind unless one is given."""
    kind = kind or author.choose(count=32, money=28, quantity=12, share=8, rate=20)
    if kind in ADDITIVE:
        scale = 10 ** author.random.uniform(0.5, 6.5 if kind == "money" else 5)
        decimals = author.pick({"count": (0,), "money": (0, 0, 1, 2, 2)}.get(kind, (0, 1, 2, 3)))
    else:
        scale = author.pick((1, 5, 20, 50, 100, 900)) if kind == "rate" else author.between(3, 40)
        decimals = author.pick((0, 1, 1, 1, 2, 2, 4) if scale > 10 else (1, 2, 2, 3))
    percent = kind in ("share", "change") and author.chance(0.5)
    currency = author.say("currency") if kind == "money" and author.chance(0.25) else ""
    name, unit = author.say(f"measure_{kind}"), author.say(f"unit_{kind}")
    return Measure(kind, name, unit, scale, decimals, percent, currency)


def draw_money(author: Author) -> Measure:
    """Invent the amounts of everyday bills."""
    currency = author.say("currency") * author.chance(0.25)
    scale, decimals = 10 ** author.random.uniform(1.3, 4), author.pick((0, 2, 2, 2))
    return Measure("money", "", "", scale, decimals, False, currency)


class Notation:
    """One table's way of writing numbers, dates and the lack of them."""

    def __init__(self, author: Author) -> None:
        self._as_text = not author.typed
        self._styled = author.styled
        self._formatted = author.styled and author.chance(0.75)
        self._grouped = author.chance(0.6)
        self._exact = author.chance(0.2)  # formulas leave more digits than are shown
        self._brackets = author.chance(0.25)
        european = author.language in ("fr", "de", "es") and author.chance(0.7)
        marks = author.pick(("., ", " , ")) if european else author.pick((",. ",) * 5 + (" . ",))
        self._marks = str.maketrans(",.", marks[:2])
        self._date = author.say("date_pattern")
        self._date_format = author.pick(("yyyy-mm-dd", "m/d/yyyy", "d-mmm-yy", "dd/mm/yyyy"))
        self.missing = Written(None, author.say("missing"))

    def number(self, measure: Measure, amount: float) -> Written:
        """Write an amount; a percentage is given out of 100."""
        decimals = measure.decimals
        stored = decimals + 8 * (self._exact and measure.kind not in ADDITIVE and not self._as_text)
        amount = round(amount, stored) if stored else round(amount)
        value = round(amount / 100, stored + 2) if measure.percent else amount
        sign = "%" if measure.percent else ""
        if self._as_text:
            digits = f"{abs(amount):{',' if self._grouped else ''}.{decimals}f}"
            text = measure.currency + digits.translate(self._marks) + sign
            if amount < 0:
                text = f"({text})" if self._brackets and not sign else f"-{text}"
            return Written(value, text)
        if not (self._formatted or (sign and self._styled)):
            return Written(value, value)
        whole = "#,##0" if self._grouped and not sign else "0"
        currency = f'"{measure.currency}"' if measure.currency else ""
        return Written(
            value, value, f"{currency}{whole}{'.' * bool(decimals)}{'0' * decimals}{sign}"
        )

    def date(self, day: datetime.date) -> Written:
        """Write a date."""
        if self._as_text:
            return Written(day, day.strftime(self._date))
        return Written(day, day, self._date_format)

    def label(self, text: str) -> Written:
        """Write a header, which a spreadsheet turns into a number or date if it looks like one."""
        if not self._as_text and _NUMBER.fullmatch(text):
            number = float(text) if "." in text else int(text)
            return Written(number, number)
        if not self._as_text and _DAY.fullmatch(text):
            return self.date(datetime.date.fromisoformat(text))
        return Written(text, text)


def draw_date(author: Author) -> datetime.date:
    """Draw a day between 1995 and 2027."""
    return datetime.date(1995, 1, 1) + datetime.timedelta(author.between(0, 12000))
