"""Columns of a result that hold a pattern in each row, as flat arrays of item codes."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from numbers import Real
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from adsum_miners.jit import Array

if TYPE_CHECKING:
    import polars as pl

BATCH = 1 << 15  # rows that are unpacked at a time


class Column(Protocol):
    """What `Result` needs of a column that is not a NumPy array."""

    def __len__(self) -> int: ...

    def take(self, rows: Array) -> Column:
        """These rows, in this order."""

    def tolist(self) -> list[Any]:
        """Each row as a tuple, or as nested tuples."""

    def order(self) -> Array:
        """The row numbers in a stable order that depends only on the rows' contents."""

    def to_polars(self) -> pl.Series:
        """The rows as a list column."""


def offsets_of(lengths: Array) -> Array:
    """Where rows of these lengths start in one flat array, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def runs(starts: Array, lengths: Array) -> Array:
    """The numbers from each start on, as many as its length."""
    ends = offsets_of(lengths)
    numbers: Array = np.repeat(starts - ends[:-1], lengths) + np.arange(ends[-1])
    return numbers


def owners_of(offsets: Array) -> Array:
    """For each value of rows with these offsets, the number of its row."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def gather(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The offsets of the chosen rows once packed, and the old positions of their values."""
    starts = offsets[rows]
    lengths = offsets[1:][rows] - starts
    return offsets_of(lengths), runs(starts, lengths)


def _sort_key(label: Any) -> tuple[int, Any]:
    return (0, label) if isinstance(label, Real) else (1, str(label))


def label_order(labels: Sequence[Any]) -> Array:
    """The item codes in the order of their labels. Among mixed labels, numbers come first."""
    if len(labels) > 256 and set(map(type, labels)) == {int}:
        with suppress(OverflowError):
            return np.argsort(np.array(labels, np.int64), kind="stable").astype(np.int32)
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


def label_series(labels: Sequence[Hashable]) -> pl.Series:
    """Labels as a Polars column; as text unless they are all of one simple type."""
    import polars as pl

    kinds = set(map(type, labels))
    if kinds in ({float}, {bool}) or (kinds == {int} and max(map(abs, labels)) < 2**63):  # type: ignore[arg-type]
        return pl.Series(labels)
    return pl.Series(list(map(str, labels)), dtype=pl.String)


def list_series(values: pl.Series, offsets: Array) -> pl.Series:
    """A flat Polars column cut into lists at `offsets`."""
    import polars as pl

    lengths = np.diff(offsets)
    owners = pl.Series(owners_of(offsets)).set_sorted()
    groups = pl.DataFrame({"owner": owners, "value": values}).group_by("owner", maintain_order=True)
    lists = groups.agg("value")["value"]
    if lengths.all():
        return lists
    lists.append(pl.Series([[]], dtype=lists.dtype))
    return lists.gather(np.where(lengths > 0, np.cumsum(lengths > 0), len(lists)) - 1)


def _ranks(patterns: ItemLists | Packed) -> tuple[Array, Array]:
    """The codes in use, in the order of their labels, and each code's position among them."""
    present = patterns.used()
    present = present[label_order([patterns.labels[code] for code in present.tolist()])]
    ranks = np.zeros(len(patterns.labels), np.int32)
    ranks[present] = np.arange(len(present))
    return present, ranks


def _pattern_order(patterns: ItemLists | Packed) -> Array:
    """Shorter rows first, then by their labels. Rows are unpacked a batch at a time."""
    present, ranks = _ranks(patterns)
    bits = max(1, len(present).bit_length())
    step = 63 // bits
    found: dict[int, list[Array]] = defaultdict(list)
    for start in range(0, len(patterns), BATCH):
        batch = patterns.take(np.arange(start, min(start + BATCH, len(patterns)))).flat()
        for rows, positions in batch.by_length():
            matrix = np.sort(ranks[batch.codes[positions]], axis=1)
            blocks = (matrix[:, at : at + step] for at in range(0, matrix.shape[1], step))
            keys = [block @ (1 << bits * np.arange(block.shape[1])[::-1]) for block in blocks]
            found[matrix.shape[1]].append(np.stack([rows + start, *reversed(keys)]))
    parts = [np.empty(0, np.int64)]
    for length in sorted(found):
        table = np.concatenate(found.pop(length), axis=1)
        parts.append(table[0, np.lexsort(table[1:])] if length else table[0])
    return np.concatenate(parts)


class ItemLists:
    """A set of items in each row: row `i` is `codes[offsets[i]:offsets[i + 1]]`.

    The codes of a row may come in any order. Rows are shown in the order of the labels.
    """

    def __init__(self, offsets: Array, codes: Array, labels: Sequence[Hashable]) -> None:
        self.offsets = offsets
        self.codes = codes
        self.labels = labels

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]], labels: Sequence[Hashable]) -> ItemLists:
        """From Python sequences of codes."""
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
        return cls(offsets, np.array([code for row in rows for code in row], np.int32), labels)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def take(self, rows: Array) -> ItemLists:
        offsets, positions = gather(self.offsets, rows)
        return ItemLists(offsets, self.codes[positions], self.labels)

    def by_length(self) -> Iterator[tuple[Array, Array]]:
        """For each length, from the shortest: the row numbers, and their positions in `codes`."""
        lengths = self.lengths
        for length in np.flatnonzero(np.bincount(lengths)):
            rows = np.flatnonzero(lengths == length)
            yield rows, self.offsets[rows, None] + np.arange(length)

    def flat(self) -> ItemLists:
        return self

    def used(self) -> Array:
        """The codes that occur in some row."""
        used = np.zeros(len(self.labels), bool)
        used[self.codes] = True
        return np.flatnonzero(used)

    def sorted(self) -> ItemLists:
        """The same rows over only the labels in use, with labels and each row's codes ascending."""
        present, recode = _ranks(self)
        codes = recode[self.codes]
        for _, positions in self.by_length():
            codes[positions] = np.sort(codes[positions], axis=1)
        return ItemLists(self.offsets, codes, [self.labels[code] for code in present.tolist()])

    def order(self) -> Array:
        return _pattern_order(self)

    def tolist(self) -> list[tuple[Any, ...]]:
        tidy = self.sorted()
        flat = tuple(np.fromiter(tidy.labels, object, len(tidy.labels))[tidy.codes].tolist())
        return [flat[start:end] for start, end in pairwise(self.offsets.tolist())]

    def to_polars(self) -> pl.Series:
        tidy = self.sorted()
        values = label_series(tidy.labels or self.labels[:1]).gather(tidy.codes)
        return list_series(values, self.offsets)


class Packed(ABC):
    """A column of item sets in a form smaller than `ItemLists`, unpacked when it is read."""

    labels: Sequence[Hashable]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Array) -> Packed:
        """These rows, in this order."""

    @abstractmethod
    def flat(self) -> ItemLists:
        """The rows, unpacked."""

    def used(self) -> Array:
        """The codes that occur in some row, and perhaps others."""
        return self.flat().used() if len(self) < len(self.labels) else np.arange(len(self.labels))

    def order(self) -> Array:
        return _pattern_order(self)

    def tolist(self) -> list[tuple[Any, ...]]:
        return self.flat().tolist()

    def to_polars(self) -> pl.Series:
        return self.flat().to_polars()


class ItemTree(Packed):
    """Item sets that share prefixes: node `i` is `codes[i]` added to node `parents[i]`.

    A parent comes before its children, and -1 is the empty set. The rows are the chosen `nodes`,
    or else every node.
    """

    def __init__(
        self, parents: Array, codes: Array, labels: Sequence[Hashable], nodes: Array | None = None
    ) -> None:
        self.parents = parents
        self.codes = codes
        self.labels = labels
        self._nodes = nodes

    @classmethod
    def of(cls, lists: ItemLists) -> ItemTree:
        """Each row, which must not be empty, as a chain of its own."""
        parents = np.arange(-1, len(lists.codes) - 1, dtype=np.int32)
        parents[lists.offsets[:-1]] = -1
        return cls(parents, lists.codes.astype(np.int32), lists.labels, lists.offsets[1:] - 1)

    @property
    def nodes(self) -> Array:
        return np.arange(len(self.codes)) if self._nodes is None else self._nodes

    def __len__(self) -> int:
        return len(self.codes if self._nodes is None else self._nodes)

    def take(self, rows: Array) -> ItemTree:
        nodes = rows if self._nodes is None else self._nodes[rows]
        return ItemTree(self.parents, self.codes, self.labels, nodes.astype(np.int64, copy=False))

    def count_marked(self, marks: Array) -> Array:
        """For each row, how many of its items are marked. Each round doubles a node's reach."""
        totals = np.append(marks[self.codes], False).astype(np.int32)
        ancestors = np.append(self.parents, -1)
        while ancestors.max() >= 0:
            totals += totals[ancestors]
            ancestors = ancestors[ancestors]
        return totals[self.nodes]

    def flat(self) -> ItemLists:
        nodes, rows = self.nodes, np.arange(len(self))
        lengths = np.zeros(len(self), np.int64)
        levels = []
        while len(nodes):
            levels.append((rows, self.codes[nodes]))
            nodes = self.parents[nodes]
            if not (inner := nodes >= 0).all():
                lengths[rows[~inner]] = len(levels)
                nodes, rows = nodes[inner], rows[inner]
        offsets = offsets_of(lengths)
        codes = np.empty(offsets[-1], np.int32)
        for depth, (rows, level) in enumerate(levels):
            codes[offsets[rows] + depth] = level
        return ItemLists(offsets, codes, self.labels)
