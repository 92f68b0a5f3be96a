"""Fault-tolerant Apriori (Pei, Tung and Han, 2001)."""

from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import generate
from adsum_miners.classics.levels import Levels, refuse_flood, singles
from adsum_miners.columns import label_order
from adsum_miners.frequent.constraints import Constraints
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import Array, lean_kernel, popcount
from adsum_miners.running import Progress, Run, advance, claim, execute, stopped
from adsum_miners.thresholds import least_count, share, whole

_BATCH = 64  # candidates that a thread takes at a time


@lean_kernel
def _count_bodies(
    control: Array, covers: Array, candidates: Array, item_least: int, within: Array, counts: Array
) -> None:
    """Count each candidate's body, or give it 0 if one of its items is too rare there.

    `within[f]` marks the baskets that lack at most `f` of the items so far. There are more items
    than faults, so the bits past the last basket end up clear.
    """
    faults, words = len(within) - 1, covers.shape[1]
    while not stopped(control):
        first = claim(control) * _BATCH
        if first >= len(candidates):
            break
        for row in range(first, min(first + _BATCH, len(candidates))):
            within[:] = -1
            for item in candidates[row]:
                cover = covers[item]
                for fault in range(faults, 0, -1):
                    marks, fewer = within[fault], within[fault - 1]
                    for word in range(words):
                        marks[word] = (marks[word] & cover[word]) | fewer[word]
                marks = within[0]
                for word in range(words):
                    marks[word] &= cover[word]
            body = within[faults]
            count = 0
            for word in range(words):
                count += popcount(body[word])
            for item in candidates[row]:
                cover, held = covers[item], 0
                for word in range(words):
                    held += popcount(body[word] & cover[word])
                if held < item_least:
                    count = 0
                    break
            counts[row] = count
            advance(control, 1)


def fault_tolerant(
    baskets: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    faults: int = 1,
    item_support: float | None = None,
    item_count: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    basket: str | None = None,
    item: str | None = None,
    progress: Progress | None = None,
) -> Itemsets:
    """Itemsets that are frequent when a basket may lack up to `faults` of their items.

    The baskets that hold an itemset so are its body, and their number is its count. Each of its
    items must be in `item_count` of those baskets, or as many as a share `item_support` of all the
    baskets; by default, in half of the least count. Itemsets have more items than `faults`.
    """
    faults = whole("faults", faults, least=0)
    lengths = Constraints(max(whole("min_length", min_length), faults + 1), max_length)
    if item_support is not None and item_count is not None:
        raise ValueError("give item_support or item_count, not both")
    if item_support is not None:
        share("item_support", item_support)
    if item_count is not None:
        whole("item_count", item_count)
    data = Baskets.of(baskets, basket=basket, item=item)
    least = least_count(len(data), min_support, min_count)
    item_least = least_count(len(data), item_support, item_count, default=(least + 1) // 2)

    def count(run: Run, covers: Array, candidates: Array) -> Array:
        counts = np.full(len(candidates), len(data))
        if candidates.shape[1] > faults:
            kernel, shape = run.kernel(_count_bodies), (faults + 1, covers.shape[1])
            run.parallel(
                lambda: kernel(
                    run.control, covers, candidates, item_least, np.empty(shape, np.int64), counts
                )
            )
        return counts

    def search(run: Run) -> Itemsets:
        refuse_flood(data, max(least, item_least), lengths.max_length)
        codes = label_order(data.labels)
        common = data.recode(codes[data.item_counts()[codes] >= item_least])
        covers, levels = common.covers(), Levels(common, least, lengths.max_length)
        candidates = singles(len(common.labels))
        while True:
            levels.add(candidates, count(run, covers, candidates), 2, "counted in bit sets")
            if not levels.may_grow() or not len(candidates := generate(run, levels.rows[-1]).rows):
                break
        items, counts, _ = levels.tree(run)
        nodes = np.arange(sum(map(len, levels.rows[: lengths.min_length - 1])), len(counts))
        return Itemsets(items.take(nodes), counts[nodes], len(data), passes=tuple(levels.passes))

    return execute(search, size=data.size, progress=progress)
