"""Builds a utility function that honours every rule, as a sum of small factors.

Features that bear on each other form a block. A cycle of preferences shows in the first block
that it changes, so each block is solved alone. A block is then weighted to outweigh whatever its
features can cost, as conditions, in the blocks after it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

from adsum_agents.imatch.preferences.rules import (
    Factor,
    Rule,
    has_cycle,
    influences,
    scope_of,
    tabulate,
    union,
)
from adsum_agents.imatch.preferences.statements import Contradiction

QUICK_TABLE = 12
"""Blocks of up to this many features are tabulated at once."""
LARGEST_TABLE = 16
"""Wider blocks must have a utility that is a sum of local terms."""


def build(rules: Sequence[Rule]) -> list[Factor]:
    """Factors whose sum rises along every rule."""
    reach = influences(rules)
    blocks: defaultdict[int, list[Rule]] = defaultdict(list)
    for rule in rules:
        blocks[reach[rule.flips & -rule.flips]].append(rule)
    factors: list[Factor] = []
    for behind in sorted(blocks, key=int.bit_count, reverse=True):
        flips = union(rule.flips for rule in blocks[behind])
        at_stake = sum(
            max(values.values()) - min(values.values())
            for scope, values in factors
            if scope & flips
        )
        weight = at_stake // 2 + 1  # within a block, each rule gains at least 2
        factors += [
            Factor(scope, {setting: weight * worth for setting, worth in values.items()})
            for scope, values in _solve(blocks[behind])
        ]
    return factors


def _solve(rules: Sequence[Rule]) -> list[Factor]:
    width = scope_of(rules).bit_count()
    if width > QUICK_TABLE and (factors := _solve_wide(rules)):
        return factors
    if width > LARGEST_TABLE:
        raise ValueError(
            f"{len(rules)} statements, from '{rules[0].statement}' on, tie {width} features so "
            f"closely that they cannot be split; the limit for that is {LARGEST_TABLE} features"
        )
    return [_table(rules)]


def _table(rules: Sequence[Rule]) -> Factor:
    if table := tabulate(rules):
        return table
    raise Contradiction(rule.statement for rule in _core(rules, lambda rest: not tabulate(rest)))


def _solve_wide(rules: Sequence[Rule]) -> list[Factor] | None:
    """Fit local terms, and add a wider term wherever a few rules need one."""
    from adsum_agents.imatch.preferences.linear import fit

    wider: set[int] = set()
    while not (factors := fit(rules, wider)):
        core = _core(rules, lambda rest: not fit(rest, wider))
        scope = scope_of(core)
        if scope.bit_count() > QUICK_TABLE or scope in wider:
            if has_cycle(core):
                raise Contradiction(rule.statement for rule in core)
            return None
        _table(core)
        wider.add(scope)
    return factors


def _core(rules: Sequence[Rule], fails: Callable[[Sequence[Rule]], bool]) -> list[Rule]:
    """A part of the rules that fails, and would not without any one of them."""
    core = list(rules)
    size = len(core)
    while size > 1:
        size = (size + 1) // 2
        for start in reversed(range(0, len(core), size)):
            rest = core[:start] + core[start + size :]
            if rest and fails(rest):
                core = rest
    return core
