"""Candidate generation: join the itemsets that differ in their last item, then prune."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import Run

_BATCH = 1 << 18  # joins between two checks for cancelling and for memory


class Candidates(NamedTuple):
    """Candidates, and for each the rows of its subsets: `subsets[c, i]` lacks item `i`."""

    rows: Array
    subsets: Array

    def take(self, rows: Array) -> Candidates:
        return Candidates(self.rows.take(rows, axis=0), self.subsets.take(rows, axis=0))


@lean_kernel
def _find(level: Array, items: Array, skip: int) -> int:
    """The row of `level` that is `items` without the one at `skip`, or -1."""
    low, high = 0, len(level)
    while low < high:
        middle = (low + high) >> 1
        difference = 0
        for column in range(level.shape[1]):
            difference = level[middle, column] - items[column + int(column >= skip)]
            if difference:
                break
        if difference == 0:
            return middle
        if difference < 0:
            low = middle + 1
        else:
            high = middle
    return -1


@lean_kernel
def _join(level: Array, first: int, ends: Array, fresh: Array, rows: Array, subsets: Array) -> int:
    length = level.shape[1]
    size = 0
    for left in range(first, first + len(ends)):
        for right in range(left + 1, ends[left - first]):
            items = rows[size]
            for column in range(length):
                items[column] = level[left, column]
            items[length] = level[right, length - 1]
            subsets[size, length - 1], subsets[size, length] = right, left
            wanted = fresh[left] or fresh[right]
            for skip in range(length - 1):
                subset = subsets[size, skip] = _find(level, items, skip)
                if subset < 0:
                    wanted = False
                    break
                wanted = wanted or fresh[subset]
            size += int(wanted)
    return size


def group_starts(level: Array, columns: int) -> Array:
    """Whether each row differs from the one before it in its first `columns` items."""
    starts = np.ones(len(level), bool)
    starts[1:] = (level[1:, :columns] != level[:-1, :columns]).any(axis=1)
    return starts


def _partners(level: Array) -> Array:
    """For each row, how many later rows it joins with."""
    starts = np.flatnonzero(group_starts(level, level.shape[1] - 1))
    sizes = np.diff(starts, append=len(level))
    return np.asarray(np.repeat(starts + sizes, sizes) - np.arange(len(level)) - 1)


def count_joins(level: Array) -> int:
    """How many candidates `generate` makes before it prunes."""
    return int(_partners(level).sum())


def candidate_limit(length: int) -> int:
    """How many candidates of a length fit in memory, with their trie and their counts."""
    return row_limit(24 * length + 64)


def too_many_candidates(length: int) -> ValueError:
    return too_large(
        candidate_limit(length),
        f"candidates of length {length}",
        "raise the threshold, set a length limit, or ask the algorithm auto for closed or maximal"
        " itemsets or the top N",
    )


def generate(
    run: Run,
    level: Array,
    *,
    fresh: Array | None = None,
    keep: Callable[[Array], Array] | None = None,
) -> Candidates:
    """The itemsets one item longer whose subsets are all in `level`.

    With `fresh`, only those with a subset that it marks. `keep` may reject more, a batch at a time.
    """
    length = level.shape[1] + 1
    partners = _partners(level)
    reach, ends = offsets_of(partners), partners + np.arange(len(level)) + 1
    limit = candidate_limit(length)
    if length == 2 and fresh is None and keep is None and reach[-1] > limit:
        raise too_many_candidates(length)
    marks = np.ones(len(level), bool) if fresh is None else fresh
    parts = [Candidates(*np.empty((2, 0, length), np.int32))]
    first = found = 0
    while first < len(level):
        last = max(first + 1, int(np.searchsorted(reach, reach[first] + _BATCH, "right")) - 1)
        rows, subsets = np.empty((2, reach[last] - reach[first], length), np.int32)
        size = run.kernel(_join)(level, first, ends[first:last], marks, rows, subsets)
        part = Candidates(rows[:size], subsets[:size])
        parts.append(part.take(np.flatnonzero(keep(part.rows)) if keep else np.arange(size)))
        if (found := found + len(parts[-1].rows)) > limit:
            raise too_many_candidates(length)
        run.check()
        first = last
    return Candidates(*map(np.concatenate, zip(*parts, strict=True)))


@lean_kernel
def _find_subsets(level: Array, longer: Array, subsets: Array) -> None:
    for row in range(len(longer)):
        for skip in range(longer.shape[1]):
            subsets[row, skip] = _find(level, longer[row], skip)


def find_subsets(run: Run, level: Array, longer: Array) -> Array:
    """For each row of `longer`, the rows of its subsets in `level`; -1 for those not there."""
    subsets = np.empty(longer.shape, np.int32)
    for start in range(0, len(longer), _BATCH):
        batch = slice(start, start + _BATCH)
        run.kernel(_find_subsets)(level, longer[batch], subsets[batch])
        run.check()
    return subsets


def as_keys(rows: Array) -> Array:
    """Each row of a matrix as one value that sorts as the row does."""
    return np.ascontiguousarray(rows, ">u4").view(f"S{4 * rows.shape[1]}").ravel()


def row_order(rows: Array) -> Array:
    """The order that makes a level of these rows."""
    return np.argsort(as_keys(rows), kind="stable")
