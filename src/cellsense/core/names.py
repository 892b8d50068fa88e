"""Names of columns, tables and files, made distinct and safe."""

from collections.abc import Iterable


def unique_names(names: Iterable[str], pattern: str = "{} {}") -> list[str]:
    """Number the repeats: ``a, A, a`` gives ``a, A 2, a 3``.

    Case is ignored, as in SQL, sheet names and many file systems. A name that stands once is kept.
    """
    names = list(names)
    taken = {name.casefold() for name in names}
    counts: dict[str, int] = {}
    unique = []
    for name in names:
        key, new = name.casefold(), name
        counts.setdefault(key, 0)
        counts[key] += 1
        if counts[key] > 1:
            while (new := pattern.format(name, counts[key])).casefold() in taken:
                counts[key] += 1
            taken.add(new.casefold())
        unique.append(new)
    return unique


def identifier(name: str) -> str:
    """Quote a name, so that SQL reads none of it as code."""
    return '"' + name.replace('"', '""').replace("\0", " ") + '"'
