"""PrefixSpan, with each projection cut down to the items that can still extend the pattern.

A cell of a projected row is four times an item's code, plus NEW if it starts an event, plus JOINS
if its event also holds the last event of the pattern. A row ends in -1. An occurrence is the place
just after a child's first match in a row. A token is twice a code, plus 1 if it starts an event.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adsum_miners.jit import Array, lean_kernel
from adsum_miners.projection import (
    DEPTH,
    END,
    FREE,
    START,
    TOKEN,
    Found,
    Search,
    Work,
    arena,
    emit,
    grow,
    next_node,
    push,
    row_starts,
)
from adsum_miners.running import Run
from adsum_miners.sequential.database import Sequences

NEW, JOINS = 2, 1
ADVICE = "raise min_support, or give top or max_length"


class _Limits(NamedTuple):
    shortest: int
    longest: int
    single: bool  # every event of the data has one item
    one_event: bool


class _Tables(NamedTuple):
    """By token, except `met`, which lists the tokens of the current node."""

    counts: Array
    seen: Array  # the last row in which the token was met
    cursors: Array
    extents: Array
    met: Array


@lean_kernel
def _note(tables: _Tables, token: int, row: int, met: int) -> int:
    tables.met[met] = token
    met += int(tables.counts[token] == 0)
    tables.counts[token] += tables.seen[token] != row
    tables.seen[token] = row
    return met


@lean_kernel
def _matches(cell: int, last: int) -> bool:
    """Whether this cell completes another match of the last event of the pattern."""
    return cell >> 2 == last >> 1 and (cell | last) & JOINS != 0


@lean_kernel
def _count(ints: Array, occurrences: Array, last: int, single: bool, tables: _Tables) -> int:
    """Count the rows in which each token extends the pattern, and give the number of tokens."""
    met = 0
    for row in range(len(occurrences)):
        at = int(occurrences[row])
        if single:
            while ints[at] >= 0:
                cell = int(ints[at])
                met = _note(tables, cell >> 1 | 1, row, met)
                at += 1
            continue
        joining, later = True, False
        while ints[at] >= 0:
            cell = int(ints[at])
            if cell & NEW:
                joining, later = False, True
            if joining:
                met = _note(tables, cell >> 2 << 1, row, met)
            if later:
                met = _note(tables, cell >> 1 | 1, row, met)
            joining |= _matches(cell, last)
            at += 1
    return met


@lean_kernel
def _deliver(ints: Array, token: int, after: int, start: int, end: int, tables: _Tables) -> None:
    """Give the row from `start` to `end` to a child, unless it has it already."""
    if tables.seen[token] != start and tables.counts[token] > 0:
        tables.seen[token] = start
        ints[tables.cursors[token]] = after
        tables.cursors[token] += 1
        tables.extents[token] += end - after + 1


@lean_kernel
def _project(
    ints: Array, occurrences: Array, last: int, single: bool, tables: _Tables, free: int
) -> int:
    """Copy the rows without their infrequent items, and list each child's occurrences in them."""
    counts = tables.counts
    for occurrence in occurrences:
        at, start, first_later = int(occurrence), free, free
        if single:
            while ints[at] >= 0:
                cell = int(ints[at])
                ints[free] = cell
                free += int(counts[cell >> 1] > 0)
                at += 1
        else:
            joining, later, pending = True, False, 0
            while ints[at] >= 0:
                cell = int(ints[at])
                if cell & NEW:
                    joining, later, pending = False, True, NEW
                if (joining and counts[cell >> 2 << 1]) or (later and counts[cell >> 1 | 1]):
                    ints[free] = cell >> 2 << 2 | pending | int(joining)
                    free, pending = free + 1, 0
                    first_later += int(not later)
                joining |= _matches(cell, last)
                at += 1
        if free - start < 2:
            free = start
            continue
        ints[free] = -1
        for at in range(start, free - 1):
            cell = int(ints[at])
            if cell & JOINS:
                _deliver(ints, cell >> 2 << 1, at + 1, start, free, tables)
            if at >= first_later:
                _deliver(ints, cell >> 1 | 1, at + 1, start, free, tables)
        free += 1
    return free


@lean_kernel
def _search(control: Array, work: Work, tables: _Tables, limits: _Limits) -> None:
    shortest, longest, single, one_event = limits
    counts, met = tables.counts, tables.met
    while True:
        node = next_node(control, work, len(counts))
        if node < 0:
            return
        if work.bounds[node] < work.floor[0]:
            continue
        last, depth, free = work.stack[node, TOKEN], work.stack[node, DEPTH], work.stack[node, FREE]
        occurrences = work.ints[work.stack[node, START] : work.stack[node, END]]
        children = 0
        for token in met[: _count(work.ints, occurrences, last, single, tables)]:
            tables.seen[token] = -1
            if counts[token] >= work.floor[0] and not (one_event and depth and token & 1):
                if depth + 1 >= shortest:
                    emit(work, depth, token, counts[token], 0.0)
                tables.cursors[token], tables.extents[token] = free, 0
                free += counts[token]
                met[children] = token
                children += 1
            else:
                counts[token] = 0
        if children and depth + 1 < longest:
            stop = free
            free = _project(work.ints, occurrences, last, single, tables, free)
            for child in range(children - 1, -1, -1):
                token = met[child]
                start, end = stop - counts[token], tables.cursors[token]
                if end - start >= work.floor[0]:
                    extent = tables.extents[token]
                    push(work, token, depth + 1, start, end, free, extent, end - start)
                stop = start
        for token in met[:children]:
            counts[token], tables.seen[token] = 0, -1


def _subsequences(tokens: Array) -> int:
    """How many different patterns, at least, a frequent pattern implies."""
    total, ending_in = 0, dict[int, int]()
    for code in (tokens >> 1).tolist():
        total, ending_in[code] = 2 * total + 1 - ending_in.get(code, 0), total + 1
    return total


def prefixspan(
    run: Run,
    data: Sequences,
    least: int,
    longest: int,
    top: int | None = None,
    *,
    shortest: int = 1,
    one_event: bool = False,
) -> Found:
    """The frequent patterns of `shortest` to `longest` items, or only those of one event."""
    cells = data.items << 2
    cells[data.event_offsets[:-1]] |= NEW
    offsets = data.event_offsets[data.sequence_offsets]
    single = len(data.items) == len(data.event_offsets) - 1
    tokens = 2 * len(data.labels)
    longest = min(longest, int(np.diff(offsets).max(initial=1)))
    limits = _Limits(shortest, longest, single, one_event)

    def start() -> Callable[[Work], None]:
        counts, cursors, extents, met = np.zeros((4, tokens + 1), np.int64)
        tables = _Tables(counts, np.full(tokens, -1), cursors, extents, met)
        search = run.kernel(_search)
        return lambda work: search(run.control, work, tables, limits)

    def implied(pattern: Array) -> int:
        return _subsequences(pattern[shortest - 1 :])

    ints = arena(offsets, cells, -1, row_starts(offsets))
    plan = Search(
        ints, np.empty(0), len(data), tokens + 1, longest, start, implied, "patterns", ADVICE
    )
    return grow(run, plan, least, top)
