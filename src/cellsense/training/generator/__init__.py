"""Lays records out as people do, and so gives sheets whose structure is known exactly.

>>> generated = generate(7)
>>> generated.example.ranges == tuple(table.range for table in generated.tables)
True
"""

from dataclasses import dataclass, replace

from cellsense.structure.hints import Hint
from cellsense.training.example import Example
from cellsense.training.generator.author import Author
from cellsense.training.generator.page import draw_page
from cellsense.training.generator.render import TableTruth, render
from cellsense.training.generator.wording import transliterate

__all__ = ["FIRST_TRAINING_SEED", "Generated", "TableTruth", "generate"]

FIRST_TRAINING_SEED = 1_000_000  # lower seeds are left for tests


@dataclass(frozen=True)
class Generated:
    """A sheet with labels for every task, and what flattening its tables should give."""

    example: Example
    tables: tuple[TableTruth, ...]

    @property
    def hints(self) -> tuple[Hint, ...]:
        """The whole structure of each table."""
        return tuple(table.hint for table in self.tables)


def generate(seed: int) -> Generated:
    """Make the sheet that a seed stands for."""
    author = Author.from_seed(seed)
    if author.language == "zh" and author.chance(0.15):
        author = replace(author, traditional=True)
    page = draw_page(author)
    if not author.ideographic and author.chance(0.025):
        transliterate(author, page)
    return Generated(*render(author, page, str(seed)))
