"""Multi-level mining over a taxonomy (Han and Fu, 1995)."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets, is_missing
from adsum_miners.columns import ItemTree
from adsum_miners.encoding import encode_lists
from adsum_miners.frequent.api import itemsets
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import Array
from adsum_miners.results import Result
from adsum_miners.running import Progress
from adsum_miners.thresholds import least_count

Lineage = tuple[Hashable, ...]  # an item, then its groups from the nearest upwards


class LevelItemset(NamedTuple):
    """An itemset at a level of the taxonomy. Level 1 is the most general."""

    level: int
    items: tuple[Hashable, ...]
    count: int  # type: ignore[assignment]
    support: float


class LevelItemsets(Result[LevelItemset]):
    """Itemsets by level from the most general, and in each the most frequent first.

    `levels[n]` has those of level `n` alone, as `Itemsets`, which can give rules.
    """

    row = LevelItemset
    rank_by = "count"

    def __init__(self, levels: Mapping[int, Itemsets]) -> None:
        self.levels = dict(levels)
        trees, counts = zip(*(found.stored() for found in levels.values()), strict=True)
        parents, codes, nodes = [], [], []
        labels: list[Hashable] = []
        start = 0
        for tree in trees:
            parents.append(np.where(tree.parents < 0, -1, tree.parents + start))
            codes.append(tree.codes + len(labels))
            nodes.append(tree.nodes + start)
            labels += tree.labels
            start += len(tree.codes)
        joined = np.concatenate(counts)
        super().__init__(
            {
                "level": np.repeat(list(levels), list(map(len, trees))),
                "items": ItemTree(
                    np.concatenate(parents), np.concatenate(codes), labels, np.concatenate(nodes)
                ),
                "count": joined,
                "support": joined / max(levels[1].total, 1),
            }
        )

    def _best(self, count: int) -> Array:
        if self._order is None and not self._ranked:
            rows = self._rank(np.arange(len(self)))
            self._order = rows[np.argsort(self._stored("level")[rows], kind="stable")]
        return super()._best(count)

    def column(self, name: str) -> Any:
        return super().column(name) if self._ranked else self[:].column(name)


def _plain(label: Any) -> Hashable:
    """A label as it is matched: "7 " in a table is the item 7."""
    return str(label).strip()


def _lineages(taxonomy: Any) -> list[Lineage]:
    if isinstance(taxonomy, Mapping):
        return [_follow(taxonomy, item) for item in taxonomy]
    if hasattr(taxonomy, "columns"):
        columns = [taxonomy[name].to_list() for name in taxonomy.columns]
        if columns and len(set(columns[0])) < len(set(columns[-1])):
            columns.reverse()  # the most general column came first
        return list(zip(*columns, strict=True))
    if isinstance(taxonomy, str | bytes) or not isinstance(taxonomy, Iterable):
        raise ValueError("a taxonomy is a mapping, a frame, or rows from an item upwards")
    return [tuple(row) for row in taxonomy]


def _follow(taxonomy: Mapping[Any, Any], item: Hashable) -> Lineage:
    if isinstance(taxonomy[item], list | tuple):
        return (item, *taxonomy[item])
    lineage = [item, taxonomy[item]]
    while lineage[-1] in taxonomy and lineage[-1] != lineage[-2]:
        if (parent := taxonomy[lineage[-1]]) in lineage[:-1]:
            raise ValueError(f"the taxonomy has a cycle through {parent!r}")
        lineage.append(parent)
    return tuple(lineage)


def _groups(taxonomy: Any, items: Sequence[Hashable]) -> list[Lineage]:
    """For each level from the most general, the group of each item.

    An item on a branch shorter than the others stands for itself at the levels that it lacks.
    """
    known: dict[Hashable, Lineage] = {}
    for item, *above in filter(None, _lineages(taxonomy)):
        groups = tuple(group for group in above if not is_missing(group))
        if not is_missing(item) and known.setdefault(_plain(item), groups) != groups:
            raise ValueError(f"the taxonomy puts item {item!r} in two places")
    if absent := [item for item in items if _plain(item) not in known]:
        some = ", ".join(map(repr, absent[:5]))
        raise ValueError(f"the taxonomy lacks {len(absent):,} of the items, such as {some}")
    depth = 1 + max(map(len, known.values()), default=0)
    paths = [(*reversed(known[_plain(item)]), *[item] * depth) for item in items]
    return [tuple(path[level] for path in paths) for level in range(depth)]


def _each_level(name: str, value: Any, depth: int) -> list[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    values = list(value) if several else [value] * depth
    if len(values) != depth:
        raise ValueError(
            f"{name} needs a value for each of the {depth} levels, from the most general to the"
            f" items, not {len(values)}"
        )
    return values


def multilevel(
    baskets: Any,
    taxonomy: Any,
    min_support: float | Sequence[float] | None = None,
    *,
    min_count: int | Sequence[int] | None = None,
    descend: bool = False,
    algorithm: str = "auto",
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    basket: str | None = None,
    item: str | None = None,
    progress: Progress | None = None,
) -> LevelItemsets:
    """The frequent itemsets at each level of a taxonomy, with a threshold for each level.

    `taxonomy` maps each item to its parent or to `(parent, grandparent, …)`, or is a frame or rows
    that go from the item upwards. Thresholds go from the most general level down to the items.
    With `descend`, a level considers only the members of groups that were frequent above it.
    """
    data = Baskets.of(baskets, basket=basket, item=item)
    groups = _groups(taxonomy, data.labels)
    supports = _each_level("min_support", min_support, len(groups))
    counts = _each_level("min_count", min_count, len(groups))
    thresholds = [least_count(len(data), *pair) for pair in zip(supports, counts, strict=True)]
    alive = np.ones(len(data.labels), bool)
    levels = {}
    for level, (names, least) in enumerate(zip(groups, thresholds, strict=True), 1):
        _, codes, labels = encode_lists([names])
        lifted = Baskets.from_codes(data.offsets, np.where(alive, codes, -1)[data.codes], labels)
        levels[level] = itemsets(
            lifted,
            min_count=least,
            algorithm=algorithm,
            kind=kind,
            min_length=min_length,
            max_length=max_length,
            progress=_stage(progress, level - 1, len(groups)),
        )
        if descend:
            alive &= (lifted.item_counts() >= least)[codes]
    return LevelItemsets(levels)


def _stage(progress: Progress | None, stage: int, stages: int) -> Progress | None:
    if progress is None:
        return None
    return lambda done, total: progress(stage + (done / total if total else 0), stages)
