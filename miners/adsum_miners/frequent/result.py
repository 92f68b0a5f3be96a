"""Itemsets with their counts."""

from collections.abc import Collection, Hashable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.columns import ItemLists, ItemTree
from adsum_miners.encoding import encode_lists
from adsum_miners.frequent.passes import Pass, explain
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
    """Itemsets, the most frequent first. `total` is the number of baskets that were mined.

    Rules need the counts of subsets. A `complete` result holds them all; any other looks them up in
    its `origin`, which is the baskets or a complete result.
    """

    row = Itemset
    rank_by = "count"

    def __init__(
        self,
        items: ItemTree,
        counts: Array,
        total: int,
        *,
        complete: bool = False,
        origin: Baskets | Itemsets | None = None,
        passes: tuple[Pass, ...] = (),
    ) -> None:
        super().__init__({"items": items, "count": counts})
        self.total = total
        self.complete = complete
        self.origin = origin
        self.passes = passes

    @classmethod
    def from_counts(cls, counts: Mapping[Any, int], total: int) -> Itemsets:
        """From the count of every frequent itemset, each given as a tuple or a frozenset."""
        rows: list[Collection[Any]] = list(counts)
        if not all(rows):
            raise ValueError("an itemset must have at least one item")
        items = ItemTree.of(ItemLists(*encode_lists(rows)))
        return cls(items, np.fromiter(counts.values(), np.int64, len(rows)), total, complete=True)

    def stored(self) -> tuple[ItemTree, Array]:
        """The itemsets and their counts in matching but arbitrary order, which costs no sorting."""
        return self._stored("items"), self._stored("count")

    def _stored(self, name: str) -> Any:
        if name == "support":
            return self._stored("count") / max(self.total, 1)
        return super()._stored(name)

    def _take(self, rows: Array) -> Self:
        part = super()._take(rows)
        if self.complete:
            part.complete, part.origin = False, self
        return part

    def first(self, top: int) -> Self:
        """`self[:top]`, for which only the itemsets tied for last place are ranked now."""
        counts = self._stored("count")
        if self._ranked or top >= len(self):
            return self[:top]
        last = np.partition(counts, -top)[-top]
        above = np.flatnonzero(counts > last)
        tied = self._ties(np.flatnonzero(counts == last))
        part = self._take(np.concatenate([above, tied[: top - len(above)]]))
        part._ranked = False
        return part

    @property
    def supports(self) -> Array:
        """The support of each itemset."""
        return self.counts / max(self.total, 1)

    def explain(self) -> str:
        """The candidates, survivors and scans of each pass of a classic algorithm."""
        return explain(self.passes)

    def to_dict(self) -> dict[frozenset[Hashable], int]:
        """The count of each itemset, by its items."""
        return {frozenset(row.items): row.count for row in self}

    def to_mlxtend(self) -> pd.DataFrame:
        """A pandas frame with mlxtend's columns: `support`, and `itemsets` as frozensets."""
        frame = self.to_pandas()
        return frame[["support"]].assign(itemsets=frame["items"].map(frozenset))
