"""Financial statements and budgets, as filings, annual reports and accounting systems show them."""

import math
from collections.abc import Callable
from dataclasses import replace

from cellsense.core.cells import VALUE_NAME
from cellsense.structure.hints import RunOn
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Look
from cellsense.training.generator.figures import BLANK, Measure, Written
from cellsense.training.generator.grid import Grid
from cellsense.training.generator.headings import Heading, leaves
from cellsense.training.generator.statement_columns import (
    DIFFERENCE,
    RATIO,
    SHARE,
    SUM,
    ColumnPlanner,
)
from cellsense.training.generator.templates import (
    Entry,
    Habits,
    Statement,
    Template,
    load_templates,
)
from cellsense.training.generator.wording import halves

_PERCENT = Measure("share", "", "%", 20, 1, True, "")


def _depth(entry: Entry) -> int:
    return 1 + _depth(entry.parent) if entry.parent else 0


def _pick_template(author: Author, *, two_sided: bool) -> Template:
    """Draw a statement; those of Hong Kong are mostly in traditional characters."""
    templates = load_templates(author.language, author.traditional)
    if two_sided:
        templates = tuple(t for t in templates if any("assets" in r.options for r in t.rules))
    weights = [
        (1 + min(len(template.rules), 4) + 5 * ("books" in template.flags))
        * (("traditional" in template.flags) * (5 if author.traditional else -0.7) + 1)
        for template in templates
    ]
    return author.random.choices(templates, weights)[0]


class StatementTable:
    """One statement. `author` decides its layout, and `content` which statement it is.

    With a `side`, it is only the assets (0) or the liabilities and equity (1) of a balance sheet.
    """

    def __init__(self, author: Author, content: Author, side: int | None = None) -> None:
        self._author, self._content, self._side = author, content, side
        self._template = _pick_template(content, two_sided=side is not None)
        self._flags = flags = self._template.flags
        self._title = content.pick(self._template.titles)
        self._is_filing = "filing" in flags and author.chance(0.8 if "members" in flags else 0.45)
        self._is_filing &= side is None
        self._year = author.between(1998, 2027)
        self._columns = ColumnPlanner(author, flags, self._year).plan(is_filing=self._is_filing)
        self._leaves = [path[-1] for path in leaves(self._columns.headings)]
        self._drawn = [heading for heading in self._leaves if heading not in self._columns.derived]
        self._way = "flat" if self._is_filing else self._choose_way()
        self._habits = self._choose_habits()
        self._entries = self._list_entries()
        self._step = author.between(1, 2) if self._way == "indent" else author.between(2, 5)
        self._space = author.pick("  \u3000" if author.ideographic else "     \xa0")
        # Where a closing row is set: level with its caption, with its items, or further in.
        self._closing_shift = -1 if "books" in flags else author.pick((-1, -1, 0, 0, 1))
        self._ragged = self._way == "spaces" and self._step > 3 and author.chance(0.3)
        self._hangs = author.chance(0.6)
        self._numbering = (
            "none"
            if self._is_filing
            else author.choose(
                none=10,
                column=0.3 + 20 * ("codes" in flags) + 2 * ("plan" in flags),
                prefix=8 * ("books" in flags),
                line=5 * ("fixed" in flags) + 0.3,
            )
        )
        self._left = int(self._numbering == "column")
        self._levels = 1 + max(map(_depth, self._entries)) if self._way == "staircase" else 1
        self._grid = Grid(author, self._left + self._levels + (self._numbering == "line"))
        self._grid.has_formulas &= not self._is_filing
        self._rows: dict[Entry | None, int | None] = {None: None}

    def _choose_way(self) -> str:
        author, books = self._author, "books" in self._flags
        return author.choose(
            flat=8 if books else 36,
            indent=26 * author.styled,
            spaces=26,
            staircase=45 if books else 0 if "fixed" in self._flags else 9,
            outline=2 * author.styled,
        )

    def _choose_habits(self) -> Habits:
        author, flags = self._author, self._flags
        is_form = "fixed" in flags
        decimals = author.pick((2, 2, 0) if is_form or "books" in flags else (0, 0, 0, 0, 1, 2))
        return Habits(
            scale=10 ** author.random.uniform(3, 9 if is_form else 7),
            decimals=decimals,
            summed=not (self._is_filing or is_form or "books" in flags)
            and self._side is None
            and author.chance(0.6 if "codes" in flags else 0.06 if self._way == "flat" else 0.18),
            signed=not is_form and "books" not in flags and author.chance(0.25),
            unused=author.pick((0, 0.3, 0.5) if is_form else (0,) * 9 + (0.2,)),
            gaps=0.6 if "sparse" in flags else author.pick((0, 0, 0.05, 0.15)),
        )

    def _list_entries(self) -> list[Entry]:
        author, content, rules = self._author, self._content, self._template.rules
        given = {f"y{n}": str(self._year - 2 + n) for n in range(3)}
        statement = Statement(content, self._habits, len(self._drawn), given)
        topic = self._title.partition(" (")[0]
        if "members" not in self._flags:
            statement.add(rules)
            if self._side is not None:
                return statement.sides()[self._side]
            # Filings open with the name of the statement, which may stand over all of it.
            if self._is_filing and statement.entries[0].kind == "item" and author.chance(0.5):
                head = Entry(author.say("filing_abstract", name=topic), "caption", None)
                for entry in statement.entries:
                    if entry.kind == "caption":
                        break
                    entry.parent = entry.parent or head
                statement.entries.insert(0, head)
            return statement.entries
        members = content.some(content.cells(self._flags["members"]), content.between(2, 5))
        suffix = " [Member]" * (self._is_filing and author.chance(0.7))
        line_items = author.say("filing_items", name=topic) if self._is_filing else ""
        seed, entries = content.random.random(), []
        for member in [""] * (self._is_filing and author.chance(0.8)) + members:
            parent = None
            for text in filter(None, (member and member + suffix, line_items)):
                parent = Entry(text, "caption", parent)
                entries.append(parent)
            own = content.fork(seed if content.chance(0.8) else content.random.random())
            habits = self._habits._replace(
                scale=self._habits.scale * content.random.uniform(0.1, 1)
            )
            statement = Statement(own, habits, len(self._drawn), given)
            statement.add(rules, parent)
            entries += statement.entries
        return entries

    def draw(self) -> Canvas:
        """Draw the header over the entries."""
        author, grid = self._author, self._grid
        self._draw_header()
        spaced = not self._is_filing and "fixed" not in self._flags and author.chance(0.45)
        colon = author.say("colon") * author.chance(0.8 if "fixed" in self._flags else 0.4)
        colon *= "books" not in self._flags
        if self._is_filing and author.chance(0.2):
            colon = " [Abstract]"
        write = self._number_writer()
        codes, previous = self._codes(), None
        for entry in self._entries:
            if spaced and previous and self._is_break(previous, entry):
                grid.skip()
            text = entry.text
            if entry.kind == "caption" and not text.endswith("]") and "members" not in self._flags:
                text += colon
            cells: dict[int, Written | str] = dict(write(entry))
            if self._numbering == "prefix" and entry in codes:
                text = codes[entry] + text
            elif self._numbering == "column" and entry in codes:
                cells[0] = codes[entry]
            elif self._numbering == "line" and (entry.kind != "caption" or self._step > 2):
                cells[grid.keys - 1] = str(len(self._rows))
            if self._note is not None and entry.kind == "item" and cells and author.chance(0.45):
                cells[self._note] = author.fill(self._note_pattern)
            self._add_entry(entry, text, cells)
            previous = entry
        self._add_formulas()
        traits = ["statement", f"{self._way} stub", f"{self._columns.plan} columns"]
        return grid.finish(
            "" if self._is_filing else self._title, *traits, self._template.titles[0]
        )

    @staticmethod
    def _is_break(previous: Entry, entry: Entry) -> bool:
        ends = previous.closes or previous.kind == "result" or _depth(entry) < _depth(previous)
        return (
            previous.kind != "caption"
            and _depth(entry) < 2
            and (ends or entry.kind == "caption")
            and not entry.closes
        )

    def _draw_header(self) -> None:
        author, grid, flags = self._author, self._grid, self._flags
        headings, is_report = (
            list(self._columns.headings),
            not self._is_filing and "plan" not in flags,
        )
        corner = [
            author.say("statement_corner").strip("_") * ("books" not in flags),
            *[""] * (self._levels - 1),
        ]
        if self._is_filing:
            corner = [author.say("filing_corner", name=self._title)]
        elif self._side is not None:
            corner[0] = author.cells("sides")[self._side]
        corner = [author.say("account_code_name") * bool(corner[0])] * self._left + corner
        corner += [author.say("line_name")] * (self._numbering == "line")
        self._note_pattern = author.pick(author.words.phrases["note_reference"])
        has_notes = (
            is_report and "books" not in flags and self._numbering != "line" and author.chance(0.35)
        )
        self._note = grid.keys if has_notes else None
        step = 1 + (not self._is_filing and "fixed" not in flags and author.chance(0.2))
        first = grid.keys + has_notes + (step > 1 and author.chance(0.6))
        self._places = {leaf: first + step * at for at, leaf in enumerate(self._leaves)}
        places = [grid.keys] * has_notes + list(self._places.values())
        if has_notes:
            headings.insert(0, Heading(author.say("note_name"), VALUE_NAME))
        units, unit = {}, author.say("column_unit")
        if is_report and author.chance(
            0.8 if "traditional" in flags else 0.2 * ("fixed" not in flags)
        ):
            units = {at: "%" if self._is_ratio(leaf) else unit for leaf, at in self._places.items()}
        grid.add_header(corner, headings, places, units)
        grid.skip(not self._is_filing and author.chance(0.12))

    def _is_ratio(self, leaf: Heading) -> bool:
        return self._columns.derived.get(leaf, (SUM,))[0] in (RATIO, SHARE)

    def _codes(self) -> dict[Entry, str]:
        """Give accounts their numbers, which start with their parents' or rise in steps."""
        author, codes = self._author, dict[Entry, str]()
        joint = author.pick((" · ", " ", " - ")) * (self._numbering == "prefix")
        number, counts = author.pick((100, 400, 1000, 4000)), dict[Entry | None, int]()
        for entry in self._entries:
            if (
                entry.closes
                or entry.kind == "result"
                or (entry.kind == "total" and not entry.parent and entry is self._entries[-1])
            ):
                continue
            counts[entry.parent] = counts.get(entry.parent, 0) + author.size(1, 3)
            if "codes" in self._flags:
                codes[entry] = (
                    f"{codes[entry.parent] if entry.parent else 2}{counts[entry.parent]:02}"
                )
            elif entry.kind == "item":
                number += author.pick((10, 10, 20, 50, 100))
                codes[entry] = f"{number}{joint}"
        return codes

    def _number_writer(self) -> Callable[[Entry], dict[int, Written]]:
        author = self._author
        currency = author.say("currency") * author.chance(0.25)
        money = Measure("money", "", "", 1, self._habits.decimals, False, currency)
        nil = author.pick((BLANK, BLANK, BLANK, Written(None, "-"), Written(None, "—"), None))
        largest = max((abs(e.work_out(len(self._drawn))) for e in self._entries), key=sum)
        measures = {
            "money": money,
            "rate": replace(money, decimals=2),
            "count": replace(money, decimals=0, currency=""),
            "share": _PERCENT,
        }

        def write(entry: Entry) -> dict[int, Written]:
            if entry.amounts is None:
                return {}
            amounts, cells = dict(zip(self._drawn, entry.amounts.tolist(), strict=True)), {}
            for leaf, (formula, operands) in self._columns.derived.items():
                if leaf not in self._places:
                    continue
                first, *rest = (0 if math.isnan(amounts[h]) else amounts[h] for h in operands)
                if formula == SHARE:
                    rest = [largest[self._drawn.index(operands[0])]]
                if formula == DIFFERENCE:
                    amounts[leaf] = first - rest[0]
                elif entry.unit != "money" or (formula != SUM and not rest[0]):
                    amounts[leaf] = math.nan
                else:
                    amounts[leaf] = first + sum(rest) if formula == SUM else 100 * first / rest[0]
            for leaf, amount in amounts.items():
                measure = _PERCENT if self._is_ratio(leaf) else measures[entry.unit]
                if not math.isnan(amount):
                    cells[self._places[leaf]] = self._grid.notation.number(measure, amount)
                elif leaf in self._drawn:
                    cells[self._places[leaf]] = nil or self._grid.notation.number(measure, 0)
            return cells

        return write

    def _add_entry(self, entry: Entry, text: str, cells: dict[int, Written | str]) -> None:
        author, grid, way = self._author, self._grid, self._way
        level = (
            _depth(entry)
            + self._closing_shift * entry.closes
            + (entry.hangs and self._hangs and way != "staircase")
        )
        level = min(level, self._levels - 1) if way == "staircase" else level
        spaces = self._step * level - (self._ragged and level > 0 and author.chance(0.15))
        prefix = self._space * spaces * (way == "spaces" and bool(text))
        column, indent = (
            self._left + level * (way == "staircase"),
            self._step * level * (way == "indent"),
        )
        looks: dict[str, Look] = {"caption": "section", "item": "data"}
        look, parent = looks.get(entry.kind, "total"), self._rows[entry.parent]
        if self._is_filing and look == "total":
            look = "data"
        if (
            len(text) > (22 if author.ideographic else 48)
            and not self._is_filing
            and look != "section"
            and author.chance(0.3)
        ):
            upper, text = halves(author, text)
            if upper:
                grid.add({column: prefix + upper}, parent, look, indent=indent, run_on=RunOn.BELOW)
        row = self._rows[entry] = grid.add(
            cells | {column: prefix + text},
            parent,
            look,
            total=entry.kind == "total",
            indent=indent,
            bold=self._is_filing
            and author.styled
            and entry.kind == "caption"
            and not text.endswith("[Member]"),
        )
        if way == "outline" and _depth(entry):
            grid.block.outline[row] = _depth(entry)

    def _add_formulas(self) -> None:
        grid, rows = self._grid, {e: row for e, row in self._rows.items() if e and row is not None}
        for entry, row in rows.items() if grid.has_formulas else ():
            signs = "".join("+-"[sign < 0] + "{}" for sign, _ in entry.terms).lstrip("+")
            formula = "" if entry.kind == "total" and "-" not in signs else signs
            for leaf, column in self._places.items():
                across, operands = self._columns.derived.get(leaf, (SHARE, []))
                if across != SHARE:
                    grid.compute(row, column, [(row, self._places[h]) for h in operands], across)
                elif not operands:
                    grid.compute(row, column, [(rows[e], column) for _, e in entry.terms], formula)


def draw_two_sided(author: Author, content: Author) -> Canvas:
    """Draw a balance sheet as two tables, with the liabilities to the right of the assets."""
    layout, figures = author.random.random(), content.random.random()
    block, right = (
        StatementTable(author.fork(layout), content.fork(figures), side).draw() for side in (0, 1)
    )
    block.paste(right, 0, block.width + author.chance(0.1 if author.ideographic else 0.7))
    return block
