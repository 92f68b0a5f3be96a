"""Encoding large lists through CPython's C API, with the GIL held. Importing this imports Numba.

On sparse data, reading the lists in Python would take longer than mining them. Objects are handled
by address, and each is kept alive by a reference while any Python code can run.
"""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from adsum_miners.jit import Array
from adsum_miners.jit_backend import compile_kernel, primitive

_BATCH = 1 << 16  # rows between two chances for Ctrl+C and for other threads
_CACHE = 1 << 14  # slots that remember the codes of integers
_TYPE_FIELD = object.__basicsize__ - 8  # an object's header ends with its type, in every build


def _api(name: str, arguments: int, result: Any = types.int64) -> Any:
    return types.ExternalFunction(name, result(*[types.int64] * arguments))


_size = _api("PyObject_Size", 1)
_list_size = _api("PyList_Size", 1)
_list_item = _api("PyList_GetItem", 2)
_tuple_item = _api("PyTuple_GetItem", 2)
_as_tuple = _api("PySequence_Tuple", 1)
_as_integer = _api("PyLong_AsSsize_t", 1)
_look_up = _api("PyObject_GetItem", 2)
_hold = _api("Py_IncRef", 1, types.void)
_release = _api("Py_DecRef", 1, types.void)
_clear_error = _api("PyErr_Clear", 0, types.void)


def _word_at(address: int) -> int:
    """The machine word at an address. It exists only in compiled code."""
    raise TypeError("_word_at cannot run uncompiled")


primitive(
    _word_at,
    lambda builder, address: builder.load(builder.inttoptr(address, ir.IntType(64).as_pointer())),
)


def _all_of_type(rows: int, kind: int) -> bool:
    others = 0
    for index in range(_list_size(rows)):
        others += _word_at(_list_item(rows, index) + _TYPE_FIELD) != kind
    return others == 0


def _measure(rows: int, offsets: Array) -> bool:
    for index in range(len(offsets) - 1):
        row = _list_item(rows, index)
        _hold(row)
        length = _size(row) if row else -1
        _release(row)
        if length < 0:
            _clear_error()
            return False
        offsets[index + 1] = offsets[index] + length
    return True


def _encode(
    rows: int,
    first: int,
    offsets: Array,
    codes: Array,
    code_of: int,
    cache: Array,
    list_type: int,
    int_type: int,
) -> bool:
    for index in range(len(offsets) - 1):
        row = _list_item(rows, first + index)
        _hold(row)
        is_list = row != 0 and _word_at(row + _TYPE_FIELD) == list_type
        if row and not is_list:
            original, row = row, _as_tuple(row)
            _release(original)
        failed = row == 0
        target = codes[offsets[index] : offsets[index + 1]]
        for position in range(0 if failed else len(target)):
            item = _list_item(row, position) if is_list else _tuple_item(row, position)
            if not item:
                failed = True
                break
            value = -1
            if _word_at(item + _TYPE_FIELD) == int_type:
                value = _as_integer(item)
                if value == -1:
                    _clear_error()  # it may be too large
                elif cache[value & (_CACHE - 1), 0] == value:
                    target[position] = cache[value & (_CACHE - 1), 1]
                    continue
            _hold(item)
            code = _look_up(code_of, item)
            _release(item)
            if not code:
                failed = True
                break
            target[position] = _as_integer(code)
            _release(code)
            if value != -1:
                cache[value & (_CACHE - 1), 0] = value
                cache[value & (_CACHE - 1), 1] = target[position]
        _release(row)
        if failed:
            _clear_error()
            return False
    return True


_WITH_GIL = {"nogil": False, "_nrt": False}
_compiled_all_of_type = compile_kernel(_all_of_type, {_all_of_type: _WITH_GIL})
_compiled_measure = compile_kernel(_measure, {_measure: _WITH_GIL})
_compiled_encode = compile_kernel(_encode, {_encode: _WITH_GIL})


def all_of_type(values: list[Any], kind: type) -> bool:
    """Whether every value has exactly this type."""
    return bool(_compiled_all_of_type(id(values), id(kind)))


def encode_quickly(
    rows: list[Collection[Any]], code_of: dict[Hashable, int]
) -> tuple[Array, Array] | None:
    """Offsets and codes, or None if Python raised: the plain encoder then meets the same error."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    if not _compiled_measure(id(rows), offsets):
        return None
    codes = np.empty(offsets[-1], np.int32)
    cache = np.full((_CACHE, 2), -1)
    for first in range(0, len(rows), _BATCH):
        part = offsets[first : first + _BATCH + 1]
        if not _compiled_encode(
            id(rows), first, part, codes, id(code_of), cache, id(list), id(int)
        ):
            return None
    return offsets, codes
