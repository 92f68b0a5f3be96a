"""Open a mining file: as ragged rows of cells, or as a table with a known layout."""

import re
from dataclasses import replace
from typing import Any, NamedTuple, get_args

import numpy as np

from adsum_miners.tables import Source, Table, load, read_table
from adsum_miners.tables.delimited import SEPARATORS, head_rows
from adsum_miners.tables.layout import HEAD_ROWS
from adsum_miners.tables.reading import JSON_OBJECTS, json_values
from adsum_miners.tables.source import decode, first_lines, is_binary_table, is_parquet

from .options import Layout, Options
from .rows import Rows, split
from .shapes import COMMENT, Shape, choose_separator, find_shape, shape_under

_JSON_LISTS = re.compile(rb'\s*\[\s*(["\[\]]|[\d.]+\s*[,\]])')
_ITEM_NAME = re.compile(r"^@ITEM=(\d+)=(.*?)\s*$", re.MULTILINE)
_SEPARATOR_HINT = re.compile(rb'"?sep=(.)"?(?=[\r\n])')
_PHRASE = rb"[^\s,;|]+ [^\r\n,;|\t]*[^\s,;|]"
_TITLE = re.compile(rb"\s*((# [^\n]*\n)+|(%b[,;|\t \r]*\n){1,3}[,;|\t \r]*\n)" % _PHRASE)
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_HEAD_BYTES = 1 << 14


class Text(NamedTuple):
    """A row of cells for each basket. `names` are SPMF's names of numbered items."""

    rows: Rows
    spaced: bool
    names: dict[str, str]

    def named(self, rows: Rows) -> Rows:
        if not self.names:
            return rows
        return rows.renamed(self.names.get(label, label) for label in rows.labels)


class Tabular(NamedTuple):
    table: Table
    shape: Shape


class Lists(NamedTuple):
    """A JSON list for each basket."""

    values: list[Any]
    name: str


def separator_of(text: str | None) -> str | None:
    """A separator as a user may type it."""
    separator = _SEPARATOR_NAMES.get(text or "", text)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n'):
        raise ValueError(f"the separator must be one character, 'tab' or 'space', not {text!r}")
    return separator


def basket_columns(options: Options) -> list[str]:
    basket = options.get("basket") or []
    return [basket] if isinstance(basket, str) else list(basket)


def open_file(source: Source, options: Options) -> Text | Tabular | Lists:
    data, name = load(source, options.get("name"))
    layout, separator = options.get("layout"), separator_of(options.get("separator"))
    if layout not in (None, *get_args(Layout)):
        raise ValueError(f"no layout {layout!r}: there are {', '.join(get_args(Layout))}")
    item = options.get("item")
    if named := basket_columns(options) + ([item] if item else []):
        header = not all(map(str.isdecimal, named))
        table = read_table(data, named, header=header, separator=separator, name=name)
        return Tabular(table, Shape(layout or "long", table.names))
    if is_parquet(data) or JSON_OBJECTS.match(data):
        table = read_table(data, name=name)
        shape = shape_under(table.names or [""], table.head(HEAD_ROWS)) or Shape("long")
        return Tabular(table, shape._replace(layout=layout or shape.layout))
    if _JSON_LISTS.match(data):
        values, lines = json_values(decode(data, name), name)
        return Lists(
            values if lines or all(isinstance(v, list) for v in values) else [values], name
        )
    if is_binary_table(data):
        from adsum_miners.tables.spreadsheets import sheets

        sheet = next(sheets(data, name), None)
        data = b"" if sheet is None else sheet.write_csv(include_header=False).encode()
        data, separator = re.sub(rb'(?<![^,\n])""(?![^,\n])', b"", data), ","
    return _open_text(data, name, layout, separator)


def _open_text(
    data: bytes, name: str, layout: Layout | None, separator: str | None
) -> Text | Tabular:
    if hint := _SEPARATOR_HINT.match(data):
        data, separator = data[hint.end() :], separator or hint[1].decode("latin-1")
    head = first_lines(data, _HEAD_BYTES, name)
    plain = COMMENT.sub(b"", data) if COMMENT.search(head.encode()) else data
    lines = (head if plain is data else first_lines(plain, _HEAD_BYTES, name)).splitlines()
    separator = separator or _separator(plain, lines, name)
    if separator == " " and layout in (None, "baskets"):
        names = {} if plain is data else dict(_ITEM_NAME.findall(decode(data, name)))
        plain = plain.replace(b":", b" : ") if _has_utilities(lines) else plain
        return Text(split(plain, name, " "), True, names)
    shape = find_shape(head_rows(head, separator), name, layout)
    if shape.layout != "baskets":
        wanted = [cell for cell in shape.header or () if cell]
        header = shape.header is not None
        return Tabular(
            read_table(data, wanted, header=header, separator=separator, name=name), shape
        )
    return Text(_body(data if shape.start else _untitled(data), name, separator, shape), False, {})


def _untitled(data: bytes) -> bytes:
    """Without opening comments, or phrases that stand apart above the rest and never recur."""
    found = _TITLE.match(data)
    phrases = re.findall(_PHRASE, found[0]) if found and not found[2] else []
    if not found or (phrases and not data[found.end() :].strip()):
        return data
    if any(data.find(phrase, found.end()) > 0 for phrase in phrases):
        return data
    return b"\n" * len(found[0].splitlines()) + data[found.end() :]


def _separator(data: bytes, lines: list[str], name: str) -> str:
    """The separator of the first lines, or, if these are all single items, of a later one."""
    if not any(re.search(r"\S[\s,;|]+\S", line) for line in lines):
        lines = lines + [f"a{mark}b" for mark in SEPARATORS if mark.encode() in data]
    return choose_separator(lines, name)


def _has_utilities(lines: list[str]) -> bool:
    return bool(re.search(r"\S\s*:\s*-?[\d.]+\s*:\s*-?\d", "\n".join(lines[:HEAD_ROWS])))


def _body(data: bytes, name: str, separator: str, shape: Shape) -> Rows:
    """The rows without their title, header and leading key."""
    rows = split(data, name, separator)
    if not shape.start:
        return rows
    wanted = np.arange(len(rows.codes)) >= rows.offsets[shape.start]
    if shape.keys:
        wanted[rows.offsets[:-1]] = False
    rows = rows.keep(wanted)
    return replace(rows, offsets=rows.offsets[shape.start :])
