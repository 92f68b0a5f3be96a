"""The other tables that miners read: prices and taxonomies."""

from collections.abc import Sequence

from adsum_miners.tables import Column, Source, Table, TableError, read_table
from adsum_miners.tables.table import locate

from .options import ITEM, PROFIT, UTILITY


def read_prices(
    source: Source, column: Column | None = None, *, name: str | None = None
) -> dict[str, float]:
    """Each item's number, from a table of two columns or one with an item and a price column."""
    table = read_table(source, header=None, name=name)
    if len(table.names) < 2:
        raise TableError(f"{table.name} needs a column of items and a column of numbers")
    amounts = (*PROFIT, *UTILITY)
    if len(table.names) == 2 and (column is None or table.names == ["1", "2"]):
        first, column = table.names
        if locate([first], amounts) is not None or locate([column], ITEM) is not None:
            column = first
    column = table.find(column or amounts)
    prices = [price or 0.0 for price in table.numbers(column, required=True)]
    other = next(name for name in table.names if name != column)
    return _by_item(table, ITEM if ITEM in table else other, prices)


def read_taxonomy(source: Source, *, name: str | None = None) -> dict[str, tuple[str, ...]]:
    """Each item's groups, from a table whose columns go from the item upwards, or down to it."""
    table = read_table(source, name=name)
    if len(table.names) < 2:
        raise TableError(f"{table.name} needs a column of items and one for each level above them")
    first, last = (len(set(table.text(table.names[end]))) for end in (0, -1))
    items, *levels = table.names[:: -1 if first < last else 1]
    return _by_item(table, items, list(zip(*map(table.text, levels), strict=True)))


def _by_item[T](table: Table, items: Column, values: Sequence[T]) -> dict[str, T]:
    found: dict[str, T] = {}
    for row, (item, value) in enumerate(zip(table.text(items), values, strict=True)):
        if found.setdefault(item, value) != value:
            raise TableError(f"{table.where(row)}: {item!r} has both {found[item]} and {value}")
    return found
