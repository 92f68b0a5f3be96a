"""Tell from a file's first rows how it holds its baskets, and refuse where that is unclear."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from operator import contains
from typing import NamedTuple

from adsum_miners.tables import TableError
from adsum_miners.tables.cells import MISSING, is_number
from adsum_miners.tables.delimited import SEPARATORS
from adsum_miners.tables.table import locate

from .options import BASKET, ITEM, ITEM_LIST, OWNER, ROW_NUMBER, Layout

YES = frozenset({"true", "yes", "t", "y", "x", "✓"})
NO = MISSING | {"false", "no", "f", "n"}
COMMENT = re.compile(rb"^[#%@].*", re.MULTILINE)
_FIRST_OF_MANY = re.compile(r"(item|product|article|col|column|field)[\W_]?[01]", re.IGNORECASE)
_SPACED_NUMBERS = re.compile(r"\s*[0-9]+ [0-9 \t]+")
_LIST_TITLES = (*ITEM_LIST, "basket", "baskets", "transaction", "transactions")
_TITLE_ROWS = 8


class Shape(NamedTuple):
    layout: Layout
    header: list[str] | None = None
    start: int = 0
    """The non-empty rows before the data."""
    keys: int = 0
    """The leading columns that number or count the baskets, and so hold no items."""


def choose_separator(lines: Sequence[str], name: str) -> str:
    """The separator that most lines hold; " " if they hold none."""
    unquoted = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in lines]
    unquoted = list(map(str.rstrip, unquoted))
    uses = {mark: sum(map(contains, unquoted, repeat(mark))) for mark in SEPARATORS}
    best = max(uses, key=uses.__getitem__)
    if sum(map(bool, map(_SPACED_NUMBERS.fullmatch, unquoted))) >= max(uses[best], 1):
        return " "
    if uses[best]:
        return best
    rows = {tuple(line.split()) for line in unquoted}
    words = Counter(word for row in rows for word in set(row))
    if all(len(row) < 2 for row in rows):
        return "," if any('"' in line for line in lines) else " "
    if max(words.values()) > 1 or all(len(word) == 1 or not word.isalpha() for word in words):
        return " "
    raise TableError(
        f"{name}: is {max(lines, key=len)[:40]!r} one item or several? "
        "Set separator to ',' for one, or to 'space' for several"
    )


def find_shape(rows: list[list[str]], name: str, layout: Layout | None) -> Shape:
    """The shape of a file that starts with these non-empty rows."""
    if layout == "baskets" or not rows:
        return Shape("baskets")
    for start, row in enumerate(rows[:_TITLE_ROWS]):
        shape = shape_under(_trimmed(row), rows[start + 1 :])
        if shape and layout in (None, shape.layout):
            return shape._replace(start=start + 1)
        if sum(map(bool, row)) > 2:
            break
    regular = len(set(map(len, rows))) == 1
    if regular and len(rows[0]) > 2 and {cell for row in rows for cell in row} == {"0", "1"}:
        return Shape("one-hot")
    if layout:
        return Shape(layout, [])
    if _starts_with_keys(rows[-50:][1:]):
        raise TableError(
            f"{name} looks like a table with a row for each item: name its columns with basket and "
            "item (by number if it has no header), or set layout to 'baskets' if each row is one"
        )
    return Shape("baskets")


def shape_under(header: list[str], body: list[list[str]]) -> Shape | None:
    """The shape of the rows below, if this row is their header."""
    keyed = int(not header[0] or locate(header[:1], (*BASKET, *OWNER, *ROW_NUMBER)) is not None)
    owned = locate(header, (*BASKET, *OWNER, *ROW_NUMBER)) is not None
    fits = all(len(_trimmed(row)) <= len(header) for row in body)
    counted = keyed or header[0].lower() == "item(s)"
    names = header[counted:]
    numbered = names and _FIRST_OF_MANY.fullmatch(names[0])
    flags = _are_flags(names, [row[keyed:] for row in body]) and fits
    if numbered and len(_stems([names])) == 1 and not flags:
        # Baskets of items that are themselves called item1, item2 have no header.
        is_header = counted or (body and not _stems([names]) & _stems(body))
        return Shape("baskets", header, keys=counted) if is_header and fits else None
    listed = locate(header, ITEM_LIST) is not None
    if len(header) == 1 and not fits and locate(header, _LIST_TITLES) is not None:
        return None if any(header[0] in row for row in body) else Shape("baskets", header)
    if fits and locate(header, ITEM) is not None and (owned or listed):
        return Shape("long", header)
    if keyed and listed:
        return Shape("baskets", header, keys=1)
    repeated = len({row[0] for row in body}) < len(body)
    if keyed and header[0] and fits and repeated and not any(header[0] in row for row in body):
        return Shape("long", header)
    return Shape("one-hot", header, keys=keyed) if flags else None


def _stems(rows: list[list[str]]) -> set[str]:
    return {re.sub(r"\d+", "", cell) for row in rows for cell in row}


def _are_flags(names: list[str], body: list[list[str]]) -> bool:
    """Whether the rows hold a quantity or a yes or no under each of the names."""
    if not body or len(names) < 2 or any(len(row) < len(names) for row in body):
        return False
    values = {cell.lower() for row in body for cell in row}
    repeats = any(len(set(row)) < len(row) for row in body)
    if any(map(is_number, names)):
        distinct = len(set(names)) == len(names) and not set(names) <= {"0", "1"}
        return distinct and repeats and (values <= {"0", "1"} or values <= {"true", "false"})
    words = {value for value in values if not is_number(value)} - MISSING
    if values & {name.lower() for name in names}:
        return False
    if strays := words - YES - NO:  # mostly numbers: reading the table will name the slip
        filled = [cell.lower() for row in body for cell in row if cell]
        return sum(cell in strays for cell in filled) <= len(filled) / 3
    if all(len(word) > 1 for word in words):
        return True
    return repeats and len(words & YES) <= 1 and len(words & NO) <= 1


def _starts_with_keys(rows: list[list[str]]) -> bool:
    """Whether the first column repeats identifiers rather than items."""
    if len(rows) < 3 or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return False
    keys = [row[0] for row in rows]
    others = {cell for row in rows for cell in row[1:]}
    runs = 1 + sum(map(str.__ne__, keys, keys[1:], strict=False))
    if not 1 < len(set(keys)) < len(keys) or not all(re.search(r"\d", key) for key in keys):
        return False
    if all(map(is_number, others - {""})):
        return len(rows) > 8 and len(rows[0]) == 2 and runs == len(set(keys))
    return others.isdisjoint(keys)


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((position for position, cell in enumerate(row, 1) if cell), default=1)]
