"""Follow tables from page to page."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.readers.pdf.cells import PageTable
from cellsense.readers.pdf.page_graph import FURNITURE, NOTE
from cellsense.readers.pdf.passages import Passage
from cellsense.readers.pdf.regions import Paragraph, Regions, adopt_heading
from cellsense.readers.pdf.scan import Frame

_CONTINUED = re.compile(
    r"\bcont(?:inued|inuation|['’]?d|\.)|续[表上前）)]|[接承]上页|[接转]下页", re.I
)
_MARGIN = 0.12  # of a page's height: where running heads and feet are
_FULL_PAGE = 0.75  # likewise: where the text of a full page ends, at the least
_LONGEST_FURNITURE = 200


@dataclass(eq=False)
class ReadPage:
    """What a page holds, and how it lies."""

    frame: Frame
    regions: Regions


class Part(NamedTuple):
    """The part of a table that is on one page."""

    table: PageTable
    frame: Frame
    repeated_rows: int  # of the header, at its top
    columns: Ints  # of the whole table, for each of its own
    shift: float  # what brings it in line with the first part


def mark_furniture(pages: Sequence[ReadPage]) -> None:
    """Take text in the margins for page furniture if it recurs, whatever the network said."""
    keys = [[_keys(each.passage, page.frame) for each in page.regions.paragraphs] for page in pages]
    counts = Counter(key for of_page in keys for key in set().union(*of_page))
    for page, of_page in zip(pages, keys, strict=True):
        page.regions.paragraphs = [
            paragraph._replace(role=FURNITURE) if any(counts[key] > 1 for key in own) else paragraph
            for paragraph, own in zip(page.regions.paragraphs, of_page, strict=True)
        ]


def _keys(passage: Passage, frame: Frame) -> set[str]:
    """Give the forms in which a text in the margins would recur: any number may be the page's."""
    text = passage.text
    if _MARGIN < passage.box[1] / frame.height < 1 - _MARGIN or len(text) > _LONGEST_FURNITURE:
        return set()
    return {text} | {
        f"{text[: number.start()]}<{int(number[0]) - frame.number}>{text[number.end() :]}"
        for number in re.finditer(r"\d+", text)
    }


def follow_tables(pages: Sequence[ReadPage]) -> list[list[Part]]:
    """List each table as its parts."""
    tables: list[list[Part]] = []
    for index, page in enumerate(pages):
        for table in page.regions.tables:
            may_follow = index and tables and table is page.regions.tables[0]
            if may_follow and (part := _continuation(tables[-1], pages[index - 1], page, table)):
                tables[-1].append(part)
                page.regions.paragraphs += [Paragraph(title, FURNITURE) for title in table.titles]
            else:
                adopt_heading(table, page.regions.paragraphs)
                tables.append([Part(table, page.frame, 0, np.arange(table.shape[1]), 0)])
    return tables


def _continuation(
    parts: list[Part], before: ReadPage, page: ReadPage, table: PageTable
) -> Part | None:
    """Give a page's first table as the next part of the last one, if that is what it is."""
    first, last = parts[0].table, parts[-1].table
    if parts[-1].frame is not before.frame or before.frame.number + 1 != page.frame.number:
        return None
    titles = {_letters(title) for title in table.titles} - {
        _letters(title) for title in first.titles
    }
    is_announced = any(_CONTINUED.search(title.text) for title in table.titles)
    is_interrupted = _has_text(before, last.ys[-1], np.inf) or _has_text(page, 0, table.ys[0])
    if (titles or is_interrupted) and not is_announced:
        return None
    # A table is cut off only where its next row does not fit.
    end = max(passage.box[3] for passage in (*last.cells.values(), *last.notes))
    if end + np.diff(table.ys).max() < _FULL_PAGE * before.frame.height and not is_announced:
        return None
    shift = first.xs[-1] - table.xs[-1]
    if (repeated := _repeated_rows(first, table)) and table.shape[1] == first.shape[1]:
        return Part(table, page.frame, repeated, np.arange(table.shape[1]), shift)
    if _has_own_header(table, first):
        return None
    # Facing pages have different margins.
    for offset in (0, shift):
        columns = _columns(table, first, offset)
        if (np.diff(columns) > 0).all() and 2 * len(columns) > first.shape[1]:
            return Part(table, page.frame, 0, columns, offset)
    return None


def _letters(passage: Passage) -> str:
    return "".join(passage.text.split()).casefold()


def _has_text(page: ReadPage, top: float, bottom: float) -> bool:
    return any(
        top < passage.box[1] < bottom
        and role not in (FURNITURE, NOTE)
        and not _CONTINUED.search(passage.text[:40])
        for passage, role in page.regions.paragraphs
    )


def _rows(table: PageTable, count: int) -> list[list[Passage]]:
    rows: list[list[Passage]] = [[] for _ in range(count)]
    for area, passage in table.cells.items():
        if area.top >= count:
            break
        rows[area.top].append(passage)
    return rows


def _repeated_rows(first: PageTable, table: PageTable) -> int:
    """Count the rows at the top of a table that repeat the whole header of an earlier one."""
    least, most = sorted((first.header_rows, table.header_rows))
    rows = (
        [list(map(_letters, row)) for row in _rows(each, max(most, 1))] for each in (first, table)
    )
    count = int(np.argmin([*(one == other for one, other in zip(*rows, strict=True)), False]))
    is_cut = any(area.top < count < area.bottom for area in table.cells)
    return count if count >= least and most and not is_cut else 0


def _has_own_header(table: PageTable, first: PageTable) -> bool:
    """Say whether a table starts with a header, and not with a row like those of another's body."""
    if not table.header_rows:
        return False

    def look(row: list[Passage]) -> list[tuple[bool, bool]]:
        return [(passage.bold, passage.text[-1].isdigit()) for passage in row]

    own, looks = look(_rows(table, 1)[0]), list(map(look, _rows(first, first.shape[0])))
    return table.header_rows > 1 or own == looks[0] or own not in looks[first.header_rows :]


def _columns(table: PageTable, first: PageTable, shift: float) -> Ints:
    """Give the column of an earlier table that most of each column's text lies under."""
    middles: list[list[float]] = [[] for _ in range(table.shape[1])]
    for area, passage in table.cells.items():
        middles[area.right - 1].append((passage.box[0] + passage.box[2]) / 2 + shift)
    return first.xs[1:-1].searchsorted([np.median(each) for each in middles])
