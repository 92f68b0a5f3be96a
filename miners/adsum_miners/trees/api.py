"""The `tree` function."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from adsum_miners.running import Progress, Run, execute, processors
from adsum_miners.thresholds import one_of, whole
from adsum_miners.trees import pruning
from adsum_miners.trees.examples import Name, examples
from adsum_miners.trees.growth import Growth, Method, Nodes, reachable
from adsum_miners.trees.model import Tree
from adsum_miners.trees.records import Records
from adsum_miners.trees.sliq import WholeLists
from adsum_miners.trees.sprint import DividedLists


class _Algorithm(NamedTuple):
    method: Method
    prune: Callable[[Run, Nodes, int], None]
    prunes: bool = True
    min_leaf: int = 1


ALGORITHMS = {
    "id3": _Algorithm(Method(DividedLists.of_root), pruning.by_errors, prunes=False),
    "c4.5": _Algorithm(
        Method(DividedLists.of_root, gain_ratio=True, fractions=True), pruning.by_errors, min_leaf=2
    ),
    "sliq": _Algorithm(Method(WholeLists.of_root, gini=True), pruning.by_description_length),
    "sprint": _Algorithm(Method(DividedLists.of_root, gini=True), pruning.by_description_length),
}
_ALIASES = {"auto": "c4.5", "c45": "c4.5"}
PARALLEL = ("synchronous", "partitioned")


def tree(
    data: Any,
    target: Name | None = None,
    *,
    algorithm: str = "c4.5",
    prune: bool | None = None,
    max_depth: int | None = None,
    min_leaf: int | None = None,
    categorical: Iterable[Name] = (),
    parallel: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Tree:
    """Learn to predict the column `target`, by default the last, from the other columns.

    `data` is a pandas or Polars frame, a mapping of columns, or a list of mappings or rows.
    `algorithm` is `c4.5`, `id3`, `sliq` or `sprint`; all but ID3 prune unless told otherwise.
    At least two branches of a test get `min_leaf` records: 2 for C4.5, otherwise 1.
    `categorical` names columns whose numbers are only codes.
    `parallel` is `synchronous` or `partitioned`; the tree is the same either way.
    """
    name = one_of("algorithm", _ALIASES.get(str(algorithm).lower(), algorithm), tuple(ALGORITHMS))
    parallel = None if parallel is None else one_of("parallel", parallel, PARALLEL)
    if workers is not None and parallel is None:
        raise ValueError(f"workers needs parallel, which is {' or '.join(PARALLEL)}")
    chosen = ALGORITHMS[name]
    least = chosen.min_leaf if min_leaf is None else whole("min_leaf", min_leaf)
    deepest = math.inf if max_depth is None else whole("max_depth", max_depth, least=0)
    team = processors() if workers is None else whole("workers", workers)
    table = examples(data, target, categorical)
    records = Records.of(table)

    def search(run: Run) -> Tree:
        growth = Growth(run, records, chosen.method, least, deepest)
        nodes = growth.grow(parallel, min(team, len(table.labels)))
        if chosen.prunes if prune is None else prune:
            chosen.prune(run, nodes, len(table.values))
        return Tree(name, table.schema, *reachable(nodes.tests, nodes.counts))

    return execute(search, size=table.values.size, progress=progress)
