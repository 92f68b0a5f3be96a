"""All itemsets above a threshold, depth first on projected baskets.

A row's cells hold items and their probabilities, and it ends in -1. An occurrence holds the place
after a child's item, and the probability that the basket holds that child.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adsum_miners.jit import Array, lean_kernel
from adsum_miners.probabilistic.frequentness import PAD, frequentness, least_expected
from adsum_miners.projection import (
    DEPTH,
    END,
    FREE,
    START,
    TOKEN,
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

ROUNDING = 1e-12  # a sum this little below a threshold has met it


class Goal(NamedTuple):
    """With a `probability` above 0, `support` must be reached that probably."""

    expected: float
    support: int
    probability: float
    shortest: int
    longest: int


class _Tables(NamedTuple):
    expected: Array  # by item, as are the next three
    counts: Array
    cursors: Array
    extents: Array
    met: Array  # the items of the current node
    table: Array  # for `frequentness`


@lean_kernel
def _expect(work: Work, start: int, end: int, tables: _Tables) -> int:
    """Sum the expected support of each extension, and give the number of them."""
    met = 0
    for occurrence in range(start, end):
        at, chance = int(work.ints[occurrence]), work.floats[occurrence]
        while work.ints[at] >= 0:
            item = work.ints[at]
            if tables.counts[item] == 0:
                tables.met[met] = item
                met += 1
            tables.counts[item] += 1
            tables.expected[item] += chance * work.floats[at]
            at += 1
    return met


@lean_kernel
def _project(work: Work, start: int, end: int, free: int, tables: _Tables) -> int:
    """Copy the rows without their infrequent items, and list each child's occurrences in them."""
    ints, floats = work.ints, work.floats
    for occurrence in range(start, end):
        at, chance, first = int(ints[occurrence]), floats[occurrence], free
        while ints[at] >= 0:
            item = ints[at]
            ints[free], floats[free] = item, floats[at]
            free += int(tables.counts[item] > 0)
            at += 1
        for at in range(first, free):
            item, cursor = ints[at], tables.cursors[ints[at]]
            ints[cursor], floats[cursor] = at + 1, chance * floats[at]
            tables.cursors[item] = cursor + 1
            tables.extents[item] += free - at
        ints[free] = -1
        free += int(free > first)
    return free


@lean_kernel
def _search(control: Array, work: Work, tables: _Tables, goal: Goal) -> None:
    counts, met = tables.counts, tables.met
    while True:
        node = next_node(control, work, len(counts))
        if node < 0:
            return
        start, end = work.stack[node, START], work.stack[node, END]
        depth, free = work.stack[node, DEPTH], work.stack[node, FREE]
        if depth and goal.probability:
            expected = work.bounds[node]
            probability = frequentness(work.floats[start:end], expected, goal.support, tables.table)
            if probability < goal.probability:
                continue
            if depth >= goal.shortest:
                emit(work, depth - 1, work.stack[node, TOKEN], expected, probability)
            if depth == goal.longest:
                continue
        children = 0
        for item in met[: _expect(work, start, end, tables)]:
            if tables.expected[item] >= goal.expected and counts[item] >= goal.support:
                if not goal.probability and depth + 1 >= goal.shortest:
                    emit(work, depth, item, tables.expected[item], 0.0)
                tables.cursors[item], tables.extents[item] = free, 0
                free += counts[item]
                met[children] = item
                children += 1
            else:
                counts[item], tables.expected[item] = 0, 0.0
        deeper = children > 0 if goal.probability else children > 1 and depth + 1 < goal.longest
        if deeper:
            free = _project(work, start, end, free, tables)
        for child in range(children - 1, -1, -1):
            item = met[child]
            end, extent, expected = (
                tables.cursors[item],
                tables.extents[item],
                tables.expected[item],
            )
            if deeper and (goal.probability or extent > counts[item]):
                push(work, item, depth + 1, end - counts[item], end, free, extent, expected)
            counts[item], tables.expected[item] = 0, 0.0


def above(
    run: Run, data: WeightedBaskets, threshold: float, probability: float, lengths: range
) -> Found:
    """The itemsets whose support reaches `threshold` with that `probability`, or in expectation.

    Each basket must have its codes in ascending order. Gives expected supports and probabilities.
    """
    items, total = len(data.labels), len(data)
    goal = Goal(threshold * (1 - ROUNDING), 1, 0.0, lengths.start, lengths.stop - 1)
    if probability:
        count, probability = min(int(threshold), total + 1), probability * (1 - ROUNDING)
        expected = least_expected(count, probability)
        goal = goal._replace(expected=expected, support=count, probability=probability)

    def start() -> Callable[[Work], None]:
        counts, cursors, extents, met = np.zeros((4, items), np.int64)
        table = np.empty((2, goal.support + 3 * PAD))
        tables = _Tables(np.zeros(items), counts, cursors, extents, met, table)
        return lambda work: run.kernel(_search)(run.control, work, tables, goal)

    def implied(itemset: Array) -> int:
        return 1 << len(itemset) - goal.shortest

    ints = arena(data.offsets, data.items, -1, row_starts(data.offsets))
    floats = arena(data.offsets, data.values, 0, np.ones(total))
    advice = "raise min_support, or give top or max_length"
    return grow(
        run, Search(ints, floats, total, items, goal.longest, start, implied, "itemsets", advice), 0
    )
