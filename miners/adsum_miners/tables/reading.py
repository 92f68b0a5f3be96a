"""Tell a file's format from its contents, and read it as a table."""

from __future__ import annotations

import io
import json
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .delimited import read_delimited
from .layout import HEAD_ROWS, find_layout
from .source import Source, TableError, decode, is_binary_table, is_parquet, load
from .table import Column, Table

if TYPE_CHECKING:
    import polars as pl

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
        table = _read_spreadsheet(data, name, required, header).without_total()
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


def sheets(data: bytes, name: str) -> Iterator[pl.DataFrame]:
    """Each sheet that holds anything, as stripped text, with its empty rows but no empty column."""
    import fastexcel
    import polars as pl

    try:
        book = fastexcel.read_excel(data)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            frame = sheet.to_polars().select(pl.all().str.strip_chars().fill_null(""))
            if used := [column for column in frame if (column != "").any()]:
                yield pl.DataFrame(used)
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise TableError(f"{name} cannot be read as a spreadsheet: {cause}") from None


def _read_spreadsheet(
    data: bytes, name: str, required: Sequence[Column], header: bool | None
) -> Table:
    """The first sheet that has the required columns."""
    import polars as pl

    tables = []
    for sheet in sheets(data, name):
        filled = sheet.select(pl.any_horizontal(pl.all() != "")).to_series()
        frame = sheet.filter(filled)
        layout = find_layout(list(map(list, frame.head(HEAD_ROWS).rows())), required, header)
        lines = (filled.arg_true() + 1)[layout.skip :]
        columns = frame[layout.skip :].get_columns()
        names = layout.names + [str(n + 1) for n in range(len(layout.names), len(columns))]
        tables.append(Table(name, names, columns, lines.item))
        if all(column in tables[-1] for column in required):
            return tables[-1]
    return tables[0] if tables else Table(name, [], [])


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
