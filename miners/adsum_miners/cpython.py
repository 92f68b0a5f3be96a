"""Encoding large lists through CPython's C API, with the GIL held.

On sparse data, reading the lists in Python would take longer than mining them. Objects are handled
by address, and each is kept alive by a reference while any Python code can run.
"""

from collections.abc import Collection, Hashable
from typing import Any

import numpy as np

from adsum_miners.jit import Array, compiled, lean_kernel
from adsum_miners.jit.primitives import PythonFunction, word_at

_BATCH = 1 << 16  # rows between two chances for Ctrl+C and for other threads
_CACHE = 1 << 14  # slots that remember the codes of integers
_TYPE_FIELD = object.__basicsize__ - 8  # an object's header ends with its type, in every build
_SIZE_FIELD, _ITEMS_FIELD = object.__basicsize__, object.__basicsize__ + 8  # of a list
_SMALL = tuple(range(257))  # CPython has one object for each, and this keeps it at its address
_LASTING = 1 << 9

_size = PythonFunction("PyObject_Size", 1)
_list_size = PythonFunction("PyList_Size", 1)
_list_item = PythonFunction("PyList_GetItem", 2)
_tuple_item = PythonFunction("PyTuple_GetItem", 2)
_as_tuple = PythonFunction("PySequence_Tuple", 1)
_as_integer = PythonFunction("PyLong_AsSsize_t", 1)
_look_up = PythonFunction("PyObject_GetItem", 2)
_hold = PythonFunction("Py_IncRef", 1, void=True)
_release = PythonFunction("Py_DecRef", 1, void=True)
_clear_error = PythonFunction("PyErr_Clear", 0, void=True)


@lean_kernel
def _all_of_type(rows: int, kind: int) -> bool:
    others = 0
    for index in range(_list_size(rows)):
        others += word_at(_list_item(rows, index) + _TYPE_FIELD) != kind
    return others == 0


@lean_kernel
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


@lean_kernel
def _encode(
    rows: int,
    first: int,
    offsets: Array,
    codes: Array,
    code_of: int,
    caches: tuple[Array, Array, Array],
    list_type: int,
    int_type: int,
) -> bool:
    """Integers are remembered by value in `cache`, and `small` ones by address in `lasting`."""
    cache, lasting, small = caches
    for index in range(len(offsets) - 1):
        row = _list_item(rows, first + index)
        _hold(row)
        is_list = row != 0 and word_at(row + _TYPE_FIELD) == list_type
        if row and not is_list:
            original, row = row, _as_tuple(row)
            _release(original)
        failed = row == 0
        target = codes[offsets[index] : offsets[index + 1]]
        for position in range(0 if failed else len(target)):
            if position >= word_at(row + _SIZE_FIELD):
                failed = True
                break
            if is_list:
                item = word_at(word_at(row + _ITEMS_FIELD) + 8 * position)
            else:
                item = _tuple_item(row, position)
            if lasting[np.uint64(item >> 5 & (_LASTING - 1)), 0] == item:
                target[position] = lasting[np.uint64(item >> 5 & (_LASTING - 1)), 1]
                continue
            value = -1
            if word_at(item + _TYPE_FIELD) == int_type:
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
            if 0 <= value <= 256 and item == small[value]:
                lasting[item >> 5 & (_LASTING - 1), 0] = item
                lasting[item >> 5 & (_LASTING - 1), 1] = target[position]
            if value != -1:
                cache[value & (_CACHE - 1), 0] = value
                cache[value & (_CACHE - 1), 1] = target[position]
        _release(row)
        if failed:
            _clear_error()
            return False
    return True


def all_of_type(values: list[Any], kind: type) -> bool:
    """Whether every value has exactly this type."""
    return bool(compiled(_all_of_type)(id(values), id(kind)))


def encode_quickly(
    rows: list[Collection[Any]], code_of: dict[Hashable, int]
) -> tuple[Array, Array] | None:
    """Offsets and codes, or None if Python raised: the plain encoder then meets the same error."""
    offsets = np.zeros(len(rows) + 1, np.int64)
    if not compiled(_measure)(id(rows), offsets):
        return None
    codes = np.empty(offsets[-1], np.int32)
    caches = np.full((_CACHE, 2), -1), np.full((_LASTING, 2), -1), np.array(list(map(id, _SMALL)))
    for first in range(0, len(rows), _BATCH):
        part = offsets[first : first + _BATCH + 1]
        if not compiled(_encode)(
            id(rows), first, part, codes, id(code_of), caches, id(list), id(int)
        ):
            return None
    return offsets, codes
