"""The `rules` function."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

from adsum_miners.association.generation import Demands, split
from adsum_miners.association.result import MEASURES, Rules
from adsum_miners.association.splitter import Splitter
from adsum_miners.baskets import Baskets
from adsum_miners.frequent.api import itemsets
from adsum_miners.frequent.constraints import UNLIMITED, Limit
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import is_spared
from adsum_miners.memory import row_limit
from adsum_miners.running import SMALL, Progress, execute
from adsum_miners.thresholds import least_count, one_of, share, whole

_RULE_BYTES = 160  # a rule, and what ranking it takes


def rules(
    baskets: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    min_confidence: float = 0.5,
    min_lift: float = 0,
    max_consequent: int | None = None,
    top: int | None = None,
    by: str | None = None,
    algorithm: str = "auto",
    kind: str = "all",
    min_length: int = 1,
    max_length: int | None = None,
    required: Iterable[Hashable] = (),
    excluded: Iterable[Hashable] = (),
    limits: Limit | Iterable[Limit] = (),
    basket: str | None = None,
    item: str | None = None,
    progress: Progress | None = None,
) -> Rules:
    """Association rules with consequents of any size, from baskets or from `Itemsets`.

    Rules are ranked `by` one of `MEASURES`, confidence by default, and `top` keeps the best. With
    `top` and no threshold they are the most frequent rules. The arguments from `algorithm` on are
    those of `itemsets`, and choose the itemsets that are split into rules.
    """
    confidence = share("min_confidence", min_confidence, zero=True)
    if not isinstance(min_lift, Real) or not 0 <= min_lift < math.inf:
        raise ValueError(f"min_lift must be a number, 0 or more, not {min_lift!r}")
    longest = UNLIMITED if max_consequent is None else whole("max_consequent", max_consequent)
    wanted = None if top is None else whole("top", top)
    unbounded = min_support is None and min_count is None
    descending = bool(wanted) and unbounded and not isinstance(baskets, Itemsets)
    measure = one_of("by", by or ("support" if descending else "confidence"), MEASURES)
    choice: dict[str, Any] = {
        "algorithm": algorithm,
        "kind": kind,
        "min_length": min_length,
        "max_length": max_length,
        "required": required,
        "excluded": excluded,
        "limits": limits,
    }

    def rules_of(found: Itemsets) -> Rules:
        limit = row_limit(_RULE_BYTES)
        demands = Demands(confidence, float(min_lift), 1, longest, found.total, limit)
        result = execute(
            lambda run: Splitter(run, found, demands, measure, wanted).rules(),
            size=max(len(found), found.origin.size if isinstance(found.origin, Baskets) else 0),
            progress=progress,
            spare=found.complete and len(found) <= SMALL and is_spared(split),
        )
        return result[:wanted] if wanted else result

    if isinstance(baskets, Itemsets):
        if any(value and value != rules.__kwdefaults__[name] for name, value in choice.items()):
            raise ValueError(
                f"the itemsets are already mined: give {', '.join(choice)} to itemsets"
            )
        if not unbounded:
            baskets = baskets[baskets.counts >= least_count(baskets.total, min_support, min_count)]
        return rules_of(baskets)

    data = Baskets.of(baskets, basket=basket, item=item)
    if not descending:
        least = least_count(len(data), min_support, min_count)
        return rules_of(itemsets(data, min_count=least, progress=progress, **choice))
    if measure != "support":
        raise ValueError(f"the top rules by {measure} need min_support or min_count")
    assert wanted
    considered = wanted
    while True:
        found = itemsets(data, top=considered, progress=progress, **choice)
        best = rules_of(found)
        if len(best) == wanted or len(found) < considered:
            return best
        considered *= 4
