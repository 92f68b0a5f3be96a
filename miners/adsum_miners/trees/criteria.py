"""How good a test is: entropy or the Gini index, for cuts and for groups of categories.

Impurity is kept as a mass, the usual figure times the weight of the records. The gain of a test is
then a plain difference, which is already scaled down by the share of missing values.
"""

import math
from typing import NamedTuple

import numpy as np

from adsum_miners.jit import Array, lean_kernel
from adsum_miners.trees.frontier import Scan

# The best test found for one attribute at one node. SPREAD is Σ w log w over the weights of its
# branches; for a cut, just the weight below it. TRIED is the number of cuts, or of categories, that
# it was chosen from.
GAIN, CUT, SPREAD, TRIED = range(4)
NO_TEST = (-1.0, np.nan, 0.0, 0.0)
SLACK = 1e-9  # what rounding may do to sums of fractional weights
EXHAUSTIVE = 10  # up to this many categories, every way to make two groups is tried


class Scratch(NamedTuple):
    """Room for `try_categories`: two arrays by class, and two by category."""

    known: Array
    side: Array
    present: Array
    shares: Array

    @classmethod
    def of(cls, categories: int, classes: int) -> Scratch:
        by_category = np.empty(categories, np.int64), np.empty(categories)
        return cls(np.empty(classes), np.empty(classes), *by_category)


@lean_kernel
def _weight(counts: Array) -> float:
    weight = 0.0
    for count in counts:
        weight += count
    return weight


@lean_kernel
def _term(weight: float, gini: bool) -> float:
    if gini:
        return weight * weight
    return weight * math.log2(weight) if weight > SLACK else 0.0


@lean_kernel
def _mass(weight: float, terms: float, gini: bool) -> float:
    return weight - terms / weight if gini else _term(weight, False) - terms


@lean_kernel
def _impurity(counts: Array, gini: bool) -> float:
    weight = terms = 0.0
    for count in counts:
        weight += count
        terms += _term(count, gini)
    return _mass(weight, terms, gini) if weight > SLACK else 0.0


@lean_kernel
def _two_way(left: Array, known: Array, least: float, gini: bool) -> float:
    """The impurity after `left` is split off `known`; infinite if a side is too light."""
    left_weight = right_weight = left_terms = right_terms = 0.0
    for label in range(len(left)):
        right = known[label] - left[label]
        left_weight += left[label]
        right_weight += right
        left_terms += _term(left[label], gini)
        right_terms += _term(right, gini)
    if min(left_weight, right_weight) < least - SLACK:
        return math.inf
    return _mass(left_weight, left_terms, gini) + _mass(right_weight, right_terms, gini)


@lean_kernel
def _rounded(gain: float) -> float:
    """Equal gains stay equal, in whichever order their weights were summed."""
    return max(0.0, float(np.rint(gain * 2.0**24)) / 2.0**24)


@lean_kernel
def try_cut(
    state: Scan, node: int, row: int, ranked: Array, previous: int, rank: int, bests: Array
) -> None:
    """Keep the cut between two neighbouring ranks if it beats the best so far."""
    if previous < 0:
        return
    below, known, best = state.below[node, row], state.known[node, row], bests[node, row]
    gain = state.whole[node, row] - _two_way(below, known, state.least[node, row], state.gini)
    if gain == -math.inf:
        return
    best[TRIED] += 1
    if gain > best[GAIN] and _rounded(gain) > best[GAIN]:
        lower, upper = ranked[row, previous], ranked[row, rank]
        middle = lower / 2 + upper / 2
        best[GAIN], best[CUT], best[SPREAD] = _rounded(gain), lower, _weight(below)
        if lower < middle < upper:
            best[CUT] = middle


@lean_kernel
def impurities(known: Array, gini: bool, wholes: Array) -> None:
    """The impurity of the class counts of each node and attribute."""
    for node in range(known.shape[0]):
        for attribute in range(known.shape[1]):
            wholes[node, attribute] = _impurity(known[node, attribute], gini)


@lean_kernel
def _branch_for_each(matrix: Array, present: Array, least: float, route: Array) -> float:
    """The entropy left by a branch for each category, if two of them are heavy enough."""
    after, heavy = 0.0, 0
    for branch in range(len(present)):
        route[present[branch]] = branch
        after += _impurity(matrix[present[branch]], False)
        heavy += int(_weight(matrix[present[branch]]) >= least - SLACK)
    return after if heavy >= 2 else math.inf


@lean_kernel
def _move(counts: Array, sign: int, side: Array) -> None:
    for label in range(len(side)):
        side[label] += sign * counts[label]


@lean_kernel
def _any_groups(
    matrix: Array, present: Array, least: float, route: Array, scratch: Scratch
) -> float:
    """The lowest Gini impurity of all groupings, visited so that each step moves one category."""
    lowest, winner, known, side = math.inf, 0, scratch.known, scratch.side
    side[:] = 0.0
    for step in range(1, 1 << (len(present) - 1)):
        members, moved = step ^ (step >> 1), 0
        while not step >> moved & 1:
            moved += 1
        _move(matrix[present[moved]], 1 if members >> moved & 1 else -1, side)
        after = _two_way(side, known, least, True)
        if after < lowest:
            lowest, winner = after, members
    for position in range(len(present)):
        route[present[position]] = winner >> position & 1
    return lowest


@lean_kernel
def _sort(categories: Array, keys: Array) -> None:
    """Shell's sort, which compiles in a small part of the time of NumPy's."""
    gap = len(categories)
    while gap > 1:
        gap = gap // 3 + 1 if gap > 2 else 1
        for end in range(gap, len(categories)):
            category, at = categories[end], end
            while at >= gap and keys[categories[at - gap]] > keys[category]:
                categories[at] = categories[at - gap]
                at -= gap
            categories[at] = category


@lean_kernel
def _ordered_groups(
    matrix: Array, present: Array, least: float, route: Array, scratch: Scratch
) -> float:
    """The lowest Gini impurity of a cut in the categories, ordered by their share of a class.

    With two classes the best of all groupings is among these.
    """
    lowest, known, side = math.inf, scratch.known, scratch.side
    for label in range(1 if len(known) == 2 else len(known)):
        for category in present:
            scratch.shares[category] = matrix[category, label] / _weight(matrix[category])
        _sort(present, scratch.shares)
        side[:] = 0.0
        last = -1
        for position in range(len(present) - 1):
            _move(matrix[present[position]], 1, side)
            after = _two_way(side, known, least, True)
            if after < lowest:
                lowest, last = after, position
        for position in range(len(present) if last >= 0 else 0):
            route[present[position]] = int(position > last)
    return lowest


@lean_kernel
def try_categories(
    counts: Array,
    starts: Array,
    least: float,
    gini: bool,
    scratch: Scratch,
    best: Array,
    routes: Array,
) -> None:
    """The test of each categorical attribute at each node, from its counts by category and class.

    The Gini index makes two groups, and entropy a branch for each category.
    """
    known = scratch.known
    for node in range(len(counts)):
        matrix, route = counts[node], routes[node]
        for attribute in range(len(starts) - 1):
            known[:] = 0.0
            size, spread = 0, 0.0
            for category in range(starts[attribute], starts[attribute + 1]):
                weight = _weight(matrix[category])
                if weight > 0:
                    _move(matrix[category], 1, known)
                    spread += _term(weight, gini)
                    scratch.present[size] = category
                    size += 1
            if size < 2:
                continue
            present = scratch.present[:size]
            if not gini:
                after = _branch_for_each(matrix, present, least, route)
            elif size <= (5 if len(known) == 2 else EXHAUSTIVE):
                after = _any_groups(matrix, present, least, route, scratch)
            else:
                after = _ordered_groups(matrix, present, least, route, scratch)
            if after < math.inf:
                best[node, attribute, GAIN] = _rounded(_impurity(known, gini) - after)
                best[node, attribute, SPREAD] = spread
                best[node, attribute, TRIED] = size


def by_gain(best: Array) -> Array:
    """For each node the attribute with the highest gain, or -1 if none has a test."""
    gains = best[..., GAIN]
    return np.where(gains.max(axis=1) >= 0, gains.argmax(axis=1), -1)


def _terms(weights: Array) -> Array:
    terms: Array = weights * np.log2(np.maximum(weights, SLACK))
    return terms


def by_gain_ratio(best: Array, known: Array, total: Array, numeric: int) -> Array:
    """C4.5's choice: the highest gain ratio among the tests of at least average gain.

    A numeric test first pays for naming its cut. `known` is the weight that has a value, by node
    and attribute, and `total` is the weight of each node.
    """
    gains, total = best[..., GAIN].copy(), total[:, None]
    gains[:, :numeric] -= np.log2(np.maximum(best[:, :numeric, TRIED], 1))
    useful = gains > 0
    average = (gains * useful).sum(axis=1) / np.maximum(useful.sum(axis=1), 1)
    useful &= gains >= average[:, None] - 1e-3 * total
    spread, below = best[..., SPREAD].copy(), best[:, :numeric, SPREAD]
    spread[:, :numeric] = _terms(below) + _terms(known[:, :numeric] - below)
    information = _terms(total) - spread - _terms(total - known)
    ratios = np.where(useful, gains / np.maximum(information, SLACK), -1).round(9)
    return np.where(useful.any(axis=1), ratios.argmax(axis=1), -1)
