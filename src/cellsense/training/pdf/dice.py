"""Random choices, in the forms that the typesetter needs."""

import math
from collections.abc import Mapping
from random import Random
from typing import TypeVar

_T = TypeVar("_T")


class Dice(Random):
    """A seeded source of choices."""

    def chance(self, share: float) -> bool:
        """Say yes with the given probability."""
        return self.random() < share

    def pick(self, weights: Mapping[_T, float]) -> _T:
        """Choose a key by its weight."""
        return self.choices(list(weights), list(weights.values()))[0]

    def scale(self, least: float, most: float) -> float:
        """Choose a number, as often in each octave."""
        return math.exp(self.uniform(math.log(least), math.log(most)))

    def count(self, least: int, most: int) -> int:
        """Choose a whole number above zero, a small one more often."""
        return int(self.scale(least, most + 1))
