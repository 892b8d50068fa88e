"""What the columns of a financial statement stand for."""

from dataclasses import dataclass, field

from cellsense.core.cells import AGGREGATION, INDEX_NAME, VALUE_NAME
from cellsense.structure.hints import LabelKind
from cellsense.training.generator.author import Author
from cellsense.training.generator.grid import field_headings
from cellsense.training.generator.headings import Heading, categories, seasons

SUM, DIFFERENCE, RATIO, SHARE = "", "{}-{}", "{}/{}", "share"


@dataclass
class Columns:
    """Headings, and how the amounts of some follow from those of others."""

    plan: str
    headings: list[Heading] = field(default_factory=list)
    derived: dict[Heading, tuple[str, list[Heading]]] = field(default_factory=dict)

    def derive(self, text: str, formula: str, *operands: Heading) -> Heading:
        """Make the heading of a column that is worked out from others."""
        is_total = formula == SUM
        heading = Heading(text, AGGREGATION if is_total else VALUE_NAME, total=int(is_total))
        heading.parts = list(operands) * is_total
        self.derived[heading] = formula, list(operands)
        return heading


class ColumnPlanner:
    """Draws the columns for a statement of the year `year`, with the flags of its template."""

    def __init__(self, author: Author, flags: dict[str, str], year: int) -> None:
        self._author, self._flags, self._year = author, flags, year
        self._when = "dated" if "dated" in flags else "period"
        self._pattern = author.pick(author.words.phrases[f"{self._when}_column"])
        self._descending = author.chance(0.2 if "plan" in flags else 0.8)
        self._columns = Columns("")

    def plan(self, *, is_filing: bool) -> Columns:
        """Draw the columns."""
        flows, plans = self._when == "period", "plan" in self._flags
        plan = self._author.choose(
            years=12 if plans else 50,
            named=3 + 45 * ("fixed" in self._flags),
            spans=8 * (not plans),
            changes=8,
            shares=3,
            single=8 + 10 * ("books" in self._flags),
            compared=30 * plans,
            compared_by_period=10 * plans,
            months=28 * plans + 2 * flows,
            quarters=6 * flows,
            units=5 * plans,
        )
        self._columns.plan = "members" if "by" in self._flags else "filing" if is_filing else plan
        self._columns.headings = getattr(self, f"_{self._columns.plan}")()
        return self._columns

    def _run(self, count: int, pattern: str = "") -> list[Heading]:
        numerals = str.maketrans("0123456789", self._author.words.phrases["digits"][0])
        years = range(self._year - count + 1, self._year + 1)
        return [
            Heading(
                (pattern or self._pattern).format(
                    y=year,
                    yy=f"{year % 100:02}",
                    nn=f"{(year + 1) % 100:02}",
                    han=str(year).translate(numerals),
                )
            )
            for year in (reversed(years) if self._descending else years)
        ]

    def _years(self) -> list[Heading]:
        author = self._author
        count = author.pick((3, 5, 5, 6, 10) if "plan" in self._flags else (2, 2, 2, 2, 3, 3, 4, 5))
        if author.chance(0.25):
            name = author.say(f"{self._when}_spanner")
            return [Heading(name, INDEX_NAME, self._run(count, "{y}"))]
        if "plan" in self._flags and author.chance(0.3):
            self._descending = False
            run, cut = self._run(count + 1), author.between(2, count - 1)
            if author.chance(0.5) or author.ideographic:
                return [
                    Heading(text, children=part)
                    for text, part in zip(
                        author.cells("phase_spans"), (run[:cut], run[cut:]), strict=True
                    )
                ]
            return [
                Heading(h.text + "AE"[at >= cut]) for at, h in enumerate(self._run(count, "{y}"))
            ]
        run = self._run(count)
        if author.chance(0.15):
            author.pick(run).text += author.pick(" \n") + author.say("qualifier")
        return run

    def _named(self) -> list[Heading]:
        return list(
            map(
                Heading,
                self._author.cells("named_dates" if self._when == "dated" else "named_periods"),
            )
        )

    def _spans(self) -> list[Heading]:
        return [Heading(text, children=self._run(2)) for text in self._author.cells("two_spans")]

    def _filing(self) -> list[Heading]:
        author, self._descending = self._author, True
        pattern, count = (
            author.pick(author.words.phrases["filing_column"]),
            author.pick((1, 2, 2, 2, 3, 3)),
        )
        if self._when == "dated":
            return self._run(min(count, 2), pattern)
        spans = author.cells("filing_spans")
        if len(spans) == 1:
            return [Heading(spans[0], INDEX_NAME, self._run(count, pattern))]
        return [Heading(text, children=self._run(2, pattern)) for text in spans]

    def _changes(self) -> list[Heading]:
        run = self._run(2) if self._author.chance(0.7) else self._named()
        amount, percent = self._author.cells("change_names")
        new, old = run if self._descending else run[::-1]
        change = self._columns.derive(amount, DIFFERENCE, new, old)
        return [*run, change, self._columns.derive(percent, RATIO, change, old)][
            : self._author.pick((3, 4, 4))
        ]

    def _shares(self) -> list[Heading]:
        run, names = (
            self._run(self._author.between(2, 3)),
            (self._author.say("amount_name"), self._author.say("share_name")),
        )
        for year in run:
            amount = Heading(names[0], VALUE_NAME)
            year.children = [amount, self._columns.derive(names[1], SHARE, amount)]
        return run

    def _single(self) -> list[Heading]:
        return (
            self._run(1)
            if self._author.chance(0.5)
            else field_headings([self._author.say("amount_name")])
        )

    def _compared(self, names: list[str] | None = None) -> list[Heading]:
        author = self._author
        names = names or self._comparison()
        first, second = headings = field_headings(names[:2])
        if len(names) > 2:
            headings.append(self._columns.derive(names[2], DIFFERENCE, first, second))
        if len(names) > 3:
            headings.append(self._columns.derive(names[3], RATIO, headings[2], first))
        if self._columns.plan == "compared" and author.chance(0.15):
            return [Heading(self._run(1)[0].text, children=headings)]
        return headings

    def _comparison(self) -> list[str]:
        author = self._author
        return [*author.cells("comparison"), author.say("ratio_name")][
            : author.pick((2, 3, 3, 3, 4))
        ]

    def _compared_by_period(self) -> list[Heading]:
        author, names = self._author, self._comparison()
        periods = author.pick(
            (
                list(map(Heading, author.cells("year_to_date"))),
                seasons(author, author.between(3, 6)).headings,
                self._run(author.between(2, 3), "{y}"),
            )
        )
        for period in periods:
            period.children = self._compared(names)
        if author.chance(0.75):
            return periods
        for period in periods:
            for child in period.children:
                child.text, child.kind = f"{period.text} {child.text}", LabelKind.COMPOUND
        return [child for period in periods for child in period.children]

    def _with_total(self, headings: list[Heading], key: str, probability: float) -> list[Heading]:
        if not self._author.chance(probability):
            return headings
        total = self._columns.derive(self._author.say(key, name="").strip(" ,-"), SUM, *headings)
        return [total, *headings] if self._author.chance(0.15) else [*headings, total]

    def _months(self) -> list[Heading]:
        author, way = self._author, self._author.choose(named=5, dates=2, numbered=1.5, quarters=1)
        count = 12 if way == "quarters" else author.pick((5, 6, 6, 12, 12))
        months = seasons(author, count).headings
        if way == "dates":
            months = [Heading(f"{self._year}-{n + 1:02}-01") for n in range(count)]
        elif way == "numbered":
            pattern = author.pick(author.words.phrases["model_period"])
            months = [Heading(pattern.format(n=n + 1)) for n in range(count)]
        elif way == "quarters":
            quarters = [
                self._columns.derive(f"Q{n + 1}", SUM, *months[3 * n : 3 * n + 3]) for n in range(4)
            ]
            headings = [h for n in range(4) for h in (*months[3 * n : 3 * n + 3], quarters[n])]
            return [*headings, self._columns.derive(author.say("year_total"), SUM, *quarters)]
        return self._with_total(months, "year_total", 0.7)

    def _quarters(self) -> list[Heading]:
        author, self._descending = self._author, False
        years, nested = self._run(author.between(1, 3), "{y}"), author.chance(0.5)
        names = (
            [h.text for h in seasons(author, 4).headings] if nested else ["Q1", "Q2", "Q3", "Q4"]
        )
        total, has_total = author.say("year_total"), author.chance(0.7)
        pattern = author.pick(("{s} {y}", "{y} {s}", "{y}{s}", "{s}-{y}"))
        for year in years:
            year.children = [
                Heading(name if nested else pattern.format(s=name, y=year.text)) for name in names
            ]
            if has_total:
                text = total if nested else "FY" * (" " in pattern) + year.text
                year.children.append(self._columns.derive(text, SUM, *year.children))
        return years if nested else [child for year in years for child in year.children]

    def _units(self) -> list[Heading]:
        headings = categories(self._author, self._author.between(2, 5)).headings
        return (
            self._with_total(headings, "total", 0.8)
            if self._author.chance(0.3)
            else self._members("segments")
        )

    def _members(self, key: str = "") -> list[Heading]:
        author = self._author
        texts = author.some(author.cells(key or self._flags["by"]), author.between(3, 6))
        return self._with_total(list(map(Heading, texts)), "subtotal_column", 0.9)
