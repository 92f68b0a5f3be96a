"""A coordinator's spreadsheets, as texts to compare and as a market to assign."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adsum_agents.imatch.assignment import Market
from adsum_agents.imatch.assignment.market import Floats, Numbering, check_size, points, ranks
from adsum_miners.tables import Column, Source, Table, TableError, read_table

ID, TEXT = "id", "text"
CAPACITY = ("capacity", "places", "seats")
CHOICES = ("choices", "preferences", "ranking")
_NUMBERED_CHOICE = re.compile(r"(?:choice|preference)[\s_-]*(\d+)", re.IGNORECASE)


def ids(table: Table, column: Column = ID) -> list[str]:
    """A column that names something on every row."""
    names = table.text(column)
    if not names:
        raise TableError(f"{table.name} has no rows")
    if "" in names:
        raise TableError(f"{table.where(names.index(''))} has no {table.find(column)}")
    return names


def texts(table: Table) -> dict[str, list[str]]:
    """Each id's texts, from all of its rows."""
    found: dict[str, list[str]] = {}
    for name, text in zip(ids(table), table.text(TEXT), strict=True):
        found.setdefault(name, []).extend([text] if text else [])
    if not any(found.values()):
        raise TableError(f"{table.name} has nothing in its column {table.find(TEXT)!r}")
    return found


def read(source: Source, role: str, *required: Column) -> Table:
    """A table. Errors call it by its role if it has no file name."""
    name = f"the table of {role}" if isinstance(source, bytes) else None
    return read_table(source, required, name=name)


def read_texts(source: Source, role: str = "people") -> dict[str, list[str]]:
    """The texts of a table with `id` and `text`."""
    return texts(read(source, role, ID, TEXT))


def read_market(
    people: Table,
    items: Table,
    by_text: Callable[[], NDArray[np.float32]],
    *,
    scores: Source | None,
    conflicts: Source | None,
    capacity: int,
    per_person: int,
) -> Market:
    """People want what the `scores` file says, or else their choices, or else `by_text`."""
    person = Numbering("person", list(dict.fromkeys(ids(people))))
    item = Numbering("item", list(dict.fromkeys(ids(items))))
    check_size(list(person), list(item))
    wishes: Floats
    if scores is not None:
        table = read(scores, "scores", "person", "item", "score")
        wishes = _scores(table, person, item)
    elif choices := _choices(people, item):
        wishes = points(ranks(choices, item), item)
    elif TEXT in people:
        if blank := [name for name, own in texts(items).items() if not own]:
            place = items.where(ids(items).index(blank[0]))
            raise TableError(f"{place}: {blank[0]!r} has no text to match people with")
        wishes = by_text()
    else:
        raise TableError(f"{people.name} needs a column 'text' or 'choices', or give --scores")
    banned = None if conflicts is None else read(conflicts, "conflicts", "person", "item")
    return Market(
        list(person),
        list(item),
        wishes,
        dict.fromkeys(item, capacity) | _numbers(items, CAPACITY),
        priorities=_priorities(people, items, person, wishes),
        conflicts=[pair for pair, _ in _pairs(banned, person, item)] if banned else (),
        per_person=per_person,
    )


def _priorities(people: Table, items: Table, person: Numbering, wishes: Floats) -> Floats | None:
    """An item ranks people by its choices, or else by their `priority`, or else by their wishes."""
    fallback = wishes
    if "priority" in people:
        given = _numbers(people, "priority")
        if missing := [name for name in person if name not in given]:
            raise TableError(f"{people.name} gives no priority for {missing[0]!r}")
        fallback = np.broadcast_to(np.array([[given[name]] for name in person]), wishes.shape)
    if choices := _choices(items, person):
        listed = np.array([bool(names) for names in choices.values()])
        return np.where(listed, points(ranks(choices, person), person).T, fallback)
    return None if fallback is wishes else fallback


def _numbers(table: Table, column: Column) -> dict[str, Any]:
    """Each id's number, where it has one."""
    found: dict[str, float] = {}
    values = table.numbers(column) if column in table else []
    for row, (name, value) in enumerate(zip(ids(table), values, strict=False)):
        if value is not None and found.setdefault(name, value) != value:
            raise TableError(f"{table.where(row)}: {name!r} has a second {table.find(column)}")
    return found


def _choices(table: Table, others: Numbering) -> dict[str, list[str]] | None:
    """Each id's choices, from one column of lists or from `choice 1`, `choice 2` and so on."""
    numbered = {int(n[1]): name for name in table.names if (n := _NUMBERED_CHOICE.fullmatch(name))}
    rows: Sequence[Sequence[str]]
    if numbered:
        rows = list(zip(*(table.text(numbered[n]) for n in sorted(numbered)), strict=True))
    elif CHOICES in table:
        cells = zip(table.values(CHOICES), table.text(CHOICES), strict=True)
        rows = [
            list(map(str, cell)) if isinstance(cell, list) else _split(text, others)
            for cell, text in cells
        ]
    else:
        return None
    found: dict[str, list[str]] = {}
    for name, row in zip(ids(table), rows, strict=True):
        found.setdefault(name, []).extend(filter(None, map(str.strip, row)))
    return found


def _split(cell: str, names: Numbering) -> list[str]:
    """A list in a cell. Commas separate it only if nothing else does, for names may hold them."""
    return (
        [cell]
        if cell in names
        else re.split(r"[;|\n]" if re.search(r"[;|\n]", cell) else ",", cell)
    )


def _pairs(
    table: Table, person: Numbering, item: Numbering
) -> Iterator[tuple[tuple[str, str], tuple[int, int]]]:
    for row, (who, what) in enumerate(zip(table.text("person"), table.text("item"), strict=True)):
        try:
            yield (who, what), (person[who], item[what])
        except ValueError as error:
            raise TableError(f"{table.where(row)}: {error}") from None


def _scores(table: Table, person: Numbering, item: Numbering) -> Floats:
    scores = np.full((len(person), len(item)), np.nan)
    rows = zip(_pairs(table, person, item), table.numbers("score"), strict=True)
    for row, ((names, cell), score) in enumerate(rows):
        if score is not None:
            if scores[cell] != score and not np.isnan(scores[cell]):
                raise TableError(f"{table.where(row)}: {' and '.join(names)} have a second score")
            scores[cell] = score
    return scores
