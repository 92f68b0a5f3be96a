"""Eclat in NumPy alone, for a mid-size job that would take far less time than compiling does."""

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.columns import ItemTree
from adsum_miners.jit import Array
from adsum_miners.running import Run

MOST_BITS = 1 << 28  # in the bit sets of all frequent items


def is_affordable(baskets: Baskets, least: int) -> bool:
    return min(len(baskets.labels), baskets.size // least) * len(baskets) <= MOST_BITS


def eclat(
    run: Run, baskets: Baskets, counts: Array, least: int, max_length: int, limit: int
) -> tuple[ItemTree, Array] | None:
    """All frequent itemsets up to a length, or None if they pass `limit`."""
    frequent = np.flatnonzero(counts >= least)
    frequent = frequent[np.argsort(counts[frequent], kind="stable")].astype(np.int32)
    families = [(-1, frequent, counts[frequent])]  # a node, and its children's items and counts
    size = len(frequent)
    # Siblings that are still to be extended: their length, first node, items and bit sets.
    stack = [(1, 0, frequent, baskets.recode(frequent).covers().view(np.uint64))]
    while stack and size <= limit:
        length, node, items, covers = stack.pop()
        if len(items) < 2 or length == max_length:
            continue
        run.check()
        stack.append((length, node + 1, items[1:], covers[1:]))
        words = np.flatnonzero(covers[0])
        both = covers[1:].take(words, axis=1) & covers[0, words]
        together = np.bitwise_count(both).sum(axis=1)
        if len(kept := np.flatnonzero(together >= least)):
            families.append((node, items[kept + 1], together[kept]))
            stack.append((length + 1, size, items[kept + 1], both[kept]))
            size += len(kept)
    if size > limit:
        return None
    nodes, codes, found = zip(*families, strict=True)
    parents = np.repeat(np.array(nodes, np.int32), list(map(len, codes)))
    tree = ItemTree(parents, np.concatenate(codes), baskets.labels)
    return tree, np.concatenate(found, dtype=np.int32, casting="unsafe")
