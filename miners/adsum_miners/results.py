"""The base of every result: flat columns, which become Python objects only when read.

A subclass names its row type and the column that ranks the rows:

    class Pattern(NamedTuple):
        items: tuple[Hashable, ...]
        utility: float

    class Patterns(Result[Pattern]):
        row = Pattern
        rank_by = "utility"

    Patterns({"items": ItemLists(offsets, codes, labels), "utility": utilities})

There is one column for each field of the row, in any order of rows: a NumPy array, an `ItemLists`,
or anything else that is a `columns.Column`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any, ClassVar, Self, overload

import numpy as np

from adsum_miners.columns import BATCH, Column, Packed
from adsum_miners.jit import Array

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def _plain(value: Any) -> Any:
    return [_plain(part) for part in value] if isinstance(value, tuple) else value


class Result[Row](Sequence[Row]):
    """Rows ranked by one column, highest first; ties go to the shorter pattern, then by label.

    Ranking waits until something reads the rows. Indexing gives a row; a slice or a Boolean mask
    gives a smaller result. Pass `ranked=True` for rows that are already in their order.
    """

    row: ClassVar[Callable[..., Any]]
    rank_by: str

    def __init__(self, columns: Mapping[str, Array | Column], *, ranked: bool = False) -> None:
        self._columns = dict(columns)
        self._ranked = ranked
        self._order: Array | None = None

    def __len__(self) -> int:
        return len(next(iter(self._columns.values())))

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(self.row._fields)  # type: ignore[attr-defined]

    def _stored(self, name: str) -> Any:
        """A column in stored order. Override it to derive columns that are not stored."""
        return self._columns[name]

    def _ties(self, rows: Array) -> Array:
        """These stored rows, in the order that they take when they rank alike."""
        for column in reversed(self._columns.values()):
            if not isinstance(column, np.ndarray):
                rows = rows[column.take(rows).order()]
        return rows

    def _rank(self, rows: Array) -> Array:
        """These stored rows, best first."""
        rows = self._ties(rows)
        return rows.take(np.argsort(-self._stored(self.rank_by)[rows], kind="stable"))

    def _best(self, count: int) -> Array:
        """The stored positions of the first `count` rows."""
        if self._ranked or not count:
            return np.arange(count)
        if self._order is None and count * 16 < len(self):
            values = self._stored(self.rank_by)
            least = np.partition(values, -count)[-count]
            if len(rows := np.flatnonzero(values >= least)) * 8 < len(self):
                return self._rank(rows)[:count]
        if self._order is None:
            self._order = self._rank(np.arange(len(self)))
        return self._order[:count]

    def _take(self, rows: Array) -> Self:
        part = copy(self)
        Result.__init__(part, {n: c.take(rows) for n, c in self._columns.items()}, ranked=True)
        return part

    def column(self, name: str) -> Any:
        """One column in the order of the rows: a NumPy array, or flat lists of item codes."""
        if name not in self.fields:
            raise ValueError(f"no column {name!r}: there are {', '.join(self.fields)}")
        if name == self.rank_by and not self._ranked:
            return np.sort(self._stored(name))[::-1]
        column = self._stored(name).take(self._best(len(self)))
        return column.flat() if isinstance(column, Packed) else column

    @property
    def counts(self) -> Array:
        """For each row, how many baskets or sequences hold it."""
        counts: Array = self.column("count")
        return counts

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice | Array) -> Self: ...
    def __getitem__(self, index: int | slice | Array) -> Row | Self:
        if isinstance(index, np.ndarray):
            return self._take(self._best(len(self))[index])
        if isinstance(index, slice):
            span = range(len(self))[index]
            reach = max(span[0], span[-1]) + 1 if span else 0
            return self._take(self._best(reach)[np.arange(span.start, span.stop, span.step)])
        if not -len(self) <= index < len(self):
            raise IndexError(f"no row {index} among {len(self):,}")
        index %= len(self)
        return next(iter(self[index : index + 1]))

    def __iter__(self) -> Iterator[Row]:
        order = self._best(len(self))
        for start in range(0, len(order), BATCH):
            part = self._take(order[start : start + BATCH])
            yield from map(
                type(self).row, *(part._stored(name).tolist() for name in self.fields), strict=True
            )

    def dicts(self) -> Iterator[dict[str, Any]]:
        """The rows as plain dictionaries, with lists for patterns."""
        fields = self.fields
        row: Any
        for row in self:
            yield dict(zip(fields, map(_plain, row), strict=True))

    def to_polars(self) -> pl.DataFrame:
        """The rows as a Polars frame, with list columns for patterns."""
        import polars as pl

        ranked = self[:]
        columns = {name: ranked._stored(name) for name in self.fields}
        return pl.DataFrame(
            {n: c if isinstance(c, np.ndarray) else c.to_polars() for n, c in columns.items()}
        )

    def to_pandas(self) -> pd.DataFrame:
        """The rows as a pandas frame, with tuples for patterns."""
        import pandas as pd

        ranked = self[:]
        columns = {name: ranked._stored(name) for name in self.fields}
        return pd.DataFrame(
            {
                name: column
                if isinstance(column, np.ndarray)
                else pd.Series(column.tolist(), dtype=object)
                for name, column in columns.items()
            }
        )

    def __repr__(self) -> str:
        lines = [f"{type(self).__name__}: {len(self):,} rows", *(f"  {row}" for row in self[:10])]
        return "\n".join([*lines, "  …"] if len(self) > 10 else lines)
