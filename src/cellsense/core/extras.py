"""One message for every feature whose libraries are optional."""

from collections.abc import Iterator
from contextlib import contextmanager

from cellsense.errors import CellsenseError


class MissingExtraError(CellsenseError, ImportError):
    """A feature needs an extra that is not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn an import that fails inside the block into advice on installing `extra`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this needs the {extra!r} extra ({error}): "
            f'run pip install ".[{extra}]" in a checkout of cellsense, '
            f'or pip install "cellsense[{extra}] @ git+URL" with its repository\'s URL'
        ) from error
