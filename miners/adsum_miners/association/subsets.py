"""Looking up the count of any subset of an itemset."""

from typing import NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.columns import ItemTree
from adsum_miners.frequent.constraints import Constraints
from adsum_miners.frequent.engine import Engine
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import Array, lean_kernel, popcount, prefetch
from adsum_miners.memory import row_limit
from adsum_miners.running import Run


class Counts(NamedTuple):
    """A table of counts by fingerprint or, where `slots` is empty, bit sets to count them in.

    An itemset's fingerprint is the exclusive or of its items' `keys`. The table is only used once
    its fingerprints have proved distinct, so that looking up one of its itemsets is exact.
    """

    keys: Array
    slots: Array  # a fingerprint and its count, or a count of 0
    covers: Array  # by an item's key, which is then its row


@lean_kernel
def _slot(slots: Array, fingerprint: int) -> int:
    slot = fingerprint & (len(slots) - 1)
    while slots[np.uint64(slot), 1] and slots[np.uint64(slot), 0] != fingerprint:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@lean_kernel
def _fill(
    parents: Array, codes: Array, nodes: Array, counts: Array, table: Counts, prints: Array
) -> bool:
    """Enter the itemsets in the table, unless two have the same fingerprint."""
    for node in range(len(codes)):
        prints[node] = table.keys[codes[node]] ^ (
            prints[parents[node]] if parents[node] >= 0 else 0
        )
    for row in range(len(nodes)):
        fingerprint = prints[nodes[row]]
        slot = _slot(table.slots, fingerprint)
        if table.slots[slot, 1]:
            return False
        table.slots[slot, 0], table.slots[slot, 1] = fingerprint, counts[row]
    return True


@lean_kernel
def expect(table: Counts, fingerprint: int) -> None:
    """Start fetching a slot that will be looked up soon."""
    prefetch(table.slots, 2 * (fingerprint & (len(table.slots) - 1)))


@lean_kernel
def look_up(table: Counts, fingerprint: int, items: Array, sides: Array, side: int) -> int:
    """The count of the `items` on one side of a rule, which have this fingerprint."""
    if len(table.slots):
        return int(table.slots[np.uint64(_slot(table.slots, fingerprint)), 1])
    count = 0
    for word in range(table.covers.shape[1]):
        holders = -1
        for position in range(len(items)):
            if sides[position] == side:
                holders &= table.covers[table.keys[items[position]], word]
        count += popcount(holders)
    return count


def _table(run: Run, tree: ItemTree, counts: Array) -> Counts:
    prints = np.empty(len(tree.codes), np.int64)
    for seed in range(4):
        keys = np.random.default_rng(seed).integers(0, 2**63, len(tree.labels))
        slots = np.zeros((1 << (len(tree) * 3 // 2).bit_length(), 2), np.int64)
        table = Counts(keys, slots, np.empty((0, 0), np.int64))
        if run.kernel(_fill)(tree.parents, tree.codes, tree.nodes, counts, table, prints):
            return table
    raise ValueError("the same itemset is given twice")


def subset_counts(run: Run, found: Itemsets) -> Counts:
    """The counts of the subsets of these itemsets, from the result itself or from its origin."""
    source = found if found.complete else found.origin
    if isinstance(source, Itemsets):
        return _table(run, *source.stored())
    if source is None:
        raise ValueError("these itemsets' counts are not those of baskets, so they give no rules")
    tree, counts = found.stored()
    used = np.zeros(len(source.labels), bool)
    used[tree.used()] = True
    baskets: Baskets = source.keep(used[source.codes])
    least = int(counts.min(initial=len(source) + 1))
    engine = Engine(run, Constraints().apply(baskets, least), "all")
    if everything := engine.mine(least, min(row_limit(256), 256 * len(found) + 4096)):
        return _table(run, *everything)
    # The itemsets are few beside their subsets, so count only those that a rule asks for.
    codes = np.flatnonzero(engine.counts >= least)
    rows = np.zeros(len(used), np.int64)
    rows[codes] = np.arange(len(codes))
    return Counts(rows, np.empty((0, 2), np.int64), baskets.recode(codes).covers())
