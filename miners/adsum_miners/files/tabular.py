"""Baskets from a table: long, with a list column, one-hot, or of attributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from adsum_miners.columns import offsets_of
from adsum_miners.jit import Array
from adsum_miners.tables import Column, Table, TableError
from adsum_miners.tables.cells import MISSING
from adsum_miners.tables.table import as_text, locate

from .opening import Tabular, basket_columns
from .options import BASKET, ITEM, ITEM_LIST, OWNER, ROW_NUMBER, TIME, Options
from .rows import Rows
from .shapes import NO, YES, choose_separator


def table_rows(source: Tabular, options: Options, factors: Sequence[Column] = ()) -> Rows:
    """A row for each basket. In a long table, the values are the product of `factors`."""
    table, shape = source
    if shape.layout != "long":
        keys = {*table.names[: shape.keys], *map(table.find, basket_columns(options))}
        names = [name for name in table.names if name not in keys]
        return _wide(table, names, shape.layout)
    key_columns = basket_columns(options) or _basket_key(table)
    item = item_column(table, options, key_columns)
    rows = item_rows(table, item, key_columns)
    if factors:
        values = np.prod([numbers_in(table, name, required=True) for name in factors], axis=0)
        rows = replace(rows, values=values[rows.owners()])
    if not key_columns:
        return rows
    owners, total = number_groups(table, key_columns, rows, options)
    return regroup(rows, owners[rows.owners()], total)


def numbers_in(table: Table, column: Column, *, required: bool = False) -> Array:
    """`Table.numbers` as an array, with NaN for a missing one."""
    places, values = table.distinct_numbers(column, required=required)
    numbers: Array = np.array(values, float)[np.asarray(places, np.int64)]
    return numbers


def _basket_key(table: Table) -> list[str]:
    if BASKET in table:
        return [table.find(BASKET)]
    if OWNER in table and TIME in table:
        owner, time = table.find(OWNER), table.find(TIME)
        raise TableError(
            f"{table.name}: is a basket all that a {owner!r} ever had, or what it had at one "
            f"{time!r}? Set basket to the first column, or give it twice to name both"
        )
    return [table.find((*OWNER, *ROW_NUMBER))] if (*OWNER, *ROW_NUMBER) in table else []


def item_column(table: Table, options: Options, keys: Sequence[str]) -> str:
    if item := options.get("item"):
        return table.find(item)
    others = [name for name in table.names if name not in map(table.find, keys)]
    if (position := locate(others, ITEM)) is not None or len(others) == 1:
        return others[position or 0]
    raise TableError(
        f"{table.name}: which of {', '.join(map(repr, table.names[:12]))} holds the items? Set "
        "basket and item, or set layout to 'attributes' to mine each column's values"
    )


def item_rows(table: Table, item: str, keys: Sequence[str]) -> Rows:
    """The item in each row, or the list of them if no two rows have the same keys."""
    first = next((row[table.names.index(item)] for row in table.head(60)), "")
    if first[:1] in ("[", "") and any(isinstance(cell, list) for cell in table.values(item)):
        cells = [cell if isinstance(cell, list) else [cell] for cell in table.values(item)]
        return Rows.of([list(map(as_text, cell)) for cell in cells], table.where)
    plural = locate([item], ITEM_LIST) is not None
    if not keys or (plural and len(set(zip(*map(table.text, keys), strict=True))) == len(table)):
        texts = [text.strip("[]{}") for text in table.text(item)]
        separator = choose_separator([text.replace('"', "") for text in texts[:1000]], table.name)
        lists = [[cell.strip(" '\"") for cell in text.split(separator)] for text in texts]
        return Rows.of(lists, table.where)
    codes, labels = table.distinct(item)
    rows = Rows(np.arange(len(table) + 1), np.asarray(codes, np.int32), labels, table.where)
    return rows.renamed(labels)


def number_groups(
    table: Table, keys: Sequence[str], items: Rows, options: Options
) -> tuple[Array, int]:
    """For each row the number of its basket, or -1 if it names none; and how many there are."""
    groups, total = np.zeros(len(table), np.int64), 1
    for position, key in enumerate(keys):
        codes, labels = table.distinct(key)
        column = Rows(np.arange(1), np.asarray(codes, np.int32), labels, table.where)
        column = column.renamed(labels)
        if not options.get("skip_incomplete") and (column.codes < 0).any():
            items.refuse(
                (column.codes[items.owners()] < 0) & (items.codes >= 0),
                f"has no {table.find(key)!r}; fill it in, or set skip-incomplete",
            )
        known = (groups >= 0) & (column.codes >= 0)
        groups, total = np.where(known, groups * len(labels) + column.codes, -1), len(column.labels)
        if position:
            distinct, groups[known] = np.unique(groups[known], return_inverse=True)
            total = len(distinct)
    return groups, total


def regroup(rows: Rows, owners: Array, total: int, order: Array | None = None) -> Rows:
    """The cells in `total` new rows, each in that of its owner; the owner -1 drops a cell."""
    order = np.argsort(owners, kind="stable") if order is None else order
    kept = order[np.count_nonzero(owners < 0) :]
    return Rows(
        offsets_of(np.bincount(owners[kept], minlength=total)),
        rows.codes[kept],
        rows.labels,
        lambda position: rows.where(int(kept[position])),
        None if rows.values is None else rows.values[kept],
    )


def _wide(table: Table, names: list[str], layout: str) -> Rows:
    """A basket in each row, whose cells are quantities, the values of attributes, or items."""
    labels: list[str] = []
    owners, codes, values = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0)]
    for name in names:
        positions, texts = table.distinct(name)
        cells = np.asarray(positions, np.int64)
        if layout == "one-hot":
            amounts = _amounts(table, name, cells, texts)
            held = np.flatnonzero(amounts > 0)
            codes.append(np.full(len(held), len(labels)))
            values.append(amounts[held])
            labels.append(name)
        else:
            held = np.arange(len(cells))
            codes.append(cells + len(labels))
            if layout == "attributes":
                texts = [
                    "" if text.lower() in MISSING - {"none"} else f"{name}={text}" for text in texts
                ]
            labels += texts
        owners.append(held)
    row_of = np.concatenate(owners)
    flat = Rows(
        np.arange(1),
        np.concatenate(codes).astype(np.int32),
        labels,
        lambda position: table.where(int(row_of[position])),
        np.concatenate(values) if layout == "one-hot" else None,
    )
    return regroup(flat.renamed(labels), row_of, len(table))


def _amounts(table: Table, name: str, cells: Array, texts: list[str]) -> Array:
    lowered = [text.lower() for text in texts]
    if all(text in YES or text in NO or text in ("0", "1") for text in lowered):
        amounts: Array = np.array([text in YES or text == "1" for text in lowered], float)[cells]
        return amounts
    return numbers_in(table, name)
