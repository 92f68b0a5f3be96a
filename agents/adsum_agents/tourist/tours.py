"""The next place, and whole tours, from counts of visits and of moves between venues.

Counted moves are drawn towards a gravity model (popular and close places attract), the more so
the fewer and the noisier they are. A tour's stops are the venues that a log-linear model ranks
highest between its two ends, given the visitor's own past if that is known.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from adsum_agents.tourist.geo import metres
from adsum_ontologies.tourist import Atlas, Suggestion, Venue

Floats = NDArray[np.float64]

NEXT_DOOR = 100.0  # metres; closer than this is no more attractive
NEIGHBOURHOOD = 200.0
MOST_STOPS = 20

# For the columns of `Planner.features`; set by reasoning, and fitted to no data. The chance of
# passing a venue counts in full, and already holds its popularity and links. The three signs of
# the visitor's own taste overlap, so they share one unit of weight.
WEIGHTS = (0.0, 0.0, 1.0, 1 / 3, 1 / 3, 1 / 3)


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
        self._metres = np.array([[metres(a, b) for b in venues] for a in venues])
        counted = np.array([visits.get(venue.id, 0) for venue in venues], dtype=float)
        self._visits = np.maximum(counted, np.sqrt(visit_noise)) + 1
        table = np.full(self._metres.shape, np.nan)
        for (origin, target), count in moves.items():
            table[self._index[origin], self._index[target]] = count
        self._flow = self._smoothed(table, move_noise)
        self._link = self._flow + self._flow.T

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

    def tour(
        self,
        start: str,
        end: str,
        stops: int,
        past: Sequence[str] = (),
        weights: Sequence[float] = WEIGHTS,
    ) -> list[Venue]:
        """A tour of so many stops, both ends included. It may end where it starts.

        `past` lists the visitor's own earlier visits, which pull the tour towards their taste.
        """
        path = [self._find(start), self._find(end)]
        most = min(MOST_STOPS, len(self._venues) + (start == end))
        if not 2 <= stops <= most:
            raise ValueError(f"a tour here has 2 to {most} stops, not {stops}")
        scores = self.features(start, end, stops, past) @ np.asarray(weights)
        ranked = [int(n) for n in np.argsort(-scores, kind="stable") if n not in path]
        for stop in ranked[: stops - 2]:
            path.insert(self._shortest_detour(path, stop), stop)
        return [self._venues[n] for n in path]

    def features(self, start: str, end: str, stops: int, past: Sequence[str] = ()) -> Floats:
        """For each venue, the logarithms of what speaks for it as a stop between these ends."""
        known = np.array([self._index[venue] for venue in past if venue in self._index], dtype=int)
        own = np.bincount(known, minlength=len(self._venues))
        categories = np.array([venue.category for venue in self._venues])
        columns = (
            self._visits,
            self._link.sum(axis=1),
            self._passing(self._find(start), self._find(end), stops),
            1 + own,
            1 + (categories[:, None] == categories) @ own,
            1 + np.exp(-self._metres / NEIGHBOURHOOD) @ own,
        )
        return np.log(np.column_stack(columns) + 1e-12)

    def _smoothed(self, table: Floats, noise: float) -> Floats:
        """The best linear estimate of each flow, if it is exponential around the gravity model."""
        gravity = np.outer(self._visits, self._visits) / (self._metres + NEXT_DOOR)
        np.fill_diagonal(gravity, 0)
        known = ~np.isnan(table) & (gravity > 0)
        total = max(table[known].sum(), np.sqrt(noise * known.sum()), 1)
        expected = gravity * total / (gravity[known].sum() or gravity.sum() or 1)
        trust = expected**2 / (expected**2 + expected + noise + 1e-12)
        flow = expected + trust * np.where(known, np.maximum(table, 0) - expected, 0)
        return np.asarray(flow + 1e-12)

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
