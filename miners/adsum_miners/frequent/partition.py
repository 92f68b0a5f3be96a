"""What one site computes in FDM, the distributed Apriori of Cheung and others (1996).

An itemset that is frequent overall is frequent at some site, and so are its subsets there. So each
site makes candidates from the itemsets that were frequent both overall and at that site, proposes
those that are frequent in its own baskets, and counts what the other sites propose.
"""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import find_subsets, generate, group_starts, row_order
from adsum_miners.classics.counting import count
from adsum_miners.classics.levels import in_label_order, singles
from adsum_miners.columns import ItemLists
from adsum_miners.encoding import encode_lists
from adsum_miners.frequent.constraints import Constraints
from adsum_miners.frequent.engine import Engine
from adsum_miners.jit import Array
from adsum_miners.memory import row_limit
from adsum_miners.running import Progress, Run, execute

Known = tuple[ItemLists, Array]  # itemsets and their counts


def _of_length(known: Known, length: int) -> tuple[Array, Array]:
    itemsets, counts = known
    rows = np.flatnonzero(itemsets.lengths == length)
    return np.sort(itemsets.codes[itemsets.offsets[rows, None] + np.arange(length)]), counts[rows]


class Site:
    """One partition of the baskets. `total` is their number."""

    def __init__(self, baskets: Any) -> None:
        data = Baskets.of(baskets)
        self._baskets = in_label_order(data, data.item_counts())[0].sorted()
        self._code_of = {label: code for code, label in enumerate(self._baskets.labels)}
        self._labels = np.fromiter(self._code_of, object, len(self._code_of))
        self._remembered: tuple[int, Known | None] | None = None
        self.total = len(self._baskets)

    def propose(
        self,
        heavy: Sequence[Collection[Hashable]],
        least: int,
        total: int,
        *,
        progress: Progress | None = None,
    ) -> dict[tuple[Any, ...], int]:
        """The candidates from `heavy`, or else the single items, that are frequent here.

        An itemset is frequent here if its share of these baskets is at least `least / total`.
        Each comes with its count, and with its items in the order of their labels.
        """
        if len(set(map(len, heavy))) > 1:
            raise ValueError("candidates are made from itemsets of one length")
        own_least = max(1, -(-least * self.total // max(total, 1)))
        levels = [level for level, _, _ in self._levels(heavy)]
        if heavy and not levels:
            return {}

        def search(run: Run) -> tuple[Array, Array]:
            if not heavy:
                return singles(len(self._code_of)), self._baskets.item_counts()
            if known := self._frequent(run, own_least):
                candidates, counts = _of_length(known, levels[0].shape[1] + 1)
                wanted = (find_subsets(run, levels[0], candidates) >= 0).all(axis=1)
                return candidates[wanted], counts[wanted]
            run.total = self.total
            candidates = generate(run, levels[0]).rows
            return candidates, count(run, self._baskets, [candidates])[0]

        candidates, counts = execute(search, size=self._baskets.size, progress=progress)
        kept = counts >= own_least
        itemsets = zip(*self._labels[candidates[kept].T].tolist(), strict=True)
        return dict(zip(itemsets, counts[kept].tolist(), strict=True))

    def _frequent(self, run: Run, least: int) -> Known | None:
        """All that is frequent here, unless there is so much that only candidates are affordable.

        One search of the tuned engine then saves a scan in every pass.
        """
        remembered = self._remembered
        if remembered is None or remembered[0] != least:
            engine = Engine(run, Constraints().apply(self._baskets, least), "all")
            found = engine.mine(least, min(self._baskets.size, row_limit(1024)))
            self._remembered = remembered = least, found and (found[0].flat(), found[1])
        return remembered[1]

    def count(
        self, itemsets: Sequence[Collection[Hashable]], *, progress: Progress | None = None
    ) -> list[int]:
        """How many of these baskets hold each itemset, in one scan."""
        levels = list(self._levels(itemsets))

        def search(run: Run) -> list[Array]:
            run.total = self.total
            return count(run, self._baskets, [level for level, _, _ in levels])

        found = execute(search, size=self._baskets.size, progress=progress)
        counts = np.array([0 if itemset else self.total for itemset in itemsets], np.int64)
        for (_, asked, rows), level_counts in zip(levels, found, strict=True):
            counts[asked] = level_counts[rows]
        return list(counts.tolist())

    def _levels(
        self, itemsets: Sequence[Collection[Hashable]]
    ) -> Iterator[tuple[Array, Array, Array]]:
        """By length: a level of the itemsets whose items occur here, which, and their rows."""
        offsets, codes, labels = encode_lists(list(itemsets))
        own = np.array([self._code_of.get(label, -1) for label in labels], np.int32)[codes]
        for asked, positions in ItemLists(offsets, own, labels).by_length():
            matrix = np.sort(own[positions], axis=1)
            if (matrix[:, 1:] == matrix[:, :-1])[matrix[:, 1:] >= 0].any():
                raise ValueError("an itemset must not repeat an item")
            if matrix.size and (known := matrix[:, 0] >= 0).any():
                order = row_order(matrix[known])
                level = matrix[known][order]
                first = group_starts(level, level.shape[1])
                yield level[first], asked[known][order], first.cumsum() - 1
