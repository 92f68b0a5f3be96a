"""Baskets with a number for each item: its probability, quantity or utility."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets, without_missing
from adsum_miners.columns import inverse, offsets_of, owners_of
from adsum_miners.encoding import encode_lists
from adsum_miners.frames import collected, column
from adsum_miners.jit import Array
from adsum_miners.occurrences import coded, encode_plain, required


class WeightedBaskets:
    """Basket `i` has the codes `items[offsets[i]:offsets[i + 1]]`, and their `values`.

    A basket's items may come in any order, and repeat. Code -1 and missing labels are dropped.
    """

    def __init__(
        self, items: Array, offsets: Array, values: Array, labels: Sequence[Hashable]
    ) -> None:
        items, offsets = np.asarray(items, np.int32), np.asarray(offsets, np.int64)
        values = np.asarray(values, np.float64)
        if (
            offsets[0]
            or (np.diff(offsets) < 0).any()
            or not offsets[-1] == len(items) == len(values)
        ):
            raise ValueError("offsets must rise from 0 to the number of items, and of values")
        if len(items) and not -1 <= items.min() <= items.max() < len(labels):
            raise ValueError(f"item codes must lie between -1 and {len(labels) - 1}")
        items, self.labels = without_missing(items, list(labels))
        if not (kept := items >= 0).all():
            items, offsets, values = items[kept], offsets_of(kept)[offsets], values[kept]
        self.items: Array = items.astype(np.int32, copy=False)
        self.offsets: Array = offsets
        self.values: Array = values
        self.refuse(~np.isfinite(values), "is not a finite number")

    @classmethod
    def of(
        cls,
        data: Any,
        *,
        basket: str | None = None,
        item: str | None = None,
        value: str | None = None,
    ) -> WeightedBaskets:
        """Encode baskets as mappings, pairs or plain items, a frame or a matrix.

        A long frame needs `basket` and `item`; a wide one has a column for each item, where 0 or
        nothing means absent. An item that is given no number has 1.
        """
        if isinstance(data, WeightedBaskets):
            return data
        if isinstance(data, Baskets):
            return cls(data.codes, data.offsets, np.ones(data.size), data.labels)
        if hasattr(data := collected(data), "columns"):
            return _from_frame(data, basket, item, value)
        if (basket, item, value) != (None, None, None):
            raise ValueError("basket=, item= and value= name columns, so they need a data frame")
        if hasattr(data, "tocsr"):
            (data := data.tocsr(copy=True)).eliminate_zeros()
            return cls(data.indices, data.indptr, data.data, range(data.shape[1]))
        if isinstance(data, np.ndarray) and data.ndim == 2 and data.dtype.kind in "biuf":
            return _from_matrix(data, range(data.shape[1]))
        if isinstance(data, str | bytes | Mapping) or not isinstance(data, Iterable):
            raise ValueError("expected a list of baskets, such as [{'milk': 2}], or a data frame")
        return _from_lists(list(data))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<WeightedBaskets: {len(self):,} baskets of {len(self.labels):,} items>"

    def owners(self) -> Array:
        """For each entry, the number of its basket."""
        return owners_of(self.offsets)

    def totals(self, values: Array) -> Array:
        """For each item code, the sum of a number given for each entry."""
        return np.bincount(self.items, values, len(self.labels))

    def refuse(self, wrong: Array, problem: str) -> None:
        """Raise if any entry is `wrong`, and name the first."""
        if wrong.any():
            at = int(wrong.argmax())
            label, basket = self.labels[self.items[at]], self.owners()[at]
            raise ValueError(f"{self.values[at]:g} for {label!r} in basket {basket} {problem}")

    def recoded(self, order: Array) -> tuple[WeightedBaskets, Array]:
        """The baskets with item `order[c]` as code `c` and their entries in ascending order.

        Also gives which entries repeat the item before them.
        """
        items = inverse(order.astype(np.int32))[self.items]
        keys = self.owners() * len(order) + items
        bits = len(keys).bit_length()
        if (len(self) * len(order)).bit_length() + bits < 63:  # sorting beats an argsort by far
            packed = np.sort(keys << bits | np.arange(len(keys)))
            keys, moved = packed >> bits, packed & (1 << bits) - 1
        else:
            keys = keys[moved := np.argsort(keys)]
        labels = [self.labels[code] for code in order.tolist()]
        result = self.changed(items[moved], self.offsets, self.values[moved])
        result.labels = labels
        return result, np.diff(keys, prepend=-1) == 0

    def only(self, kept: Array) -> WeightedBaskets:
        """The same baskets with only these entries."""
        if kept.all():
            return self
        return self.changed(self.items[kept], offsets_of(kept)[self.offsets], self.values[kept])

    def changed(self, items: Array, offsets: Array, values: Array) -> WeightedBaskets:
        """Other arrays over the same labels, unchecked."""
        result = object.__new__(WeightedBaskets)
        result.items, result.offsets, result.values = items, offsets, values
        result.labels = self.labels
        return result

    def tolist(self) -> list[dict[Hashable, float]]:
        """The baskets as mappings. Of an item that repeats, the last value counts."""
        pairs = list(
            zip(map(self.labels.__getitem__, self.items), self.values.tolist(), strict=True)
        )
        return [dict(pairs[start:end]) for start, end in pairwise(self.offsets.tolist())]


def _from_lists(rows: list[Any]) -> WeightedBaskets:
    kinds = set(map(type, rows))
    if kinds <= {list, tuple, set, frozenset} and (plain := encode_plain(rows)):
        offsets, codes, labels = plain
        return WeightedBaskets(codes, offsets, np.ones(len(codes)), labels)
    if kinds == {dict}:
        numbers: Iterable[Any] = chain.from_iterable(map(dict.values, rows))
    else:
        pairs = list(map(_pairs, rows))
        rows = [[pair[0] for pair in row] for row in pairs]
        numbers = (pair[1] for row in pairs for pair in row)
    offsets, codes, labels = encode_lists(rows)
    try:
        values = np.fromiter(numbers, np.float64, len(codes))
    except (TypeError, ValueError) as error:
        raise ValueError(f"each item's value must be a number ({error})") from None
    return WeightedBaskets(codes, offsets, values, labels)


def _pairs(row: Any) -> list[Any]:
    if isinstance(row, Mapping):
        return list(row.items())
    if isinstance(row, str | bytes) or not isinstance(row, Iterable):
        raise ValueError(f"a basket must be a mapping or a list, not {row!r}")
    return [e if isinstance(e, tuple | list) and len(e) == 2 else (e, 1) for e in row]


def _from_matrix(matrix: Array, labels: Sequence[Hashable]) -> WeightedBaskets:
    present = (matrix != 0) & (matrix == matrix)
    offsets = offsets_of(present.sum(axis=1))
    return WeightedBaskets(present.nonzero()[1], offsets, matrix[present], labels)


def _from_frame(
    frame: Any, basket: str | None, item: str | None, value: str | None
) -> WeightedBaskets:
    if basket is None or item is None:
        if value is not None:
            raise ValueError("with value=, name a long frame's other columns: basket= and item=")
        plain = Baskets.of(frame, basket=basket, item=item)  # refuses a frame of unclear layout
        names = list(frame.columns)
        if basket is item is None and len(frame) and list(plain.labels) == names:
            return _from_matrix(np.column_stack([column(frame, n).numbers() for n in names]), names)
        return WeightedBaskets.of(plain)
    items, labels = coded(frame, item)
    filled = items >= 0
    owners, keys = required(frame, basket, filled)
    values = np.ones(len(owners))
    if value is not None:
        if len(frame) and column(frame, value).kind() != "number":
            raise ValueError(f"column {value!r} must hold numbers")
        values = np.asarray(frame[value].to_numpy(), np.float64)[filled]
    order = np.argsort(owners, kind="stable")
    offsets = offsets_of(np.bincount(owners, minlength=len(keys)))
    return WeightedBaskets(items[filled][order], offsets, values[order], labels)
