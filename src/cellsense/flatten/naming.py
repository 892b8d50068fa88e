"""Names for the columns that a table leaves unnamed."""

import re
from collections.abc import Sequence

import numpy as np

from cellsense.arrays import Ints
from cellsense.layout import Layout
from cellsense.sheet import Kind
from cellsense.structure.cues import Cue, cues_of
from cellsense.values import Values

TIMES = {Cue.YEAR: "Year", Cue.QUARTER: "Quarter", Cue.MONTH: "Month"}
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
_SAMPLE = 30


def time_name(values: Values, cell: int) -> str | None:
    """Say what kind of time a label is, if it is one."""
    cues = cues_of(values.label(cell))
    name = next((name for cue, name in TIMES.items() if cues & cue), None)
    return name or ("Date" if values.kinds[cell] == Kind.DATE else None)


class Namer:
    """Makes up names in the language of a table."""

    def __init__(self, layout: Layout) -> None:
        self._values = layout.values
        cells = layout.grid[:_SAMPLE, :3].ravel()
        text = "".join(layout.values.labels(cells))
        self._is_chinese = bool(_HAN.search(text)) and not _KANA.search(text)

    def word(self, english: str) -> str:
        """Translate one of the stock names."""
        return _CHINESE[english] if self._is_chinese else english

    def for_labels(self, cells: Ints | Sequence[int], default: str) -> str:
        """Name a set of labels: "Year" and the like if most are times, else `default`."""
        sample = np.asarray(cells)[:: len(cells) // _SAMPLE + 1]
        names = [time_name(self._values, cell) for cell in set(sample[sample >= 0].tolist())]
        commonest = max(names, key=lambda name: (names.count(name), name or ""), default=None)
        return self.word(commonest or default)

    def deeper(self, name: str, depth: int) -> str:
        """Name an inner level of a hierarchy; the outermost has depth 0."""
        if not depth:
            return name
        return f"{name}（{depth + 1}级）" if self._is_chinese else f"{name} level {depth + 1}"
