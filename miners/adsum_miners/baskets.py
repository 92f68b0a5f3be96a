"""Baskets in the encoded form that every miner accepts."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import compress, pairwise
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np

from adsum_miners.columns import gather, offsets_of
from adsum_miners.encoding import encode_lists, types_of
from adsum_miners.jit import Array, compiled, is_spared, lean_kernel
from adsum_miners.memory import row_limit, too_large
from adsum_miners.running import MODEST, SMALL


def is_missing(label: Any) -> bool:
    """Whether a cell holds no item: None, NaN, pandas' NA, or blank text."""
    if isinstance(label, str):
        return not label.strip()
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas' NA has no truth value
        return True


def without_missing(codes: Array, labels: list[Any]) -> tuple[Array, list[Any]]:
    """The same codes and labels, with -1 for the labels that mean no item."""
    kinds = set(map(type, labels))
    if kinds == {int} or (kinds == {str} and all(map(str.strip, labels))):
        return codes, labels
    present = np.array([not is_missing(label) for label in labels], bool)
    recode = np.append(np.where(present, present.cumsum() - 1, -1), -1).astype(np.int32)
    return recode[codes], list(compress(labels, present))


def _items_of(row: Any, number: int) -> list[Any]:
    """The items of a basket that is not a plain list. A mapping gives quantities."""
    if isinstance(row, Mapping):
        return [
            item
            for item, held in row.items()
            if not is_missing(held) and (float(held) > 0 if isinstance(held, Real) else held)
        ]
    if isinstance(row, Iterable) and not isinstance(row, str | bytes):
        return list(row.tolist() if isinstance(row, np.ndarray) else row)
    if is_missing(row):
        return []
    raise ValueError(f"basket {number} must be a list of items, not {row!r:.60}")


@lean_kernel
def _drop_repeats(offsets: Array, codes: Array, seen: Array, starts: Array, kept: Array) -> int:
    size = 0
    for basket in range(len(offsets) - 1):
        row = codes[offsets[basket] : offsets[basket + 1]]
        for position in range(len(row)):
            code = row[position]
            if code >= 0 and seen[np.uint32(code)] != basket:
                seen[np.uint32(code)] = basket
                kept[np.uint64(size)] = code
                size += 1
        starts[basket + 1] = size
    return size


class Baskets:
    """Baskets as compressed sparse rows: basket `i` is `codes[offsets[i]:offsets[i + 1]]`.

    `offsets` is int64, `codes` is int32, and `labels[code]` is the item as the user gave it. The
    codes of a basket are distinct and in no particular order. Empty baskets count in `len`.

    The constructor trusts its arguments. `of` takes whatever a user may pass, and `from_codes` and
    `from_pairs` take arrays that may hold repeats and gaps. Encode once to mine several times.
    """

    def __init__(self, offsets: Array, codes: Array, labels: Sequence[Hashable]) -> None:
        self.offsets: Array = np.require(offsets, np.int64, ["C", "W"])
        self.codes: Array = np.require(codes, np.int32, ["C", "W"])
        self.labels = labels

    @classmethod
    def of(cls, data: Any, *, basket: str | None = None, item: str | None = None) -> Baskets:
        """Encode lists of items, a pandas or Polars frame, or a NumPy or SciPy sparse matrix.

        `basket` and `item` name the columns of a long frame; `item` alone names a list column.
        """
        if isinstance(data, Baskets):
            return data
        library = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
        if library & {"pandas", "polars", "scipy", "numpy"}:
            from adsum_miners.frames import encode

            return encode(data, basket, item)
        if basket is not None or item is not None:
            raise ValueError("basket= and item= name columns, so they need a data frame")
        return cls.from_lists(data)

    @classmethod
    def from_lists(cls, rows: Iterable[Iterable[Hashable]]) -> Baskets:
        """Encode an iterable of baskets. Missing values are skipped and repeats count once."""
        if isinstance(rows, str | bytes | PathLike):
            raise ValueError("baskets must be data, not a file's name: read it with read_baskets")
        if not isinstance(rows, Iterable):
            raise ValueError(f"baskets must be lists, a frame or a matrix, not {rows!r}")
        if isinstance(rows, Mapping):
            rows = rows.values()
        listed: list[Any] = rows if isinstance(rows, list) else list(rows)
        if not types_of(listed) <= {list, tuple, set, frozenset}:
            listed = [_items_of(row, number) for number, row in enumerate(listed, 1)]
        return cls.from_codes(*encode_lists(listed))

    @classmethod
    def from_codes(cls, offsets: Array, codes: Array, labels: Sequence[Hashable]) -> Baskets:
        """From sparse rows with distinct labels. Drops repeats, code -1 and missing labels."""
        raw = cls(offsets, codes, labels)
        if len(raw.codes) and not -1 <= raw.codes.min() <= raw.codes.max() < len(labels):
            raise ValueError(f"item codes must lie between -1 and {len(labels) - 1}")
        codes, labels = without_missing(raw.codes, list(labels))
        if len(codes) <= SMALL or (len(codes) <= MODEST and is_spared(_drop_repeats)):
            keys = np.sort((raw.owners().astype(np.int64) << 32 | codes)[codes >= 0])
            keys = keys[np.diff(keys, prepend=-1) != 0]
            starts = offsets_of(np.bincount(keys >> 32, minlength=len(raw)))
            return cls(starts, keys.astype(np.int32), labels)
        starts, kept = np.zeros_like(raw.offsets), np.empty(len(codes), np.int32)
        seen = np.full(len(labels), -1, np.int32)
        size = compiled(_drop_repeats)(raw.offsets, codes, seen, starts, kept)
        return cls(starts, kept[:size], labels)

    @classmethod
    def from_pairs(
        cls, baskets: Array, codes: Array, labels: Sequence[Hashable], total: int = 0
    ) -> Baskets:
        """From a basket number and an item code for each occurrence, in any order.

        There are `total` baskets, or as many as the highest number needs.
        """
        if (baskets[1:] < baskets[:-1]).any():
            codes = (np.sort(baskets.astype(np.int64) << 32 | codes + 1) & 0xFFFF_FFFF) - 1
        return cls.from_codes(offsets_of(np.bincount(baskets, minlength=total)), codes, labels)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __repr__(self) -> str:
        return f"<Baskets: {len(self):,} baskets of {len(self.labels):,} items>"

    @property
    def size(self) -> int:
        """The number of item occurrences."""
        return len(self.codes)

    def item_counts(self) -> Array:
        """For each item code, the number of baskets that hold it."""
        return np.bincount(self.codes, minlength=len(self.labels))

    def owners(self) -> Array:
        """For each entry of `codes`, the number of its basket."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))

    def take(self, rows: Array) -> Baskets:
        """These baskets, in this order."""
        offsets, positions = gather(self.offsets, rows)
        return Baskets(offsets, self.codes[positions], self.labels)

    def keep(self, wanted: Array) -> Baskets:
        """The same baskets with only the entries of `codes` where `wanted` is true."""
        if wanted.all():
            return self
        return Baskets(offsets_of(wanted)[self.offsets], self.codes[wanted], self.labels)

    def recode(self, codes: Array) -> Baskets:
        """The same baskets with only these items, numbered in this order and sorted."""
        number = np.full(len(self.labels), -1, np.int32)
        number[codes] = np.arange(len(codes))
        labels = [self.labels[code] for code in codes.tolist()]
        renumbered = number[self.codes]
        return Baskets(self.offsets, renumbered, labels).keep(renumbered >= 0).sorted()

    def sorted(self) -> Baskets:
        """The same baskets with the codes of each ascending."""
        stride = max(1, len(self.labels))
        kind = np.int32 if (len(self) + 1) * stride < 2**31 else np.int64
        bases: Array = np.repeat(np.arange(len(self), dtype=kind) * stride, np.diff(self.offsets))
        keys: Array = bases + self.codes
        if (keys[1:] > keys[:-1]).all():
            return self
        keys.sort()
        return Baskets(self.offsets, keys - bases, self.labels)

    def covers(self) -> Array:
        """For each item, a row of int64 words with a bit set for each basket that holds it."""
        words = (len(self) + 63) // 64
        if len(self.labels) > (limit := row_limit(8 * words + 1)):
            raise too_large(limit, "items' bit sets", "raise the threshold")
        owners = self.owners().astype(np.int64)
        covers = np.zeros(len(self.labels) * words, np.int64)
        np.add.at(covers, self.codes * np.int64(words) + (owners >> 6), 1 << (owners & 63))
        return covers.reshape(len(self.labels), words)

    def tolist(self) -> list[list[Any]]:
        """The baskets as lists of labels."""
        flat = [self.labels[code] for code in self.codes.tolist()]
        return [flat[start:end] for start, end in pairwise(self.offsets.tolist())]
