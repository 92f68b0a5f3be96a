"""Text with a separator. The csv module defines the result; `scanning` speeds up large files."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import TYPE_CHECKING, Final

from .layout import HEAD_ROWS, Layout, find_layout
from .source import TableError, check_text, decode, first_lines, is_large
from .table import Column, Table

if TYPE_CHECKING:
    from .scanning import ScannedColumn

SEPARATORS = "\t;,|"
_HEAD_BYTES = 1 << 17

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

    large = layout.names and is_large(data)
    columns = _scanned(data, name, head, chosen, layout) if large else None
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


def _scanned(
    data: bytes, name: str, head: str, separator: str, layout: Layout
) -> list[ScannedColumn] | None:
    from .scanning import scan_columns

    check_text(data, name)
    above = list(islice(split_rows(head, separator, ""), layout.skip))
    start = sum(map(len, head.encode().splitlines(True)[: above[-1][0]])) if above else 0
    return scan_columns(data, separator, start, len(layout.names))
