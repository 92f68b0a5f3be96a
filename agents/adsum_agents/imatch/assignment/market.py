"""Who wants what, and how much room there is."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Rankings = Mapping[str, Sequence[str]]

MOST_PAIRS = 200_000_000


class Numbering(dict[str, int]):
    """Each name's position. An unknown name is a `ValueError` that suggests a known one."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        super().__init__(zip(names, count()))
        self.kind = kind
        if len(self) < len(names):
            twice = next(name for number, name in enumerate(names) if self[name] != number)
            raise ValueError(f"the {kind} {twice!r} is listed twice")

    def __missing__(self, name: str) -> int:
        raise ValueError(self.complaint(name))

    def complaint(self, name: str) -> str:
        """What to say about an unknown name."""
        by_lower_case = {str(known).lower(): known for known in self}
        close = get_close_matches(str(name).lower(), by_lower_case, 1)
        hint = f"; did you mean {by_lower_case[close[0]]!r}?" if close else ""
        return f"there is no {self.kind} {name!r}{hint}"


class Market:
    """People, items, and `scores[person, item]`: higher is better, and NaN rules the pair out.

    Items rank people by `priorities`, which has the same form, or else by the scores. A pair in
    `conflicts` is never made. Each person gets up to `per_person` items.
    """

    def __init__(
        self,
        people: Sequence[str],
        items: Sequence[str],
        scores: ArrayLike,
        capacities: Mapping[str, int] | int = 1,
        *,
        priorities: ArrayLike | None = None,
        conflicts: Iterable[tuple[str, str]] = (),
        per_person: int = 1,
    ) -> None:
        self._enrol(people, items, capacities, conflicts, per_person)
        self.scores = self._matrix(scores)
        self.priorities = self.scores if priorities is None else self._matrix(priorities)

    @cached_property
    def allowed(self) -> NDArray[np.bool]:
        """Which pairs may be made."""
        allowed = np.ascontiguousarray(~(np.isnan(self.scores) | np.isnan(self.priorities)))
        for pair in self.conflicts:
            allowed[pair] = False
        return allowed

    def proposals(self, person: int, bars: Floats) -> Iterator[tuple[int, float]]:
        """A person's items from the best down, each with the person's priority there.

        Items whose bar has risen above that priority may be skipped.
        """
        priority, untried = self.priorities[person], self.allowed[person].copy()
        while len(hopes := (untried & (priority >= bars)).nonzero()[0]):
            item = hopes.item(self.scores[person].take(hopes).argmax())
            untried[item] = False
            yield item, priority.item(item)

    def strengths(self) -> ArrayLike:
        """A rough measure of how much each person is wanted."""
        return np.asarray(self.priorities.max(axis=1, where=self.allowed, initial=-np.inf))

    def _enrol(
        self,
        people: Iterable[str],
        items: Iterable[str],
        capacities: Mapping[str, int] | int,
        conflicts: Iterable[tuple[str, str]],
        per_person: int,
    ) -> None:
        self.people, self.items, self.per_person = list(people), list(items), per_person
        check_size(self.people, self.items)
        if per_person < 1:
            raise ValueError(f"each person must be allowed at least 1 item, not {per_person}")
        self._person, self._item = Numbering("person", self.people), Numbering("item", self.items)
        self.conflicts = {(self._person[who], self._item[what]) for who, what in conflicts}
        self.capacities = [-1] * len(self.items)
        if not isinstance(capacities, Mapping):
            capacities = dict.fromkeys(self.items, capacities)
        for name, capacity in capacities.items():
            if not 0 <= capacity < np.inf or capacity != int(capacity):
                raise ValueError(f"the capacity of {name!r} must be a whole number, not {capacity}")
            self.capacities[self._item[name]] = min(int(capacity), len(self.people))
        if -1 in self.capacities:
            raise ValueError(f"{self.items[self.capacities.index(-1)]!r} has no capacity")

    def _matrix(self, values: ArrayLike) -> Floats:
        matrix = np.asarray(values)
        if matrix.shape != (len(self.people), len(self.items)):
            raise ValueError("scores need a row for each person and a column for each item")
        if matrix.dtype not in (np.float32, np.float64):
            matrix = matrix.astype(float)
        if np.isinf(matrix).any():
            raise ValueError("scores must be finite; NaN rules a pair out")
        return matrix


class RankedMarket(Market):
    """A market in which each side lists those of the other that it would accept, the best first.

    Its scores are `points`, and are worked out only if something needs them.
    """

    def __init__(
        self,
        people: Rankings,
        items: Rankings,
        capacities: Mapping[str, int] | int = 1,
        *,
        conflicts: Iterable[tuple[str, str]] = (),
        per_person: int = 1,
    ) -> None:
        self._enrol(people, items, capacities, conflicts, per_person)
        self._choices, self._applicants = ranks(people, self._item), ranks(items, self._person)

    @cached_property
    def scores(self) -> Floats:  # type: ignore[override]
        return points(self._choices, self._item)

    @cached_property
    def priorities(self) -> Floats:  # type: ignore[override]
        return points(self._applicants, self._person).T

    def proposals(self, person: int, bars: Floats) -> Iterator[tuple[int, float]]:
        name = self.people[person]
        for item in map(self._item.__getitem__, self._choices[person]):
            rank = self._applicants[item].get(name)
            if rank is not None and not (self.conflicts and (person, item) in self.conflicts):
                yield item, -rank

    def strengths(self) -> ArrayLike:
        return np.zeros(len(self.people))


def check_size(people: Sequence[str], items: Sequence[str]) -> None:
    """Refuse a market that is empty, or too large to hold."""
    if not len(people) or not len(items):
        raise ValueError(f"there are no {'items' if len(people) else 'people'} to assign")
    if len(people) * len(items) > MOST_PAIRS:
        raise ValueError(
            f"{len(people):,} people and {len(items):,} items make more than {MOST_PAIRS:,} pairs"
        )


def ranks(rankings: Rankings, others: Numbering) -> list[dict[str, int]]:
    """The position of each entry in each list, once the lists are checked."""
    found, known = [], set(others)
    for owner, ranking in rankings.items():
        found.append(dict(zip(ranking, count())))
        if len(found[-1]) < len(ranking):
            raise ValueError(f"{owner!r} lists {max(ranking, key=ranking.count)!r} twice")
        if not known.issuperset(ranking):
            unknown = next(name for name in ranking if name not in known)
            raise ValueError(f"in the choices of {owner!r}, {others.complaint(unknown)}")
    return found


def points(rankings: Sequence[Collection[str]], others: Numbering) -> Floats:
    """Borda points: the length of the longest list for a first choice, and 1 less for each next."""
    matrix = np.full((len(rankings), len(others)), np.nan, np.float32)
    scale = np.arange(max(map(len, rankings)), 0, -1)
    for row, ranking in zip(matrix, rankings, strict=True):
        row[list(map(others.__getitem__, ranking))] = scale[: len(ranking)]
    return matrix
