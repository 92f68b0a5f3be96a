"""Itemsets with their utilities."""

from collections.abc import Hashable
from typing import NamedTuple

from adsum_miners.columns import ItemLists
from adsum_miners.jit import Array
from adsum_miners.results import Result


class UtilityItemset(NamedTuple):
    """Items in the order of their labels, their utility, and the baskets that hold them all."""

    items: tuple[Hashable, ...]
    utility: float
    count: int  # type: ignore[assignment]


class UtilityItemsets(Result[UtilityItemset]):
    """Itemsets, the highest utility first. `total` is the number of baskets that were mined."""

    row = UtilityItemset
    rank_by = "utility"

    def __init__(self, items: ItemLists, utilities: Array, counts: Array, total: int) -> None:
        super().__init__({"items": items, "utility": utilities, "count": counts})
        self.total = total

    @property
    def utilities(self) -> Array:
        """The utility of each itemset; integers, if all the inputs were."""
        utilities: Array = self.column("utility")
        return utilities

    def to_dict(self) -> dict[frozenset[Hashable], float]:
        """The utility of each itemset, by its items."""
        return {frozenset(row.items): row.utility for row in self}
