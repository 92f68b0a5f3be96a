"""Sequences in their encoded form."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import chain
from typing import Any

import numpy as np

from adsum_miners.baskets import is_missing, without_missing
from adsum_miners.columns import inverse, label_order, offsets_of
from adsum_miners.encoding import encode_lists
from adsum_miners.frames import collected, column
from adsum_miners.jit import Array
from adsum_miners.occurrences import NESTED, coded, encode_plain, required


class Sequences:
    """Event `e` has the codes `items[event_offsets[e]:event_offsets[e + 1]]`, and sequence `s` has
    the events from `sequence_offsets[s]` to `sequence_offsets[s + 1]`.

    The constructor drops code -1, missing labels, repeats within an event and empty events, and
    renumbers the codes so that they rise with their labels, and within each event.
    """

    def __init__(
        self,
        items: Array,
        event_offsets: Array,
        sequence_offsets: Array,
        labels: Sequence[Hashable],
    ) -> None:
        items, sizes = np.asarray(items, np.int32), np.diff(event_offsets)
        sequence_offsets = np.asarray(sequence_offsets, np.int64)
        for offsets, total in ((event_offsets, len(items)), (sequence_offsets, len(sizes))):
            if offsets[0] or offsets[-1] != total or (np.diff(offsets) < 0).any():
                raise ValueError("offsets must rise from 0 to the number of items, or of events")
        if len(items) and not -1 <= items.min() <= items.max() < len(labels):
            raise ValueError(f"item codes must lie between -1 and {len(labels) - 1}")
        items, labels = without_missing(items, list(labels))
        order = label_order(labels)
        items = np.append(inverse(order), np.int32(-1))[items]
        if (sizes != 1).any() or (items < 0).any():
            keys = (np.repeat(np.arange(len(sizes)), sizes) << 32 | items)[items >= 0]
            keys.sort()
            keys = keys[np.diff(keys, prepend=-1) != 0]
            items, sizes = keys.astype(np.int32), np.bincount(keys >> 32, minlength=len(sizes))
            sequence_offsets = offsets_of(sizes > 0)[sequence_offsets]
            event_offsets = offsets_of(sizes[sizes > 0])
        self.items: Array = items
        self.event_offsets: Array = np.asarray(event_offsets, np.int64)
        self.sequence_offsets: Array = sequence_offsets
        self.labels = [labels[code] for code in order.tolist()]

    @classmethod
    def of(
        cls,
        data: Any,
        *,
        sequence: str | None = None,
        time: str | None = None,
        item: str | None = None,
    ) -> Sequences:
        """Encode lists of events, where an event is an item or a list, tuple or set of items.

        A long frame needs `sequence` and `item`. Rows of equal `time` are one event; without
        `time`, each row is an event. `item` alone names a column that holds whole sequences.
        """
        if isinstance(data, Sequences):
            return data
        if hasattr(data := collected(data), "columns"):
            return _from_frame(data, sequence, time, item)
        if (sequence, time, item) != (None, None, None):
            raise ValueError("sequence=, time= and item= name columns, so they need a data frame")
        if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
            raise ValueError("expected a list of sequences, such as [['a', 'b']], or a data frame")
        for method in ("to_list", "tolist"):
            if hasattr(data, method):
                return _from_lists(getattr(data, method)())
        return _from_lists(list(data))

    def __len__(self) -> int:
        return len(self.sequence_offsets) - 1

    def __repr__(self) -> str:
        return f"<Sequences: {len(self):,} sequences of {len(self.labels):,} items>"


def _events_of(row: Any) -> list[Any]:
    if isinstance(row, str | bytes | set | frozenset | Mapping):
        raise ValueError(f"a sequence must be a list of events, not {row!r:.60}")
    if not isinstance(row, Iterable) and not is_missing(row):
        raise ValueError(f"a sequence must be a list of events, not {row!r}")
    return list(row) if isinstance(row, Iterable) else []


def _from_lists(rows: list[Any]) -> Sequences:
    if not set(map(type, rows)) <= {list, tuple}:
        rows = list(map(_events_of, rows))
    if plain := encode_plain(rows):
        offsets, codes, labels = plain
        return Sequences(codes, np.arange(len(codes) + 1), offsets, labels)
    events: list[Any] = [e if isinstance(e, NESTED) else (e,) for e in chain.from_iterable(rows)]
    offsets, codes, labels = encode_lists(events)
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    return Sequences(codes, offsets, offsets_of(lengths), labels)


def _from_frame(frame: Any, sequence: str | None, time: str | None, item: str | None) -> Sequences:
    if sequence is None and time is None:
        names = frame.columns if item is None else [item]
        lists = [name for name in names if column(frame, name).kind() == "list"]
        if len(lists) == 1:
            return _from_lists(frame[lists[0]].to_list())
    if sequence is None or item is None:
        raise ValueError("name a long frame's columns with sequence=, item= and, if any, time=")
    if column(frame, item).kind() == "list":
        events = column(frame, item).lists()
        rows, items, labels = events.owners(), events.codes, events.labels
    else:
        items, labels = coded(frame, item)
        rows = np.flatnonzero(items >= 0)
        items = items[rows]
    owners, keys = required(frame, sequence, rows)
    times = rows
    if time is not None:
        times, moments = required(frame, time, rows)
        times = _ranks(moments, time)[times]
    order = np.lexsort((times, owners))
    owners, times = owners[order], times[order]
    starts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(times, prepend=-1))
    sequence_offsets = offsets_of(np.bincount(owners[starts], minlength=len(keys)))
    return Sequences(items[order], np.append(starts, len(order)), sequence_offsets, labels)


def _ranks(moments: list[Any], name: str) -> Array:
    """The order of some times. Text has none of its own: 9 would come after 10."""
    for parse in (float, datetime.fromisoformat):
        with suppress(TypeError, ValueError):
            times = [parse(m.strip()) if isinstance(m, str) else m for m in moments]
            rank = {moment: place for place, moment in enumerate(sorted(set(times)))}
            return np.array([rank[moment] for moment in times], np.int64)
    raise ValueError(f"column {name!r} must hold numbers or dates; as text, like 2024-01-31")
