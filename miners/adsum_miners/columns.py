"""Columns of a result that hold a pattern in each row, as flat arrays of item codes."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from adsum_miners.jit import Array

if TYPE_CHECKING:
    import polars as pl


class Column(Protocol):
    """What `Result` needs of a column that is not a NumPy array."""

    def __len__(self) -> int: ...

    def take(self, rows: Array) -> "Column":
        """These rows, in this order."""

    def tolist(self) -> list[Any]:
        """Each row as a tuple, or as nested tuples."""

    def order(self) -> Array:
        """The row numbers in a stable order that depends only on the rows' contents."""

    def to_polars(self) -> "pl.Series":
        """The rows as a list column."""


def offsets_of(lengths: Array) -> Array:
    """Where rows of these lengths start in one flat array, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def gather(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The offsets of the chosen rows once packed, and the old positions of their values."""
    starts = offsets[rows]
    lengths = offsets[1:][rows] - starts
    packed = offsets_of(lengths)
    return packed, np.repeat(starts - packed[:-1], lengths) + np.arange(packed[-1])


def _sort_key(label: Any) -> tuple[int, Any]:
    return (0, label) if isinstance(label, Real) else (1, str(label))


def label_order(labels: Sequence[Any]) -> Array:
    """The item codes in the order of their labels. Among mixed labels, numbers come first."""
    try:
        order = sorted(range(len(labels)), key=labels.__getitem__)
    except TypeError:
        order = sorted(range(len(labels)), key=lambda code: _sort_key(labels[code]))
    return np.array(order, np.int32)


def inverse(order: Array) -> Array:
    """The position of each number in a permutation."""
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order), dtype=order.dtype)
    return positions


def label_series(labels: Sequence[Hashable]) -> "pl.Series":
    """Labels as a Polars column; as text unless they are all of one simple type."""
    import polars as pl

    kinds = set(map(type, labels))
    if kinds in ({float}, {bool}) or (kinds == {int} and max(map(abs, labels)) < 2**63):  # type: ignore[arg-type]
        return pl.Series(labels)
    return pl.Series(list(map(str, labels)), dtype=pl.String)


def list_series(values: "pl.Series", offsets: Array) -> "pl.Series":
    """A flat Polars column cut into lists at `offsets`."""
    import polars as pl

    rows = pl.DataFrame({"start": offsets[:-1], "end": offsets[1:]})
    positions = rows.select(pl.int_ranges("start", "end").alias("at"))
    lists = positions.select(pl.col("at").list.eval(pl.lit(values).gather(pl.element())))
    return lists.to_series()


class ItemLists:
    """A set of items in each row: row `i` is `codes[offsets[i]:offsets[i + 1]]`.

    The codes of a row may come in any order. Rows are shown in the order of the labels.
    """

    def __init__(self, offsets: Array, codes: Array, labels: Sequence[Hashable]) -> None:
        self.offsets = offsets
        self.codes = codes
        self.labels = labels

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], labels: Sequence[Hashable]) -> "ItemLists":
        """From Python sequences of codes."""
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        return cls(offsets, np.array([code for row in rows for code in row], np.int32), labels)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def take(self, rows: Array) -> "ItemLists":
        offsets, positions = gather(self.offsets, rows)
        return ItemLists(offsets, self.codes[positions], self.labels)

    def by_length(self) -> Iterator[tuple[Array, Array]]:
        """For each length, from the shortest: the row numbers, and their positions in `codes`."""
        lengths = self.lengths
        for length in np.flatnonzero(np.bincount(lengths)):
            rows = np.flatnonzero(lengths == length)
            yield rows, self.offsets[rows, None] + np.arange(length)

    def sorted(self) -> "ItemLists":
        """The same rows over only the labels in use, with labels and each row's codes ascending."""
        used = np.zeros(len(self.labels), bool)
        used[self.codes] = True
        present = np.flatnonzero(used)
        present = present[label_order([self.labels[code] for code in present.tolist()])]
        recode = np.zeros(len(self.labels), np.int32)
        recode[present] = np.arange(len(present))
        codes = recode[self.codes]
        for _, positions in self.by_length():
            codes[positions] = np.sort(codes[positions], axis=1)
        return ItemLists(self.offsets, codes, [self.labels[code] for code in present.tolist()])

    def order(self) -> Array:
        """Shorter rows first, then by their labels."""
        tidy = self.sorted()
        bits = max(1, len(tidy.labels).bit_length())
        step = 63 // bits
        parts = [np.empty(0, np.int64)]
        for rows, positions in tidy.by_length():
            matrix = tidy.codes[positions]
            blocks = (matrix[:, at : at + step] for at in range(0, matrix.shape[1], step))
            keys = [block @ (1 << bits * np.arange(block.shape[1])[::-1]) for block in blocks]
            parts.append(rows[np.lexsort(keys[::-1])] if keys else rows)
        return np.concatenate(parts)

    def tolist(self) -> list[tuple[Any, ...]]:
        tidy = self.sorted()
        flat = tuple(np.fromiter(tidy.labels, object, len(tidy.labels))[tidy.codes].tolist())
        return [flat[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_polars(self) -> "pl.Series":
        tidy = self.sorted()
        values = label_series(tidy.labels or self.labels[:1]).gather(tidy.codes)
        return list_series(values, self.offsets)
