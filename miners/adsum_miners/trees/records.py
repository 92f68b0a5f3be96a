"""Training records as the kernels read them."""

from typing import Any, NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.trees.examples import MOST_CLASSES, Examples

# An entry of an attribute list is one integer: its value's rank, then its record, then its class.
_RECORD_BITS, _LABEL_BITS = 26, MOST_CLASSES.bit_length()
_RANK_SHIFT = _RECORD_BITS + _LABEL_BITS
MISSING = (1 << _RECORD_BITS) - 1  # the rank of no value


@lean_kernel
def rank_of(entry: int) -> int:
    return entry >> _RANK_SHIFT


@lean_kernel
def record_of(entry: Any) -> Any:
    return entry >> _LABEL_BITS & MISSING


@lean_kernel
def label_of(entry: int) -> int:
    return entry & (1 << _LABEL_BITS) - 1


class Records(NamedTuple):
    """The table, and its presorted attribute lists.

    A node's count matrix has a row for each numeric attribute, and then one for each category.
    `starts` has the first row of each categorical attribute, and then a spare last row, which
    takes their missing values.
    """

    values: Array
    labels: Array
    starts: Array
    cells: Array  # by record, the row of each of its categories
    ranked: Array  # by numeric attribute, the value of each rank
    lists: Array  # one for each numeric attribute, and a last, unsorted, for all the categorical

    @classmethod
    def of(cls, examples: Examples) -> Records:
        values, labels = examples.values, examples.labels
        if len(labels) >= MISSING:
            raise ValueError(f"a tree learns from fewer than {MISSING:,} records: take a sample")
        widths = [len(a.categories) for a in examples.schema.attributes if a.categories is not None]
        numeric = len(values) - len(widths)
        starts = offsets_of(np.array(widths, np.int64)) + numeric
        cells = np.fmin(values[numeric:] + starts[:-1, None], starts[-1]).T.astype("u4", order="C")
        ranked = np.empty((numeric, len(labels)))
        lists = np.empty((numeric + 1, len(labels)), np.int64)
        lists[-1] = np.arange(len(labels)) << _LABEL_BITS | labels
        for row in range(numeric):
            ordered = values[row][order := np.argsort(values[row])]
            ranks = offsets_of(ordered[1:] != ordered[:-1])
            ranked[row][ranks] = ordered
            ranks[np.isnan(ordered)] = MISSING
            lists[row] = ranks << _RANK_SHIFT | lists[-1][order]
        return cls(values, labels.astype(np.uint32), starts, cells, ranked, lists)


@lean_kernel
def count_categories(data: Records, record: int, label: int, weight: float, matrix: Array) -> None:
    """Add a record's categories to the count matrix of its node."""
    for row in data.cells[record]:
        matrix[row, label] += weight


@lean_kernel
def with_values(entries: Array) -> int:
    """How many entries of a sorted list come before its missing values."""
    known = len(entries)
    while known and rank_of(entries[known - 1]) == MISSING:
        known -= 1
    return known
