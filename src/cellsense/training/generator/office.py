"""Tables that people build for their own work: estimates, grade books, readings and inputs."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import replace

from cellsense.core.cells import AGGREGATION, VALUE_NAME
from cellsense.structure.hints import LabelKind, RunOn
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas
from cellsense.training.generator.fields import Fields
from cellsense.training.generator.figures import Measure, Written, draw_measure, draw_money
from cellsense.training.generator.grid import Grid, field_headings
from cellsense.training.generator.headings import Heading, leaves, measure_heading
from cellsense.training.generator.lexicon import Branch

_STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {
    "AVERAGE": statistics.fmean,
    "MEDIAN": statistics.median,
    "STDEV": statistics.stdev,
    "MIN": min,
    "MAX": max,
    "COUNT": len,
}


class Estimate:
    """A price list, a bill of materials or an estimate: priced items in sections."""

    def __init__(self, author: Author, content: Author) -> None:
        self._author, self._content = author, content
        self._money, self._count = (
            draw_money(author),
            replace(draw_measure(author, "count"), scale=9),
        )
        self._numbering = author.choose(none=5, outline=3, serial=2, code=2, margin=2)
        self._is_priced_only = author.chance(0.25)
        name, quantity, price, amount = author.cells("line_item_names")
        keys = {"none": [], "margin": [""], "code": [author.say("code_name")]}.get(
            self._numbering, [author.say("serial_name")]
        )
        self._extras = [
            text.split("~")
            for text in author.some(
                author.words.phrases["item_field"], author.size(self._is_priced_only, 3)
            )
        ]
        amounts = author.cells("price_names") if self._is_priced_only else [quantity, price, amount]
        self._grid = Grid(author, len(keys) + 1)
        self._first = self._grid.keys + len(self._extras)
        self._last = self._first + len(amounts) - 1
        self._has_remarks = author.chance(0.3)
        self._grid.add_names(
            [
                *keys,
                name,
                *(text for text, _ in self._extras),
                *amounts,
                *[author.say("remarks_name")] * self._has_remarks,
            ]
        )
        self._sums = "none" if self._is_priced_only else author.choose(none=3, after=6, head=3)
        self._closing = author.pick(author.words.phrases[author.pick(("subtotal", "named_total"))])
        self._closing_column = author.pick(
            (0, self._grid.keys - 1, self._grid.keys - 1, self._last - 1)
        )
        self._indent = author.choose(none=6, indent=2 * author.styled, spaces=2)
        self._code, self._serial = author.pick(author.words.phrases["code"]), 0
        self._runs_on = author.chance(0.1)

    def draw(self) -> Canvas:
        """Draw the sections, and what is due for them all."""
        author, grid = self._author, self._grid
        _, branches = self._content.pick(author.words.catalogues)
        spaced, merged, upper = author.chance(0.35), author.chance(0.4), author.chance(0.25)
        parts: list[tuple[int, float]] = []
        for number, branch in enumerate(
            self._content.some(branches, self._content.between(2, 5)), 1
        ):
            parts += self._add_section(
                number, branch._replace(parent=branch.parent.upper()) if upper else branch, merged
            )
            grid.skip(spaced)
        if not self._is_priced_only and author.chance(0.85):
            parts = [self._add_sum(author.say("grand_total"), parts)]
            if author.chance(0.4):
                for text in author.distinct(author.words.phrases["surcharge"], author.size(1, 2)):
                    extra = round(parts[0][1] * author.pick((0.05, 0.1, 0.13, 0.2)), 2)
                    row = grid.add({self._closing_column: text, self._last: self._write(extra)})
                    parts.append((row, extra))
                self._add_sum(author.say("amount_due"), parts)
        return grid.finish(
            author.say("price_title" if self._is_priced_only else "estimate_title"),
            "estimate",
            f"{self._sums} sums",
        )

    def _write(self, amount: float) -> Written:
        return self._grid.notation.number(self._money, amount)

    def _add_section(self, number: int, branch: Branch, merged: bool) -> list[tuple[int, float]]:
        """Draw a caption and its items; give the rows and amounts that stand for them."""
        author, content, grid = self._author, self._content, self._grid
        items = [
            (
                text,
                content.size(1, 40),
                round(
                    self._money.scale * content.random.lognormvariate(-1, 1), self._money.decimals
                ),
            )
            for text in content.some(branch.children, content.between(2, 7))
        ]
        whole = sum(quantity * price for _, quantity, price in items)
        cells: dict[int, Written | str] = {0: branch.parent}
        if self._numbering == "outline":
            numerals = author.words.phrases["numerals"]
            cells = {
                0: numerals[number - 1].rstrip("、") if author.ideographic else str(number),
                1: branch.parent,
            }
        elif self._numbering == "code" and not merged:
            cells = {1: branch.parent}
        if self._sums == "head":
            head = grid.add(
                cells | {self._last: self._write(whole)},
                look="parent",
                total=True,
                bold=author.styled,
            )
        else:
            head = grid.add(cells, look="section")
            grid.merge_across(head, max(cells), self._last + 1 - max(cells) if merged else 1)
        parts = [
            (self._add_item(f"{number}.{at}", *item, head), item[1] * item[2])
            for at, item in enumerate(items, 1)
        ]
        if self._sums == "after":
            return [self._add_sum(author.fill(self._closing, name=branch.parent), parts, head)]
        grid.compute(
            head, self._last, [(row, self._last) for row, _ in parts] * (self._sums == "head")
        )
        return [(head, whole)] if self._sums == "head" else parts

    def _add_item(self, number: str, text: str, quantity: int, price: float, head: int) -> int:
        content, grid = self._content, self._grid
        self._serial += 1
        keys = {
            "outline": number,
            "serial": str(self._serial),
            "code": content.fill(self._code),
            "margin": "",
        }
        texts = [keys[self._numbering]] if self._numbering in keys else []
        texts += [
            "   " * (self._indent == "spaces") + content.fill(text),
            *(content.say(key).strip("_") for _, key in self._extras),
        ]
        values = [
            grid.notation.number(self._count, quantity),
            self._write(price),
            self._write(quantity * price),
        ]
        if self._is_priced_only:
            values = [self._write(price * 0.85**n) for n in range(self._last + 1 - self._first)]
            values = [] if content.chance(0.04) and len(texts) > 2 else values
        cells: dict[int, Written | str] = dict(enumerate([*texts, *values]))
        if self._has_remarks:
            cells[self._last + 1] = content.say("sparse_remark").strip("_")
        row = grid.add(cells, head, indent=self._indent == "indent")
        if not self._is_priced_only:
            grid.compute(row, self._last, [(row, self._first), (row, self._first + 1)], "{}*{}")
        if self._runs_on and content.chance(0.3):
            grid.add({grid.keys - 1: content.say("item_more")}, head, run_on=RunOn.ABOVE)
        return row

    def _add_sum(
        self, text: str, parts: list[tuple[int, float]], head: int | None = None
    ) -> tuple[int, float]:
        whole = sum(amount for _, amount in parts)
        row = self._grid.add(
            {self._closing_column: text, self._last: self._write(whole)}, head, "total", total=True
        )
        self._grid.compute(row, self._last, [(part, self._last) for part, _ in parts])
        return row, whole


def _add_statistics(
    author: Author, grid: Grid, rows: range, columns: dict[int, tuple[Measure, list[float]]]
) -> None:
    """Close a table with some of the average, the extremes and the spread of its columns."""
    grid.skip(author.chance(0.4))
    names = dict(zip(_STATISTICS, author.cells("statistic_names"), strict=True))
    label, has_sum = author.between(0, grid.keys - 1), author.chance(0.2)
    chosen = ["AVERAGE"] * author.chance(0.9) + author.some(
        list(_STATISTICS)[1:], author.size(0, 4)
    )
    for function in ["SUM"] * has_sum + chosen:
        cells = {
            at: grid.notation.number(
                replace(
                    measure, decimals=max(measure.decimals, 2 * (function in ("AVERAGE", "STDEV")))
                ),
                _STATISTICS.get(function, sum)(values),
            )
            for at, (measure, values) in columns.items()
        }
        text = names.get(function) or author.say("grand_total")
        row = grid.add(
            {**cells, label: text}, look="total", total=function == "SUM", summary=function != "SUM"
        )
        for at in columns:
            grid.compute(row, at, [(rows[0], at), (rows[-1], at)], function + "({}:{})")


def draw_grade_book(author: Author, content: Author) -> Canvas:
    """Draw each student's marks, which stay fields of a list, and statistics of them."""
    count = content.between(4, 22)
    fields = Fields(author, content, count)
    keys = [fields.phrases(author.say("student_name"), ["{person}"])]
    keys = author.pick(([], [], [fields.serial()], [fields.code()], [fields.code()])) + keys
    texts = author.cells("assessments")
    marks = field_headings(author.some(texts, author.between(3, len(texts))))
    results = author.some(("SUM", "AVERAGE"), author.pick((0, 1, 1, 2)))
    headings = list(marks)
    if author.chance(0.15):
        headings = [Heading(author.say("marks_name"), VALUE_NAME, headings)]
    for function in results:
        is_sum = function == "SUM"
        text = author.say("mark_total") if is_sum else author.cells("statistic_names")[0]
        headings.append(Heading(text, AGGREGATION, total=int(is_sum), is_summary=not is_sum))
    is_graded = author.chance(0.4)
    grid = Grid(author, len(keys), fields.notation)
    grid.add_header(
        [key.name for key in keys],
        headings + field_headings([author.say("grade_name")] * is_graded),
    )
    mark = Measure("rate", "", "", 1, 0, False, "")
    tops = (
        [author.pick((10, 20, 50, 100, 100)) for _ in marks]
        if author.chance(0.5)
        else [100] * len(marks)
    )
    measures = [mark] * len(marks) + [replace(mark, decimals=int(f == "AVERAGE")) for f in results]
    table, start, absent = [], grid.block.height, author.pick((0, 0, 0.05))
    for record in range(count):
        own: list[float] = [
            0 if content.chance(absent) else round(top * content.random.betavariate(6, 2))
            for top in tops
        ]
        table.append(own + [_STATISTICS.get(function, sum)(own) for function in results])
        values = [
            grid.notation.number(m, value) if value else ""
            for m, value in zip(measures, table[-1], strict=True)
        ]
        row = grid.add(
            dict(
                enumerate(
                    [
                        *(key.values[record] for key in keys),
                        *values,
                        *[content.say("grade")] * is_graded,
                    ]
                )
            )
        )
        for at, function in enumerate(results, grid.keys + len(marks)):
            grid.compute(
                row, at, [(row, grid.keys), (row, grid.keys + len(marks) - 1)], function + "({}:{})"
            )
    if author.chance(0.6):
        columns = zip(measures, map(list, zip(*table, strict=True)), strict=True)
        _add_statistics(
            author, grid, range(start, start + count), dict(enumerate(columns, grid.keys))
        )
    return grid.finish(author.say("grade_title"), "grade book")


def draw_readings(author: Author, content: Author) -> Canvas:
    """Draw measurements of samples or on days, with their units, and statistics of them."""
    count = content.between(3, 18)
    fields = Fields(author, content, count)
    key = author.pick(
        (
            fields.serial(),
            fields.phrases(author.say("sample_name"), ["{sample}"]),
            fields.dates(author.say("date_name"), ordered=True),
        )
    )
    headings = [
        measure_heading(author, author.pick(("rate", "rate", "quantity")), author.chance(0.3))
        for _ in range(author.size(1, 7))
    ]
    measures = {
        at: replace(path[-1].measure, percent=False)
        for at, path in enumerate(leaves(headings), 1)
        if path[-1].measure
    }
    columns = {at: fields.numbers("", measure) for at, measure in measures.items()}
    grid = Grid(author, 1, fields.notation)
    grid.add_header(
        [key.name],
        headings,
        units={at: m.unit for at, m in measures.items()} if author.chance(0.35) else None,
    )
    start = grid.block.height
    for record in range(count):
        grid.add(
            {0: key.values[record]} | {at: field.values[record] for at, field in columns.items()}
        )
    numbers = {
        at: (measures[at], [field.sum(range(n, n + 1)) for n in range(count)])
        for at, field in columns.items()
    }
    _add_statistics(author, grid, range(start, start + count), numbers)
    return grid.finish(None, "readings")


def draw_inputs(author: Author, content: Author) -> Canvas:
    """Draw assumptions: a name and a value, or one for each scenario, with a unit or a remark."""
    _, branches = content.pick(author.words.inputs)
    chosen = content.some(branches, content.pick((1, 1, 1, 2, 3)))
    scenarios = author.cells("scenarios") if author.chance(0.15) else []
    unit = author.choose(none=4, after=4, before=1.5, inside=2)
    has_remarks, colon = author.chance(0.25), author.say("colon") * author.chance(0.2)
    grid = Grid(author, 1 + (unit == "before"))
    corner, value_name = author.cells("input_names")
    if scenarios or author.chance(0.45):
        after = [author.say("unit_name")] * (unit == "after") + [
            author.say("remarks_name")
        ] * has_remarks
        values = list(map(Heading, scenarios)) or field_headings([value_name])
        grid.add_header(
            [corner, author.say("unit_name")][: grid.keys], values + field_headings(after)
        )
    spaced = author.chance(0.5)
    for branch in chosen:
        head = grid.add({0: branch.parent}, look="section") if len(chosen) > 1 else None
        for text in content.some(branch.children, content.between(3, 8)):
            name, units, size = text.split("~")
            measure = Measure(
                "rate", "", "", 1, 0 if float(size) > 30 else 1, units == "%" and unit == "none", ""
            )
            amount = float(f"{float(size) * content.random.uniform(0.5, 1.6):.2g}")
            units = units.strip("_")
            cells: list[Written | str] = [
                name + f" ({units})" * (unit == "inside" and bool(units)) + colon
            ]
            cells += [units] * (unit == "before")
            cells += [
                grid.notation.number(measure, amount * (1 + 0.2 * n))
                for n in range(len(scenarios) or 1)
            ]
            cells += [units] * (unit == "after") + [
                content.say("sparse_remark").strip("_")
            ] * has_remarks
            grid.add(dict(enumerate(cells)), head, kind=LabelKind.MEASURE)
        grid.skip(spaced and branch is not chosen[-1])
    return grid.finish(
        chosen[0].parent if len(chosen) == 1 else author.say("inputs_title"), "inputs"
    )
