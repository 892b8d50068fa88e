"""The corrections file: JSON that a person can read and edit."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias, TypeVar

from cellsense.core.cells import Role
from cellsense.core.ranges import Range, format_ref, parse_ref
from cellsense.errors import CellsenseError
from cellsense.structure.hints import STATEMENTS, Caption, Hint, LabelKind, RunOn

T = TypeVar("T")

FORMAT = "cellsense-corrections"
VERSION = 2  # version 1 is a subset of it
_TABLE_KEYS = {"sheet", "range", "header_rows", "header_columns", *STATEMENTS, "captions"}
_TABLE_KEYS |= {"is_table", "is_complete", "confirms_range", "column_names", "landmarks"}


class CorrectionsError(CellsenseError):
    """A corrections file cannot be read, or does not fit the file that it is applied to."""


class Mark(NamedTuple):
    """A row, known by its label: the `nth`, from 1, `of` the rows with that label."""

    label: str
    nth: int = 1
    of: int = 1


@dataclass(frozen=True)
class Landmarks:
    """What to look for in another file, to find the same table and the same rows in it."""

    header: Mapping[tuple[int, int], str | None]  # by position; None stands for any text
    rows: Mapping[int, Mark]  # the rows that corrections start or end at
    next_row: Mark | None = None  # the first filled row below the table
    gap: int = 0  # the blank rows before that row
    blank_rows: int = 0  # the longest run of them inside the table
    nth: int = 1  # among the places in the sheet that have this header
    of: int = 1
    captions: Mapping[tuple[int, int], str] = field(default_factory=dict)  # as stated


@dataclass(frozen=True)
class TableCorrection:
    """The corrections to one table. With no landmarks, its addresses are taken literally."""

    sheet: str
    hint: Hint
    landmarks: Landmarks | None = None


@dataclass(frozen=True)
class Corrections:
    """The corrections to one workbook."""

    tables: tuple[TableCorrection, ...] = ()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Corrections:
        """Read a corrections file."""
        try:
            return cls.from_json(Path(path).read_bytes(), name=str(path))
        except OSError as error:
            raise CorrectionsError(f"cannot read {path}: {error.strerror}") from error

    @classmethod
    def from_json(cls, text: str | bytes, *, name: str = "this file") -> Corrections:
        """Read the text of a corrections file, which messages call `name`."""
        try:
            content = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise CorrectionsError(f"{name} is not valid JSON: {error}") from error
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise CorrectionsError(f'{name} is no corrections file: it lacks "format": "{FORMAT}"')
        if content.get("version") not in (1, VERSION):
            raise CorrectionsError(
                f"{name} has format version {content.get('version')}, "
                f"and this release of cellsense reads versions up to {VERSION}"
            )
        try:
            return cls(tuple(map(read_table, _expect(content["tables"], list))))
        except KeyError as error:
            raise CorrectionsError(f"{name} lacks the entry {error}") from error
        except (ValueError, CellsenseError) as error:
            raise CorrectionsError(f"{name} has a wrong entry: {error}") from error

    def to_json(self) -> str:
        """Give the text of the file."""
        tables = list(map(write_table, self.tables))
        content = {"format": FORMAT, "version": VERSION, "tables": tables}
        return json.dumps(content, ensure_ascii=False, indent=2) + "\n"


CorrectionsSource: TypeAlias = Corrections | str | os.PathLike[str]


def _expect(value: Any, kind: type[T]) -> T:
    if type(value) is not kind:
        raise ValueError(f"found {value!r} where a value of type {kind.__name__} belongs")
    return value


def _count(entry: dict[str, Any], key: str, least: int) -> int:
    if _expect(count := entry.get(key, least), int) < least:
        raise ValueError(f"{key} is {count}, but must be at least {least}")
    return int(count)


def _items(entry: dict[str, Any], key: str) -> list[tuple[str, Any]]:
    return list(_expect(entry.get(key, {}), dict).items())


def _by_area(
    entry: dict[str, Any], key: str, read: Callable[[Any], T]
) -> tuple[tuple[Range, T], ...]:
    return tuple((Range.parse(area), read(value)) for area, value in _items(entry, key))


def _flag(value: Any) -> bool:
    return _expect(value, bool)


def _row_of(ref: Any) -> int | None:
    return None if ref is None else parse_ref(_expect(ref, str))[0]


def read_table(entry: Any) -> TableCorrection:
    """Read one entry of a file's `tables`."""
    if unknown := _expect(entry, dict).keys() - _TABLE_KEYS:
        raise ValueError(f"{min(unknown)!r} is none of {', '.join(sorted(_TABLE_KEYS))}")
    hint = Hint(
        range=Range.parse(_expect(entry["range"], str)),
        header_rows=_count(entry, "header_rows", 0) if "header_rows" in entry else None,
        header_columns=_count(entry, "header_columns", 0) if "header_columns" in entry else None,
        roles=_by_area(entry, "roles", Role),
        totals=_by_area(entry, "totals", _flag),
        summaries=_by_area(entry, "summaries", _flag),
        parents=_by_area(entry, "parents", _row_of),
        spans=_by_area(entry, "spans", _flag),
        labels=_by_area(entry, "labels", LabelKind),
        run_ons=_by_area(entry, "run_ons", RunOn),
        captions=_by_area(entry, "captions", Caption),
        is_table=_flag(entry.get("is_table", True)),
        is_complete=_flag(entry.get("is_complete", False)),
        confirms_range=_flag(entry.get("confirms_range", False)),
        column_names={old: _expect(new, str) for old, new in _items(entry, "column_names")},
    )
    for area, _ in (entry for name in STATEMENTS for entry in getattr(hint, name)):
        if not area.overlaps(hint.range):
            raise ValueError(f"{area} lies outside its table, {hint.range}")
    for area, row in hint.parents:
        if row is not None and not hint.range.top <= row < area.bottom - 1:
            raise ValueError(f"the parent of {area}, row {row + 1}, is no table row above it")
    landmarks = _read_landmarks(entry["landmarks"]) if "landmarks" in entry else None
    return TableCorrection(_expect(entry["sheet"], str), hint, landmarks)


def _read_landmarks(entry: Any) -> Landmarks:
    return Landmarks(
        header={
            parse_ref(ref): None if text is None else _expect(text, str)
            for ref, text in _items(_expect(entry, dict), "header")
        },
        rows={int(row) - 1: _read_mark(mark) for row, mark in _items(entry, "rows")},
        next_row=_read_mark(entry["next_row"]) if "next_row" in entry else None,
        gap=_count(entry, "gap", 0),
        blank_rows=_count(entry, "blank_rows", 0),
        nth=_count(entry, "nth", 1),
        of=_count(entry, "of", 1),
        captions={parse_ref(ref): _expect(text, str) for ref, text in _items(entry, "captions")},
    )


def _read_mark(entry: Any) -> Mark:
    if isinstance(entry, str):
        return Mark(entry)
    label = _expect(_expect(entry, dict)["label"], str)
    return Mark(label, _count(entry, "nth", 1), _count(entry, "of", 1))


def write_table(table: TableCorrection) -> dict[str, Any]:
    """Give one entry of a file's `tables`."""
    hint = table.hint
    return _without_blanks(
        sheet=table.sheet,
        range=str(hint.range),
        header_rows=hint.header_rows,
        header_columns=hint.header_columns,
        roles=_by_range(hint.roles),
        totals=_by_range(hint.totals),
        summaries=_by_range(hint.summaries),
        parents={
            area: None if row is None else format_ref(row, hint.range.left)
            for area, row in _by_range(hint.parents).items()
        },
        spans=_by_range(hint.spans),
        labels=_by_range(hint.labels),
        run_ons=_by_range(hint.run_ons),
        captions=_by_range(hint.captions),
        is_table=None if hint.is_table else False,
        is_complete=hint.is_complete or None,
        confirms_range=hint.confirms_range or None,
        column_names=dict(hint.column_names),
        landmarks=table.landmarks and _write_landmarks(table.landmarks),
    )


def _by_range(entries: tuple[tuple[Range, T], ...]) -> dict[str, T]:
    # Later entries win, so a range given twice keeps its later place as well as its later value.
    written: dict[str, T] = {}
    for area, value in entries:
        written.pop(str(area), None)
        written[str(area)] = value
    return written


def _write_landmarks(landmarks: Landmarks) -> dict[str, Any]:
    return _without_blanks(
        header={format_ref(*position): text for position, text in landmarks.header.items()},
        rows={str(row + 1): _write_mark(mark) for row, mark in sorted(landmarks.rows.items())},
        captions={format_ref(*position): text for position, text in landmarks.captions.items()},
        next_row=landmarks.next_row and _write_mark(landmarks.next_row),
        gap=landmarks.gap or None,
        blank_rows=landmarks.blank_rows or None,
        **({"nth": landmarks.nth, "of": landmarks.of} if landmarks.of > 1 else {}),
    )


def _write_mark(mark: Mark) -> str | dict[str, Any]:
    return mark.label if mark.of == 1 else mark._asdict()


def _without_blanks(**entries: Any) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if value not in (None, {})}
