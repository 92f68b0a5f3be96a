"""Tables in memory, turned into the numbers that trees learn from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from adsum_miners.frames import collected
from adsum_miners.jit import Array

Label = str | int | float | bool
Name = str | int

NO_NUMBER = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-"})
MANY_VALUES = 20
MOST_CLASSES = 1000


@dataclass(frozen=True)
class Attribute:
    """A column that a tree can test. `categories` is None for a numeric one."""

    name: Name
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Schema:
    """The table that a tree was trained on. Numeric attributes come first."""

    columns: tuple[Name, ...]
    attributes: tuple[Attribute, ...]
    target: Name
    classes: tuple[Label, ...]


@dataclass(frozen=True)
class Examples:
    """Training records, in which NaN is a missing value."""

    schema: Schema
    values: Array  # attribute × record; a category is its index
    labels: Array


def named_columns(data: Any, *headers: Sequence[Name]) -> dict[Name, Any]:
    """The columns of a frame, mapping, matrix, or list of mappings or rows.

    Rows without names take the header of their length, and otherwise their positions.
    """
    if hasattr(data := collected(data), "columns"):
        if len(set(data.columns)) < len(data.columns):
            raise ValueError("two columns have the same name")
        return {_name(name): data[name] for name in data.columns}
    if isinstance(data, Mapping):
        if any(isinstance(cells, str) or not hasattr(cells, "__len__") for cells in data.values()):
            raise ValueError("a mapping must hold columns; put a single record in a list")
        if len({len(cells) for cells in data.values()}) > 1:
            raise ValueError("the columns differ in length")
        return {_name(name): cells for name, cells in data.items()}
    if isinstance(data, np.ndarray) and data.ndim == 2:
        columns = list(data.T)
    else:
        rows = list(data) if isinstance(data, Iterable) else [data]
        if all(isinstance(row, Mapping) for row in rows):
            keys = dict.fromkeys(key for row in rows for key in row) if rows else chain(*headers)
            return {_name(key): [row.get(key) for row in rows] for key in keys}
        if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
            raise ValueError("expected a frame, a mapping of columns, or a list of records")
        if len(set(map(len, rows))) > 1:
            odd = next(index for index, row in enumerate(rows) if len(row) != len(rows[0]))
            raise ValueError(f"row {odd} has {len(rows[odd])} cells, and row 0 has {len(rows[0])}")
        columns = list(zip(*rows, strict=True))
    names = next((h for h in headers if len(h) == len(columns)), range(len(columns)))
    return dict(zip(names, columns, strict=True))


def examples(data: Any, target: Name | None, categorical: Iterable[Name]) -> Examples:
    """Encode a table for training. Records without a class are left out."""
    table = named_columns(data)
    if len(table) < 2:
        raise ValueError("a tree needs a target column and at least one other")
    target = list(table)[-1] if target is None else target
    categorical = {categorical} if isinstance(categorical, str) else set(categorical)
    require(table, [target, *categorical])
    labels, classes = _classes(table[target], target)
    labelled = slice(None) if labels.min() >= 0 else labels >= 0
    encoded = []
    for name, cells in table.items():
        if name == target:
            continue
        attribute, values = _attribute(name, cells, name in categorical)
        if name in categorical or not _names_records(len(attribute.categories or ()), values):
            encoded.append((attribute, values[labelled]))
    if not encoded:
        raise ValueError("every column but the target holds names or free text; see `categorical`")
    encoded.sort(key=lambda pair: pair[0].categories is not None)
    schema = Schema(tuple(table), tuple(attribute for attribute, _ in encoded), target, classes)
    return Examples(schema, np.array([values for _, values in encoded]), labels[labelled])


def require(table: Mapping[Name, Any], names: Iterable[Name]) -> None:
    """Raise unless the table has each of these columns."""
    for name in names:
        if name not in table:
            raise ValueError(f"no column {name!r}; the columns are {', '.join(map(repr, table))}")


def values_of(attribute: Attribute, cells: Any) -> Array:
    """A column of new records, in the encoding that `attribute` was trained with."""
    if attribute.categories is not None:
        return indices_in(attribute.categories, cells)
    numbers = _plain_numbers(cells)
    if numbers is not None:
        return numbers
    codes, distinct = _distinct(cells)
    parsed = [_number(value) for value in distinct]
    if None in parsed:
        raise ValueError(f"{distinct[parsed.index(None)]!r} in {attribute.name!r} is not a number")
    return _lookup(parsed, codes)


def indices_in(known: Sequence[Label], cells: Any, unknown: float = np.nan) -> Array:
    """Each cell's index in `known`, or NaN if missing.

    A cell that matches none exactly may differ in letter case, or by a final full stop.
    """
    exact = {_text(value): index for index, value in enumerate(known)}
    loose = {text.casefold().rstrip("."): index for text, index in exact.items()}
    codes, distinct = _distinct(cells)
    texts = map(_text, distinct)
    return _lookup(
        [exact.get(t, loose.get(t.casefold().rstrip("."), unknown)) for t in texts], codes
    )


def _attribute(name: Name, cells: Any, categorical: bool) -> tuple[Attribute, Array]:
    categorical |= str(getattr(cells, "dtype", "")).lower().startswith(("categor", "enum"))
    numbers = None if categorical else _plain_numbers(cells)
    if numbers is None:
        codes, distinct = _distinct(cells)
        parsed = [] if categorical else [_number(value) for value in distinct]
        if categorical or None in parsed:
            if len(parsed) > MANY_VALUES and parsed.count(None) <= len(parsed) // 20:
                raise ValueError(
                    f"column {name!r} holds numbers, and {distinct[parsed.index(None)]!r}: "
                    "correct that cell, or name the column in `categorical`"
                )
            texts = [_text(value) for value in distinct]
            index = {text: position for position, text in enumerate(sorted(set(texts)))}
            return Attribute(name, tuple(index)), _lookup([index[t] for t in texts], codes)
        numbers = _lookup(parsed, codes)
    if np.isinf(numbers).any():
        raise ValueError(f"column {name!r} holds an infinite value")
    return Attribute(name), numbers


def _classes(cells: Any, name: Name) -> tuple[Array, tuple[Label, ...]]:
    codes, distinct = _distinct(cells)
    if not distinct:
        raise ValueError(f"no record has a value in the target column {name!r}")
    if len(distinct) > MOST_CLASSES:
        raise ValueError(
            f"the target {name!r} has {len(distinct):,} different values, and a tree "
            f"predicts one of at most {MOST_CLASSES:,} classes: choose another target"
        )
    order = sorted(range(len(distinct)), key=lambda index: _text(distinct[index]))
    ranks = np.append(np.argsort(order), -1).astype(np.int32)
    return ranks[codes], tuple(distinct[index] for index in order)


def _names_records(categories: int, values: Array) -> bool:
    """Whether a text column is an identifier or free text, which fits any class by rote."""
    return bool(categories > MANY_VALUES and categories > np.count_nonzero(values >= 0) / 2)


def _plain_numbers(cells: Any) -> Array | None:
    """The column as floats, if its type says that it is numeric."""
    if hasattr(cells, "dtype"):
        if not str(cells.dtype).lower().startswith(("int", "uint", "float", "double")):
            return None
    elif not set(map(type, cells)) <= {int, float, type(None)}:
        return None
    return np.asarray(cells, dtype=np.float64)


def _distinct(cells: Any) -> tuple[Array, list[Label]]:
    """Each cell's index among the distinct values, tidied, and those values. Missing is -1."""
    if hasattr(cells, "factorize"):
        codes, uniques = cells.factorize()
        raw = uniques.tolist()
    elif hasattr(cells, "to_physical") and str(cells.dtype) == "String":
        import polars as pl

        raw = cells.drop_nulls().unique().to_list()
        codes = cells.cast(pl.Enum(raw)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
    else:
        if hasattr(cells, "dtype"):
            cells = cells.tolist() if isinstance(cells, np.ndarray) else cells.to_list()
        try:
            index = {value: position for position, value in enumerate(dict.fromkeys(cells))}
        except TypeError as error:
            raise ValueError(f"a cell must hold a single value ({error})") from None
        codes = np.fromiter(map(index.__getitem__, cells), np.int32, len(cells))
        raw = list(index)
    tidy: dict[Label, int] = {}
    merged = [-1 if v is None else tidy.setdefault(v, len(tidy)) for v in map(_tidy, raw)]
    return np.array([*merged, -1], np.int32)[codes], list(tidy)


def _tidy(value: Any) -> Label | None:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float):
        return None if value != value else value
    text = "" if value is None else str(value).strip()
    return None if text in ("", "?", "<NA>", "NaT") else text


def _text(value: Label) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _number(value: Label) -> float | None:
    try:
        return None if isinstance(value, bool) else float(value)
    except ValueError:
        return np.nan if str(value).casefold() in NO_NUMBER else None


def _lookup(values: Sequence[float | None], codes: Array) -> Array:
    return np.array([*values, None], np.float64)[codes]


def _name(name: Hashable) -> Name:
    return int(name) if isinstance(name, int | np.integer) else str(name)
