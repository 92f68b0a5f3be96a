"""A table that has been read, and its columns as text, numbers or dates."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import lru_cache, partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any

from . import cells
from .source import TableError

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import NDArray

    from .scanning import ScannedColumn

type Column = str | tuple[str, ...]
"""A column's name, or its alternative names with the best first."""
type Places = list[int] | NDArray[Any]
type Stored = list[Any] | ScannedColumn | pl.Series

_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_WORD_BREAKS = re.compile(r"[\s_-]+")


def locate(names: Sequence[str], column: Column) -> int | None:
    """Where a column stands, whatever its letter case, spaces, hyphens and underscores."""
    if isinstance(column, str) and column in names:
        return names.index(column)
    keys = list(map(_key, names))
    for wanted in (column,) if isinstance(column, str) else column:
        if (key := _key(wanted)) in keys:
            return names.index(wanted) if wanted in names else keys.index(key)
    return None


def keys_of(column: Column) -> list[str]:
    """A column's names in the form in which they are compared."""
    return list(map(_key, (column,) if isinstance(column, str) else column))


@lru_cache(1024)
def _key(name: str) -> str:
    return (name if name.isalnum() else _WORD_BREAKS.sub("", name)).casefold()


def as_text(value: object) -> str:
    if isinstance(value, str):
        return value.strip()
    if hasattr(value, "to_list"):  # a list cell of a Polars column
        value = value.to_list()
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


class Table:
    """Named columns of equal length. Rows are numbered from 0, without the empty ones."""

    def __init__(
        self,
        name: str,
        names: Sequence[str],
        columns: Sequence[Stored],
        line_of: Callable[[int], int] | None = None,
        separator: str | None = None,
    ) -> None:
        self.name = name
        self.names = list(names)
        self._columns = columns
        uses = Counter(self.names)
        self._places = {name: at for at, name in enumerate(self.names) if uses[name] == 1}
        self._line_of = line_of
        self._separator = separator

    @classmethod
    def of(
        cls,
        records: Sequence[Mapping[str, Any]],
        name: str,
        line_of: Callable[[int], int] | None = None,
    ) -> Table:
        """From records in memory, which need not all have the same keys."""
        names = list({key: None for record in records for key in record})
        return cls(name, names, [[each.get(key) for each in records] for key in names], line_of)

    def __len__(self) -> int:
        return len(self._columns[0]) if self._columns else 0

    def __contains__(self, column: Column) -> bool:
        return locate(self.names, column) is not None

    def find(self, column: Column) -> str:
        """The column's name as the file spells it."""
        position = self._places[column] if column in self._places else locate(self.names, column)
        if position is None:
            wanted = " or ".join(map(repr, (column,) if isinstance(column, str) else column))
            found = ", ".join(repr(name[:40]) for name in self.names[:30]) or "none"
            raise TableError(f"{self.name} has no column {wanted}; its columns are {found}")
        if self.names[position] not in self._places:
            raise TableError(f"{self.name} has two columns named {self.names[position]!r}")
        return self.names[position]

    def where(self, row: int) -> str:
        """The file and line of a row, to start an error message with."""
        place = f"line {self._line_of(row)}" if self._line_of else f"row {row + 1}"
        return f"{self.name}, {place}"

    def values(self, column: Column) -> list[Any]:
        """The cells as stored: text from CSV and xlsx, any value from JSON and Parquet."""
        stored = self._stored(column)
        return stored if isinstance(stored, list) else stored.to_list()

    def text(self, column: Column) -> list[str]:
        """The cells without surrounding spaces; an empty one is ""."""
        values = self.values(column)
        return values if self._separator else [as_text(value) for value in values]

    def head(self, rows: int) -> list[list[str]]:
        """The first rows as text."""
        columns = [map(as_text, stored[:rows]) for stored in self._columns]
        return list(map(list, zip(*columns, strict=True)))

    def distinct(self, column: Column) -> tuple[Places, list[str]]:
        """The column's different texts, after the position of each cell among them."""
        stored: Any = self._stored(column)
        if hasattr(stored, "distinct"):
            return stored.distinct  # type: ignore[no-any-return]
        position: dict[str, int] = defaultdict(count().__next__)
        if isinstance(stored, list) or stored.dtype.is_nested():
            return list(map(position.__getitem__, self.text(column))), list(position)
        values = stored.unique(maintain_order=True)
        places = list(map(position.__getitem__, map(as_text, values)))
        return stored.replace_strict(values, places).to_numpy(), list(position)

    def records(self) -> list[dict[str, Any]]:
        """Each row's `values` by column name."""
        columns = [self.values(name) for name in self.names]
        return [dict(zip(self.names, row, strict=True)) for row in zip(*columns, strict=True)]

    def is_numeric(self, column: Column) -> bool:
        """Whether the column holds numbers and, apart from missing values, nothing else."""
        filled = [value for value in self.distinct(column)[1] if value.lower() not in cells.MISSING]
        return bool(filled) and all(map(cells.is_number, filled))

    def numbers(self, column: Column, *, required: bool = False) -> list[float | None]:
        """The cells as numbers: 1234.5, 1.234,5, $1,234.50 or 12%. Empty, NA or ? gives None.

        With `required`, a missing value is an error.
        """
        return _spread(*self.distinct_numbers(column, required=required))

    def distinct_numbers(
        self, column: Column, *, required: bool = False
    ) -> tuple[Places, list[float | None]]:
        """`distinct`, with each text read as `numbers` does."""
        places, texts = self.distinct(column)
        mark = cells.decimal_mark(texts)
        if mark is None and self._separator != ";" and "," not in "".join(texts):
            mark = "."
        elif mark is None:
            heads = (stored[:1000] for stored in self._columns)
            mark = cells.decimal_mark(map(as_text, chain.from_iterable(heads)))
        if mark == "." and cells.are_plain(texts):
            return places, list(map(float, texts))
        return places, self._convert(column, texts, lambda t: cells.read_number(t, mark), required)

    def dates(
        self,
        column: Column,
        *,
        day_first: bool | None = None,
        zone: tzinfo = UTC,
        required: bool = False,
    ) -> list[datetime | None]:
        """The cells as moments; one that states no time zone gets `zone`.

        Reads ISO 8601, 31/01/2024, 1/31/24 2:30 PM, 31 Jan 2024, mail dates and Unix time.
        01/02/2024 is an error unless `day_first` or another cell of the column settles it.
        """
        places, texts = self.distinct(column)
        first = cells.day_comes_first(texts) if day_first is None else day_first
        read = partial(cells.read_date, day_first=first, zone=zone)
        return _spread(places, self._convert(column, texts, read, required))

    def without_total(self) -> Table:
        """Without a last row that says "Total" and holds the sum of one of the columns."""
        last = [as_text(*stored[-1:]) for stored in self._columns] if len(self) > 2 else []
        if not any(_TOTAL.fullmatch(cell) for cell in last):
            return self
        above = [stored[:-1] for stored in self._columns]
        rest = Table(self.name, self.names, above, self._line_of, self._separator)
        for name in self.names:
            with suppress(TableError):
                *parts, total = self.numbers(name)
                if total and math.isclose(sum(filter(None, parts)), total, abs_tol=0.005):
                    return rest
        return self

    def _stored(self, column: Column) -> Stored:
        return self._columns[self._places[self.find(column)]]

    def _convert[T](
        self, column: Column, texts: list[str], read: Callable[[str], T | None], required: bool
    ) -> list[T | None]:
        converted = []
        try:
            for text in texts:
                converted.append(value := read(text))
                if required and value is None:
                    raise cells.CellError(text, "is a missing value, and one is needed")
        except cells.CellError as error:
            place = self.where(self.text(column).index(error.value))
            raise TableError(f"{place}, column {self.find(column)!r}: {error}") from None
        return converted


def _spread[T](places: Places, values: list[T]) -> list[T]:
    if isinstance(places, list):
        return list(map(values.__getitem__, places))
    import numpy as np

    spread: list[T] = np.fromiter(values, object, len(values))[places].tolist()
    return spread
