"""Reading lists and long frames where order or repeats matter, so that `Baskets` will not do."""

from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from adsum_miners.baskets import without_missing
from adsum_miners.encoding import encode_lists
from adsum_miners.frames import column
from adsum_miners.jit import Array

NESTED = (list, tuple, set, frozenset, np.ndarray)


def encode_plain(rows: list[Any]) -> tuple[Array, Array, list[Any]] | None:
    """`encode_lists`, if the rows hold only single items and nothing NESTED."""
    if not isinstance(next(chain.from_iterable(rows), None), NESTED):
        with suppress(ValueError):  # at a list further on
            offsets, codes, labels = encode_lists(rows)
            if not any(issubclass(kind, NESTED) for kind in set(map(type, labels))):
                return offsets, codes, labels
    return None


def coded(frame: Any, name: str) -> tuple[Array, list[Any]]:
    """A column as codes and their labels. An empty cell has code -1."""
    codes, labels = column(frame, name).factorize()
    return without_missing(codes, labels)


def required(frame: Any, name: str, filled: Array) -> tuple[Array, list[Any]]:
    """`coded` for the `filled` rows, each of which must have a value."""
    codes, labels = coded(frame, name)
    if (codes[filled] < 0).any():
        raise ValueError(f"some rows have an item but nothing in column {name!r}")
    return codes[filled], labels
