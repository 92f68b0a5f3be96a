"""One kernel source, run as plain Python on small inputs and compiled by Numba on large ones.

Mark a function with `@kernel`. It stays an ordinary function, may call other kernels and the
primitives below, and must not be recursive. `compiled(function)` is its cached machine code, which
releases the GIL; nothing imports Numba before that. Miners leave the choice to `running.execute`.

Plain Python sees NumPy scalars where Numba sees 64-bit integers, so widen with `int(...)` before
multiplying or summing narrow values, and keep bit sets in `uint64` with `np.uint64` operands.
Numba cannot type a `:=` in the condition of a `while`.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])

_options: dict[Callable[..., Any], dict[str, bool]] = {}
_compiled: dict[Callable[..., Any], Any] = {}
_compiling = threading.Lock()
_adding = threading.Lock()


def kernel(function: Function) -> Function:
    """Mark a function as compilable."""
    _options[function] = {}
    return function


def lean_kernel(function: Function) -> Function:
    """Mark a kernel that neither creates nor returns arrays, and so skips reference counting.

    It may slice arrays, but not assign an array to a slice. Use it for helpers in inner loops.
    """
    _options[function] = {"_nrt": False}
    return function


def compiled(function: Function) -> Function:
    """The kernel as machine code, built at its first call and cached on disk."""
    if function not in _compiled:
        from adsum_miners.jit_backend import compile_kernel

        with _compiling:
            if function not in _compiled:
                _compiled[function] = compile_kernel(function, dict(_options))
    return cast(Function, _compiled[function])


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
