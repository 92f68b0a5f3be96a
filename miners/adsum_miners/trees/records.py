"""Training records as the kernels read them."""

from typing import NamedTuple

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array, lean_kernel
from adsum_miners.trees.examples import Examples


class Records(NamedTuple):
    """A node's count matrix has a row for each numeric attribute, then one for each category.

    `starts` has the first row of each categorical attribute, and then the spare last row, which
    takes their missing values. `cells[record]` has the row of each of a record's categories.
    """

    values: Array
    labels: Array
    starts: Array
    cells: Array

    @classmethod
    def of(cls, examples: Examples) -> "Records":
        widths = [len(a.categories) for a in examples.schema.attributes if a.categories is not None]
        numeric = len(examples.values) - len(widths)
        starts = offsets_of(np.array(widths, np.int64)) + numeric
        rows = np.fmin(examples.values[numeric:] + starts[:-1, None], starts[-1])
        return cls(examples.values, examples.labels, starts, rows.T.astype(np.int32, order="C"))

    def presorted(self) -> tuple[Array, Array]:
        """Each numeric attribute's sorted values, missing ones last, and their records.

        A last row lists the records in their own order, since categories need no sorting.
        """
        numeric, total = self.starts[0], len(self.labels)
        values, records = np.zeros((numeric + 1, total)), np.empty((numeric + 1, total), np.int32)
        for row in range(numeric):
            records[row] = order = np.argsort(self.values[row])
            values[row] = self.values[row][order]
        records[numeric] = np.arange(total)
        return values, records


@lean_kernel
def count_categories(data: Records, record: int, weight: float, matrix: Array) -> None:
    """Add a record's categories to the count matrix of its node."""
    label = data.labels[record]
    for attribute in range(data.cells.shape[1]):
        matrix[data.cells[record, attribute], label] += weight
