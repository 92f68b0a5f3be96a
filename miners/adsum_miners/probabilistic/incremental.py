"""Itemsets in order of their frequentness probability, best first from a priority queue.

No superset is likelier than its subset, so the head of the queue is the next itemset of all. An
extension waits under a cheap upper bound, and gets its exact probability only on reaching the head.
"""

import heapq
import math
from collections.abc import Callable, Iterator
from time import monotonic
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, compiled, lean_kernel
from adsum_miners.memory import row_limit, too_large
from adsum_miners.probabilistic.frequentness import PAD, frequentness, rarity
from adsum_miners.probabilistic.growth import ROUNDING
from adsum_miners.running import PATIENCE, SMALL, Progress, Ticker
from adsum_miners.weighted import WeightedBaskets


class _Index(NamedTuple):
    """The entries of the baskets, and for each item its entries in the order of the baskets."""

    items: Array
    values: Array
    ends: Array  # for each entry, where its basket ends
    entries: Array
    starts: Array


@lean_kernel
def _occurrences(index: _Index, itemset: Array, places: Array, chances: Array) -> int:
    """List the baskets that may hold an itemset: where it ends in each, and how likely it is."""
    found = 0
    for at in index.entries[index.starts[itemset[0]] : index.starts[itemset[0] + 1]]:
        end, chance, matched = index.ends[at], 1.0, 0
        while at < end and matched < len(itemset) and index.items[at] <= itemset[matched]:
            if index.items[at] == itemset[matched]:
                chance *= index.values[at]
                matched += 1
            at += 1
        places[found], chances[found] = at - 1, chance
        found += int(matched == len(itemset))
    return found


@lean_kernel
def _extensions(index: _Index, places: Array, chances: Array, sums: Array, met: Array) -> int:
    """Sum the expected support and the count of each later item, and list those items."""
    found = 0
    for row in range(len(places)):
        for at in range(places[row] + 1, index.ends[places[row]]):
            item = index.items[at]
            met[found] = item
            found += int(sums[item, 1] == 0)
            sums[item, 0] += chances[row] * index.values[at]
            sums[item, 1] += 1
    return found


class BestFirst:
    """Iterates over (item codes, expected support, probability) for a support of `count`."""

    def __init__(
        self,
        data: WeightedBaskets,
        count: int,
        least: float,
        lengths: range,
        progress: Progress | None,
    ) -> None:
        self.count, self.lengths = min(count, len(data) + 1), lengths
        self.least, self.tick = least * (1 - ROUNDING), Ticker(progress)
        starts = offsets_of(np.bincount(data.items, minlength=len(data.labels)))
        ends = np.repeat(data.offsets[1:], np.diff(data.offsets))
        entries = np.sort(data.items.astype(np.int64) << 32 | np.arange(len(ends))) & 0xFFFF_FFFF
        self.index = _Index(data.items, data.values, ends, entries, starts)
        self.places, self.chances = np.empty(len(data) + 1, np.int64), np.empty(len(data) + 1)
        self.sums, self.met = np.zeros((len(starts), 2)), np.empty(len(starts), np.int64)
        self.table = np.empty((2, self.count + 3 * PAD))
        self.patience = PATIENCE if len(data.items) <= SMALL else 0.0
        # Minus the probability, minus the expected support, length, codes, and whether it is exact.
        self.queue: list[tuple[float, float, int, tuple[int, ...], bool]] = []
        singles = np.column_stack([data.totals(data.values), np.diff(starts)])
        self._offer((), 1.0, np.arange(len(singles)), singles)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], float, float]]:
        given, limit = 0, row_limit(300)
        while self.queue:
            self.tick(given)
            started = monotonic()
            bound, expected, length, itemset, exact = heapq.heappop(self.queue)
            codes, probability = np.array(itemset, np.int32), -bound
            size = self._kernel(_occurrences)(self.index, codes, self.places, self.chances)
            places, chances = self.places[:size], self.chances[:size]
            if not exact:
                found = self._kernel(frequentness)(chances, -expected, self.count, self.table)
                probability = min(probability, float(found))
                entry = (-probability, expected, length, itemset, True)
                if probability < self.least or not probability:
                    continue
                if self.queue and self.queue[0] < entry:
                    heapq.heappush(self.queue, entry)
                    self.patience -= monotonic() - started
                    continue
            if length < self.lengths.stop - 1:
                size = self._kernel(_extensions)(self.index, places, chances, self.sums, self.met)
                self._offer(itemset, probability, self.met[:size], self.sums[self.met[:size]])
                self.sums[self.met[:size]] = 0
            if len(self.queue) > limit:
                raise too_large(limit, "waiting itemsets", "raise min_support, or ask for fewer")
            self.patience -= monotonic() - started
            if length in self.lengths:
                given += 1
                yield itemset, -expected, probability

    def _kernel[Function: Callable[..., Any]](self, function: Function) -> Function:
        return function if self.patience > 0 else compiled(function)

    def _offer(self, prefix: tuple[int, ...], ceiling: float, items: Array, sums: Array) -> None:
        possible = sums[:, 1] >= self.count
        for item, expected in zip(
            items[possible].tolist(), sums[possible, 0].tolist(), strict=True
        ):
            bound = 1.0 if expected >= self.count else math.exp(-rarity(expected, self.count))
            if bound >= self.least:
                entry = (-min(bound, ceiling), -expected, len(prefix) + 1, (*prefix, item), False)
                heapq.heappush(self.queue, entry)
