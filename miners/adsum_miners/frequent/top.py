"""The N most frequent itemsets, by searching for the threshold that yields about N."""

import math

import numpy as np

from adsum_miners.columns import ItemLists, ItemTree, offsets_of
from adsum_miners.frequent.engine import Engine, Found
from adsum_miners.jit import Array


def most_frequent(engine: Engine, top: int, least: int, limit: int) -> Found | None:
    """Itemsets among which are the `top` most frequent, or None if they pass `limit` nodes.

    A search that finds far too many gives up at once, so a wrong guess costs little.
    """
    ample = min(limit, 8 * top + 4096)
    counts = np.sort(engine.counts)[::-1]
    # `high` yields too few, and `low` too many, unless it is still below `least`.
    low, high = least - 1, len(engine.problem.baskets) + 1
    rank = top if top < len(counts) else min(2 * top.bit_length(), len(counts))
    guess = max(least, int(counts[rank - 1]) if rank else 0)
    while high - low > 1:
        found = engine.mine(guess, ample)
        if found is None:
            low = guess
        elif len(found[1]) >= top or guess == least:
            return found
        else:
            high = guess
        # With few items the result hangs on how many are frequent, so bisect by that first.
        fewest, most = max(top.bit_length(), int((counts >= high).sum())), int((counts > low).sum())
        middle = math.isqrt(low * high)
        if low < least and found:  # on sparse data, half the threshold yields about thrice as many
            middle = int(guess * max(len(found[1]) / (1.5 * top), 0.01) ** (2 / 3))
        sparse = low < least and found and len(found[1]) < 4 * fewest
        if not sparse and fewest + 1 < most < top // 4:
            middle = int(counts[math.isqrt(fewest * most)])
        guess = min(max(middle, low + 1), high - 1)
    if low < least or engine.kind == "closed":
        return engine.mine(max(low, least), limit)
    return _with_ties(engine, top, low, limit)


def _with_ties(engine: Engine, top: int, count: int, limit: int) -> Found | None:
    """Everything above `count`, and enough of the shortest among the many that have it exactly."""
    above = engine.mine(count + 1, limit)
    if above is None:
        return None
    parts: list[tuple[ItemLists, Array]] = [(above[0].flat(), above[1])]
    missing = top - len(above[1])
    longest = min(engine.problem.max_length, int(np.diff(engine.problem.baskets.offsets).max()))
    for length in range(max(engine.problem.min_length, 0), longest + 1):
        items, counts = engine.sample(count, length, min(limit, 8 * top + (1 << 20)))
        rows = np.flatnonzero(counts == count)
        tied = items.take(rows).flat()
        rows = np.flatnonzero(tied.lengths == length + len(engine.problem.base))
        parts.append((tied.take(rows), np.full(len(rows), count, np.int32)))
        if (missing := missing - len(rows)) <= 0:
            break
    offsets = offsets_of(np.concatenate([lists.lengths for lists, _ in parts]))
    codes = np.concatenate([lists.codes for lists, _ in parts])
    joined = ItemLists(offsets, codes, above[0].labels)
    return ItemTree.of(joined), np.concatenate([counts for _, counts in parts])
