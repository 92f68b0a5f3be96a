"""Compiling kernels. Importing this module imports Numba."""

import ctypes
import inspect
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numba
from llvmlite import binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, register_jitable, type_callable
from numba.np.numpy_support import as_dtype

from . import primitives
from .native import Code
from .sources import IS_LEAN, Kernel, named_by, reachable, versioned_name

_registered: set[Kernel] = set()


def _primitive(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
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


def _load(builder: Any, data: Any, index: Any, kind: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [index]), kind.as_pointer()), align=1)


def _bytes_equal(builder: Any, data: Any, index: Any, byte: Any) -> Any:
    block, lanes = ir.VectorType(ir.IntType(8), 64), ir.VectorType(ir.IntType(32), 64)
    first = builder.insert_element(block(None), builder.trunc(byte, block.element), index.type(0))
    wanted = builder.shuffle_vector(first, first, lanes(None))
    equal = builder.icmp_unsigned("==", _load(builder, data, index, block), wanted)
    return builder.bitcast(equal, ir.IntType(64))


_primitive(primitives.bytes_equal, _bytes_equal)
_primitive(primitives.eight_bytes, lambda builder, data, at: _load(builder, data, at, at.type))
_primitive(primitives.prefetch, _prefetch)
_primitive(primitives.popcount, lambda builder, word: builder.ctpop(word))
_primitive(primitives.lowest_bit, lambda builder, word: builder.cttz(word, ir.IntType(1)(1)))
_primitive(
    primitives.atomic_add,
    lambda builder, data, index, amount: builder.atomic_rmw(
        "add", builder.gep(data, [index]), amount, "monotonic"
    ),
)
_primitive(
    primitives.atomic_load,
    lambda builder, data, index: builder.load_atomic(builder.gep(data, [index]), "monotonic", 8),
)
_primitive(
    primitives.word_at,
    lambda builder, address: builder.load(builder.inttoptr(address, ir.IntType(64).as_pointer())),
)


def _external(function: primitives.PythonFunction) -> Any:
    result = types.void if function.void else types.int64
    return types.ExternalFunction(function.name, result(*[types.int64] * function.arguments))


def _prepared(function: Kernel) -> Kernel:
    """A copy of the kernel under its versioned name, with all that it calls made known to Numba."""
    for callee in set(reachable(function)) - _registered:
        lean = IS_LEAN[callee]
        register_jitable(error_model="numpy", _nrt=not lean, forceinline=lean)(callee)
        _registered.add(callee)
    external = {
        name: _external(value)
        for name, value in named_by(function).items()
        if isinstance(value, primitives.PythonFunction)
    }
    copy = FunctionType(function.__code__, function.__globals__ | external)
    copy.__qualname__ = versioned_name(function)  # Numba's own cache watches only one file
    return copy


def dispatcher(function: Kernel) -> Any:
    """A kernel that may make arrays, as a Numba function."""
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(_prepared(function))
    except RuntimeError:  # no folder is writable, so compile in each process
        return numba.njit(nogil=True, error_model="numpy")(_prepared(function))


def machine_code(function: Kernel, arguments: tuple[Any, ...], parameters: int) -> Code:
    """A lean kernel for arguments of these types, which its caller spreads over `parameters`."""
    signature = tuple(map(numba.typeof, arguments))
    bare = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    built = numba.njit(signature, error_model="numpy", **bare)(_prepared(function))
    outcome = built.overloads[signature]
    symbol, returned = outcome.fndesc.mangled_name, outcome.signature.return_type
    _, _, (content, bitcode) = outcome.library.serialize_using_object_code()
    module = llvm.parse_bitcode(bitcode)
    if len(list(module.get_function(symbol).arguments)) != parameters:
        raise RuntimeError(f"Numba {numba.__version__} passes arguments in a way that is not known")
    needed = [v.name for v in (*module.functions, *module.global_variables) if v.is_declaration]
    standalone = all(name.startswith("llvm.") or hasattr(ctypes.pythonapi, name) for name in needed)
    parts = returned if isinstance(returned, types.BaseTuple) else [returned]
    result = "".join(as_dtype(types.unliteral(part)).char for part in parts if part != types.none)
    return Code(symbol, result, standalone, content)


def provide_helpers() -> None:
    """Let machine code link to Numba's own C functions."""
    cpu_target.target_context.refresh()
