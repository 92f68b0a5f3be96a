"""Baskets from any file: plain, with a probability for each item, or with a utility."""

import re
from dataclasses import replace
from typing import Unpack

import numpy as np

from adsum_miners.baskets import Baskets
from adsum_miners.jit import Array
from adsum_miners.tables import Column, Source, Table, TableError
from adsum_miners.tables.table import as_text
from adsum_miners.weighted import WeightedBaskets

from .opening import Lists, Tabular, Text, open_file
from .options import PROBABILITY, PROFIT, QUANTITY, UTILITY, Options
from .rows import Rows
from .tabular import table_rows

_WITH_NUMBER = re.compile(r"(.+?)\s*(?:\((-?[\d.,]+(?:[eE][+-]?\d+)?)\)|:\s*(-?[\d.,]+))")


def read_baskets(source: Source, **options: Unpack[Options]) -> Baskets:
    """The baskets of a basket CSV, a long or one-hot table, or a FIMI or SPMF file.

    Items are text. Empty lines are no baskets; a row of zeros in a one-hot table is one.
    """
    file = open_file(source, options)
    rows = table_rows(file, options) if isinstance(file, Tabular) else _plain_rows(file)
    rows = rows.respelled()
    return Baskets.from_codes(rows.offsets, rows.codes, rows.labels)


def read_uncertain(source: Source, **options: Unpack[Options]) -> WeightedBaskets:
    """Items with probabilities: `1(0.5) 2(0.4)`, a long table, or a column for each item."""
    file = open_file(source, options)
    if isinstance(file, Tabular):
        rows = table_rows(file, options, [options.get("probability") or PROBABILITY])
    else:
        rows = _with_numbers(file, "has no probability; write it like milk(0.8)")
    if rows.values is not None:
        rows.refuse((rows.values < 0) | (rows.values > 1), "has a probability outside 0 to 1")
    return _weighted(rows)


def read_utility(
    source: Source, *, quantities: bool = False, **options: Unpack[Options]
) -> WeightedBaskets:
    """Items with utilities: SPMF's `1 2:9:4 5`, `milk(3)`, a long table, or a column for each.

    In a long table the utility is a column of that name, or quantity × profit. With `quantities`
    the caller knows each item's profit, so only quantities are read, and they default to 1.
    """
    file = open_file(source, options)
    if isinstance(file, Tabular):
        long = file.shape.layout == "long"
        rows = table_rows(file, options, _factors(file.table, options, quantities) if long else ())
    elif isinstance(file, Text) and ":" in file.rows.labels:
        rows = file.named(_spmf_utilities(file.rows))
    elif quantities and not (isinstance(file, Text) and _all_numbered(file.rows)):
        rows = _plain_rows(file)
    else:
        rows = _with_numbers(file, "has no utility; write it like milk(3), or give profits")
    return _weighted(rows)


def _factors(table: Table, options: Options, quantities: bool) -> list[Column]:
    quantity, profit = options.get("quantity"), options.get("profit")
    counted: list[Column] = [quantity or QUANTITY] if quantity or QUANTITY in table else []
    if quantities:
        return counted
    if not quantity and not profit and UTILITY in table:
        return [UTILITY]
    return (
        counted if quantity and not profit and PROFIT not in table else [*counted, profit or PROFIT]
    )


def _weighted(rows: Rows) -> WeightedBaskets:
    rows = rows.respelled()
    values = np.ones(len(rows.codes)) if rows.values is None else rows.values
    return WeightedBaskets(
        items=rows.codes, offsets=rows.offsets, values=values, labels=rows.labels
    )


def _plain_rows(file: Text | Lists) -> Rows:
    if isinstance(file, Lists):
        return list_rows(file)
    rows = file.rows
    if file.spaced:
        rows.refuse(rows.cells_of("-2"), "ends a sequence, so mine this file for sequences")
        if ":" in rows.labels:
            rows = _spmf_utilities(rows)
        elif _all_numbered(rows):
            return _with_numbers(file, "")
    return file.named(rows)


def list_rows(file: Lists) -> Rows:
    for row, basket in enumerate(file.values, 1):
        if not isinstance(basket, list) or any(isinstance(item, list | dict) for item in basket):
            raise TableError(f"{file.name}, row {row}: a basket must be a list of items")
    lists = [list(map(as_text, basket)) for basket in file.values]
    return Rows.of(lists, lambda row: f"{file.name}, row {row + 1}")


def _all_numbered(rows: Rows) -> bool:
    return all(label.endswith(")") and _WITH_NUMBER.fullmatch(label) for label in rows.labels)


def _with_numbers(file: Text | Lists, problem: str) -> Rows:
    """Cells such as `milk(0.5)` or `milk:0.5`, as items with values."""
    rows = file.rows if isinstance(file, Text) else list_rows(file)
    found = list(map(_WITH_NUMBER.fullmatch, rows.labels))
    values = _floats([(match[2] or match[3]).replace(",", ".") if match else "" for match in found])
    rows.refuse(np.isnan(values[rows.codes]) & (rows.codes >= 0), problem)
    rows = replace(rows, values=values[rows.codes]).renamed(m[1] if m else "" for m in found)
    return file.named(rows) if isinstance(file, Text) else rows


def _floats(texts: list[str]) -> Array:
    """Each text as a finite number or as NaN, and one more NaN for the code -1."""
    numbers = np.full(len(texts) + 1, np.nan)
    for position, text in enumerate(texts):
        try:
            numbers[position] = float(text)
        except ValueError:
            continue
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _spmf_utilities(rows: Rows) -> Rows:
    """Lines of the form `items : their total : the utility of each`."""
    colon, owners = rows.cells_of(":"), rows.owners()
    starts, ends = rows.offsets[:-1], rows.offsets[1:]
    colons = np.flatnonzero(colon)
    wrong = np.bincount(owners[colons], minlength=len(rows)) != 2
    if not wrong.any():
        first, second = colons[::2], colons[1::2]
        wrong = (second != first + 2) | (first - starts != ends - second - 1)
    rows.refuse(wrong[owners], "starts a line that is not like '3 5:9:4 5', one utility an item")
    positions = np.arange(len(owners))
    utilities = positions > second[owners]
    numbers = _floats(rows.labels)[rows.codes]
    rows.refuse(utilities & np.isnan(numbers), "is no number")
    return replace(rows.keep(positions < first[owners]), values=numbers[utilities])
