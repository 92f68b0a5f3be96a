"""SLIQ's attribute lists: sorted once and never divided.

A class list holds each record's class and current leaf, so one pass over a list tries the cuts of
every leaf of a level at once, and a split only updates the class list.
"""

from itertools import pairwise

import numpy as np

from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run
from adsum_miners.trees.criteria import try_cut
from adsum_miners.trees.frontier import Lists, Scan, Tests, branch_of
from adsum_miners.trees.records import Records, count_categories, rank_of, record_of, with_values


@lean_kernel
def _share(lists: Array, part: int, parts: int) -> tuple[int, int]:
    return lists.shape[1] * part // parts, lists.shape[1] * (part + 1) // parts


@lean_kernel
def _tally(
    lists: Array, leaves: Array, data: Records, part: int, parts: int, counts: Array, highest: Array
) -> None:
    start, end = _share(lists, part, parts)
    for row in range(len(data.ranked)):
        entries = lists[row, start:end]
        known, sign = with_values(entries), -1.0 if parts == 1 else 1.0
        for entry in entries[known:] if parts == 1 else entries[:known]:
            leaf = leaves[record_of(entry)]
            if leaf >= 0:
                counts[leaf, row, data.labels[record_of(entry)]] += sign
                highest[leaf, row] = rank_of(entry)
    for entry in lists[-1, start:end]:
        record = record_of(entry)
        if leaves[record] >= 0:
            count_categories(data, record, data.labels[record], 1.0, counts[leaves[record]])


@lean_kernel
def _scan(
    lists: Array, leaves: Array, data: Records, part: int, parts: int, state: Scan, best: Array
) -> None:
    start, end = _share(lists, part, parts)
    for row in range(len(data.ranked)):
        entries = lists[row, start:end]
        for entry in entries[: with_values(entries)]:
            leaf, rank = leaves[record_of(entry)], rank_of(entry)
            if leaf >= 0:
                if rank != state.previous[leaf, row]:
                    try_cut(state, leaf, row, data.ranked, state.previous[leaf, row], rank, best)
                    state.previous[leaf, row] = rank
                state.below[leaf, row, data.labels[record_of(entry)]] += 1


@lean_kernel
def _count(
    entries: Array,
    leaves: Array,
    data: Records,
    tests: Tests,
    children: Array,
    counts: Array,
    strays: Array,
) -> None:
    """Also notes each entry's child; one without a value gets its leaf, counted from the end."""
    for at in range(len(entries)):
        record = record_of(entries[at])
        leaf, children[at] = leaves[record], len(counts)
        if leaf >= 0 and tests.attribute[leaf] >= 0:
            branch = branch_of(tests, leaf, data.values[tests.attribute[leaf], record])
            if branch < 0:
                children[at] = leaf - len(strays)
                strays[leaf, data.labels[record]] += 1
                strays[leaf, -1] += 1
            else:
                children[at] = tests.first[leaf] + branch
                counts[children[at], data.labels[record]] += 1


@lean_kernel
def _keep(old: Array, leaves: Array, low: int, high: int, new: Array) -> None:
    for row in range(len(old)):
        kept, into = 0, new[row]
        for entry in old[row]:
            if kept < len(into):
                leaf, into[kept] = leaves[record_of(entry)], entry
                kept += int((low <= leaf) & (leaf < high))


class WholeLists:
    """The lists of a frontier, in which the entries of all its nodes are mixed.

    `leaves` and the labels are the class list. A record's leaf is -1 once that is final.
    """

    def __init__(self, run: Run, data: Records, lists: Array, leaves: Array) -> None:
        self._run, self._data, self._lists, self._leaves = run, data, lists, leaves
        self._records = record_of(lists[-1])
        self._children = np.empty(lists.shape[1], np.int64)

    @classmethod
    def of_root(cls, run: Run, data: Records) -> Lists:
        return cls(run, data, data.lists, np.zeros(len(data.labels), np.int32))

    def tally(self, part: int, parts: int, counts: Array, highest: Array) -> None:
        tally = self._run.kernel(_tally)
        tally(self._lists, self._leaves, self._data, part, parts, counts, highest)

    def scan(self, part: int, parts: int, state: Scan, best: Array) -> None:
        self._run.kernel(_scan)(self._lists, self._leaves, self._data, part, parts, state, best)

    def count(self, tests: Tests, counts: Array, sizes: Array, strays: Array) -> None:
        count = self._run.kernel(_count)
        count(self._lists[-1], self._leaves, self._data, tests, self._children, counts, strays)
        sizes[:] = counts.sum(axis=1)

    def divide(self, tests: Tests, shares: Array, slots: Array, sizes: Array) -> Lists:
        heirs = np.full(len(tests.first), -1)  # by leaf, who takes the records without a value
        heirs[np.repeat(np.arange(len(heirs)), tests.arity)[shares > 0]] = slots[shares > 0]
        self._leaves[self._records] = np.concatenate([slots, [-1], heirs])[self._children]
        if sizes.sum() < 0.85 * len(self._records):
            return self.cut_up([0, len(sizes)])[0]  # sheds the records of finished leaves
        return self

    def cut_up(self, edges: list[int]) -> list[Lists]:
        leaves = self._leaves[self._records]
        pieces: list[Lists] = []
        for low, high in pairwise(edges):
            size = np.count_nonzero((low <= leaves) & (leaves < high))
            lists = np.empty((len(self._lists), size), np.int64)
            self._run.kernel(_keep)(self._lists, self._leaves, low, high, lists)
            pieces.append(WholeLists(self._run, self._data, lists, self._leaves - np.int32(low)))
        return pieces
