"""Statistical tables whose rows mix two ways of showing levels, or are folded in halves."""

from collections.abc import Sequence

from cellsense.core.cells import ROW_HEADER
from cellsense.core.ranges import Range
from cellsense.training.generator.amounts import draw_amounts
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label
from cellsense.training.generator.columns import plan_columns
from cellsense.training.generator.fields import Fields
from cellsense.training.generator.figures import Written, draw_measure
from cellsense.training.generator.grid import Grid
from cellsense.training.generator.headings import (
    Heading,
    addends,
    categories,
    leaves,
    measure_of,
    seasons,
    walk,
    years,
)


class _Body:
    """A grid with two key columns under the header of any cross table."""

    def __init__(self, author: Author, content: Author, corner: Sequence[str]) -> None:
        self._content, self._measure = content, draw_measure(author, "count")
        _, headings = plan_columns(author, with_measures=True)
        self._paths = leaves(headings)
        self.grid = Grid(author, 2)
        self.grid.add_header(corner if author.chance(0.7) else ["", ""], headings)

    def draw_values(self, rows: Sequence[Heading]) -> dict[Heading, dict[int, Written | str]]:
        """Draw the cells of rows, some of which may sum others."""
        columns = [path[-1] for path in self._paths]
        measures = [measure_of(path) or self._measure for path in self._paths]
        amounts = draw_amounts(
            self._content,
            rows,
            columns,
            [measures] * len(rows),
            [[False] * len(columns)] * len(rows),
        )
        return {
            row: {
                at: self._content.say(column.remarks).strip("_")
                if column.remarks
                else self.grid.notation.number(measure, amount)
                for at, (column, measure, amount) in enumerate(
                    zip(columns, measures, own, strict=True), 2
                )
            }
            for row, own in zip(rows, amounts.tolist(), strict=True)
        }


def draw_rows_by_year(author: Author, content: Author) -> Canvas:
    """Draw a hierarchy in which each member takes a row for each year, or sex."""
    names, branches = content.pick(author.words.trees)
    tops = [
        Heading(parent, children=list(map(Heading, content.some(children, content.between(2, 3)))))
        for parent, children, _ in content.some(branches, content.between(2, 3))
    ]
    for top in tops:
        top.parts, top.has_values = addends(top.children), True
    if has_whole := author.chance(0.6):
        tops.insert(0, Heading(author.say(author.pick(("whole", "grand_total"))), parts=tops[:]))
    inner = years(author, author.between(2, 3)) if author.chance(0.7) else categories(author, 2)
    body, paths = _Body(author, content, [author.pick(names), inner.name]), list(walk(tops))
    values = [body.draw_values([path[-1] for path in paths]) for _ in inner.headings]
    way = author.choose(indent=3 * author.styled, spaces=3, bold=2 * author.styled)
    merged, spaced, rows = author.chance(0.3), author.chance(0.3), dict[Heading, int]()
    for *above, heading in paths:
        rows[heading] = body.grid.block.height
        for at, member in enumerate(inner.headings):
            text = "    " * (way == "spaces" and bool(above)) + heading.text
            row = body.grid.add(
                values[at][heading] | {0: text * (at == 0), 1: member.text},
                rows[above[0]] if above else None,
                total=bool(heading.parts),
                bold=author.styled and not above and (way == "bold" or has_whole),
            )
            if at == 0:
                body.grid.block.pieces[row, 0].indent = way == "indent" and bool(above)
        body.grid.extend(rows[heading], 0, merged=merged)
        body.grid.skip(spaced)
    return body.grid.finish(None, "rows by year")


def draw_sections_in_groups(author: Author, content: Author) -> Canvas:
    """Draw groups in the first column, with sections of rows beside each in the second."""
    outer, middle, inner = (categories(content, content.between(2, 3 + n // 2)) for n in range(3))
    body = _Body(author, content, [outer.name * author.chance(0.5), inner.name])
    grid, merged, closing = (
        body.grid,
        author.chance(0.5),
        author.say("subtotal") * author.chance(0.4),
    )
    indent = author.styled and author.chance(0.5)
    spaces = " " * author.pick((0, 2, 3, 5)) * (not indent)
    for group in outer.headings:
        first = grid.block.height
        for section in middle.headings:
            head = grid.add(
                {0: group.text * (grid.block.height == first), 1: section.text}, look="section"
            )
            rows = [*inner.headings, *[Heading(closing, parts=inner.headings)] * bool(closing)]
            for heading, cells in body.draw_values(rows).items():
                is_total = bool(heading.parts)
                grid.add(
                    cells | {1: spaces + heading.text},
                    head,
                    "total" if is_total else "data",
                    total=is_total,
                    indent=indent,
                )
        grid.extend(first, 0, merged=merged)
    return grid.finish(None, "sections in groups")


def draw_series(author: Author, content: Author) -> Canvas:
    """Draw whole years, and then the quarters or months of the last of them."""
    run, parts = years(content, content.between(4, 8)), seasons(author, author.pick((4, 4, 12)))
    body = _Body(author, content, [run.name, parts.name])
    grid, captions = body.grid, author.cells("series_blocks") if author.chance(0.5) else []
    column, count, is_closed = author.pick((0, 0, 2)), content.between(2, 3), author.chance(0.25)
    head = grid.add({column: captions[0]}, look="section") if captions else None
    for year, cells in body.draw_values(run.headings[: None if captions else -count]).items():
        grid.add(cells | {0: year.text}, head)
    grid.skip(author.chance(0.6))
    head = grid.add({column: captions[1]}, look="section") if captions else None
    spaced, own_row = author.chance(0.4), author.chance(0.25)
    for at, year in enumerate(run.headings[-count:]):
        rows = parts.headings[
            content.between(0, 2) * (at == 0 and not is_closed) : None
            if at < count - 1
            else content.between(2, 12)
        ]
        rows = rows + [Heading(author.words.phrases["year_total"][0], parts=rows)] * (
            is_closed and at < count - 1
        )
        first = grid.block.height
        parent = grid.add({0: year.text}, head, "section") if own_row else head
        for season, cells in body.draw_values(rows).items():
            label = {0: year.text * (grid.block.height == first), 1: season.text}
            grid.add(cells | label, parent, total=bool(season.parts))
        if not own_row:
            grid.extend(first, 0)
        grid.skip(spaced)
    return grid.finish(None, "years and seasons")


def draw_folded(author: Author, content: Author) -> Canvas:
    """Draw one long, narrow list folded into parts that stand side by side."""
    folds, length, gap = author.pick((2, 2, 3)), content.between(5, 16), author.chance(0.5)
    fields = Fields(author, content, folds * length - content.size(0, 3))
    columns = [fields.key(), *(fields.any(0.8) for _ in range(author.size(1, 3)))]
    block, seed = Canvas(), author.random.random()
    for fold in range(folds):
        grid = Grid(author.fork(seed), 1, fields.notation)
        grid.add_names([field.name for field in columns])
        for record in range(fold * length, min((fold + 1) * length, len(columns[0].values))):
            grid.add({at: field.values[record] for at, field in enumerate(columns)})
        grid.block.paint(Range(1, 0, length + 1, 1), Label(ROW_HEADER))
        block.paste(grid.block, 0, block.width + gap * (fold > 0))
    return block.as_table(None, "folded list")
