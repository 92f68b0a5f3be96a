"""Counting candidates: each basket walks down a prefix tree of them.

Where that is less work, 64 baskets walk together, each as one bit of a word.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import group_starts
from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel, popcount
from adsum_miners.running import Run, claim, stopped

_CHUNK = 1024  # baskets that a thread takes at a time
_NO_NUMBERS: Array = np.empty(0, np.int32)
_NO_FLAGS: Array = np.empty(0, bool)


class Trie(NamedTuple):
    """Nodes in breadth-first order, from the root, 0. The candidates are the nodes from `leaves`.

    Node `n` adds `items[n]` to its parent. Its children are `firsts[n]` up to `firsts[n + 1]`.
    """

    items: Array
    firsts: Array
    leaves: int
    candidates: Array

    @classmethod
    def of(cls, candidates: Array) -> Trie:
        items, firsts = [np.zeros(1, np.int32)], []
        rows, size = np.zeros(1, np.int64), 1
        starts = group_starts(candidates, 0)
        for column in candidates.T:
            starts[1:] |= column[1:] != column[:-1]
            parents, rows = rows, np.flatnonzero(starts)
            firsts.append(size + np.searchsorted(rows, parents))
            items.append(column[rows])
            size += len(rows)
        firsts.append(np.array([size]))
        return cls(
            np.concatenate(items), np.concatenate(firsts), size - len(candidates), candidates
        )


class _Scratch(NamedTuple):
    masks: Array  # by item: which of the current baskets hold it
    positions: Array  # by item: where it stands in `codes`, for a single basket
    queue: Array  # the nodes reached
    reached: Array  # beside `queue`: by which baskets
    credits: Array

    @classmethod
    def of(cls, items: int, nodes: int, length: int = 0) -> _Scratch:
        masks, positions = np.zeros((2, items), np.int64)
        queue, reached = np.empty((2, nodes + 1), np.int64)
        return cls(masks, positions, queue, reached, np.zeros((items, length), np.int64))


@lean_kernel
def _walk(codes: Array, start: int, end: int, alone: bool, trie: Trie, scratch: _Scratch) -> int:
    """Queue every node that the marked baskets reach, in ascending order, and give their number.

    A basket that walks alone looks its items up among a node's children when those are many.
    """
    items, firsts, leaves, _ = trie
    masks, positions, queue, reached, _ = scratch
    queue[0], reached[0] = 0, -1
    head, size = 0, 1
    while head < size and queue[head] < leaves:
        node, baskets = queue[head], reached[head]
        head += 1
        first, last = firsts[node], firsts[node + 1]
        rest = positions[items[node]] + 1 if alone and node else start
        if alone and last - first > 4 * (end - rest):
            for position in range(rest, end):
                item = codes[position]
                # Children are distinct and ascending, so both ends bound the item's place.
                low = max(first, last - 1 - (items[last - 1] - item))
                high = min(last - 1, first + (item - items[first]))
                while low < high:
                    middle = (low + high) >> 1
                    if items[np.uint64(middle)] < item:
                        low = middle + 1
                    else:
                        high = middle
                if low == high and items[low] == item:
                    queue[size], reached[size] = low, 1
                    size += 1
        else:
            for child in range(first, last):
                holders = baskets & masks[np.uint32(items[np.uint64(child)])]
                queue[np.uint64(size)], reached[np.uint64(size)] = child, holders
                size += int(holders != 0)
    reached[0] = head  # where the candidates begin in the queue
    return size


@lean_kernel
def _credit_items(items: Array, baskets: int, credits: Array) -> None:
    """`credits[item, n]` marks the baskets in which over `n` candidates so far hold the item."""
    for position in range(len(items)):
        marks = credits[items[position]]
        for times in range(len(marks) - 1, 0, -1):
            marks[times] |= marks[times - 1] & baskets
        marks[0] |= baskets


@lean_kernel
def _scan(
    control: Array,
    offsets: Array,
    codes: Array,
    width: int,
    trie: Trie,
    scratch: _Scratch,
    counts: Array,
    useful: Array,
    found: Array,
    ends: Array,
) -> int:
    """Count candidates in baskets, `width` at a time, and give the number of baskets done.

    If `useful` is not empty, it is filled in. If `found` is not, it lists each basket's candidates,
    up to `ends[basket + 1]`, and the scan stops before a basket that might not fit.
    """
    masks, positions, queue, reached, credits = scratch
    baskets = len(offsets) - 1
    for first in range(0, baskets, width):
        if stopped(control) or (len(found) and ends[first] + len(counts) > len(found)):
            return first
        last = min(first + width, baskets)
        for basket in range(first, last):
            for position in range(offsets[basket], offsets[basket + 1]):
                item = np.uint32(codes[np.uint64(position)])
                masks[item] |= np.int64(1) << (basket - first)
                positions[item] = position
        size = _walk(codes, offsets[first], offsets[last], width == 1, trie, scratch)
        head = reached[0]
        for index in range(head, size):
            candidate = np.uint64(queue[np.uint64(index)] - trie.leaves)
            counts[candidate] += popcount(reached[np.uint64(index)])
        if len(useful):
            for index in range(head, size):
                _credit_items(trie.candidates[queue[index] - trie.leaves], reached[index], credits)
            for basket in range(first, last):
                for position in range(offsets[basket], offsets[basket + 1]):
                    useful[position] = (credits[codes[position], -1] >> (basket - first)) & 1
            for position in range(offsets[first], offsets[last]):
                credits[codes[position]] = 0
        if len(found):
            for index in range(head, size):
                found[ends[first] + index - head] = queue[index] - trie.leaves
            ends[last] = ends[first] + size - head
        for position in range(offsets[first], offsets[last]):
            masks[np.uint32(codes[np.uint64(position)])] = 0
    return baskets


@lean_kernel
def _add_pairs(offsets: Array, codes: Array, ranks: Array, held: Array, triangle: Array) -> None:
    for basket in range(len(offsets) - 1):
        size = 0
        for code in codes[offsets[basket] : offsets[basket + 1]]:
            rank = held[size] = ranks[np.uint32(code)]
            size += int(rank >= 0)
        for second in range(1, size):
            row = triangle[held[second] * (held[second] - 1) >> 1 :]
            for first in range(second):
                row[np.uint64(held[first])] += 1


def _count_pairs(run: Run, baskets: Baskets, pairs: Array) -> Array | None:
    """Count in a triangular matrix, unless the candidates are few among their items' pairs."""
    used = np.zeros(len(baskets.labels), bool)
    used[pairs.ravel()] = True
    items, ranks = int(used.sum()), np.where(used, used.cumsum() - 1, -1)
    if items * (items - 1) > 4 * len(pairs) or baskets.size > len(baskets) * items / 8:
        return None  # on dense baskets, too, 64 at a time is faster
    held, triangle = np.empty(items + 1, np.int64), np.zeros(items * (items - 1) // 2, np.int32)
    for first in range(0, len(baskets), 4 * _CHUNK):
        offsets = baskets.offsets[first : first + 4 * _CHUNK + 1]
        run.kernel(_add_pairs)(offsets, baskets.codes, ranks, held, triangle)
        run.advance(len(offsets) - 1)
    counts: Array = triangle[(ranks * (ranks - 1) // 2)[pairs[:, 1]] + ranks[pairs[:, 0]]]
    return counts


def _width(baskets: Baskets, trie: Trie) -> int:
    """64, unless a basket holds too few of the candidates' first pairs for sharing to pay."""
    pairs = trie.firsts[min(trie.firsts[1], len(trie.firsts) - 1)]
    return 64 if pairs < 2048 * (baskets.size / max(len(baskets), 1)) ** 2 else 1


def count(
    run: Run, baskets: Baskets, levels: Sequence[Array], useful: Array = _NO_FLAGS
) -> list[Array]:
    """The counts of candidates of several lengths, in one scan of sorted baskets on all threads.

    With one length, `useful` may be given beside `baskets.codes`. It receives whether each item is
    in as many of its basket's candidates as they have items.
    """
    only_pairs = [level.shape[1] for level in levels] == [2] and not len(useful)
    if only_pairs and (found := _count_pairs(run, baskets, levels[0])) is not None:
        return [found]
    tries = {index: Trie.of(level) for index, level in enumerate(levels) if len(level)}
    widths = {index: _width(baskets, trie) for index, trie in tries.items()}
    nodes = max((len(trie.items) for trie in tries.values()), default=0)
    threads = run.threads if len(baskets) * nodes > 1 << 21 else 1
    chunk = min(4 * _CHUNK, len(baskets) // (64 * threads) * 64 + 64)

    def work() -> list[Array]:
        length = levels[0].shape[1] if len(useful) else 0
        scan, scratch = run.kernel(_scan), _Scratch.of(len(baskets.labels), nodes, length)
        counts = [np.zeros(len(level), np.int32) for level in levels]
        while (first := claim(run.control) * chunk) < len(baskets):
            part = baskets.offsets[first : first + chunk + 1], baskets.codes
            for index, trie in tries.items():
                outputs = counts[index], useful, _NO_NUMBERS, part[0]
                scan(run.control, *part, widths[index], trie, scratch, *outputs)
            run.advance(len(part[0]) - 1)
        return counts

    return [np.sum(parts, axis=0) for parts in zip(*run.parallel(work, threads), strict=True)]


def record(run: Run, baskets: Baskets, level: Array, limit: int) -> tuple[Array, Baskets] | None:
    """The counts of candidates, and for each basket the numbers of those that it holds.

    None if that would be more than `limit` numbers.
    """
    trie = Trie.of(level)
    parts: dict[int, tuple[Array, Array]] = {}
    sizes = [0]

    def work() -> Array:
        scan, scratch = run.kernel(_scan), _Scratch.of(len(baskets.labels), len(trie.items))
        counts = np.zeros(len(level), np.int32)
        found = np.empty(2 * len(level) + (1 << 18), np.int32)
        ends = np.zeros(_CHUNK + 1, np.int64)
        while (first := claim(run.control) * _CHUNK) < len(baskets):
            last = min(first + _CHUNK, len(baskets))
            while first < last and sum(sizes) <= limit:
                part = baskets.offsets[first : last + 1], baskets.codes
                done = scan(run.control, *part, 1, trie, scratch, counts, _NO_FLAGS, found, ends)
                parts[first] = np.diff(ends[: done + 1]), found[: ends[done]].copy()
                sizes.append(ends[done])
                first += done
                run.advance(done)
        return counts

    counts = np.sum(run.parallel(work), axis=0)
    if sum(sizes) > limit:
        return None
    lengths, numbers = map(np.concatenate, zip(*map(parts.pop, sorted(parts)), strict=True))
    return counts, Baskets(offsets_of(lengths), numbers, range(len(level)))
