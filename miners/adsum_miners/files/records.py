"""Tables of records to learn from, which often have no header."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from adsum_miners.jit import Array
from adsum_miners.tables import Source, Table, TableError, load, read_table
from adsum_miners.tables.cells import MISSING, are_plain, is_number
from adsum_miners.tables.table import Places, locate

from .opening import separator_of
from .spelling import usual_spellings
from .tabular import numbers_in


class Texts:
    """A column of text, each in its usual spelling. Trees read it as they do one of pandas."""

    dtype = "str"

    def __init__(self, places: Places, texts: list[str]) -> None:
        self._places = np.asarray(places)
        self._texts = np.array(usual_spellings(texts, self._places), object)

    def __len__(self) -> int:
        return len(self._places)

    def factorize(self) -> tuple[Array, Array]:
        return self._places, self._texts

    def tolist(self) -> list[str]:
        return list(self._texts[self._places].tolist())


class Records:
    """A table whose columns are numbers or text. Without a header they are `column1` and so on.

    A column that `like` names in another letter case takes its spelling from there; columns
    without a header take the names in `like` if there are as many.
    """

    def __init__(self, table: Table, like: Sequence[str] = ()) -> None:
        if not len(table):
            raise TableError(f"{table.name} holds no records")
        self.table = table
        if all(name == str(number) for number, name in enumerate(table.names, 1)):
            numbered = [f"column{name}" for name in table.names]
            self.names = list(like) if len(like) == len(numbered) else numbered
        else:
            places = [locate(like, name) for name in table.names]
            self.names = [
                n if at is None else like[at] for n, at in zip(table.names, places, strict=True)
            ]

    def find(self, column: str) -> str:
        """The name of a column that is given by name or by its number from 1."""
        position = locate(self.names, column)
        if position is None and column.isdecimal() and 1 <= int(column) <= len(self.names):
            position = int(column) - 1
        if position is None:
            known = ", ".join(map(repr, self.names[:30]))
            raise TableError(f"{self.table.name} has no column {column!r}; its columns are {known}")
        return self.names[position]

    def columns(self, text: Collection[str] = ()) -> dict[str, list[Any]]:
        """Each column as text, or as floats and None if it holds numbers and is not in `text`."""
        table = self.table
        return {
            name: table.numbers(own) if numeric else Texts(*table.distinct(own)).tolist()
            for name, own, numeric in self._kinds(text)
        }

    def arrays(self, text: Collection[str] = ()) -> dict[str, Array | Texts]:
        """`columns` without a Python object for each cell. A missing number is NaN."""
        table = self.table
        return {
            name: numbers_in(table, own) if numeric else Texts(*table.distinct(own))
            for name, own, numeric in self._kinds(text)
        }

    def _kinds(self, text: Collection[str]) -> Iterator[tuple[str, str, bool]]:
        for name, own in zip(self.names, self.table.names, strict=True):
            yield name, own, name not in text and _are_numbers(self.table.distinct(own)[1])


def _are_numbers(texts: list[str]) -> bool:
    """A stray word among many numbers is a slip, which reading them reports with its line."""
    filled = [text for text in texts if text.lower() not in MISSING]
    return are_plain(filled) or sum(map(is_number, filled)) >= 0.95 * len(filled)


def read_records(
    source: Source | Sequence[Mapping[str, Any]],
    *,
    header: bool | None = None,
    separator: str | None = None,
    like: Sequence[str] = (),
    name: str | None = None,
) -> Records:
    """The records of a table, which spaces too may separate, or of a list of mappings."""
    if not isinstance(source, str | bytes | PathLike):
        return Records(Table.of(source, name or "the list"), like)
    data, name = load(source, name)
    table = read_table(data, header=header, separator=separator_of(separator), name=name)
    if not separator and len(table.names) == 1 and all(" " in cell for (cell,) in table.head(20)):
        table = read_table(data, header=header, separator=" ", name=name)
    return Records(table, like)
