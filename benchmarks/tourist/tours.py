"""Leave-one-out F1 of the stops between a real tour's two ends.

    python -m benchmarks.tourist.tours [FOLDER]

A FOLDER has `poi-CITY.csv` and `traj-CITY.csv` for other cities than the five of the public data.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

from adsum_agents.tourist.mine import published_moves
from adsum_agents.tourist.noise import guest_noise, move_noise, moves_per_day
from adsum_agents.tourist.tours import Planner
from adsum_agents.tourist.venues import read_venues
from adsum_miners.tables import read_table
from adsum_ontologies.tourist import Policy
from benchmarks.common import data, header, row

CITIES = {
    "Edin": "Edinburgh",
    "Glas": "Glasgow",
    "Melb": "Melbourne",
    "Osak": "Osaka",
    "Toro": "Toronto",
}


class Stop(NamedTuple):
    time: int
    visitor: str
    trip: str
    venue: str


class Fold(NamedTuple):
    """A tour, the visits of the same person's other trips, and what is known without the tour."""

    tour: list[str]
    past: list[str]
    visits: dict[str, int]
    planner: Planner


class City:
    """One city's venues and visits."""

    def __init__(self, folder: Path, name: str) -> None:
        self.venues = read_venues(folder / f"poi-{name}.csv")
        table = read_table(folder / f"traj-{name}.csv")
        rows = zip(*map(table.text, ("startTime", "userID", "trajID", "poiID")), strict=True)
        stops = (Stop(int(time), visitor, trip, venue) for time, visitor, trip, venue in rows)
        self.stops = sorted(stops, key=lambda stop: stop.time)
        self.trips: dict[str, list[Stop]] = defaultdict(list)
        for stop in self.stops:
            self.trips[stop.trip].append(stop)

    def heard(self, policy: Policy | None) -> tuple[list[Stop], list[tuple[Stop, Stop]]]:
        """The visits and moves that count, under a policy's daily limits if there is one."""
        moves = [move for trip in self.trips.values() for move in pairwise(trip)]
        if policy is None:
            return self.stops, moves
        used: Counter[tuple[str, str, int]] = Counter()

        def allowed(kind: str, stop: Stop, most: int) -> bool:
            used[key := (kind, stop.visitor, policy.day(stop.time))] += 1
            return used[key] <= most

        return (
            [stop for stop in self.stops if allowed("visit", stop, policy.reports_per_day)],
            [move for move in moves if allowed("move", move[1], moves_per_day(policy))],
        )

    def folds(self, policy: Policy | None = None) -> Iterator[Fold]:
        """Each tour of 3 or more stops, with a planner that has not seen it.

        With a policy, the counts are one private release of the whole history.
        """
        stops, steps = self.heard(policy)
        ids, rng = [venue.id for venue in self.venues], Random(0)
        pairs = published_moves(self.venues) if policy else [(a, b) for a in ids for b in ids]
        for name, tour in self.trips.items():
            if len(tour) < 3:
                continue
            past = [s.venue for s in self.stops if s.visitor == tour[0].visitor and s.trip != name]
            visited = Counter(stop.venue for stop in stops if stop.trip != name)
            moved = Counter((a.venue, b.venue) for a, b in steps if a.trip != name)
            visits, moves = {v: visited[v] for v in ids}, {pair: moved[pair] for pair in pairs}
            if policy is None:
                planner = Planner(self.venues, visits, moves)
            else:
                guest, move = guest_noise(policy), move_noise(policy)
                planner = Planner(
                    self.venues,
                    {v: count + guest.draw(rng) + guest.draw(rng) for v, count in visits.items()},
                    {pair: count + move.draw(rng) for pair, count in moves.items()},
                    visit_noise=2 * guest.variance,
                    move_noise=move.variance,
                )
            yield Fold([stop.venue for stop in tour], past, visits, planner)


def planned(fold: Fold) -> list[str]:
    tour = fold.planner.tour(fold.tour[0], fold.tour[-1], len(fold.tour), fold.past)
    return [venue.id for venue in tour[1:-1]]


def most_visited(fold: Fold) -> list[str]:
    between = [venue for venue in fold.visits if venue not in (fold.tour[0], fold.tour[-1])]
    return sorted(between, key=lambda venue: -fold.visits[venue])[: len(fold.tour) - 2]


def f1(folds: Iterable[Fold], guess: Callable[[Fold], list[str]]) -> float:
    """Both tours have the same length, so precision, recall and F1 are equal."""
    return mean(len({*guess(fold)} & {*fold.tour[1:-1]}) / (len(fold.tour) - 2) for fold in folds)


def main(folder: Path) -> None:
    names = sorted(file.stem.removeprefix("traj-") for file in folder.glob("traj-*.csv"))
    cities = [City(folder, name) for name in names]
    exact = [list(city.folds()) for city in cities]

    def show(label: str, scores: list[float]) -> None:
        row(label, *(f"{score:.3f}" for score in scores), f"{mean(scores):.4f}")

    header("", *(CITIES.get(name, name) for name in names), "Mean")
    row("Tours", *map(len, exact), "")
    show("Most visited places", [f1(folds, most_visited) for folds in exact])
    show("Adsum, exact counts", [f1(folds, planned) for folds in exact])
    strangers = [f1(folds, lambda fold: planned(fold._replace(past=[]))) for folds in exact]
    show("The same, without the visitor's other trips", strangers)
    show("Adsum, private counts", [f1(city.folds(Policy()), planned) for city in cities])


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else data("tourist") / "flickr")
