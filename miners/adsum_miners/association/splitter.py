"""Splitting itemsets into rules on all threads, within the memory budget."""

import numpy as np

from adsum_miners.association.generation import (
    UNKNOWN_SUBSET,
    Demands,
    Output,
    split,
    surely_too_many,
)
from adsum_miners.association.result import Antecedents, Rule, Rules
from adsum_miners.association.subsets import subset_counts
from adsum_miners.columns import ItemLists, offsets_of
from adsum_miners.frequent.result import Itemsets
from adsum_miners.jit import Array
from adsum_miners.memory import too_large
from adsum_miners.running import Run, claim

_CHUNK, _TOP_CHUNK = 4096, 256  # itemsets that a thread takes at a time
_UNCOUNTED = 1 << 22  # more rules than this are counted before they are kept
_ADVICE = "raise the support or the confidence, or set max_length or max_consequent"

_Part = tuple[Array, Array]  # rows of `Output.rules`, and their consequents


def _to_beat(demands: Demands, last: Rule, by: str) -> Demands:
    """What a rule needs in order to rank with `last`."""
    if by == "lift":
        return demands._replace(min_lift=last.lift)
    if by == "leverage":  # which is at most the support
        return demands._replace(min_count=int(last.leverage * demands.total))
    if by == "support":
        return demands._replace(min_count=last.count)
    if last.confidence == 1:
        return demands._replace(min_confidence=1.0, min_count=last.count)
    return demands._replace(min_confidence=last.confidence) if by == "confidence" else demands


class Splitter:
    """Finds the rules of some itemsets or, with `top`, some among which are the best."""

    def __init__(
        self, run: Run, found: Itemsets, demands: Demands, by: str, top: int | None
    ) -> None:
        self.run, self.demands, self.by, self.top = run, demands, by, top
        self.table = subset_counts(run, found)
        self.tree, counts = found.stored()
        if top:  # the frequent itemsets raise the demands soonest
            order = np.argsort(-counts)
            self.tree, counts = self.tree.take(order), counts[order]
        self.nodes, self.counts = self.tree.nodes, counts.astype(np.int32, copy=False)
        self.chunk = _TOP_CHUNK if top else _CHUNK
        self._sizes: list[int] = []
        run.total = (run.total or 0) + len(found)

    def rules(self) -> Rules:
        if self._floods():
            raise too_large(self.demands.limit, "rules", _ADVICE)
        threads = self.run.threads if len(self.nodes) > self.chunk else 1
        enough = min(_UNCOUNTED, self.demands.limit)
        kept = self.run.parallel(lambda: self._collect(enough), threads)
        if sum(self._sizes) > enough:
            self._sizes.clear()
            self.run.parallel(self._count, threads)
            self._sizes.clear()
            self.run.total = (self.run.total or 0) + len(self.nodes)
            kept = self.run.parallel(lambda: self._collect(self.demands.limit), threads)
        return self._rules(self._joined([part for parts in kept for part in parts]))

    def _floods(self) -> bool:
        """Whether many itemsets, or a few long ones, are sure to give too many rules."""
        many = len(self.nodes) > 1 << 16 and not self.top
        if self.demands.min_lift or not (many or len(self.table.covers)):
            return False
        tree, scratch = (self.tree.parents, self.tree.codes, self.nodes), self._output(0, 0).scratch
        check = self.run.kernel(surely_too_many)
        return check(self.run.control, tree, self.counts, self.table, self.demands, scratch)

    def _output(self, rules: int, items: int) -> Output:
        scratch = np.empty((4, len(self.tree.labels) + 1), np.int64)
        return Output(np.empty((rules, 4), np.int32), np.empty(items, np.int32), scratch)

    def _next_rows(self) -> slice | None:
        first = claim(self.run.control) * self.chunk
        return (
            slice(first, min(first + self.chunk, len(self.nodes)))
            if first < len(self.nodes)
            else None
        )

    def _split(self, rows: slice, output: Output) -> tuple[int, int]:
        tree = self.tree.parents, self.tree.codes, self.nodes[rows]
        size, written = self.run.kernel(split)(
            self.run.control, tree, self.counts[rows], self.table, self.demands, output
        )
        self.run.check()
        if size == UNKNOWN_SUBSET:
            raise ValueError("rules need the count of every subset of the itemsets")
        if size > self.demands.limit:
            raise too_large(self.demands.limit, "rules", _ADVICE)
        return size, written

    def _count(self) -> None:
        output = self._output(0, 0)
        while rows := self._next_rows():
            self._sizes.append(self._split(rows, output)[0])
            if sum(self._sizes) > self.demands.limit:
                raise too_large(self.demands.limit, "rules", _ADVICE)

    def _collect(self, enough: int) -> list[_Part]:
        """This thread's rules. Without `top`, it gives up when all threads have over `enough`."""
        output = self._output(32 * _CHUNK, 128 * _CHUNK)
        parts: list[_Part] = []
        while rows := self._next_rows():
            size, written = self._split(rows, output)
            if not self.top:
                self._sizes.append(size)
                if sum(self._sizes) > enough:
                    break
            while size > len(output.rules) or written > len(output.consequents):
                output = self._output(2 * size, 2 * written)
                size, written = self._split(rows, output)
            output.rules[:size, 0] += rows.start
            parts.append((output.rules[:size].copy(), output.consequents[:written].copy()))
            if self.top and sum(len(rules) for rules, _ in parts) > 2 * self.top + 4096:
                parts = [self._best(self._joined(parts), self.top)]
            self.run.advance(rows.stop - rows.start)
        return parts

    def _joined(self, parts: list[_Part]) -> _Part:
        rules = np.concatenate([np.empty((0, 4), np.int32), *(rules for rules, _ in parts)])
        return rules, np.concatenate([np.empty(0, np.int32), *(codes for _, codes in parts)])

    def _rules(self, part: _Part) -> Rules:
        rules, codes = part
        consequents = ItemLists(offsets_of(rules[:, 3]), codes, self.tree.labels)
        counts = np.array([self.counts[rules[:, 0]], rules[:, 1], rules[:, 2]])
        antecedents = Antecedents(self.tree.take(rules[:, 0]), consequents)
        return Rules(antecedents, counts, self.demands.total, self.by)

    def _best(self, part: _Part, top: int) -> _Part:
        """The `top` best of these rules. From now on, no worse one is looked for."""
        rows = self._rules(part).best_rows(top)
        consequents = ItemLists(offsets_of(part[0][:, 3]), part[1], self.tree.labels)
        last = self._rules((part[0][rows[-1:]], consequents.take(rows[-1:]).codes))[0]
        self.demands = _to_beat(self.demands, last, self.by)
        return part[0][rows], consequents.take(rows).codes
