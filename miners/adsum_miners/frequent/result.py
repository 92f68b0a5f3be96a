"""Itemsets with their counts."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any, NamedTuple

from adsum_miners.columns import Column
from adsum_miners.jit import Array
from adsum_miners.results import Result

if TYPE_CHECKING:
    import pandas as pd


class Itemset(NamedTuple):
    """Items in the order of their labels, the baskets that hold them all, and their share."""

    items: tuple[Hashable, ...]
    count: int  # type: ignore[assignment]
    support: float


class Itemsets(Result[Itemset]):
    """Itemsets, the most frequent first. `total` is the number of baskets that were mined."""

    row = Itemset
    rank_by = "count"

    def __init__(self, items: Column, counts: Array, total: int) -> None:
        super().__init__({"items": items, "count": counts})
        self.total = total

    def _stored(self, name: str) -> Any:
        if name == "support":
            return self._stored("count") / max(self.total, 1)
        return super()._stored(name)

    @property
    def counts(self) -> Array:
        """The count of each itemset."""
        counts: Array = self.column("count")
        return counts

    @property
    def supports(self) -> Array:
        """The support of each itemset."""
        return self.counts / max(self.total, 1)

    def to_dict(self) -> dict[frozenset[Hashable], int]:
        """The count of each itemset, by its items."""
        return {frozenset(row.items): row.count for row in self}

    def to_mlxtend(self) -> "pd.DataFrame":
        """A pandas frame with mlxtend's columns: `support`, and `itemsets` as frozensets."""
        frame = self.to_pandas()
        return frame[["support"]].assign(itemsets=frame["items"].map(frozenset))
