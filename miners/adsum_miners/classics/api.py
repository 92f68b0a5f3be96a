"""Running a classic algorithm on a problem with constraints."""

from typing import NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.classics.apriori import apriori, apriori_hybrid, apriori_tid
from adsum_miners.classics.dhp import dhp
from adsum_miners.classics.dic import dic
from adsum_miners.classics.levels import Levels, in_label_order, refuse_flood
from adsum_miners.columns import ItemTree
from adsum_miners.frequent.constraints import Problem
from adsum_miners.frequent.engine import Found
from adsum_miners.frequent.layout import count_items
from adsum_miners.frequent.passes import Pass
from adsum_miners.running import Run


class Options(NamedTuple):
    scan_reduction: bool | None
    buckets: int | None
    block: int | None


def mine(
    run: Run, problem: Problem, least: int, algorithm: str, kind: str, options: Options
) -> tuple[Found, tuple[Pass, ...]]:
    """The itemsets and the passes. A classic finds every frequent itemset, and then selects."""
    item_counts = count_items(run, problem.baskets)
    baskets, codes = in_label_order(problem.baskets, item_counts)
    # Whether an itemset is closed or maximal shows only in the next level.
    levels = Levels(baskets, least, problem.max_length + (kind != "all"))
    refuse_flood(baskets, least, levels.max_length)
    _run(run, baskets, levels, algorithm, options)
    tree, counts, wanted = levels.tree(run, kind)

    allowed = []
    for length, rows in enumerate(levels.rows, 1):
        sums = problem.weights[:, codes][:, rows].sum(axis=2)
        fits = problem.min_length <= length <= problem.max_length
        allowed.append((sums <= problem.bounds[:, None]).all(axis=0) & fits)
    base = len(problem.base)
    parents = np.concatenate([np.arange(-1, base - 1, dtype=np.int32), tree.parents + base])
    items = ItemTree(parents, np.append(problem.base, codes[tree.codes]), problem.baskets.labels)
    counts = np.append(np.full(base, len(baskets), np.int32), counts)
    nodes = np.flatnonzero(wanted & np.concatenate(allowed)) + base
    if problem.reports_base(kind, least, levels.counts[0]):
        nodes = np.append(base - 1, nodes)
    return (items.take(nodes), counts[nodes]), tuple(levels.passes)


def _run(run: Run, baskets: Baskets, levels: Levels, algorithm: str, options: Options) -> None:
    match algorithm:
        case "apriori":
            apriori(run, baskets, levels, options.scan_reduction)
        case "apriori-tid":
            apriori_tid(run, baskets, levels)
        case "apriori-hybrid":
            apriori_hybrid(run, baskets, levels)
        case "dhp":
            dhp(run, baskets, levels, options.buckets)
        case "dic":
            dic(run, baskets, levels, options.block)
