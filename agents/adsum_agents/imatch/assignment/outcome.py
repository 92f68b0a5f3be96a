"""An assignment, and the reason for each of its decisions."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from adsum_agents.imatch.assignment.market import Market
from adsum_agents.imatch.assignment.solvers import Pairs, deferred_acceptance, highest_total
from adsum_agents.imatch.methods import Goal

NAMED = 3
"""How many of a person's better choices a reason goes through."""


@dataclass(frozen=True)
class Placement:
    """One decision. `item`, `score` and `choice` are None for a seat that a person did not get."""

    person: str
    item: str | None
    score: float | None
    choice: int | None
    reason: str


class Assignment:
    """Who got what."""

    def __init__(self, market: Market, goal: Goal, pairs: Pairs) -> None:
        self.market, self.goal, self._pairs = market, goal, pairs
        self._items_of: list[list[int]] = [[] for _ in market.people]
        for person, item in pairs:
            self._items_of[person].append(item)

    @property
    def total(self) -> float:
        """The sum of the scores of all placements."""
        return float(sum(map(self.market.scores.item, self._pairs)))

    @cached_property
    def _priorities_held(self) -> list[list[float]]:
        """For each item, the priorities of its holders from the lowest up."""
        held: list[list[float]] = [[] for _ in self.market.items]
        for person, item in self._pairs:
            held[item].append(self.market.priorities.item(person, item))
        return list(map(sorted, held))

    @property
    def items_of(self) -> dict[str, list[str]]:
        """Each person's items; none for a person left out."""
        held = zip(self.market.people, self._items_of, strict=True)
        return {name: [self.market.items[item] for item in items] for name, items in held}

    def placements(self) -> Iterator[Placement]:
        """Each placement and each person left out or short, with the reason."""
        market = self.market
        for person, name in enumerate(market.people):
            scores, held = market.scores[person], self._items_of[person]
            for item in sorted(held, key=lambda item: -scores[item]):
                better = np.flatnonzero(scores > scores[item])
                missed = self._missed(person, better)
                choice = len(better) + 1
                reason = f"Choice {choice}." if len(better) else "First choice."
                score = float(str(scores[item]))
                yield Placement(name, market.items[item], score, choice, reason + missed)
            if len(held) < market.per_person:
                start = f"Got {len(held)} of {market.per_person}." if held else "Left out."
                missed = self._missed(person, np.flatnonzero(~np.isnan(scores)))
                none = f" No {'other ' if held else ''}item was chosen or scored."
                yield Placement(name, None, None, None, start + (missed or none))

    def _missed(self, person: int, wanted: NDArray[np.intp]) -> str:
        """Why a person did not get the best of some items."""
        held = self._items_of[person]
        best = wanted[np.argsort(-self.market.scores[person, wanted], kind="stable")]
        count = len(wanted) - sum(item in wanted for item in held)
        named = [item for item in best[: NAMED + len(held)].tolist() if item not in held][:NAMED]
        told = "".join(f" {self.market.items[item]} {self._why(person, item)}." for item in named)
        more = f" {count - NAMED} more were full or ruled out." if count > NAMED else ""
        futile = named and self.goal is Goal.TOTAL
        return told + more + (" No reshuffle gives a better result overall." if futile else "")

    def _why(self, person: int, item: int) -> str:
        market, held = self.market, self._priorities_held[item]
        if (person, item) in market.conflicts:
            return "is a conflict"
        if not market.allowed[person, item]:
            return "did not list this person"
        if not market.capacities[item]:
            return "has no places"
        if len(held) < market.capacities[item]:
            return "would lower the total"
        if self.goal is Goal.TOTAL:
            return "is full"
        if market.priorities[person, item] == held[0]:
            return "is full, and a tie for its last place was lost by lot"
        if market.priorities is market.scores:
            own = market.scores[person, item]
            return f"is full of people who score {held[0]:.4g} or more, against {own:.4g}"
        return "is full of people with a higher priority there"


def assign(
    market: Market, goal: Goal | str = Goal.STABLE, *, seed: int = 0, place_most: bool = False
) -> Assignment:
    """Place people. Ties go by a lottery on `seed` and the names, never by who is listed first.

    With the goal `total`, `place_most` fills as many places as possible even at a lower total.
    """
    goal = Goal(goal)
    if place_most and goal is Goal.STABLE:
        raise ValueError("placing the most people needs the goal 'total': it can break stability")
    lots = [
        int.from_bytes(hashlib.sha256(f"{seed}:{name}".encode()).digest()[:7])
        for name in market.people
    ]
    if goal is Goal.STABLE:
        return Assignment(market, goal, deferred_acceptance(market, lots))
    return Assignment(market, goal, highest_total(market, lots, place_most))
