"""What the rows of a cross table stand for."""

from dataclasses import dataclass

from cellsense.core.cells import AGGREGATION, INDEX, INDEX_NAME, VALUE_NAME
from cellsense.training.example import UNKNOWN
from cellsense.training.generator.author import Author
from cellsense.training.generator.headings import (
    Heading,
    Level,
    addends,
    categories,
    cross,
    index_set,
    measure_heading,
    measures,
    periods,
    seasons,
    total_of,
    walk,
    with_total,
    years,
)


@dataclass
class Rows:
    """The headings of the rows, with the name of each level."""

    plan: str
    names: list[str]
    headings: list[Heading]
    summable: bool = True
    in_columns: bool = False  # each level has a column of its own

    @property
    def depth(self) -> int:
        """The number of levels."""
        return max(map(len, walk(self.headings)))

    @property
    def are_unlike(self) -> bool:
        """Whether the rows are quantities of their own, and not all amounts of money."""
        kinds = {path[-1].measure.kind for path in walk(self.headings) if path[-1].measure}
        return self.plan != "flat" and bool(kinds - {"money"})

    @property
    def has_measures(self) -> bool:
        """Whether the rows say what is measured."""
        return any(path[-1].measure for path in walk(self.headings))


def _flat(author: Author, level: Level) -> Rows:
    if level.summable and author.chance(0.06):
        decoy = Heading(author.say("not_a_total"))
        level.headings.insert(author.between(0, len(level.headings)), decoy)
    if level.summable and author.chance(0.12):
        level.headings.append(Heading(author.say("other")))
    return Rows("flat", [level.name], level.headings, level.summable)


def _tree(author: Author) -> Rows:
    names, branches = author.pick(author.words.trees)
    headings = [
        Heading(parent, children=list(map(Heading, author.some(children, author.size(2, 7)))))
        for parent, children, _ in author.some(branches, author.size(2, 5))
    ]
    rows = Rows("tree", [author.pick(names), author.say("sublevel_name")], headings)
    rows.in_columns = author.chance(0.3)
    if not rows.in_columns:
        for heading in headings[1:]:
            if author.chance(0.15):
                heading.children = []
        if author.chance(0.35):
            for heading in (child for parent in headings for child in parent.children):
                if author.chance(0.3):
                    heading.children = categories(author, author.size(2, 4)).headings
    return rows


def _crossed(author: Author) -> Rows:
    kind = author.choose(indexes=10, seasons=3, measures_inside=3, measures_outside=3, three=2)
    outer, inner = index_set(author, author.size(2, 5), 0.25), categories(author, author.size(2, 7))
    if kind == "seasons":
        outer, inner = years(author, author.size(2, 4)), seasons(author, author.pick((4, 4, 6, 12)))
    elif kind == "measures_inside":
        inner = measures(author, author.size(2, 4))
    elif kind == "measures_outside":
        outer, inner = measures(author, author.size(2, 4)), index_set(author, author.size(2, 6))
    elif author.chance(0.2):
        outer, inner = categories(author, author.size(2, 4)), periods(author, author.size(2, 7))
    names = [outer.name, inner.name]
    if kind == "three":
        last = categories(author, author.size(2, 3))
        outer = outer._replace(headings=outer.headings[:3])
        inner = inner._replace(headings=cross(inner.headings[:3], last.headings))
        names.append(last.name)
    repeats_total = author.chance(0.2)
    headings = cross(with_total(author, outer, repeats_total), inner.headings)
    summable = outer.summable and inner.summable and not repeats_total
    rows = Rows("crossed", names, headings, summable, in_columns=author.chance(0.55))
    if inner.summable:
        _add_subtotals(author, rows)
    return rows


def _survey(author: Author) -> Rows:
    """Several classifications of one population, each under its name."""
    levels = [categories(author, author.size(2, 6)) for _ in range(author.size(2, 5))]
    headings = [Heading(level.name, INDEX_NAME, level.headings) for level in levels]
    if author.chance(0.6):
        headings.insert(0, total_of(author, headings[:1], name=""))
    names = [author.say("stub_name"), author.say("sublevel_name")]
    return Rows("survey", names, headings, summable=False, in_columns=author.chance(0.2))


def _indicators(author: Author) -> Rows:
    level = measures(author, author.size(4, 14))
    headings = level.headings
    if author.chance(0.35):
        topics = author.distinct(author.words.phrases["topic"], author.size(2, 4))
        headings = [
            Heading(topic, children=measures(author, author.size(2, 6)).headings)
            for topic in topics
        ]
    names = [author.say("sublevel_name"), level.name][-1 - bool(headings[0].children) :]
    return Rows("indicators", names, headings, summable=False, in_columns=author.chance(0.3))


def _statement(author: Author) -> Rows:
    names, branches = author.pick(author.words.statements)
    headings: list[Heading] = []
    colon, summed, shift = author.chance(0.3), author.chance(0.25), author.pick((-1, -1, 0, 0, 1))
    for parent, children, totals in branches[: author.between(3, len(branches))]:
        if parent.startswith("="):
            headings.append(Heading(parent[1:], UNKNOWN, total=UNKNOWN))
            continue
        lines = [Heading(text) for text in author.some(children, author.size(2, 6))]
        headings.append(Heading(parent, children=lines))
        if lines and summed:
            headings[-1].has_values, headings[-1].total, headings[-1].parts = True, 1, lines
        elif lines:
            headings[-1].text += ":" * colon
            total = Heading(author.pick(totals), AGGREGATION, total=1, parts=lines[:], shift=shift)
            lines.append(total)
    return Rows("statement", [author.pick(names)], headings, summable=False)


def _add_subtotals(author: Author, rows: Rows) -> None:
    """Give each parent its sum, on its own row or on one among its children, or give it none."""
    own_row = not rows.in_columns
    way = author.choose(none=30, own=42 * own_row, after=20, before=8, of_which=6 * own_row)
    wording = author.pick(author.words.phrases["subtotal" if author.chance(0.6) else "named_total"])
    shift = author.pick((-1, 0, 0, 0, 1)) * (way == "after")
    wordless = way == "after" and author.chance(0.08)
    for *_, parent in reversed(list(walk(rows.headings))):
        if not parent.children or way == "none":
            continue
        if way == "own":
            parent.parts, parent.has_values, parent.total = addends(parent.children), True, 1
        elif way == "of_which":
            _keep_some(author, parent)
        else:
            text = "" if wordless else author.fill(wording, name=parent.text)
            total = Heading(text, AGGREGATION, total=1, parts=addends(parent.children), shift=shift)
            parent.children.insert(len(parent.children) if way == "after" else 0, total)


def _keep_some(author: Author, parent: Heading) -> None:
    """Show only some parts of a parent, which is then no sum of them."""
    parent.has_values, parent.parts = True, []
    parent.children = parent.children[: author.between(1, 3)]
    for child in parent.children:
        child.parts, child.factor = [parent], author.random.uniform(0.05, 0.3)
    if len(parent.children) > 1 and not author.ideographic and author.chance(0.4):
        parent.children = [Heading(author.say("of_which"), INDEX_NAME, parent.children)]
    else:
        parent.children[0].text = author.say("of_which_item", name=parent.children[0].text)


def _add_grand_total(author: Author, rows: Rows) -> None:
    key = author.choose(total=76, whole=14, wordless=7, average=6)
    total = total_of(
        author, rows.headings, key.replace("wordless", "total"), name=rows.names[0].lower()
    )
    if key == "whole":
        total.role = INDEX
    elif key == "wordless":
        total.text = ""
    elif key == "average":
        total.total, total.factor, total.is_summary = 0, 1 / len(total.parts), True
    first = author.chance({"total": 0.33, "whole": 0.75}.get(key, 0))
    if first and not rows.in_columns and author.chance(0.35):
        total.children, total.has_values = rows.headings, True
        rows.headings = [total]
    else:
        rows.headings.insert(0 if first else len(rows.headings), total)
    if not first and key != "average" and rows.plan == "flat" and author.chance(0.1):
        mean = total_of(author, rows.headings, "average")
        mean.total, mean.factor, mean.is_summary = 0, 1 / len(mean.parts), True
        rows.headings.append(mean)


def plan_rows(author: Author) -> Rows:
    """Draw the headings of the rows."""
    plan = author.choose(
        flat=27, periods=12, single=1.5, tree=20, crossed=20, survey=6, indicators=12, statement=6
    )
    count = author.size(2, 16) if author.chance(0.92) else author.between(17, 50)
    if plan in ("flat", "periods"):
        rows = _flat(author, index_set(author, count, time=plan == "periods"))
    elif plan == "single":
        [heading] = measures(author, 1).headings
        heading.text *= author.chance(0.7)
        return Rows(plan, [""], [heading], summable=False)
    elif plan == "tree":
        rows = _tree(author)
        _add_subtotals(author, rows)
    else:
        plans = {"crossed": _crossed, "survey": _survey, "indicators": _indicators}
        rows = plans.get(plan, _statement)(author)
    if rows.summable and len(addends(rows.headings)) > 1 and author.chance(0.58):
        _add_grand_total(author, rows)
    if rows.plan == "flat" and author.chance(0.05):
        memo = measures(author, 1).headings[0]
        rows.headings.append(Heading(memo.text, VALUE_NAME))
    elif plan == "periods" and author.chance(0.1):
        recent = [Heading(heading.text) for heading in rows.headings[-2:] if not heading.parts]
        change = measure_heading(author, "change")
        change.children = recent
        rows.headings.append(change)
    return rows
