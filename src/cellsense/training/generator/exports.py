"""Plain lists, as programs write them, with features that look like structure and are none."""

from collections.abc import Callable

from cellsense.core.cells import OUTSIDE, TITLE
from cellsense.structure.hints import LabelKind
from cellsense.training.generator.author import Author
from cellsense.training.generator.canvas import Canvas, Label, Piece
from cellsense.training.generator.captions import add_line
from cellsense.training.generator.fields import Field, Fields, texts
from cellsense.training.generator.figures import BLANK, Written, draw_measure
from cellsense.training.generator.grid import Grid, field_headings
from cellsense.training.generator.headings import Heading, index_set, measures
from cellsense.training.generator.wording import reword

Plan = tuple[list[Field], list[Field]]  # the keys, and the other fields


def _others(author: Author, fields: Fields, low: int = 1) -> list[Field]:
    numeric = author.pick((0.1, 0.4, 0.7))
    return [fields.any(numeric) for _ in range(author.size(low, 7))]


def _optional(author: Author, fields: Fields) -> Plan:
    """A blank in a field at the left means "none", and not "as above"."""
    field = author.pick(
        (
            fields.category(),
            fields.dates(author.say("optional_date")),
            fields.phrases(*_optional_words(author)),
        )
    )
    values = [
        value if (at == 0 and author.chance(0.7)) or author.chance(0.35) else BLANK
        for at, value in enumerate(field.values)
    ]
    sparse, code, rest = field._replace(values=values), fields.code(), _others(author, fields)
    way = author.choose(first=3, between=3, after=3)
    if way == "after":
        return [code], [sparse, fields.key(), *rest]
    return (
        ([sparse, code], [fields.key(), *rest])
        if way == "first"
        else ([code, sparse, fields.key()], rest)
    )


def _optional_words(author: Author) -> tuple[str, list[str]]:
    name, *phrases = author.pick(author.words.phrases["optional_field"]).split("~")
    return name, phrases


def _unfilled(author: Author, fields: Fields) -> Plan:
    """Some records have nothing but their keys."""
    keys = [*author.pick(([], [], [fields.code()], [fields.category(grouped=True)])), fields.key()]
    count = len(keys[0].values)
    bare = author.some(range(count), author.size(1, 1 + count // 5))
    rest = [
        f._replace(values=[BLANK if at in bare else v for at, v in enumerate(f.values)])
        for f in _others(author, fields, 2)
    ]
    return keys, rest


def _namesake(author: Author, fields: Fields) -> Plan:
    """A record is named like a total, or is far larger than the rest."""
    key, amount = fields.key(), fields.any(1)
    at = author.pick((0, -1, -1, author.between(0, len(key.values) - 1)))
    if author.chance(0.7):
        key = fields.phrases(author.say("firm_name"), ["{brand}", "{company}"])
        key.values[at] = fields.notation.label(author.say(author.pick(("not_a_total", "namesake"))))
    elif amount.measure:
        amount.values[at] = fields.notation.number(
            amount.measure, amount.measure.scale * len(key.values)
        )
    return [key], [fields.category(), amount, *_others(author, fields, 0)[:2]]


def _numbered(author: Author, fields: Fields) -> Plan:
    """Numbered fields, such as the questions of a survey."""
    pattern, first = (
        author.pick(author.words.phrases["numbered_field"]),
        author.pick((0, 1, 1, 1, 1)),
    )
    count = author.between(5 if pattern[0] in "Qq" else 2, 12)
    scale = author.pick(author.words.phrases["answer_scale"]).split("~")
    measure, names = (
        draw_measure(author, "rate"),
        [pattern.format(n=n + first) for n in range(count)],
    )
    is_rated = pattern[0] in "Qq" or author.chance(0.4)
    rest = [
        fields.phrases(name, scale) if is_rated else fields.numbers(name, measure) for name in names
    ]
    return [author.pick((fields.key, fields.code, fields.serial))()], _others(author, fields, 0)[
        : author.size(0, 2)
    ] + rest


def _one_column(author: Author, fields: Fields) -> Plan:
    return [], [fields.key() if author.chance(0.6) else fields.any(0.2)]


def _data_set(author: Author, fields: Fields) -> Plan:
    """Observations under a statistician's or a programmer's names."""
    columns: list[Field] = []
    for text in author.pick(author.words.phrases["data_set"]).split(" "):
        name, _, phrases = text.partition(":")
        if phrases == "date":
            columns.append(fields.dates(name, ordered=not columns))
        elif phrases in ("count", "money", "rate", "share"):
            columns.append(fields.numbers(name, draw_measure(author, phrases)))
        else:
            columns.append(
                fields.serial()._replace(name=name)
                if phrases == "serial"
                else fields.phrases(name, phrases.split("/"))
            )
    rest = author.some(columns[1:], author.between(min(3, len(columns) - 1), len(columns) - 1))
    rest = [
        fields.thinned(field) if at and author.chance(0.1) else field
        for at, field in enumerate(rest)
    ]
    return ([], [columns[0], *rest]) if columns[0].measure else (columns[:1], rest)


def _cut_short(author: Author, fields: Fields) -> Plan:
    """A series in which a remark takes the place of the last numbers."""
    name, periods, _ = index_set(author, len(fields.serial().values), time=1)
    rest = [fields.any(1) for _ in range(author.size(1, 4))]
    rest = [field._replace(values=field.values[: len(periods)]) for field in rest]
    remark = author.say("cut_short")
    author.pick(rest).values[-1] = Written(remark, remark)
    return [texts(name, [period.text for period in periods])], rest


_PLANS: dict[str, Callable[[Author, Fields], Plan]] = {
    "optional": _optional,
    "unfilled": _unfilled,
    "namesake": _namesake,
    "numbered": _numbered,
    "one_column": _one_column,
    "data_set": _data_set,
    "cut_short": _cut_short,
}


def _add_records(grid: Grid, columns: list[Field], records: range) -> None:
    for record in records:
        grid.add(
            {
                at: field.values[record]
                for at, field in enumerate(columns)
                if record < len(field.values)
            }
        )


def draw_export(author: Author, content: Author) -> Canvas:
    """Draw one header row over records, which flattening must leave as they are."""
    fields = Fields(author, content, content.size(4, 30))
    plan = author.choose(
        optional=4, unfilled=3, namesake=2, numbered=2.5, one_column=1, data_set=7, cut_short=0.7
    )
    keys, rest = _PLANS[plan](author, fields)
    headings = field_headings([field.name for field in (*keys, *rest)])
    for _ in range(3 * (plan != "data_set")):
        reword(author, headings, technical=True)
    grid = Grid(author, len(keys), fields.notation)
    grid.add_names([heading.text for heading in headings])
    _add_records(grid, [*keys, *rest], range(len([*keys, *rest][0].values)))
    return grid.finish("" if author.chance(0.8) else None, "export", plan)


def draw_pages(author: Author, content: Author) -> Canvas:
    """Draw a printed report, which repeats its header, and perhaps its title, on each page."""
    pages, length = content.between(2, 4), content.between(4, 10)
    fields = Fields(author, content, pages * length)
    columns = [fields.key() if author.chance(0.6) else fields.code(), *_others(author, fields, 2)]
    grid, title, printed = (
        Grid(author, 1, fields.notation),
        author.say("title"),
        author.say("printed"),
    )
    grid.add_names([field.name for field in columns])
    way, gap = author.choose(header=3, title=4), author.size(0, 2)
    number = author.pick(author.words.phrases["page_number"])
    below = [{0: printed}] * author.chance(0.6) + [{}] * author.chance(0.6)

    def page_head(page: int) -> list[dict[int, str]]:
        return [{0: title, len(columns) - 1: number.format(n=page + 1, s=pages)}, *below] * (
            way == "title"
        )

    for page in range(pages):
        if page:
            grid.skip(gap)
            grid.repeat_header(page_head(page))
        _add_records(grid, columns, range(page * length, (page + 1) * length))
    table = grid.finish(None, "pages")
    if way == "header":
        return table
    block = Canvas(subject="")
    for line in page_head(0):
        add_line(block, [line.get(0, "")], TITLE, "subtitle")
    block.put(
        0, len(columns) - 1, Piece(page_head(0)[0][len(columns) - 1], Label(OUTSIDE), "subtitle")
    )
    block.append(table)
    block.claim_captions()
    return block


def draw_tagged(author: Author, content: Author) -> Canvas:
    """Draw several lists run together, each line led by the name of its list and its kind."""
    block, tags = Canvas(subject=""), author.cells("line_tags")
    for name in content.distinct(content.words.phrases["topic"], content.between(2, 4)):
        count = content.between(2, 7)
        fields = Fields(author, content, count)
        columns = [
            texts(name, [name] * count),
            texts(tags[0], [tags[1]] * count),
            fields.key(),
            *_others(author, fields),
        ]
        grid = Grid(author, 3, fields.notation)
        grid.add_names([field.name for field in columns])
        _add_records(grid, columns, range(count))
        block.append(grid.finish("", "tagged"))
    return block


def draw_repeated_fields(author: Author, content: Author) -> Canvas:
    """Draw a list whose fields come again for each order, visit or year."""
    count = content.size(3, 16)
    fields = Fields(author, content, count)
    columns = [
        fields.key() if author.chance(0.7) else fields.code(),
        *(fields.any(0) for _ in range(author.size(0, 2))),
    ]
    headings = field_headings([field.name for field in columns[1:]])
    is_numbered, pattern = author.chance(0.55), author.pick(author.words.phrases["numbered_group"])
    size = author.between(2, 4)
    members = (
        [pattern.format(n=n + 1) for n in range(size)]
        if is_numbered
        else [h.text for h in index_set(author, size, 0.8).headings]
    )
    joint, inner = (
        author.pick(author.words.phrases["compound"]),
        measures(author, author.between(2, 3)).headings,
    )
    is_dated = is_numbered and author.chance(0.3)
    for at, member in enumerate(members):
        group = [
            fields.numbers(heading.text, heading.measure) for heading in inner if heading.measure
        ]
        group = [fields.dates(author.words.phrases["date_name"][0])] * is_dated + group
        absent = {record for record in range(count) if is_numbered and content.chance(0.15 * at)}
        for field in group:
            columns.append(
                field._replace(
                    values=[BLANK if n in absent else v for n, v in enumerate(field.values)]
                )
            )
            kind = LabelKind.COMPOUND if len(group) > 1 else LabelKind.MEMBER
            headings.append(Heading(joint.format(s=member, name=field.name), kind=kind))
    grid = Grid(author, 1, fields.notation)
    grid.add_header([columns[0].name], headings)
    _add_records(grid, columns, range(count))
    return grid.finish("" if author.chance(0.6) else None, "repeated fields")
