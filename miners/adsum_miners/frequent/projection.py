"""Kernels that read the baskets of one task: an item, which more frequent items extend."""

from typing import Any

import numpy as np

from adsum_miners.frequent.layout import Layout
from adsum_miners.frequent.workspace import (
    BREADTH,
    CLOSED,
    EACH,
    LISTED,
    STAMP,
    UNLISTED,
    Query,
    Space,
)
from adsum_miners.jit import Array, lean_kernel, lowest_bit, popcount, prefetch


@lean_kernel
def _tally_side(rows: Array, place: int, step: int, space: Space, distinct: int) -> int:
    """Count the items on one side of a place in a basket, and note those that are new."""
    tally, touched = space.tally, space.touched
    place += step
    while rows[np.uint32(place)] >= 0:
        rank = np.uint32(rows[np.uint32(place)])
        touched[np.uint32(distinct)] = rank
        distinct += int(tally[rank] == 0)
        tally[rank] += 1
        place += step
    return distinct


@lean_kernel
def _mark_side(rows: Array, place: int, step: int, space: Space, basket: int) -> None:
    """Set a basket's bit for the items on one side of a place. Unlisted items share row 0."""
    bits, row_of = space.bits, space.row_of
    word, bit = basket >> 6, np.int64(1) << (basket & 63)
    place += step
    while rows[np.uint32(place)] >= 0:
        bits[np.uint64(row_of[np.uint32(rows[np.uint32(place)])] + word)] |= bit
        place += step


@lean_kernel
def _tally_covers(covers: Array, task: int, ranks: int, space: Space) -> int:
    """What `_tally_side` does for all of a task's baskets, from the covers of the first ranks."""
    distinct = 0
    for rank in range(ranks):
        together = 0
        for word in range(covers.shape[1] if rank != task else 0):
            together += popcount(covers[task, word] & covers[rank, word])
        space.tally[rank], space.touched[distinct] = together, rank
        distinct += int(together > 0)
    return distinct


@lean_kernel
def _plan_moves(mask: Any, moves: Array) -> None:
    """Which bits must move right by 1, 2, 4 … 32 places for those of `mask` to close up.

    A bit moves by the number of zeros below it, one binary digit of that number in each round.
    """
    gaps = ~mask << np.uint64(1)
    for digit in range(6):
        odd = gaps
        for power in range(6):
            odd ^= odd << np.uint64(1 << power)
        moving = moves[digit] = odd & mask
        mask = (mask ^ moving) | (moving >> np.uint64(1 << digit))
        gaps &= ~odd


@lean_kernel
def _mark_covers(covers: Array, task: int, space: Space) -> None:
    """What `_mark_side` does for all of a task's baskets, by squeezing the others out of covers."""
    bits, moves = space.bits, space.moves
    basket = 0
    for word in range(covers.shape[1]):
        mask = covers[task, word]
        if not mask:
            continue
        _plan_moves(mask, moves)
        shift, spills = np.uint64(basket & 63), (basket & 63) + popcount(mask) > 64
        for index in range(space.state[LISTED]):
            rank = np.uint32(space.listed[index])
            held = covers[rank, word] & mask
            for digit in range(6):
                moving = held & moves[digit]
                held = (held ^ moving) | (moving >> np.uint64(1 << digit))
            cell = space.row_of[rank] + (basket >> 6)
            bits[np.uint64(cell)] |= np.int64(held << shift)
            if spills:
                bits[np.uint64(cell + 1)] |= np.int64(held >> (np.uint64(64) - shift))
        basket += popcount(mask)


@lean_kernel
def project(layout: Layout, query: Query, space: Space, task: int) -> tuple[int, int, int]:
    """Open a task: count the items beside its own, and build bit sets for the frequent ones.

    Gives the length of the path (0 if no closed itemset lies here), the number of entries, and
    the first free cell of `bits`. `bits` starts with a spare row, the task's cover and the numbers
    of its words.
    """
    rows, bits, state = layout.rows, space.bits, space.state
    places = layout.places[layout.starts[task] : layout.starts[task + 1]]
    count = len(places)
    words = (count + 63) >> 6
    closing = query.mode >= CLOSED
    for index in range(state[LISTED]):
        space.row_of[space.listed[index]] = 0

    # Reading the baskets costs their items; reading the covers, a word for each item.
    covers, breadth = layout.covers, len(layout.places) / (64 * layout.covers.shape[1])
    dense = 0 < covers.size < 2 * count * breadth
    distinct = 0
    if dense:
        distinct = _tally_covers(covers, task, query.tasks if closing else task, space)
    elif closing or query.max_length > 1:
        for basket in range(count):
            prefetch(rows, places[min(basket + 8, count - 1)])
            distinct = _tally_side(rows, int(places[basket]), -1, space, distinct)
            if closing:
                distinct = _tally_side(rows, int(places[basket]), 1, space, distinct)

    space.path[0] = task
    length, entries, listed, unlisted, occurrences = 1, 0, 0, 0, 0
    top = 3 * words
    absorbed = False
    for index in range(distinct):
        rank = space.touched[index]
        together = int(space.tally[rank])
        space.tally[rank] = 0
        occurrences += together
        if together < query.least:
            continue
        if together == count and query.mode != EACH:
            absorbed = absorbed or rank > task
            space.path[length] = rank
            length += 1
        elif rank > task and together * 32 < count:
            unlisted = max(unlisted, together)
        else:
            if rank < task:
                space.entries[entries, 0] = rank
                space.entries[entries, 1] = together
                space.entries[entries, 2] = top
                entries += 1
            space.row_of[rank] = top
            space.listed[listed] = rank
            listed += 1
            top += words
    state[LISTED], state[UNLISTED], state[BREADTH] = listed, unlisted, occurrences // count + 1
    if absorbed:
        return 0, 0, 0

    if entries > (0 if closing else 1) and (closing or query.max_length > 2):
        bits[:top] = 0
        for word in range(words):
            bits[words + word] = -1
            bits[2 * words + word] = word
        if count & 63:
            bits[2 * words - 1] = ~(np.int64(-1) << (count & 63))
        if dense:
            _mark_covers(covers, task, space)
        for basket in range(0 if dense else count):
            prefetch(rows, places[min(basket + 8, count - 1)])
            _mark_side(rows, int(places[basket]), -1, space, basket)
            if closing:
                _mark_side(rows, int(places[basket]), 1, space, basket)
    return length, entries, top


@lean_kernel
def has_witness(
    layout: Layout, space: Space, cover: Array, where: Array, count: int, needed: int
) -> bool:
    """Whether an item that is not stamped is in `needed` of the `count` baskets of a cover.

    It tests the items' bit sets or reads the baskets, whichever is less work.
    """
    bits, state, stamps = space.bits, space.state, space.stamps
    stamp = state[STAMP]
    if state[LISTED] < count * state[BREADTH]:
        for index in range(state[LISTED]):
            rank = np.uint32(space.listed[index])
            if stamps[rank] != stamp:
                row, spare = space.row_of[rank], count - needed
                for word in range(len(cover)):
                    spare -= popcount(cover[word] & ~bits[np.uint64(row + where[word])])
                    if spare < 0:
                        break
                if spare >= 0:
                    return True
        if needed > state[UNLISTED]:
            return False

    places = layout.places[layout.starts[space.path[0]] :]
    distinct = 0
    for word in range(len(cover)):
        left = cover[word]
        while left:
            place = int(places[where[word] * 64 + lowest_bit(left)])
            left &= left - 1
            distinct = _tally_side(layout.rows, place, -1, space, distinct)
            distinct = _tally_side(layout.rows, place, 1, space, distinct)
    found = False
    for index in range(distinct):
        rank = np.uint32(space.touched[index])
        found = found or (space.tally[rank] >= needed and stamps[rank] != stamp)
        space.tally[rank] = 0
    return found
