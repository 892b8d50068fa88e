"""A document's tables in few characters: what a language model needs to write a right query."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cellsense.core.lines import count
from cellsense.errors import CellsenseError
from cellsense.outputs.describe.groups import DETAILS, Detail, Group, groups_of
from cellsense.outputs.describe.wording import listed, shortened

if TYPE_CHECKING:
    from cellsense.document import Document

_LEAST_CHARACTERS = 200


def describe(document: Document, max_characters: int, table: str | None) -> str:
    """Describe the tables, or the one with a SQL name, in the most detail that fits."""
    if max_characters < _LEAST_CHARACTERS:
        raise CellsenseError(f"a description needs at least {_LEAST_CHARACTERS} characters")
    database = document.database
    wanted = database.sources if table is None else [database.source(table)]
    pairs = zip(database.sources, document.tables, strict=True)
    groups = groups_of([(source, each) for source, each in pairs if source in wanted])
    opening = _opening(document, wanted[0].alias if wanted else "")
    for detail in DETAILS:
        closing = list(_closing(document, detail)) if table is None else []
        room = max_characters - len("\n\n".join([opening, *closing]))
        if len(parts := _that_fit(groups, detail, room)) == len(groups) and room >= 0:
            return "\n\n".join([opening, *parts, *closing])
    return _index(opening, groups, max_characters)


def _opening(document: Document, alias: str) -> str:
    name = f"{shortened(document.name, 60)}: {count(len(document.tables), 'table')}"
    if not alias:
        return f"{name}."
    return (
        f"{name}, in DuckDB SQL. The rows of {alias} do not overlap: sum, average and count there. "
        f'{alias}_all adds totals and "of which" rows; {alias}_wide has the sheet\'s own columns, '
        f"with totals.{' Likewise for each table.' * (len(document.tables) > 1)}"
    )


def _closing(document: Document, detail: Detail) -> Iterator[str]:
    if warnings := document.warnings:
        texts = (shortened(warning, detail.characters) for warning in warnings)
        yield f"Warnings: {listed(texts, len(warnings), detail.remarks, '; ')}"
    if loose := document.loose_text:
        texts = (f"{t.sheet}!{t.ref} {shortened(t.text, detail.characters)}" for t in loose)
        yield f"Text in no table: {listed(texts, len(loose), detail.remarks, '; ')}"


def _that_fit(groups: Sequence[Group], detail: Detail, room: int) -> list[str]:
    parts = []
    for group in groups:
        part = group.described(detail)
        if (room := room - len(part) - 2) < 0:
            break
        parts.append(part)
    return parts


def _index(opening: str, groups: Sequence[Group], max_characters: int) -> str:
    """Describe the first tables in a third of the room, and name as many others as fit."""
    advice = "Cut to fit: describe one table by its name, or allow more characters."
    if len(opening) + len(advice) > max_characters // 2:
        opening = opening.partition(", in DuckDB")[0] + "."
    room = max_characters - len(opening) - len(advice) - len("\n\nand 1,000,000 more\n")
    names = [group.headlines(DETAILS[-1]) for group in groups]
    needed = sum(len(line) + 1 for lines in names for line in lines)
    parts = _that_fit(groups, DETAILS[-1], max(room // 3, room - needed))
    room -= sum(len(part) + 2 for part in parts)
    rest = [line for lines in names[len(parts) :] for line in lines]
    shown = []
    for line in rest:
        if (room := room - len(line) - 1) < 0:
            break
        shown.append(line)
    shown += [f"and {len(rest) - len(shown):,} more"] * (len(shown) < len(rest))
    return "\n\n".join([opening, *parts, "\n".join([*shown, advice])])
