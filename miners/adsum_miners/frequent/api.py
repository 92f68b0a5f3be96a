"""The `itemsets` function."""

from collections.abc import Hashable, Iterable
from typing import Any

from adsum_miners.baskets import Baskets
from adsum_miners.frequent.constraints import Constraints, Limit
from adsum_miners.frequent.engine import ADVICE, ROW_BYTES, Engine
from adsum_miners.frequent.result import Itemsets
from adsum_miners.frequent.search import search
from adsum_miners.frequent.top import most_frequent
from adsum_miners.frequent.vectorised import is_affordable
from adsum_miners.jit import is_spared
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import MODEST, SMALL, Progress, Run, execute
from adsum_miners.thresholds import least_count, one_of, whole

ALGORITHMS = ("auto", "apriori", "apriori-tid", "apriori-hybrid", "dhp", "dic")
KINDS = ("all", "closed", "maximal")


def itemsets(
    baskets: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    algorithm: str = "auto",
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    top: int | None = None,
    required: Iterable[Hashable] = (),
    excluded: Iterable[Hashable] = (),
    limits: Limit | Iterable[Limit] = (),
    scan_reduction: bool | None = None,
    buckets: int | None = None,
    block: int | None = None,
    basket: str | None = None,
    item: str | None = None,
    progress: Progress | None = None,
) -> Itemsets:
    """The itemsets that at least `min_count` baskets, or a share `min_support` of them, hold.

    `baskets` is anything that `Baskets.of` takes, with `basket` and `item` naming its columns.
    `kind` is "all", "closed" (no superset has the same count) or "maximal" (no superset is
    frequent). `top` keeps the most frequent, and needs no threshold.

    Each itemset holds all the `required` items and meets the lengths and `limits`. `excluded` items
    are taken out of the baskets before anything else.

    `algorithm` is one of `ALGORITHMS`. Three classics take an option: `scan_reduction` for apriori
    (always, never, or by default where it pays), the number of `buckets` for dhp, and the baskets
    in a `block` for dic.
    """
    algorithm, kind = one_of("algorithm", algorithm, ALGORITHMS), one_of("kind", kind, KINDS)
    constraints = Constraints(min_length, max_length, required, excluded, limits)
    wanted = None if top is None else whole("top", top)
    for name, value, owner in (
        ("scan_reduction", scan_reduction, "apriori"),
        ("buckets", buckets, "dhp"),
        ("block", block, "dic"),
    ):
        if value is not None and algorithm != owner:
            raise ValueError(f"{name} is an option of the algorithm {owner}, not of {algorithm}")
    buckets = None if buckets is None else whole("buckets", buckets)
    block = None if block is None else whole("block", block)
    data = Baskets.of(baskets, basket=basket, item=item)
    default = 1 if wanted and algorithm == "auto" else None
    least = least_count(len(data), min_support, min_count, default=default)
    complete = kind == "all" and not wanted and constraints.keep_subsets()
    simple = algorithm == "auto" and kind == "all" and constraints.keep_subsets()
    modest = simple and SMALL // 10 < data.size <= MODEST and is_affordable(data, least)
    spare = modest and is_spared(search)

    def tuned(run: Run) -> Itemsets:
        problem = constraints.apply(data, least)
        engine = Engine(run, problem, kind, vectorised=spare and not run.compiled)
        limit = row_limit(ROW_BYTES)
        if wanted and kind != "maximal":
            found = most_frequent(engine, wanted, least, limit)
        else:
            found = engine.mine(least, limit)
        if found is None:
            raise too_large(limit, "itemsets", ADVICE)
        return Itemsets(*found, len(data), complete=complete, origin=data)

    def classic(run: Run) -> Itemsets:
        from adsum_miners.classics.api import Options, mine

        options, problem = Options(scan_reduction, buckets, block), constraints.apply(data, least)
        found, passes = mine(run, problem, least, algorithm, kind, options)
        return Itemsets(*found, len(data), complete=complete, origin=data, passes=passes)

    chosen = tuned if algorithm == "auto" else classic
    result = execute(chosen, size=data.size, progress=progress, spare=spare)
    return result.first(wanted) if wanted else result
