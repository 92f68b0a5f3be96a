"""The `rules` function."""

import math
from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any

import numpy as np

from adsum_miners.association.generation import UNKNOWN_SUBSET, Demands, Output, split
from adsum_miners.association.result import MEASURES, Antecedents, Rules
from adsum_miners.association.subsets import subset_counts
from adsum_miners.baskets import Baskets
from adsum_miners.columns import ItemLists, offsets_of
from adsum_miners.frequent.api import itemsets
from adsum_miners.frequent.constraints import UNLIMITED, Limit
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import Array
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import Progress, Run, claim, execute
from adsum_miners.thresholds import least_count, one_of, share, whole

_CHUNK = 4096  # itemsets that a thread takes at a time
_RULE_BYTES = 160  # a rule, and what ranking it takes
_ADVICE = "raise the support or the confidence, or set max_length, max_consequent or top"

_Part = tuple[Array, Array]  # rows of `Output.rules`, and their consequents


class _Splitter:
    """Splits itemsets into rules, on all threads."""

    def __init__(self, run: Run, found: Itemsets, demands: Demands, by: str) -> None:
        self.run, self.demands, self.by = run, demands, by
        self.tree, counts = found.stored()
        self.nodes, self.counts = self.tree.nodes, counts.astype(np.int32, copy=False)
        self.table = subset_counts(run, found)
        run.total = (run.total or 0) + len(found)

    def _output(self, rules: int, items: int) -> Output:
        scratch = np.empty((4, len(self.tree.labels) + 1), np.int64)
        return Output(np.empty((rules, 4), np.int32), np.empty(items, np.int32), scratch)

    def _split(self, rows: slice, output: Output) -> tuple[int, int]:
        tree = self.tree.parents, self.tree.codes, self.nodes[rows]
        size, written = self.run.kernel(split)(
            self.run.control, tree, self.counts[rows], self.table, self.demands, output
        )
        self.run.check()
        if size == UNKNOWN_SUBSET:
            raise ValueError("rules need the count of every subset of the itemsets")
        return size, written

    def _refuse_above_limit(self, size: int) -> None:
        if size > self.demands.limit:
            raise too_large(self.demands.limit, "rules", _ADVICE)

    def _chunk(self) -> slice | None:
        first = claim(self.run.control) * _CHUNK
        return slice(first, first + _CHUNK) if first < len(self.nodes) else None

    def check_size(self) -> None:
        """Count the rules without keeping them, if there could be too many."""
        lengths = self.tree.count_marked(np.ones(len(self.tree.labels), bool))
        if np.exp2(np.minimum(lengths, 64)).sum() <= self.demands.limit:
            return
        sizes = [0]

        def work() -> None:
            output = self._output(0, 0)
            while rows := self._chunk():
                sizes.append(self._split(rows, output)[0])
                self._refuse_above_limit(sum(sizes))

        self.run.parallel(work)

    def collect(self, top: int | None) -> Rules:
        """The rules; with `top`, some among which are the best."""

        def work() -> list[_Part]:
            output = self._output(4 * _CHUNK, 8 * _CHUNK)
            parts: list[_Part] = []
            while rows := self._chunk():
                size, written = self._split(rows, output)
                self._refuse_above_limit(size)
                if size > len(output.rules) or written > len(output.consequents):
                    output = self._output(2 * size, 2 * written)
                    self._split(rows, output)
                parts.append((output.rules[:size].copy(), output.consequents[:written].copy()))
                parts[-1][0][:, 0] += rows.start
                if top and sum(len(rules) for rules, _ in parts) > 2 * top + (1 << 16):
                    parts = [self._best(parts, top)]
                self.run.advance(len(self.nodes[rows]))
            return parts

        threads = self.run.threads if len(self.nodes) > _CHUNK else 1
        return self._rules([part for parts in self.run.parallel(work, threads) for part in parts])

    def _joined(self, parts: list[_Part]) -> tuple[Array, ItemLists]:
        rules = np.concatenate([np.empty((0, 4), np.int32), *(rules for rules, _ in parts)])
        codes = np.concatenate([np.empty(0, np.int32), *(codes for _, codes in parts)])
        return rules, ItemLists(offsets_of(rules[:, 3]), codes, self.tree.labels)

    def _rules(self, parts: list[_Part]) -> Rules:
        rules, consequents = self._joined(parts)
        counts = np.array([self.counts[rules[:, 0]], rules[:, 1], rules[:, 2]])
        antecedents = Antecedents(self.tree.take(rules[:, 0]), consequents)
        return Rules(antecedents, counts, self.demands.total, self.by)

    def _best(self, parts: list[_Part], top: int) -> _Part:
        rules, consequents = self._joined(parts)
        rows = self._rules([(rules, consequents.codes)]).best_rows(top)
        return rules[rows], consequents.take(rows).codes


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
        demands = Demands(confidence, float(min_lift), longest, found.total, row_limit(_RULE_BYTES))

        def search(run: Run) -> Rules:
            splitter = _Splitter(run, found, demands, measure)
            if not wanted:
                splitter.check_size()
            return splitter.collect(wanted)

        result = execute(search, size=len(found), progress=progress)
        return result[:wanted] if wanted else result

    if isinstance(baskets, Itemsets):
        if any(value != rules.__kwdefaults__[name] for name, value in choice.items()):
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
