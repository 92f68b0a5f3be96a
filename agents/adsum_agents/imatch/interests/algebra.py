"""The few matrix operations that all the methods rest on."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from adsum_miners.jit import compiled, lean_kernel

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]
Cells = NDArray[np.uint32]

BLOCK = 128
"""How many rows are scored at a time."""
WORTH_COMPILING = 2_000_000
"""The number of pairs from which compiled code repays its loading."""


def scaled(matrix: csr_array, factors: NDArray[Any]) -> csr_array:
    """The matrix with each row multiplied by its factor."""
    data = matrix.data * np.repeat(factors.astype(np.float32), np.diff(matrix.indptr))
    return with_data(matrix, data)


def with_data(matrix: csr_array, data: NDArray[Any]) -> csr_array:
    """A matrix with other values in the same cells."""
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def inverse(values: NDArray[Any]) -> Floats:
    """One over each value; zero for zero."""
    return np.asarray(1 / np.where(values > 0, values, np.inf), np.float32)


def unit_sum(matrix: csr_array) -> csr_array:
    """Each row as a distribution."""
    return scaled(matrix, inverse(matrix.sum(axis=1)))


def squares(matrix: csr_array) -> Floats:
    """Each row's squared length."""
    return np.asarray(with_data(matrix, matrix.data**2).sum(axis=1))


def unit_length(matrix: csr_array) -> csr_array:
    """Each row as a direction."""
    return scaled(matrix, inverse(np.sqrt(squares(matrix))))


def product(sparse: csr_array, other: csr_array, large: bool) -> Floats:
    """`sparse @ other` as a dense array. For a `large` job these are compiled, and far faster."""
    if not large:
        return np.asarray((sparse @ other).toarray())
    total = np.zeros((sparse.shape[0], other.shape[1]), np.float32)
    compiled(_add_sparse_rows)(*_parts(sparse), *_parts(other), total)
    return total


def add_product(total: Floats, left: csr_array, right: Floats, large: bool) -> None:
    """`total += left @ right`"""
    if large:
        compiled(_add_dense_rows)(*_parts(left), right, total)
    else:
        total += left @ right


def add_dots(total: Floats, dense: Floats, sparse: csr_array, large: bool) -> None:
    """`total += dense @ sparse.T`"""
    if large:
        column = np.zeros(len(dense), np.float32)
        compiled(_add_dense_columns)(*_parts(sparse), np.ascontiguousarray(dense.T), total, column)
    else:
        total += (sparse @ dense.T).T


def _parts(matrix: csr_array) -> tuple[Cells, Cells, Floats]:
    """Unsigned indices spare the compiled code a test for negative ones."""
    starts, cells = (
        part.astype(np.int32, copy=False).view(np.uint32)
        for part in (matrix.indptr, matrix.indices)
    )
    return starts, cells, matrix.data


@lean_kernel
def _add_sparse_rows(
    starts: Cells,
    cells: Cells,
    data: Floats,
    other_starts: Cells,
    other_cells: Cells,
    other_data: Floats,
    result: Floats,
) -> None:
    for row in range(len(result)):
        total = result[row]
        for at in range(starts[row], starts[row + 1]):
            weight, cell = data[at], cells[at]
            for n in range(other_starts[cell], other_starts[cell + 1]):
                total[other_cells[n]] += weight * other_data[n]


@lean_kernel
def _add_dense_row(
    starts: Cells, cells: Cells, data: Floats, row: int, dense: Floats, total: Floats
) -> None:
    at, end = np.int64(starts[row]), np.int64(starts[row + 1])
    while at + 3 <= end:  # three rows at a time, to load and store the total less often
        a, b, c = dense[cells[at]], dense[cells[at + 1]], dense[cells[at + 2]]
        wa, wb, wc = data[at], data[at + 1], data[at + 2]
        for n in range(len(total)):
            total[n] += wa * a[n] + wb * b[n] + wc * c[n]
        at += 3
    for rest in range(at, end):
        a, wa = dense[cells[rest]], data[rest]
        for n in range(len(total)):
            total[n] += wa * a[n]


@lean_kernel
def _add_dense_rows(
    starts: Cells, cells: Cells, data: Floats, dense: Floats, result: Floats
) -> None:
    for row in range(len(result)):
        _add_dense_row(starts, cells, data, row, dense, result[row])


@lean_kernel
def _add_dense_columns(
    starts: Cells, cells: Cells, data: Floats, dense: Floats, result: Floats, column: Floats
) -> None:
    for row in range(result.shape[1]):
        _add_dense_row(starts, cells, data, row, dense, column)
        for n in range(len(column)):
            result[n, row] += column[n]
            column[n] = 0


def largest(values: Floats, count: int) -> tuple[Indices, Floats]:
    """For each row, the columns of its largest values and those values; ties go to the first."""
    height, length = values.shape
    if length < 4 * count or not count:
        columns = np.argsort(-values, kind="stable")[:, :count]
    else:
        # Each of the best `count` stretches holds a value this high, so few cells need sorting.
        peaks, stretches = values, 4 * count
        if length > 16 * stretches:
            peaks = values[:, : length - length % stretches].reshape(height, stretches, -1).max(2)
        bar = np.partition(peaks, -count)[:, -count, None]
        keep = values >= bar
        for tied in np.flatnonzero((peaks == bar).sum(axis=1) > 1):
            keep[tied, np.flatnonzero(values[tied] == bar[tied])[count:]] = False
        row, column = np.divmod(np.flatnonzero(keep), length)
        order = np.lexsort((-values[row, column], row))
        columns = column[order[np.searchsorted(row, np.arange(height))[:, None] + np.arange(count)]]
    return columns, np.take_along_axis(values, columns, axis=1)


def in_blocks[T](work: Callable[[slice], T], length: int) -> Iterator[T]:
    """The results for consecutive blocks of rows, worked out on a few threads."""
    threads = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[T]] = deque()
        for start in range(0, length, BLOCK):
            ahead.append(pool.submit(work, slice(start, min(start + BLOCK, length))))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
