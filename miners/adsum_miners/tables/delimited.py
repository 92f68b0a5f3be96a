"""Text with a separator. The csv module defines the result; Polars speeds up regular files."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Final

from .layout import HEAD_ROWS, Layout, find_layout
from .source import TableError, decode, first_lines, is_large
from .table import Column, Table

if TYPE_CHECKING:
    import polars as pl

SEPARATORS = "\t;,|"
_HEAD_BYTES = 1 << 17
_BLOCK = 1 << 18  # stays in the cache

csv.field_size_limit(max(csv.field_size_limit(), 1 << 30))


def split_rows(text: str, separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each non-empty row as the line where it ends and its stripped cells."""
    lines = io.StringIO(text, newline=None)
    quoting: Final = csv.QUOTE_NONE if _has_plain_quotes(text, separator) else csv.QUOTE_MINIMAL
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=True, quoting=quoting
    )
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            cells = list(map(str.strip, row))
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise TableError(
            f"{name}, line {line + 1}: a quotation mark is out of place ({error}); "
            'put the cell in quotes and write each " inside it as ""'
        ) from None


def _has_plain_quotes(text: str, separator: str) -> bool:
    """Whether this is the kind of TSV in which a quotation mark is an ordinary character."""
    if separator != "\t" or '"' not in text:
        return False
    try:
        for _ in csv.reader(io.StringIO(text, newline=None), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return True
    return False


def head_rows(text: str, separator: str) -> list[list[str]]:
    """The first non-empty rows, as far as this separator can make sense of them."""
    rows: list[list[str]] = []
    with suppress(TableError):
        for _, row in islice(split_rows(text, separator, ""), HEAD_ROWS):
            rows.append(row)
    return rows


def read_delimited(
    data: bytes, name: str, required: Sequence[Column], header: bool | None, separator: str | None
) -> Table:
    head = first_lines(data, _HEAD_BYTES, name)
    layouts = {
        candidate: find_layout(head_rows(head, candidate), required, header)
        for candidate in separator or SEPARATORS
    }
    chosen = max(layouts, key=lambda candidate: layouts[candidate].fit)
    layout = layouts[chosen]

    def body() -> Iterator[tuple[int, list[str]]]:
        return islice(split_rows(decode(data, name), chosen, name), layout.skip, None)

    columns = _with_polars(data, head, chosen, layout) if layout.names and is_large(data) else None
    return Table(
        name,
        layout.names,
        columns or _with_csv(body(), len(layout.names), name),
        lambda row: next(islice(body(), row, None))[0],
        chosen,
    )


def _with_csv(body: Iterator[tuple[int, list[str]]], width: int, name: str) -> list[list[str]]:
    rows = []
    for line, row in body:
        if len(row) > width and any(row[width:]):
            raise TableError(
                f"{name}, line {line}: {len(row)} cells in a table of {width} columns; "
                "a cell that holds the separator needs quotes"
            )
        rows.append(row)
    columns = [list(column) for column in islice(zip_longest(*rows, fillvalue=""), width)]
    return columns + [[""] * len(rows) for _ in range(width - len(columns))]


def _with_polars(data: bytes, head: str, separator: str, layout: Layout) -> list[pl.Series] | None:
    """The columns, not yet stripped, or None for a file that Polars might read in another way."""
    import polars as pl

    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    if separator == " " or b"\r" in data or not _quotes_are_regular(data, separator):
        return None
    above = list(islice(split_rows(head, separator, ""), layout.skip))
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=separator,
            skip_lines=above[-1][0] if above else 0,
            schema={f"column_{n + 1}": pl.String for n in range(len(layout.names))},
        )
    except pl.exceptions.PolarsError:
        return None
    empty = pl.all().str.strip_chars().fill_null("") == ""
    if frame[:, :1].select(empty).to_series().any():
        frame = frame.filter(~pl.all_horizontal(empty))
    return frame.get_columns()


def _quotes_are_regular(data: bytes, separator: str) -> bool:
    """Whether quotation marks only enclose whole cells, or stand doubled inside them."""
    if b'"' not in data:
        return True
    import numpy as np

    codes = np.frombuffer(data, np.uint8)
    blocks = range(0, len(codes), _BLOCK)
    quotes = np.concatenate([np.flatnonzero(codes[n : n + _BLOCK] == ord('"')) + n for n in blocks])
    outside = np.concatenate([quotes[::2] - 1, quotes[1::2] + 1])
    allowed = np.frombuffer(f'{separator}\n"'.encode(), np.uint8)
    return len(quotes) % 2 == 0 and bool(np.isin(codes.take(outside, mode="clip"), allowed).all())
