"""AprioriAll, which counts every length, and AprioriSome, which skips some and comes back.

Both first find the frequent events, and then rewrite each sequence as the frequent events that it
holds at each time. A pattern of `k` events is then a row of `k` event numbers.
"""

from typing import NamedTuple

import numpy as np

from adsum_miners.classics.candidates import as_keys, group_starts
from adsum_miners.classics.counting import Trie
from adsum_miners.columns import gather, offsets_of, owners_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.memory import row_limit, too_large
from adsum_miners.projection import Found
from adsum_miners.running import Run, claim, stopped
from adsum_miners.sequential.database import Sequences
from adsum_miners.sequential.maximal import among
from adsum_miners.sequential.prefixspan import ADVICE, prefixspan
from adsum_miners.sequential.result import SequencePass

UNCOUNTED = -1
_SEQUENCES_A_TASK = 32
_MOST_UNSEEN = 1 << 18  # a length is skipped only while its candidates can breed no more than this


class _Transformed(NamedTuple):
    """The frequent events of each sequence, in order of time."""

    events: Array
    later: Array  # where the entries of a later time start
    offsets: Array


@lean_kernel
def _count(
    control: Array, data: _Transformed, trie: Trie, seen: Array, stack: Array, counts: Array
) -> None:
    """Follow each sequence down the trie. The earliest match of a prefix is the only one needed."""
    total = len(data.offsets) - 1
    while True:
        first = claim(control) * _SEQUENCES_A_TASK
        if first >= total:
            return
        for sequence in range(first, min(first + _SEQUENCES_A_TASK, total)):
            stack[0, 0], stack[0, 1], height = 0, data.offsets[sequence], 1
            while height and not stopped(control):
                height -= 1
                node = stack[height, 0]
                for at in range(stack[height, 1], data.offsets[sequence + 1]):
                    low, size = trie.firsts[node], trie.firsts[node + 1] - trie.firsts[node]
                    while size > 1:
                        low += (size >> 1) * (trie.items[low + (size >> 1)] <= data.events[at])
                        size -= size >> 1
                    if trie.items[low] == data.events[at] and seen[low] != sequence:
                        seen[low] = sequence
                        counts[low] += 1
                        if low < len(trie.firsts) - 1:
                            stack[height, 0], stack[height, 1] = low, data.later[at]
                            height += 1


def _transform(run: Run, data: Sequences, events: Found) -> _Transformed:
    times = owners_of(data.event_offsets)
    by_item = times[np.argsort(data.items, kind="stable")]
    starts = offsets_of(np.bincount(data.items, minlength=len(data.labels)))
    patterns = np.split(events.codes >> 1, offsets_of(events.lengths)[1:-1])
    holders: dict[tuple[int, ...], Array] = {}
    entries, limit = 0, row_limit(48)
    for items in (tuple(pattern.tolist()) for pattern in patterns):  # shortest first
        held = by_item[starts[items[-1]] : starts[items[-1] + 1]]
        if len(items) > 1:
            held = np.intersect1d(holders[items[:-1]], held, assume_unique=True)
        holders[items] = held
        if (entries := entries + len(held)) > limit:
            raise too_large(limit, "occurrences of frequent events", ADVICE)
        run.check()
    numbers = np.repeat(np.arange(len(holders)), list(map(len, holders.values())))
    times = np.concatenate(list(holders.values()))
    order = np.argsort(times, kind="stable")
    times = times[order]
    offsets = np.searchsorted(times, data.sequence_offsets)
    return _Transformed(numbers[order], np.searchsorted(times, times, "right"), offsets)


class Levelwise:
    """One run of either algorithm. `passes` tells what each scan counted."""

    def __init__(self, run: Run, data: Sequences, least: int, longest: int) -> None:
        self.run, self.least, self.longest = run, least, longest
        found = prefixspan(run, data, least, longest, one_event=True)
        self.events = found.take(np.argsort(found.lengths, kind="stable"))
        self.passes = [SequencePass(1, len(found.lengths), len(found.lengths))]
        singles = np.arange(len(found.lengths), dtype=np.int32)[:, None]
        self.frequent = {1: (singles, self.events.values)}
        if len(singles):
            self.data = _transform(run, data, self.events)
        run.total = None

    def count_all(self) -> Found:
        """AprioriAll."""
        frequent = self.frequent[1][0]
        while len(candidates := self._candidates(frequent)):
            frequent = self._scan(candidates)
        return self._patterns()

    def count_some(self, maximal: bool) -> Found:
        """AprioriSome. With `maximal`, a pattern within a longer one may be left UNCOUNTED."""
        skipped: list[Array] = []
        source, due = self.frequent[1][0], 2
        while len(source := self._candidates(source)):
            if source.shape[1] < due and len(source) * len(self.events.lengths) <= _MOST_UNSEEN:
                skipped.append(source)
            else:
                source = self._scan(source)
                hits = len(source) / self.passes[-1].candidates
                due = source.shape[1] + 1 + int(np.searchsorted([2 / 3, 0.75, 0.8, 0.85], hits))
        for candidates in reversed(skipped):
            known = np.zeros(len(candidates), bool)
            if maximal and candidates.shape[1] + 1 in self.frequent:
                longer, keys = self.frequent[candidates.shape[1] + 1][0], as_keys(candidates)
                for position in range(longer.shape[1]):
                    known[np.searchsorted(keys, as_keys(np.delete(longer, position, 1)))] = True
            self._scan(candidates[~known], candidates[known])
        return self._patterns()

    def _candidates(self, rows: Array) -> Array:
        """Join rows that differ only in their last event; keep those whose parts are all rows."""
        if not len(rows):
            return rows
        length = rows.shape[1] + 1
        starts = group_starts(rows, length - 2)
        groups, group_offsets = starts.cumsum() - 1, np.append(np.flatnonzero(starts), len(rows))
        if np.diff(group_offsets)[groups].sum() > (limit := row_limit(48 + 16 * length)):
            raise too_large(limit, "candidates", f"use PrefixSpan, {ADVICE}")
        offsets, partners = gather(group_offsets, groups)
        firsts, keys = np.repeat(rows, np.diff(offsets), axis=0), as_keys(rows)
        joined: Array = np.column_stack([firsts, rows[partners, -1]])
        joined = joined.compress(self.events.lengths[joined].sum(axis=1) <= self.longest, axis=0)
        for position in range(length - 2):
            joined = joined.compress(among(as_keys(np.delete(joined, position, 1)), keys), axis=0)
            self.run.check()
        return joined

    def _scan(self, candidates: Array, known: Array | None = None) -> Array:
        """Count candidates in one scan, and keep the frequent ones with those `known` to be."""
        counts = np.zeros(len(candidates))
        if len(candidates):
            trie = Trie.of(candidates)

            def count() -> Array:
                seen, counted = np.full(len(trie.items), -1), np.zeros(len(trie.items))
                stack = np.empty((len(trie.firsts), 2), np.int64)
                self.run.kernel(_count)(self.run.control, self.data, trie, seen, stack, counted)
                return counted[-len(candidates) :]

            counts = np.sum(self.run.parallel(count), axis=0)
        length, kept = candidates.shape[1], counts >= self.least
        self.passes.append(SequencePass(length, len(kept), int(kept.sum()), known is not None))
        known = candidates[:0] if known is None else known
        counts = np.append(counts[kept], np.full(len(known), UNCOUNTED))
        self.frequent[length] = (np.concatenate([candidates[kept], known]), counts)
        self.run.advance(len(counts))
        return self.frequent[length][0]

    def _patterns(self) -> Found:
        parts = []
        for rows, counts in self.frequent.values():
            lengths = self.events.lengths[rows].sum(axis=1)
            parts.append(Found(self.events.take(rows.ravel()).codes, lengths, counts, counts))
        return Found.join(parts)
