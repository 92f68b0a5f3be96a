"""The `sequences` function."""

import sys
from typing import Any

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.running import Progress, Run, execute
from adsum_miners.sequential.database import Sequences
from adsum_miners.sequential.levelwise import Levelwise
from adsum_miners.sequential.maximal import maximal_of
from adsum_miners.sequential.prefixspan import prefixspan
from adsum_miners.sequential.result import EventLists, SequencePatterns
from adsum_miners.thresholds import least_count, one_of, whole

ALGORITHMS = ("auto", "prefixspan", "apriori-all", "apriori-some")


def sequences(
    data: Any,
    min_support: float | None = None,
    *,
    min_count: int | None = None,
    algorithm: str = "auto",
    top: int | None = None,
    maximal: bool = False,
    min_length: int = 1,
    max_length: int | None = None,
    sequence: str | None = None,
    time: str | None = None,
    item: str | None = None,
    progress: Progress | None = None,
) -> SequencePatterns:
    """The patterns that at least `min_count` sequences, or a share `min_support`, contain.

    A sequence is a list of events, and an event is an item or a list of items. It contains a
    pattern if each of the pattern's events lies within one of its own, in order, with any gaps.
    `sequence`, `time` and `item` name the columns of a long frame.

    `top` keeps the most frequent patterns, and `maximal` those that lie within no other. Lengths
    count items. Every `algorithm` gives the same patterns; `auto` is PrefixSpan.
    """
    algorithm = one_of("algorithm", algorithm, ALGORITHMS)
    top = None if top is None else whole("top", top)
    shortest = whole("min_length", min_length)
    longest = sys.maxsize if max_length is None else whole("max_length", max_length, least=shortest)
    encoded = Sequences.of(data, sequence=sequence, time=time, item=item)
    bounded = algorithm in ("auto", "prefixspan") and not maximal
    least = least_count(
        len(encoded), min_support, min_count, default=1 if top and bounded else None
    )

    def search(run: Run) -> SequencePatterns:
        passes = []
        if bounded:
            found = prefixspan(run, encoded, least, longest, top, shortest=shortest)
        elif algorithm in ("auto", "prefixspan"):
            found = prefixspan(run, encoded, least, longest)
        else:
            levels = Levelwise(run, encoded, least, longest)
            found = levels.count_all() if algorithm == "apriori-all" else levels.count_some(maximal)
            passes = levels.passes
        if maximal:
            found = maximal_of(run, found)
        if not bounded:
            found = found.take(np.flatnonzero(found.lengths >= shortest))
        events = EventLists(offsets_of(found.lengths), found.codes, encoded.labels)
        return SequencePatterns(events, found.values.astype(np.int64), len(encoded), passes)

    result = execute(search, size=len(encoded.items), progress=progress)
    return result[:top] if top else result
