"""When the headers of two tables are the same."""

import re
import unicodedata
from functools import lru_cache

_PUNCTUATION = re.compile(r"[\s_:.,*]+")


@lru_cache(maxsize=1 << 12)
def folded(header: str) -> str:
    """Drop what differs when one header is typed twice: case, spaces and punctuation."""
    header = unicodedata.normalize("NFKC", header).casefold()
    return re.sub(r" ?([^a-z\d ]) ?", r"\1", _PUNCTUATION.sub(" ", header).strip())
