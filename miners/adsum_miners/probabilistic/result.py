"""Itemsets with their expected supports and frequentness probabilities."""

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.columns import ItemLists
from adsum_miners.jit import Array
from adsum_miners.results import Result


def rounded(figures: Array) -> Array:
    """To 12 significant digits, so that 1.8 shows as that, and ties with any other 1.8."""
    scales = 10.0 ** (11 - np.floor(np.log10(figures.clip(1e-290))))
    result: Array = np.rint(figures * scales) / scales
    return result


class UncertainItemset(NamedTuple):
    """Items, their expected count, and the probability that their count reaches the threshold.

    The probability is None where only expected supports were asked for.
    """

    items: tuple[Hashable, ...]
    expected_support: float
    probability: float | None = None


class UncertainItemsets(Result[UncertainItemset]):
    """Itemsets, the most probable first; or, without probabilities, the highest expected first."""

    row = UncertainItemset

    def __init__(
        self, items: ItemLists, expected: Array, probabilities: Array | None, total: int
    ) -> None:
        columns: dict[str, Any] = {"items": items, "expected_support": rounded(expected)}
        if probabilities is not None:
            columns["probability"] = rounded(probabilities)
        super().__init__(columns)
        self.rank_by, self.total = list(columns)[-1], total

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self._columns)

    def _rank(self, rows: Array) -> Array:
        rows = super()._rank(rows)
        keys = [-self._stored(name)[rows] for name in self.fields[1:]]
        ranked: Array = rows[np.lexsort(keys)]
        return ranked

    def dicts(self) -> Iterator[dict[str, Any]]:
        for row in self:
            yield dict(zip(self.fields, (list(row.items), *row[1:]), strict=False))

    @property
    def expected_supports(self) -> Array:
        """The expected count of each itemset."""
        expected: Array = self.column("expected_support")
        return expected

    @property
    def counts(self) -> Array:
        """The same as `expected_supports`."""
        return self.expected_supports

    @property
    def probabilities(self) -> Array:
        """The frequentness probability of each itemset."""
        if "probability" not in self.fields:
            raise ValueError("probabilities are computed only with min_probability or top")
        probabilities: Array = self.column("probability")
        return probabilities

    def to_dict(self) -> dict[frozenset[Hashable], float]:
        """The figure that each itemset is ranked by, by its items."""
        return {frozenset(row.items): getattr(row, self.rank_by) for row in self}


class SupportDistribution(NamedTuple):
    """`probabilities[i]` is the probability that exactly `i` baskets hold an itemset."""

    probabilities: Array
    expected_support: float

    def at_least(self, count: int) -> float:
        """The frequentness probability: that `count` baskets or more hold the itemset."""
        return min(1.0, float(self.probabilities[max(count, 0) :].sum()))
