"""SPRINT's attribute lists: sorted once, and divided among the children at every split.

Each entry carries its record's class, so there is no class list. A node's records also have
weights, which lets C4.5 send a part of one down each branch.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run
from adsum_miners.trees.criteria import try_cut
from adsum_miners.trees.frontier import Lists, Scan, Tests, branch_of
from adsum_miners.trees.records import (
    MISSING,
    Records,
    count_categories,
    label_of,
    rank_of,
    record_of,
    with_values,
)


class _Level(NamedTuple):
    entries: Array  # a list in each row, and a spare last column
    weights: Array  # for each entry of the last list
    branches: Array  # the same, once `_count` has applied the tests
    bounds: Array  # node `n` has the entries from `bounds[n]` to `bounds[n + 1]`


@lean_kernel
def _share(level: _Level, node: int, part: int, parts: int, weight_of: Array) -> tuple[int, int]:
    """A worker's run of a node's entries. Puts the weights of its records in `weight_of`."""
    start, end = level.bounds[node], level.bounds[node + 1]
    entries, weights = level.entries[-1, start:end], level.weights[start:end]
    for at in range(len(entries)):
        weight_of[record_of(entries[at])] = weights[at]
    return start + len(entries) * part // parts, start + len(entries) * (part + 1) // parts


@lean_kernel
def _tally(
    level: _Level,
    data: Records,
    part: int,
    parts: int,
    weight_of: Array,
    counts: Array,
    highest: Array,
) -> None:
    for node in range(len(counts)):
        start, end = _share(level, node, part, parts, weight_of)
        matrix = counts[node]
        for row in range(len(data.ranked)):
            entries = level.entries[row, start:end]
            known = with_values(entries)
            if known:
                highest[node, row] = rank_of(entries[known - 1])
            sign = -1.0 if parts == 1 else 1.0
            for entry in entries[known:] if parts == 1 else entries[:known]:
                matrix[row, label_of(entry)] += sign * weight_of[record_of(entry)]
        for entry in level.entries[-1, start:end]:
            record = record_of(entry)
            count_categories(data, record, label_of(entry), weight_of[record], matrix)


@lean_kernel
def _scan(
    level: _Level, data: Records, part: int, parts: int, weight_of: Array, state: Scan, best: Array
) -> None:
    for node in range(len(best)):
        start, end = _share(level, node, part, parts, weight_of)
        for row in range(len(data.ranked)):
            previous, below = state.previous[node, row], state.below[node, row]
            for entry in level.entries[row, start:end]:
                rank = rank_of(entry)
                if rank != previous:
                    if rank == MISSING:
                        break
                    try_cut(state, node, row, data.ranked, previous, rank, best)
                    previous = rank
                below[label_of(entry)] += weight_of[record_of(entry)]


@lean_kernel
def _count(
    level: _Level, data: Records, tests: Tests, counts: Array, sizes: Array, strays: Array
) -> None:
    for node in range(len(strays)):
        if tests.attribute[node] < 0:
            continue
        start, end, first = level.bounds[node], level.bounds[node + 1], tests.first[node]
        entries, weights = level.entries[-1, start:end], level.weights[start:end]
        column, branches = data.values[tests.attribute[node]], level.branches[start:end]
        for at in range(len(entries)):
            branches[at] = branch_of(tests, node, column[record_of(entries[at])])
        for at in range(len(entries)):
            if branches[at] < 0:
                strays[node, label_of(entries[at])] += weights[at]
                strays[node, -1] += 1
            else:
                counts[first + branches[at], label_of(entries[at])] += weights[at]
                sizes[first + branches[at]] += 1


@lean_kernel
def _deal_in_two(entries: Array, probe: Array, cursors: Array, steps: Array, into: Array) -> None:
    left, right, left_step, right_step = cursors[0], cursors[1], steps[0], steps[1]
    for entry in entries:
        branch = probe[record_of(entry)]
        into[left + (right - left) * branch] = entry
        left += left_step * (1 - branch)
        right += right_step * branch


@lean_kernel
def _deal(
    entries: Array, probe: Array, cursors: Array, steps: Array, shares: Array, into: Array
) -> None:
    for entry in entries:
        branch = probe[record_of(entry)]
        if branch >= 0:
            into[cursors[branch]] = entry
            cursors[branch] += steps[branch]
            continue
        for child in range(len(shares)):
            if shares[child] > 0:
                into[cursors[child]] = entry
                cursors[child] += steps[child]


@lean_kernel
def _divide(
    old: _Level, tests: Tests, shares: Array, starts: Array, steps: Array, probe: Array, new: _Level
) -> None:
    """Deal the lists out to the children, in order, by a probe table from record to branch.

    `starts` has, for each list, where each child's entries go. Those of a finished child, whose
    step is 0, all go to the spare column.
    """
    for node in range(len(tests.first)):
        first, stop = tests.first[node], tests.first[node] + tests.arity[node]
        start, end, strays = old.bounds[node], old.bounds[node + 1], False
        if first == stop:
            continue
        for at in range(start, end):
            branch = probe[record_of(old.entries[-1, at])] = old.branches[at]
            strays |= branch < 0
            for child in range(first + max(branch, 0), stop if branch < 0 else first + branch + 1):
                if branch >= 0 or shares[child] > 0:
                    share = shares[child] if branch < 0 else 1.0
                    new.weights[starts[-1, child]] = old.weights[at] * share
                    starts[-1, child] += steps[child]
        for row in range(len(old.entries)):
            entries, cursors = old.entries[row, start:end], starts[row, first:stop]
            if stop - first == 2 and not strays:
                _deal_in_two(entries, probe, cursors, steps[first:stop], new.entries[row])
            else:
                _deal(
                    entries, probe, cursors, steps[first:stop], shares[first:stop], new.entries[row]
                )


class DividedLists:
    """The lists of a frontier, in which each node's entries lie together."""

    def __init__(
        self, run: Run, data: Records, entries: Array, weights: Array, bounds: Array
    ) -> None:
        self._run, self._data = run, data
        self._level = _Level(entries, weights, np.empty(len(weights), np.int32), bounds)

    @classmethod
    def of_root(cls, run: Run, data: Records) -> Lists:
        total = len(data.labels)
        return cls(run, data, data.lists, np.ones(total), np.array([0, total], np.int64))

    def tally(self, part: int, parts: int, counts: Array, highest: Array) -> None:
        weight_of = np.empty(len(self._data.labels))
        self._run.kernel(_tally)(self._level, self._data, part, parts, weight_of, counts, highest)

    def scan(self, part: int, parts: int, state: Scan, best: Array) -> None:
        weight_of = np.empty(len(self._data.labels))
        self._run.kernel(_scan)(self._level, self._data, part, parts, weight_of, state, best)

    def count(self, tests: Tests, counts: Array, sizes: Array, strays: Array) -> None:
        self._run.kernel(_count)(self._level, self._data, tests, counts, sizes, strays)

    def divide(self, tests: Tests, shares: Array, slots: Array, sizes: Array) -> Lists:
        old, bounds = self._level, offsets_of(sizes)
        entries = np.empty((len(old.entries), bounds[-1] + 1), np.int64)
        new = DividedLists(self._run, self._data, entries, np.empty(bounds[-1] + 1), bounds)
        starts, steps = np.tile(bounds[slots], (len(entries) + 1, 1)), (slots >= 0).astype(np.int64)
        probe = np.empty(len(self._data.labels), np.int32)
        self._run.kernel(_divide)(old, tests, shares, starts, steps, probe, new._level)
        return new

    def cut_up(self, edges: list[int]) -> list[Lists]:
        pieces: list[Lists] = []
        for low, high in pairwise(edges):
            bounds = self._level.bounds[low : high + 1]
            span = slice(bounds[0], bounds[-1])
            entries, weights = self._level.entries[:, span].copy(), self._level.weights[span].copy()
            pieces.append(DividedLists(self._run, self._data, entries, weights, bounds - bounds[0]))
        return pieces
