"""Turning Python lists of items into flat arrays of codes."""

from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import chain, count
from typing import Any

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.cpython import all_of_type, encode_quickly
from adsum_miners.jit import Array
from adsum_miners.running import SMALL


def types_of(values: list[Any]) -> set[type]:
    """The exact types of the values."""
    if len(values) > SMALL and all_of_type(values, type(values[0])):
        return {type(values[0])}
    return set(map(type, values))


def encode_lists(rows: list[Collection[Any]]) -> tuple[Array, Array, list[Hashable]]:
    """Offsets, codes and labels for rows of hashable items, keeping their order and repeats."""
    code_of: dict[Hashable, int] = defaultdict(count().__next__)
    large = len(rows) > SMALL or sum(map(len, rows)) > SMALL
    if large and (encoded := encode_quickly(rows, code_of)):
        return *encoded, list(code_of)
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    try:
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(rows)), np.int32)
    except TypeError as error:
        raise ValueError(f"an item must be a value such as text or a number: {error}") from None
    return offsets, codes, list(code_of)
