"""Where a table starts and what its columns are called, judged from its first rows."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from .cells import is_number
from .table import Column, keys_of

HEAD_ROWS = 60


class Layout(NamedTuple):
    names: list[str]
    skip: int
    """The non-empty rows before the data: title and header."""
    fit: tuple[int, bool, float, int]
    """How table-like the rows are; the best separator gives the highest."""


def find_layout(rows: list[list[str]], required: Sequence[Column], header: bool | None) -> Layout:
    """The layout of a table that starts with these non-empty rows of stripped cells."""
    if not rows:
        return Layout([], 0, (0, False, 0, 0))
    lengths = Counter(map(len, rows))
    usual = max(lengths, key=lambda length: (lengths[length], length))
    width = max(_used(row) for row in rows if len(row) == usual)
    wanted = list(map(keys_of, required))
    found = [sum(not each.isdisjoint(keys) for keys in wanted) for each in map(_key_set, rows)]
    if header is not False and max(found):
        # A title may happen to be a column's name; the header is then the fuller row.
        named = [n for n, count in enumerate(found) if count == max(found)]
        start = next((n for n in named if not _is_title(rows[n], width)), named[0])
        header = True
    else:
        start = next((n for n, row in enumerate(rows) if not _is_title(row, width)), 0)
    first = rows[start]
    if header is None:
        below = map(set, zip_longest(*rows[start + 1 :]))
        recurring = sum(cell in column for cell, column in zip(first, below, strict=False))
        header = not any(map(is_number, first)) and recurring * 2 <= len(first)
    size = max(_used(first), min(len(first), width))
    names = [(header and first[n]) or str(n + 1) for n in range(size)]
    regular = sum(len(row) == len(first) for row in rows[start:]) / len(rows)
    return Layout(names, start + header, (max(found), size > 1 and width > 1, regular, size))


def _key_set(row: list[str]) -> set[str]:
    return set(keys_of(tuple(set(row))))


def _used(row: list[str]) -> int:
    return max(position for position, cell in enumerate(row, 1) if cell)


def _is_title(row: list[str], width: int) -> bool:
    filled = sum(map(bool, row))
    sparse = filled <= 2 and filled * 2 <= width and (width > 2 or row[0] != "")
    return len(row) < width or sparse or row[0].startswith("# ")
