"""Statements as moves between outcomes. An outcome is an integer with one bit for each feature."""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from adsum_agents.imatch.preferences.statements import Statement

SEARCH_BUDGET = 20_000
"""The most outcomes that one search visits."""


class Rule(NamedTuple):
    """An outcome that shows `worse` on the bits of `scope` improves when `flips` are flipped."""

    scope: int
    worse: int
    flips: int
    statement: Statement

    @classmethod
    def of(cls, statement: Statement, bit: Mapping[str, int]) -> Rule:
        """Compile a statement, given each feature's bit."""
        flips = sum(bit[name] for name, _ in statement.better)
        better = sum(bit[name] for name, value in statement.better + statement.when if value)
        return cls(sum(bit[name] for name in statement.features), better ^ flips, flips, statement)


class Factor(NamedTuple):
    """One term of a utility function: a value for each setting of the bits in `scope`."""

    scope: int
    values: Mapping[int, int]


class BudgetSpent(Exception):
    """A search stopped before it had an answer."""


def union(masks: Iterable[int]) -> int:
    """The bits that are in any mask."""
    return reduce(or_, masks, 0)


def scope_of(rules: Iterable[Rule]) -> int:
    """The bits that any rule reads."""
    return union(rule.scope for rule in rules)


def settings(mask: int) -> Iterator[int]:
    """Every way to set the bits of a mask."""
    setting = mask
    while setting:
        yield setting
        setting = (setting - 1) & mask
    yield 0


def bits(mask: int) -> Iterator[int]:
    """Each bit of a mask."""
    while mask:
        yield mask & -mask
        mask &= mask - 1


def independent_groups(rules: Iterable[Rule]) -> list[int]:
    """Split the features so that no rule reads from two groups."""
    groups: list[int] = []
    for rule in rules:
        joined = union(group for group in groups if group & rule.scope) | rule.scope
        groups = [group for group in groups if not group & joined] + [joined]
    return groups


def influences(rules: Sequence[Rule]) -> dict[int, int]:
    """For each feature, the features that bear on how it may change, itself included."""
    reach = {bit: bit for bit in bits(scope_of(rules))}
    for rule in rules:
        for bit in bits(rule.flips):
            reach[bit] |= rule.scope
    for via, behind in reach.items():
        for bit, mask in reach.items():
            if mask & via:
                reach[bit] = mask | behind
    return reach


def tabulate(rules: Sequence[Rule]) -> Factor | None:
    """Value each outcome by its longest chain down less its longest chain up; None for a cycle."""
    scope = scope_of(rules)
    above: defaultdict[int, list[int]] = defaultdict(list)
    waiting = dict.fromkeys(settings(scope), 0)
    for rule in rules:
        for rest in settings(scope & ~rule.scope):
            above[rest | rule.worse].append((rest | rule.worse) ^ rule.flips)
            waiting[(rest | rule.worse) ^ rule.flips] += 1
    down, up = dict.fromkeys(waiting, 0), dict.fromkeys(waiting, 0)
    order = [outcome for outcome, count in waiting.items() if not count]
    for outcome in order:
        for better in above[outcome]:
            down[better] = down[outcome] + 1  # the order is breadth first, so the last is longest
            waiting[better] -= 1
            if not waiting[better]:
                order.append(better)
    if len(order) < len(waiting):
        return None
    for outcome in reversed(order):
        up[outcome] = max((up[better] + 1 for better in above[outcome]), default=0)
    return Factor(scope, {outcome: down[outcome] - up[outcome] for outcome in order})


def has_cycle(rules: Sequence[Rule]) -> bool:
    """Look for a cycle among too many features to tabulate, setting each only when it is read."""
    queue = deque((rule.scope, rule.worse, rule.flips) for rule in rules)
    seen = set(queue)
    while queue and len(seen) < SEARCH_BUDGET * 5:
        known, start, flipped = queue.popleft()
        for rule in rules:
            if rule.flips & flipped and not (start ^ flipped ^ rule.worse) & rule.scope & known:
                if rule.flips == flipped:
                    return True
                path = (known | rule.scope, start | rule.worse & ~known, flipped ^ rule.flips)
                if path not in seen:
                    seen.add(path)
                    queue.append(path)
    return False


def improving_chain(
    rules: Sequence[Rule], factors: Sequence[Factor], start: int, goal: int
) -> list[Rule] | None:
    """Rules that lead from one outcome up to another, or None if none do.

    Utility rises along a chain, so outcomes that are worth as much as the goal are dead ends.
    """
    ceiling = value(factors, goal)
    came_by: dict[int, Rule | None] = {start: None}
    frontier = [(0, start)]
    while frontier and goal not in came_by:
        if len(came_by) > SEARCH_BUDGET:
            raise BudgetSpent
        _, outcome = heapq.heappop(frontier)
        if value(factors, outcome) >= ceiling:
            continue
        for rule in rules:
            if outcome & rule.scope == rule.worse and (step := outcome ^ rule.flips) not in came_by:
                came_by[step] = rule
                heapq.heappush(frontier, ((step ^ goal).bit_count(), step))
    if goal not in came_by:
        return None
    chain = []
    while last := came_by[goal]:
        chain.append(last)
        goal ^= last.flips
    return chain[::-1]


def value(factors: Iterable[Factor], outcome: int) -> int:
    """An outcome's utility."""
    return sum(values[outcome & scope] for scope, values in factors)
