"""Utilities that add up over baskets and items: support, revenue, and quantity × profit.

The search follows EFIM. Each projection drops the items whose local utility is too low and merges
the rows that become equal, and a child is expanded only if its subtree utility is high enough.
Both bounds count only gains, so they hold when some items make a loss.

A row's cells hold items and their utilities. Its closing cell holds minus the number of baskets
that it stands for, and the pattern's utility in them. An occurrence holds the place after a child's
item, and the most that the row can give to any extension of that child.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adsum_miners.columns import gather
from adsum_miners.high_utility.goal import ADVICE, Goal
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.projection import (
    DEPTH,
    END,
    FREE,
    START,
    Found,
    Search,
    Work,
    arena,
    emit,
    grow,
    next_node,
    push,
    row_starts,
)
from adsum_miners.running import Run
from adsum_miners.weighted import WeightedBaskets

# Columns of `_Tables.sums` and of `_Tables.tallies`.
UTILITY, SUBTREE = range(2)
COUNT, OCCURRENCES, EXTENT, CURSOR = range(4)


class _Tables(NamedTuple):
    local: Array  # by item: its local utility, or -1 if the current node has not met it
    sums: Array  # by item
    tallies: Array  # by item
    met: Array  # the items of the current node
    row_ends: Array
    slots: Array  # a hash table of row numbers


@lean_kernel
def _local_utilities(work: Work, start: int, end: int, tables: _Tables) -> int:
    met = 0
    for occurrence in range(start, end):
        at, bound = int(work.ints[occurrence]), work.floats[occurrence]
        while work.ints[at] >= 0:
            item = work.ints[at]
            tables.met[met] = item
            met += int(tables.local[item] < 0)
            tables.local[item] = max(tables.local[item], 0.0) + bound
            at += 1
    return met


@lean_kernel
def _merge(work: Work, start: int, end: int, other: int, other_end: int) -> bool:
    """Add the row from `start` to `end` to another, if that has the same items."""
    if end - start != other_end - other:
        return False
    items, theirs = work.ints[start:end], work.ints[other:other_end]
    for at in range(len(items) - 1):
        if items[at] != theirs[at]:
            return False
    theirs[-1] += items[-1]
    utilities, sums = work.floats[start:end], work.floats[other:other_end]
    for at in range(len(utilities)):
        sums[at] += utilities[at]
    return True


@lean_kernel
def _project(work: Work, start: int, end: int, free: int, depth: int, tables: _Tables) -> int:
    """Copy the rows without their hopeless items, merge equal ones, and give their number."""
    ints, floats, ends, floor = work.ints, work.floats, tables.row_ends, work.floor[0]
    rows, mask = 0, 1
    while mask < 2 * (end - start):
        mask = 2 * mask + 1
    tables.slots[: mask + 1] = -1
    ends[0] = free
    for occurrence in ints[start:end]:
        at, free, mixed = int(occurrence), ends[rows], 0
        prefix = floats[at - 1] if depth else 0.0
        while ints[at] >= 0:
            item = int(ints[at])
            ints[free], floats[free] = item, floats[at]
            free += int(tables.local[item] >= floor)
            at += 1
        if free == ends[rows]:
            continue
        ints[free], floats[free] = ints[at], prefix + floats[at]
        for item in ints[ends[rows] : free]:
            mixed = (mixed * 33 + int(item)) & 0xFFFF_FFFF
        slot = (mixed * 0x2545_F491 >> 24) & mask
        while tables.slots[slot] >= 0:
            row = tables.slots[slot]
            if _merge(work, ends[rows], free + 1, ends[row], ends[row + 1]):
                break
            slot = (slot + 1) & mask
        if tables.slots[slot] < 0:
            tables.slots[slot] = rows
            rows += 1
            ends[rows] = free + 1
    return rows


@lean_kernel
def _walk(work: Work, rows: int, needed: int, spare: int, tables: _Tables, deliver: bool) -> None:
    """Sum each child's utility, count and subtree utility; or, with `deliver`, list its rows.

    A child needs `needed` more items to be reported, and may take `spare` more.
    """
    for row in range(rows):
        close = tables.row_ends[row + 1] - 1
        prefix, baskets, rest, largest = work.floats[close], -work.ints[close], 0.0, 0.0
        for at in range(close - 1, tables.row_ends[row] - 1, -1):
            item, utility = work.ints[at], work.floats[at]
            sums, tallies = tables.sums[item], tables.tallies[item]
            if not deliver:
                sums[UTILITY] += prefix + utility
                tallies[COUNT] += baskets
            if close - at > needed:
                bound = max(prefix + utility + min(rest, spare * largest), 0.0)
                if not deliver:
                    sums[SUBTREE] += bound
                    tallies[OCCURRENCES] += 1
                    tallies[EXTENT] += close - at
                elif tallies[CURSOR]:
                    work.ints[tallies[CURSOR]], work.floats[tallies[CURSOR]] = at + 1, bound
                    tallies[CURSOR] += 1
            rest, largest = rest + max(utility, 0.0), max(largest, utility)


@lean_kernel
def _search(control: Array, work: Work, tables: _Tables, goal: Goal) -> None:
    while True:
        node = next_node(control, work, len(tables.local))
        if node < 0:
            return
        if work.bounds[node] < work.floor[0]:
            continue
        start, end = work.stack[node, START], work.stack[node, END]
        depth = work.stack[node, DEPTH]
        met = tables.met[: _local_utilities(work, start, end, tables)]
        rows = _project(work, start, end, work.stack[node, FREE], depth, tables)
        needed, spare = max(goal.shortest - depth - 1, 1), goal.longest - depth - 1
        _walk(work, rows, needed, spare, tables, False)
        free = tables.row_ends[rows]
        for item in met:
            sums, tallies = tables.sums[item], tables.tallies[item]
            if tallies[COUNT] < goal.least:
                continue
            if sums[UTILITY] >= work.floor[0] and depth + 1 >= goal.shortest:
                emit(work, depth, item, sums[UTILITY], tallies[COUNT])
            if sums[SUBTREE] >= work.floor[0] and spare and tallies[OCCURRENCES]:
                tallies[CURSOR] = free
                free += tallies[OCCURRENCES]
        if free > tables.row_ends[rows]:
            _walk(work, rows, needed, spare, tables, True)
        for position in range(len(met)):
            item = met[position if goal.top else len(met) - 1 - position]
            sums, tallies = tables.sums[item], tables.tallies[item]
            if tallies[CURSOR]:
                first, stop = tallies[CURSOR] - tallies[OCCURRENCES], tallies[CURSOR]
                push(work, item, depth + 1, first, stop, free, tallies[EXTENT], sums[SUBTREE])
            tables.local[item] = -1.0
            sums[UTILITY] = sums[SUBTREE] = 0.0
            tallies[COUNT] = tallies[OCCURRENCES] = tallies[EXTENT] = tallies[CURSOR] = 0


def _implied(data: WeightedBaskets, base: float, goal: Goal, itemset: Array) -> int:
    """How many subsets of an itemset reach the floor in the baskets that hold all of it."""
    owners, inside = data.owners(), np.isin(data.items, itemset)
    holds = np.bincount(owners[inside], minlength=len(data)) == len(itemset)
    if data.values[inside].min() < 0:
        return 0
    shares = np.sort(data.totals(data.values * (inside & holds[owners]))[itemset])
    slack = base * holds.sum() + shares.sum() - goal.floor
    spared = min(int((shares.cumsum() <= slack).sum()), len(itemset) - goal.shortest)
    paired = goal.shortest == 1 and 2 * slack >= shares.sum()  # a subset or its complement does
    return 1 << (max(spared, len(itemset) - 2) if paired else spared)


def _narrowed(data: WeightedBaskets, base: float, goal: Goal) -> tuple[WeightedBaskets, Goal]:
    """Drop the baskets that are too short, and start from the utility of the last best item."""
    if goal.shortest > 1:
        rows = np.flatnonzero(np.diff(data.offsets) >= goal.shortest)
        offsets, kept = gather(data.offsets, rows)
        return data.changed(data.items[kept], offsets, data.values[kept]), goal
    if goal.top:
        counts = np.bincount(data.items, minlength=len(data.labels))
        singles = np.sort((data.totals(data.values) + base * counts)[counts >= goal.least])
        if len(singles) >= goal.top:
            last = float(singles[-goal.top])
            goal = goal._replace(floor=max(goal.floor, last - 1e-9 * abs(last)))
    return data, goal


def additive(run: Run, data: WeightedBaskets, base: float, goal: Goal) -> Found:
    """Itemsets by the sum, over the baskets that hold them, of `base` and their items' values.

    Each basket must have its codes in ascending order, and the search is fastest when they rise
    with the items' `weights`.
    """
    data, goal = _narrowed(data, base, goal)
    items, total = len(data.labels), len(data)
    bounds = np.bincount(data.owners(), np.maximum(data.values, 0), total) + base
    ints = arena(data.offsets, data.items, -1, row_starts(data.offsets))
    floats = arena(data.offsets, data.values, base, bounds)

    def start() -> Callable[[Work], None]:
        tables = _Tables(
            np.full(items, -1.0),
            np.zeros((items, 2)),
            np.zeros((items, 4), np.int64),
            np.empty(items + 1, np.int64),
            np.empty(total + 1, np.int64),
            np.empty(4 * total + 4, np.int32),
        )
        return lambda work: run.kernel(_search)(run.control, work, tables, goal)

    def implied(itemset: Array) -> int:
        return _implied(data, base, goal, itemset)

    plan = Search(ints, floats, total, items, goal.longest, start, implied, "itemsets", ADVICE)
    return grow(run, plan, goal.floor, goal.top)


def weights(data: WeightedBaskets, base: float) -> Array:
    """For each item, the utility of all the baskets that hold it."""
    owners = data.owners()
    return data.totals((np.bincount(owners, np.maximum(data.values, 0), len(data)) + base)[owners])
