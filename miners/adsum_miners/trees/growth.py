"""Growing a tree level by level, alone or on several threads."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of, runs
from adsum_miners.jit import Array
from adsum_miners.running import Run, claim
from adsum_miners.trees import criteria
from adsum_miners.trees.criteria import CUT, GAIN, NO_TEST, SLACK, TRIED
from adsum_miners.trees.frontier import Lists, Scan, Tests
from adsum_miners.trees.records import Records

MOST_CELLS = 1 << 21  # of the count matrices of one frontier


@dataclass(frozen=True)
class Method:
    """What sets one algorithm apart from the others."""

    lists: Callable[[Run, Records], Lists]
    gini: bool = False  # with two branches at every test; otherwise entropy
    gain_ratio: bool = False
    fractions: bool = False  # a record without a value is shared; otherwise it joins the most


class Nodes(NamedTuple):
    """A tree as flat arrays. The root is node 0, and children come after their parent."""

    tests: Tests
    counts: Array  # the weight of each class at each node
    tried: Array  # the cuts or categories that each test was chosen from


class _Frontier(NamedTuple):
    lists: Lists
    nodes: Array
    counts: Array
    sizes: Array
    depth: int

    def cut_up(self, edges: list[int]) -> list[_Frontier]:
        spans = (slice(low, high) for low, high in pairwise(edges))
        return [
            _Frontier(lists, self.nodes[span], self.counts[span], self.sizes[span], self.depth)
            for lists, span in zip(self.lists.cut_up(edges), spans, strict=True)
        ]


class Growth:
    """One tree while it grows."""

    def __init__(
        self, run: Run, data: Records, method: Method, min_leaf: int, max_depth: float
    ) -> None:
        self.run, self.data, self.method = run, data, method
        self.min_leaf, self.max_depth = float(min_leaf), max_depth
        self.numeric = int(data.starts[0])
        self._counts = [np.bincount(data.labels.astype(np.int64))[None].astype(np.float64)]
        self._size = 1
        self._levels: list[tuple[Array, Tests, Array]] = []
        self._adding = threading.Lock()

    def grow(self, parallel: str | None, workers: int) -> Nodes:
        """The whole tree, before pruning.

        In synchronous growth the workers share the records of every node and pool their class
        counts. Partitioned growth starts so, until it can give each worker subtrees of its own.
        """
        self.run.total = total = len(self.data.labels)
        pending = []
        if self._can_split(self._counts[0], 0)[0]:
            lists = self.method.lists(self.run, self.data)
            pending = [_Frontier(lists, np.zeros(1, int), self._counts[0], np.array([total]), 0)]
        if parallel == "partitioned":
            while len(pending) == 1 and not (shares := self._shares(pending[0], workers)):
                pending = self._step(pending[0], workers)
            pending = shares if len(pending) == 1 else pending
            self._together(len(pending), lambda part: self._finish([pending[part]], 1))
        else:
            self._finish(pending, workers if parallel else 1)
        return self._assemble()

    def _shares(self, frontier: _Frontier, workers: int) -> list[_Frontier]:
        """The frontier in a piece for each worker, if no piece would be much too heavy."""
        ends = offsets_of(frontier.sizes)
        marks = np.linspace(0, ends[-1], workers + 1)
        edges = np.unique(np.abs(ends - marks[:, None]).argmin(axis=1))
        if np.diff(ends[edges]).max() > 1.3 * ends[-1] / workers:
            return []
        return frontier.cut_up(edges.tolist())

    def _together(self, parts: int, work: Callable[[int], None]) -> None:
        def worker() -> None:
            while (part := claim(self.run.control)) < parts:
                work(part)

        if parts == 1:
            work(0)
        else:
            self.run.parallel(worker, parts)

    def _finish(self, pending: list[_Frontier], workers: int) -> None:
        while pending:
            pending += self._step(pending.pop(), workers)

    def _can_split(self, counts: Array, depth: int) -> Array:
        weights = counts.sum(axis=1)
        mixed = counts.max(axis=1) < weights - SLACK
        possible: Array = mixed & (weights >= 2 * self.min_leaf - SLACK) & (depth < self.max_depth)
        return possible

    def _step(self, frontier: _Frontier, workers: int) -> list[_Frontier]:
        """Split the nodes of a frontier; or halve it, if that would take too much memory."""
        width = len(frontier.nodes)
        cells = frontier.counts.size * self.data.starts[-1] * workers
        if width > 1 and (cells > MOST_CELLS or frontier.sizes.sum() > 2 * len(self.data.labels)):
            return frontier.cut_up([0, width // 2, width])
        tests, tried = self._choose(frontier, workers)
        counts, sizes, shares = self._children(frontier, tests)
        with self._adding:
            first, self._size = self._size, self._size + len(counts)
            self._counts.append(counts)
            self._levels.append((frontier.nodes, tests._replace(first=tests.first + first), tried))
        growing = self._can_split(counts, frontier.depth + 1)
        self.run.advance(int(frontier.counts.sum() - counts[growing].sum()))
        if not growing.any():
            return []
        slots = np.where(growing, growing.cumsum() - 1, -1)
        lists = frontier.lists.divide(tests, shares, slots, sizes[growing])
        nodes = np.flatnonzero(growing) + first
        return [_Frontier(lists, nodes, counts[growing], sizes[growing], frontier.depth + 1)]

    def _best_cuts(self, lists: Lists, counts: Array, highest: Array) -> Array:
        """Each worker scans its share from the counts of those before it; the best cut wins."""
        workers, width, _, classes = counts.shape
        below = np.zeros((workers + 1, width, self.numeric, classes))
        np.cumsum(counts[:, :, : self.numeric], axis=0, out=below[1:])
        previous = np.full_like(highest, -1)
        np.maximum.accumulate(highest[:-1], axis=0, out=previous[1:])
        known, gini = below[-1], self.method.gini
        whole, least = np.empty(highest[0].shape), np.full(highest[0].shape, self.min_leaf)
        self.run.kernel(criteria.impurities)(known, gini, whole)
        if self.method.gain_ratio:
            least = np.maximum(least, np.minimum(0.1 * known.sum(axis=2) / classes, 25))
        found = np.full((workers, width, self.numeric, len(NO_TEST)), NO_TEST)

        def scan(part: int) -> None:
            state = Scan(below[part], previous[part], known, whole, least, gini)
            lists.scan(part, workers, state, found[part])

        self._together(workers, scan)
        best: Array = found[0]
        for other in found[1:]:
            other[..., TRIED] = best[..., TRIED] = best[..., TRIED] + other[..., TRIED]
            best = np.where((other[..., GAIN] > best[..., GAIN])[..., None], other, best)
        return best

    def _choose(self, frontier: _Frontier, workers: int) -> tuple[Tests, Array]:
        """The test for each node, and how many cuts or categories it was chosen from."""
        lists, starts, numeric = frontier.lists, self.data.starts, self.numeric
        width, classes = frontier.counts.shape
        counts = np.zeros((workers, width, starts[-1] + 1, classes))
        highest = np.full((workers, width, numeric), -1)
        if workers == 1:
            counts[0, :, :numeric] = frontier.counts[:, None]
        self._together(
            workers, lambda part: lists.tally(part, workers, counts[part], highest[part])
        )
        pooled = counts.sum(axis=0) if workers > 1 else counts[0]
        groups = np.full((width, len(starts) - 1, len(NO_TEST)), NO_TEST)
        routes = np.full(pooled.shape[:2], -1, np.int32)
        scratch = criteria.Scratch.of(pooled.shape[1], classes)
        self.run.kernel(criteria.try_categories)(
            pooled, starts, self.min_leaf, self.method.gini, scratch, groups, routes
        )
        best = np.concatenate([self._best_cuts(lists, counts, highest), groups], axis=1)
        rows = np.concatenate([np.arange(numeric), starts])
        if self.method.gain_ratio:
            known = np.add.reduceat(pooled @ np.ones(classes), rows, axis=1)[:, :-1]
            attribute = criteria.by_gain_ratio(best, known, frontier.counts.sum(axis=1), numeric)
        else:
            attribute = criteria.by_gain(best)
        chosen = best[np.arange(width), attribute]
        grouped = attribute >= numeric
        arity = np.where(grouped & (not self.method.gini), chosen[:, TRIED], 2).astype(np.int64)
        arity[attribute < 0] = 0
        lengths = np.where(grouped, np.diff(rows)[attribute], 0)
        taken = routes.ravel()[runs(np.arange(width) * routes.shape[1] + rows[attribute], lengths)]
        cut, first = chosen[:, CUT].copy(), offsets_of(arity)[:-1]
        tests = Tests(attribute, cut, offsets_of(lengths)[:-1], taken, first, arity)
        return tests, chosen[:, TRIED]

    def _children(self, frontier: _Frontier, tests: Tests) -> tuple[Array, Array, Array]:
        """Each child's class counts, number of entries, and share of records without a value."""
        width, classes = frontier.counts.shape
        parents = np.repeat(np.arange(width), tests.arity)
        counts, sizes = np.zeros((len(parents), classes)), np.zeros(len(parents), np.int64)
        strays = np.zeros((width, classes + 1))
        frontier.lists.count(tests, counts, sizes, strays)
        shares = np.zeros(len(parents))
        if strays.any():
            weights = counts.sum(axis=1)
            if self.method.fractions:
                shares = weights / np.bincount(parents, weights)[parents]
            else:
                shares[np.lexsort((-weights, parents))[tests.first[tests.arity > 0]]] = 1
            counts += shares[:, None] * strays[parents, :-1]
            sizes += (shares > 0) * strays[parents, -1].astype(np.int64)
        return counts, sizes, shares

    def _assemble(self) -> Nodes:
        attribute, cut = np.full(self._size, -1), np.full(self._size, np.nan)
        route_start, first, arity = (np.zeros(self._size, np.int64) for _ in range(3))
        tried, routes, used = np.zeros(self._size), [np.empty(0, np.int32)], 0
        for nodes, tests, choices in self._levels:
            attribute[nodes], cut[nodes], tried[nodes] = tests.attribute, tests.cut, choices
            first[nodes], arity[nodes] = tests.first, tests.arity
            route_start[nodes] = tests.route_start + used
            routes.append(tests.routes)
            used += len(tests.routes)
        tests = Tests(attribute, cut, route_start, np.concatenate(routes), first, arity)
        return Nodes(tests, np.concatenate(self._counts), tried)


def reachable(tests: Tests, counts: Array) -> tuple[Tests, Array]:
    """The nodes that hang from the root, numbered level by level whoever grew them."""
    levels = [np.zeros(1, np.int64)]
    while len(level := levels[-1]):
        levels.append(runs(tests.first[level], tests.arity[level]))
    kept = np.concatenate(levels)
    arity = tests.arity[kept]
    attribute = np.where(arity > 0, tests.attribute[kept], -1)
    first = offsets_of(arity)[:-1] + 1
    route_start = tests.route_start[kept]
    return Tests(attribute, tests.cut[kept], route_start, tests.routes, first, arity), counts[kept]
