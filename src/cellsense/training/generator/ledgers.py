"""What accounting systems and banks export: transactions, with balances and subtotals."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

from cellsense.core.cells import VALUE_NAME
from cellsense.structure.hints import RunOn
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas
from cellsense.training.generator.fields import Fields
from cellsense.training.generator.figures import BLANK, Written, draw_date, draw_money
from cellsense.training.generator.grid import Cells, Grid, field_headings
from cellsense.training.generator.headings import Heading, categories


class _Journal:
    """Writes transactions: a date, some texts, an amount or debit and credit, and a balance."""

    def __init__(self, author: Author, content: Author, *, margin: int) -> None:
        self._author, self._content, self._margin = author, content, margin
        fields = [
            author.fill(text).split("~")
            for text in author.some(author.words.phrases["entry_field"], author.between(1, 4))
        ]
        names = [author.say("date_name"), *(name for name, _ in fields), author.say("memo_name")]
        self._phrases = [key for _, key in fields]
        self.memo = margin + len(names) - 1
        amounts = (
            author.cells("debit_credit") if author.chance(0.65) else [author.say("entry_amount")]
        )
        self._sides = range(self.memo + 1, self.memo + 1 + len(amounts))
        self._has_balance = author.chance(0.75)
        self._money = draw_money(author)
        self.grid = Grid(author, margin + 1)
        self.grid.add_names(
            [*[""] * margin, *names, *amounts, *[author.say("balance_name")] * self._has_balance]
        )
        self._balance, self._day = 0.0, draw_date(content)
        self._amounts: dict[int, list[float]] = {}
        self._runs_on, self._dates_once = author.chance(0.2), author.chance(0.12)

    def add_balance(self, key: str, column: int, parent: int | None = None) -> None:
        """Write an opening or closing balance, which is no total."""
        if key == "opening":
            self._balance = round(self._money.scale * self._content.random.uniform(0, 9), 2)
        if self._has_balance:
            balance = self.grid.notation.number(self._money, self._balance)
            self.grid.add({column: self._author.say(key), self._sides.stop: balance}, parent)

    def add_entries(self, count: int, parent: int | None = None) -> list[int]:
        """Write transactions, and give their rows."""
        content, grid, rows, dated = self._content, self.grid, list[int](), 0
        drawn: list[float] = []
        for _ in range(count):
            days = content.pick((0, 0, 1, 1, 2, 5)) if rows else 1
            self._day += datetime.timedelta(days)
            amount = round(
                self._money.scale * content.random.lognormvariate(0, 1), content.pick((0, 2, 2))
            )
            if len(drawn) > 2 and content.chance(0.06):
                amount = abs(sum(drawn[-content.between(2, 3) :]))  # a payment of the bills above
            drawn.append(amount)
            cells = self._entry(amount * content.pick((1, 1, -1)))
            is_dated = days or not self._dates_once
            rows.append(
                grid.add(
                    cells | {self._margin: grid.notation.date(self._day) if is_dated else BLANK},
                    parent,
                )
            )
            self._add_formula(rows)
            dated = rows[-1] if is_dated else dated
            grid.extend(dated, self._margin)
            if self._runs_on and content.chance(0.4):
                grid.add({self.memo: content.say("memo_more")}, parent, run_on=RunOn.ABOVE)
        return rows

    def _entry(self, amount: float) -> dict[int, Written | str]:
        content, write = self._content, self.grid.notation.number
        texts = [content.say(key).strip("_") for key in (*self._phrases, "memo")]
        cells: dict[int, Written | str] = dict(enumerate(texts, self._margin + 1))
        sides = [amount] if len(self._sides) == 1 else [max(amount, 0), max(-amount, 0)]
        self._amounts[self.grid.block.height] = sides
        self._balance += amount
        cells |= {
            at: write(self._money, side)
            for at, side in zip(self._sides, sides, strict=True)
            if side
        }
        return cells | (
            {self._sides.stop: write(self._money, self._balance)} if self._has_balance else {}
        )

    def _add_formula(self, rows: list[int]) -> None:
        if len(rows) > 1:
            operands = [(rows[-2], self._sides.stop), *((rows[-1], at) for at in self._sides)]
            self.grid.compute(
                rows[-1], self._sides.stop, operands, "{}+{}" + "-{}" * (len(operands) - 2)
            )

    def add_total(
        self, text: str, column: int, rows: Sequence[int], parent: int | None = None
    ) -> None:
        """Sum the transactions in some rows."""
        sums = map(sum, zip(*(self._amounts[row] for row in rows), strict=True))
        cells: Cells = {
            at: self.grid.notation.number(self._money, amount)
            for at, amount in zip(self._sides, sums, strict=True)
        }
        row = self.grid.add({**cells, column: text}, parent, "total", total=True)
        for at in self._sides if len(rows) < 9 else ():
            self.grid.compute(row, at, [(part, at) for part in rows])


def draw_ledger(author: Author, content: Author) -> Canvas:
    """Draw transactions under their accounts or customers, each with its total."""
    margin = author.pick((0, 0, 1, 1, 1, 2))
    journal = _Journal(author, content, margin=margin)
    grid, key = journal.grid, author.choose(account=3, company=2, person=0.5)
    closing = author.pick(author.words.phrases["ledger_closing"])
    opens, closes, spaced = author.chance(0.5), author.chance(0.85), author.chance(0.4)
    in_memo = author.chance(0.7 if author.ideographic else 0.15)
    everything: list[int] = []

    def add_account(name: str, column: int, parent: int | None) -> list[int]:
        head = grid.add({column: name}, parent, "section")
        if column < margin - 1:
            names = content.distinct([f"{{{key}}}"], content.size(1, 3))
            rows = [row for inner in names for row in add_account(inner, column + 1, head)]
        else:
            if opens:
                journal.add_balance("opening", journal.memo if in_memo else margin, head)
            rows = journal.add_entries(content.size(1, 7), head)
        if closes:
            journal.add_total(
                author.fill(closing, name=name), journal.memo if in_memo else column, rows, head
            )
        return rows

    for name in content.distinct(
        ["{account}" if margin > 1 else f"{{{key}}}"], content.between(2, 6 - margin)
    ):
        everything += add_account(name, 0, None)
        grid.skip(spaced)
    if author.chance(0.6):
        journal.add_total(author.say("grand_total"), journal.memo if in_memo else 0, everything)
    return grid.finish(author.say("ledger_title"), "ledger")


def draw_bank_statement(author: Author, content: Author) -> Canvas:
    """Draw the transactions of one account, between its opening and closing balances."""
    journal = _Journal(author, content, margin=0)
    column = journal.memo if author.chance(0.7) else 0
    if author.chance(0.5):
        journal.add_balance("opening", column)
    rows = journal.add_entries(content.between(4, 24))
    if author.chance(0.35):
        journal.add_total(author.say("grand_total"), column, rows)
    if author.chance(0.35):
        journal.add_balance("ending", column)
    return journal.grid.finish(author.say("bank_title"), "bank statement")


def draw_subtotalled(author: Author, content: Author) -> Canvas:
    """Draw records sorted by a group, with a subtotal after each run."""
    sizes = [content.size(1, 6) for _ in range(content.between(2, 6))]
    fields = Fields(author, content, sum(sizes))
    name, groups, _ = categories(author, len(sizes))
    others = [
        fields.key() if author.chance(0.6) else fields.code(),
        *(fields.any(0) for _ in range(author.size(0, 2))),
    ]
    amounts = [
        fields.numbers(author.say("measure_money"), draw_money(author))
        for _ in range(author.size(1, 3))
    ]
    grid, first = Grid(author, 2, fields.notation), 1 + len(others)
    grid.add_names([name, *(field.name for field in (*others, *amounts))])
    way = author.choose(named=5, stars=2, beside=3, wordless=1.5, average=0.7)
    wording = author.pick(
        author.words.phrases[
            {"named": "named_total", "average": "named_average"}.get(way, "subtotal")
        ]
    )
    shown, spaced = author.choose(repeated=5, once=4, merged=1.5), author.chance(0.25)
    column = author.pick((1, first - 1)) if way == "beside" else 0
    rows: list[int] = []

    def add_sum(text: str, at: int, records: range) -> None:
        count = len(records) if way == "average" else 1
        cells = {
            n: fields.notation.number(f.measure, f.sum(records) / count)
            for n, f in enumerate(amounts, first)
            if f.measure
        }
        row = grid.add(
            {**cells, at: text}, look="total", total=way != "average", summary=way == "average"
        )
        for n in cells:
            ends = [(rows[records[0]], n), (rows[records[-1]], n)]
            grid.compute(row, n, ends, f"SUBTOTAL({1 if way == 'average' else 9},{{}}:{{}})")

    for group, size in zip(groups, sizes, strict=False):
        records = range(len(rows), len(rows) + size)
        for record in records:
            cells = {at: field.values[record] for at, field in enumerate((*others, *amounts), 1)}
            is_named = shown == "repeated" or record == records.start
            rows.append(grid.add({**cells, 0: group.text * is_named}))
        if shown != "repeated" and not column:
            grid.extend(rows[records.start], 0, merged=shown == "merged")
        add_sum(
            {"stars": "*", "wordless": ""}.get(way, author.fill(wording, name=group.text)),
            column,
            records,
        )
        if shown != "repeated" and (column or way == "wordless"):
            grid.extend(rows[records.start], 0, merged=shown == "merged")
        grid.skip(spaced)
    if author.chance(0.8):
        add_sum(
            "**"
            if way == "stars"
            else author.say("average" if way == "average" else "grand_total"),
            0,
            range(len(rows)),
        )
    return grid.finish(None, "subtotalled list", way)


def draw_trial_balance(author: Author, content: Author) -> Canvas:
    """Draw the debit or credit of each account, at one date or over a period."""
    names, money = author.cells("debit_credit"), draw_money(author)
    stages = (
        author.cells("balance_stages")
        if author.chance(0.75 if author.ideographic else 0.35)
        else []
    )
    headings = [Heading(stage, VALUE_NAME, field_headings(names)) for stage in stages]
    is_coded = author.chance(0.7)
    grid = Grid(author, 1 + is_coded)
    grid.add_header(
        [author.say("account_code_name")] * is_coded + [author.say("account_name")],
        headings or field_headings(names),
    )
    count, nests, spaces = max(1, len(stages)), author.chance(0.4), " " * author.pick((0, 2, 4))
    code, tops = 1000, []

    def draw_sides() -> list[float]:
        amounts = [round(money.scale * content.random.gauss(0, 3), 2) for _ in range(count)]
        amounts[2:] = [sum(amounts[:2])] * (count > 2)
        return [side for amount in amounts for side in (max(amount, 0), max(-amount, 0))]

    def add(
        texts: list[str], sides: Sequence[float], parent: int | None = None, *, total: bool = False
    ) -> int:
        cells = {
            at: grid.notation.number(money, side)
            for at, side in enumerate(sides, grid.keys)
            if side
        }
        return grid.add(
            {**dict(enumerate(texts[-grid.keys :])), **cells},
            parent,
            "total" if total else "data",
            total=total,
        )

    for account in content.some(content.words.phrases["account_title"], content.between(6, 22)):
        code += content.size(1, 300)
        parts = [
            draw_sides()
            for _ in range(content.between(2, 4) if nests and content.chance(0.3) else 1)
        ]
        tops.append([sum(side) for side in zip(*parts, strict=True)])
        head = add([str(code), account], tops[-1], total=len(parts) > 1)
        for number, sides in enumerate(parts if len(parts) > 1 else (), 1):
            add(
                [f"{code}{number:02}", (spaces or "  " * (not is_coded)) + content.say("company")],
                sides,
                head,
            )
    add(
        ["", author.say("grand_total")], [sum(side) for side in zip(*tops, strict=True)], total=True
    )
    return grid.finish(author.say("trial_title"), "trial balance")


def draw_repayments(author: Author, content: Author) -> Canvas:
    """Draw the schedule of a loan, whose columns add up although none is a total."""
    money, count = replace(draw_money(author), decimals=2), content.between(5, 26)
    balance, rate = round(money.scale * 90, -2) + 100, content.random.uniform(0.003, 0.06)
    payment = balance * rate / (1 - (1 + rate) ** -(count + content.pick((0, 0, 30))))
    is_dated, day = author.chance(0.5), draw_date(content)
    grid = Grid(author, 1 + is_dated)
    grid.add_names(
        [
            author.say("instalment_name"),
            *[author.say("date_name")] * is_dated,
            *author.cells("repayment_names"),
        ]
    )
    for number in range(count):
        interest = balance * rate
        amounts = balance, payment, interest, payment - interest, balance - payment + interest
        dates = [grid.notation.date(day + datetime.timedelta(30 * number))] * is_dated
        values = [grid.notation.number(money, amount) for amount in amounts]
        row, at, balance = (
            grid.add(dict(enumerate([str(number + 1), *dates, *values]))),
            grid.keys,
            amounts[-1],
        )
        grid.compute(row, at + 3, [(row, at + 1), (row, at + 2)], "{}-{}")
        grid.compute(row, at + 4, [(row, at), (row, at + 3)], "{}-{}")
    return grid.finish(author.say("repayment_title"), "repayments")
