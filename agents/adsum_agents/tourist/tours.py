"""The next place, and whole tours, from counts of visits and of moves between venues.

A tour's stops are the venues that a walk between its two ends most often passes, weighed by the
visitor's own past if that is known.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Self

import numpy as np

from adsum_agents.tourist.flows import TINY, Floats, estimate_flows
from adsum_agents.tourist.geo import metres_between
from adsum_ontologies.tourist import Atlas, Suggestion, Venue

NEIGHBOURHOOD = 200.0
MOST_STOPS = 20


class Planner:
    """Suggests places. The counts may be noisy, with the given variances, and so negative.

    A pair of venues that is absent from `moves` is unknown, which differs from a count of 0.
    """

    def __init__(
        self,
        venues: Sequence[Venue],
        visits: Mapping[str, float],
        moves: Mapping[tuple[str, str], float],
        *,
        visit_noise: float = 0,
        move_noise: float = 0,
    ) -> None:
        self._venues = venues
        self._index = {venue.id: n for n, venue in enumerate(venues)}
        self._metres = metres_between(venues)
        counted = np.array([visits.get(venue.id, 0) for venue in venues], dtype=float)
        popularity = np.maximum(counted, np.sqrt(visit_noise)) + 1
        table = np.full(self._metres.shape, np.nan)
        for (origin, target), count in moves.items():
            table[self._index[origin], self._index[target]] = count
        self._flow, self._link = estimate_flows(table, move_noise, popularity, self._metres)

    @classmethod
    def of(cls, atlas: Atlas) -> Self:
        """The planner for what a data mine has published."""
        if not atlas.venues:
            raise ValueError("there are no venues yet")
        return cls(
            atlas.venues,
            {venue.id: count for venue, count in zip(atlas.venues, atlas.visits, strict=True)},
            {(origin, target): count for origin, target, count in atlas.moves},
            visit_noise=atlas.visit_noise,
            move_noise=atlas.move_noise,
        )

    def next_places(self, here: str, seen: Collection[str] = (), top: int = 3) -> list[Suggestion]:
        """Where people most often go from `here`, leaving out the places already `seen`."""
        flow = self._flow[self._find(here)]
        shares = flow / flow.sum()
        ranked = (int(n) for n in np.argsort(-shares, kind="stable"))
        fresh = [n for n in ranked if self._venues[n].id not in (here, *seen)]
        return [Suggestion(venue=self._venues[n], share=round(shares[n], 4)) for n in fresh[:top]]

    def tour(self, start: str, end: str, stops: int, past: Sequence[str] = ()) -> list[Venue]:
        """A tour of so many stops, both ends included. It may end where it starts.

        `past` lists the visitor's own earlier visits, which pull the tour towards their taste.
        """
        path = [self._find(start), self._find(end)]
        most = min(MOST_STOPS, len(self._venues) + (start == end))
        if not 2 <= stops <= most:
            raise ValueError(f"a tour here has 2 to {most} stops, not {stops}")
        scores = (self._passing(path[0], path[1], stops) + TINY) * self._taste(past)
        ranked = [int(n) for n in np.argsort(-scores, kind="stable") if n not in path]
        for stop in ranked[: stops - 2]:
            path.insert(self._shortest_detour(path, stop), stop)
        return [self._venues[n] for n in path]

    def _taste(self, past: Sequence[str]) -> Floats:
        """How far a visitor favours each venue: the same one, its category, or its neighbourhood.

        The three signs overlap, so they count as their geometric mean.
        """
        known = np.array([self._index[venue] for venue in past if venue in self._index], dtype=int)
        categories = np.array([venue.category for venue in self._venues])
        same = np.bincount(known, minlength=len(self._venues))
        alike = (categories[:, None] == categories[known]).sum(axis=1)
        near = np.exp(-self._metres[:, known] / NEIGHBOURHOOD).sum(axis=1)
        return np.asarray(np.cbrt((1 + same) * (1 + alike) * (1 + near)))

    def _passing(self, first: int, last: int, stops: int) -> Floats:
        """How often a random walk of this length from `first` to `last` passes each venue.

        It follows links in either direction, avoids the two ends, and never turns straight back.
        """
        step = self._link / self._link.sum(axis=1, keepdims=True)
        between = np.ones(len(self._venues))
        between[[first, last]] = 0
        # Each table holds, for a move from a to b, the weight of the walks up to or on from it.
        ahead, behind = [np.zeros_like(step)], [np.zeros_like(step)]
        ahead[0][first] = step[first] * between
        behind[0][:] = step[:, last] * between
        for _ in range(stops - 3):
            ahead.append((ahead[-1].sum(axis=0)[:, None] - ahead[-1].T) * step * between)
            onward = step * behind[-1]
            behind.append((onward.sum(axis=1) - onward.T) * between)
        walks = np.sum(
            [(a * b).sum(axis=0) for a, b in zip(ahead, behind[::-1], strict=True)], axis=0
        )
        passing = np.maximum(walks, 0)
        return np.asarray(passing / (passing.sum() or 1))

    def _shortest_detour(self, path: list[int], stop: int) -> int:
        far = self._metres
        return 1 + int(
            np.argmin([far[a, stop] + far[stop, b] - far[a, b] for a, b in pairwise(path)])
        )

    def _find(self, venue: str) -> int:
        if venue not in self._index:
            raise ValueError(f"there is no venue {venue!r}")
        return self._index[venue]
