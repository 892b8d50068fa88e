"""Whole sheets: tables among their titles, notes and stray cells."""

from collections.abc import Callable

from cellsense.core.cells import NOTE, OUTSIDE, TITLE
from cellsense.training.generator import exports, ledgers, office, yearbooks
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Piece
from cellsense.training.generator.captions import (
    add_line,
    add_unit_line,
    draw_letterhead,
    draw_notes,
    draw_preamble,
    draw_title,
)
from cellsense.training.generator.crosstab import CrossTable
from cellsense.training.generator.forms import draw_form, draw_invoice, draw_ruled_form
from cellsense.training.generator.lists import draw_horizontal, draw_list, draw_short_list
from cellsense.training.generator.pivots import Pivot
from cellsense.training.generator.statements import StatementTable, draw_two_sided

_TABLES: dict[str, Callable[[Author, Author], Canvas]] = {
    "cross": lambda author, content: CrossTable(author, content).draw(),
    "statement": lambda author, content: StatementTable(author, content).draw(),
    "two_sided": draw_two_sided,
    "list": draw_list,
    "horizontal": draw_horizontal,
    "form": lambda _, content: draw_form(content),
    "ruled_form": lambda _, content: draw_ruled_form(content),
    "invoice": lambda _, content: draw_invoice(content),
    "ledger": ledgers.draw_ledger,
    "bank_statement": ledgers.draw_bank_statement,
    "subtotalled": ledgers.draw_subtotalled,
    "trial_balance": ledgers.draw_trial_balance,
    "repayments": ledgers.draw_repayments,
    "estimate": lambda author, content: office.Estimate(author, content).draw(),
    "grade_book": office.draw_grade_book,
    "readings": office.draw_readings,
    "inputs": office.draw_inputs,
    "pivot": lambda author, content: Pivot(author, content).draw(),
    "export": exports.draw_export,
    "pages": exports.draw_pages,
    "tagged": exports.draw_tagged,
    "repeated_fields": exports.draw_repeated_fields,
    "rows_by_year": yearbooks.draw_rows_by_year,
    "sections_in_groups": yearbooks.draw_sections_in_groups,
    "series": yearbooks.draw_series,
    "folded": yearbooks.draw_folded,
}


def _framed(
    author: Author, content: Author, kind: str, *, titled: float = 0.7, noted: float = 0.45
) -> Canvas:
    """Draw a table with its title and notes. The same `author` draws the same layout again."""
    has_title, has_notes, has_unit = map(author.chance, (titled, noted, 0.2 * titled))
    gaps = [author.pick((0, 0, 0, 1, 1, 1, 2)) for _ in range(2)]
    indent, above, below = author.chance(0.07), author.random.random(), author.random.random()
    table, block = _TABLES[kind](author, content), Canvas()
    if table.subject == "":
        return table
    if has_title and table.subject:
        block.append(draw_letterhead(author.fork(above), table.subject, table.width))
    elif has_title:
        block.append(draw_title(author.fork(above), content, table.width))
    has_notes &= not table.subject or below < 0.4
    if has_unit and kind != "form":
        block.height += gaps[0] if has_title and above < 0.7 else 0
        gaps[0] = int(above > 0.7)
        add_unit_line(
            author, block, table.width, "statement_unit" if kind == "statement" else "unit_line"
        )
    if author.chance(0.1 * (titled > 0)):
        block.height += gaps[0] * (block.height > 0)
        gaps[0] = author.chance(0.25)
        for text in content.distinct(content.words.phrases["instruction"], author.size(1, 3)):
            add_line(block, [text], NOTE, "note")
    block.append(table, gaps[0] if block.height else 0, indent)
    if has_notes:
        block.append(draw_notes(author.fork(below), content, table.width), gaps[1])
    block.claim_captions()
    return block


def _draw_kind(author: Author, *, alone: bool = True) -> str:
    """Name a kind of table; some take up a sheet alone, and some have words in two languages."""
    weights = {"cross": 62.0, "list": 22, "horizontal": 3, "form": 3.5, "folded": 0.7 * alone}
    weights |= dict.fromkeys(("rows_by_year", "sections_in_groups", "series"), 2 * alone)
    weights |= {"ruled_form": (8 if author.ideographic else 1.5) * alone, "invoice": 2.5 * alone}
    if author.language in ("en", "zh"):
        weights |= {"statement": 44 if alone else 9, "inputs": 2.5 if alone else 9}
        weights |= {"estimate": 7 if alone else 2, "grade_book": 3, "readings": 3, "repayments": 1}
        if alone:
            weights |= {"export": 20, "repeated_fields": 3, "pivot": 6, "pages": 1.5, "tagged": 0.6}
            weights |= {"two_sided": 4 if author.ideographic else 0.7}
            weights |= {"ledger": 6, "bank_statement": 4, "subtotalled": 5, "trial_balance": 2.5}
    return author.choose(**weights)


def _several(author: Author, count: int, titled: float) -> list[Canvas]:
    """Draw tables that either share one layout or have nothing to do with each other."""
    twins, seed, kind = author.chance(0.5), author.random.random(), _draw_kind(author, alone=False)
    blocks = []
    for _ in range(count):
        blocks.append(_framed(author.fork(seed), author, kind, titled=titled, noted=0.2))
        if not twins:
            seed, kind = author.random.random(), _draw_kind(author, alone=False)
    return blocks


def _stacked(author: Author) -> Canvas:
    gap, block = author.pick((0, 1, 1, 1, 2, 2, 3, 5)), Canvas()
    for part in _several(author, author.size(2, 4), titled=1 if gap == 0 else 0.75):
        if block.height < 55:
            block.append(part, (gap + author.chance(0.2)) * (block.height > 0))
    return block


def _side_by_side(author: Author) -> Canvas:
    block, aligned = Canvas(), author.chance(0.7)
    parts = _several(author, author.size(2, 3), titled=0.6)
    tops = [part.tables[0].area.top for part in parts]
    for part, top in zip(parts, tops, strict=True):
        # Blocks may touch where each has a title to show where it starts.
        touches = aligned and min(tops) > 0 and author.chance(0.25)
        left = block.width + author.size(1, 3) * (block.width > 0 and not touches)
        if left < 22:
            block.paste(part, max(tops) - top if aligned else author.size(0, 6), left)
    if author.chance(0.2):
        block.append(_several(author, 1, titled=0.7)[0], author.size(1, 3))
    return block


def _scattered(author: Author) -> Canvas:
    """Draw a working sheet: piles of tables side by side, among loose figures."""
    block = Canvas()
    for _ in range(2):
        pile = Canvas()
        for part in _several(author, author.between(1, 2), titled=0.5):
            pile.append(part, author.size(1, 5))
        if author.chance(0.5):
            pile.append(draw_form(author, short=True), author.size(1, 3))
        _add_strays(author, pile)
        block.paste(pile, 0, block.width + (block.width > 0))
    return block


def _small_block(author: Author) -> Canvas:
    """Draw a few inputs or records, most often right under a caption."""
    kind = author.choose(inputs=5 * (author.language in ("en", "zh")), form=2, list=4, cross=2)
    table = (
        draw_short_list(author, author.between(2, 7), author.between(2, 5))
        if kind == "list"
        else draw_form(author, short=True)
        if kind == "form"
        else _TABLES[kind](author, author)
    )
    block = Canvas()
    if kind != "list" or author.chance(0.75):
        add_line(
            block,
            [table.subject or author.say("topic")],
            TITLE,
            "section",
            width=table.width if author.chance(0.3) else 1,
        )
    if author.chance(0.12):
        add_line(block, [author.say("instruction")], NOTE, "note")
    block.append(table)
    block.claim_captions()
    return block


def _workbench(author: Author) -> Canvas:
    """Draw a calculator or a dashboard: small blocks close together, in bands or in piles."""
    block, in_bands = Canvas(), author.chance(0.5)
    down, along = author.pick((0, 1, 1, 1, 2)), author.pick((0, 1, 1, 1, 1, 2))
    for _ in range(author.size(1, 3)):
        group = Canvas()
        for _ in range(author.between(2, 3)):
            part = _small_block(author)
            if in_bands and group.width < 14:
                group.paste(part, 0, group.width + along * (group.width > 0))
            elif not in_bands and group.height < 30:
                group.append(part, down * (group.height > 0))
        if in_bands and block.height < 35:
            block.append(group, max(down, 1) * (block.height > 0))
        elif not in_bands and block.width < 14:
            block.paste(group, 0, block.width + max(along, 1) * (block.width > 0))
    return block


def _prose(author: Author) -> Canvas:
    block = draw_title(author, author, author.between(1, 8))
    for _ in range(author.size(1, 14)):
        block.height += author.chance(0.35)
        text = author.say(author.choose(paragraph=5, footnote=3, banner=1, topic=1, title=1))
        add_line(block, [text], NOTE, "note")
    return block


def _add_strays(author: Author, block: Canvas) -> None:
    """Leave links, reminders and scratch numbers beside or below everything else."""
    height, width = block.height, block.width
    for _ in range(author.size(1, 3)):
        if author.chance(0.65):
            place = author.size(0, height - 1), width + author.size(1, 3)
        else:
            place = height + author.size(1, 4), author.between(0, width - 1)
        scratch = round(author.random.uniform(0, 5000), author.between(0, 3))
        content = scratch if author.chance(0.3) else author.say("stray")
        block.put(*place, Piece(content, Label(OUTSIDE), "note"))


def draw_page(author: Author) -> Canvas:
    """Draw everything on one sheet."""
    way = author.choose(
        single=75, stacked=11, side_by_side=5, scattered=2.5, workbench=6, prose=1.5
    )
    if way == "single":
        content = _framed(author, author, _draw_kind(author))
    else:
        pages = {
            "stacked": _stacked,
            "side_by_side": _side_by_side,
            "scattered": _scattered,
            "workbench": _workbench,
        }
        content = pages.get(way, _prose)(author)
    if content.subject == "" and author.chance(0.85):
        return content  # as a program wrote it
    block = Canvas()
    if way != "single" and way != "prose" and author.chance(0.35):
        block.append(draw_title(author, author, min(content.width, 8)))
    if author.chance(0.13):
        block.append(draw_preamble(author), author.chance(0.5) and block.height > 0)
    block.append(content, author.size(1, 3) if block.height else 0)
    if way != "single" and author.chance(0.3):
        block.append(draw_notes(author, author, 1), author.size(1, 2))
    if way != "prose" and author.chance(0.04):
        aside = _prose(author) if author.chance(0.5) else draw_notes(author, author, 1)
        for piece in aside.pieces.values():
            piece.caption = None
        block.paste(aside, author.size(0, block.height), block.width + author.size(1, 2))
    if author.chance(0.12):
        _add_strays(author, block)
    block.claim_captions()
    page = Canvas()
    page.paste(
        block, author.size(1, 5) * author.chance(0.25), author.size(1, 3) * author.chance(0.22)
    )
    return page
