"""The few matrix operations that all the methods rest on."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from adsum_miners.jit import compiled, kernel

T = TypeVar("T")
Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

BLOCK = 64
"""How many rows are scored at a time."""
WORTH_COMPILING = 1_000_000_000
"""The number of multiplications from which Numba repays its loading."""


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


def columns(matrix: csr_array, block: slice) -> Floats:
    """Some rows, as the columns of a dense array."""
    return np.asarray(matrix[block].T.toarray(order="C"))


def product(sparse: csr_array, dense: Floats, large: bool) -> Floats:
    """`sparse @ dense`. For a `large` job it is compiled, which is several times as fast."""
    if not large:
        return np.asarray(sparse @ dense)
    result = np.zeros((sparse.shape[0], dense.shape[1]), np.float32)
    starts, cells = (part.astype(np.int32, copy=False) for part in (sparse.indptr, sparse.indices))
    compiled(_add_product)(starts, cells, sparse.data, dense, result)
    return result


@kernel
def _add_product(
    starts: NDArray[np.int32], cells: NDArray[np.int32], data: Floats, dense: Floats, result: Floats
) -> None:
    width = dense.shape[1]
    for row in range(len(result)):
        total = result[row]
        at, end = starts[row], starts[row + 1]
        while at + 4 <= end:  # four rows at a time, to load and store the total less often
            a, b = dense[cells[at]], dense[cells[at + 1]]
            c, d = dense[cells[at + 2]], dense[cells[at + 3]]
            wa, wb, wc, wd = data[at], data[at + 1], data[at + 2], data[at + 3]
            for n in range(width):
                total[n] += (wa * a[n] + wb * b[n]) + (wc * c[n] + wd * d[n])
            at += 4
        for rest in range(at, end):
            a, wa = dense[cells[rest]], data[rest]
            for n in range(width):
                total[n] += wa * a[n]


def largest(values: Floats, count: int) -> tuple[Indices, Floats]:
    """For each column, the rows of its largest values and those values; ties go to the first."""
    length, width = values.shape
    count = min(count, length)
    if length < 16 * count or not count:
        rows = np.argsort(-values.T, kind="stable")[:, :count]
    else:
        # Each of the best `count` stretches holds a value this high, so few cells need sorting.
        stretches = 4 * count
        peaks = values[: length - length % stretches].reshape(-1, stretches, width).max(axis=0)
        bar = np.sort(peaks, axis=0)[-count]
        keep = values > bar
        for short in np.flatnonzero((peaks > bar).sum(axis=0) < count - 1):
            keep[np.flatnonzero(values[:, short] == bar[short])[:count], short] = True
            bar[short] = np.inf
        row, column = np.divmod(np.flatnonzero(keep | (values == bar)), width)
        order = np.lexsort((-values[row, column], column))
        firsts = np.searchsorted(column[order], np.arange(width))
        rows = row[order[firsts[:, None] + np.arange(count)]]
    return rows, np.take_along_axis(values.T, rows, axis=1)


def in_blocks(work: Callable[[slice], T], length: int) -> Iterator[T]:
    """The results for consecutive blocks of rows, worked out on a few threads."""
    threads = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(threads) as pool:
        ahead: deque[Future[T]] = deque()
        for start in range(0, length, BLOCK):
            ahead.append(pool.submit(work, slice(start, min(start + BLOCK, length))))
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)
