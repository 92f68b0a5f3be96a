"""DHP: direct hashing and pruning (Park, Chen and Yu, 1995)."""

import math
from typing import NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import generate
from adsum_miners.classics.counting import count
from adsum_miners.classics.levels import Levels
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.memory import row_limit
from adsum_miners.running import Run, stopped

# Hashing is skipped when it would visit more subsets than this for each item in the baskets.
_AFFORDABLE_PAIRS, _AFFORDABLE = 1024, 8


@lean_kernel
def _hash_subsets(
    control: Array, offsets: Array, codes: Array, base: int, table: Array, stack: Array
) -> None:
    """Add to `table` every subset of each basket with as many items as `stack` has rows."""
    last, buckets = len(stack) - 1, np.uint32(len(table))
    for basket in range(len(offsets) - 1):
        end = offsets[basket + 1]
        depth = 0
        stack[0, 0], stack[0, 1] = offsets[basket], 0  # the next position, and the hash so far
        while depth >= 0 and not stopped(control):
            position, prefix = stack[depth, 0], stack[depth, 1] * base + 1
            if depth == last:
                first = np.uint32(prefix % len(table))
                for other in range(position, end):
                    address = np.uint32(first + np.uint32(codes[np.uint64(other)]))
                    table[address if address < buckets else address % buckets] += 1
            elif end - position > last - depth:
                stack[depth, 0] = position + 1
                depth += 1
                stack[depth, 0] = position + 1
                stack[depth, 1] = (prefix + codes[position]) % len(table)
                continue
            depth -= 1


class _Table(NamedTuple):
    """How many subsets of baskets fell in each bucket.

    The hash reads an itemset's positions in the sorted items, from 1, as the digits of a number:
    with under ten items a pair's is (10x + y) mod the number of buckets.
    """

    weights: Array
    base: int
    least: int

    def admits(self, candidates: Array) -> Array:
        address = np.zeros(len(candidates), np.int64)
        for column in candidates.T:
            address = (address * self.base + column + 1) % len(self.weights)
        return np.asarray(self.weights[address] >= self.least)


def _default_buckets(items: int, subsets: int, least: int) -> int:
    """The textbook's 7 for under ten items; else a prime that leaves most buckets light."""
    if items < 10:
        return 7
    size = min(8 * subsets // least + items, 1 << 24) | 1
    while any(size % factor == 0 for factor in range(3, math.isqrt(size) + 1, 2)):
        size += 2
    return size


def _hash(
    run: Run, baskets: Baskets, length: int, least: int, buckets: int | None
) -> _Table | None:
    sizes = np.bincount(np.diff(baskets.offsets)).tolist()
    subsets = sum(math.comb(size, length) * many for size, many in enumerate(sizes) if many)
    if subsets > (_AFFORDABLE_PAIRS if length == 2 else _AFFORDABLE) * baskets.size:
        return None
    items = len(baskets.labels)
    weights = np.zeros(buckets or _default_buckets(items, subsets, least), np.int64)
    base, stack = 10 ** len(str(items)), np.empty((length, 2), np.int64)
    run.kernel(_hash_subsets)(run.control, baskets.offsets, baskets.codes, base, weights, stack)
    run.check()
    return _Table(weights, base, least)


def _trim(baskets: Baskets, useful: Array, length: int) -> Baskets:
    """Keep what can be in a longer itemset: its items are each in `length` of the candidates."""
    baskets = baskets.keep(useful)
    long = np.diff(baskets.offsets) > length
    return baskets if long.all() else baskets.take(np.flatnonzero(long))


def dhp(run: Run, baskets: Baskets, levels: Levels, buckets: int | None) -> None:
    """While counting one length, hash the subsets of the next and trim the baskets for it.

    A candidate whose bucket is lighter than the threshold cannot be frequent, and is not counted.
    """
    if buckets and buckets > (limit := row_limit(8)):
        raise ValueError(f"at most {limit:,} buckets fit in memory")
    baskets = baskets.sorted()
    table = _hash(run, baskets, 2, levels.least, buckets)
    baskets = levels.add_items(run, baskets)
    while levels.may_grow():
        length = len(levels.rows) + 1
        candidates = generate(run, levels.rows[-1], keep=table.admits if table else None).rows
        if not len(candidates):
            return
        useful = np.zeros(baskets.size, bool)
        (counts,) = count(run, baskets, [candidates], useful)
        hashed = f"hashed into {len(table.weights):,} buckets" if table else "not hashed"
        note = f"{hashed}; counted in {len(baskets):,} baskets of {baskets.size:,} items in all"
        levels.add(candidates, counts, length, note)
        baskets = _trim(baskets, useful, length)
        if levels.may_grow():
            table = _hash(run, baskets, length + 1, levels.least, buckets)
