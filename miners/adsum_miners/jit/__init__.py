"""One kernel source, run as plain Python on small inputs and compiled by Numba on large ones.

Mark a function with `@lean_kernel` or `@kernel`. It stays an ordinary function, may call other
kernels and the primitives, and must not be recursive. `compiled(function)` is its machine code,
which is kept on disk and releases the GIL. Miners leave the choice to `running.execute`.

Plain Python sees NumPy scalars where Numba sees 64-bit integers, so widen with `int(...)` before
multiplying or summing narrow values, and keep bit sets in `uint64` with `np.uint64` operands.
Numba cannot type a `:=` in the condition of a `while`.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, cast

from .native import NativeKernel, is_compiling
from .primitives import Array, atomic_add, atomic_load, lowest_bit, popcount, prefetch
from .sources import IS_LEAN, is_stored

__all__ = [
    "Array",
    "Function",
    "atomic_add",
    "atomic_load",
    "compiled",
    "is_compiling",
    "is_in_use",
    "is_spared",
    "is_stored",
    "kernel",
    "lean_kernel",
    "lowest_bit",
    "popcount",
    "prefetch",
    "sparingly",
]


_compiled: dict[Callable[..., Any], Any] = {}
_sparing = ContextVar("sparing", default=False)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function as compilable. Its machine code needs Numba, which is slow to load."""
    IS_LEAN[function] = False
    return function


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a kernel that neither creates nor returns arrays. Once compiled, it needs no Numba.

    It takes numbers, arrays and tuples of them, all by position, and returns numbers or nothing.
    It may slice arrays, but not assign an array to a slice.
    """
    IS_LEAN[function] = True
    return function


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """The kernel as machine code, built at its first call ever."""
    if function not in _compiled:
        if IS_LEAN[function]:
            _compiled.setdefault(function, NativeKernel(function))
        else:
            from .compiler import dispatcher

            _compiled.setdefault(function, dispatcher(function))
    return cast(Function, _compiled[function])


def is_in_use() -> bool:
    """Whether this process has turned to machine code already."""
    return bool(_compiled)


@contextmanager
def sparingly() -> Iterator[None]:
    """Prefer a slower way that answers soon to compiling, as befits a job that is run once."""
    token = _sparing.set(True)
    try:
        yield
    finally:
        _sparing.reset(token)


def is_spared(function: Callable[..., Any]) -> bool:
    """Whether the caller works `sparingly`, and this kernel has never been compiled."""
    return _sparing.get() and function not in _compiled and not is_stored(function)
