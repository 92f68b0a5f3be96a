"""SLIQ's attribute lists: sorted once and never divided.

A class list holds each record's class and current leaf, so one pass over a list tries the cuts of
every leaf of a level at once, and a split only updates the class list.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run
from adsum_miners.trees.criteria import try_cut
from adsum_miners.trees.frontier import Lists, Scan, Tests, branch_of
from adsum_miners.trees.records import Records, count_categories


class _Entries(NamedTuple):
    """A row for each numeric attribute, and a last one that serves the categorical attributes."""

    value: Array
    record: Array
    leaf: Array  # with the labels, the class list; -1 once a record's leaf is final


@lean_kernel
def _tally(
    lists: _Entries, data: Records, start: int, end: int, counts: Array, highest: Array
) -> None:
    for row in range(len(lists.value) - 1):
        values, records = lists.value[row, start:end], lists.record[row, start:end]
        for at in range(len(values)):
            leaf = lists.leaf[records[at]]
            if leaf >= 0 and values[at] == values[at]:
                counts[leaf, row, data.labels[records[at]]] += 1
                highest[leaf, row] = values[at]
    for record in lists.record[-1, start:end]:
        if lists.leaf[record] >= 0:
            count_categories(data, record, 1.0, counts[lists.leaf[record]])


@lean_kernel
def _scan(lists: _Entries, data: Records, start: int, end: int, state: Scan, best: Array) -> None:
    for row in range(len(lists.value) - 1):
        values, records = lists.value[row, start:end], lists.record[row, start:end]
        for at in range(len(values)):
            leaf = lists.leaf[records[at]]
            if leaf < 0:
                continue
            if values[at] > state.previous[leaf, row]:  # never true of the missing values
                try_cut(
                    state.below[leaf, row],
                    state.known[leaf, row],
                    state.whole[leaf, row],
                    state.previous[leaf, row],
                    values[at],
                    state.least[leaf, row],
                    state.gini,
                    best[leaf, row],
                )
            state.previous[leaf, row] = values[at]
            state.below[leaf, row, data.labels[records[at]]] += 1


@lean_kernel
def _count(
    lists: _Entries, data: Records, tests: Tests, counts: Array, sizes: Array, strays: Array
) -> None:
    for record in lists.record[-1]:
        leaf = lists.leaf[record]
        if leaf >= 0 and tests.attribute[leaf] >= 0:
            branch = branch_of(tests, leaf, data.values[tests.attribute[leaf], record])
            if branch < 0:
                strays[leaf, data.labels[record]] += 1
                strays[leaf, -1] += 1
            else:
                counts[tests.first[leaf] + branch, data.labels[record]] += 1
                sizes[tests.first[leaf] + branch] += 1


@lean_kernel
def _update_class_list(
    lists: _Entries, data: Records, tests: Tests, shares: Array, slots: Array
) -> None:
    for record in lists.record[-1]:
        leaf = lists.leaf[record]
        if leaf < 0 or tests.attribute[leaf] < 0:
            lists.leaf[record] = -1
            continue
        branch = branch_of(tests, leaf, data.values[tests.attribute[leaf], record])
        if branch < 0:
            branch = int(shares[tests.first[leaf]] == 0)
        lists.leaf[record] = slots[tests.first[leaf] + branch]


@lean_kernel
def _keep(old: _Entries, low: int, high: int, new: _Entries) -> None:
    for row in range(len(old.value)):
        kept = 0
        for at in range(old.value.shape[1]):
            if kept < new.value.shape[1]:
                new.value[row, kept] = old.value[row, at]
                new.record[row, kept] = old.record[row, at]
                kept += int(low <= old.leaf[old.record[row, at]] < high)


class WholeLists:
    """The lists of a frontier, in which the entries of all its nodes are mixed."""

    def __init__(self, run: Run, data: Records, entries: _Entries) -> None:
        self._run, self._data, self._entries = run, data, entries

    @classmethod
    def presort(cls, run: Run, data: Records) -> Lists:
        """The lists of the root."""
        return cls(run, data, _Entries(*data.presorted(), np.zeros(len(data.labels), np.int32)))

    def tally(self, part: int, parts: int, counts: Array, highest: Array) -> None:
        start, end = self._share(part, parts)
        self._run.kernel(_tally)(self._entries, self._data, start, end, counts, highest)

    def scan(self, part: int, parts: int, state: Scan, best: Array) -> None:
        start, end = self._share(part, parts)
        self._run.kernel(_scan)(self._entries, self._data, start, end, state, best)

    def count(self, tests: Tests, counts: Array, sizes: Array, strays: Array) -> None:
        self._run.kernel(_count)(self._entries, self._data, tests, counts, sizes, strays)

    def divide(self, tests: Tests, shares: Array, slots: Array, sizes: Array) -> Lists:
        self._run.kernel(_update_class_list)(self._entries, self._data, tests, shares, slots)
        if sizes.sum() < 0.8 * self._entries.value.shape[1]:
            return self.cut_up([0, len(sizes)])[0]  # sheds the records of finished leaves
        return self

    def cut_up(self, edges: list[int]) -> list[Lists]:
        old = self._entries
        leaves = old.leaf[old.record[-1]]
        pieces: list[Lists] = []
        for low, high in pairwise(edges):
            shape = (len(old.value), np.count_nonzero((low <= leaves) & (leaves < high)))
            new = _Entries(np.empty(shape), np.empty(shape, np.int32), old.leaf - np.int32(low))
            self._run.kernel(_keep)(old, low, high, new)
            pieces.append(WholeLists(self._run, self._data, new))
        return pieces

    def _share(self, part: int, parts: int) -> tuple[int, int]:
        size = self._entries.value.shape[1]
        return size * part // parts, size * (part + 1) // parts
