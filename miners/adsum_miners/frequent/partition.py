"""What one site computes in FDM, the distributed Apriori of Cheung and others (1996).

An itemset that is frequent overall is frequent at some site, and so are its subsets there. So each
site makes candidates from the itemsets that were frequent both overall and at that site, proposes
those that are frequent in its own baskets, and counts what the other sites propose.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import generate
from adsum_miners.classics.counting import count
from adsum_miners.classics.levels import in_label_order
from adsum_miners.columns import ItemLists
from adsum_miners.encoding import encode_lists
from adsum_miners.running import Progress, Run, execute


def locally_frequent(count: int, site_total: int, least: int, total: int) -> bool:
    """Whether a count in `site_total` baskets keeps pace with `least` in `total`, exactly."""
    return count > 0 and count * total >= least * site_total


def next_candidates(
    itemsets: Iterable[Collection[Hashable]], *, progress: Progress | None = None
) -> list[tuple[Hashable, ...]]:
    """The itemsets one item longer whose subsets are all given, each in the order of its labels."""
    rows = list(itemsets)
    if not rows:
        return []
    if len(set(map(len, rows))) > 1 or not rows[0]:
        raise ValueError("candidates are made from itemsets of one length, 1 or more")
    lists = ItemLists(*encode_lists(rows)).sorted()
    level = np.unique(lists.codes.reshape(len(rows), -1), axis=0)
    longer = execute(lambda run: generate(run, level).rows, size=level.size, progress=progress)
    offsets = np.arange(len(longer) + 1) * longer.shape[1]
    return ItemLists(offsets, longer.ravel(), lists.labels).tolist()


class Site:
    """One partition of the baskets. `total` is their number."""

    def __init__(self, baskets: Any) -> None:
        data = Baskets.of(baskets)
        self._baskets = in_label_order(data, data.item_counts())[0].sorted()
        self._code_of = {label: code for code, label in enumerate(self._baskets.labels)}
        self.total = len(self._baskets)

    def item_counts(self) -> dict[Hashable, int]:
        """The count of each item that occurs here."""
        return dict(zip(self._code_of, self._baskets.item_counts().tolist(), strict=True))

    def count(
        self, itemsets: Sequence[Collection[Hashable]], *, progress: Progress | None = None
    ) -> list[int]:
        """How many of these baskets hold each itemset, in one scan."""
        offsets, codes, labels = encode_lists(list(itemsets))
        own = np.array([self._code_of.get(label, -1) for label in labels], np.int32)[codes]
        counts = np.where(np.diff(offsets) == 0, self.total, 0)
        levels, targets = [], []
        for rows, positions in ItemLists(offsets, own, labels).by_length():
            matrix = np.sort(own[positions], axis=1)
            if (matrix[:, 1:] == matrix[:, :-1])[matrix[:, 1:] >= 0].any():
                raise ValueError("an itemset must not repeat an item")
            if matrix.size and (known := matrix[:, 0] >= 0).any():
                level, sources = np.unique(matrix[known], axis=0, return_inverse=True)
                levels.append(level)
                targets.append((rows[known], sources.ravel()))

        def search(run: Run) -> list[Any]:
            run.total = self.total
            return count(run, self._baskets, levels)

        found = execute(search, size=self._baskets.size, progress=progress)
        for (rows, sources), level_counts in zip(targets, found, strict=True):
            counts[rows] = level_counts[sources]
        return list(counts.tolist())
