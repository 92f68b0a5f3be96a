"""DIC: dynamic itemset counting (Brin, Motwani, Ullman and Tsur, 1997)."""

from collections.abc import Hashable
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import find_subsets, generate, row_order
from adsum_miners.classics.counting import count
from adsum_miners.classics.levels import Levels, refuse_flood, singles
from adsum_miners.columns import label_order
from adsum_miners.frequent.constraints import Constraints
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import Array
from adsum_miners.running import Progress, Run, execute
from adsum_miners.thresholds import least_count, whole


class States(NamedTuple):
    """How many itemsets were in each state after a block.

    A box has reached the threshold and a circle has not; a dashed itemset is still being counted.
    """

    baskets_read: int
    dashed_circles: int
    dashed_boxes: int
    solid_circles: int
    solid_boxes: int


class _Counters(NamedTuple):
    """The itemsets of one length that have a counter, as a level."""

    rows: Array
    counts: Array
    unread: Array  # blocks still to count: above 0 for a dashed itemset
    boxes: Array

    @classmethod
    def new(cls, rows: Array, unread: int) -> _Counters:
        size = len(rows)
        return cls(rows, np.zeros(size, np.int64), np.full(size, unread), np.zeros(size, bool))

    def take(self, rows: Array) -> _Counters:
        return _Counters(*(column.take(rows, axis=0) for column in self))

    def merge(self, other: _Counters) -> _Counters:
        both = _Counters(*map(np.concatenate, zip(self, other, strict=True)))
        return both.take(row_order(both.rows))


class _Lattice(NamedTuple):
    """Blocks in their fixed order, and solid counters for the boxes and the circles around them."""

    blocks: tuple[Baskets, ...] = ()
    counters: tuple[_Counters, ...] = (_Counters.new(singles(0), 0),)
    history: tuple[States, ...] = ()


def _states(counters: list[_Counters], read: int) -> States:
    tallies = [np.bincount(2 * (c.unread == 0) + c.boxes, minlength=4) for c in counters]
    return States(read, *np.sum(tallies, axis=0).tolist())


def _absorb(
    run: Run, old: _Lattice, baskets: Baskets, levels: Levels, block: int | None, seed: int
) -> _Lattice:
    """Count new baskets into a lattice, and fill in `levels`.

    Reading starts at the new blocks and goes round. A counter that existed needs only those; one
    that starts on the way needs every block, and so goes back over the ones that it missed.
    """
    order = np.random.default_rng(seed).permutation(len(baskets))
    # Each block costs a round of candidate generation, so by default a scan has two to four.
    size = block or len(baskets) // min(4, 2 + len(baskets) // 30_000) + 1
    added = [baskets.take(order[at : at + size]) for at in range(0, len(baskets), size)]
    blocks = [*added, *(Baskets(b.offsets, b.codes, baskets.labels) for b in old.blocks)]
    total = max(1, sum(map(len, blocks)))
    counters = [level.take(np.arange(len(level.rows))) for level in old.counters]
    known = len(counters[0].rows)
    counters[0] = counters[0].merge(_Counters.new(singles(len(baskets.labels))[known:], 0))
    for level in counters:
        level.unread[:] = len(added)

    history: list[States] = []
    read = 0
    finished: dict[int, int] = {}  # by length: the baskets read when its last counter stopped
    for part in cycle(blocks):
        dashed = [np.flatnonzero(level.unread) for level in counters]
        if not any(map(len, dashed)):
            break
        candidates = [
            level.rows.take(rows, axis=0) for level, rows in zip(counters, dashed, strict=True)
        ]
        read += len(part)
        for index, counts in enumerate(count(run, part, candidates)):
            counters[index].counts[dashed[index]] += counts
            counters[index].unread[dashed[index]] -= 1
            if len(counts):
                finished[index] = read
        for length in range(len(counters), 0, -1):
            level = counters[length - 1]
            fresh = (level.counts >= levels.least) & ~level.boxes
            level.boxes[fresh] = True
            if fresh.any() and length < levels.max_length:
                rows = generate(run, level.rows[level.boxes], fresh=fresh[level.boxes]).rows
                if len(rows) and length == len(counters):
                    counters.append(_Counters.new(rows, len(blocks)))
                elif len(rows):
                    counters[length] = counters[length].merge(_Counters.new(rows, len(blocks)))
        history.append(_states(counters, read))

    for index, level in enumerate(counters):
        if (
            index and old.blocks
        ):  # a higher threshold may have turned a subset's box back into a circle
            subsets = find_subsets(run, levels.rows[-1], level.rows)
            level = level.take(np.flatnonzero(subsets.min(axis=1) >= 0))
        boxes = level.counts >= levels.least
        note = f"solid boxes {boxes.sum():,}, solid circles {(~boxes).sum():,}; blocks of {size:,}"
        levels.add(level.rows, level.counts, finished.get(index, 0) / total, note)
        counters[index] = level._replace(boxes=boxes)
    return _Lattice((*old.blocks, *added), tuple(counters), tuple(history))


def dic(run: Run, baskets: Baskets, levels: Levels, block: int | None) -> None:
    """Start counting an itemset after the first block at which all its subsets are boxes."""
    _absorb(run, _Lattice(), baskets.sorted(), levels, block, seed=0)


class DynamicCounter:
    """Frequent itemsets of baskets that keep arriving, by DIC's incremental update.

    Baskets are read in blocks of `block`, in a random order that `seed` fixes. After an `update`,
    `history` has the four states after each block that it read.
    """

    def __init__(
        self,
        min_support: float | None = None,
        *,
        min_count: int | None = None,
        max_length: int | None = None,
        block: int | None = None,
        seed: int = 0,
    ) -> None:
        least_count(0, min_support, min_count)
        self._threshold = min_support, min_count
        self._max_length = Constraints(max_length=max_length).max_length
        self._block = None if block is None else whole("block", block)
        self._seed = seed
        self._code_of: dict[Hashable, int] = {}
        self._lattice = _Lattice()

    @property
    def history(self) -> tuple[States, ...]:
        return self._lattice.history

    def update(
        self,
        baskets: Any,
        *,
        basket: str | None = None,
        item: str | None = None,
        progress: Progress | None = None,
    ) -> Itemsets:
        """Add baskets, and give the frequent itemsets of all so far. If it fails, none is added."""
        data = Baskets.of(baskets, basket=basket, item=item)
        code_of = dict(self._code_of)
        codes = np.empty(len(data.labels), np.int32)
        for code in label_order(data.labels).tolist():
            codes[code] = code_of.setdefault(data.labels[code], len(code_of))
        data = Baskets(data.offsets, codes[data.codes], list(code_of))
        total = len(data) + sum(map(len, self._lattice.blocks))
        least = least_count(total, *self._threshold)

        def search(run: Run) -> tuple[_Lattice, Itemsets]:
            refuse_flood(data, least, self._max_length)
            ordered = data.sorted()
            levels = Levels(ordered, least, self._max_length)
            lattice = _absorb(run, self._lattice, ordered, levels, self._block, self._seed)
            items, counts, _ = levels.tree(run)
            return lattice, Itemsets(items, counts, total, complete=True, passes=(*levels.passes,))

        size = data.size + sum(part.size for part in self._lattice.blocks)
        self._lattice, result = execute(search, size=size, progress=progress)
        self._code_of = code_of
        return result
