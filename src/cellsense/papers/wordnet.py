"""TabularNet's WordNet graph (Algorithms 1 and 2), on the noun files of WordNet 3."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from cellsense.core.arrays import Ints
from cellsense.errors import ModelError

# The paper gives neither value.
SENSES = 3  # eta: the senses taken for each word
DEPTH_GAP = 2  # epsilon: how far above two senses their common ancestor may lie

_DEBIAN_FOLDER = "/usr/share/wordnet"
_WORD = re.compile(r"[a-z]+")
_HYPERNYM = re.compile(rb" @i? (\d{8}) n ")
# WordNet's own rules for the base form of a noun: morphy(7WN).
_ENDINGS = (
    ("s", ""),
    ("ses", "s"),
    ("xes", "x"),
    ("zes", "z"),
    ("ches", "ch"),
    ("shes", "sh"),
    ("men", "man"),
    ("ies", "y"),
)


class WordNet:
    """The nouns as a tree: a sense with several hypernyms hangs under the first."""

    def __init__(self, folder: Path) -> None:
        """Read a folder of WordNet's database files."""
        try:
            self._data = (folder / "data.noun").read_bytes()
            self._index, self._irregular = (
                dict(line.split(" ", 1) for line in (folder / name).read_text("utf-8").splitlines())
                for name in ("index.noun", "noun.exc")
            )
        except OSError as error:
            raise ModelError(
                f"WordNet is not in {folder}: install it (Debian: wordnet-base), "
                "or set WNSEARCHDIR to the folder that holds data.noun"
            ) from error

    def senses(self, word: str) -> list[int]:
        """List a word's senses, commonest first. A sense is its offset in `data.noun`."""
        bases = [word.removesuffix(old) + new for old, new in _ENDINGS if word.endswith(old)]
        for form in (word, *self._irregular.get(word, "").split(), *bases):
            if form in self._index:
                fields = self._index[form].split()
                return list(map(int, fields[-int(fields[1]) :]))
        return []

    def lineage(self, sense: int) -> list[int]:
        """List a sense and its ancestors, up to the root."""
        parent = _HYPERNYM.search(self._data, sense, self._data.index(b"|", sense))
        return [sense, *(self.lineage(int(parent[1])) if parent else ())]

    def word_set(self, text: str, senses: int = SENSES) -> set[int]:
        """Give the first senses of every word of a cell: Algorithm 1."""
        return {
            sense for word in _WORD.findall(text.lower()) for sense in self.senses(word)[:senses]
        }

    def edges(self, texts: Sequence[str], senses: int = SENSES, gap: int = DEPTH_GAP) -> Ints:
        """Link the cells that have senses of one depth under a near ancestor: Algorithm 2.

        In a tree, two senses of one depth meet within `gap` layers exactly when they share the
        ancestor `gap` layers up. So cells are grouped by depth and that ancestor, and no pair of
        senses is compared.
        """
        cells = defaultdict(list)
        for cell, text in enumerate(texts):
            cells[text].append(cell)
        groups = defaultdict(set)
        for text, holders in cells.items():
            for lineage in map(self.lineage, self.word_set(text, senses)):
                groups[len(lineage), lineage[: gap + 1][-1]].update(holders)
        return _cliques(groups.values(), len(texts))


def load_wordnet() -> WordNet:
    """Load WordNet from `WNSEARCHDIR`, as its own programs do, or from Debian's folder."""
    return _load(os.environ.get("WNSEARCHDIR", _DEBIAN_FOLDER))


@cache
def _load(folder: str) -> WordNet:
    return WordNet(Path(folder))


def _cliques(groups: Iterable[set[int]], size: int) -> Ints:
    linked = np.zeros((size, size), bool)
    for group in map(list, groups):
        linked[np.ix_(group, group)] = True
    np.fill_diagonal(linked, False)
    return np.array(linked.nonzero(), np.int32)
