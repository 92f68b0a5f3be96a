"""The kernels that split itemsets into rules."""

from typing import NamedTuple

import numpy as np

from adsum_miners.association.subsets import Counts, expect, look_up
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import stopped

Tree = tuple[Array, Array, Array]  # the parents, codes and nodes of an `ItemTree`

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
def _unpack(tree: Tree, row: int, table: Counts, scratch: Array) -> tuple[int, int]:
    """Put an itemset in `scratch`, all on the left. Gives its length and its fingerprint."""
    parents, codes, nodes = tree
    node, length, whole = nodes[row], 0, 0
    while node >= 0:
        code = scratch[0, length] = codes[np.uint64(node)]
        scratch[1, length] = _LEFT
        whole ^= table.keys[np.uint64(code)]
        node = parents[np.uint64(node)]
        length += 1
    return length, whole


@lean_kernel
def surely_too_many(
    control: Array, tree: Tree, counts: Array, table: Counts, demands: Demands, scratch: Array
) -> bool:
    """Whether a quick lower bound on the number of rules passes the limit, lift aside.

    If a few items of an itemset imply all the others, each subset of those is a consequent.
    """
    bound = 0
    for row in range(len(counts)):
        length, _ = _unpack(tree, row, table, scratch)
        items, sides, chosen = scratch[0, :length], scratch[1], 0
        for others in range(length - 1, 0, -1):
            sides[others] = _RIGHT
            chosen ^= table.keys[items[others]]
            holders = look_up(table, chosen, items, sides, _RIGHT)
            if holders and counts[row] / holders >= demands.min_confidence:
                bound += (1 << min(others, demands.max_consequent, 40)) - 1
                break
        if bound > demands.limit or stopped(control):
            break
    return bound > demands.limit


@lean_kernel
def split(
    control: Array,
    tree: Tree,
    counts: Array,
    table: Counts,
    demands: Demands,
    output: Output,
) -> tuple[int, int]:
    """Find the rules of some itemsets. Gives their number and the sum of consequents' lengths.

    Moving an item to the consequent never raises confidence. So a consequent grows, depth first,
    only while its rule holds, and only by items that passed as consequents on their own.
    """
    rules, consequents, scratch = output
    sides, movable, stack = scratch[1], scratch[2], scratch[3]
    size = written = 0
    for row in range(len(counts)):
        if counts[row] < demands.min_count:
            continue
        length, whole = _unpack(tree, row, table, scratch)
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
