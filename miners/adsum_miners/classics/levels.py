"""The frequent itemsets that a level-wise algorithm has found so far."""

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.candidates import find_subsets
from adsum_miners.columns import ItemTree, label_order
from adsum_miners.frequent.engine import ADVICE, ROW_BYTES, fatal_length
from adsum_miners.frequent.layout import count_items
from adsum_miners.frequent.passes import Pass
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import Run


def in_label_order(baskets: Baskets, counts: Array) -> tuple[Baskets, Array]:
    """The baskets with the items that occur numbered by label, and each one's previous code."""
    codes = label_order(baskets.labels)
    numbers = np.zeros(len(codes), np.int32)
    codes = codes[counts[codes] > 0]
    numbers[codes] = np.arange(len(codes))
    labels = [baskets.labels[code] for code in codes.tolist()]
    return Baskets(baskets.offsets, numbers.take(baskets.codes), labels), codes


@lean_kernel
def _narrow(offsets: Array, codes: Array, numbers: Array, starts: Array, kept: Array) -> int:
    baskets = 0
    for basket in range(len(offsets) - 1):
        size = starts[baskets]
        for position in range(offsets[basket], offsets[basket + 1]):
            number = kept[np.uint64(size)] = numbers[np.uint32(codes[np.uint64(position)])]
            size += int(number >= 0)
        starts[baskets + 1] = size
        baskets += int(size - starts[baskets] > 1)
    return baskets


def narrow(run: Run, baskets: Baskets, numbers: Array) -> Baskets:
    """The baskets with each code replaced by its number, and without those whose number is -1.

    A basket left with fewer than two items can hold no longer candidate, and is dropped.
    """
    starts, kept = np.zeros_like(baskets.offsets), np.empty_like(baskets.codes)
    size = run.kernel(_narrow)(baskets.offsets, baskets.codes, numbers, starts, kept)
    return Baskets(starts[: size + 1], kept[: starts[size]], baskets.labels)


def refuse_flood(baskets: Baskets, least: int, max_length: int) -> None:
    """Refuse at once if one frequent itemset, grown greedily, has more subsets than would fit.

    A level-wise search would fill the memory before it came to that itemset.
    """
    limit = row_limit(ROW_BYTES)
    for missing in range(fatal_length(1, max_length, limit), 0, -1):
        long = np.flatnonzero(np.diff(baskets.offsets) >= missing)
        if len(long) < least:
            return
        baskets = baskets.take(long)
        counts = baskets.item_counts()
        if (counts >= least).sum() < missing:
            return
        chosen = baskets.codes == counts.argmax()
        baskets = baskets.keep(~chosen).take(baskets.owners()[chosen])
    raise too_large(limit, "itemsets", f"{ADVICE}, which the algorithm auto finds directly")


def singles(items: int) -> Array:
    """The level of all items."""
    return np.arange(items, dtype=np.int32).reshape(-1, 1)


class Levels:
    """Levels of frequent itemsets from length 1 up, their counts, and a record of the passes."""

    def __init__(self, baskets: Baskets, least: int, max_length: int) -> None:
        self.labels, self.least, self.max_length = baskets.labels, least, max_length
        self.rows: list[Array] = []
        self.counts: list[Array] = []
        self.passes: list[Pass] = []

    def add(self, candidates: Array, counts: Array, scans: float, note: str = "") -> Array:
        """Keep the frequent candidates as the next level, and say which they are."""
        kept: Array = counts >= self.least
        self.rows.append(candidates[kept])
        self.counts.append(counts[kept])
        self.passes.append(Pass.of(candidates, kept, self.labels, scans, note))
        return kept

    def add_items(self, run: Run, baskets: Baskets) -> Baskets:
        """Make the first pass, and give sorted baskets of the items that are frequent."""
        items = singles(len(baskets.labels))
        kept = self.add(items, count_items(run, baskets), 1)
        return narrow(run, baskets, np.where(kept, items[:, 0], np.int32(-1))).sorted()

    def may_grow(self) -> bool:
        """Whether there can be a next level."""
        return len(self.rows[-1]) > len(self.rows) < self.max_length

    def tree(self, run: Run, kind: str = "all") -> tuple[ItemTree, Array, Array]:
        """Every itemset as a node, its count, and whether it is of the `kind` asked for."""
        parents = [np.full(len(self.rows[0]), -1, np.int32)]
        wanted = [np.ones(len(level), bool) for level in self.rows]
        start = 0
        for shorter, level in enumerate(self.rows[1:]):
            subsets = find_subsets(run, self.rows[shorter], level)
            parents.append(subsets[:, -1] + start)
            start += len(self.rows[shorter])
            if kind == "maximal":
                wanted[shorter][subsets] = False
            elif kind == "closed":
                same = self.counts[shorter][subsets] == self.counts[shorter + 1][:, None]
                wanted[shorter][subsets[same]] = False
        codes = np.concatenate([level[:, -1] for level in self.rows])
        items = ItemTree(np.concatenate(parents), codes, self.labels)
        return items, np.concatenate(self.counts).astype(np.int32), np.concatenate(wanted)
