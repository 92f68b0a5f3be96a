"""xlsx workbooks. Imported only when one is read."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import reduce

import fastexcel
import polars as pl

from .layout import HEAD_ROWS, find_layout
from .source import MAX_UNPACKED, TableError
from .table import Column, Table

MAX_CELLS = 50_000_000
_NOTE_LINES = 5
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)


def _check_size(data: bytes, name: str) -> None:
    """A sheet is loaded as a full grid, so one stray cell far away could exhaust the memory."""
    if not data.startswith(b"PK"):
        raise TableError(f"{name} is an old or encrypted workbook; save it as xlsx or CSV")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise TableError(f"{name} unpacks to more than {MAX_UNPACKED:,} bytes")
        for part in archive.namelist():
            if "worksheets/" not in part:
                continue
            text = archive.read(part)
            rows = max(map(int, re.findall(rb'row r="(\d{1,12})', text)), default=0)
            wide = set(re.findall(rb' r="([A-Z]{2,3})\d', text))
            if rows * max(map(_column_number, wide), default=26) > MAX_CELLS:
                raise TableError(
                    f"{name} has a sheet that spans more than {MAX_CELLS:,} cells; "
                    "delete any stray ones far from the table, or save it as CSV"
                )


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)


def sheets(data: bytes, name: str) -> Iterator[pl.DataFrame]:
    """Each sheet that holds anything, as stripped text, with its empty rows but no empty column.

    A few lines in one column are taken for a note, and come after the other sheets.
    """
    notes = []
    try:
        _check_size(data, name)
        book = fastexcel.read_excel(data)
        for title in book.sheet_names:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            frame = sheet.to_polars().select(pl.all().str.strip_chars().fill_null(""))
            used = [column for column in frame if (column != "").any()]
            if len(used) == 1 and (used[0] != "").sum() <= _NOTE_LINES:
                notes.append(pl.DataFrame(used))
            elif used:
                yield pl.DataFrame(used)
        yield from notes
    except TableError:
        raise
    except (fastexcel.FastExcelError, *_BAD_ARCHIVE) as error:
        cause = str(error).partition("\n")[0]
        raise TableError(f"{name} cannot be read as a spreadsheet: {cause}") from None


def read_spreadsheet(
    data: bytes, name: str, required: Sequence[Column], header: bool | None
) -> Table:
    """The first sheet that has the required columns."""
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
