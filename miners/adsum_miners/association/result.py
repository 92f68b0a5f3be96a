"""Rules with their measures, and recommendations."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from adsum_miners.columns import ItemLists, ItemTree, Packed, owners_of
from adsum_miners.frequent.constraints import item_set
from adsum_miners.jit import Array
from adsum_miners.results import Result
from adsum_miners.thresholds import one_of, whole

if TYPE_CHECKING:
    import pandas as pd

MEASURES = ("confidence", "lift", "leverage", "conviction", "support")


class Rule(NamedTuple):
    """`antecedent` ⇒ `consequent`. `count` and `support` are those of both sides together."""

    antecedent: tuple[Hashable, ...]
    consequent: tuple[Hashable, ...]
    count: int  # type: ignore[assignment]
    support: float
    confidence: float
    lift: float
    leverage: float
    conviction: float


class Recommendation(NamedTuple):
    """An item, the best rule that suggests it, and that rule's measure."""

    item: Hashable
    score: float
    rule: Rule


class Antecedents(Packed):
    """Each rule's itemset without its consequent."""

    def __init__(self, itemsets: ItemTree, consequents: ItemLists) -> None:
        self.itemsets, self.consequents, self.labels = itemsets, consequents, itemsets.labels

    def __len__(self) -> int:
        return len(self.itemsets)

    def take(self, rows: Array) -> Antecedents:
        return Antecedents(self.itemsets.take(rows), self.consequents.take(rows))

    def flat(self) -> ItemLists:
        both, right = self.itemsets.flat(), self.consequents
        moved = np.isin(*(owners_of(side.offsets) << 32 | side.codes for side in (both, right)))
        return ItemLists(both.offsets - right.offsets, both.codes[~moved], self.labels)


class Rules(Result[Rule]):
    """Rules ranked by one measure; ties go to the more frequent rule, then to the shorter."""

    row = Rule

    def __init__(self, antecedents: Antecedents, counts: Array, total: int, by: str) -> None:
        """`counts` has three rows: of each rule's itemset, its antecedent and its consequent."""
        sides: dict[str, Any] = {"antecedent": antecedents, "consequent": antecedents.consequents}
        super().__init__(sides | dict(zip(("count", "left", "right"), counts, strict=True)))
        self.total = total
        self.rank_by = by

    def _stored(self, name: str) -> Any:
        if name not in MEASURES:
            return super()._stored(name)
        # Each measure is one division of exact products, so equal ratios give equal numbers.
        both, left, right = (self._stored(side) for side in ("count", "left", "right"))
        total = np.int64(max(self.total, 1))
        match name:
            case "support":
                return both / total
            case "confidence":
                return np.divide(both, left)
            case "lift":
                return both * total / np.multiply(left, right, dtype=np.int64)
            case "leverage":
                return (both * total - np.multiply(left, right, dtype=np.int64)) / total**2
        misses = np.subtract(left, both) * total
        endless = np.full(len(self), np.inf)
        return np.divide(left * (total - right), misses, out=endless, where=misses > 0)

    def _ties(self, rows: Array) -> Array:
        rows = super()._ties(rows)
        return rows.take(np.argsort(-self._stored("count")[rows], kind="stable"))

    def best_rows(self, top: int) -> Array:
        """Where the `top` best rules are stored."""
        values, counts = self._stored(self.rank_by), self._stored("count")
        least = np.partition(values, -top)[-top]
        above, tied = values > least, values == least
        missing = top - int(above.sum())
        tied &= counts >= np.partition(counts[tied], -missing)[-missing]
        return self._rank(np.flatnonzero(above | tied))[:top]

    def _best(self, count: int) -> Array:
        few = 0 < count * 64 < len(self) and self._order is None and not self._ranked
        return self.best_rows(count) if few and count <= 1000 else super()._best(count)

    def ranked_by(self, measure: str) -> Rules:
        """The same rules, ranked by another of `MEASURES`."""
        counts = np.array([self._stored(name) for name in ("count", "left", "right")])
        return Rules(
            self._stored("antecedent"), counts, self.total, one_of("by", measure, MEASURES)
        )

    def recommend(self, basket: Iterable[Hashable], top: int = 5) -> list[Recommendation]:
        """The items that the basket lacks, by the best rule whose antecedent the basket holds."""
        top = whole("top", top)
        held = item_set(basket)
        antecedents: Antecedents = self._stored("antecedent")
        lacking = np.array([label not in held for label in antecedents.labels], bool)
        consequents = antecedents.consequents
        new = np.add.reduceat(lacking[consequents.codes], consequents.offsets[:-1], dtype=np.int32)
        rows = np.flatnonzero((new > 0) & (new == antecedents.itemsets.count_marked(lacking)))
        best: dict[Hashable, Recommendation] = {}
        for rule in self._take(self._rank(rows)):
            for item in rule.consequent:
                if item not in held:
                    best.setdefault(item, Recommendation(item, getattr(rule, self.rank_by), rule))
            if len(best) >= top:
                break
        return list(best.values())[:top]

    def to_mlxtend(self) -> pd.DataFrame:
        """A pandas frame with the columns of mlxtend's `association_rules` for these measures."""
        ranked = self[:]
        frame = ranked.to_pandas()
        return frame[[]].assign(
            antecedents=frame["antecedent"].map(frozenset),
            consequents=frame["consequent"].map(frozenset),
            **{
                "antecedent support": ranked._stored("left") / max(self.total, 1),
                "consequent support": ranked._stored("right") / max(self.total, 1),
            },
            **{name: frame[name] for name in self.fields[3:]},
        )
