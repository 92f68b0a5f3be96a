"""A coordinator's spreadsheets, as texts to compare and as a market to assign."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from adsum_agents.imatch.assignment import Market
from adsum_agents.imatch.assignment.market import Floats, Numbering, check_size, points, ranks
from adsum_miners.tables import Column, Source, Table, TableError, read_table

ID = ("id", "email")
TEXT = ("text", "interests", "description")
CAPACITY = ("capacity", "places", "seats")
CHOICES = ("choices", "preferences", "ranking")
_NUMBERED_CHOICE = re.compile(r"(?:choice|preference)[\s_-]*(\d+)", re.IGNORECASE)


class Sheet:
    """The people or the items: a table in which each row belongs to an id.

    Ids that look the same, whatever their spaces and Unicode form, are one. Two that differ only in
    letter case may be one or two, so they are refused unless `case_sensitive`.
    """

    def __init__(
        self, source: Source, kind: str, *required: Column, case_sensitive: bool = False
    ) -> None:
        self.table = table = _read(source, "people" if kind == "person" else "items", ID, *required)
        self._key: Callable[[str], str] = _tidy if case_sensitive else _caseless
        self._spelling: dict[str, str] = {}
        self.ids: list[str] = []
        for row, name in enumerate(table.text(ID)):
            if not (key := self._key(name)):
                raise TableError(f"{table.where(row)} has no {table.find(ID)}")
            self.ids.append(first := self._spelling.setdefault(key, name))
            if first != name and _tidy(first) != _tidy(name):
                raise TableError(
                    f"{table.where(row)}: {name!r} differs from {first!r} only in letter case; "
                    "spell them alike, or give --case-sensitive if they are two"
                )
        if not self.ids:
            raise TableError(f"{table.name} has no rows")
        self.numbering = Numbering(kind, list(self._spelling.values()))

    def spell(self, name: str) -> str:
        """An id from another table as this one spells it. An unknown one stays as it is."""
        return name if name in self.numbering else self._spelling.get(self._key(name), name)

    @cached_property
    def texts(self) -> dict[str, list[str]]:
        """Each id's texts, from all of its rows."""
        found: dict[str, list[str]] = {name: [] for name in self.numbering}
        for name, text in zip(self.ids, self.table.text(TEXT), strict=True):
            if text:
                found[name].append(text)
        if not any(found.values()):
            column = self.table.find(TEXT)
            raise TableError(f"{self.table.name} has nothing in its column {column!r}")
        return found

    def numbers(self, column: Column) -> dict[str, Any]:
        """Each id's number, where it has one."""
        found: dict[str, float] = {}
        table = self.table
        values = table.numbers(column) if column in table else []
        for row, (name, value) in enumerate(zip(self.ids, values, strict=False)):
            if value is not None and found.setdefault(name, value) != value:
                raise TableError(f"{table.where(row)}: {name!r} has a second {table.find(column)}")
        return found

    def choices(self, others: Sheet) -> dict[str, list[str]] | None:
        """Each id's choices, from one column of lists or from `choice 1`, `choice 2` and so on."""
        table = self.table
        numbered = {int(n[1]): n[0] for n in map(_NUMBERED_CHOICE.fullmatch, table.names) if n}
        rows: Sequence[Sequence[str]]
        if numbered:
            rows = list(zip(*(table.text(numbered[n]) for n in sorted(numbered)), strict=True))
        elif CHOICES in table:
            cells = zip(table.values(CHOICES), table.text(CHOICES), strict=True)
            rows = [
                list(map(str, cell)) if isinstance(cell, list) else others._split(text)
                for cell, text in cells
            ]
        else:
            return None
        found: dict[str, list[str]] = {name: [] for name in self.numbering}
        for row, (name, listed) in enumerate(zip(self.ids, rows, strict=True)):
            for choice in map(others.spell, filter(None, map(str.strip, listed))):
                if choice not in others.numbering:
                    raise TableError(f"{table.where(row)}: {others.numbering.complaint(choice)}")
                found[name].append(choice)
        return found

    def positions(self, table: Table) -> NDArray[np.intp]:
        """For each row of a table of pairs, the number of the id that it names."""
        cells, names = table.distinct(self.numbering.kind)
        found = np.array([self.numbering.get(self.spell(name), -1) for name in names], np.intp)
        found = found[np.asarray(cells, np.intp)]
        for row in np.flatnonzero(found < 0)[:1].tolist():
            raise TableError(f"{table.where(row)}: {self.numbering.complaint(names[cells[row]])}")
        return found

    def _split(self, cell: str) -> list[str]:
        """A list of ids. Commas separate it only if nothing else does, for ids may hold them."""
        if self.spell(cell) in self.numbering:
            return [cell]
        return re.split(r"[;|\n]" if re.search(r"[;|\n]", cell) else ",", cell)


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name.replace("\u200b", "")).split())


def _caseless(name: str) -> str:
    return _tidy(unicodedata.normalize("NFKD", name).casefold())


def _read(source: Source, role: str, *required: Column) -> Table:
    """A table. Errors call it by its role if it has no file name."""
    name = f"the table of {role}" if isinstance(source, bytes) else None
    return read_table(source, required, name=name)


def read_texts(source: Source, kind: str, case_sensitive: bool = False) -> dict[str, list[str]]:
    """The texts of a table with `id` and `text`. `kind` is "person" or "item"."""
    return Sheet(source, kind, TEXT, case_sensitive=case_sensitive).texts


def read_market(
    people: Sheet,
    items: Sheet,
    by_text: Callable[[], NDArray[np.float32]],
    *,
    scores: Source | None,
    conflicts: Source | None,
    capacity: int,
    per_person: int,
) -> Market:
    """People want what the `scores` file says, or else their choices, or else `by_text`."""
    who, what = list(people.numbering), list(items.numbering)
    check_size(who, what)
    wishes: Floats
    if scores is not None:
        wishes = _scores(_read(scores, "scores", "person", "item", "score"), people, items)
    elif choices := people.choices(items):
        wishes = points(ranks(choices, items.numbering), items.numbering)
    elif TEXT in people.table:
        if blank := [name for name, own in items.texts.items() if not own]:
            place = items.table.where(items.ids.index(blank[0]))
            raise TableError(f"{place}: {blank[0]!r} has no text to match people with")
        wishes = by_text()
    else:
        raise TableError(
            f"{people.table.name} needs a column 'text' or 'choices', or give --scores"
        )
    banned = []
    if conflicts is not None:
        table = _read(conflicts, "conflicts", "person", "item")
        pairs = zip(people.positions(table), items.positions(table), strict=True)
        banned = [(who[person], what[item]) for person, item in pairs]
    return Market(
        who,
        what,
        wishes,
        dict.fromkeys(what, capacity) | items.numbers(CAPACITY),
        priorities=_priorities(people, items, wishes),
        conflicts=banned,
        per_person=per_person,
    )


def _priorities(people: Sheet, items: Sheet, wishes: Floats) -> Floats | None:
    """An item ranks people by its choices, or else by their `priority`, or else by their wishes."""
    fallback, person = wishes, people.numbering
    if "priority" in people.table:
        given = people.numbers("priority")
        if missing := [name for name in person if name not in given]:
            raise TableError(f"{people.table.name} gives no priority for {missing[0]!r}")
        fallback = np.broadcast_to(np.array([[given[name]] for name in person]), wishes.shape)
    if choices := items.choices(people):
        listed = np.array([bool(names) for names in choices.values()])
        return np.where(listed, points(ranks(choices, person), person).T, fallback)
    return None if fallback is wishes else fallback


def _scores(table: Table, people: Sheet, items: Sheet) -> Floats:
    person, item = people.positions(table), items.positions(table)
    given = np.array(table.numbers("score"), float)
    rows = np.flatnonzero(~np.isnan(given))
    if not len(rows):
        raise TableError(f"{table.name} has no scores")
    scores = np.full((len(people.numbering), len(items.numbering)), np.nan)
    scores[person[rows], item[rows]] = given[rows]
    for row in rows[scores[person[rows], item[rows]] != given[rows]][:1].tolist():
        names = " and ".join(table.text(column)[row] for column in ("person", "item"))
        raise TableError(f"{table.where(row)}: {names} have a second score in another row")
    return scores
