"""Any utility function from Python: each itemset that occurs is scored, in a bounded queue."""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from numbers import Number
from typing import Any

import numpy as np

from adsum_miners.columns import ItemLists
from adsum_miners.high_utility.goal import Goal
from adsum_miners.high_utility.result import UtilityItemsets
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import Progress, Ticker
from adsum_miners.weighted import WeightedBaskets

UtilityFunction = Callable[[frozenset[Any], list[Any]], float]

MOST_CALLS = 10**9
_ADVICE = "give upper_bound, min_count or max_length"


class _Queue:
    """The best itemsets so far; all of them, if the goal has no `top`."""

    def __init__(self, goal: Goal) -> None:
        self.floor, self.top = goal.floor, goal.top
        self.heap: list[tuple[float, int, tuple[int, ...], int]] = []

    def offer(self, utility: float, itemset: tuple[int, ...], count: int) -> None:
        if utility >= self.floor:
            full = self.top and len(self.heap) == self.top
            add = heapq.heapreplace if full else heapq.heappush
            add(self.heap, (utility, -len(itemset), itemset, count))
            if len(self.heap) == self.top:
                self.floor = math.nextafter(self.heap[0][0], math.inf)


def _call(function: UtilityFunction, items: frozenset[Hashable], baskets: list[Any]) -> float:
    value: Any = function(items, baskets)
    if not isinstance(value, Number | np.bool_) or value != value:
        raise ValueError(f"a utility must be a number, but {set(items)} was given {value!r}")
    return int(value) if isinstance(value, int | np.integer | np.bool_) else float(value)  # type: ignore[arg-type]


def _refuse_hopeless(rows: list[list[int]], goal: Goal) -> None:
    """With nothing to prune by, every subset of a basket that is frequent enough gets a call."""
    copies: dict[tuple[int, ...], int] = defaultdict(int)
    for row in rows:
        copies[tuple(row)] += 1
    size = max((len(row) for row, count in copies.items() if count >= goal.least), default=0)
    if sum(math.comb(size, k) for k in range(1, min(size, goal.longest, 64) + 1)) > MOST_CALLS:
        raise ValueError(
            f"a basket of {size} items has over {MOST_CALLS:,} itemsets to score: {_ADVICE}"
        )


def custom(
    data: WeightedBaskets,
    baskets: Sequence[Any],
    function: UtilityFunction,
    upper_bound: UtilityFunction | None,
    goal: Goal,
    per_length: bool,
    progress: Progress | None,
) -> UtilityItemsets:
    """Score the itemsets of `data` with the `baskets` that hold them, depth first."""
    rows = [codes.tolist() for codes in np.split(data.items, data.offsets[1:-1])][: len(data)]
    if upper_bound is None:
        _refuse_hopeless(rows, goal)
    lengths = range(goal.shortest, goal.longest + 1)
    shared = _Queue(goal)
    queues = {length: _Queue(goal) if per_length else shared for length in lengths}
    tick, limit, scored, kept = Ticker(progress), row_limit(400), 0, 0
    stack: list[tuple[tuple[int, ...], list[tuple[int, int]], float]]
    stack = [((), [(row, 0) for row in range(len(rows))], math.inf)]
    while stack:
        prefix, places, bound = stack.pop()
        ahead = range(max(len(prefix) + 1, goal.shortest), goal.longest + 1)
        if all(bound < queues[length].floor for length in (ahead if per_length else ahead[:1])):
            continue
        children = defaultdict(list)
        for row, start in places:
            for after, code in enumerate(rows[row][start:], start + 1):
                children[code].append((row, after))
        for code, places in sorted(children.items()):
            if len(places) < goal.least:
                continue
            tick(scored := scored + 1)
            itemset, holders = (*prefix, code), [baskets[row] for row, _ in places]
            items = frozenset(map(data.labels.__getitem__, itemset))
            bound = _call(upper_bound, items, holders) if upper_bound else math.inf
            if (queue := queues.get(len(itemset))) and bound >= queue.floor:
                if (utility := _call(function, items, holders)) > bound + 1e-9 * abs(bound):
                    raise ValueError(f"{set(items)} has utility {utility}, above its bound {bound}")
                before = len(queue.heap)
                queue.offer(utility, itemset, len(places))
                if (kept := kept + len(queue.heap) - before) > limit:
                    raise too_large(limit, "itemsets", f"give top or min_utility, or {_ADVICE}")
            stack.append((itemset, places, bound))
    found = [entry for queue in dict.fromkeys(queues.values()) for entry in queue.heap]
    return UtilityItemsets(
        ItemLists.of([entry[2] for entry in found], data.labels),
        np.array([entry[0] for entry in found]),
        np.array([entry[3] for entry in found], np.int64),
        len(data),
    )
