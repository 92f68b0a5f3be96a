"""Baskets in the encoded form that every miner accepts."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, count, pairwise
from typing import Any

import numpy as np

from adsum_miners.columns import gather, offsets_of
from adsum_miners.jit import Array, compiled, lean_kernel
from adsum_miners.running import SMALL


def is_missing(label: Any) -> bool:
    """Whether a cell holds no item: None, NaN, pandas' NA, or blank text."""
    if isinstance(label, str):
        return not label.strip()
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas' NA has no truth value
        return True


@lean_kernel
def _drop_repeats(offsets: Array, codes: Array, seen: Array, starts: Array, kept: Array) -> int:
    size = 0
    for basket in range(len(offsets) - 1):
        for code in codes[offsets[basket] : offsets[basket + 1]]:
            if code >= 0 and seen[code] != basket:
                seen[code] = basket
                kept[size] = code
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
    def of(cls, data: Any, *, basket: str | None = None, item: str | None = None) -> "Baskets":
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
    def from_lists(cls, rows: Iterable[Iterable[Hashable]]) -> "Baskets":
        """Encode an iterable of baskets. Missing values are skipped and repeats count once."""
        rows = rows if isinstance(rows, list) else list(rows)
        code_of: dict[Hashable, int] = defaultdict(count().__next__)
        offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))  # type: ignore[arg-type]
        codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(rows)), np.int32)
        return cls.from_codes(offsets, codes, list(code_of))

    @classmethod
    def from_codes(cls, offsets: Array, codes: Array, labels: Sequence[Hashable]) -> "Baskets":
        """From sparse rows with distinct labels. Drops repeats, code -1 and missing labels."""
        raw = cls(offsets, codes, labels)
        if len(raw.codes) and not -1 <= raw.codes.min() <= raw.codes.max() < len(labels):
            raise ValueError(f"item codes must lie between -1 and {len(labels) - 1}")
        present = ~np.fromiter(map(is_missing, labels), bool, len(labels))
        if not present.all():
            raw.codes = np.append(np.where(present, present.cumsum() - 1, -1), -1)[raw.codes]
            labels = [label for label, keep in zip(labels, present, strict=True) if keep]
        starts, kept = np.zeros_like(raw.offsets), np.empty(len(raw.codes), np.int32)
        large = len(kept) > SMALL
        drop_repeats = compiled(_drop_repeats) if large else _drop_repeats
        codes = raw.codes.astype(np.int32, copy=False)
        size = drop_repeats(raw.offsets, codes, np.full(len(labels), -1), starts, kept)
        return cls(starts, kept[:size], labels)

    @classmethod
    def from_pairs(
        cls, baskets: Array, codes: Array, labels: Sequence[Hashable], total: int = 0
    ) -> "Baskets":
        """From a basket number and an item code for each occurrence, in any order.

        There are `total` baskets, or as many as the highest number needs.
        """
        if (baskets[1:] < baskets[:-1]).any():
            codes = codes[np.argsort(baskets, kind="stable")]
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

    def take(self, rows: Array) -> "Baskets":
        """These baskets, in this order."""
        offsets, positions = gather(self.offsets, rows)
        return Baskets(offsets, self.codes[positions], self.labels)

    def tolist(self) -> list[list[Any]]:
        """The baskets as lists of labels."""
        flat = [self.labels[code] for code in self.codes.tolist()]
        return [flat[start:end] for start, end in pairwise(self.offsets.tolist())]
