"""Names for the columns that a table leaves unnamed."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property, lru_cache

from cellsense.core.arrays import Ints
from cellsense.core.sheet import Kind
from cellsense.structure.layout import Layout
from cellsense.structure.wording import typed_texts
from cellsense.text.cues import Cue, cues_of
from cellsense.values import Values

MOST_NAME_LEVELS = 4  # more header rows than this describe a column, and do not name it
_TIMES = {Cue.YEAR: "Year", Cue.QUARTER: "Quarter", Cue.MONTH: "Month"}
_CHINESE = {
    "Year": "年份",
    "Quarter": "季度",
    "Month": "月份",
    "Date": "日期",
    "Section": "分组",
    "Category": "类别",
    "Item": "项目",
    "Value": "数值",
}
_HAN, _KANA = re.compile("[\u4e00-\u9fff]"), re.compile("[\u3040-\u30ff]")
_SAMPLE = 8


def time_name(values: Values, cell: int) -> str | None:
    """Say what kind of time a label is, if it is one."""
    if values.kinds.item(cell) == Kind.DATE.value:
        return "Date"
    return _time_in(values.label(cell))


@lru_cache(1 << 12)
def _time_in(label: str) -> str | None:
    cues = cues_of(label)
    return next((name for cue, name in _TIMES.items() if cues & cue), None)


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
        return _CHINESE[english] if self._is_chinese else english

    def measure(self, name: str) -> str:
        """Name a measure "Value" if its header gives it no name, or only a number."""
        stem = name.partition("\0")[0]
        return as_name(name) if stem[:1].strip() else self.word("Value") + stem

    def for_labels(self, cells: Ints) -> str | None:
        """Name a set of labels "Year" or the like, if most are such times."""
        sample = cells[cells >= 0]
        sample = sample[:: len(sample) // _SAMPLE + 1].tolist()
        names = Counter(time_name(self._layout.values, cell) for cell in dict.fromkeys(sample))
        commonest = max(names, key=names.__getitem__, default=None)
        return commonest and self.word(commonest)

    def deeper(self, name: str, depth: int) -> str:
        """Name an inner level of a hierarchy; the outermost has depth 0."""
        if not depth:
            return name
        return f"{name}（{depth + 1}级）" if self._is_chinese else f"{name} level {depth + 1}"
