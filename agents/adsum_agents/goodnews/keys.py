"""Arrays of hashed keys, and the few operations on arrays that every step of reading shares.

One sentence costs some hundred NumPy calls, whatever its length. So the code that classifies
prefers methods and look-up tables to NumPy's functions, most of which add a layer of Python.
"""

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
Indexes = NDArray[np.intp]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

_SPREAD, _FOLD, _STIR = (
    np.array(n, np.uint64) for n in (0x9E3779B97F4A7C15, 29, 0xBF58476D1CE4E5B9)
)
_SHARED = -2


def mix(first: Keys, second: Keys | int) -> Keys:
    """One key for an ordered pair. Keys are stored in models, so this must never change."""
    mixed = first * _SPREAD
    mixed ^= mixed >> _FOLD
    mixed += second
    mixed *= _STIR
    return mixed


def where(mask: Mask) -> Indexes:
    """The places that are marked."""
    return mask.nonzero()[0]


def firsts(row: Indexes) -> Mask:
    """Which items begin a run of equal rows."""
    first = np.empty(len(row), bool)
    first[:1] = True
    first[1:] = row[1:] != row[:-1]
    return first


class KeyIndex:
    """Finds many keys at once: by their top bits, or by bisection where those clash."""

    def __init__(self, keys: Keys) -> None:
        bits = (8 * len(keys) + 1).bit_length()
        self._shift = np.array(64 - bits, np.uint64)
        self._keys = np.append(keys, np.uint64(0))
        self._order = np.append(keys.argsort(), -1)
        self._sorted = keys[self._order[:-1]]
        homes = (self._sorted >> self._shift).view(np.intp)
        self._slots = np.full(1 << bits, -1, np.int32)
        self._slots[homes] = self._order[:-1]
        self._slots[homes[~firsts(homes)]] = _SHARED

    def find(self, keys: Keys) -> Indexes:
        """The place of each key among those indexed, or -1."""
        found = self._slots.take((keys >> self._shift).view(np.intp)).astype(np.intp)
        clashes = where(found == _SHARED)
        found[clashes] = self._order[self._sorted.searchsorted(keys[clashes])]
        found |= -(self._keys.take(found) != keys).view(np.int8)
        return found
