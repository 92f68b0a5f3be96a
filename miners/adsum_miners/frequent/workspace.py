"""What the engine's kernels are asked, and the memory that one thread searches in."""

from typing import NamedTuple

import numpy as np

from adsum_miners.frequent.layout import Layout
from adsum_miners.jit import Array

# What a search reports. ALL and EACH find the same itemsets: ALL sets aside the items that are in
# every basket of a node and multiplies them out afterwards, and EACH visits every itemset.
ALL, EACH, CLOSED, MAXIMAL = range(4)

# Columns of `Space.frames`. A frame is a node whose extensions are still being searched: they are
# `entries[FIRST:END]`, its path is LENGTH items long, and its bit sets have WORDS words, whose
# numbers among the task's words are listed at `bits[WHERE]`. `bits` is free from TOP.
FIRST, END, LENGTH, WORDS, WHERE, TOP, ENTRIES = range(7)

# Cells of `Space.state`. WRITTEN is how much of the path already stands in `steps`; LISTED items
# have a bit set in this task, and no other item is in more than UNLISTED of its baskets.
DEPTH, STEPS, ROWS, UNSHARED, WRITTEN, LISTED, UNLISTED, BREADTH, STAMP = range(9)

OPTIONAL = -1  # the count of a step whose item may be added to the node's itemsets or left out


class Query(NamedTuple):
    """One search. An itemset must have `weights[c, ranks].sum() <= bounds[c]` for every `c`."""

    mode: int
    least: int
    max_length: int
    tasks: int  # how many items are frequent
    row_limit: int
    fatal_length: int  # one frequent itemset this long has more subsets than the row limit
    weights: Array
    bounds: Array


class Space(NamedTuple):
    """One thread's memory. Kernels allocate nothing, and return when an array needs to grow."""

    bits: Array  # bit sets over the task's baskets, and lists of word numbers
    entries: Array  # extensions of the open nodes: rank, count, start in `bits`
    steps: Array  # the output, a tree in preorder: position in the path, rank, count
    frames: Array
    path: Array  # the ranks of the current itemset
    state: Array
    tally: Array  # by rank; zero between uses
    touched: Array
    row_of: Array  # by rank: where the task's bit set starts in `bits`; 0 between tasks
    listed: Array
    moves: Array
    stamps: Array  # by rank: equals `state[STAMP]` for items that cannot witness


def allocate(layout: Layout, query: Query) -> Space:
    """A space in which the first level of any task fits."""
    items, size = len(layout.codes), len(layout.places)
    words = int(layout.starts[1]) // 64 + 1
    # An item's bit set is no longer than its own list of places, in bits; a witness's, in int32s.
    first_level = size // 64 + (size // 2 if query.mode >= CLOSED else 0) + 2 * items + 6 * words
    return Space(
        bits=np.empty(first_level + 4096, np.int64),
        entries=np.empty((items + 1024, 3), np.int64),
        steps=np.empty((2 * items + 16384, 3), np.int32),
        frames=np.empty((items + 2, 7), np.int64),
        path=np.empty(items + 1, np.int32),
        state=np.zeros(9, np.int64),
        tally=np.zeros(items, np.int32),
        touched=np.empty(items + 1, np.int32),
        row_of=np.zeros(items, np.int64),
        listed=np.empty(items, np.int32),
        moves=np.empty(6, np.uint64),
        stamps=np.zeros(items, np.int64),
    )


def enlarge(space: Space, name: str) -> Space:
    """The same space with more room in one array."""
    old = getattr(space, name)
    new = np.empty((len(old) * (4 if old.nbytes < 1 << 26 else 2), *old.shape[1:]), old.dtype)
    new[: len(old)] = old
    return space._replace(**{name: new})
