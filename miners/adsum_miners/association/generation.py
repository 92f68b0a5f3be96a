"""The kernel that splits itemsets into rules."""

from typing import NamedTuple

import numpy as np

from adsum_miners.association.subsets import Counts, expect, look_up
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import stopped

UNKNOWN_SUBSET = -1
_LEFT, _RIGHT = 0, 1


class Demands(NamedTuple):
    min_confidence: float
    min_lift: float
    min_count: int
    max_consequent: int
    total: int
    limit: int  # stop counting above this many rules


class Output(NamedTuple):
    """Room for rules. What does not fit is counted all the same."""

    rules: Array  # the itemset's row, the two sides' counts, and the consequent's length
    consequents: Array
    scratch: Array  # a row each for an itemset's items, their sides, and the search's stack


@lean_kernel
def _floods(table: Counts, demands: Demands, items: Array, sides: Array, count: int) -> bool:
    """Whether one item implies so many others that their subsets alone are too many rules."""
    if (
        demands.min_lift > 0
        or 2.0 ** min(len(items) - 1, demands.max_consequent, 64) <= demands.limit
    ):
        return False
    for position in range(len(items)):
        sides[position] = _RIGHT
        alone = look_up(table, table.keys[items[position]], items, sides, _RIGHT)
        sides[position] = _LEFT
        if alone and count / alone >= demands.min_confidence:
            return True
    return False


@lean_kernel
def split(
    control: Array,
    tree: tuple[Array, Array, Array],
    counts: Array,
    table: Counts,
    demands: Demands,
    output: Output,
) -> tuple[int, int]:
    """Find the rules of some itemsets. Gives their number and the sum of consequents' lengths.

    Moving an item to the consequent never raises confidence. So a consequent grows, depth first,
    only while its rule holds, and only by items that passed as consequents on their own.
    """
    parents, codes, nodes = tree
    rules, consequents, scratch = output
    sides, movable, stack = scratch[1], scratch[2], scratch[3]
    size = written = 0
    for row in range(len(nodes)):
        if counts[row] < demands.min_count:
            continue
        node, length, whole = nodes[row], 0, 0
        while node >= 0:
            code = scratch[0, length] = codes[np.uint64(node)]
            whole ^= table.keys[np.uint64(code)]
            sides[length] = _LEFT
            node = parents[np.uint64(node)]
            length += 1
        items, count = scratch[0, :length], counts[row]
        longest = min(demands.max_consequent, length - 1)

        for position in range(length):
            expect(table, whole ^ table.keys[np.uint64(items[position])])
        choices = 0
        for position in range(length if longest else 0):
            sides[position] = _RIGHT
            left = look_up(table, whole ^ table.keys[items[position]], items, sides, _LEFT)
            sides[position] = _LEFT
            if left < count:
                return UNKNOWN_SUBSET, 0
            movable[choices] = position
            choices += int(count / left >= demands.min_confidence)

        if length > 24 and _floods(table, demands, items, sides, count):
            return demands.limit + 1, written

        depth = choice = moved = 0
        while choice < choices or depth:
            if choice < choices and depth < longest:
                if size > demands.limit or stopped(control):
                    return size, written
                stack[depth] = choice
                depth += 1
                sides[movable[choice]] = _RIGHT
                moved ^= table.keys[items[movable[choice]]]
                choice += 1
                left = look_up(table, whole ^ moved, items, sides, _LEFT)
                if left < count:
                    return UNKNOWN_SUBSET, 0
                if count / left >= demands.min_confidence:
                    right = look_up(table, moved, items, sides, _RIGHT)
                    if right < count:
                        return UNKNOWN_SUBSET, 0
                    if int(count) * demands.total / (left * right) >= demands.min_lift:
                        if size < len(rules) and written + depth <= len(consequents):
                            rules[size, 0], rules[size, 1] = row, left
                            rules[size, 2], rules[size, 3] = right, depth
                            for level in range(depth):
                                consequents[written + level] = items[movable[stack[level]]]
                        size += 1
                        written += depth
                    continue
            depth -= 1
            choice = stack[depth]
            sides[movable[choice]] = _LEFT
            moved ^= table.keys[items[movable[choice]]]
            choice += 1
    return size, written
