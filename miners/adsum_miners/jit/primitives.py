"""What kernels may call besides each other. The compiler makes instructions of each."""

import threading
from typing import Any, NamedTuple

import numpy as np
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


def eight_bytes(text: Array, index: int) -> int:
    """The bytes from an index on as a signed word, the first in the lowest place."""
    return int.from_bytes(text[index : index + 8].tobytes(), "little", signed=True)


def bytes_equal(text: Array, index: int, byte: int) -> int:
    """A signed word with a bit for each of 64 bytes from an index on, set where it is `byte`."""
    return eight_bytes(np.packbits(text[index : index + 64] == byte, bitorder="little"), 0)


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
