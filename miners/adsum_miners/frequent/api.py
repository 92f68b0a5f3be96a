"""The `itemsets` function."""

from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.columns import ItemLists
from adsum_miners.frequent.result import Itemsets
from adsum_miners.running import Progress, Ticker
from adsum_miners.thresholds import least_count


def itemsets(
    baskets: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    algorithm: str = "auto",
    basket: str | None = None,
    item: str | None = None,
    progress: Progress | None = None,
) -> Itemsets:
    """The itemsets that at least `min_count` baskets, or a share `min_support` of them, hold."""
    if algorithm != "auto":
        raise ValueError(f"no algorithm {algorithm!r}")
    data = Baskets.of(baskets, basket=basket, item=item)
    least = least_count(len(data), min_support, min_count)
    tick, owners = Ticker(progress), data.owners()
    covers = [
        (code, int.from_bytes(np.packbits(np.bincount(owners[data.codes == code])), "little"))
        for code in np.flatnonzero(data.item_counts() >= least).tolist()
    ]
    rows: list[tuple[int, ...]] = []
    counts: list[int] = []
    stack: list[tuple[tuple[int, ...], list[tuple[int, int]]]] = [((), covers)]
    while stack:
        prefix, covers = stack.pop()
        for position, (code, cover) in enumerate(covers):
            tick(len(rows))
            rows.append((*prefix, code))
            counts.append(cover.bit_count())
            joined = ((other, cover & theirs) for other, theirs in covers[:position])
            stack.append((rows[-1], [pair for pair in joined if pair[1].bit_count() >= least]))
    return Itemsets(ItemLists.of(rows, data.labels), np.array(counts, np.int64), len(data))
