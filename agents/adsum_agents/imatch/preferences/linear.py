"""A utility for a block too wide to tabulate, found by linear programming."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import coo_array

from adsum_agents.imatch.preferences.rules import Factor, Rule, bits, scope_of, settings


def fit(rules: Sequence[Rule], wider: Collection[int]) -> list[Factor] | None:
    """Factors under which each rule gains at least 2: one for each feature if that is enough,
    else also one for each conditional rule and each of the `wider` scopes.
    """
    single = set(bits(scope_of(rules)))
    joint = {rule.scope for rule in rules if rule.scope != rule.flips} | set(wider)
    return _fit(rules, single) or (_fit(rules, single | joint) if joint else None)


def _fit(rules: Sequence[Rule], scopes: Collection[int]) -> list[Factor] | None:
    column: defaultdict[tuple[int, int], int] = defaultdict(count().__next__)
    cells = [column[scope, setting] for scope in scopes for setting in settings(scope)]
    rows: list[dict[int, int]] = []
    limits: list[int] = []
    for number, rule in enumerate(rules):
        least_gains = {scope: column[scope, ~number] for scope in scopes if scope & rule.flips}
        for scope, least in least_gains.items():
            for rest in settings(scope & ~rule.scope):
                worse = rest | rule.worse & scope
                better = worse ^ rule.flips & scope
                rows.append({least: 1, column[scope, worse]: 1, column[scope, better]: -1})
                limits.append(0)
        rows.append(dict.fromkeys(least_gains.values(), -1))
        limits.append(-2 - len(least_gains))  # rounding costs at most 1 in each factor
    at, of, entries = zip(
        *((index, *entry) for index, row in enumerate(rows) for entry in row.items()), strict=True
    )
    is_cell = np.arange(len(column)) < len(cells)
    solution = linprog(
        is_cell.astype(float),
        coo_array((entries, (at, of)), shape=(len(rows), len(column))),
        limits,
        bounds=[(0 if cell else None, None) for cell in is_cell],
    )
    if not solution.success:
        return None
    return [
        Factor(scope, {each: round(solution.x[column[scope, each]]) for each in settings(scope)})
        for scope in scopes
    ]
