"""Calling a lean kernel's machine code without Numba, which takes a second to load.

Numba compiles the kernel once for each set of argument types. Later processes link the stored
object file with llvmlite alone, and call it by Numba's convention: a pointer for the result, one
for an exception, and then the arguments, with tuples and arrays spread out into their fields.
"""

import ctypes
import json
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .primitives import PythonFunction
from .sources import Kernel, fetch, named_by, store

_RESULT_BYTES = 128

_linking = threading.Lock()
_compiling = threading.Event()
_engines: list[Any] = []  # each holds a kernel's code in memory


class Code(NamedTuple):
    """An object file, and how to call the kernel in it."""

    symbol: str
    result: str  # as a format of `struct`
    standalone: bool  # it calls nothing that only Numba provides
    content: bytes


def is_compiling() -> bool:
    """Whether some thread is waiting for the compiler."""
    return _compiling.is_set()


def _spread(values: tuple[Any, ...], fields: list[Any], kinds: list[Any]) -> None:
    """Add the values' fields to `fields`, and to `kinds` all that their Numba types depend on."""
    for value in values:
        if isinstance(value, np.ndarray):
            fields += 0, 0, value.size, value.itemsize, value.ctypes.data
            fields += value.shape + value.strides
            order = "C" if value.flags.c_contiguous else "F" if value.flags.f_contiguous else "A"
            kinds.append((value.dtype, value.ndim, order))
        elif isinstance(value, tuple):
            kinds.append(getattr(value, "_fields", len(value)))
            _spread(value, fields, kinds)
        else:
            fields.append(value)
            kinds.append(np.dtype(type(value)))


def _field_types(kinds: list[Any]) -> list[Any]:
    types: list[Any] = []
    for kind in kinds:
        if isinstance(kind, np.dtype):
            types.append(np.ctypeslib.as_ctypes_type(kind))
        elif isinstance(kind, tuple) and isinstance(kind[0], np.dtype):
            types += [ctypes.c_ssize_t] * (5 + 2 * kind[1])
    return types


class NativeKernel:
    """A lean kernel, linked for each set of argument types that it meets."""

    def __init__(self, function: Kernel) -> None:
        self._function = function
        self._linked: dict[tuple[Any, ...], tuple[Callable[..., int], str]] = {}

    def __call__(self, *arguments: Any) -> Any:
        fields: list[Any] = []
        kinds: list[Any] = []
        _spread(arguments, fields, kinds)
        if (linked := self._linked.get(key := tuple(kinds))) is None:
            with _linking:
                linked = self._linked[key] = self._linked.get(key) or self._link(arguments, kinds)
        call, format = linked
        result = (ctypes.c_int64 * (_RESULT_BYTES // 8))()
        if call(result, ctypes.byref(ctypes.c_void_p()), *fields) > 0:
            raise RuntimeError(f"the compiled {self._function.__name__} raised an exception")
        values = struct.unpack_from(format, result)
        return values if len(values) > 1 else values[0] if values else None

    def _link(self, arguments: tuple[Any, ...], kinds: list[Any]) -> tuple[Callable[..., int], str]:
        from llvmlite import binding as llvm

        types = [ctypes.c_void_p, ctypes.c_void_p, *_field_types(kinds)]
        code = self._code(arguments, kinds, len(types))
        if not code.standalone:
            from .compiler import provide_helpers

            provide_helpers()
        machine = llvm.Target.from_triple(_processor()[0]).create_target_machine(jit=True)
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        engine.add_object_file(llvm.ObjectFileRef.from_data(code.content))
        engine.finalize_object()
        _engines.append(engine)
        uses_python = any(isinstance(v, PythonFunction) for v in named_by(self._function).values())
        prototype = (ctypes.PYFUNCTYPE if uses_python else ctypes.CFUNCTYPE)(ctypes.c_int, *types)
        return prototype(engine.get_function_address(code.symbol)), code.result

    def _code(self, arguments: tuple[Any, ...], kinds: list[Any], parameters: int) -> Code:
        from hashlib import sha256

        variant = sha256(repr((kinds, _processor())).encode()).hexdigest()[:16]
        if stored := fetch(self._function, variant):
            head, _, content = stored.partition(b"\n")
            return Code._make([*json.loads(head), content])
        _compiling.set()
        try:
            from .compiler import machine_code

            code = machine_code(self._function, arguments, parameters)
        finally:
            _compiling.clear()
        store(self._function, variant, json.dumps(code[:-1]).encode() + b"\n" + code.content)
        return code


@cache
def _processor() -> tuple[str, ...]:
    """Start LLVM, and give what machine code must suit."""
    from llvmlite import binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    features = ""
    with suppress(RuntimeError):  # LLVM cannot tell on every system
        features = llvm.get_host_cpu_features().flatten()
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features
