"""Lists of places, for a message."""

from collections.abc import Sequence

_SHOWN = 5


def listed(places: Sequence[object]) -> str:
    """Give the first few places, and count the rest."""
    more = f" and {len(places) - _SHOWN:,} more" * (len(places) > _SHOWN)
    return ", ".join(map(str, places[:_SHOWN])) + more
