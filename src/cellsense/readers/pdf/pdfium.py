"""Call PDFium for many characters or objects at once.

A page takes thousands of calls. Made through `map`, with plain addresses and straight into an
array, each costs a third of what it does through pypdfium2's own signatures.
"""

import ctypes
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray


def address(handle: Any) -> int:
    """Give the address of one of pypdfium2's objects."""
    return ctypes.cast(handle.raw, ctypes.c_void_p).value or 0


_plain: dict[str, Callable[..., Any]] = {}


def plain(function: Any) -> Callable[..., Any]:
    """Give a function of `pypdfium2.raw` that takes and gives addresses in place of pointers."""
    if function.__name__ not in _plain:
        signature = ctypes.PYFUNCTYPE(*map(_addressed, (function.restype, *function.argtypes)))
        _plain[function.__name__] = ctypes.cast(function, signature)
    return _plain[function.__name__]


@cache
def _addressed(kind: Any) -> Any:
    return ctypes.c_void_p if hasattr(kind, "contents") else kind


def results(function: Any, *arguments: int | Iterable[int]) -> list[Any]:
    """Call a function once for each item of the arguments that are lists."""
    return list(map(plain(function), *map(_each, arguments)))


def outputs(
    function: Any, *arguments: int | list[int], kind: type[np.generic], width: int
) -> NDArray[Any]:
    """Likewise, for a function that writes `width` numbers: to one struct, or to a pointer each."""
    array = np.zeros((len(arguments[-1]), width), kind)  # type: ignore[arg-type]
    start, pointers = array.ctypes.data, len(function.argtypes) - len(arguments)
    targets = [
        range(start + place * array.itemsize, start + array.nbytes, width * array.itemsize)
        for place in range(pointers)
    ]
    deque(map(plain(function), *map(_each, arguments), *targets), maxlen=0)
    return array


def _each(argument: int | Iterable[int]) -> Iterable[int]:
    return repeat(argument) if isinstance(argument, int) else argument
