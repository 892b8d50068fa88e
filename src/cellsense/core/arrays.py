"""The NumPy array types used throughout, and a few operations on them.

NumPy has functions for most of these, but on a small table they take ten times as long as the work.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ints: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def indices(flags: NDArray[Any] | np.bool_) -> Ints:
    """List where a vector is true, or not zero. Its type allows for what `any(axis)` claims."""
    return flags.nonzero()[0]  # type: ignore[misc]


def is_new(array: NDArray[Any]) -> Bools:
    """Mark the start of each run of equal entries along the last axis."""
    starts = np.empty(array.shape, bool)
    starts[..., :1] = True
    np.not_equal(array[..., 1:], array[..., :-1], out=starts[..., 1:])
    return starts


def rises(array: NDArray[Any]) -> NDArray[Any]:
    """Give each entry of a vector less the one before it; 0 for the first."""
    found = np.zeros(len(array), array.dtype)
    np.subtract(array[1:], array[:-1], out=found[1:])
    return found


def next_rises(array: NDArray[Any]) -> NDArray[Any]:
    """Give the entry after each one of a vector, less that one; 0 for the last."""
    return -rises(array[::-1])[::-1]


def like_counts(keys: Ints, is_counted: Bools) -> Ints:
    """Count the counted entries that share each one's key; 0 for the others."""
    ordered = keys[is_counted]
    ordered.sort()
    counts: Ints = (ordered.searchsorted(keys, "right") - ordered.searchsorted(keys)) * is_counted
    return counts


def or_zero(numbers: Floats) -> Floats:
    """Put zero in the place of what is not a finite number."""
    return np.where(np.isfinite(numbers), numbers, 0.0)


def distinct(codes: Ints) -> tuple[Ints, Ints]:
    """List the distinct entries in order, and give each entry's place in that list."""
    ordered = codes.flatten()
    ordered.sort()
    found = ordered[is_new(ordered)]
    return found, found.searchsorted(codes)


def spanned(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """List every index of some half-open runs, after the run that each belongs to."""
    counts = stops - starts
    runs = np.arange(len(counts)).repeat(counts)
    return runs, np.arange(len(runs)) + (stops - counts.cumsum())[runs]


def beside(*parts: NDArray[Any]) -> NDArray[Any]:
    """Join matrices side by side; a vector is one column."""
    return np.concatenate([part[:, None] if part.ndim == 1 else part for part in parts], 1)
