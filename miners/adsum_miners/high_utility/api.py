"""The `utility` function."""

import math
from collections.abc import Hashable, Iterator, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.columns import ItemLists, label_order, offsets_of
from adsum_miners.high_utility.additive import additive, weights
from adsum_miners.high_utility.custom import UtilityFunction, custom
from adsum_miners.high_utility.goal import Goal
from adsum_miners.high_utility.result import UtilityItemsets
from adsum_miners.jit import Array
from adsum_miners.projection import Found
from adsum_miners.running import Progress, Run, execute
from adsum_miners.thresholds import least_count, one_of, whole
from adsum_miners.weighted import WeightedBaskets

MEASURES = ("profit", "revenue", "support")
Amounts = Mapping[Any, float]


def utility(
    data: Any,
    measure: str | UtilityFunction | None = None,
    *,
    min_utility: float | None = None,
    top: int | None = None,
    per_length: bool = False,
    prices: Amounts | None = None,
    profits: Amounts | None = None,
    upper_bound: UtilityFunction | None = None,
    min_support: float | None = None,
    min_count: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    basket: str | None = None,
    item: str | None = None,
    value: str | None = None,
    progress: Progress | None = None,
) -> UtilityItemsets:
    """The itemsets of at least `min_utility`, the `top` best, or with neither all, ranked.

    A basket maps items to quantities, or lists them. `measure` is one of:

    - `profit`, the default: quantity × `profits[item]`, summed over the baskets that hold the
      itemset. Without `profits`, the numbers in the baskets are the utilities.
    - `revenue`, the default when there are `prices`: the itemset's price × its count.
    - `support`: its count.
    - A function of the itemset and the list of baskets that hold it. `upper_bound` takes the same,
      and returns what neither the itemset nor any superset can exceed, which prunes the search.

    With `per_length`, `top` (by default 1) applies to each length. `basket`, `item` and `value`
    name the columns of a long frame.
    """
    measure = _checked(measure, prices, profits, upper_bound)
    number = isinstance(min_utility, Real | Decimal) and not isinstance(min_utility, bool)
    if min_utility is not None and not (number and math.isfinite(min_utility)):
        raise ValueError(f"min_utility must be a number, not {min_utility!r}")
    data = list(data) if isinstance(data, Iterator) else data
    encoded = WeightedBaskets.of(data, basket=basket, item=item, value=value)
    shortest = whole("min_length", min_length)
    longest = int(np.diff(encoded.offsets).max(initial=1))
    if max_length is not None:
        longest = min(longest, whole("max_length", max_length, least=shortest))
    goal = Goal(
        -math.inf if min_utility is None else float(min_utility),
        int(per_length) if top is None else whole("top", top),
        least_count(len(encoded), min_support, min_count, default=1),
        shortest,
        longest,
    )
    if isinstance(measure, str):
        return _built_in(
            encoded, measure, profits if prices is None else prices, goal, per_length, progress
        )
    encoded = _summed(encoded, label_order(encoded.labels))
    if isinstance(data, Baskets):
        data = list(map(frozenset, data.tolist()))
    baskets = data if isinstance(data, list | tuple) else encoded.tolist()
    return custom(encoded, baskets, measure, upper_bound, goal, per_length, progress)


def _checked(
    measure: str | UtilityFunction | None,
    prices: Amounts | None,
    profits: Amounts | None,
    upper_bound: UtilityFunction | None,
) -> str | UtilityFunction:
    if measure is None:
        measure = "profit" if prices is None else "revenue"
    if not callable(measure):
        measure = one_of("measure", measure, MEASURES)
    if (measure == "revenue") != (prices is not None):
        raise ValueError("the measure revenue needs prices, and no other takes them")
    if profits is not None and measure != "profit":
        raise ValueError("only the measure profit takes profits")
    if upper_bound is not None and not callable(measure):
        raise ValueError("upper_bound goes with a function of your own; the others have theirs")
    return measure


def _summed(data: WeightedBaskets, order: Array) -> WeightedBaskets:
    """Recoded in this order, with one entry for an item that a basket repeats."""
    data, repeats = data.recoded(order)
    if not repeats.any():
        return data
    sums, data = np.add.reduceat(data.values, np.flatnonzero(~repeats)), data.only(~repeats)
    return data.changed(data.items, data.offsets, sums)


def _amounts(data: WeightedBaskets, amounts: Amounts, what: str) -> Array:
    """The price or profit of each entry."""
    by_item, amounts = np.zeros(len(data.labels)), dict(amounts)
    for code in np.flatnonzero(np.bincount(data.items)).tolist():
        label: Hashable = data.labels[code]
        amount = amounts.get(label)
        if not isinstance(amount, Real | Decimal) or not math.isfinite(amount):
            problem = f"has no {what}" if amount is None else f"has the {what} {amount!r}"
            raise ValueError(f"item {label!r} {problem}; each item needs a number")
        by_item[code] = amount
    entries: Array = by_item[data.items]
    return entries


def _scale(values: Array) -> int | None:
    """A power of ten that makes all values whole, so that sums of money are exact."""
    for scale in (1, 100, 10**4, 10**6):
        scaled = np.abs(values) * scale
        if scaled.sum() < 2**53 and (np.abs(scaled - np.rint(scaled)) <= 1e-15 * scaled).all():
            return scale
    return None


def _built_in(
    data: WeightedBaskets,
    measure: str,
    amounts: Amounts | None,
    goal: Goal,
    per_length: bool,
    progress: Progress | None,
) -> UtilityItemsets:
    if measure != "profit":
        data = _summed(data, np.arange(len(data.labels)))
        data = data.only(data.values > 0)
    elif amounts is not None:
        data = data.only(data.values != 0)
    values = data.values if measure == "profit" else np.full(len(data.items), measure == "revenue")
    if amounts is not None:
        values = values * _amounts(data, amounts, "profit" if measure == "profit" else "price")
    values, base = values.astype(np.float64), float(measure == "support")
    if scale := _scale(values):
        values = np.rint(values * scale)
        goal = goal._replace(floor=float(Decimal(str(goal.floor)) * scale))
    else:
        goal = goal._replace(floor=goal.floor - 1e-12 * abs(goal.floor))
    data = data.changed(data.items, data.offsets, values)
    data = _summed(data, np.argsort(weights(data, base), kind="stable"))
    goals = [goal]
    if per_length and goal.shortest < goal.longest:
        lengths = range(goal.shortest, goal.longest + 1)
        goals = [goal._replace(shortest=length, longest=length) for length in lengths]

    def search(run: Run) -> Found:
        return Found.join([additive(run, data, base, each) for each in goals])

    found = execute(search, size=len(data.items), progress=progress)
    utilities = found.values.astype(np.int64) if scale == 1 else found.values / (scale or 1)
    items = ItemLists(offsets_of(found.lengths), found.codes, data.labels)
    return UtilityItemsets(items, utilities, found.extras.astype(np.int64), len(data))
