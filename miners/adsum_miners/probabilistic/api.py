"""The functions `uncertain`, `most_probable` and `support_distribution`."""

import math
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from adsum_miners.columns import ItemLists, inverse, label_order, offsets_of
from adsum_miners.jit import compiled
from adsum_miners.probabilistic.frequentness import PAD, TINY, distribute
from adsum_miners.probabilistic.growth import above
from adsum_miners.probabilistic.incremental import BestFirst
from adsum_miners.probabilistic.result import (
    SupportDistribution,
    UncertainItemset,
    UncertainItemsets,
    rounded,
)
from adsum_miners.projection import Found
from adsum_miners.running import SMALL, Progress, Run, execute
from adsum_miners.thresholds import least_count, share, whole
from adsum_miners.weighted import WeightedBaskets


def uncertain(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: float | None = None,
    min_probability: float | None = None,
    top: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    basket: str | None = None,
    item: str | None = None,
    value: str | None = None,
    progress: Progress | None = None,
) -> UncertainItemsets:
    """Frequent itemsets in baskets that map each item to the probability that it is there.

    By default, those whose expected support reaches `min_count`, or a share `min_support` of the
    baskets. With `min_probability`, those whose support reaches it at least that probably; with
    `top`, the most probable. `basket`, `item` and `value` name the columns of a long frame.
    """
    encoded = _encode(data, basket, item, value)
    lengths = _lengths(encoded, min_length, max_length)
    least = 0.0 if min_probability is None else share("min_probability", min_probability)
    if top is not None:
        count = _count(len(encoded), min_support, min_count)
        best = list(islice(BestFirst(encoded, count, least, lengths, progress), whole("top", top)))
        expected, probabilities = np.array([row[1:] for row in best]).reshape(-1, 2).T.copy()
        items = ItemLists.of([row[0] for row in best], encoded.labels)
        return UncertainItemsets(items, expected, probabilities, len(encoded))
    threshold = (_count if least else _expected)(len(encoded), min_support, min_count)

    def search(run: Run) -> Found:
        return above(run, encoded, threshold, least, lengths)

    found = execute(search, size=len(encoded.items), progress=progress)
    items = ItemLists(offsets_of(found.lengths), found.codes, encoded.labels)
    return UncertainItemsets(items, found.values, found.extras if least else None, len(encoded))


def most_probable(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    basket: str | None = None,
    item: str | None = None,
    value: str | None = None,
    progress: Progress | None = None,
) -> Iterator[UncertainItemset]:
    """Each itemset that can be frequent, the most probable first, found only when asked for."""
    encoded = _encode(data, basket, item, value)
    count = _count(len(encoded), min_support, min_count)
    search = BestFirst(encoded, count, 0.0, _lengths(encoded, min_length, max_length), progress)
    labels, places = encoded.labels, inverse(label_order(encoded.labels)).tolist()
    return (
        UncertainItemset(
            tuple(labels[c] for c in sorted(codes, key=places.__getitem__)),
            *rounded(np.array(figures)).tolist(),
        )
        for codes, *figures in search
    )


def support_distribution(
    data: Any,
    items: Iterable[Hashable],
    *,
    basket: str | None = None,
    item: str | None = None,
    value: str | None = None,
) -> SupportDistribution:
    """The probability of each support of an itemset, from 0 to the number of baskets."""
    encoded = _encode(data, basket, item, value)
    wanted = {items} if isinstance(items, str) or not isinstance(items, Iterable) else set(items)
    if unknown := wanted.difference(encoded.labels):
        raise ValueError(f"no basket has the item {unknown.pop()!r}")
    held = encoded.only(
        np.array([label in wanted for label in encoded.labels], bool)[encoded.items]
    )
    starts = held.offsets[:-1][np.diff(held.offsets) == len(wanted)]
    chances = held.values[starts[:, None] + np.arange(len(wanted))].prod(axis=1)
    table = np.empty((2, len(encoded) + 1 + 3 * PAD))
    fill = compiled(distribute) if len(chances) > SMALL // 10 else distribute
    fill(chances, len(encoded) + 1, True, TINY, table)
    return SupportDistribution(table[0, PAD : -2 * PAD].copy(), float(rounded(chances.sum())))


def _encode(data: Any, basket: str | None, item: str | None, value: str | None) -> WeightedBaskets:
    """Checked baskets, with codes that rise with expected support and within each basket."""
    if basket is not None and item is not None and value is None:
        raise ValueError("name the column of the probabilities with value=")
    encoded = WeightedBaskets.of(data, basket=basket, item=item, value=value)
    encoded.refuse((encoded.values < 0) | (encoded.values > 1), "is no probability from 0 to 1")
    encoded, repeats = encoded.recoded(np.argsort(encoded.totals(encoded.values), kind="stable"))
    if repeats.any():
        differs = np.diff(encoded.values, prepend=0) != 0
        encoded.refuse(repeats & differs, "is its second probability there")
    return encoded.only(~repeats & (encoded.values > 0))


def _lengths(data: WeightedBaskets, min_length: int, max_length: int | None) -> range:
    shortest, longest = whole("min_length", min_length), int(np.diff(data.offsets).max(initial=1))
    if max_length is not None:
        longest = min(longest, whole("max_length", max_length, least=shortest))
    return range(shortest, longest + 1)


def _count(total: int, min_support: float | None, min_count: Any) -> int:
    return least_count(total, min_support, min_count)


def _expected(total: int, min_support: float | None, min_count: float | None) -> float:
    """An expected support need not be whole, so neither is its threshold rounded up."""
    if min_support is None and isinstance(min_count, Real) and 0 < min_count < math.inf:
        return float(min_count)
    count = _count(total, min_support, min_count)
    return count if min_support is None else share("min_support", min_support) * total
