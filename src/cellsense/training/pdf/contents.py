"""Make up the contents of tables such as reports have, with real labels."""

from collections.abc import Callable
from dataclasses import replace

from cellsense.core.ranges import Range
from cellsense.training.pdf.corpus import Content, Corpus
from cellsense.training.pdf.dice import Dice
from cellsense.training.pdf.headers import make_header

_MISSING = (
    "-",
    "–",
    "—",
    "..",
    "...",
    "n.a.",
    "NA",
    "n/a",
    "*",
    "†",
    "‡",
    "#",
    ":",
    "x",
    "(X)",
    "0",
)
_CASES: dict[Callable[[str], str], float] = {str: 12, str.lower: 1, str.upper: 0.7}
_WORDS = (("Yes", "No"), ("X", ""), ("✓", ""), ("High", "Low", "Medium"), ("yes", "no", "n.a."))
_FORMS = {"{}": 14, "{}%": 3, "{} %": 0.5, "${}": 1.2, "$ {}": 1.2, "({})": 1, "{} ({})": 1}
_FORMS |= {"({}–{})": 0.5, "{} - {}": 0.4, "{} ± {}": 0.3, "{} ({}%)": 0.4, "{} million": 0.2}
_FORMS |= {"{}\n({})": 0.15, "{} to {}": 0.2, "€ {}": 0.2}


def make_content(dice: Dice, corpus: Corpus, most_columns: int) -> Content:
    """Give a real table, or make one up."""
    if dice.chance(0.25):
        content = dice.choice(corpus.tables)
        if content.shape[1] <= most_columns:
            return content
    kind = dice.pick({"numbers": 6, "mixed": 2, "prose": 2, "statement": 1.2, "data": 1})
    if kind == "statement":
        return _statement(dice, corpus, min(dice.randint(3, 6), most_columns))
    if kind == "data":
        return _data(dice, corpus, dice.randint(2, most_columns))
    width = (
        dice.randint(2, 4)
        if kind == "prose"
        else dice.count(3, max(13, most_columns)) - dice.chance(0.15)
    )
    width = min(width, most_columns)
    height = dice.count(2, 12) if kind == "prose" else dice.count(3, 55) - 2 * dice.chance(0.1)
    stubs = 2 if width > 2 and dice.chance(0.15) else 1
    content = make_header(dice, corpus, width, stubs)
    columns = [_stub(dice, corpus) for _ in range(stubs)]
    numbers = _numbers(dice)
    for _ in range(stubs, width):
        if kind == "prose" and (len(columns) == width - 1 or dice.chance(0.7)):
            columns.append(_prose(dice, corpus))
        elif kind != "numbers" and dice.chance(0.55):
            columns.append(_words(dice, corpus))
        else:
            columns.append(numbers := _numbers(dice) if dice.chance(0.4) else numbers)
        if width > 3 and dice.chance(0.06):
            columns[-1] = _sparse(dice, columns[-1])
    _add_body(dice, corpus, content, columns, height)
    return content


def without_header(content: Content) -> Content:
    """Give a table as it goes on over a page."""
    top = content.header_rows
    cells = {
        Range(area.top - top, area.left, area.bottom - top, area.right): text
        for area, text in content.cells.items()
        if area.top >= top
    }
    if any(area.top < top < area.bottom for area in content.cells) or not cells:
        return content
    indents = {row - top: level for row, level in content.indents.items()}
    sections = {row - top for row in content.sections}
    return replace(content, cells=cells, header_rows=0, sections=sections, indents=indents)


def _statement(dice: Dice, corpus: Corpus, width: int) -> Content:
    """Make a financial statement: short sections, with currency signs on a few rows."""
    content = make_header(dice, corpus, width, 1)
    sign, colon, size = (
        dice.choice(("$ ", "$ ", "$", "€ ", "")),
        dice.choice((":", "")),
        dice.scale(100, 1e6),
    )
    row, has_notes = content.header_rows, width > 3 and dice.chance(0.3)
    for _ in range(dice.count(1, 7)):
        count = dice.count(1, 7)
        for line in range(-dice.chance(0.85), count):
            texts = [dice.choice(corpus.labels) + colon * (line < 0)] + [""] * (width - 1)
            is_signed = dice.chance(0.5 if line in (0, count - 1) else 0.02)
            for column in range(1 + has_notes, width) if line >= 0 else ():
                amount = dice.pick({"{:,.0f}": 7, "({:,.0f})": 2, "—": 1}).format(
                    size * dice.scale(0.01, 9)
                )
                texts[column] = sign * is_signed + amount
            if has_notes and line >= 0 and dice.chance(0.4):
                texts[1] = str(dice.randint(1, 30))
            content.cells |= {Range(row, c, row + 1, c + 1): text for c, text in enumerate(texts)}
            content.indents[row] = line >= 0
            content.sections |= {row} if line < 0 else set()
            row += 1
    content.cells = dict(sorted(content.cells.items()))
    return content


def _data(dice: Dice, corpus: Corpus, width: int) -> Content:
    """Make a plain list of measurements, under very short names."""
    longest, numbers = dice.count(1, 9), _numbers(dice)
    names = [
        dice.choice(corpus.headers).split()[0][:longest] + dice.choice(("", "", str(i)))
        for i in range(width)
    ]
    columns = [numbers := _numbers(dice) if dice.chance(0.3) else numbers for _ in names]
    rows = [names] + [
        [str(row), *(make() for make in columns[1:])] for row in range(dice.count(3, 50))
    ]
    cells = {
        Range(r, c, r + 1, c + 1): text for r, row in enumerate(rows) for c, text in enumerate(row)
    }
    return Content(cells, 1)


def _add_body(
    dice: Dice, corpus: Corpus, content: Content, columns: list[Callable[[], str]], height: int
) -> None:
    cells, width, stubs = content.cells, len(columns), content.stub_columns
    sections = dice.pick({None: 6, "stub": 3, "across": 1, "over values": 0.7})
    blanks, is_indented = dice.pick({0: 6, 0.05: 2, 0.25: 1, 0.55: 0.4}), dice.chance(0.6)
    row, colon, is_ragged = content.header_rows, ":" * dice.chance(0.2), dice.chance(0.15)
    tall_column = dice.randrange(stubs, width) if width > 3 and dice.chance(0.04) else None
    while row < content.header_rows + height:
        for _ in range(
            1 + dice.chance(0.12) if sections and height > 3 and dice.chance(0.9) else 0
        ):
            left = stubs if sections == "over values" else 0
            right = 1 if sections == "stub" else width
            for column in (*range(left), *range(right, width)):
                cells[Range(row, column, row + 1, column + 1)] = ""
            cells[Range(row, left, row + 1, right)] = dice.choice(corpus.labels) + colon
            content.sections.add(row)
            row += 1
        size = min(dice.count(1 + (stubs == 1), 9), height)
        for column, make in enumerate(columns):
            if column in (tall_column, stubs - 2):
                cells[Range(row, column, row + size, column + 1)] = make()
                continue
            for line in range(row, row + size):
                is_blank = column >= stubs and dice.chance(blanks)
                cells[Range(line, column, line + 1, column + 1)] = "" if is_blank else make()
        for line in range(row, row + size):
            content.indents[line] = bool(sections and is_indented) + is_ragged * dice.randint(0, 2)
        row += size
    if dice.chance(0.3):
        total = dice.choice(
            ("合计", "合 计", "总计") if corpus.is_chinese else ("Total", "TOTAL", "All", "")
        )
        cells[Range(row, 0, row + 1, stubs)] = total
        for column in range(stubs, width):
            is_blank = column < width - 1 and dice.chance(2 * blanks)
            cells[Range(row, column, row + 1, column + 1)] = "" if is_blank else columns[column]()
    content.cells = dict(sorted(cells.items()))


def _sparse(dice: Dice, make: Callable[[], str]) -> Callable[[], str]:
    return lambda: make() if dice.chance(0.15) else ""


def _stub(dice: Dice, corpus: Corpus) -> Callable[[], str]:
    kind = dice.pick({"labels": 7, "long": 2, "years": 1, "ages": 0.6, "serial": 1, "items": 0.4})
    start, state = dice.randrange(len(corpus.labels)), iter(range(1, 1000))
    year, case = dice.randint(1950, 2005), dice.pick(_CASES)
    dash, unit = " - " if year % 2 else "–", " years" * (year % 3 == 0)

    def make() -> str:
        number = next(state)
        label = case(corpus.labels[(start + number) % len(corpus.labels)])
        if kind == "long" and dice.chance(0.6):
            label = corpus.phrase(dice, dice.count(3, 16))
        return {
            "years": str(year + number),
            "ages": f"{5 * number}{dash}{5 * number + 4}{unit}",
            "serial": str(number),
            "items": f"{number}. {label}",
        }.get(kind, label)

    return make


def _numbers(dice: Dice) -> Callable[[], str]:
    form, decimals = dice.pick(_FORMS), dice.pick({0: 5, 1: 3, 2: 2, 3: 0.7})
    size, spread = dice.scale(1, 300 if decimals else 3e6), dice.scale(1.5, 40)
    separator, point = dice.pick(
        {(",", "."): 6, ("", "."): 2, (" ", ","): 1, (" ", "."): 1, (".", ","): 1}
    )
    marks = str.maketrans({",": separator, ".": point})
    missing, gaps = dice.choice(_MISSING), dice.pick({0: 5, 0.08: 3, 0.4: 1})
    negative, negatives = dice.choice(("-{}", "({})", "−{}")), dice.pick({0: 4, 0.3: 1})
    flag, flags = (
        dice.choice(("*", "**", " *", " !", " r", " (1)", " ^a")),
        dice.pick({0: 6, 0.2: 1}),
    )

    def number() -> str:
        return f"{size * dice.scale(1 / spread, spread):,.{decimals}f}".translate(marks)

    def make() -> str:
        if dice.chance(gaps):
            return missing
        first = negative.format(number()) if dice.chance(negatives) else number()
        if form == "$ {}" and dice.chance(0.6):
            return first
        return form.format(first, number()) + flag * dice.chance(flags)

    return make


def _words(dice: Dice, corpus: Corpus) -> Callable[[], str]:
    kind, words = dice.pick({"few": 2, "labels": 3, "dates": 1, "lists": 1}), dice.choice(_WORDS)
    date = dice.choice(("{0}/{1}/{2}", "{2}-{0:02}-{1:02}", "{1} March {2}", "Oct. {1}, {2}"))

    def make() -> str:
        if kind == "dates":
            return date.format(dice.randint(1, 12), dice.randint(1, 28), dice.randint(1990, 2025))
        if kind == "lists":
            return (", " if len(words) == 2 else "\n").join(
                dice.choices(corpus.labels, k=dice.count(1, 3))
            )
        return dice.choice(words if kind == "few" else corpus.labels)

    return make


def _prose(dice: Dice, corpus: Corpus) -> Callable[[], str]:
    kind, most = (
        dice.pick({"sentences": 3, "phrases": 3, "bullets": 1.5, "paragraphs": 1}),
        dice.count(5, 25),
    )

    def make() -> str:
        if kind == "bullets":
            items = range(dice.count(1, 4))
            return "\n".join("• " + corpus.phrase(dice, dice.count(3, most)) for _ in items)
        if kind == "paragraphs":
            return "\n".join(corpus.prose(dice, 1) for _ in range(dice.count(1, 3)))
        if kind == "phrases":
            return corpus.phrase(dice, dice.count(2, most))
        return corpus.prose(dice, dice.count(1, 2))

    return make
