"""The one table reader and writer that every command shares.

    table = read_table("prices.csv", required=["item", ("price", "cost")])
    table.text("item")                  # list[str], "" where empty
    table.numbers(("price", "cost"))    # list[float | None]
    if "sold" in table:
        table.dates("sold")             # list[datetime | None], each with a time zone
    write_table([{"item": "tea", "price": 2.5}], "csv")

A column is named in any letter case, or by a tuple of alternative names. Bad input raises
`TableError`, a `ValueError` that names the file, the line and the value.
"""

from .reading import read_table
from .source import Source, TableError, load
from .table import Column, Table
from .writing import Format, write_frames, write_table

__all__ = [
    "Column",
    "Format",
    "Source",
    "Table",
    "TableError",
    "load",
    "read_table",
    "write_frames",
    "write_table",
]
