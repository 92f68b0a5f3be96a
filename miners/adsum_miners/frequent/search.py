"""The engine's depth-first search: Eclat on bit sets over the baskets of one task at a time.

An item that is in every basket of a node joins its path instead of branching. A node is closed
unless a witness, an item that the search passed over, is in all of its baskets; a leaf is maximal
unless a witness is in enough of them. Neither test needs the results so far, so threads share
nothing but the count of rows.
"""

import numpy as np

from adsum_miners.frequent.layout import Layout
from adsum_miners.frequent.projection import has_witness, project
from adsum_miners.frequent.workspace import (
    ALL,
    CLOSED,
    DEPTH,
    EACH,
    END,
    ENTRIES,
    FIRST,
    LENGTH,
    LISTED,
    MAXIMAL,
    OPTIONAL,
    ROWS,
    STAMP,
    STEPS,
    TOP,
    UNLISTED,
    UNSHARED,
    WHERE,
    WORDS,
    WRITTEN,
    Query,
    Space,
)
from adsum_miners.jit import Array, atomic_add, lean_kernel, popcount
from adsum_miners.running import advance, claim, stopped

# Why `search` returned.
FINISHED, TOO_MANY, BITS_FULL, ENTRIES_FULL, STEPS_FULL = range(5)


@lean_kernel
def _within_limits(query: Query, space: Space, length: int, first: int, end: int) -> bool:
    """Whether the path, with the best choice among `entries[first:end]`, meets each limit."""
    for limit in range(len(query.bounds)):
        weights = query.weights[limit]
        total = 0
        for position in range(length):
            total += weights[space.path[position]]
        for entry in range(first, end):
            total += min(0, weights[space.entries[entry, 0]])
        if total > query.bounds[limit]:
            return False
    return True


@lean_kernel
def _stamp(space: Space, length: int, first: int, end: int) -> None:
    """Rule out the path and `entries[first:end]` as witnesses."""
    stamp = space.state[STAMP] = space.state[STAMP] + 1
    for position in range(length):
        space.stamps[np.uint32(space.path[position])] = stamp
    for entry in range(first, end):
        space.stamps[np.uint32(space.entries[np.uint64(entry), 0])] = stamp


@lean_kernel
def _intersect(bits: Array, left: int, right: int, target: int, words: int) -> int:
    count = 0
    for word in range(words):
        both = bits[np.uint64(left + word)] & bits[np.uint64(right + word)]
        bits[np.uint64(target + word)] = both
        count += popcount(both)
    return count


@lean_kernel
def _extend(query: Query, space: Space, frame: Array, child: Array, count: int) -> None:
    """Fill in the child's frame by intersecting the chosen entry with those before it.

    When many words of the entry's bit set are zero, the child's bit sets leave them out.
    """
    bits, entries = space.bits, space.entries
    cover, words, top = entries[frame[END], 2], frame[WORDS], frame[TOP]
    kept = 0
    for word in range(words):
        kept += int(bits[np.uint64(cover + word)] != 0)
    sparse = kept * 3 < words * 2
    if sparse:
        picks, packed, child[WHERE] = top, top + words, top + 2 * words
        kept = 0
        for word in range(words):
            value = bits[np.uint64(cover + word)]
            bits[np.uint64(picks + kept)] = word
            bits[np.uint64(packed + kept)] = value
            bits[np.uint64(child[WHERE] + kept)] = bits[np.uint64(frame[WHERE] + word)]
            kept += int(value != 0)
        child[WORDS], words, top = kept, kept, top + 3 * words
    else:
        picks = packed = 0

    length, end = child[LENGTH], child[END]
    for entry in range(frame[FIRST], frame[END]):
        other = entries[np.uint64(entry), 2]
        if sparse:
            together = 0
            for word in range(words):
                theirs = bits[np.uint64(other + bits[np.uint64(picks + word)])]
                both = theirs & bits[np.uint64(packed + word)]
                bits[np.uint64(top + word)] = both
                together += popcount(both)
        elif words == 1:
            both = bits[np.uint64(top)] = bits[np.uint64(cover)] & bits[np.uint64(other)]
            together = popcount(both)
        else:
            together = _intersect(bits, cover, other, top, words)
        if together < query.least:
            continue
        if together == count and query.mode != EACH:
            space.path[length] = entries[entry, 0]
            length += 1
        else:
            entries[np.uint64(end), 0] = entries[np.uint64(entry), 0]
            entries[np.uint64(end), 1] = together
            entries[np.uint64(end), 2] = top
            end += 1
            top += words
    child[LENGTH], child[END], child[TOP] = length, end, top


@lean_kernel
def _sort(entries: Array, first: int, end: int) -> None:
    """Put the rarest entries last, where they are taken first. Mostly they are nearly in order."""
    for entry in range(first + 1, end):
        rank, count, row = entries[entry, 0], entries[entry, 1], entries[entry, 2]
        while entry > first and entries[np.uint64(entry - 1), 1] < count:
            for column in range(3):
                entries[np.uint64(entry), column] = entries[np.uint64(entry - 1), column]
            entry -= 1
        entries[entry, 0], entries[entry, 1], entries[entry, 2] = rank, count, row


@lean_kernel
def _look_ahead(query: Query, space: Space, child: Array) -> int:
    """The count of the path with all of its extensions, if frequent. Its cover goes to `TOP`."""
    cover, count = space.entries[child[END] - 1, 2], 0
    for entry in range(child[END] - 1, child[FIRST] - 1, -1):
        target = child[TOP] + (entry - child[FIRST]) % 2 * child[WORDS]
        count = _intersect(space.bits, cover, space.entries[entry, 2], target, child[WORDS])
        if count < query.least:
            return 0
        cover = target
    return count


@lean_kernel
def _report(query: Query, space: Space, length: int, depth: int, count: int) -> None:
    """Write the new part of the path to `steps`, and count the rows that it will become."""
    state, steps = space.state, space.steps
    step, written = state[STEPS], state[WRITTEN]
    for position in range(written, length):
        steps[np.uint64(step), 0] = position
        steps[np.uint64(step), 1] = space.path[position]
        if query.mode == ALL:
            steps[np.uint64(step), 2] = count if position == written else OPTIONAL
        else:
            steps[np.uint64(step), 2] = count if position == length - 1 else 0
        step += 1
    rows = length - written
    if query.mode == ALL:
        optional, room = length - depth, query.max_length - depth
        if optional <= room:
            rows = 1 << min(optional, 32)
        else:
            rows = ways = 1
            for size in range(room):
                ways = min(ways * (optional - size) // (size + 1), 1 << 32)
                rows += ways
    state[STEPS], state[WRITTEN] = step, length
    state[UNSHARED] += rows


@lean_kernel
def _share_rows(query: Query, state: Array, found: Array) -> bool:
    """Add this thread's new rows to those that all have found, and say whether they still fit."""
    rows = state[UNSHARED]
    state[ROWS] += rows
    state[UNSHARED] = 0
    return bool(atomic_add(found, 0, rows) + rows <= query.row_limit)


@lean_kernel
def search(control: Array, found: Array, layout: Layout, query: Query, space: Space) -> int:
    """Search tasks until none is left, the rows pass their limit, or the space is full.

    In the last case it goes on from where it was when called again.
    """
    bits, entries, frames, state = space.bits, space.entries, space.frames, space.state
    mode, depth = query.mode, state[DEPTH]  # `depth` frames are open
    while not stopped(control):
        state[DEPTH] = depth
        if (depth == 0 or state[UNSHARED] > 1024) and not _share_rows(query, state, found):
            return TOO_MANY
        if state[STEPS] + len(space.path) > len(space.steps):
            return STEPS_FULL
        child = frames[depth]
        if depth == 0:
            task = query.tasks - 1 - claim(control)
            if task < 0:
                break
            advance(control, 1)
            count = layout.starts[task + 1] - layout.starts[task]
            child[LENGTH], child[END], child[TOP] = project(layout, query, space, task)
            if child[LENGTH] == 0:
                continue
            words = (count + 63) >> 6
            child[FIRST], child[WORDS], child[WHERE] = 0, words, 2 * words
            cover, where, state[WRITTEN] = words, 2 * words, 0
        else:
            frame = frames[depth - 1]
            first, chosen, words = frame[FIRST], frame[END] - 1, frame[WORDS]
            if chosen < first:
                depth -= 1
                continue
            if frame[TOP] + (chosen - first + 6) * words > len(bits):
                return BITS_FULL
            if frame[ENTRIES] + chosen - first > len(entries):
                return ENTRIES_FULL
            frame[END] = chosen
            length = frame[LENGTH] + 1
            space.path[length - 1], count = entries[chosen, 0], entries[chosen, 1]
            cover, where = entries[chosen, 2], frame[WHERE]
            state[WRITTEN] = min(state[WRITTEN], length - 1)
            if not _within_limits(query, space, length, first, chosen):
                continue
            if mode >= CLOSED and (mode == CLOSED or chosen > first):
                _stamp(space, length, first, chosen)
                held, numbers = bits[cover : cover + words], bits[where : where + words]
                if has_witness(layout, space, held, numbers, count, count):
                    continue
            child[FIRST] = child[END] = frame[ENTRIES]
            child[LENGTH], child[WORDS], child[WHERE] = length, words, where
            child[TOP] = frame[TOP]
            if chosen > first and (mode >= CLOSED or depth + 1 < query.max_length):
                _extend(query, space, frame, child, count)

        length, first, end = child[LENGTH], child[FIRST], child[END]
        if length >= query.fatal_length:
            atomic_add(found, 0, query.row_limit + 1)
            return TOO_MANY
        chosen_length = depth + 1 if mode == ALL else length
        if chosen_length + 1 < query.max_length:
            _sort(entries, first, end)
        wanted = True
        if mode == MAXIMAL:
            if end > first:
                count = _look_ahead(query, space, child)
                wanted = count > 0
                if wanted:
                    for entry in range(first, end):
                        space.path[length + entry - first] = entries[entry, 0]
                    chosen_length = length = length + end - first
                    end, cover, where, words = first, child[TOP], child[WHERE], child[WORDS]
            if wanted and depth == 0 and length == child[LENGTH]:
                wanted = state[LISTED] == 0 and state[UNLISTED] == 0
            elif wanted:
                _stamp(space, length, 0, 0)
                held, numbers = bits[cover : cover + words], bits[where : where + words]
                wanted = not has_witness(layout, space, held, numbers, count, query.least)
        wanted = wanted and chosen_length <= query.max_length
        if wanted and _within_limits(query, space, length, 0, 0):
            _report(query, space, length, depth + 1, count)
        if end > first and chosen_length < query.max_length:
            child[ENTRIES] = end
            depth += 1
    return FINISHED
