"""Tell a file's format from its contents, and read it as a table."""

import io
import json
import re
from collections.abc import Sequence
from typing import Any

from .delimited import read_delimited
from .source import Source, TableError, decode, is_binary_table, is_parquet, load
from .table import Column, Table

JSON_OBJECTS = re.compile(rb'\s*(\[\s*)?\{\s*["}]')


def read_table(
    source: Source,
    required: Sequence[Column] = (),
    *,
    header: bool | None = True,
    separator: str | None = None,
    name: str | None = None,
) -> Table:
    """Read CSV, TSV, JSON Lines, a JSON list of objects, xlsx or Parquet, gzipped or not.

    The `required` columns must exist, and mark the header where a title stands above it.
    With `header=False` the columns are called "1", "2" and so on; `header=None` takes the first
    row for a header unless it holds a number or its cells recur below. `separator` lists the
    characters to choose from, and `name` is what errors call the file.
    """
    data, name = load(source, name)
    if is_parquet(data):
        table = _read_parquet(data, name)
    elif is_binary_table(data):
        from .spreadsheets import read_spreadsheet

        table = read_spreadsheet(data, name, required, header).without_total()
    elif JSON_OBJECTS.match(data):
        table = _read_json(decode(data, name), name)
    else:
        table = read_delimited(data, name, required, header, separator).without_total()
    if required and not table.names:
        raise TableError(f"{name} is empty")
    for column in required:
        table.find(column)
    return table


def _read_parquet(data: bytes, name: str) -> Table:
    import polars as pl

    try:
        frame = pl.read_parquet(io.BytesIO(data))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise TableError(f"{name} is a damaged Parquet file: {error}") from None
    return Table(name, frame.columns, frame.get_columns())


def json_values(text: str, name: str) -> tuple[list[Any], list[int]]:
    """The values of JSON Lines with the line of each, or those of one JSON list with no lines."""
    values: list[Any] = []
    lines: list[int] = []
    line = 1
    try:
        if text.lstrip().startswith("[") and not re.search(r"\]\s*\n\s*\[", text):
            return json.loads(text), []
        for line, value in enumerate(text.split("\n"), 1):
            if value.strip():
                values.append(json.loads(value))
                lines.append(line)
    except json.JSONDecodeError as error:
        raise TableError(f"{name}, line {line + error.lineno - 1}: bad JSON: {error.msg}") from None
    except RecursionError:
        raise TableError(f"{name}, line {line}: the JSON is nested too deeply") from None
    return values, lines


def _read_json(text: str, name: str) -> Table:
    records, lines = json_values(text, name)
    for row, record in enumerate(records):
        if not isinstance(record, dict):
            place = f"line {lines[row]}" if lines else f"row {row + 1}"
            raise TableError(f"{name}, {place}: expected a JSON object")
    return Table.of(records, name, lines.__getitem__ if lines else None)
