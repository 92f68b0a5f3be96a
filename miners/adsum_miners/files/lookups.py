"""The other tables that miners read: prices and taxonomies."""

from collections.abc import Sequence
from typing import TypeVar

from adsum_miners.tables import Column, Source, Table, TableError, read_table

from .options import ITEM, PROFIT, UTILITY

T = TypeVar("T")


def read_prices(
    source: Source, column: Column | None = None, *, name: str | None = None
) -> dict[str, float]:
    """Each item's number, from a table of two columns or one with an item and a price column."""
    table = read_table(source, header=None, name=name)
    if len(table.names) < 2:
        raise TableError(f"{table.name} needs a column of items and a column of numbers")
    if column is None or table.names == ["1", "2"]:
        column = table.names[1] if len(table.names) == 2 else (*PROFIT, *UTILITY)
    prices = [price or 0.0 for price in table.numbers(column, required=True)]
    return _by_item(table, ITEM if ITEM in table else table.names[0], prices)


def read_taxonomy(source: Source, *, name: str | None = None) -> dict[str, tuple[str, ...]]:
    """Each item's groups, from a table with a header whose columns go from the item upwards."""
    table = read_table(source, name=name)
    if len(table.names) < 2:
        raise TableError(f"{table.name} needs a column of items and one for each level above them")
    groups = list(zip(*map(table.text, table.names[1:]), strict=True))
    return _by_item(table, table.names[0], groups)


def _by_item(table: Table, items: Column, values: Sequence[T]) -> dict[str, T]:
    found: dict[str, T] = {}
    for row, (item, value) in enumerate(zip(table.text(items), values, strict=True)):
        if found.setdefault(item, value) != value:
            raise TableError(f"{table.where(row)}: {item!r} has both {found[item]} and {value}")
    return found
