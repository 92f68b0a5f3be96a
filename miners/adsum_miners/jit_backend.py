"""The Numba side of `jit`. Importing this module imports Numba."""

import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, register_jitable, type_callable

from adsum_miners import jit

Kernels = dict[Callable[..., Any], dict[str, bool]]

_registered: set[Callable[..., Any]] = set()


def primitive(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Compile calls of `function` to the instructions that `emit` writes, which give an int64.

    `emit` gets the IR builder, then each argument as an int64 or as an array's data pointer.
    """

    @type_callable(function)  # type: ignore[untyped-decorator]
    def typing(context: Any) -> Any:
        def typer(*arguments: Any) -> Any:
            return types.int64

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        return typer

    @lower_builtin(function, types.VarArg(types.Any))  # type: ignore[untyped-decorator]
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *values)


def _prefetch(builder: Any, data: Any, index: Any) -> Any:
    byte_pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
    kind = ir.FunctionType(ir.VoidType(), [byte_pointer, number, number, number])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    address = builder.bitcast(builder.gep(data, [index]), byte_pointer)
    builder.call(hint, [address, number(0), number(3), number(1)])  # read, keep near, data
    return ir.IntType(64)(0)


primitive(jit.prefetch, _prefetch)
primitive(jit.popcount, lambda builder, word: builder.ctpop(word))
primitive(jit.lowest_bit, lambda builder, word: builder.cttz(word, ir.IntType(1)(1)))
primitive(
    jit.atomic_add,
    lambda builder, data, index, amount: builder.atomic_rmw(
        "add", builder.gep(data, [index]), amount, "monotonic"
    ),
)
primitive(
    jit.atomic_load,
    lambda builder, data, index: builder.load_atomic(builder.gep(data, [index]), "monotonic", 8),
)


def _reachable(function: Callable[..., Any], kernels: Kernels) -> list[Callable[..., Any]]:
    """The kernel, and every kernel that it calls by name."""
    found = [function]
    for caller in found:
        for name in caller.__code__.co_names:
            callee = caller.__globals__.get(name)
            if isinstance(callee, FunctionType) and callee in kernels and callee not in found:
                found.append(callee)
    return found


def compile_kernel(function: Callable[..., Any], kernels: Kernels) -> Any:
    """A Numba dispatcher for `function`, which may call any of `kernels`."""
    reachable = _reachable(function, kernels)
    for callee in set(reachable) - _registered:
        lean = "_nrt" in kernels[callee]
        register_jitable(error_model="numpy", _nrt=not lean, forceinline=lean)(callee)
        _registered.add(callee)

    # Numba's cache watches one file. The checksum in the name covers the callees' files too.
    files = sorted({__file__, *map(inspect.getfile, reachable)})
    checksum = zlib.crc32(b"".join(Path(file).read_bytes() for file in files))
    named = FunctionType(function.__code__, function.__globals__, argdefs=function.__defaults__)
    named.__qualname__ = f"{function.__qualname__}_{checksum:08x}"

    options = {"nogil": True, "error_model": "numpy", **kernels[function]}
    try:
        return numba.njit(cache=True, **options)(named)
    except RuntimeError:  # no folder is writable, so compile in each process
        return numba.njit(**options)(named)
