"""Encoding pandas and Polars frames, and NumPy and SciPy matrices, as `Baskets`."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np

from adsum_miners.baskets import Baskets, is_missing
from adsum_miners.columns import offsets_of
from adsum_miners.encoding import types_of
from adsum_miners.jit import Array

_KEY = r"[\W_]*(id|no|nr|num|number|code|key)"
_BASKET = r"basket|transaction|order|invoice|receipt|cart|session|customer|user"
_BASKET_NAME = re.compile(rf"({_BASKET})({_KEY})?|t?id", re.IGNORECASE)
_ID_NAME = re.compile(rf"({_BASKET}){_KEY}|t?id|unnamed: 0", re.IGNORECASE)
_ANSWERS = {"yes", "no", "y", "n", "true", "false", "t", "f", "0", "1"}


class _PandasColumn:
    """What encoding needs of a pandas column."""

    def __init__(self, series: Any) -> None:
        self.series = series.infer_objects()

    def kind(self) -> str:
        if self.series.dtype.kind in "biuf":
            return "number"
        filled = self.series.dropna()
        if len(filled) and isinstance(filled.iloc[0], list | tuple | set | frozenset | np.ndarray):
            return "list"
        return "number" if len(filled) and filled.infer_objects().dtype.kind in "biuf" else "text"

    def numbers(self) -> Array:
        if self.series.dtype == bool:
            return np.asarray(self.series)
        return np.asarray(self.series.to_numpy(float, na_value=0))

    def holders(self) -> Array:
        stored = self.series.array
        if hasattr(stored, "sp_index") and not stored.fill_value > 0:
            return np.asarray(stored.sp_index.to_int_index().indices[stored.sp_values > 0])
        return np.flatnonzero(self.numbers() > 0)

    def factorize(self) -> tuple[Array, list[Any]]:
        codes, labels = self.series.factorize()
        return codes, labels.tolist()

    def lists(self) -> Baskets:
        return Baskets.from_lists(self.series.tolist())


def _factorize(series: Any) -> tuple[Array, list[Any]]:
    """A Polars column as codes, -1 for null, and their labels in order of first appearance."""
    import polars as pl

    labels = series.unique(maintain_order=True).drop_nulls()
    if series.dtype == pl.String:
        codes = series.cast(pl.Enum(labels)).to_physical()
    elif series.dtype.is_integer() and len(labels) and 0 <= labels.min() <= labels.max() < 1 << 22:
        code_of = np.empty(labels.max() + 2, np.int32)
        code_of[labels.to_numpy()], code_of[-1] = np.arange(len(labels)), -1
        return code_of.take(series.cast(pl.Int64).fill_null(-1).to_numpy()), labels.to_list()
    else:
        codes = series.replace_strict(labels, np.arange(len(labels)), default=None)
    return codes.cast(pl.Int32).fill_null(-1).to_numpy(), labels.to_list()


class _PolarsColumn:
    """What encoding needs of a Polars column."""

    def __init__(self, series: Any) -> None:
        self.series = series

    def kind(self) -> str:
        import polars as pl

        if isinstance(self.series.dtype, pl.List | pl.Array):
            return "list"
        numeric = self.series.dtype.is_numeric() or self.series.dtype == pl.Boolean
        return "number" if numeric else "text"

    def numbers(self) -> Array:
        if self.series.dtype.is_decimal():
            return np.asarray(self.series.cast(float).fill_null(0).to_numpy())
        return np.asarray(self.series.fill_null(strategy="zero").to_numpy())

    def holders(self) -> Array:
        if self.series.dtype.is_numeric():
            return np.flatnonzero(self.numbers() > 0)
        return np.asarray(self.series.arg_true().to_numpy(), np.int64)

    def factorize(self) -> tuple[Array, list[Any]]:
        import polars as pl

        series = self.series
        if isinstance(series.dtype, pl.Categorical | pl.Enum | pl.Null):
            series = series.cast(pl.String)
        if len(series) > 4096 and (series[1:4096] == series[:4095]).sum() > 2048:
            runs = series.rle().struct.unnest()  # as in the baskets' column of a long frame
            if len(runs) < len(series) * 0.75:
                codes, labels = _factorize(runs["value"])
                return np.repeat(codes, runs["len"].to_numpy()), labels
        return _factorize(series)

    def lists(self) -> Baskets:
        import polars as pl

        series = self.series.cast(pl.List(self.series.dtype.inner))
        lengths = series.list.len().fill_null(0)
        codes, labels = _PolarsColumn(series.filter(lengths > 0).explode()).factorize()
        return Baskets.from_codes(offsets_of(lengths.to_numpy()), codes, labels)


FrameColumn = _PandasColumn | _PolarsColumn


def collected(frame: Any) -> Any:
    """The frame itself, or the result of a lazy one."""
    return frame.collect() if hasattr(type(frame), "collect") else frame


def column(frame: Any, name: Hashable) -> FrameColumn:
    """A column of a pandas or Polars frame."""
    if name not in frame.columns:
        raise ValueError(f"no column {name!r}: there are {', '.join(map(str, frame.columns))}")
    return _wrap(frame[name])


def _wrap(series: Any) -> FrameColumn:
    return _PandasColumn(series) if hasattr(type(series), "iloc") else _PolarsColumn(series)


def encode(data: Any, basket: str | None, item: str | None) -> Baskets:
    """Encode a frame (long, one-hot, quantities, a list column, or an item a cell) or a matrix."""
    data = collected(data)
    if hasattr(type(data), "to_frame"):
        data = data.to_frame()
    if not hasattr(data, "columns"):
        if basket is not None or item is not None:
            raise ValueError("basket= and item= name columns, so they need a data frame")
        return _matrix(data)
    names = list(data.columns)
    if len(set(names)) < len(names):
        raise ValueError("the frame has two columns of the same name")
    if item is None and basket is None:
        return _unnamed({name: _wrap(data[name]) for name in names}, len(data))
    owners = None if basket is None else column(data, basket)
    if item is None:
        others = [name for name in names if name != basket]
        if len(others) != 1:
            raise ValueError("with basket=, name the column of the items with item=")
        item = others[0]
    items = column(data, item)
    if owners is not None:
        return _long(owners, items, basket)
    if items.kind() != "list":
        raise ValueError(f"column {item!r} holds no lists: name the baskets' column with basket=")
    return items.lists()


def _unnamed(columns: dict[Any, FrameColumn], total: int) -> Baskets:
    """Encode a frame whose layout is plain from its types and names, and refuse any other."""
    if not total or not columns:
        return Baskets.from_lists([()] * total)
    kinds = {name: cells.kind() for name, cells in columns.items()}
    lists = [name for name in columns if kinds[name] == "list"]
    if len(lists) == 1:
        return columns[lists[0]].lists()
    keys = [name for name in columns if _BASKET_NAME.fullmatch(str(name))]
    ids = [name for name in columns if _ID_NAME.fullmatch(str(name))]
    numeric = set(kinds.values()) == {"number"}
    if numeric and not ids and not (keys and len(columns) == 2):
        return _quantities(columns, total)
    if len(columns) == 2 and len(keys) == 1:
        if numeric and all(cells.numbers().dtype == bool for cells in columns.values()):
            return _quantities(columns, total)
        (other,) = set(columns) - set(keys)
        return _long(columns[keys[0]], columns[other], keys[0])
    if not lists and not keys and not ids and (wide := _cells(columns, kinds, total)) is not None:
        return wide
    raise ValueError(
        f"cannot tell the baskets in a frame with columns {', '.join(map(str, list(columns)[:8]))}:"
        " name a long frame's columns with basket= and item=, or a list column with item=;"
        " a one-hot frame must hold only the items' columns, as numbers or Booleans"
    )


def _long(baskets: FrameColumn, items: FrameColumn, name: Hashable) -> Baskets:
    owners, keys = baskets.factorize()
    if items.kind() == "list":
        lists = items.lists()
        owners, codes, labels = owners[lists.owners()], lists.codes, lists.labels
    else:
        codes, labels = items.factorize()
    named = np.append(np.ones(len(keys), bool), False)
    if types_of(keys) != {int}:
        named[:-1] = [not is_missing(key) for key in keys]
    if not named[:-1].all() or owners.min(initial=0) < 0:
        known = named[owners]
        if not all(code < 0 or is_missing(labels[code]) for code in set(codes[~known].tolist())):
            raise ValueError(f"some rows have an item but nothing in column {name!r}")
        owners, codes = owners[known], codes[known]
        owners = (named.cumsum() - 1)[owners]
    return Baskets.from_pairs(owners, codes, labels, int(named.sum()))


def _quantities(columns: dict[Any, FrameColumn], total: int) -> Baskets:
    holders = [cells.holders() for cells in columns.values()]
    codes = np.repeat(np.arange(len(holders)), list(map(len, holders)))
    return Baskets.from_pairs(np.concatenate(holders), codes, list(columns), total)


def _cells(columns: dict[Any, FrameColumn], kinds: dict[Any, str], total: int) -> Baskets | None:
    """A basket a row and an item a cell, unless the columns look like different attributes."""
    code_of: dict[Hashable, int] = {}
    matrix = np.empty((total, len(columns)), np.int32)
    distinct = 0
    for position, (name, cells) in enumerate(columns.items()):
        codes, labels = cells.factorize()
        if kinds[name] == "number" and not all(map(is_missing, labels)):
            return None
        distinct += len(labels)
        recode = [code_of.setdefault(label, len(code_of)) for label in labels]
        matrix[:, position] = np.array([*recode, -1])[codes]
    numbered = len({re.sub(r"\d+", "", str(name)) for name in columns}) == 1
    if {str(label).lower() for label in code_of} <= _ANSWERS and not numbered:
        return None
    if not numbered and len(code_of) == distinct:
        return None
    return Baskets.from_codes(np.arange(total + 1) * len(columns), matrix.ravel(), list(code_of))


def _matrix(matrix: Any) -> Baskets:
    """A matrix of numbers has a column for each item, and a basket holds what is above 0."""
    if hasattr(matrix, "tocsr") and matrix.ndim == 2:
        held = matrix.tocsr(copy=True) > 0
        return Baskets(held.indptr, held.indices, range(matrix.shape[1]))
    if isinstance(matrix, np.ndarray) and matrix.ndim == 2 and matrix.dtype.kind in "biuf":
        total, items = matrix.shape
        cells = np.flatnonzero(np.asarray(matrix) > 0)
        offsets = np.searchsorted(cells, np.arange(total + 1) * items)
        return Baskets(offsets, cells % max(items, 1), range(items))
    return Baskets.from_lists(matrix.tolist())
