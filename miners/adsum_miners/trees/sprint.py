"""SPRINT's attribute lists: sorted once, and divided among the children at every split.

Each entry carries its record's class, so no table over all records is consulted while scanning.
It also carries a weight, which lets C4.5 send part of a record down each branch.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run
from adsum_miners.trees.criteria import try_cut
from adsum_miners.trees.frontier import Lists, Scan, Tests, branch_of
from adsum_miners.trees.records import Records, count_categories


class _Entries(NamedTuple):
    """A row for each numeric attribute, and a last one that serves the categorical attributes."""

    value: Array
    label: Array
    record: Array
    weight: Array
    bounds: Array  # node `n` has the entries from `bounds[n]` to `bounds[n + 1]`


@lean_kernel
def _share(bounds: Array, node: int, part: int, parts: int) -> tuple[int, int]:
    size = bounds[node + 1] - bounds[node]
    return bounds[node] + size * part // parts, bounds[node] + size * (part + 1) // parts


@lean_kernel
def _tally(
    lists: _Entries, data: Records, part: int, parts: int, counts: Array, highest: Array
) -> None:
    numeric = len(lists.value) - 1
    for node in range(len(counts)):
        start, end = _share(lists.bounds, node, part, parts)
        matrix = counts[node]
        for row in range(numeric):
            known = end
            while known > start and np.isnan(lists.value[row, known - 1]):
                known -= 1
            if known > start:
                highest[node, row] = lists.value[row, known - 1]
            labels, weights = lists.label[row, start:known], lists.weight[row, start:known]
            for at in range(len(labels)):
                matrix[row, labels[at]] += weights[at]
        for at in range(start, end):
            count_categories(data, lists.record[numeric, at], lists.weight[numeric, at], matrix)


@lean_kernel
def _scan(lists: _Entries, part: int, parts: int, state: Scan, best: Array) -> None:
    for node in range(len(best)):
        start, end = _share(lists.bounds, node, part, parts)
        for row in range(len(lists.value) - 1):
            values, labels = lists.value[row, start:end], lists.label[row, start:end]
            weights, previous = lists.weight[row, start:end], state.previous[node, row]
            below, known, found = state.below[node, row], state.known[node, row], best[node, row]
            whole, least = state.whole[node, row], state.least[node, row]
            for at in range(len(values)):
                if values[at] > previous:  # never true of the missing values at the end
                    try_cut(below, known, whole, previous, values[at], least, state.gini, found)
                previous = values[at]
                below[labels[at]] += weights[at]


@lean_kernel
def _count(
    lists: _Entries, data: Records, tests: Tests, counts: Array, sizes: Array, strays: Array
) -> None:
    records, labels, weights = lists.record[-1], lists.label[-1], lists.weight[-1]
    for node in range(len(strays)):
        if tests.attribute[node] < 0:
            continue
        column = data.values[tests.attribute[node]]
        for at in range(lists.bounds[node], lists.bounds[node + 1]):
            branch = branch_of(tests, node, column[records[at]])
            if branch < 0:
                strays[node, labels[at]] += weights[at]
                strays[node, -1] += 1
            else:
                counts[tests.first[node] + branch, labels[at]] += weights[at]
                sizes[tests.first[node] + branch] += 1


@lean_kernel
def _copy(old: _Entries, row: int, at: int, new: _Entries, to: int, share: float) -> None:
    new.value[row, to] = old.value[row, at]
    new.label[row, to] = old.label[row, at]
    new.record[row, to] = old.record[row, at]
    new.weight[row, to] = old.weight[row, at] * share


@lean_kernel
def _divide(
    old: _Entries,
    data: Records,
    tests: Tests,
    shares: Array,
    slots: Array,
    probe: Array,
    cursors: Array,
    new: _Entries,
) -> None:
    """Deal the lists out to the children, in order, by a probe table from record to child."""
    for node in range(len(tests.first)):
        first, stop = tests.first[node], tests.first[node] + tests.arity[node]
        if first == stop:
            continue
        start, end = old.bounds[node], old.bounds[node + 1]
        column = data.values[tests.attribute[node]]
        for record in old.record[-1, start:end]:
            branch = branch_of(tests, node, column[record])
            probe[record] = slots[first + branch] if branch >= 0 else -2
        for row in range(len(old.value)):
            for slot in slots[first:stop]:
                if slot >= 0:
                    cursors[slot] = new.bounds[slot]
            for at in range(start, end):
                slot = probe[old.record[row, at]]
                if slot >= 0:
                    _copy(old, row, at, new, cursors[slot], 1.0)
                    cursors[slot] += 1
                elif slot == -2:
                    for child in range(first, stop):
                        if slots[child] >= 0 and shares[child] > 0:
                            _copy(old, row, at, new, cursors[slots[child]], shares[child])
                            cursors[slots[child]] += 1


class DividedLists:
    """The lists of a frontier, in which each node's entries lie together."""

    def __init__(self, run: Run, data: Records, entries: _Entries) -> None:
        self._run, self._data, self._entries = run, data, entries

    @classmethod
    def presort(cls, run: Run, data: Records) -> Lists:
        """The lists of the root."""
        values, records = data.presorted()
        bounds = np.array([0, len(data.labels)], np.int64)
        weights = np.ones(values.shape)
        return cls(run, data, _Entries(values, data.labels[records], records, weights, bounds))

    def tally(self, part: int, parts: int, counts: Array, highest: Array) -> None:
        self._run.kernel(_tally)(self._entries, self._data, part, parts, counts, highest)

    def scan(self, part: int, parts: int, state: Scan, best: Array) -> None:
        self._run.kernel(_scan)(self._entries, part, parts, state, best)

    def count(self, tests: Tests, counts: Array, sizes: Array, strays: Array) -> None:
        self._run.kernel(_count)(self._entries, self._data, tests, counts, sizes, strays)

    def divide(self, tests: Tests, shares: Array, slots: Array, sizes: Array) -> Lists:
        old, bounds = self._entries, offsets_of(sizes)
        shape = (len(old.value), bounds[-1])
        new = _Entries._make([*(np.empty(shape, column.dtype) for column in old[:-1]), bounds])
        probe, cursors = np.empty(len(self._data.labels), np.int32), np.empty_like(bounds)
        self._run.kernel(_divide)(old, self._data, tests, shares, slots, probe, cursors, new)
        return DividedLists(self._run, self._data, new)

    def cut_up(self, edges: list[int]) -> list[Lists]:
        pieces: list[Lists] = []
        for low, high in pairwise(edges):
            bounds = self._entries.bounds[low : high + 1]
            columns = (column[:, bounds[0] : bounds[-1]].copy() for column in self._entries[:-1])
            entries = _Entries._make([*columns, bounds - bounds[0]])
            pieces.append(DividedLists(self._run, self._data, entries))
        return pieces
