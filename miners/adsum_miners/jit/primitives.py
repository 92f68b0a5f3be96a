"""What kernels may call besides each other. The compiler makes instructions of each."""

import threading
from typing import Any, NamedTuple

from numpy.typing import NDArray

Array = NDArray[Any]

_adding = threading.Lock()


def popcount(word: Any) -> int:
    """The number of bits set in a 64-bit word."""
    return (int(word) & 0xFFFF_FFFF_FFFF_FFFF).bit_count()


def lowest_bit(word: Any) -> int:
    """The position of the lowest bit set in a 64-bit word that is not zero."""
    return (int(word) & -int(word)).bit_length() - 1


def prefetch(array: Array, index: int) -> int:
    """Start fetching a cell that will be read soon. It is only a hint, and always gives 0."""
    return 0


def atomic_add(array: Array, index: int, amount: int) -> int:
    """Add to a cell of an `int64` array that threads share, and return its previous value."""
    with _adding:
        previous = int(array[index])
        array[index] = previous + amount
    return previous


def atomic_load(array: Array, index: int) -> int:
    """Read a cell of an `int64` array that another thread may have changed."""
    return int(array[index])


def word_at(address: int) -> int:
    """The machine word at an address."""
    raise TypeError("word_at exists only in compiled code")


class PythonFunction(NamedTuple):
    """A function of CPython's C API on 64-bit words. A kernel that calls one keeps the GIL."""

    name: str
    arguments: int
    void: bool = False

    def __call__(self, *words: int) -> int:
        raise TypeError(f"{self.name} exists only in compiled code")
