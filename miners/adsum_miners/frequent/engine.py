"""The tuned engine: it runs the search on threads and unfolds its steps into a tree of itemsets."""

import math
from bisect import bisect_left
from itertools import accumulate

import numpy as np

from adsum_miners.columns import ItemTree
from adsum_miners.frequent import search, workspace
from adsum_miners.frequent.constraints import UNLIMITED, Problem
from adsum_miners.frequent.layout import Layout, count_items, lay_out
from adsum_miners.frequent.vectorised import eclat
from adsum_miners.frequent.workspace import ALL, CLOSED, EACH, MAXIMAL, OPTIONAL, Query, Space
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run

Found = tuple[ItemTree, Array]  # itemsets and their counts

ROW_BYTES = 96  # an itemset's node, and what ranking it takes
ADVICE = (
    "raise the threshold, or ask for closed or maximal itemsets, the top N, or a length limit"
    " (kind=, top=, max_length=)"
)

_GROWING = {search.BITS_FULL: "bits", search.ENTRIES_FULL: "entries", search.STEPS_FULL: "steps"}
_FILTERED_LENGTH = 3  # up to this `min_length`, dropping short itemsets beats avoiding them


@lean_kernel
def _unfold(
    steps: Array,
    codes: Array,
    root: int,
    row: int,
    min_length: int,
    max_length: int,
    blocks: Array,
    tree: tuple[Array, Array, Array, Array],
) -> None:
    """Turn steps into nodes of the tree, starting at `row`.

    Each position of the path has a block of nodes. A step adds its item to every node of the block
    before it; an optional step keeps that block as part of its own.
    """
    parents, items, counts, lengths = tree
    count = 0
    for step in range(len(steps)):
        position, code = steps[step, 0], codes[steps[step, 1]]
        first = row
        if steps[step, 2] == OPTIONAL:
            first = blocks[position - 1, 0]
        else:
            count = steps[step, 2]
        start, end = root, root + 1
        if position:
            start, end = blocks[position - 1, 0], blocks[position - 1, 1]
        for parent in range(start, end):
            length = int(lengths[np.uint64(parent)]) + 1 if position else 1
            if length <= max_length:
                node = np.uint64(row)
                parents[node], items[node], lengths[node] = parent, code, min(length, 255)
                counts[node] = count if length >= min_length else 0
                row += 1
        blocks[position, 0], blocks[position, 1] = first, row


def fatal_length(min_length: int, max_length: int, limit: int) -> int:
    """The least length of an itemset with more than `limit` subsets of the wanted lengths."""

    def subsets(length: int) -> int:
        sizes = range(max(min_length, 1), min(max_length, length, min_length + 32) + 1)
        return sum(math.comb(length, size) for size in sizes)

    if min_length <= 1 and max_length > 32:
        return (limit + 1).bit_length()
    lengths = range(min(min_length, 1024) + 1024)
    fatal = bisect_left(lengths, True, key=lambda length: subsets(length) > limit)
    return fatal if fatal < len(lengths) else UNLIMITED


class Engine:
    """Searches one problem, at any number of thresholds.

    `vectorised` has NumPy search in place of the kernels, for all itemsets up to a length only.
    """

    def __init__(self, run: Run, problem: Problem, kind: str, *, vectorised: bool = False) -> None:
        self.run, self.problem, self.kind, self.vectorised = run, problem, kind, vectorised
        self.counts = count_items(run, problem.baskets)
        if kind == "all" and len(problem.bounds):
            best = np.minimum(problem.weights, 0).sum(axis=1) - problem.bounds
            self.counts[(np.maximum(problem.weights, 0) + best[:, None] > 0).any(axis=0)] = 0
        self._layout: tuple[int, Layout] | None = None

    def mine(self, least: int, limit: int) -> Found | None:
        """The itemsets with `least` baskets or more, or None if they pass `limit` nodes."""
        problem = self.problem
        if self.vectorised:
            return eclat(self.run, problem.baskets, self.counts, least, problem.max_length, limit)
        mode = {"closed": CLOSED, "maximal": MAXIMAL}.get(self.kind, ALL)
        if mode == ALL and (len(problem.bounds) or problem.min_length > _FILTERED_LENGTH):
            mode = EACH
        fatal = UNLIMITED
        if self.kind == "all" and not len(problem.bounds):
            fatal = fatal_length(problem.min_length, problem.max_length, limit)
        query = self._query(mode, least, problem.max_length, limit, fatal)
        spaces, complete = self._search(query, self.run.threads)
        return self._collect(query, spaces) if complete else None

    def sample(self, least: int, max_length: int, limit: int) -> Found:
        """All frequent itemsets up to a length, or the first that one thread finds of too many."""
        query = self._query(EACH, least, max_length, limit, UNLIMITED)
        return self._collect(query, self._search(query, 1)[0])

    def _laid_out(self, least: int) -> Layout:
        if not self._layout or least < self._layout[0]:
            self._layout = least, lay_out(self.run, self.problem.baskets, self.counts, least)
        return self._layout[1]

    def _query(self, mode: int, least: int, max_length: int, limit: int, fatal: int) -> Query:
        codes = self._laid_out(least).codes
        weights, bounds = self.problem.weights[:, codes], self.problem.bounds
        if mode != ALL and self.problem.min_length > 1:
            weights = np.vstack([weights, np.full(len(codes), -1)])
            bounds = np.append(bounds, -self.problem.min_length)
        tasks = int((self.counts >= least).sum()) if max_length > 0 else 0
        weights = np.ascontiguousarray(weights)
        return Query(mode, least, max_length, tasks, limit, fatal, weights, bounds)

    def _search(self, query: Query, threads: int) -> tuple[list[Space], bool]:
        run, layout = self.run, self._laid_out(query.least)
        found = np.zeros(1, np.int64)

        def work() -> Space:
            space = workspace.allocate(layout, query)
            explore = run.kernel(search.search)
            while name := _GROWING.get(explore(run.control, found, layout, query, space)):
                space = workspace.enlarge(space, name)
            return space

        if not query.tasks:
            return [], True
        run.total = (run.total or 0) + query.tasks
        spaces = run.parallel(work, threads if len(layout.places) > 256 else 1)
        return spaces, bool(found[0] <= query.row_limit)

    def _collect(self, query: Query, spaces: list[Space]) -> Found:
        problem, codes = self.problem, self._laid_out(query.least).codes
        base = len(problem.base)
        sizes = (int(space.state[workspace.ROWS]) for space in spaces)
        *starts, size = accumulate(sizes, initial=base)
        parents, items, counts = (np.empty(size, np.int32) for _ in range(3))
        tree = parents, items, counts, np.empty(size, np.uint8)
        parents[:base], items[:base], counts[:base] = np.arange(base) - 1, problem.base, 0
        if problem.reports_base(self.kind, query.least, self.counts):
            counts[base - 1] = len(problem.baskets)
        lengths = (problem.min_length, query.max_length) if query.mode == ALL else (0, UNLIMITED)
        jobs = iter(list(zip(spaces, starts, strict=True)))

        def work() -> None:
            for space, start in jobs:
                steps = space.steps[: space.state[workspace.STEPS]]
                unfold = self.run.kernel(_unfold)
                unfold(steps, codes, base - 1, start, *lengths, space.frames, tree)

        self.run.parallel(work, self.run.threads if size > 1 << 16 else 1)
        found = ItemTree(parents, items, problem.baskets.labels)
        if query.mode == ALL and not base and problem.min_length == 1:
            return found, counts
        nodes = np.flatnonzero(counts)
        return found.take(nodes), counts[nodes]
