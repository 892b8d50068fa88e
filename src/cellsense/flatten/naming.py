"""Names for the columns that a table leaves unnamed."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from cellsense.core.arrays import Ints
from cellsense.core.period import Grain
from cellsense.core.sheet import Kind
from cellsense.structure.layout import Layout
from cellsense.structure.wording import typed_texts
from cellsense.text.dimensions import DIMENSIONS, dimension_of
from cellsense.text.periods import parse_period

MOST_NAME_LEVELS = 4  # more header rows than this describe a column, and do not name it
_TIMES = {
    Grain.YEAR: "Year",
    Grain.QUARTER: "Quarter",
    Grain.MONTH: "Month",
    Grain.WEEK: "Week",
    Grain.DAY: "Date",
}
STOCK_NAMES = {  # the names that are made up, each with its Chinese
    "Year": "年份",
    "Quarter": "季度",
    "Month": "月份",
    "Week": "周",
    "Date": "日期",
    "Period": "期间",
    "Section": "分组",
    "Category": "类别",
    "Item": "项目",
    "Status": "状态",
    "Value": "数值",
    **{name: dimension.chinese for name, dimension in DIMENSIONS.items()},
}
_HAN, _KANA = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3040-\u30ff]")
_SAMPLE = 8


def _time_name(label: str) -> str | None:
    period = parse_period(label)
    return _TIMES.get(period.grain, "Period") if period else None


def as_name(label: str) -> str:
    """Drop the colon that ends a key."""
    return label.rstrip(":： ") or label


def joined_name(path: Iterable[str]) -> str:
    """Join the labels of a path, each once."""
    return " ".join(dict.fromkeys(filter(None, path)))


class Namer:
    """Makes up names in the language of a table."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout

    @cached_property
    def _is_chinese(self) -> bool:
        text = "".join(typed_texts(self._layout.values, self._layout.grid[:_SAMPLE, :3])[0])
        return 4 * len(_HAN.findall(text)) > len(text) and not _KANA.search(text)

    def word(self, english: str) -> str:
        """Translate one of the stock names."""
        return STOCK_NAMES[english] if self._is_chinese else english

    def measure(self, name: str) -> str:
        """Name a measure "Value" if its header gives it no name, or only a number."""
        stem = name.partition("\0")[0]
        return as_name(name) if stem[:1].strip() else self.word("Value") + stem

    def for_labels(self, cells: Ints, texts: Mapping[int, str] | None = None) -> str | None:
        """Name a set of labels "Year" or the like, if most are such times.

        `texts` stand in for the labels of some cells.
        """
        values = self._layout.values
        names = Counter(
            _time_name(label) or ("Date" if values.kinds.item(cell) == Kind.DATE.value else None)
            for cell, label in self._sample(cells, texts).items()
        )
        commonest = max(names, key=names.__getitem__, default=None)
        return commonest and self.word(commonest)

    def for_members(self, cells: Ints, texts: Mapping[int, str] | None = None) -> str:
        """Name a dimension that the table leaves unnamed, by what its members are."""
        name = dimension_of(list(self._sample(cells, texts).values())) or "Category"
        return self.word(name) if name in STOCK_NAMES else name

    def _sample(self, cells: Ints, texts: Mapping[int, str] | None) -> dict[int, str]:
        sample = cells[cells >= 0]
        sample = sample[:: len(sample) // _SAMPLE + 1]
        labels = zip(sample.tolist(), self._layout.values.labels(sample), strict=True)
        return {cell: (texts or {}).get(cell, label) for cell, label in labels}

    def deeper(self, name: str, depth: int) -> str:
        """Name an inner level of a hierarchy; the outermost has depth 0."""
        if not depth:
            return name
        return f"{name}（{depth + 1}级）" if self._is_chinese else f"{name} level {depth + 1}"
