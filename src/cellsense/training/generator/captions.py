"""The lines around a table: titles, units, notes and a publisher's preamble."""

from collections.abc import Sequence

from cellsense.core.cells import NOTE, OUTSIDE, TITLE
from cellsense.structure.hints import Caption
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Look, Piece

_CAPTIONS = {TITLE: Caption.TITLE, NOTE: Caption.NOTE}


def add_line(
    block: Canvas, texts: Sequence[str], zone: int, look: Look, *, left: int = 0, width: int = 1
) -> None:
    """Add a row of loose cells, the last of them merged over `width` columns."""
    row = block.height
    for at, text in enumerate(texts):
        span = width if at == len(texts) - 1 else 1
        block.put(
            row, left + at, Piece(text, Label(zone), look, width=span, caption=_CAPTIONS.get(zone))
        )


def draw_title(author: Author, content: Author, width: int) -> Canvas:
    """Draw a title, perhaps with a number and subtitles."""
    block, span = Canvas(), width if author.chance(0.4) else 1
    left = author.between(0, width // 2) if span == 1 and author.chance(0.12) else 0
    if author.chance(0.12):
        add_line(block, [content.say("short_title")], TITLE, "title")
        return block
    way = author.choose(plain=50, numbered=32, number_above=8, number_beside=6 * (span == 1))
    number, title = content.say("table_number"), content.say("title")
    if author.chance(0.1):
        title = title.upper()
    lines = {
        "plain": [[title]],
        "numbered": [[f"{number} {title}"]],
        "number_above": [[number], [title]],
        "number_beside": [[number, title]],
    }
    for texts in lines[way]:
        add_line(block, texts, TITLE, "title", left=left, width=span)
    if width > 3 and span == 1 and not left and author.chance(0.06):
        block.put(0, width - 1, Piece(author.say("stray"), Label(OUTSIDE), "note"))
    if author.ideographic and author.chance(0.12):
        english = content.fork(content.random.random(), "en").say("title")
        add_line(block, [english], TITLE, "title", left=left, width=span)
    for _ in range(author.pick((0, 0, 0, 0, 1, 1, 2, 3))):
        block.height += author.chance(0.1)
        add_line(block, [content.say("subtitle")], TITLE, "subtitle", left=left, width=span)
    return block


def draw_letterhead(author: Author, subject: str, width: int) -> Canvas:
    """Draw the title of an office's report: whose it is, its subject, and its period."""
    block, span = Canvas(), width if author.chance(0.45) else 1
    lines = [author.say("company")] * author.chance(0.3 if author.ideographic else 0.65)
    lines.insert(
        len(lines) * author.chance(0.8), subject.upper() if author.chance(0.15) else subject
    )
    for text in lines:
        add_line(block, [text], TITLE, "title", width=span)
    for _ in range(author.pick((0, 1, 1, 1, 2))):
        add_line(block, [author.say("statement_period")], TITLE, "subtitle", width=span)
    return block


def add_unit_line(author: Author, block: Canvas, width: int, key: str = "unit_line") -> None:
    """Add a line that gives the unit of a table `width` columns wide."""
    row, way = block.height, author.choose(left=4, right=4, merged=2)
    left, span = (width - 1) * (way == "right"), width if way == "merged" else 1
    left -= way == "right" and width > 5 and author.chance(0.3)
    add_line(block, [author.say(key)], TITLE, "subtitle", left=left, width=span)
    block.pieces[row, left].caption = Caption.UNIT
    if way == "right" and width > 2 and author.chance(0.3):
        block.put(
            row, 0, Piece(author.say("byline"), Label(TITLE), "subtitle", caption=Caption.TITLE)
        )
        if width > 4 and author.chance(0.5):
            block.put(
                row,
                width // 2,
                Piece(author.say("as_of"), Label(TITLE), "subtitle", caption=Caption.TITLE),
            )


def draw_notes(author: Author, content: Author, width: int) -> Canvas:
    """Draw footnotes and sources, or a row of signatures."""
    block, span = Canvas(), width if author.chance(0.3) else 1
    if author.chance(0.08):
        for column in range(0, width, max(2, width // 3)):
            block.put(0, column, Piece(content.say("signature"), Label(NOTE), "note"))
        return block
    marks = author.say("note_marks").split(",")
    apart, spaced = author.chance(0.2), author.chance(0.15)
    if author.chance(0.15):
        add_line(block, [content.say("notes_name")], NOTE, "note")
    for mark in marks[: author.pick((0, 0, 0, 1, 1, 2, 3, 5))]:
        texts = [mark, content.say("footnote")]
        texts = texts if apart else [" ".join(texts)]
        add_line(block, texts, NOTE, "note", width=max(1, span - apart))
    for _ in range(author.size(not block.height, 3)):
        block.height += spaced and block.height > 0
        texts = content.say("note").split("~")
        texts = texts if apart else [" ".join(texts)]
        add_line(block, texts, NOTE, "note", width=max(1, span - apart))
    return block


def draw_preamble(author: Author) -> Canvas:
    """Draw what a publisher puts at the top of every sheet: its name, links and metadata."""
    block, apart = Canvas(), author.chance(0.5)
    for text in author.some(author.words.phrases["banner"], author.between(0, 3)):
        add_line(block, [author.fill(text)], OUTSIDE, "subtitle")
        block.height += author.chance(0.25)
    for text in author.some(author.words.phrases["metadata"], author.between(not block.height, 6)):
        texts = author.fill(text).split("~")
        add_line(block, texts if apart else [" ".join(texts)], NOTE, "note")
    return block
