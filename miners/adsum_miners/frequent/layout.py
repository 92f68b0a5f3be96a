"""The baskets as the tuned engine reads them: sorted by item rank, with an index by item."""

from typing import NamedTuple

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.running import Run


class Layout(NamedTuple):
    """Frequent items are known by rank, the most frequent being 0.

    `rows` holds each basket's ranks in ascending order, with -1 before and after each basket.
    The item of rank `r` has code `codes[r]` and stands at `places[starts[r]:starts[r + 1]]`.
    Dense baskets also have `covers`: for each rank, a bit for each basket.
    """

    rows: Array
    starts: Array
    places: Array
    codes: Array
    covers: Array


@lean_kernel
def _tally(codes: Array, counts: Array) -> None:
    for position in range(len(codes)):
        counts[np.uint32(codes[position])] += 1


@lean_kernel
def _transpose(offsets: Array, codes: Array, cursors: Array, ends: Array, layout: Layout) -> None:
    """Sort every basket at once: list each item's baskets, then deal the items out by rank.

    An item that is not frequent has a cursor that stays on the spare last cell of `places`.
    """
    rows, starts, places, _, covers = layout
    spare = len(places) - 1
    end = 1
    for basket in range(len(offsets) - 1):
        ends[basket] = first = end
        row = codes[offsets[basket] : offsets[basket + 1]]
        for position in range(len(row)):
            code = np.uint32(row[position])
            place = cursors[code]
            places[np.uint32(place)] = basket
            frequent = int(place != spare)
            cursors[code] = place + frequent
            end += frequent
        end += int(end > first)
    for rank in range(len(starts) - 1):
        held = places[starts[rank] : starts[rank + 1]]
        for position in range(len(held) if len(covers) else 0):
            covers[rank, held[position] >> 6] |= np.uint64(1) << np.uint64(held[position] & 63)
        for position in range(len(held)):
            owner = np.uint32(held[position])
            place = ends[owner]
            ends[owner] = place + 1
            rows[np.uint32(place)] = rank
            held[position] = place


def count_items(run: Run, baskets: Baskets) -> Array:
    """`Baskets.item_counts`, in a third of the time where compiled."""
    if not run.compiled:
        return baskets.item_counts()
    counts = np.zeros(len(baskets.labels), np.int64)
    run.kernel(_tally)(baskets.codes, counts)
    return counts


def lay_out(run: Run, baskets: Baskets, counts: Array, least: int) -> Layout:
    """The layout for items whose `counts` are `least` or more. It serves higher thresholds too."""
    codes = np.flatnonzero(counts >= least)
    codes = codes[np.argsort(-counts[codes], kind="stable")].astype(np.int32)
    starts = offsets_of(counts[codes])
    size = int(starts[-1])
    if size + len(baskets) >= 2**31 - 1:
        raise ValueError("the baskets and their frequent items must number under 2,147,483,647")
    cursors = np.full(len(counts), size, np.int32)
    cursors[codes] = starts[:-1]
    rows = np.full(size + min(size, len(baskets)) + 1, -1, np.int32)
    dense = len(codes) * len(baskets) < 16 * size
    covers = np.zeros((len(codes) if dense else 0, (len(baskets) + 63) // 64), np.uint64)
    layout = Layout(rows, starts, np.empty(size + 1, np.int32), codes, covers)
    ends = np.empty(len(baskets), np.int32)
    run.kernel(_transpose)(baskets.offsets, baskets.codes, cursors, ends, layout)
    return layout
