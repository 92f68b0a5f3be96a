"""Depth-first pattern growth on projected data, as sequences, utility and uncertain share it.

A search is a kernel that takes a node from a stack and builds, in an arena above its parent's, the
node's projected rows and a list of occurrences for each child. It never allocates: it returns when
it lacks room, and is called again once `grow` has made some. The root's children are the tasks that
threads claim.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adsum_miners.columns import gather, offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.memory import budget, row_limit, too_large
from adsum_miners.running import Run, advance, claim, stopped

# A node: its last token and its length, where its occurrences lie in the arena, where the arena is
# free, and the most cells that its projected rows can take.
TOKEN, DEPTH, START, END, FREE, EXTENT = range(6)
# Cells of `Work.state`.
HEIGHT, ROWS, CODES, WANTED, QUEUED, BUSY, ROOT = range(7)
BATCH = 1 << 15


class Work(NamedTuple):
    """One thread's memory."""

    ints: Array  # the arena
    floats: Array  # a number for each cell of the arena, where the search needs one
    stack: Array
    bounds: Array  # a number for each node on the stack
    path: Array  # the tokens of the current node
    state: Array
    floor: Array  # in its one cell, the least value that a pattern must have
    best: Array  # a heap of the best values so far, as long as the number of patterns wanted
    tasks: Array
    task_bounds: Array
    codes: Array  # the patterns found since they were last collected
    lengths: Array
    values: Array
    extras: Array


class Found(NamedTuple):
    """Patterns as flat tokens, each with a value that the threshold applies to and one more."""

    codes: Array
    lengths: Array
    values: Array
    extras: Array

    @classmethod
    def join(cls, parts: list[Found]) -> Found:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Array) -> Found:
        _, positions = gather(offsets_of(self.lengths), rows)
        return Found(self.codes[positions], *(column[rows] for column in self[1:]))

    def best(self, count: int) -> Found:
        """The patterns of the highest values; among equals, the shortest."""
        return self.take(np.lexsort((self.lengths, -self.values))[:count])


@lean_kernel
def next_node(control: Array, work: Work, children: int) -> int:
    """Pop a node and give its place on the stack, or -1 if done, stopped or short of room.

    A node has at most `children` children.
    """
    state, stack = work.state, work.stack
    if state[HEIGHT] == 0:
        advance(control, state[BUSY])
        state[BUSY] = 0
        task = claim(control)
        if task >= len(work.tasks):
            return -1
        for field in range(stack.shape[1]):
            stack[0, field] = work.tasks[task, field]
        work.bounds[0] = work.task_bounds[task]
        state[HEIGHT] = state[BUSY] = 1
    node = state[HEIGHT] - 1
    depth, children = stack[node, DEPTH], min(children, 2 * stack[node, EXTENT]) + 1
    state[WANTED] = stack[node, FREE] + 3 * stack[node, EXTENT]
    if (
        state[WANTED] > len(work.ints)
        or node + children > len(stack)
        or state[ROWS] + children > len(work.lengths)
        or state[CODES] + children * (depth + 1) > len(work.codes)
        or (state[ROOT] and depth > 0)
        or stopped(control)
    ):
        return -1
    if depth > 0:
        work.path[depth - 1] = stack[node, TOKEN]
    state[HEIGHT] = node
    return int(node)


@lean_kernel
def push(
    work: Work, token: int, depth: int, start: int, end: int, free: int, extent: int, bound: float
) -> None:
    """Put a node on the stack."""
    node = work.stack[work.state[HEIGHT]]
    node[TOKEN], node[DEPTH], node[START], node[END] = token, depth, start, end
    node[FREE], node[EXTENT] = free, extent
    work.bounds[work.state[HEIGHT]] = bound
    work.state[HEIGHT] += 1


@lean_kernel
def _enqueue(work: Work, value: float) -> None:
    """Put a value in the bounded queue. Once that is full, a pattern must beat its least."""
    heap, size = work.best, work.state[QUEUED]
    if size < len(heap):
        at = size
        work.state[QUEUED] = size = size + 1
        while at > 0 and heap[(at - 1) // 2] > value:
            heap[at] = heap[(at - 1) // 2]
            at = (at - 1) // 2
    else:
        at = 0
        while 2 * at + 1 < size:
            child = 2 * at + 1
            if child + 1 < size and heap[child + 1] < heap[child]:
                child += 1
            if heap[child] >= value:
                break
            heap[at], at = heap[child], child
    heap[at] = value
    if size == len(heap):
        work.floor[0] = heap[0] + abs(heap[0]) * 2.0**-52 + 1e-300  # just above it


@lean_kernel
def emit(work: Work, depth: int, token: int, value: float, extra: float) -> None:
    """Report the first `depth` tokens of the path followed by `token`."""
    row, codes = work.state[ROWS], work.codes[work.state[CODES] :]
    for position in range(depth):
        codes[position] = work.path[position]
    codes[depth] = token
    work.lengths[row], work.values[row], work.extras[row] = depth + 1, value, extra
    work.state[ROWS] += 1
    work.state[CODES] += depth + 1
    if len(work.best):
        _enqueue(work, value)


class Search(NamedTuple):
    """A search, ready to run.

    `ints` and `floats` hold the rows, and then an occurrence for each of the last `rows` cells.
    `start` makes a thread's own tables and returns what calls the kernel with them. `implied` gives
    a lower bound on the size of the result from one pattern in it, so as to refuse early.
    """

    ints: Array
    floats: Array
    rows: int
    children: int
    longest: int
    start: Callable[[], Callable[[Work], None]]
    implied: Callable[[Array], int]
    what: str
    advice: str


class _Collector:
    """Takes patterns from the threads, and refuses a result that would not fit."""

    def __init__(self, search: Search, top: int | None) -> None:
        self.search, self.top = search, top
        self.parts: list[Found] = []
        self.budget, self.limit = budget(), row_limit(96)
        self.checked = self.limit.bit_length() - 1

    def collect(self, work: Work) -> None:
        rows, state = work.state[ROWS], work.state
        columns = (work.lengths, work.values, work.extras)
        found = Found(work.codes[: state[CODES]].copy(), *(c[:rows].copy() for c in columns))
        state[ROWS] = state[CODES] = 0
        self.parts.append(found)
        held = sum(len(part.lengths) for part in self.parts[:])
        if self.top and held > 2 * self.top:
            self.parts = [Found.join(self.parts).best(self.top)]
        elif not self.top and rows and found.lengths.max() > self.checked:
            row = int(found.lengths.argmax())
            self.checked = length = int(found.lengths[row])
            pattern = found.codes[found.lengths[:row].sum() :][:length]
            if self.search.implied(pattern) > self.limit:
                raise too_large(self.limit, self.search.what, self.search.advice)
        if 64 * held + 16 * sum(len(part.codes) for part in self.parts[:]) > self.budget:
            raise too_large(held, self.search.what, self.search.advice)


def _enlarged(array: Array, used: int, wanted: int) -> Array:
    larger = np.empty((wanted, *array.shape[1:]), array.dtype)
    larger[: min(used, len(array))] = array[:used]
    return larger


def _with_room(work: Work, search: Search) -> Work:
    """The same work, with all that the node on top of its stack can need."""
    height, wanted = int(work.state[HEIGHT]), int(work.state[WANTED])
    node = work.stack[height - 1]
    if wanted > len(work.ints):
        if wanted > (limit := row_limit(12)):
            raise too_large(limit, f"occurrences of {search.what}", search.advice)
        work = _with_arena(work, int(node[FREE]), min(wanted * 3 // 2, limit))
    children = min(search.children, 2 * int(node[EXTENT])) + 1
    if height + children > len(work.stack):
        size = 2 * (height + children)
        stack, bounds = (_enlarged(array, height, size) for array in (work.stack, work.bounds))
        work = work._replace(stack=stack, bounds=bounds)
    if (codes := children * (int(node[DEPTH]) + 1)) > len(work.codes):
        work = work._replace(codes=np.empty(2 * codes, np.int32))
    return work


def _with_arena(work: Work, used: int, size: int) -> Work:
    floats = _enlarged(work.floats, used, size) if len(work.floats) else work.floats
    return work._replace(ints=_enlarged(work.ints, used, size), floats=floats)


def _fresh(search: Search, floor: Array, best: Array, tasks: Array, task_bounds: Array) -> Work:
    height, rows = 2 * search.children + 64, BATCH + search.children + 1
    return Work(
        search.ints,
        search.floats,
        np.zeros((height, EXTENT + 1), np.int64),
        np.empty(height),
        np.zeros(search.longest + 1, np.int32),
        np.zeros(8, np.int64),
        floor,
        best,
        tasks,
        task_bounds,
        np.empty(8 * rows, np.int32),
        np.empty(rows, np.int32),
        np.empty(rows),
        np.empty(rows),
    )


def grow(run: Run, search: Search, floor: float, top: int | None = None) -> Found:
    """The patterns whose value reaches `floor`, or the `top` best of them, in no order.

    A search for the best keeps to one thread, so that ties fall the same way each time. It starts
    from the highest token, whose small subtree raises the threshold soonest.
    """
    if top and top > row_limit(256):
        top = None
    collector, size = _Collector(search, top), len(search.ints)
    root = np.array([[-1, 0, size - search.rows, size, size, size - search.rows]], np.int64)
    first = _fresh(search, np.array([float(floor)]), np.empty(top or 0), root, np.array([np.inf]))
    first = _with_arena(first, size, 4 * size)
    first.state[ROOT] = 1
    run.parallel(lambda: search.start()(first), 1)
    collector.collect(first)
    order = np.argsort(first.stack[: first.state[HEIGHT], TOKEN] * (-1 if top else 1))
    tasks, task_bounds = first.stack[order], first.bounds[order]
    run.total = (run.total or 0) + max(len(tasks), 1)
    used = int(tasks[:, FREE].max(initial=0))
    search = search._replace(ints=first.ints, floats=first.floats)
    spare = [first]

    def worker() -> None:
        work, resume = _fresh(search, first.floor, first.best, tasks, task_bounds), search.start()
        work.state[QUEUED] = first.state[QUEUED]
        try:
            spare.pop()  # one thread carries on in the root's arena
        except IndexError:
            work = _with_arena(work, used, len(work.ints))
        while True:
            resume(work)
            run.check()
            collector.collect(work)
            if not work.state[HEIGHT]:
                return
            work = _with_room(work, search)

    run.parallel(worker, 1 if top else max(1, len(tasks)))
    found = Found.join(collector.parts)
    return found.best(top) if top else found


def arena(offsets: Array, entries: Array, ends: float | Array, tails: Array) -> Array:
    """Rows of `entries`, each closed by a cell that holds `ends`, followed by `tails`."""
    rows = np.insert(entries, offsets[1:], ends)
    return np.concatenate([rows, tails], dtype=entries.dtype, casting="unsafe")


def row_starts(offsets: Array) -> Array:
    """Where each row starts in an `arena`."""
    return offsets[:-1] + np.arange(len(offsets) - 1)
