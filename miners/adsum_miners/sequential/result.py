"""Sequential patterns with their counts."""

from collections.abc import Hashable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from adsum_miners.columns import ItemLists, label_series, list_series
from adsum_miners.jit import Array
from adsum_miners.results import Result

if TYPE_CHECKING:
    import polars as pl

Events = tuple[tuple[Hashable, ...], ...]


class EventLists:
    """A pattern in each row, as tokens: twice an item's code, plus 1 if it starts an event."""

    def __init__(self, offsets: Array, tokens: Array, labels: Sequence[Hashable]) -> None:
        self.offsets, self.tokens, self.labels = offsets, tokens, labels

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Array) -> EventLists:
        taken = ItemLists(self.offsets, self.tokens, ()).take(rows)
        return EventLists(taken.offsets, taken.codes, self.labels)

    def order(self) -> Array:
        """Shorter patterns first, then by their labels."""
        parts = [np.empty(0, np.int64)]
        for rows, positions in ItemLists(self.offsets, self.tokens, ()).by_length():
            parts.append(rows[np.lexsort(self.tokens[positions].T[::-1])])
        return np.concatenate(parts)

    def _nesting(self) -> tuple[Array, Array]:
        """The offsets of the events among the tokens, and of the patterns among the events."""
        events = np.append(np.flatnonzero(self.tokens & 1), len(self.tokens))
        return events, np.searchsorted(events, self.offsets)

    def tolist(self) -> list[Events]:
        events, patterns = self._nesting()
        flat = tuple(map(self.labels.__getitem__, (self.tokens >> 1).tolist()))
        nested = tuple([flat[start:end] for start, end in pairwise(events.tolist())])
        return [nested[start:end] for start, end in pairwise(patterns.tolist())]

    def to_polars(self) -> pl.Series:
        events, patterns = self._nesting()
        items = label_series(self.labels).gather(self.tokens >> 1)
        return list_series(list_series(items, events), patterns)


class SequencePattern(NamedTuple):
    """Events in order, the sequences that contain them, and the share of those."""

    events: Events
    count: int  # type: ignore[assignment]
    support: float


class SequencePass(NamedTuple):
    """One scan of AprioriAll or AprioriSome, for the patterns of `length` events."""

    length: int
    candidates: int
    frequent: int
    backward: bool = False


class SequencePatterns(Result[SequencePattern]):
    """Patterns, the most frequent first. `total` is the number of sequences that were mined."""

    row = SequencePattern
    rank_by = "count"

    def __init__(
        self, events: EventLists, counts: Array, total: int, passes: Sequence[SequencePass] = ()
    ) -> None:
        super().__init__({"events": events, "count": counts})
        self.total, self.passes = total, tuple(passes)

    def _stored(self, name: str) -> Any:
        if name == "support":
            return self._stored("count") / max(self.total, 1)
        return super()._stored(name)

    def to_dict(self) -> dict[Events, int]:
        """The count of each pattern, by its events."""
        return {row.events: row.count for row in self}
